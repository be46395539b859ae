"""A fit as the run requests it, as a worker receives it, and as the store's key names it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from runner.anonymity import anonymous_json
from runner.config.cards import COMMAND, OBJECT_PREFIX, DetectorCard, DetectorSource, targets_in
from runner.data.staging import StagedRows
from runner.detectors.methods import VERSIONS
from runner.execution.recording.inputs import Code
from runner.execution.store import key_of

# Raise this when a change to data/preprocessing.py, scorer.py, conventions.py or in_worker/ changes
# any fit's scores or warnings, or what its times mean. Nothing older is served after that.
SCORES_VERSION = 2

# Our modules that built-in detectors import. Any other counts by its checksum, as a user's does.
_OUR_VERSIONS = {
    **{f"runner/detectors/methods/{name}.py": number for name, number in VERSIONS.items()},
    "runner/detectors/methods/__init__.py": 1,
    "runner/detectors/__init__.py": 1,
    "runner/__init__.py": 1,
    "runner/arrays.py": 1,
    "runner/errors.py": 1,
    "runner/detectors/conventions.py": 1,
    "runner/detectors/scorer.py": 1,
}


@dataclass(frozen=True, eq=False)
class GridPoint:
    name: str
    card: DetectorCard
    params: dict[str, Any]

    @cached_property
    def params_json(self) -> str:
        return anonymous_json(self.params)


def grid_points(cards: Mapping[str, DetectorCard]) -> list[GridPoint]:
    return [
        GridPoint(name, card, params)
        for name, card in cards.items()
        for params in card.combinations()
    ]


@dataclass(frozen=True, eq=False, slots=True)
class FitRequest:
    point: GridPoint
    rows: StagedRows
    seed: int
    dataset: str  # named in the progress
    is_timed: bool = False  # shares no work, and has its peak memory measured


@dataclass(frozen=True, slots=True)
class Blueprint:
    """How to build a detector. Each target is imported and called, or is one of the objects."""

    target: str
    params: dict[str, Any]
    source: DetectorSource = DetectorSource.MODULE
    convention: str | None = None
    needs_labels: bool = False
    warm_up: bool = False
    takes_any_gpu: bool = False
    objects_file: str | None = None  # in the scratch folder: the caller's objects, by target
    checks_direction: bool = False
    threshold_folds: int | None = None
    depends_on: str | None = None  # a checksum of the files that the card lists, if it has the key
    command: tuple[str, ...] = ()  # runs in place of the target

    @property
    def is_built_in(self) -> bool:
        return self.source is DetectorSource.BUILT_IN

    @property
    def targets(self) -> list[str]:
        """The targets to import: the detector's own, and those among its parameters."""
        found = targets_in({"target": self.target, "params": self.params})
        return [target for target in found if not target.startswith((OBJECT_PREFIX, COMMAND))]


class Inspection(NamedTuple):
    """What a worker finds out about a blueprint."""

    code: Code
    uses_device: bool
    convention: str | None  # as the detector's class shows it
    defaults: dict[str, Any]  # of the constructor's arguments, as plain data


@dataclass(frozen=True, slots=True)
class FitJob:
    """All that a worker is told about one fit."""

    blueprint: Blueprint
    rows: StagedRows
    seed: int
    device: str
    code_digest: str = ""
    # Those behind that digest, to name a package that a worker has otherwise.
    versions: dict[str, str] = field(default_factory=dict)
    measure_memory: bool = False
    most_neighbours: int | None = None  # set where one neighbour search serves several fits
    batches_inne: bool = False
    is_for_use: bool = False  # it will score rows that are not staged. Such a fit is never stored


def versioned_sources(code: Code) -> list[tuple[str, str]]:
    """List the modules with their checksums, or with their versions where they are ours."""
    return [
        (file, f"version {_OUR_VERSIONS[file]}" if file in _OUR_VERSIONS else checksum)
        for file, checksum in code.sources
    ]


def code_digest(code: Code) -> str:
    """Return a checksum of a detector's modules and libraries, wherever their files lie."""
    return key_of(versioned_sources(code), code.versions)


def store_key(job: FitJob, shown_convention: str | None, processor: str) -> str:
    """Return the key of a fit's scores, from everything that is known to decide them."""
    blueprint, rows = job.blueprint, job.rows
    fields = {
        "version": SCORES_VERSION,
        "target": blueprint.target,
        "command": blueprint.command,
        "params": blueprint.params,
        "source": blueprint.source,
        # Stating the convention that the class shows anyway costs no refit.
        "convention": blueprint.convention or shown_convention,
        "needs_labels": blueprint.needs_labels,
        "warm_up": blueprint.warm_up,
        "takes_any_gpu": blueprint.takes_any_gpu,
        "objects_file": blueprint.objects_file,  # tells two objects of one class apart
        "threshold_folds": blueprint.threshold_folds,
        "depends_on": blueprint.depends_on,
        "code": job.code_digest,
        # These four files are named by checksums of their content.
        "matrix": rows.matrix,
        "train": rows.train,
        "test": rows.test,
        "revealed": rows.revealed,
        "categorical": rows.categorical,
        "scaler": rows.scaler,
        "seed": job.seed,
        "device": job.device,
        "measure_memory": job.measure_memory,
        "processor": processor,
    }
    return key_of(fields)
