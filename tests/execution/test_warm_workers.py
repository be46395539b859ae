import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from runner.execution.pool import Pool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")


def in_a_new_pool(*calls):
    with Pool(1, None) as pool:
        return [pool.submit(lambda worker, c=call: worker.call(*c)).result() for call in calls]


def test_a_later_run_has_the_same_origin_and_nothing_of_the_earlier(tmp_path, monkeypatch, capfd):
    with capfd.disabled():
        origin, *_ = in_a_new_pool([os.getppid], [sys.setrecursionlimit, 4321], [os.chdir, "/"])
    assert psutil.Process(origin).children() == []
    monkeypatch.chdir(tmp_path)
    found = in_a_new_pool([os.getppid], [os.getcwd], [sys.getrecursionlimit], [print, "heard"])
    assert found == [origin, str(tmp_path), 1000, None]
    assert capfd.readouterr().out == "heard\n"


def test_the_origin_is_replaced_when_a_new_one_would_differ(tmp_path, monkeypatch):
    in_a_new_pool([os.getppid])
    monkeypatch.setenv("NUMBA_OPT", "1")
    monkeypatch.syspath_prepend(tmp_path)
    assert in_a_new_pool([eval, "int(__import__('numba').config.OPT)"]) == [1]

    import tqdm

    # It hides a module that the origin has imported.
    (tmp_path / "tqdm.py").write_text(
        f"__path__ = {tqdm.__path__}\nfrom tqdm.std import tqdm\nMARK = 1"
    )
    assert in_a_new_pool([eval, "__import__('tqdm').MARK"]) == [1]


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_a_resting_origin_ends_with_its_caller(spawn, wait_until, ending):
    caller = spawn(
        "-c",
        "import os; from runner.execution.pool import Pool\n"
        "with Pool(1, None) as pool:\n"
        "    print(pool.submit(lambda worker: worker.call(os.getppid)).result(), flush=True)\n"
        f"{ending}",
    )
    status = Path(f"/proc/{int(caller.communicate(timeout=60)[0])}/status")
    wait_until(lambda: not status.exists() or "zombie" in status.read_text())


def test_a_closed_output_fails_no_fit(spawn, own_detectors, tmp_path):
    arguments = [*own_detectors("Prints", beside=()), "datasets=[wine]", "seeds=[0]", "jobs=1"]
    arguments += ["store=store", "out=report", "report.figures=false"]
    process = spawn("-m", "runner", *arguments, stderr=subprocess.PIPE)
    process.stdout.close()
    assert process.stderr.read() == ""
    assert ",ok," in (tmp_path / "report/results.csv").read_text()
