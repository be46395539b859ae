"""From rows of text, as a CSV file or a sheet holds them, to the table among them."""

import re
from array import array
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.config.reading import ReadOptions
from runner.data.files import limits
from runner.data.files.messages import shortened
from runner.data.files.names import unique_names
from runner.data.files.tables.cells import is_word, looks_numeric
from runner.data.files.tables.header import filled_width, find_layout
from runner.data.files.tables.table import Table
from runner.errors import UserError
from runner.wording import counted

NumberedRow = tuple[int, list[str]]

HEAD_ROWS = 200
_BATCH_CELLS = 500_000  # Python's strings are large, so only this many exist at once
_PADDING = " \t\r\n\0\xa0\u200b\ufeff"
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe|gesamt|mean|average", re.IGNORECASE)


def table_from_rows(rows: Iterator[NumberedRow], row_noun: str, options: ReadOptions) -> Table:
    rows = (row for row in rows if any(row[1]) and "".join(row[1]).strip(_PADDING))
    head = [(number, _stripped(row)) for number, row in islice(rows, HEAD_ROWS)]
    if not head:
        raise UserError("the file is empty.")
    layout = find_layout([row for _, row in head], options)
    cells, below = _gather(chain(head[layout.start :], rows), layout.width, row_noun)
    if layout.header and any(map(is_word, layout.header)):
        cells = _without_repeated_header(cells, layout.header)
    while len(cells) > 1 and _is_summary(cells):
        cells, below = cells.iloc[:-1], below + 1
    if not len(cells):
        raise UserError("it has no rows of data.")
    header = layout.header or [""] * layout.width
    cells.columns = unique_names(header)
    above = layout.start - (layout.header is not None)
    skipped = {"above": above, "below": below}
    has_saved_index = layout.header and not header[0] and cells.iat[0, 0]
    return Table(
        cells,
        row_noun,
        has_names=any(name and not name.isdecimal() for name in header),
        ids=frozenset(cells.columns[:1] if has_saved_index else ()),
        notes=tuple(
            f"skipped {counted(count, row_noun)} {where} the data"
            for where, count in skipped.items()
            if count
        ),
    )


def _stripped(row: list[str]) -> list[str]:
    return [cell.strip(_PADDING) for cell in row]


def _gather(rows: Iterator[NumberedRow], width: int, row_noun: str) -> tuple[pd.DataFrame, int]:
    """The rows as columns of text, and how many lines of remarks follow them."""
    numbers = array("q")
    batches: list[pa.Table] = []
    batch: list[str] = []
    remarks: list[NumberedRow] = []
    for number, row in rows:
        if len(row) != width:
            row = _stripped(row)
            if len(row) < width or filled_width(row) > width:
                if not _is_remark(row, width):
                    raise _ragged(*(remarks[0] if remarks else (number, row)), width, row_noun)
                remarks.append((number, row))
                continue
            row = row[:width]
        if remarks:
            raise _ragged(*remarks[0], width, row_noun)
        numbers.append(number)
        batch += row
        if len(batch) >= _BATCH_CELLS:
            limits.check_values(len(numbers) * width)
            batches.append(_as_columns(batch, width))
            batch = []
    cells = pa.concat_tables([*batches, _as_columns(batch, width)]).to_pandas()
    return cells.set_axis(np.asarray(numbers)), len(remarks)


def _as_columns(cells: list[str], width: int) -> pa.Table:
    flat = pc.utf8_trim(pa.array(cells, pa.large_string()), _PADDING)
    return pa.table({str(at): flat.take(np.arange(at, len(flat), width)) for at in range(width)})


def _is_remark(row: list[str], width: int) -> bool:
    """A total or prose, as opposed to the start of a row that was cut off."""
    first = row[0]
    if filled_width(row) >= width:
        return False
    is_prose = first.startswith("(") or (is_word(first) and bool(re.search(r"^\W|[ :]", first)))
    return bool(_TOTAL.fullmatch(first)) or (is_prose and not any(map(looks_numeric, row[1:])))


def _is_summary(cells: pd.DataFrame) -> bool:
    """Whether the last row is a total or a remark, padded to the table's width."""
    row = cells.iloc[-1].tolist()
    at, first = next((at, cell) for at, cell in enumerate(row) if cell)
    if cells.iloc[:-1, at].eq(first).any():
        return False
    is_alone = sum(map(bool, row)) == 1 and len(row) > 2
    return bool(_TOTAL.fullmatch(first)) or (is_alone and is_word(first)) or _ends_in_sums(cells)


def _ends_in_sums(cells: pd.DataFrame) -> bool:
    """A spreadsheet's row of totals, with no word to mark it."""
    totals = 0
    for _, column in cells.items():
        if column.iloc[-1]:
            try:
                numbers = column[column != ""].str.replace(",", ".").astype("double[pyarrow]")
            except ValueError:
                return False
            if not np.isclose(numbers.iloc[:-1].sum(), numbers.iloc[-1], rtol=1e-3):
                return False
            totals += numbers.iloc[:-1].ne(0).sum() > 2
    return totals > 1


def _without_repeated_header(cells: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Exports that were joined end to end each bring theirs."""
    repeats = cells.index
    for column, name in zip(cells, header, strict=True):
        repeats = repeats[cells.loc[repeats, column] == name]
    return cells.drop(repeats) if len(repeats) else cells


def _ragged(number: int, row: list[str], width: int, row_noun: str) -> UserError:
    cause = "be cut off" if len(row) < width else "hold a separator in a value without quotes"
    return UserError(
        f"{row_noun} {number} has {counted(len(row), 'value')} where the table has {width} "
        f"columns ('{shortened(', '.join(row))}'). It may {cause}; correct or remove it."
    )
