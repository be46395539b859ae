"""Metrics, splits and studies that a user brings, and labels for training."""

import os

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

from runner import UserError, benchmark, load
from runner.randomness import stream_for

OWN = """
import numpy as np
from dataclasses import replace
from runner.studies import Condition, Study

def misses(y_true, y_pred):
    return ((y_true == 1) & (y_pred == 0)).sum()

class Halves:
    def split(self, X, y):
        yield np.arange(len(X)) % 2 == 0, np.arange(len(X)) % 2 == 1

class Rounding(Study):
    level_column = "digits"

    def conditions(self):
        return [Condition(2), Condition(0)]

    def dataset(self, condition, dataset, seed):
        return replace(dataset, X=dataset.X.round(condition.level))
"""
CARDS = {
    "metrics/misses": "misses: {target: own.misses, needs: flags, higher_is_better: false}",
    "protocol/halves": "target: own.Halves",
    "study/rounding": "target: own.Rounding",
}


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    y = np.arange(200) % 10 < 2
    X = random.normal(size=(200, 2)) * np.where(y, 3, 1)[:, None]
    return pd.DataFrame(X, columns=["a", "b"]).assign(label=y.astype(int))


def test_a_metric_a_splitter_and_a_study_by_card(run, tmp_path):
    for name, text in CARDS.items():
        (tmp_path / "my_conf" / name).parent.mkdir(parents=True)
        (tmp_path / "my_conf" / f"{name}.yaml").write_text(text)
    (tmp_path / "my_conf/own.py").write_text(OWN)
    own = [
        "--config-dir",
        "my_conf",
        "metrics=[misses,roc_auc]",
        "protocol=halves",
        "study=rounding",
    ]
    done = run(*own, "detectors=[knn,pca]", "datasets=[wine]", "seeds=[0]")
    assert done.code == 0, done.stderr
    assert (done.results.misses == done.results.fn).all()
    assert set(done.results.protocol) == {"halves"}

    saved = load("report")  # without the cards
    assert list(saved.scores("wine", "knn", digits=0)["row"]) == list(range(1, 129, 2))
    assert list(saved.table("by_digits/misses").columns[:2]) == ["2", "0"]
    assert saved.leaderboard["misses"].is_monotonic_increasing
    assert run("verify=report", "jobs=1").code == 3
    assert run("verify=report", "--config-dir", "my_conf", "trust_code=true", "jobs=1").code == 0


