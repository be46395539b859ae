"""Checking a run's detectors in its workers, so that their code never runs in the main process."""

import importlib
import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from uuid import uuid4

from runner.config.cards import DetectorCard, DetectorSource, targets_in
from runner.config.catalog import Catalog
from runner.config.settings import ExecutionSettings
from runner.detectors.objects import Pickled
from runner.detectors.requests import Blueprint, GridPoint, Inspection, code_digest, grid_points
from runner.errors import UserError, writing_to_scratch
from runner.execution.processes.pool import Pool
from runner.execution.processes.process import worker_variables
from runner.execution.processes.worker import Stopped, Worker
from runner.execution.recording.inputs import InputStates, state_of_files
from runner.execution.store import key_of
from runner.interrupts import ends_within, result_of
from runner.source_files import DETECTOR_LIBRARIES, is_installed, own_files, source_name
from runner.status import Status

_log = logging.getLogger("runner")
_INSPECT = "runner.detectors.in_worker.loading:inspect_detector"
_IMPORTING_SECONDS = 30  # beyond the timeout
_QUIET_SECONDS = 15

CardsByTarget = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class CheckedDetector:
    """A grid point that can be fitted."""

    point: GridPoint
    blueprint: Blueprint
    inspection: Inspection
    code_digest: str
    input_states: InputStates
    setup: str  # these two are as in its `Task`
    modules: Mapping[str, bytes]
    shares_neighbours: bool


class Checks:
    """The checks of all cards, which run in the background until `detectors` is read."""

    def __init__(
        self,
        cards: Mapping[str, DetectorCard],
        pickles: Mapping[str, Pickled],
        settings: ExecutionSettings,
        pool: Pool,
    ) -> None:
        self._pickles, self._settings, self._pool = pickles, settings, pool
        self._built_in_cards = Catalog().detector_cards()
        self._pending: list[tuple[str, Future[Inspection], dict[GridPoint, Blueprint]]] = []
        for name, card in cards.items():
            # One inspection serves the points of a grid, unless its values are detectors.
            by_targets: dict[tuple[str, ...], dict[GridPoint, Blueprint]] = defaultdict(dict)
            for point, blueprint in self._blueprints(name, card):
                by_targets[tuple(blueprint.targets)][point] = blueprint
            for alike in by_targets.values():
                first = next(iter(alike.values()))
                self._pending.append((name, self._start_inspection(name, first), alike))

    @cached_property
    def detectors(self) -> dict[tuple[str, str], CheckedDetector]:
        """Each grid point by its card's name and its parameters as JSON. A failed check raises."""
        detectors = {}
        for name, inspection, blueprints in self._pending:
            if not ends_within(inspection, _QUIET_SECONDS):
                _log.info(f"Still importing the detector '{name}'.")
            for detector in self._checked(blueprints, result_of(inspection)):
                detectors[name, detector.point.params_json] = detector
        return detectors

    def _blueprints(self, name: str, card: DetectorCard) -> Iterator[tuple[GridPoint, Blueprint]]:
        source = DetectorSource.MODULE
        if objects_file := staged_objects(self._pickles.get(name), self._pool.scratch):
            source = DetectorSource.OBJECT
        elif all(map(self._is_built_in, {card.target, *targets_in([card.params, card.grid])})):
            source = DetectorSource.BUILT_IN
        files = _state_of_dependencies(name, card) if source is DetectorSource.MODULE else None
        for point in grid_points({name: card}):
            blueprint = replace(blueprint_of(point, self._built_in_cards), source=source)
            yield point, replace(blueprint, objects_file=objects_file, depends_on=files)

    def _checked(
        self, blueprints: Mapping[GridPoint, Blueprint], inspection: Inspection
    ) -> Iterator[CheckedDetector]:
        importlib.invalidate_caches()
        code, digest = inspection.code, code_digest(inspection.code)
        environment = os.environ | worker_variables()
        states = InputStates(code.import_path, environment, list(code.files.values()))
        sent = own_files(code.files, code.import_path) if self._settings.engine == "dask" else {}
        modules = {source_name(name, file): Path(file).read_bytes() for name, file in sent.items()}
        unique = uuid4().hex  # a process that has imported a user's code serves this run alone
        for point, blueprint in blueprints.items():
            if blueprint.is_built_in:
                setup = key_of(blueprint.targets, blueprint.warm_up)
            else:  # a warm-up with one point's parameters may leave state behind in the module
                setup = key_of(unique, point.params_json) if blueprint.warm_up else unique
            shares = blueprint.is_built_in and self._shares_neighbours(point)
            yield CheckedDetector(
                point, blueprint, inspection, digest, states, setup, modules, shares
            )

    def _shares_neighbours(self, point: GridPoint) -> bool:
        card, params = point.card, point.params
        return (
            self._settings.share_work
            and _can(card, [card.target], "shares_neighbours", self._built_in_cards)
            and type(params.get("n_neighbors")) is int
            and params.keys() <= {"n_neighbors", "method"}  # other metrics break ties in other ways
            and isinstance(params.get("method", ""), str)
        )

    def _is_built_in(self, target: str) -> bool:
        """Return whether a target is shipped or a library's. A checkout counts as a user's code."""
        package = target.partition(".")[0]
        if package not in DETECTOR_LIBRARIES and target not in self._built_in_cards:
            return False
        libraries = {*DETECTOR_LIBRARIES, package} - {"runner"}
        specs = filter(None, map(find_spec, libraries))
        return all(spec.origin and is_installed(spec.origin) for spec in specs)

    def _start_inspection(self, name: str, blueprint: Blueprint) -> Future[Inspection]:
        if not self._settings.debug:
            return self._pool.submit(_inspect, name, blueprint, self._settings, self._pool.scratch)
        from runner.detectors.debugging import inspect_here

        done: Future[Inspection] = Future()
        done.set_result(inspect_here(name, blueprint, self._pickles.get(name), self._pool.scratch))
        return done


