import numpy as np
import pandas as pd
import pytest
from scipy import stats

from runner.analysis.overview import Analysis
from runner.analysis.significance import runs_alike
from tests.analysis.synthetic import drawn_results, failing, results_with

NOISE = np.random.default_rng(1).normal(0, 0.02, size=(4, 10))
TABLE = pd.DataFrame(dict(zip("abcd", NOISE + np.c_[[0.9, 0.8, 0.8, 0.6]], strict=True)))


def verdict_of(results):
    return Analysis(results).verdict("roc_auc")


def test_ranks_and_pairs_follow_the_means_over_seeds():
    verdict = verdict_of(results_with(TABLE))
    ranks = TABLE.rank(axis="columns", ascending=False).mean()
    assert verdict.average_ranks == pytest.approx(ranks.to_dict())
    for pair in verdict.pairs.itertuples():
        a, b = TABLE[pair.detector_a], TABLE[pair.detector_b]
        assert (pair.wins, pair.ties, pair.losses) == ((a > b).sum(), 0, (a < b).sum())
        assert pair.p_value == pytest.approx(stats.wilcoxon(a, b).pvalue)
    assert runs_alike(verdict.differ) == [range(1, 3)]


def test_win_rate_is_the_share_of_duels_won():
    ranks = verdict_of(results_with(TABLE)).ranks.set_index("detector")
    won = TABLE.drop(columns="b").lt(TABLE["b"], axis="index").to_numpy().mean()
    assert ranks.at["b", "win_rate"] == pytest.approx(won)


def test_the_rank_interval_is_students_over_datasets():
    values = np.random.default_rng(2).random((40, 3))
    ranks = verdict_of(results_with(pd.DataFrame(values, columns=[*"abc"]), seeds=[0])).ranks
    own = stats.rankdata(-values, axis=1)[:, 0]
    expected = stats.ttest_1samp(own, 0).confidence_interval()
    interval = ranks.set_index("detector").loc["a", ["rank_low", "rank_high"]]
    assert list(interval) == pytest.approx(list(expected))


def test_one_failure_costs_one_fit():
    results = results_with({"a": [0.9, 0.9], "b": [0.6, 0.6], "c": [0.55, 0.55]})
    one_fit = verdict_of(failing(results, "detector == 'a' and dataset == 'd0' and seed == 0"))
    assert one_fit.average_ranks == {"a": 1, "b": 2, "c": 3}
    all_fits = verdict_of(failing(results, "detector == 'a' and dataset == 'd0'"))
    assert all_fits.average_ranks == {"a": 2.0, "b": 1.5, "c": 2.5}
    assert len(all_fits.missing_fits) == 2


def test_a_coin_toss_does_not_beat_a_grid_with_one_failing_point():
    cards = {"knn": {"grid": {"k": [5, 10, 20, 500]}}, "coin": {}}
    results = drawn_results(list("stuvwxyz"), cards, baseline="knn")
    results.frame["roc_auc"] = np.where(results.frame["detector"] == "knn", 0.9, 0.52)
    analysis = Analysis(failing(results, "params.str.contains('500')"))
    assert analysis.matrix("roc_auc").overall == pytest.approx([0.8, 0.52])
    assert list(analysis.verdict("roc_auc").against("knn")["direction"]) == [-1]


@pytest.mark.parametrize("posthoc", ["wilcoxon", "nemenyi"])
def test_marks_pairs_and_diagram_give_one_verdict(posthoc):
    # Seven wins reach 0.05 among the baseline's three tests, and not among all six.
    verdict = verdict_of(results_with(TABLE.head(7), baseline="a", posthoc=posthoc))
    place = list(verdict.average_ranks).index
    duels = verdict.against("a")
    assert duels["significant"].any()
    for duel in duels.itertuples():
        assert verdict.differ[place("a"), place(duel.detector_a)] == duel.significant
        assert (duel.wins, duel.losses, duel.direction) == (0, 7, -1)


def test_means_that_differ_only_by_rounding_tie():
    verdict = verdict_of(results_with({"a": [0.1 + 0.2] * 3, "b": [0.3] * 3}))
    assert verdict.average_ranks == {"a": 1.5, "b": 1.5}
    assert verdict.pairs.loc[0, ["ties", "p_value"]].tolist() == [3, 1]


def test_a_detector_without_the_metric_is_left_out_of_its_ranks():
    verdict = verdict_of(results_with({"a": [0.6, 0.7], "flags": [np.nan] * 2, "c": [0.7, 0.8]}))
    assert verdict.average_ranks == {"c": 1, "a": 2}


def test_the_baseline_is_corrected_for_its_own_tests_alone():
    duels = verdict_of(results_with(TABLE, baseline="b")).against("b").set_index("detector_a")
    assert duels.at["a", "p_holm"] == pytest.approx(3 * 2 / 2**10)
    assert duels.loc[duels["significant"], "direction"].to_dict() == {"a": 1, "d": -1}


def test_nemenyi_decides_by_the_critical_difference():
    verdict = verdict_of(results_with(TABLE, posthoc="nemenyi"))
    ranks, pairs = verdict.average_ranks, verdict.pairs
    gaps = (pairs["detector_a"].map(ranks) - pairs["detector_b"].map(ranks)).abs()
    assert list(pairs["significant"]) == list(gaps > verdict.critical_difference)
    assert 0 < pairs["significant"].sum() < len(pairs)
