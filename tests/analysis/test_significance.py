from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from runner.analysis import significance


@given(st.lists(st.integers(-4, 4), min_size=2, max_size=11))
def test_wilcoxon_equals_the_count_over_all_signs_with_ties_and_zeros(differences):
    kept = np.array([each for each in differences if each])
    ranks = stats.rankdata(np.abs(kept))
    sums = [abs(ranks @ signs) for signs in product([-1, 1], repeat=len(kept))]
    expected = np.mean(np.array(sums) >= abs(ranks @ np.sign(kept)))
    assert significance.wilcoxon(np.array([differences], float)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("datasets", "method"), [(14, "exact"), (90, "exact"), (201, "asymptotic")]
)
def test_wilcoxon_equals_scipy_without_ties(datasets, method):
    rows = np.random.default_rng(datasets).normal(0.1, 1, size=(3, datasets))
    expected = [stats.wilcoxon(row, method=method).pvalue for row in rows]
    assert significance.wilcoxon(rows) == pytest.approx(expected, rel=1e-9)


def test_five_wins_and_nine_ties_are_not_significant():
    assert significance.wilcoxon(np.r_[1:6, np.zeros(9)][None]) == 0.0625


def test_identical_columns_give_p_one():
    assert significance.wilcoxon(np.zeros((1, 20))) == 1


def test_holm_steps_down_and_never_decreases():
    adjusted = significance.holm(np.array([0.04, 0.01, 0.03, 0.005, 0.9]))
    assert adjusted == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])
    assert list(significance.holm(np.array([0.7, 0.6]))) == [1, 1]


def test_friedman_on_worked_tables():
    # Rank sums 5, 8 and 11: chi-square = 210/4 - 48, and F = 3 * 4.5 / (8 - 4.5).
    test = significance.friedman(np.array([[1, 2, 3], [1, 2, 3], [2, 1, 3], [1, 3, 2.0]]))
    assert (test.chi_square, test.f) == pytest.approx((4.5, 27 / 7))
    test = significance.friedman(np.array([[1, 2, 3], [1, 2, 3], [1, 3, 2.0]]))
    assert (test.p_value, test.method) == (pytest.approx(7 / 36), "exact")


@given(st.lists(st.lists(st.integers(0, 2), min_size=3, max_size=3), min_size=2, max_size=4))
def test_friedman_equals_the_count_over_all_orders_with_ties(merit):
    if (test := significance.friedman(np.array(merit, float))) is None:
        assert all(len(set(row)) == 1 for row in merit)
        return
    ranks = stats.rankdata(merit, axis=1)
    spreads = np.array(list(product(*map(permutations, ranks)))).sum(axis=1).var(axis=1)
    assert test.p_value == pytest.approx(np.mean(spreads >= ranks.sum(axis=0).var() - 1e-9))


def test_friedmans_three_methods_agree_where_they_meet(monkeypatch):
    def p_value(datasets, method):
        merit = np.random.default_rng(3).normal([0, 0.1, 0.3, 0.5], size=(datasets, 4)).round(1)
        test = significance.friedman(merit)
        assert method in test.method
        return test.p_value

    exact, approximate = p_value(8, "exact"), p_value(50, "Davenport")
    monkeypatch.setattr(significance, "_MOST_ENUMERATED", 0)
    monkeypatch.setattr(significance, "_APPROXIMATE_FRIEDMAN", 99)
    assert p_value(8, "permutation") == pytest.approx(exact, abs=0.01)
    assert p_value(50, "permutation") == pytest.approx(approximate, abs=0.01)


@pytest.mark.parametrize("merit", [np.eye(2), np.array([[1.0, 2, 3]]), np.ones((5, 4))])
def test_friedman_declines_what_it_cannot_test(merit):
    assert significance.friedman(merit) is None


def test_nemenyi_has_the_critical_difference_of_the_tabulated_range():
    difference = significance.critical_difference(detectors=4, sources=14, alpha=0.05)
    assert difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=1e-3)
    assert significance.nemenyi(np.array([difference]), 4, 14) == pytest.approx(0.05)


@given(st.lists(st.booleans(), min_size=10, max_size=10))
def test_two_detectors_share_a_run_exactly_when_they_do_not_differ(verdicts):
    differ = np.zeros((5, 5), dtype=bool)
    differ[np.triu_indices(5, 1)] = verdicts
    differ |= differ.T
    alike = [(a, b) for a, b in combinations(range(5), 2) if not differ[a, b]]
    if (runs := significance.runs_alike(differ)) is None:
        assert any(differ[a : b + 1, a : b + 1].any() for a, b in alike)
    else:
        assert {pair for run in runs for pair in combinations(run, 2)} == set(alike)


def test_groups_are_the_longest_runs_where_tests_follow_the_order():
    differ = np.abs(np.subtract.outer(range(5), range(5))) > 2
    assert significance.runs_alike(differ) == [range(3), range(1, 4), range(2, 5)]
