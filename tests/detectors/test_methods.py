"""The detectors written or corrected here, against references and known properties."""

import numpy as np
import pytest
from pyod.models.mcd import MCD
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from runner.config.locations import RESOURCES
from runner.detectors.methods.mcd import RegularisedMCD


def bundled(name):
    with np.load(RESOURCES / f"datasets/data/{name}.npz") as file:
        return file["X"].astype(float), file["y"]


def held_out_auc(detector, X, y, *, train_rows, novelty):
    train, test, train_labels, labels = train_test_split(
        X, y, train_size=train_rows, stratify=y, random_state=0
    )
    if novelty:
        train = train[train_labels == 0]
    scaler = StandardScaler().fit(train)
    detector.fit(scaler.transform(train))
    return roc_auc_score(labels, detector.decision_function(scaler.transform(test)))


@pytest.mark.filterwarnings("ignore:The covariance matrix associated")
@pytest.mark.parametrize("novelty", [False, True])
@pytest.mark.parametrize(
    ("name", "columns", "train_rows"),
    [
        ("digits", slice(None), 1100),
        ("spam", slice(None), 450),
        ("breastw", slice(None), 450),
        ("letter", [9], 450),
    ],
)
def test_units_do_not_move_mcd(name, columns, train_rows, novelty):
    X, y = bundled(name)
    X = X[:, columns]
    celsius, fahrenheit = (
        held_out_auc(RegularisedMCD(random_state=0), X, y, train_rows=train_rows, novelty=novelty)
        for X in (X, X * 1.8 + 0.1)
    )
    assert celsius == pytest.approx(fahrenheit, abs=0.005)


def test_mcd_is_pyods_where_the_covariance_is_regular():
    X, _ = bundled("vowel")
    X[0, 0] = 999_999  # a gross outlier must not inflate its column's ridge
    ours, pyods = RegularisedMCD(random_state=0).fit(X[:400]), MCD(random_state=0).fit(X[:400])
    assert ours.decision_scores_ == pytest.approx(pyods.decision_scores_, rel=1e-3)
    assert ours.decision_function(X) == pytest.approx(pyods.decision_function(X), rel=1e-3)


@pytest.mark.filterwarnings("ignore:The covariance matrix associated")
def test_mcd_ignores_a_column_that_only_rounding_varies():
    X = np.random.default_rng(0).normal(size=(100, 3))
    exact, rounded = np.full(100, 0.3), np.resize([0.3, 0.1 + 0.2], 100)
    first, second = (RegularisedMCD(random_state=0).fit(np.c_[X, c]) for c in (exact, rounded))
    assert first.decision_scores_ == pytest.approx(second.decision_scores_)
