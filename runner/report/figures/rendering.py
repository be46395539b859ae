"""A figure as plain data, and the Matplotlib figure and the files that are made of it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING, Any

from runner.report.figures import charts
from runner.report.figures.styling import FIXED, OURS, Style

if TYPE_CHECKING:
    from runner.report.figures.canvas import Canvas


@dataclass(frozen=True, eq=False)
class Figure:
    path: str  # within the report, without a suffix
    title: str
    caption: str
    stamp: str  # the footer: the scenario in a few words, and what a reader must know of it
    chart: charts.Chart
    style: Style  # the user's


def drawn_canvas(figure: Figure) -> "Canvas":
    """The Matplotlib figure. It lays itself out again whenever it is shown or saved."""
    # Imported here, so that only a process that draws pays for Matplotlib.
    from runner.report.figures import cell_plots, line_plots, rank_plots
    from runner.report.figures.canvas import Canvas

    plots: dict[type, Callable[[Canvas, Any], None]] = {
        charts.LineChart: line_plots.draw_lines,
        charts.BoxPlot: rank_plots.draw_boxes,
        charts.RankAxis: rank_plots.draw_rank_axis,
        charts.RankRows: rank_plots.draw_rank_rows,
        charts.HeatMap: cell_plots.draw_heat_map,
        charts.Gallery: cell_plots.draw_gallery,
    }
    with _styled(figure) as style:
        canvas = Canvas(style, _without_formulas(figure.stamp))
        plots[type(figure.chart)](canvas, _without_formulas(figure.chart))
    return canvas


def render(figure: Figure) -> dict[str, bytes]:
    """The files "png" and "pdf", and "page": the PNG for index.html."""
    canvas, pdf = drawn_canvas(figure), BytesIO()
    with _styled(figure):
        canvas.set_layout_engine(None)  # it is laid out, and once serves both formats
        png = canvas.palette_png()
        canvas.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png, "page": png, "pdf": pdf.getvalue()}


@contextmanager
def _styled(figure: Figure) -> Iterator[Style]:
    import matplotlib

    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcdefaults()  # the user's matplotlibrc must not change a report
        matplotlib.rcParams.update(style := OURS | figure.style | FIXED)
        yield style


def _without_formulas(part: Any) -> Any:
    """With every dollar sign escaped, as `$x$` is a name."""
    if isinstance(part, str):
        return part.replace("$", r"\$")
    if isinstance(part, list | tuple):
        rebuild = getattr(part, "_make", type(part))  # a named tuple has `_make`
        return rebuild(map(_without_formulas, part))
    return part
