"""The final fit as a process receives it, and the scored rows that come back."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from runner.arrays import Flags, Floats, Indices
from runner.detectors.requests import FitJob, GridPoint
from runner.metrics.thresholds import ThresholdRule


@dataclass(frozen=True, eq=False)
class FinalFit:
    point: GridPoint
    job: FitJob
    rule: ThresholdRule
    labels: Flags  # of the whole table
    labelled_rows: Flags | slice
    column_of_feature: Indices
    import_path: list[Path]
    on_inliers: bool


class Scored(NamedTuple):
    scores: Floats
    threshold: float
    expected_share: float  # of the rows, that the threshold should flag
    order: Indices  # the rows, by falling score
    reasons: Indices  # for the first rows of that order: positions of columns, or -1 for none
    usual: Floats  # each feature's median, or its most common category
