"""Running a command's jobs, each into a report of its own."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import yaml

from runner.config.catalog import Catalog
from runner.config.settings import Settings
from runner.detectors.imports import importing_quickly
from runner.execution.pool import Pool
from runner.progress import printing_to

Job = tuple[str, Settings]  # the label is empty outside a sweep


def show_jobs(jobs: Sequence[Job]) -> int:
    configs = [settings.model_dump(exclude_defaults=True) for _, settings in jobs]
    print(yaml.safe_dump_all(configs, sort_keys=False, allow_unicode=True), end="")
    return 0


def run_jobs(jobs: Sequence[Job], catalog: Catalog) -> int:
    tags = [
        re.sub(r"[^\w.,+-]+", "_", label.replace("=", "-")).strip("_.")[:80] for label, _ in jobs
    ]
    if len({tag.casefold() for tag in tags}) < len(tags):
        tags = [f"{number}-{tag}" for number, tag in enumerate(tags)]
    codes: list[int] = []
    with printing_to(sys.stdout):
        for (label, settings), tag in zip(jobs, tags, strict=True):
            if label:
                print(f"\nJob {len(codes) + 1} of {len(jobs)}: {label}")
                place = {"name": f"{settings.name}-{tag}"}
                if settings.out is not None:
                    place = {"out": str(Path(settings.out, tag))}
                settings = settings.model_copy(update=place)
            codes.append(_run_job(settings, catalog))
    return max(codes)


def _run_job(settings: Settings, catalog: Catalog) -> int:
    with Pool(settings.jobs, settings.memory_limit, catalog.import_path) as pool:
        # Only now, so that the workers' imports and these overlap.
        with importing_quickly():
            from runner.comparison.published import load_published
            from runner.pipeline import run
            from runner.report.folder import report_folder
            from runner.report.writing import write_report

        # What would spoil the report is refused before the fits.
        report_folder(settings)
        load_published(settings)
        results = run(settings, pool)
        report, folder = write_report(results, settings, pool)

    print(f"\n{report.terminal_summary().rstrip()}\n")
    print(f"Report: {folder / 'index.html'}")
    print(f"Beside it in {folder}: results.csv, tables/{', figures/' * settings.report.figures}")
    if problem := results.reason_to_fail():
        print(f"Error: {problem}", file=sys.stderr)
        return 1
    return 0
