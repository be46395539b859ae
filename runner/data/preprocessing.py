"""Impute, encode and scale features, with each step fitted on the training rows only."""

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from runner.arrays import Floats, Indices
from runner.data.dataset import MOST_COMMON_CATEGORIES

_SCALERS = {"standard": StandardScaler, "minmax": MinMaxScaler, "robust": RobustScaler}
# Beyond these, a scaler's squares overflow, or it takes a column's spread for zero.
_TINY, _HUGE = 1e-9, 1e100
_FARTHEST = 1e30  # some detectors square their input, and others make float32 of it
_LEAST_DEVIATION = 0.25  # of an indicator, which so weighs at most 4
_LARGEST_FLOAT = np.finfo(np.float64).max


class Preprocessing:
    """The steps from a dataset's features to a detector's input.

    Without `fills_gaps`, no medians are computed, and `transform` leaves any gaps open.
    """

    def __init__(self, categorical: tuple[int, ...], scaler: str, *, fills_gaps: bool) -> None:
        self._categorical, self._squares = categorical, scaler != "robust"
        self._scaler = _SCALERS[scaler]() if scaler != "none" else None
        self._imputer = (
            SimpleImputer(strategy="median", keep_empty_features=True) if fills_gaps else None
        )

    def fit_transform(self, X: Floats) -> Floats:
        self._categories = {at: common_categories(X[:, at]) for at in self._categorical}
        numbers = X.shape[1] - len(self._categorical)
        X = self._encoded(X)
        if self._imputer:
            X = self._imputer.fit_transform(X)
        if self._scaler:
            self._exponents = _exponents_of_extremes(X, also_huge=self._squares)
            with np.errstate(over="ignore"):
                self._scaler.fit(self._in_ordinary_units(X))
        if isinstance(self._scaler, StandardScaler):  # the others bound an indicator anyway
            deviations = np.sqrt(self._scaler.var_[numbers:])
            self._scaler.scale_[numbers:] = deviations.clip(min=_LEAST_DEVIATION)
        return self._scaled(X)

    def transform(self, X: Floats) -> Floats:
        X = self._encoded(X)
        return self._scaled(self._imputer.transform(X) if self._imputer and has_gaps(X) else X)

    def _encoded(self, X: Floats) -> Floats:
        """Encode one-hot, with a last indicator for every rare or unseen category of a column."""
        if not self._categories:
            return X
        indicators = []
        for at, values in self._categories.items():
            common = (X[:, [at]] == values) | (np.isnan(X[:, [at]]) & np.isnan(values))
            indicators += [common, ~common.any(axis=1, keepdims=True)]
        return np.hstack([np.delete(X, self._categorical, axis=1), np.hstack(indicators)])

    def _in_ordinary_units(self, X: Floats) -> Floats:
        """Multiply tiny or huge columns by a power of two, which is exact, and scaling undoes."""
        if not self._exponents.any():
            return X
        rescaled: Floats = np.ldexp(X, -self._exponents).clip(-_LARGEST_FLOAT, _LARGEST_FLOAT)
        return rescaled

    def _scaled(self, X: Floats) -> Floats:
        if self._scaler:
            with np.errstate(over="ignore"):
                X = _log_compressed(self._scaler.transform(self._in_ordinary_units(X)))
        return np.ascontiguousarray(X)


def preprocessed(
    parts: list[Floats], categorical: tuple[int, ...], scaler: str, *, fills_gaps: bool = False
) -> tuple[list[Floats], Preprocessing]:
    """Fit the preprocessing on the first part, the training rows, and apply it to all parts."""
    steps = Preprocessing(categorical, scaler, fills_gaps=fills_gaps or any(map(has_gaps, parts)))
    return [steps.fit_transform(parts[0]), *map(steps.transform, parts[1:])], steps


def common_categories(column: Floats) -> Floats:
    """List the categories that get an indicator of their own. NaN is a category too."""
    values, counts = np.unique(column, return_counts=True)
    return values[counts >= max(len(column) / MOST_COMMON_CATEGORIES, 2)]


def has_gaps(X: Floats) -> bool:
    return bool(np.isnan(X).any())


def _exponents_of_extremes(X: Floats, *, also_huge: bool) -> Indices:
    """Return the binary exponent of each column that is tiny or huge, and 0 for the others."""
    magnitudes = np.maximum(X.max(axis=0), -X.min(axis=0))
    is_extreme = (magnitudes > 0) & (magnitudes < _TINY)
    if also_huge:  # a robust scaler squares nothing, and would lose the values beside a huge one
        is_extreme |= magnitudes > _HUGE
    return np.where(is_extreme, np.frexp(magnitudes)[1], 0)


def _log_compressed(scaled: Floats) -> Floats:
    """Compress the excess over `_FARTHEST` logarithmically, which keeps the values' order."""
    is_far = (scaled > _FARTHEST) | (scaled < -_FARTHEST)
    if is_far.any():
        excess = np.abs(scaled[is_far]).clip(max=_LARGEST_FLOAT) / _FARTHEST
        scaled[is_far] = np.sign(scaled[is_far]) * _FARTHEST * (1 + np.log(excess))
    return scaled
