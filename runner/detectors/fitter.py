"""Getting every fit's scores: from the store where it has them, and otherwise by fitting."""

import logging
from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from runner.config.cards import DetectorCard
from runner.config.execution import ExecutionSettings
from runner.config.locations import chosen_or_cached
from runner.data.staging import DerivedMatrices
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
from runner.execution.store import Scores, Store, key_of
from runner.execution.tasks import Failure, Outcome, timed_out
from runner.progress import Progress
from runner.versions import machine_id, processor_kind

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
        self._store.clear_abandoned_drafts()
        self.derived = DerivedMatrices(pool.scratch)
        self._processors: set[str] = set()  # these two of where the results were made
        self._machines: set[str] = set()
        self._inputs: dict[str, Inputs] = defaultdict(dict)  # of all the fits of each card
        self._told_why: set[str] = set()

    def fit(self, requests: Sequence[FitRequest]) -> Generator[Finished, None, None]:
        """Each request's result, in any order. An unusable card is refused before any fit."""
        detectors = self._checks.detectors
        declined = []
        fits: dict[str, PlannedFit] = {}
        positions: dict[str, list[int]] = defaultdict(list)
        for at, request in enumerate(requests):
            point = request.point
            if failure := reason_to_decline(point.card, request.rows, self.derived):
                declined.append(Finished([at], failure))
            else:
                fit = planned_fit(request, detectors[point.name, point.params_json], self._settings)
                fits.setdefault(fit.key, fit)
                positions[fit.key].append(at)

        def finished() -> Generator[Finished, None, None]:
            yield from declined
            results = self._debug(fits) if self._settings.debug else self._results(fits)
            with closing(results):
                for outcome, from_store in results:
                    for name in {requests[at].point.name for at in positions[outcome.key]}:
                        self._inputs[name] |= outcome.inputs or {}
                    self._processors.add(outcome.processor)
                    if isinstance(outcome.result, Scores):
                        self._machines.add(outcome.result.machine)
                    yield Finished(positions[outcome.key], outcome.result, from_store)

        return finished()

    @property
    def processor(self) -> str:
        """The kind that the results so far were made on. A cluster may have several."""
        return " and ".join(sorted(self._processors - {""})) or processor_kind()

    @property
    def machine(self) -> str:
        """The one that all their times were taken on, or nothing."""
        first, *others = self._machines or {machine_id()}
        return "" if others else first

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
            with self.derived.present(fit.job.rows.files):
                scores = fit_here(fit.job, pickled, self._pool)
            yield Outcome(fit.key, replace(scores, machine=machine_id())), False

    def _results(self, fits: dict[str, PlannedFit]) -> Generator[tuple[Outcome, bool], None, None]:
        """Each fit's outcome, and whether the store had it."""
        settings = self._settings
        is_local = settings.engine == "local"
        # What a cluster had last time, so that a run that needs no fit waits in no queue.
        processors = {processor_kind()} if is_local else self._cluster_processors()
        groups, timeouts = yield from self._look_up(fits.values(), processors)
        with ExitStack() as stack:
            run = partial(run_locally, pool=self._pool)
            if groups and not is_local:
                from runner.execution.dask_engine import connected

                cluster = stack.enter_context(connected(settings))
                run = partial(cluster.run)
                if new := cluster.processors() - processors:
                    processors = self._cluster_processors(adding=new)
                    missing = [fits[fit.key] for group in groups for fit in group]
                    groups, more_timeouts = yield from self._look_up(missing, new)
                    timeouts += more_timeouts
            to_run = {fit.key: fit for group in groups for fit in group}
            _announce(len(to_run), len(fits) - len(to_run) - timeouts, timeouts)
            if not to_run:
                return

            work = sum(fit.work for fit in to_run.values())
            progress = stack.enter_context(Progress("Fitting", len(to_run), work))
            batches = batches_of(groups, self.derived.order)
            scratch = self._pool.scratch
            conditions = Conditions(scratch, self._store, settings.timeout, progress.running)
            for outcome in stack.enter_context(closing(run(batches, conditions, self.derived))):
                progress.advance(to_run[outcome.key].work)
                if not is_local and outcome.processor not in {"", *processors}:
                    processors = self._cluster_processors(adding=[outcome.processor])
                self._keep(to_run[outcome.key], outcome)
                yield outcome, False

    def _cluster_processors(self, adding: Iterable[str] = ()) -> set[str]:
        """The kinds that this cluster's workers are known to have."""
        key = key_of("processors", self._settings.dask.address)
        kinds = {*(self._store.get_notes(key) or {}).get("processors", ()), *adding}
        if adding:
            self._store.put_notes(key, {"processors": sorted(kinds)})
        return kinds

    def _look_up(
        self, fits: Iterable[PlannedFit], processors: set[str]
    ) -> Generator[tuple[Outcome, bool], None, tuple[list[list[PlannedFit]], int]]:
        """Yields what the store has. Returns the other fits, grouped, and the count of timeouts."""
        missing, kinds = [], sorted(processors)
        for fit in fits:
            if outcome := self._stored_scores(fit, kinds):
                yield outcome, True
            else:
                missing.append(fit)
        groups, timeouts = [], 0
        for group in sharing_groups(missing, share_work=self._settings.share_work):
            to_run = []
            for fit in group:
                if outcome := self._stored_timeout(fit, kinds):
                    timeouts += 1
                    yield outcome, True
                else:
                    to_run.append(fit)
            if to_run:
                groups.append(to_run)
        return groups, timeouts

    def _stored_scores(self, fit: PlannedFit, processors: list[str]) -> Outcome | None:
        for processor in processors:
            if entry := self._store.get_scores(fit.key_on(processor)):
                scores, inputs = entry
                is_wanted = self._settings.share_work or not scores.timing.shared_neighbours
                if is_wanted and self._still_hold(inputs, fit):
                    return Outcome(fit.key, scores, inputs, processor)
        return None

    def _stored_timeout(self, fit: PlannedFit, processors: list[str]) -> Outcome | None:
        limit = self._settings.timeout
        for processor in () if self._settings.retry_timeouts else processors:
            notes = self._store.get_notes(fit.timeout_key_on(processor))
            if notes and limit <= notes["timeout"] and self._still_hold(notes["inputs"], fit):
                return Outcome(fit.key, timed_out(limit), notes["inputs"], processor)
        return None

    def _keep(self, fit: PlannedFit, outcome: Outcome) -> None:
        """A local worker has stored its scores itself."""
        if not fit.detector.setup.is_stored:
            return
        limit, inputs = self._settings.timeout, outcome.inputs or {}
        if outcome.result == timed_out(limit):
            notes = {"timeout": limit, "inputs": inputs}
            self._store.put_notes(fit.timeout_key_on(outcome.processor), notes)
        elif isinstance(outcome.result, Scores) and self._settings.engine != "local":
            self._store.put_scores(fit.key_on(outcome.processor), outcome.result, inputs)

    def _still_hold(self, inputs: Inputs, fit: PlannedFit) -> bool:
        """Says once for each card why it does not."""
        change, name = fit.detector.surroundings.first_change(inputs), fit.detector.point.name
        if change is not None and name not in self._told_why:
            self._told_why.add(name)
            _log.info(f"'{name}' is fitted again, as {described(change)}.")
        return change is None


def _announce(to_run: int, stored: int, timeouts: int) -> None:
    _log.info(f"Fits to run: {to_run:,}. Already in the store: {stored:,}.")
    if timeouts:
        _log.info(
            f"Fits that ran past the timeout before, and are not tried again: {timeouts:,}. "
            "To try them, raise timeout or add retry_timeouts=true."
        )
