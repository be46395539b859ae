"""Telling a header and remarks from rows. Where a line could be either, the user is asked."""

import re

from runner.config.reading import ReadOptions
from runner.data.files.labels import NO, OUTLIER_WORDS, YES
from runner.data.files.messages import shortened
from runner.data.files.names import folded, is_label_name, is_position
from runner.data.files.tables.cells import is_gap, is_word, looks_numeric
from runner.errors import UserError
from runner.wording import counted

Row = list[str]

_SHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")


def filled_width(row: Row) -> int:
    """The length without the blanks at its end."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)


class Body:
    """What the rows of data have in common, judged by the later of the first rows."""

    def __init__(self, rows: list[Row], options: ReadOptions) -> None:
        self.rows = rows[len(rows) // 2 :]
        self.width = max(map(filled_width, self.rows))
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
        """Whether a cell is the name of a label, and cannot be a value such as "outlier"."""
        for at, cell in enumerate(map(folded, row)):
            if cell == self._label and is_word(cell):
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
        """Whether it certainly holds names: the label's, or a different word for each number."""
        if self.names_label(row):
            return True
        if self._counts_columns(row):  # among whole numbers, it could be a row of a rare class
            return not self._has_stated_classes or not all(map(str.isdecimal, self.rows[0]))
        words = self._words_among_numbers(row)
        if self._has_number(row) or any(map(_SHEET_ERROR.fullmatch, words)):
            return False
        # Above a column of "inlier" and "outlier", a header may say "outlier" too.
        known = self.known_values(row)
        if len(words) > 1 and not is_position(self._label):
            known = [cell for cell in known if not is_label_name(cell)]
        return len(set(words)) == len(words) > 0 and not known

    def is_row(self, row: Row) -> bool:
        """Whether it certainly holds data."""
        if filled_width(row) < self.width or self.is_header(row) or self._counts_columns(row):
            return False
        has_numbers_in_place = bool(self._numeric) and not self._words_among_numbers(row)
        return has_numbers_in_place or not all(map(is_label_name, self.known_values(row)))

    def is_remark(self, row: Row, labels: list[int]) -> bool:
        """Whether it has no label, and is a title, units or prose rather than part of a row."""
        filled = {at: cell for at, cell in enumerate(row) if not is_gap(cell)}
        if not filled:
            return True
        if any(at not in self._numeric or looks_numeric(row[at]) for at in labels if at in filled):
            return False
        first = filled[min(filled)]
        is_text = is_word(first) or first.startswith("(")  # as in "(24 rows)"
        if not is_text or first in self._other_values(row, min(filled)):
            return False
        if self._words_among_numbers(["" if at in labels else cell for at, cell in enumerate(row)]):
            return not self._has_number(row) or 2 * len(filled) <= self.width
        is_prose = bool(re.search(r"^\W|[ :]", first))
        return len(filled) == 1 and (is_prose or len(row) >= self.width > 2)

    def _counts_columns(self, row: Row) -> bool:
        """pandas names the columns of an array 0, 1, 2, and the last of these is no label."""
        numbers = [cell for cell in row if looks_numeric(cell)]
        counts = len(numbers) > 2 and numbers == [str(at) for at in range(len(numbers))]
        return counts and row[-1] not in self._other_values(row, len(row) - 1)

    def _words_among_numbers(self, row: Row) -> list[str]:
        cells = [cell for at, cell in enumerate(row) if at in self._numeric]
        return [cell for cell in cells if is_word(cell) and folded(cell) not in self._missing]

    def _has_number(self, row: Row) -> bool:
        return any(looks_numeric(cell) for at, cell in enumerate(row) if at in self._numeric)

    def known_values(self, row: Row) -> list[str]:
        filled = [at for at, cell in enumerate(row) if not is_gap(cell)]
        return [row[at] for at in filled if row[at] in self._other_values(row, at)]

    def _other_values(self, row: Row, at: int) -> set[str]:
        """A column's values in the rows that differ from this one."""
        return {other[at] for other in self.rows if at < len(other) and other != row}


def find_header(head: dict[int, Row], body: Body, row_noun: str, options: ReadOptions) -> int:
    """The number of the line of names, which stands above the first certain row, or else 0."""
    if options.header is False:
        return 0
    candidates: list[int] = []
    for number, row in head.items():
        if body.is_row(row):
            if options.header and not candidates:
                return number
            break
        filled = sum(map(bool, row))
        is_long_enough = filled_width(row) >= body.width - 1 and 2 * filled > body.width
        if body.names_label(row) and (is_long_enough or (filled > 1 and is_label_name(row[-1]))):
            return number
        if filled_width(row) >= body.width or (is_long_enough and body.is_header(row)):
            candidates.append(number)
            if body.known_values(row):  # so it must not be skipped for the sake of a later line
                break
    # A row of group names above the header repeats itself.
    number = max(candidates, key=lambda number: len(set(head[number]) - {""}), default=0)
    if number and not options.header and not body.is_header(head[number]):
        raise UserError(
            f"{row_noun} {number} ('{shortened(', '.join(head[number]))}') could be the names of "
            "the columns or a row of data. Give header=true or header=false."
        )
    return number


def column_names(header: Row, body: Body) -> Row:
    header = [header[0].removeprefix("# "), *header[1:]]  # NumPy writes it as a comment
    # R writes no name above its row names, which differ from the whole parts of 1,5 and 2,5.
    first = [row[0] for row in body.rows]
    numbers = [int(cell) for cell in first if re.fullmatch(r"-?[0-9]{1,18}", cell)]
    are_row_names = len(set(first)) == len(first) > 2 and numbers == sorted(numbers)
    if len(header) == body.width - 1 and are_row_names:
        return ["", *header]
    if len(header) < body.width:
        raise UserError(
            f"the header has {counted(len(header), 'name')}, but the rows have {body.width} "
            "values. Name every column, and put quotes around values that hold the separator."
        )
    return header
