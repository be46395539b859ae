"""Warnings, declined fits, remembered timeouts, labels and debugging."""

import os
import shutil
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def test_warnings_are_kept_whatever_ran_before_and_whatever_was_shared(project, tmp_path):
    project.write("chatty.py", "import warnings; warnings.warn('imported')")
    body = """
        import chatty
        for _ in range(3):
            warnings.warn(f"odd {object()}\\n  in {__file__}")
        return 1 / (np.ones(1) / 0)[0]
    """
    card = project.detector("mine", body)
    expected = (
        "RuntimeWarning: divide by zero encountered in divide",
        "UserWarning: odd <object object at 0x...> in mine.py",
    )
    assert [done.result.warnings for done in project.fit(card) + project.fit(card)] == [
        expected
    ] * 2

    sweep = {"lof": {"target": "pyod.models.lof.LOF", "grid": {"n_neighbors": [3, 45, 50]}}}
    shared = [done.result for done in project.fit(sweep)]
    alone = [done.result for done in project.fit(sweep, share_work=False)]
    assert [each.timing.shared_neighbours for each in shared + alone] == [True] * 3 + [False] * 3
    assert [each.warnings for each in shared] == [each.warnings for each in alone]
    assert [len(each.warnings) for each in shared] == [0, 1, 1]


@pytest.mark.slow
def test_dif_does_not_warn_that_there_is_no_gpu(project, need):
    need(find_spec("torch"), "torch")
    brief = {"n_ensemble": 2, "max_samples": 16}
    (done,) = project.fit({"dif": {"target": "pyod.models.dif.DIF", "params": brief}})
    assert done.result.warnings == ()


def test_too_many_features_after_encoding_are_declined(project):
    card = {"mine": {"target": "pyod.models.knn.KNN", "needs_more_rows_than_features": True}}
    X = np.random.default_rng(0).normal(size=(60, 20))
    # In 40 rows: 19 numbers, the categories, and the indicator of rare ones.
    for categories, is_declined in ((19, False), (20, True)):
        X[:, 0] = np.arange(60) % categories
        [done] = project.fit(card, project.rows(X, categorical=(0,)))
        assert (getattr(done.result, "status", "ok") == "skipped") == is_declined
    assert "no more training rows than features" in done.result.message


@pytest.mark.slow
def test_a_timeout_is_remembered_under_its_limit(project, caplog):
    project.write("helper.py", "SECONDS = 600")
    card = project.detector("mine", "from helper import SECONDS; time.sleep(SECONDS); return 1")
    [(failure, from_store)] = project.values(card, timeout=1)
    assert (failure.status, from_store) == ("timeout", False)
    with caplog.at_level("INFO", "runner"):
        assert project.values(card, timeout=1) == [(failure, True)]
    assert "retry_timeouts=true" in caplog.text
    [(lower, from_store)] = project.values(card, timeout=0.5)
    assert (lower.message, from_store) == ("stopped at timeout=0.5", True)
    assert project.values(card, timeout=1, retry_timeouts=True) == [(failure, False)]
    assert not project.fit(card, timeout=1.1)[0].from_store
    project.write("helper.py", "SECONDS = 0")
    assert project.values(card, timeout=1.1) == [(1, False)]


def test_progress_names_a_fit_that_runs_long(project, caplog, monkeypatch):
    monkeypatch.setattr("runner.progress._LONG_STEP_SECONDS", 0)
    with caplog.at_level("INFO", "runner"):
        project.fit(project.detector("mine", "time.sleep(1.5); return 1"))
    assert "Fitting: 0 of 1; mine on toy, seed 0 has run for 00:0" in caplog.text


def test_a_classifier_gets_the_revealed_labels_and_gives_its_probability(project):
    train, test, y = project.X[:40], project.X[40:], (np.arange(40) < 6).astype(np.int8)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    card = {"target": "sklearn.naive_bayes.GaussianNB", "needs_labels": True}
    detectors = {"card": card, "object": GaussianNB(), "pipeline": pipeline, "margin": SVC()}
    found = project.fit(detectors, project.rows(revealed=y))
    bayes = GaussianNB().fit(train, y).predict_proba(test)[:, 1]
    logistic = pipeline.fit(train, y).predict_proba(test)[:, 1]
    expected = [bayes, bayes, logistic, SVC().fit(train, y).decision_function(test)]
    for done, scores in zip(found, expected, strict=True):
        assert done.result.test == pytest.approx(scores)

    assert project.fit({"card": card}, project.rows(revealed=y))[0].from_store
    assert not project.fit({"card": card}, project.rows(revealed=y[::-1]))[0].from_store
    assert project.fit({"card": card})[0].result.status == "skipped"


def test_a_failure_has_its_traceback_and_debug_raises_it_here(project, monkeypatch):
    stops = []
    monkeypatch.setattr(sys, "breakpointhook", lambda: stops.append(os.getpid()))
    broken = project.detector("broken", "return {}['absent']")
    [done] = project.fit(broken)
    assert "in find\n    return {}['absent']" in done.result.traceback
    assert 'File "runner/detectors/in_worker/fit.py"' in done.result.traceback
    assert 'File "/' not in done.result.traceback

    shutil.rmtree(project.store)
    sound = project.detector("sound", "breakpoint(); warnings.warn('look'); return 4")
    with pytest.warns(UserWarning, match="look"):
        assert project.values(sound, debug=True) == [(4, False)]
    assert stops == [os.getpid()]
    with pytest.raises(KeyError, match="absent"):
        project.fit(broken, debug=True)
    assert not project.store.exists()

    detectors = {"loda": "loda", "pipeline": make_pipeline(GaussianNB())}
    rows = project.rows(revealed=np.arange(40) % 2)
    here, there = (project.values(detectors, rows=rows, debug=debug) for debug in (True, False))
    assert here == there


def test_the_time_of_a_fit_leaves_out_the_scoring_of_its_training_rows(project):
    """The stopwatch's clock is replaced by one that counts the scored rows."""
    source = """
        import time
        import numpy as np

        SCORED = [0]
        time.perf_counter = lambda: SCORED[0]

        class Idle:
            def fit(self, X):
                pass

            def decision_function(self, X):
                SCORED[0] += len(X)
                return np.abs(X).sum(axis=1)
    """
    project.write("idle.py", source)
    for rows, scored in ((project.rows(), 20), (replace(project.rows(), test=None), 40)):
        [done] = project.fit({"idle": {"target": "idle.Idle"}}, rows)
        assert (done.result.timing.fit_seconds, done.result.timing.score_seconds) == (0, scored)
