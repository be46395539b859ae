"""Running tasks on this machine."""

from collections.abc import Generator, Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from uuid import uuid4

from runner.data.staging import DerivedMatrices
from runner.execution.processes.pool import Pool
from runner.execution.processes.process import Process, Stopped
from runner.execution.processes.worker import Worker
from runner.execution.recording.inputs import read_journal
from runner.execution.tasks import OUT_OF_MEMORY, Batch, BatchQueue, Outcome, RunContext, Task
from runner.interrupts import next_item, result_of
from runner.status import Failure, Status
from runner.versions import processor_kind

# Given by name, so that only workers import them.
_PREPARE = "runner.detectors.in_worker.loading:prepare"
_PERFORM = "runner.detectors.in_worker.fit:perform"
_PREPARING_SECONDS = 120  # for imports and compiling, beyond the timeout
_BATCHES_PER_WORKER = 64  # queued at a time, as futures take a kilobyte or two each


def run_locally(
    batches: Sequence[Batch], context: RunContext, derived: DerivedMatrices, pool: Pool
) -> Generator[Outcome, None, None]:
    queue, too_large = BatchQueue(batches, derived), []
    running: dict[Future[list[Outcome]], Batch] = {}
    finished: SimpleQueue[Future[list[Outcome]]] = SimpleQueue()
    while not queue.is_finished:
        for batch in queue.take(pool.size, most=_BATCHES_PER_WORKER * pool.size):
            running[future := pool.submit(run_batch, batch, context, pool.memory_share)] = batch
            future.add_done_callback(finished.put)
        queue.finish(batch := running.pop(future := next_item(finished)))
        for task, outcome in zip(batch, future.result(), strict=True):
            if outcome.result == OUT_OF_MEMORY and pool.memory_share < pool.most_memory:
                too_large.append(task.alone())
            else:
                yield outcome
    # A second try with the machine to itself, so that `jobs` does not decide a task's result.
    for task in too_large:
        with derived.present(task.files):
            yield result_of(pool.submit(_run, task, context, pool.most_memory))


def run_batch(
    worker: Worker, batch: Batch, context: RunContext, memory_limit: float
) -> list[Outcome]:
    """Run the tasks in turn. From the first that fails while it shares work, each runs alone.

    That work may be the cause, and a task must not fail for what another one needs.
    """
    outcomes, is_sharing = [], len(batch) > 1
    for task in batch:
        if is_sharing:
            outcome = _run(worker, task, context, memory_limit)
            is_sharing = not isinstance(outcome.result, Failure)
        if not is_sharing:
            outcome = _run(worker, task.alone(), context, memory_limit)
        outcomes.append(outcome)
    return outcomes


def _run(worker: Worker, task: Task, context: RunContext, memory_limit: float) -> Outcome:
    scratch, store, timeout, report_running = context
    journal = scratch / f"{uuid4().hex}.journal"

    def prepare(process: Process) -> None:
        limit = timeout + _PREPARING_SECONDS
        failure: Failure | None = process.call(
            _PREPARE, task, scratch, timeout=limit, memory_limit=memory_limit
        )
        if failure:
            raise Stopped(failure)

    is_prepared = False
    report_running(task.key, task.label)
    try:
        with worker.process_for(task, prepare) as process:
            is_prepared = True
            arguments = (task, scratch, store, journal)
            return process.call(_PERFORM, *arguments, timeout=timeout, memory_limit=memory_limit)
    except Stopped as stop:
        ran_too_long = is_prepared and stop.failure.status == Status.TIMEOUT
        inputs = read_journal(journal) if ran_too_long else None
        return Outcome(task.key, stop.failure, inputs, processor_kind())
    finally:
        report_running(task.key, None)
