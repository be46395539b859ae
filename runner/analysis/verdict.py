"""Who beats whom on one metric in one scenario."""

from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from runner.analysis import significance
from runner.analysis.effects import jackknife_interval, means_by_source, means_without_each_source
from runner.analysis.elo import elo_ratings
from runner.analysis.matrix import DIGITS, MetricMatrix, mean_of_known
from runner.arrays import Flags, Floats, Indices
from runner.config.settings import SignificanceSettings


class Verdict:
    """Ranks, ratings and counts of wins over datasets, and significance tests over sources.

    Datasets of one source are not independent, so tests take one value for each source, the mean
    over its datasets, and intervals leave out whole sources.
    """

    def __init__(self, matrix: MetricMatrix, settings: SignificanceSettings) -> None:
        self.detectors, self._merit, self._source_of = matrix.contest()
        self._source_merit = means_by_source(self._merit, self._source_of)
        self._ranks = ranks_within_datasets(self._merit)
        self.datasets, self.sources = len(self._merit), len(self._source_merit)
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
        table, rivals = self._rank_table(self._ranks, self._source_of), len(self.detectors) - 1
        won = rivals + 1 - table["average_rank"]
        return table.assign(win_rate=won / rivals if rivals > 0 else np.nan)

    @cached_property
    def diagram_ranks(self) -> pd.DataFrame:
        """The ranks that a critical-difference diagram draws, best first.

        Nemenyi's critical difference measures ranks over sources, so its diagram draws those.
        """
        if self._settings.posthoc != "nemenyi":
            return self.ranks
        return self._rank_table(ranks_within_datasets(self._source_merit), np.arange(self.sources))

    @cached_property
    def ratings(self) -> pd.Series:
        """Each detector's Elo rating."""
        ratings = self._rated(mean_of_known(self._ranks, axis=0)[None], np.r_[self.datasets])
        return pd.Series(ratings[0], self.detectors)

    @cached_property
    def elo(self) -> pd.DataFrame:
        """The ratings, with their intervals."""
        replicates = self._rated(*means_without_each_source(self._ranks, self._source_of))
        low, high = jackknife_interval(self.ratings.to_numpy(), replicates, self._settings.alpha)
        return pd.DataFrame({"elo": self.ratings, "elo_low": low, "elo_high": high})

    def _rated(self, average_ranks: Floats, datasets: Indices) -> Floats:
        if self.datasets and len(self.detectors) > 1 and len(average_ranks):
            return elo_ratings(average_ranks, datasets)
        return np.full(average_ranks.shape, np.nan)

    def _rank_table(self, ranks: Floats, source_of: Indices) -> pd.DataFrame:
        average = mean_of_known(ranks, axis=0)
        replicates, _ = means_without_each_source(ranks, source_of)
        ends = jackknife_interval(average, replicates, self._settings.alpha)
        low, high = ends.clip(1, len(self.detectors))
        table = pd.DataFrame({"detector": pd.Series(self.detectors, dtype="str")})
        table = table.assign(average_rank=average, rank_low=low, rank_high=high)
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
        pairs = pd.DataFrame(names, columns=["detector_a", "detector_b"])
        pairs = pairs.join(duels(by_dataset, by_source))
        planned = np.array([self._settings.baseline in pair for pair in names], dtype=bool)
        pairs.loc[planned, "p_holm"] = significance.holm(pairs["p_value"].to_numpy()[planned])
        if self._settings.posthoc == "nemenyi":
            over_sources = mean_of_known(ranks_within_datasets(self._source_merit), axis=0)
            lead = over_sources[b] - over_sources[a]
            deciding = significance.nemenyi(lead, len(self.detectors), self.sources)
            pairs["p_nemenyi"] = deciding
        else:
            lead, deciding = significance.signed_ranks(by_source).sum(axis=1), pairs["p_holm"]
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
        pairs = self.against(detector)
        signs = (pairs["direction"] * pairs["significant"]).astype(int)
        return dict(zip(pairs["detector_a"], signs, strict=True))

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
        a, b = (order.get_indexer(pairs[side]) for side in ("detector_a", "detector_b"))
        differ[a, b] = True
        return differ | differ.T

    @property
    def critical_difference(self) -> float | None:
        if self._settings.posthoc != "nemenyi" or not self.testable:
            return None
        alpha = self._settings.alpha
        return significance.critical_difference(len(self.detectors), self.sources, alpha)


def duels(by_dataset: Floats, by_source: Floats) -> pd.DataFrame:
    """Count wins, ties and losses in each row of leads by dataset, and test those by source."""
    p_values = significance.wilcoxon(by_source)
    return pd.DataFrame().assign(
        wins=(by_dataset > 0).sum(axis=1),
        ties=(by_dataset == 0).sum(axis=1),
        losses=(by_dataset < 0).sum(axis=1),
        p_value=p_values,
        p_holm=significance.holm(p_values),
    )


def ranks_within_datasets(merit: Floats) -> Floats:
    """Rank each row, with 1 for the highest merit. Ties share their mean rank."""
    return np.asarray(rankdata(-merit.round(DIGITS), axis=1), dtype=float) if merit.size else merit
