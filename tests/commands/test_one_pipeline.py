"""The estimator gives a benchmark's scores, on the same training rows, wherever features meet."""

import numpy as np
import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

from runner import benchmark, fit

CARDS = {
    "knn": {"target": "pyod.models.knn.KNN", "grid": {"n_neighbors": [2, 9]}},
    "folded": {"target": "pyod.models.loda.LODA", "threshold_folds": 2},
    "ecod": {"target": "pyod.models.ecod.ECOD", "scoring": "batch"},
    "supervised": {"target": "sklearn.linear_model.LogisticRegression", "needs_labels": True},
}


def table(seed, has_categories, has_gaps):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(600, 3)).round(1), columns=["a", "b", "c"])
    frame["label"] = (np.arange(600) % 30 == 0) * 1
    frame.loc[frame["label"] == 1, "a"] += 2
    if has_categories:
        frame["kind"] = random.choice([*"xyz", "rare"], 600, p=[0.6, 0.3, 0.095, 0.005])
    if has_gaps:
        columns = frame.columns.drop("label")
        frame[columns] = frame[columns].mask(random.random((600, len(columns))) < 0.05)
    return frame


@settings(max_examples=12)
@given(
    name=st.sampled_from(sorted(CARDS)),
    protocol=st.sampled_from(["holdout", "novelty", "cv", "time", "given"]),
    max_rows=st.sampled_from([None, 150]),
    labelled=st.sampled_from([0.3, 1]),
    scaler=st.sampled_from(["standard", "robust", "none"]),
    kinds=st.tuples(st.booleans(), st.booleans()),
    seed=st.integers(0, 9),
)
@example("supervised", "holdout", 150, 1, "standard", (True, True), 0)
@example("knn", "given", 150, 1, "robust", (True, True), 1)
@example("folded", "novelty", 150, 1, "standard", (True, True), 2)
def test_it_gives_the_benchmarks_scores_and_threshold(
    tmp_path_factory, name, protocol, max_rows, labelled, scaler, kinds, seed
):
    folder, frame = tmp_path_factory.mktemp("table"), table(seed, *kinds)
    keys = {"max_rows": max_rows, "scaler": scaler, "seeds": [seed], "debug": True, "jobs": 1}
    keys |= {"store": folder, "verbose": False}
    if name == "supervised":
        keys, protocol = keys | {"labelled": labelled}, protocol.replace("novelty", "holdout")
    split = {"name": protocol}
    if protocol == "given":
        frame["part"], split["column"] = ["train"] * 400 + ["test"] * 200, "part"

    detector = fit({name: CARDS[name]}, frame, protocol=split, **keys)
    split["target"] = "tests.commands.final_rows.OnAllTrainingRows"
    result = benchmark({name: CARDS[name]}, frame, protocol=split, **keys)

    expected = result.scores("data", name, seed, **detector.detector_params_).sort_values("row")
    np.testing.assert_allclose(detector.decision_function(frame), expected["score"], rtol=1e-9)
    assert detector.threshold_ in set(result.frame["threshold"])
