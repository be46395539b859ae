"""`trio`, `trimmed` and `max_z`, against slow and obvious computations."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist, mahalanobis
from sklearn.metrics import roc_auc_score

from runner.detectors.methods import own_members as members
from runner.detectors.methods.max_z import MaxZ
from runner.detectors.methods.trimmed import Trimmed
from runner.detectors.methods.trio import Trio
from runner.detectors.methods.views import WithNormalScores

_generator = np.random.default_rng(0)
MIXED = np.c_[_generator.lognormal(size=(600, 2)), _generator.poisson(2, (600, 2))]
TRAIN, NEW = MIXED[:300], MIXED[300:]
VIEW = WithNormalScores().fit(TRAIN).transform(TRAIN)
both = pytest.mark.parametrize("kind", [Trio, Trimmed])


def test_max_z_is_the_largest_absolute_z_score():
    expected = np.abs(stats.zmap(NEW, TRAIN)).max(axis=1)
    assert MaxZ().fit(TRAIN).decision_function(NEW) == pytest.approx(expected)


def test_the_view_has_z_scores_and_normal_scores():
    normal_scores = stats.norm.ppf(stats.rankdata(TRAIN, axis=0) / 301)
    assert pytest.approx(np.c_[stats.zscore(TRAIN), normal_scores]) == VIEW


def test_a_training_rows_mahalanobis_distance_is_that_from_the_other_rows():
    scores = members.Mahalanobis(VIEW, 0, 0, np.random.RandomState(0)).training_scores
    for row in (0, scores.argmax()):
        others = np.delete(VIEW, row, axis=0)
        precision = np.linalg.inv(np.cov(others.T, bias=True))
        expected = 1 + mahalanobis(VIEW[row], others.mean(axis=0), precision) ** 2
        assert scores[row] * 299 / 300 == pytest.approx(expected)


def test_a_training_rows_distance_to_its_neighbours_is_whitened_without_it():
    view = np.random.default_rng(0).normal(size=(6, 4))  # so all the other rows are neighbours
    others = view[1:]
    distances = cdist(view[:1], others, "mahalanobis", VI=np.linalg.inv(np.cov(others.T) * 4 / 6))
    found = members.SampledDistance(view, 0, 6).training_scores[0]
    assert found == pytest.approx(distances.mean())


def test_a_value_is_rarer_the_less_often_it_occurs_and_then_the_farther_it_lies():
    values = np.repeat([0.0, 1.0, 2.0], [90, 8, 2])
    rare = members.RareValues(np.c_[values, values], 2)
    scores = rare(np.repeat([[0], [1], [2], [1.1], [1.5], [9]], 2, axis=1))
    assert (np.diff(scores) > 0).all()


@both
def test_a_score_depends_on_no_other_scored_row_and_on_no_unit(kind):
    detector = kind(random_state=0).fit(TRAIN)
    scores = detector.decision_function(NEW)
    alone = [detector.decision_function(row[None])[0] for row in NEW[:20]]
    assert alone == pytest.approx(scores[:20])
    units = [1e6, 1, 0.5, 8]
    assert kind(random_state=0).fit(TRAIN * units).decision_function(NEW * units) == pytest.approx(
        scores, abs=0.02
    )
    assert list(kind(random_state=0).fit(TRAIN).decision_function(NEW)) == list(scores)


@both
@pytest.mark.slow
def test_many_rows_get_the_same_scores_in_a_few_times_their_own_memory(kind):
    detector, many = kind(random_state=0).fit(TRAIN), np.tile(NEW, (500, 1))
    tracemalloc.start()
    scores = detector.decision_function(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores == pytest.approx(np.tile(detector.decision_function(NEW), 500))
    assert peak < 12 * many.nbytes


@both
def test_the_threshold_carries_over_to_new_rows(kind):
    assert kind(random_state=0).fit(TRAIN).predict(NEW).mean() == pytest.approx(0.1, abs=0.05)


@both
@pytest.mark.parametrize("train", [TRAIN[:3], TRAIN[:, :1], np.ones((20, 2)), TRAIN[:5].T])
def test_odd_tables_give_finite_scores_and_a_far_row_the_highest(kind, train):
    detector = kind(random_state=0).fit(train)
    scores = detector.decision_function(np.vstack([train, np.full(train.shape[1], 1e30)]))
    assert np.isfinite([*scores, *detector.decision_scores_]).all()
    assert scores.argmax() == len(train)


def test_trio_finds_rows_that_break_a_non_linear_rule():
    a, b = np.random.default_rng(0).uniform(1, 9, (2, 1200))
    rows = np.c_[a, b, a * b]
    rows[1100:, 2] *= 1.2
    scores = Trio(random_state=0).fit(rows[:1000]).decision_function(rows[1000:])
    assert roc_auc_score(np.arange(200) >= 100, scores) > 0.97


@pytest.mark.parametrize(("size", "spread"), [(40, 0.05), (40, 0), (150, 0.05)])
def test_trimmed_ranks_a_tight_group_first(size, spread):
    rows = np.random.default_rng(0).normal(size=(1500, 6))
    rows[:size] = 6 + spread * rows[:size]
    scores = Trimmed(random_state=0).fit(rows).decision_scores_
    assert set(np.argsort(-scores)[:size]) == set(range(size))
