"""Each deep method's score against its paper's formula in NumPy, on the weights that it learnt."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.spatial.distance import cdist, jensenshannon
from scipy.special import expit, log_softmax, softmax
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

CLASSES = {"slad": "SLAD", "goad": "GOAD", "mcm": "MCM", "neutral": "NeuTraL", "drl": "DRL"}
CLASSES |= {"tccm": "TCCM", "icl": "ICL", "dte_c": "CategoricalDTE"}
X = np.random.default_rng(0).normal(size=(40, 4))


@pytest.fixture
def detector(need):
    need(find_spec("torch"), "torch")
    import_module("torch").set_num_threads(1)

    def detector(name, **params):
        kind = getattr(import_module(f"runner.detectors.methods.{name}"), CLASSES[name])
        return kind(**{"max_steps": 3, "random_state": 0} | params)

    return detector


def array(tensor):
    return tensor.detach().double().numpy()


def layers(module, values, slope):
    """Apply a module's linear layers, with a leaky ReLU between each two."""
    linear = [each for each in module.modules() if hasattr(each, "in_features")]
    for at, layer in enumerate(linear):
        values = leaky(values, slope) if at else values
        values = values @ array(layer.weight).T + (0 if layer.bias is None else array(layer.bias))
    return values


def leaky(values, slope):
    return np.maximum(values, slope * values)


def each_network(perceptrons, row):
    for matrices in zip(*map(array, perceptrons.weights), strict=True):
        values = row @ matrices[0]
        for matrix in matrices[1:]:
            values = values.clip(0) @ matrix
        yield values


def tccm(network, row):
    frequencies = np.exp(-np.log(10_000) * np.arange(64) / 64)
    vector = layers(network.field, np.r_[row, np.sin(frequencies), np.cos(frequencies)], 0)
    return np.linalg.norm(vector + row)


def drl(network, row):
    bases = array(network.bases)
    assert bases @ bases.T == pytest.approx(np.eye(5), abs=1e-6)
    code = leaky(layers(network.encoder, row, 0.2), 0.2)
    return np.sum((code - layers(network.weigher, row, 0.2) @ bases) ** 2)


def mcm(network, row):
    encoder, decoder = network.autoencoder
    masked = [expit(mask) * row for mask in each_network(network.masks, row)]
    rebuilt = layers(decoder, layers(encoder, np.array(masked), 0.2), 0.2)
    return np.linalg.norm(rebuilt - row, axis=1).mean()


def neutral(network, row):
    views = np.array([row, *(row + each for each in each_network(network.residuals, row))])
    codes = layers(network.encoder, views, 0)
    h = np.exp((1 - cdist(codes, codes, "cosine")) / 0.1)
    return np.mean([-np.log(h[k, 0] / (h[k].sum() - h[k, k])) for k in range(1, 12)])


def goad(network, row):
    def embedded(rows):
        projected = np.einsum("rc,ckp->rkp", rows, array(network.projections))
        return leaky(layers(network.encoder, projected, 0.2), 0.2)

    distances = cdist(embedded(row[None])[0], embedded(X).mean(axis=0), "sqeuclidean")
    return -np.trace(log_softmax(-distances, axis=1))


def slad(network, row):
    projected = np.einsum("c,cgsp->gsp", row, array(network.projections))
    found = softmax(layers(network.scale, projected, 0.01)[..., 0], axis=1)
    return np.mean(jensenshannon(found, np.exp(array(network.log_shares)), axis=1) ** 2)


@pytest.mark.parametrize("formula", [tccm, drl, mcm, neutral, goad, slad])
def test_the_score_is_the_papers(detector, formula):
    fitted, new = detector(formula.__name__).fit(X), 0.7 * X[:5] + 0.2
    expected = [formula(fitted.network_, row) for row in new]
    assert fitted.decision_function(new) == pytest.approx(expected, rel=1e-3)


def test_neutral_sees_only_a_rows_direction(detector):
    fitted = detector("neutral").fit(X)
    assert fitted.decision_function(100 * X) == pytest.approx(fitted.decision_scores_, rel=1e-3)


def test_slads_scales_are_the_sums_of_its_subsets_weights(detector):
    """From 50 columns on, all weigh alike, and so a subset's scale follows from its size."""
    network = detector("slad").fit(np.random.default_rng(0).normal(size=(20, 60))).network_
    sizes = array(network.projections).any(axis=3).sum(axis=0)
    assert array(network.log_shares) == pytest.approx(log_softmax(sizes * 200 / 128, 1), abs=1e-4)


@pytest.mark.parametrize("name", CLASSES)
def test_the_seed_alone_decides_the_scores_and_other_rows_do_not(detector, name):
    first, other, again = (clone(detector(name, random_state=s)).fit(X) for s in (0, 1, 0))
    assert list(first.decision_scores_) == list(again.decision_scores_)
    assert list(first.decision_scores_) != list(other.decision_scores_)
    assert first.decision_function(X[:1]) == pytest.approx(first.decision_scores_[:1], rel=1e-3)


@pytest.mark.parametrize(("epochs", "max_steps", "steps"), [(2, None, 6), (2, 100, 6), (9, 4, 4)])
def test_training_ends_at_the_epochs_or_the_steps(detector, monkeypatch, epochs, max_steps, steps):
    fitted, sizes = detector("tccm", epochs=epochs, max_steps=max_steps, batch_size=16), []
    network = import_module("runner.detectors.methods.tccm")._Contraction
    loss = network.loss
    monkeypatch.setattr(network, "loss", lambda n, rows: sizes.append(len(rows)) or loss(n, rows))
    fitted.fit(X)
    assert sizes == ([14, 13, 13] * epochs)[:steps]


@pytest.mark.slow
@pytest.mark.parametrize("name", CLASSES)
def test_each_learns_how_columns_depend_on_each_other(detector, name):
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(900, 2)) @ generator.normal(size=(2, 8))
    rows = (rows + 0.1 * generator.normal(size=rows.shape)) / rows.std(axis=0)
    train, new = rows[:600], rows[600:]
    fitted = detector(name, max_steps=300).fit(train)
    scores = fitted.decision_function(np.vstack([new, generator.permuted(new, axis=0)]))
    assert roc_auc_score(np.repeat([0, 1], 300), scores) > 0.8
