"""The files that are no tables or figures: every point of the curves, and tracebacks."""

from collections.abc import Iterator

import pandas as pd

from runner.analysis.curves import ranked_fits, ranking_of
from runner.report.view import ReportView
from runner.results.records import csv_bytes
from runner.wording import one_line


def curve_files(view: ReportView) -> Iterator[tuple[str, bytes]]:
    """A file for each dataset and detector. A point flags the scores at or above its threshold."""
    for dataset, detector, fits in ranked_fits(view.analysis, list(view.results.datasets)):
        parts = []
        for fit in fits.itertuples():
            ranking = ranking_of(view.analysis, fit.fit)
            points = {
                "params": fit.params,
                "seed": fit.seed,
                "fold": fit.fold,
                "threshold": ranking.thresholds,
                "tp": ranking.tp,
                "fp": ranking.fp,
                "fpr": ranking.fp / ranking.inliers,
                "recall": ranking.tp / ranking.outliers,
                "precision": ranking.tp / (ranking.tp + ranking.fp),
            }
            parts.append(pd.DataFrame(points))
        path = f"curves/{view.dataset_files[dataset]}/{view.detector_files[detector]}.csv"
        yield path, csv_bytes(pd.concat(parts))


def tracebacks(view: ReportView) -> str:
    """The traceback of each distinct failure, under the fit that first had it."""
    frame = view.results.frame
    parts = []
    for row in frame[frame["traceback"] != ""].to_dict("records"):
        fit = " ".join(f"{column}={row[column]}" for column in view.results.fit_columns)
        lines = [f"== {fit}", *row["traceback"].splitlines()]
        parts.append("".join(f"{one_line(line)}\n" for line in lines))
    return "\n".join(parts)
