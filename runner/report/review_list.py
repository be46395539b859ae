"""The scored rows of `predict=` in a report: what was done, and the rows to review first."""

import re
from math import isfinite
from typing import Any

import pandas as pd

from runner.metrics.thresholds import LeastCost
from runner.report.exhibits import Cell, Section, TableExhibit
from runner.report.page.templating import filled
from runner.report.phrases import joined, sentence
from runner.review.choice import Ground
from runner.review.prediction import PREDICTIONS, REASONS, Prediction
from runner.wording import counted, stated_parameters

_GROUNDS = {
    Ground.NAMED: "",
    Ground.DEFAULT: " is the default without labels. It",
    Ground.LEADS: " leads the benchmark, and",
    Ground.LEADS_THE_USABLE: " leads the detectors whose threshold carries over to new rows, and",
}


def prediction_in_words(prediction: Prediction, *, has_benchmark: bool) -> str:
    """Say which detector and threshold were used, and what is known of their quality."""
    (point, ground), flagged = prediction.choice, prediction.rows["flagged"]
    tuned = {key: value for key, value in point.params.items() if key in point.card.grid}
    training = counted(prediction.training_rows, "inlier" if prediction.on_inliers else "row")
    # A detector that centres its scores on the threshold leaves a rounding error there.
    is_zero = abs(prediction.threshold) < 1e-12 * prediction.rows["score"].abs().median()
    cut = f"a score above {0 if is_zero else prediction.threshold:.4g}"
    if not isfinite(prediction.threshold):
        cut = "no row" if prediction.threshold > 0 else "every row"
    rule = prediction.rule.description
    if isinstance(costs := prediction.rule, LeastCost):
        rule = f"the threshold of least cost on the labelled rows, where {costs.in_words}"
    return joined(
        f"{point.card.name or point.name}{stated_parameters(tuned)}{_GROUNDS[ground]} "
        f"was fitted on {training} of {prediction.trained_on or 'the file itself'}.",
        f"It flags {flagged.sum():,} of the {counted(len(flagged), 'row')} of {prediction.file}, "
        f"or {flagged.mean():.1%}: {cut} ({rule}).",
        *prediction.warnings,
        _findings(prediction) if has_benchmark else "Without labels, its quality is unknown.",
    )


def _findings(prediction: Prediction) -> str:
    if not (found := prediction.findings):
        return ""
    return (
        f"About {found.real:,} of the flagged rows should be real outliers (likely "
        f"{found.fewest:,} to {found.most:,}), which would be {found.recall:.0%} of all. The "
        "benchmark measured that at the same flagged share. It holds if "
        f"{found.outlier_share:.2%} of the rows are outliers, as in {prediction.trained_on}."
    )


def review_table(prediction: Prediction) -> TableExhibit:
    top = prediction.rows.head(prediction.explained)
    ids = list(top.columns[1 : top.columns.get_loc("score")])
    rows = [
        [
            Cell(str(row["row"]), order=row["row"]),
            *(Cell("" if pd.isna(row[name]) else str(row[name])) for name in ids),
            Cell(f"{row['score']:.4g}", order=row["score"]),
            Cell("yes" if row["flagged"] else "no"),
            Cell("; ".join(filter(None, (_reason(*map(row.get, names)) for names in REASONS)))),
        ]
        for row in top.to_dict("records")
    ]
    return TableExhibit(
        path="predictions",
        title="Rows to review",
        section=Section.REVIEW,
        description="",
        statement=f"The {counted(len(top), 'row')} with the highest scores, counted from 0.",
        notes=[
            "A reason is a column that accounts for much of the row's score. Its usual value is "
            "the median in training, or the most common category.",
            *(sentence(f"In {prediction.file}, {note}") for note in prediction.notes),
        ],
        header=["Row", *ids, "Score", "Flagged", "Reasons"],
        rows=rows,
        records=top,
        text_columns=1 + len(ids),
        prose_columns=1,
        files=[PREDICTIONS],
    )


def _reason(column: Any, value: Any, usual: Any) -> str:
    if pd.isna(value) and pd.isna(usual):  # a column of lists, or no reason at all
        return "" if pd.isna(column) else str(column)
    return f"{column} is {_brief(value)} (usually {_brief(usual)})"


def _brief(value: Any) -> str:
    """Name a gap, and round a number that was computed rather than typed."""
    if pd.isna(value):
        return "empty"
    if not re.fullmatch(r"-?\d+\.\d{7,}", value):
        return str(value)
    return f"{float(value):.2f}" if abs(float(value)) >= 100 else f"{float(value):.5g}"


def review_page(prediction: Prediction, name: str) -> bytes:
    """Return index.html for rows that were scored without a benchmark."""
    return filled(
        "review.html",
        None,
        title=f"Outliers in {prediction.file}",
        subtitle=name,
        review=review_table(prediction),
        review_words=prediction_in_words(prediction, has_benchmark=False),
    )
