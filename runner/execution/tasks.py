"""Tasks for the workers, their outcomes, and the queue from which an engine takes them."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from runner.execution.recording.inputs import Inputs
from runner.status import Failure, Status

if TYPE_CHECKING:  # NumPy is imported only after the workers have been started
    from runner.data.staging import DerivedMatrices
    from runner.execution.store import Scores, Store


@dataclass(frozen=True, slots=True)
class Task:
    key: str
    label: str  # names the task in the progress
    job: Any  # a FitJob, which no engine looks into
    lone_job: Any  # the same, without the work that it does for the rest of its batch
    setup: str  # names the code that a process imports and compiles once for several tasks
    is_isolated: bool  # needs a process of its own
    files: tuple[str, ...]  # what the task reads from the scratch folder
    modules: Mapping[str, bytes]  # source files that a worker on another machine lacks
    cohort: str  # stored with the scores

    def alone(self) -> "Task":
        return replace(self, job=self.lone_job)


# Tasks of one setup that run one after another in one worker, because they share work.
Batch = list[Task]


class RunContext(NamedTuple):
    """What all the tasks of a run have in common."""

    scratch: Path
    store: "Store | None"  # None on a cluster's worker, and for fits that only check stored ones
    timeout: float
    # Called with a task's key and label when it starts, and with its key and None when it ends.
    report_running: Callable[[str, str | None], None]


class Outcome(NamedTuple):
    key: str
    result: "Scores | Failure"
    inputs: Inputs | None = None  # None where the task never started, or crashed
    processor: str = ""  # the kind that the task ran on; empty where no worker answered
    from_store: bool = False


RUN_ENDED = Failure(Status.CRASHED, "the run has ended")
OUT_OF_MEMORY = Failure(
    Status.ERROR, "stopped: needs more memory than its share; raise memory_limit, or set max_rows"
)


def files_of(batch: Batch) -> set[str]:
    return {name for task in batch for name in task.files}


def timed_out(limit: float) -> Failure:
    return Failure(Status.TIMEOUT, f"stopped at timeout={limit:g}")


class BatchQueue:
    """Waiting batches. A derived matrix is on disk only from its first batch to its last."""

    def __init__(self, batches: Sequence[Batch], derived: "DerivedMatrices") -> None:
        self._waiting, self._derived = deque(batches), derived
        self._uses = Counter(name for batch in batches for name in files_of(batch))
        self._in_flight = 0

    @property
    def is_finished(self) -> bool:
        return not (self._waiting or self._in_flight)

    def take(self, workers: int, most: int) -> Iterator[Batch]:
        """Yield batches until `most` are running, or fewer if a matrix must be written first."""
        while self._waiting and self._in_flight < most:
            absent = list(filter(self._derived.is_absent, files_of(self._waiting[0])))
            if absent and self._in_flight > workers:
                return
            for name in absent:
                self._derived.write(name)
            self._in_flight += 1
            yield self._waiting.popleft()

    def finish(self, batch: Batch) -> list[str]:
        """Mark a batch as done, and return the files that no other batch needs."""
        self._in_flight -= 1
        self._uses.subtract(files := files_of(batch))
        unused = [name for name in files if not self._uses[name]]
        for name in unused:
            self._derived.remove(name)
        return unused
