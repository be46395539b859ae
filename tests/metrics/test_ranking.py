import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn import metrics as reference

from runner import metrics
from runner.config.catalog import Catalog
from runner.errors import UserError

RANKING_METRICS = [
    name for name, card in Catalog().metric_cards().items() if card.needs == "scores"
]


@st.composite
def scored_rows(draw):
    """Both classes, and few enough distinct scores that ties are common."""
    rows = draw(st.lists(st.tuples(st.booleans(), st.integers(-6, 6)), max_size=30))
    rows += [(True, draw(st.integers(-6, 6))), (False, draw(st.integers(-6, 6)))]
    labels, scores = np.array(rows).T
    return labels, scores.astype(float)


def all_metrics(labels, scores):
    return {name: getattr(metrics, name)(labels, scores) for name in RANKING_METRICS}


@given(scored_rows())
def test_areas_and_curves_agree_with_scikit_learn(rows):
    assert metrics.roc_auc(*rows) == pytest.approx(reference.roc_auc_score(*rows))
    assert metrics.pr_auc(*rows) == pytest.approx(reference.average_precision_score(*rows))
    roc = reference.roc_curve(*rows, drop_intermediate=False)
    np.testing.assert_allclose(metrics.roc_points(*rows), roc)
    assert metrics.partial_auc(*rows) == pytest.approx(reference.roc_auc_score(*rows, max_fpr=0.1))
    assert metrics.fpr_at_95_recall(*rows) == roc[0][roc[1] >= 0.95].min()
    precision, recall, thresholds = reference.precision_recall_curve(*rows)
    expected = [precision[-2::-1], recall[-2::-1], thresholds[::-1]]
    np.testing.assert_allclose(metrics.pr_points(*rows), expected)


@given(scored_rows(), st.none() | st.integers(1, 40))
def test_top_n_metrics_agree_with_their_definitions(rows, top_n):
    labels, scores = rows
    n = min(top_n or labels.sum(), len(labels))
    ranks = [rank for rank in rankdata(-scores)[labels == 1] if rank <= n]
    power = len(ranks) * (len(ranks) + 1) / (2 * sum(ranks)) if ranks else 0.0
    assert metrics.rank_power(labels, scores, top_n=top_n) == pytest.approx(power)

    cut = np.sort(scores)[-n]
    found = labels[scores > cut].sum() + (n - (scores > cut).sum()) * labels[scores == cut].mean()
    assert metrics.precision_at_n(labels, scores, top_n=top_n) == pytest.approx(found / n)


@given(scored_rows())
def test_best_f1_and_adjusted_metrics(rows):
    labels, scores = rows
    values, rate = all_metrics(*rows), labels.mean()
    flags = [scores >= cut for cut in set(scores)]
    best = max(2 * labels[each].sum() / (each.sum() + labels.sum()) for each in flags)
    assert values["max_f1"] == pytest.approx(best)
    for name in ("pr_auc", "precision_at_n"):
        assert values[f"adjusted_{name}"] == pytest.approx((values[name] - rate) / (1 - rate))


@given(scored_rows(), st.integers(0, 1000))
def test_range_row_order_and_monotone_rescaling(rows, seed):
    labels, scores = rows
    values = all_metrics(labels, scores)
    assert all(value <= 1 + 1e-12 for value in values.values())
    assert all(value >= 0 for name, value in values.items() if "adjusted" not in name)
    order = np.random.default_rng(seed).permutation(len(labels))
    assert all_metrics(labels[order], scores[order]) == values
    assert all_metrics(labels, np.exp(scores) * 3 - 7) == values


def test_worked_values():
    labels, descending = [1, 0, 1, 0, 0, 0, 1, 0, 0, 0], np.arange(10, 0, -1)
    assert metrics.rank_power(labels, descending) == 0.75
    assert metrics.rank_power(labels, descending, top_n=10) == pytest.approx(6 / 11)
    assert metrics.rank_power(labels, labels) == 1.0
    equal = np.ones(10)
    assert metrics.rank_power(labels, equal) == 0.0
    assert metrics.precision_at_n(labels, equal) == pytest.approx(0.3)
    assert metrics.roc_auc(labels, equal) == 0.5


@pytest.mark.parametrize("name", RANKING_METRICS)
@pytest.mark.parametrize("label", [0, 1])
def test_one_class_is_undefined(name, label):
    with pytest.warns(metrics.UndefinedMetricWarning, match="one class"):
        assert np.isnan(getattr(metrics, name)([label] * 3, [1, 2, 3]))


@pytest.mark.parametrize(
    ("labels", "scores", "cause"),
    [
        ([1, -1], [1, 2], "holds -1"),
        ([1, 0], [1, np.nan], "NaN"),
        ([1, 0], [1, 2, 3], "3 values"),
        (["a", "b"], [1, 2], "numbers"),
        ([], [], "one value per row"),
        ([1, 0], [[1, 2], [3, 4]], "one value per row"),
    ],
)
def test_bad_input_is_named(labels, scores, cause):
    with pytest.raises(UserError, match=cause):
        metrics.roc_auc(labels, scores)
