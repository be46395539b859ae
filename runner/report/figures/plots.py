"""Drawing each kind of chart on a canvas."""

from collections.abc import Callable, Sequence
from math import ceil, floor, log10
from typing import Any

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from runner.arrays import Floats
from runner.report.figures import charts
from runner.report.figures.canvas import GREY, SMALLEST_FONT, Canvas, look, points, row_height
from runner.report.figures.charts import Key, Line, LineChart, Scale
from runner.results.model import Surface

_GOLDEN_RATIO = 0.618
_BAR_STEP = 0.45  # in rows
_MOST_DOTS = 60
_SHADES = 32  # with 50 or more, Matplotlib makes the colour bar a bitmap
_MOST_NUMBERS = 600  # in a heat map; more are not read, and take a second to draw
_LUMINANCE = [0.299, 0.587, 0.114, 0]
_MOST_TILES_ACROSS = 7


def _draw_lines(canvas: Canvas, chart: LineChart) -> None:
    panels, columns = chart.panels, min(chart.columns, len(chart.panels))
    same_x = all(panel.x == panels[0].x for panel in panels)
    same_y = all(panel.y == panels[0].y and panel.y.limits for panel in panels)
    width = (
        canvas.widths.column if columns == 1 or (columns == 2 and same_y) else canvas.widths.page
    )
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
    if labels := [*(key.label for key in chart.keys), *guides]:
        canvas.add_legend([*handles, *guides.values()], labels)
    if chart.title:
        canvas.suptitle(chart.title)
    if chart.aspect:
        canvas.finish(aspect=chart.aspect)
    else:
        canvas.shrink(grid[0].get_yticklabels(), width / 2)
        canvas.finish(height=row_height() * max(len(panels[0].y.ticks), 4))
    for axes, panel in zip(grid, panels, strict=True):
        canvas.place_tags(axes, panel.tags)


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
        "emphasis": {
            "linewidth": 1.7 * width,
            "linestyle": "-",
            "markersize": 1.5 * size,
            "zorder": 3,
        },
        "reference": {"linewidth": 1.5 * width, "marker": "none", "zorder": 1.9},
    }
    return weights.get(key.role, {})


def _set_scale(axes: Axes, name: Any, scale: Scale, *, named: bool) -> None:
    """Set up an axis. One that is not `named` leaves its labels to a neighbour."""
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
        axes.tick_params(name, labelbottom=False, labelleft=False)


def _draw_rank_axis(canvas: Canvas, chart: charts.RankAxis) -> None:
    """Draw Demšar's (2006) figure 1, with the better half on the left. y counts rows downwards."""
    count, size = len(chart.keys), rcParams["ytick.labelsize"]
    half, labels = ceil(count / 2), [key.label for key in chart.keys]
    names = canvas.widest(labels[:half], size) + canvas.widest(labels[half:], size)
    width = (
        canvas.widths.column
        if names < canvas.widths.column - max(1.5, 0.075 * count)
        else canvas.widths.page
    )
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
    _mark_ranks(axes, chart.label, chart.ends, most=9 if width < 5 else 15)
    canvas.finish(height=0.9 * row_height() * rows)


def _draw_rank_rows(canvas: Canvas, chart: charts.RankRows) -> None:
    """Draw each rank in a row, and to their right a grid with a column for each place."""
    count = len(chart.keys)
    keys = [key._replace(detail=f"{key.detail}  {at}") for at, key in enumerate(chart.keys, 1)]
    axes = _interval_rows(canvas, keys, chart.ranks, 0.2 * count)
    step = (count - 1) / count
    edges = count + (np.arange(count + 1) + 1) * step
    cells = np.ma.masked_array(np.eye(count), chart.differ)
    shades = ListedColormap(["#b4b4b4", rcParams["text.color"]])
    lines: dict[str, Any] = {"edgecolors": rcParams["axes.facecolor"], "linewidths": 0.5}
    axes.pcolormesh(edges, np.arange(count + 1) - 0.5, cells, cmap=shades, vmin=0, vmax=1, **lines)
    for at in range(0, count, ceil(count / 25)):
        axes.text(
            edges[at] + step / 2, count - 0.1, str(at + 1), ha="center", va="top", size="small"
        )
    canvas.add_legend([Patch(color=shades(0))], ["Row and column are not shown to differ"])
    axes.spines["bottom"].set_bounds(1, count)
    if chart.critical_difference is not None:
        _draw_critical_difference(axes, chart.critical_difference, (1, count), -1)
        axes.set_ylim(top=-2.2)
    axes.set_xlim(1 - step, edges[-1])
    _mark_ranks(axes, chart.label, (1, count), most=7)
    axes.xaxis.label.set_x(0.25)  # under the ranks
    canvas.finish(height=row_height() * float(np.ptp(axes.get_ylim())))


