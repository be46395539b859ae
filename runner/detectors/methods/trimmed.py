"""Our detector for training rows that hold outliers."""

from math import ceil
from typing import Self

import numpy as np
from pyod.models.base import BaseDetector
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_array, check_random_state

from runner.arrays import Floats
from runner.detectors.methods import members
from runner.detectors.methods.views import WithNormalScores

_SCREENING_ROWS, _NEIGHBOUR_ROWS = 256, 1000  # samples, which keep the time linear in the rows
_RIDGE = 0.05


class Trimmed(BaseDetector):  # type: ignore[misc]
    """Set the most remote `share` of the training rows aside, and average four members on the rest.

    A row's remoteness is the radius that holds that `share` of a sample. So a group of outliers
    that is clearly smaller cannot hide its own rows, however tight it is. The members
    and their constants were chosen on OddBench's design sets.
    """

    def __init__(
        self, share: float = 0.15, contamination: float = 0.1, random_state: int | None = None
    ) -> None:
        super().__init__(contamination=contamination)
        self.share, self.random_state = share, random_state

    def fit(self, X: Floats, y: None = None) -> Self:
        if not 0 < self.share <= 0.5:
            raise ValueError(f"share must be above 0 and at most 0.5, not {self.share}")
        X = check_array(X, dtype=np.float64, ensure_min_samples=3)
        self._set_n_classes(y)
        self.view_ = WithNormalScores().fit(X)
        view, random = self.view_.transform(X), check_random_state(self.random_state)

        order = random.permutation(len(X))
        sample = view[order[:_SCREENING_ROWS]]
        search = NearestNeighbors(n_neighbors=ceil(self.share * len(sample)), algorithm="brute")
        search.fit(sample)
        parts = np.array_split(view, ceil(len(X) / 10_000))  # which bound the memory
        remoteness = np.concatenate([search.kneighbors(part)[0][:, -1] for part in parts])
        is_kept = remoteness <= np.quantile(remoteness, 1 - self.share)

        rest = view[kept := order[is_kept[order]]]
        self.members_ = members.Average(
            [
                members.Mahalanobis(rest, _RIDGE, 0, random),
                members.SampledDistance(rest, _RIDGE, _NEIGHBOUR_ROWS),
                members.RareValues(rest, 2),
                members.Tails(rest),
            ]
        )
        self.decision_scores_ = np.empty(len(X))
        self.decision_scores_[kept] = self.members_.training_scores
        if not is_kept.all():
            self.decision_scores_[~is_kept] = self.members_(view[~is_kept])
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        return self.members_(self.view_.transform(check_array(X, dtype=np.float64)))
