"""NumPy and MATLAB files, which hold named arrays."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from runner.config.reading import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files import limits
from runner.data.files.arrays import as_labels, as_matrix, dataset_from_matrix
from runner.data.files.labels import NEEDS_LABELS, label_key
from runner.data.files.messages import listed, parsing
from runner.data.files.names import folded, is_label_name, is_position
from runner.errors import UserError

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
    with parsing("an npz file"), ZipFile(path) as archive:
        members = {member.removesuffix(".npy"): member for member in archive.namelist()}
        parts = _parts(members, options)
        headers = {key: _npy_header(archive, members[key]) for part in parts for key in part}
        limits.check_values(sum(prod(shape) for shape, _ in headers.values()))
        for key, (_, dtype) in headers.items():
            if dtype.hasobject:
                raise UserError(
                    f"'{key}' holds pickled objects, which are never loaded because they can run "
                    "code. Save it as numbers, with .astype(float)."
                )
        arrays = [(_npy(archive, members[X]), _npy(archive, members[y])) for X, y in parts]
        names = members.get("feature_names")
        has_names = names and _npy_header(archive, names)[1].kind == "U"
        feature_names = _npy(archive, names).ravel().tolist() if names and has_names else []
    return StoredArrays(arrays, feature_names)


def read_matlab(path: Path, options: ReadOptions) -> StoredArrays:
    from pymatreader import read_mat

    with parsing("a MATLAB file"):
        sizes = _matlab_sizes(path)
        parts = _parts(sizes, options)
        keys = [key for part in parts for key in part]
        limits.check_values(sum(sizes[key] for key in keys))
        variables = read_mat(path, variable_names=keys)
        arrays = [(variables[X], variables[y]) for X, y in parts]
    return StoredArrays(arrays, [])


def _npy_header(archive: ZipFile, member: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
    with archive.open(member) as stream:
        is_first_version = npy.read_magic(stream) == (1, 0)
        read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read(stream)
    return shape, dtype


def _npy(archive: ZipFile, member: str) -> NDArray[Any]:
    with archive.open(member) as stream:
        return npy.read_array(stream, allow_pickle=False)


def _matlab_sizes(path: Path) -> dict[str, int]:
    import h5py
    from scipy.io import whosmat

    if not h5py.is_hdf5(path):
        return {key: prod(shape) for key, shape, _ in whosmat(path)}
    with h5py.File(path) as file:
        return {key: getattr(item, "size", 0) for key, item in file.items()}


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
    parts = [part for file in files for part in file.parts]
    if len(parts) > 2:
        raise UserError("a file that has a test part of its own cannot go with test_data=.")
    feature_names, test_names = files[0].feature_names, files[-1].feature_names
    if feature_names and test_names and feature_names != test_names:
        raise UserError(
            "their feature_names differ. Save both with the same columns, in one order."
        )
    matrices = [as_matrix(X) for X, _ in parts]
    labels = np.concatenate(
        [as_labels(y, len(matrix)) for matrix, (_, y) in zip(matrices, parts, strict=True)]
    )
    first, last = matrices[0], matrices[-1]
    if first.shape[1] != last.shape[1]:
        raise UserError(
            f"its training part has {first.shape[1]} features, and its test part {last.shape[1]}."
        )
    names = feature_names if len(feature_names) == first.shape[1] else []
    options, unused = _options_that_apply(options, names, labels)
    matrix = first if len(parts) == 1 else np.concatenate(matrices)
    dataset = dataset_from_matrix(matrix, labels, name, options, names)
    return replace(
        dataset,
        is_test=None if len(parts) == 1 else np.arange(len(matrix)) >= len(first),
        notes=dataset.notes + ((f"not in this file: {listed(unused)}",) if unused else ()),
    )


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
