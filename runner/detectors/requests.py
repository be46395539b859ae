"""What a run asks of its detectors."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from runner.config.cards import DetectorCard
from runner.data.staging import StagedRows


@dataclass(frozen=True, eq=False)
class GridPoint:
    """One point of a card's grid."""

    name: str
    card: DetectorCard
    params: dict[str, Any]

    @cached_property
    def params_json(self) -> str:
        return json.dumps(self.params, sort_keys=True, ensure_ascii=False, default=repr)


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
