"""Running the jobs of a command, and printing what they found.

The numerical libraries are imported late, so that the workers start meanwhile.
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from runner.config.catalog import Catalog
from runner.config.settings import Settings
from runner.config.sweeps import Job

if TYPE_CHECKING:
    from runner.results.model import Results


def run_jobs(jobs: Sequence[Job], catalog: Catalog) -> int:
    from runner.progress import printing_to

    runs: dict[str, Results] = {}
    with printing_to(sys.stdout):
        for number, job in enumerate(jobs, start=1):
            if job.label:
                print(f"\nJob {number} of {len(jobs)}: {job.label}")
            if job.settings.reading.side_by_side:
                _compare_saved_runs(job.settings, catalog)
            else:
                runs |= _run_job(job.settings, catalog)
    failed = any(results.reason_to_fail() for results in runs.values())
    if len(runs) > 1 and not (first := jobs[0].settings).report.results_only:
        parents = {Path(folder).parent for folder in runs}
        settings = replace(first.changed(side_by_side=list(runs), name="run", out=None), chosen={})
        _show_side_by_side(runs, settings, parents.pop() if len(parents) == 1 else Path("reports"))
    return int(failed)


def _compare_saved_runs(settings: Settings, catalog: Catalog) -> None:
    from runner.report.writing import check_report
    from runner.run.pipeline import Objects
    from runner.run.reopening import opened_apart

    check_report(settings)
    _show_side_by_side(opened_apart(settings, catalog, Objects()), settings, Path("reports"))


def _show_side_by_side(runs: "Mapping[str, Results]", settings: Settings, parent: Path) -> None:
    from runner.report.side_by_side import SideBySide
    from runner.report.summaries import side_by_side_summary
    from runner.report.writing import write_side_by_side

    page = write_side_by_side(report := SideBySide(runs, settings), parent) / "index.html"
    print(f"\n{side_by_side_summary(report, f'Side by side: {page}')}")


def _run_job(settings: Settings, catalog: Catalog) -> "dict[str, Results]":
    """Run and report one job. Return its results by their folder, without the scores."""
    from runner.execution.processes.child import without_collector
    from runner.execution.processes.pool import Pool

    execution = settings.execution
    with Pool(execution.jobs, execution.memory_limit, catalog.import_path) as pool:
        # Import after starting the pool, so that these imports overlap with the workers'.
        with without_collector(lasting=True):
            from runner.report.summaries import review_summary
            from runner.report.writing import check_report, write_report, write_review_list
            from runner.results.prediction import Prediction
            from runner.run.predicting import outcome_of

        check_report(settings)
        results = outcome_of(settings, catalog, pool)
        if isinstance(results, Prediction):
            folder = write_review_list(results, settings)
            print(f"\n{review_summary(results, _files_in(folder, settings))}")
            return {}
        report, folder = write_report(results, pool)

    print(f"\n{report.terminal_summary(_files_in(folder, settings))}")
    if problem := results.reason_to_fail():
        print(f"Error: {problem}", file=sys.stderr)
    return {str(folder): replace(results, scores=results.scores.narrowed(()), prediction=None)}


def _files_in(folder: Path, settings: Settings) -> str:
    if settings.report.results_only:
        return f"Results: {folder}"
    names = ("predictions.csv", "results.csv", "tables/", "figures/", "scores/")
    beside = ", ".join(name for name in names if (folder / name).exists())
    lines = [f"Report: {folder / 'index.html'}", f"Beside it in {folder}: {beside}"]
    if (tracebacks := folder / "tracebacks.txt").exists():
        lines.append(f"Tracebacks of the failures: {tracebacks}. debug=true stops at the first.")
    return "\n".join(lines)
