"""A table of raw cells, and patterns for their text that suit both `re` and Arrow's RE2."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from runner.arrays import Floats
from runner.config.cards import ReadOptions
from runner.data.files.labels import GAPS
from runner.data.files.names import find_name
from runner.errors import UserError

LARGEST_EXACT_INTEGER = 2**53  # as a float
_ROWS_PER_TASK = 50_000
PADDING = " \t\r\n\0\xa0\u200b\ufeff"
# Among words, these may be a category of their own.
GAPS_AMONG_NUMBERS = GAPS | {"none", "missing", "nil", "n.a.", "-nan", ".", "-", "--", "–", "—"}

# A bare number, by its decimal mark. Thousands may be grouped, also in the Indian way.
NUMBER = {
    mark: rf"[-+]?(?:(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    r"|(?i:inf|infinity))"
    for mark, grouped in {
        ".": r"[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}",
        ",": r"[1-9]\d{0,2}(?:[.' ]\d{3})+",
    }.items()
}
_CURRENCY = "[$€£¥₹₩]"
_UNIT = f"(?:{_CURRENCY}|[%‰°]?[A-Za-zµμ][A-Za-zµμ/]{{0,7}}[23]?|[%‰°])"
# A number in any notation, with a currency or a unit, or negative as accountants write it.
QUANTITY = (
    rf"(?P<sign>[-+(]?)(?P<prefix>{_CURRENCY}?) ?"
    r"(?P<digits>[-+]?(?:[.,]?[0-9]+(?:[.,' ][0-9]+)*\.?(?:[eE][-+]?[0-9]+)?|(?i:inf(?:inity)?)\b))"
    rf" ?(?P<suffix>{_UNIT}?)(?P<closing>[-)]?)"
)

_DAY = r"(?:0?[1-9]|[12]\d|3[01])"  # or a month, as either may come first
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CALENDAR = (
    rf"(?:\d{{4}}[-/.]{_DAY}[-/.]{_DAY}|{_DAY}[-/.]{_DAY}[-/.]\d{{4}}|{_DAY}[-/]{_DAY}[-/]\d\d"
    r"|[0-3]\d\.[0-5]\d\.\d\d|(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
    rf"|{_DAY}[-. ]+{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} {_DAY},? \d{{4}})"
)
CLOCK = r"(?:[01]?\d|2[0-3]):\d\d(?::\d\d(?:[.,]\d+)?)?"  # a time of day, or a duration
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?"
_ZONE = r"(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)"
DATE = (
    rf"(?i:(?:[a-z]{{3,9}},? )?{_CALENDAR}(?:(?:t|,? ){_TIME}(?:[ap]m)? ?{_ZONE}?)?"
    rf"|{_TIME}(?:[ap]m ?{_ZONE}?|z|utc|gmt|\+\d\d:?\d\d)|\d\d:\d\d:\d\d-\d\d:?\d\d)"
)  # 10:00-11:00 is a span of time, not a time in a zone
DURATION = r"(?:-?\d+ days?,? \+?|-)?\d+:[0-5]\d(?::[0-5]\d)?(?:[.,]\d+)?"
_NUMERIC = re.compile(f"{QUANTITY}|{DATE}|{DURATION}")


def looks_numeric(cell: str) -> bool:
    """Tell whether a cell is a number, a date or a time, and so cannot be a column's name."""
    return bool(_NUMERIC.fullmatch(" ".join(cell.split()).replace("−", "-")))


def is_gap(cell: str) -> bool:
    return cell.strip(PADDING).lower() in GAPS_AMONG_NUMBERS


def is_word(cell: str) -> bool:
    return not is_gap(cell) and not looks_numeric(cell)


