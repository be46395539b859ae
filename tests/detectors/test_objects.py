"""The object that runs is the object as the caller has it."""

import functools
from importlib import import_module

import pytest
from pyod.models.knn import KNN


@pytest.fixture
def imported(project, monkeypatch):
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.delitem(import_module("sys").path_importer_cache, ".", raising=False)
    return import_module


def test_changes_to_the_callers_modules_are_kept(project, imported):
    helper = """
        import functools, threading
        LOCK, SIGN = threading.Lock(), 1

        @functools.cache
        def sign():
            return SIGN
    """
    project.write("helper.py", helper)
    bodies = {
        "own_global": ("return SIGN", "SIGN = 1"),
        "own_method": ("return 1", ""),
        "attribute": ("return helper.SIGN", "import helper"),
        "function": ("return sign()", "from helper import sign"),
        "lazy": ("from helper import SIGN; return SIGN", ""),
        "assigns": ("helper.SIGN *= 5; return helper.sign() / 5", "import helper"),
        "compiled": ("return sign()", "import numba\nS = 1\n@numba.njit\ndef sign(): return S"),
        "by_name": ("return __import__('hel' + 'per').SIGN", ""),
    }
    for name, (body, top) in bodies.items():
        project.detector(name, body, top)
    detectors = {name: imported(name).Mine() for name in bodies}
    imported("own_global").SIGN = imported("helper").SIGN = -1
    imported("compiled").S = -1
    imported("own_method").Mine.find = lambda self: -1

    *values, (unseen, _) = project.values(detectors)
    assert values == [(-1, False)] * 7
    assert "it imported helper from its file" in unseen.message
    assert not project.store.exists()


def test_a_librarys_method_that_the_caller_replaced_runs_for_the_object_alone(project, monkeypatch):
    original = KNN.decision_function

    @functools.wraps(original)
    def doubled(self, X):
        return 2 * original(self, X)

    monkeypatch.setattr(KNN, "decision_function", doubled)
    (patched, _), (card, _) = project.values({"patched": KNN(), "knn": "knn"})
    assert patched == 2 * card == KNN().fit(project.X[:40]).decision_function(project.X[40:])[0]


def test_a_class_gets_the_device_of_the_run(project):
    class OnDevice:
        def __init__(self, device="cpu"):
            self.device = device

        def fit(self, X): ...

        def decision_function(self, X):
            return [self.device == "cuda"] * len(X)

    assert project.values({"mine": OnDevice}, device="cuda") == [(1, False)]
