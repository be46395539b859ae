"""This machine's workers, each driven by a thread, and the scratch folder that they read."""

import shutil
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from tempfile import mkdtemp
from typing import Any, Self, TypeVar

from loky import cpu_count

from runner.errors import writing_to_scratch
from runner.execution.memory import memory_budget
from runner.execution.reaper import Reaper
from runner.execution.worker import Worker
from runner.interrupts import ignoring

T = TypeVar("T")


class Pool:
    """Workers start at once, so that their imports overlap with reading the data.

    They import from the working directory, `import_path`, and `code/` in the scratch folder.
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
        self.most_memory = memory_limit * 1e9 if memory_limit else memory_budget()
        self.memory_share = self.most_memory / (1 if memory_limit else self.size)
        with ignoring(signal.SIGINT):  # which the workers inherit, from their first moment
            self._workers = [
                Worker(self._reaper, folders, self.memory_share) for _ in range(self.size)
            ]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(self.size)

    def submit(self, job: Callable[..., T], *args: Any) -> Future[T]:
        """Run `job(worker, *args)` in a thread that has a worker to itself."""
        return self._threads.submit(self._with_worker, job, args)

    def unordered(self, job: Callable[..., T], items: Sequence[Any], *args: Any) -> Iterator[T]:
        """`job(worker, item, *args)` for each item, started in order and yielded as they end."""
        finished: SimpleQueue[Future[T]] = SimpleQueue()
        # Futures take a kilobyte or two each, so only some are queued at a time.
        ahead = 64 * self.size
        for at in range(len(items) + ahead):
            if at < len(items):
                self.submit(job, items[at], *args).add_done_callback(finished.put)
            if at >= ahead:
                yield finished.get().result()

    def _with_worker(self, job: Callable[..., T], args: tuple[Any, ...]) -> T:
        worker = self._idle.get()
        try:
            return job(worker, *args)
        finally:
            self._idle.put(worker)

    @ignoring(signal.SIGINT)
    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()
        self._threads.shutdown()
        for worker in self._workers:  # one may have been starting as it was closed
            worker.close()
            worker.pipe.close()
        shutil.rmtree(self.scratch, ignore_errors=True)
        self._reaper.dismiss()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
