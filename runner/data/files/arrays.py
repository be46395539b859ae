"""From arrays, in memory or in NumPy and MATLAB files, to a dataset. Nothing here needs pandas."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from runner.arrays import Floats
from runner.config.reading import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files import limits
from runner.data.files.labels import NEEDS_LABELS, Label, flag_outliers, label_key
from runner.data.files.messages import listed, option, parsing
from runner.data.files.names import find_name, folded, is_label_name, is_position, unique_names
from runner.errors import UserError
from runner.wording import counted

# The keys of features and labels, for each part of a file with a split of its own.
_SPLITS = (
    (("train", "train_labels"), ("test", "test_labels")),
    (("x_train", "y_train"), ("x_test", "y_test")),
)
_FEATURE_KEYS = ("x", "data", "features")


class StoredArrays(NamedTuple):
    parts: list[tuple[Any, Any]]  # X and y; twice in a file with a split of its own
    feature_names: list[str]


def read_npz(path: Path, options: ReadOptions) -> StoredArrays:
    with (
        parsing("an npz file"),
        ZipFile(path) as archive,
        np.load(path, allow_pickle=False) as file,
    ):
        parts = _parts(file.files, options)
        keys = [key for part in parts for key in part]
        wanted = {*keys, "feature_names"}.intersection(file.files)
        headers = {key: _npy_header(archive.open(f"{key}.npy")) for key in wanted}
        limits.check_values(sum(headers[key][0] for key in keys))
        if pickled := [key for key in keys if headers[key][1] == "O"]:
            raise UserError(
                f"'{pickled[0]}' holds pickled objects, which are never loaded because they can "
                "run code. Save it as numbers, with .astype(float)."
            )
        has_names = "feature_names" in headers and headers["feature_names"][1] == "U"
        names = file["feature_names"].ravel().tolist() if has_names else []
        return StoredArrays([(file[X], file[y]) for X, y in parts], names)


def _npy_header(member: IO[bytes]) -> tuple[int, str]:
    """The number of values and their kind, read without the values."""
    with member:
        is_first_version = npy.read_magic(member) == (1, 0)
        read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read(member)
    return prod(shape), dtype.kind


def read_matlab(path: Path, options: ReadOptions) -> StoredArrays:
    import h5py
    from pymatreader import read_mat
    from scipy.io import whosmat

    with parsing("a MATLAB file"):
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:
                sizes = {key: getattr(item, "size", 0) for key, item in file.items()}
        else:
            sizes = {key: prod(shape) for key, shape, _ in whosmat(path)}
        parts = _parts(sizes, options)
        keys = [key for part in parts for key in part]
        limits.check_values(sum(sizes[key] for key in keys))
        variables = read_mat(path, variable_names=keys)
        return StoredArrays([(variables[X], variables[y]) for X, y in parts], [])


def _parts(keys: Collection[str], options: ReadOptions) -> list[tuple[str, str]]:
    """The keys of features and labels: one pair, or a pair each for training and test."""
    by_folded = {folded(key): key for key in keys}
    features = [by_folded[key] for key in _FEATURE_KEYS if key in by_folded]
    stated = by_folded.get(folded(options.label or ""))
    labels = [stated] if stated else [key for key in keys if is_label_name(key)]
    for split in _SPLITS:
        if all(key in by_folded for part in split for key in part):
            return [(by_folded[X], by_folded[y]) for X, y in split]
    if features and len(labels) == 1:
        return [(features[0], labels[0])]
    if features and len(keys) > 1:
        raise UserError(f"it holds {listed(list(keys))}. Say which is the label with label=.")
    if features:
        raise UserError(f"it holds {features[0]} alone. {NEEDS_LABELS} Save them as y.")
    raise UserError(
        f"it holds {listed(list(keys)) or 'no arrays'}, but needs X and y, "
        "or train, train_labels, test and test_labels."
    )


def stacked_dataset(files: Sequence[StoredArrays], name: str, options: ReadOptions) -> Dataset:
    parts = [(as_matrix(X), y) for file in files for X, y in file.parts]
    if len(parts) > 2:
        raise UserError("a file that has a test part of its own cannot go with test_data=.")
    names, test_names = files[0].feature_names, files[-1].feature_names
    if names and test_names and names != test_names:
        raise UserError("their feature_names differ. Save both with the same, in one order.")
    (rows, width), test_width = parts[0][0].shape, parts[-1][0].shape[1]
    if width != test_width:
        raise UserError(f"its training part has {width} features, and its test part {test_width}.")
    names = names if len(names) == width else []
    matrix = np.concatenate([X for X, _ in parts]) if parts[1:] else parts[0][0]
    labels = np.concatenate([as_labels(y, len(X)) for X, y in parts])
    options, unused = _options_that_apply(options, names, labels)
    dataset = dataset_from_matrix(matrix, labels, name, options, names)
    if unused:
        dataset = replace(dataset, notes=(*dataset.notes, f"not in this file: {listed(unused)}"))
    return replace(dataset, is_test=np.arange(len(matrix)) >= rows if parts[1:] else None)


def _options_that_apply(
    options: ReadOptions, names: list[str], labels: NDArray[Any]
) -> tuple[ReadOptions, list[str]]:
    """Less the column names and label words that are meant for tables in the same run."""
    known = set(map(folded, names))
    unused = [
        typed
        for typed in (*options.drop, *options.categorical)
        if not (folded(typed) in known or is_position(typed.removeprefix("column")))
    ]
    if labels.dtype.kind in "biuf":
        unused += [
            typed
            for typed in (*options.outlier, *options.inlier)
            if label_key(typed)[:1].isalpha() and label_key(typed) not in ("true", "false")
        ]
    kept = {
        key: [typed for typed in getattr(options, key) if typed not in unused]
        for key in ("drop", "categorical", "outlier", "inlier")
    }
    return options.model_copy(update=kept), unused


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
    names = unique_names(feature_names or [""] * matrix.shape[1])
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
    X, names, notes = dataset.X, np.array(dataset.feature_names, dtype=object), [*dataset.notes]
    is_category = np.isin(np.arange(len(names)), dataset.categorical)
    if not np.isfinite(X).all():
        for row, column in np.argwhere(np.isinf(X))[:1]:
            raise UserError(
                f"{place(row)} has an infinite value in '{names[column]}'. Correct it, or give "
                f"missing=[inf,-inf] to treat it as a gap, or {option('drop', names[column])}."
            )
        if (is_empty := np.isnan(X).all(axis=0)).any():
            notes.append(f"dropped as empty: {listed([*names[is_empty]])}")
            X = X.compress(~is_empty, axis=1)
            names, is_category = names[~is_empty], is_category[~is_empty]
        # Among categories a gap is not filled, but a category of its own.
        if gaps := int(np.isnan(X).sum(axis=0)[~is_category].sum()):
            notes.append(f"{counted(gaps, 'gap')} filled from training rows")
    if not len(names) and not dataset.set_aside:
        raise UserError("; ".join(["it has no features beside the label", *notes]) + ".")
    if is_category.any():
        extra = np.nanmax(X[:, is_category], axis=0)
        widest = names[is_category][extra.argmax()]
        what = f"with a column for each category (most are in '{widest}'), it"
        limits.check_values(len(X) * (len(names) + int(extra.sum())), what)
        notes.append(f"encoded categories: {listed([*names[is_category]])}")
    categorical = tuple(np.flatnonzero(is_category).tolist())
    return replace(dataset, X=X, feature_names=(*names,), categorical=categorical, notes=(*notes,))
