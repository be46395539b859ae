"""From cases and detectors to tasks: their keys, what they share, and which go first."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from runner.config.execution import ExecutionSettings
from runner.detectors.requests import FitRequest, GridPoint
from runner.execution.store import key_of
from runner.execution.tasks import Batch, Blueprint, Failure, Fingerprint, FitTask
from runner.versions import processor_kind

_NEIGHBOUR_DETECTORS = {"pyod.models.knn.KNN", "pyod.models.lof.LOF"}
# Our own code that lies between a staged matrix and its scores.
_FITTING_SOURCES = (
    "data/preprocessing.py",
    "detectors/construction.py",
    "detectors/conventions.py",
    "detectors/fit.py",
    "detectors/matrices.py",
    "detectors/neighbours.py",
)
# The work from which a fit takes about a second, and must not be the last to start.
_LONG_FIT = 5e6


@dataclass(frozen=True, eq=False)
class Detector:
    """A detector setting that has been checked, and can be fitted."""

    setting: GridPoint
    blueprint: Blueprint
    code: Fingerprint

    @cached_property
    def recipe(self) -> str:
        """The detector's part of a key. Code that cannot be followed gets new keys in each run."""
        code = self.code.digest if self.code.is_complete else uuid4().hex
        made_as = (self.blueprint.target, self.blueprint.convention, self.setting.params_json)
        return key_of(made_as, code, _fitting_code(), processor_kind())


@dataclass(frozen=True, eq=False, slots=True)
class Fit:
    request: FitRequest
    task: FitTask | Failure  # the latter where the fit is skipped

    @property
    def cells(self) -> int:
        return self.request.rows.train_rows * self.request.rows.features

    @property
    def work(self) -> float:
        """A rough measure of the fit's time, which is not nothing even for the smallest data."""
        return self.request.point.card.effort * (self.cells + 10_000)


def planned_fit(request: FitRequest, detector: Detector, settings: ExecutionSettings) -> Fit:
    card = detector.setting.card
    rows = max(request.rows.train_rows, request.rows.scored_rows)
    skipped = None
    for size, limit, unit in (
        (rows, card.max_rows, "rows"),
        (request.rows.features, card.max_features, "features"),
    ):
        if skipped is None and limit and size > limit:
            why = "memory or time grows too fast" if unit == "rows" else "the method suits no more"
            skipped = f"more {unit} than its card's max_{unit}={limit}: {why}"
    if skipped:
        return Fit(request, Failure("skipped", skipped))

    is_timed = request.is_timed
    shares = settings.share_work and not is_timed
    seed = 0 if card.deterministic and shares else request.seed
    is_shallow = card.target.startswith("pyod.") and "torch" not in detector.code.versions
    device = "cpu" if is_shallow else settings.device  # so `device` refits no shallow detector
    key = key_of(detector.recipe, repr(request.rows), seed, device, is_timed)
    task = FitTask(
        key, detector.blueprint, detector.code, request.rows, seed, device, None, is_timed
    )
    return Fit(request, task)


def batches_of(fits: Iterable[Fit], *, share_work: bool) -> list[Batch]:
    """Long fits first; the rest by split, largest first, as a worker keeps its last split."""
    groups: dict[object, list[FitTask]] = defaultdict(list)
    rank: dict[object, tuple[float, int]] = {}
    for fit in fits:
        task = fit.task
        assert isinstance(task, FitTask)
        group: object = task.key
        if share_work and _can_share_neighbours(task):
            group = (task.rows, task.blueprint.search_kind)
        groups[group].append(task)
        work = fit.work * len(groups[group])
        rank[group] = (work if work > _LONG_FIT else 0, fit.cells)
    return [_batch(groups[group]) for group in sorted(groups, key=rank.__getitem__, reverse=True)]


def _batch(tasks: list[FitTask]) -> Batch:
    if len(tasks) == 1:
        return tasks
    most = max(task.blueprint.params["n_neighbors"] for task in tasks)
    return [replace(task, most_neighbours=most) for task in tasks]


def _can_share_neighbours(task: FitTask) -> bool:
    params = task.blueprint.params
    return (
        task.blueprint.target in _NEIGHBOUR_DETECTORS
        and task.blueprint.pickled is None
        and not task.measure_memory
        and type(params.get("n_neighbors")) is int
        and params.keys() <= {"n_neighbors", "method"}  # other metrics break ties in other ways
    )


@cache
def _fitting_code() -> str:
    package = Path(__file__).parent.parent
    return sha256(b"".join((package / name).read_bytes() for name in _FITTING_SOURCES)).hexdigest()
