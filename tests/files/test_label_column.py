import numpy as np
import pandas as pd
import pytest

from runner.config.cards import DatasetCard, ReadOptions
from runner.data.files import dataset_from_arrays, read_dataset
from runner.errors import UserError


def table(labels, name="label"):
    return f"a,{name},b\n" + "".join(f"{at}.5,{label},7\n" for at, label in enumerate(labels))


@pytest.mark.parametrize(
    "name", ["label", "Class", "OUTLIER", "anomaly", "target", "y", "is_outlier", "Is Anomaly"]
)
def test_the_label_is_found_by_name(name, read):
    dataset = read(table([0, 1, 0], name))
    assert dataset.y.tolist() == [False, True, False]
    assert (dataset.feature_names, dataset.label) == (("a", "b"), f"{name} = 1")


@pytest.mark.parametrize(
    "labels",
    [
        ["0.0", "1.0", "0"],
        ["no", " YES", "No "],
        ["n", "o", "n"],
        ["N", "Y", "N"],
        ["False", "TRUE", "false"],
        ["negative", "positive", "negative"],
        ["Normal", "Anomaly", "normal"],
        ["'no'", "'yes'", "'no'"],
        ["b'no'", "b'yes'", "b'no'"],
        ["b'normal.'", "b'anomaly.'", "'normal'."],
    ],
)
def test_customary_values_need_no_option(labels, read):
    assert read(table(labels)).y.tolist() == [False, True, False]


@pytest.mark.parametrize("label", [" STATUS", 2, -2])
def test_the_label_by_name_or_position(label, read):
    dataset = read(table(["ok", "Fraud", "ok"], "Status"), label=label, outlier="fraud")
    assert (dataset.y.tolist(), dataset.label) == ([False, True, False], "Status = fraud")


@pytest.mark.parametrize(
    ("labels", "options", "flags"),
    [
        ([1, -1, 1], {"outlier": -1}, [0, 1, 0]),
        (["1.0", "2.0", "3.0"], {"outlier": [2, 3]}, [0, 1, 1]),
        (["ok", "dos", "scan"], {"inlier": "ok"}, [0, 1, 1]),
        (["ok", "dos", "ok"], {"outlier": ["dos", "worm"]}, [0, 1, 0]),
        (["no", "yes", "no"], {"outlier": True}, [0, 1, 0]),
        ([1, 1, 0], {"outlier": 1}, [1, 1, 0]),
    ],
)
def test_stated_values(labels, options, flags, read):
    assert read(table(labels), **options).y.tolist() == flags


@pytest.mark.parametrize(
    ("labels", "options", "advice"),
    [
        ([1, -1, 1], {}, "Give outlier=-1"),
        (["ok", "fraud", "ok"], {}, "outlier=fraud"),
        ([0, 1, 2, 0], {}, "holds 1, 2, 0"),
        ([0, 0, 0], {}, "0 in every row"),
        ([1, 1, 0], {}, "2 of 3 rows outliers"),
        ([0, "", 1, "NA"], {}, "missing in 2 rows, first in line 3"),
        (["ok", "fraud"], {"outlier": "frod"}, "Did you mean 'fraud'?"),
        (["ok", "dos", "probe"], {"outlier": ["dos", "prob"]}, "Did you mean 'probe'?"),
        (["ok", "dos"], {"outlier": ["ok", "dos"]}, "every value"),
        (["ok", "dos", "scan"], {"outlier": "dos", "inlier": "ok"}, "also holds scan"),
        (["ok", "dos"], {"outlier": "dos", "inlier": "dos"}, "both name dos"),
        ([0, 1, 0], {"label": "lable"}, "Did you mean 'label'?"),
        ([0, 1, 0], {"label": 0}, "count from 1 to 3"),
        ([0, 1, 0], {"drop": "c"}, "drop=c names no column"),
    ],
)
def test_unclear_labels_get_advice(labels, options, advice, refusal):
    assert advice in refusal(table(labels), **options)


def test_no_candidate(refusal):
    message = refusal(table([0, 1, 0], "status"))
    assert "A benchmark needs labels" in message
    assert "label=; the columns are a, status, b" in message
    assert "needs labels" in refusal("".join(f"{at}.5,{at}.25\n" for at in range(60)))


def test_two_candidates(read, refusal):
    content = "a,class,outlier\n1.5,3,0\n2.5,4,0\n3.5,7,1\n"
    assert "could be the label: class, outlier" in refusal(content)
    assert read(content, drop="class").label == "outlier = 1"


def test_a_coordinate_is_no_candidate(read):
    assert read("x,y,label\n1,0.5,0\n2,1.5,0\n3,2.5,1\n").feature_names == ("x", "y")


Y = np.arange(30) >= 25


@pytest.mark.parametrize(
    "leak",
    [np.where(Y, ["dos", "worm"] * 15, "normal"), np.where(Y, 0, 7), Y, np.arange(30) ** 2],
    ids=["categories", "flag", "true and false", "growing"],
)
def test_a_column_that_gives_the_label_away_stops_the_run(leak, read, refusal):
    frame = pd.DataFrame({"a": np.arange(30) % 7, "leak": leak, "label": Y})
    content = frame.to_csv(index=False)
    assert "Give drop=leak to leave it out, or keep=leak" in refusal(content)
    assert read(content, drop="leak").feature_names == ("a",)
    assert read(content, keep="leak").feature_names == ("a", "leak")
    with pytest.raises(UserError, match="keep=leak"):
        dataset_from_arrays(frame[["a", "leak"]], Y, "mine", ReadOptions())
    X = read(content, keep="leak").X
    options = ReadOptions(categorical=["2"] if leak.dtype.kind == "U" else [])
    with pytest.raises(UserError, match="keep='column 2'"):
        dataset_from_arrays(X, Y, "mine", options)


def test_an_array_that_holds_its_labels_stops_the_run_unless_it_is_published(tmp_path):
    data = np.c_[np.random.default_rng(0).normal(size=(30, 2)), Y[::-1]]
    np.savez(file := tmp_path / "mine.npz", X=data, y=data[:, -1])
    with pytest.raises(UserError, match="'column 3' gives the label exactly"):
        read_dataset(file, "mine", DatasetCard(path=str(file)))
    for card, width in (({"drop": -1}, 2), ({"keep": [12, "age", 3]}, 3), ({"url": "there"}, 3)):
        assert read_dataset(file, "mine", DatasetCard(**card)).X.shape == (30, width)


def test_a_measurement_may_separate_the_classes(read):
    frame = pd.DataFrame({"a": np.arange(30) % 7 + 100 * Y, "label": Y})
    assert read(frame.to_csv(index=False)).feature_names == ("a",)
