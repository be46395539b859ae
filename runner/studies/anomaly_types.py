"""The study of anomaly types: synthetic outliers around a Gaussian mixture of the real inliers."""

import warnings
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import cast

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from scipy.stats import norm, rankdata
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from runner.arrays import Flags, Floats
from runner.config.experiment import AnomalyType
from runner.config.fields import OneOrMore
from runner.data.dataset import Dataset
from runner.protocols import NoSplit
from runner.randomness import stream_for
from runner.studies.study import Condition, Study

_MULTIPLIER = 5  # of the covariances for `local`, and of the means for `cluster`
_WIDENING = 0.1  # of each feature's range for `global`, half at either end
_CLUSTER_RADIUS = 3  # standard deviations
_WEAKEST_DEPENDENCE = 0.2  # a rank correlation
_MIN_INLIERS = 10
_COMPONENT_COUNTS = (1, 2, 3, 4, 6, 8)
_MAX_FITTED_ROWS = 2000
# As a share of each feature's variance. Components would otherwise collapse onto discrete values.
_ADDED_VARIANCE = 0.01
_INLIERS = (
    "All rows were synthetic: each dataset was replaced by as many inliers and outliers, with the "
    "inliers drawn from a Gaussian mixture fitted to the numeric features of its real inliers."
)
_OUTLIERS = {
    "local": f"drawn from that mixture with its covariances multiplied by {_MULTIPLIER}",
    "cluster": f"drawn from that mixture with its means multiplied by {_MULTIPLIER}, from an "
    "origin that puts them outside the inliers",
    "global": f"drawn uniformly over each feature's range, widened by {_WIDENING / 2:.0%} at each "
    "end",
    "dependency": "drawn from each feature's own distribution, independently of the others",
}


class AnomalyTypes(Study):
    level_column = "anomaly_type"
    draws_new_rows = True
    caption_text = "synthetic rows, modelled on each dataset"

    def __init__(self, kinds: list[AnomalyType]) -> None:
        self.kinds = TypeAdapter(OneOrMore[AnomalyType]).validate_python(kinds)

    def conditions(self) -> list[Condition]:
        return [Condition(kind) for kind in self.kinds]

    def methods_text(self) -> str:
        outliers = (f"The {kind} outliers were {_OUTLIERS[kind]}." for kind in self.kinds)
        return " ".join([_INLIERS, *outliers])

    def dataset(self, condition: Condition, dataset: Dataset, seed: int) -> Dataset:
        return with_anomaly_type(dataset, cast(AnomalyType, condition.level), seed)

    def illustrations(self, seed: int) -> list[Dataset]:
        return [gallery_dataset(kind, seed) for kind in self.kinds]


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
        """Draw each feature from its marginal distribution, independently of the others."""
        features = np.arange(self.means.shape[1])
        components = generator.choice(len(self.weights), (rows, len(features)), p=self.weights)
        return generator.normal(
            self.means[components, features], self.deviations[components, features]
        )


def fit_mixture(X: Floats) -> Mixture:
    """Fit a mixture, sized by BIC, to rows that have no missing value or constant column."""
    centre, scale = X.mean(axis=0), X.std(axis=0)
    sample = (X[np.random.default_rng(0).permutation(len(X))[:_MAX_FITTED_ROWS]] - centre) / scale
    standard = _fit_standardised(sample.tobytes(), X.shape[1])
    return Mixture(
        standard.weights, centre + scale * standard.means, scale[:, None] * standard.factors
    )


