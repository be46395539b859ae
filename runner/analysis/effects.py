"""Effect sizes: the detectors' means and the differences between them, each with its interval."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, inf

import numpy as np
import pandas as pd
from scipy.stats import t

from runner.analysis.matrix import DIGITS, MetricMatrix, mean_of_known
from runner.arrays import Floats, Indices

DIFFERENCE = ["difference", "difference_low", "difference_high"]
_PAIRS_AT_ONCE = 1000  # which bounds the memory


def means_by_source(values: Floats, source_of: Indices) -> Floats:
    return np.asarray(_sums_by_source(values, source_of) / np.bincount(source_of)[:, None])


def _sums_by_source(values: Floats, source_of: Indices) -> Floats:
    sums = np.zeros((source_of.max(initial=-1) + 1, values.shape[1]))
    np.add.at(sums, source_of, values)
    return sums


def means_without_each_source(values: Floats, source_of: Indices) -> tuple[Floats, Indices]:
    """Leave out each source in turn, and return the column means and the number of rows left.

    There are none with fewer than two sources.
    """
    sizes = np.bincount(source_of)
    if len(sizes) < 2:
        return values[:0], sizes[:0]
    sums, rows = _sums_by_source(values, source_of), len(values) - sizes
    return (sums.sum(axis=0) - sums) / rows[:, None], rows


def jackknife_interval(estimates: Floats, replicates: Floats, alpha: float) -> Floats:
    """Return the lower and the upper ends of Student's t intervals, by the jackknife's error.

    For a mean of independent values, that is the usual t interval. Replicates that are all alike
    show nothing of the error, and give NaN.
    """
    if not len(replicates):
        return np.full((2, len(estimates)), np.nan)
    error = _jackknife_error(replicates)
    error[error.round(DIGITS) == 0] = np.nan
    return _t_interval(estimates, error, len(replicates), alpha)


def _jackknife_error(replicates: Floats) -> Floats:
    return np.asarray(np.sqrt((len(replicates) - 1) * replicates.var(axis=0)))


def _t_interval(estimates: Floats, error: Floats, count: int, alpha: float) -> Floats:
    return np.asarray(estimates + np.outer([-1, 1], t.isf(alpha / 2, count - 1) * error))


@dataclass(frozen=True, eq=False)
class Effects:
    """Means over datasets, with intervals from a jackknife over their sources."""

    means: pd.Series  # by detector
    replicates: Floats  # (parts left out, detectors)
    alpha: float
    bounds: tuple[float, float]  # of the metric's values

    @staticmethod
    def of(
        matrix: MetricMatrix, alpha: float, bounds: tuple[float, float] = (-inf, inf)
    ) -> "Effects":
        detectors, merit, source_of = matrix.contest()
        values = matrix.merit(merit)  # in the metric's own direction again
        means = pd.Series(mean_of_known(values, axis=0), detectors)
        return Effects(means, means_without_each_source(values, source_of)[0], alpha, bounds)

    def with_intervals(self) -> pd.DataFrame:
        """Return each detector's `mean`, `mean_low` and `mean_high`."""
        low, high = self._interval(self.means.to_numpy(), self.replicates).clip(*self.bounds)
        return pd.DataFrame({"mean": self.means, "mean_low": low, "mean_high": high})

    def differences(self, these: Iterable[str], those: Iterable[str]) -> pd.DataFrame:
        """Subtract those detectors' means from these, in pairs, into the columns `DIFFERENCE`."""
        pairs = np.array([self.means.index.get_indexer(list(side)) for side in (these, those)])
        means, parts = self.means.to_numpy(), []
        widest = self.bounds[1] - self.bounds[0]
        for a, b in np.array_split(pairs, max(ceil(pairs.shape[1] / _PAIRS_AT_ONCE), 1), axis=1):
            ends = self._interval(
                means[a] - means[b], self.replicates[:, a] - self.replicates[:, b]
            )
            parts.append(np.c_[means[a] - means[b], ends.T.clip(-widest, widest)])
        return pd.DataFrame(np.vstack(parts), columns=DIFFERENCE)

    def _interval(self, estimates: Floats, replicates: Floats) -> Floats:
        return jackknife_interval(estimates, replicates, self.alpha)


@dataclass(frozen=True, eq=False)
class EffectsOverRows(Effects):
    """Means on one dataset, with intervals from a jackknife over groups of its scored rows."""

    deciding_rows: int  # the distinct scored rows of the class that limits the metric's precision

    def _interval(self, estimates: Floats, replicates: Floats) -> Floats:
        # Near a perfect score the error comes from a few hard rows, which a sample may lack. So
        # it includes the weight of one further row.
        error = np.hypot(_jackknife_error(replicates), 1 / self.deciding_rows)
        return _t_interval(estimates, error, min(len(replicates), self.deciding_rows), self.alpha)
