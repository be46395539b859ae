"""Random streams that depend on a seed alone."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from zlib import crc32

import numpy as np


def stream_for(purpose: str, seed: int) -> np.random.Generator:
    """A stream of its own, unrelated to the resampling and splitting done with the same seed."""
    return np.random.default_rng([seed, crc32(purpose.encode())])


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """For code that draws from the global generators. The caller's state is put back."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
