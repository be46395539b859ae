"""The main loop of every child process, and the functions that its parent calls to manage it."""

import ctypes
import gc
import io
import os
import signal
import socket
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing import reduction, set_start_method
from multiprocessing.connection import Connection
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TextIO

import psutil

from runner.errors import UserError
from runner.execution.processes.reaper import kill_tree, may_have_children
from runner.execution.recording.import_graph import GRAPH
from runner.execution.recording.inputs import FileStat, file_stat
from runner.source_files import is_installed

# Slow to import, and needed by nearly every task.
_PRELOADED = (
    "numba",
    "pyod.models.base",
    "runner.detectors.in_worker.loading",
    "sklearn.neighbors",
    "sklearn.pipeline",
)
_PR_SET_CHILD_SUBREAPER = 36
# Standard output and error, unless Python was started without them.
OUTPUTS = [1, 2] if sys.__stdout__ and sys.__stderr__ else []

_exit_codes: dict[int, int] = {}
_first_stats: dict[str, FileStat | None] = {}


class _Output(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:  # the terminal, or the pipe to `head`, is closed: no reason to fail a fit
            return len(data)


def _ignoring_errors(stream: TextIO) -> TextIO:
    output = io.BufferedWriter(_Output(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(output, stream.encoding, "backslashreplace", line_buffering=True)


@contextmanager
def without_collector(*, lasting: bool = False) -> Iterator[None]:
    """Pause the garbage collector. If the new objects are `lasting`, it never examines them."""
    gc.disable()
    try:
        yield
    finally:
        if lasting:
            gc.freeze()
        gc.enable()


def serve(pipe: Connection) -> None:
    """Import the libraries, and then answer requests until the pipe closes. None asks to fork."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the main process's to handle
    sys.stdin = open(os.devnull)  # noqa: PTH123, SIM115 (a prompt fails, where it would hang)
    set_start_method(None, force=True)  # loky's own cannot start a multiprocessing.Process
    if OUTPUTS:
        sys.stdout, sys.stderr = _ignoring_errors(sys.stdout), _ignoring_errors(sys.stderr)
    GRAPH.install()
    with without_collector(lasting=True):
        for module in _PRELOADED:
            import_module(module)
    versions = import_module("runner.versions")
    versions.numerical_versions()  # once, and not in each fork
    versions.processor_kind()
    # A progress bar would otherwise make a semaphore, which a killed process leaks.
    import_module("tqdm").tqdm.set_lock(threading.RLock())
    with suppress(EOFError, OSError):
        while True:
            if (request := pipe.recv()) is None:
                pipe = _fork(pipe)
                continue
            answer = _answer(*request)
            with suppress(AttributeError, OSError, ValueError):  # a task closed or replaced it
                sys.stdout.flush()
            pipe.send((*answer, may_have_children()))
    kill_tree(psutil.Process(), spare_root=True)
    os._exit(0)


def _fork(pipe: Connection) -> Connection:
    """Fork, and return in each of the two processes the pipe that it serves from now on."""
    with as_socket(pipe) as channel:
        handle, *outputs = reduction.recvfds(channel, 3)
    childs_pipe = Connection(handle)
    for number, output in enumerate(outputs, start=1):
        os.dup2(output, number)
        os.close(output)
    # Orphans then come to this process, and not to init, so that they end with it.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        with warnings.catch_warnings(action="ignore"):  # of an allocator's idle thread
            pid = os.fork()
    except OSError as error:  # too many processes: that fails one task, and not all the others
        childs_pipe.close()
        pipe.send(error)
        return pipe
    if pid == 0:
        pipe.close()
        return childs_pipe
    childs_pipe.close()
    _exit_codes.pop(pid, None)
    pipe.send(pid)
    return pipe


def wait_for_child(pid: int) -> int | None:
    with suppress(ChildProcessError):
        while pid not in _exit_codes:
            child, status = os.wait()  # any child, so that no orphan stays a zombie
            _exit_codes[child] = os.waitstatus_to_exitcode(status)
    return _exit_codes.pop(pid, None)


def _answer(function: Callable[..., Any] | str, args: tuple[Any, ...]) -> tuple[bool, Any]:
    try:
        called = resolve_name(function) if isinstance(function, str) else function
        return True, called(*args)
    except UserError as error:
        return False, error
    except Exception:
        return False, RuntimeError(f"in a worker process:\n{traceback.format_exc()}")


def as_socket(pipe: Connection) -> socket.socket:
    channel = socket.fromfd(pipe.fileno(), socket.AF_UNIX, socket.SOCK_STREAM)
    channel.setblocking(True)  # a default timeout would leave the pipe itself non-blocking
    return channel


def end_descendants() -> None:
    """Kill and wait for descendants until none is left, as orphans may keep arriving."""
    with suppress(ChildProcessError):
        while True:
            kill_tree(psutil.Process(), spare_root=True)
            os.wait()


def adopt_environment(import_path: list[str], environment: dict[str, str]) -> None:
    """Take the caller's environment, which may have changed since the fork server started."""
    sys.path[:0] = import_path
    os.environ.clear()
    os.environ.update(environment)


def imports_are_current(started_ns: int) -> bool:
    """Return whether a new process would import the same code as this one has."""
    stats = {path: file_stat(path) for path in _paths_behind_imports()}
    if _first_stats:
        return stats == _first_stats
    _first_stats.update(stats)
    # The first call may come long after the imports.
    now_ns = time.time_ns()
    return not any(started_ns < stat.changed_ns <= now_ns for stat in stats.values() if stat)


def _paths_behind_imports() -> list[str]:
    """List the imported files, any that could shadow them, and the folders that pip changes."""
    held = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    paths = [file for each in held if isinstance(file := each.get("__file__"), str)]
    for folder in sys.path:
        if is_installed(folder):
            paths.append(folder)
        else:
            with suppress(OSError):
                modules = (each for each in Path(folder).iterdir() if each.stem in sys.modules)
                paths += [str(m / "__init__.py" if m.is_dir() else m) for m in modules]
    return paths
