"""Effect sizes: the detectors' means and the differences between them, each with its interval."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np
import pandas as pd
from scipy.stats import t

from runner.analysis.matrix import MetricMatrix, mean_of_known
from runner.arrays import Floats, Indices

RESAMPLES = 2000
DIFFERENCE = ["difference", "difference_low", "difference_high"]
_PAIRS_AT_ONCE = 1000  # which bounds the memory


def means_by_source(values: Floats, source_of: Indices) -> Floats:
    return np.asarray(_sums_by_source(values, source_of) / np.bincount(source_of)[:, None])


def _sums_by_source(values: Floats, source_of: Indices) -> Floats:
    sums = np.zeros((source_of.max(initial=-1) + 1, values.shape[1]))
    np.add.at(sums, source_of, values)
    return sums


def resampled_means(values: Floats, source_of: Indices) -> tuple[Floats, Indices]:
    """Draw whole sources with replacement. Return each sample's column means and row count.

    There is no sample with fewer than two sources.
    """
    sizes = np.bincount(source_of)
    if (count := len(sizes)) < 2:
        return values[:0], sizes[:0]
    rows = (draws := _draws(count)) @ sizes
    return draws @ _sums_by_source(values, source_of) / rows[:, None], rows


@lru_cache(maxsize=2)
def _draws(sources: int) -> Indices:
    """Count how often each sample draws each source."""
    return np.random.default_rng(0).multinomial(sources, np.full(sources, 1 / sources), RESAMPLES)


def percentile_interval(resampled: Floats, alpha: float) -> Floats:
    """Return the lower and the upper ends of each column's interval."""
    if not len(resampled):
        return np.full((2, resampled.shape[1]), np.nan)
    return np.asarray(np.quantile(resampled, [alpha / 2, 1 - alpha / 2], axis=0))


@dataclass(frozen=True, eq=False)
class Effects:
    """Means over datasets, with intervals from a bootstrap over their sources."""

    means: pd.Series  # by detector
    replicates: Floats  # (samples, detectors)
    alpha: float

    @staticmethod
    def of(matrix: MetricMatrix, alpha: float) -> "Effects":
        detectors, merit, source_of = matrix.contest()
        values = matrix.merit(merit)  # in the metric's own direction again
        means = pd.Series(mean_of_known(values, axis=0), detectors)
        return Effects(means, resampled_means(values, source_of)[0], alpha)

    def with_intervals(self) -> pd.DataFrame:
        """Return each detector's `mean`, `mean_low` and `mean_high`."""
        low, high = self._interval(self.means.to_numpy(), self.replicates)
        return pd.DataFrame({"mean": self.means, "mean_low": low, "mean_high": high})

    def differences(self, these: Iterable[str], those: Iterable[str]) -> pd.DataFrame:
        """Subtract those detectors' means from these, in pairs, into the columns `DIFFERENCE`."""
        pairs = np.array([self.means.index.get_indexer(list(side)) for side in (these, those)])
        means, parts = self.means.to_numpy(), []
        for a, b in np.array_split(pairs, max(ceil(pairs.shape[1] / _PAIRS_AT_ONCE), 1), axis=1):
            ends = self._interval(
                means[a] - means[b], self.replicates[:, a] - self.replicates[:, b]
            )
            parts.append(np.c_[means[a] - means[b], ends.T])
        return pd.DataFrame(np.vstack(parts), columns=DIFFERENCE)

    def _interval(self, estimates: Floats, replicates: Floats) -> Floats:
        return percentile_interval(replicates, self.alpha)


@dataclass(frozen=True, eq=False)
class EffectsOverRows(Effects):
    """Means on one dataset, with intervals from a jackknife over groups of its scored rows."""

    outliers: int  # the distinct ones among those rows
    lowest: float  # the least value that the metric can take; the greatest is 1

    def with_intervals(self) -> pd.DataFrame:
        return super().with_intervals().clip(self.lowest, 1)

    def _interval(self, estimates: Floats, replicates: Floats) -> Floats:
        error = np.sqrt((len(replicates) - 1) * replicates.var(axis=0))
        freedom = min(len(replicates), self.outliers) - 1
        return np.asarray(estimates + np.outer([-1, 1], t.isf(self.alpha / 2, freedom) * error))
