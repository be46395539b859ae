import threading

import numpy as np
import pandas as pd
import pytest
from pyod.models.knn import KNN
from sklearn.base import BaseEstimator
from sklearn.preprocessing import MinMaxScaler

from runner import UserError, benchmark

SCRIPT = """
import sys
import numpy as np
from runner import benchmark

print("script started")
POWER = 2

class Mine:
    def fit(self, X):
        return self

    def decision_function(self, X):
        return (X**POWER).sum(axis=1)

X, y = np.random.default_rng(0).normal(size=(100, 2)), np.arange(100) < 10
X[y] += 9
print("auc", benchmark(Mine, (X, y), seeds=0, jobs=1, store="store").frame.roc_auc[0])
print("torch" in sys.modules, "matplotlib" in sys.modules)
"""


@pytest.mark.parametrize("arguments", [["script.py"], ["-c", SCRIPT]], ids=["script", "no file"])
@pytest.mark.slow
def test_a_class_defined_by_the_caller_needs_no_main_guard(spawn, tmp_path, arguments):
    (tmp_path / "script.py").write_text(SCRIPT)
    output, _ = spawn(*arguments).communicate(timeout=120)
    assert output.count("script started") == 1
    assert "auc 1.0\nFalse False" in output


def test_python_and_the_command_line_write_the_same_results(run):
    typed = run("detectors=[knn,loda]", "datasets=[wine]", "seeds=[0,1]", "protocol=cv")
    settings = {"seeds": range(2), "protocol": "cv", "jobs": 1, "report": {"figures": False}}
    result = benchmark(["knn", "loda"], ["wine"], store="other", **settings)
    folder = result.write_report("from python")
    assert (folder / "results.csv").read_bytes() == (typed.out / "results.csv").read_bytes()
    assert list(result.frame) == list(typed.results)
    assert list(result.frame.contamination) == list(typed.results.contamination)
    assert "KNN" in repr(result)


def test_every_form_of_data_and_detector_gives_one_result(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(80, 2)), np.arange(80) % 8 == 0
    table = pd.DataFrame(X, columns=["a", "b"]).assign(label=y.astype(int))
    table.to_csv(tmp_path / "file.csv", index=False)
    datasets = [(X, y), table, (table[["a", "b"]], table.label), tmp_path / "file.csv"]
    tagged = KNN()
    tagged.note = "more than its parameters"
    result = benchmark(["knn", KNN, KNN(), tagged], datasets, seeds=0, jobs=1, store=tmp_path / "s")
    assert set(result.frame.dataset) == {"data", "data_2", "data_3", "file"}
    assert set(result.frame.detector) == {"knn", "KNN", "KNN_2", "KNN_3"}
    assert (len(result.frame), result.frame.threshold.nunique(dropna=False)) == (16, 1)
    assert not hasattr(tagged, "decision_scores_")


def test_a_redefined_class_is_not_served_from_the_store(tmp_path):
    def auc(sign):
        class Mine:
            def fit(self, X):
                pass

            def decision_function(self, X):
                return sign * X[:, 0]

        return benchmark(Mine(), "wine", seeds=0, jobs=1, store=tmp_path).frame.roc_auc[0]

    assert auc(1) == pytest.approx(1 - auc(-1))


def test_a_numpy_grid_runs_and_an_idle_contamination_is_pointed_out(tmp_path):
    card = {"target": "pyod.models.knn.KNN", "grid": {"n_neighbors": np.arange(5, 15, 5)}}
    detectors = {"grid": card, "own": KNN(contamination=0.3)}
    result = benchmark(detectors, "wine", seeds=0, jobs=1, store=tmp_path)
    assert list(result.frame.status) == ["ok"] * 3
    assert "contamination of 'own' sets no threshold" in repr(result)


@pytest.mark.slow
def test_a_report_on_other_arrays_replaces_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = {"seeds": 0, "jobs": 1, "store": "store", "report": {"figures": False}}
    X, y = np.random.default_rng(0).normal(size=(80, 2)), np.arange(80) % 8 == 0
    first, other = (benchmark("knn", (rows, y), **settings) for rows in (X, X**3))
    folders = [result.write_report().name for result in (first, other, first)]
    assert folders == ["run", "run-2", "run"]


def test_mistakes_raise_before_any_fit():
    locked = KNN()
    locked.lock = threading.Lock()
    for detectors, datasets, settings, message in [
        ("knn", "wine", {"sedes": 1}, "Did you mean 'seeds'"),
        ("knn", "wine", {"verify": "report"}, "verify= is no setting"),
        ("knnn", "wine", {}, "Did you mean 'knn'"),
        (object(), "wine", {}, "decision_function"),
        (locked, "wine", {}, "cannot be sent"),
        ("knn", np.zeros((9, 2)), {}, r"\(X, y\) pair"),
    ]:
        with pytest.raises(UserError, match=message):
            benchmark(detectors, datasets, **settings)


@pytest.mark.slow
def test_a_users_object_among_a_cards_params_is_never_taken_for_another(tmp_path):
    class Signed(BaseEstimator):
        sign = 1  # which its repr does not show

        def fit(self, X, y=None):
            self.is_fitted_ = True
            return self

        def decision_function(self, X):
            return self.sign * X[:, 0]

    def piped(step):
        steps = [("scale", MinMaxScaler()), ("score", step)]
        return {"target": "sklearn.pipeline.Pipeline", "params": {"steps": steps}}

    turned = Signed()
    turned.sign = -1
    settings = {"datasets": "wine", "seeds": 0, "jobs": 1, "store": tmp_path}
    first, second = (benchmark({"p": piped(s)}, **settings).frame for s in (Signed(), turned))
    assert first.roc_auc[0] == pytest.approx(1 - second.roc_auc[0]) != 0.5
    assert "0x" not in first.params[0]

    steps = [piped(step)["params"]["steps"] for step in (Signed(), turned)]
    grid = {"target": "sklearn.pipeline.Pipeline", "grid": {"steps": steps}}
    both = benchmark({"p": grid}, **settings).frame
    assert sorted(both.roc_auc) == sorted([first.roc_auc[0], second.roc_auc[0]])

    # A library's object that its parameters rebuild is a nested card, whose scores are stored.
    runs = [benchmark({"p": piped(KNN(n_neighbors=3))}, **settings) for _ in range(2)]
    assert [each.timings.from_store[0] for each in runs] == [False, True]


def test_many_datasets_are_described_in_one_line(tmp_path, capsys):
    X = np.random.default_rng(0).normal(size=(80, 5))
    datasets = {f"set{n}": (X[: 60 + n], np.arange(60 + n) < 12) for n in range(21)}
    benchmark("pca", datasets, seeds=[0], store=tmp_path)
    printed = capsys.readouterr().err
    assert "21 datasets of 60 to 80 rows, 5 features and 15.00% to 20.00% outliers." in printed
    assert "set7" not in printed
