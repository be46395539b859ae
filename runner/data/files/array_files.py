"""Read NumPy, SciPy, MATLAB and LIBSVM files, and pair their matrices with labels."""

import re
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from itertools import islice
from math import prod
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from runner.config.cards import ReadOptions
from runner.data.files.guards import check_values, parsing
from runner.data.files.names import folded, is_label_name, listed, snake_case
from runner.errors import UserError

_FEATURE_NAMES = ("x", "data", "features", "")  # the empty one is for a bare "train" or "test"
_PART_NAME = re.compile(r"(?:^|_|(?<=^[xy]))(train|test|val)(?:ing|id|idation)?(?:_|$|(?=[xy]$))")
_DESCRIPTIONS = ("feature_names", "train_groups", "test_groups", "meta_info")  # as in OddBench
_LIBSVM_ROW = re.compile(r"[-+.:\w]+(,\d+)*(\s+(\d+|qid):[-+.\w]+)+")


class ArrayInfo(NamedTuple):
    """An array's shape and type, known before its values are loaded."""

    shape: tuple[int, ...]
    kind: str = "f"  # NumPy's letter; O for objects, which may hold further arrays

    @property
    def is_matrix(self) -> bool:
        return sum(length > 1 for length in self.shape) > 1


class StoredArrays(NamedTuple):
    parts: list[tuple[Any, Any]]  # X and y, which may be None; twice in a file with its own split
    feature_names: list[str]
    notes: tuple[str, ...] = ()


class LibsvmText(NamedTuple):
    """Unparsed text, because a training and a test file must number their features alike."""

    content: bytes


Keys = list[tuple[str, str | None]]  # of each part's X and y
Chooser = Callable[[Mapping[str, ArrayInfo], ReadOptions], Keys]


def read_npy(path: Path) -> StoredArrays:
    with parsing("an npy file"):
        _check_loadable({path.stem: _npy_info(path.open("rb"))})
        return StoredArrays([(np.load(path, allow_pickle=False), None)], [])


def read_npz(path: Path, options: ReadOptions, choose: Chooser) -> StoredArrays:
    with parsing("an npz file"), ZipFile(path) as zipped, np.load(path, allow_pickle=False) as file:
        members = [name for name in zipped.namelist() if name.endswith(".npy")]
        arrays = {name.removesuffix(".npy"): _npy_info(zipped.open(name)) for name in members}
        if {"format", "shape", "data"} <= arrays.keys():
            return StoredArrays([(_sparse_matrix(path, arrays, file), None)], [])
        keys = choose(arrays, options)
        _check_loadable(_chosen(arrays, keys))
        has_names = "feature_names" in arrays and arrays["feature_names"].kind == "U"
        names = file["feature_names"].ravel().tolist() if has_names else []
        return _load_chosen(file, arrays, keys, names)


def _npy_info(member: IO[bytes]) -> ArrayInfo:
    with member:
        is_first_version = npy.read_magic(member) == (1, 0)
        read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read(member)
    return ArrayInfo(shape, dtype.kind)


def _check_loadable(arrays: Mapping[str, ArrayInfo]) -> None:
    check_values(sum(prod(array.shape) for array in arrays.values()))
    for key in (key for key in arrays if arrays[key].kind == "O"):
        raise UserError(
            f"'{key}' holds pickled objects, which are never loaded because they can run code. "
            "Save it as numbers, with .astype(float)."
        )


def _sparse_matrix(path: Path, arrays: Mapping[str, ArrayInfo], file: Mapping[str, Any]) -> Any:
    from scipy.sparse import load_npz

    for key, array in arrays.items():
        _check_loadable({key: array})
    check_values(prod(file["shape"].tolist()), "as a dense array, it")
    matrix = load_npz(path)
    if hasattr(matrix, "check_format"):  # SciPy would write wherever a damaged index points
        matrix.check_format(full_check=True)
    return matrix


def read_matlab(path: Path, options: ReadOptions, choose: Chooser) -> StoredArrays:
    import h5py
    from pymatreader import read_mat
    from scipy.io import whosmat

    with parsing("a MATLAB file"):
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:
                arrays = {
                    key: ArrayInfo(item.shape[::-1], item.dtype.kind)
                    if isinstance(item, h5py.Dataset)
                    else ArrayInfo((), "O")
                    for key, item in file.items()
                    if not key.startswith("#")
                }
        else:
            arrays = {
                key: ArrayInfo(shape, "O" if kind in ("struct", "cell") else "f")
                for key, shape, kind in whosmat(path)
            }
        keys = choose(arrays, options)
        chosen = _chosen(arrays, keys)
        check_values(sum(prod(array.shape) for array in chosen.values()))
        return _load_chosen(read_mat(path, variable_names=list(chosen)), arrays, keys, [])


def _chosen(arrays: Mapping[str, ArrayInfo], keys: Keys) -> dict[str, ArrayInfo]:
    return {key: arrays[key] for part in keys for key in part if key}


