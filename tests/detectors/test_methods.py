"""The detectors written or corrected here, against references and known properties."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
from pyod.models.mcd import MCD
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import invgamma, multivariate_normal, norm
from sklearn.base import clone
from sklearn.covariance import MinCovDet
from sklearn.datasets import make_blobs
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KernelDensity
from sklearn.preprocessing import StandardScaler

from runner.config.locations import RESOURCES
from runner.detectors.methods.dte_np import NonParametricDTE
from runner.detectors.methods.egmm import EGMM
from runner.detectors.methods.eif import ExtendedIsolationForest
from runner.detectors.methods.kde import LeaveOneOutKDE
from runner.detectors.methods.mcd import RegularisedMCD


@pytest.fixture
def deep(need):
    """Import a module that needs torch, and compute on one thread as a worker does."""
    need(find_spec("torch"), "torch")
    import_module("torch").set_num_threads(1)
    return lambda name: import_module(f"runner.detectors.methods.{name}")


def gaussian(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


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
        pytest.param("digits", slice(None), 1100, marks=pytest.mark.slow),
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


@pytest.mark.parametrize("rows", [120, 700, 1600])
@pytest.mark.parametrize("fraction", [None, 0.8])
@pytest.mark.slow
def test_the_batched_search_of_mcd_finds_scikit_learns_rows(rows, fraction):
    X = np.random.default_rng(rows).standard_t(3, (rows, 3))
    ours = RegularisedMCD(support_fraction=fraction, random_state=1).fit(X)
    theirs = MinCovDet(support_fraction=fraction, random_state=1).fit(X)
    assert list(ours.raw_support_) == list(theirs.raw_support_)


def test_mcd_is_pyods_where_the_covariance_is_regular():
    X, _ = bundled("vowel")
    X[0, 0] = 999_999  # a gross outlier must not inflate its column's ridge
    ours, pyods = RegularisedMCD(random_state=0).fit(X[:400]), MCD(random_state=0).fit(X[:400])
    assert ours.decision_scores_ == pytest.approx(pyods.decision_scores_, rel=1e-3)
    assert ours.decision_function(X) == pytest.approx(pyods.decision_function(X), rel=1e-3)


@pytest.mark.filterwarnings("ignore:The covariance matrix associated")
def test_mcd_ignores_a_column_that_only_rounding_varies():
    X = gaussian(100, 3)
    exact, rounded = np.full(100, 0.3), np.resize([0.3, 0.1 + 0.2], 100)
    first, second = (RegularisedMCD(random_state=0).fit(np.c_[X, c]) for c in (exact, rounded))
    assert first.decision_scores_ == pytest.approx(second.decision_scores_)


def negative_log_density(rows, train, bandwidth):
    """Compute a Gaussian kernel density in the obvious way, from all distances at once."""
    kernel = multivariate_normal(np.zeros(train.shape[1]), bandwidth**2)
    log_kernels = [kernel.logpdf(train - row) for row in rows]
    return np.log(len(train)) - logsumexp(log_kernels, axis=1)


def test_kde_scores_far_rows_exactly():
    X = StandardScaler().fit_transform(bundled("musk")[0])
    train, new = X[::2], np.vstack([X[1::2], 100 * X[:3]])
    scores = LeaveOneOutKDE().fit(train).decision_function(new)
    assert scores == pytest.approx(negative_log_density(new, train, 1.0), rel=1e-12)


def test_kde_scores_a_training_row_as_if_it_were_new():
    X = gaussian(2500, 12)  # more rows than one chunk of distances holds
    X[-1] += 5
    X[-2] = X[0]  # a copy is another row, and counts
    scores = LeaveOneOutKDE(bandwidth=0.7).fit(X).decision_scores_
    for row in (0, 1, -2, -1):
        expected = negative_log_density(X[[row]], np.delete(X, row, axis=0), 0.7)
        assert scores[[row]] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "params",
    [
        {"bandwidth": "scott"},
        {"bandwidth": "silverman"},
        {"metric": "manhattan"},
        {"metric": "minkowski", "metric_params": {"p": 3}},
    ],
)
def test_kde_is_scikit_learns_on_near_rows(params):
    train, new = gaussian(100, 3), gaussian(20, 3, seed=1) / 2
    expected = -KernelDensity(**params).fit(train).score_samples(new)
    assert LeaveOneOutKDE(**params).fit(train).decision_function(new) == pytest.approx(expected)


@pytest.mark.parametrize("bandwidth", [0, -1.0, "wide"])
def test_kde_refuses_an_unusable_bandwidth(bandwidth):
    with pytest.raises(ValueError, match="bandwidth must be positive"):
        LeaveOneOutKDE(bandwidth=bandwidth).fit(gaussian(10, 2))


def test_dte_np_is_the_mode_of_the_papers_posterior():
    train, test = gaussian(50, 6), gaussian(5, 6, seed=1)
    nearest = np.sort(cdist(test, train, "sqeuclidean"))[:, :5]
    variances = np.linspace(0.01, 4, 4000)
    posterior = invgamma.logpdf(variances[:, None], a=6 / 2 - 1, scale=nearest.mean(axis=1) / 2)
    detector = NonParametricDTE().fit(train)
    modes = variances[posterior.argmax(axis=0)]
    assert detector.decision_function(test) == pytest.approx(modes, abs=1e-3)

    as_if_new = NonParametricDTE().fit(train[1:]).decision_function(train[:1])
    assert detector.decision_scores_[0] == pytest.approx(as_if_new[0])


@pytest.mark.slow
def test_dte_c_learns_the_exact_posterior_of_a_single_point(deep):
    """Around one point, a row's distance alone tells how likely each step is."""
    detector = deep("dte_c").CategoricalDTE(
        hidden_sizes=(128, 64), epochs=60, learning_rate=1e-3, random_state=0
    )
    detector.fit(np.zeros((640, 10)))
    rows = gaussian(200, 10) * np.linspace(0.05, 1, 200)[:, None]

    scales = np.sqrt(1 - np.cumprod(1 - np.linspace(1e-4, 1e-2, 400)))
    likelihoods = np.exp(norm.logpdf(rows[:, :, None], scale=scales).sum(axis=1))
    expected_bins = likelihoods @ (np.arange(400) * 7 // 400) / likelihoods.sum(axis=1)
    assert np.abs(detector.decision_function(rows) - expected_bins).mean() < 0.7


def test_icl_finds_rows_whose_columns_disagree(deep):
    rng = np.random.default_rng(0)
    X = gaussian(500, 2) @ rng.normal(size=(2, 6)) + 0.3 * gaussian(500, 6, seed=1)
    train, new = X[:100], X[100:]
    disagreeing = rng.permuted(new, axis=0)  # every column keeps its own distribution
    params = {"hidden_size": 32, "max_epochs": 150, "learning_rate": 0.01, "random_state": 0}
    detector = deep("icl").ICL(**params).fit(train)
    scores = detector.decision_function(np.vstack([new, disagreeing]))
    assert roc_auc_score(np.repeat([0, 1], 400), scores) > 0.8


def test_egmm_finds_the_true_density_and_drops_mixtures_that_are_too_small():
    centres = [[0, 0], [12, 0], [0, 12]]
    X, _ = make_blobs(900, centers=centres, random_state=0)
    train, new = X[:600], X[600:]
    detector = EGMM(component_counts=[1, 3, 4], n_bootstraps=5, random_state=0).fit(train)
    true = -np.log(np.mean([multivariate_normal(centre).pdf(new) for centre in centres], axis=0))
    assert detector.kept_counts_ == [3, 4]
    assert np.abs(detector.decision_function(new) - true).mean() < 0.2


def test_egmm_is_a_bagged_gaussian_on_a_small_dataset():
    X = StandardScaler().fit_transform(bundled("wine")[0])
    detector = EGMM(random_state=0).fit(X[:90])
    assert detector.kept_counts_ == [1]
    gaussians = [multivariate_normal(m.means_[0], m.covariances_[0]) for m in detector.mixtures_]
    expected = -np.mean([each.logpdf(X[90:]) for each in gaussians], axis=0)
    assert detector.decision_function(X[90:]) == pytest.approx(expected)


def test_egmms_threshold_carries_over_although_its_mixtures_overfit():
    detector = EGMM(component_counts=[2], random_state=0).fit(gaussian(150, 15))
    assert 0.03 < detector.predict(gaussian(1000, 15, seed=1)).mean() < 0.2


def test_eif_without_extension_is_scikit_learns_isolation_forest():
    train, new = gaussian(300, 3).round(), gaussian(50, 3, seed=1) * 2
    train[:, 0] = 0
    ours = ExtendedIsolationForest(300, extension_level=0, random_state=0).fit(train)
    theirs = IsolationForest(n_estimators=300, random_state=0).fit(train)
    assert ours.decision_function(new) == pytest.approx(-theirs.score_samples(new), abs=0.03)


def test_eif_scores_a_circle_around_a_round_cloud_evenly():
    """The paper's own experiment: cuts along the axes make the diagonals look more outlying."""
    angles = np.linspace(0, 2 * np.pi, 60)
    circle = 4 * np.c_[np.cos(angles), np.sin(angles)]
    plain, extended = (
        ExtendedIsolationForest(extension_level=level, random_state=0)
        .fit(gaussian(2000, 2))
        .decision_function(circle)
        for level in (0, None)
    )
    assert extended.std() < plain.std() / 2


def test_devnet_lifts_outliers_like_its_two_labelled_ones_to_the_margin(deep):
    X, new_outliers = gaussian(1000, 4), gaussian(50, 4, seed=1) * 0.2 + [4, 0, 0, 0]
    X[:2] = new_outliers[:2]
    detector = deep("devnet").DeviationNetwork(epochs=30, random_state=0)
    detector.fit(X, np.arange(1000) < 2)
    assert np.median(detector.decision_function(new_outliers)) == pytest.approx(5, abs=1)
    assert np.median(detector.decision_scores_) == pytest.approx(0, abs=0.1)


def test_the_seed_alone_decides_the_scores(deep):
    X = gaussian(65, 4)  # batches of 32 or 64 leave one row over
    labels = np.arange(65) < 3
    for detector, y in [
        (EGMM(component_counts=[2], n_bootstraps=2), None),
        (ExtendedIsolationForest(n_estimators=3), None),
        (deep("dte_c").CategoricalDTE(epochs=1), None),
        (deep("icl").ICL(n_estimators=2, max_epochs=1, batch_size=32), None),
        (deep("devnet").DeviationNetwork(epochs=1), labels),
    ]:
        first, other, again = (
            clone(detector).set_params(random_state=seed).fit(X, y).decision_scores_
            for seed in (0, 1, 0)
        )
        assert np.array_equal(first, again), detector
        assert not np.array_equal(first, other), detector


@pytest.mark.slow
def test_the_vae_has_a_prior_and_repeats_its_scores(need):
    need(find_spec("torch"), "torch")
    import torch

    from runner.detectors.methods.vae import VariationalAutoencoder

    X = np.random.default_rng(0).normal(size=(300, 1)) * [1, 2, -1, 3, 1, 1]
    variances = []
    for beta in (0.01, 1, 100):
        detector = VariationalAutoencoder(beta=beta, verbose=0, device="cpu").fit(X)
        assert list(detector.decision_function(X)) == list(detector.decision_scores_)
        with torch.no_grad():
            _, log_variance = detector.model.encode(torch.zeros(1, 6))
        variances.append(float(log_variance.exp().min()))
    # A stronger prior draws the posterior's variance towards its own, which is 1.
    assert variances == sorted(variances)
    assert variances[-1] == pytest.approx(1, abs=0.1)
