import _thread
import os
import signal
import socket
import threading
import time
from concurrent.futures import Future
from importlib.util import find_spec
from queue import SimpleQueue

import numpy as np
import psutil
import pytest

from runner.interrupts import next_item, result_of

ONE_SPLIT = ["datasets=[wine]", "seeds=[0]"]
NO_CLUSTER = "Error: engine=dask needs dask.address=tcp://HOST:PORT, or dask.slurm.\n"
NO_DASK = 'Error: engine=dask needs Dask: pip install "dask[distributed]" dask-jobqueue\n'
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@posix_only
def test_a_fault_costs_only_its_own_rows(run, own_detectors):
    expected = {
        "Mutates": ("ok", ""),
        "Raises": ("error", "no luck with <object object at 0x...> in troublemakers.py (trouble"),
        "RefusesItsInput": ("error", "UserError: y_true must be 1 for an outlier"),
        "Exits": ("error", "SystemExit: 3"),
        "NotANumber": ("error", "non-finite"),
        "Overflows": ("error", "non-finite"),
        "Constant": ("ok", ""),
        "Garbles": ("error", "ValueError: caf\\udce9 red bell"),
        "WrongShape": ("error", "shape"),
        "Hangs": ("timeout", "timeout=3"),
        "Segfaults": ("crashed", "SIGSEGV"),
        "Killed": ("crashed", "SIGKILL"),
        "Sound": ("ok", ""),
    }
    done = run(*own_detectors(*expected, beside=()), *ONE_SPLIT, "timeout=3", "jobs=2")
    assert done.code == 1
    assert "No fit of 'Exits' succeeded. The first says: SystemExit: 3" in done.stderr
    rows = done.results.set_index("detector")
    for name, (status, message) in expected.items():
        assert rows.status[name] == status
        assert status == "ok" or message in rows.message[name]
        assert status == "ok" or name in done.stdout
    assert rows[rows.status != "ok"].roc_auc.isna().all()
    assert rows.roc_auc["Constant"] == 0.5
    assert rows.loc["Mutates"].equals(rows.loc["Sound"])


def test_no_threshold_is_taken_from_overflowed_training_scores(run, own_detectors):
    detectors = own_detectors("OverflowsInTraining", beside=())
    done = run(*detectors, *ONE_SPLIT, "contamination=[0.01,0.2]")
    assert list(done.results.status) == ["error", "ok"]


def test_a_greedy_fit_is_stopped_and_strict_then_fails(run, own_detectors):
    done = run(*own_detectors("Greedy"), *ONE_SPLIT, "memory_limit=0.5", "strict=true")
    assert list(done.results.status) == ["error", "ok"]
    assert "more memory than its share" in done.results.message[0]
    assert done.code == 1


@pytest.mark.slow
def test_a_search_for_too_many_neighbours_costs_no_other_setting(run, tmp_path):
    X = np.random.default_rng(0).normal(size=(15_000, 20))
    np.savez(tmp_path / "large.npz", X=X, y=(X[:, 0] > 2).astype(int))
    grid = "++detectors.knn.grid={n_neighbors:[5,10,10000]}"
    done = run(
        "data=large.npz", "detectors=[knn]", grid, "seeds=[0]", "tuning=mean", "memory_limit=0.6"
    )
    statuses = dict(zip(done.results.params, done.results.status, strict=True))
    assert [statuses[f'{{"n_neighbors": {k}}}'] for k in (5, 10, 10_000)] == ["ok", "ok", "error"]


@pytest.mark.slow
def test_a_fit_past_its_share_is_tried_again_alone(run, own_detectors, monkeypatch):
    monkeypatch.setattr("runner.execution.processes.pool.memory_budget", lambda: 1.4e9)
    assert list(run(*own_detectors("Greedy"), *ONE_SPLIT, "jobs=2").results.status) == ["ok", "ok"]


def test_an_import_past_its_share_of_memory_refuses_no_run(
    run, own_detectors, tmp_path, monkeypatch
):
    monkeypatch.setattr("runner.execution.processes.pool.memory_budget", lambda: 1.4e9)
    with (tmp_path / "troublemakers.py").open("a") as module:
        module.write("WEIGHTS = np.ones(100_000_000)\ntime.sleep(0.2)\n")
    assert list(run(*own_detectors("Sound"), *ONE_SPLIT, "jobs=2").results.status) == ["ok", "ok"]


@pytest.mark.parametrize(
    "name",
    ["StartsAProcess", "SpawnsAProcess", pytest.param("HasADataLoader", marks=pytest.mark.slow)],
)
@pytest.mark.slow
def test_a_fit_may_start_processes(run, own_detectors, need, name):
    need(name != "HasADataLoader" or find_spec("torch"), "torch")
    rows = run(*own_detectors(name, "Sound", beside=()), *ONE_SPLIT).results
    assert list(rows.status) == ["ok", "ok"], list(rows.message)
    assert rows.threshold[0] == pytest.approx(rows.threshold[1])