def staged_objects(pickled: Pickled | None, scratch: Path) -> str | None:
    """Write any objects of the caller's for the workers, and return the file's name."""
    if pickled is None:
        return None
    with writing_to_scratch():
        (file := scratch / f"{uuid4().hex}.pickle").write_bytes(pickled)
    return file.name


def _state_of_dependencies(name: str, card: DetectorCard) -> str | None:
    try:
        return None if card.depends_on is None else state_of_files(card.depends_on)
    except FileNotFoundError as pattern:
        raise UserError(
            f"The detector '{name}' depends on '{pattern}', which matches no file. A pattern in "
            "depends_on starts from the working directory."
        ) from None


def blueprint_of(point: GridPoint, built_in: CardsByTarget) -> Blueprint:
    card = point.card
    blueprint = Blueprint(
        card.target,
        point.params,
        convention=card.convention,
        needs_labels=card.needs_labels,
        warm_up=card.warm_up,
        threshold_folds=card.threshold_folds,
        command=tuple(card.command),
        checks_direction=not (card.convention or card.needs_labels or card.target in built_in),
    )
    is_constructed = card.target in blueprint.targets  # an object has chosen its device already
    takes_any_gpu = is_constructed and _can(card, blueprint.targets, "takes_any_gpu", built_in)
    return replace(blueprint, takes_any_gpu=takes_any_gpu)


def _can(card: DetectorCard, targets: list[str], capability: str, built_in: CardsByTarget) -> bool:
    """Read a capability from the card, or else from the built-in card of any of the targets."""
    if (stated := getattr(card, capability)) is not None:
        return bool(stated)
    return any(built_in.get(target, {}).get(capability) for target in targets)


def _inspect(
    worker: Worker, name: str, blueprint: Blueprint, settings: ExecutionSettings, scratch: Path
) -> Inspection:
    device = settings.device if settings.engine == "local" else "cpu"
    request = (_INSPECT, name, blueprint, device, scratch)
    limit = settings.timeout + _IMPORTING_SECONDS
    try:
        if blueprint.is_built_in:
            return worker.call(*request)
        return worker.call_isolated(*request, timeout=limit)  # type: ignore[no-any-return]
    except Stopped as stop:
        cause = str(stop)
        if stop.failure.status == Status.TIMEOUT:
            cause = (
                f"importing it did not end within {limit:g} seconds. Move slow work into fit(), "
                "or raise timeout"
            )
        raise UserError(f"The detector '{name}' cannot be loaded: {cause}.") from None
