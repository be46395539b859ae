"""This machine's workers, each driven by a thread, and the scratch folder that they read."""

import shutil
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from tempfile import mkdtemp
from typing import Any, Self, TypeVar

import psutil
from loky import cpu_count

from runner.errors import UserError, writing_to_scratch
from runner.execution.processes.reaper import Reaper
from runner.execution.processes.worker import Launcher, Worker, ensure_idle_server
from runner.interrupts import ignoring

T = TypeVar("T")

CAN_FORK = sys.platform == "linux"  # macOS has fork, but its system libraries do not survive it
_OWN_GROUPS, _ALL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_budget(granted: int | None = None) -> float:
    """Return the bytes that all tasks together may use, out of `granted` or the machine's."""
    total = granted or psutil.virtual_memory().total
    for path in _memory_limit_files():
        with suppress(OSError, ValueError):  # absent, or "max"
            total = min(total, int(path.read_text()))
    return float(0.8 * total)


def _memory_limit_files() -> Iterator[Path]:
    """Yield the limit files of this process's control groups, such as a job's or a container's."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:  # version 2
                yield _ALL_GROUPS / folder / "memory.max"
            elif "memory" in controllers.split(","):
                yield _ALL_GROUPS / "memory" / folder / "memory.limit_in_bytes"


@ignoring(signal.SIGINT)
def warm_up() -> None:
    """Start the next pool's fork server, so that its imports overlap with the caller's."""
    try:
        Path.cwd()
    except FileNotFoundError:
        raise UserError("The working directory has been deleted. Change to another.") from None
    if CAN_FORK:
        ensure_idle_server()


class Pool:
    """The workers, which start at once so that their imports overlap with reading the data.

    Isolated tasks import from `code/` in the scratch folder, the working directory and
    `import_path`. A pool may serve several runs: no process that ran a user's code is used again.
    """

    def __init__(
        self, jobs: int | None, memory_limit: float | None, import_path: Sequence[Path] = ()
    ) -> None:
        self.size: int = jobs or cpu_count()
        with writing_to_scratch():
            self.scratch = Path(mkdtemp(prefix="outlierbench-"))
        self._reaper = Reaper(self.scratch)
        (code := self.scratch / "code").mkdir()
        folders = [str(folder.absolute()) for folder in (code, Path(), *import_path)]
        # A task over its share of memory is retried with the most. A call gets the most at once.
        self.most_memory = memory_limit * 1e9 if memory_limit else memory_budget()
        self.memory_share = self.most_memory if memory_limit else self.most_memory / self.size
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        with ignoring(signal.SIGINT):  # which the workers inherit, from their first moment
            self._launcher = Launcher(self._reaper, can_fork=CAN_FORK)
            for _ in range(self.size):
                self._idle.put(Worker(self._launcher, folders, self.most_memory))
        self._threads = ThreadPoolExecutor(self.size)

    def submit(self, job: Callable[..., T], *args: Any) -> Future[T]:
        """Run `job(worker, *args)` in a thread that has a worker to itself."""
        return self._threads.submit(self._with_worker, job, args)

    def _with_worker(self, job: Callable[..., T], args: tuple[Any, ...]) -> T:
        worker = self._idle.get()
        try:
            return job(worker, *args)
        finally:
            self._idle.put(worker)

    @ignoring(signal.SIGINT)
    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._launcher.stop()
        self._threads.shutdown()
        self._launcher.close()
        shutil.rmtree(self.scratch, ignore_errors=True)
        self._reaper.dismiss()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
