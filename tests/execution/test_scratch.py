import os
from contextlib import suppress

import psutil
import pytest

from runner.data import staging
from runner.execution.processes import pool


@pytest.mark.slow
def test_derived_matrices_come_and_go_with_the_same_keys_and_results(run, monkeypatch):
    arguments = ["detectors=[knn,pca]", "datasets=[wine,glass]", "seeds=[0,1,2]"]
    arguments += ["corruptions.irrelevant_features=[0,0.3,0.5]"]
    at_once = run(*arguments, out="at_once")

    counts, write = [], staging.DerivedMatrices.write

    def counting(derived, name):
        write(derived, name)
        counts.append(sum((derived.folder / each).exists() for each in derived.order))

    monkeypatch.setattr(staging, "_DERIVED_BYTES_KEPT", 0)
    monkeypatch.setattr(staging.DerivedMatrices, "write", counting)
    assert run(*arguments).timings.from_store.all()
    assert counts == []
    as_needed = run(*arguments, "store=empty")
    assert (len(counts), max(counts)) == (2 * 3 * 2, 2)
    assert (as_needed.out / "results.csv").read_bytes() == (
        at_once.out / "results.csv"
    ).read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.slow
def test_a_terminated_verification_leaves_nothing(run, spawn, own_detectors, wait_until, tmp_path):
    (tmp_path / "released").touch()
    run(*own_detectors("HangsUntilReleased"), "datasets=[wine]", "seeds=[0]")
    (tmp_path / "released").unlink()
    (tmp_path / "hanging").unlink(missing_ok=True)
    (scratch := tmp_path / "scratch").mkdir()
    arguments = ["verify=report", "trust_code=true", "--config-dir", "my_conf", "jobs=1"]
    process = spawn("-m", "runner", *arguments, env=os.environ | {"TMPDIR": str(scratch)})
    wait_until(lambda: (tmp_path / "hanging").exists() or process.poll() is not None)
    assert list(scratch.glob("*/empty store/*"))
    # Every process, as SLURM and systemd do.
    for each in (*psutil.Process(process.pid).children(recursive=True), process):
        with suppress(psutil.Error):
            each.terminate()
    wait_until(lambda: not any(scratch.iterdir()))


@pytest.mark.parametrize(
    ("own", "limit"),
    [
        ("0::/slurm/job_7/step_0", "slurm/job_7/memory.max"),
        ("5:cpu:/\n4:memory:/slurm/job_7", "memory/slurm/job_7/memory.limit_in_bytes"),
        ("4:memory:/docker/unseen", "memory/memory.limit_in_bytes"),
    ],
)
def test_the_memory_budget_heeds_a_jobs_own_limit(tmp_path, monkeypatch, own, limit):
    (tmp_path / "own").write_text(own)
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / limit).parent.mkdir(parents=True)
    (tmp_path / limit).write_text("1000\n")
    monkeypatch.setattr(pool, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(pool, "_ALL_GROUPS", tmp_path)
    assert pool.memory_budget() == 800
