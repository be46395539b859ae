"""The parent's handle on a child process, which answers calls and may be killed at any moment.

The workers of an ordinary pool share queues, so that killing one can break or deadlock the rest.
Here each process has a pipe of its own.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import current_process, reduction, util
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

import psutil
from loky.backend import get_context

from runner.config.locations import chosen_or_cached
from runner.execution.processes import child
from runner.execution.processes.reaper import kill_tree
from runner.execution.tasks import OUT_OF_MEMORY, timed_out
from runner.status import Failure, Status

T = TypeVar("T")

_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
_POLL_SECONDS = 0.05


class Stopped(Exception):
    """The process died or was killed."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


def worker_variables() -> dict[str, str]:
    """Return the environment variables that a worker gets on top of the caller's."""
    # One thread each, which also makes sums come out the same whatever `jobs` is.
    return {f"{library}_NUM_THREADS": "1" for library in _THREAD_LIMITS} | {
        "VECLIB_MAXIMUM_THREADS": "1",
        "PYTHONHASHSEED": "0",  # or a set of strings has another order in each process
        "NUMBA_CACHE_DIR": str(chosen_or_cached(None, "compiled")),
        "MPLBACKEND": "agg",
        # glibc would hand each large array back to the system, and fault it in again.
        "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
        "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
    }


class Process:
    def __init__(self, pipe: Connection, pid: int, wait: Callable[[], int | None]) -> None:
        self._pipe, self._handle, self._wait = pipe, psutil.Process(pid), wait
        self.pid = pid
        self._exit_code: int | None = None
        self._leads_group = False
        self._may_have_children = True  # until an answer says otherwise, and again while it works
        self._lock = threading.RLock()  # the threads of all workers talk to the fork server

    @classmethod
    def spawn(cls) -> "Process":
        (pipe, far_end), variables = Pipe(), worker_variables()
        # Dask's workers are daemons, which may not have children. The reaper sees to ours.
        current_process().daemon = False
        # Unlike multiprocessing's, loky's processes do not run the caller's script again.
        process = get_context("loky").Process(target=child.serve, args=(far_end,), env=variables)
        process.start()
        far_end.close()

        def wait() -> int | None:
            process.join()
            return process.exitcode  # type: ignore[no-any-return]

        spawned = cls(pipe, process.pid, wait)
        # Before multiprocessing waits for its children, as the caller exits.
        util.Finalize(spawned, kill_tree, (spawned._handle,), exitpriority=0)
        return spawned

    def fork(self) -> "Process":
        """Fork the process, and give the copy the caller's present outputs. Linux only."""
        pipe, far_end = Pipe()
        with far_end, self._lock, self._raising_if_dead():
            self._may_have_children = True
            self._pipe.send(None)
            with child.as_socket(self._pipe) as channel:
                reduction.sendfds(channel, [far_end.fileno(), *child.OUTPUTS])
            if isinstance(answer := self._pipe.recv(), OSError):
                pipe.close()
                reason = f"no process could be started ({answer.strerror})"
                raise Stopped(Failure(Status.CRASHED, reason))
            return Process(pipe, answer, lambda: self.call(child.wait_for_child, answer))

    def lead_group(self) -> None:
        """Start a process group, so that `close` also kills orphaned descendants."""
        if os.name == "posix":
            self.call(os.setpgid, 0, 0)
            self._leads_group = True

    def is_alive(self) -> bool:
        """Return whether an idle process lives: its pipe is readable only once it has died."""
        with self._lock, suppress(OSError):
            return not self._pipe.poll()
        return False

    def threads_and_files(self) -> tuple[int, int]:
        """Count the threads, which a fork would lose, and the open files, which it would share."""
        with self._raising_if_dead():
            return self._handle.num_threads(), self._handle.num_fds()

    def call(
        self,
        function: Callable[..., T] | str,
        *args: Any,
        timeout: float | None = None,
        memory_limit: float | None = None,
    ) -> T:
        """Call a function in the process. Name it as "module:name" to avoid importing it here."""
        with self._lock, self._raising_if_dead():
            self._may_have_children = True
            self._pipe.send((function, args))
            if failure := self._await_answer(timeout, memory_limit):
                self.close()
                raise Stopped(failure)
            succeeded, value, self._may_have_children = self._pipe.recv()
        if not succeeded:
            raise value
        return value  # type: ignore[no-any-return]

    def _await_answer(self, timeout: float | None, memory_limit: float | None) -> Failure | None:
        start = time.monotonic()
        while not self._pipe.poll(_POLL_SECONDS):
            if self._handle.status() == psutil.STATUS_ZOMBIE:  # its child may hold the pipe open
                raise EOFError
            if timeout is not None and time.monotonic() - start > timeout:
                return timed_out(timeout)
            memory = self._handle.memory_info()
            # Less the mapped files, which the system can drop.
            if memory_limit and memory.rss - getattr(memory, "shared", 0) > memory_limit:
                return OUT_OF_MEMORY
        return None

    @contextmanager
    def _raising_if_dead(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError, psutil.Error):
            self.close()
            raise Stopped(Failure(Status.CRASHED, _cause_of_death(self._exit_code))) from None

    def kill(self, *, spare_root: bool = False) -> None:
        """Kill the process and its descendants. Unlike `close`, this is safe in any thread."""
        kill_tree(self._handle, spare_root=spare_root)

    @property
    def is_closed(self) -> bool:
        return self._pipe.closed

    def close(self) -> None:
        if self.is_closed:
            return
        if self._may_have_children:
            self.kill()
        else:  # which spares a search for descendants
            with suppress(psutil.Error):
                self._handle.kill()
        if self._leads_group:
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        with self._lock:
            self._pipe.close()
        with suppress(Stopped):  # the process that it was forked from is gone too
            self._exit_code = self._wait()


def _cause_of_death(code: int | None) -> str:
    if code is None:
        return "the worker process was killed"
    if -code in {each.value for each in signal.Signals}:
        return f"the worker process was killed by {signal.Signals(-code).name}"
    return f"the worker process exited with code {code}"
