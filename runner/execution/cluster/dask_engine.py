"""Running tasks on a Dask cluster that shares no files with this machine."""

import logging
import threading
import time
import warnings
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pkgutil import resolve_name
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

import distributed

from runner.config.settings import ExecutionSettings
from runner.data.staging import DerivedMatrices
from runner.errors import UserError
from runner.execution.cluster.slurm import SlurmJobs, slurm_jobs
from runner.execution.processes.local_engine import run_batch
from runner.execution.processes.pool import Pool, memory_budget
from runner.execution.tasks import Batch, BatchQueue, Outcome, RunContext, files_of
from runner.status import Failure, Status
from runner.versions import processor_kind

_log = logging.getLogger("runner")
_BATCHES_PER_THREAD = 8
_POLL_SECONDS = 1
_MOST_STARTS = 3  # of a batch whose workers die
_MOST_SUBMISSIONS = 10
_SECONDS_TO_SHUT_DOWN = 2


@contextmanager
def connected(settings: ExecutionSettings) -> Iterator["Cluster"]:
    options, jobs = settings.dask, None
    with ExitStack() as stack:
        # Dask logs tracebacks of its own when the scheduler is lost, which the run says in a line.
        (dask_log := logging.getLogger("distributed.client")).addFilter(_has_no_traceback)
        stack.callback(dask_log.removeFilter, _has_no_traceback)
        if not (address := options.address):
            jobs = stack.enter_context(slurm_jobs(options.slurm or {}, options.workers))
        try:
            client = distributed.Client(jobs.cluster if jobs else address, set_as_default=False)
        except (OSError, ValueError) as error:
            where = address or "this machine"
            raise UserError(f"Cannot reach the Dask scheduler at {where}: {error}") from None
        yield Cluster(stack.enter_context(client), jobs, settings)


def _has_no_traceback(record: logging.LogRecord) -> bool:
    return not record.exc_info


@contextmanager
def _raising_if_lost() -> Iterator[None]:
    try:
        yield
    except (distributed.client.FutureCancelledError, distributed.client.ClosedClientError, OSError):
        raise UserError(
            "Lost the Dask cluster. Finished fits are kept: run the command again."
        ) from None


class Cluster:
    def __init__(self, client: Any, jobs: SlurmJobs | None, settings: ExecutionSettings) -> None:
        self._client, self._jobs, self._plugin = client, jobs, _PoolPlugin(settings)
        self._threads, self._last_look = 0, -float("inf")

    @_raising_if_lost()
    def processors(self) -> set[str]:
        """Wait for a worker, refuse an unusable cluster, and return the kinds of its processors."""
        try:
            self._client.run_on_scheduler(resolve_name, f"{__name__}:_run_remotely")
        except ImportError as error:
            raise _not_installed(f"scheduler at {self._client.scheduler.address}", error) from None
        if not self._count_threads():
            _log.info("Waiting for Dask's first worker.")
        while not self._count_threads():
            time.sleep(_POLL_SECONDS / 10)
        found = self._client.run(resolve_name, f"{__name__}:_run_remotely", on_error="return")
        for address, answer in found.items():
            if isinstance(answer, ImportError):
                raise _not_installed(f"worker at {address}", answer)
        return set(self._client.run(processor_kind, on_error="ignore").values())

    def _count_threads(self) -> int:
        """Count the workers' threads, and replace any SLURM jobs that have ended."""
        if time.monotonic() - self._last_look > _POLL_SECONDS:
            if self._client.status != "running":
                raise ConnectionError
            if self._jobs:
                self._jobs.replace_ended()
            self._threads = sum(self._client.nthreads().values())
            self._last_look = time.monotonic()
        return self._threads

    def run(
        self, batches: Sequence[Batch], context: RunContext, derived: DerivedMatrices
    ) -> Generator[Outcome, None, None]:
        client, run, queue = self._client, self._plugin.name, BatchQueue(batches, derived)
        files: dict[str, Any] = {}
        running: dict[Any, Batch] = {}
        finished: SimpleQueue[Any] = SimpleQueue()
        starts: Counter[str] = Counter()  # these two by a batch's first task
        submissions: Counter[str] = Counter()

        def on_event(event: tuple[float, tuple[str, str | None]]) -> None:
            key, label = event[1]
            if label is not None:
                starts[key] += 1
            context.report_running(key, label)

        def submit(batch: Batch) -> None:
            for name in files_of(batch) - files.keys():
                # As a task, not scattered data: Dask copies it to a worker once, and can make it
                # again when the only worker that held it dies.
                content = (context.scratch / name).read_bytes()
                with warnings.catch_warnings(action="ignore"):  # of a large graph
                    files[name] = client.submit(bytes, content, key=f"file-{uuid4().hex}")
            submissions[batch[0].key] += 1
            arguments = batch, {name: files[name] for name in files_of(batch)}, run
            key, priority = f"fit-{uuid4().hex}", -len(submissions)
            future = client.submit(_run_remotely, *arguments, key=key, priority=priority)
            running[future] = batch
            future.add_done_callback(finished.put)

        def outcomes_of(future: Any) -> list[Outcome]:
            batch = running.pop(future)
            try:
                outcomes: list[Outcome] = future.result()
            except distributed.KilledWorker:
                # Dask also blames a task that only waited on workers whose walltime ran out.
                key = batch[0].key
                if starts[key] < _MOST_STARTS and submissions[key] < _MOST_SUBMISSIONS:
                    for name in files_of(batch) & files.keys():
                        if files[name].status == "error":
                            del files[name]
                    submit(batch)
                    return []
                failure = Failure(Status.CRASHED, "every Dask worker that tried this fit died")
                outcomes = [Outcome(task.key, failure) for task in batch]
            for task in batch:
                context.report_running(task.key, None)
            for name in queue.finish(batch):
                files.pop(name, None)
            return outcomes

        with _raising_if_lost():
            client.register_plugin(self._plugin, name=run)
            client.subscribe_topic(run, on_event)
            try:
                while not queue.is_finished:
                    threads = self._count_threads()
                    for batch in queue.take(threads, most=_BATCHES_PER_THREAD * threads):
                        submit(batch)
                    with suppress(Empty):
                        yield from outcomes_of(finished.get(timeout=_POLL_SECONDS))
            finally:
                if client.status == "running":
                    client.unregister_worker_plugin(run)


