"""Means as cells of a table: their digits, what they rest on, and which are best."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf, isfinite, isnan
from typing import Self

import numpy as np
import pandas as pd

from runner.analysis.leaderboards import MAJORITY, chance_column
from runner.analysis.matrix import MetricMatrix
from runner.analysis.scenario import Scenario
from runner.analysis.verdict import Verdict
from runner.arrays import Floats
from runner.report.evidence import baseline_test_name
from runner.report.exhibits import OVERFLAGS, Cell, Row
from runner.report.naming import Names
from runner.report.phrases import failure_note, fixed, p_text
from runner.report.view import ReportView
from runner.wording import listed


@dataclass(frozen=True)
class NumberStyle:
    """How the values of one quantity become cells."""

    decimals: int
    scale: int = 1
    deviation: bool = True
    second_best: bool = False
    lower_is_better: bool = False

    @classmethod
    def of_metric(cls, names: Names, metric: str) -> Self:
        options, is_loss = names.options, names.cards[metric].higher_is_better is False
        digits = names.decimals(metric), names.scale(metric)
        return cls(*digits, options.deviation, options.second_best, is_loss)

    @classmethod
    def of_ranks(cls, names: Names) -> Self:
        return cls(decimals=2, second_best=names.options.second_best, lower_is_better=True)

    def number(self, value: float, sign: str = "") -> Cell:
        text = fixed(value * self.scale, self.decimals, sign)
        return Cell(text, order=float(value), lower_is_better=self.lower_is_better)

    def interval(self, low: float, high: float, sign: str = "") -> Cell:
        ends = [self.number(end, sign).text for end in (low, high)]
        between = " to " if sign or low < 0 else "–"
        return Cell(
            "n/a" if isnan(low) else between.join(ends),
            order=low,
            lower_is_better=self.lower_is_better,
        )

    def difference(self, value: float, low: float, high: float) -> list[Cell]:
        return [self.number(value, "+"), self.interval(low, high, "+")]

    def dataset_rows(self, matrix: MetricMatrix) -> list[list[Cell]]:
        """Make a row for each dataset, with a cell for each detector."""
        arrays = (matrix.mean, matrix.std, matrix.failed, matrix.skipped, matrix.overflags)
        rows = []
        for at, values in enumerate(zip(*(array.tolist() for array in arrays), strict=True)):
            row = [self._mean("", *cell) for cell in zip(*values, strict=True)]
            has_result = (matrix.missing[at] < matrix.fits[at]).tolist()
            rows.append(self.with_best(row, has_result))
        return rows

    def overall_cells(self, matrix: MetricMatrix, sign: str = "") -> list[Cell]:
        """Make a cell of each detector's mean over datasets."""
        failed, skipped = matrix.failed.sum(axis=0), matrix.skipped.sum(axis=0)
        overflags = np.asarray(matrix.overflags.any(axis=0))
        arrays = (matrix.overall, matrix.overall_std, failed, skipped, overflags)
        row = [self._mean(sign, *cell) for cell in zip(*arrays, strict=True)]
        has_result = (failed + skipped < matrix.fits.sum(axis=0)).tolist()
        return self.with_best(row, has_result)

    def column(self, values: Iterable[float]) -> list[Cell]:
        return self.with_best(list(map(self.number, values)))

    def with_best(self, row: Row, may_win: Sequence[bool] | None = None) -> list[Cell]:
        """Set the best in bold, and underline the next. Values with the same digits are equal."""
        rounded = {
            at: round(cell.order * self.scale, self.decimals)
            for at, cell in enumerate(row)
            if cell.order is not None and isfinite(cell.order) and (may_win is None or may_win[at])
        }
        if len(row) < 2:
            return list(row)
        best_first = sorted(set(rounded.values()), reverse=not self.lower_is_better)
        best, second = best_first[:1], best_first[1:2] if self.second_best else []
        cells = list(row)
        for at, value in rounded.items():
            if value in best or value in second:
                cells[at] = row[at]._replace(bold=value in best, underlined=value in second)
        return cells

    def _mean(
        self, sign: str, mean: float, std: float, failed: int, skipped: int, overflags: bool
    ) -> Cell:
        if isnan(mean):
            return Cell("n/a", order=-inf)
        return Cell(
            fixed(mean * self.scale, self.decimals, sign),
            fixed(std * self.scale, self.decimals) if self.deviation and not isnan(std) else "",
            failure_note(failed, skipped) if failed or skipped else "",
            order=float(mean),
            mark=OVERFLAGS if overflags else "",
            lower_is_better=self.lower_is_better,
        )


