"""Drawing figures in the workers, skipping those whose inputs are unchanged."""

import pickle
from functools import cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path

import numpy as np

from runner.errors import UserError
from runner.execution.processes.worker import Stopped, Worker
from runner.execution.store import Store, key_of
from runner.report.exhibits import FigureExhibit
from runner.report.figures.charts import Drawing
from runner.report.figures.rendering import render_in_worker
from runner.versions import version_of


def drawn(worker: Worker, figure: FigureExhibit, store: Store, scratch: Path) -> dict[str, bytes]:
    """Return the figure's images by format, from the store or else from the worker."""
    key = key_of(_digest(figure.drawing), _drawing_code(), version_of("matplotlib"))
    if (kept := store.get(key)) is not None:
        return {form: array.tobytes() for form, array in kept.items()}
    try:
        images = worker.call(render_in_worker, figure.drawing, scratch)
    except Stopped as stop:
        raise UserError(f"Cannot draw {figure.path}: {stop}. The scores are kept.") from None
    store.put(key, {form: np.frombuffer(image, dtype=np.uint8) for form, image in images.items()})
    return images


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
