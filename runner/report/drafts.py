"""Drafts: hidden folders in which a report is written before it takes its place.

A draft holds the report in `new`. It gets `old` before the report folder first changes: the earlier
report itself in a swap, and otherwise a copy of its manifest. While both hold something, the draft
is halfway. No run deletes it then, and any run may finish it, even while its owner is doing so.
A user's own files in the report folder are never touched, and their edits are kept aside.
"""

import logging
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO
from uuid import uuid4

from runner.errors import UserError
from runner.interrupts import ignoring
from runner.results.manifest import MANIFEST, checksum_of, read_manifest

_log = logging.getLogger("runner")
_PREFIX = ".outlierbench-draft-"
_DAY_SECONDS = 24 * 60 * 60


class Draft:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.new, self.old = path / "new", path / "old"
        self.lock = path / "lock"
        self._destination = path / "destination"

    @property
    def is_halfway(self) -> bool:
        return self.old.exists() and bool(files_in(self.new))

    @ignoring(signal.SIGINT, signal.SIGTERM)
    def put_in(self, target: Path, *, can_swap: bool) -> None:
        """Replace the report in `target`: as a whole, unless it has something of the user's."""
        checksums = _checksums_in(self.new)
        # Relative, because another host may mount the folder elsewhere.
        self._destination.write_bytes(os.fsencode(os.path.relpath(target, self.path.parent)))
        if can_swap and _holds_only_a_report(target):
            self._swap(target, checksums)
        else:
            self._begin_moving(target, checksums)
            _move_in(self.new, target, checksums)

    def _swap(self, target: Path, checksums: dict[str, str]) -> None:
        _copy_permissions(target, self.new)
        _refuse_incomplete(checksums, self.new)
        with suppress(FileNotFoundError):
            target.rename(self.old)
        try:
            self.new.rename(target)
        except OSError:
            # Another run may have finished the swap.
            if checksum_of(target / MANIFEST) != checksums[MANIFEST]:
                with suppress(OSError):
                    self.old.rename(target)
                raise

    def _begin_moving(self, target: Path, checksums: dict[str, str]) -> None:
        for name in checksums:  # first what can fail, while the earlier report is whole
            (target / name).parent.mkdir(parents=True, exist_ok=True)
        _refuse_incomplete(checksums, self.new)
        (earlier := self.path / "earlier").mkdir()
        with suppress(FileNotFoundError):
            shutil.copyfile(target / MANIFEST, earlier / MANIFEST)
        earlier.rename(self.old)

    def finish(self) -> Path:
        """Put a halfway draft's report in its folder, and return the folder."""
        name = os.fsdecode(self._destination.read_bytes())
        is_mine = sys.platform == "win32" or self.path.lstat().st_uid == os.geteuid()
        if not is_mine or os.sep in name or name == os.pardir:
            raise UserError("It is another user's, or is meant for another place.")
        target = self.path.parent / name
        if not target.exists():
            try:
                _refuse_incomplete(_checksums_in(self.new), self.new)
                self.new.rename(target)
            except UserError:
                _refuse_incomplete(_checksums_in(self.old), self.old)
                self.old.rename(target)
        elif checksum_of(target / MANIFEST) in (None, checksum_of(self.old / MANIFEST)):
            checksums = _checksums_in(self.new)
            _refuse_incomplete(checksums, self.new, target)
            refuse_to_overwrite(target, files_in(self.new))
            _move_in(self.new, target, checksums)
        else:
            raise UserError(f"{target} now holds another report.")
        return target

    def discard(self) -> None:
        """Delete the draft, unless it may hold the only copy of a report."""
        if not self.is_halfway:
            shutil.rmtree(self.path, ignore_errors=True)


@contextmanager
def new_draft(parent: Path) -> Iterator[Draft]:
    """Make an empty draft, and hold its lock until it is discarded."""
    draft = Draft(parent / f"{_PREFIX}{uuid4().hex}")
    try:
        # Windows turns 0o700 into an owner-only ACL, which the report would inherit and keep.
        draft.path.mkdir(mode=0o777 if sys.platform == "win32" else 0o700, parents=True)
        draft.new.mkdir()
        with draft.lock.open("wb") as file:
            _try_to_lock(file)
            yield draft
    finally:
        draft.discard()


def recover_drafts(parent: Path) -> None:
    """Finish the drafts that killed runs left halfway, and delete those abandoned for a day.

    A free lock does not prove that a run is dead, as some file systems lock on one host only.
    """
    for draft in map(Draft, list(parent.glob(f"{_PREFIX}*"))):
        with suppress(OSError):  # another user's, or gone meanwhile
            if _is_locked(draft):
                continue
            if draft.is_halfway:
                _recover(draft)
            elif time.time() - draft.path.stat().st_mtime > _DAY_SECONDS:
                draft.discard()


