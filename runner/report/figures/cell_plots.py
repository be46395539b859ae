"""Drawing grids of cells: heat maps, and the gallery of decision surfaces."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from runner.arrays import Floats
from runner.report.figures.canvas import COLUMN, PAGE, Canvas, points, row_height
from runner.report.figures.charts import Gallery, HeatMap, Tile

_SHADES = 32  # with 50 or more, Matplotlib makes the colour bar a bitmap
_SMALLEST_FONT = 4
_LUMINANCE = [0.299, 0.587, 0.114, 0]
_MOST_TILES_ACROSS = 7


def draw_heat_map(canvas: Canvas, chart: HeatMap) -> None:
    size, texts = points("small"), np.ravel(chart.texts)
    cell = canvas.widest(sorted(set(texts), key=len)[-3:], size) + 0.04
    names = canvas.widest(chart.rows, rcParams["ytick.labelsize"])
    fits = names + cell * len(chart.columns) + 0.8 <= COLUMN
    (axes,) = canvas.panels(COLUMN if fits else PAGE)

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
    canvas.shrink(axes.get_xticklabels(), 0.3 * PAGE)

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
    for (row, column), text, dark in zip(
        np.ndindex(chart.values.shape), texts, is_dark, strict=True
    ):
        if size >= _SMALLEST_FONT:
            place: dict[str, Any] = {"ha": "center", "va": "center_baseline", "in_layout": False}
            axes.text(column, row, text, size=size, color="white" if dark else "black", **place)


def _beyond(values: Floats, low: float, high: float) -> str:
    """The end of the colour bar that stands for further values too."""
    if (values < low).any():
        return "min"
    return "max" if (values > high).any() else "neither"


def draw_gallery(canvas: Canvas, chart: Gallery) -> None:
    """Detectors run across, and continue in another band where there are many."""
    bands = ceil(len(chart.columns) / _MOST_TILES_ACROSS)
    across, rows = ceil(len(chart.columns) / bands), len(chart.rows)
    grid = canvas.panels(COLUMN if across <= 3 else PAGE, bands * rows * across, across)
    for axes in grid:
        axes.set_axis_off()
    for tile in chart.tiles:
        band, column = divmod(tile.column, across)
        axes = grid[(band * rows + tile.row) * across + column]
        _draw_tile(axes, tile)
        if tile.row == 0:
            axes.set_title(chart.columns[tile.column], size="medium")
        if column == 0:
            axes.set_axis_on()
            axes.set(xticks=[], yticks=[], frame_on=False, ylabel=chart.rows[tile.row])
    canvas.finish(aspect=1)


def _draw_tile(axes: Axes, tile: Tile) -> None:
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
