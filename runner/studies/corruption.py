"""The study of corruptions: irrelevant features, duplicated outliers and polluted training rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from runner.arrays import Flags, Indices
from runner.config.experiment import CorruptionLevels, ProtocolCard
from runner.data.dataset import Dataset
from runner.protocols import NoSplit, Protocol, Split, shuffled
from runner.protocols.drawn import Novelty
from runner.randomness import stream_for
from runner.studies.study import Condition, Finding, Study

_CLEAN_LEVELS = {"irrelevant_features": 0, "duplicated_outliers": 1, "polluted_training": 0}
_METHODS = {
    "irrelevant_features": "Irrelevant features were added columns of uniform noise, each over the "
    "range of a real one, and their level is their share of all columns.",
    "duplicated_outliers": "Duplicated outliers were copied after the split, and their level is "
    "the number of times that each outlier occurs.",
    "polluted_training": "Polluted training added real outliers that are never scored to the "
    "training inliers, and its level is their share of the training rows.",
}
_POLLUTED_NOVELTY = ProtocolCard(
    name="novelty",
    target="runner.protocols.drawn.Novelty",
    test_size=0.5,
    description="half of the inliers for training, polluted from one half of the outliers; "
    "the other halves for scoring",
)


class Corruptions(Study):
    series_column, level_column = "corruption", "corruption_level"
    finding = Finding.CHANGE

    def __init__(self, **levels: Any) -> None:
        self.levels = CorruptionLevels(**levels)

    def conditions(self) -> list[Condition]:
        return [
            Condition(float(level), corruption)
            for corruption, levels in self.levels
            if levels
            for level in sorted({_CLEAN_LEVELS[corruption], *levels})
        ]

    def axis_labels(self) -> dict[str, str]:
        return {
            "irrelevant_features": "Share of irrelevant features",
            "duplicated_outliers": "Times each outlier occurs",
            "polluted_training": "Share of outliers in training",
        }

    def methods_text(self) -> str:
        return " ".join(_METHODS[corruption] for corruption, levels in self.levels if levels)

    def protocol(self, condition: Condition, usual: Protocol) -> Protocol:
        return Novelty(_POLLUTED_NOVELTY) if condition.series == "polluted_training" else usual

    def dataset(self, condition: Condition, dataset: Dataset, seed: int) -> Dataset:
        if condition.series == "irrelevant_features":
            return with_irrelevant_features(dataset, float(condition.level), seed)
        return dataset

    def split(self, condition: Condition, split: Split, dataset: Dataset, seed: int) -> Split:
        if condition.series == "duplicated_outliers":
            return with_duplicated_outliers(split, dataset.y, int(condition.level), seed)
        if condition.series == "polluted_training":
            return with_polluted_training(split, dataset.y, float(condition.level), seed)
        return split


def with_irrelevant_features(dataset: Dataset, share: float, seed: int) -> Dataset:
    """Append uniform noise, to make up `share` of all columns as nearly as whole columns can.

    Each new column has the range of a real one. A higher share only adds further columns.
    """
    if share == 0:
        return dataset
    rows, features = dataset.X.shape
    count = max(1, round(features * share / (1 - share)))
    extremes = zip(np.fmin.reduce(dataset.X), np.fmax.reduce(dataset.X), strict=True)
    ranges = [(low, high) for low, high in extremes if low < high] or [(0, 1)]

    generator = stream_for("irrelevant features", seed)
    noise = []
    for _ in range(count):
        low, high = generator.choice(ranges)
        noise.append(generator.uniform(low, high, size=rows))
    names = (*dataset.feature_names, *(f"noise {number + 1}" for number in range(count)))
    return replace(dataset, X=np.column_stack([dataset.X, *noise]), feature_names=names)


def with_duplicated_outliers(split: Split, y: Flags, times: int, seed: int) -> Split:
    def repeated(rows: Indices) -> Indices:
        return shuffled(np.repeat(rows, np.where(y[rows], times, 1)), seed)

    if times == 1:
        return split
    return Split(repeated(split.train), None if split.test is None else repeated(split.test))


def with_polluted_training(split: Split, y: Flags, share: float, seed: int) -> Split:
    """Add outliers to training from a reserved half, so that all levels score the same rows."""
    outliers = split.scored[y[split.scored]]
    set_aside = outliers[: len(outliers) // 2]
    wanted = round(len(split.train) * share / (1 - share))
    if wanted > len(set_aside):
        raise NoSplit(f"this level needs {wanted} training outliers; {len(set_aside)} are spare")
    if share and not wanted:
        raise NoSplit("this level is less than one training row")
    train = shuffled(np.concatenate([split.train, set_aside[:wanted]]), seed)
    return Split(train, split.scored[~np.isin(split.scored, set_aside)])
