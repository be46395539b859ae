"""PyOD's INNE with its loops over estimators taken in batches, to the last bit of every score.

Each matrix product has the shape that it has in PyOD, and each sum the same order.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from pyod.models.inne import INNE, MAX_INT, MIN_FLOAT
from sklearn.utils import check_array, check_random_state

from runner.arrays import Floats
from runner.detectors.in_worker.construction import replaced

_DISTANCES_AT_ONCE = 50_000  # which stay in the processor's cache


@contextmanager
def batched_inne() -> Iterator[None]:
    with replaced(INNE, "_fit", _fit), replaced(INNE, "_score_samples", _score_samples):
        yield


def _fit(self: Any, X: Floats) -> None:
    self._seeds = check_random_state(self.random_state).randint(MAX_INT, size=self.n_estimators)
    random, count = np.random.RandomState(0), self.max_samples_
    self._centroids = np.empty((self.n_estimators, count, X.shape[1]))
    self._centroids_radius, self._ratio = np.empty((2, self.n_estimators, count))
    for centres, seed in zip(self._centroids, self._seeds, strict=True):
        random.seed(seed)  # a new generator would take ten times as long
        centres[:] = X[random.choice(len(X), count, replace=False)]
    for batch in _batches(self.n_estimators, count**2):
        centres = self._centroids[batch]
        norms = _squared_norms(centres)
        distances = -2 * (centres @ centres.transpose(0, 2, 1)) + norms[:, :, None] + norms[:, None]
        distances = np.where(np.eye(count, dtype=bool), np.inf, distances.clip(0))
        radii = self._centroids_radius[batch] = distances.min(axis=2)
        neighbours_radii = np.take_along_axis(radii, distances.argmin(axis=2), axis=1)
        self._ratio[batch] = 1 - (neighbours_radii + MIN_FLOAT) / (radii + MIN_FLOAT)


def _score_samples(self: Any, X: Floats) -> Floats:
    """Give each row the ratio of the smallest sphere that covers it, or else 1, and average."""
    X, radii, count = check_array(X), self._centroids_radius, self.max_samples_
    row_norms, norms = _squared_norms(X), _squared_norms(self._centroids)
    # The smallest sphere has the highest priority, and 0 stands for none.
    order = radii.argsort(axis=1, kind="stable")[:, ::-1]
    priorities = (1 + order.argsort(axis=1)).astype(np.min_scalar_type(count))
    ratios = np.c_[np.ones(len(order)), np.take_along_axis(self._ratio, order, axis=1)]
    scores = np.empty((self.n_estimators, len(X)))
    for batch in _batches(self.n_estimators, count * len(X)):
        products = X @ self._centroids[batch].transpose(0, 2, 1)
        distances = np.multiply(products.transpose(0, 2, 1), -2, order="C")
        distances += row_norms
        distances += norms[batch, :, None]
        smallest = ((distances <= radii[batch, :, None]) * priorities[batch, :, None]).max(axis=1)
        scores[batch] = np.take_along_axis(ratios[batch], smallest, axis=1)
    return np.asarray(-scores.mean(axis=0))


def _squared_norms(rows: Floats) -> Floats:
    return np.asarray(np.einsum("...j,...j->...", rows, rows))


def _batches(estimators: int, distances_of_each: int) -> list[slice]:
    step = max(_DISTANCES_AT_ONCE // distances_of_each, 1)
    return [slice(start, start + step) for start in range(0, estimators, step)]
