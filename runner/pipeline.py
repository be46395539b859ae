"""A run from settings to results. The command line, Python and `verify` all come through here."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from runner.config.settings import Settings
from runner.data.cases import Case, CaseMaker
from runner.data.dataset import Dataset
from runner.data.profile import DatasetProfile, profile_of
from runner.data.sources import find_sources
from runner.detectors.fitter import Fitter
from runner.detectors.requests import FitRequest, GridPoint, grid_points
from runner.errors import UserError, writing_to_scratch
from runner.evaluation.ledger import Ledger
from runner.evaluation.measuring import NO_LABELLED_TRAINING, Measurer
from runner.evaluation.outside_scores import rate_scores
from runner.evaluation.results import Results, ScoredRows
from runner.evaluation.surfaces import decision_surfaces
from runner.execution.pool import Pool
from runner.execution.tasks import Failure
from runner.plan import conditions
from runner.versions import run_versions

_log = logging.getLogger("runner")
_DATASETS_DESCRIBED = 50


@dataclass(frozen=True)
class Objects:
    """What a caller in Python passes in place of cards."""

    datasets: Mapping[str, Dataset] = field(default_factory=dict)
    pickled_detectors: Mapping[str, bytes] = field(default_factory=dict)


def run(settings: Settings, pool: Pool, objects: Objects | None = None) -> Results:
    if settings.scores is not None:
        results = rate_scores(settings.scores, settings)
        for profile in results.datasets.values():
            _log.info(profile.describe("score columns"))
        return results

    objects = objects or Objects()
    if not settings.detectors:
        raise UserError("No detector was chosen. Add detectors=[iforest,lof]; see list=detectors.")
    fitter = Fitter(settings.detectors, objects.pickled_detectors, settings, pool)
    profiles, cases, notes = _read_data(settings, objects, pool)
    points = grid_points(settings.detectors)
    notes += _unused_contaminations(points, settings)
    is_labelled = any(case.has_labelled_training for case in cases)
    measurer = Measurer(settings, can_choose_by_cost=is_labelled)
    if settings.costs.miss and not is_labelled:
        notes.append(f"No least-cost threshold: this protocol has {NO_LABELLED_TRAINING}.")

    fits = [(case, point) for case in cases for point in points]
    ledger = Ledger(fits, measurer)
    requests, places, scored = [], [], {}
    for at, (case, point) in enumerate(fits):
        if case.rows is None:
            ledger.record_failure(at, "skipped", case.skipped or "")
        else:
            is_timed = "scaling_axis" in case.condition.columns
            requests.append(FitRequest(point, case.rows, case.seed, case.dataset, is_timed))
            places.append(at)
    for positions, result, from_store in fitter.fit(requests):
        for at in (places[position] for position in positions):
            case = fits[at][0]
            if isinstance(result, Failure):
                ledger.record_failure(at, result.status, result.message)
            else:
                scored[at] = ScoredRows(case.test_labels, result.test)
                ledger.record(at, measurer.of_scores(case, result.train, result.test))
                ledger.record_timing(
                    at, result.timing, from_store=from_store, reused=len(positions) > 1
                )

    code = fitter.code()
    arms = conditions(settings)
    versions = run_versions() | {k: v for c in code.values() for k, v in c.versions.items()}
    return Results(
        settings,
        *ledger.tables(),
        detectors=settings.detectors,
        datasets=profiles,
        protocols={arm.protocol.name: arm.protocol.summary for arm in arms},
        scored_rows=scored.__getitem__,
        versions=versions,
        conditions=tuple(arms[0].columns),
        surfaces=decision_surfaces(fitter, settings, pool),
        notes=notes,
        detector_sources={name: c.sources for name, c in code.items() if c.sources},
    )


def _read_data(
    settings: Settings, objects: Objects, pool: Pool
) -> tuple[dict[str, DatasetProfile], list[Case], list[str]]:
    sources, absent = find_sources(settings, objects.datasets)
    notes = [f"Left out, being absent while offline: {', '.join(absent)}."] if absent else []
    profiles: dict[str, DatasetProfile] = {}
    cases: list[Case] = []
    for name, source in sources.items():
        maker = CaseMaker(source.read(), settings, pool.scratch)
        profiles[name] = profile_of(maker.dataset, source.card, maker.notes(), source.path)
        if len(profiles) <= _DATASETS_DESCRIBED:
            _log.info(profiles[name].describe())
        with writing_to_scratch():
            cases += maker.cases()
    if (more := len(profiles) - _DATASETS_DESCRIBED) > 0:
        _log.info(f"... and {more:,} more, which the report's dataset table describes.")
    for note in notes:
        _log.info(note)

    if settings.tuning == "validation":
        for case in cases:
            if not case.skipped and not case.has_labelled_training:
                raise UserError(
                    f"tuning=validation needs outliers among the training rows, and "
                    f"'{case.dataset}' has none there. Use tuning=mean."
                )
    return profiles, cases, notes


def _unused_contaminations(points: list[GridPoint], settings: Settings) -> list[str]:
    with_own_share = {
        d.name: None
        for d in points
        if d.params.get("contamination", settings.contamination[0]) not in settings.contamination
    }
    return [
        f"The parameter contamination of '{name}' sets no threshold here: contamination= does."
        for name in with_own_share
    ]
