"""What a figure shows, as plain data that a worker can draw."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from runner.arrays import Flags, Floats
from runner.report.figures.styling import Style
from runner.results.model import Surface


class Key(NamedTuple):
    """A detector or a dataset: its name, and what decides its look."""

    name: str
    place: int
    color: str | None = None  # instead of the colour of its place
    detail: str = ""
    role: Literal["usual", "background", "emphasis", "reference"] = "usual"

    @property
    def label(self) -> str:
        return f"{self.name} {self.detail}".rstrip()


class Scale(NamedTuple):
    """An axis. Matplotlib chooses the limits and ticks that are not given."""

    label: str
    limits: tuple[float, float] | None = None
    ticks: Sequence[tuple[float, str]] = ()
    log: bool = False


def named_scale(label: str, names: Sequence[str]) -> Scale:
    """Make an axis with the names at 0, 1, 2 and so on."""
    return Scale(label, (-0.4, len(names) - 0.6), list(enumerate(names)))


class Line(NamedTuple):
    key: Key
    x: Floats
    y: Floats


class Guide(NamedTuple):
    """A thin grey line, such as the chance level. With a label, it is in the legend."""

    x: Floats
    y: Floats
    label: str = ""


class Tag(NamedTuple):
    """A name beside a point."""

    x: float
    y: float
    text: str


class Panel(NamedTuple):
    x: Scale
    y: Scale
    lines: Sequence[Line]
    guides: Sequence[Guide] = ()
    title: str = ""
    tags: Sequence[Tag] = ()


class LineChart(NamedTuple):
    panels: Sequence[Panel]
    keys: Sequence[Key]  # the legend
    columns: int = 1
    aspect: float | None = 0.8  # of a panel; None gives each name on the y axis a line of text
    marks: Literal["lines", "curves", "points"] = "lines"  # on curves, few points get a marker
    title: str = ""


class BoxPlot(NamedTuple):
    label: str
    keys: Sequence[Key]
    values: Sequence[Floats]
    quartiles: Floats  # (keys, 5): from the minimum to the maximum


class RankAxis(NamedTuple):
    """Demšar's critical-difference diagram."""

    label: str
    keys: Sequence[Key]  # best first
    ranks: Floats
    ends: tuple[int, int]  # of the axis
    bars: Sequence[tuple[float, float]]  # the ranks at which each starts and ends
    critical_difference: float | None


class RankRows(NamedTuple):
    """The diagram as rows of detectors beside a grid of pairs, which can show any verdict."""

    label: str
    keys: Sequence[Key]  # best first
    ranks: Floats  # (detectors, 3): the average, and the ends of its interval
    differ: Flags  # (detectors, detectors)
    critical_difference: float | None


class Intervals(NamedTuple):
    """A row for each key, with an estimate and its interval."""

    label: str
    keys: Sequence[Key]
    values: Floats  # (keys, 3): the estimate, and the ends of its interval
    reference: float  # where a grey line stands


class HeatMap(NamedTuple):
    label: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Floats
    texts: Sequence[Sequence[str]]
    worst: float  # the values at the two ends of the colour map
    best: float
    row_label: str = ""
    column_label: str = ""


def colour_range(values: Floats, lower_is_better: bool) -> tuple[float, float]:
    """Return the worst and the best of a heat map's values."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return (high, low) if lower_is_better else (low, high)


class Gallery(NamedTuple):
    """Decision surfaces: a row for each illustration, and a column for each detector."""

    rows: Sequence[str]
    columns: Sequence[str]
    tiles: Sequence[tuple[int, int, Surface]]  # each one's row and column, and what it shows


Chart = LineChart | BoxPlot | RankAxis | RankRows | Intervals | HeatMap | Gallery


class Widths(NamedTuple):
    """The inches of one column of a paper, and of its whole text."""

    column: float = 3.4
    page: float = 7.0


class Drawing(NamedTuple):
    chart: Chart
    footer: str
    style: Style  # the user's
    widths: Widths
