"""Choosing the report folder, and publishing a report in it."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from runner.config.locations import expand_home
from runner.config.settings import ReportSettings, Settings
from runner.errors import UserError, writing_to
from runner.file_names import file_names
from runner.report.drafts import files_in, new_draft, recover_drafts, refuse_to_overwrite
from runner.results.manifest import MANIFEST, read_manifest, settings_checksum
from runner.results.model import Results
from runner.results.recorded_paths import recorded_config
from runner.results.records import csv_bytes, read_records
from runner.results.saving import saves_scores
from runner.review.prediction import PREDICTIONS
from runner.status import Status

_ALWAYS_WRITTEN = (MANIFEST, "README.md", "results.csv", "timings.csv", "index.html")


def check_writable(settings: ReportSettings) -> None:
    """Restore what a killed run left, and refuse a folder that cannot take the report."""
    folder = Path("reports") if settings.out is None else expand_home(settings.out)
    _recover_around(folder.resolve())
    if settings.out is not None:
        refuse_to_overwrite(folder, set(_ALWAYS_WRITTEN))
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UserError(f"Cannot write the report to {folder}: {nearest} is no writable folder.")


def report_folder(results: Results, rows_checksum: str = "") -> Path:
    """Choose `out`, or the first of reports/NAME, reports/NAME-2, ... that loses no result.

    A list of rows to review is replaced only by one that has the same `rows_checksum`.
    """
    settings = results.settings.report
    if settings.out is None:
        is_rerun = partial(_is_rerun_of, results=results, rows_checksum=rows_checksum)
        return _first_free(Path("reports"), settings.name, is_rerun)
    folder = expand_home(settings.out)
    sources = [expand_home(name).resolve() for name in results.settings.reading.results]
    if folder.resolve() in sources and not _holds_all_of(folder, results, rows_checksum):
        raise UserError(
            f"{folder} holds the results that were opened, and the new report would have less of "
            "them. Choose another out=."
        )
    return folder


def bare_folder(config: dict[str, Any], key: str, settings: Settings, parent: Path) -> Path:
    """Choose a folder for a report without results, which the command's `key` asked for.

    That is `out`, or the first one in `parent` that is free or was made from the same `config`.
    """
    out, name = settings.report.out, settings.report.name

    def is_alike(folder: Path) -> bool:
        with suppress(UserError):
            return read_manifest(folder).config == recorded_config(config, folder)
        return False

    if out is None:
        return _first_free(parent, key if name == "run" else name, is_alike)
    if (expand_home(out) / "results.csv").exists():
        raise UserError(f"{out} holds a run's results, which would be lost. Choose another out=.")
    return expand_home(out)


def _first_free(parent: Path, name: str, may_replace: Callable[[Path], bool]) -> Path:
    name = file_names([name])[name]
    folders = (parent / (name if n == 1 else f"{name}-{n}") for n in count(1))
    return next(each for each in folders if not each.exists() or may_replace(each))


def publish(choose_folder: Callable[[], Path], write_into: Callable[[Path, Path], None]) -> Path:
    """Write a report aside, and put it in its folder once it is whole."""
    folder = choose_folder()
    target = folder.resolve()
    with writing_to(f"the report folder {folder}", "out="):
        target.parent.mkdir(parents=True, exist_ok=True)
        _recover_around(target)
        is_pinned = os.path.ismount(target) or Path.cwd().is_relative_to(target)
        can_swap = not is_pinned and os.access(target.parent, os.W_OK)
        with new_draft(target.parent if can_swap else target) as draft:
            write_into(draft.new, target)
            folder = choose_folder()  # again: another run may have taken it meanwhile
            refuse_to_overwrite(folder, files_in(draft.new))
            draft.put_in(folder.resolve(), can_swap=can_swap)
    return folder


def _recover_around(folder: Path) -> None:
    """Look in both places where a draft can be: beside the folder, and in it."""
    for place in (folder.parent, folder):
        with suppress(OSError):  # not readable
            recover_drafts(place)


def _is_rerun_of(folder: Path, results: Results, rows_checksum: str) -> bool:
    with suppress(UserError):
        is_same = read_manifest(folder).settings_checksum == settings_checksum(results)
        return is_same and _holds_all_of(folder, results, rows_checksum)
    return False


def _holds_all_of(folder: Path, results: Results, rows_checksum: str) -> bool:
    """Tell whether these results include every successful one in the folder's report."""
    keys = [*results.fit_columns, "contamination", "status"]
    try:
        manifest = read_manifest(folder)
        earlier = read_records((folder / "results.csv").read_bytes(), keys)[keys]
    except (OSError, ValueError, KeyError):
        return False
    has_scores = any(name.startswith("scores/") for name in manifest.files)
    if PREDICTIONS in manifest.files and not (
        rows_checksum and rows_checksum == manifest.rows_checksum
    ):
        return False
    if manifest.format_version == 1 or (has_scores and not saves_scores(results)):
        return False  # its scores, or the curves that were drawn from them, would go
    now = read_records(csv_bytes(results.frame[keys]), keys)
    earlier = earlier[earlier["status"] == Status.OK]
    return len(earlier.merge(now, on=keys)) == len(earlier)
