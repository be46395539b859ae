from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LogisticRegression

from runner.analysis.elo import elo_ratings
from runner.analysis.overview import Analysis
from tests.analysis.synthetic import results_with

# Rounded, so that some duels are ties.
VALUES = (np.random.default_rng(3).random((30, 5)) + np.linspace(0.8, 0, 5)).round(1) / 2
TABLE = pd.DataFrame(VALUES, columns=[*"abcde"])


def elo_of(results, metric="roc_auc"):
    return Analysis(results).verdict(metric).elo


def by_logistic_regression(values):
    """From the single duels, and a tie of all, as ratings of language models are fitted."""
    players, rows, won, weights = np.eye(values.shape[1]), [], [], []
    for merit in [*values, np.zeros(values.shape[1])]:
        for a, b in combinations(range(len(merit)), 2):
            share = (np.sign(merit[a] - merit[b]) + 1) / 2
            rows += [players[a] - players[b]] * 2
            won += [True, False]
            weights += [share, 1 - share]
    model = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-10, max_iter=1000)
    strengths = model.fit(rows, won, sample_weight=weights).coef_[0]
    return 1000 + 400 * (strengths - strengths.mean()) / np.log(10)


def test_ratings_are_those_of_a_logistic_regression_on_the_duels():
    assert list(elo_of(results_with(TABLE))["elo"]) == pytest.approx(
        by_logistic_regression(VALUES), abs=1e-3
    )


def test_an_unbeaten_detector_has_the_odds_of_one_further_tie():
    elo = elo_of(results_with({"a": [0.9] * 4, "b": [0.6] * 4}))["elo"]
    assert elo["a"] - elo["b"] == pytest.approx(400 * np.log10(4.5 / 0.5))


def test_the_interval_is_near_a_bootstraps_over_datasets():
    def ratings(rows):
        ranks = stats.rankdata(-VALUES[rows], axis=1).mean(axis=0)
        return elo_ratings(ranks[None], len(rows))[0]

    expected = stats.bootstrap(
        [np.arange(30)], ratings, n_resamples=1000, method="percentile", vectorized=False, rng=1
    ).confidence_interval
    elo = elo_of(results_with(TABLE))
    assert pytest.approx(np.array(expected), abs=25) == elo[["elo_low", "elo_high"]].to_numpy().T
    assert (elo["elo_high"] - elo["elo_low"] > 80).all()


def test_no_order_of_datasets_or_detectors_changes_a_rating_or_an_interval():
    results = results_with(TABLE)
    other = results_with(TABLE[[*"dbeac"]])
    for name in list(other.datasets)[::2]:
        other.datasets[name] = other.datasets.pop(name)
    assert elo_of(other).sort_index().to_numpy() == pytest.approx(elo_of(results).to_numpy())


def test_too_little_to_rate_is_undefined():
    assert elo_of(results_with({"a": [0.6, 0.7]})).isna().all(axis=None)
    one_dataset = elo_of(results_with({"a": [0.6], "b": [0.7]}))
    assert list(one_dataset.notna().all()) == [True, False, False]


@given(st.integers(2, 60), st.integers(1, 3000), st.sampled_from([0, 0.1, 1, 30]), st.integers(0))
def test_each_is_expected_to_win_as_often_as_it_did(count, datasets, noise, seed):
    merit = np.random.default_rng(seed).normal(np.arange(count) ** 0.5 // 1, noise, (50, count))
    ranks = stats.rankdata(-merit[:datasets], axis=1).mean(axis=0)
    [ratings] = elo_ratings(ranks[None], datasets)
    chances = 1 / (1 + 10 ** ((ratings[None] - ratings[:, None]) / 400))
    wins = datasets * (count - ranks) + (count - 1) / 2
    assert (datasets + 1) * (chances.sum(axis=1) - 0.5) == pytest.approx(wins)