def _load_chosen(
    values: Mapping[str, Any], arrays: Mapping[str, ArrayInfo], keys: Keys, names: list[str]
) -> StoredArrays:
    """Load the chosen arrays, and note every other one that could hold rows."""
    chosen = _chosen(arrays, keys)
    lengths = {length for X, _ in keys for length in arrays[X].shape[:1]}
    unread = [
        key
        for key, array in arrays.items()
        if key not in (*chosen, *_DESCRIPTIONS)
        and (
            array.is_matrix
            or array.kind == "O"
            or prod(array.shape) in lengths
            or _is_features(key)
            or _is_labels(key)
        )
    ]
    notes = (f"read {listed(list(chosen))}, but not {listed(unread, 20)}",) if unread else ()
    return StoredArrays([(values[X], values[y] if y else None) for X, y in keys], names, notes)


def _part(key: str) -> str:
    """Return the part that an array's name gives: train, test, val or an empty string."""
    return match[1] if (match := _PART_NAME.search(snake_case(key))) else ""


def _stem(key: str) -> str:
    return _PART_NAME.sub("_", snake_case(key)).strip("_")


def _is_features(key: str) -> bool:
    return _stem(key) in _FEATURE_NAMES


def _is_labels(key: str) -> bool:
    return is_label_name(_stem(key))


def _typed_label_key(arrays: Mapping[str, ArrayInfo], options: ReadOptions) -> str | None:
    matches = [key for key in arrays if folded(key) == folded(options.label or "")]
    return options.label if options.label in matches else next(iter(matches), None)


def choose_features_and_labels(arrays: Mapping[str, ArrayInfo], options: ReadOptions) -> Keys:
    """Pair matrices with labels by their names, as in X_test and y_test, and never by size."""
    holds = f"it holds {listed(list(arrays), 20) or 'no arrays'}"
    if len(arrays) == 1:
        return [(next(iter(arrays)), None)]
    stated = None if options.label_file else _typed_label_key(arrays, options)
    features = [key for key in arrays if _is_features(key) and key != stated]
    labels = [key for key in arrays if (_stem(key) == _stem(stated) if stated else _is_labels(key))]
    if not features:
        raise UserError(f"{holds}, but needs X and y, or X_train, y_train, X_test and y_test.")

    def pair(part: str) -> tuple[str, str | None]:
        X, y = ([key for key in keys if _part(key) == part] for keys in (features, labels))
        X = [key for key in X if _stem(key) == "x"] or X
        if len(X) > 1:
            raise UserError(f"{holds}, and {listed(X)} could each be the features. Save one as X.")
        if len(y) > 1:
            raise UserError(f"{holds}. Say which is the label with label=.")
        return X[0], y[0] if y else None

    parts = set(map(_part, features))
    training = "train" if "train" in parts else ""
    is_split = {training, "test"} <= parts and (options.label_file or pair("test")[1])
    if is_split and (not stated or _part(stated) in (training, "test")):
        keys = [pair(training), pair("test")]
    else:
        part = _part(stated) if stated else min(parts) if len(parts) == 1 else ""
        keys = [pair(part)] if part in parts else []
    used = _chosen(arrays, keys)
    if stated and not (stated in used and _is_labels(stated)):
        # The names do not tell whose labels these are, so refuse if another matrix fits them.
        rows = prod(arrays[stated].shape)
        rivals = [key for key in arrays if arrays[key].is_matrix and rows in arrays[key].shape]
        if stated not in used and len(features) == 1:
            keys = [(features[0], stated)]
        used = _chosen(arrays, keys)
        if stated not in used or not set(rivals) <= used.keys():
            raise UserError(
                f"{holds}, and their names do not say which matrix {stated} labels. "
                "Save the two as X and y."
            )
    may_lack_labels = options.label_file or not (arrays.keys() - {*features, *_DESCRIPTIONS})
    if not keys or not (keys[-1][1] or may_lack_labels):
        raise UserError(
            f"{holds}. Say which is the label with label=, or save the labels as y or y_test."
        )
    return keys


def choose_labels(arrays: Mapping[str, ArrayInfo], options: ReadOptions) -> Keys:
    keys = [key] if (key := _typed_label_key(arrays, options)) else list(arrays)
    keys = list(filter(_is_labels, keys)) if len(keys) > 1 else keys
    if len(keys) != 1:
        raise UserError(f"it holds {listed(list(arrays))}. Say which is the label with label=.")
    return [(keys[0], None)]


def is_libsvm(text: bytes) -> bool:
    """Tell whether most of the first lines are a label and then pairs such as 3:0.5."""
    starts = (line[1] for line in re.finditer(rb"([^\r\n#]{0,500}[^\s#]*)[^\r\n]*\s*", text))
    lines = [start.decode().strip() for start in islice(starts, 200)]
    fits = [bool(_LIBSVM_ROW.fullmatch(line)) for line in lines if len(line.split(None, 1)) > 1]
    return 2 * sum(fits) > len(fits) and not re.search(r":0\d", "\n".join(lines))  # 1:05 is a time


def read_libsvm(texts: Sequence[LibsvmText]) -> StoredArrays:
    from sklearn.datasets import load_svmlight_files

    with parsing("LIBSVM text with one number as each line's label"):
        loaded = load_svmlight_files([BytesIO(text.content) for text in texts])
    has_ids = any(b"qid:" in text.content for text in texts)
    notes = ("read as LIBSVM text" + (", without its query ids" if has_ids else ""),)
    return StoredArrays(list(zip(loaded[::2], loaded[1::2], strict=True)), [], notes)
