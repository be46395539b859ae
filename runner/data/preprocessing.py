"""Filling gaps, encoding categories and scaling, all fitted on training rows only."""

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler

from runner.arrays import Floats

_SCALERS = {"standard": StandardScaler, "minmax": MinMaxScaler, "robust": RobustScaler}


def preprocessed(parts: list[Floats], categorical: tuple[int, ...], scaler: str) -> list[Floats]:
    """The training rows, which come first, and any other parts, as detectors receive them."""
    if categorical:
        # A gap is a category of its own; one unseen in training has no column, so is all zeros.
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        encoder.fit(parts[0][:, categorical])
        parts = [
            np.hstack([np.delete(X, categorical, axis=1), encoder.transform(X[:, categorical])])
            for X in parts
        ]
    if any(np.isnan(X).any() for X in parts):
        imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(parts[0])
        parts = [imputer.transform(X) for X in parts]
    if scaler != "none":
        fitted = _SCALERS[scaler]().fit(parts[0])
        parts = [fitted.transform(X) for X in parts]
    return [np.ascontiguousarray(X) for X in parts]
