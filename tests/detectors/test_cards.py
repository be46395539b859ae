"""Scores and flags, against the five lines of scikit-learn and PyOD that a user would write."""

import warnings
from importlib import import_module
from importlib.util import find_spec
from inspect import signature

import numpy as np
import pytest
from pyod.models.base import BaseDetector
from pyod.models.knn import KNN
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from runner.config.catalog import Catalog, read_yaml
from runner.config.locations import RESOURCES

CARDS = {name: read_yaml(path)[name] for name, path in Catalog().files("detectors").items()}
DEEP = ["autoencoder", "vae", "deep_svdd", "lunar", "dif", "dte_c", "icl"]
DEEP += (ON_OUR_LOOP := ["slad", "goad", "mcm", "neutral", "drl", "tccm"])
NEEDS_LABELS = sorted(name for name, card in CARDS.items() if card.get("needs_labels"))
HEADLINE = "iforest lof knn ocsvm hbos ecod copod pca cblof loda mcd inne gmm".split()  # noqa: SIM905


def glass():
    with np.load(RESOURCES / "datasets/data/glass.npz") as file:
        return file["X"].astype(float), file["y"]


def glass_holdout():
    X, y = glass()
    train, test, _, labels = train_test_split(X, y, test_size=0.3, stratify=y, random_state=1)
    scaler = StandardScaler().fit(train)
    return scaler.transform(train), scaler.transform(test), labels


@pytest.mark.parametrize(
    "names", [["knn", "loda"], pytest.param(HEADLINE, marks=pytest.mark.slow)], ids=["two", "all"]
)
def test_flags_and_areas_are_pyods_own(fitted, names):
    train, test, labels = glass_holdout()
    frame = fitted(names, contamination=[0.05, 0.2])
    assert len(frame) == 2 * len(names)
    for row in frame.itertuples():
        module, _, name = CARDS[row.detector]["target"].rpartition(".")
        kind = getattr(import_module(module), name)
        seeded = {"random_state": 1} if "random_state" in signature(kind).parameters else {}
        detector = kind(contamination=row.contamination, **seeded).fit(train)
        flags, scores = detector.predict(test), detector.decision_function(test)
        assert confusion_matrix(labels, flags).tolist() == [[row.tn, row.fp], [row.fn, row.tp]], row
        assert row.roc_auc == pytest.approx(roc_auc_score(labels, scores)), row
        assert row.pr_auc == pytest.approx(average_precision_score(labels, scores)), row


@pytest.mark.slow
def test_every_other_card_finds_plain_outliers_with_a_sane_threshold(fitted):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), np.arange(200) < 10
    X[y] *= 6 / np.linalg.norm(X[y], axis=1, keepdims=True)
    X[y] += np.sign(X[y]) * 2
    names = sorted(CARDS.keys() - {*DEEP, *HEADLINE, *NEEDS_LABELS})
    cards = {name: name for name in names} | {"lmdd": CARDS["lmdd"] | {"params": {"n_iter": 3}}}
    frame = fitted(cards, (X, y)).set_index("detector")
    assert frame.status.to_dict() == dict.fromkeys(names, "ok") | {"mad": "skipped"}
    assert "max_features=1" in frame.message["mad"]
    assert frame.drop("mad").roc_auc.min() > 0.7, frame.roc_auc
    assert frame.loc[["kde", "kpca", "dte_np", "egmm", "eif"]].fpr.max() < 0.25


@pytest.mark.slow
def test_deep_detectors_learn_and_two_runs_agree(fitted, need, tmp_path):
    need(find_spec("torch"), "torch")
    brief = {
        "autoencoder": {"epoch_num": 2},
        "vae": {"epoch_num": 2},
        "deep_svdd": {"epochs": 2},
        "lunar": {"n_epochs": 20},
        "dif": {"n_ensemble": 4},
        "dte_c": {"epochs": 10, "hidden_sizes": [64], "learning_rate": 0.01},
        "icl": {"max_epochs": 5, "hidden_size": 16},
    } | {name: {"max_steps": 30} for name in ON_OUR_LOOP}
    cards = {n: CARDS[n] | {"params": CARDS[n].get("params", {}) | brief[n]} for n in DEEP}
    X, y = np.random.default_rng(0).normal(size=(200, 6)), np.arange(200) < 10
    X[y] *= 6
    first = fitted(cards, (X, y), seeds=[0, 1])
    assert set(first.status) == {"ok"}, first.message
    # Some learn only how columns depend on each other, and these are independent.
    assert first.groupby("detector").roc_auc.mean().drop(["icl", "neutral", "goad"]).min() > 0.8
    again = fitted(dict(reversed(cards.items())), (X, y), seeds=[1, 0], store=tmp_path / "other")
    assert again.equals(first)


@pytest.mark.parametrize("name", NEEDS_LABELS)
@pytest.mark.slow
def test_label_informed_cards_learn_silently_and_repeat(name, need, tmp_path, monkeypatch, capfd):
    card = CARDS[name]
    module, _, attribute = card["target"].rpartition(".")
    library = {"xgbod": "xgboost", "devnet": "torch"}.get(name, module.partition(".")[0])
    need(find_spec(library), library)
    monkeypatch.chdir(tmp_path)
    kind = getattr(import_module(module), attribute)
    brief = {"catboost": {"iterations": 20}, "devnet": {"epochs": 5}}
    brief["xgbod"] = {"estimator_list": [KNN()]}
    params = card.get("params", {}) | brief.get(name, {})
    if "random_state" in signature(kind).parameters:
        params["random_state"] = 1
    X, y = np.random.default_rng(0).normal(size=(300, 3)), (np.arange(300) % 5 == 0).astype(int)
    X[:, 0] += 3 * y

    def scores():
        detector = kind(**params).fit(X[:200], y[:200])
        if isinstance(detector, BaseDetector):
            return detector.decision_function(X[200:])
        return detector.predict_proba(X[200:])[:, 1]

    with warnings.catch_warnings(record=True, action="always") as warned:
        first = scores()
    # The libraries' own warnings at ADBench's parameters, which a report lists.
    known = {"mlp": "hasn't converged", "svm": "`probability` parameter", "xgbod": "y should not"}
    said = [str(each.message) for each in warned if each.category is not DeprecationWarning]
    assert [text for text in said if name not in known or known[name] not in text] == []
    assert roc_auc_score(y[200:], first) > 0.85
    assert np.array_equal(first, scores())
    assert capfd.readouterr() == ("", "")
    assert list(tmp_path.iterdir()) == []
