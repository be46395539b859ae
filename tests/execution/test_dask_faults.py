"""A cluster whose parts fail: on 127.0.0.1, and across network namespaces where possible."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.slow

# The command line, but quicker to say what it waits for.
IMPATIENT = """
import sys
from runner.cli import main
from runner.execution.cluster import connection
connection._QUIET_SECONDS, connection._SECONDS_BETWEEN_REMINDERS = 4, 1
connection._SCHEDULER_PATIENCE = connection._WORKER_PATIENCE = int(sys.argv[1])
sys.exit(main(sys.argv[2:]))
"""
SETTINGS = ["datasets=[glass,wine]", "seeds=[0,1]", "report.figures=false", "jobs=1"]


class Cluster:
    """Processes on hosts, each of which is an address and the words that start a program there."""

    def __init__(self, folder, wait_until, hosts):
        self.folder, self.wait_until, self.hosts, self.started = folder, wait_until, hosts, []
        self.gate, contact = folder / "gate", folder / "scheduler.json"
        self.scheduler = self._dask("s", "scheduler", "--port=0", f"--scheduler-file={contact}")
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]

    def _start(self, host, name, cwd, *arguments, **variables):
        with (self.folder / f"{name}.log").open("w") as log:
            process = psutil.Popen(
                [*self.hosts[host][1], sys.executable, "-u", *arguments],
                **{"cwd": cwd, "stdout": log, "stderr": log, "start_new_session": True},
                env=os.environ | {"GATE": str(self.gate)} | variables,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self.started.append(process)
        return process

    def _dask(self, host, role, *arguments):
        (home := self.folder / host / "tmp").mkdir(parents=True, exist_ok=True)
        ip = self.hosts[host][0]
        quiet = [f"--host={ip}", "--no-dashboard", f"--dashboard-address={ip}:0"]
        module = ["-m", f"distributed.cli.dask_{role}"]
        return self._start(host, host, home.parent, *module, *quiet, *arguments, TMPDIR=str(home))

    def worker(self, host):
        process = self._dask(host, "worker", self.address, "--nthreads=1", "--no-nanny")
        self.wait_until(lambda: "Registered to" in self.said(host))
        return process

    def client(self, *arguments, patience=100):
        dask = ["engine=dask", f"dask.address={self.address}", "store=remote-store", "out=remote"]
        command = ["-c", IMPATIENT, str(patience), *arguments, *SETTINGS, *dask]
        process = self._start("s", "client", self.folder, *command)
        self.wait_until(lambda: Path(f"{self.gate}.reached").exists() or process.poll() is not None)
        assert process.poll() is None, self.said()
        return process

    def said(self, name="client"):
        return (self.folder / f"{name}.log").read_text()

    def scratch_folders(self):
        return list(self.folder.glob("?/tmp/outlierbench-*"))

    def close(self):
        for process in self.started:
            with suppress(psutil.Error):
                for each in (*process.children(recursive=True), process):
                    each.kill()
            process.wait()


@pytest.fixture
def loopback(need, tmp_path, wait_until):
    need(find_spec("distributed"), "the extra 'dask'")
    cluster = Cluster(tmp_path, wait_until, dict.fromkeys("sabc", ("127.0.0.1", [])))
    yield cluster
    cluster.close()


@pytest.fixture
def network(need, tmp_path, wait_until):
    """A scheduler's host with a link to each of two workers' hosts, and no route between those."""
    need(find_spec("distributed"), "the extra 'dask'")
    spaces = {host: f"outlierbench-{os.getpid()}-{host}" for host in "sab"}

    def ip(host, words):
        subprocess.run(["ip", "-n", spaces[host], *words.split()], check=True)

    try:
        for space in spaces.values():
            command = ["ip", "netns", "add", space]
            if not shutil.which("ip") or subprocess.run(command, check=False).returncode:
                pytest.skip("cannot make network namespaces")
        hosts = {
            host: (f"10.213.0.{at}", ["ip", "netns", "exec", spaces[host]])
            for at, host in enumerate("sab", 1)
        }
        for host in "sab":
            ip(host, "link set lo up")
        for host in "ab":
            ip("s", f"link add {host}0 type veth peer name eth0 netns {spaces[host]}")
            for here, link, there in (("s", f"{host}0", host), (host, "eth0", "s")):
                ip(here, f"addr add {hosts[here][0]} peer {hosts[there][0]} dev {link}")
                ip(here, f"link set {link} up")
        cluster = Cluster(tmp_path, wait_until, hosts)
        cluster.cut = lambda host: ip("s", f"link set {host}0 down")
        yield cluster
        cluster.close()
    finally:
        for space in spaces.values() if shutil.which("ip") else ():
            subprocess.run(["ip", "netns", "delete", space], check=False, capture_output=True)


def helpers_of(worker):
    """List a worker's processes, but for Python's own trackers, which last as long as it does."""
    with suppress(psutil.Error):
        return [p for p in worker.children(True) if "resource_tracker" not in " ".join(p.cmdline())]
    return ["one that is just ending"]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_worker_cleans_up_after_a_client_that_is_killed(
    loopback, own_detectors, wait_until, ending
):
    import distributed

    worker, client = loopback.worker("a"), loopback.client(*own_detectors("Waits"))
    assert list(loopback.scratch_folders()[0].rglob("troublemakers.py"))
    client.send_signal(ending)
    wait_until(lambda: not (loopback.scratch_folders() or helpers_of(worker)))
    with distributed.Client(loopback.address) as other:
        assert other.list_datasets() == ()
        assert other.submit(sum, [1, 2]).result(timeout=60) == 3


def test_a_run_goes_on_without_a_worker_that_cannot_import_outlierbench(
    loopback, own_detectors, wait_until, tmp_path
):
    first, client = loopback.worker("a"), loopback.client(*own_detectors("Waits"))
    (tmp_path / "b").mkdir()
    (tmp_path / "b/runner.py").write_text("raise ModuleNotFoundError('no runner')")
    loopback.worker("b")
    wait_until(lambda: "goes on without that worker" in loopback.said())
    # Its fits then wait for a worker that joins later.
    first.kill()
    wait_until(lambda: "so far for a Dask worker" in loopback.said())
    loopback.gate.touch()
    loopback.worker("c")
    assert client.wait(120) == 0, loopback.said()
    assert (tmp_path / "remote/results.csv").read_text().count(",ok,") == 8


def test_a_run_whose_workers_are_silent_says_so_and_gives_up(loopback, own_detectors):
    worker, client = loopback.worker("a"), loopback.client(*own_detectors("Waits"), patience=8)
    worker.suspend()
    assert client.wait(120) == 2
    assert "so far for a Dask worker. The run gives up at 00:08." in loopback.said()
    assert "Finished fits are kept" in loopback.said().splitlines()[-1]


@pytest.mark.parametrize("is_interrupted", [True, False])
def test_a_run_whose_scheduler_freezes_says_so_and_ends(
    loopback, own_detectors, wait_until, is_interrupted
):
    worker = loopback.worker("a")
    client = loopback.client(*own_detectors("Waits"), patience=100 if is_interrupted else 6)
    loopback.scheduler.suspend()
    wait_until(lambda: "for an answer from the Dask scheduler" in loopback.said())
    if is_interrupted:
        client.send_signal(signal.SIGINT)
    assert client.wait(30) == (130 if is_interrupted else 2)
    assert "Traceback" not in loopback.said()
    loopback.scheduler.resume()
    wait_until(lambda: not (loopback.scratch_folders() or helpers_of(worker)))


def test_hosts_that_cannot_reach_each_other_give_the_local_bytes(
    network, own_detectors, run, monkeypatch, tmp_path
):
    detectors = own_detectors("Waits", "Raises", beside=["lof", "iforest"])
    for host in "ab":
        network.worker(host)
    client = network.client(*detectors)
    network.gate.touch()
    assert client.wait(120) == 1, network.said()  # as no fit of Raises succeeds
    monkeypatch.setenv("GATE", str(network.gate))
    local = run(*detectors, *SETTINGS)
    assert (tmp_path / "remote/results.csv").read_bytes() == (
        local.out / "results.csv"
    ).read_bytes()


def test_when_every_link_is_cut_no_fit_is_said_to_run_and_the_workers_clean_up(
    network, own_detectors, wait_until
):
    network.worker("a")
    client = network.client(*own_detectors("Waits"))
    network.cut("a")
    wait_until(lambda: not network.scratch_folders())
    wait_until(lambda: "Waited 00:3" in network.said())
    assert "has run for" not in network.said()
    client.send_signal(signal.SIGINT)
    assert client.wait(30) == 130
