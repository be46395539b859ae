import json
import os
import shutil
import signal
import sys
import time
from hashlib import sha256
from itertools import count
from pathlib import Path

import pytest

from runner.errors import UserError
from runner.report.folder import check_writable, report_folder
from runner.report.folder import publish as publish_with
from runner.results.manifest import read_manifest, settings_checksum
from runner.results.saving import result_files
from tests.analysis.synthetic import drawn_results, failing, settings_with

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, flock or POSIX permissions")
OLD = {"results.csv": "old", "tables/a.md": "old", "stale/b.md": "old"}
NEW = {"results.csv": "new", "tables/a.md": "new", "added/c.md": "new"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(results):
    files = {path: text.decode() for path, text in result_files(results) if path == "results.csv"}
    checksum = settings_checksum(results)
    return files, {"settings_checksum": checksum, "format_version": 2}


def rerun(results, **options):
    files, manifest = written(results)
    return publish(lambda: report_folder(results), files, **manifest, **options).name


def publish(folder, files, *, failure=None, meanwhile=lambda: None, **manifest):
    checksums = {name: sha256(text.encode()).hexdigest() for name, text in files.items()}
    parts = dict.fromkeys(["config", "versions", "datasets", "detector_sources"], {})  # noqa: RUF024
    manifest = {"format_version": 1, "files": checksums} | parts | manifest

    def write_into(draft, _):
        for name, text in (files | {"manifest.json": json.dumps(manifest)}).items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text)
        if failure:
            raise failure
        meanwhile()

    return publish_with(folder if callable(folder) else lambda: Path(folder), write_into)


def contents():
    files = (path for path in Path().rglob("*") if path.is_file() and path.name != "manifest.json")
    return {path.as_posix(): path.read_text() for path in files}


def test_other_settings_get_another_folder_unless_out_names_it():
    assert rerun(drawn_results(seeds=[0])) == "run"
    assert rerun(drawn_results(seeds=[0], jobs=7, timeout=5)) == "run"
    assert rerun(drawn_results(seeds=[1])) == "run-2"
    assert rerun(drawn_results(seeds=[0], device="cuda")) == "run-3"
    assert rerun(drawn_results(seeds=[1], out="reports/run")) == "run"


def test_a_lesser_rerun_replaces_nothing_and_a_fuller_one_does():
    whole = drawn_results()
    assert rerun(failing(whole, "fit == 0", "timeout")) == "run"
    assert rerun(whole) == "run"
    assert rerun(failing(whole, "fit == 0", "timeout")) == "run-2"
    assert rerun(drawn_results(["x", "y"], offline=True)) == "run-3"


def test_runs_that_end_together_keep_both_reports():
    first, second = (drawn_results(seeds=[seed]) for seed in (0, 1))
    assert rerun(first, meanwhile=lambda: rerun(second)) == "run-2"


@on_posix
@pytest.mark.parametrize("own_folder", [None, "report/mine"])
def test_a_rerun_keeps_permissions_and_empty_folders(own_folder):
    modes = {"report": 0o700, "report/tables": 0o750, "report/tables/a.md": 0o600}
    publish("report", {"tables/a.md": "old"})
    if own_folder:
        Path(own_folder).mkdir()
        modes[own_folder] = 0o755
    for path, mode in modes.items():
        Path(path).chmod(mode)
    publish("report", {"tables/a.md": "new"})
    assert {path: Path(path).stat().st_mode & 0o777 for path in modes} == modes


@pytest.mark.parametrize("folder", ["report", "."])
@pytest.mark.parametrize("own", [[], ["notes.txt", "tables/mine.tex"]])
def test_replacing_removes_only_what_the_manifest_lists(folder, own):
    publish(folder, {"results.csv": "old", "tables/old.md": "old", "figures/roc/old.png": "old"})
    for name in own:
        Path(folder, name).write_text("mine")
    publish(folder, {"results.csv": "new"})
    expected = {"results.csv": "new"} | dict.fromkeys(own, "mine")
    assert contents() == {Path(folder, name).as_posix(): text for name, text in expected.items()}
    assert not Path(folder, "figures").exists()


