"""The store's key: what it covers, and that it changes whenever the scores do."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from runner.config.cards import DetectorSource
from runner.data.staging import StagedRows
from runner.detectors import methods
from runner.detectors.requests import (
    SCORES_VERSION,
    Blueprint,
    FitJob,
    code_digest,
    store_key,
    versioned_sources,
)
from runner.execution.recording.inputs import Code

KDE = "runner/detectors/methods/kde.py"
ROWS = StagedRows("X.npy", "train.npy", "test.npy", (2,), "standard", 40, 20, 3)
BLUEPRINT = Blueprint("mine.Mine", {"k": 5})
CODE = Code([("mine.py", "abc")], {"mine": "/home/mine.py"}, {"numpy": "2.2.0"}, ["/home"])
JOB = FitJob(BLUEPRINT, ROWS, 0, "cpu", code_digest(CODE), CODE.versions)

# Another value for each field that the key covers.
COVERED = {
    Blueprint: {
        "target": "mine.Other",
        "params": {"k": 5.0},
        "source": DetectorSource.BUILT_IN,
        "convention": "sklearn",
        "needs_labels": True,
        "warm_up": True,
        "takes_any_gpu": True,
        "objects_file": "objects.pickle",
        "depends_on": "a checksum",
        "threshold_folds": 2,
        "command": ("python", "run.py"),
    },
    StagedRows: {
        "matrix": "other.npy",
        "train": "other.npy",
        "test": None,
        "revealed": "other.npy",
        "categorical": (),
        "scaler": "minmax",
    },
    FitJob: {
        "blueprint": replace(BLUEPRINT, params={}),
        "code_digest": "other",
        "rows": replace(ROWS, scaler="none"),
        "seed": 1,
        "device": "cuda",
        "measure_memory": True,
    },
}
IRRELEVANT = {
    Blueprint: {"checks_direction": "may stop the run, but changes no score"},
    StagedRows: dict.fromkeys(["train_rows", "scored_rows", "features"], "follows from the files"),
    FitJob: {
        "versions": "are in code_digest",
        "most_neighbours": "a shared search gives the same scores to the last bit",
        "is_for_use": "such a fit is never stored",
        "batches_inne": "gives the same scores to the last bit",
    },
}

# The first training score and the first two test scores, by (SCORES_VERSION, method's version).
PINNED_SCORES = {
    "knn": ((2, None), [1.349386, 1.775787, 2.148689]),
    "lof": ((2, None), [0.9905797, 1.015136, 0.9898554]),
    "iforest": ((2, None), [-0.0731484, -0.01482997, 0.005179896]),
    "kde": ((2, 2), [8.723482, 9.567922, 9.414062]),
    "dte_np": ((2, 1), [0.1554783, 0.3735072, 0.4070961]),
    "eif": ((2, 1), [0.449344, 0.5149836, 0.4981732]),
}


def key(job=JOB, shown_convention="pyod", processor="x86_64 AVX2"):
    return store_key(job, shown_convention, processor)


def test_the_key_is_pinned():
    """Another key empties every user's store. Pin a new one only if that is meant."""
    assert (SCORES_VERSION, key()) == (
        2,
        "86b6e39097bf27d05a7899b851beaf426d097eee4a7bc790867fd766c8085e36",
    )


@pytest.mark.parametrize("kind", [Blueprint, StagedRows, FitJob])
def test_each_field_changes_the_key_or_is_listed_as_irrelevant(kind):
    assert sorted(each.name for each in fields(kind)) == sorted([*COVERED[kind], *IRRELEVANT[kind]])
    for name, value in COVERED[kind].items():
        change = {name: value}
        if kind is Blueprint:
            change = {"blueprint": replace(BLUEPRINT, **change)}
        elif kind is StagedRows:
            change = {"rows": replace(ROWS, **change)}
        assert key(replace(JOB, **change)) != key(), name


def test_the_key_covers_the_version_the_processor_and_the_convention_in_effect(monkeypatch):
    stated = replace(JOB, blueprint=replace(BLUEPRINT, convention="pyod"))
    assert key(stated, shown_convention=None) == key()
    keys = {key(), key(shown_convention="sklearn"), key(processor="arm64")}
    monkeypatch.setattr("runner.detectors.requests.SCORES_VERSION", SCORES_VERSION + 1)
    assert len(keys | {key()}) == 4


def test_a_users_module_counts_by_its_bytes_and_a_shipped_method_by_its_version():
    def digests(file):
        return {code_digest(CODE._replace(sources=[(file, checksum)])) for checksum in "ab"}

    assert len(digests(KDE)) == 1
    assert len(digests("mine.py")) == len(digests("runner/detectors/methods/mine.py")) == 2
    assert versioned_sources(CODE._replace(sources=[(KDE, "a")])) == [(KDE, "version 2")]
    assert code_digest(CODE._replace(versions={"numpy": "2.3.0"})) != code_digest(CODE)


def test_every_shipped_method_has_a_version():
    modules = {path.stem for path in Path(methods.__file__).parent.glob("[!_]*.py")}
    assert modules == methods.VERSIONS.keys()


@pytest.mark.parametrize("name", PINNED_SCORES)
def test_scores_change_only_with_a_version(project, name):
    """If this fails for our code's sake, raise the version, and then pin the new scores."""
    X = np.sin(np.arange(240.0).reshape(60, 4) ** 2)
    X[:, 3], X[::7, 0] = np.arange(60) % 3, np.nan
    rows = replace(project.rows(X, categorical=(3,)), scaler="standard")
    [done] = project.fit({name: name}, rows, seeds=[1])
    versions, scores = PINNED_SCORES[name]
    assert (SCORES_VERSION, methods.VERSIONS.get(name)) == versions
    assert [done.result.train[0], *done.result.test[:2]] == pytest.approx(scores, rel=1e-5)

    [detector] = project.fitter._checks.detectors.values()
    assert all(
        state.startswith("version") for _, state in versioned_sources(detector.inspection.code)
    )
