"""Our detector for training on inliers."""

from typing import Self

import numpy as np
from pyod.models.base import BaseDetector
from sklearn.utils import check_array, check_random_state

from runner.arrays import Floats
from runner.detectors.methods.own_members import Average, Mahalanobis, RareValues, RelativeDistance
from runner.detectors.methods.views import WithNormalScores


class Trio(BaseDetector):  # type: ignore[misc]
    """Average how surprising a row's relations, its single values and its neighbourhood are.

    The members and their constants were chosen on OddBench's design sets.
    """

    def __init__(self, contamination: float = 0.1, random_state: int | None = None) -> None:
        super().__init__(contamination=contamination)
        self.random_state = random_state

    def fit(self, X: Floats, y: None = None) -> Self:
        X = check_array(X, dtype=np.float64, ensure_min_samples=2)
        self._set_n_classes(y)
        self.view_ = WithNormalScores().fit(X)
        view, random = self.view_.transform(X), check_random_state(self.random_state)
        self.members_ = Average(
            [Mahalanobis(view, 1e-6, 256, random), RareValues(view, 4), RelativeDistance(view)]
        )
        self.decision_scores_ = self.members_.training_scores
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        return self.members_(self.view_.transform(check_array(X, dtype=np.float64)))
