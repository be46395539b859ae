"""Splits keep the data's own parts, groups and order of time."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, TimeSeriesSplit

from runner import benchmark, load

KNN = ["detectors=[knn]", "seeds=[0]"]


def counted_and_set_aside(table, tmp_path, **settings):
    """The rows of the last fold that metrics count, and those that validation took from them."""
    settings |= {"seeds": 0, "jobs": 1, "store": tmp_path, "labelled": 0.5, "verbose": False}
    runs = [benchmark("knn", table, tuning=t, **settings) for t in ("mean", "validation")]
    scored, counted = (each.scores("data", "knn", fold=each.frame.fold.max()).row for each in runs)
    return table.loc[counted], table.loc[scored[~scored.isin(counted)]]


@pytest.fixture
def visits():
    random = np.random.default_rng(0)
    patient = random.permutation(400) // 10
    return pd.DataFrame({"by": patient, "x": random.normal(size=400), "label": patient % 2})


@pytest.mark.parametrize("protocol", [{"name": "group"}, {"splitter": GroupKFold(3)}])
def test_validation_rows_are_whole_groups(visits, protocol, tmp_path):
    counted, aside = counted_and_set_aside(visits, tmp_path, protocol=protocol | {"column": "by"})
    assert set(counted.by).isdisjoint(aside.by)
    assert set(counted.label) == set(aside.label) == {0, 1}


def test_a_lone_scored_group_is_not_parted_and_the_reason_says_so(visits, tmp_path):
    protocol = {"splitter": LeaveOneGroupOut(), "column": "by"}
    settings = {"labelled": 0.5, "tuning": "validation", "seeds": 0, "store": tmp_path, "jobs": 1}
    frame = benchmark("knn", visits.assign(by=visits.by // 10), protocol=protocol, **settings).frame
    assert list(frame.status) == ["skipped"] * 4
    assert "validation rows, which keep any groups whole" in frame.message[0]


@pytest.mark.slow
def test_validation_rows_come_before_the_counted_ones(visits, tmp_path):
    by_time = {"name": "time", "column": "by"}
    counted, aside = counted_and_set_aside(visits, tmp_path, protocol=by_time)
    assert (set(aside.by), set(counted.by)) == (set(range(28, 34)), set(range(34, 40)))
    for protocol in ("time", TimeSeriesSplit(3)):
        counted, aside = counted_and_set_aside(visits[["x", "label"]], tmp_path, protocol=protocol)
        assert aside.index.max() < counted.index.min()
        assert len(aside) == len(counted)


def test_validation_rows_of_one_class_choose_no_threshold(visits, tmp_path):
    table = visits.assign(label=(visits.index % 4 == 0) & ~visits.index.isin(range(280, 340)))
    settings = {"protocol": "time", "labelled": 1, "costs": {"miss": 5, "false_alarm": 1}}
    result = benchmark("knn", table, drop="by", seeds=0, jobs=1, store=tmp_path, **settings)
    assert "No least-cost threshold" in repr(result)


@pytest.fixture
def parts(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(100, 2)), np.arange(100) >= 90
    for name in ("a", "b"):
        np.savez(tmp_path / name, X_train=X[:60], y_train=y[:60], X_test=X[60:], y_test=y[60:])


@pytest.mark.usefixtures("parts")
def test_data_keeps_its_own_split_where_no_protocol_is_chosen(run):
    given = run("data=[a.npz,b.npz]", "protocol=given", *KNN, out="given")
    default = run("data=[a.npz,b.npz]", "+experiment=quick", *KNN)
    assert default.results.equals(given.results)
    assert (set(default.results.n_train), "the protocol is given" in default.stdout) == ({60}, True)
    assert run("results=report", "detectors=[pca]", out="more").results.n_train.nunique() == 1
    assert len(load(["given", "report"]).frame) == 2


@pytest.mark.usefixtures("parts")
@pytest.mark.parametrize("choice", ["protocol=holdout", "protocol.test_size=0.3", "+experiment=e"])
@pytest.mark.slow
def test_a_chosen_protocol_splits_it_anew(run, choice, tmp_path):
    (tmp_path / "experiment").mkdir()
    experiment = "# @package _global_\ndefaults: [{override /protocol: holdout}]"
    (tmp_path / "experiment/e.yaml").write_text(experiment)
    assert list(run("--config-dir", ".", choice, "data=a.npz", *KNN).results.n_train) == [70]


@pytest.mark.usefixtures("parts")
def test_the_run_asks_where_only_some_data_has_a_split_or_the_folder_is_named_for_another(run):
    mixed = run("data=a.npz", "datasets=[wine]", *KNN)
    assert mixed.code == 2
    assert "'a' has its own training and test parts, and 'wine' has none" in mixed.stderr
    assert "Add protocol=given" in run("data=a.npz", *KNN, out="${protocol.name}").stderr
