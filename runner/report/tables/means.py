"""Means as cells of a table: what they rest on, and which are best."""

from collections.abc import Sequence
from math import inf, isnan

import numpy as np
import pandas as pd

from runner.analysis.matrix import MetricMatrix
from runner.analysis.verdict import Verdict
from runner.arrays import Floats
from runner.report.caveats import baseline_test_name
from runner.report.phrases import fixed, stand_ins
from runner.report.table import Cell
from runner.report.view import ReportView

OVERFLAGS = "!"


def number(value: float, decimals: int, sign: str = "") -> Cell:
    return Cell(fixed(value, decimals, sign), order=value)


def whole(value: int) -> Cell:
    return Cell(f"{value:,}", order=value)


def dataset_rows(matrix: MetricMatrix, decimals: int) -> list[list[Cell]]:
    """For each dataset, a cell for each detector."""
    arrays = (matrix.mean, matrix.std, matrix.failed, matrix.skipped, matrix.overflags)
    rows = []
    for at, values in enumerate(zip(*(array.tolist() for array in arrays), strict=True)):
        row = [_mean(decimals, "", *cell) for cell in zip(*values, strict=True)]
        has_result = (matrix.missing[at] < matrix.fits[at]).tolist()
        rows.append(with_best(row, decimals, matrix.lower_is_better, has_result))
    return rows


def overall_cells(matrix: MetricMatrix, decimals: int, sign: str = "") -> list[Cell]:
    """For each detector, its mean over datasets."""
    failed, skipped = matrix.failed.sum(axis=0), matrix.skipped.sum(axis=0)
    overflags = np.asarray(matrix.overflags.any(axis=0))
    arrays = (matrix.overall, matrix.overall_std, failed, skipped, overflags)
    row = [_mean(decimals, sign, *cell) for cell in zip(*arrays, strict=True)]
    has_result = (failed + skipped < matrix.fits.sum(axis=0)).tolist()
    return with_best(row, decimals, matrix.lower_is_better, has_result)


def _mean(
    decimals: int, sign: str, mean: float, std: float, failed: int, skipped: int, overflags: bool
) -> Cell:
    if isnan(mean):
        return Cell("n/a", order=-inf)
    return Cell(
        fixed(mean, decimals, sign),
        spread="" if isnan(std) else f"{std:.{decimals}f}",
        note=without_result(failed, skipped),
        order=float(mean),
        mark=OVERFLAGS if overflags else "",
    )


def without_result(failed: int, skipped: int) -> str:
    """Such as "(2 failed, 5 declined)"; empty where every fit gave a result."""
    parts = [f"{n:,} {word}" for n, word in ((failed, "failed"), (skipped, "declined")) if n]
    return f"({', '.join(parts)})" if parts else ""


def has_spread(rows: Sequence[Sequence[Cell]]) -> bool:
    return any(cell.spread for row in rows for cell in row)


def with_best(
    row: Sequence[Cell],
    decimals: int,
    lower_is_better: bool = False,
    may_win: Sequence[bool] | None = None,
) -> list[Cell]:
    """Bold on the best, and on all that round to the same digits."""
    rounded = {
        at: round(float(cell.order), decimals)
        for at, cell in enumerate(row)
        if cell.order is not None and np.isfinite(cell.order) and (may_win is None or may_win[at])
    }
    if len(row) < 2 or not rounded:
        return list(row)
    best = min(rounded.values()) if lower_is_better else max(rounded.values())
    return [cell._replace(bold=rounded.get(at) == best) for at, cell in enumerate(row)]


def with_baseline_marks(row: Sequence[Cell], detectors: list[str], verdict: Verdict) -> list[Cell]:
    marks = baseline_marks(verdict)
    named = zip(row, detectors, strict=True)
    return [cell._replace(mark=cell.mark + marks.get(name, "")) for cell, name in named]


def baseline_marks(verdict: Verdict) -> dict[str, str]:
    duels = verdict.against_baseline
    return {
        duel.detector_a: "↑" if duel.direction > 0 else "↓"
        for duel in duels[duels["significant"]].itertuples()
    }


def baseline_legend(view: ReportView) -> str:
    baseline = view.settings.baseline
    if baseline not in view.names:
        return ""
    test = baseline_test_name(view)
    return f" ↑, ↓: significantly better, worse than {view.names[baseline]} ({test})."


def legend(matrices: Sequence[MetricMatrix], *, same_fits: bool = False) -> str:
    """Explains the notes and marks on their cells. `same_fits`: they are metrics of one run."""
    counts = [int(matrix.missing.sum()) for matrix in matrices]
    text = stand_ins(max(counts) if same_fits else sum(counts))
    if any(matrix.overflags.any() for matrix in matrices):
        text += (
            f" {OVERFLAGS}: on a dataset, the false-alarm rate was far above the contamination "
            "asked for (over twice that plus 0.1)."
        )
    return text


def recorded(means: Floats) -> pd.DataFrame:
    """Means for a CSV, where one that is undefined is a word and never a blank."""
    table = pd.DataFrame(means)
    return table.astype(object).fillna("n/a") if np.isnan(means).any() else table


def recorded_overall(matrix: MetricMatrix) -> pd.Series:
    return recorded(matrix.overall)[0]
