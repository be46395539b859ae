"""From a figure's plain data to its Matplotlib figure and its files."""

import string
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from runner.execution.processes.child import without_collector
from runner.report.figures.charts import Drawing
from runner.report.figures.styling import FIXED, OURS, Style

if TYPE_CHECKING:
    from runner.report.figures.canvas import Canvas

_USUAL = f"{string.printable}·–−±×†‡…"


def drawn_canvas(drawing: Drawing) -> "Canvas":
    """Draw the Matplotlib figure. It lays itself out again whenever it is shown or saved."""
    # Imported here, so that only a process that draws pays for Matplotlib.
    from runner.report.figures.canvas import Canvas
    from runner.report.figures.plots import PLOTS

    with _styled(drawing) as style:
        canvas = Canvas(style, _without_formulas(drawing.footer))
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


def render_in_worker(drawing: Drawing, scratch: Path) -> dict[str, bytes]:
    """Render faster, by means that change the process: a small font, and no garbage collector."""
    with without_collector():
        families = [_add_small_font(scratch), *OURS["font.family"]]
        return render(drawing._replace(style={"font.family": families} | drawing.style))


@cache
def _add_small_font(scratch: Path) -> str:
    """Register our font's usual characters as a family, as each PDF parses its fonts whole."""
    from fontTools import subset
    from matplotlib.font_manager import findfont, fontManager

    whole, small = findfont(OURS["font.family"][0]), scratch / f"{uuid4().hex}.ttf"
    subset.main([whole, f"--text={_USUAL}", "--drop-tables=FFTM", f"--output-file={small}"])
    fontManager.ttflist += [
        replace(font, name=small.stem, fname=str(small) if font.fname == whole else font.fname)
        for font in fontManager.ttflist
        if font.name == OURS["font.family"][0]
    ]
    return small.stem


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
