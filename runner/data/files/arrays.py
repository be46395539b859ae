"""From arrays to a dataset with NumPy alone, and the checks that every feature matrix gets."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.arrays import Floats
from runner.config.reading import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files import limits
from runner.data.files.labels import Label, flag_outliers
from runner.data.files.messages import listed, option
from runner.data.files.names import find_name, unique_names
from runner.errors import UserError
from runner.wording import counted


def as_matrix(X: Any) -> NDArray[Any]:
    """Rows by features, from an array, nested lists or a sparse matrix."""
    if hasattr(X, "toarray"):
        limits.check_values(X.shape[0] * X.shape[-1], "as a dense array, it")
        X = X.toarray()
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        matrix = np.asarray(X)
    except ValueError:
        raise UserError("the rows of X differ in length.") from None
    if matrix.ndim not in (1, 2):
        raise UserError(f"X has the shape {matrix.shape}, but must be rows by features.")
    if not len(matrix):
        raise UserError("it has no rows.")
    limits.check_values(matrix.size)
    return matrix.reshape(len(matrix), matrix.size // len(matrix))


def as_labels(y: Any, rows: int) -> NDArray[Any]:
    try:
        labels = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
    except ValueError:
        raise UserError("y must hold one label for each row.") from None
    if labels.size != rows or (labels.ndim > 1 and rows not in labels.shape):
        raise UserError(
            f"X has {counted(rows, 'row')}, but y has the shape {labels.shape}. "
            "X must be rows by features, and y one label for each row."
        )
    return labels.ravel()


def label_of_array(labels: NDArray[Any], options: ReadOptions) -> Label:
    if labels.dtype.kind not in "biuf":
        labels = np.array(["" if value is None else str(value) for value in labels.tolist()])
    distinct, codes = np.unique(labels, return_inverse=True)
    return flag_outliers("y", list(map(str, distinct.tolist())), codes, options, _row)


def _row(position: int) -> str:
    return f"row {position + 1}"


def numbered_features(count: int) -> list[str]:
    return [f"column {position}" for position in range(1, count + 1)]


def dataset_from_matrix(
    matrix: NDArray[Any],
    labels: NDArray[Any],
    name: str,
    options: ReadOptions,
    feature_names: Sequence[str] = (),
) -> Dataset:
    """Every column of an array is a feature, unless `drop=` names it."""
    if matrix.dtype.kind not in "biuf":
        raise UserError(f"X must hold real numbers, but its type is {matrix.dtype}.")
    y, label = label_of_array(labels, options)
    names = unique_names(feature_names) or numbered_features(matrix.shape[1])
    dropped = [find_name(typed, names, "drop") for typed in options.drop]
    categories = {find_name(typed, names, "categorical") for typed in options.categorical}
    if dropped:
        matrix = matrix[:, [feature not in dropped for feature in names]]
        names = [feature for feature in names if feature not in dropped]
    X = without_missing(np.array(matrix, dtype=np.float64, order="C"), options)
    categorical = tuple(at for at, feature in enumerate(names) if feature in categories)
    for at in categorical:
        X[:, at] = category_codes(matrix[:, at], X[:, at])  # as floats, large integers would merge
    notes = (f"dropped: {listed(dropped)}",) if dropped else ()
    dataset = Dataset(name, X, y, tuple(names), categorical, label=label, notes=notes)
    return checked(dataset, _row)


def without_missing(values: Floats, options: ReadOptions) -> Floats:
    """With gaps for the numbers that `missing=` names, such as -999."""
    for word in options.missing:
        with suppress(ValueError):
            values = np.where(values == float(word), np.nan, values)
    return values


def category_codes(values: NDArray[Any], with_gaps: Floats) -> Floats:
    """Each value's position among the sorted values, or NaN where `with_gaps` has one."""
    present = ~np.isnan(with_gaps)
    codes = np.full(len(values), np.nan)
    codes[present] = np.unique(values[present], return_inverse=True)[1]
    return codes


def checked(dataset: Dataset, place: Callable[[int], str]) -> Dataset:
    """The dataset, fit for detectors. `place` says where a row stands in the source."""
    if not np.isfinite(dataset.X).all():
        for row, column in np.argwhere(np.isinf(dataset.X))[:1]:
            name = dataset.feature_names[column]
            raise UserError(
                f"{place(row)} has an infinite value in '{name}'. Correct it, or give "
                f"missing=[inf,-inf] to treat such values as gaps, or {option('drop', name)}."
            )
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
