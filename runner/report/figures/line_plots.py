"""Drawing panels of lines or points: ROC curves, trends and the like."""

from math import ceil, floor, log10
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from runner.report.figures.canvas import COLUMN, GREY, PAGE, Canvas, look, row_height
from runner.report.figures.charts import Key, Line, LineChart, Scale

_GOLDEN_RATIO = 0.618


def draw_lines(canvas: Canvas, chart: LineChart) -> None:
    panels, columns = chart.panels, min(chart.columns, len(chart.panels))
    same_x = all(panel.x == panels[0].x for panel in panels)
    same_y = all(panel.y == panels[0].y and panel.y.limits for panel in panels)
    width = COLUMN if columns == 1 or (columns == 2 and same_y) else PAGE
    small, last_row = width / columns < 2, (len(panels) - 1) // columns
    drawn: dict[int, Line2D] = {}
    guides: dict[str, Line2D] = {}
    grid = canvas.panels(width, len(panels), columns)
    for at, (axes, panel) in enumerate(zip(grid, panels, strict=True)):
        for guide in panel.guides:
            line = Line2D(guide.x, guide.y, color=GREY, linewidth=0.6, label=guide.label)
            guides[guide.label] = axes.add_line(line)
        for each in panel.lines:
            style = look(each.key) | _marks(chart, each, small) | _weight(each.key)
            drawn[each.key.place] = line = axes.add_line(Line2D(each.x, each.y, **style))
            # Matplotlib drops the points that the eye cannot miss only from longer lines.
            line.get_path().should_simplify = chart.marks == "curves"
        _set_scale(axes, "x", panel.x, named=not same_x or at // columns == last_row)
        _set_scale(axes, "y", panel.y, named=not same_y or at % columns == 0)
        axes.title.set_text(panel.title)

    guides.pop("", None)
    # A detector that has a value but no curve keeps its entry, with no line beside it.
    handles = [drawn.get(key.place, Line2D([], [], linestyle="none")) for key in chart.keys]
    canvas.add_legend([*handles, *guides.values()], [*(key.label for key in chart.keys), *guides])
    if chart.title:
        canvas.suptitle(chart.title)
    if chart.aspect:
        canvas.finish(aspect=chart.aspect)
    else:
        canvas.shrink(grid[0].get_yticklabels(), width / 2)
        canvas.finish(height=row_height() * max(len(panels[0].y.ticks), 4))


def _marks(chart: LineChart, line: Line, small: bool) -> dict[str, Any]:
    width, size = rcParams["lines.linewidth"], rcParams["lines.markersize"]
    if chart.marks == "points":
        return {"linestyle": "none", "markersize": 1.4 * size, "clip_on": False}
    style: dict[str, Any] = {"linewidth": 0.75 * width, "markersize": 0.8 * size} if small else {}
    if chart.marks == "curves":
        # Evenly along the curve, and staggered, so that curves which coincide all show theirs.
        lengths, count = np.hypot(np.diff(line.x), np.diff(line.y)).cumsum(), 2 if small else 4
        shares = (np.arange(count) + (0.2 + line.key.place * _GOLDEN_RATIO) % 1) / count
        style["markevery"] = np.searchsorted(lengths, shares * lengths[-1]).tolist()
    return style


def _weight(key: Key) -> dict[str, Any]:
    width, size = rcParams["lines.linewidth"], rcParams["lines.markersize"]
    weights: dict[str, dict[str, Any]] = {
        "background": {"linewidth": 0.6 * width, "markersize": 0.8 * size},
        "emphasis": {"linewidth": 2 * width, "markersize": 1.6 * size, "zorder": 3},
        "reference": {"linewidth": 1.5 * width, "marker": "none", "zorder": 1.9},
    }
    return weights.get(key.role, {})


def _set_scale(axes: Axes, name: Any, scale: Scale, *, named: bool) -> None:
    """Not `named` is an axis whose tick labels and label a neighbour shows."""
    axis: Axis = axes.xaxis if name == "x" else axes.yaxis
    if scale.log:
        getattr(axes, f"set_{name}scale")("log")
        axis.set_minor_locator(NullLocator())
    if scale.ticks:
        axis.set_ticks(*zip(*scale.ticks, strict=True))
    elif scale.log:
        low, high = axis.get_data_interval()
        decades = 10.0 ** floor(log10(low)), 10.0 ** max(ceil(log10(high)), floor(log10(low)) + 1)
        scale = scale._replace(limits=decades)
        axis.set_major_locator(LogLocator(numticks=7))
        axis.set_major_formatter("{x:g}")
    else:  # as many ticks whatever the size, so that one measurement of them holds
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if scale.limits:
        getattr(axes, f"set_{name}lim")(scale.limits)
    else:
        axes.autoscale(axis=name)
    if named:
        axis.set_label_text(scale.label)
    else:
        axis.set_tick_params(label1On=False)
