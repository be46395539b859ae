"""`runner.fit` and `predict=`: the benchmark's detector, in use."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyod.models.ecod import ECOD
from pyod.models.knn import KNN
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import StandardScaler

from runner import UserError, benchmark, fit
from runner.api.estimator import OutlierDetector
from runner.detectors.methods.ensemble import Ensemble

NUMBERS = ["amount", "age", "distance", "visits", "delay"]


def payments(rows, seed=0):
    """Make rows of which one in twenty has one value far out, and name that value's column."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 5)) + rng.normal(size=(rows, 1)) / 2
    is_fraud, cause = np.arange(rows) % 20 == 0, rng.integers(5, size=rows)
    values[is_fraud, cause[is_fraud]] = rng.uniform(6, 9, is_fraud.sum())
    frame = pd.DataFrame(values * [100, 10, 1, 3, 0.1], columns=NUMBERS)
    frame.insert(0, "id", [f"secret{seed}-{n}" for n in range(rows)])
    frame = frame.assign(channel=rng.choice(["web", "shop", "app"], rows), label=is_fraud * 1)
    return frame, pd.Series(np.array(NUMBERS)[cause])[is_fraud]


HISTORY, NEW = payments(400)[0], payments(200, seed=1)[0]
X, Y = HISTORY[NUMBERS].to_numpy(), HISTORY["label"].to_numpy()


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    HISTORY.to_csv("history.csv", index=False)
    NEW.drop(columns="label").to_csv("new.csv", index=False)


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize(("protocol", "rows"), [("holdout", slice(None)), ("novelty", Y == 0)])
def test_it_trains_as_the_protocol_says_and_equals_pyod(protocol, rows):
    scaler = StandardScaler().fit(X[rows])
    pyod = KNN(contamination=0.05).fit(scaler.transform(X[rows]))
    detector, new = fit("knn", (X, Y), protocol=protocol, contamination=0.05), NEW[NUMBERS].values
    assert detector.threshold_ == pytest.approx(pyod.threshold_)
    assert detector.decision_function(new) == pytest.approx(
        pyod.decision_function(scaler.transform(new))
    )
    assert detector.predict(new).tolist() == pyod.predict(scaler.transform(new)).tolist()


@pytest.mark.slow
def test_it_follows_scikit_learns_conventions_and_leaves_the_callers_state():
    np.random.seed(5)
    state, given = np.random.get_state()[1].copy(), X.copy()
    detector = fit("iforest", given, scaler="none")
    assert (np.random.get_state()[1] == state).all()
    assert (given == X).all()
    assert detector.n_features_in_ == 5
    with pytest.raises(NotFittedError):
        clone(detector).predict(X)
    folds = KFold(2)
    expected = [
        roc_auc_score(Y[test], clone(detector).fit(X[train]).decision_function(X[test]))
        for train, test in folds.split(X)
    ]
    assert list(cross_val_score(detector, X, Y, cv=folds, scoring="roc_auc")) == expected


@pytest.mark.slow
def test_its_pickle_opens_elsewhere_without_the_users_module_or_rows(spawn):
    Path("own_method.py").write_text(
        "class Far:\n    def fit(self, X): return self\n"
        "    def decision_function(self, X): return abs(X).max(axis=1)\n"
    )
    detector = fit({"mine": {"target": "own_method.Far"}}, HISTORY)
    Path("detector.pickle").write_bytes(content := pickle.dumps(detector))
    Path("own_method.py").unlink()
    assert b"secret" not in content
    assert "own_method" not in sys.modules
    load = (
        "import pickle; print(pickle.load(open('detector.pickle', 'rb')).predict('new.csv').sum())"
    )
    assert spawn("-c", load).communicate()[0].split() == [str(detector.predict(NEW).sum())]


@pytest.mark.parametrize(
    "name",
    ["iforest", "knn", "ecod", "trimmed"]
    + [
        pytest.param(n, marks=pytest.mark.slow) for n in ("lof", "pca", "ocsvm", "ensemble", "trio")
    ],
)
def test_a_planted_cause_comes_first_for_nine_in_ten(name):
    new, causes = payments(1000, seed=2)
    rows = fit(name, payments(1000)[0], protocol="novelty").predictions(new)
    found = rows[:100].set_index("row")["reason_1"].reindex(causes.index).dropna()
    assert len(found) >= 25
    assert (found == causes[found.index]).mean() >= 0.9
    assert rows[max(100, rows["flagged"].sum()) :]["reason_1"].isna().all()


def test_a_reason_names_the_files_column_and_not_an_encoded_one():
    old = HISTORY.assign(channel=["web"] * 398 + ["fax"] * 2)
    new = NEW[NEW["label"] == 0].assign(channel=["fax"] + ["web"] * 189)
    first = fit("knn", old).predictions(new).iloc[0]
    assert (first["row"], first["id"]) == (0, "secret1-1")
    assert list(first[["reason_1", "value_1", "usual_1"]]) == ["channel", "fax", "web"]


