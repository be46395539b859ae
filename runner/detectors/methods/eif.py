"""The extended isolation forest (Hariri, Carrasco Kind and Brunner, 2021)."""

from dataclasses import dataclass
from math import ceil, log, log2
from typing import Self

import numpy as np
from pyod.models.base import BaseDetector
from sklearn.utils import check_array

from runner.arrays import Floats


@dataclass(eq=False, repr=False)
class ExtendedIsolationForest(BaseDetector):  # type: ignore[misc]
    """An isolation forest whose cuts have random slopes.

    A cut involves `extension_level + 1` columns: all of them by default, and one at level 0,
    which is the ordinary isolation forest. Scores lie between 0 and 1.
    """

    n_estimators: int = 100
    max_samples: int = 256
    extension_level: int | None = None
    contamination: float = 0.1
    random_state: int | None = None

    def __post_init__(self) -> None:
        super().__init__(self.contamination)

    def fit(self, X: Floats, y: None = None) -> Self:
        X = check_array(X, dtype=np.float64, ensure_min_samples=2)
        self._set_n_classes(y)
        n_rows, n_features = X.shape
        level = n_features - 1 if self.extension_level is None else self.extension_level
        if not 0 <= level < n_features:
            raise ValueError(f"extension_level must be from 0 to {n_features - 1}, not {level}")

        rng = np.random.default_rng(self.random_state)
        self.max_samples_ = min(self.max_samples, n_rows)
        height = ceil(log2(self.max_samples_))
        self.trees_ = [
            _grow_tree(rng.choice(X, self.max_samples_, replace=False), height, level + 1, rng)
            for _ in range(self.n_estimators)
        ]
        self.decision_scores_ = self.decision_function(X)
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        X = check_array(X, dtype=np.float64)
        mean_length = sum(tree.path_lengths(X) for tree in self.trees_) / len(self.trees_)
        return np.asarray(2 ** (-mean_length / _expected_path_length(self.max_samples_)))


@dataclass
class _Leaf:
    size: int

    def path_lengths(self, X: Floats) -> Floats:
        return np.full(len(X), _expected_path_length(self.size))


@dataclass
class _Cut:
    normal: Floats
    offset: float
    below: "_Cut | _Leaf"
    above: "_Cut | _Leaf"

    def path_lengths(self, X: Floats) -> Floats:
        is_below = X @ self.normal < self.offset
        lengths = np.ones(len(X))
        lengths[is_below] += self.below.path_lengths(X[is_below])
        lengths[~is_below] += self.above.path_lengths(X[~is_below])
        return lengths


def _grow_tree(X: Floats, height: int, n_columns: int, rng: np.random.Generator) -> _Cut | _Leaf:
    """Grow a tree at most `height` cuts deep, each cut involving `n_columns` columns."""
    if height == 0 or len(X) <= 1:
        return _Leaf(len(X))
    lowest, highest = X.min(axis=0), X.max(axis=0)
    varies = lowest < highest
    if not varies.any():
        return _Leaf(len(X))

    # A cut through none but constant columns would leave each row's side to rounding.
    columns = rng.permutation(X.shape[1])[:n_columns]
    while not varies[columns].any():
        columns = rng.permutation(X.shape[1])[:n_columns]
    normal = np.zeros(X.shape[1])
    normal[columns] = rng.standard_normal(n_columns)
    offset = float(rng.uniform(lowest, highest) @ normal)
    is_below = X @ normal < offset
    below = _grow_tree(X[is_below], height - 1, n_columns, rng)
    above = _grow_tree(X[~is_below], height - 1, n_columns, rng)
    return _Cut(normal, offset, below, above)


def _expected_path_length(size: int) -> float:
    """Return the mean number of further cuts that would isolate one of `size` rows."""
    if size <= 1:
        return 0.0
    if size == 2:
        return 1.0
    return 2 * (log(size - 1) + np.euler_gamma) - 2 * (size - 1) / size
