"""Drawing detectors in order of merit: critical-difference diagrams, and box plots."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from runner.report.figures.canvas import COLUMN, PAGE, Canvas, look, row_height
from runner.report.figures.charts import BoxPlot, Key, RankAxis, RankRows

_BAR_STEP = 0.45  # in rows
_MOST_DOTS = 60


def draw_rank_axis(canvas: Canvas, chart: RankAxis) -> None:
    """Demšar (2006), figure 1. The better half is named on the left; y counts rows downwards."""
    count, size = len(chart.keys), rcParams["ytick.labelsize"]
    half, labels = ceil(count / 2), [key.label for key in chart.keys]
    names = canvas.widest(labels[:half], size) + canvas.widest(labels[half:], size)
    width = COLUMN if names < COLUMN - max(1.5, 0.075 * count) else PAGE
    (axes,) = canvas.panels(width)

    low, high = chart.ends
    margin = (high - low) / 25
    ends: list[float] = []  # of the last bar on each level; bars that are well apart share one
    for start, end in chart.bars:
        level = next((at for at, last in enumerate(ends) if start - last > margin), len(ends))
        ends[level : level + 1] = [end]
        y, ink = 0.6 + level * _BAR_STEP, rcParams["text.color"]
        axes.plot(
            [start, end], [y, y], color=ink, lw=2.4, solid_capstyle="butt", zorder=3, gid="bar"
        )

    first_row = 1 + len(ends) * _BAR_STEP
    for at, (key, rank) in enumerate(zip(chart.keys, chart.ranks, strict=True)):
        if at < half:
            edge, y, side, offset = low - margin, first_row + at, "right", -4
        else:
            edge, y, side, offset = high + margin, first_row + count - 1 - at, "left", 4
        stem: dict[str, Any] = look(key) | {
            "linestyle": "-",
            "linewidth": 0.8,
            "markevery": [2],
            "clip_on": False,
        }
        axes.plot([rank, rank, edge], [0, y, y], **stem)
        place: dict[str, Any] = {"ha": side, "va": "center_baseline", "annotation_clip": False}
        axes.annotate(
            key.label, (edge, y), (offset, 0), textcoords="offset points", size=size, **place
        )
    canvas.shrink(list(axes.texts), 0.36 * width)

    rows = first_row + half - 0.5
    if chart.critical_difference is not None:
        _draw_critical_difference(axes, chart.critical_difference, chart.ends, rows + 1.2)
        rows += 1.6
    axes.set(xlim=(low - margin, high + margin), ylim=(rows, 0), yticks=[], facecolor="none")
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=chart.ends, color=rcParams["xtick.color"])
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    _mark_ranks(axes, chart.label, chart.ends, most=9 if width == COLUMN else 15)
    canvas.finish(height=0.9 * row_height() * rows)


def draw_rank_rows(canvas: Canvas, chart: RankRows) -> None:
    """A bar for each group stands to the right of the ranks, with a dot for each member."""
    count, step = len(chart.keys), (len(chart.keys) - 1) / 18
    axes = _rows(canvas, chart.keys, 1.6 + 0.06 * len(chart.groups))
    for row, (key, (average, *interval)) in enumerate(zip(chart.keys, chart.ranks, strict=True)):
        style: dict[str, Any] = look(key) | {"linestyle": "-", "markevery": [1], "markersize": 4.5}
        axes.plot([interval[0], average, interval[1]], [row] * 3, **style)
    ink = rcParams["text.color"]
    for at, group in enumerate(chart.groups):
        x = count + (at + 1.5) * step
        axes.plot([x] * len(group), group, "o:", color=ink, lw=0.5, ms=2.8, gid="bar")
        # Solid between neighbours, and dotted where it passes a detector by.
        solid = [y for row in group if row + 1 in group for y in (row, row + 1, np.nan)]
        axes.plot([x] * len(solid), solid, "-", color=ink, linewidth=1.4)
    if chart.groups:
        bar = Line2D([], [], color=ink, linewidth=1.4, marker="o", markersize=2.8)
        canvas.add_legend([bar], ["Dots on one bar: not shown to differ"])
    if chart.critical_difference is not None:
        _draw_critical_difference(axes, chart.critical_difference, (1, count), -1)
        axes.set_ylim(top=-2.2)
    axes.set_xlim(1 - step, count + (len(chart.groups) + 1.5) * step)
    _mark_ranks(axes, chart.label, (1, count), most=7)
    canvas.finish(height=row_height() * float(np.ptp(axes.get_ylim())))


def draw_boxes(canvas: Canvas, chart: BoxPlot) -> None:
    """Quartiles and median, whiskers to the extremes, and a dot for each dataset."""
    axes = _rows(canvas, chart.keys, 1.6)
    for row, (key, values) in enumerate(zip(chart.keys, chart.values, strict=True)):
        if not len(values):
            continue
        low, lower, median, upper, high = np.quantile(values, np.linspace(0, 1, 5))
        ink = look(key)["color"]
        axes.barh(row, upper - lower, 0.66, lower, fc=(ink, 0.3), ec=ink, lw=0.7, label=key.name)
        axes.plot([low, lower, np.nan, upper, high], [row] * 5, "-", color=ink, linewidth=0.7)
        axes.plot([median] * 2, [row - 0.28, row + 0.28], "-", color=rcParams["text.color"])
        if len(values) <= _MOST_DOTS:
            axes.plot(values, [row] * len(values), "o", markersize=1.3, color=ink)
    axes.use_sticky_edges = False
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.set_xlabel(chart.label)
    canvas.finish(height=row_height() * max(len(chart.keys), 3))


def _rows(canvas: Canvas, keys: Sequence[Key], least_room: float) -> Axes:
    """Axes with a row for each key, the first on top, and `least_room` inches beside the names."""
    labels = [key.label for key in keys]
    fits = canvas.widest(labels, rcParams["ytick.labelsize"]) + least_room <= COLUMN
    (axes,) = canvas.panels(COLUMN if fits else PAGE)
    axes.set_yticks(range(len(keys)), labels)
    axes.set_ylim(len(keys) - 0.4, -0.6)
    canvas.shrink(axes.get_yticklabels(), 0.55 * canvas.get_figwidth())
    return axes


def _mark_ranks(axes: Axes, label: str, ends: tuple[int, int], most: int) -> None:
    ranks = range(ends[0], ends[1] + 1)
    axes.set_xticks(ranks[:: ceil(len(ranks) / most)])
    axes.set_xlabel(label)


def _draw_critical_difference(axes: Axes, length: float, ends: tuple[int, int], y: float) -> None:
    """A ruler, or only its value where it is longer than the axis."""
    low, high = ends
    if low + length <= high:
        axes.plot([low, low + length], [y, y], "|-", color=rcParams["text.color"], linewidth=0.8)
    axes.text(low, y - 0.3, f"CD = {length:.2f}", va="bottom", size=rcParams["ytick.labelsize"])
