import pickle

import numpy as np
import pytest
from pyod.models.gmm import GMM
from pyod.models.knn import KNN
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

from runner import UserError, benchmark
from runner.config.catalog import Catalog
from runner.config.compose import compose_settings
from runner.config.overrides import Override
from runner.detectors.methods.ensemble import Ensemble
from runner.detectors.methods.surprise import Surprise

RANDOM = np.random.default_rng(0)
UNITS = np.array([1, 1000, 0.001, 5])
TRAIN = RANDOM.normal(size=(150, 4)) * UNITS
IS_OUTLIER = np.arange(300) < 30
TEST = RANDOM.normal(size=(300, 4)) * np.where(IS_OUTLIER, 4, 1)[:, None] * UNITS


@pytest.fixture(scope="module")
def default():
    return Ensemble(random_state=0).fit(TRAIN)


def test_it_averages_minus_the_log_share_of_training_scores_above():
    def by_hand(distances_to):
        own = np.sort(distances_to(TRAIN), axis=1)[:, 1]
        new = distances_to(TEST).min(axis=1)
        above = (own > new[:, None]).sum(axis=1)
        return np.where(above > 0, -np.log((above + 0.5) / 151), np.nan)

    ranges, precision = np.ptp(TRAIN, axis=0), np.linalg.inv(np.cov(TRAIN.T))
    minmax = by_hand(lambda X: cdist(X / ranges, TRAIN / ranges))
    whitened = by_hand(lambda X: cdist(X, TRAIN, "mahalanobis", VI=precision))
    nearest = {"card": "knn", "params": {"n_neighbors": 1}}
    members = [nearest | {"scaler": "minmax"}, {"detector": KNN(n_neighbors=1), "scaler": "whiten"}]
    scores, expected = Ensemble(members).fit(TRAIN).decision_function(TEST), (minmax + whitened) / 2
    assert scores[np.isfinite(expected)] == pytest.approx(expected[np.isfinite(expected)])


@pytest.mark.parametrize("reference", [np.arange(20.0), np.zeros(20), np.r_[np.zeros(5), [1] * 15]])
def test_surprise_keeps_the_order_of_scores_past_the_largest(reference):
    values = Surprise(reference)(reference[-1] + np.array([0, 1e-5, 1, 1e3, 1e30]))
    assert np.isfinite(values).all()
    assert (np.diff(values) > 0).all()


def test_the_default_finds_outliers_in_raw_units(default):
    assert len(default.members_) == 6
    assert roc_auc_score(IS_OUTLIER, default.decision_function(TEST)) > 0.93


def test_folds_keep_a_member_that_overfits_from_flagging_most_new_inliers():
    def false_alarms(**keys):
        member = {"card": "ocsvm", "params": {"gamma": 2.5, "nu": 0.1}, **keys}
        return Ensemble([member]).fit(TRAIN).predict(TEST[~IS_OUTLIER]).mean()

    assert false_alarms() > 0.5
    assert 0 < false_alarms(folds=2) < 0.2


@pytest.mark.parametrize("copies", [0, 1, 5])
def test_a_rows_score_ignores_the_other_scored_rows_even_where_rows_repeat(copies):
    X = np.random.default_rng(0).normal(size=(300, 4))
    X = np.tile(X > 0, copies) * 1.0 if copies else X
    detector = Ensemble(random_state=0).fit(X[:200])
    singly = [detector.decision_function(row[None])[0] for row in X[200:212]]
    assert singly == pytest.approx(detector.decision_function(X[200:])[:12], abs=1e-6)


def test_few_rows_of_many_columns_leave_the_threshold_sane():
    X = np.random.default_rng(0).normal(size=(356, 60))
    assert Ensemble(random_state=0).fit(X[:56]).predict(X[56:]).mean() < 0.25


def test_a_member_with_tiny_scores_still_ranks():
    class Tiny:
        def fit(self, X):
            pass

        def decision_function(self, X):
            return 1e-20 * np.linalg.norm(X, axis=1)

    assert roc_auc_score(IS_OUTLIER, Ensemble([Tiny()]).fit(TRAIN).decision_function(TEST)) > 0.93


def test_it_clones_pickles_and_repeats(default):
    again = pickle.loads(pickle.dumps(clone(default).fit(TRAIN)))
    assert np.array_equal(again.decision_function(TEST), default.decision_function(TEST))


def test_a_member_that_cannot_run_is_left_out_with_a_warning():
    able = [KNN(), IsolationForest(random_state=0)]
    unable = [GMM(n_components=500), {"card": "lof", "max_rows": 10}, "mad"]
    with pytest.warns(RuntimeWarning, match="left out of the ensemble") as warned:
        scores = Ensemble([*unable, *able]).fit(TRAIN).decision_function(TEST)
    assert [str(each.message).split()[0] for each in warned] == ["GMM", "LOF", "MAD"]
    assert np.array_equal(scores, Ensemble(able).fit(TRAIN).decision_function(TEST))
    assert roc_auc_score(IS_OUTLIER, scores) > 0.9  # so scikit-learn's sign was turned
    with pytest.warns(RuntimeWarning), pytest.raises(ValueError, match="No member could be"):
        Ensemble(unable).fit(TRAIN)


def test_a_run_scores_as_the_class_does_and_sees_an_edit_to_a_members_card(tmp_path):
    (tmp_path / "detectors").mkdir()
    card = {"target": f"{Ensemble.__module__}.Ensemble", "params": {"members": ["near", "lof"]}}
    X, y = np.vstack([TRAIN, TEST]), np.r_[np.zeros(150), IS_OUTLIER]
    for k in (1, 9):
        text = f"near: {{target: pyod.models.knn.KNN, params: {{n_neighbors: {k}}}}}"
        (tmp_path / "detectors/near.yaml").write_text(text)
        keys = {"protocol": "transductive", "seeds": 0, "jobs": 1, "store": tmp_path / "store"}
        result = benchmark({"both": card}, {"d": (X, y)}, config_dir=tmp_path, **keys)
        expected = Ensemble([KNN(n_neighbors=k), "lof"]).fit(X).decision_scores_
        # Rounding decides ties between mutual neighbours.
        assert np.median(np.abs(result.scores("d", "both")["score"] - expected)) < 1e-9


def composed(members):
    members = Override("++", "detectors.ensemble.params.members", members)
    settings = compose_settings([Override("", "detectors", "[ensemble]"), members], Catalog())
    return settings.experiment.detectors["ensemble"]


def test_a_member_whose_scores_depend_on_the_batch_marks_the_ensemble():
    assert [composed(each).scoring for each in ("[knn]", "[knn,ecod]")] == ["inductive", "batch"]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ("[knnn]", "Did you mean 'knn'"),
        ("[svm]", "needs labels"),
        ("[ensemble]", "an ensemble itself"),
        ("[]", "must be a list"),
        ("[{card:knn,scaler:minimax}]", "minmax"),
        ("[{card:knn,n_neighbors:3}]", "params.n_neighbors"),
        ("[{scaler:minmax}]", "either a card or a target"),
    ],
)
def test_a_mistake_in_a_member_is_named_before_any_fit(members, message):
    with pytest.raises(UserError, match=message):
        composed(members)


def test_a_members_mistyped_parameter_stops_the_run(tmp_path):
    members = [{"card": "knn", "params": {"n_neighbours": 3}}, "lof"]
    card = {"target": f"{Ensemble.__module__}.Ensemble", "params": {"members": members}}
    with pytest.raises(UserError, match=r"KNN, in the detector 'e', has no .* 'n_neighbors'"):
        benchmark({"e": card}, "wine", jobs=1, store=tmp_path)
