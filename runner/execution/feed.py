"""Handing batches to an engine at the pace of its workers."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

from runner.data.staging import DerivedMatrices
from runner.execution.tasks import Batch, files_of


class Feed:
    """A derived matrix is in the scratch folder only from its first batch to its last."""

    def __init__(self, batches: Sequence[Batch], derived: DerivedMatrices) -> None:
        self._waiting, self._derived = deque(batches), derived
        self._uses = Counter(name for batch in batches for name in files_of(batch))
        self._in_flight = 0

    @property
    def is_finished(self) -> bool:
        return not (self._waiting or self._in_flight)

    def take(self, workers: int, most: int) -> Iterator[Batch]:
        """The next batches, up to `most` in flight, or fewer where they need a matrix written."""
        while self._waiting and self._in_flight < most:
            absent = list(filter(self._derived.is_absent, files_of(self._waiting[0])))
            if absent and self._in_flight > workers:
                return
            for name in absent:
                self._derived.write(name)
            self._in_flight += 1
            yield self._waiting.popleft()

    def finish(self, batch: Batch) -> list[str]:
        """Returns the files that no batch needs any more."""
        self._in_flight -= 1
        self._uses.subtract(files := files_of(batch))
        unused = [name for name in files if not self._uses[name]]
        for name in unused:
            self._derived.remove(name)
        return unused
