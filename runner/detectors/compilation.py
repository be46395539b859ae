"""Keeping numba's compiler out of timings, and its work for the next process."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from numba.core import event
from numba.core.dispatcher import Dispatcher


@dataclass
class Stopwatch:
    seconds: float = 0.0


@contextmanager
def timed_without_compiling() -> Iterator[Stopwatch]:
    watch, compiling = Stopwatch(), list[float]()
    start = time.perf_counter()
    with event.install_timer("numba:compiler_lock", compiling.append):
        yield watch
    watch.seconds = time.perf_counter() - start - sum(compiling)


def cache_compiled_code() -> None:
    """PyOD sets `cache=True` nowhere, so every process would compile again."""
    for function in _compiled_functions():
        if not function.signatures:
            with suppress(RuntimeError):  # no folder to cache in
                function.enable_caching()


def forget_compiled_code() -> None:
    for function in _compiled_functions():
        with suppress(OSError):
            function.recompile()


def _compiled_functions() -> list[Any]:
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("pyod.")]
    return [value for m in modules for value in vars(m).values() if isinstance(value, Dispatcher)]
