"""Writing a run's report folder."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path
from shutil import copyfileobj
from typing import IO

from threadpoolctl import threadpool_limits

from runner.config.settings import LOCAL_KEYS, Settings
from runner.errors import UserError
from runner.execution.processes.pool import Pool
from runner.execution.processes.worker import Stopped, Worker
from runner.interrupts import result_of
from runner.progress import Progress
from runner.report.assembly import Files, Report, side_by_side_files
from runner.report.exhibits import FigureExhibit
from runner.report.figures.rendering import images_of
from runner.report.figures.styling import check_figure_options
from runner.report.folder import bare_folder, check_writable, publish, report_folder
from runner.report.review_list import review_page
from runner.report.side_by_side import SideBySide
from runner.report.summaries import review_readme, verdict_in_words
from runner.results.manifest import (
    MANIFEST,
    bare_manifest,
    file_checksum,
    manifest_json,
    read_manifest,
)
from runner.results.model import Results
from runner.results.saving import Content
from runner.review.prediction import PREDICTIONS, Prediction

_log = logging.getLogger("runner")
_MANY_DATASETS = 5  # from which the figures are worth not waiting for


def check_report(settings: Settings) -> None:
    """Refuse, before any fit, what would spoil the report."""
    check_figure_options(settings)
    check_writable(settings.report)


def write_report(results: Results, pool: Pool, rows_checksum: str = "") -> tuple[Report, Path]:
    # The statistics are many small problems, on which further threads would only wait.
    with threadpool_limits(1):
        report = Report(results)
        files = (
            report.results_alone()
            if results.settings.report.results_only
            else _files(report, results, pool)
        )
        write_into = partial(_write, files, partial(manifest_json, results))
        return report, publish(lambda: report_folder(results, rows_checksum), write_into)


def add_review_list(prediction: Prediction, report: Report, folder: Path) -> None:
    """Publish a report that has just been written once more, with the rows to review."""

    def copy(name: str, file: IO[bytes]) -> None:
        with (folder / name).open("rb") as written:
            copyfileobj(written, file)

    files: dict[str, Content] = {name: partial(copy, name) for name in read_manifest(folder).files}
    files |= dict(report.pages(prediction))
    manifest = partial(manifest_json, report.results, rows_checksum=prediction.rows_checksum)
    publish(lambda: folder, partial(_write, files.items(), manifest))


def write_side_by_side(report: SideBySide, parent: Path = Path("reports")) -> Path:
    """Write the report to its `out`, or else into `parent`."""
    settings = report.settings
    config = {"side_by_side": settings.reading.side_by_side} | report.chosen
    write_into = partial(_write, side_by_side_files(report), partial(bare_manifest, config))
    return publish(lambda: bare_folder(config, "side_by_side", settings, parent), write_into)


def write_review_list(prediction: Prediction, settings: Settings) -> Path:
    """Write the report of rows that were scored without a benchmark."""
    name = settings.report.name
    files = [
        (PREDICTIONS, prediction.csv),
        ("README.md", review_readme(prediction, name).encode()),
        ("index.html", review_page(prediction, name)),
    ]
    config = {key: value for key, value in settings.as_config().items() if key not in LOCAL_KEYS}
    config["predictions"] = sha256(prediction.csv).hexdigest()  # so that no other list is replaced
    write_into = partial(_write, files, partial(bare_manifest, config))
    return publish(lambda: bare_folder(config, "predict", settings, Path("reports")), write_into)


def _write(
    files: Iterable[tuple[str, Content]],
    manifest: Callable[[Path, dict[str, str]], bytes],
    draft: Path,
    folder: Path,
) -> None:
    """Write the files, and then the manifest with their checksums, into the draft of a folder."""
    checksums = {}
    for name, content in files:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        with (draft / name).open("w+b") as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                content(file)
            file.seek(0)
            checksums[name] = file_checksum(file)
    (draft / MANIFEST).write_bytes(manifest(folder, checksums))


def _files(report: Report, results: Results, pool: Pool) -> Files:
    if results.settings.report.options.figures and len(results.datasets) >= _MANY_DATASETS:
        _log.info(verdict_in_words(report.view))
    # The workers draw while this process writes the tables.
    drawings = {
        figure: pool.submit(Worker.call, images_of, figure.drawing, figure.fills_page)
        for figure in report.figures
    }

    def images() -> Iterator[tuple[FigureExhibit, dict[str, bytes]]]:
        with Progress("Drawing", len(drawings)) as progress:
            for figure, drawing in drawings.items():
                try:
                    yield figure, result_of(drawing)
                except Stopped as stop:
                    raise UserError(
                        f"Cannot draw {figure.path}: {stop}. The scores are kept."
                    ) from None
                progress.advance()

    yield from report.files(images())
