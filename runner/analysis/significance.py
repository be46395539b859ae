"""Tests after Demšar (2006). `merit` is independent sources by detectors; higher is better."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, permutations

import numpy as np
from scipy import stats

from runner.analysis.matrix import DIGITS
from runner.arrays import Flags, Floats, Indices

_EXACT_WILCOXON = 200  # sources that differ; its time grows with their cube
_APPROXIMATE_FRIEDMAN = 50  # sources without a tie of all, from which the F distribution is close
_MOST_ENUMERATED = 200_000  # combinations of rank sums, in one step
_SHUFFLES = 19_999


@dataclass(frozen=True)
class Friedman:
    chi_square: float
    f: float  # Iman and Davenport's statistic; infinite where every source gives the same order
    p_value: float
    method: str  # how the p-value was found


def friedman(merit: Floats) -> Friedman | None:
    """Run Friedman's test. Return None without three detectors, two sources and a difference."""
    merit = merit.round(DIGITS)
    sources, detectors = merit.shape
    if detectors < 3 or sources < 2 or (merit == merit[:, :1]).all():
        return None
    chi_square = float(stats.friedmanchisquare(*merit.T).statistic)
    rest = sources * (detectors - 1) - chi_square
    f = (sources - 1) * chi_square / rest if rest > 1e-9 else np.inf

    # Doubled, so that tied ranks are whole numbers too.
    ranks = (2 * stats.rankdata(merit[np.ptp(merit, axis=1) > 0], axis=1)).astype(np.intp)
    if (p_value := _enumerated(ranks)) is not None:
        return Friedman(chi_square, f, p_value, "exact")
    if len(ranks) < _APPROXIMATE_FRIEDMAN or np.isinf(f):
        return Friedman(chi_square, f, _shuffled(ranks), "by permutation")
    p_value = float(stats.f.sf(f, detectors - 1, (detectors - 1) * (sources - 1)))
    return Friedman(chi_square, f, p_value, "by Iman and Davenport's F")


def _enumerated(ranks: Indices) -> float | None:
    """Compute the exact p-value, by enumerating all orders within each source.

    Return None where they are too many. Sums are kept sorted, as their owners do not matter.
    """
    count, detectors = ranks.shape
    if detectors > 7 or count >= _APPROXIMATE_FRIEDMAN:
        return None
    sums, chances = np.sort(ranks[:1]), np.ones(1)
    for row in ranks[1:]:
        orders = np.array(sorted(set(permutations(row.tolist()))))
        if len(sums) * len(orders) > _MOST_ENUMERATED:
            return None
        reached = np.sort(sums[:, None] + orders).reshape(-1, detectors)
        codes = np.ravel_multi_index(
            tuple(reached.T[1:]), [2 * count * detectors + 1] * (detectors - 1)
        )
        _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
        sums = reached[firsts]
        chances = np.bincount(which, np.repeat(chances / len(orders), len(orders))).astype(float)
    return min(float(chances[_unevenness(sums) >= _unevenness(ranks.sum(axis=0))].sum()), 1.0)


def _shuffled(ranks: Indices) -> float:
    """Estimate the p-value from seeded random permutations."""
    generator = np.random.default_rng(0)
    detectors = ranks.shape[1]
    orders = generator.permuted(np.tile(np.arange(detectors), (_SHUFFLES, 1)), axis=1)
    sums = np.zeros_like(orders)
    for row in ranks:  # drawing from one stock of orders is several times as fast as shuffling
        sums += generator.permutation(row)[orders[generator.integers(_SHUFFLES, size=_SHUFFLES)]]
    as_uneven = np.count_nonzero(_unevenness(sums) >= _unevenness(ranks.sum(axis=0)))
    return float((as_uneven + 1) / (_SHUFFLES + 1))


def _unevenness(rank_sums: Indices) -> Indices:
    """Sum the squared rank sums, with which Friedman's statistic grows."""
    return np.asarray((rank_sums**2).sum(axis=-1))


def wilcoxon(differences: Floats) -> Floats:
    """Return the two-sided p-value of the signed-rank test for each row, dropping zeros."""
    if differences.shape[1] < 2:
        return np.full(len(differences), np.nan)
    p_values = []
    for row, ranks in zip(differences, signed_ranks(differences), strict=True):
        if np.count_nonzero(row) > _EXACT_WILCOXON:
            p_values.append(stats.wilcoxon(row, method="asymptotic").pvalue)
            continue
        doubled = (2 * ranks[row != 0]).astype(np.intp)
        lesser = min(doubled[doubled > 0].sum(), -doubled[doubled < 0].sum())
        unit = np.gcd.reduce(doubled) or 1  # 2 without ties, which halves the work
        at_most = _chance_of_at_most(tuple(np.sort(np.abs(doubled) // unit).tolist()))
        p_values.append(min(2 * at_most[lesser // unit], 1.0))
    return np.array(p_values, dtype=float)


@lru_cache(maxsize=64)
def _chance_of_at_most(ranks: tuple[int, ...]) -> Floats:
    """Return the lower half of the cumulative null distribution of these ranks' signed sum."""
    ways = np.zeros(sum(ranks) // 2 + 1)
    ways[0] = 1
    for rank, most in zip(ranks, accumulate(ranks), strict=True):
        reached = ways[rank : most + 1]
        reached += ways[: len(reached)].copy()
    return np.cumsum(ways / 2.0 ** len(ranks))


def signed_ranks(differences: Floats) -> Floats:
    """Rank the absolute values in each row, and restore their signs. Zeros get no rank."""
    if not differences.size:
        return differences
    zeros = (differences == 0).sum(axis=1, keepdims=True)
    return np.asarray((stats.rankdata(np.abs(differences), axis=1) - zeros) * np.sign(differences))


def holm(p_values: Floats) -> Floats:
    """Adjust p-values by Holm's step-down method."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def nemenyi(rank_gaps: Floats, detectors: int, sources: int) -> Floats:
    """Return Nemenyi's p-value of each gap between two average ranks."""
    if sources < 2 or detectors < 2:
        return np.full(len(rank_gaps), np.nan)
    ranges = np.abs(rank_gaps) / _rank_error(detectors, sources)
    return np.asarray(stats.studentized_range.sf(ranges, detectors, np.inf))


def critical_difference(detectors: int, sources: int, alpha: float) -> float:
    """Return the least gap in average rank that Nemenyi's test finds significant."""
    critical_range = float(stats.studentized_range.isf(alpha, detectors, np.inf))
    return critical_range * _rank_error(detectors, sources)


def _rank_error(detectors: int, sources: int) -> float:
    return float(np.sqrt(detectors * (detectors + 1) / (12 * sources)))


def runs_alike(differ: Flags) -> list[range] | None:
    """List the longest runs of neighbours in which no two `differ`, for detectors in rank order.

    Return None if some pair that does not differ is in no run, as tests need not follow the order.
    """
    runs: list[range] = []
    shares_a_run, end = np.zeros_like(differ), 0
    for first in range(len(differ)):
        while end < len(differ) and not differ[end, first:end].any():
            end += 1
        shares_a_run[first:end, first:end] = True
        if end - first > 1 and not (runs and runs[-1].stop == end):
            runs.append(range(first, end))
    return runs if (shares_a_run != differ).all() else None
