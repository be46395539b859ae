"""PyOD's and scikit-learn's detectors behind one interface, in which higher is more outlying."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pyod.models.base import BaseDetector
from sklearn.base import BaseEstimator, OutlierMixin, is_outlier_detector
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import Pipeline

from runner.arrays import Floats


class UnusableScores(Exception):
    pass


class Scorer:
    def __init__(self, detector: Any, convention: str | None) -> None:
        self.detector = detector
        self.core = detector[-1] if isinstance(detector, Pipeline) else detector
        self.is_sklearn = convention == "sklearn" if convention else _follows_sklearn(self.core)
        if isinstance(self.core, LocalOutlierFactor):
            self.core.set_params(novelty=True)  # or it refuses to score new rows

    def fit(self, X: Floats) -> None:
        self.detector.fit(X)

    def training_scores(self, rows: int, training_rows: Callable[[], Floats]) -> Floats:
        """Rescoring makes a row its own neighbour, so it is only for a detector that keeps none."""
        if isinstance(self.core, LocalOutlierFactor):
            return _checked(self.core.offset_ - self.core.negative_outlier_factor_, rows)
        if (kept := getattr(self.core, "decision_scores_", None)) is not None:
            return _checked(kept, rows) * (-1 if self.is_sklearn else 1)
        return self.scores(training_rows())

    def scores(self, X: Floats) -> Floats:
        if hasattr(self.detector, "decision_function"):
            scores = _checked(self.detector.decision_function(X), len(X))
        else:
            scores = _checked(self.detector.score_samples(X), len(X))
        return -scores if self.is_sklearn else scores


def _follows_sklearn(detector: Any) -> bool:
    # PyOD tags its detectors as scikit-learn's outlier detectors, though their sign is opposite.
    if isinstance(detector, BaseDetector):
        return False
    if isinstance(detector, OutlierMixin) or not hasattr(detector, "decision_function"):
        return True
    return isinstance(detector, BaseEstimator) and bool(is_outlier_detector(detector))


def _checked(values: Any, rows: int) -> Floats:
    if values is None:
        raise UnusableScores("the detector returned None, not scores")
    scores = np.array(values, dtype=np.float64)
    if scores.shape not in ((rows,), (rows, 1)):
        raise UnusableScores(f"scores of shape {scores.shape} for {rows} rows")
    if bad := int(np.count_nonzero(~np.isfinite(scores))):
        raise UnusableScores(f"non-finite scores (NaN or infinite) on {bad} of {rows} rows")
    return scores.ravel()