def test_a_manifest_cannot_have_files_outside_removed():
    Path("precious").write_text("mine")
    publish("report", {"results.csv": "old"})
    manifest = json.loads(Path("report/manifest.json").read_text())
    manifest["files"] |= {"../precious": "", str(Path("precious").absolute()): ""}
    Path("report/manifest.json").write_text(json.dumps(manifest))
    Path("report/notes").write_text("mine")
    publish("report", {"results.csv": "new"})
    assert contents()["precious"] == "mine"


def test_hand_edits_are_kept_beside_the_new_report():
    publish("report", {"tables/summary.tex": "old"})
    for edit in ("first", "second"):
        Path("report/tables/summary.tex").write_text(edit)
        publish("report", {"tables/summary.tex": "new"})
    assert contents() == {
        "report/tables/summary.tex": "new",
        "report/tables/summary.edited.tex": "first",
        "report/tables/summary.edited2.tex": "second",
    }


def test_a_users_file_is_never_overwritten():
    Path("results.csv").write_text("mine")
    with pytest.raises(UserError, match="would be overwritten"):
        check_writable(settings_with(out=".").report)
    with pytest.raises(UserError, match="would be overwritten"):
        publish(".", {"results.csv": "new"})
    with pytest.raises(UserError, match="no writable folder"):
        check_writable(settings_with(out="results.csv").report)
    assert contents() == {"results.csv": "mine"}


