"""Why a row scores high: the columns whose values, set to the usual ones, lower its score."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from runner.arrays import Flags, Floats, Indices

Score = Callable[[Floats], Floats]

MOST_REASONS = 3
_FEWEST_ROWS, _MOST_ROWS = 100, 1000
_MOST_SUSPECTS, _SAMPLED_ROWS = 30, 10_000  # which keep the time linear in the columns
_LEAST_SHARE = 0.2  # that a reason must explain, of a score's excess over the usual one


def rows_to_explain(flagged: int) -> int:
    return min(max(flagged, _FEWEST_ROWS), _MOST_ROWS)


class Usual:
    """The usual row of some training rows, with each feature's median or most common category."""

    def __init__(self, X: Floats, categorical: tuple[int, ...], column_of_feature: Indices) -> None:
        self.values: Floats = pd.DataFrame(X, copy=False).median().to_numpy(copy=True)
        for at in categorical:
            codes, counts = np.unique(X[:, at], return_counts=True)
            self.values[at] = codes[counts.argmax()]
        self._categorical, self._columns = list(categorical), column_of_feature
        self._mean_distances = self._distances(X[:_SAMPLED_ROWS]).mean(axis=0)  # which are shuffled

    def reasons(self, rows: Floats, heights: Floats, score: Score, per_call: int) -> Indices:
        """Return each row's columns, with the strongest first, and -1 where there are no more.

        `heights` are how far the rows' scores lie above the usual one.
        """
        usual, least = np.broadcast_to(self.values, rows.shape), _LEAST_SHARE * heights.clip(0)
        suspects, changes = self._suspects(rows), partial(self._changes, score, per_call)
        effects = -changes(rows, usual, suspects)
        # Where several values are extreme, mending one does little. Each then shows on its own.
        hidden = effects.max(axis=1) <= least
        effects[hidden] = changes(usual[hidden], rows[hidden], suspects[hidden])
        largest = np.argsort(-effects, axis=1, kind="stable")[:, :MOST_REASONS]
        return np.where(np.take_along_axis(effects, largest, axis=1) > least[:, None], largest, -1)

    def _distances(self, X: Floats) -> Floats:
        distances: Floats = np.nan_to_num(np.abs(X - self.values))  # a gap is filled with the usual
        codes, usual = (np.nan_to_num(a[..., self._categorical], nan=-1) for a in (X, self.values))
        distances[:, self._categorical] = codes != usual
        return distances

    def _suspects(self, rows: Floats) -> Flags:
        """Flag the columns in which each row is not usual: in a wide table, the farthest ones."""
        with np.errstate(divide="ignore", invalid="ignore"):
            far = np.nan_to_num(self._distances(rows) / self._mean_distances)
        far = np.maximum.reduceat(far, np.unique(self._columns, return_index=True)[1], axis=1)
        return np.asarray((far > 0) & ((-far).argsort(axis=1).argsort(axis=1) < _MOST_SUSPECTS))

    def _changes(
        self, score: Score, per_call: int, rows: Floats, others: Floats, tried: Flags
    ) -> Floats:
        """Return, as rows by columns, how a score changes when that column is the other row's."""
        # Each row is also scored as it is, under the column -1.
        row, column = np.nonzero(np.column_stack([np.ones(len(rows)), tried]))
        scores = np.full((len(rows), tried.shape[1] + 1), np.nan)
        for start in range(0, len(row), per_call):
            at, of = (each[start : start + per_call] for each in (row, column))
            scores[at, of] = score(np.where(self._columns == of[:, None] - 1, others[at], rows[at]))
        return np.asarray(np.nan_to_num(scores[:, 1:] - scores[:, :1]))
