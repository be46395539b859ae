"""Choosing the report folder, and replacing it as a whole without touching a user's files."""

import logging
import os
import shutil
import signal
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from uuid import uuid4

import psutil

from runner.config.locations import typed_path
from runner.config.presentation import ReportSettings
from runner.errors import UserError, writing_to
from runner.file_names import file_names
from runner.interrupts import ignoring
from runner.results.contents import Results
from runner.results.manifest import MANIFEST, file_checksum, read_manifest, settings_checksum
from runner.results.records import csv_bytes, read_records
from runner.results.saving import saves_scores

_DRAFT = ".outlierbench-draft"
_ALWAYS_WRITTEN = (MANIFEST, "README.md", "results.csv", "timings.csv", "index.html")


def check_writable(settings: ReportSettings) -> None:
    """Better to learn now, not after the fits, that the report cannot be written."""
    folder = Path("reports") if settings.out is None else typed_path(settings.out)
    if settings.out is not None:
        _refuse_to_overwrite(folder, set(_ALWAYS_WRITTEN))
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UserError(f"Cannot write the report to {folder}: {nearest} is no writable folder.")


def report_folder(results: Results) -> Path:
    """Where `out` says, or the first of reports/NAME, reports/NAME-2, ... that loses nothing."""
    settings = results.settings.report
    if settings.out is None:
        name = file_names([settings.name])[settings.name]
        folders = (Path("reports", name if n == 1 else f"{name}-{n}") for n in count(1))
        return next(each for each in folders if not each.exists() or _is_rerun_of(each, results))
    folder = typed_path(settings.out)
    sources = [typed_path(name).resolve() for name in results.settings.reading.results]
    if folder.resolve() in sources and not _holds_all_of(folder, results):
        raise UserError(
            f"{folder} holds the results that were opened, and the new report would have less of "
            "them. Choose another out=."
        )
    return folder


def publish(choose_folder: Callable[[], Path], write_into: Callable[[Path], None]) -> Path:
    """Write a report aside, and put it in its folder once it is whole."""
    folder = choose_folder()
    target = folder.resolve()
    with writing_to(f"the report folder {folder}", "out="):
        target.parent.mkdir(parents=True, exist_ok=True)
        is_pinned = os.path.ismount(target) or Path.cwd().is_relative_to(target)
        can_swap = not is_pinned and os.access(target.parent, os.W_OK)
        beside = target.parent if can_swap else target
        _remove_abandoned_drafts(beside)
        work = beside / f"{_DRAFT}-{os.getpid()}-{uuid4().hex[:8]}"
        draft = work / "new"
        try:
            work.mkdir(mode=0o700, parents=True)
            draft.mkdir()
            write_into(draft)
            folder = choose_folder()  # again: another run may have taken it meanwhile
            target = folder.resolve()
            _refuse_to_overwrite(folder, _files_in(draft))
            earlier, edited = _listed_files(target), _edited_files(target)
            with ignoring(signal.SIGINT, signal.SIGTERM):
                for name in edited:
                    _keep_aside(folder / name)
                if can_swap and _holds_only(target, earlier):
                    _swap(draft, target, work / "old")
                else:
                    _move_in(draft, target, earlier)
        finally:
            shutil.rmtree(work, ignore_errors=True)
    return folder


def _swap(draft: Path, target: Path, old: Path) -> None:
    if target.exists():
        _copy_permissions(target, draft)
        target.rename(old)
    try:
        draft.rename(target)
    except OSError:
        with suppress(OSError):
            old.rename(target)
        raise


def _holds_only(folder: Path, files: set[str]) -> bool:
    """Whether nothing in it is the user's own, not even an empty subfolder."""
    parents = {parent.as_posix() for name in files for parent in Path(name).parents}
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")} <= files | parents


def _copy_permissions(earlier: Path, draft: Path) -> None:
    """A folder or file that its owner has closed to others stays closed."""
    for path in (draft, *draft.rglob("*")):
        if (before := earlier / path.relative_to(draft)).exists():
            shutil.copymode(before, path)
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(path, -1, before.stat().st_gid)


def _move_in(draft: Path, target: Path, earlier: set[str]) -> None:
    """For a folder that also holds files of the user's: those are never moved."""
    written = _files_in(draft)
    for name in written:  # first what can fail, while the earlier report is whole
        (target / name).parent.mkdir(parents=True, exist_ok=True)
    for name in (earlier - written) & _files_in(target):
        (target / name).unlink()
    for name in sorted(written, key=lambda name: name == MANIFEST):
        if (target / name).is_file():
            shutil.copymode(target / name, draft / name)
        (draft / name).replace(target / name)
    emptied = {parent for name in earlier - written for parent in Path(name).parents[:-1]}
    for parent in sorted(emptied, reverse=True):
        if (target / parent).resolve().is_relative_to(target):
            with suppress(OSError):  # not empty
                (target / parent).rmdir()


def _is_rerun_of(folder: Path, results: Results) -> bool:
    with suppress(UserError):
        is_same = read_manifest(folder).settings_checksum == settings_checksum(results)
        return is_same and _holds_all_of(folder, results)
    return False


def _holds_all_of(folder: Path, results: Results) -> bool:
    """Whether every result of the folder's report is among these. A timeout may take some away."""
    keys = [*results.fit_columns, "contamination", "status"]
    try:
        manifest = read_manifest(folder)
        earlier = read_records((folder / "results.csv").read_bytes(), keys)[keys]
    except (OSError, ValueError, KeyError):
        return False
    has_scores = any(name.startswith("scores/") for name in manifest.files)
    if manifest.format_version == 1 or (has_scores and not saves_scores(results)):
        return False  # its scores, or the curves that were drawn from them, would go
    now = read_records(csv_bytes(results.frame[keys]), keys)
    earlier = earlier[earlier["status"] == "ok"]
    return len(earlier.merge(now, on=keys)) == len(earlier)


def _refuse_to_overwrite(folder: Path, names: set[str]) -> None:
    for name in sorted(names - _listed_files(folder)):
        if os.path.lexists(folder / name):
            raise UserError(
                f"{folder / name} is not from an earlier report, and would be overwritten. "
                "Move it, or choose another out=."
            )


def _listed_files(folder: Path) -> set[str]:
    with suppress(UserError):
        return {MANIFEST, *read_manifest(folder).files}
    return set()


def _edited_files(folder: Path) -> list[str]:
    listed = {}
    with suppress(UserError):
        listed = read_manifest(folder).files
    present = (name for name in listed.keys() & _files_in(folder) if (folder / name).is_file())
    return [name for name in present if file_checksum((folder / name).read_bytes()) != listed[name]]


def _keep_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.edited{n if n > 1 else ''}") for n in count(1))
    kept = path.rename(next(name for name in names if not os.path.lexists(name)))
    logging.getLogger("runner").warning(f"{path} was edited by hand; your version is now {kept}.")


def _files_in(folder: Path) -> set[str]:
    """Links count as files, and are not followed."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in paths}


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f"{_DRAFT}-*-*"):
        owner = draft.name.split("-")[-2]
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(draft, ignore_errors=True)
