"""PyOD's MCD, with scores that rounding does not decide."""

import warnings
from math import ceil
from typing import Self

import numpy as np
from pyod.models.mcd import MCD
from scipy.linalg import pinvh
from sklearn.covariance import MinCovDet
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import validate_data

from runner.arrays import Floats
from runner.detectors.methods.mcd_search import RIDGE, tightest_rows

# A deviation this much smaller than the largest one is taken for rounding.
NEGLIGIBLE = 1e-9


class RegularisedMCD(MCD):  # type: ignore[misc]
    """Add a small ridge to every covariance matrix in the search for the tightest half.

    Where half of the rows lie in a hyperplane, as with discrete or collinear columns, their
    determinant is zero, and PyOD picks among such halves by its rounding error. The ridge is the
    idea of Boudt, Rousseeuw, Vanduffel and Verdonck (2020), kept so small that a regular
    covariance hardly feels it. As in PyOD, a distance ignores the directions without variance.

    `location_` and `covariance_` describe the columns as divided by `spreads_`.
    """

    def fit(self, X: Floats, y: None = None) -> Self:
        X = check_array(X, dtype=np.float64)
        self._set_n_classes(y)
        self.spreads_ = _spreads(X)  # the ridge is in units of these
        self.detector_ = _RidgeMinCovDet(
            store_precision=self.store_precision,
            assume_centered=self.assume_centered,
            support_fraction=self.support_fraction,
            random_state=self.random_state,
        ).fit(self._rescaled(X))
        self.decision_scores_ = self.decision_function(X)
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        return np.asarray(self.detector_.mahalanobis(self._rescaled(check_array(X))))

    def _rescaled(self, X: Floats) -> Floats:
        rescaled = X / self.spreads_
        if X.shape[1] == 1:  # as in earlier releases, whose scores this keeps
            return np.hstack([rescaled, np.zeros_like(rescaled)])
        return rescaled


class _RidgeMinCovDet(MinCovDet):  # type: ignore[misc]
    def fit(self, X: Floats, y: None = None) -> Self:
        self._validate_params()
        X = validate_data(self, X, ensure_min_samples=2)
        rows, columns = X.shape
        if np.linalg.matrix_rank(X.T @ X, tol=1e-8, hermitian=True) < columns:
            message = "The covariance matrix associated to your dataset is not full rank"
            warnings.warn(message, stacklevel=2)
        size = min(ceil((rows + columns + 1) / 2), rows)
        if self.support_fraction is not None:
            size = int(self.support_fraction * rows)
        support = tightest_rows(X, size, check_random_state(self.random_state))
        self.raw_support_ = self.support_ = np.isin(np.arange(rows), support)
        self.raw_location_ = np.zeros(columns) if self.assume_centered else X[support].mean(axis=0)
        self.raw_covariance_ = self._nonrobust_covariance(X[support], self.assume_centered)
        self.correct_covariance(X)
        self.reweight_covariance(X)
        return self

    # scikit-learn calls this in the final reweighting.
    @staticmethod
    def _nonrobust_covariance(X: Floats, assume_centered: bool = False) -> Floats:
        if not assume_centered:
            X = X - X.mean(axis=0)
        return X.T @ X / len(X) + RIDGE * np.eye(X.shape[1])

    def correct_covariance(self, data: Floats) -> Floats:
        # By the search's own distances, the reweighting would drop every row off the hyperplane.
        centred = data - self.raw_location_
        self.dist_ = np.sum(centred @ _pseudo_inverse(self.raw_covariance_) * centred, axis=1)
        return np.asarray(super().correct_covariance(data))

    def get_precision(self) -> Floats:
        return _pseudo_inverse(self.covariance_)


def _pseudo_inverse(covariance: Floats) -> Floats:
    """Invert, ignoring the directions that have little more variance than the ridge gave them."""
    return np.asarray(pinvh(covariance, atol=10 * RIDGE))


def _spreads(X: Floats) -> Floats:
    """Return each column's median of the non-zero absolute deviations, or 1 if it has none."""
    deviations = np.abs(X - np.median(X, axis=0))
    spreads = np.ones(X.shape[1])
    for index in np.flatnonzero(deviations.max(axis=0) > NEGLIGIBLE * deviations.max()):
        column = deviations[:, index]
        spreads[index] = np.median(column[column > NEGLIGIBLE * column.max()])
    return spreads