@pytest.mark.slow
def test_a_function_and_a_splitter_from_python(table, tmp_path):
    def broken(y_true, y_score):
        return 1 / 0

    settings = {"seeds": 0, "jobs": 1, "store": tmp_path}
    result = benchmark(
        "knn",
        table.assign(ward=np.arange(200) // 10 % 4),
        protocol={"splitter": GroupKFold(4), "column": "ward"},
        metrics={"balanced": {"target": balanced_accuracy_score, "needs": "flags"}},
        **settings,
    )
    frame = result.frame
    assert list(frame.balanced) == pytest.approx(list((frame.recall + frame.specificity) / 2))
    assert (result.scores("data", "knn", fold=2)["row"] // 10 % 4).nunique() == 1
    with pytest.raises(UserError, match="groups parameter is ignored"):
        benchmark("knn", table, protocol={"splitter": TimeSeriesSplit(), "column": "a"}, **settings)
    with pytest.raises(UserError, match="'broken' failed: ZeroDivisionError"):
        benchmark("knn", table, metrics=[broken], **settings)


@pytest.mark.slow
def test_two_files_and_a_column_give_the_same_split(run, table, tmp_path):
    table[:120].to_csv("train.csv", index=False)
    table[120:][["label", "b", "a"]].to_csv("test.csv", index=False)
    table.assign(split=["train"] * 120 + ["test"] * 80).to_csv("one.csv", index=False)
    knn = ["detectors=[knn]", "seeds=[0]"]
    run("data=train.csv", "test_data=test.csv", *knn, out="two")
    run("data=one.csv", "protocol=given", "protocol.column=split", *knn, out="one")
    two, one = load("two").scores("train", "knn"), load("one").scores("one", "knn")
    assert list(two["row"]) == list(range(80))
    assert two.assign(row=two["row"] + 120).equals(one)
    assert run("verify=two", "jobs=1").code == 0
    assert "test_data=test.csv" in run("data=[train.csv,test.csv]", "protocol=given", *knn).stderr


@pytest.mark.slow
def test_validation_under_novelty_scores_every_detector_on_the_rest(run):
    grid = ["detectors=[knn,pca]", "++detectors.knn.grid.n_neighbors=[1,30]", "tuning=validation"]
    results = run(*grid, "protocol=novelty", "datasets=[wine]", "seeds=[0]").results
    assert set(results.n_test) == {30 + 5}
    assert results.validation_score.notna().all()
    assert len(load("report").table("tuning/chosen")) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs file names of any bytes")
@pytest.mark.slow
def test_a_file_name_that_is_not_utf8_and_a_closed_pipe_lose_no_report(spawn, table, tmp_path):
    name = os.fsdecode(b"caf\xe9\x1b[2J.csv")
    table.to_csv(tmp_path / name, index=False)
    read_end, write_end = os.pipe()
    os.close(read_end)
    arguments = [f"data={name}", "detectors=[knn]", "seeds=[0]", "jobs=1", "store=s", "out=report"]
    with (tmp_path / "errors").open("w") as errors:
        process = spawn("-m", "runner", *arguments, stdout=write_end, stderr=errors)
        process.wait(timeout=120)
    os.close(write_end)
    assert ((tmp_path / "errors").read_text(), process.returncode) == ("", 141)
    assert list(load(tmp_path / "report").frame.dataset) == ["caf\\udce9 [2J"]
    texts = [path for path in (tmp_path / "report").rglob("*") if path.suffix in (".md", ".csv")]
    assert not any("\x1b" in path.read_text("utf-8") for path in texts)


def test_no_hidden_or_test_label_changes_a_score(table, tmp_path):
    X, y = table[["a", "b"]].to_numpy(), table["label"].to_numpy()

    def results(train_labels, test_labels, **settings):
        parts = {"train": X[:120], "test": X[120:]}
        np.savez(tmp_path / "d.npz", **parts, train_labels=train_labels, test_labels=test_labels)
        settings = {"protocol": "given", "labelled": 0.25, "seeds": 0, "jobs": 1} | settings
        return benchmark(["naive_bayes", "knn"], tmp_path / "d.npz", store=tmp_path, **settings)

    first = results(y[:120], y[120:])
    order = np.random.default_rng(0).permutation(120)  # that of the training rows under `given`
    outliers = order[stream_for("labelled", 0).permutation(np.flatnonzero(y[order]))]
    scaler = StandardScaler().fit(X[:120])
    direct = GaussianNB().fit(scaler.transform(X[:120]), np.isin(np.arange(120), outliers[:6]))
    expected = direct.predict_proba(scaler.transform(X[120:]))[:, 1]
    assert first.scores("d", "naive_bayes").score.to_numpy() == pytest.approx(expected)

    # A hidden outlier trades labels with its neighbour in the order of training, an inlier.
    place = np.argsort(order)
    hidden = next(row for row in outliers[6:] if place[row] < 119 and not y[order[place[row] + 1]])
    swapped = y[:120].copy()
    swapped[[hidden, order[place[hidden] + 1]]] = 0, 1
    second = results(swapped, np.roll(y[120:], 3))
    assert second.timings.from_store.all()
    assert second.scores("d", "naive_bayes").score.equals(first.scores("d", "naive_bayes").score)

    chosen = results(y[:120], y[120:], labelled=[0.25, 1], costs={"miss": 5, "false_alarm": 1})
    assert set(chosen.frame.n_test) == {40}
    assert list(chosen.timings.query("detector == 'knn'").shared) == ["identical fit"] * 2
    with pytest.raises(UserError, match="reveals none"):
        results(y[:120], y[120:], labelled=[])