def _recover(draft: Draft) -> None:
    try:
        _log.warning(f"Restored {draft.finish()}, which an interrupted run was replacing.")
    except (OSError, UserError) as error:
        if draft.is_halfway:
            _log.warning(
                f"{draft.path} holds an interrupted run's report, which cannot be put in place. "
                f"Take what you need from it, and delete it. The reason: {error}"
            )


def _is_locked(draft: Draft) -> bool:
    with suppress(FileNotFoundError), draft.lock.open("r+b") as file:
        return not _try_to_lock(file)
    return False


def _try_to_lock(file: IO[bytes]) -> bool:
    """Lock the file until it is closed. Return False only if another holds the lock."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # any other means that the file system has no locks
            return not isinstance(error, BlockingIOError)
    return True


def refuse_to_overwrite(folder: Path, names: set[str]) -> None:
    """Raise if any of these names is taken by a file that is not from an earlier report."""
    for name in sorted(names - _listed_files(folder)):
        if os.path.lexists(folder / name):
            raise UserError(
                f"{folder / name} is not from an earlier report, and would be overwritten. "
                "Move it, or choose another out=."
            )


def _checksums_in(report: Path) -> dict[str, str]:
    """Return the checksum that each file of a report should have, its manifest included."""
    return read_manifest(report).files | {MANIFEST: checksum_of(report / MANIFEST) or ""}


def _refuse_incomplete(checksums: Mapping[str, str], *places: Path) -> None:
    """Raise unless each file is in one of the places, as it was written."""
    for name, checksum in checksums.items():
        if not any(checksum_of(place / name) == checksum for place in places):
            raise UserError(
                f"{places[0] / name} was removed or changed while the report was being written, "
                "so the report is not published. Run the command again."
            )


def _holds_only_a_report(folder: Path) -> bool:
    """Tell whether the folder has nothing of the user's: no file, edit or empty subfolder."""
    files = _listed_files(folder)
    parents = {parent.as_posix() for name in files for parent in Path(name).parents}
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*")}
    return present <= files | parents and not _edited_files(folder, {})


def _copy_permissions(earlier: Path, draft: Path) -> None:
    """Keep closed each folder or file that its owner has closed to others."""
    for path in (draft, *draft.rglob("*")):
        if (before := earlier / path.relative_to(draft)).exists():
            shutil.copymode(before, path)
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(path, -1, before.stat().st_gid)


def _move_in(draft: Path, target: Path, checksums: Mapping[str, str]) -> None:
    """Move a report in file by file, its manifest last. Another run can repeat any step."""
    stale = _listed_files(target) - checksums.keys()
    for name in _edited_files(target, checksums):
        _keep_aside(target / name)
    for name in stale & files_in(target):
        (target / name).unlink(missing_ok=True)
    for name in files_in(draft) - {MANIFEST}:
        _move(draft / name, target / name)
    emptied = {parent for name in stale for parent in Path(name).parents[:-1]}
    for parent in sorted(emptied, reverse=True):
        if (target / parent).resolve().is_relative_to(target):
            with suppress(OSError):  # not empty
                (target / parent).rmdir()
    _refuse_incomplete(checksums, draft, target)
    _move(draft / MANIFEST, target / MANIFEST)
    _refuse_incomplete({MANIFEST: checksums[MANIFEST]}, target)


def files_in(folder: Path) -> set[str]:
    """List the files below a folder. Links count as files, and are not followed."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in paths}


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):  # another run has moved it
        if destination.is_file():
            shutil.copymode(destination, source)
        source.replace(destination)


def _listed_files(folder: Path) -> set[str]:
    with suppress(UserError):
        return {MANIFEST, *read_manifest(folder).files}
    return set()


def _edited_files(folder: Path, incoming: Mapping[str, str]) -> list[str]:
    """List the report's files that are neither its own version nor the incoming one."""
    listed = {}
    with suppress(UserError):
        listed = read_manifest(folder).files
    return [
        name
        for name in listed.keys() & files_in(folder)
        if checksum_of(folder / name) not in (listed[name], incoming.get(name), None)
    ]


def _keep_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.edited{n if n > 1 else ''}") for n in count(1))
    kept = path.rename(next(name for name in names if not os.path.lexists(name)))
    _log.warning(f"{path} was edited by hand; your version is now {kept}.")
