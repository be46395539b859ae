"""Elo ratings by the model of Bradley and Terry (1952), where every pair duels on every dataset."""

from math import ceil, log

import numpy as np
from scipy.special import logit

from runner.arrays import Floats, Indices

MEAN_RATING = 1000
_POINTS_PER_LOG_ODDS = 400 / log(10)  # so that a lead of 400 means odds of ten to one
_CELLS_AT_ONCE = 100_000  # of the matrices of pairs, which bounds the memory
_LAST_STEP = 1e-6  # in log odds; what remains after it is about its square


def elo_ratings(average_ranks: Floats, datasets: int | Indices) -> Floats:
    """Fit the most likely ratings to each row of average ranks, over its number of `datasets`.

    As all pairs meet equally often, the likelihood depends only on each detector's number of wins,
    which its average rank gives. One further dataset, on which all tie, keeps the rating of an
    unbeaten detector finite.
    """
    count, rounds = average_ranks.shape[1], np.reshape(datasets, (-1, 1))
    wins = (rounds * (count - average_ranks) + (count - 1) / 2) / (rounds + 1)
    parts = np.array_split(wins, ceil(wins.size * count / _CELLS_AT_ONCE))
    return MEAN_RATING + _POINTS_PER_LOG_ODDS * np.vstack([_strengths(part) for part in parts])


def _strengths(wins: Floats) -> Floats:
    """Solve, by Newton's method, for the log odds at which expected wins equal actual wins.

    `wins` are in one round of all against all. A detector's duel with itself counts as a tie.
    """
    count, wins = wins.shape[1], wins + 0.5
    strengths, diagonal = logit(wins / count), np.arange(count)
    while True:
        odds = np.exp(strengths)
        chances = odds[:, :, None] / (odds[:, :, None] + odds[:, None, :])
        variances = chances * (1 - chances)
        # Only differences of strength matter. The added 1 makes the system regular.
        information = 1 - variances
        information[:, diagonal, diagonal] += variances.sum(axis=2)
        steps = np.linalg.solve(information, (wins - chances.sum(axis=2))[..., None])[..., 0]
        strengths += steps
        if not (np.abs(steps) > _LAST_STEP).any():
            return np.asarray(strengths - strengths.mean(axis=1, keepdims=True))
