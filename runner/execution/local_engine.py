"""Running fits on this machine."""

from collections.abc import Generator, Sequence
from pathlib import Path

from runner.execution.pool import Pool
from runner.execution.store import Store
from runner.execution.tasks import OUT_OF_MEMORY, Batch, Failure, FitTask, Outcome
from runner.execution.worker import Stopped, Worker

_READYING_SECONDS = 120  # for imports and compiling, beyond the timeout


def fit_locally(
    batches: Sequence[Batch], pool: Pool, store: Store, timeout: float
) -> Generator[Outcome, None, None]:
    too_large = set()
    for outcomes in pool.unordered(run_batch, batches, pool.scratch, store, timeout):
        for key, failure in outcomes:
            if failure == OUT_OF_MEMORY and pool.memory_share < pool.most_memory:
                too_large.add(key)
            else:
                yield key, failure
    # A second try with the machine to itself, so that `jobs` does not decide a fit's result.
    for task in (task for batch in batches for task in batch if task.key in too_large):
        alone = pool.submit(_run_alone, pool.most_memory, task, pool.scratch, store, timeout)
        yield task.key, alone.result()


def run_batch(
    worker: Worker, batch: Batch, scratch: Path, store: Store, timeout: float
) -> list[Outcome]:
    return [(task.key, _run(worker, task, scratch, store, timeout)) for task in batch]


def _run_alone(
    worker: Worker, memory: float, task: FitTask, scratch: Path, store: Store, timeout: float
) -> Failure | None:
    share, worker.memory_limit = worker.memory_limit, memory
    try:
        return _run(worker, task, scratch, store, timeout)
    finally:
        worker.memory_limit = share


def _run(
    worker: Worker, task: FitTask, scratch: Path, store: Store, timeout: float
) -> Failure | None:
    failure: Failure | None
    detector = (task.blueprint.identity, task.code.digest)
    try:
        worker.revive()
        if detector not in worker.ready_for:
            get_ready = "runner.detectors.readiness:get_ready"
            if failure := worker.call(
                get_ready, task, scratch, timeout=timeout + _READYING_SECONDS
            ):
                return failure
            worker.ready_for.add(detector)
        failure = worker.call(
            "runner.detectors.fit:fit_and_store", task, scratch, store, timeout=timeout
        )
    except Stopped as stop:
        return stop.failure
    return failure
