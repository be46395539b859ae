"""Detectors as researchers write them: other signs, other names for the seed, other methods."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from runner import UserError

SIGNS = """
import numpy as np
from pyod.models.knn import KNN
from sklearn.ensemble import IsolationForest
from sklearn.svm import OneClassSVM

class Boundary:
    def fit(self, X):
        self.model = OneClassSVM().fit(X)

    def decision_function(self, X):
        return self.model.decision_function(X)

class Forest(IsolationForest):
    def decision_function(self, X):
        return -super().decision_function(X)

class Neighbours(KNN):
    def decision_function(self, X):
        return -super().decision_function(X)

class Flags(Boundary):
    def decision_function(self, X):
        return self.model.predict(X)

class FirstColumn(Boundary):
    def decision_function(self, X):
        return -X[:, 0]

class Choosy(Boundary):
    def decision_function(self, X):
        assert len(X) in (20, 40)
        return X[:, 0]
"""


@pytest.mark.parametrize(
    ("name", "advised"),
    [("Boundary", "sklearn"), ("Forest", "pyod"), ("Neighbours", "sklearn"), ("Flags", "sklearn")],
)
def test_scores_that_run_the_other_way_stop_the_run(project, name, advised):
    project.write("signs.py", SIGNS)
    card = {"target": f"signs.{name}"}
    with pytest.raises(
        UserError, match=f"signs.{name} seem .*, add `convention: {advised}` to its"
    ):
        project.fit({"mine": card})
    X = project.X.copy()
    X[-1] = 9
    [done] = project.fit({"mine": card | {"convention": advised}}, project.rows(X))
    assert done.result.test[-1] == done.result.test.max() > done.result.test.min()


def test_scores_that_show_no_direction_are_kept_as_they_are(project):
    project.write("signs.py", SIGNS)
    cards = {name: {"target": f"signs.{name}"} for name in ("FirstColumn", "Choosy")}
    assert project.values(cards) == [(-project.X[40, 0], False), (project.X[40, 0], False)]
    stated = {"Choosy": cards["Choosy"] | {"convention": "pyod"}}
    assert project.values(stated) == [(project.X[40, 0], True)]


def test_given_scores_far_below_chance_are_pointed_out_and_not_turned(run):
    y = np.arange(100) < 10
    noise = np.random.default_rng(0).normal(size=100)
    table = pd.DataFrame({"y": y, "up": noise + 3 * y, "down": noise - 3 * y, "blind": noise})
    table.to_csv("scores.csv", index=False)
    done = run("scores=scores.csv")
    assert (done.stdout.count("far below chance"), "down is far below" in done.stdout) == (1, True)
    assert done.results.set_index("detector").roc_auc["down"] < 0.1


@pytest.mark.parametrize(
    "argument", ["seed", "seed=42", "random_seed=None", "random_state=1, seed=2"]
)
@pytest.mark.slow
def test_a_seed_is_given_under_each_of_its_names(project, argument):
    name = argument.split(", ")[-1].partition("=")[0]
    card = project.detector("mine", "return self.drawn")
    with Path("mine.py").open("a") as module:
        module.write(f"    def __init__(self, {argument}):\n        self.drawn = {name}\n")
    assert project.values(card, seeds=[3, 4]) == [(3, False), (4, False)]
    assert project.values({"mine": card["mine"] | {"params": {name: 9}}}) == [(9, False)]


def test_a_class_or_object_from_python_gets_the_seed_unless_it_was_given_one(project):
    class Mine:
        def __init__(self, seed=42):
            self.seed = seed

        def fit(self, X):
            pass

        def decision_function(self, X):
            return np.full(len(X), self.seed)

    class Consumes(Mine):
        def __init__(self, random_seed):
            self.seed = 10 * random_seed

    detectors = {"class": Consumes, "default": Mine(), "none": Mine(None), "given": Mine(7)}
    assert [value for value, _ in project.values(detectors, seeds=[3])] == [30, 3, 3, 7]


ADBENCH = """
import numpy as np

class Method:
    def __init__(self, seed, model_name, tune=False):
        self.seed = seed

    def fit(self, X_train, y_train):
        self.labelled = y_train.sum()
        return self

    def predict_score(self, X):
        return np.full(len(X), self.seed + 10 * self.labelled)
"""


def test_a_class_written_for_adbench_runs_as_it_is(project):
    project.write("method.py", ADBENCH)
    card, rows = {"target": "method.Method"}, project.rows(revealed=np.arange(40) < 2)
    cards = {"plain": card, "informed": card | {"needs_labels": True}}
    assert project.values(cards, rows=rows, seeds=[3]) == [(3, False), (23, False)]


OTHER = """
class Other:
    def train(self, X):
        self.centre = X.mean(axis=0)

    def anomaly_score(self, X):
        return abs(X - self.centre).sum(axis=1)

class NoRows:
    def fit(self): ...
    def decision_function(self, X): ...
"""


def test_another_interface_gets_a_wrapper_that_works(run):
    Path("other.py").write_text(OTHER)
    arguments = ["detectors=[]", "datasets=[wine]", "seeds=[0]"]
    assert "class Wrapped:" in run(*arguments, "++detectors.m.target=other.NoRows").stderr
    done = run(*arguments, "++detectors.m.target=other.Other")
    message, *wrapper = done.stderr.splitlines()
    assert (done.code, "which Other lacks" in message) == (2, True)
    Path("other.py").write_text(OTHER + "\n".join(line[4:] for line in wrapper))
    assert run(*arguments, "++detectors.m.target=other.Wrapped").results.roc_auc[0] > 0.7


@pytest.mark.parametrize(
    "params", ["{radius: None}", "{radius: (8, 8)}", "\n    radius: (8, 8)", "{radius: [1, None]}"]
)
def test_pythons_literals_in_a_card_get_a_hint_about_yaml(run, params):
    Path("detectors").mkdir()
    Path("detectors/m.yaml").write_text(f"m:\n  target: pyod.models.knn.KNN\n  params: {params}")
    done = run("--config-dir", ".", "detectors=[m]", "datasets=[wine]")
    assert (done.code, "None is null and (8, 8) is [8, 8]" in done.stderr) == (2, True)


def test_so_do_they_in_a_command_unless_they_are_quoted_or_a_name(run):
    for value in ("None", "(8,8)", "[1,None]"):
        assert "None is null" in run(f"++detectors.knn.params.radius={value}").stderr
    Path("detectors").mkdir()
    Path("detectors/m.yaml").write_text("m: {target: a.B, name: None, params: {kind: 'None'}}")
    quoted = ["detectors=[m]", "++detectors.m.params.other='None'", "--cfg", "job"]
    assert "kind: None" in run("--config-dir", ".", *quoted).stdout