def test_a_fit_with_out_writes_its_benchmark_and_needs_labels_for_that(tmp_path):
    keys = {"seeds": [0], "store": tmp_path / "store", "report": {"figures": False}}
    fit("pca", "wine", out=tmp_path / "report", **keys)
    assert list(pd.read_csv(tmp_path / "report/results.csv")["detector"]) == ["pca"]
    with pytest.raises(UserError, match="needs labels"):
        fit("pca", X, out=tmp_path / "other", **keys)


def test_a_list_of_files_is_refused_as_such():
    with pytest.raises(UserError, match="one table of rows, not a list of files"):
        fit("knn", ["history.csv"])


def test_a_setting_may_be_an_index_of_columns_but_no_table():
    assert list(fit("knn", HISTORY, drop=HISTORY.columns[:3]).feature_names_in_[:1]) == ["distance"]
    for keys in ({"predict": NEW}, {"test_data": NEW}, {"data": [HISTORY, NEW]}):
        with pytest.raises(UserError, match=f"{next(iter(keys))} takes no DataFrame"):
            benchmark("knn", **{"data": "history.csv"} | keys)
    with pytest.raises(UserError, match=r"^label=\[1, 0, .{,200} is not valid"):
        fit("knn", HISTORY, label=HISTORY["label"])


def test_fit_predict_takes_a_pair_as_fit_does():
    detector = fit("knn", X)
    np.testing.assert_array_equal(detector.fit_predict((X, Y)), detector.fit_predict(X, Y))


def test_a_skipped_line_of_the_file_to_score_is_announced(run):
    Path("new.csv").write_text("Exported on Monday\n" + Path("new.csv").read_text())
    done = run("data=history.csv", "predict=new.csv", "detectors=[pca]", "seeds=[0]")
    assert "new.csv: skipped 1 line above the data" in done.stdout


def test_rows_that_are_scored_together_are_never_scored_in_chunks():
    new = np.random.default_rng(0).normal(size=(900, 5))
    expected = ECOD().fit(X).decision_function(new)
    assert fit("ecod", X, scaler="none").decision_function(new) == pytest.approx(expected)
    with pytest.raises(UserError, match="scores all rows together"):
        fit({"ecod": {"target": ECOD(), "max_rows": 500}}, X).decision_function(new)
    chunked = fit({"knn": {"target": KNN(), "max_rows": 400}}, X).decision_function(new)
    assert chunked == pytest.approx(fit("knn", X).decision_function(new))


def test_the_winner_scores_the_file_at_the_threshold_of_least_cost(run):
    keys = ["detectors=[hbos,knn]", "seeds=[0,1]", "costs.miss=5", "costs.false_alarm=1"]
    done = run("data=history.csv", "predict=new.csv", *keys)
    rows, results = pd.read_csv(done.out / "predictions.csv"), done.results
    explanations = [f"{kind}_{n}" for n in (1, 2, 3) for kind in ("reason", "value", "usual")]
    assert list(rows) == ["row", "id", "score", "flagged", *explanations]
    assert rows["score"].is_monotonic_decreasing
    assert rows["id"].tolist() == NEW["id"][rows["row"]].tolist()

    at_least_cost = results.query("contamination == 'least_cost'")
    assert at_least_cost.groupby("detector")["cost"].mean().idxmin() == "knn"
    both = pd.get_dummies(pd.concat([HISTORY, NEW])[[*NUMBERS, "channel"]], dtype=float).to_numpy()
    scaler = StandardScaler().fit(both[:400])
    knn = KNN().fit(scaler.transform(both[:400]))
    assert rows.sort_values("row")["score"].to_numpy() == pytest.approx(
        knn.decision_function(scaler.transform(both[400:]))
    )
    ranked = np.sort(scores := knn.decision_scores_)[::-1]
    costs = [5 * (Y & (scores <= cut)).sum() + (1 - Y)[scores > cut].sum() for cut in ranked]
    threshold = ranked[np.argmin(costs) - 1 :][:2].mean()
    assert rows["flagged"].tolist() == (rows["score"] > threshold).tolist()

    told = [
        "KNN leads the benchmark",
        f"flags {rows['flagged'].sum()} of the 200 rows",
        f"above {threshold:.4g} (the threshold of least cost",
        "should be real outliers",
    ]
    for text in (done.stdout, *((done.out / f).read_text() for f in ("README.md", "index.html"))):
        assert [each for each in told if each not in words(text)] == []
    files = [path for path in done.out.rglob("*") if path.is_file()]
    with_rows = {path.name for path in files if b"secret" in path.read_bytes()}
    assert with_rows == {"predictions.csv", "index.html"}

    assert run("verify=report", "jobs=1").code == 0
    assert "would have less" in run("results=report").stderr
    for source in (["results=report"], ["data=history.csv", "predict=new.csv", *keys]):
        shared = run(*source, "results_only=true", out="shared").out
        assert not [path for path in shared.iterdir() if b"secret" in path.read_bytes()]
        assert "new.csv" not in (shared / "manifest.json").read_text()


