"""What synthetic rows are drawn from: real numeric features, and a Gaussian mixture of them."""

import warnings
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from runner.arrays import Flags, Floats
from runner.data.dataset import Dataset
from runner.protocols import NoSplit

_SIZES = (1, 2, 3, 4, 6, 8)
_MAX_FITTED_ROWS = 2000
# As a share of each feature's variance. Components would otherwise collapse onto discrete values.
_ADDED_VARIANCE = 0.01


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Floats  # components
    means: Floats  # components by features
    factors: Floats  # the Cholesky factor of each component's covariance

    @property
    def deviations(self) -> Floats:
        """The standard deviations, components by features."""
        return np.asarray(np.linalg.norm(self.factors, axis=2))

    def draw(self, rows: int, generator: np.random.Generator) -> Floats:
        components = generator.choice(len(self.weights), size=rows, p=self.weights)
        X = generator.standard_normal((rows, self.means.shape[1]))
        for component, (mean, factor) in enumerate(zip(self.means, self.factors, strict=True)):
            members = components == component
            # Unlike @, einsum uses no BLAS, whose rounding depends on its number of threads.
            X[members] = mean + np.einsum("rj,ij->ri", X[members], factor)
        return X

    def draw_independently(self, rows: int, generator: np.random.Generator) -> Floats:
        """Rows in which each feature has its usual distribution, and ignores the others."""
        features = np.arange(self.means.shape[1])
        components = generator.choice(len(self.weights), (rows, len(features)), p=self.weights)
        return generator.normal(
            self.means[components, features], self.deviations[components, features]
        )


def fit_mixture(X: Floats) -> Mixture:
    """The mixture of rows without gaps or constant columns. BIC chooses its size."""
    centre, scale = X.mean(axis=0), X.std(axis=0)
    sample = (X[np.random.default_rng(0).permutation(len(X))[:_MAX_FITTED_ROWS]] - centre) / scale
    standard = _fit_standardised(sample.tobytes(), X.shape[1])
    return Mixture(
        standard.weights, centre + scale * standard.means, scale[:, None] * standard.factors
    )


@lru_cache(maxsize=32)
def _fit_standardised(content: bytes, features: int) -> Mixture:
    """Takes bytes so that equal rows share one fit."""
    X = np.frombuffer(content).reshape(-1, features)
    # A component needs more distinct rows than features to have a covariance of its own.
    largest = max(1, len(np.unique(X, axis=0)) // (features + 1))
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a rough fit is still a valid model
        candidates = [
            GaussianMixture(
                size, reg_covar=_ADDED_VARIANCE, tol=0.01, max_iter=30, random_state=0
            ).fit(X)
            for size in _SIZES
            if size <= largest
        ]
        best = min(candidates, key=lambda candidate: candidate.bic(X))
        return Mixture(best.weights_, best.means_, np.linalg.cholesky(best.covariances_))


def numeric_features(dataset: Dataset, among: Flags) -> tuple[Floats, tuple[str, ...]]:
    """The numeric columns that vary among these rows, with medians in the gaps, and their names."""
    table = pd.DataFrame(dataset.X[among]).drop(columns=list(dataset.categorical))
    table = table.loc[:, table.max() > table.min()]
    if table.empty:
        raise NoSplit("no numeric feature varies")
    names = tuple(dataset.feature_names[column] for column in table.columns)
    return table.fillna(table.median()).to_numpy(), names
