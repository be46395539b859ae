"""Finding the table in a grid of text: its header, and the lines around it that are no rows.

Outliers are the rows that look odd, so oddness is no reason to skip a line. Below the header, a
line that has a label is a row.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile

import numpy as np
import pandas as pd

from runner.config.reading import ReadOptions
from runner.data.files.messages import shortened
from runner.data.files.names import find_name, is_label_name, unique_names
from runner.data.files.tables.cells import PADDING, is_gap, is_word, looks_numeric
from runner.data.files.tables.header import Body, Row, column_names, filled_width, find_header
from runner.data.files.tables.numbers import plain_floats
from runner.data.files.tables.table import Table
from runner.errors import UserError
from runner.wording import counted

HEAD_ROWS = 200
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe|gesamt|mean|average", re.IGNORECASE)


def table_in_grid(
    cells: pd.DataFrame, ragged: Mapping[int, Row], row_noun: str, options: ReadOptions
) -> Table:
    """`cells` holds the lines of the usual length and `ragged` the others, by their numbers."""
    cells = _without_rows_like([""] * cells.shape[1], cells)
    ragged = {number: row for number, row in ragged.items() if any(row)}
    if cells.empty:
        raise UserError("it has no rows of data." if ragged else "the file is empty.")
    usual = _rows(cells.head(HEAD_ROWS))
    body = Body(list(usual.values()), options)
    head = dict(sorted((usual | ragged).items()))
    header_at = find_header(head, body, row_noun, options)
    is_commented = bool(header_at) and head[header_at][0].startswith("# ")
    header = column_names(head.pop(header_at), body) if header_at else []
    width = max(body.width, filled_width(header))
    names = unique_names(header[:width] or [""] * width)
    labels = _possible_labels(names, options)

    above = list(takewhile(lambda at: at < header_at or body.is_remark(head[at], labels), head))
    cells, ragged = _fitted(cells, ragged, max([header_at, *above]) + 1, width)
    if any(map(is_word, header)):  # exports that were joined end to end each bring theirs
        cells = _without_rows_like(header, cells)
    below = 0
    while len(cells):
        last = max(cells.index[-1], next(reversed(ragged), 0))
        row = ragged.get(last) or _rows(cells.tail(1))[last]
        earlier = cells.iloc[: cells.index.searchsorted(last)]
        place = f"{row_noun} {last}"
        if not body.is_remark(row, labels) and not _is_total(row, earlier, labels, place):
            break
        cells, below = earlier, below + 1
        ragged.pop(last, None)
    for number, row in ragged.items():
        cause = "be cut off" if len(row) < width else "hold a separator in a value without quotes"
        raise UserError(
            f"{row_noun} {number} has {counted(len(row), 'value')} where the table has {width} "
            f"columns ('{shortened(', '.join(row))}'). It may {cause}; correct or remove it."
        )
    if cells.empty:
        raise UserError("it has no rows of data.")
    skipped = {"above": len(above), "below": below}
    notes = [
        f"skipped {counted(n, row_noun)} {where} the data" for where, n in skipped.items() if n
    ]
    return Table(
        cells.set_axis(names, axis="columns"),
        row_noun,
        has_names=any(name and not name.isdecimal() for name in header),
        ends_with_label=is_commented,
        saved_index=names[0] if header[:1] == [""] else None,
        notes=tuple(notes),
    )


def _possible_labels(names: list[str], options: ReadOptions) -> list[int]:
    with suppress(UserError):
        if options.label is not None:
            return [names.index(find_name(options.label, names, "label"))]
    return [at for at, name in enumerate(names) if is_label_name(name)] or [len(names) - 1]


def _fitted(
    cells: pd.DataFrame, ragged: dict[int, Row], start: int, width: int
) -> tuple[pd.DataFrame, dict[int, Row]]:
    """From `start` on, the lines that have `width` cells but for trailing blanks, and the rest."""
    cells = cells.iloc[cells.index.searchsorted(start) :]
    if cells.shape[1] != width:
        misfits = pd.Series(cells.shape[1] < width, cells.index)
        for _, column in cells.iloc[:, width:].items():
            misfits |= column.str.strip(PADDING) != ""
        ragged = ragged | _rows(cells[misfits].head(HEAD_ROWS))
        cells = cells[~misfits].iloc[:, :width]
    ragged = {at: ragged[at] for at in sorted(ragged) if at >= start}
    fitting = {
        at: row[:width] for at, row in ragged.items() if filled_width(row) <= width <= len(row)
    }
    if fitting:
        more = pd.DataFrame.from_dict(fitting, orient="index", dtype="str")
        cells = pd.concat([cells, more]).sort_index()
    return cells, {at: row for at, row in ragged.items() if at not in fitting}


def _is_total(row: Row, earlier: pd.DataFrame, labels: list[int], place: str) -> bool:
    """Whether it is called a total or adds up the rows above, and has no label of its own."""
    filled = [at for at, cell in enumerate(row[: earlier.shape[1]]) if not is_gap(cell)]

    def is_new(at: int) -> bool:
        return not earlier[at].eq(row[at]).any()

    def is_label(at: int) -> bool:
        is_fraction = re.fullmatch(r"\d*[.,]\d*[1-9]\d*", row[at])  # as the mean of labels is
        return not (is_new(at) and (is_fraction or _is_sum(row[at], earlier[at])))

    is_marked = any(_TOTAL.fullmatch(row[at]) and is_new(at) for at in filled[:1])
    numbers = [at for at in filled if looks_numeric(row[at]) and at not in labels]
    is_evidence = len(numbers) >= (1 if is_marked else 2) and len(earlier) > 2
    adds_up = is_evidence and all(_is_sum(row[at], earlier[at]) for at in numbers)
    if not is_marked and not adds_up:
        return False
    if not any(map(is_label, set(labels).intersection(filled))):
        return True
    if adds_up:
        raise UserError(
            f"{place} holds the sums of the rows above it, but also a label. Remove it if it is "
            "a total, or move it up if it is a row of data."
        )
    return False


def _is_sum(cell: str, column: pd.Series) -> bool:
    if (numbers := plain_floats(column)) is None:
        numbers = plain_floats(column[column != ""].str.strip().str.replace(",", "."))
    total = pd.to_numeric(cell.replace(",", "."), errors="coerce")
    if numbers is None or np.count_nonzero(numbers) < 2:  # or it would only repeat a value
        return False
    with np.errstate(all="ignore"):
        return bool(np.isclose(np.nansum(numbers), total, rtol=1e-3, atol=0))


def _rows(cells: pd.DataFrame) -> dict[int, Row]:
    rows = ([cell.strip(PADDING) for cell in row] for row in cells.to_numpy().tolist())
    return dict(zip(cells.index, rows, strict=True))


def _without_rows_like(row: Row, cells: pd.DataFrame) -> pd.DataFrame:
    alike = np.arange(len(cells))
    for at, cell in enumerate(row[: cells.shape[1]]):
        column = cells[at] if at == 0 else cells[at].take(alike)
        alike = alike[column.str.strip(PADDING).isin([cell, f"# {cell}"])]
        if not len(alike):
            return cells
    if alike[0] == len(cells) - len(alike):
        return cells.iloc[: alike[0]]  # blank lines at the end are common, and need no copy
    return cells.drop(cells.index[alike])