def cell_text(value: object, decimal: str | None = None) -> str:
    """Write a typed value as text that reads back exactly, for columns of mixed types."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, timedelta):
        return str(pd.Timedelta(value))
    if not isinstance(value, float):
        return str(value)
    text = str(value).removesuffix(".0")
    if re.search(r"\.\d{3}$", text):
        text += "0"  # so that 1.234 is not taken for thousands
    return text.replace(".", decimal or ".")


def plain_floats(cells: pd.Series) -> Floats | None:
    """Parse cells as plain floats, or return None. A long column is parsed in several threads."""
    text, floats = pa.array(cells), np.empty(len(cells))

    def parse(start: int, rows: int = _ROWS_PER_TASK) -> None:
        parsed = text[start : start + rows].cast(pa.float64())
        floats[start : start + rows] = parsed.to_numpy(zero_copy_only=False)

    try:
        parse(0, rows=100)  # a sample first, as failing is slow
        parse(0)
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            list(threads.map(parse, range(_ROWS_PER_TASK, len(cells), _ROWS_PER_TASK)))
    except pa.ArrowInvalid:
        return None
    return floats


class DropReason(Enum):
    """Why a column is not a feature. Each value starts the note that lists such columns."""

    DROPPED = "dropped"
    ID = "dropped as row ids"
    DATE = "dropped as dates or times"
    OUTPUT = "dropped as further outputs"
    UNUSED = "dropped as not listed in @inputs"


@dataclass(frozen=True, eq=False)
class RawTable:
    """A table as it was stored, before its cells are interpreted."""

    cells: pd.DataFrame  # columns of floats, of text or of lists; the index is the row's number
    options: ReadOptions
    row_noun: str = "row"  # what the index counts
    has_names: bool = True
    ends_with_label: bool = False  # by the format's convention, though the columns have names
    saved_index: str | None = None  # a first column whose name is blank
    separator: str | None = None  # of a text file
    drop_reasons: Mapping[str, DropReason] = field(default_factory=dict)
    categorical: frozenset[str] = frozenset()  # like the drop reasons, as the format declares
    literal: frozenset[str] = frozenset()  # columns in which only NaN is missing, and NA is a word
    notes: tuple[str, ...] = ()
    test_start: int = 0  # the position of a test file's first row, if there is one

    @cached_property
    def named_by(self) -> dict[str, set[str]]:
        """The columns that `drop=`, `keep=` and `categorical=` name."""
        names = list(self.cells)
        return {
            key: {find_name(typed, names, key) for typed in getattr(self.options, key)}
            for key in ("drop", "keep", "categorical")
        }

    def is_forced_feature(self, name: str) -> bool:
        return name in self.named_by["keep"] or name in self.named_by["categorical"]

    def is_categorical(self, name: str) -> bool:
        return name in self.categorical or name in self.named_by["categorical"]

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks of the table's unambiguous numbers, such as 0,5."""
        marks = set()
        for _, column in self.cells.select_dtypes("str").items():
            cells = column.str.strip(PADDING + "$€£%")
            point, comma = (cells.str.fullmatch(NUMBER[mark]) for mark in ".,")
            if (comma & ~point).any():
                marks.add(",")
            if (point & ~comma).any() and self.separator:  # a sheet's true numbers prove nothing
                marks.add(".")
        return marks

    def place(self, position: int) -> str:
        """Word a row's position for a message, such as "line 12"."""
        place = f"{self.row_noun} {self.cells.index[position]}"
        if not self.test_start:
            return place
        return f"{place} of the {'training' if position < self.test_start else 'test'} file"

    def text(self, name: str, gaps: frozenset[str] = GAPS) -> pd.Series:
        """Return a column as stripped text, with NaN for missing values."""
        if self.cells[name].dtype == object:
            raise UserError(f"the column '{name}' holds lists, where single values are needed.")
        cells = as_text(self.cells[name]).str.strip(PADDING)
        missing = {word.strip().lower() for word in self.options.missing}
        return cells.mask(
            cells.str.lower().isin(missing.union(() if name in self.literal else gaps))
        )


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def as_text(column: pd.Series) -> pd.Series:
    return column if is_text(column) else column.map(cell_text, na_action="ignore").astype("str")
