"""Thresholds and settings that are chosen with labels, and whose labels those may be."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from pyod.models.knn import KNN
from sklearn.metrics import roc_auc_score

from runner.metrics.confusion import COUNTS

GIVEN = ["protocol=given", "detectors=[knn]", "scaler=none", "seeds=[0]"]


@pytest.fixture
def parts():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 10 == 0
    X = rng.normal(size=(300, 3)) * np.where(y, 2.5, 1)[:, None]
    return {"train": X[:200], "train_labels": y[:200], "test": X[200:], "test_labels": y[200:]}


def test_test_labels_never_sway_a_validation_choice_or_the_cheapest_threshold(run, parts, tmp_path):
    np.savez(tmp_path / "true.npz", **parts)
    wrong = np.roll(parts["test_labels"], 1)
    np.savez(tmp_path / "wrong.npz", **parts | {"test_labels": wrong})
    results = run(
        *[*GIVEN, "data=[true.npz,wrong.npz]", "++detectors.knn.grid.n_neighbors=[1,5,60]"],
        *["tuning=validation", "costs.miss=10", "costs.false_alarm=1"],
    ).results
    true, wrong = (rows.reset_index() for _, rows in results.groupby("dataset"))
    assert true[["validation_score", "threshold"]].equals(wrong[["validation_score", "threshold"]])
    assert true.validation_score.nunique() == 3
    assert (true.roc_auc != wrong.roc_auc).all()
    assert (true.cost == 10 * true.fn + true.fp).all()

    row = true[(true.contamination == "least_cost") & (true.params == '{"n_neighbors": 5}')]
    scores, y = KNN().fit(parts["train"]).decision_scores_, parts["train_labels"]
    costs = [
        10 * y[scores <= cut].sum() + (~y)[scores > cut].sum() for cut in [*row.threshold, *scores]
    ]
    assert costs[0] == min(costs)


def test_costs_without_labelled_training_rows_are_explained(run):
    costs = ["costs.miss=10", "costs.false_alarm=1"]
    done = run("datasets=[wine]", "detectors=[knn]", "seeds=[0]", "protocol=novelty", *costs)
    assert list(done.results.contamination) == [0.1]
    assert "no labelled training rows" in " ".join(done.stdout.split())


def test_a_label_free_rule_is_pythreshs(run, need, parts, tmp_path):
    need(find_spec("pythresh"), "the extra 'thresholds'")
    from pythresh.thresholds.iqr import IQR

    np.savez(tmp_path / "parts.npz", **parts)
    results = run(*GIVEN, "data=parts.npz", "threshold_rules=[iqr]").results
    scores = KNN().fit(parts["train"]).decision_scores_
    threshold = results.set_index("contamination").threshold["iqr"]
    assert list(scores > threshold) == list(IQR().eval(scores) == 1)


@pytest.mark.slow
def test_a_rule_is_stopped_at_the_timeout_and_stored(run, need, monkeypatch):
    need(find_spec("pythresh"), "the extra 'thresholds'")
    arguments = ["detectors=[knn]", "datasets=[spam]", "max_rows=1000", "seeds=[0]", "timeout=1"]
    arguments.append("threshold_rules=[gamgmm,iqr]")
    first = run(*arguments).results
    assert list(first.status) == ["ok", "timeout", "ok"]
    assert first.message[1] == "the rule gamgmm stopped at timeout=1"
    monkeypatch.setattr("runner.run.pythresh_rules._import_rule", None)  # so that none can run
    assert run(*arguments).results.equals(first)


@pytest.mark.parametrize(
    ("rule", "message"), [("meta", "pip install scikit-lego"), ("iqrr", "Did you mean 'iqr'?")]
)
def test_a_rule_that_cannot_run_is_refused_before_any_fit(run, need, rule, message):
    need(find_spec("pythresh"), "the extra 'thresholds'")
    if rule == "meta" and find_spec("sklego"):
        pytest.skip("the package that this rule imports as it runs is installed")
    done = run("detectors=[knn]", "datasets=[wine]", f"threshold_rules=[{rule}]")
    assert (done.code, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.slow
def test_scores_from_elsewhere(run, tmp_path):
    rng = np.random.default_rng(0)
    y = (np.arange(100) < 15).astype(int)
    scores = rng.normal(size=100) + 2 * y
    columns = {"id": range(100), "y": y, "ELKI LOF": scores, "flags": (scores > 1).astype(int)}
    columns |= {"signs": np.where(scores > 1, -1, 1), "gaps": np.where(scores > 1, np.nan, scores)}
    pd.DataFrame(columns).to_csv(tmp_path / "theirs.csv", index=False)
    done = run("scores=theirs.csv", "label=y", "report.figures=true")
    rows = done.results.set_index("detector")
    assert rows.status.to_dict() == {
        "ELKI LOF": "ok",
        "flags": "ok",
        "gaps": "error",
        "signs": "error",
    }
    assert rows.roc_auc["ELKI LOF"] == pytest.approx(roc_auc_score(y, scores))
    assert rows.tp["ELKI LOF"] + rows.fp["ELKI LOF"] == 10

    flagged = scores > 1
    counts = [y[flagged].sum(), (1 - y)[flagged].sum(), y[~flagged].sum(), (1 - y)[~flagged].sum()]
    assert list(rows.loc["flags", list(COUNTS)]) == counts
    assert rows.loc["flags", ["roc_auc", "pr_auc"]].isna().all()
    assert "flags, not scores" in rows.message["flags"]
    assert (done.out / "figures/roc/theirs.png").exists()
    assert "rows agree at tolerance=1e-09.\n" in run("verify=report", "jobs=1").stdout
