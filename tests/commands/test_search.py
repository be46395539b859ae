"""Shipped grids, formulas of the data's size, and tuning on other datasets, through real fits."""

from importlib.util import find_spec
from inspect import signature
from math import prod

import numpy as np
import pandas as pd
import pytest
from pyod.models.ocsvm import OCSVM
from scipy.stats import rankdata

from runner import UserError, benchmark, load
from runner.analysis.grid_points import first_half
from runner.config.cards import DetectorCard
from runner.config.catalog import Catalog, read_yaml
from runner.detectors.in_worker.construction import built, load_target, offered_arguments
from runner.detectors.in_worker.fit import seed_global_generators
from runner.results.saving import load_results

CARDS = {name: read_yaml(path)[name] for name, path in Catalog().files("detectors").items()}
SEARCHED = {
    name: DetectorCard(**card).as_fitted(search=True).grid
    for name, card in CARDS.items()
    if "search" in card
}
DEEP = {"autoencoder", "vae", "deep_svdd", "lunar", "dif", "dte_c", "icl"}
DEEP |= {"slad", "goad", "mcm", "neutral", "drl", "tccm"}
SLOW = {"abod", "cblof", "hbos", "lmdd", "lscp", "sod", "sos", "egmm"}  # to compile or to fit
QUICK = {"jobs": 1, "verbose": False, "report": {"figures": False}}


def test_every_unsupervised_card_with_a_parameter_that_matters_has_a_small_search():
    lacking = {name for name, card in CARDS.items() if not card.get("needs_labels")} - {*SEARCHED}
    assert lacking == {"cd", "copod", "ecod", "ensemble", "mad", "max_z", "rod", "trimmed", "trio"}
    assert all(1 < prod(map(len, grid.values())) <= 8 for grid in SEARCHED.values())


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=pytest.mark.slow) if n in DEEP else n for n in SEARCHED]
)
def test_a_search_holds_the_default(name, need):
    if name in DEEP:
        need(find_spec("torch"), "torch")
    card = CARDS[name]
    accepted = signature(load_target(card["target"])).parameters
    for key, values in SEARCHED[name].items():
        assert card.get("params", {}).get(key, accepted[key].default) in values


@pytest.mark.slow
def test_every_setting_runs_on_forty_rows_of_three_columns(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(80, 3)), np.arange(80) < 6
    # CBLOF may refuse any data, and the others take long to compile.
    names = sorted({*SEARCHED} - DEEP - {"cblof", "lmdd"})
    keys = {"protocol": "holdout", "protocol.test_size": 0.5, "tuning": "mean", "seeds": 0}
    frame = benchmark(names, (X, y), search=True, store=tmp_path, **keys, **QUICK).frame
    assert frame.loc[frame["status"] != "ok", ["detector", "params", "message"]].empty


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("10 / n_features", 2.5),
        ("n_features", 4),
        ("round(sqrt(n_rows))", 5),
        ("min(50, n_rows - 1)", 29),
        ("max(1, round(0.3 * n_features))", 1),
        *((text, text) for text in ("by n_rows", "n_rows.real", "n_rows ** 2")),
        *((text, text) for text in ("open(n_rows)", "'a' * n_rows", "data/n_rows", "n_rows_x - 1")),
    ],
)
def test_a_formula_is_worked_out_and_other_text_stays(text, value):
    assert built(text, offered_arguments(shape=(30, 4)), {}) == value


def test_a_formula_that_is_cut_or_has_no_value_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"the formula '1 / \(n_features - 4\)' has no value"):
        built("1 / (n_features - 4)", offered_arguments(shape=(30, 4)), {})
    (tmp_path / "detectors").mkdir()
    (tmp_path / "detectors/a.yaml").write_text("a: {grid: {k: [min(50, n_rows - 1), 5]}}")
    with pytest.raises(UserError, match="Quote the formula"):
        Catalog(tmp_path).require("detectors", "a")


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    root = tmp_path_factory.mktemp("search")
    own = CARDS["lof"] | {"grid": {"n_neighbors": [3, 7]}}
    benchmark(
        {"knn": "knn", "ocsvm": "ocsvm", "lof": own, "hbos": {"target": "pyod.models.hbos.HBOS"}},
        ["wine", "glass", "ionosphere"],
        **{"protocol": "novelty", "search": True, "seeds": [0, 1], "store": root / "store"},
        **{"out": root / "report", **QUICK},
    )
    return root / "report"


