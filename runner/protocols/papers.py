"""Published protocols, step for step. Both copy rows before splitting, which leaks test rows."""

from dataclasses import replace
from math import ceil

import numpy as np

from runner.arrays import Indices
from runner.data.dataset import Dataset
from runner.protocols.drawn import Holdout
from runner.protocols.protocol import Protocol, Split

_FEWEST_ROWS = 1000


class ADBenchPaper(Holdout):
    def splits(self, dataset: Dataset, rows: Indices, seed: int) -> list[Split]:
        stream = np.random.RandomState(seed)
        split = self.cut(dataset, _resampled(rows, 10_000, stream), stream)
        # The paper draws the outliers whose labels it reveals from the same stream.
        order = stream.permutation(np.flatnonzero(dataset.y[split.train]))
        return [replace(split, revealed_first=order)]

    def count_revealed(self, share: float, outliers: int) -> int:
        return ceil(share * outliers)  # with floating-point error, as in the paper's code


class DTEPaper(Protocol):
    trains_on_outliers = False

    def splits(self, dataset: Dataset, rows: Indices, seed: int) -> list[Split]:
        rows = _resampled(rows, 50_000, np.random.RandomState(seed))
        inliers, outliers = rows[~dataset.y[rows]], rows[dataset.y[rows]]
        half = round(len(inliers) / 2)
        return [Split(inliers[:half], np.concatenate([inliers[half:], outliers]))]


def _resampled(rows: Indices, most: int, stream: np.random.RandomState) -> Indices:
    if len(rows) < _FEWEST_ROWS:
        return stream.choice(rows, _FEWEST_ROWS, replace=True)
    if len(rows) > most:
        return stream.choice(rows, most, replace=False)
    return rows
