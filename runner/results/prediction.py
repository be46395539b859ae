"""The rows that `predict=` scored, with all that a report says of them. It is never reopened."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal, NamedTuple

import pandas as pd

from runner.config.cards import DetectorCard
from runner.metrics.thresholds import ThresholdRule

PREDICTIONS = "predictions.csv"
EXPLAINED_ROWS = 100
REASONS = ["reason_1", "reason_2", "reason_3"]


class Measured(NamedTuple):
    """A benchmark's means at one threshold rule."""

    precision: float
    recall: float
    outlier_share: float  # among the scored rows, on which precision depends


class Choice(NamedTuple):
    """A detector with one setting, and who chose it."""

    name: str
    card: DetectorCard
    params: dict[str, Any]
    made_by: Literal["user", "benchmark", "boards"]


@dataclass(frozen=True, eq=False)
class Prediction:
    rows: pd.DataFrame
    csv: bytes  # those rows as predictions.csv
    file: str
    choice: Choice
    trained_on: str  # empty where the rows were ranked among themselves
    training_rows: int
    on_inliers: bool
    rule: ThresholdRule
    threshold: float
    notes: tuple[str, ...]  # from reading the file
    measured: Measured | None

    @property
    def checksum(self) -> str:
        return sha256(self.csv).hexdigest()
