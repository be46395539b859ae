import json
from importlib.util import find_spec

import psutil
import pytest

from runner.results.saving import load_results
from runner.versions import machine_id

HERE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(autouse=True)
def _dask(need):
    need(find_spec("distributed") and find_spec("dask_jobqueue"), "the extra 'dask'")


def start_scheduler(spawn, wait_until, folder):
    contact = folder / "scheduler.json"
    options = [*HERE, "--port", "0", "--scheduler-file", contact]
    scheduler = spawn("-m", "distributed.cli.dask_scheduler", *options, cwd=folder)
    wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
    return scheduler, json.loads(contact.read_text())["address"]


@pytest.mark.slow
def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(
    run, spawn, own_detectors, wait_until, tmp_path
):
    import distributed

    scheduler, address = start_scheduler(spawn, wait_until, tmp_path)
    folders = [tmp_path / "first", tmp_path / "second"]
    workers = []
    for folder, nanny in zip(folders, ["--no-nanny", "--nanny"], strict=True):
        folder.mkdir()
        worker = ["-m", "distributed.cli.dask_worker", address, "--nthreads", "1", nanny, *HERE]
        workers.append(spawn(*worker, "--memory-limit", "4GB", cwd=folder))
    with distributed.Client(address) as client:
        client.wait_for_workers(2)

    (tmp_path / "late_helper.py").touch()
    own = own_detectors("Slow", "Raises", "Hangs", "ImportsLate", beside=["lof"])
    arguments = [*own, "timeout=2"]
    arguments += ["datasets=[glass,wine]", "seeds=[0,1,2]", "++detectors.Hangs.max_rows=100"]
    arguments += ["++detectors.lof.grid.n_neighbors=[5,9]", "report.figures=false", "jobs=1"]
    remote = spawn(
        *["-m", "runner", *arguments, "engine=dask", f"dask.address={address}"],
        *["store=remote-store", "out=remote"],
    )
    wait_until(lambda: list(tmp_path.glob("*/fitting")) or remote.poll() is not None)
    busy = 0 if (folders[0] / "fitting").exists() else 1
    victim = psutil.Process(workers[busy].pid)
    for process in (*victim.children(), victim):
        process.kill()
    local = run(*[each for each in arguments if each != "jobs=1"], "jobs=2")
    output, _ = remote.communicate(timeout=120)
    for process in (*workers, scheduler):
        process.terminate()
        process.communicate(timeout=60)

    assert (remote.returncode, "No fit of 'Raises' succeeded" in output) == (1, True), output
    assert set(local.results.status) == {"ok", "error", "timeout", "skipped"}
    assert (tmp_path / "remote/results.csv").read_bytes() == (
        local.out / "results.csv"
    ).read_bytes()
    assert (folders[1 - busy] / "fitting").exists()
    # Times from a cluster are not this machine's, even when a local run is served them.
    served = run(
        "detectors=[lof]",
        "datasets=[wine]",
        "++detectors.lof.grid.n_neighbors=[5,9]",
        "seeds=[0]",
        "store=remote-store",
        out="served",
    )
    assert served.timings.from_store.all()
    origins = [load_results(out).origins[0] for out in (local.out, tmp_path / "remote", served.out)]
    assert [origin.machine for origin in origins] == [machine_id(), "", ""]


def test_a_cluster_without_outlierbench_is_told_what_to_install(run, spawn, wait_until, tmp_path):
    (bare := tmp_path / "bare").mkdir()
    (bare / "runner.py").write_text("raise ModuleNotFoundError(\"No module named 'runner'\")")
    _, address = start_scheduler(spawn, wait_until, bare)
    arguments = ["detectors=[knn]", "datasets=[wine]", "engine=dask", f"dask.address={address}"]

    def assert_refused(where):
        done = run(*arguments)
        assert (done.code, len(done.stderr.splitlines())) == (2, 1)
        assert f"{where} at tcp://127.0.0.1" in done.stderr
        assert 'pip install ".[dask]"' in done.stderr

    assert_refused("scheduler")
    (other := tmp_path / "other").mkdir()
    (bare / "runner.py").rename(other / "runner.py")
    spawn("-m", "distributed.cli.dask_worker", address, "--no-nanny", *HERE, cwd=other)
    assert_refused("worker")
