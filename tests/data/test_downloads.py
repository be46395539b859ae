"""The downloader, against a server that each test starts on 127.0.0.1."""

import hashlib
import io
import re
import socket
import sys
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from runner.config.cards import DatasetCard
from runner.data import downloads
from runner.data.dataset import Dataset
from runner.data.downloads import check_counts
from runner.errors import UserError

ROOT = Path(__file__).parents[2]
_archive = io.BytesIO()
np.savez(_archive, X=np.arange(2000.0).reshape(-1, 2), y=np.arange(1000) < 10)
CONTENT = _archive.getvalue()
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """Answer with the server's `refusals`, then its `body` or what the path asks for."""

    def do_HEAD(self):
        self.send_response(405 if "no-size" in self.path else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()

    def do_GET(self):
        self.server.paths.append(self.path)
        self.server.tokens.append(self.headers.get("Authorization"))
        if self.server.meeting:
            self.server.meeting.wait(30)
        if self.server.refusals:
            status, retry_after = self.server.refusals.pop(0)
            self.send_response(status)
            if retry_after:
                name = "Location" if status == 302 else "RateLimit" if ";" in retry_after else ""
                self.send_header(name or "Retry-After", retry_after)
            self.end_headers()
            return
        if self.server.body is not None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.server.body)
            return
        if self.path == "/missing":
            self.send_error(404)
            return
        self.send_response(200)
        if self.path != "/cut-without-length":
            self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT if self.path.startswith("/whole") else CONTENT[:5000])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.paths, running.refusals, running.body, running.meeting = [], [], None, None
        running.tokens = []
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def card_at(port, route="whole", sha256=SHA256):
    return DatasetCard(file="set/tiny.npz", url=f"http://127.0.0.1:{port}/{route}", sha256=sha256)


def fetch(card, data_dir, offline):
    return downloads.fetch({"tiny": card}, data_dir, offline=offline).get("tiny")


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("sha256", [SHA256, SHA256.upper(), None])
def test_a_file_is_downloaded_once(server, tmp_path, sha256):
    card = card_at(server.server_port, sha256=sha256)
    path = fetch(card, tmp_path, offline=False)
    assert path.read_bytes() == CONTENT
    assert files_in(tmp_path) == [tmp_path / "set" / "tiny.npz"]
    assert fetch(card, tmp_path, offline=False) == fetch(card, tmp_path, offline=True) == path
    assert server.paths == ["/whole"]


