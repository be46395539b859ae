"""Who beats whom on one metric in one scenario."""

from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from runner.analysis import significance
from runner.analysis.elo import elo_ratings
from runner.analysis.matrix import DIGITS, MetricMatrix, mean_of_known
from runner.arrays import Floats
from runner.config.presentation import SignificanceSettings

RESAMPLES = 2000


class Verdict:
    def __init__(self, matrix: MetricMatrix, settings: SignificanceSettings) -> None:
        self.detectors, self.merit = matrix.contest()
        self.stand_ins = int(matrix.missing.sum())
        self.datasets = len(self.merit)
        self._settings = settings

    @property
    def testable(self) -> bool:
        return self.datasets > 1 and len(self.detectors) > 1

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Best first. `win_rate` is the share of its duels that each won, ties counting half."""
        average, rivals = self._rank_means, len(self.detectors) - 1
        low, high = self._interval(self._resampled_rank_means)
        table = pd.DataFrame(
            {
                "detector": self.detectors,
                "average_rank": average,
                "rank_low": low,
                "rank_high": high,
                "win_rate": (rivals + 1 - average) / rivals if rivals > 0 else np.nan,
            }
        )
        return table.sort_values("average_rank", kind="stable", ignore_index=True)

    @cached_property
    def elo(self) -> pd.DataFrame:
        """By detector, with an interval from the same resamples as that of its rank."""
        table = pd.DataFrame(np.nan, self.detectors, ["elo", "elo_low", "elo_high"])
        if self.datasets and len(self.detectors) > 1:
            means = np.vstack([self._rank_means, self._resampled_rank_means])
            ratings = elo_ratings(means, self.datasets)
            table[:] = np.c_[ratings[0], self._interval(ratings[1:]).T]
        return table

    @cached_property
    def _rank_means(self) -> Floats:
        return mean_of_known(ranks_within_datasets(self.merit), axis=0)

    @cached_property
    def _resampled_rank_means(self) -> Floats:
        """A row for each bootstrap sample of the datasets; none with fewer than two of them."""
        if self.datasets < 2:
            return np.empty((0, len(self.detectors)))
        shares = np.full(self.datasets, 1 / self.datasets)
        draws = np.random.default_rng(0).multinomial(self.datasets, shares, size=RESAMPLES)
        return draws @ ranks_within_datasets(self.merit) / self.datasets

    def _interval(self, resampled: Floats) -> Floats:
        """The lower and the upper ends of each detector's percentile interval."""
        if not len(resampled):
            return np.full((2, len(self.detectors)), np.nan)
        tail = self._settings.alpha / 2
        return np.asarray(np.quantile(resampled, [tail, 1 - tail], axis=0))

    @cached_property
    def average_ranks(self) -> dict[str, float]:
        return dict(zip(self.ranks["detector"], self.ranks["average_rank"], strict=True))

    @cached_property
    def friedman(self) -> significance.Friedman | None:
        return significance.friedman(self.merit)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every pair once, with the one verdict that all tables, marks and diagrams show.

        Holm's correction is over all pairs, but for the baseline's, which were planned beforehand
        and are corrected for their own number.
        """
        names = list(combinations(self.detectors, 2))
        a, b = ([self.detectors.index(pair[side]) for pair in names] for side in (0, 1))
        differences = (self.merit[:, a] - self.merit[:, b]).T.round(DIGITS)
        p_values = significance.wilcoxon(differences)
        p_holm = significance.holm(p_values)
        planned = np.array([self._settings.baseline in pair for pair in names], dtype=bool)
        p_holm[planned] = significance.holm(p_values[planned])
        pairs = pd.DataFrame(names, columns=["detector_a", "detector_b"]).assign(
            wins=(differences > 0).sum(axis=1),
            ties=(differences == 0).sum(axis=1),
            losses=(differences < 0).sum(axis=1),
            p_value=p_values,
            p_holm=p_holm,
        )
        if self._settings.posthoc == "nemenyi":
            ranks = np.array([self.average_ranks[name] for name in self.detectors])
            lead = ranks[b] - ranks[a]
            deciding = significance.nemenyi(lead, len(self.detectors), self.datasets)
            pairs["p_nemenyi"] = deciding
        else:
            lead, deciding = significance.signed_ranks(differences).sum(axis=1), p_holm
        return pairs.assign(significant=deciding < self._settings.alpha, direction=np.sign(lead))

    @cached_property
    def against_baseline(self) -> pd.DataFrame:
        """The pairs of the baseline, each turned so that it is `detector_b`."""
        pairs, baseline = self.pairs, self._settings.baseline
        swapped = {"detector_a": "detector_b", "wins": "losses"}
        turned = pairs[pairs["detector_a"] == baseline]
        turned = turned.rename(columns=swapped | {new: old for old, new in swapped.items()})
        turned["direction"] *= -1
        return pd.concat([pairs[pairs["detector_b"] == baseline], turned], ignore_index=True)

    @cached_property
    def groups(self) -> list[list[int]]:
        """The bars of a critical-difference diagram, as row numbers of `ranks`."""
        place = {name: at for at, name in enumerate(self.average_ranks)}
        differ = np.zeros((len(place), len(place)), dtype=bool)
        for pair in self.pairs[self.pairs["significant"]].itertuples():
            a, b = place[pair.detector_a], place[pair.detector_b]
            differ[a, b] = differ[b, a] = True
        return significance.groups_alike(differ)

    @property
    def critical_difference(self) -> float | None:
        if self._settings.posthoc != "nemenyi" or not self.testable:
            return None
        alpha = self._settings.alpha
        return significance.critical_difference(len(self.detectors), self.datasets, alpha)


def ranks_within_datasets(merit: Floats) -> Floats:
    """1 for the highest merit in each row; ties share their mean rank."""
    return np.asarray(rankdata(-merit.round(DIGITS), axis=1), dtype=float) if merit.size else merit