@pytest.mark.parametrize(
    ("failure", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left"), UserError)],
)
def test_an_interrupt_or_a_full_disk_leaves_the_earlier_report(failure, seen):
    publish("report", {"results.csv": "old"})
    with pytest.raises(seen):
        publish("report", {"results.csv": "new"}, failure=failure)
    assert contents() == {"report/results.csv": "old"}


def drafts():
    return list(Path().rglob(".outlierbench-draft*"))


def report_in(folder):
    return {name: Path(folder, name).read_text() for name in read_manifest(Path(folder)).files}


def next_run(out="report", *, days_later=0):
    for draft in drafts():
        os.utime(draft, (time.time() - days_later * 86400,) * 2)
    check_writable(settings_with(out=out).report)


def before_step(number, action, patch):
    """Do something just before the process changes the file system for the given time."""
    steps = count()

    def watched(function):
        def call(*arguments, **options):
            if next(steps) == number:
                action()
            return function(*arguments, **options)

        return call

    for name in ("mkdir", "rename", "replace", "unlink", "rmdir"):
        patch.setattr(os, name, watched(getattr(os, name)))


def is_killed(prepare, folder="report"):
    """Publish NEW in a forked process, which `prepare` sets up to die at some point."""
    if not (child := os.fork()):
        try:
            prepare(lambda: os.kill(os.getpid(), signal.SIGKILL))
            publish(folder, NEW)
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0


@pytest.fixture
def killed_in_the_swap(monkeypatch):
    def prepare(die):
        rename = os.rename
        monkeypatch.setattr(os, "rename", lambda *paths: (rename(*paths), die()))

    publish("report", OLD)
    assert is_killed(prepare)
    assert not Path("report").exists()


@pytest.fixture
def on_other_hosts(monkeypatch):
    """Hide the runs' processes and locks from each other."""
    monkeypatch.setattr("psutil.pid_exists", lambda _: False)
    monkeypatch.setattr("fcntl.flock", lambda *_: None)


@on_posix
@pytest.mark.parametrize("own", [[], ["notes.txt"]])
def test_another_hosts_run_at_any_moment_spoils_nothing(own, on_other_hosts, monkeypatch):
    for step in count():
        folder, other = f"{step}/report", Path(f"{step}/other")
        publish(folder, OLD)
        for name in own:
            Path(folder, name).write_text("mine")
        with monkeypatch.context() as patch:
            before_step(step, lambda other=other: publish(other, OLD), patch)
            publish(folder, NEW)
        assert report_in(folder) == NEW
        assert drafts() == []
        if not other.exists():
            break
    assert step > 10


@on_posix
def test_a_run_that_is_suspended_for_days_keeps_its_draft():
    publish("report", NEW, meanwhile=lambda: next_run("other", days_later=3))
    assert report_in("report") == NEW


@pytest.mark.parametrize("folder", ["report", "."])
@pytest.mark.parametrize("lost", ["results.csv", "manifest.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("")])
def test_a_report_that_lost_a_file_is_not_published(folder, lost, damage):
    publish(folder, OLD)
    with pytest.raises(UserError, match=lost):
        publish(folder, NEW, meanwhile=lambda: damage(drafts()[0] / "new" / lost))
    assert (report_in(folder), drafts()) == (OLD, [])


@on_posix
@pytest.mark.parametrize(
    ("folder", "earlier", "own"),
    [
        ("report", OLD, {}),
        ("report", OLD, {"notes.txt": "mine"}),
        ("report", OLD, {"tables/a.md": "mine"}),
        (".", OLD, {}),
        (".", None, {"notes.txt": "mine"}),
    ],
)
@pytest.mark.slow
def test_the_next_run_recovers_from_a_kill_at_any_moment(
    folder, earlier, own, tmp_path, monkeypatch
):
    for step in count():
        (tmp_path / str(step)).mkdir()
        monkeypatch.chdir(tmp_path / str(step))
        if earlier:
            publish(folder, earlier)
        for name, text in own.items():
            Path(folder, name).write_text(text)
        before = contents()
        if not is_killed(lambda die, step=step: before_step(step, die, monkeypatch), folder):
            break
        next_run(folder)
        next_run(folder, days_later=2)
        kept = {name.replace("a.md", "a.edited.md"): text for name, text in own.items()}
        after = {Path(folder, name).as_posix(): text for name, text in (NEW | kept).items()}
        assert contents() in (before, after)
        assert contents() == before or report_in(folder) == NEW
        assert drafts() == []
    assert step > 10


@on_posix
@pytest.mark.parametrize("is_made_again", [False, True])
def test_a_run_for_another_folder_restores_the_only_copy(killed_in_the_swap, is_made_again):
    if is_made_again:
        Path("report").mkdir()
    publish("other", OLD)
    assert report_in("report") == NEW


@on_posix
def test_the_earlier_report_comes_back_if_the_new_one_is_damaged(killed_in_the_swap):
    (drafts()[0] / "new/results.csv").unlink()
    next_run()
    assert report_in("report") == OLD


@on_posix
@pytest.mark.parametrize("obstacle", ["later report", "other user", "other place"])
def test_a_report_that_cannot_be_restored_is_kept(
    killed_in_the_swap, obstacle, monkeypatch, caplog
):
    [draft] = drafts()
    if obstacle == "later report":
        shutil.copytree(draft / "new", "report")
    elif obstacle == "other user":
        monkeypatch.setattr(os, "geteuid", lambda: draft.stat().st_uid + 1)
    else:
        Path("below").mkdir()
        (draft / "destination").write_text("below/report")
    before = contents()
    next_run(days_later=2)
    assert contents() == before
    assert f"{draft} holds an interrupted run's report" in caplog.text


@on_posix
def test_a_draft_is_closed_to_others_and_the_report_is_not():
    modes = []
    publish("report", NEW, meanwhile=lambda: modes.append(drafts()[0].stat().st_mode & 0o777))
    Path("ordinary").mkdir()
    assert modes == [0o700]
    assert Path("report").stat().st_mode == Path("ordinary").stat().st_mode


def test_on_windows_no_folder_gets_the_mode_that_sets_an_acl(monkeypatch):
    modes, mkdir = set(), os.mkdir
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(os, "mkdir", lambda path, mode=0o777: (modes.add(mode), mkdir(path, mode)))
        publish("report", NEW)
    assert modes == {0o777}
