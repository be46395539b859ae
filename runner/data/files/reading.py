"""The readers' entry points. pandas is imported late, because array files do without it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.config.reading import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files.array_files import read_matlab, read_npz, stacked_dataset
from runner.data.files.arrays import (
    as_labels,
    as_matrix,
    dataset_from_matrix,
    flags_from_array,
    numbered_features,
)
from runner.data.files.formats import FORMATS, Format, dataset_name, format_of
from runner.data.files.messages import naming
from runner.errors import UserError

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
    arrays, tables = [], []
    for file in paths:
        with naming(file):
            kind = _checked_format(file)
            if kind in ("npz", "matlab"):
                arrays.append((read_npz if kind == "npz" else read_matlab)(file, options))
            else:
                tables.append(_open_table(file, options))
    with naming(" and ".join(map(str, paths))):
        if arrays and tables:
            raise UserError("one holds arrays and the other a table. Save both in one format.")
        if arrays and set_aside:
            raise UserError(f"it holds arrays, so it has no column '{set_aside[0]}'. Use a table.")
        if arrays:
            return stacked_dataset(arrays, name, options)
        from runner.data.files.tables.features import labelled_dataset
        from runner.data.files.tables.table import joined

        table = tables[0] if test_path is None else joined(*tables, options=options)
        return labelled_dataset(table, name, options, set_aside)


def read_scores(path: Path, options: ReadOptions) -> Dataset:
    """A table's label, with each method's scores as a column of X."""
    from runner.data.files.tables.scores import scores_dataset

    with naming(path):
        return scores_dataset(_open_table(path, options), dataset_name(path), options)


def read_table(path: Path, options: ReadOptions) -> "pd.DataFrame":
    """A table that needs no label, with numbers as floats and all else as text."""
    from runner.data.files.tables.columns import typed_columns

    with naming(path):
        table = _open_table(path, options)
        return typed_columns(table, list(table.cells), options).reset_index(drop=True)


def dataset_from_table(
    frame: "pd.DataFrame", name: str, options: ReadOptions, *, set_aside: Sequence[str] = ()
) -> Dataset:
    """The dataset in a DataFrame that holds the label beside the features."""
    from runner.data.files.tables.features import labelled_dataset
    from runner.data.files.tables.frames import table_from_frame

    with naming(name):
        return labelled_dataset(table_from_frame(frame, options), name, options, set_aside)


def dataset_from_arrays(X: Any, y: Any, name: str, options: ReadOptions) -> Dataset:
    """The dataset of features X and labels y, whose rows pair up by position."""
    with naming(name):
        if y is None:
            raise UserError(
                "y is None, but a benchmark needs labels that say which rows are outliers."
            )
        if not hasattr(X, "columns"):
            X = as_matrix(X)
            if X.dtype.kind not in "OSU":
                return dataset_from_matrix(X, as_labels(y, len(X)), name, options)
        import pandas as pd

        from runner.data.files.tables.features import unlabelled_dataset
        from runner.data.files.tables.frames import table_from_frame

        if not hasattr(X, "columns"):
            X = pd.DataFrame(X, columns=numbered_features(X.shape[1]))
        table = table_from_frame(X, options)
        flags, label = flags_from_array(as_labels(y, len(X)), options)
        return unlabelled_dataset(table, flags, label, name, options)


def _checked_format(path: Path) -> Format:
    try:
        with path.open("rb") as file:
            is_empty = not file.read(1)
    except OSError as error:
        raise UserError(f"it cannot be opened ({error.strerror}).") from None
    if is_empty:
        raise UserError("the file is empty.")
    if kind := format_of(path) if path.suffix else "text":
        return kind
    raise UserError(
        f"there is no reader for this kind of file. Save it as one of {', '.join(FORMATS)}; "
        "text may be compressed (.gz, .bz2, .xz)."
    )


def _open_table(path: Path, options: ReadOptions) -> "Table":
    match _checked_format(path):
        case "text":
            from runner.data.files.tables.text import read_text

            return read_text(path, options)
        case "workbook":
            from runner.data.files.tables.workbook import read_workbook

            return read_workbook(path, options)
        case "parquet":
            from runner.data.files.tables.frames import read_parquet

            return read_parquet(path, options)
    raise UserError("it holds arrays, but a table with named columns is needed here, such as CSV.")
