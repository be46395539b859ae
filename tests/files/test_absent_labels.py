"""Rows without a label, a training part without any, and labels in a file of their own."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import runner
from runner.cli import main
from runner.config.cards import DatasetCard, ReadOptions
from runner.config.locations import board_parts
from runner.data.files import dataset_from_arrays, read_dataset
from runner.data.profile import profile_of
from runner.errors import UserError
from runner.results.boards import unpacked
from runner.results.manifest import read_manifest, settings_checksum
from runner.results.saving import load_results

GAPPY = "a,kind,label\n1.5,x,0\nlost,z,\n2.5,y,0\n3.5,x,1\n9.5,z,?\n"


def test_rows_without_a_label_are_dropped_only_when_asked(read, refusal):
    assert "unlabelled=drop" in refusal(GAPPY)
    dataset = read(GAPPY, unlabelled="drop")
    assert dataset.X.tolist() == [[1.5, 0], [2.5, 1], [3.5, 0]]
    assert dataset.places.tolist() == [0, 2, 3]
    assert "2 rows without a label dropped" in dataset.notes


@pytest.mark.parametrize(
    ("labels", "options"),
    [(",,1,", {}), (",,bad,", {"outlier": "bad"}), ("ok,,bad,", {"inlier": "ok"})],
)
def test_rows_without_a_label_as_inliers(labels, options, read):
    rows = "".join(f"{at}.5,{label}\n" for at, label in enumerate(labels.split(",")))
    dataset = read("a,label\n" + rows, unlabelled="inlier", **options)
    assert dataset.y.tolist() == [0, 0, 1, 0]
    assert dataset.notes[0].endswith("without a label taken as inliers")


def test_a_row_count_is_an_id_though_rows_are_dropped(frame, read):
    frame = frame.assign(sample=range(24), label=frame["label"].mask(frame.index == 7))
    assert "sample" not in read(frame.to_csv(index=False), unlabelled="drop").feature_names


@pytest.mark.parametrize("kind", [np.array, pd.DataFrame])
def test_arrays_lose_their_unlabelled_rows(kind):
    X, options = kind([[1.5], [2.5], [3.5], [4.5]]), ReadOptions(unlabelled="drop")
    dataset = dataset_from_arrays(X, [0, np.nan, 0, 1], "data", options)
    assert (dataset.X.ravel().tolist(), dataset.places.tolist()) == ([1.5, 3.5, 4.5], [0, 2, 3])


@pytest.mark.parametrize(
    ("train", "test", "options"),
    [
        ("a,b\n1.5,9\n8.5,2\n", "a,y,b\n3.5,0,4\n4.5,1,5\n", {}),
        ("a,y,b\n1.5,,9\n8.5,,2\n", "a,y,b\n3.5,0,4\n4.5,1,5\n", {"unlabelled": "drop"}),
        ("1.5,9\n8.5,2\n", "0,3.5,4\n1,4.5,5\n", {"label": 1}),
    ],
)
def test_a_training_file_needs_no_labels(train, test, options, write):
    train, test = write(train, "train.csv"), write(test, "test.csv")
    dataset = read_dataset(train, "data", ReadOptions(**options), test_path=test)
    assert dataset.X.tolist() == [[1.5, 9], [8.5, 2], [3.5, 4], [4.5, 5]]
    profile = profile_of(dataset, DatasetCard())
    assert (profile.outlier_share, len(profile.separating_features)) == (0.5, 2)
    assert "2 training rows have no labels" in profile.describe()


def test_a_short_training_file_without_names_is_no_unlabelled_one(write):
    train, test = write("1.5,0\n2.5,0\n", "train.csv"), write("3.5,4,0\n4.5,5,1\n", "test.csv")
    with pytest.raises(UserError, match="training file lacks"):
        read_dataset(train, "data", ReadOptions(), test_path=test)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ("0\n0\n1\n", {}),
        ("state\n0\n0\n1\n", {}),
        ("0\n0\n0\n1\n", {"header": True}),
        ("0\n0\n1\n", {"header": True}),
        ("id,state\n1,ok\n2,ok\n3,bad\n", {"label": "state", "outlier": "bad"}),
        ('-1 "1/3/2020 0:00"\n-1 "1/3/2020 1:00"\n1 "1/3/2020 2:00"\n', {"label": 1, "outlier": 1}),
    ],
)
def test_a_label_file(labels, options, read, write):
    options = options | {"label_file": str(write(labels, "y.txt")), "drop": -1}
    dataset = read("id,a,b\n1,1.5,7\n2,2.5,7\n3,3.5,7\n", **options)
    assert (dataset.feature_names, dataset.y.tolist()) == (("a",), [0, 0, 1])
    assert dataset.label.endswith("in y.txt")


@pytest.mark.parametrize(
    ("names", "labels", "cause"),
    [
        ("id,a", "0\n1\n", "2 labels for 3 rows"),
        ("id,a", "label\n0\n1\n", "2 labels for 3 rows"),
        ("id,a", "0\n?\n1\n", "line 2 of y.txt"),
        ("id,a", "id,y\n1,0\n3,0\n2,1\n", "line 3 differs from the data's row in 'id'"),
        ("id,class", "0\n0\n1\n", "'class' looks like a label"),
    ],
)
def test_a_label_file_that_does_not_fit(names, labels, cause, refusal, write):
    assert cause in refusal(f"{names}\n1,5\n2,7\n3,5\n", label_file=str(write(labels, "y.txt")))


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Make a table whose only feature grows with the row, and work in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return pd.DataFrame({"a": np.arange(60) ** 2 + 0.5, "label": [0, 0, 0, 0, 1] * 12})


QUICK = {"jobs": 1, "store": "store", "seeds": [0], "debug": True, "verbose": False}


def test_saved_rows_lead_back_to_the_file(table):
    gappy = table.assign(label=table["label"].mask(table.index % 7 == 0))
    gappy.to_csv("train.csv", index=False)
    gappy.to_csv("test.csv", index=False)
    for keys in ({"data": "test.csv"}, {"data": "train.csv", "test_data": "test.csv"}):
        result = runner.benchmark("knn", unlabelled="drop", **keys, **QUICK)
        scores = result.scores(keys["data"].removesuffix(".csv"), "knn")
        assert scores["label"].tolist() == gappy["label"][scores["row"]].tolist()
    assert sorted(scores["row"]) == gappy.dropna().index.tolist()
    result = runner.benchmark(scores="test.csv", unlabelled="drop", verbose=False)
    assert result.scores("test", "a")["row"].tolist() == gappy.dropna().index.tolist()


@pytest.mark.parametrize(
    "keys",
    [
        {"protocol": "novelty"},
        {"labelled": 0.5},
        {"contamination": "oracle"},
        {"corruptions": {"duplicated_outliers": 2}},
    ],
)
def test_what_needs_training_labels_is_refused(keys, table):
    table[["a"]].to_csv("train.csv", index=False)
    table.to_csv("test.csv", index=False)
    with pytest.raises(UserError, match=r"have no labels.*unlabelled=inlier"):
        runner.benchmark("knn", data="train.csv", test_data="test.csv", **keys, **QUICK)


def test_a_label_file_goes_with_one_dataset(table):
    table["label"].to_csv("y.csv", index=False)
    result = runner.benchmark("knn", table[["a"]], label_file="y.csv", **QUICK)
    assert result.table("datasets")["outliers"].tolist() == [12]
    with pytest.raises(UserError, match="one file"):
        runner.benchmark("knn", {"p": table, "q": table}, label_file="y.csv", **QUICK)


def test_unset_new_keys_leave_an_earlier_report_a_rerun():
    board = Path(runner.__file__).parent.parent / "reports" / "reference" / "adbench_holdout"
    with unpacked(board_parts(board)["knn"]) as folder:
        assert settings_checksum(load_results(folder)) == read_manifest(folder).settings_checksum


@pytest.mark.slow
def test_a_cards_label_file_is_found_again(table, tmp_path):
    cards = tmp_path / "conf" / "datasets"
    cards.mkdir(parents=True)
    table[["a"]].to_csv(cards / "é.csv", index=False)
    table["label"].to_csv(cards / "é.txt", index=False)
    (cards / "own.yaml").write_text("own: {path: é.csv, label_file: é.txt, header: 1}", "utf-8")
    quick = ["jobs=1", "store=store", "results_only=true"]
    assert main(["--config-dir=conf", "datasets=[own]", "detectors=[knn]", "out=r", *quick]) == 0
    manifest = json.loads((tmp_path / "r" / "manifest.json").read_text())
    assert repr(manifest["config"]["datasets"]["own"]["header"]) == "1"
    shutil.move(cards, "moved")
    assert main(["verify=r", "jobs=1"]) == 3
    assert main(["verify=r", "jobs=1", "data=moved/é.csv"]) == 0
    for file in (tmp_path / "moved").glob("é.*"):
        shutil.copy(file, tmp_path)
    assert main(["verify=r", "jobs=1"]) == 0
    shutil.move("é.txt", "moved/é.txt")
    more = ["results=r", "detectors=[lof]", "out=s", *quick]
    assert main([*more, "label_file=moved/é.txt"]) == 0
