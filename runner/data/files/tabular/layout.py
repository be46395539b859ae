"""Find the table in a grid of text: its header, and the titles and totals around it.

Outliers are the rows that look odd, so oddness is no reason to skip a line. Below the header, a
line that has a label is a row. Where a line could be the header or a row, the user is asked.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice, takewhile

import numpy as np
import pandas as pd

from runner.config.cards import ReadOptions
from runner.data.files.labels import NO, OUTLIER_WORDS, YES
from runner.data.files.names import (
    find_name,
    folded,
    is_label_name,
    is_position,
    listed,
    shortened,
    unique_names,
)
from runner.data.files.tabular.cells import (
    PADDING,
    RawTable,
    is_gap,
    is_word,
    looks_numeric,
)
from runner.data.files.tabular.totals import is_total
from runner.errors import UserError
from runner.wording import counted

Row = list[str]

HEAD_ROWS = 200
_WHOLE = re.compile(r"-?[0-9]{1,18}")
_YEARS = range(1900, 2100)
_SHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")


def table_in_grid(
    cells: pd.DataFrame,
    ragged: dict[int, Row],
    row_noun: str,
    options: ReadOptions,
    without_cells: Iterable[int] = (),
) -> RawTable:
    """Find the table among lines of the usual length (`cells`) and the others (`ragged`).

    The lines `without_cells` are blank in `cells` too, but never stand for a row of gaps.
    """
    line = options.header_line
    lines = cells.index
    cells = _without_rows_like([""] * cells.shape[1], cells.loc[line:])
    blank = lines.difference(cells.index) if len(lines) > len(cells) else lines[:0]
    ragged = {number: row for number, row in ragged.items() if any(row) and number >= line}
    if line and line not in cells.index and line not in ragged:
        raise UserError(
            f"header={line} names a {row_noun} that is empty, a comment or past the end."
        )
    if cells.empty:
        raise UserError("it has no rows of data." if ragged else "the file is empty.")
    usual = _rows(cells.head(HEAD_ROWS))
    body = _Body(list(usual.values()), options)
    head = dict(sorted((usual | ragged).items()))
    is_stated = line or options.header is False
    header_at = line if is_stated else _find_header(head, body, row_noun, options)
    header = head.pop(header_at, [])
    names = _column_names(header, body, cells.shape[1])
    labels = _possible_labels(names, options) if options.expects_labels else []
    above = list(takewhile(lambda at: at < header_at or body.is_remark(head[at], labels), head))
    cells, misfits = _fitted_to_width(cells, ragged, max([header_at, *above]) + 1, len(names))
    if any(map(is_word, header)):  # exports that were joined end to end each bring theirs
        cells = _without_rows_like(header, cells)
    below = 0
    while len(cells):
        last = max(cells.index[-1], next(reversed(misfits), 0))
        row, earlier = misfits.get(last) or _rows(cells.tail(1))[last], cells.loc[: last - 1]
        place = f"{row_noun} {last}"
        if not body.is_remark(row, labels) and not is_total(row, earlier, labels, place):
            break
        cells, below = earlier, below + 1
        misfits.pop(last, None)
    for number, row in misfits.items():
        others = [str(other) for other in misfits if other != number]
        raise UserError(
            f"{row_noun} {number} has {counted(len(row), 'value')} where the table has "
            f"{len(names)} columns ('{shortened(', '.join(row))}'). It may be cut off, or hold a "
            "separator in a value without quotes; correct or remove it."
            + (f" Nor do these {row_noun}s fit: {listed(others, 20)}." if others else "")
        )
    if cells.empty:
        raise UserError("it has no rows of data.")
    blank = blank[(blank > max([header_at, *above])) & (blank < cells.index[-1])]
    skipped = {"above": len(above) + max(line - 1, 0), "below": below}
    notes = [
        f"skipped {counted(n, row_noun)} {where} the data" for where, n in skipped.items() if n
    ]
    # Without labels, a row of empty cells stays, as the other rows' positions depend on it.
    if not labels and len(blank) and len(blank := blank.difference(list(without_cells))):
        cells = cells.reindex(cells.index.union(blank), fill_value="")
        notes.append(f"read {counted(len(blank), f'empty {row_noun}')} as gaps in every column")
    filled = [name for name in header if name]
    are_numbers = all(map(str.isdecimal, filled))
    return RawTable(
        cells.set_axis(names, axis="columns"),
        options,
        row_noun,
        has_names=not (_counts_from(0, filled) or _counts_from(1, filled)),
        ends_with_label=are_numbers or header[0].startswith("# "),
        saved_index=names[0] if header[:1] == [""] or 0 < len(header) < len(names) else None,
        notes=tuple(notes),
    )


class _Body:
    """A sample of data rows, from the second half of the head, against which lines are judged."""

    def __init__(self, rows: list[Row], options: ReadOptions) -> None:
        self.rows = rows[len(rows) // 2 :]
        self.width = max(map(_filled_width, self.rows))
        self._numeric = {
            at
            for at, column in enumerate(zip(*self.rows[:20], strict=True))
            if sum(map(looks_numeric, column)) > sum(map(is_word, column))
        }
        self._label = folded(options.label or "")
        self._outlier_words = OUTLIER_WORDS | {"target", *map(folded, options.outlier)}
        self._has_stated_classes = bool(options.outlier or options.inlier)
        self._missing = set(map(folded, options.missing))

    def names_label(self, row: Row) -> bool:
        """Tell whether a cell of the line is the label's name, and not a value like "outlier"."""
        for at, cell in enumerate(map(folded, row)):
            if cell == self._label and (is_word(cell) or self.may_be_numeric_names(row)):
                return True
            positions = (str(at + 1), str(at - self.width))
            is_in_place = self._label in positions or not is_position(self._label)
            if is_in_place and is_label_name(row[at]):
                values = set(map(folded, self._other_values(row, at)))
                is_yes_or_no = values <= YES | NO and cell not in YES
                if at in self._numeric or is_yes_or_no or cell not in values | self._outlier_words:
                    return True
        return False

    def is_header(self, row: Row) -> bool:
        """Tell whether a line names the label, or has a distinct word above each number."""
        if self.names_label(row):
            return True
        if self._is_column_numbers(row):  # among whole numbers, it could be a row of a rare class
            return not self._has_stated_classes or not all(map(str.isdecimal, self.rows[0]))
        words = self._words_among_numbers(row)
        if self._has_number(row) or any(map(_SHEET_ERROR.fullmatch, words)):
            return False
        # Above a column of "inlier" and "outlier", a header may say "outlier" too.
        known = self.known_values(row)
        if len(words) > 1 and not is_position(self._label):
            known = [cell for cell in known if not is_label_name(cell)]
        return len(set(words)) == len(words) > 0 and not known

    def has_names_for_numbers(self, row: Row) -> bool:
        """Tell whether a line is a whole header, with words where the rows have numbers."""
        is_whole = _filled_width(row) >= self.width and not self._has_number(row)
        return is_whole and bool(self._words_among_numbers(row)) and self.is_header(row)

    def is_row(self, row: Row) -> bool:
        """Tell whether a line is certainly data."""
        if _filled_width(row) < self.width or self.is_header(row) or self._is_column_numbers(row):
            return False
        has_numbers_in_place = bool(self._numeric) and not self._words_among_numbers(row)
        return has_numbers_in_place or not all(map(is_label_name, self.known_values(row)))

    def is_remark(self, row: Row, labels: list[int]) -> bool:
        """Tell whether a line has no label, and is a title, units or prose rather than data."""
        filled = {at: cell for at, cell in enumerate(row) if not is_gap(cell)}
        if not filled:
            return bool(labels) or len(row) < self.width
        if any(at not in self._numeric or looks_numeric(row[at]) for at in labels if at in filled):
            return False
        if len(row) < self.width and any(row[-1] in self._other_values(row, at) for at in labels):
            return False  # between spaces, a row with an empty cell is short, but keeps its label
        first = filled[min(filled)]
        is_text = is_word(first) or first.startswith("(")  # as in "(24 rows)"
        if not is_text or any(self._resembles_values(row, at) for at in filled):
            return False
        if self._words_among_numbers(["" if at in labels else cell for at, cell in enumerate(row)]):
            return not self._has_number(row) or 2 * len(filled) <= self.width
        is_prose = bool(re.search(r"^\W|[ :]", first))
        return len(filled) == 1 and (is_prose or (bool(labels) and len(row) >= self.width > 2))

    def known_values(self, row: Row) -> list[str]:
        filled = [at for at, cell in enumerate(row) if not is_gap(cell)]
        return [row[at] for at in filled if row[at] in self._other_values(row, at)]

    def _is_column_numbers(self, row: Row) -> bool:
        """Tell whether a line is 0, 1, 2 and so on, as pandas names an array's columns."""
        numbers = [cell for cell in row if looks_numeric(cell)]
        is_long_enough = len(numbers) > (2 if row[0] else 0)  # a blank is the name of its index
        counts = is_long_enough and _counts_from(0, numbers)
        return counts and row[-1] not in self._other_values(row, len(row) - 1)

    def may_be_numeric_names(self, row: Row) -> bool:
        """Tell whether a line has successive years, or whole numbers above columns of fractions."""
        cells = {at: cell for at, cell in enumerate(row) if at in self._numeric and cell}
        numbers = sorted(filter(_WHOLE.fullmatch, cells.values()), key=int)
        are_whole = len(set(numbers)) == len(cells) > 1 or [*cells.values()] == ["0"]
        has_label = any(folded(cell) in self._outlier_words for cell in row if is_word(cell))
        if not are_whole or has_label or self.known_values(row):
            return False
        if int(numbers[0]) in _YEARS and _counts_from(int(numbers[0]), numbers):
            return True
        return not any(any(map(_WHOLE.fullmatch, self._other_values(row, at))) for at in cells)

    def _resembles_values(self, row: Row, at: int) -> bool:
        """Tell whether a cell is a word that the column holds, but for its digits, as an id is."""
        shapes = {re.sub(r"\d+", "0", cell) for cell in self._other_values(row, at)}
        return is_word(row[at]) and re.sub(r"\d+", "0", row[at]) in shapes

    def _words_among_numbers(self, row: Row) -> list[str]:
        cells = [cell for at, cell in enumerate(row) if at in self._numeric]
        return [cell for cell in cells if is_word(cell) and folded(cell) not in self._missing]

    def _has_number(self, row: Row) -> bool:
        return any(looks_numeric(cell) for at, cell in enumerate(row) if at in self._numeric)

    def _other_values(self, row: Row, at: int) -> set[str]:
        """Return a column's values in the rows that differ from `row`."""
        return {other[at] for other in self.rows if at < len(other) and other != row}