def test_a_default_timeout_for_sockets_harms_no_fit(run, own_detectors, tmp_path):
    with (tmp_path / "troublemakers.py").open("a") as module:
        module.write("import socket\nsocket.setdefaulttimeout(60)\n")
    socket.setdefaulttimeout(60)
    try:
        done = run(*own_detectors("Sound"), "datasets=[wine]", "seeds=[0,1]")
    finally:
        socket.setdefaulttimeout(None)
    assert list(done.results.status) == ["ok"] * 4


@pytest.mark.parametrize("wait", [next_item, result_of])
def test_ctrl_c_ends_a_wait_that_no_signal_reaches_as_on_windows(wait):
    queue, future = SimpleQueue(), Future()
    future.add_done_callback(queue.put)
    (ending := threading.Timer(30, future.set_result, [None])).start()
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, _thread.interrupt_main).start()
            wait(queue if wait is next_item else future)
    finally:
        signal.signal(signal.SIGINT, earlier)
        ending.cancel()
    assert not future.done()


@pytest.mark.slow
def test_only_this_runs_own_failures_decide_the_exit_code(run, own_detectors):
    too_many_neighbours = "++detectors.knn.params.n_neighbors=500"
    saved = run("detectors=[knn,pca]", too_many_neighbours, *ONE_SPLIT, out="saved")
    assert (saved.code, list(saved.results.status)) == (0, ["error", "ok"])
    assert run("results=saved", *own_detectors("Sound", beside=()), "strict=true").code == 0
    failed = run("results=saved", *own_detectors("Raises", beside=()))
    assert (failed.code, len(failed.results)) == (1, 3)


def test_a_run_in_which_every_fit_fails_exits_non_zero(run, own_detectors):
    done = run(*own_detectors("Raises", beside=()), *ONE_SPLIT, "report.figures=true")
    assert (done.code, list(done.results.status)) == (1, ["error"])
    assert "No fit succeeded" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["datasets=[wine]", "data=absent.csv"], "absent.csv"),
        (["datasets=[wine]", "detectors=[]"], "No detector"),
        (["seeds=[0]"], "No dataset"),
        (["datasets=[wine]", "++detectors.lof.params.k=3"], "no parameter 'k'"),
        (["datasets=[wine]", "engine=dask"], NO_CLUSTER if find_spec("distributed") else NO_DASK),
        (["datasets=[odds]", "offline=true", "data_dir=empty"], "odds_cardio"),
    ],
)
def test_bad_input_stops_the_run_before_any_fit(run, tmp_path, arguments, message):
    done = run(*arguments)
    assert done.code == 2
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert list(tmp_path.iterdir()) == []


def test_a_run_resumes_after_ctrl_c_with_the_fits_that_had_finished(
    run, own_detectors, wait_until, tmp_path
):
    def interrupt():
        wait_until((tmp_path / "hanging").exists)
        _thread.interrupt_main()

    arguments = [*own_detectors("HangsUntilReleased"), *ONE_SPLIT]
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=interrupt, daemon=True).start()
        assert run(*arguments).code == 130
    finally:
        signal.signal(signal.SIGINT, earlier)
    (tmp_path / "released").touch()
    resumed = run(*arguments).timings.set_index("detector").from_store
    assert resumed.to_dict() == {"HangsUntilReleased": False, "knn": True}


@posix_only
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
@pytest.mark.slow
def test_an_interrupted_run_leaves_nothing_behind_and_carries_on(
    run, spawn, own_detectors, wait_until, tmp_path, how
):
    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / "report").mkdir()
    arguments = [*own_detectors("HangsUntilReleased"), *ONE_SPLIT]
    process = spawn(
        *["-m", "runner", *arguments, "jobs=1", "store=store", "out=report"],
        env=os.environ | {"TMPDIR": str(scratch)},
        # A shell that runs the tests in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until((tmp_path / "hanging").exists)
    children = psutil.Process(process.pid).children(recursive=True)
    for _ in range(2):  # impatiently
        process.send_signal(getattr(signal, how))
        time.sleep(0.001)
    output, _ = process.communicate(timeout=60)

    def is_gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(is_gone, children)))
    assert "Traceback" not in output
    assert how == "SIGKILL" or (process.returncode, "carries on" in output) == (130, True)
    assert [*scratch.iterdir(), *(tmp_path / "report").iterdir()] == []

    (tmp_path / "released").touch()
    resumed = run(*arguments).timings.set_index("detector").from_store
    assert resumed.to_dict() == {"HangsUntilReleased": False, "knn": True}
