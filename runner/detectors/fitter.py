"""Getting every fit's scores: from the store where it has them, and otherwise by fitting."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from runner.config.cards import DetectorCard
from runner.config.locations import chosen_or_cached
from runner.config.settings import ExecutionSettings
from runner.data.staging import DerivedMatrices
from runner.detectors.card_files import checksum_of_files
from runner.detectors.checking import Checks
from runner.detectors.methods import VERSIONS
from runner.detectors.objects import Pickled
from runner.detectors.planning import PlannedFit, in_fitting_order, planned_fit, reason_to_decline
from runner.detectors.requests import FitRequest
from runner.detectors.stored_fits import StoredFits
from runner.execution.processes.local_engine import run_locally
from runner.execution.processes.pool import Pool
from runner.execution.recording.inputs import ABSENT, Inputs, Kind
from runner.execution.store import Scores, Store
from runner.execution.tasks import Batch, Outcome, RunContext
from runner.progress import Progress, Step
from runner.source_files import locate, source_name
from runner.status import Failure
from runner.versions import machine_id, processor_kind

_log = logging.getLogger("runner")
_NO_PARAMETER = re.compile(r"(?i)seed|random_state|device|contamination|token|secret|key|passw")
_PLAIN_VALUE = re.compile(r'true|false|[-+\d.e, \[\]]{1,60}|"[A-Za-z][A-Za-z_]{0,15}\d?"')

Engine = Callable[[Sequence[Batch], RunContext, DerivedMatrices], Generator[Outcome, None, None]]


class Finished(NamedTuple):
    positions: list[int]  # of the fits that have this result
    result: Scores | Failure
    from_store: bool = False


class DetectorCode(NamedTuple):
    versions: dict[str, str]  # of the installed packages behind a detector
    sources: dict[str, str]  # checksums of the user's own modules, by file


class Fitter:
    """A run's source of scores. Creating it starts the checks of the cards, in the background."""

    def __init__(
        self,
        cards: Mapping[str, DetectorCard],
        pickles: Mapping[str, Pickled],
        settings: ExecutionSettings,
        pool: Pool,
    ) -> None:
        self._pickles, self._settings, self._pool = pickles, settings, pool
        self._store = Store(chosen_or_cached(settings.store, "scores"))
        self._checks = Checks(cards, pickles, settings, pool)
        self._store.clear_abandoned_drafts()
        self.derived = DerivedMatrices(pool.scratch)
        self._processors: set[str] = set()  # these two say where the results were made
        self._machines: set[str] = set()
        self._inputs: dict[str, Inputs] = defaultdict(dict)  # of all the fits of each card
        self._stored = StoredFits(self._store, settings)

    def fit(self, requests: Sequence[FitRequest]) -> Generator[Finished, None, None]:
        """Refuse any unusable card at once, and then yield each request's result, in any order."""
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
            outcomes = self._debug(fits) if self._settings.debug else self._outcomes(fits)
            with closing(outcomes):
                for outcome in outcomes:
                    for name in {requests[at].point.name for at in positions[outcome.key]}:
                        self._inputs[name] |= outcome.inputs or {}
                    self._processors.add(outcome.processor)
                    if isinstance(outcome.result, Scores):
                        self._machines.add(outcome.result.machine)
                    yield Finished(positions[outcome.key], outcome.result, outcome.from_store)

        return finished()

    @property
    def processor(self) -> str:
        """The kind of processor that made the results so far. A cluster may have several."""
        return " and ".join(sorted(self._processors - {""})) or processor_kind()

    @property
    def machine(self) -> str:
        """The id of the machine that timed all the results so far, or "" if several did."""
        first, *others = self._machines or {machine_id()}
        return "" if others else first

    @property
    def notes(self) -> list[str]:
        """Warnings for the report about the fits so far."""
        return list(self._stored.unrepeatable.values())

    def default_points(self) -> dict[str, str]:
        """Return, for each grid that holds its detector's default, the `params` of that point."""
        found: dict[str, str] = {}
        for (name, params), detector in self._checks.detectors.items():
            card, values = detector.point.card, detector.point.params
            usual = detector.inspection.defaults | card.params
            if card.grid and all(key in usual and usual[key] == values[key] for key in card.grid):
                found.setdefault(name, params)
        return found

    def default_params(self) -> dict[str, dict[str, Any]]:
        """Return the parameters that the cards of a user's own code leave at their defaults.

        Only numbers and short words are kept, as other text could be a path or a secret.
        """
        return {
            name: {
                key: value
                for key, value in detector.inspection.defaults.items()
                if key not in detector.point.params and not _NO_PARAMETER.search(key)
                if _PLAIN_VALUE.fullmatch(json.dumps(value))
            }
            for (name, _), detector in self._checks.detectors.items()
            if not detector.blueprint.is_built_in
        }

    def code(self) -> dict[str, DetectorCode]:
        """Return the packages and modules behind each detector's fits, by its card's name."""
        found: dict[str, DetectorCode] = defaultdict(lambda: DetectorCode({}, {}))
        for (card, _), detector in self._checks.detectors.items():
            code, (versions, sources) = detector.inspection.code, found[card]
            versions |= code.versions
            if detector.blueprint.targets or card not in self._pickles:  # an object has no files
                sources.update(code.sources)
            if card in self._pickles:
                sources |= self._pickles[card].checksums
            for key, states in sorted(self._inputs[card].items()):  # imported during a fit
                kind, _, name = key.partition(":")
                if kind == Kind.PACKAGE:
                    versions[name] = states[0]
                elif kind == Kind.MODULE:
                    spec = locate(name, code.import_path)
                    if spec and spec.origin and states not in ([], [ABSENT]):
                        sources[source_name(name, spec.origin)] = states[0]
        points = (
            each.point for each in self._checks.detectors.values() if not each.blueprint.is_built_in
        )
        for name, own in {point.name: point.card for point in points}.items():
            found[name].sources.update(checksum_of_files(name, own))
        return {
            card: DetectorCode(each.versions, _by_version(each.sources))
            for card, each in found.items()
        }

    def _debug(self, fits: dict[str, PlannedFit]) -> Generator[Outcome, None, None]:
        from runner.detectors.debugging import fit_here

        for fit in fits.values():
            _log.info(f"Fitting {fit.label}.")
            pickled = self._pickles.get(fit.detector.point.name)
            with self.derived.present(fit.job.rows.files):
                scores = fit_here(fit.job, pickled, self._pool.scratch)
            yield Outcome(fit.key, replace(scores, machine=machine_id()))

    def _outcomes(self, fits: dict[str, PlannedFit]) -> Generator[Outcome, None, None]:
        stored = self._stored
        groups = yield from stored.look_up(fits.values())

        def missing() -> dict[str, PlannedFit]:
            return {fit.key: fit for group in groups for fit in group}

        with ExitStack() as stack:
            engine: Engine = partial(run_locally, pool=self._pool)
            if groups and self._settings.engine != "local":
                from runner.execution.cluster.dask_engine import connected

                cluster = stack.enter_context(connected(self._settings))
                engine = cluster.run
                if stored.add_processors(cluster.processors()):
                    groups = yield from stored.look_up(fits[key] for key in missing())
            if samples := stored.fits_to_check():
                _log.info(f"Stored fits of your code to make again, as a check: {len(samples):,}.")
                alone = [[fit] for fit in samples.values()]
                with closing(self._run(engine, alone, "Checking", store=None)) as outcomes:
                    for outcome in outcomes:
                        stored.check(samples[outcome.key], outcome.result)
                groups = yield from stored.look_up(fits[key] for key in missing())

            to_run, timeouts = missing(), len(fits.keys() & stored.timeouts)
            stored.explain_new_code(to_run.values())
            _announce(len(to_run), len(fits) - len(to_run) - timeouts, timeouts)
            if not to_run:
                return
            outcomes = self._run(engine, groups, "Fitting", self._store)
            for outcome in stack.enter_context(closing(outcomes)):
                stored.keep(to_run[outcome.key], outcome)
                yield outcome

    def _run(
        self, engine: Engine, groups: list[list[PlannedFit]], activity: str, store: Store | None
    ) -> Generator[Outcome, None, None]:
        """Have the engine make these fits, and show their progress."""
        stored, fits = self._stored, chain.from_iterable(groups)
        steps = {fit.key: Step(fit.detector.point.name, fit.work) for fit in fits}
        groups = in_fitting_order(groups, self.derived.order)
        # A failed check is repeated first, so that a user soon hears of code that cannot repeat.
        groups.sort(key=lambda group: group[0].key not in stored.failed_checks)
        batches = [[fit.task(stored.cohort_of(fit.detector)) for fit in group] for group in groups]
        with Progress(activity, list(steps.values())) as progress:
            scratch, timeout = self._pool.scratch, self._settings.timeout
            context = RunContext(scratch, store, timeout, progress.running)
            with closing(engine(batches, context, self.derived)) as outcomes:
                for outcome in outcomes:
                    progress.advance(steps[outcome.key], outcome.key)
                    yield outcome


def _by_version(sources: dict[str, str]) -> dict[str, str]:
    """Name our own methods by their versions, which a reworded docstring does not change."""
    own = {file: checksum for file, checksum in sources.items() if not file.startswith("runner/")}
    methods = (file for file in sources if file.startswith("runner/detectors/methods/"))
    return own | {file: f"version {VERSIONS.get(Path(file).stem, 1)}" for file in methods}


def _announce(to_run: int, stored: int, timeouts: int) -> None:
    _log.info(f"Fits to run: {to_run:,}. Already in the store: {stored:,}.")
    if timeouts:
        _log.info(
            f"Fits that ran past the timeout before, and are not tried again: {timeouts:,}. "
            "To try them, raise timeout or add retry_timeouts=true."
        )
