"""Running a command's jobs, each into a report of its own."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import yaml

from runner.config.catalog import Catalog
from runner.config.settings import Settings
from runner.detectors.imports import importing_quickly
from runner.execution.pool import Pool
from runner.progress import printing_to

Job = tuple[str, Settings]  # the label is empty outside a sweep


def show_jobs(jobs: Sequence[Job]) -> int:
    configs = [settings.as_config(exclude_defaults=True) for _, settings in jobs]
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
                place = {"name": f"{settings.report.name}-{tag}"}
                if settings.report.out is not None:
                    place = {"out": str(Path(settings.report.out, tag))}
                settings = replace(settings.changed(**place), chosen=settings.chosen | place)
            codes.append(_run_job(settings, catalog))
    return max(codes)


def _run_job(settings: Settings, catalog: Catalog) -> int:
    execution = settings.execution
    with Pool(execution.jobs, execution.memory_limit, catalog.import_path) as pool:
        # Only now, so that the workers' imports and these overlap.
        with importing_quickly():
            from runner.reopening import obtain_results
            from runner.report.folder import check_writable
            from runner.report.writing import write_report

        check_writable(settings.report)
        results = obtain_results(settings, catalog, pool)
        report, folder = write_report(results, pool)

    print(f"\n{report.terminal_summary().rstrip()}\n")
    print(f"Report: {folder / 'index.html'}")
    beside = [name for name in ("tables", "figures", "scores") if (folder / name).is_dir()]
    print(f"Beside it in {folder}: results.csv, {'/, '.join(beside)}/")
    if results.frame["traceback"].any():
        print(f"Tracebacks of the failures: {folder / 'tracebacks.txt'}. debug=true stops at one.")
    if problem := results.reason_to_fail():
        print(f"Error: {problem}", file=sys.stderr)
        return 1
    return 0
