"""Running the jobs of a command, and printing what they found.

The numerical libraries are imported late, so that the workers start meanwhile.
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.config.catalog import Catalog
from runner.config.command_schemas import Command, Compare, Predict
from runner.config.settings import Settings
from runner.config.sweeps import Job

if TYPE_CHECKING:
    from runner.execution.processes.pool import Pool
    from runner.report.assembly import Report
    from runner.results.model import Results


def run_jobs(jobs: Sequence[Job], catalog: Catalog) -> int:
    from runner.progress import printing_to

    runs: dict[str, Results] = {}
    with printing_to(sys.stdout):
        for number, job in enumerate(jobs, start=1):
            if job.label:
                print(f"\nJob {number} of {len(jobs)}: {job.label}")
            if isinstance(job.command, Compare):
                _compare_saved_runs(job.command, catalog)
            else:
                runs |= _run_job(job.command, catalog)
    failed = any(results.reason_to_fail() for results in runs.values())
    if len(runs) > 1 and not (first := jobs[0].command.settings).report.results_only:
        parents = {Path(folder).parent for folder in runs}
        settings = first.changed(side_by_side=list(runs), name="run", out=None)
        parent = parents.pop() if len(parents) == 1 else Path("reports")
        _show_side_by_side(runs, settings, {}, parent)
    return int(failed)


def _compare_saved_runs(command: Compare, catalog: Catalog) -> None:
    from runner.report.writing import check_report
    from runner.run.pipeline import Objects
    from runner.run.reopening import opened_apart

    check_report(command.settings)
    runs = opened_apart(command, catalog, Objects())
    _show_side_by_side(runs, command.settings, command.chosen, Path("reports"))


def _show_side_by_side(
    runs: "Mapping[str, Results]", settings: Settings, chosen: dict[str, Any], parent: Path
) -> None:
    from runner.report.side_by_side import SideBySide
    from runner.report.summaries import side_by_side_summary
    from runner.report.writing import write_side_by_side

    page = write_side_by_side(report := SideBySide(runs, settings, chosen), parent) / "index.html"
    print(f"\n{side_by_side_summary(report, f'Side by side: {page}')}")


def _run_job(command: Command, catalog: Catalog) -> "dict[str, Results]":
    """Run and report one job. Return its results by their folder, without the scores."""
    from runner.execution.processes.child import without_collector
    from runner.execution.processes.pool import Pool

    execution = command.settings.execution
    with Pool(execution.jobs, execution.memory_limit, catalog.import_path) as pool:
        # Import after starting the pool, so that these imports overlap with the workers'.
        with without_collector(lasting=True):
            from runner.report.writing import check_report, write_report
            from runner.run.reopening import obtain_results

        check_report(command.settings)
        if isinstance(command, Predict):
            return _predict(command, catalog, pool)
        return _shown(*write_report(obtain_results(command, catalog, pool), pool))


def _predict(command: Predict, catalog: Catalog, pool: "Pool") -> "dict[str, Results]":
    """Report any benchmark first, so that a final fit that fails cannot lose it."""
    from runner.report.summaries import review_summary
    from runner.report.writing import add_review_list, write_report, write_review_list
    from runner.review.predicting import Predicting
    from runner.run.pipeline import Objects

    predicting, runs = Predicting(command, catalog, Objects()), {}
    if results := predicting.benchmark(pool) if predicting.dataset.label else None:
        report, folder = write_report(results, pool, predicting.rows_checksum)
        runs = _shown(report, folder)
        if command.settings.report.results_only or results.reason_to_fail():
            return runs
        print()
    prediction = predicting.prediction(results, pool)
    if results:
        add_review_list(prediction, report, folder)
    else:
        folder = write_review_list(prediction, predicting.settings)
    print(f"\nRows to review: {folder / 'index.html'} and {folder / 'predictions.csv'}")
    print(f"\n{review_summary(prediction, has_benchmark=bool(results))}")
    return runs


def _shown(report: "Report", folder: Path) -> "dict[str, Results]":
    """Print a report's summary, and return its results by their folder, without the scores."""
    results = report.results
    print(f"\n{report.terminal_summary(_files_in(folder, results.settings))}")
    if problem := results.reason_to_fail():
        print(f"Error: {problem}", file=sys.stderr)
    return {str(folder): replace(results, scores=results.scores.narrowed(()))}


def _files_in(folder: Path, settings: Settings) -> str:
    if settings.report.results_only:
        return f"Results: {folder}"
    names = ("results.csv", "tables/", "figures/", "scores/", "code/")
    beside = ", ".join(name for name in names if (folder / name).exists())
    lines = [f"Report: {folder / 'index.html'}", f"Beside it in {folder}: {beside}"]
    if (tracebacks := folder / "tracebacks.txt").exists():
        lines.append(f"Tracebacks of the failures: {tracebacks}. debug=true stops at the first.")
    return "\n".join(lines)
