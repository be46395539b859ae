"""Differences and their intervals, against SciPy, DeLong's variance and simulations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, f1_score

from runner import Benchmark, benchmark
from runner.analysis.effects import jackknife_interval, means_without_each_source
from runner.analysis.overview import Analysis
from runner.config.catalog import Catalog
from runner.metrics import roc_auc
from runner.results.boards import open_results
from runner.results.fit_scores import FitScores, ScoredRows
from tests.analysis.synthetic import drawn_results, failing, results_with, with_sources

ENDS = ["difference_low", "difference_high"]
_generator = np.random.default_rng(1)
TABLE = pd.DataFrame(
    _generator.uniform(0.5, 0.9, (40, 1)) + _generator.normal(0, 0.03, (40, 3)) + [0.02, 0, -0.01],
    columns=["mine", "b", "c"],
)


def students_interval(differences, alpha=0.05):
    return list(stats.ttest_1samp(differences, 0).confidence_interval(1 - alpha))


def tables(results):
    return Benchmark(results).table


@pytest.mark.parametrize("alpha", [0.05, 0.2])
def test_a_pairs_difference_has_students_interval_over_datasets(alpha):
    pairs = tables(results_with(TABLE, alpha=alpha, seeds=[0]))("pairs_roc_auc").reset_index()
    for pair in pairs.itertuples():
        differences = TABLE[pair.detector_a] - TABLE[pair.detector_b]
        assert pair.difference == pytest.approx(differences.mean())
        expected = students_interval(differences, alpha=alpha)
        assert [pair.difference_low, pair.difference_high] == pytest.approx(expected)


def test_copies_of_a_source_do_not_narrow_the_interval():
    copies = pd.concat([TABLE.head(10)] * 4, ignore_index=True)
    results = with_sources(results_with(copies, seeds=[0]), [f"s{at % 10}" for at in range(40)])
    found = tables(results)("pairs_roc_auc").iloc[0][ENDS]
    expected = students_interval((TABLE["mine"] - TABLE["b"]).head(10))
    assert list(found) == pytest.approx(expected)


def test_the_baselines_tables_and_sentence_agree():
    result = Benchmark(results_with(TABLE, baseline="mine", seeds=[0]))
    differences = TABLE["mine"] - TABLE["b"]
    duel = result.table("baseline").loc["roc_auc"].set_index("detector_a").loc["b"]
    assert duel["difference"] == pytest.approx(-differences.mean())
    low, high = -duel["difference_high"], -duel["difference_low"]
    expected = f"by {differences.mean():+.3f} (95% interval {low:+.3f} to {high:+.3f})"
    assert f"from b {expected}" in " ".join(repr(result).split())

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
    widened = np.hypot(delongs_width(wins["a"] - wins["b"]), 2 * 1.96 / 300)
    assert np.ptp(pair[ENDS]) == pytest.approx(widened, rel=0.3)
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
        half = stats.t.isf(0.025, 19) * np.sqrt(19 * np.var(left_out) + 1 / 300**2)
        found = result.table(f"ranks_{metric}").loc["b", ["mean_low", "mean_high"]]
        assert list(found) == pytest.approx(function(labels, values) + np.array([-half, half]))


@pytest.mark.parametrize("sources", [6, 14, 37])
def test_the_interval_over_sources_holds_the_true_difference(sources):
    """The population is the board `oddbench`, whose differences are skewed and have long tails."""
    matrix = Analysis(open_results(Catalog().results_folder("oddbench"))).matrix("roc_auc")
    a, b = np.triu_indices(len(matrix.detectors), 1)
    population, generator = matrix.mean[:, a] - matrix.mean[:, b], np.random.default_rng(0)
    holds = []
    for sample in generator.choice(population, (400, sources)):
        replicates, _ = means_without_each_source(sample, np.arange(sources))
        low, high = jackknife_interval(sample.mean(axis=0), replicates, 0.05)
        holds.append((low <= population.mean(axis=0)) & (population.mean(axis=0) <= high))
    assert np.mean(holds) >= 0.93


@pytest.mark.parametrize(
    ("outliers", "shift", "hard"),
    [(20, 2.9, 0), (30, 6, 0.04), pytest.param(100, 1, 0, marks=pytest.mark.slow)],
)
@pytest.mark.slow
def test_the_interval_on_one_dataset_holds_the_truth_even_near_a_perfect_score(
    outliers, shift, hard
):
    """A `hard` share of the outliers looks like the inliers. The first two have ROC-AUC 0.98."""
    generator, template = np.random.default_rng(0), drawn_results(["x"], ["a", "b"], seeds=[0])

    def draw(times):
        labels = np.arange(10 * outliers * times) < outliers * times
        shared, found = generator.normal(size=len(labels)), generator.random(len(labels)) >= hard
        noise = 0.8 * shared + 0.6 * generator.normal(size=(2, len(labels)))
        return labels, noise + np.outer([1, 0.85], shift * labels * found)

    def values(labels, scores):
        return [roc_auc(labels, each) for each in scores]

    (a, b), holds = values(*draw(2000)), []
    for labels, scores in (draw(1) for _ in range(150)):
        saved = FitScores()
        for fit, own in enumerate(scores):
            saved.add(fit, ScoredRows(np.arange(len(labels)), labels, own))
        frame = template.frame.assign(roc_auc=values(labels, scores))
        effects = Analysis(replace(template, frame=frame, scores=saved)).effects("roc_auc")
        _, *of_mean = effects.with_intervals().loc["a"]
        _, *of_difference = effects.differences("a", "b").iloc[0]
        holds.append(
            [low <= truth <= high for truth, (low, high) in [(a, of_mean), (a - b, of_difference)]]
        )
    assert (np.mean(holds, axis=0) >= 0.93).all()


@pytest.mark.parametrize(
    ("protocol", "metric", "cause"),
    [
        ("group", "roc_auc", "rows may not be independent"),
        ("time", "roc_auc", "rows may not be independent"),
        ("holdout", "fpr_at_95_recall", "no reliable interval"),
        ("holdout", "max_f1", "no reliable interval"),
    ],
)
def test_one_dataset_has_no_interval_where_it_would_mislead(protocol, metric, cause):
    card = Catalog().card("protocol", protocol) | {"column": None if protocol == "holdout" else "c"}
    result = Benchmark(drawn_results(["x"], protocol=card, metrics=[metric], baseline="a"))
    assert result.table(f"pairs_{metric}")[ENDS].isna().all(axis=None)
    assert result.table(f"ranks_{metric}")["mean_low"].isna().all()
    assert cause in " ".join(repr(result).split())


def test_the_jackknife_of_a_large_dataset_does_not_overflow():
    results, labels = (
        drawn_results(["x"], ["a"], seeds=[0], metrics=["mcc"]),
        np.arange(400_000) % 2,
    )
    results = replace(results, scores=FitScores())
    scores = np.random.default_rng(0).normal(size=len(labels)) + 2 * labels
    results.scores.add(0, ScoredRows(np.arange(len(labels)), labels == 1, scores))
    _, low, high = Analysis(results).effects("mcc").with_intervals().loc["a"]
    assert 0.001 < high - low < 0.01


def test_a_handful_of_outliers_is_named_and_seeds_add_none():
    results = failing(
        drawn_results(["x"], baseline="a", seeds=[0, 1, 2]), "detector == 'c' and seed == 1"
    )
    result = Benchmark(results)
    text = " ".join(repr(result).split())
    assert "which hold 12 outliers" in text
    assert "Elo" not in text
    assert result.table("ranks_roc_auc")[["mean_low", "mean_high"]].notna().all(axis=None)
    assert len(result.figure("intervals_roc_auc").axes[0].get_yticklabels()) == 3

    without_scores = Benchmark(replace(results, scores=FitScores()))
    assert without_scores.table("pairs_roc_auc")[ENDS].isna().all(axis=None)
    assert "95% interval" not in " ".join(repr(without_scores).split())
