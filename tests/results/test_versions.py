"""Two versions of a detector, metric, splitter or study are never taken for one."""

import json
import shutil
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from runner import UserError, benchmark, load
from runner.config.catalog import Catalog
from runner.config.experiment import StudyCard
from runner.fingerprints import fingerprint
from runner.results.boards import open_results
from runner.results.joining import joined
from tests.analysis.synthetic import drawn_results

SETTINGS = {"seeds": 0, "jobs": 1, "store": "store", "verbose": False, "config_dir": "."}
SETTINGS["report"] = {"figures": False}
COPY = {"copy": {"target": "pyod.models.knn.KNN"}}
OWN = """
import numpy as np
from dataclasses import replace
from sklearn.metrics import roc_auc_score
from runner.studies import Condition, Study
from helper import SIGN

def auc(y_true, y_score):
    return roc_auc_score(y_true, SIGN * y_score)

class Halves:
    def split(self, X, y):
        from helper import SIGN

        yield (np.arange(len(X)) % 2 == 0, np.arange(len(X)) % 2 == 1)[::SIGN]

class Bent(Study):
    def conditions(self):
        return [Condition(1)]

    def dataset(self, condition, dataset, seed):
        return replace(dataset, X=dataset.X**SIGN)

class Mine:
    def fit(self, X):
        pass

    def decision_function(self, X):
        return SIGN * X[:, 0]
"""
CARDS = {
    "metrics/auc": "auc: {target: own.auc}",
    "protocol/halves": "target: own.Halves",
    "study/bent": "target: own.Bent",
}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    for name, text in CARDS.items():
        Path(name).parent.mkdir()
        Path(f"{name}.yaml").write_text(text)
    Path("own.py").write_text(OWN)
    set_sign(+1)


def set_sign(sign):
    Path("helper.py").write_text(f"SIGN = {sign:+}")  # of one size, and within one second


@pytest.mark.parametrize("is_imported", [False, True])
@pytest.mark.slow
def test_an_edited_metric_and_splitter_run_anew_in_one_process(is_imported, monkeypatch):
    if is_imported:
        monkeypatch.syspath_prepend(".")
        for name in ("own", "helper"):
            monkeypatch.setitem(sys.modules, name, None)  # so that the test removes it
            del sys.modules[name]
        callers_module = __import__("own")

    def row():
        return benchmark("knn", "wine", metrics="auc", protocol="halves", **SETTINGS).frame.iloc[0]

    first = row()
    set_sign(-1)
    second = row()
    assert (first.n_train, first.auc) == (65, pytest.approx(first.roc_auc))
    assert (second.n_train, second.auc) == (64, pytest.approx(1 - second.roc_auc))
    assert sys.modules.get("own") is (callers_module if is_imported else None)


@pytest.mark.slow
def test_a_helper_in_a_folder_without_init_is_read_anew_too():
    Path("folder").mkdir()
    Path("folder/metric.py").write_text("from . import other\ndef f(y, s): return other.VALUE")
    metric, found = {"m": {"target": "folder.metric.f"}}, []
    for value in (1, 2):
        Path("folder/other.py").write_text(f"VALUE = {value}")
        found.append(benchmark("knn", "wine", metrics=metric, **SETTINGS).frame.m[0])
    assert found == [1, 2]


def test_a_metric_with_state_is_measured_beside_saved_scores():
    calls = []

    def counting(y_true, y_score):
        calls.append(1)
        return roc_auc_score(y_true, y_score)

    benchmark("knn", "wine", metrics=[counting], out="saved", **SETTINGS)
    frame = benchmark(COPY, results="saved", metrics=[counting], **SETTINGS).frame
    assert list(frame.counting) == pytest.approx(list(frame.roc_auc))


def test_a_copy_ties_beside_a_study_until_that_is_edited():
    benchmark("knn", "wine", study="bent", out="saved", **SETTINGS)
    assert benchmark(COPY, results="saved", **SETTINGS).frame.roc_auc.nunique() == 1
    set_sign(-1)
    with pytest.raises(UserError, match="the study's data or the revealed labels differ"):
        benchmark(COPY, results="saved", **SETTINGS)


@pytest.mark.slow
def test_a_copy_ties_under_an_edited_metric_or_the_run_stops():
    benchmark("knn", "wine", metrics="auc", out="whole", **SETTINGS)
    load("whole", results_only=True, out="alone")
    with Path("own.py").open("a") as module:
        module.write("\nUNRELATED = 1\n")
    assert benchmark(COPY, results="alone", **SETTINGS).frame.auc.nunique(dropna=False) == 1
    set_sign(-1)
    frame = benchmark(COPY, results="whole", **SETTINGS).frame
    assert list(frame.auc) == pytest.approx([1 - frame.roc_auc[0]] * 2)
    with pytest.raises(UserError, match="'auc' has changed since the saved results"):
        benchmark(COPY, results="alone", **SETTINGS)


def test_a_metric_that_reads_a_file_is_told_apart_by_its_values():
    def signed(y_true, y_score):
        return roc_auc_score(y_true, int(Path("helper.py").read_text()[-2:]) * y_score)

    benchmark("knn", "wine", metrics=[signed], results_only=True, out="alone", **SETTINGS)
    set_sign(-1)
    with pytest.raises(UserError, match="'signed' has changed since"):
        benchmark(COPY, results="alone", metrics=[signed], **SETTINGS)