@pytest.mark.parametrize("tuning", ["mean", "validation"])
def test_a_grid_becomes_the_setting_that_the_benchmark_chose(tuning):
    cards = {"lof": {"target": "pyod.models.lof.LOF", "grid": {"n_neighbors": [1, 30, 2]}}}
    detector = fit(cards, HISTORY, tuning=tuning, seeds=[0, 1], store="s", jobs=1)
    assert detector.detector_params_ == {"n_neighbors": 30}


def test_without_labels_the_rows_are_ranked_among_themselves_and_no_quality_is_claimed(run):
    hostile = NEW[["id", *NUMBERS]].assign(id=["=<b>1"] + [f"{n:03}" for n in range(199)])
    hostile.to_csv("new.csv", index=False)
    done = run("predict=new.csv", "detectors=[knn]", "contamination=0.05")
    rows = pd.read_csv(done.out / "predictions.csv", dtype={"id": str}).sort_values("row")
    knn = KNN(contamination=0.05).fit(StandardScaler().fit_transform(NEW[NUMBERS]))
    assert rows["score"].to_numpy() == pytest.approx(knn.decision_scores_)
    assert rows["flagged"].tolist() == knn.labels_.tolist()
    assert rows["id"][:2].tolist() == ["'=<b>1", "000"]
    page = (done.out / "index.html").read_text()
    assert "=&lt;b&gt;1" in page
    assert "its quality is unknown" in page
    assert "precision" not in done.stdout + (done.out / "README.md").read_text()
    assert "no results" in run("results=report", out="again").stderr


def test_a_label_does_not_guide_a_ranking(run):
    HISTORY.drop(columns="label").to_csv("bare.csv", index=False)
    one, other = (run(f"predict={name}.csv", out=name).out for name in ("history", "bare"))
    assert (one / "predictions.csv").read_bytes() == (other / "predictions.csv").read_bytes()


def test_the_training_rows_are_not_their_own_neighbours():
    twice = np.vstack([X, X[:1]])
    knn = KNN(n_neighbors=1, contamination=0.05)
    detector = fit(knn, twice, scaler="none", contamination=0.05, duplicates="drop")
    expected = knn.fit(X).labels_.tolist()
    assert detector.fit_predict(twice).tolist() == [*expected, expected[0]]


@pytest.mark.slow
def test_a_new_export_does_not_replace_the_last_ones_list(run):
    for data in ([], ["data=history.csv"]):
        for rows in (NEW, NEW, NEW[:150]):
            rows.drop(columns="label").to_csv("new.csv", index=False)
            done = run(*data, "predict=new.csv", "detectors=[knn]", "seeds=[0]", out=None)
    lists = sorted(path.parent.name for path in done.out.glob("*/predictions.csv"))
    assert lists == ["predict", "predict-2", "run", "run-2"]


def test_the_default_without_labels_suits_the_training_rows():
    assert fit(None, HISTORY[Y == 0], protocol="novelty").detector_name_ == "trio"
    assert fit(None, X).detector_name_ == "trimmed"


