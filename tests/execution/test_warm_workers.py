import os
import subprocess
import sys
import threading

import psutil
import pytest

from runner import UserError
from runner.execution.processes.pool import Pool, warm_up
from runner.execution.processes.process import Process, Stopped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")


def in_a_new_pool(*calls):
    with Pool(1, None) as pool:
        return [pool.submit(lambda worker, c=call: worker.call(*c)).result() for call in calls]


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_later_run_has_the_same_fork_server_and_nothing_of_the_earlier(
    tmp_path, monkeypatch, capfd
):
    with capfd.disabled():
        server, *_ = in_a_new_pool([os.getppid], [sys.setrecursionlimit, 4321], [os.chdir, "/"])
    assert psutil.Process(server).children() == []
    monkeypatch.chdir(tmp_path)
    found = in_a_new_pool([os.getppid], [os.getcwd], [sys.getrecursionlimit], [print, "heard"])
    assert found == [server, str(tmp_path), 1000, None]
    assert capfd.readouterr().out == "heard\n"


def test_a_pool_takes_the_fork_server_that_was_started_ahead():
    with Pool(1, None):  # which holds any server that an earlier test left
        warm_up()
        ahead = {child.pid for child in psutil.Process().children()}
        warm_up()
        assert {child.pid for child in psutil.Process().children()} <= ahead
        assert in_a_new_pool([os.getppid])[0] in ahead


@pytest.mark.slow
def test_the_fork_server_is_replaced_when_a_new_one_would_differ(tmp_path, monkeypatch):
    in_a_new_pool([os.getppid])
    monkeypatch.setenv("NUMBA_OPT", "1")
    monkeypatch.syspath_prepend(tmp_path)
    assert in_a_new_pool([eval, "int(__import__('numba').config.OPT)"]) == [1]

    import tqdm

    # It hides a module that the fork server has imported.
    (tmp_path / "tqdm.py").write_text(
        f"__path__ = {tqdm.__path__}\nfrom tqdm.std import tqdm\nMARK = 1"
    )
    assert in_a_new_pool([eval, "__import__('tqdm').MARK"]) == [1]


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
@pytest.mark.slow
def test_an_idle_fork_server_ends_with_its_caller(spawn, wait_until, ending):
    caller = spawn(
        "-c",
        "import os; from runner.execution.processes.pool import Pool\n"
        "with Pool(1, None) as pool:\n"
        "    print(pool.submit(lambda worker: worker.call(os.getppid)).result(), flush=True)\n"
        f"{ending}",
    )
    server = int(caller.communicate(timeout=60)[0])
    wait_until(lambda: has_ended(server))


@pytest.mark.slow
def test_a_closed_output_fails_no_fit(spawn, own_detectors, tmp_path):
    arguments = [*own_detectors("Prints", beside=()), "datasets=[wine]", "seeds=[0]", "jobs=1"]
    arguments += ["store=store", "out=report", "report.figures=false"]
    process = spawn("-m", "runner", *arguments, stderr=subprocess.PIPE)
    process.stdout.close()
    assert process.stderr.read() == ""
    assert ",ok," in (tmp_path / "report/results.csv").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("closing", [">&-", "2>&-", ">&- 2>&-"])
def test_a_run_needs_no_output(closing, own_detectors, tmp_path):
    command = [sys.executable, "-m", "runner", *own_detectors("Prints"), "datasets=[wine]"]
    command += ["seeds=[0]", "jobs=1", "store=store", "out=report", "report.figures=false"]
    subprocess.run(["sh", "-c", f'"$@" {closing}', "sh", *command], cwd=tmp_path, check=True)
    assert (tmp_path / "report/results.csv").read_text().count(",ok,") == 2


def test_a_deleted_working_directory_is_named(tmp_path, monkeypatch):
    (folder := tmp_path / "gone").mkdir()
    monkeypatch.chdir(folder)
    folder.rmdir()
    with pytest.raises(UserError, match="working directory has been deleted"):
        warm_up()


def on_every_worker(pool, job):
    together = threading.Barrier(pool.size, timeout=60)

    def at_once(worker):
        together.wait()
        return job(worker)

    return [future.result() for future in [pool.submit(at_once) for _ in range(pool.size)]]


@pytest.mark.slow
def test_all_workers_fork_from_one_fork_server_at_once():
    def parents(worker):
        return {worker.call_isolated("os:getppid", timeout=60) for _ in range(10)}

    with Pool(4, None) as pool:
        assert len(set.union(*on_every_worker(pool, parents))) == 1


def test_the_workers_outlive_a_fork_server_that_is_killed(wait_until):
    with Pool(3, None) as pool:
        own = on_every_worker(pool, lambda worker: worker.call(os.getpid))
        server = psutil.Process(own[0]).parent()
        server.kill()
        wait_until(lambda: psutil.Process(own[0]).ppid() != server.pid)
        assert set(on_every_worker(pool, lambda worker: worker.call(os.getpid))) == set(own)
        new = on_every_worker(pool, lambda worker: worker.call_isolated("os:getppid", timeout=60))
        assert len(set(new) - {server.pid}) == 1
    wait_until(lambda: all(map(has_ended, own)))


def test_a_fork_server_that_dies_just_before_a_fork_fails_no_task(monkeypatch, wait_until):
    fork = Process.fork

    def die_and_fork(server):
        monkeypatch.setattr(Process, "fork", fork)
        psutil.Process(server.pid).kill()
        wait_until(lambda: has_ended(server.pid))
        return fork(server)

    def server_of(worker):
        return worker.call_isolated("os:getppid", timeout=60)

    with Pool(1, None) as pool:
        first = pool.submit(server_of).result()
        monkeypatch.setattr(Process, "fork", die_and_fork)
        assert pool.submit(server_of).result() != first


def test_closing_ends_a_busy_worker_whose_fork_server_is_gone(tmp_path, wait_until):
    began = tmp_path / "began"
    task = f"import time; open({str(began)!r}, 'w').close(); time.sleep(100)"
    with Pool(1, None) as pool:
        server = pool.submit(lambda worker: worker.call(os.getppid)).result()
        busy = pool.submit(lambda worker: worker.call(exec, task))
        wait_until(began.exists)
        psutil.Process(server).kill()
        wait_until(lambda: has_ended(server))
    assert isinstance(busy.exception(), Stopped)


def test_a_fork_that_the_system_refuses_harms_no_other_process():
    refuse = "import os\ndef fork(): raise OSError(11, 'Try again')\nos.fork = fork"

    def job(worker):
        parent = worker._isolated_process()
        earlier = parent.fork()
        parent.call(exec, refuse)
        with pytest.raises(Stopped, match=r"no process could be started \(Try again\)"):
            parent.fork()
        return earlier.call(os.getppid) == parent.call(os.getpid)

    with Pool(1, None) as pool:
        assert pool.submit(job).result()


def test_a_program_that_left_its_process_group_ends_with_the_call(wait_until):
    start = "__import__('subprocess').Popen(['sleep', '600'], start_new_session=True).pid"
    with Pool(1, None) as pool:
        pid = pool.submit(lambda worker: worker.call_isolated(eval, start, {}, timeout=60)).result()
        wait_until(lambda: has_ended(pid))