def _draw_intervals(canvas: Canvas, chart: charts.Intervals) -> None:
    axes = _interval_rows(canvas, chart.keys, chart.values, 1.6)
    axes.axvline(chart.reference, color=GREY, linewidth=0.6, zorder=1)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.set_xlabel(chart.label)
    canvas.finish(height=row_height() * max(len(chart.keys), 3))


def _interval_rows(canvas: Canvas, keys: Sequence[Key], values: Floats, least_room: float) -> Axes:
    """Draw each key's estimate and interval in a row, and shade the row of one with emphasis."""
    axes = _rows(canvas, keys, least_room)
    for row, (key, (estimate, low, high)) in enumerate(zip(keys, values, strict=True)):
        style: dict[str, Any] = look(key) | {"linestyle": "-", "markevery": [1], "markersize": 4.5}
        axes.plot([low, estimate, high], [row] * 3, **style | _weight(key))
        if key.role == "emphasis":
            axes.axhspan(row - 0.5, row + 0.5, color=style["color"], alpha=0.12, linewidth=0)
            axes.get_yticklabels()[row].set_fontweight("bold")
    return axes


def _draw_boxes(canvas: Canvas, chart: charts.BoxPlot) -> None:
    """Draw quartiles and median, whiskers to the extremes, and a dot for each dataset."""
    axes = _rows(canvas, chart.keys, 1.6)
    for row, (key, values) in enumerate(zip(chart.keys, chart.values, strict=True)):
        if not len(values):
            continue
        low, lower, median, upper, high = chart.quartiles[row]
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
    """Make axes with a row for each key, the first on top, at least `least_room` inches wide."""
    labels = [key.label for key in keys]
    fits = canvas.widest(labels, rcParams["ytick.labelsize"]) + least_room <= canvas.widths.column
    (axes,) = canvas.panels(canvas.widths.column if fits else canvas.widths.page)
    axes.set_yticks(range(len(keys)), labels)
    axes.set_ylim(len(keys) - 0.4, -0.6)
    canvas.shrink(axes.get_yticklabels(), 0.55 * canvas.get_figwidth())
    return axes


def _mark_ranks(axes: Axes, label: str, ends: tuple[int, int], most: int) -> None:
    ranks = range(ends[0], ends[1] + 1)
    axes.set_xticks(ranks[:: ceil(len(ranks) / most)])
    axes.set_xlabel(label)


def _draw_critical_difference(axes: Axes, length: float, ends: tuple[int, int], y: float) -> None:
    """Draw a ruler, or only its value where it is longer than the axis."""
    low, high = ends
    if low + length <= high:
        axes.plot([low, low + length], [y, y], "|-", color=rcParams["text.color"], linewidth=0.8)
    axes.text(low, y - 0.3, f"CD = {length:.2f}", va="bottom", size=rcParams["ytick.labelsize"])


