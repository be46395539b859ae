"""A run's progress: a bar on a terminal, and a plain line now and then elsewhere."""

import logging
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import log2, sqrt
from typing import NamedTuple, Self, TextIO

from tqdm import tqdm

_log = logging.getLogger("runner")
_SECONDS_BETWEEN_LINES = 10
_LONG_STEP_SECONDS = 30
_SECONDS_BETWEEN_REMINDERS = 60


@contextmanager
def printing_to(stream: TextIO) -> Iterator[None]:
    """Print the run's log messages to a stream."""
    handler = logging.StreamHandler(stream)
    level, propagate = _log.level, _log.propagate
    _log.addHandler(handler)
    _log.setLevel(logging.INFO)
    _log.propagate = False
    try:
        yield
    finally:
        _log.removeHandler(handler)
        _log.setLevel(level)
        _log.propagate = propagate


class Step(NamedTuple):
    kind: str  # such as a detector, whose steps take about as long for the same work
    work: float

    @property
    def size(self) -> int:
        """The class of its work. Each is twice the one before."""
        return round(log2(self.work))


_PLAIN_STEP = Step("", 1)


class Forecast:
    """The time that steps have left, learned for each kind and size from the finished ones."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self._waiting = Counter((step.kind, step.size) for step in steps)
        self._seconds: dict[str, dict[int, float]] = {kind: {} for kind, _ in self._waiting}
        self._finished: Counter[tuple[str, int]] = Counter()

    def add(self, step: Step, seconds: float) -> None:
        self._waiting[step.kind, step.size] -= 1
        self._finished[step.kind, step.size] += 1
        by_size = self._seconds[step.kind]
        by_size[step.size] = by_size.get(step.size, 0) + seconds

    @property
    def knows_every_kind(self) -> bool:
        return all(self._seconds.values())

    def seconds_left(self, elapsed: float) -> float:
        """Estimate the rest of the known kinds, if as many steps run at once as so far."""
        spent = sum(sum(by_size.copy().values()) for by_size in self._seconds.values())
        left = sum(count * self._expected(*key) for key, count in self._waiting.items())
        return elapsed * left / spent if spent else 0

    def _expected(self, kind: str, size: int) -> float:
        if not (by_size := self._seconds[kind].copy()):  # as another thread may add to it
            return 0
        nearest = min(by_size, key=lambda known: abs(known - size))
        # By the root of the work: between a fixed cost and one that is in proportion.
        return by_size[nearest] / self._finished[kind, nearest] * sqrt(2 ** (size - nearest))


class Progress:
    """A progress display, which estimates the time left and names the steps that run long."""

    def __init__(self, activity: str, steps: int | list[Step]) -> None:
        steps = [_PLAIN_STEP] * steps if isinstance(steps, int) else steps
        self.activity, self.steps, self.steps_done = activity, len(steps), 0
        self._forecast = Forecast(steps)
        self._seconds: dict[str, float] = {}  # of the steps that have just ended
        self.start = self.last_line = time.monotonic()
        self._started: dict[str, tuple[float, str]] = {}  # each running step's start and label
        self.bar = None
        if sys.stderr.isatty() and _log.isEnabledFor(logging.INFO):
            self.bar = tqdm(
                desc=self._line(self.start),
                total=self.steps,
                bar_format="{desc} |{bar}|",
                leave=False,
            )
        self._has_ended = threading.Event()
        self._reminder = threading.Thread(target=self._name_long_steps, daemon=True)

    def running(self, step: str, label: str | None) -> None:
        """Mark a step as started or, without a label, as ended. Any thread may call this."""
        if label is not None:
            self._started[step] = time.monotonic(), label
        elif started := self._started.pop(step, None):
            self._seconds[step] = time.monotonic() - started[0]

    def advance(self, step: Step = _PLAIN_STEP, name: str = "") -> None:
        """Count a finished step, which `running` knew by this name. Others count as a second."""
        self.steps_done += 1
        self._forecast.add(step, self._seconds.pop(name, 1))
        now = time.monotonic()
        if self.bar is not None:
            self.bar.update()  # its text is renewed once a second
        elif now - self.last_line > _SECONDS_BETWEEN_LINES:
            self.last_line = now
            _log.info(self._line(now))

    def _name_long_steps(self) -> None:
        """Keep reporting while no step finishes."""
        last_reminder = -float("inf")
        while not self._has_ended.wait(1):
            now = time.monotonic()
            if self.bar is not None:
                self.bar.set_description_str(self._line(now))
            elif self._long_steps(now) and now - last_reminder > _SECONDS_BETWEEN_REMINDERS:
                last_reminder = self.last_line = now
                _log.info(self._line(now))

    def _long_steps(self, now: float) -> list[tuple[float, str]]:
        """List the seconds and label of each long-running step, the longest first."""
        steps = [(now - start, label) for start, label in self._started.copy().values()]
        return sorted((step for step in steps if step[0] > _LONG_STEP_SECONDS), reverse=True)

    def _line(self, now: float) -> str:
        line = f"{self.activity}: {self.steps_done:,} of {self.steps:,}"
        if long_steps := self._long_steps(now):  # which make any estimate wrong
            (seconds, label), *others = long_steps
            line += f"; {label} has run for {tqdm.format_interval(seconds)}"
            if others:
                line += f", and {len(others)} more for over {_LONG_STEP_SECONDS} s"
        elif (left := self._forecast.seconds_left(now - self.start)) >= 1:
            bound = "about" if self._forecast.knows_every_kind else "at least"
            line += f", {bound} {tqdm.format_interval(left)} left"
        return line

    def __enter__(self) -> Self:
        if self.steps:
            self._reminder.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._has_ended.set()
        if self._reminder.is_alive():
            self._reminder.join()
        if self.bar is not None:
            self.bar.close()