def test_the_report_uses_the_choices_of_an_independent_computation(searched):
    rows = pd.read_csv(searched / "results.csv")
    sizes = rows.groupby("detector")["params"].nunique().to_dict()
    assert sizes == {"knn": 6, "ocsvm": 8, "lof": 2, "hbos": 1}  # a user's grid wins
    chosen = pd.read_csv(searched / "tables/tuning/chosen.csv").set_index(["detector", "dataset"])
    shown = pd.read_csv(searched / "tables/roc_auc.csv", index_col=0)
    gain = pd.read_csv(searched / "tables/tuning/gain.csv", index_col=0)
    half = first_half(load_results(searched).datasets)
    assert len(half) == 1
    for detector in ("knn", "ocsvm", "lof"):
        own = rows[rows["detector"] == detector]
        table = own.pivot_table("roc_auc", "dataset", "params")
        for dataset in table.index:
            other_half = table[table.index.isin(half) != (dataset in half)]
            ranks = rankdata(-other_half.round(12), axis=1).mean(axis=0)
            best = table.columns[ranks.argmin()]
            assert list(chosen["params"].sort_index()[detector, dataset]) == [best, best]
            assert shown.at[dataset, detector] == pytest.approx(table.at[dataset, best])
        expected = {
            "mean": own["roc_auc"].mean(),
            "other_datasets": shown.loc[table.index, detector].mean(),
            "oracle": own.groupby(["dataset", "seed"])["roc_auc"].max().mean(),
        }
        assert gain.loc[detector, list(expected)].to_dict() == pytest.approx(expected)
    at_default = rows[rows["params"] == '{"gamma": "auto", "nu": 0.5}']["roc_auc"].mean()
    assert gain.at["ocsvm", "default"] == pytest.approx(at_default)
    assert np.isnan(gain.at["lof", "default"])
    assert gain.at["hbos", "default"] == gain.at["hbos", "oracle"]
    for file, grids in [
        ("methods.tex", "For KNN, OCSVM and LOF we ran a grid"),
        ("tables/summary.md", "KNN with 6 settings, OCSVM with 8 and LOF with 2"),
    ]:
        text = (searched / file).read_text()
        assert grids in text
        assert "best average rank in ROC-AUC" in text


def test_saved_results_give_the_other_views_and_the_figure_shows_the_table(searched):
    saved = load(searched)
    gain = pd.read_csv(searched / "tables/tuning/gain.csv", index_col=0)
    for tuning in ("mean", "oracle"):
        assert load(searched, tuning=tuning).leaderboard["roc_auc"].to_dict() == pytest.approx(
            gain[tuning].to_dict()
        )
    axes = saved.figure("tuning_gain").axes[0]
    order = [label.get_text().lower() for label in axes.get_yticklabels()]
    drawn = [list(line.get_xdata()) for line in axes.lines]
    for column in ("default", "mean", "other_datasets", "oracle"):
        assert pytest.approx(list(gain.loc[order, column]), nan_ok=True) in drawn


def test_a_formula_gets_the_width_of_the_data(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(60, 5)), np.arange(60) < 5
    card = {"target": "pyod.models.ocsvm.OCSVM", "params": {"gamma": "10 / n_features"}}
    keys = {"protocol": "transductive", "scaler": "none", "seeds": 0, "store": tmp_path}
    scores = benchmark({"a": card}, {"d": (X, y)}, **keys, **QUICK).scores("d", "a")["score"]
    assert list(scores) == pytest.approx(OCSVM(gamma=2.0).fit(X).decision_scores_, abs=0.005)


