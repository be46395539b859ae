"""The objects that `benchmark()`, `load()` and `side_by_side()` return."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from runner.config.axes import SHARE_COLUMNS
from runner.errors import UserError, did_you_mean
from runner.execution.processes.pool import Pool
from runner.report.assembly import Report
from runner.report.figures.rendering import drawn_canvas
from runner.report.side_by_side import SideBySide
from runner.report.summaries import review_summary, side_by_side_summary
from runner.report.writing import add_review_list, write_report, write_side_by_side
from runner.results.lookup import scored_rows
from runner.results.model import Results, is_detail
from runner.review.prediction import Prediction

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Exhibits:
    """A report's tables and figures, by name."""

    _report: Report | SideBySide

    def table(self, name: str) -> pd.DataFrame:
        """Return a table by its path under tables/, such as "roc_auc", with its CSV's columns."""
        names = []
        for table in (each for each in self._report.all_tables() if each.has_files):
            if table.path == name:
                return table.records.set_index(table.records.columns[0])
            names.append(table.path)
        raise UserError(f"There is no table '{name}'. {did_you_mean(name, names)}")

    def figure(self, name: str) -> "Figure":
        """Return a Matplotlib figure by its path under figures/, such as "roc/wine"."""
        names = []
        for figure in self._report.all_figures():
            if figure.path == f"figures/{name}":
                return drawn_canvas(figure.drawing)
            names.append(figure.path.removeprefix("figures/"))
        raise UserError(f"There is no figure '{name}'. {did_you_mean(name, names)}")


class Comparison(_Exhibits):
    """Runs side by side. Print it to see their standings."""

    _report: SideBySide

    def __init__(self, report: SideBySide) -> None:
        self._report = report

    def write_report(self, out: str | PathLike[str] | None = None) -> Path:
        """Write the report to `out`, or where the command line would, and return the folder."""
        report = copy(self._report)
        if out is not None:
            report.settings = report.settings.changed(out=fspath(out))
        return write_side_by_side(report)

    def __repr__(self) -> str:
        return side_by_side_summary(self._report)


class Benchmark(_Exhibits):
    """The results of a run. Print it to see the leaderboard and any failed fits."""

    def __init__(self, results: Results, prediction: Prediction | None = None) -> None:
        self._results, self._prediction = results, prediction

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows of results.csv: each fit's status and metrics, at each threshold."""
        return _as_saved(self._results.frame)

    @cached_property
    def timings(self) -> pd.DataFrame:
        """The rows of timings.csv: each fit's time and memory."""
        return _as_saved(self._results.timings)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """Each detector's headline metrics, averaged over datasets, with the best first."""
        return self._report.leaderboard()

    @property
    def predictions(self) -> pd.DataFrame | None:
        """The rows of predictions.csv, if the run had `predict`."""
        return self._prediction.rows if self._prediction else None

    def scores(self, dataset: str, detector: str, seed: int = 0, **which: Any) -> pd.DataFrame:
        """Return the rows that one fit scored, with the columns `row`, `label` and `score`.

        `row` counts the dataset's rows from 0. If several fits match, choose one with keywords:
        `fold=1`, `outlier_rate=0.05`, a study's column, or a grid's parameter like `n_neighbors=5`.
        """
        return scored_rows(self._results, dataset, detector, seed, which)

    def write_report(self, out: str | PathLike[str] | None = None) -> Path:
        """Write the report to `out`, or where the command line would, and return the folder."""
        results, execution = self._results, self._results.settings.execution
        if out is not None:
            results = replace(results, settings=results.settings.changed(out=fspath(out)))
        prediction = self._prediction
        with Pool(execution.jobs, execution.memory_limit) as pool:
            report, folder = write_report(
                results, pool, prediction.rows_checksum if prediction else ""
            )
        if prediction:
            add_review_list(prediction, report, folder)
        return folder

    def __repr__(self) -> str:
        reviews = [review_summary(self._prediction, has_benchmark=True)] if self._prediction else []
        return "\n\n".join([self._report.terminal_summary(), *reviews])

    @cached_property
    def _report(self) -> Report:  # type: ignore[override]
        return Report(self._results)


def _as_saved(table: pd.DataFrame) -> pd.DataFrame:
    """Give a table the columns and types that it has when read from its CSV file."""
    table = table.drop(columns=list(filter(is_detail, table.columns)))
    for column in table.columns.intersection(SHARE_COLUMNS):
        if pd.to_numeric(table[column], errors="coerce").notna().all():
            table[column] = table[column].astype(float)
    return table
