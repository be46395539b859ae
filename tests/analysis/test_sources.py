"""Datasets of one source count as one in tests and intervals, and singly in ranks."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from runner.analysis.elo import elo_ratings
from runner.analysis.overview import Analysis
from runner.results.boards import open_results
from tests.analysis.synthetic import results_with, with_sources

REFERENCE = Path(__file__).parents[2] / "reports" / "reference"
QUICK = {"seeds": [0], "metrics": ["roc_auc"]}

# 30 datasets from 12 sources, in no order. Those of one source are alike.
_rng = np.random.default_rng(4)
SOURCE_OF = _rng.permutation(np.repeat(np.arange(12), [10, 6, 4, 2] + [1] * 8))
_VALUES = _rng.normal([0.75, 0.7, 0.68, 0.6], 0.05, (12, 4))[SOURCE_OF]
TABLE = pd.DataFrame(_VALUES + _rng.normal(0, 0.02, (30, 4)), columns=[*"abcd"])
SOURCES = [f"source {at}" if at < 6 else None for at in SOURCE_OF]
MEANS = TABLE.groupby(SOURCE_OF).mean()


def verdict_of(table=TABLE, sources=SOURCES, **settings):
    results = with_sources(results_with(table, **QUICK, **settings), sources)
    return Analysis(results).verdict("roc_auc")


def average_ranks(table):
    return table.rank(axis="columns", ascending=False).mean()


def test_tests_are_scipys_on_the_means_of_the_sources():
    verdict = verdict_of(posthoc="nemenyi")
    assert (verdict.datasets, verdict.sources) == (30, 12)
    chi_square = stats.friedmanchisquare(*MEANS.T.to_numpy()).statistic
    assert verdict.friedman.chi_square == pytest.approx(chi_square)
    # Demšar's table gives 2.569 for four detectors.
    assert verdict.critical_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / 72), abs=1e-3)
    ranks = average_ranks(MEANS)
    for pair in verdict.pairs.itertuples():
        a, b = pair.detector_a, pair.detector_b
        assert pair.p_value == pytest.approx(stats.wilcoxon(MEANS[a], MEANS[b]).pvalue)
        gap = abs(ranks[a] - ranks[b]) / np.sqrt(4 * 5 / 144)
        assert pair.p_nemenyi == pytest.approx(stats.studentized_range.sf(gap, 4, np.inf))


def test_ranks_ratings_and_wins_stay_over_datasets():
    shared, apart = verdict_of(), verdict_of(sources=[None] * 30)
    assert shared.average_ranks == pytest.approx(average_ranks(TABLE).to_dict())
    assert list(shared.elo["elo"]) == pytest.approx(list(apart.elo["elo"]))
    counts = ["wins", "ties", "losses"]
    assert shared.pairs[counts].equals(apart.pairs[counts])


def test_intervals_leave_out_whole_sources():
    ranks = stats.rankdata(-TABLE, axis=1)
    verdict = verdict_of()
    found = verdict.ranks.set_index("detector").join(verdict.elo).sort_index()
    for columns, bounds, statistic in (
        (["rank_low", "rank_high"], (1, 4), lambda rows: rows.mean(axis=0)),
        (
            ["elo_low", "elo_high"],
            (None, None),
            lambda rows: elo_ratings(rows.mean(axis=0)[None], len(rows))[0],
        ),
    ):
        left_out = np.array([statistic(ranks[source != SOURCE_OF]) for source in range(12)])
        error = np.sqrt(11 / 12 * ((left_out - left_out.mean(axis=0)) ** 2).sum(axis=0))
        expected = stats.t.interval(0.95, 11, statistic(ranks), error)
        assert pytest.approx(np.clip(expected, *bounds)) == found[columns].to_numpy().T


@pytest.mark.parametrize("posthoc", ["wilcoxon", "nemenyi"])
def test_copies_of_a_dataset_under_one_source_change_no_test(posthoc):
    table = MEANS.head(4)
    copied = table.iloc[[0, 1, 2, 3, 3, 3, 3, 3, 3]].reset_index(drop=True)
    once = verdict_of(table, [None] * 4, posthoc=posthoc)
    often = verdict_of(copied, [None] * 3 + ["one"] * 6, posthoc=posthoc)
    tests = once.pairs.columns.drop(["wins", "ties", "losses"])
    assert often.pairs[tests].equals(once.pairs[tests])
    assert (often.friedman, often.critical_difference) == (once.friedman, once.critical_difference)
    assert verdict_of(copied, [None] * 9).friedman.p_value < once.friedman.p_value


def test_the_direction_of_a_difference_is_that_of_the_sources():
    table = {"a": [0.9] * 20 + [0.6] * 12, "b": [0.8] * 32}
    [pair] = verdict_of(table, ["one"] * 20 + [None] * 12).pairs.itertuples()
    assert (pair.wins, pair.losses, pair.significant, pair.direction) == (20, 12, True, -1)


def test_no_order_of_datasets_changes_a_number():
    results = with_sources(results_with(TABLE, **QUICK), SOURCES)
    turned = replace(results, datasets=dict(reversed(results.datasets.items())))
    first, second = (Analysis(each).verdict("roc_auc") for each in (results, turned))
    assert first.friedman == second.friedman
    for table in ("ranks", "elo", "pairs"):
        assert getattr(first, table).equals(getattr(second, table))


def test_only_datasets_that_have_the_metric_count_towards_a_source():
    table = {"a": [0.9, 0.9, np.nan, 0.9], "b": [0.6] * 4}
    verdict = verdict_of(table, ["one", "one", "two", None])
    assert (verdict.datasets, verdict.sources) == (3, 2)


def test_a_dataset_without_a_source_is_its_own_whatever_its_name():
    assert verdict_of(TABLE.head(3), [None, "d0", None]).sources == 3


@pytest.mark.parametrize(("protocol", "before", "after"), [("holdout", 2, 0), ("novelty", 60, 57)])
def test_fewer_pairs_of_the_shipped_results_differ_by_source(protocol, before, after):
    results = open_results(REFERENCE / f"adbench_{protocol}")
    shared, apart = (
        Analysis(each).verdict("roc_auc") for each in (results, with_sources(results, [None] * 43))
    )
    assert (shared.datasets, shared.sources) == (43, 37)
    assert [each.pairs["significant"].sum() for each in (apart, shared)] == [before, after]
