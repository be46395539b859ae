"""FastMCD (Rousseeuw and Van Driessen, 1999), with all the trials of a stage taken at once.

The stages and the random draws are scikit-learn's, so both find the same rows unless two trials
nearly tie. Every covariance matrix has a ridge.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from runner.arrays import Floats, Indices

RIDGE = 1e-6  # added to each column's variance
_RELATIVE_RIDGE = 1e-13  # keeps a matrix regular where a huge value swallows the other ridge
_SMALL_ROWS, _SUBSET_ROWS, _MERGED_ROWS = 500, 300, 1500
_KEPT_TRIALS = 10
_FIRST_STEPS, _MOST_STEPS = 2, 30
_VALUES_AT_ONCE = 50_000  # which stay in the processor's cache


class _Trials(NamedTuple):
    supports: Indices  # (trials, rows)
    means: Floats
    covariances: Floats
    log_determinants: Floats

    def at(self, trials: Indices | slice) -> "_Trials":
        return _Trials(*(part[trials] for part in self))  # type: ignore[arg-type]

    def best(self, count: int) -> "_Trials":
        return self.at(np.argsort(self.log_determinants)[:count])


def tightest_rows(X: Floats, size: int, random: np.random.RandomState) -> Indices:
    """Search for the `size` rows whose covariance matrix has the least determinant."""
    rows = len(X)

    def share_of(part: Floats) -> int:
        return ceil(len(part) * (size / rows))

    if rows <= _SMALL_ROWS:
        trials = _best_of_random_starts(X, size, 30, random)
    else:
        count, order = rows // _SUBSET_ROWS, random.permutation(rows)
        subsets = X[order[: rows // count * count]].reshape(count, -1, X.shape[1])
        starts = max(10, 500 // count)
        found = [_best_of_random_starts(each, share_of(each), starts, random) for each in subsets]
        trials = _joined(found)
        if rows > _MERGED_ROWS:
            merged = X[random.permutation(rows)[:_MERGED_ROWS]]
            trials = _continued(merged, share_of(merged), trials).best(_KEPT_TRIALS)
    return np.asarray(_continued(X, size, trials).best(1).supports[0])


def _best_of_random_starts(
    X: Floats, size: int, starts: int, random: np.random.RandomState
) -> _Trials:
    supports = np.array([random.permutation(len(X))[:size] for _ in range(starts)])
    parts = (_concentrated(X, supports[part], _FIRST_STEPS) for part in _slices(starts, X))
    return _joined(list(parts)).best(_KEPT_TRIALS)


def _continued(X: Floats, size: int, trials: _Trials) -> _Trials:
    """Concentrate on these rows, from estimates that other rows gave."""
    slices = _slices(len(trials.means), X)
    return _joined([_concentrated(X, _nearest(X, trials.at(s), size), _MOST_STEPS) for s in slices])


def _concentrated(X: Floats, supports: Indices, steps: int) -> _Trials:
    """Replace each support by the rows nearest to it, while its determinant falls."""
    trials, active = _estimated(X, supports), np.arange(len(supports))
    for _ in range(steps):
        moved = _estimated(X, _nearest(X, trials.at(active), supports.shape[1]))
        has_fallen = moved.log_determinants < trials.log_determinants[active]
        if not len(active := active[has_fallen]):
            break
        for whole, part in zip(trials, moved, strict=True):
            whole[active] = part[has_fallen]
    return trials


def _estimated(X: Floats, supports: Indices) -> _Trials:
    supports = np.sort(supports)  # so that the same rows give the same sums
    chosen, (_, size) = X.take(supports, axis=0), supports.shape
    means = np.full(size, 1 / size) @ chosen
    chosen -= means[:, None]
    covariances = chosen.transpose(0, 2, 1) @ chosen / size
    variances = np.einsum("tii->ti", covariances)
    variances += RIDGE + _RELATIVE_RIDGE * variances
    return _Trials(supports, means, covariances, np.linalg.slogdet(covariances).logabsdet)


def _nearest(X: Floats, trials: _Trials, size: int) -> Indices:
    centred = X - trials.means[:, None]
    distances = np.einsum("tri,tri->tr", centred @ np.linalg.inv(trials.covariances), centred)
    return np.argpartition(distances, size - 1)[:, :size]


def _slices(trials: int, X: Floats) -> list[slice]:
    step = max(_VALUES_AT_ONCE // X.size, 1)
    return [slice(start, start + step) for start in range(0, trials, step)]


def _joined(parts: list[_Trials]) -> _Trials:
    return _Trials(*map(np.concatenate, zip(*parts, strict=True)))
