"""Running tasks on this machine."""

from collections.abc import Generator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple
from uuid import uuid4

from runner.execution.pool import Pool
from runner.execution.process import Process, Stopped
from runner.execution.recording import Recording
from runner.execution.store import Scores, Store
from runner.execution.tasks import OUT_OF_MEMORY, Batch, Failure, Outcome, Task, Watcher
from runner.execution.watching import read_journal
from runner.execution.worker import Worker

_PREPARING_SECONDS = 120  # for imports and compiling, beyond the timeout


class Conditions(NamedTuple):
    """What is the same for all the tasks of a run."""

    scratch: Path
    store: Store | None  # None on a cluster's worker
    timeout: float
    watcher: Watcher


def run_locally(
    batches: Sequence[Batch], conditions: Conditions, pool: Pool
) -> Generator[Outcome, None, None]:
    too_large = set()
    for outcomes in pool.unordered(run_batch, batches, conditions):
        for outcome in outcomes:
            if outcome.result == OUT_OF_MEMORY and pool.memory_share < pool.most_memory:
                too_large.add(outcome.key)
            else:
                yield outcome
    # A second try with the machine to itself, so that `jobs` does not decide a task's result.
    for task in (task for batch in batches for task in batch if task.key in too_large):
        yield pool.submit(_run, task, conditions, pool.most_memory).result()


def run_batch(worker: Worker, batch: Batch, conditions: Conditions) -> list[Outcome]:
    return [_run(worker, task, conditions, worker.memory_limit) for task in batch]


def keep_scores(task: Task, outcome: Outcome, store: Store | None) -> None:
    if store and task.setup.is_stored and isinstance(outcome.result, Scores):
        store.put_scores(task.key, outcome.result, outcome.inputs or {})


def _run(worker: Worker, task: Task, conditions: Conditions, memory_limit: float) -> Outcome:
    scratch, store, timeout, watcher = conditions
    journal = scratch / f"{uuid4().hex}.journal"

    def prepare(process: Process) -> None:
        limit = timeout + _PREPARING_SECONDS
        failure = process.call(_prepare, task, scratch, timeout=limit, memory_limit=memory_limit)
        if failure:
            raise Stopped(failure)

    is_prepared = False
    watcher(task.key, task.label)
    try:
        with worker.process_for(task.setup, prepare) as process:
            is_prepared = True
            arguments = (task, scratch, store, journal)
            return process.call(_perform, *arguments, timeout=timeout, memory_limit=memory_limit)
    except Stopped as stop:
        ran_too_long = is_prepared and stop.failure.status == "timeout"
        return Outcome(task.key, stop.failure, read_journal(journal) if ran_too_long else None)
    finally:
        watcher(task.key, None)


# What follows runs in a worker's process.

_recordings: dict[str, Recording] = {}  # by setup


def _prepare(task: Task, scratch: Path) -> Failure | None:
    prepare = resolve_name(task.setup.prepare)
    recording = Recording(scratch, is_isolated=task.setup.is_isolated)
    _recordings[task.setup.name] = recording
    with recording.active():
        return prepare(task.argument, scratch, recording)  # type: ignore[no-any-return]


def _perform(task: Task, scratch: Path, store: Store | None, journal: Path) -> Outcome:
    perform, recording = resolve_name(task.setup.perform), _recordings[task.setup.name]
    recording.log.start_journal(journal)
    with recording.active():
        result = perform(task.argument, scratch, recording)
    outcome = Outcome(task.key, result, recording.finish())
    journal.unlink(missing_ok=True)
    keep_scores(task, outcome, store)
    return outcome