def test_a_detector_that_needs_labels_gets_the_benchmarks_share():
    class Counter:
        def fit(self, X, y):
            self.seen = y.sum()

        def decision_function(self, X):
            return np.full(len(X), self.seen)

    card = {"target": Counter(), "needs_labels": True, "convention": "pyod"}
    assert fit({"mine": card}, (X, Y), labelled=0.25).decision_function(X[:1]) == [5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("data=new.csv", "If there are no labels, predict=FILE ranks the rows"),
        ("data=history.csv predict=nowhere.csv", "no such file"),
        ("datasets=[wine] predict=new.csv", "new.csv: it has 6 columns"),
        ("datasets=[wine,glass] predict=new.csv", "cannot take several datasets"),
        ("data=new.csv label=status predict=new.csv", "label=status names no column"),
        ("predict=new.csv detectors=[knn,lof]", "nothing can choose among 2"),
        ("predict=new.csv costs.miss=2 costs.false_alarm=1", "which costs needs"),
        ("predict=new.csv results_only=true", "which results_only needs"),
        ("predict=new.csv results=adbench_novelty", "cannot take results"),
        ("predict=new.csv contamination=oracle", "which contamination=oracle needs"),
        ("predict=new.csv detectors=[dif]", "does not carry over"),
        (
            "data=history.csv predict=new.csv detectors=[knn,rod] baseline=rod",
            "does not carry over",
        ),
        ("data=history.csv predict=new.csv detectors=[lmdd,cd]", "does not carry over"),
        ("predict=new.csv detectors=[knn] detectors.knn.max_rows=50", "cannot be fitted on 200"),
        ("predict=new.csv detectors=[knn] detectors.knn.params.n_neighbors=500", "'knn' failed"),
    ],
)
@pytest.mark.slow
def test_mistakes_are_named_before_any_benchmark(arguments, message, run):
    done = run(*arguments.split())
    assert done.code != 0
    assert message in done.stderr
    assert "Fits to run" not in done.stdout
    assert not done.out.exists()


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("raise ValueError('no')", "ValueError: no"),
        ("os._exit(3)", "exit"),
        ("time.sleep(99)", "timeout=2"),
    ],
)
@pytest.mark.slow
def test_a_final_fit_that_fails_leaves_the_benchmarks_report(method, message, run):
    Path("picky.py").write_text(
        "import os, time\nclass Picky:\n"
        f"    def fit(self, X):\n        if len(X) == 400: {method}\n"
        "    def decision_function(self, X): return abs(X).max(axis=1)\n"
    )
    own = ["detectors=[]", "+detectors.picky.target=picky.Picky", "seeds=[0]", "timeout=2"]
    done = run("data=history.csv", "predict=new.csv", *own)
    assert done.code != 0
    assert "'picky' failed" in done.stderr
    assert message in done.stderr
    assert list(done.results["status"]) == ["ok"]
    assert (done.out / "index.html").exists()


@pytest.mark.slow
def test_the_report_names_one_winner_at_the_lists_own_threshold(run):
    rule = pytest.importorskip("pythresh.thresholds.iqr").IQR()
    keys = ["detectors=[knn,hbos,pca,rod]", "report.detectors=[hbos,pca]", "threshold_rules=[iqr]"]
    done = run("data=history.csv", "predict=new.csv", "seeds=[0]", *keys)
    summary = pd.read_csv(done.out / "tables/summary.csv")
    assert set(summary["contamination"]) == {"iqr"}
    assert f"{summary['detector'][0].upper()} leads the benchmark" in words(done.stdout)
    scores = fit(summary["detector"][0], HISTORY).decision_scores_
    flagged = pd.read_csv(done.out / "predictions.csv").query("flagged == 1")["score"]
    assert f"above {scores[rule.eval(scores) == 0].max():.4g} " in words(done.stdout)
    assert len(flagged) > 0


def test_scoring_is_seeded_and_may_import_from_the_config_folder():
    torch = pytest.importorskip("torch")
    Path("conf").mkdir()
    Path("conf/late_helper.py").write_text("SHIFT = 1")
    Path("conf/noisy.py").write_text(
        "import numpy as np, torch\nclass Noisy:\n"
        "    def fit(self, X): self.decision_scores_ = np.zeros(len(X))\n"
        "    def decision_function(self, X):\n        import late_helper\n"
        "        return late_helper.SHIFT + np.random.rand(len(X)) + torch.rand(len(X)).numpy()\n"
    )
    torch.manual_seed(7)
    state = torch.get_rng_state()
    card = {"target": "noisy.Noisy", "convention": "pyod"}
    one, other = (fit({"noisy": card}, X, config_dir="conf").decision_function(X) for _ in range(2))
    assert one.tolist() == other.tolist()
    assert one.min() > 1
    assert torch.equal(torch.get_rng_state(), state)


def test_a_detectors_own_contamination_holds_unless_another_is_given():
    assert fit(KNN(contamination=0.01), X).labels_.sum() == 4
    assert fit(KNN(contamination=0.01), X, contamination=0.1).labels_.sum() == 40


@pytest.mark.slow
def test_the_estimator_works_as_a_member_and_in_a_benchmark():
    ensemble = Ensemble([OutlierDetector("knn")]).fit(X)
    assert roc_auc_score(NEW["label"], ensemble.decision_function(NEW[NUMBERS].values)) > 0.95
    assert roc_auc_score(Y, ensemble.decision_scores_) > 0.95
    both = {"knn": "knn", "wrapped": OutlierDetector("knn")}
    frame = benchmark(both, (X, Y), seeds=[0], store="s", jobs=1, verbose=False).frame
    pd.testing.assert_series_equal(
        *(frame.loc[at, ["roc_auc", "f1"]] for at in (0, 1)), check_names=False
    )


def test_records_are_read_as_their_table_is():
    detector, records = fit("knn", HISTORY), NEW.to_dict("records")
    assert detector.decision_function(records).tolist() == detector.decision_function(NEW).tolist()