@pytest.mark.slow
def test_one_source_is_refused_before_any_fit_and_still_verifies(run, searched, tmp_path):
    with pytest.raises(UserError, match=r"only one dataset.*tuning=validation"):
        benchmark("knn", "wine", search=True, store=tmp_path / "unused", **QUICK)
    assert not list((tmp_path / "unused").rglob("*.npz"))
    with pytest.raises(UserError, match="only one dataset"):
        benchmark("hbos", "wine", results=searched, store=tmp_path / "unused", **QUICK)
    assert "Add detectors=" in run(f"results={searched}", "search=true").stderr
    assert run(f"verify={searched}", "datasets=[wine]", "detectors=[knn]", "jobs=1").code == 0


def choices_in(result):
    return result.table("tuning/chosen").reset_index().set_index(["dataset", "detector", "seed"])


@pytest.mark.parametrize("metric", ["roc_auc", "precision_at_n", "fpr_at_95_recall"])
@pytest.mark.parametrize("datasets", [["wine"], ["glass", "ionosphere"]])
@pytest.mark.slow
def test_narrowing_changes_no_choice_even_when_it_is_saved(searched, tmp_path, datasets, metric):
    whole = choices_in(load(searched, tuning_metric=metric))["params"]
    saved = load(searched, datasets=datasets, seeds=1, results_only=True)
    for part in (
        load(searched, datasets=datasets, seeds=1, tuning_metric=metric),
        load(saved.write_report(tmp_path / "part"), tuning_metric=metric),
    ):
        chosen = choices_in(part)["params"]
        assert len(chosen) == 3 * len(datasets)
        assert chosen.equals(whole[chosen.index])
        assert "chosen with all 3 datasets and 2 seeds" in " ".join(repr(part).split())


@pytest.mark.slow
def test_a_card_beside_tuned_results_is_tuned_by_their_rule(searched, tmp_path):
    keys = {"results": searched, "store": tmp_path, **QUICK}
    cards = {"twin": CARDS["knn"], "gridded": CARDS["lof"] | {"grid": {"n_neighbors": [3, 7]}}}
    table = benchmark(cards, **keys).table("roc_auc")
    assert table[["twin", "gridded"]].to_numpy() == pytest.approx(table[["knn", "lof"]].to_numpy())
    assert benchmark("pca", search=False, **keys).frame.query("detector == 'pca'").shape[0] == 6

    for narrowing in ({"datasets": ["wine", "glass"]}, {"datasets": ["ionosphere", "glass"]}):
        part = benchmark(cards, **narrowing, **keys)
        for each in (part, load(part.write_report(tmp_path / "part"))):
            table = each.table("roc_auc")
            assert table[["twin", "gridded"]].to_numpy() == pytest.approx(table[["knn", "lof"]])
            assert "all are tuned on these alone" in " ".join(repr(each).split())


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=pytest.mark.slow) if n in DEEP | SLOW else n for n in SEARCHED]
)
@pytest.mark.slow
def test_every_parameter_of_a_search_changes_the_scores(name, need):
    if name in DEEP:
        need(find_spec("torch"), "torch")
    card, generator = CARDS[name], np.random.default_rng(0)
    sizes = {0: 150, 4: 40, -5: 10}
    X = np.vstack([at + generator.standard_t(4, (size, 4)) for at, size in sizes.items()]) / 3
    accepted = signature(load_target(card["target"])).parameters
    brief = {"max_steps": 20} if "max_steps" in accepted else {}

    def scores(**params):
        params = card.get("params", {}) | brief | params
        seed_global_generators(0)
        offered = offered_arguments(shape=X.shape)
        return (
            built({"target": card["target"], "params": params}, offered, {}).fit(X).decision_scores_
        )

    for key, values in SEARCHED[name].items():
        assert not np.allclose(scores(**{key: values[0]}), scores(**{key: values[-1]})), key


@pytest.mark.slow
def test_a_folder_without_grids_has_no_say_in_their_tuning(searched, tmp_path):
    keys = {"protocol": "novelty", "seeds": [0, 1], "store": tmp_path / "store", **QUICK}
    benchmark("pca", ["wine", "glass", "ionosphere"], out=tmp_path / "plain", **keys)
    assert choices_in(load([tmp_path / "plain", searched])).equals(choices_in(load(searched)))
