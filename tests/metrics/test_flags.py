import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from runner import evaluate, metrics
from runner.config.catalog import Catalog
from runner.errors import UserError
from runner.metrics.confusion import COUNTS
from runner.metrics.thresholds import least_cost_threshold


@pytest.mark.filterwarnings("ignore:A single label")
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_agrees_with_scikit_learn(rows):
    pair = labels, _ = tuple(np.array(rows, dtype=int).T)
    precision, recall, f1, _ = reference.precision_recall_fscore_support(
        *pair, labels=[0, 1], zero_division=0
    )
    expected = {
        "precision": precision[1],
        "recall": recall[1],
        "specificity": recall[0],
        "fpr": 1 - recall[0] if 0 in labels else 0,
        "f1": f1[1],
        "g_mean": np.sqrt(recall.prod()),
        "accuracy": reference.accuracy_score(*pair),
        "flagged_share": pair[1].mean(),
        "mcc": reference.matthews_corrcoef(*pair),
    }
    assert {name: getattr(metrics, name)(*pair) for name in expected} == pytest.approx(expected)
    assert metrics.majority_accuracy(labels) == np.bincount(labels).max() / len(labels)


def test_worked_values():
    labels, flags = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [204, 8, 29, 9], axis=0).T
    assert metrics.confusion_matrix(labels, flags).tolist() == [[204, 8], [29, 9]]
    assert metrics.accuracy(labels, flags) == pytest.approx(0.852)
    assert metrics.majority_accuracy(labels) == pytest.approx(0.848)
    assert metrics.precision(labels, flags) == 9 / 17
    assert metrics.recall(labels, flags) == 9 / 38
    assert metrics.f1(labels, flags) == 18 / 55
    assert metrics.g_mean([1, 1, 0, 0, 0, 1], [1, 0, 0, 1, 0, 1]) == pytest.approx(2 / 3)


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 8)), min_size=1, max_size=30),
    st.integers(1, 20),
    st.integers(1, 20),
)
def test_no_threshold_costs_less(rows, miss, false_alarm):
    labels, scores = np.array(rows).T
    labels, scores = labels == 1, scores.astype(float)

    def cost(cut):
        return miss * np.sum(labels & (scores <= cut)) + false_alarm * np.sum(
            ~labels & (scores > cut)
        )

    chosen = least_cost_threshold(labels, scores, miss, false_alarm)
    assert cost(chosen) == min(cost(cut) for cut in range(-1, 9))


def test_evaluate_gives_every_metric():
    labels, scores = [1, 0, 1, 0, 0, 0, 1, 0, 0, 0], np.arange(10, 0, -1)
    values = evaluate(labels, scores, contamination=0.2)
    assert values.keys() == {"threshold", *COUNTS, *Catalog().metric_cards()}
    assert [values[count] for count in COUNTS] == [1, 1, 2, 6]
    assert values["rank_power"] == 0.75
    assert evaluate(labels, scores, "oracle")["tp"] == 2
    assert evaluate(labels, scores, train_score=[0, 0.5])["tn"] == 0
    with pytest.raises(UserError, match="contamination"):
        evaluate(labels, scores, 10)


def test_evaluate_takes_two_values_as_flags():
    with pytest.warns(metrics.UndefinedMetricWarning, match="flags"):
        values = evaluate([1, 1, 0, 0, 0, 1], [1, 0, 0, 1, 0, 1])
    assert [values[count] for count in COUNTS] == [2, 1, 1, 2]
    assert np.isnan([values["roc_auc"], values["pr_auc"]]).all()
    with pytest.raises(UserError, match="opposite"):
        evaluate([1, 0, 0], [-1, 1, 1])
