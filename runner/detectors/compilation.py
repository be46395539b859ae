"""Keeping numba's compiler out of timings, and its work for the next process."""

import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numba.core import config, event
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


def compile_into(folder: Path) -> None:
    """numba would not notice that a user's code has changed what a cached function refers to."""
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    config.reload_config()


def cache_compiled_code(own_modules: Collection[str] = ()) -> None:
    """PyOD sets `cache=True` nowhere, so every process would compile again."""
    for function in _compiled_functions(own_modules):
        if not function.signatures:
            with suppress(RuntimeError):  # no folder to cache in
                function.enable_caching()


def forget_compiled_code() -> None:
    for function in _compiled_functions(()):
        with suppress(OSError):
            function.recompile()


def _compiled_functions(own_modules: Collection[str]) -> list[Any]:
    return [
        value
        for name, module in list(sys.modules.items())
        if name.startswith("pyod.") or name in own_modules
        for value in vars(module).values()
        if isinstance(value, Dispatcher)
    ]
