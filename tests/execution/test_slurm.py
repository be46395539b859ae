"""dask-jobqueue against stand-ins for SLURM's commands, which run a job on this machine."""

import json
import os
import signal
from importlib.util import find_spec

import numpy as np
import pytest
import yaml

from runner.versions import processor_kind

ONE_SPLIT = ["datasets=[wine]", "seeds=[0]"]
RUNS_THE_JOB = """
setsid bash -c "$(cat "$1")" >> slurm.out 2>&1 &
echo $! >> jobs; echo "Submitted batch job $!"
"""
REFUSES = "echo 'sbatch: error: invalid partition specified: short' >&2; exit 1"


@pytest.fixture
def slurm(need, tmp_path, monkeypatch, own_detectors):
    """Set what sbatch does, and return the arguments that use it."""
    need(find_spec("dask_jobqueue") and os.name == "posix", "the extra 'dask'")
    import dask.config
    import distributed  # noqa: F401 (adds the defaults of its settings)

    (programs := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    (tmp_path / "my_conf/experiment").mkdir()

    def slurm(sbatch, **options):
        scancel = "echo $1 >> cancelled; ! grep -qsx $1 jobs || kill -TERM -- -$1"
        for name, body in {"sbatch": sbatch, "scancel": scancel, "squeue": "cat queue"}.items():
            (programs / name).write_text(f"#!/bin/bash\n{body}\n")
            (programs / name).chmod(0o755)
        options |= {
            "cores": 1,
            "memory": "4GB",
            "scheduler_options": {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"},
            "worker_extra_args": ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"],
        }
        card = yaml.safe_dump({"engine": "dask", "dask": {"workers": 1, "slurm": options}})
        (tmp_path / "my_conf/experiment/slurm.yaml").write_text(f"# @package _global_\n{card}")
        return ["--config-dir", "my_conf", "+experiment=slurm", *ONE_SPLIT]

    with dask.config.set({"distributed.deploy.lost-worker-timeout": "1s"}):
        yield slurm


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

    workers_kind = " ".join(part for part in processor_kind().split() if part not in newest)
    assert json.loads((done.out / "manifest.json").read_text())["processor"] == workers_kind
    again = run(*slurm(REFUSES), detectors)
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
def test_a_job_that_cannot_run_ends_the_run(run, slurm, sbatch, message):
    done = run(*slurm(sbatch), "detectors=[knn]")
    assert (done.code, len(done.stderr.splitlines())) == (2, 1)
    assert message in done.stderr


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
