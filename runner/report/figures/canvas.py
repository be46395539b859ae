"""A Matplotlib figure of a paper's width: a grid of axes, above a legend and a footer."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import LayoutEngine
from matplotlib.text import Text
from PIL import Image

from runner.arrays import Floats
from runner.report.figures.charts import Key, Tag, Widths
from runner.report.figures.styling import TRUETYPE, Style

# Lengths are in inches.
_TALLEST = 7.0  # of the panels, with which a figure and its caption fit a page
_LEAST_SQUEEZE = 0.72  # of rows of text, which would touch beyond that
DPI = 200
GREY = "#808080"
SMALLEST_FONT = 4  # in points
_PAD = 0.04
_ANGLES = np.radians([0, 180, 90, 270, 20, 160, 200, 340, 45, 135, 225, 315])  # the best first
_TAG_DISTANCES = (0, 7, 14, 24, 36)  # in points
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "p", "*", "x", "d")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)))


def look(key: Key) -> dict[str, Any]:
    """Return the properties of this key's line, which are the same in every figure."""
    colours = rcParams["axes.prop_cycle"].by_key().get("color", [rcParams["text.color"]])
    colour = to_hex(key.color or colours[key.place % len(colours)], keep_alpha=True)
    return {
        "label": key.name,
        "color": colour,
        "marker": _MARKERS[key.place % len(_MARKERS)],
        "markerfacecolor": rcParams["axes.facecolor"] if key.place % 2 else colour,
        "markeredgewidth": rcParams["lines.markeredgewidth"] or 0.7,  # or hollow ones vanish
        "linestyle": _DASHES[key.place // 4 % len(_DASHES)],
    }


def points(size: str | float) -> float:
    """Convert a font size such as "large" to points."""
    return FontProperties(size=size).get_size_in_points()


def row_height() -> float:
    return 1.5 * points(rcParams["ytick.labelsize"]) / 72


class Canvas(Figure):
    """A figure in which a plot asks for `panels`, draws, may `add_legend`, and calls `finish`."""

    def __init__(self, style: Style, footer: str, widths: Widths) -> None:
        super().__init__(dpi=DPI, layout=_Layout())
        FigureCanvasAgg(self)
        self._style, self.widths = style, widths
        self.grid: list[Axes] = []
        self.footer = self.text(0.5, 0, footer, size="small", ha="center", va="bottom", alpha=0.65)

    def savefig(self, fname: Any, **options: Any) -> None:
        """Save in the figure's own style, and so with TrueType fonts."""
        style = self._style
        if isinstance(fname, PdfPages):  # it embeds fonts later, by the caller's settings
            style = {key: value for key, value in style.items() if key not in TRUETYPE}
        with rc_context(style):
            super().savefig(fname, **options)

    def palette_png(self) -> bytes:
        """Encode a PNG of few colours, which is a third of the size."""
        pixels, size = self.canvas.print_to_buffer()  # type: ignore[attr-defined]
        image = Image.frombuffer("RGBA", size, pixels).convert("RGB")
        image = image.quantize(96, Image.Quantize.FASTOCTREE)
        # Quantising turns white slightly grey, which would show on a page.
        image.putpalette([255 if level > 250 else level for level in image.getpalette() or ()])
        image.save(file := BytesIO(), "png", dpi=(self.dpi, self.dpi))
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        """Show the figure in a notebook, even where pyplot was never imported."""
        self.savefig(file := BytesIO(), format="png", dpi=150)
        return file.getvalue()

    def widest(self, texts: Iterable[str], size: str | float) -> float:
        font, renderer = FontProperties(size=size), self.canvas.get_renderer()  # type: ignore[attr-defined]
        widths = (renderer.get_text_width_height_descent(text, font, False)[0] for text in texts)
        return float(max(widths, default=0) / self.dpi)

    def shrink(self, texts: Sequence[Text], room: float) -> None:
        """Give the texts a smaller font where one of them is longer than `room`."""
        size = texts[0].get_fontsize()
        lines = [line for text in texts for line in text.get_text().splitlines()]
        if (longest := self.widest(lines, size)) > room:
            for text in texts:
                text.set_fontsize(0.97 * points(size) * room / longest)

    def panels(self, width: float, count: int = 1, columns: int = 1) -> list[Axes]:
        rows = ceil(count / columns)
        self._shape = rows, columns
        self.set_size_inches(width, rows * width / columns)
        places = self.add_gridspec(rows, columns)
        self.grid = [self.add_subplot(places[at]) for at in range(count)]
        return self.grid

    def add_legend(self, handles: Sequence[Artist], labels: Sequence[str]) -> None:
        """Put a legend under the axes, in as many columns as fit."""
        size, room = points(rcParams["legend.fontsize"]), self.get_figwidth() - 2 * _PAD
        beside = (rcParams["legend.handlelength"] + rcParams["legend.handletextpad"]) * size / 72
        between = rcParams["legend.columnspacing"] * size / 72
        room -= 2 * rcParams["legend.borderpad"] * size / 72
        entries = np.array([self.widest([label], size) + beside for label in labels])

        def width(columns: int) -> float:
            widths = [column.max() for column in np.array_split(entries, columns)]
            return float(sum(widths) + between * (columns - 1))

        most = max((n for n in range(1, len(labels) + 1) if width(n) <= room), default=1)
        even = ceil(len(labels) / ceil(len(labels) / most))  # as few rows, and those fuller
        columns = even if width(even) <= room else most
        size *= min(1, room / width(columns))
        self.legend(
            handles, labels, loc="lower center", ncols=columns, fontsize=size, borderaxespad=0
        )

    def finish(self, *, aspect: float = 0, height: float = 0) -> None:
        """Fit the texts, and make the figure tall enough for panels of this aspect or height."""
        height = max(min(height, _TALLEST), _LEAST_SQUEEZE * height)
        room, footer = self.get_figwidth() - 2 * _PAD, self.footer.get_text()
        if (length := self.widest([footer], self.footer.get_fontsize())) > room:
            self.footer.set_text(fill(footer, int(0.9 * len(footer) * room / length)))
        for text in self.texts:
            self.shrink([text], room)
        self.lay_out(aspect, height)
        turned = [self._turn_crowded_names(axes) for axes in self.grid]
        if any(turned):
            for _ in range(2):  # how far they stick out depends on the width that is left
                self.lay_out(aspect, height)
        for axes in self.grid:
            across, up = np.divide(axes.bbox.size, self.dpi)
            self.shrink([axes.title], across)
            self.shrink([axes.xaxis.label], across + 0.1)
            self.shrink([axes.yaxis.label], up + 0.1)

    def place_tags(self, axes: Axes, tags: Sequence[Tag]) -> None:
        """Put each name at the nearest place where it covers the least of points and names."""
        if not tags:
            return
        size, to_points = points("small"), 72 / self.dpi
        drawn = np.vstack([line.get_xydata() for line in axes.lines])
        taken = np.tile(axes.transData.transform(drawn) * to_points, 2) + np.array([-2, -2, 2, 2])
        frame = np.multiply(axes.bbox.extents, to_points)
        directions = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]
        for tag in tags:
            half = np.array([72 * self.widest([tag.text], size), size]) / 2
            # From a point to the centre of a box whose edge is at each of the distances.
            reach = directions / np.abs(directions / (half + 3)).max(axis=1, keepdims=True)
            offsets = np.vstack([reach + far * directions for far in _TAG_DISTANCES])
            centres = axes.transData.transform(tag[:2]) * to_points + offsets
            boxes = np.c_[centres - half, centres + half]
            outside = 4 * half.prod() - _shared_areas(boxes, frame[None])
            best = int((_shared_areas(boxes, taken) + outside).round().argmin())
            taken = np.vstack([taken, boxes[best]])
            style: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
            if best >= len(_ANGLES):  # far enough to need a line
                style["arrowprops"] = {"arrowstyle": "-", "lw": 0.3, "color": GREY, "shrinkA": 0}
            offset = tuple(offsets[best])
            axes.annotate(tag.text, tag[:2], offset, textcoords="offset points", size=size, **style)

    def _turn_crowded_names(self, axes: Axes) -> bool:
        """Slant the x axis's tick labels where they would touch, or else stand them upright.

        Upright labels shrink to fit, and are thinned only where they would be too small to read.
        """
        labels = axes.get_xticklabels()
        if len(labels) < 2:
            return False
        ticks, size = axes.get_xticks(), labels[0].get_fontsize()
        gaps = np.diff(axes.get_xaxis_transform().transform(np.c_[ticks, ticks])[:, 0]) / self.dpi
        widths = np.array([label.get_window_extent().width for label in labels]) / self.dpi
        if ((widths[1:] + widths[:-1]) / 2 + _PAD / 2 < gaps).all():
            return False
        gap = 72 * gaps.min()  # in points
        side = "left" if axes.xaxis.get_label_position() == "top" else "right"
        style: dict[str, Any] = {"rotation": 45, "rotation_mode": "anchor", "ha": side}
        every = ceil(1.1 * SMALLEST_FONT / gap)
        if gap < 1.3 * points(size):
            style |= {"rotation": 90, "va": "center", "size": min(points(size), every * gap / 1.1)}
        for at, label in enumerate(labels):
            label.set(visible=at % every == 0, **style)
        return True

    def lay_out(self, aspect: float = 0, height: float = 0) -> None:
        """Place everything from one measurement. Given neither argument, keep the figure's size.

        Matplotlib's own engines measure twice, let a legend overlap the footer, and cannot choose
        the figure's height.
        """
        if self.axes != self.grid:  # the user has added or removed axes, and so taken over
            return
        places = [divmod(at, self._shape[1]) for at in range(len(self.grid))]
        overhangs = np.zeros((*self._shape, 4))
        for axes, place in zip(self.grid, places, strict=True):
            overhangs[place] = _overhang(axes) / self.dpi + _PAD
        left, right = overhangs.max(axis=0)[:, [0, 2]].T  # of each column
        below, above = overhangs.max(axis=1)[:, [1, 3]].T  # of each row

        footer = self._height(self.footer)
        titles = [text for text in self.texts if text.get_text() == (self.get_suptitle() or None)]
        under = footer + max(map(self._height, self.legends), default=0)
        margins = under + below.sum() + above.sum() + sum(map(self._height, titles))
        width = max((self.get_figwidth() - left.sum() - right.sum()) / len(left), _PAD)
        if wanted := height or aspect * width:
            self.set_figheight(round(margins + wanted * len(above), 2))
        height = max((self.get_figheight() - margins) / len(above), _PAD)

        whole = self.get_size_inches()
        lefts = np.cumsum(left + width + right) - right - width
        bottoms = under + np.cumsum((below + height + above)[::-1])[::-1] - above - height
        for axes, (row, column) in zip(self.grid, places, strict=True):
            box = np.array([lefts[column], bottoms[row], width, height]) / np.tile(whole, 2)
            axes.set_position(tuple(box))
            axes.set_in_layout(True)  # which set_position turns off
        self.footer.set_y(_PAD / whole[1])
        for legend in self.legends:
            legend.set_bbox_to_anchor((0, (footer + _PAD) / whole[1], 1, 1 - under / whole[1]))
        for title in titles:
            title.set_y(1 - _PAD / whole[1])

    def _height(self, artist: Artist) -> float:
        height = artist.get_window_extent().height if artist.get_visible() else 0
        return float(height / self.dpi + _PAD) if height > 1 else 0


def _shared_areas(boxes: Floats, others: Floats) -> Floats:
    """Sum the area that each box shares with the others. A box is left, bottom, right and top."""
    sides = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(
        boxes[:, None, :2], others[:, :2]
    )
    return np.asarray(np.nansum(sides.clip(0).prod(axis=2), axis=1))


def _overhang(axes: Axes) -> Any:
    """Measure how many pixels texts and insets reach past the left, bottom, right and top."""
    extras = [*axes.texts, *axes.child_axes, *filter(None, [axes.get_legend()])]
    extras = [artist for artist in extras if artist.get_in_layout()]
    outer = axes.get_tightbbox(bbox_extra_artists=extras, for_layout_only=True) or axes.bbox
    return np.subtract(outer.extents, axes.bbox.extents) * [-1, -1, 1, 1]


class _Layout(LayoutEngine):
    """The engine that lays a figure out again after the user has changed its size or texts."""

    adjust_compatible = colorbar_gridspec = True

    def execute(self, fig: Any) -> None:
        fig.lay_out()