def _counts_from(start: int, cells: Row) -> bool:
    return cells == [str(at) for at in range(start, start + len(cells))]


def _find_header(head: dict[int, Row], body: _Body, row_noun: str, options: ReadOptions) -> int:
    """Return the number of the header line, which is above the first certain row, or else 0."""
    candidates: list[int] = []
    for number, row in head.items():
        if body.is_row(row) and (candidates or not body.may_be_numeric_names(row)):
            if options.header and not candidates:
                return number
            if not candidates:
                _refuse_header_below_data(head, number, body, row_noun)
            break
        filled = sum(map(bool, row))
        is_long_enough = _filled_width(row) >= body.width - 1 and 2 * filled > body.width
        if body.names_label(row) and (is_long_enough or (filled > 1 and is_label_name(row[-1]))):
            return number
        if _filled_width(row) >= body.width or (is_long_enough and body.is_header(row)):
            candidates.append(number)
            if body.known_values(row):  # so it must not be skipped for the sake of a later line
                break
    # A row of group names above the header repeats itself.
    number = max(candidates, key=lambda number: len(set(head[number]) - {""}), default=0)
    if number and not options.header and not body.is_header(head[number]):
        raise UserError(
            f"{row_noun} {number} ('{shortened(', '.join(head[number]))}') could be the names of "
            "the columns or a row of data. Give header=true or header=false, or the number of "
            f"the {row_noun} with the names, as in header={number}."
        )
    return number


