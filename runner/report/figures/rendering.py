"""A figure as plain data, so that a worker process can draw it and a cache can skip it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING, Any

from runner.report.plots.sheet import Sheet
from runner.report.plots.style import RC_PARAMS

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

DPI = 200


@dataclass(frozen=True, eq=False)
class Figure:
    path: str  # within the report, without a suffix
    draw: Callable[[Sheet, Any], None]  # at module level, so that it pickles
    data: Any
    stamp: str  # the scenario, printed small under the figure
    title: str
    caption: str


def drawn_canvas(figure: Figure) -> "Canvas":
    import matplotlib
    from matplotlib.figure import Figure as Canvas

    with matplotlib.rc_context(RC_PARAMS):
        canvas = Canvas(dpi=DPI)
        figure.draw(Sheet(canvas, figure.stamp), figure.data)
    return canvas


def render(figure: Figure) -> dict[str, bytes]:
    """The files "png" and "pdf", and "page": a smaller PNG for index.html."""
    # Imported here, so that only a process that draws pays for it.
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure as Canvas
    from PIL import Image

    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcdefaults()  # the user's matplotlibrc must not change a report
        matplotlib.rcParams.update(RC_PARAMS)
        canvas = Canvas(dpi=DPI)
        figure.draw(Sheet(canvas, figure.stamp), figure.data)

        pixels, size = FigureCanvasAgg(canvas).print_to_buffer()  # type: ignore[no-untyped-call]
        image = Image.frombuffer("RGBA", size, pixels).convert("RGB")
        files = {"png": BytesIO(), "page": BytesIO(), "pdf": BytesIO()}
        image.save(files["png"], "png", compress_level=2, dpi=(DPI, DPI))
        small = image.quantize(method=Image.Quantize.FASTOCTREE)
        # Quantising turns white slightly grey, which would show on the page.
        small.putpalette([255 if level > 250 else level for level in small.getpalette() or ()])
        small.save(files["page"], "png")
        canvas.savefig(files["pdf"], format="pdf", metadata={"CreationDate": None})
    return {kind: file.getvalue() for kind, file in files.items()}
