import numpy as np
import pandas as pd
import pytest
from scipy import stats

from runner import benchmark
from runner.analysis.grid_points import first_half
from runner.analysis.overview import Analysis
from runner.config.tuning import TUNINGS
from runner.data.profile import DatasetProfile
from tests.analysis.synthetic import drawn_results, failing, with_sources

CARDS = {"a": {"grid": {"k": [20, 5], "p": [1, 2]}}, "b": {}}
RUN = ["dataset", "seed"]


def tuned(tuning):
    results = drawn_results(detectors=CARDS, tuning=tuning)
    results.frame["validation_score"] = np.random.default_rng(5).random(len(results.frame))
    return results, results.frame.query("detector == 'a'")


def test_a_grid_counts_as_its_mean_and_adds_no_spread():
    results, rows = tuned("mean")
    per_run = rows.groupby(RUN)["f1"].mean().unstack()
    cells = Analysis(results).matrix("f1")
    assert cells.mean[:, 0] == pytest.approx(per_run.mean(axis="columns").to_numpy())
    assert cells.std[:, 0] == pytest.approx(per_run.std(axis="columns").to_numpy())


@pytest.mark.parametrize(
    ("tuning", "by"), [("validation", "validation_score"), ("oracle", "roc_auc")]
)
def test_every_metric_comes_from_the_setting_chosen_for_that_run(tuning, by):
    results, rows = tuned(tuning)
    chosen = rows.sort_values(by).groupby(RUN).last()
    expected = chosen["f1"].groupby("dataset").mean().to_numpy()
    assert Analysis(results).matrix("f1").mean[:, 0] == pytest.approx(expected)


def test_test_results_never_sway_a_validation_choice_even_in_a_tie():
    results, _ = tuned("validation")
    results.frame["validation_score"] = results.frame["validation_score"].round()
    before = Analysis(results).choices
    results.frame["roc_auc"] = 1 - results.frame["roc_auc"]
    assert Analysis(results).choices.equals(before)


@pytest.mark.parametrize(("tuning", "missing"), [("mean", 12), ("oracle", 0)])
def test_a_failed_setting_is_lacking_from_a_mean_but_is_just_not_chosen(tuning, missing):
    results = failing(tuned(tuning)[0], "params.str.contains('20')")
    assert Analysis(results).matrix("f1").missing.sum() == missing


def test_sensitivity_covers_the_whole_grid_in_the_cards_order():
    results, rows = tuned("oracle")
    cells = Analysis(results).by_grid_point("a", "k")
    assert cells.detectors == ["k=20", "k=5"]
    assert cells.overall[0] == pytest.approx(rows[rows["params"].str.contains("20")].roc_auc.mean())


def on_other_datasets(seed, **changes):
    """Datasets x and y share a source."""
    results = drawn_results(list("vwxyz"), CARDS, tuning="other_datasets", **changes)
    results.frame["roc_auc"] = np.random.default_rng(seed).random(len(results.frame)).round(1)
    return with_sources(results, [None, None, "one", "one", None])


@pytest.mark.parametrize("seed", range(5))
def test_no_result_of_a_dataset_or_its_relatives_sways_its_own_choice(seed):
    """Labels reach the choice through the metric alone, which here changes or becomes undefined."""
    results = on_other_datasets(seed, outlier_rate=["native", 0.05])
    before = Analysis(results).choices.query("dataset == 'x'").reset_index(drop=True)
    related = results.frame["dataset"].isin(["x", "y"])
    for values in (1 - results.frame["roc_auc"], np.nan):
        results.frame["roc_auc"] = results.frame["roc_auc"].mask(related, values)
        after = Analysis(results).choices.query("dataset == 'x'").reset_index(drop=True)
        assert len(after) == 4
        assert after.equals(before)


def test_changing_a_datasets_labels_changes_only_the_others_choices(tmp_path):
    random = np.random.default_rng(0)
    X = np.vstack([random.normal(size=(80, 2)), 6 + random.normal(size=(6, 2)) / 100])
    card = {"target": "pyod.models.knn.KNN", "grid": {"n_neighbors": [1, 10]}}

    def chosen(labels):
        datasets = {"changed": (X, labels), "other": (X[::-1] * 2, np.arange(86) < 6)}
        keys = {"protocol": "transductive", "seeds": 0, "jobs": 1, "store": tmp_path}
        result = benchmark({"knn": card}, datasets, tuning="other_datasets", **keys)
        return result.table("tuning/chosen")["params"]

    clustered, scattered = chosen(np.arange(86) >= 80), chosen(np.arange(86) < 6)
    assert clustered["changed"] == scattered["changed"] == '{"n_neighbors": 10}'
    assert clustered["other"] != scattered["other"]


def test_the_next_best_setting_serves_where_the_best_fails():
    results = on_other_datasets(0)
    points = list(results.frame.query("detector == 'a'")["params"].unique())
    merit = {point: 0.9 - at / 10 for at, point in enumerate(points)}
    results.frame["roc_auc"] = results.frame["params"].map(merit).fillna(0.5)
    results = failing(results, f"dataset == 'v' and seed == 0 and params == '{points[0]}'")
    analysis = Analysis(results)
    chosen = analysis.choices.set_index(RUN)["params"]
    assert [chosen["v", 0], chosen["v", 1]] == [points[1], points[0]]
    assert analysis.matrix("roc_auc").missing.sum() == 0


def test_a_metric_where_lower_is_better_is_minimised():
    results = on_other_datasets(0, tuning_metric="fpr_at_95_recall")
    results.frame["fpr_at_95_recall"] = 1 - results.frame["roc_auc"]
    assert Analysis(results).choices.equals(Analysis(on_other_datasets(0)).choices)


def test_the_halves_hold_whole_sources_in_any_order_of_datasets():
    datasets = on_other_datasets(0).datasets
    half = first_half(datasets)
    assert half == first_half(dict(reversed(datasets.items())))
    assert len(half - {"y"}) == 2
    assert ("x" in half) == ("y" in half)


@pytest.mark.parametrize("sources", [14, 37, 200])
def test_a_tuned_detector_that_is_no_better_is_seldom_found_to_differ(sources):
    """Each simulation is a detector with 8 settings, all as good as its rival but for noise."""
    runs, generator = 500 if sources < 100 else 300, np.random.default_rng(sources)
    names = ["detector", "dataset", "params"]
    rows = pd.MultiIndex.from_product(map(range, (runs, sources, 8)), names=names).to_frame(False)
    profiles = {str(at): DatasetProfile(str(at), 9, 1, 2, "", "y", (), ()) for at in range(sources)}
    rows = rows.assign(
        roc_auc=generator.normal(size=len(rows)),
        status="ok",
        half=rows["dataset"].isin(map(int, first_half(profiles))),
    )
    chosen = TUNINGS["other_datasets"].choose(rows, names[:2], "roc_auc", higher_is_better=True)
    tuned = rows.merge(chosen)["roc_auc"].to_numpy().reshape(runs, sources)
    p_values = stats.wilcoxon(tuned - generator.normal(size=tuned.shape), axis=1).pvalue
    assert (p_values < 0.05).mean() <= 0.08
