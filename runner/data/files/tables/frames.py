"""Tables whose columns come with types: DataFrames and Parquet files."""

from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api import types

from runner.config.reading import ReadOptions
from runner.data.files import limits
from runner.data.files.messages import parsing
from runner.data.files.names import unique_names
from runner.data.files.tables.cells import cell_text
from runner.data.files.tables.table import Table
from runner.errors import UserError


def read_parquet(path: Path, options: ReadOptions) -> Table:
    from pyarrow.parquet import ParquetFile

    with parsing("a Parquet file"), ParquetFile(path) as file:
        limits.check_values(file.metadata.num_rows * file.metadata.num_columns)
        frame = file.read().to_pandas()
    return table_from_frame(frame, options)


def table_from_frame(frame: pd.DataFrame, options: ReadOptions) -> Table:
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"a table must be a pandas DataFrame, not {type(frame).__name__}.")
    if not len(frame):
        raise UserError("it has no rows.")
    limits.check_values(frame.size)
    # An index that says something is kept: it may hold the label, or the names of a table's rows.
    levels = [frame.index.get_level_values(at) for at in range(frame.index.nlevels)]
    levels = [level for level in levels if level.name or not types.is_numeric_dtype(level)]
    columns = [*(level.to_series() for level in levels), *(column for _, column in frame.items())]
    names = unique_names([*(level.name or "index" for level in levels), *frame.columns])
    named = dict(zip(names, columns, strict=True))
    cells = {name: _cells(name, column, options).array for name, column in named.items()}
    return Table(
        pd.DataFrame(cells, index=pd.RangeIndex(1, len(frame) + 1), copy=False),
        has_names=list(frame.columns) != list(range(frame.shape[1])),
        categorical=frozenset(name for name in names if named[name].dtype == "category"),
        ids=frozenset(names[: len(levels)]),
    )


def _cells(name: str, column: pd.Series, options: ReadOptions) -> pd.Series:
    if column.dtype == object or column.dtype == "category":
        column = column.astype(object).infer_objects()
    if types.is_complex_dtype(column):
        raise UserError(f"the column '{name}' holds complex numbers.")
    if types.is_timedelta64_dtype(column):
        return column.dt.total_seconds()
    if types.is_numeric_dtype(column):
        return pd.Series(column.to_numpy(dtype=np.float64, na_value=np.nan))
    if column.dtype == object:
        column = column.map(lambda value: cell_text(value, options), na_action="ignore")
    return column.astype("str").fillna("").str.strip()