@lru_cache(maxsize=32)
def _fit_standardised(content: bytes, features: int) -> Mixture:
    """Fit the mixture to rows given as bytes, which the cache can hash."""
    X = np.frombuffer(content).reshape(-1, features)
    # A component needs more distinct rows than features to have a covariance of its own.
    largest = max(1, len(np.unique(X, axis=0)) // (features + 1))
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a rough fit is still a valid model
        candidates = [
            GaussianMixture(
                size, reg_covar=_ADDED_VARIANCE, tol=0.01, max_iter=30, random_state=0
            ).fit(X)
            for size in _COMPONENT_COUNTS
            if size <= largest
        ]
        best = min(candidates, key=lambda candidate: candidate.bic(X))
        return Mixture(best.weights_, best.means_, np.linalg.cholesky(best.covariances_))


def numeric_features(dataset: Dataset, among: Flags) -> tuple[Floats, tuple[str, ...]]:
    """Return the numeric columns that vary `among` these rows, imputed, and their names."""
    table = pd.DataFrame(dataset.X[among]).drop(columns=list(dataset.categorical))
    table = table.loc[:, table.max() > table.min()]
    if table.empty:
        raise NoSplit("no numeric feature varies")
    names = tuple(dataset.feature_names[column] for column in table.columns)
    return table.fillna(table.median()).to_numpy(), names


def with_anomaly_type(dataset: Dataset, kind: AnomalyType, seed: int) -> Dataset:
    """Replace the rows with inliers from a model of the real ones, and outliers of one kind.

    A seed gives the same inliers for every kind, so that only the outliers differ.
    """
    n_inliers, n_outliers = int((~dataset.y).sum()), int(dataset.y.sum())
    if n_inliers < _MIN_INLIERS:
        raise NoSplit(f"a model needs {_MIN_INLIERS} inliers, and there are {n_inliers}")
    real, names = numeric_features(dataset, among=~dataset.y)
    if kind == "dependency":
        _require_dependence(real)

    generator = stream_for("anomaly type", seed)
    mixture = fit_mixture(real)
    inliers = mixture.draw(n_inliers, generator)
    X = np.empty((len(dataset.y), len(names)))
    X[~dataset.y] = inliers
    X[dataset.y] = _draw_outliers(kind, n_outliers, mixture, inliers, generator)
    return replace(dataset, X=X, feature_names=names, categorical=())


def gallery_dataset(kind: AnomalyType, seed: int) -> Dataset:
    """Draw two slanted clusters in a plane, with outliers of one kind, for decision surfaces."""
    clusters = Mixture(
        weights=np.array([0.6, 0.4]),
        means=np.array([[-1.5, -1.0], [1.5, 2.0]]),
        factors=np.array([[[0.8, 0.0], [0.5, 0.25]], [[0.5, 0.0], [-0.3, 0.25]]]),
    )
    X = clusters.draw(400, stream_for("gallery", 0))
    return with_anomaly_type(Dataset(kind, X, np.arange(400) < 40, ("x1", "x2")), kind, seed)


def _draw_outliers(
    kind: AnomalyType, rows: int, mixture: Mixture, inliers: Floats, generator: np.random.Generator
) -> Floats:
    match kind:
        case "local":
            wider = replace(mixture, factors=np.sqrt(_MULTIPLIER) * mixture.factors)
            return wider.draw(rows, generator)
        case "cluster":
            return replace(mixture, means=_distant_means(mixture)).draw(rows, generator)
        case "global":
            margin = _WIDENING / 2 * np.ptp(inliers, axis=0)
            low, high = inliers.min(axis=0) - margin, inliers.max(axis=0) + margin
            return generator.uniform(low, high, size=(rows, len(low)))
        case "dependency":
            return mixture.draw_independently(rows, generator)


def _distant_means(mixture: Mixture) -> Floats:
    """Multiply the means, from a shifted origin if one would otherwise land among inliers."""
    means, radii = mixture.means, _CLUSTER_RADIUS * mixture.deviations
    distances = np.abs(_MULTIPLIER * means[:, None] - means)
    if (distances > radii[:, None] + radii).any(axis=2).all():
        return _MULTIPLIER * means
    # Multiplying from here takes the inliers' lower edge to their upper edge.
    low, high = (means - radii).min(axis=0), (means + radii).max(axis=0)
    origin = low - (high - low) / (_MULTIPLIER - 1)
    return np.asarray(origin + _MULTIPLIER * (means - origin))


def _require_dependence(X: Floats) -> None:
    """Skip independent features, where `dependency` outliers would be the same as inliers."""
    rows, features = X.shape
    if features == 1:
        raise NoSplit("dependency outliers need two numeric features, and there is one")
    ranks = rankdata(X, axis=0) - (rows + 1) / 2
    # Distances from the middle rank reveal what is not monotone, such as a ring or a parabola.
    views = np.hstack([ranks, np.abs(ranks)])
    feature = np.tile(np.arange(features), 2)
    varies = np.ptp(views, axis=0) > 0
    different = np.triu(feature[varies, None] != feature[varies])
    correlations = np.abs(np.corrcoef(views[:, varies], rowvar=False))[different]
    by_chance = norm.isf(0.005 / len(correlations)) / np.sqrt(rows)  # 1% over all pairs
    if correlations.max() < max(_WEAKEST_DEPENDENCE, by_chance):
        raise NoSplit("the features are practically independent, so have no dependence to lose")
