"""Read formats with typed cells: DataFrames, Parquet, Feather, JSON Lines and workbooks."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import python_calamine as calamine
from numpy.typing import NDArray
from pandas.api import types

from runner.config.cards import ReadOptions
from runner.data.files.guards import check_bytes, check_values, parsing, read_unpacked
from runner.data.files.names import find_name, listed, option, unique_names
from runner.data.files.tabular.cells import LARGEST_EXACT_INTEGER, DropReason, RawTable, cell_text
from runner.data.files.tabular.layout import table_in_grid
from runner.errors import UserError

# Python writes these words, which JSON lacks. The first branch skips other text and strings.
_NOT_JSON = re.compile(rb'(?:[^"NI]++|"(?:[^"\\]++|\\.)*+")++|(NaN|Infinity)')


def read_columnar(path: Path, kind: str, options: ReadOptions) -> RawTable:
    """Read a Parquet or Feather file, or a folder of Parquet shards."""
    from pyarrow.dataset import dataset

    with parsing(f"a {kind.title()} file"):
        files = sorted(dataset(path, format=kind).files, key=_natural_sort_key)
        source = dataset(files, format=kind, partitioning="hive", partition_base_dir=str(path))
        if len({frozenset(shard.physical_schema.names) for shard in source.get_fragments()}) > 1:
            raise UserError("its shards differ in their columns. Save them as one table.")
        row = [value for row in source.head(1, batch_size=1).to_pylist() for value in row.values()]
        width = sum(len(value) if isinstance(value, list) else 1 for value in row)
        check_values(source.count_rows() * width)
        return _from_arrow(source.to_table(), options)


def _natural_sort_key(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def read_json_lines(path: Path, options: ReadOptions) -> RawTable:
    from pyarrow import json

    with parsing("JSON Lines"):
        data = read_unpacked(path)
        if b"NaN" in data or b"Infinity" in data:
            data = _NOT_JSON.sub(_as_json, data)
        table = json.read_json(pa.BufferReader(data), json.ReadOptions(block_size=1 << 24))
        return _from_arrow(table, options)


def _as_json(match: re.Match[bytes]) -> bytes:
    if match[1] == b"Infinity":
        line = match.string.count(b"\n", 0, match.start()) + 1
        raise UserError(f"line {line} has an infinite value. Correct it, or write null for a gap.")
    return b"null" if match[1] else match[0]


def _from_arrow(table: pa.Table, options: ReadOptions) -> RawTable:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return from_frame(table.to_pandas(integer_object_nulls=True), options)


def from_frame(frame: pd.DataFrame, options: ReadOptions) -> RawTable:
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"a table must be a pandas DataFrame, not {type(frame).__name__}.")
    if not len(frame):
        raise UserError("it has no rows.")
    check_values(frame.size)
    # Keep a named or non-numeric index: it may hold the label, or the names of the rows.
    levels = [frame.index.get_level_values(at) for at in range(frame.index.nlevels)]
    levels = [level for level in levels if level.name or not types.is_numeric_dtype(level)]
    columns = [*(level.to_series() for level in levels), *(column for _, column in frame.items())]
    names = unique_names([*(level.name or "index" for level in levels), *frame.columns])
    named = dict(zip(names, columns, strict=True))
    cells = {name: _cells(name, column, options).array for name, column in named.items()}
    return RawTable(
        pd.DataFrame(cells, index=pd.RangeIndex(1, len(frame) + 1), copy=False),
        options,
        has_names=list(frame.columns) != list(range(frame.shape[1])),
        drop_reasons=dict.fromkeys(names[: len(levels)], DropReason.ID),
        categorical=frozenset(name for name in names if named[name].dtype == "category"),
    )


def from_matrix(matrix: NDArray[Any], options: ReadOptions, names: list[str]) -> RawTable:
    """Make a table of an array. Without `names`, its columns are known by position alone."""
    frame = pd.DataFrame(matrix, columns=names or [""] * matrix.shape[1], copy=False)
    return replace(from_frame(frame, options), has_names=bool(names))


def _cells(name: str, column: pd.Series, options: ReadOptions) -> pd.Series:
    if column.dtype.kind == "O" and not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object)
        present = column.dropna()
        if len(present) and all(map(_is_list_of_numbers, present)):
            return column
        if types.infer_dtype(present) != "integer" or len(present) == len(column):
            column = column.infer_objects()  # which would make floats of integers among gaps
    if types.is_complex_dtype(column):
        raise UserError(f"the column '{name}' holds complex numbers.")
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    if types.is_numeric_dtype(column):
        floats = column.to_numpy(dtype=np.float64, na_value=np.nan)
        if column.dtype.kind not in "iu" or not (abs(floats) >= LARGEST_EXACT_INTEGER).any():
            return pd.Series(floats)
    elif column.dtype == object:
        column = column.map(lambda value: cell_text(value, options.decimal), na_action="ignore")
    return column.astype("str").fillna("")


def _is_list_of_numbers(value: object) -> bool:
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.dtype.kind in "biuf"
    if not isinstance(value, list | tuple | np.ndarray):
        return False
    return all(item is None or types.is_number(item) for item in value)


def read_workbook(path: Path, options: ReadOptions) -> RawTable:
    with parsing("a workbook"):
        if is_zipfile(path):
            with ZipFile(path) as archive:
                check_bytes(sum(member.file_size for member in archive.infolist()))
        with calamine.CalamineWorkbook.from_path(path) as workbook:
            sheet = _sheet(workbook, options)
        check_values(sheet.height * sheet.width)
        values = sheet.to_python(preserve_errors=True)
    rows = [
        [
            cell.value if isinstance(cell, calamine.CellError) else cell_text(cell, options.decimal)
            for cell in row
        ]
        for row in values
    ]
    cells = pd.DataFrame(rows, dtype="str")
    cells.index += sheet.start[0] + 1 if sheet.start else 1
    return table_in_grid(cells, {}, "row", options)


def _sheet(workbook: calamine.CalamineWorkbook, options: ReadOptions) -> calamine.CalamineSheet:
    """Return the sheet that `sheet=` names, or else the only visible one that holds a table."""
    if options.sheet is not None:
        name = find_name(options.sheet, workbook.sheet_names, "sheet", "sheet")
        return workbook.get_sheet_by_name(name, load_merged_cells=False)
    sheets = [
        workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in workbook.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        and sheet.visible == calamine.SheetVisibleEnum.Visible
    ]
    tables = [sheet for sheet in sheets if min(sheet.height, sheet.width) > 1]
    if not tables:
        raise UserError("no sheet holds a table.")
    if len(tables) > 1:
        names = [sheet.name for sheet in tables]
        raise UserError(
            f"it has several sheets: {listed(names)}. Choose one, as in "
            f"{option('sheet', names[0])}."
        )
    return tables[0]
