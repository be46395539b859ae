import json
import os
from pathlib import Path

import pytest

from runner.errors import UserError
from runner.report.folder import check_writable, report_folder
from runner.report.folder import publish as publish_with
from runner.results.manifest import file_checksum, settings_checksum
from runner.results.saving import result_files
from tests.analysis.synthetic import drawn_results, failing, settings_with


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
    checksums = {name: file_checksum(text.encode()) for name, text in files.items()}
    parts = dict.fromkeys(["config", "versions", "datasets", "detector_sources"], {})  # noqa: RUF024
    manifest = {"format_version": 1, "files": checksums} | parts | manifest

    def write_into(draft):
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


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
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
