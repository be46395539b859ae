"""The ways in which a member of an ensemble may see the columns."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.special import ndtri
from sklearn import preprocessing

from runner.arrays import Floats
from runner.detectors.methods.surprise import count_below

_RIDGE = 1e-6  # keeps whitening finite in directions without variance


class Whitening:
    """The rotation of centred columns onto their principal axes, each with unit variance."""

    def __init__(self, X: Floats, ridge: float) -> None:
        self.mean = X.mean(axis=0)
        self.rotation = _whitening_rotation(X - self.mean, ridge)

    def __call__(self, X: Floats) -> Floats:
        return np.asarray((X - self.mean) @ self.rotation)


def _whitening_rotation(centred: Floats, ridge: float) -> Floats:
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return np.asarray(axes / np.sqrt(variances.clip(0) + ridge))


class WithNormalScores:
    """Put each standardised column beside its normal score, the inverse normal of its mid-rank."""

    def fit(self, X: Floats) -> Self:
        self.scaler = preprocessing.StandardScaler().fit(X)
        self.columns = np.sort(X.T.copy())
        return self

    def standardise_by(self, rows: Floats) -> None:
        """Take the means and deviations of these rows, except for a deviation of zero."""
        earlier, self.scaler = self.scaler, preprocessing.StandardScaler().fit(rows)
        self.scaler.scale_ = np.where(np.ptp(rows, axis=0) > 0, self.scaler.scale_, earlier.scale_)

    def transform(self, X: Floats) -> Floats:
        standardised = self.scaler.transform(X)
        below = np.column_stack(list(map(count_below, self.columns, X.T)))
        return np.hstack([standardised, ndtri((below + 0.5) / (self.columns.shape[1] + 1))])


class _Quantiles(preprocessing.QuantileTransformer):  # type: ignore[misc]
    def fit(self, X: Floats, y: None = None) -> Any:
        self.set_params(n_quantiles=min(1000, len(X)), subsample=None)
        return super().fit(X)


class _Whitener:
    """Rotate standardised columns onto their principal axes, each with unit variance."""

    def fit(self, X: Floats) -> Self:
        self.standardise = preprocessing.StandardScaler().fit(X).transform
        self.rotation = _whitening_rotation(self.standardise(X), _RIDGE)
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray(self.standardise(X) @ self.rotation)


SCALERS: dict[str, Callable[[], Any]] = {
    "standard": preprocessing.StandardScaler,
    "minmax": preprocessing.MinMaxScaler,
    "robust": preprocessing.RobustScaler,
    "quantile": _Quantiles,
    "whiten": _Whitener,
    "none": preprocessing.FunctionTransformer,
}
