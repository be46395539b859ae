"""The field's own files open with their published counts."""

import numpy as np
import pytest

from runner.config.reading import ReadOptions
from runner.data.files import find_files, read_table


@pytest.mark.parametrize(
    ("name", "shape", "outliers"),
    [
        ("Glass_withoutdupl_norm.arff", (214, 7), 9),
        ("Hepatitis_withoutdupl_16.arff", (80, 19), 13),
        ("seismic-bumps.arff", (2584, 18), 170),
        ("wine.mat", (129, 13), 10),
        ("smtp.mat", (95156, 3), 30),
        ("breast-cancer-unsupervised-ad.csv", (367, 30), 10),
        ("glass4.dat", (214, 9), 13),
    ],
)
def test_formats(name, shape, outliers, shared, read):
    dataset = read(shared / "data" / "formats" / name)
    assert (dataset.X.shape, dataset.y.sum()) == (shape, outliers)


def test_nsl_kdd(shared, read, refusal):
    path = shared / "data" / "formats" / "Small Training Set.csv"
    assert "label=" in refusal(path)
    dataset = read(path, label=-2, inlier="normal", drop=-1)
    assert (dataset.X.shape, dataset.y.sum(), dataset.categorical) == ((1011, 41), 495, (1, 2, 3))


def test_macrodata(shared, read):
    paths = find_files([str(shared / "data" / "macrodata")]).values()
    assert len(paths) == 16
    for path in paths:
        dataset = read(path)
        with np.load(path) as stored:
            np.testing.assert_array_equal(dataset.X[~dataset.is_test], stored["train"])
            np.testing.assert_array_equal(dataset.X[dataset.is_test], stored["test"])
            np.testing.assert_array_equal(dataset.y[dataset.is_test], stored["test_labels"])


def test_a_published_table(shared):
    table = read_table(shared / "published" / "adbench_roc_auc.csv", ReadOptions())
    assert table.loc[0, ["dataset", "PCA"]].tolist() == ["ALOI", 56.65]
    assert table.select_dtypes("number").shape == (57, 14)
