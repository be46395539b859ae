"""Tables and figures before they have a format: what each shows, and where it belongs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from runner.analysis.failures import MissingFits
from runner.report.figures.charts import Chart, Drawing, Widths
from runner.report.figures.styling import Style
from runner.report.phrases import joined, missing_fits, missing_sentence
from runner.wording import one_line

OVERFLAGS = "!"
OVERFLAGS_KEY = (
    f"{OVERFLAGS}: on a dataset, the false-alarm rate was far above the contamination asked for "
    "(over twice that plus 0.1)."
)
STAR = "*"  # on a name or a value that rests on failed fits, where their number has no room


def starred(text: str, missing: int) -> str:
    return text + STAR if missing else text


class Section(StrEnum):
    """Where the page shows an exhibit. From `TUNING` on, these are its folded topics, in order."""

    REVIEW = "Rows to review"
    STUDY = "Study"
    LABELS = "Labels for training"
    LEADERBOARD = "Leaderboard"
    METRIC = "Ranks and tests"
    SCENARIO = "Any metric on every dataset"
    DATASET = "Datasets"
    TUNING = "Tuning"
    EMBEDDERS = "Embedders"
    THRESHOLDS = "Thresholds"
    OUTLIER_RATES = "Outlier rates"
    KINDS_OF_DATASET = "Kinds of dataset"
    TIME = "Time"
    PUBLISHED = "Published tables"
    FAILURES = "Failures and warnings"
    ORIGINS = "Origins"

    @classmethod
    def of_axis(cls, column: str) -> "Section":
        return {
            "contamination": cls.THRESHOLDS,
            "outlier_rate": cls.OUTLIER_RATES,
            "labelled": cls.LABELS,
            "embedder": cls.EMBEDDERS,
        }.get(column, cls.STUDY)


@dataclass(frozen=True, eq=False, kw_only=True)
class Exhibit:
    """What the folder, its README and the page need to know of any table or figure."""

    path: str  # without a suffix: a table's is under tables/, and a figure's starts with figures/
    title: str
    section: Section
    description: str  # one line in the README, which exhibits of one kind share
    statement: str  # the start of the caption: what is shown
    marks: Sequence[str] = ()  # what bold type and arrows mean, which the page says only once
    notes: Sequence[str] = ()
    context: str = ""  # the end of the caption: the protocol, the seeds and the scenario
    missing: MissingFits = field(default_factory=MissingFits)  # among the fits that it rests on
    has_stand_ins: bool = True  # whether some of its numbers count the missing fits as guesses
    left_out_of: str = ""  # those of its numbers that leave the missing fits out, such as "times"
    picked_by: str = ""  # the metric or dataset under which its section's picker shows it
    has_stars: bool = False

    @property
    def caption(self) -> str:
        return joined(self.statement, self.remarks)

    @property
    def remarks(self) -> str:
        """All of the caption but its statement."""
        missing = missing_sentence(self.missing, self.left_out_of, stand_ins=self.has_stand_ins)
        return joined(*self.marks, *self.notes, missing, self._key_to_marks(), self.context)

    def _key_to_marks(self) -> str:
        is_marked = self.has_stars and self.missing
        return f"{STAR} marks what rests on failed or declined fits." if is_marked else ""


class Cell(NamedTuple):
    text: str
    spread: str = ""  # the standard deviation
    note: str = ""  # how many of a mean's fits gave no result
    bold: bool = False
    order: float | None = None  # of a number: what the page sorts by
    footnote: str = ""  # a letter that stands for the note, and is explained below the table
    mark: str = ""  # of a significant difference from the baseline, or too many false alarms
    underlined: bool = False  # the second best
    lower_is_better: bool = False  # so a first click on its column puts the lowest on top
    is_heading: bool = False  # of the rows below it


Row = Sequence[Cell]


@dataclass(frozen=True, eq=False, kw_only=True)
class TableExhibit(Exhibit):
    header: Sequence[str]
    rows: Sequence[Row]
    records: pd.DataFrame  # the CSV: card names and unrounded numbers
    footer: Sequence[Row] = ()
    text_columns: int = 1  # these come first, are aligned left, and name the row
    prose_columns: int = 0  # these come last, and are aligned left too
    attached_columns: Collection[int] = ()  # each explains the one before it, and stays beside it
    groups: Sequence[str] = ()  # a heading over each column, which neighbours may share
    has_files: bool = True  # or else only the page has it
    files: Sequence[str] = ()  # that hold all of it, for the page's links
    latex: str = ""  # for the page to copy, where it shows the whole table

    @property
    def full_header(self) -> list[str]:
        """The columns' names after those of their groups, for formats with one line of header."""
        groups = self.groups or [""] * len(self.header)
        return [
            f"{of}: {name}" if of else name for of, name in zip(groups, self.header, strict=True)
        ]

    def is_text(self, column: int) -> bool:
        return not self.text_columns <= column < len(self.header) - self.prose_columns

    def _key_to_marks(self) -> str:
        if not any(OVERFLAGS in cell.mark for row in (*self.rows, *self.footer) for cell in row):
            return super()._key_to_marks()
        return OVERFLAGS_KEY


@dataclass(frozen=True, eq=False, kw_only=True)
class FigureExhibit(Exhibit):
    chart: Chart
    style: Style  # the user's
    footer_notes: Sequence[str] | None  # None where the user wants no footers
    width: float | None  # the most inches
    is_main: bool = True  # drawn by default
    fills_page: bool = False  # the page shows it at its own width

    @property
    def drawing(self) -> Drawing:
        """All that is drawn. The footer lets a figure on its own still say what it shows."""
        widths = Widths(min(self.width, Widths().column), self.width) if self.width else Widths()
        if self.footer_notes is None:
            return Drawing(self.chart, "", self.style, widths)
        verb = f"{self.left_out_of} leave out" if self.left_out_of else "includes"
        missing = f"{verb} {missing_fits(self.missing)}" if self.missing else ""
        if key := self._key_to_marks():
            missing = f"{key[:-1]}, {len(self.missing):,} in all"
        footer = " · ".join(filter(None, [*self.footer_notes, missing]))
        return Drawing(self.chart, one_line(footer), self.style, widths)
