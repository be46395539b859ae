"""`threshold_folds`: a threshold from models that did not see the rows, and the same new scores."""

from importlib.util import find_spec

import numpy as np
import pytest
from pyod.models.gmm import GMM
from sklearn.model_selection import KFold, cross_val_predict

import runner
from runner import UserError

GMM_CARD = {"target": "pyod.models.gmm.GMM", "params": {"n_components": 3}}
X, Y = np.random.default_rng(0).normal(size=(620, 12)), np.arange(620) < 20
X[Y] *= 2


def test_the_training_scores_are_cross_validations_and_no_new_score_changes(project):
    plain, folded = project.fit({"plain": GMM_CARD, "folded": GMM_CARD | {"threshold_folds": 4}})
    folds, detector = KFold(4, shuffle=True, random_state=0), GMM(3, random_state=0)
    expected = cross_val_predict(detector, project.X[:40], cv=folds, method="decision_function")
    assert folded.result.train == pytest.approx(expected)
    assert list(folded.result.test) == list(plain.result.test)


def test_where_the_training_rows_are_the_scored_ones_nothing_changes(fitted):
    cards = {"plain": GMM_CARD, "folded": GMM_CARD | {"threshold_folds": 2}}
    frame = fitted(cards, protocol="transductive")
    assert frame[["roc_auc", "threshold"]].nunique().tolist() == [1, 1]


@pytest.mark.parametrize("name", ["ocsvm", "gmm", pytest.param("loda", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_every_setting_of_a_search_flags_about_its_share_and_the_default_is_pyods(fitted, name):
    keys = {"protocol": "novelty", "tuning": "mean"}
    searched = fitted(name, (X, Y), search=True, **keys)
    assert searched["fpr"].max() < 0.16
    [untuned] = fitted(name, (X, Y), **keys).itertuples()
    [same] = searched[searched["roc_auc"] == untuned.roc_auc].head(1).itertuples()
    assert same.threshold != untuned.threshold


@pytest.mark.parametrize("name", ["drl", "tccm"])
@pytest.mark.slow
def test_networks_that_train_to_other_errors_still_flag_about_their_share(fitted, need, name):
    need(find_spec("torch"), "torch")
    rows = np.random.default_rng(0).normal(size=(2000, 6))
    frame = fitted(name, (rows, np.arange(2000) < 20), protocol="novelty", seeds=[0, 1, 2])
    assert frame["fpr"].between(0.03, 0.17).all(), list(frame["fpr"])


def test_a_detector_for_use_has_the_same_kind_of_threshold():
    card = {"target": "pyod.models.ocsvm.OCSVM", "params": {"gamma": 0.5}}
    plain, folded = (
        runner.fit({"svm": card | keys}, X[20:320], verbose=False).predict(X[320:]).mean()
        for keys in ({}, {"threshold_folds": 3})
    )
    assert (plain > 0.5, 0.03 < folded < 0.16) == (True, True)


def test_the_folds_cannot_be_tuned(fitted):
    with pytest.raises(UserError, match="threshold_folds takes one whole number"):
        fitted({"mine": GMM_CARD | {"grid": {"threshold_folds": [2, 3]}}})
