"""dask-jobqueue against stand-ins for SLURM's commands, which run a job on this machine."""

import json
import os
import signal
import ssl
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest
import yaml

from runner.errors import UserError
from runner.versions import processor_kind

ONE_SPLIT = ["datasets=[wine]", "seeds=[0]"]
RUNS_THE_JOB = """
cat "$1" >> scripts
setsid bash -c "$(cat "$1")" >> slurm.out 2>&1 &
echo $! >> jobs; echo "Submitted batch job $!"
"""
REFUSES = "echo 'sbatch: error: invalid partition specified: short' >&2; exit 1"
HERE = {
    "cores": 1,
    "memory": "4GB",
    "scheduler_options": {"host": "127.0.0.1", "dashboard_address": None},
    "worker_extra_args": ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"],
}
DASHBOARD = {"scheduler_options": {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}}


@pytest.fixture
def slurm(need, tmp_path, monkeypatch, own_detectors):
    """Set what sbatch does, and return the arguments that use it."""
    need(find_spec("dask_jobqueue") and os.name == "posix", "the extra 'dask'")
    import dask.config
    import distributed  # noqa: F401 (adds the defaults of its settings)

    (programs := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    (tmp_path / "my_conf/experiment").mkdir()
    (home := tmp_path / "my home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)

    def slurm(sbatch, **options):
        scancel = "echo $1 >> cancelled; ! grep -qsx $1 jobs || kill -TERM -- -$1"
        for name, body in {"sbatch": sbatch, "scancel": scancel, "squeue": "cat queue"}.items():
            (programs / name).write_text(f"#!/bin/bash\n{body}\n")
            (programs / name).chmod(0o755)
        options = HERE | options
        card = yaml.safe_dump({"engine": "dask", "dask": {"workers": 1, "slurm": options}})
        (tmp_path / "my_conf/experiment/slurm.yaml").write_text(f"# @package _global_\n{card}")
        return ["--config-dir", "my_conf", "+experiment=slurm", *ONE_SPLIT]

    with dask.config.set({"distributed.deploy.lost-worker-timeout": "1s"}):
        yield slurm


@pytest.fixture
def start(slurm):
    """Return a context that starts a cluster with these arguments, and gives a client of it."""
    import distributed

    from runner.execution.cluster.slurm import slurm_jobs

    @contextmanager
    def start(**options):
        slurm(RUNS_THE_JOB)
        with slurm_jobs(HERE | options, 1) as jobs, distributed.Client(jobs.cluster) as client:
            client.wait_for_workers(1, timeout=60)
            assert client.submit(abs, -1).result() == 1
            yield client

    return start


def key_folders(tmp_path):
    return list(tmp_path.rglob(".outlierbench-keys-*"))


def listening(*processes):
    sockets = (each for process in processes for each in process.net_connections())
    return {each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN}


def health(port):
    with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status


def test_only_the_run_can_use_its_cluster(start, tmp_path):
    import distributed

    before = listening(psutil.Process())
    with start() as client:
        [worker] = client.cluster.scheduler.workers.values()
        addresses = [client.scheduler.address, worker.address, worker.nanny]
        job = psutil.Process(int((tmp_path / "jobs").read_text()))
        ports = listening(psutil.Process(), job, *job.children(recursive=True)) - before
        assert {f"tls://127.0.0.1:{port}" for port in ports} == set(addresses)  # and so no HTTP

        async def identity(address, context):
            async with distributed.rpc(address, connection_args=context, timeout=0.5) as node:
                return await node.identity()

        keyless = ssl.create_default_context(cafile=client.security.tls_ca_file)
        keyless.check_hostname = False
        for address in addresses:
            assert client.sync(identity, address, client.security.get_connection_args("client"))
            with pytest.raises(OSError):
                client.sync(identity, address, {"ssl_context": keyless})
            with pytest.raises(OSError):
                client.sync(identity, address.replace("tls:", "tcp:"), {})

        [folder] = key_folders(tmp_path / "my home")
        assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}


def test_own_keys_dashboard_and_preloads_are_used(start, tmp_path):
    import dask.config
    import distributed

    made, keys = distributed.Security.temporary(), {}
    for name in [name for name in made.__slots__ if name.endswith(("_file", "_cert", "_key"))]:
        (tmp_path / name).write_text(getattr(made, name))
        keys[name] = str(tmp_path / name)
    preload = "def dask_setup(worker): open('preloaded', 'w').close()"
    with (
        dask.config.set({"distributed.worker.preload": [preload]}),
        start(security=keys, **DASHBOARD) as client,
        distributed.Client(client.scheduler.address, security=made) as second,
    ):
        assert len(second.nthreads()) == 1
        assert health(client.cluster.scheduler.http_server.port) == 200
        assert key_folders(tmp_path) == []
    assert (tmp_path / "preloaded").exists()


def test_keys_can_come_from_dasks_configuration(slurm):
    import dask.config

    from runner.execution.cluster.slurm import secured

    with (
        dask.config.set({"distributed.comm.tls.ca-file": "ca.pem"}),
        secured({"security": {}}) as arguments,
    ):
        assert arguments["security"].tls_ca_file == "ca.pem"
        assert arguments["security"].require_encryption


def test_security_can_be_turned_off(start):
    import distributed

    with start(security=False, **DASHBOARD) as client:
        with distributed.Client(client.scheduler.address) as second:
            assert len(second.nthreads()) == 1
        [worker] = client.cluster.scheduler.workers.values()
        assert health(worker.services["dashboard"]) == 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shared_temp_directory": "absent"}, "set dask.slurm.shared_temp_directory"),
        ({"security": {"tls_worker_key": "a\nkey"}}, "the paths of your keys"),
        ({"security": {"key": "path"}}, "Unknown parameters"),
        ({"security": {"tls_ca_file": "absent", "tls_scheduler_cert": "absent"}}, "No such file"),
        ({"protocol": "tcp://"}, "needs security: false"),
    ],
)
def test_a_cluster_that_cannot_be_closed_is_not_started(start, options, message, tmp_path):
    with pytest.raises(UserError, match=message), start(**options):
        pass
    assert not (tmp_path / "jobs").exists()
    assert key_folders(tmp_path) == []


