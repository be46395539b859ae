"""From a figure's plain data to its Matplotlib figure and its files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING, Any

from runner.execution.processes.child import without_collector
from runner.report.figures.charts import Drawing, Widths
from runner.report.figures.styling import FIXED, OURS, Style

if TYPE_CHECKING:
    from runner.report.figures.canvas import Canvas


def drawn_canvas(drawing: Drawing) -> "Canvas":
    """Draw the Matplotlib figure. It lays itself out again whenever it is shown or saved."""
    # Imported here, so that only a process that draws pays for Matplotlib.
    from runner.report.figures.canvas import Canvas
    from runner.report.figures.plots import PLOTS

    with _styled(drawing) as style:
        canvas = Canvas(style, _without_formulas(drawing.footer), drawing.widths)
        PLOTS[type(drawing.chart)](canvas, _without_formulas(drawing.chart))
    return canvas


def render(drawing: Drawing) -> dict[str, bytes]:
    """Return the files "png" and "pdf"."""
    canvas, pdf = drawn_canvas(drawing), BytesIO()
    with _styled(drawing):
        canvas.set_layout_engine(None)  # it is laid out, and once serves both formats
        png = canvas.palette_png()
        canvas.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png, "pdf": pdf.getvalue()}


def images_of(drawing: Drawing, fills_page: bool) -> dict[str, bytes]:
    """Return the files, and as "page" the PNG for the report's page."""
    with without_collector():
        images = render(drawing)
        if not fills_page:
            return images | {"page": images["png"]}
        wide = drawn_canvas(drawing._replace(widths=Widths(Widths().page)))
        with _styled(drawing):
            return images | {"page": wide.palette_png()}


@contextmanager
def _styled(drawing: Drawing) -> Iterator[Style]:
    import matplotlib

    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcdefaults()  # the user's matplotlibrc must not change a report
        matplotlib.rcParams.update(style := OURS | drawing.style | FIXED)
        yield style


def _without_formulas(part: Any) -> Any:
    """Escape every dollar sign, as `$x$` is a name and no formula."""
    if isinstance(part, str):
        return part.replace("$", r"\$")
    if isinstance(part, list | tuple):
        rebuild = getattr(part, "_make", type(part))  # a named tuple has `_make`
        return rebuild(map(_without_formulas, part))
    return part
