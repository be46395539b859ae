"""Differences and their intervals, against SciPy's bootstrap and DeLong's variance."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, f1_score

from runner import Benchmark, benchmark
from runner.results.fit_scores import FitScores
from tests.analysis.synthetic import drawn_results, failing, results_with, with_sources

ENDS = ["difference_low", "difference_high"]
_generator = np.random.default_rng(1)
TABLE = pd.DataFrame(
    _generator.uniform(0.5, 0.9, (40, 1)) + _generator.normal(0, 0.03, (40, 3)) + [0.02, 0, -0.01],
    columns=["mine", "b", "c"],
)


def scipys_interval(statistic, *samples, alpha=0.05):
    options = {"paired": True, "method": "percentile", "confidence_level": 1 - alpha, "rng": 0}
    return list(
        stats.bootstrap(samples, statistic, n_resamples=4000, **options).confidence_interval
    )


def tables(results):
    return Benchmark(results).table


@pytest.mark.parametrize("alpha", [0.05, 0.2])
def test_a_pairs_difference_has_the_interval_of_a_bootstrap_over_datasets(alpha):
    pairs = tables(results_with(TABLE, alpha=alpha, seeds=[0]))("pairs_roc_auc").reset_index()
    for pair in pairs.itertuples():
        differences = TABLE[pair.detector_a] - TABLE[pair.detector_b]
        assert pair.difference == pytest.approx(differences.mean())
        expected = scipys_interval(np.mean, differences, alpha=alpha)
        assert [pair.difference_low, pair.difference_high] == pytest.approx(expected, abs=0.001)


def test_copies_of_a_source_do_not_narrow_the_interval():
    copies = pd.concat([TABLE.head(10)] * 4, ignore_index=True)
    results = with_sources(results_with(copies, seeds=[0]), [f"s{at % 10}" for at in range(40)])
    found = tables(results)("pairs_roc_auc").iloc[0][ENDS]
    expected = scipys_interval(np.mean, (TABLE["mine"] - TABLE["b"]).head(10))
    assert list(found) == pytest.approx(expected, abs=0.002)


def test_the_baselines_tables_and_sentence_agree():
    result = Benchmark(results_with(TABLE, baseline="mine", seeds=[0]))
    differences = TABLE["mine"] - TABLE["b"]
    duel = result.table("baseline").loc["roc_auc"].set_index("detector_a").loc["b"]
    assert duel["difference"] == pytest.approx(-differences.mean())
    low, high = -duel["difference_high"], -duel["difference_low"]
    expected = f"is {differences.mean():+.3f} (95% interval {low:+.3f} to {high:+.3f})"
    assert f"from b, the best of the others, {expected}" in " ".join(repr(result).split())

    versus = result.table("versus_roc_auc")
    in_order = differences.sort_values(ascending=False)
    assert list(versus.index) == [f"d{at}" for at in in_order.index]
    expected = np.c_[TABLE.loc[in_order.index, ["mine", "b"]], in_order]
    assert versus[["baseline", "rival", "difference"]].to_numpy() == pytest.approx(expected)


def test_where_lower_is_better_a_difference_is_still_a_minus_b():
    result = Benchmark(drawn_results(metrics=["fpr_at_95_recall"], baseline="a"))
    means, pair = (
        result.leaderboard["fpr_at_95_recall"],
        result.table("pairs_fpr_at_95_recall").iloc[0],
    )
    assert pair["difference"] == pytest.approx(means["a"] - means["b"])
    assert pair["difference_low"] <= pair["difference"] <= pair["difference_high"]
    assert result.table("versus_fpr_at_95_recall")["difference"].is_monotonic_increasing


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    generator, labels = np.random.default_rng(0), np.arange(3000) < 300
    shared = generator.normal(size=3000) + 1.5 * labels
    noisy = {
        "a": shared + generator.normal(0, 0.3, 3000),
        "b": (shared + generator.normal(0, 0.6, 3000)).round(1),
    }
    table, file = pd.DataFrame(noisy | {"y": labels * 1}), tmp_path_factory.mktemp("s") / "s.csv"
    table.to_csv(file, index=False)
    return table, benchmark(scores=file, label="y", jobs=1, verbose=False)


def test_on_one_dataset_the_interval_of_roc_auc_is_near_delongs(scored):
    table, result = scored
    outliers, inliers = (table[table["y"] == label] for label in (1, 0))
    wins = {
        k: np.sign(np.subtract.outer(outliers[k].to_numpy(), inliers[k].to_numpy())) / 2
        for k in "ab"
    }

    def delongs_width(duels):
        variance = sum(duels.mean(axis).var(ddof=1) / duels.shape[1 - axis] for axis in (0, 1))
        return 2 * 1.96 * np.sqrt(variance)

    ranks, pair = result.table("ranks_roc_auc"), result.table("pairs_roc_auc").iloc[0]
    width = ranks.at["a", "mean_high"] - ranks.at["a", "mean_low"]
    assert width == pytest.approx(delongs_width(wins["a"]), rel=0.3)
    assert np.ptp(pair[ENDS]) == pytest.approx(delongs_width(wins["a"] - wins["b"]), rel=0.3)
    assert "which hold 300 outliers" in " ".join(repr(result).split())


def test_other_metrics_have_the_jackknife_of_scikit_learns_values(scored):
    table, result = scored
    labels, groups = table["y"].to_numpy(), np.zeros(len(table), dtype=int)
    for label in (0, 1):
        groups[labels == label] = np.random.default_rng(0).permutation(sum(labels == label)) % 20
    flags = table["b"] > result.frame.set_index("detector").at["b", "threshold"]
    for metric, function, values in (
        ("pr_auc", average_precision_score, table["b"]),
        ("f1", f1_score, flags),
    ):
        left_out = [function(labels[groups != at], values[groups != at]) for at in range(20)]
        half = stats.t.isf(0.025, 19) * np.sqrt(19 * np.var(left_out))
        found = result.table(f"ranks_{metric}").loc["b", ["mean_low", "mean_high"]]
        assert list(found) == pytest.approx(function(labels, values) + np.array([-half, half]))


@pytest.mark.parametrize("datasets", [2, 9, 10])
def test_the_verdict_warns_of_an_interval_over_few_datasets(datasets):
    text = " ".join(repr(Benchmark(results_with(TABLE[:datasets], baseline="mine"))).split())
    assert (f"with only {datasets} they may be much too narrow" in text) == (datasets < 10)


def test_a_handful_of_outliers_is_named_and_seeds_add_none():
    results = failing(
        drawn_results(["x"], baseline="a", seeds=[0, 1, 2]), "detector == 'c' and seed == 1"
    )
    result = Benchmark(results)
    text = " ".join(repr(result).split())
    assert "They rest on only 12 outliers" in text
    assert "Elo" not in text
    assert result.table("ranks_roc_auc")[["mean_low", "mean_high"]].notna().all(axis=None)
    assert len(result.figure("intervals_roc_auc").axes[0].get_yticklabels()) == 3

    without_scores = Benchmark(replace(results, scores=FitScores()))
    assert without_scores.table("pairs_roc_auc")[ENDS].isna().all(axis=None)
    assert "interval" not in repr(without_scores).split("\n\n")[-1]