def test_without_cryptography_the_run_says_what_to_install(start, monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography", None)
    with pytest.raises(UserError, match="pip install cryptography"), start():
        pass


@pytest.mark.slow
def test_the_keys_go_even_after_kill_9(slurm, spawn, wait_until, tmp_path):
    (tmp_path / "shared").mkdir()
    arguments = slurm("echo 7 | tee queue", shared_temp_directory="shared")
    process = spawn("-m", "runner", *arguments, "detectors=[knn]", "store=s", "jobs=1")
    assert any("Waiting" in line for line in process.stdout)
    assert key_folders(tmp_path / "shared")
    process.kill()
    wait_until(lambda: not key_folders(tmp_path))


@pytest.mark.slow
def test_a_run_outlasts_its_job_and_keeps_the_workers_processor(
    run, slurm, own_detectors, tmp_path
):
    newest = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])[-1:]
    prologue = [f"export NPY_DISABLE_CPU_FEATURES={name}" for name in newest]
    detectors = own_detectors("MeetsTheWalltime")[-1]
    done = run(*slurm(RUNS_THE_JOB, job_script_prologue=prologue), detectors)
    assert list(done.results.status) == ["ok", "ok"]
    assert "Traceback" not in done.stderr
    jobs = (tmp_path / "jobs").read_text().split()
    assert len(jobs) == 2
    assert (tmp_path / "cancelled").read_text().split() == jobs
    assert key_folders(tmp_path) == []
    for name in ("scripts", "slurm.out", "report/manifest.json"):
        assert "-----BEGIN" not in (tmp_path / name).read_text()

    workers_kind = processor_kind().replace(f" {newest[0]}", "") if newest else processor_kind()
    assert json.loads((done.out / "manifest.json").read_text())["processor"] == workers_kind
    checked = run(*slurm(RUNS_THE_JOB, job_script_prologue=prologue), detectors)
    assert (checked.timings.from_store.all(), "as a check: 1." in checked.stdout) == (True, True)
    again = run(*slurm(REFUSES), detectors, "++detectors.MeetsTheWalltime.check_stored=false")
    assert again.timings.from_store.all()
    assert json.loads((done.out / "manifest.json").read_text())["processor"] == workers_kind
    assert list(run("detectors=[knn]", *ONE_SPLIT).timings.from_store) == [not newest]


@pytest.mark.parametrize(
    ("sbatch", "message"),
    [
        (REFUSES, "SLURM refused the job: sbatch: error: invalid partition specified: short"),
        ("touch queue; echo 7", "job 7 ended before its Dask worker connected"),
    ],
)
@pytest.mark.slow
def test_a_job_that_cannot_run_ends_the_run(run, slurm, sbatch, message):
    done = run(*slurm(sbatch), "detectors=[knn]")
    assert (done.code, len(done.stderr.splitlines())) == (2, 1)
    assert message in done.stderr


@pytest.mark.slow
def test_ctrl_c_cancels_the_jobs_and_exits_130(slurm, spawn, tmp_path):
    process = spawn(
        *["-m", "runner", *slurm("echo 7 | tee queue"), "detectors=[knn]", "store=s", "jobs=1"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert any("Waiting" in line for line in process.stdout)
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in output) == (130, False)
    assert (tmp_path / "cancelled").read_text() == "7\n"
    assert key_folders(tmp_path) == []
