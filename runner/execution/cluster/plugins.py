"""What a run installs on a Dask scheduler and its workers, and what removes it again."""

import asyncio
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import distributed

from runner.errors import writing_to
from runner.execution.processes.local_engine import run_batch
from runner.execution.processes.pool import Pool, memory_budget
from runner.execution.processes.worker import close_idle_servers
from runner.execution.tasks import Batch, Outcome, RunContext, files_of
from runner.status import Failure, Status

# A Dask resource that only the workers have which can import outlierbench. Every fit asks for it.
RESOURCE = "outlierbench"
_SECONDS_TO_SHUT_DOWN = 2
_KEPT_BYTES = 2**30  # of data files on a worker, beyond which those that no fit reads are removed


class WorkerState(NamedTuple):
    threads: int
    can_fit: bool
    silent_seconds: float


def survey(scheduler: Any) -> dict[str, tuple[Any, ...]]:
    """List each worker's `WorkerState` by address, and hand out the tasks that wait for one."""
    # Dask does so only when a worker joins, which is before that has our resource.
    for worker in list(scheduler.running) if scheduler.unrunnable else ():
        tasks = scheduler.bulk_schedule_unrunnable_after_adding_worker(worker)
        scheduler.transitions(tasks, f"outlierbench-{time.time()}")
    return {
        address: (each.nthreads, RESOURCE in each.resources, time.time() - each.last_seen)
        for address, each in scheduler.workers.items()
    }


def published_name(run: str, file: str) -> str:
    return f"{run}/{file}"


class RunOnScheduler(distributed.SchedulerPlugin):  # type: ignore[misc]
    """Answer a run's surveys, and remove its data and its workers' pools when its client goes."""

    def __init__(self, run: str, client: str) -> None:
        self.name, self._client = run, client

    def start(self, scheduler: Any) -> None:
        # run_on_scheduler would write a line to the log each time.
        scheduler.handlers["outlierbench_survey"] = lambda: survey(scheduler)

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            self._task = asyncio.ensure_future(self._clean_up(scheduler))

    async def _clean_up(self, scheduler: Any) -> None:
        files = scheduler.extensions["publish"].datasets
        for name in [each for each in files if str(each).startswith(self.name)]:
            del files[name]
        # A worker that is out of reach shuts down, and so cleans up by itself.
        with suppress(OSError, ValueError):
            await scheduler.unregister_worker_plugin(comm=None, name=self.name)
        scheduler.remove_plugin(self.name)


def worker_plugin(run: str, timeout: float, memory_limit: float | None) -> Any:
    """Make the plugin that gives each worker its `WorkerPool`.

    A worker that cannot load a plugin never finishes joining. This class is local, so that it is
    sent whole, and it must refer to nothing of outlierbench's but by name. A worker that cannot
    import the rest says so under the topic "RUN unfit".
    """

    class Plugin(distributed.WorkerPlugin):  # type: ignore[misc]
        pool = None

        async def setup(self, worker: Any) -> None:
            try:
                module = await asyncio.to_thread(__import__, module_name, fromlist=["WorkerPool"])
            except ImportError as error:
                worker.log_event(f"{run} unfit", (worker.address, str(error)))
                return
            self.pool = module.WorkerPool(worker, timeout, memory_limit)
            await worker.set_resources(**{RESOURCE: worker.state.nthreads})

        def teardown(self, worker: Any) -> None:
            if self.pool:
                self.pool.close()

    module_name = __name__
    return Plugin()


class WorkerPool:
    """A `Pool` on a Dask worker, as Dask cannot stop a task that runs in its own threads."""

    def __init__(self, worker: Any, timeout: float, memory_limit: float | None) -> None:
        self._worker, self._timeout, self._memory_limit = worker, timeout, memory_limit
        self._pool: Pool | None = None
        self._is_closed = False
        self._readers: Counter[str] = Counter()  # of each data file in the scratch folder
        self._fetched_bytes = 0  # since files were last removed
        # Closing runs in the event loop, which fetching needs, and so must not wait for it.
        self._lock, self._fetching = threading.Lock(), threading.Lock()

    def run(self, batch: Batch, run: str) -> list[Outcome]:
        def report_running(key: str, label: str | None) -> None:
            self._worker.log_event(run, (self._worker.address, key, label))

        pool = self._prepared_pool(batch, run)
        context = RunContext(pool.scratch, None, self._timeout, report_running)
        try:
            return pool.submit(run_batch, batch, context, pool.memory_share).result()
        finally:
            with self._lock:
                self._readers.subtract(files_of(batch))

    def _prepared_pool(self, batch: Batch, run: str) -> Pool:
        """Start the pool if need be, and put the batch's files in its scratch folder."""
        with self._fetching:
            files = {f"code/{name}": source for name, source in batch[0].modules.items()}
            # From the scheduler, which is all that a worker has to reach.
            for name in files_of(batch) - self._readers.keys():
                files[name] = distributed.get_client().get_dataset(published_name(run, name))
            with self._lock, writing_to(f"the disk of {self._worker.address}", "TMPDIR there"):
                if self._is_closed:
                    raise RuntimeError("the run has ended")
                if self._pool is None:
                    threads = self._worker.state.nthreads
                    share = memory_budget(self._worker.memory_manager.memory_limit) / threads / 1e9
                    self._pool = Pool(threads, self._memory_limit or share)
                for name, content in files.items():
                    if not (path := self._pool.scratch / name).exists():
                        path.parent.mkdir(parents=True, exist_ok=True)
                        path.write_bytes(content)
                self._readers.update(files_of(batch))
                self._make_room(self._pool.scratch, sum(map(len, files.values())))
                return self._pool

    def _make_room(self, scratch: Path, new_bytes: int) -> None:
        self._fetched_bytes += new_bytes
        if self._fetched_bytes > _KEPT_BYTES:
            self._fetched_bytes = 0
            for name in [name for name, count in self._readers.items() if not count]:
                (scratch / name).unlink()
                del self._readers[name]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._pool is not None:
                self._pool.close()
                close_idle_servers()


def run_remotely(batch: Batch, run: str) -> list[Outcome]:
    """Run a batch in the pool of the Dask worker that calls this."""
    dask_worker = distributed.get_worker()

    def is_running() -> bool:
        return dask_worker.status.name in ("running", "paused")

    try:
        outcomes: list[Outcome] = dask_worker.plugins[run].pool.run(batch, run)
    except Exception:
        if is_running():
            raise
        raise distributed.Reschedule from None
    if any(
        isinstance(each.result, Failure) and each.result.status == Status.CRASHED
        for each in outcomes
    ):
        # At the walltime SLURM signals every process, and the fit's may be the first to go.
        time.sleep(_SECONDS_TO_SHUT_DOWN)
        if not is_running():
            raise distributed.Reschedule
    return outcomes
