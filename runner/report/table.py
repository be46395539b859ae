"""A table, before it has a format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd


class Cell(NamedTuple):
    text: str
    spread: str = ""  # the standard deviation
    note: str = ""  # what a mean lacks
    bold: bool = False
    order: float | None = None  # what the page sorts by, where that is not the text
    footnote: str = ""  # a letter that the caption explains
    mark: str = ""  # of a significant difference from the baseline, or too many false alarms
    underlined: bool = False  # the second best

    @property
    def annotation(self) -> str:
        return f"{self.mark} {self.note}".strip()


Row = Sequence[Cell]


@dataclass(frozen=True, eq=False)
class Table:
    path: str  # under tables/, without a suffix
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Row]
    records: pd.DataFrame  # the CSV: card names and unrounded numbers
    footer: Sequence[Row] = ()
    text_columns: int = 1  # these come first, are aligned left, and name the row
    prose_columns: int = 0  # these come last, and are aligned left too

    def is_text(self, column: int) -> bool:
        return not self.text_columns <= column < len(self.header) - self.prose_columns
