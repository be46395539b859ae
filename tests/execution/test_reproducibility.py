import json
import os
import platform
from hashlib import sha256

import numpy as np
import pytest

from runner.config.catalog import Catalog
from runner.metrics.confusion import COUNTS

NAMING_COLUMNS = [
    *["dataset", "detector", "params", "protocol", "seed", "fold", "outlier_rate"],
    *["contamination", "threshold", "status", "message", "n_train", "n_test"],
]


def test_results_are_the_same_bytes_whatever_jobs_store_and_sharing(run, own_detectors, tmp_path):
    arguments = [
        *own_detectors("Unseeded", "Raises", beside=["lof", "loda", "mcd"]),
        *["datasets=[breastw,wine]", "seeds=[0,1]", "outlier_rate=[native,0.1]"],
        *["contamination=[0.2,0.05]", "++detectors.lof.grid.n_neighbors=[5,20,40]"],
    ]
    cold = run(*arguments, out="cold")
    expected = (cold.out / "results.csv").read_bytes()
    assert list(cold.results)[: len(NAMING_COLUMNS)] == NAMING_COLUMNS
    assert {*COUNTS, *Catalog().metric_cards()} < set(cold.results)
    assert len(cold.results) == 7 * 2 * 2 * 2 * 2
    assert len(cold.timings) == 6 * 2 * 2 * 2
    assert set(cold.timings.dropna(subset="shared").detector) == {"lof"}

    entries = sorted((tmp_path / "store").rglob("*.npz"))
    damaged = [entry for entry in entries if b"train.npy" in entry.read_bytes()][:3]
    for entry in damaged:
        entry.write_bytes(entry.read_bytes()[:-40])
    warm = run(*arguments, out="warm")
    assert (~warm.timings.from_store).sum() == len(damaged)
    assert (warm.out / "results.csv").read_bytes() == expected

    parallel = run(*arguments, "jobs=2", "store=other", "share_work=false", out="parallel")
    assert parallel.timings.shared.isna().all()
    assert (parallel.out / "results.csv").read_bytes() == expected

    manifest = json.loads((cold.out / "manifest.json").read_text())
    assert manifest["files"]["results.csv"] == sha256(expected).hexdigest()
    assert manifest["versions"]["numpy"] == np.__version__


@pytest.mark.slow
def test_a_shared_store_serves_no_scores_of_another_processor(run, monkeypatch):
    arguments = ["detectors=[knn]", "datasets=[wine]", "seeds=[0]"]
    run(*arguments)
    assert run(*arguments).timings.from_store.all()
    for module in ("planning", "stored_fits"):
        monkeypatch.setattr(f"runner.detectors.{module}.processor_kind", lambda: "sparc")
    assert not run(*arguments).timings.from_store.any()


def test_the_store_is_never_stale_and_fits_only_what_changed(run, own_detectors, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) < 12
    np.savez(tmp_path / "edited.npz", X=X, y=y)
    (tmp_path / "helper.py").write_text("SIGN = +1")
    arguments = [*own_detectors("Signed"), "data=edited.npz", "datasets=[wine]", "seeds=[0]"]
    arguments += ["++detectors.Signed.convention=pyod"]  # or reversed scores would stop the run
    with (tmp_path / "troublemakers.py").open("a") as module:
        module.write(
            "class Signed(Sound):\n"
            "    def decision_function(self, X):\n"
            "        from helper import SIGN\n"
            "        return SIGN * super().decision_function(X)\n"
        )

    def refitted(done):
        assert done.code == 0, done.stderr
        fresh = done.timings[~done.timings.from_store]
        return set(fresh.dataset + "/" + fresh.detector)

    def signed_auc(done):
        return done.results.set_index(["dataset", "detector"]).roc_auc["wine", "Signed"]

    before = signed_auc(run(*arguments))
    (tmp_path / "helper.py").write_text("SIGN = -1")
    X[0, 0] += 1e-9
    np.savez(tmp_path / "edited.npz", X=X, y=y)
    edited = run(*arguments, "+detectors=[pca]", "contamination=[0.3]")
    assert refitted(edited) == {
        "wine/Signed",
        "wine/pca",
        "edited/Signed",
        "edited/knn",
        "edited/pca",
    }
    assert np.isclose(signed_auc(edited), 1 - before)
    assert len(refitted(run(*arguments, "scaler=minmax"))) == 4


@pytest.mark.slow
def test_helpers_found_through_sys_path_are_neither_stale_nor_mixed_up(
    run, own_detectors, tmp_path
):
    own_detectors()
    add_folder = "sys.path.insert(0, '{name}_lib'); from common import SIGN"
    source = (
        "import sys, troublemakers\n{top}\n"
        "class Mine(troublemakers.Sound):\n"
        "    def decision_function(self, X):\n"
        "        {inside}\n"
        "        return SIGN * super().decision_function(X)\n"
    )
    early, late = {"top": add_folder, "inside": ""}, {"top": "", "inside": add_folder}
    places = {"a": early, "b": early, "c": late}
    for name, where in places.items():
        (tmp_path / f"{name}_lib").mkdir()
        (tmp_path / f"{name}.py").write_text(source.format(**where).format(name=name))

    def finds_outliers(**signs):
        for name, sign in signs.items():
            (tmp_path / f"{name}_lib/common.py").write_text(f"SIGN = {sign}")
        cards = [f"++detectors.{name}.target={name}.Mine" for name in places]
        cards += [f"++detectors.{name}.convention=pyod" for name in places]
        done = run("detectors=[]", *cards, "datasets=[wine]", "seeds=[0,1]")
        assert set(done.results.status) == {"ok"}
        return list(done.results.roc_auc > 0.5), set(done.timings.query("from_store").detector)

    assert finds_outliers(a=1, b=-1, c=1) == ([True, True, False, False, True, True], set())
    assert finds_outliers(b=1, c=-1) == ([True, True, True, True, False, False], {"a"})
    assert finds_outliers()[1] == {"a", "b", "c"}


@pytest.mark.slow
def test_each_job_of_a_sweep_has_its_own_report(run, tmp_path):
    done = run("-m", "+experiment=quick", "detectors=[knn]", "protocol=novelty,cv", out=None)
    assert done.code == 0
    for protocol in ("novelty", "cv"):
        manifest = tmp_path / "reports" / f"quick-protocol-{protocol}" / "manifest.json"
        assert json.loads(manifest.read_text())["config"]["protocol"]["name"] == protocol
    assert {path.name for path in tmp_path.iterdir()} == {"reports", "store"}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names kernels of x86-64")
def test_another_blas_kernel_is_another_kind_of_processor(spawn):
    code = "from runner.versions import processor_kind; print(processor_kind())"
    kinds = {
        spawn("-c", code, env=os.environ | {"OPENBLAS_CORETYPE": kernel}).communicate()[0]
        for kernel in ("Nehalem", "Sandybridge")
    }
    assert len(kinds) == 2
