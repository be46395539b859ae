"""Every metric at once, for scores made elsewhere."""

from __future__ import annotations  # so that help() shows ArrayLike by its name

import warnings
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from runner.arrays import Floats
from runner.config.catalog import Catalog
from runner.errors import UserError
from runner.metrics.arguments import checked_flags, checked_scores
from runner.metrics.metric import MetricSet
from runner.metrics.ranking import UndefinedMetricWarning, checked_ranking
from runner.metrics.thresholds import contamination_threshold
from runner.status import Remark


def evaluate(
    y_true: ArrayLike,
    y_score: ArrayLike,
    contamination: float | Literal["oracle"] = 0.1,
    *,
    train_score: ArrayLike | None = None,
    top_n: int | None = None,
) -> dict[str, float]:
    """Compute every metric of results.csv, with the threshold and the four counts.

    Args:
        y_true: 1 for an outlier and 0 for an inlier.
        y_score: Higher is more outlying. Two distinct values are flags, not scores: they get the
            threshold metrics, NaN for the ranking metrics, and an `UndefinedMetricWarning`.
        contamination: The share to flag, or "oracle" for the true share.
        train_score: The scores that set the threshold; `y_score` by default.
        top_n: N of rank-power and precision at N; the number of outliers by default.
    """
    labels = checked_flags(y_true, "y_true")
    scores = checked_scores(y_score, "y_score", length=len(labels))
    reference = scores if train_score is None else checked_scores(train_score, "train_score")
    if contamination == "oracle":
        contamination = float(labels.mean())
    elif isinstance(contamination, str) or not 0 < contamination <= 0.5:
        raise UserError(f"contamination must be in (0, 0.5] or 'oracle', not {contamination!r}.")

    metrics = MetricSet(Catalog().metric_cards())
    if (threshold := threshold_of_flags(scores)) is not None:
        message = f"y_score has {Remark.FLAGS_NOT_SCORES.message}"
        warnings.warn(message, UndefinedMetricWarning, stacklevel=2)
        ranked = dict.fromkeys(metrics.of_scores, np.nan)
    else:
        threshold = contamination_threshold(reference, float(contamination))
        ranked = metrics.of_ranking(checked_ranking(labels, scores, top_n))
    return {"threshold": threshold} | metrics.at_threshold(labels, scores > threshold) | ranked


def threshold_of_flags(scores: Floats) -> float | None:
    """The lower of two distinct values; None for real scores."""
    distinct = np.unique(scores).tolist()
    if distinct == [-1, 1]:
        raise UserError(
            "-1/1 flags mean opposite things in different tools; write 1 for flagged and 0 for not"
        )
    return distinct[0] if len(distinct) == 2 else None