def _refuse_header_below_data(head: dict[int, Row], first: int, body: _Body, row_noun: str) -> None:
    """Refuse a header below what seems the first row. Only the user can call that a title."""
    for number, row in islice(head.items(), len(head) // 2):
        if number > first and body.has_names_for_numbers(row):
            raise UserError(
                f"{row_noun} {number} ('{shortened(', '.join(row))}') looks like the names of the "
                f"columns, but {row_noun} {first} above it looks like data. Give header={number} "
                "to skip all above the names, or header=false."
            )


def _column_names(header: Row, body: _Body, length: int) -> list[str]:
    """Name the columns. `length` is that of the usual line, with any trailing blanks."""
    if not header:
        return unique_names([""] * body.width)
    header = [header[0].removeprefix("# "), *header[1:]]  # NumPy writes it as a comment
    # R writes no name above its row names, which differ from the whole parts of 1,5 and 2,5.
    first = [row[0] for row in body.rows]
    numbers = [int(cell) for cell in first if _WHOLE.fullmatch(cell)]
    are_row_names = len(set(first)) == len(first) > 2 and numbers == sorted(numbers)
    if len(header) == body.width - 1 and are_row_names:
        header = ["", *header]
    width = max(body.width, _filled_width(header))
    if width > min(len(header), length):
        raise UserError(
            f"the header has {counted(len(header), 'name')}, but the rows have {body.width} "
            "values. Name every column, and put quotes around values that hold the separator."
        )
    return unique_names(header[:width])


def _possible_labels(names: list[str], options: ReadOptions) -> list[int]:
    with suppress(UserError):
        if options.label is not None:
            return [names.index(find_name(options.label, names, "label"))]
    return [at for at, name in enumerate(names) if is_label_name(name)] or [len(names) - 1]


def _fitted_to_width(
    cells: pd.DataFrame, ragged: dict[int, Row], start: int, width: int
) -> tuple[pd.DataFrame, dict[int, Row]]:
    """Split the lines from `start` on into those that have `width` cells, and the misfits."""
    cells = cells.loc[start:]
    for at in cells.columns[width:]:
        is_too_long = cells[at].str.strip(PADDING) != ""
        cells, ragged = cells[~is_too_long], ragged | _rows(cells[is_too_long])
    cells = cells.iloc[:, :width]
    misfits = {at: ragged[at] for at in sorted(ragged) if at >= start}
    fitting = [at for at, row in misfits.items() if _filled_width(row) <= width <= len(row)]
    if fitting:
        more = pd.DataFrame([misfits.pop(at)[:width] for at in fitting], fitting, dtype="str")
        cells = pd.concat([cells, more]).sort_index()
    return cells, misfits


def _filled_width(row: Row) -> int:
    """Return a row's length without its trailing blanks."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)


def _rows(cells: pd.DataFrame) -> dict[int, Row]:
    rows = ([cell.strip(PADDING) for cell in row] for row in cells.to_numpy().tolist())
    return dict(zip(cells.index, rows, strict=True))


def _without_rows_like(row: Row, cells: pd.DataFrame) -> pd.DataFrame:
    alike = np.arange(len(cells))
    for at, cell in enumerate(row[: cells.shape[1]]):
        column = cells[at] if at == 0 else cells[at].take(alike)
        alike = alike[column.str.strip(PADDING) == cell]
        if not len(alike):
            return cells
    kept = np.delete(np.arange(len(cells)), alike)
    is_one_run = len(kept) and kept[-1] - kept[0] < len(kept)  # which a slice takes without a copy
    return cells.iloc[kept[0] : kept[-1] + 1] if is_one_run else cells.take(kept)
