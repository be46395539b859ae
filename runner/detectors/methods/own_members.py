"""The members of `trio` and `trimmed`.

Each takes the view `WithNormalScores` of the training rows. Its `training_scores` leave each row
out of its own score, so that they compare with the scores of new rows.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.special import ndtr
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches

from runner.arrays import Floats, Indices
from runner.detectors.methods.surprise import Surprise
from runner.detectors.methods.views import Whitening

_SAME_VALUE = 1e-9  # in standard deviations
_BLOCK_ROWS = 4096  # scored at a time, as a member may hold hundreds of numbers for each row


class Member(Protocol):
    training_scores: Floats

    def __call__(self, view: Floats) -> Floats: ...


class Average:
    """The mean of some members' surprises, as in the ensemble."""

    def __init__(self, members: Sequence[Member], scales: Sequence[Surprise] = ()) -> None:
        scales = scales or [Surprise(member.training_scores) for member in members]
        self.parts = list(zip(members, scales, strict=True))
        self.training_scores = np.mean([of(m.training_scores) for m, of in self.parts], axis=0)

    def __call__(self, view: Floats) -> Floats:
        blocks = (view[rows] for rows in gen_batches(len(view), _BLOCK_ROWS))
        return np.concatenate(
            [np.mean([of(member(block)) for member, of in self.parts], axis=0) for block in blocks]
        )


class Mahalanobis:
    """The squared Mahalanobis distance, in the view and in `count` untrained ReLU features of it.

    Each feature bends along two random columns, so the distance sees their non-linear relations.
    """

    def __init__(
        self, view: Floats, ridge: float, count: int, random: np.random.RandomState
    ) -> None:
        self.pairs = random.randint(view.shape[1], size=(2, count))
        self.weights, self.biases = (
            random.normal(0, 0.5**0.5, (2, count)),
            random.normal(size=count),
        )
        features = self._features(view)
        self.whitened, self.rows = Whitening(features, ridge), len(view)
        distances = self._distances(features)
        # By Sherman and Morrison's formula, this is the distance from a fit to the other rows.
        self.training_scores = distances / (1 - distances / self.rows).clip(_SAME_VALUE)

    def __call__(self, view: Floats) -> Floats:
        return self._distances(self._features(view))

    def _features(self, view: Floats) -> Floats:
        (a, b), (weights_a, weights_b) = self.pairs, self.weights
        bent = view.take(a, axis=1) * weights_a + view.take(b, axis=1) * weights_b + self.biases
        return np.hstack([view, bent.clip(0)])

    def _distances(self, features: Floats) -> Floats:
        whitened = self.whitened(features)
        return np.asarray(1 + np.einsum("ij,ij->i", whitened, whitened))


class RareValues:
    """The norm, of order `power`, of how surprising each value is in its own column.

    A value that occurs in training is rarer the less often it does. Any other is rarer still, by
    its distance to the nearest that does.
    """

    def __init__(self, view: Floats, power: int) -> None:
        self.power, self.columns = power, [_Column(values) for values in _standardised(view).T]
        self.training_scores = np.asarray(sum(c.training_scores**power for c in self.columns))

    def __call__(self, view: Floats) -> Floats:
        pairs = zip(self.columns, _standardised(view).T, strict=True)
        return np.asarray(sum(column(values) ** self.power for column, values in pairs))


class _Column:
    def __init__(self, values: Floats) -> None:
        distinct, of_row, counts = np.unique(values, return_inverse=True, return_counts=True)
        self.values, self.shares = (
            np.r_[-np.inf, distinct, np.inf],
            np.r_[0, counts, 0] / len(values),
        )
        gaps = np.diff(self.values)
        rarity = np.where(counts > 1, (1 - counts) / len(values), np.minimum(gaps[:-1], gaps[1:]))
        self.surprise = Surprise(rarity[of_row], _SAME_VALUE)
        self.training_scores = self.surprise(rarity)[of_row]

    def __call__(self, values: Floats) -> Floats:
        above = self.values.searchsorted(values)
        nearest = above - (values - self.values[above - 1] < self.values[above] - values)
        gaps = np.abs(values - self.values[nearest])
        return self.surprise(np.where(gaps < _SAME_VALUE, -self.shares[nearest], gaps))


class RelativeDistance:
    """The mean distance to 3 neighbours, over their own such distance plus the mean of all.

    The whitened view shows broken correlations, and the min-max scaled columns beside it keep
    their noise from deciding alone.
    """

    def __init__(self, view: Floats) -> None:
        self.whitened = Whitening(view, ridge=1e-3)
        spans = np.ptp(_standardised(view), axis=0)
        self.weights = 1 / np.where(spans > 0, spans, 1)
        # The columns get twice the spread of the whitened view.
        if spread := np.linalg.norm((_standardised(view) * self.weights).std(axis=0)):
            self.weights *= 2 * np.linalg.norm(self.whitened(view).std(axis=0)) / spread
        self.search = NearestNeighbors(n_neighbors=min(3, len(view) - 1)).fit(self._points(view))
        distances, neighbours = self.search.kneighbors()
        distances = _as_if_new(distances, neighbours, self.whitened(view))
        self.units = distances.mean(axis=1) + (distances.mean() or 1)
        self.training_scores = distances.mean(axis=1) / self.units[neighbours].mean(axis=1)

    def __call__(self, view: Floats) -> Floats:
        distances, neighbours = self.search.kneighbors(self._points(view))
        return np.asarray(distances.mean(axis=1) / self.units[neighbours].mean(axis=1))

    def _points(self, view: Floats) -> Floats:
        return np.hstack([self.whitened(view), _standardised(view) * self.weights])


class SampledDistance:
    """The mean distance to 5 neighbours among the first `size` rows, in the whitened view."""

    def __init__(self, view: Floats, ridge: float, size: int) -> None:
        self.whitened = Whitening(view, ridge)
        whitened = self.whitened(view)
        sample, others = np.split(whitened, [size])
        search = NearestNeighbors(n_neighbors=min(5, len(sample) - 1), algorithm="brute")
        self.search = search.fit(sample)
        found = [search.kneighbors(), *([search.kneighbors(others)] if len(others) else [])]
        distances, neighbours = map(np.vstack, zip(*found, strict=True))
        self.training_scores = _as_if_new(distances, neighbours, whitened).mean(axis=1)

    def __call__(self, view: Floats) -> Floats:
        return np.asarray(self.search.kneighbors(self.whitened(view))[0].mean(axis=1))


class Tails:
    """Minus the log of the share of a column that lies farther out, summed over the columns."""

    def __init__(self, view: Floats) -> None:
        self.training_scores = self(view)

    def __call__(self, view: Floats) -> Floats:
        normal_scores = view[:, view.shape[1] // 2 :]
        return np.asarray(-np.log(2 * ndtr(-np.abs(normal_scores))).sum(axis=1))


def _as_if_new(distances: Floats, neighbours: Indices, whitened: Floats) -> Floats:
    """Lengthen each row's distances to what a whitening without that row would make them.

    With few rows for the columns, new rows would otherwise all seem farther than training rows.
    """
    squares = np.einsum("ij,ij->i", whitened, whitened)
    products = np.column_stack([np.einsum("ij,ij->i", whitened, whitened[n]) for n in neighbours.T])
    rest = (len(whitened) - 1 - squares).clip(_SAME_VALUE)
    return np.asarray(np.sqrt(distances**2 + (squares[:, None] - products) ** 2 / rest[:, None]))


def _standardised(view: Floats) -> Floats:
    return view[:, : view.shape[1] // 2]
