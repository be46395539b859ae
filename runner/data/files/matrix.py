"""The checks and notes that every feature matrix gets, whatever it was read from."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from runner.arrays import Floats
from runner.config.reading import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files import limits
from runner.data.files.messages import listed, option
from runner.errors import UserError
from runner.wording import counted


def blank_out_missing(values: Floats, options: ReadOptions) -> None:
    """Turn the numbers that `missing=` names, such as -999, into gaps."""
    for word in options.missing:
        try:
            values[values == float(word)] = np.nan
        except ValueError:
            continue


def category_codes(values: Floats) -> Floats:
    ranks = np.unique(values, return_inverse=True)[1]
    return np.where(np.isnan(values), np.nan, ranks)


def checked(dataset: Dataset, place: Callable[[int], str]) -> Dataset:
    """The dataset, fit for detectors. `place` says where a row stands in the source."""
    if not np.isfinite(dataset.X).all():
        _refuse_infinities(dataset, place)
        dataset = _without_empty_columns(dataset)
        # Among categories a gap is not filled, but a category of its own.
        if gaps := int(np.delete(np.isnan(dataset.X).sum(axis=0), dataset.categorical).sum()):
            note = f"{counted(gaps, 'gap')} filled from training rows"
            dataset = replace(dataset, notes=(*dataset.notes, note))
    if not dataset.feature_names and not dataset.set_aside:
        dropped = f" ({'; '.join(dataset.notes)})" if dataset.notes else ""
        raise UserError(f"it has no features beside the label{dropped}.")
    if dataset.categorical:
        _check_encoded_size(dataset)
        names = [dataset.feature_names[at] for at in dataset.categorical]
        dataset = replace(dataset, notes=(*dataset.notes, f"encoded categories: {listed(names)}"))
    return dataset


def _refuse_infinities(dataset: Dataset, place: Callable[[int], str]) -> None:
    infinite = np.isinf(dataset.X)
    if infinite.any():
        row, column = divmod(int(infinite.argmax()), infinite.shape[1])
        name = dataset.feature_names[column]
        raise UserError(
            f"{place(row)} has an infinite value in '{name}'. Correct it, "
            f"or give missing=[inf,-inf] to treat such values as gaps, or {option('drop', name)}."
        )


def _without_empty_columns(dataset: Dataset) -> Dataset:
    empty = np.isnan(dataset.X).all(axis=0)
    if not empty.any():
        return dataset
    kept = np.flatnonzero(~empty).tolist()
    dropped = [dataset.feature_names[at] for at in np.flatnonzero(empty)]
    return replace(
        dataset,
        X=dataset.X.take(kept, axis=1),
        feature_names=tuple(dataset.feature_names[at] for at in kept),
        categorical=tuple(new for new, old in enumerate(kept) if old in dataset.categorical),
        notes=(*dataset.notes, f"dropped as empty: {listed(dropped)}"),
    )


def _check_encoded_size(dataset: Dataset) -> None:
    rows, width = dataset.X.shape
    extra = {at: int(np.nanmax(dataset.X[:, at])) for at in dataset.categorical}
    widest = dataset.feature_names[max(extra, key=extra.__getitem__)]
    limits.check_values(
        rows * (width + sum(extra.values())),
        f"with a column for each category (most are in '{widest}'), it",
    )
