"""Running fits on a Dask cluster that shares no files with this machine."""

import logging
import threading
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4

import distributed

from runner.config.execution import ExecutionSettings
from runner.errors import UserError
from runner.execution.local_engine import run_batch
from runner.execution.memory import memory_budget
from runner.execution.pool import Pool
from runner.execution.store import Scores, Store
from runner.execution.tasks import LOST_SCORES, Batch, Failure, Outcome

_QUEUED_BATCHES = 4000


@dataclass(frozen=True)
class _Run:
    name: str
    timeout: float
    memory_limit: float | None


def fit_on_cluster(
    batches: Sequence[Batch], scratch: Path, store: Store, settings: ExecutionSettings
) -> Generator[Outcome, None, None]:
    run = _Run(f"outlierbench-{uuid4().hex}", settings.timeout, settings.memory_limit)
    with _connected(settings) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        client.register_plugin(_Pools(), name=run.name)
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
                        _fit_batch,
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
    pickled = batch[0].blueprint.pickled
    return {*batch[0].rows.files, *([pickled] if pickled else [])}


def _collected(future: Any, batch: Batch, store: Store) -> Iterator[Outcome]:
    try:
        answers = future.result()
    except distributed.KilledWorker:
        answers = [Failure("crashed", "every Dask worker that tried this fit died")] * len(batch)
    except (distributed.client.FutureCancelledError, OSError) as error:
        raise UserError(
            f"Lost the Dask cluster ({error}). Finished fits are kept: run the command again."
        ) from None
    for task, answer in zip(batch, answers, strict=True):
        if isinstance(answer, Scores):
            store.put_scores(task.key, answer)
        yield task.key, None if isinstance(answer, Scores) else answer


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


def _fit_batch(sealed: _Sealed, files: dict[str, bytes], run: _Run) -> list[Scores | Failure]:
    batch = sealed.batch
    sources = batch[0].code.sources
    code = {f"code/{name}": sources[name] for name in sources if not name.startswith("runner/")}
    pool = distributed.get_worker().plugins[run.name].opened(run, files | code)
    outbox = Store(pool.scratch / "scores")
    answers: list[Scores | Failure] = []
    for key, failure in pool.submit(run_batch, batch, pool.scratch, outbox, run.timeout).result():
        answers.append(failure or outbox.get_scores(key) or LOST_SCORES)
        outbox.path(key).unlink(missing_ok=True)
    return answers
