"""The delete-a-group jackknife (Kott, 2001) over the scored rows of one dataset.

A row is in the same group in every fit, so detectors are compared on the same rows, and a row that
several seeds score is no further evidence.
"""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import cached_property, reduce

import numpy as np
import pandas as pd

import runner.metrics
from runner.arrays import Floats, Indices
from runner.metrics.confusion import Confusion, ConfusionMetric
from runner.metrics.ranking import Curve, Ranking, RankingMetric
from runner.results.fit_scores import ScoredRows
from runner.results.model import Results
from runner.status import Status

GROUPS = 20
# An extreme quantile and a maximum, whose intervals hold the truth too seldom.
_UNRELIABLE_METRICS = {"fpr_at_95_recall", "max_f1"}
# The metrics in which an outlier weighs no more than an inlier.
_DECIDED_BY_INLIERS = {"accuracy", "flagged_share", "fpr", "majority_accuracy", "specificity"}
# Under any other protocol, rows come in groups or in order, or may do so.
_PROTOCOLS_OF_SINGLE_ROWS = (
    "runner.protocols.drawn.",
    "runner.protocols.papers.",
    "runner.protocols.recorded.Given",
)


class Obstacle(Enum):
    """Why a metric has no interval on one dataset."""

    DEPENDENT_ROWS = auto()
    METRIC = auto()
    NO_SCORES = auto()


class Jackknife:
    """How each built-in headline metric changes when each group is left out, by detector."""

    def __init__(self, results: Results, rows: pd.DataFrame) -> None:
        self._results, self._rows = results, rows
        self._fits = rows[(rows["status"] == Status.OK) & rows["fit"].isin(list(results.scores))]
        splits = [results.scores[fit] for fit in self._fits.drop_duplicates(["seed", "fold"]).fit]
        inliers, outliers = (
            reduce(np.union1d, (s.rows[s.labels == label] for s in splits), np.arange(0))
            for label in (False, True)
        )
        self.inliers, self.outliers = len(inliers), len(outliers)
        # Each class is dealt out evenly.
        self._group_of = np.zeros(max(np.r_[0, inliers, outliers]) + 1, dtype=np.intp)
        for each in (inliers, outliers):
            self._group_of[each] = np.random.default_rng(0).permutation(len(each)) % GROUPS

    def obstacle(self, metric: str) -> Obstacle | None:
        if not self._results.experiment.protocol.target.startswith(_PROTOCOLS_OF_SINGLE_ROWS):
            return Obstacle.DEPENDENT_ROWS
        if metric not in self._functions:
            return Obstacle.METRIC
        return None if self.outliers and self.inliers else Obstacle.NO_SCORES

    def deciding_rows(self, metric: str) -> int:
        """Count the rows of the class of which one row can move the metric most."""
        return self.inliers if metric in _DECIDED_BY_INLIERS else min(self.inliers, self.outliers)

    @cached_property
    def _changes(self) -> dict[int, dict[str, Floats]]:
        fits = self._fits[["fit", "threshold"]].itertuples(index=False)
        return {fit: dict(self._of_fit(self._results.scores[fit], at)) for fit, at in fits}

    def changes(self, metric: str) -> pd.DataFrame:
        """Return groups by detectors, with NaN for a detector whose scores were not saved."""
        unknown = np.full(GROUPS, np.nan)
        by_row = [
            self._changes.get(fit, {}).get(metric, unknown) if ran else np.zeros(GROUPS)
            for fit, ran in zip(self._rows["fit"], self._rows["status"] == Status.OK, strict=True)
        ]
        by_detector = pd.DataFrame(by_row).groupby(self._rows["detector"].to_numpy())
        return by_detector.mean(skipna=False).T

    def _of_fit(self, scored: ScoredRows, threshold: float) -> Iterator[tuple[str, Floats]]:
        # A run of inliers needs no threshold inside it, which makes the curves short.
        ranking = Ranking(scored.labels, scored.scores)
        cuts = ranking.thresholds[ranking.ends_of_steps(np.flatnonzero(ranking.tied_outliers))]
        curves = [
            Curve(
                tp[tp + fp > 0].cumsum(), fp[tp + fp > 0].cumsum(), self._results.experiment.top_n
            )
            for fp, tp in self._counts(scored, np.searchsorted(-cuts, -scored.scores), len(cuts))
        ]
        flags = (scored.scores > threshold).astype(np.intp)
        # As Python's integers, whose products cannot overflow.
        tables = self._counts(scored, flags, 2).tolist()
        counts = [Confusion(tp, fp, fn, tn) for (tn, fp), (fn, tp) in tables]
        for name, function in self._functions.items():
            if isinstance(function, ConfusionMetric):
                values = np.array(list(map(function.of_confusion, counts)))
            else:
                values = np.array(
                    [function.of_curve(c) if c.has_both_classes else np.nan for c in curves]
                )
            yield name, np.nan_to_num(values[1:] - values[0])

    def _counts(self, scored: ScoredRows, bins: Indices, size: int) -> Indices:
        """Count the rows by label and bin: first all of them, and then without each group."""
        shape = (GROUPS, 2, size)
        cells = np.ravel_multi_index((self._group_of[scored.rows], scored.labels, bins), shape)
        counts = np.bincount(cells, minlength=GROUPS * 2 * size).reshape(shape)
        return np.asarray(counts.sum(axis=0) - np.pad(counts, ((1, 0), (0, 0), (0, 0))))

    @property
    def _functions(self) -> Mapping[str, ConfusionMetric | RankingMetric]:
        """The built-in metrics alone, as a report runs no code that saved results name."""
        cards = self._results.metrics
        return {
            name: getattr(runner.metrics, name)
            for name in self._results.experiment.metrics
            if cards[name].target.startswith("runner.metrics.") and hasattr(runner.metrics, name)
            if name not in _UNRELIABLE_METRICS
        }
