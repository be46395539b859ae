import json
from importlib.util import find_spec

import psutil
import pytest


@pytest.fixture(autouse=True)
def _dask(need):
    need(find_spec("distributed") and find_spec("dask_jobqueue"), "the extra 'dask'")


def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(
    run, spawn, own_detectors, wait_until, tmp_path
):
    import distributed

    here = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    contact = tmp_path / "scheduler.json"
    scheduler = spawn(
        "-m", "distributed.cli.dask_scheduler", *here, "--port", "0", "--scheduler-file", contact
    )
    wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    folders = [tmp_path / "first", tmp_path / "second"]
    workers = []
    for folder, nanny in zip(folders, ["--no-nanny", "--nanny"], strict=True):
        folder.mkdir()
        worker = ["-m", "distributed.cli.dask_worker", address, "--nthreads", "1", nanny, *here]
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

    assert remote.returncode == 0, output
    assert set(local.results.status) == {"ok", "error", "timeout", "skipped"}
    assert (tmp_path / "remote/results.csv").read_bytes() == (
        local.out / "results.csv"
    ).read_bytes()
    assert (folders[1 - busy] / "fitting").exists()


def test_slurm_settings_reach_the_job_script():
    from runner.errors import UserError
    from runner.execution.dask_engine import slurm_cluster

    local = {"scheduler_options": {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}}
    with slurm_cluster({"cores": 4, "memory": "16GB", "queue": "short"} | local) as cluster:
        assert "#SBATCH -p short" in cluster.job_script()
    with pytest.raises(UserError, match="cores"):
        slurm_cluster(local)
