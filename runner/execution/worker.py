"""One warm process that can be stopped at any moment, without harm to any other.

Pools share their queues, so that killing one worker can break or deadlock the rest. Here each
process has a pipe of its own.
"""

import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing import current_process
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

import psutil
from loky.backend.process import LokyProcess

from runner.config.locations import chosen_or_cached
from runner.detectors.imports import importing_quickly
from runner.errors import UserError
from runner.execution.memory import memory_in_use
from runner.execution.reaper import Reaper, kill_tree
from runner.execution.tasks import OUT_OF_MEMORY, Failure

T = TypeVar("T")

_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
_POLL_SECONDS = 0.05


class Stopped(Exception):
    """The process died or was killed."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


class Worker:
    def __init__(self, reaper: Reaper, import_path: list[str], memory_limit: float) -> None:
        self.reaper, self.import_path, self.memory_limit = reaper, import_path, memory_limit
        self.is_closed = False
        self._start()

    def _start(self) -> None:
        self.ready_for: set[Any] = set()  # what this process has imported and compiled
        self.pipe, far_end = Pipe()
        # One thread each, which also makes sums come out the same whatever `jobs` is.
        env = {f"{library}_NUM_THREADS": "1" for library in _THREAD_LIMITS} | {
            "VECLIB_MAXIMUM_THREADS": "1",
            "NUMBA_CACHE_DIR": str(chosen_or_cached(None, "compiled")),
            "MPLBACKEND": "agg",
            # glibc would hand each large array back to the system, and fault it in again.
            "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
            "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
        }
        # Dask's workers are daemons, which may not have children. The reaper sees to ours.
        current_process().daemon = False
        # Unlike multiprocessing's, loky's processes do not run the caller's script again.
        self.process = LokyProcess(target=_serve, args=(far_end, self.import_path), env=env)
        self.process.start()
        far_end.close()
        self.watched = psutil.Process(self.process.pid)
        self.reaper.watch(self.process.pid)

    def revive(self) -> None:
        """Replace the process if it has died."""
        if not self.is_closed and not self.process.is_alive():
            self.pipe.close()
            self._start()

    def call(self, function: Callable[..., T] | str, *args: Any, timeout: float | None = None) -> T:
        """`function` may be "module:name", which spares the caller from importing it."""
        self.revive()
        try:
            self.pipe.send((function, args))
            self._wait(timeout)
            succeeded, value = self.pipe.recv()
        except (EOFError, OSError):
            self.process.join(1)
            self._kill()
            raise Stopped(Failure("crashed", _cause_of_death(self.process.exitcode))) from None
        if not succeeded:
            raise value
        return value  # type: ignore[no-any-return]

    def _wait(self, timeout: float | None) -> None:
        start = time.monotonic()
        while not self.pipe.poll(_POLL_SECONDS):
            if not self.process.is_alive():  # a child of its own may hold the pipe open
                raise EOFError
            if timeout is not None and time.monotonic() - start > timeout:
                self._kill()
                raise Stopped(Failure("timeout", f"stopped at timeout={timeout:g}"))
            if memory_in_use(self.watched) > self.memory_limit:
                self._kill()
                raise Stopped(OUT_OF_MEMORY)

    def _kill(self) -> None:
        kill_tree(self.watched)
        self.process.join()

    def close(self) -> None:
        self.is_closed = True
        self._kill()


def _cause_of_death(code: int | None) -> str:
    if code is not None and -code in {each.value for each in signal.Signals}:
        return f"the worker process was killed by {signal.Signals(-code).name}"
    return f"the worker process exited with code {code}"


def _serve(pipe: Connection, import_path: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the main process's to handle
    with importing_quickly():
        import_module("runner.detectors.fit")
    # A detector's progress bar would otherwise make a semaphore, which a killed process leaks.
    import_module("tqdm").tqdm.set_lock(threading.RLock())
    sys.path[:0] = import_path
    # Cached bytecode is told from an edited source by its size and second alone.
    sys.dont_write_bytecode = True
    with suppress(EOFError, OSError):
        while True:
            function, args = pipe.recv()
            answer = _answer(function, args)
            sys.stdout.flush()
            pipe.send(answer)
    os._exit(0)


def _answer(function: Callable[..., Any] | str, args: tuple[Any, ...]) -> tuple[bool, Any]:
    try:
        if isinstance(function, str):
            module, _, name = function.partition(":")
            function = getattr(import_module(module), name)
        return True, function(*args)
    except UserError as error:
        return False, error
    except Exception:
        return False, RuntimeError(f"in a worker process:\n{traceback.format_exc()}")
