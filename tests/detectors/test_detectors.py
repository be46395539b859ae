"""Scores and flags, against the five lines of scikit-learn and PyOD that a user would write."""

from importlib.util import find_spec

import numpy as np
import pytest
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from runner import UserError, benchmark
from runner.config.catalog import Catalog, read_yaml
from runner.config.locations import RESOURCES
from runner.detectors.construction import check_blueprint, construct
from runner.execution.tasks import Blueprint

CARDS = {name: read_yaml(path)[name] for name, path in Catalog().files("detectors").items()}
DEEP = ["autoencoder", "vae", "deep_svdd", "lunar", "dif"]
HEADLINE = "iforest lof knn ocsvm hbos ecod copod pca cblof loda mcd inne gmm".split()  # noqa: SIM905


@pytest.fixture
def fitted(tmp_path):
    def fitted(detectors, datasets="glass", **settings):
        settings = {"seeds": [1], "jobs": 1, "store": tmp_path / "store"} | settings
        return benchmark(detectors, datasets, verbose=False, **settings).frame

    return fitted


def glass():
    with np.load(RESOURCES / "datasets/data/glass.npz") as file:
        return file["X"].astype(float), file["y"]


def glass_holdout():
    X, y = glass()
    train, test, _, labels = train_test_split(X, y, test_size=0.3, stratify=y, random_state=1)
    scaler = StandardScaler().fit(train)
    return scaler.transform(train), scaler.transform(test), labels


def test_transductive_ranks_by_training_scores_and_fits_once(tmp_path):
    X, y = glass()
    result = benchmark(
        "knn", "glass", protocol="transductive", contamination="oracle", jobs=1, store=tmp_path
    )
    own = KNN(contamination=y.mean()).fit(StandardScaler().fit_transform(X))
    assert list(result.frame.roc_auc) == pytest.approx([roc_auc_score(y, own.decision_scores_)] * 5)
    assert list(result.frame.tp + result.frame.fp) == [own.labels_.sum()] * 5
    assert len(list(tmp_path.rglob("*.npz"))) == 1
    assert set(result.timings.shared) == {"identical fit"}


def test_scikit_learns_sign_is_handled_and_pyods_is_kept(fitted):
    pairs = {
        "iforest": {"target": "sklearn.ensemble.IsolationForest"},
        "lof": LocalOutlierFactor(),
        "ocsvm": OneClassSVM(gamma="auto"),
    }
    pipelines = {
        "iforest": make_pipeline("passthrough", IsolationForest()),
        "lof": make_pipeline("passthrough", LOF()),
    }
    others = {f"{name}/sklearn": each for name, each in pairs.items()}
    others |= {f"{name}/pipeline": each for name, each in pipelines.items()}
    frame = fitted({name: name for name in pairs} | others).set_index("detector")
    for name in others:
        columns = ["roc_auc", "tp", "fp"]
        assert list(frame.loc[name, columns]) == list(frame.loc[name.split("/")[0], columns]), name


@pytest.mark.parametrize("name", ["autoencoder", "vae", "lunar", "dif"])
def test_a_gpu_is_not_taken_unasked(need, monkeypatch, name):
    need(find_spec("torch"), "torch")
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    detector = construct(Blueprint(CARDS[name]["target"], {}), None, {"device": "cpu"})
    assert str(detector.device) == "cpu"


@pytest.mark.parametrize(
    ("target", "params", "message"),
    [
        ("pyod.models.lof.LOF", {"n_neighbours": 3}, "Did you mean 'n_neighbors'"),
        ("pyod.models.lof.Lof", {}, "Did you mean 'LOF'"),
        ("pyod.models.lscp.LSCP", {}, "needs the parameter 'detector_list'"),
        ("pyod.models.nothing.LOF", {}, "no module pyod.models.nothing"),
        ("nowhere.Detector", {}, "Put nowhere.py in the working directory"),
        ("needy.Detector", {}, "pip install absent_package"),
        ("broken.Detector", {}, "raised ZeroDivisionError"),
        ("Detector", {}, "a module and a class"),
        ("sklearn.cluster.KMeans", {}, "decision_function"),
    ],
)
def test_an_unusable_card_is_refused(tmp_path, monkeypatch, target, params, message):
    (tmp_path / "needy.py").write_text("import absent_package.part")
    (tmp_path / "broken.py").write_text("1 / 0")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UserError, match=message):
        check_blueprint("mine", Blueprint(target, params))
