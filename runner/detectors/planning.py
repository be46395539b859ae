"""From requests to tasks: decline some fits, group those that share work, and order them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from runner.config.cards import DetectorCard
from runner.config.settings import ExecutionSettings
from runner.data.preprocessing import common_categories
from runner.data.staging import DerivedMatrices, StagedRows
from runner.detectors.checking import CheckedDetector
from runner.detectors.requests import FitJob, FitRequest, store_key
from runner.execution.store import key_of
from runner.execution.tasks import Task
from runner.status import Failure, Status
from runner.versions import processor_kind

# The work from which a fit takes about a second, and must not be the last to start.
_LONG_FIT = 5e6
_INNE = "pyod.models.inne.INNE"


@dataclass(frozen=True, eq=False, slots=True)
class PlannedFit:
    key: str  # in the store, if it is fitted on this machine
    detector: CheckedDetector
    job: FitJob
    label: str

    @property
    def cells(self) -> int:
        return self.job.rows.train_rows * self.job.rows.features

    @property
    def work(self) -> float:
        """The fit's estimated cost: effort times cells, plus a fixed overhead."""
        return self.detector.point.card.effort * (self.cells + 10_000)

    def key_on(self, processor: str) -> str:
        if processor == processor_kind():
            return self.key
        return store_key(self.job, self.detector.inspection.convention, processor)

    def timeout_key_on(self, processor: str) -> str:
        return key_of(self.key_on(processor), "timeout")

    def task(self, cohort: str) -> Task:
        job, detector = self.job, self.detector
        files = tuple(filter(None, [*job.rows.files, job.blueprint.objects_file]))
        return Task(
            self.key,
            self.label,
            job,
            lone_job=replace(job, most_neighbours=None) if job.most_neighbours else job,
            setup=detector.setup,
            is_isolated=not job.blueprint.is_built_in,
            files=files,
            modules=detector.modules,
            cohort=cohort,
        )


def reason_to_decline(
    card: DetectorCard, rows: StagedRows, derived: DerivedMatrices
) -> Failure | None:
    if card.max_rows and max(rows.train_rows, rows.scored_rows) > card.max_rows:
        reason = (
            f"more rows than its card's max_rows={card.max_rows}: memory or time grows too fast"
        )
    elif card.max_features and rows.features > card.max_features:
        limit = f"max_features={card.max_features}"
        reason = f"more features than its card's {limit}: the method suits no more"
    elif card.needs_more_rows_than_features and rows.train_rows <= _encoded_features(rows, derived):
        reason = "no more training rows than features: the method is undefined there"
    elif card.needs_labels and rows.revealed is None:
        reason = "it learns from labels, and none are revealed: set labelled="
    else:
        return None
    return Failure(Status.SKIPPED, reason)


def planned_fit(
    request: FitRequest, detector: CheckedDetector, settings: ExecutionSettings
) -> PlannedFit:
    point, (code, uses_device, convention, _) = detector.point, detector.inspection
    rows = request.rows if point.card.needs_labels else request.rows.unlabelled()
    shares_work = settings.share_work and not request.is_timed
    seed = 0 if point.card.deterministic and shares_work else request.seed
    device = settings.device if uses_device else "cpu"
    job = FitJob(
        detector.blueprint,
        rows,
        seed,
        device,
        detector.code_digest,
        code.versions,
        request.is_timed,
        batches_inne=shares_work and detector.blueprint.is_built_in and point.card.target == _INNE,
    )
    label = f"{point.name} on {request.dataset}, seed {request.seed}"
    return PlannedFit(store_key(job, convention, processor_kind()), detector, job, label)


def sharing_groups(fits: Iterable[PlannedFit]) -> list[list[PlannedFit]]:
    """Group the fits that one neighbour search can serve. Any other fit is a group of one."""
    groups: dict[object, list[PlannedFit]] = defaultdict(list)
    for fit in fits:
        if fit.detector.shares_neighbours and not fit.job.measure_memory:
            blueprint = fit.job.blueprint
            groups[fit.job.rows, blueprint.target, blueprint.params.get("method")].append(fit)
        else:
            groups[fit.key].append(fit)
    return [group if len(group) == 1 else _with_shared_search(group) for group in groups.values()]


def in_fitting_order(
    groups: Iterable[list[PlannedFit]], derived_order: Mapping[str, int]
) -> list[list[PlannedFit]]:
    """Put long fits first. Then largest split first, as a worker keeps its last split.

    The short fits of a user's detector stay together, as a worker keeps few of those imported.
    Before all that, the fits of a derived matrix stay together, so that it can soon be removed.
    """

    def rank(group: list[PlannedFit]) -> tuple[int, float, str, int]:
        work, detector = sum(fit.work for fit in group), group[0].detector
        return (
            derived_order.get(group[0].job.rows.matrix, -1),
            -work if work > _LONG_FIT else 0,
            "" if detector.blueprint.is_built_in else detector.setup,
            -group[0].cells,
        )

    return sorted(groups, key=rank)


def _with_shared_search(group: list[PlannedFit]) -> list[PlannedFit]:
    most = max(fit.job.blueprint.params["n_neighbors"] for fit in group)
    return [replace(fit, job=replace(fit.job, most_neighbours=most)) for fit in group]


@lru_cache(maxsize=1)
def _encoded_features(rows: StagedRows, derived: DerivedMatrices) -> int:
    """Count the columns after one-hot encoding."""
    if not rows.categorical:
        return rows.features
    train = np.load(derived.folder / rows.train)
    with derived.present([rows.matrix]):
        X = np.load(derived.folder / rows.matrix, mmap_mode="r")
        chosen = X[np.ix_(train, rows.categorical)]
    categories = sum(len(common_categories(column)) + 1 for column in chosen.T)
    return rows.features - len(rows.categorical) + categories
