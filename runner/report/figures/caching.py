"""Drawing figures in the workers, skipping those whose inputs are unchanged."""

import pickle
import string
from dataclasses import replace
from functools import cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from uuid import uuid4

import numpy as np

from runner.errors import UserError
from runner.execution.processes.child import without_collector
from runner.execution.processes.worker import Stopped, Worker
from runner.execution.store import Store, key_of
from runner.report.exhibits import FigureExhibit
from runner.report.figures.charts import Drawing
from runner.report.figures.rendering import render
from runner.report.figures.styling import OURS
from runner.versions import version_of

_USUAL = f"{string.printable}·–−±×†‡…"


def drawn(worker: Worker, figure: FigureExhibit, store: Store, scratch: Path) -> dict[str, bytes]:
    """Return the figure's images by format, from the store or else from the worker."""
    key = key_of(_digest(figure.drawing), _drawing_code(), version_of("matplotlib"))
    if (kept := store.get(key)) is not None:
        return {form: array.tobytes() for form, array in kept.items()}
    try:
        images = worker.call(_render_quickly, figure.drawing, scratch)
    except Stopped as stop:
        raise UserError(f"Cannot draw {figure.path}: {stop}. The scores are kept.") from None
    store.put(key, {form: np.frombuffer(image, dtype=np.uint8) for form, image in images.items()})
    return images


def _render_quickly(drawing: Drawing, scratch: Path) -> dict[str, bytes]:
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


def _digest(drawing: Drawing) -> str:
    buffer = BytesIO()
    pickler = pickle.Pickler(buffer)
    pickler.fast = True  # no memo, which would tell equal values from identical ones
    pickler.dump(drawing)
    return sha256(buffer.getbuffer()).hexdigest()


@cache
def _drawing_code() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
