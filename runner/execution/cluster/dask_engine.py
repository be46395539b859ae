"""Running tasks on a Dask cluster that shares no files with this machine."""

import logging
import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

import distributed

from runner.config.settings import ExecutionSettings
from runner.data.staging import DerivedMatrices
from runner.errors import UserError
from runner.execution.cluster import plugins
from runner.execution.cluster.connection import POLL_SECONDS, Connection, lost
from runner.execution.cluster.slurm import slurm_jobs
from runner.execution.tasks import Batch, BatchQueue, Outcome, RunContext, files_of
from runner.status import Failure, Status
from runner.versions import processor_kind

_log = logging.getLogger("runner")
_BATCHES_PER_THREAD = 8
_MOST_STARTS = 3  # of a batch whose workers die
_MOST_SUBMISSIONS = 10
_SECONDS_TO_CLOSE = 3


@contextmanager
def connected(settings: ExecutionSettings) -> Iterator["Cluster"]:
    options, jobs = settings.dask, None
    with ExitStack() as stack:
        # Dask logs tracebacks of its own when the scheduler is lost, which the run says in a line.
        (dask_log := logging.getLogger("distributed.client")).addFilter(_has_no_traceback)
        stack.callback(dask_log.removeFilter, _has_no_traceback)
        if address := options.address:
            _log.info(f"Connecting to the Dask scheduler at {address}.")
        else:
            jobs = stack.enter_context(slurm_jobs(options.slurm or {}, options.workers))
        try:
            client = _Client(jobs.cluster if jobs else address, set_as_default=False)
        except (OSError, ValueError) as error:
            where = address or "this machine"
            raise UserError(f"Cannot reach the Dask scheduler at {where}: {error}") from None
        yield Cluster(Connection(stack.enter_context(client), jobs), settings)


class _Client(distributed.Client):  # type: ignore[misc]
    def close(self, timeout: float = _SECONDS_TO_CLOSE) -> Any:
        """Wait only briefly for the scheduler. It cleans up after a client that is just gone."""
        with suppress(TimeoutError):
            return super().close(timeout)
        self.status = "closed"
        return None


def _has_no_traceback(record: logging.LogRecord) -> bool:
    return not record.exc_info


@contextmanager
def _raising_if_lost() -> Iterator[None]:
    try:
        yield
    except (distributed.client.FutureCancelledError, distributed.client.ClosedClientError, OSError):
        raise lost("Lost the Dask cluster") from None


def _not_installed(where: str, error: object) -> str:
    return (
        f"The Dask {where} cannot import outlierbench ({error}). The scheduler and every worker "
        'need it in their Python: pip install ".[dask]" there, in a clone of this version.'
    )


class Cluster:
    @_raising_if_lost()
    def __init__(self, connection: Connection, settings: ExecutionSettings) -> None:
        """Install the run's plugins, and wait for a worker that can fit."""
        self._connection, self._run = connection, f"outlierbench-{uuid4().hex}"
        client, answer = connection.client, connection.answer
        try:
            connection.install(self._run)
        except ImportError as error:
            where = f"scheduler at {client.scheduler.address}"
            raise UserError(_not_installed(where, error)) from None
        self._unfit: dict[str, str] = {}  # the message about each worker that cannot fit
        client.subscribe_topic(f"{self._run} unfit", self._on_unfit_worker)
        plugin = plugins.worker_plugin(self._run, settings.timeout, settings.memory_limit)
        answer(client.register_plugin, plugin, name=self._run)
        if not answer(client.nthreads):
            _log.info("Waiting for Dask's first worker.")
        while not connection.usable_workers:
            if connection.workers and connection.workers.keys() <= self._unfit.keys():
                raise UserError(self._unfit[next(iter(connection.workers))])
            time.sleep(POLL_SECONDS / 4)
            connection.watch()

    def _on_unfit_worker(self, event: tuple[float, tuple[str, str]]) -> None:
        address, error = event[1]
        self._unfit[address] = _not_installed(f"worker at {address}", error)

    @_raising_if_lost()
    def processors(self) -> set[str]:
        """Return the kinds of the workers' processors."""
        client, workers = self._connection.client, list(self._connection.usable_workers)
        kinds = self._connection.answer(
            client.run, processor_kind, workers=workers, on_error="ignore"
        )
        return set(kinds.values())

    def run(
        self, batches: Sequence[Batch], context: RunContext, derived: DerivedMatrices
    ) -> Generator[Outcome, None, None]:
        connection, client = self._connection, self._connection.client
        queue, run = BatchQueue(batches, derived), self._run
        published: set[str] = set()
        running: dict[Any, Batch] = {}
        finished: SimpleQueue[Any] = SimpleQueue()
        starts: Counter[str] = Counter()  # these two by a batch's first task
        submissions: Counter[str] = Counter()
        places: dict[str, str] = {}  # the worker of each task that is running
        known: set[str] = set()  # a worker may start a task before a survey lists it

        def on_event(event: tuple[float, tuple[str, str, str | None]]) -> None:
            address, key, label = event[1]
            if label is None:
                places.pop(key, None)
            else:
                places[key] = address
                starts[key] += 1
            context.report_running(key, label)

        def submit(batch: Batch) -> None:
            for name in files_of(batch) - published:
                content = (context.scratch / name).read_bytes()
                as_named = plugins.published_name(run, name)
                connection.answer(client.publish_dataset, content, name=as_named)
                published.add(name)
            submissions[batch[0].key] += 1
            options = {"key": f"fit-{uuid4().hex}", "priority": -len(submissions)}
            resources = {plugins.RESOURCE: 1}
            future = client.submit(plugins.run_remotely, batch, run, resources=resources, **options)
            running[future] = batch
            future.add_done_callback(finished.put)

        def outcomes_of(future: Any) -> list[Outcome]:
            batch = running.pop(future)
            try:
                outcomes: list[Outcome] = connection.answer(future.result)
            except distributed.KilledWorker:
                # Dask also blames a task that only waited on workers whose walltime ran out.
                key = batch[0].key
                if starts[key] < _MOST_STARTS and submissions[key] < _MOST_SUBMISSIONS:
                    submit(batch)
                    return []
                failure = Failure(Status.CRASHED, "every Dask worker that tried this fit died")
                outcomes = [Outcome(task.key, failure) for task in batch]
            for task in batch:
                context.report_running(task.key, None)
            for name in queue.finish(batch):
                connection.answer(client.unpublish_dataset, plugins.published_name(run, name))
                published.remove(name)
            return outcomes

        def follow_workers() -> int:
            """Act on the workers that came or went, and count the threads that can fit."""
            connection.watch()
            known.update(workers := connection.usable_workers)
            for key, address in places.copy().items():
                if address in known and address not in workers:
                    on_event((0, (address, key, None)))
            while self._unfit:
                _log.info(f"{self._unfit.popitem()[1]} The run goes on without that worker.")
            return sum(worker.threads for worker in workers.values())

        with _raising_if_lost():
            client.subscribe_topic(run, on_event)
            while not queue.is_finished:
                threads = follow_workers()
                for batch in queue.take(threads, most=_BATCHES_PER_THREAD * threads):
                    submit(batch)
                with suppress(Empty):
                    yield from outcomes_of(finished.get(timeout=POLL_SECONDS))
