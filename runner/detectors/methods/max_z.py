"""The largest absolute z-score: the rule on single columns that any method should beat."""

from typing import Self

import numpy as np
from pyod.models.base import BaseDetector
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array

from runner.arrays import Floats


class MaxZ(BaseDetector):  # type: ignore[misc]
    """Score a row by its farthest value, in standard deviations from the column's mean.

    A column that is constant in training counts in its own units.
    """

    def __init__(self, contamination: float = 0.1) -> None:
        super().__init__(contamination=contamination)

    def fit(self, X: Floats, y: None = None) -> Self:
        self._set_n_classes(y)
        self.scaler_ = StandardScaler().fit(check_array(X))
        self.decision_scores_ = self.decision_function(X)
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        return np.asarray(np.abs(self.scaler_.transform(check_array(X))).max(axis=1))
