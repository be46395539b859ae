"""PyThresh's rules, run as fits are: in the workers, under the timeout, and kept in the store."""

import pkgutil
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from runner.arrays import Floats
from runner.config.locations import chosen_or_cached
from runner.config.settings import ExecutionSettings
from runner.data.staging import checksum
from runner.detectors.fitter import Finished
from runner.errors import UserError, did_you_mean
from runner.execution.processes.pool import Pool
from runner.execution.processes.worker import Stopped, Worker
from runner.execution.store import Scores, Store, key_of
from runner.execution.tasks import timed_out
from runner.interrupts import result_of
from runner.metrics.thresholds import Thresholds
from runner.progress import Progress
from runner.randomness import global_seed
from runner.status import Failure, Status
from runner.versions import numerical_versions, processor_kind, version_of

# The packages that some rules need, by module.
_PACKAGES = {name: name for name in ("pyclustering", "pythresh", "ruptures", "torch", "xgboost")}
_PACKAGES["sklego"] = "scikit-lego"
_VERSION = 1  # in the store's keys: raise it when `apply_rule` gives other numbers
_TRIAL_SECONDS = 10
_FITS_PER_WORKER = 16  # whose scores wait in memory for their thresholds


class PyThreshRunner:
    def __init__(self, names: Sequence[str], settings: ExecutionSettings, pool: Pool) -> None:
        self.names, self._settings, self._pool = names, settings, pool
        self._store = Store(chosen_or_cached(settings.store, "scores"))

    def check(self) -> None:
        """Refuse an unknown rule, or one that lacks a package. Some import theirs as they run."""
        scores = np.random.default_rng(0).exponential(size=64)
        limit = min(self._settings.timeout, _TRIAL_SECONDS)
        trials = [self._pool.submit(self._threshold, name, scores, limit) for name in self.names]
        for trial in trials:
            result_of(trial)

    def with_thresholds(
        self, finished: Iterable[Finished], count: int
    ) -> Generator[tuple[Finished, Thresholds], None, None]:
        """Yield the results of `count` fits, in order, with their training scores' thresholds."""
        if not self.names:
            yield from ((done, {}) for done in finished)
            return
        pending: deque[tuple[Finished, dict[str, Future[float | Failure]]]] = deque()

        def start(worker: Worker, name: str, scores: Floats) -> float | Failure:
            progress.running(step := f"{name} {id(scores)}", f"the rule {name}")
            try:
                return self._threshold(worker, name, scores, self._settings.timeout)
            finally:
                progress.running(step, None)

        def oldest() -> tuple[Finished, Thresholds]:
            done, futures = pending.popleft()
            thresholds = {name: result_of(future) for name, future in futures.items()}
            for _ in done.positions:  # one result may stand for several seeds
                progress.advance()
            return done, thresholds

        with Progress("Thresholds", count) as progress:
            for done in finished:
                futures = {}
                if isinstance(scores := done.result, Scores):
                    futures = {n: self._pool.submit(start, n, scores.train) for n in self.names}
                pending.append((done, futures))
                if len(pending) > _FITS_PER_WORKER * self._pool.size:
                    yield oldest()
            while pending:
                yield oldest()

    def _threshold(
        self, worker: Worker, name: str, scores: Floats, limit: float
    ) -> float | Failure:
        key = key_of("threshold", name, checksum(scores), _versions_digest())
        stored = self._store.get_notes(key) or {}
        if "threshold" in stored:
            return float(stored["threshold"])
        if limit <= stored.get("timeout", 0) and not self._settings.retry_timeouts:
            return _naming_rule(name, timed_out(limit))
        try:
            worker.call(_import_rule, name)  # which the timeout does not count
            found = worker.call(apply_rule, name, scores, timeout=limit)
        except Stopped as stop:
            found = stop.failure
        if not isinstance(found, Failure):
            self._store.put_notes(key, {"threshold": found})
            return found
        if found.status == Status.TIMEOUT:
            self._store.put_notes(key, {"timeout": limit})
        return _naming_rule(name, found)


def _naming_rule(name: str, failure: Failure) -> Failure:
    separator = ":" if failure.status == Status.CRASHED else ""
    return failure._replace(message=f"the rule {name}{separator} {failure.message}")


@cache
def _versions_digest() -> str:
    versions = {name: version_of(name) for module, name in _PACKAGES.items() if find_spec(module)}
    return key_of(_VERSION, numerical_versions(), versions, processor_kind())


def _import_rule(name: str) -> Any:
    """Import a rule's class, in a worker."""
    try:
        modules = pkgutil.iter_modules(import_module("pythresh.thresholds").__path__)
        known = {module.name for module in modules} - {"base", "thresh_utility", "dummy"}
        if name not in known:
            raise UserError(f"PyThresh has no rule '{name}'. {did_you_mean(name, sorted(known))}")
        return getattr(import_module(f"pythresh.thresholds.{name}"), name.upper())
    except ModuleNotFoundError as error:
        raise _missing_package(name, error) from None


def apply_rule(name: str, scores: Floats) -> float | Failure:
    """Apply a rule, in a worker, and return the highest score that it leaves unflagged."""
    rule = _import_rule(name)
    try:
        with warnings.catch_warnings(action="ignore"), global_seed(0):
            flags = np.asarray(rule().eval(scores.copy()), dtype=np.bool_)
    except ModuleNotFoundError as error:
        raise _missing_package(name, error) from None
    except Exception as error:
        return Failure(Status.ERROR, f"raised {type(error).__name__}")
    return float(scores[~flags].max(initial=-np.inf))


def _missing_package(name: str, error: ModuleNotFoundError) -> UserError:
    module = str(error.name).partition(".")[0]
    package = _PACKAGES.get(module, module)
    return UserError(f"threshold_rules=[{name}] needs {package}: pip install {package}")
