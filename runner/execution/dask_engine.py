"""Running tasks on a Dask cluster that shares no files with this machine."""

import logging
import threading
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any
from uuid import uuid4

import distributed

from runner.config.execution import ExecutionSettings
from runner.errors import UserError
from runner.execution.local_engine import Conditions, keep_scores, run_batch
from runner.execution.pool import Pool, memory_budget
from runner.execution.store import Store
from runner.execution.tasks import Batch, Failure, Outcome

_QUEUED_BATCHES = 4000


@dataclass(frozen=True)
class _Run:
    name: str
    timeout: float
    memory_limit: float | None


def run_on_cluster(
    batches: Sequence[Batch], conditions: Conditions, settings: ExecutionSettings
) -> Generator[Outcome, None, None]:
    scratch, store = conditions.scratch, conditions.store
    run = _Run(f"outlierbench-{uuid4().hex}", settings.timeout, settings.memory_limit)
    with _connected(settings) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        client.register_plugin(_Pools(), name=run.name)
        client.subscribe_topic(run.name, lambda event: conditions.watcher(*event[1]))
        try:
            # As tasks, not scattered data: Dask copies each to a worker once, and can make it
            # again when the only worker that held it dies.
            files = {
                name: client.submit(bytes, (scratch / name).read_bytes(), key=f"{run.name}-{name}")
                for name in {name for batch in batches for name in _files(batch)}
            }
            waiting, running = iter(enumerate(batches)), {}
            finished = distributed.as_completed(loop=client.loop)

            def submit(count: int) -> None:
                for at, batch in islice(waiting, count):
                    needed = {name: files[name] for name in _files(batch)}
                    future = client.submit(
                        _run_remotely,
                        _Sealed(batch),
                        needed,
                        run,
                        key=f"fit-{uuid4().hex}",
                        priority=-at,
                    )
                    running[future] = batch
                    finished.add(future)

            submit(_QUEUED_BATCHES)
            for future in finished:
                submit(1)
                yield from _collected(future, running.pop(future), store)
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(run.name)


@dataclass(frozen=True)
class _Sealed:
    """Dask walks the lists and dicts among a task's arguments, and may take a text for a key."""

    batch: Batch


def _files(batch: Batch) -> set[str]:
    return {name for task in batch for name in task.files}


def _collected(future: Any, batch: Batch, store: Store | None) -> list[Outcome]:
    try:
        outcomes: list[Outcome] = future.result()
    except distributed.KilledWorker:
        failure = Failure("crashed", "every Dask worker that tried this fit died")
        return [Outcome(task.key, failure) for task in batch]
    except (distributed.client.FutureCancelledError, OSError) as error:
        raise UserError(
            f"Lost the Dask cluster ({error}). Finished fits are kept: run the command again."
        ) from None
    for task, outcome in zip(batch, outcomes, strict=True):
        keep_scores(task, outcome, store)
    return outcomes


@contextmanager
def _connected(settings: ExecutionSettings) -> Iterator[Any]:
    options = settings.dask
    with ExitStack() as stack:
        if options.address:
            cluster = options.address
        else:
            cluster = stack.enter_context(slurm_cluster(options.slurm or {}))
            cluster.scale(options.workers)
        try:
            client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot reach the Dask scheduler at {cluster}: {error}") from None
        if not client.nthreads():
            logging.getLogger("runner").info("Waiting for Dask's first worker.")
        yield client


def slurm_cluster(arguments: dict[str, Any]) -> Any:
    try:
        from dask_jobqueue import SLURMCluster

        return SLURMCluster(**arguments)
    except ModuleNotFoundError:
        raise UserError("dask.slurm needs dask-jobqueue: pip install dask-jobqueue") from None
    except (TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"dask.slurm is not valid: {error}") from None


class _Pools(distributed.WorkerPlugin):  # type: ignore[misc]
    """On a Dask worker: a process for each of its threads, as Dask cannot stop a task itself."""

    def setup(self, worker: Any) -> None:
        self.worker = worker
        self.lock = threading.Lock()
        self.pool: Pool | None = None

    def opened(self, run: _Run, files: dict[str, bytes]) -> Pool:
        with self.lock:
            if self.pool is None:
                threads = self.worker.state.nthreads
                granted = self.worker.memory_manager.memory_limit
                share = memory_budget(granted) / threads / 1e9
                self.pool = Pool(threads, run.memory_limit or share)
            for name, content in files.items():
                if not (path := self.pool.scratch / name).exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
            return self.pool

    def teardown(self, worker: Any) -> None:
        if self.pool is not None:
            self.pool.close()


def _run_remotely(sealed: _Sealed, files: dict[str, bytes], run: _Run) -> list[Outcome]:
    dask_worker = distributed.get_worker()
    modules = {f"code/{name}": source for name, source in sealed.batch[0].setup.modules.items()}
    pool: Pool = dask_worker.plugins[run.name].opened(run, files | modules)
    conditions = Conditions(
        pool.scratch, None, run.timeout, lambda *news: dask_worker.log_event(run.name, news)
    )
    return pool.submit(run_batch, sealed.batch, conditions).result()
