"""Finding the column names and the first row of data among a table's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from runner.config.reading import ReadOptions
from runner.data.files.labels import OUTLIER_WORDS
from runner.data.files.names import folded, is_label_name
from runner.data.files.tables.cells import is_word, looks_numeric
from runner.errors import UserError
from runner.wording import counted

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    width: int
    start: int  # how many of the rows come before the data


def filled_width(row: Row) -> int:
    """The length without the blanks at its end."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)


def usual_length(rows: Sequence[Row]) -> int:
    """The length of the rows that hold most of the cells."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda length: (length * counts[length], length), default=0)


def find_layout(rows: Sequence[Row], options: ReadOptions) -> Layout:
    """`rows` are stripped, and none is blank. The later ones show what data looks like."""
    body = _Body(rows, options)
    first = next((at for at, row in enumerate(rows) if body.resembles(row)), len(rows))
    candidates = [at for at in range(first) if body.could_be_named_by(rows[at])]
    if options.header and not candidates:
        candidates = [min(first, len(rows) - 1)]
    if not candidates or options.header is False:
        start = next((at for at in range(first) if not body.is_title(rows[at])), first)
        return Layout(None, body.width, start)

    # Of titles, group names, column names and units, the names have the label and differ most.
    at = max(candidates, key=lambda at: (body.names_label(rows[at]), len(set(rows[at]) - {""}), at))
    header, start = list(rows[at]), at + 1
    while start < first and body.is_units(rows[start]):
        start += 1
    if len(header) == body.width - 1 and _are_row_names([row[0] for row in rows[start:]]):
        header.insert(0, "")  # R writes no name above them
    if len(header) < body.width:
        raise UserError(
            f"the header has {counted(len(header), 'name')}, but the rows have {body.width} "
            "values. Name every column, and put quotes around values that hold the separator."
        )
    width = max(body.width, filled_width(header))
    return Layout(header[:width], width, start)


class _Body:
    """What the rows of data have in common."""

    def __init__(self, rows: Sequence[Row], options: ReadOptions) -> None:
        length = usual_length(rows)
        alike = [row for row in rows if len(row) == length]
        later = alike[len(alike) // 2 :]
        self.width = max(map(filled_width, later))
        columns = list(zip(*later, strict=True))[: self.width]
        self._values = [set(column) for column in columns] if len(rows) > 1 else []
        self._numeric = [
            at
            for at, column in enumerate(columns)
            if sum(map(looks_numeric, column[:20])) > sum(map(is_word, column[:20]))
        ]
        self._label = folded(options.label or "")
        self._label_words = OUTLIER_WORDS | {"target", *map(folded, options.outlier)}
        self._missing = set(map(folded, options.missing))

    def resembles(self, row: Row) -> bool:
        if len(row) < self.width or self._is_detail(row) or self._is_sparse(row):
            return False
        if self.names_label(row):
            return False
        if _counts_columns(row) and not self._shares_values(row[self.width - 1 :], self.width - 1):
            return False
        if not self._numeric:
            return self._shares_values(row[:-1])
        words, numbers = self._where_numbers_belong(row)
        return numbers > words

    def could_be_named_by(self, row: Row) -> bool:
        if len(row) < self.width - 1 or self.is_title(row):  # a header that lacks names?
            return filled_width(row) == len(row) > 1 and is_label_name(row[-1])
        if self.names_label(row) or _counts_columns(row):
            return True
        words, numbers = self._where_numbers_belong(row)
        if not self._numeric:
            return not self._shares_values(row[:-1])
        if not self._shares_values(row) and self._label_words.isdisjoint(map(folded, row)):
            return words > 0
        return words > numbers and (words > 1 or any(map(is_label_name, row)))

    def is_title(self, row: Row) -> bool:
        return self._is_detail(row) and self._is_sparse(row)

    def is_units(self, row: Row) -> bool:
        return not self._shares_values(row) and not any(
            looks_numeric(cell) or folded(cell) in self._label_words for cell in row
        )

    def names_label(self, row: Row) -> bool:
        """Beware that "outlier" and "target" are also values, in a column of words."""
        return any(
            (is_label_name(cell) or (folded(cell) == self._label and is_word(cell)))
            and not self._shares_values([cell], at)
            and (at in self._numeric or folded(cell) not in self._label_words)
            for at, cell in enumerate(row)
        )

    def _is_sparse(self, row: Row) -> bool:
        return filled_width(row) < self.width and 2 * sum(map(bool, row)) <= self.width

    def _is_detail(self, row: Row) -> bool:
        """Text that starts no row of data, in a row that stops short."""
        first = next(filter(None, row))
        is_short = filled_width(row) < self.width
        return is_short and is_word(first) and not self._shares_values(row[:1])

    def _where_numbers_belong(self, row: Row) -> tuple[int, int]:
        """How many words, and how many numbers, it has in the columns of numbers."""
        cells = [row[at] for at in self._numeric if at < len(row)]
        words = sum(is_word(cell) and folded(cell) not in self._missing for cell in cells)
        return words, sum(map(looks_numeric, cells))

    def _shares_values(self, row: Row, offset: int = 0) -> bool:
        pairs = zip(row, self._values[offset:], strict=False)
        return any(cell and cell in values for cell, values in pairs)


def _are_row_names(cells: list[str]) -> bool:
    """As opposed to the whole parts of numbers that a decimal comma has split."""
    numbers = [int(cell) for cell in cells if re.fullmatch(r"-?[0-9]{1,18}", cell)]
    return len(set(cells)) == len(cells) and numbers == sorted(numbers)


def _counts_columns(row: Row) -> bool:
    """pandas names the columns of an array 0, 1, 2."""
    numbers = [cell for cell in row if cell and not is_word(cell)]
    return len(numbers) > 2 and numbers == [str(at) for at in range(len(numbers))]
