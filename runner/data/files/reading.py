"""The readers' entry points. Tables are imported late, because array files do without pandas."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from zipfile import ZipFile

from runner.config.reading import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files import arrays, limits
from runner.data.files.arrays import StoredArrays, read_matlab, read_npz, stacked_dataset
from runner.data.files.finding import FORMATS, dataset_name, format_of, is_data_name
from runner.data.files.labels import NEEDS_LABELS
from runner.data.files.messages import listed, naming, parsing
from runner.errors import UserError, writing_to_scratch

if TYPE_CHECKING:
    import pandas as pd

    from runner.data.files.tables.table import Table


def read_dataset(
    path: Path,
    name: str,
    options: ReadOptions,
    *,
    set_aside: Sequence[str] = (),
    test_path: Path | None = None,
) -> Dataset:
    """The labelled dataset in a file of any format, followed by the rows of `test_path`."""
    paths = [path] if test_path is None else [path, test_path]
    contents = []
    for file in paths:
        with naming(file):
            contents.append(_content(file, options))
    array_files = [content for content in contents if isinstance(content, StoredArrays)]
    tables = [content for content in contents if not isinstance(content, StoredArrays)]
    with naming(" and ".join(map(str, paths))):
        if array_files and tables:
            raise UserError("one holds arrays and the other a table. Save both in one format.")
        if array_files and set_aside:
            raise UserError(f"it holds arrays, so it has no column '{set_aside[0]}'. Use a table.")
        if array_files:
            return stacked_dataset(array_files, name, options)
        from runner.data.files.tables import features, table

        return features.labelled_dataset(reduce(table.joined, tables), name, set_aside)


def read_scores(path: Path, options: ReadOptions) -> Dataset:
    """A table's label, with each method's scores as a column of X."""
    from runner.data.files.tables import features

    with naming(path):
        return features.scores_dataset(_table(path, options), dataset_name(path))


def read_table(path: Path, options: ReadOptions) -> "pd.DataFrame":
    """A table with a header that needs no label, with numbers as floats and all else as text."""
    from runner.data.files.tables import features

    with naming(path):
        return features.typed_frame(_table(path, options.model_copy(update={"header": True})))


def dataset_from_table(
    frame: "pd.DataFrame", name: str, options: ReadOptions, *, set_aside: Sequence[str] = ()
) -> Dataset:
    """The dataset in a DataFrame that holds the label beside the features."""
    from runner.data.files.tables import features, frames

    with naming(name):
        return features.labelled_dataset(frames.from_frame(frame, options), name, set_aside)


def dataset_from_arrays(X: Any, y: Any, name: str, options: ReadOptions) -> Dataset:
    """The dataset of features X and labels y, whose rows pair up by position."""
    with naming(name):
        if y is None:
            raise UserError(f"y is None. {NEEDS_LABELS}")
        if not hasattr(X, "columns"):
            X = arrays.as_matrix(X)
            if X.dtype.kind not in "OSU":
                return arrays.dataset_from_matrix(X, arrays.as_labels(y, len(X)), name, options)
        import pandas as pd

        from runner.data.files.tables import features, frames

        if not hasattr(X, "columns"):
            X = pd.DataFrame(X, columns=[""] * X.shape[1])
        table = frames.from_frame(X, options)
        label = arrays.label_of_array(arrays.as_labels(y, len(X)), options)
        return features.dataset_with_label(table, label, name)


def _table(path: Path, options: ReadOptions) -> "Table":
    content = _content(path, options)
    if isinstance(content, StoredArrays):
        raise UserError("it holds arrays, but a table with named columns is needed, such as CSV.")
    return content


def _content(path: Path, options: ReadOptions) -> "Table | StoredArrays":
    kind = format_of(path)
    if not path.is_dir():
        _check_readable(path)
    match kind:
        case "npz":
            return read_npz(path, options)
        case "matlab":
            return read_matlab(path, options)
        case "zip":
            with writing_to_scratch(), TemporaryDirectory() as folder:
                return _content(_extract_table(path, folder), options)
    from runner.data.files.tables import frames, text, workbook

    match kind:
        case "workbook":
            return workbook.read_workbook(path, options)
        case "parquet" | "feather":
            return frames.read_columnar(path, kind, options)
        case "json":
            return frames.read_json_lines(path, options)
    return text.read_text(path, options)


def _check_readable(path: Path) -> None:
    try:
        with path.open("rb") as file:
            start = file.read(1024)
    except OSError as error:
        raise UserError(f"it cannot be opened ({error.strerror}).") from None
    if not start:
        raise UserError("the file is empty.")
    if path.suffix and not format_of(path) and b"\0" in start:
        raise UserError(
            f"there is no reader for this kind of file. Save it as one of {', '.join(FORMATS)}; "
            "text may be compressed (.gz, .bz2, .xz)."
        )


def _extract_table(path: Path, folder: str) -> Path:
    with parsing("a zip file"), ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not name.endswith("/")]
        members = [name for name in files if is_data_name(Path(name))] or files
        if len(members) != 1 or format_of(Path(members[0])) == "zip":
            raise UserError(
                f"it holds {listed(members) or 'nothing'}, but must hold one table. Unpack it, "
                "and name the files that you want."
            )
        limits.check_bytes(archive.getinfo(members[0]).file_size)
        return Path(archive.extract(members[0], folder))