def test_a_download_has_the_permissions_of_any_new_file(server, tmp_path):
    ordinary = tmp_path / "ordinary"
    ordinary.touch()
    path = fetch(card_at(server.server_port), tmp_path, offline=False)
    assert path.stat().st_mode == ordinary.stat().st_mode


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_a_bar_on_a_terminal_and_a_line_elsewhere(
    server, tmp_path, capsys, monkeypatch, terminal
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    card = card_at(server.server_port)
    fetch(card, tmp_path, offline=False)
    shown = capsys.readouterr().err
    assert shown.startswith(f"Downloading {card.url} (17.5kB)\n")
    assert ("100%" in shown) == terminal


def many_cards(server, routes):
    return {
        str(at): card_at(server.server_port, route).model_copy(update={"file": f"{at}.npz"})
        for at, route in enumerate(routes)
    }


@pytest.mark.parametrize(
    ("last", "size"), [("whole", "280kB"), ("whole-no-size", "at least 262kB")]
)
@pytest.mark.slow
def test_many_files_come_together_after_their_size_and_under_one_bar(
    server, tmp_path, capsys, monkeypatch, last, size
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    server.meeting = threading.Barrier(4)  # no file is served unless four are asked for at once
    paths = downloads.fetch(many_cards(server, ["whole"] * 15 + [last]), tmp_path, offline=False)
    assert [path.read_bytes() for path in paths.values()] == [CONTENT] * 16
    announcement, bar, _ = capsys.readouterr().err.split("\n")
    assert announcement == f"Downloading 16 files to {tmp_path} ({size})"
    assert "280k" in bar


def test_one_failure_among_many_is_named_and_a_second_run_gets_only_the_rest(server, tmp_path):
    with pytest.raises(UserError, match="missing: the server answered 404"):
        downloads.fetch(many_cards(server, ["whole"] * 19 + ["missing"]), tmp_path, offline=False)
    kept = [f"/{path.stem}" for path in tmp_path.glob("*.npz")]
    assert len(kept) >= 12
    again = [f"whole/{at}" for at in range(20)]
    downloads.fetch(many_cards(server, again), tmp_path, offline=False)
    assert len(list(tmp_path.glob("*.npz"))) == 20
    assert not {f"/whole{name}" for name in kept} & set(server.paths)


@pytest.mark.slow
def test_oddbench_is_downloaded_checked_and_run_on_its_own_split(server, shared, run, tmp_path):
    card = (ROOT / "datasets/oddbench.yaml").read_text("utf-8")
    (tmp_path / "conf/datasets").mkdir(parents=True)
    local = re.sub("https://.*", f"http://127.0.0.1:{server.server_port}/", card)
    (tmp_path / "conf/datasets/local.yaml").write_text(local.replace("\noddbench:", "\nlocal:"))
    command = ["--config-dir=conf", "datasets=[local_AgilePriority]", "detectors=[pca]"]
    server.body = b"another file"
    assert "expected SHA-256" in run(*command, "data_dir=data").stderr

    server.body = (shared / "data/oddbench/AgilePriority.npz").read_bytes()
    done, arrays = run(*command, "data_dir=data", "seeds=0"), np.load(io.BytesIO(server.body))
    assert server.paths == ["/AgilePriority.npz"] * 2
    sizes = done.results.loc[0, ["protocol", "n_train", "n_test"]]
    assert list(sizes) == ["given", len(arrays["train"]), len(arrays["test"])]
    assert "MacrOData" in (done.out / "references.bib").read_text()


def test_offline_asks_for_nothing_and_writes_nothing(server, tmp_path):
    assert fetch(card_at(server.server_port), tmp_path, offline=True) is None
    assert not server.paths
    assert not list(tmp_path.iterdir())


def test_a_folder_that_holds_the_file_is_left_untouched(server, tmp_path):
    path = tmp_path / "set" / "tiny.npz"
    path.parent.mkdir()
    path.write_bytes(CONTENT)
    watched = [tmp_path, path.parent, path]
    before = [entry.stat().st_mtime_ns for entry in watched]
    assert fetch(card_at(server.server_port), tmp_path, offline=False) == path
    assert [entry.stat().st_mtime_ns for entry in watched] == before
    assert not server.paths


@pytest.mark.parametrize("offline", [True, False])
def test_another_file_of_the_same_name_is_named_and_kept(server, tmp_path, offline):
    path = tmp_path / "set" / "tiny.npz"
    path.parent.mkdir()
    path.write_bytes(b"my own work")
    with pytest.raises(UserError, match="SHA-256") as error:
        fetch(card_at(server.server_port), tmp_path, offline=offline)
    assert str(path) in str(error.value)
    assert path.read_bytes() == b"my own work"
    assert not server.paths


@pytest.mark.parametrize(
    ("route", "sha256", "cause"),
    [
        ("whole", "0" * 64, "expected SHA-256"),
        ("missing", SHA256, "404 Not Found"),
        ("cut", SHA256, "did not arrive whole"),
        ("cut", None, "did not arrive whole"),
        ("cut-without-length", None, "does not open"),
    ],
)
def test_a_failed_download_says_why_and_leaves_no_file(server, tmp_path, route, sha256, cause):
    card = card_at(server.server_port, route, sha256)
    with pytest.raises(UserError, match=cause) as error:
        fetch(card, tmp_path, offline=False)
    assert card.url in str(error.value)
    assert not files_in(tmp_path)


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr("runner.data.downloads.time", SimpleNamespace(sleep=seconds.append))
    return seconds


def test_a_busy_server_is_waited_for(server, tmp_path, waits, capsys):
    in_a_minute = formatdate(time.time() + 60, usegmt=True)
    server.refusals = [(429, "7"), (503, None), (503, in_a_minute), (429, "soon")]
    assert fetch(card_at(server.server_port), tmp_path, offline=False).read_bytes() == CONTENT
    assert waits == [7, 4, pytest.approx(50, abs=10), 16]
    assert "Waiting 7 s to try again, as the server answered 429" in capsys.readouterr().err


def test_the_hubs_window_of_five_minutes_is_waited_out(server, tmp_path, waits):
    server.refusals = [(429, '"resolvers";r=0;t=300'), (503, '"resolvers";r=2999;t=200')]
    assert fetch(card_at(server.server_port), tmp_path, offline=False).read_bytes() == CONTENT
    assert waits == [301, 4]


def test_a_token_goes_to_the_hub_alone(server, tmp_path, monkeypatch):
    port = server.server_port
    monkeypatch.setenv("HF_TOKEN", "hf_secret\n")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    fetch(card_at(port), tmp_path / "from another server", offline=False)
    monkeypatch.setattr("runner.data.downloads._HUB", f"http://127.0.0.1:{port}/")
    server.refusals = [(302, f"http://localhost:{port}/whole")]  # as to the hub's storage
    fetch(card_at(port), tmp_path / "from the hub", offline=False)
    assert server.tokens == [None, "Bearer hf_secret", None]
    server.refusals = [(401, None)]
    with pytest.raises(UserError, match="Correct HF_TOKEN") as refusal:
        fetch(card_at(port), tmp_path, offline=False)
    assert "hf_secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("refusal", "requests", "cause"),
    [
        ((503, None), 7, "503 Service Unavailable"),
        ((429, "3600"), 1, "asks to wait 60 minutes"),
        ((403, None), 1, "403 Forbidden"),
    ],
)
def test_waiting_has_an_end(server, tmp_path, waits, refusal, requests, cause):
    server.refusals = [refusal] * 20
    with pytest.raises(UserError, match=cause):
        fetch(card_at(server.server_port), tmp_path, offline=False)
    assert len(server.paths) == requests
    assert sum(waits) < 300
    assert not files_in(tmp_path)


TABLE = b"a,b,state\n" + b"".join(
    b"%.1f,%d,%s\n" % (row / 2, row % 7, b"ok" if row % 10 else b"leak") for row in range(50)
)


@pytest.mark.parametrize(
    ("file", "body", "cause"),
    [
        ("t.csv", b"", "empty"),
        ("t.csv", b"<!DOCTYPE html>\n<html><body>Please sign in</body></html>", "does not open"),
        ("t.mat", b"<html>Please sign in</html>", "does not open"),
        ("t.csv", b"\n".join(TABLE.splitlines()[:41]), "40 rows where the card says 50"),
    ],
)
def test_without_a_checksum_only_a_file_that_opens_is_kept(server, tmp_path, file, body, cause):
    url = f"http://127.0.0.1:{server.server_port}/t"
    card = DatasetCard(file=file, url=url, label="state", outlier="leak", rows=50)
    server.body = body
    with pytest.raises(UserError, match=cause) as error:
        fetch(card, tmp_path, offline=False)
    assert ".download-" not in str(error.value)
    assert not list(tmp_path.iterdir())

    server.body = TABLE
    path = fetch(card.model_copy(update={"file": "t.csv"}), tmp_path, offline=False)
    assert path.read_bytes() == TABLE


def test_an_unreachable_server_suggests_working_offline(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match=r"could not be reached.*offline=true"):
            fetch(card_at(not_listening.getsockname()[1]), tmp_path, offline=False)
    assert not files_in(tmp_path)


def test_an_unwritable_folder_suggests_another(server, tmp_path):
    # Permissions do not stop root, but nobody can make a folder inside a file.
    blocked = tmp_path / "a-file"
    blocked.touch()
    with pytest.raises(UserError, match=r"a-file.*cannot be written to.*data_dir"):
        fetch(card_at(server.server_port), blocked, offline=False)
    assert files_in(tmp_path) == [blocked]


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ("{url: tiny.npz}", "names no file"),
        ("{file: tiny.npz}", "names no file"),
        ("{file: tiny.npz, url: tiny.npz}", "must start with https://"),
    ],
)
def test_an_incomplete_card_says_what_it_lacks(run, tmp_path, card, message):
    (tmp_path / "datasets").mkdir()
    (tmp_path / "datasets/tiny.yaml").write_text(f"tiny: {card}")
    assert message in run("--config-dir=.", "datasets=[tiny]", "data_dir=data").stderr


@pytest.mark.parametrize(("count", "found"), [("rows", 10), ("features", 2), ("outliers", 3)])
def test_only_a_pinned_count_that_differs_is_refused(tmp_path, count, found):
    dataset = Dataset("tiny", np.zeros((10, 2)), np.arange(10) < 3, ("a", "b"))
    path = tmp_path / "tiny.npz"
    check_counts(DatasetCard(**{count: found}), dataset, path)
    with pytest.raises(UserError, match=f"tiny.npz has {found} {count} where the card says 99"):
        check_counts(DatasetCard(**{count: 99}), dataset, path)
