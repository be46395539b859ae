"""Who beats whom on one metric in one scenario."""

from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from runner.analysis import significance
from runner.analysis.effects import percentile_interval, resampled_means, sums_by_source
from runner.analysis.elo import elo_ratings
from runner.analysis.matrix import DIGITS, MetricMatrix, mean_of_known
from runner.arrays import Flags, Floats, Indices
from runner.config.settings import SignificanceSettings

_MANY_DETECTORS, _FEWER_RESAMPLES = 100, 400


class _AverageRanks:
    """The detectors' average ranks over the rows of `merit`, each of which has a source."""

    def __init__(self, merit: Floats, source_of: Indices) -> None:
        self._ranks, self._source_of = ranks_within_datasets(merit), source_of
        self.means = mean_of_known(self._ranks, axis=0)

    @cached_property
    def resamples(self) -> tuple[Floats, Indices]:
        return resampled_means(self._ranks, self._source_of)


class Verdict:
    """Ranks, ratings and counts of wins over datasets, and significance tests over sources.

    Datasets of one source are not independent, so tests take one value for each source, the mean
    over its datasets, and intervals resample whole sources.
    """

    def __init__(self, matrix: MetricMatrix, settings: SignificanceSettings) -> None:
        self.detectors, self._merit, source_of = matrix.contest()
        sizes = np.bincount(source_of)
        self._source_merit = sums_by_source(self._merit, source_of) / sizes[:, None]
        self._over_datasets = _AverageRanks(self._merit, source_of)
        self._over_sources = _AverageRanks(self._source_merit, np.arange(len(sizes)))
        self.datasets, self.sources = len(source_of), len(sizes)
        self.missing_fits = matrix.missing_fits
        self._settings = settings

    @property
    def testable(self) -> bool:
        return self.sources > 1 and len(self.detectors) > 1

    @property
    def shares_sources(self) -> bool:
        return self.sources < self.datasets

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """The average ranks, best first. `win_rate` is the share of duels won, ties as half."""
        table, rivals = self._rank_table(self._over_datasets), len(self.detectors) - 1
        won = rivals + 1 - table["average_rank"]
        return table.assign(win_rate=won / rivals if rivals > 0 else np.nan)

    @cached_property
    def diagram_ranks(self) -> pd.DataFrame:
        """The ranks that a critical-difference diagram draws, best first.

        Nemenyi's critical difference measures ranks over sources, so its diagram draws those.
        """
        is_nemenyi = self._settings.posthoc == "nemenyi"
        return self._rank_table(self._over_sources if is_nemenyi else self._over_datasets)

    @cached_property
    def ratings(self) -> pd.Series:
        """Each detector's Elo rating."""
        ratings = self._rated(self._over_datasets.means[None], np.r_[self.datasets])
        return pd.Series(ratings[0], self.detectors)

    @cached_property
    def elo(self) -> pd.DataFrame:
        """The ratings, with intervals from the same resamples as those of the ranks."""
        ranks, datasets = self._over_datasets.resamples
        # A fit's time grows with the cube of the number of detectors.
        kept = len(ranks) if len(self.detectors) <= _MANY_DETECTORS else _FEWER_RESAMPLES
        rated = self._rated(ranks[:kept], datasets[:kept])
        low, high = percentile_interval(rated, self._settings.alpha)
        return pd.DataFrame({"elo": self.ratings, "elo_low": low, "elo_high": high})

    def _rated(self, average_ranks: Floats, datasets: Indices) -> Floats:
        if self.datasets and len(self.detectors) > 1 and len(average_ranks):
            return elo_ratings(average_ranks, datasets)
        return np.full(average_ranks.shape, np.nan)

    def _rank_table(self, ranks: _AverageRanks) -> pd.DataFrame:
        low, high = percentile_interval(ranks.resamples[0], self._settings.alpha)
        table = pd.DataFrame(
            {
                "detector": pd.Series(self.detectors, dtype="str"),
                "average_rank": ranks.means,
                "rank_low": low,
                "rank_high": high,
            }
        )
        return table.sort_values("average_rank", kind="stable", ignore_index=True)

    @cached_property
    def average_ranks(self) -> dict[str, float]:
        return dict(zip(self.ranks["detector"], self.ranks["average_rank"], strict=True))

    @cached_property
    def friedman(self) -> significance.Friedman | None:
        return significance.friedman(self._source_merit)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every pair once, with the one verdict that all tables, marks and diagrams show.

        Holm's correction is over all pairs, but for the baseline's, which were planned beforehand
        and are corrected for their own number.
        """
        names = list(combinations(self.detectors, 2))
        a, b = np.triu_indices(len(self.detectors), 1)
        by_dataset, by_source = (
            (merit[:, a] - merit[:, b]).T.round(DIGITS)
            for merit in (self._merit, self._source_merit)
        )
        p_values = significance.wilcoxon(by_source)
        p_holm = significance.holm(p_values)
        planned = np.array([self._settings.baseline in pair for pair in names], dtype=bool)
        p_holm[planned] = significance.holm(p_values[planned])
        pairs = pd.DataFrame(names, columns=["detector_a", "detector_b"]).assign(
            wins=(by_dataset > 0).sum(axis=1),
            ties=(by_dataset == 0).sum(axis=1),
            losses=(by_dataset < 0).sum(axis=1),
            p_value=p_values,
            p_holm=p_holm,
        )
        if self._settings.posthoc == "nemenyi":
            lead = self._over_sources.means[b] - self._over_sources.means[a]
            deciding = significance.nemenyi(lead, len(self.detectors), self.sources)
            pairs["p_nemenyi"] = deciding
        else:
            lead, deciding = significance.signed_ranks(by_source).sum(axis=1), p_holm
        return pairs.assign(significant=deciding < self._settings.alpha, direction=np.sign(lead))

    def against(self, detector: str | None) -> pd.DataFrame:
        """Return the pairs that hold the detector, each turned to have it as `detector_b`."""
        pairs = self.pairs
        swapped = {"detector_a": "detector_b", "wins": "losses"}
        turned = pairs[pairs["detector_a"] == detector]
        turned = turned.rename(columns=swapped | {new: old for old, new in swapped.items()})
        turned["direction"] *= -1
        return pd.concat([pairs[pairs["detector_b"] == detector], turned], ignore_index=True)

    def outcomes(self, detector: str | None) -> dict[str, int]:
        """Map each rival to 1 if significantly better than the detector, -1 if worse, else 0."""
        duels = self.against(detector)
        signs = (duels["direction"] * duels["significant"]).astype(int)
        return dict(zip(duels["detector_a"], signs, strict=True))

    @property
    def tests_and_sources_needed(self) -> tuple[int, int]:
        """The number of Wilcoxon's tests, and the fewest sources with which one can succeed."""
        count, needed = len(self.detectors), 2
        tests = count - 1 if self._settings.baseline else comb(count, 2)
        # Winning on all of n sources gives p = 2 / 2**n, which Holm multiplies by the tests.
        while tests * 2 / 2**needed >= self._settings.alpha:
            needed += 1
        return tests, needed

    @cached_property
    def differ(self) -> Flags:
        """Which pairs differ significantly, with rows and columns ordered as `diagram_ranks`."""
        order, pairs = pd.Index(self.diagram_ranks["detector"]), self.pairs.query("significant")
        differ = np.zeros((len(order), len(order)), dtype=bool)
        differ[order.get_indexer(pairs["detector_a"]), order.get_indexer(pairs["detector_b"])] = (
            True
        )
        return differ | differ.T

    @property
    def critical_difference(self) -> float | None:
        if self._settings.posthoc != "nemenyi" or not self.testable:
            return None
        alpha = self._settings.alpha
        return significance.critical_difference(len(self.detectors), self.sources, alpha)


def ranks_within_datasets(merit: Floats) -> Floats:
    """Rank each row, with 1 for the highest merit. Ties share their mean rank."""
    return np.asarray(rankdata(-merit.round(DIGITS), axis=1), dtype=float) if merit.size else merit
