"""The processes that make up one worker, and the launcher that starts them for all workers.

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
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from runner.execution.processes import child
from runner.execution.processes.process import Process, Stopped, worker_variables
from runner.execution.processes.reaper import Reaper
from runner.execution.recording.inputs import is_session_variable
from runner.execution.tasks import RUN_ENDED, Task

__all__ = ["Launcher", "Stopped", "Worker", "close_idle_servers", "ensure_idle_server"]

T = TypeVar("T")

_MOST_TEMPLATES = 3


class _ForkServer(NamedTuple):
    """A process that runs no task, and so serves later runs while a new one would be the same."""

    process: Process
    environment: tuple[list[str], dict[str, str]]
    started_ns: int

    @classmethod
    def start(cls) -> "_ForkServer":
        started_ns = time.time_ns()
        return cls(Process.spawn(), _launch_environment(), started_ns)


_idle_servers: list[_ForkServer] = []
if hasattr(os, "register_at_fork"):  # a copy of the caller must not share their pipes
    os.register_at_fork(after_in_child=_idle_servers.clear)


def ensure_idle_server() -> None:
    if not _idle_servers:
        _idle_servers.append(_ForkServer.start())


def close_idle_servers() -> None:
    with suppress(IndexError):
        while server := _idle_servers.pop():
            server.process.close()


def _take_idle_server() -> _ForkServer | None:
    with suppress(IndexError):
        while server := _idle_servers.pop():
            if server.process.is_alive() and server.environment == _launch_environment():
                return server
            server.process.close()
    return None


class Launcher:
    """The source of a pool's processes, which also ends them all."""

    def __init__(self, reaper: Reaper, *, can_fork: bool) -> None:
        self._reaper, self.can_fork = reaper, can_fork
        self._server: _ForkServer | None = None
        if can_fork:
            self._server = self._watched(_take_idle_server() or _ForkServer.start())
        self._is_server_checked = self._is_server_awaited = self._is_stopped = False
        self._started: list[Process] = []
        self._lock = threading.Lock()

    def start(self, template: Process | None = None) -> Process:
        """Fork the template, or else the fork server. Where there is no fork, spawn a process."""
        self._raise_if_stopped()
        if template:
            process = template.fork()
        elif self.can_fork:
            process = self._fork()
        else:
            self._reaper.watch((process := Process.spawn()).pid)
        with self._lock:
            self._started = [*(each for each in self._started if not each.is_closed), process]
        if self._is_stopped:  # meanwhile, by another thread
            process.close()
            raise Stopped(RUN_ENDED)
        return process

    def _fork(self) -> Process:
        try:
            process = self._live_server().fork()
        except Stopped:  # a server that is dying may still have seemed alive
            process = self._live_server().fork()
        process.call(os.chdir, Path.cwd())
        return process

    def _live_server(self) -> Process:
        with self._lock:
            self._raise_if_stopped()
            assert self._server
            is_alive = self._server.process.is_alive()
            if not (is_alive and (self._is_server_checked or self._is_current(self._server))):
                self._server.process.close()
                self._server, self._is_server_checked = self._watched(_ForkServer.start()), False
                self._is_current(self._server)
            self._is_server_checked = True
            return self._server.process

    def _is_current(self, server: _ForkServer) -> bool:
        self._is_server_awaited = True
        try:
            return server.process.call(child.imports_are_current, server.started_ns)
        finally:
            self._is_server_awaited = False

    def _watched(self, server: _ForkServer) -> _ForkServer:
        self._reaper.watch(server.process.pid)
        return server

    def _raise_if_stopped(self) -> None:
        if self._is_stopped:
            raise Stopped(RUN_ENDED)

    def stop(self) -> None:
        """Kill the processes, and start no more. Any thread may call this."""
        self._is_stopped = True
        for process in self._started:
            process.kill()
        if self._server:
            # A server that is still importing goes too, or it would hold up the end of the run.
            self._server.process.kill(spare_root=not self._is_server_awaited)

    def close(self) -> None:
        """Wait for the processes, and keep the server for a later run. No thread may be at work."""
        for process in reversed(self._started):  # each before the one that it was forked from
            process.close()
        server, self._server = self._server, None
        if server:
            with suppress(Stopped):
                if self._is_server_checked:
                    server.process.call(child.end_descendants)
                _idle_servers.append(server)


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

    def __init__(self, launcher: Launcher, import_path: list[str], most_memory: float) -> None:
        self._launcher, self._import_path, self._most_memory = launcher, import_path, most_memory
        self._shared = None if launcher.can_fork else launcher.start()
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
    def process_for(self, task: Task, prepare: Callable[[Process], None]) -> Iterator[Process]:
        """Provide a process for one task, in which `prepare` has been run for the task's setup."""
        if task.is_isolated:
            with closing(self._prepared_process(task.setup, prepare)) as process:
                yield process
            return
        process = self._shared_process()
        if task.setup not in self._shared_setups:
            prepare(process)
            self._shared_setups.add(task.setup)
        yield process

    def _shared_process(self) -> Process:
        if self._shared is None or not self._shared.is_alive():
            if self._shared is not None:
                self._shared.close()
            self._shared, self._shared_setups = self._launcher.start(), set()
        return self._shared

    def _prepared_process(self, setup: str, prepare: Callable[[Process], None]) -> Process:
        template = self._templates.pop(setup, None)
        if template is None or not template.is_alive():
            template = self._isolated_process()
            try:
                held = template.threads_and_files() if self._launcher.can_fork else None
                prepare(template)
                if held is None or template.threads_and_files() != held:
                    return template  # it cannot be copied, so it serves one task itself
            except BaseException:
                template.close()
                raise
        self._templates[setup] = template
        if len(self._templates) > _MOST_TEMPLATES:
            self._templates.pop(next(iter(self._templates))).close()
        process = self._launcher.start(template)
        process.lead_group()
        return process

    def _isolated_process(self) -> Process:
        process = self._launcher.start()
        process.lead_group()
        process.call(child.adopt_environment, self._import_path, os.environ | worker_variables())
        return process
