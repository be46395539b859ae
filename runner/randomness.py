"""Random streams that depend on a seed alone."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from zlib import crc32

import numpy as np

from runner.arrays import Floats, Indices


def stream_for(purpose: str, seed: int) -> np.random.Generator:
    """Make a generator that is independent of other purposes that use the same seed."""
    return np.random.default_rng([seed, crc32(purpose.encode())])


def reshuffled(rows: Floats) -> tuple[Floats, Indices]:
    """Put test rows in an order that no seed gives. Also return the index that undoes it.

    A protocol shuffles by the seed that the detector gets too. Where the rows were sorted by class
    before, scores of `default_rng(seed).permutation` would separate the classes.
    """
    order = stream_for("test rows", 0).permutation(len(rows))
    return rows[order], np.argsort(order)


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Seed the global generators of Python and NumPy, and restore their states afterwards."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def restoring_generators() -> Iterator[None]:
    """Restore the global generators afterwards, and with them torch's, if it is imported."""
    with global_seed(0), ExitStack() as restoring:
        if torch := sys.modules.get("torch"):
            gpus = torch.cuda.device_count() if torch.cuda.is_initialized() else 0
            restoring.enter_context(torch.random.fork_rng(range(gpus)))
            restoring.callback(torch.manual_seed, torch.initial_seed())  # for a GPU not yet in use
            restoring.callback(torch.set_warn_always, torch.is_warn_always_enabled())
        yield
