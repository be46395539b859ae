"""Our detector for training rows that hold outliers."""

from math import ceil
from typing import Self

import numpy as np
from pyod.models.base import BaseDetector
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_array, check_random_state

from runner.arrays import Floats
from runner.detectors.methods.own_members import (
    Average,
    Mahalanobis,
    Member,
    RareValues,
    SampledDistance,
    Tails,
)
from runner.detectors.methods.surprise import Surprise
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

        # Or a few huge values would widen their column's scale, and so look less far out.
        self.view_.standardise_by(X[kept := order[is_kept[order]]])
        view[:, : X.shape[1]] = self.view_.scaler.transform(X)
        rest, aside = view[kept], view[~is_kept]
        members: list[Member] = [
            Mahalanobis(rest, _RIDGE, 0, random),
            SampledDistance(rest, _RIDGE, _NEIGHBOUR_ROWS),
            RareValues(rest, 2),
            Tails(rest),
        ]
        self.members_ = Average(members, [_AmongAllRows(member, aside) for member in members])
        self.decision_scores_ = np.empty(len(X))
        self.decision_scores_[kept] = self.members_.training_scores
        if len(aside):
            self.decision_scores_[~is_kept] = self.members_(aside)
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        return self.members_(self.view_.transform(check_array(X, dtype=np.float64)))


class _AmongAllRows(Surprise):
    """A score's surprise among all training rows, plus how far it lies beyond the kept ones.

    By the kept rows alone, each row of a small category that was set aside would be a record.
    """

    def __init__(self, member: Member, aside: Floats) -> None:
        super().__init__(np.r_[member.training_scores, member(aside) if len(aside) else []])
        self.kept = Surprise(member.training_scores)

    def __call__(self, scores: Floats) -> Floats:
        return np.asarray(super().__call__(scores) + self.kept.beyond(scores))
