"""Metrics of a ranking, all from one sort."""

import warnings
from collections.abc import Callable
from functools import cached_property
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from runner.arrays import Flags, Floats, Indices
from runner.errors import UserError
from runner.metrics.arguments import checked_flags, checked_scores
from runner.status import Remark

_PARTIAL_FPR = 0.1
_KEPT_RECALLS = np.linspace(0, 1, 81)


class UndefinedMetricWarning(UserWarning):
    """The input cannot give a metric, which is therefore NaN."""


class Curve:
    """The outliers (`tp`) and inliers (`fp`) that falling thresholds flag. The last flags all."""

    def __init__(self, tp: Indices, fp: Indices, top_n: int | None = None) -> None:
        self.tp, self.fp, self.flagged = tp, fp, tp + fp
        self.outliers, self.inliers = int(tp[-1]), int(fp[-1])
        self.outlier_share = self.outliers / (self.outliers + self.inliers)
        self.n = min(top_n or self.outliers, self.outliers + self.inliers)

    @property
    def has_both_classes(self) -> bool:
        return self.outliers > 0 and self.inliers > 0

    @cached_property
    def tied_rows(self) -> Indices:
        """How many rows each threshold adds."""
        return np.asarray(np.diff(self.flagged, prepend=0))

    @cached_property
    def tied_outliers(self) -> Indices:
        return np.asarray(np.diff(self.tp, prepend=0))

    def first_reaching(self, recalls: Floats) -> Indices:
        """Find the first threshold that flags an outlier and reaches each of these recalls."""
        return np.searchsorted(self.tp, np.maximum(recalls * self.outliers - 1e-9, 0.5))

    def ends_of_steps(self, thresholds: Indices) -> Indices:
        """List these thresholds, the one before each, and the last of all."""
        last = len(self.tp) - 1
        return np.unique(np.concatenate([thresholds - 1, thresholds, [last]]).clip(0, last))

    def compact(self) -> "Curve":
        """Keep only the steps that first reach each of 81 evenly spaced recalls."""
        kept = self.ends_of_steps(self.first_reaching(_KEPT_RECALLS))
        return Curve(self.tp[kept], self.fp[kept])


class Ranking(Curve):
    """Rows grouped by distinct score, highest first, so that row order cannot matter.

    `tp[i]` and `fp[i]` count the outliers and inliers that score at least `thresholds[i]`.
    """

    def __init__(self, labels: Flags, scores: Floats, top_n: int | None = None) -> None:
        self.labels, self.scores = labels, scores
        order = np.argsort(scores)[::-1]
        descending = scores[order]
        ends = np.append(np.flatnonzero(descending[1:] != descending[:-1]), len(scores) - 1)
        self.thresholds: Floats = descending[ends]
        tp = np.cumsum(labels[order], dtype=np.int64)[ends]
        super().__init__(tp, ends + 1 - tp, top_n)


class RankingMetric:
    """A function of a `Curve`, which users call as `metric(y_true, y_score)`."""

    def __init__(self, of_curve: Callable[[Curve], float]) -> None:
        self.of_curve = of_curve
        self.__name__, self.__doc__ = of_curve.__name__, of_curve.__doc__

    def __call__(self, y_true: ArrayLike, y_score: ArrayLike, *, top_n: int | None = None) -> float:
        ranking = checked_ranking(y_true, y_score, top_n)
        return float(self.of_curve(ranking)) if ranking.has_both_classes else np.nan


@RankingMetric
def roc_auc(curve: Curve) -> float:
    """Area under the ROC curve. Tied scores count half."""
    tied_inliers = curve.tied_rows - curve.tied_outliers
    pairs_won = np.sum(tied_inliers * (curve.tp - curve.tied_outliers / 2))
    return float(pairs_won / (curve.outliers * curve.inliers))


@RankingMetric
def pr_auc(curve: Curve) -> float:
    """Average precision: step-wise, with no interpolation."""
    return float(np.sum(curve.tied_outliers * (curve.tp / curve.flagged)) / curve.outliers)