def number(value: float, decimals: int, sign: str = "") -> Cell:
    return NumberStyle(decimals).number(value, sign)


def p_value(value: float, *, bold: bool = False) -> Cell:
    return Cell(p_text(value), bold=bold, order=value, lower_is_better=True)


def whole(value: int) -> Cell:
    return Cell(f"{value:,}", order=value)


def detector_rows(names: Names, columns: Iterable[Row]) -> list[list[Cell]]:
    """Turn columns in the detectors' order into rows that start with each detector's name."""
    return [list(row) for row in zip(map(Cell, names.labels.values()), *columns, strict=True)]


def has_spread(rows: Iterable[Row]) -> bool:
    return any(cell.spread for row in rows for cell in row)


def spread_phrase(view: ReportView, columns: Iterable[Row]) -> str:
    """Continue "mean over datasets", where such means have a deviation."""
    return f" ± its standard deviation between {view.captions.runs}" if has_spread(columns) else ""


def in_percent(names: Names, metrics: Sequence[str]) -> str:
    """Continue "mean" in a table of several metrics, of which some may be no shares."""
    others = [names.title(metric) for metric in metrics if names.scale(metric) == 1]
    if len(others) == len(metrics):
        return ""
    return f" (in percent, except {listed(others)})" if others else " (in percent)"


def best_sentence(names: Names, which: str = "best of each column") -> str:
    second = ", and the next underlined" if names.options.second_best else ""
    return f"The {which} is bold{second}."


def overall_with_marks(
    view: ReportView, metric: str, scenario: Scenario | None = None
) -> list[Cell]:
    """Return each detector's mean over datasets, marked where it differs from the baseline's."""
    cells = NumberStyle.of_metric(view.names, metric).overall_cells(
        view.analysis.matrix(metric, scenario)
    )
    if not view.settings.baseline:
        return cells
    marks = baseline_marks(view, view.analysis.verdict(metric, scenario))
    named = zip(cells, view.names, strict=True)
    return [cell._replace(mark=cell.mark + marks.get(name, "")) for cell, name in named]


def baseline_marks(view: ReportView, verdict: Verdict) -> dict[str, str]:
    outcomes = verdict.outcomes(view.settings.baseline)
    return {rival: "↑" if sign > 0 else "↓" for rival, sign in outcomes.items() if sign}


def baseline_legend(view: ReportView) -> str:
    baseline = view.settings.baseline
    if baseline is None or baseline not in view.names:
        return ""
    test = baseline_test_name(view)
    return f"↑, ↓: significantly better, worse than {view.names[baseline]} ({test})."


def recorded(means: Floats) -> pd.DataFrame:
    """Prepare means for a CSV, where an undefined one is "n/a" and never a blank."""
    table = pd.DataFrame(means)
    return table.astype(object).fillna("n/a") if np.isnan(means).any() else table


def recorded_overall(matrix: MetricMatrix) -> pd.Series:
    return recorded(matrix.overall)[0]


def chance_title(view: ReportView, metric: str) -> str:
    """Head the row or column of what guessing scores, or return "" where none is shown."""
    column = chance_column(view.results, metric) if view.options.chance else None
    return "" if column is None else "Majority" if column == MAJORITY else "Chance"