def test_a_metric_saved_by_release_0_2_is_shown_but_not_extended_without_scores():
    benchmark("knn", "wine", metrics="auc", results_only=True, out="alone", **SETTINGS)
    manifest = json.loads(Path("alone/manifest.json").read_text())
    manifest["results"]["metrics"]["auc"]["checksum"] = "50fde9035a46f8e6"  # as that release wrote
    Path("alone/manifest.json").write_text(json.dumps(manifest))
    assert load("alone", metrics="auc", config_dir=".").frame.auc.notna().all()
    with pytest.raises(UserError, match="not known to be the same function"):
        load(["alone", shutil.copytree("alone", "again")])
    with pytest.raises(UserError, match="not known to be the same function"):
        benchmark(COPY, results="alone", **SETTINGS)


VERSIONS = {
    "constant": "K = {k}\ndef f(y): return K",
    "helper": "def g(): return {k}\ndef f(y): return [g() for _ in y]",
    "cached helper": "import functools\n@functools.cache\ndef g(): return {k}\nf = lambda y: g()",
    "closure": "def make(k):\n    return lambda y: k\nf = make({k})",
    "default": "K = {k}\ndef f(y, *, k=K): return k",
    "array": "import numpy\nW = numpy.zeros(5000)\nW[2500] = {k}\ndef f(y): return W @ y",
    "set": "NAMES = {{'a', 'b', {k}}}\ndef f(y): return y in NAMES",
    "class": "class A:\n    def g(self): return {k}\nclass B(A): pass\nf = B().g",
    "recursion": "def f(y): return f(y - {k})",
    "decorated": "import numpy\n@numpy.errstate(all='ignore')\ndef f(y): return {k}",
}


@pytest.mark.parametrize("source", VERSIONS.values(), ids=VERSIONS)
def test_a_fingerprint_follows_what_a_function_refers_to(source):
    def version(k, more=""):
        exec(source.format(k=k) + more, namespace := {"__name__": "typed"})
        return fingerprint(partial(namespace["f"], 1))

    assert version(1) == version(1, "\nUNUSED = 3") != version(2)


def test_a_fingerprint_ignores_attribute_names_and_random_state():
    source = "from scipy.stats import norm\nX = {k}\ndef f(self): return norm.ppf(self.X)"
    found = set()
    for k in (1, 2):
        np.random.seed(k)
        exec(source.format(k=k), namespace := {"__name__": "typed"})
        found.add(fingerprint(namespace["f"]))
    assert len(found) == 1


def test_our_own_methods_join_across_releases_unless_their_scores_changed():
    saved = open_results(Catalog().results_folder("adbench_novelty")).detector_sources["egmm"]
    assert saved["runner/detectors/methods/egmm.py"] == "version 1"
    old, new = (drawn_results([dataset], ["a"]) for dataset in "xy")
    old.detector_sources["a"] = {"runner/arrays.py": "version 1", "kde.py": "version 1"}
    new.detector_sources["a"] = {"kde.py": "version 1", "imported_late.py": "123"}
    assert len(joined([old, new]).datasets) == 2
    new.detector_sources["a"]["kde.py"] = "version 2"
    with pytest.raises(UserError, match="'a' was run from other code"):
        joined([old, new])


@pytest.mark.slow
def test_one_name_stands_for_one_convention_and_one_code():
    first = drawn_results(["x"], {"a": {"convention": "pyod"}})
    with pytest.raises(UserError, match="'a' has another convention in each"):
        joined([first, drawn_results(["y"], {"a": {"convention": "sklearn"}})])

    def saved(sign, dataset):
        class Mine:
            def fit(self, X):
                pass

            def decision_function(self, X):
                return sign * X[:, 0]

        return benchmark({"a": Mine()}, dataset, **SETTINGS).write_report(f"{dataset}{sign}")

    wine = saved(1, "wine")
    assert len(load([wine, saved(1, "glass")]).frame) == 2
    with pytest.raises(UserError, match="'a' was run from other code in each"):
        load([wine, saved(-1, "glass")])


@pytest.mark.slow
def test_a_module_in_two_versions_is_named_in_the_terminal_and_the_report(run):
    run("detectors=[]", "++detectors.full.target=own.Mine", "datasets=[wine]", "seeds=[0]", out="a")
    ablation = ["results=a", "detectors=[]", "++detectors.ablated.target=own.Mine"]
    assert "versions of" not in run(*ablation).stdout
    set_sign(-1)
    done = run(*ablation)
    for text in (done.stdout, (done.out / "index.html").read_text("utf-8")):
        assert "different versions of helper.py: one for full; another for ablated" in " ".join(
            text.split()
        )


def with_split(results, checksum, **settings):
    frame = results.frame.assign(split=checksum)
    return replace(results, frame=frame, settings=results.settings.changed(**settings))


def test_splits_of_which_an_earlier_release_recorded_too_little_are_refused():
    old, new = drawn_results(), drawn_results(detectors=["d"])
    rows, study = "r" * 16, StudyCard(name="own", target="own.Bent")
    assert joined([with_split(old, "", max_rows=280), with_split(new, rows, max_rows=280)])
    with pytest.raises(UserError, match=r"0\.1\.0 may have drawn another sample of 'x'"):
        joined([with_split(old, "", max_rows=279), with_split(new, rows, max_rows=279)])
    assert joined([with_split(old, rows), with_split(new, rows + "labels")])
    with pytest.raises(UserError, match=r"0\.2\.0 did not record what the study made"):
        joined([with_split(old, rows, study=study), with_split(new, rows + "data", study=study)])
