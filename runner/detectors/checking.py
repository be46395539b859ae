"""Checking the chosen detectors, in a worker, so that their code never runs in the main process."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from runner.config.cards import DetectorCard
from runner.config.execution import ExecutionSettings
from runner.detectors.construction import all_targets
from runner.detectors.requests import GridPoint, grid_points
from runner.detectors.scheduling import Detector
from runner.errors import UserError, writing_to_scratch
from runner.execution.pool import Pool
from runner.execution.tasks import Blueprint, Fingerprint
from runner.execution.worker import Stopped, Worker


def check_detectors(
    cards: Mapping[str, DetectorCard],
    settings: ExecutionSettings,
    pickles: Mapping[str, bytes],
    pool: Pool,
) -> Callable[[], list[Detector]]:
    """Start the checks. Calling the result waits for them, and raises what they found."""
    blueprints = {
        setting: _blueprint(setting, pickles.get(setting.name), pool.scratch)
        for setting in grid_points(cards)
    }
    # The points of a grid differ only in values, unless those are detectors themselves.
    kinds = {s: (s.name, *all_targets(blueprint)) for s, blueprint in blueprints.items()}
    checks = {
        kind: pool.submit(_inspect, setting.name, blueprints[setting], settings)
        for kind, setting in {kind: setting for setting, kind in kinds.items()}.items()
    }
    return lambda: [
        Detector(setting, blueprint, checks[kinds[setting]].result())
        for setting, blueprint in blueprints.items()
    ]


def _blueprint(setting: GridPoint, pickled: bytes | None, scratch: Path) -> Blueprint:
    card = setting.card
    blueprint = Blueprint(card.target, setting.params, card.convention, card.warm_up)
    if pickled is None:
        return blueprint
    name = f"{uuid4().hex}.pickle"
    with writing_to_scratch():
        (scratch / name).write_bytes(pickled)
    return replace(blueprint, pickled=name)


def _inspect(
    worker: Worker, name: str, blueprint: Blueprint, settings: ExecutionSettings
) -> Fingerprint:
    device = settings.device if settings.engine == "local" else "cpu"
    try:
        return worker.call("runner.detectors.readiness:inspect_detector", name, blueprint, device)
    except Stopped as stop:
        raise UserError(f"The detector '{name}' cannot be loaded: {stop}.") from None
