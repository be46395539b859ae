"""Getting every fit's scores: from the store where it has them, and otherwise by fitting."""

import logging
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from runner.config.cards import DetectorCard
from runner.config.execution import ExecutionSettings
from runner.config.locations import chosen_or_cached
from runner.detectors.checking import Checks
from runner.detectors.planning import (
    PlannedFit,
    batches_of,
    planned_fit,
    reason_to_decline,
    sharing_groups,
)
from runner.detectors.requests import FitRequest
from runner.execution.inputs import ABSENT, Inputs, Kind, described, locate, source_name
from runner.execution.local_engine import Conditions, run_locally
from runner.execution.pool import Pool
from runner.execution.store import Scores, Store
from runner.execution.tasks import Batch, Failure, Outcome, timed_out
from runner.progress import Progress

_log = logging.getLogger("runner")


class Finished(NamedTuple):
    positions: list[int]  # of the fits that have this result
    result: Scores | Failure
    from_store: bool = False


class DetectorCode(NamedTuple):
    versions: dict[str, str]  # of the installed packages behind a detector
    sources: dict[str, str]  # checksums of the user's own modules, by file


class Fitter:
    """Fits a run's detectors. Their cards are checked in the background from the start."""

    def __init__(
        self,
        cards: Mapping[str, DetectorCard],
        pickles: Mapping[str, bytes],
        settings: ExecutionSettings,
        pool: Pool,
    ) -> None:
        self._pickles, self._settings, self._pool = pickles, settings, pool
        self._store = Store(chosen_or_cached(settings.store, "scores"))
        self._checks = Checks(cards, pickles, settings, pool)
        self._inputs: dict[str, Inputs] = defaultdict(dict)  # of all the fits of each card
        self._told_why: set[str] = set()

    def fit(self, requests: Sequence[FitRequest]) -> Iterator[Finished]:
        """Each request's result, in any order. An unusable card is refused before any fit."""
        detectors = self._checks.detectors
        declined = []
        fits: dict[str, PlannedFit] = {}
        positions: dict[str, list[int]] = defaultdict(list)
        for at, request in enumerate(requests):
            point = request.point
            if failure := reason_to_decline(point.card, request.rows, self._pool.scratch):
                declined.append(Finished([at], failure))
            else:
                fit = planned_fit(request, detectors[point.name, point.params_json], self._settings)
                fits.setdefault(fit.key, fit)
                positions[fit.key].append(at)

        def finished() -> Iterator[Finished]:
            yield from declined
            results = self._debug(fits) if self._settings.debug else self._results(fits)
            with closing(results):
                for outcome, from_store in results:
                    for name in {requests[at].point.name for at in positions[outcome.key]}:
                        self._inputs[name] |= outcome.inputs or {}
                    yield Finished(positions[outcome.key], outcome.result, from_store)

        return finished()

    def code(self) -> dict[str, DetectorCode]:
        """What stood behind each detector's fits, by the name of its card."""
        found: dict[str, DetectorCode] = defaultdict(lambda: DetectorCode({}, {}))
        for (card, _), detector in self._checks.detectors.items():
            code, (versions, sources) = detector.inspection.code, found[card]
            versions |= code.versions
            if detector.blueprint.pickled is None:  # an object does not come from its files
                sources |= code.sources
            for key, states in sorted(self._inputs[card].items()):  # imported during a fit
                kind, _, name = key.partition(":")
                if kind == Kind.PACKAGE:
                    versions[name] = states[0]
                elif kind == Kind.MODULE:
                    spec = locate(name, code.import_path)
                    if spec and spec.origin and states not in ([], [ABSENT]):
                        sources[source_name(name, spec.origin)] = states[0]
        return dict(found)

    def _debug(self, fits: dict[str, PlannedFit]) -> Generator[tuple[Outcome, bool], None, None]:
        from runner.detectors.debugging import fit_here

        for fit in fits.values():
            _log.info(f"Fitting {fit.label}.")
            pickled = self._pickles.get(fit.detector.point.name)
            yield Outcome(fit.key, fit_here(fit.job, pickled, self._pool)), False

    def _results(self, fits: dict[str, PlannedFit]) -> Generator[tuple[Outcome, bool], None, None]:
        """Each fit's outcome, and whether the store had it."""
        missing = []
        for fit in fits.values():
            if outcome := self._stored_scores(fit):
                yield outcome, True
            else:
                missing.append(fit)

        groups = sharing_groups(missing, share_work=self._settings.share_work)
        to_run = {fit.key: fit for group in groups for fit in group}
        for fit in list(to_run.values()):
            if outcome := self._stored_timeout(fit):
                del to_run[fit.key]
                yield outcome, True
        _log.info(
            f"Fits to run: {len(to_run):,}. Already in the store: {len(fits) - len(missing):,}."
        )
        if timeouts := len(missing) - len(to_run):
            _log.info(
                f"Fits that ran past the timeout before, and are not tried again: {timeouts:,}. "
                "To try them, raise timeout or add retry_timeouts=true."
            )
        if not to_run:
            return

        batches = batches_of([fit for fit in group if fit.key in to_run] for group in groups)
        with (
            Progress("Fitting", len(to_run), sum(fit.work for fit in to_run.values())) as progress,
            closing(self._run(batches, progress)) as outcomes,
        ):
            for outcome in outcomes:
                progress.advance(to_run[outcome.key].work)
                self._remember_timeout(to_run[outcome.key], outcome)
                yield outcome, False

    def _run(self, batches: list[Batch], progress: Progress) -> Generator[Outcome, None, None]:
        settings = self._settings
        conditions = Conditions(self._pool.scratch, self._store, settings.timeout, progress.running)
        if settings.engine == "local":
            return run_locally(batches, conditions, self._pool)
        from runner.execution.dask_engine import run_on_cluster

        return run_on_cluster(batches, conditions, settings)

    def _stored_scores(self, fit: PlannedFit) -> Outcome | None:
        if (entry := self._store.get_scores(fit.key)) is None:
            return None
        scores, inputs = entry
        if scores.timing.shared_neighbours and not self._settings.share_work:
            return None
        return Outcome(fit.key, scores, inputs) if self._still_hold(inputs, fit) else None

    def _stored_timeout(self, fit: PlannedFit) -> Outcome | None:
        entry = None if self._settings.retry_timeouts else self._store.get_timeout(fit.timeout_key)
        if entry is None:
            return None
        limit, inputs = entry
        if self._settings.timeout <= limit and self._still_hold(inputs, fit):
            return Outcome(fit.key, timed_out(self._settings.timeout), inputs)
        return None

    def _remember_timeout(self, fit: PlannedFit, outcome: Outcome) -> None:
        limit = self._settings.timeout
        if outcome.result == timed_out(limit) and fit.detector.setup.is_stored:
            self._store.put_timeout(fit.timeout_key, limit, outcome.inputs or {})

    def _still_hold(self, inputs: Inputs, fit: PlannedFit) -> bool:
        """Says once for each card why it does not."""
        change, name = fit.detector.surroundings.first_change(inputs), fit.detector.point.name
        if change is not None and name not in self._told_why:
            self._told_why.add(name)
            _log.info(f"'{name}' is fitted again, as {described(change)}.")
        return change is None
