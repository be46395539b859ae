"""The processes that make up one worker, and the fork server that all workers share.

    fork server       imports the libraries, and then only forks
      shared          runs built-in fits and draws figures, one after another
      template        imports a user's code, and then only forks
        isolated      runs one fit of that code, and is killed

Where there is no fork, the shared process and each isolated one are spawned anew.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from runner.config.cards import DetectorSource
from runner.execution.processes import child
from runner.execution.processes.process import Process, Stopped, worker_variables
from runner.execution.processes.reaper import Reaper
from runner.execution.recording.inputs import is_session_variable
from runner.execution.tasks import RUN_ENDED, Setup

__all__ = ["ForkServer", "Stopped", "Worker"]

T = TypeVar("T")

_MOST_TEMPLATES = 3

_idle_servers: list["ForkServer"] = []
if hasattr(os, "register_at_fork"):  # a copy of the caller must not share their pipes
    os.register_at_fork(after_in_child=_idle_servers.clear)


class ForkServer:
    """A process that runs no task, and so serves later runs while a new one would be the same."""

    def __init__(self, reaper: Reaper) -> None:
        self._reaper, self._is_stopped = reaper, False
        self._restarting = threading.Lock()
        self._start()

    @classmethod
    def reuse_or_start(cls, reaper: Reaper) -> "ForkServer":
        with suppress(IndexError):
            while server := _idle_servers.pop():
                if server._process.is_alive() and server._launch == _launch_environment():
                    server._reaper, server._is_stopped = reaper, False
                    reaper.watch(server._process.pid)
                    return server
                server._process.close()
        return cls(reaper)

    def _start(self) -> None:
        self._launch, self._started_ns = _launch_environment(), time.time_ns()
        self._process = Process.spawn(self._reaper)
        self._is_checked = False  # in this run
        self._is_awaited = False

    def fork(self) -> Process:
        with suppress(Stopped):  # a server that is dying may still have seemed alive
            return self._fork()
        return self._fork()

    def _fork(self) -> Process:
        with self._restarting:
            if self._is_stopped:
                raise Stopped(RUN_ENDED)
            if not (self._process.is_alive() and (self._is_checked or self._is_current())):
                self._process.close()
                self._start()
                self._is_current()
            self._is_checked = True
        process = self._process.fork()
        process.call(os.chdir, Path.cwd())
        return process

    def _is_current(self) -> bool:
        self._is_awaited = True
        try:
            return self._process.call(child.imports_are_current, self._started_ns)
        finally:
            self._is_awaited = False

    def stop(self) -> None:
        """Kill every forked process. Any thread may call this."""
        self._is_stopped = True
        # A server that is still importing goes too, or it would hold up the end of the run.
        self._process.kill(spare_root=not self._is_awaited)

    def release(self) -> None:
        """Keep the server for a later run. No thread may still be using it."""
        with suppress(Stopped):
            if self._is_checked:
                self._process.call(child.end_descendants)
            self._is_checked = False
            _idle_servers.append(self)


def _launch_environment() -> tuple[list[str], dict[str, str]]:
    """Return the import path and the variables that libraries read as they load."""
    variables = {
        name: value
        for name, value in (os.environ | worker_variables()).items()
        # Importing scikit-learn sets those of KMP_.
        if not (is_session_variable(name) or name.startswith("KMP_"))
    }
    return [folder and str(Path(folder).absolute()) for folder in sys.path], variables


class Worker:
    """The processes that run the tasks of one core, and keep a user's code out of other fits."""

    def __init__(
        self,
        server: ForkServer | None,
        reaper: Reaper,
        import_path: list[str],
        memory_share: float,
        most_memory: float,
    ) -> None:
        # A task over its share of memory is retried with the most. A call gets the most at once.
        self.memory_share, self._most_memory = memory_share, most_memory
        self._reaper, self._import_path = reaper, import_path
        self._is_closed = False
        self._started: list[Process] = []
        self._server = server
        self._shared = None if server else self._new_process()
        self._shared_setups: set[str] = set()
        self._templates: dict[str, Process] = {}  # by setup, the last used last

    def call(self, function: Callable[..., T] | str, *args: Any, timeout: float | None = None) -> T:
        """Call a function in the shared process, which never runs a user's code."""
        process = self._shared_process()
        return process.call(function, *args, timeout=timeout, memory_limit=self._most_memory)

    def call_isolated(self, function: str, *args: Any, timeout: float) -> Any:
        """Call a function in a process of its own, which can import a user's modules."""
        with closing(self._isolated_process()) as process:
            return process.call(function, *args, timeout=timeout, memory_limit=self._most_memory)

    @contextmanager
    def process_for(self, setup: Setup, prepare: Callable[[Process], None]) -> Iterator[Process]:
        """Provide a process for one task, in which `prepare` has been run for the task's setup."""
        if setup.source is not DetectorSource.BUILT_IN:
            with closing(self._prepared_process(setup.name, prepare)) as process:
                yield process
            return
        process = self._shared_process()
        if setup.name not in self._shared_setups:
            prepare(process)
            self._shared_setups.add(setup.name)
        yield process

    def _shared_process(self) -> Process:
        if self._shared is None or not self._shared.is_alive():
            if self._shared is not None:
                self._shared.close()
            self._shared, self._shared_setups = self._new_process(), set()
        return self._shared

    def _prepared_process(self, setup: str, prepare: Callable[[Process], None]) -> Process:
        template = self._templates.pop(setup, None)
        if template is None or not template.is_alive():
            template = self._isolated_process()
            try:
                held = template.threads_and_files() if self._server else None
                prepare(template)
                if not self._server or template.threads_and_files() != held:
                    return template  # it cannot be copied, so it serves one task itself
            except BaseException:
                template.close()
                raise
        self._templates[setup] = template
        if len(self._templates) > _MOST_TEMPLATES:
            self._templates.pop(next(iter(self._templates))).close()
        process = self._unless_closed(template.fork)
        process.lead_group()
        return process

    def _isolated_process(self) -> Process:
        process = self._new_process()
        process.lead_group()
        process.call(child.adopt_environment, self._import_path, os.environ | worker_variables())
        return process

    def _new_process(self) -> Process:
        spawn = partial(Process.spawn, self._reaper)
        return self._unless_closed(self._server.fork if self._server else spawn)

    def _unless_closed(self, start: Callable[[], Process]) -> Process:
        if not self._is_closed:
            process = start()
            self._started = [*(each for each in self._started if not each.is_closed), process]
            if not self._is_closed:  # meanwhile, by another thread
                return process
            process.close()
        raise Stopped(RUN_ENDED)

    def stop(self) -> None:
        """Kill the worker's processes, and start no more. Any thread may call this."""
        self._is_closed = True
        for process in self._started:
            process.kill()

    def close(self) -> None:
        """Close the pipes and wait for the processes. No thread may still be using the worker."""
        self._is_closed = True
        for process in reversed(self._started):  # each before the one that it was forked from
            process.close()
