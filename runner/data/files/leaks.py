"""Find features that give the label away."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from runner.arrays import Flags, Floats
from runner.data.dataset import Dataset
from runner.data.files.names import drop_or_keep
from runner.data.sampling import first_of_each_class
from runner.errors import UserError

FEWEST_ROWS = 10  # fewer may count upwards, or match the label, by chance


def label_leaks(dataset: Dataset, kept: Collection[str]) -> Iterator[UserError]:
    """Yield an error for each feature not `kept` that is the label, or the row's position."""
    X, y = dataset.X[dataset.labelled_rows], dataset.y[dataset.labelled_rows]
    if len(y) < FEWEST_ROWS or not y.any():
        return
    start = 0 if dataset.is_test is None else np.count_nonzero(~dataset.is_test)
    last_X, last_y = dataset.X[start:], dataset.y[start:]  # of the last file, in its own order
    is_suspect = ~_classes_overlap(last_X, last_y)
    is_suspect[list(dataset.categorical)] = True
    for at in np.flatnonzero(is_suspect):
        if (name := dataset.feature_names[at]) in kept:
            continue
        if _determines_label(X[:, at], y, is_category=at in dataset.categorical):
            yield drop_or_keep(
                name, "gives the label exactly, so it may be the label under another name"
            )
        elif _grows_with_class(last_X[:, at], last_y):
            yield drop_or_keep(
                name, "only grows down a file that is sorted by class, so it gives the label away"
            )


def _classes_overlap(X: Floats, y: Flags) -> Flags:
    """Tell for each feature whether its ranges overlap in the first rows of the two classes."""
    samples = first_of_each_class(X, y)
    lowest = np.maximum(*(np.fmin.reduce(rows, initial=np.nan) for rows in samples))
    highest = np.minimum(*(np.fmax.reduce(rows, initial=np.nan) for rows in samples))
    return np.asarray(lowest <= highest)


def _determines_label(column: Floats, y: Flags, *, is_category: bool) -> bool:
    codes, values = pd.factorize(column)
    # Where most categories have one row, they part the classes by chance.
    is_few = 2 * len(values) <= len(y) if is_category else len(values) == 2
    return is_few and not np.isin(codes[y], codes[~y]).any()


def _grows_with_class(column: Floats, y: Flags) -> bool:
    if len(changes := np.flatnonzero(np.diff(y))) != 1:
        return False
    values, last = pd.Series(column).dropna(), changes[0]
    parts_classes = values.loc[:last].max() < values.loc[last + 1 :].min()
    return bool(parts_classes and values.is_monotonic_increasing)
