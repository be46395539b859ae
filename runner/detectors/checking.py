"""Checking a run's detectors in its workers, so that their code never runs in the main process."""

import importlib
import logging
import os
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from uuid import uuid4

from runner.config.cards import DetectorCard, DetectorSource, targets_in
from runner.config.catalog import Catalog
from runner.config.settings import ExecutionSettings
from runner.detectors.objects import Pickled
from runner.detectors.planning import CheckedDetector
from runner.detectors.requests import Blueprint, GridPoint, Inspection, code_digest, grid_points
from runner.errors import UserError, writing_to_scratch
from runner.execution.processes.pool import Pool
from runner.execution.processes.process import worker_variables
from runner.execution.processes.worker import Stopped, Worker
from runner.execution.recording.inputs import Code, InputStates
from runner.execution.store import key_of
from runner.execution.tasks import Setup
from runner.interrupts import ends_within, result_of
from runner.source_files import DETECTOR_LIBRARIES, is_installed, own_files, source_name
from runner.status import Status

_log = logging.getLogger("runner")
_INSPECT = "runner.detectors.in_worker.loading:inspect_detector"
_IMPORTING_SECONDS = 30  # beyond the timeout
_QUIET_SECONDS = 15

CardsByTarget = Mapping[str, Mapping[str, Any]]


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
        sources = {name: self._source_of(name, card) for name, card in cards.items()}
        self._blueprints = {
            point: self._blueprint(point, sources[point.name]) for point in grid_points(cards)
        }
        # The points of a grid differ only in values, unless those are detectors themselves.
        self._inspections: dict[tuple[str, ...], Future[Inspection]] = {}
        for point, blueprint in self._blueprints.items():
            if (kind := (point.name, *blueprint.targets)) not in self._inspections:
                self._inspections[kind] = self._start_inspection(point.name, blueprint)

    @cached_property
    def detectors(self) -> dict[tuple[str, str], CheckedDetector]:
        """Each grid point by its card's name and its parameters as JSON. A failed check raises."""
        for (name, *_), pending in self._inspections.items():
            if not ends_within(pending, _QUIET_SECONDS):
                _log.info(f"Still importing the detector '{name}'.")
            result_of(pending)
        importlib.invalidate_caches()
        first_of_kind: dict[tuple[str, ...], CheckedDetector] = {}
        detectors = {}
        for point, blueprint in self._blueprints.items():
            if (kind := (point.name, *blueprint.targets)) not in first_of_kind:
                inspection = self._inspections[kind].result()
                first_of_kind[kind] = self._checked(point, blueprint, inspection)
            setup = first_of_kind[kind].setup
            if blueprint.warm_up and blueprint.source is not DetectorSource.BUILT_IN:
                # A warm-up with one point's parameters may leave state behind in a user's module.
                setup = setup._replace(name=key_of(setup.name, point.params_json))
            detectors[point.name, point.params_json] = replace(
                first_of_kind[kind], point=point, blueprint=blueprint, setup=setup
            )
        return detectors

    def _source_of(self, name: str, card: DetectorCard) -> DetectorSource:
        if name in self._pickles:
            return DetectorSource.OBJECT
        targets = {card.target, *targets_in([card.params, card.grid])}
        is_built_in = all(map(self._is_built_in, targets))
        return DetectorSource.BUILT_IN if is_built_in else DetectorSource.MODULE

    def _blueprint(self, point: GridPoint, source: DetectorSource) -> Blueprint:
        blueprint = blueprint_of(point, source, self._built_in_cards)
        if source is DetectorSource.OBJECT:
            blueprint = replace(blueprint, objects_file=(name := f"{uuid4().hex}.pickle"))
            with writing_to_scratch():
                (self._pool.scratch / name).write_bytes(self._pickles[point.name])
        return blueprint

    def _checked(
        self, point: GridPoint, blueprint: Blueprint, inspection: Inspection
    ) -> CheckedDetector:
        code, is_built_in = inspection.code, blueprint.source is DetectorSource.BUILT_IN
        # A process that has imported a user's code serves this run alone.
        name = key_of(blueprint.targets, blueprint.warm_up) if is_built_in else uuid4().hex
        modules = _modules_to_send(code) if self._settings.engine == "dask" else {}
        setup = Setup(name, blueprint.source, modules)
        environment = os.environ | worker_variables()
        states = InputStates(code.import_path, environment, list(code.files.values()))
        known = self._built_in_cards
        shares = is_built_in and _can(point.card, [blueprint.target], "shares_neighbours", known)
        digest = code_digest(code)
        return CheckedDetector(point, blueprint, inspection, digest, setup, states, shares)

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


def blueprint_of(point: GridPoint, source: DetectorSource, built_in: CardsByTarget) -> Blueprint:
    card = point.card
    blueprint = Blueprint(
        card.target,
        point.params,
        source,
        card.convention,
        card.needs_labels,
        card.warm_up,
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
        if blueprint.source is DetectorSource.BUILT_IN:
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


def _modules_to_send(code: Code) -> dict[str, bytes]:
    files = own_files(code.files, code.import_path)
    return {source_name(module, file): Path(file).read_bytes() for module, file in files.items()}