def _draw_heat_map(canvas: Canvas, chart: charts.HeatMap) -> None:
    size, texts = points("small"), np.ravel(chart.texts)
    cell = canvas.widest(sorted(set(texts), key=len)[-3:], size) + 0.04
    names = canvas.widest(chart.rows, rcParams["ytick.labelsize"])
    fits = names + cell * len(chart.columns) + 0.8 <= canvas.widths.column
    (axes,) = canvas.panels(canvas.widths.column if fits else canvas.widths.page)

    colours = colormaps[rcParams["image.cmap"]].resampled(_SHADES).with_extremes(bad="#dddddd")
    low, high = sorted((chart.worst, chart.best))
    mesh = axes.pcolormesh(
        *(np.arange(count + 1) - 0.5 for count in reversed(chart.values.shape)),
        chart.values,
        cmap=colours if chart.best >= chart.worst else colours.reversed(),
        vmin=low,
        vmax=high,
        edgecolors=rcParams["figure.facecolor"],
        linewidths=0.5,
    )
    axes.set_xticks(range(len(chart.columns)), chart.columns)
    axes.set_yticks(range(len(chart.rows)), chart.rows)
    axes.set(xlabel=chart.column_label, ylabel=chart.row_label, ylim=(len(chart.rows) - 0.5, -0.5))
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.tick_params(length=0)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    canvas.shrink(axes.get_yticklabels(), 0.3 * canvas.get_figwidth())
    canvas.shrink(axes.get_xticklabels(), 0.3 * canvas.widths.page)

    # In inches from the right edge, and as tall as the cells.
    inches = canvas.dpi_scale_trans + ScaledTranslation(1, 0, axes.transAxes)  # type: ignore[arg-type]
    beside = blended_transform_factory(inches, axes.transAxes)
    bar = canvas.colorbar(
        mesh,
        axes.inset_axes((0.07, 0, 0.08, 1), transform=beside),
        label=chart.label,
        ticks=MaxNLocator(4, steps=[1, 2, 5, 10]),
        extend=_beyond(chart.values, low, high),
    )
    bar.outline.set_visible(False)
    height = max(row_height() * len(chart.rows), 1.1)
    canvas.shrink([bar.ax.yaxis.label], height)
    canvas.finish(height=height)

    size *= min(1, axes.bbox.width / canvas.dpi / len(chart.columns) / cell)
    is_dark = mesh.to_rgba(chart.values).reshape(-1, 4) @ _LUMINANCE < 0.5
    if size < SMALLEST_FONT or len(texts) > _MOST_NUMBERS:
        size, texts = points("small"), np.char.lstrip(texts, "-0123456789.n/a")  # the marks stay
    for (row, column), text, dark in zip(
        np.ndindex(chart.values.shape), texts, is_dark, strict=True
    ):
        if text:
            place: dict[str, Any] = {"ha": "center", "va": "center_baseline", "in_layout": False}
            axes.text(column, row, text, size=size, color="white" if dark else "black", **place)


def _beyond(values: Floats, low: float, high: float) -> str:
    """Name the end of the colour bar that also stands for values beyond it."""
    if (values < low).any():
        return "min"
    return "max" if (values > high).any() else "neither"


def _draw_gallery(canvas: Canvas, chart: charts.Gallery) -> None:
    """Draw the detectors across, and continue in another band where there are many."""
    bands = ceil(len(chart.columns) / _MOST_TILES_ACROSS)
    across, rows = ceil(len(chart.columns) / bands), len(chart.rows)
    grid = canvas.panels(
        canvas.widths.column if across <= 3 else canvas.widths.page, bands * rows * across, across
    )
    for axes in grid:
        axes.set_axis_off()
    for row, place, surface in chart.tiles:
        band, column = divmod(place, across)
        axes = grid[(band * rows + row) * across + column]
        _draw_tile(axes, surface)
        if row == 0:
            axes.set_title(chart.columns[place], size="medium")
        if column == 0:
            axes.set_axis_on()
            axes.set(xticks=[], yticks=[], frame_on=False, ylabel=chart.rows[row])
    canvas.finish(aspect=1)


def _draw_tile(axes: Axes, tile: Surface) -> None:
    if tile.scores is None:
        axes.text(0.5, 0.97, "failed", transform=axes.transAxes, ha="center", va="top")
    else:
        # By rank, as scores of different detectors share no scale.
        ranks = np.searchsorted(np.sort(tile.scores, axis=None), tile.scores) / tile.scores.size
        shades = colormaps["Blues_r"].resampled(_SHADES)
        plane: dict[str, Any] = {"origin": "lower", "extent": tile.extent}
        axes.imshow(
            0.4 + 0.55 * ranks, shades, vmin=0, vmax=1, aspect="auto", interpolation="none", **plane
        )
        if tile.scores.min() <= tile.threshold < tile.scores.max():
            axes.contour(tile.scores - tile.threshold, [0], colors="black", linewidths=0.6, **plane)
    axes.plot(*tile.points[~tile.labels].T, ".", color="#222222", ms=1.4, mew=0)
    axes.plot(*tile.points[tile.labels].T, "x", color="#D55E00", ms=2.4, mew=0.6)
    axes.set(xlim=tile.extent[:2], ylim=tile.extent[2:])


PLOTS: dict[type, Callable[[Canvas, Any], None]] = {
    LineChart: _draw_lines,
    charts.RankAxis: _draw_rank_axis,
    charts.RankRows: _draw_rank_rows,
    charts.Intervals: _draw_intervals,
    charts.BoxPlot: _draw_boxes,
    charts.HeatMap: _draw_heat_map,
    charts.Gallery: _draw_gallery,
}