def _not_installed(where: str, error: ImportError) -> UserError:
    return UserError(
        f"The Dask {where} cannot import outlierbench ({error}). The scheduler and every worker "
        'need it in their Python: pip install ".[dask]" there, in a clone of this version.'
    )


class _PoolPlugin(distributed.WorkerPlugin):  # type: ignore[misc]
    """A `Pool` on each Dask worker, as Dask cannot stop a task that runs in its own threads."""

    def __init__(self, settings: ExecutionSettings) -> None:
        self.name = f"outlierbench-{uuid4().hex}"
        self.timeout, self.memory_limit = settings.timeout, settings.memory_limit

    def setup(self, worker: Any) -> None:
        self.worker = worker
        self.lock = threading.Lock()
        self.pool: Pool | None = None
        self.readers: Counter[str] = Counter()  # of each data file in the scratch folder

    def run(self, batch: Batch, files: dict[str, bytes]) -> list[Outcome]:
        """Write the batch's files in place of those that no task reads, and run it in the pool."""
        modules = {f"code/{name}": source for name, source in batch[0].modules.items()}
        with self.lock:
            if self.pool is None:
                threads = self.worker.state.nthreads
                granted = self.worker.memory_manager.memory_limit
                share = memory_budget(granted) / threads / 1e9
                self.pool = Pool(threads, self.memory_limit or share)
            self.readers.update(files.keys())
            for name in [name for name, count in self.readers.items() if not count]:
                (self.pool.scratch / name).unlink(missing_ok=True)
                del self.readers[name]
            for name, content in (files | modules).items():
                if not (path := self.pool.scratch / name).exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
        context = RunContext(self.pool.scratch, None, self.timeout, self._report_running)
        try:
            return self.pool.submit(run_batch, batch, context, self.pool.memory_share).result()
        finally:
            with self.lock:
                self.readers.subtract(files.keys())

    def _report_running(self, key: str, label: str | None) -> None:
        self.worker.log_event(self.name, (key, label))

    def teardown(self, worker: Any) -> None:
        if self.pool is not None:
            self.pool.close()


def _run_remotely(batch: Batch, files: dict[str, bytes], run: str) -> list[Outcome]:
    """Run a batch in the pool of the Dask worker that calls this."""
    dask_worker = distributed.get_worker()

    def is_running() -> bool:
        return dask_worker.status.name in ("running", "paused")

    try:
        outcomes: list[Outcome] = dask_worker.plugins[run].run(batch, files)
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
