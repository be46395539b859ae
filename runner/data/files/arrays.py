"""From arrays of features and labels to a dataset, with NumPy alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.arrays import Flags
from runner.config.reading import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files import limits
from runner.data.files.labels import flag_outliers, label_key
from runner.data.files.matrix import blank_out_missing, category_codes, checked
from runner.data.files.messages import listed
from runner.data.files.names import find_name, unique_names
from runner.errors import UserError
from runner.wording import counted

_NO_LABEL = {"", "nan", "none", "<na>"}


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


def flags_from_array(labels: NDArray[Any], options: ReadOptions) -> tuple[Flags, str]:
    distinct, codes = np.unique(
        labels if labels.dtype.kind in "biuf" else labels.astype(str), return_inverse=True
    )
    values = [str(value) for value in distinct.tolist()]
    gaps = _NO_LABEL.union(map(label_key, options.missing))
    gaps -= set(map(label_key, [*options.outlier, *options.inlier]))
    blank = np.array([label_key(value) in gaps for value in values])
    if blank.any():
        raise UserError(f"row {blank[codes].argmax() + 1} has no label. Fill it in or remove it.")
    return flag_outliers("y", values, codes, options)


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
    y, label = flags_from_array(labels, options)
    names = unique_names(feature_names) or numbered_features(matrix.shape[1])
    dropped = [find_name(typed, names, "drop") for typed in options.drop]
    categories = {find_name(typed, names, "categorical") for typed in options.categorical}
    if dropped:
        matrix = matrix[:, [feature not in dropped for feature in names]]
        names = [feature for feature in names if feature not in dropped]
    X = np.array(matrix, dtype=np.float64, order="C")
    blank_out_missing(X, options)
    categorical = tuple(at for at, feature in enumerate(names) if feature in categories)
    for at in categorical:
        X[:, at] = category_codes(X[:, at])
    notes = (f"dropped: {listed(dropped)}",) if dropped else ()
    dataset = Dataset(name, X, y, tuple(names), categorical, label=label, notes=notes)
    return checked(dataset, lambda row: f"row {row + 1}")