@RankingMetric
def rank_power(curve: Curve) -> float:
    """n(n+1) / (2 * sum of ranks), over the n outliers ranked within the top N.

    Rank 1 is the highest score, and tied scores share their mean rank. N is the number of
    outliers, unless `top_n` sets it. This says how high the found outliers stand, not how many
    were found, so read it beside `precision_at_n`.
    """
    mean_rank = curve.flagged - (curve.tied_rows - 1) / 2
    found = np.where(mean_rank <= curve.n, curve.tied_outliers, 0)
    hits = int(found.sum())
    return float(hits * (hits + 1) / (2 * np.sum(found * mean_rank))) if hits else 0.0


@RankingMetric
def precision_at_n(curve: Curve) -> float:
    """Share of outliers in the top N. By default, papers' "F1 at the true number of outliers"."""
    # Interpolating across the tie at the cut shares its credit evenly.
    found = np.interp(curve.n, np.append(0, curve.flagged), np.append(0, curve.tp))
    return float(found / curve.n)


@RankingMetric
def max_f1(curve: Curve) -> float:
    """The best F1 over all thresholds. Choosing that threshold uses the labels."""
    return float(np.max(2 * curve.tp / (curve.flagged + curve.outliers)))


@RankingMetric
def adjusted_pr_auc(curve: Curve) -> float:
    """PR-AUC, rescaled so that chance is 0."""
    chance = curve.outlier_share
    return (pr_auc.of_curve(curve) - chance) / (1 - chance)


@RankingMetric
def adjusted_precision_at_n(curve: Curve) -> float:
    """Precision at N, rescaled so that chance is 0."""
    chance = curve.outlier_share
    return (precision_at_n.of_curve(curve) - chance) / (1 - chance)


@RankingMetric
def partial_auc(curve: Curve) -> float:
    """Area under the ROC curve up to a false-positive rate of 0.1.

    It is rescaled as McClish (1989) and scikit-learn do, so that chance is 0.5 and the best 1.
    """
    fpr, recall = (
        np.append(0, curve.fp) / curve.inliers,
        np.append(0, curve.tp) / curve.outliers,
    )
    within = fpr <= _PARTIAL_FPR
    area = np.trapezoid(
        np.append(recall[within], np.interp(_PARTIAL_FPR, fpr, recall)),
        np.append(fpr[within], _PARTIAL_FPR),
    )
    chance = _PARTIAL_FPR**2 / 2
    return float(0.5 + 0.5 * (area - chance) / (_PARTIAL_FPR - chance))


@RankingMetric
def fpr_at_95_recall(curve: Curve) -> float:
    """The false-positive rate at the highest threshold that flags at least 95% of the outliers."""
    return float(curve.fp[np.argmax(100 * curve.tp >= 95 * curve.outliers)] / curve.inliers)


def roc_points(y_true: ArrayLike, y_score: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """False-positive rate, true-positive rate and lowest flagged score, from (0, 0) on."""
    ranking = checked_ranking(y_true, y_score)
    return (
        np.append(0.0, ranking.fp) / (ranking.inliers or np.nan),
        np.append(0.0, ranking.tp) / (ranking.outliers or np.nan),
        np.append(np.inf, ranking.thresholds),
    )


def pr_points(y_true: ArrayLike, y_score: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Precision, recall and lowest flagged score, at each distinct score from the highest."""
    ranking = checked_ranking(y_true, y_score)
    found = ranking.tp.astype(np.float64)
    return found / ranking.flagged, found / (ranking.outliers or np.nan), ranking.thresholds


def checked_ranking(y_true: ArrayLike, y_score: ArrayLike, top_n: int | None = None) -> Ranking:
    """Rank a caller's arrays, and warn if they hold one class."""
    labels = checked_flags(y_true, "y_true")
    scores = checked_scores(y_score, "y_score", length=len(labels))
    if top_n is not None and not (isinstance(top_n, Integral) and top_n > 0):
        raise UserError(f"top_n must be a positive whole number, not {top_n!r}.")
    ranking = Ranking(labels, scores, top_n)
    if not ranking.has_both_classes:
        warnings.warn(Remark.ONE_CLASS.message, UndefinedMetricWarning, stacklevel=3)
    return ranking
