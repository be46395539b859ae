"""The scored rows of `predict=` in a report: what was done, and the rows to review first."""

from math import isfinite, isnan

import pandas as pd

from runner.metrics.thresholds import LeastCost
from runner.report.exhibits import Cell, Section, TableExhibit
from runner.report.formats.latex import Typesetting
from runner.report.page.templating import filled
from runner.report.phrases import joined, sentence
from runner.results.prediction import EXPLAINED_ROWS, PREDICTIONS, REASONS, Prediction
from runner.wording import counted, stated_parameters

_CHOSEN_BY = {
    "user": "",
    "benchmark": " leads the benchmark, and",
    "boards": " is the default without labels, as it leads the shipped board for such data. It",
}


def prediction_in_words(prediction: Prediction, *, has_benchmark: bool) -> str:
    """Say which detector and threshold were used, and what is known of their quality."""
    choice, flagged = prediction.choice, prediction.rows["flagged"]
    tuned = {key: value for key, value in choice.params.items() if key in choice.card.grid}
    training = counted(prediction.training_rows, "inlier" if prediction.on_inliers else "row")
    # A detector that centres its scores on the threshold leaves a rounding error there.
    is_zero = abs(prediction.threshold) < 1e-12 * prediction.rows["score"].abs().median()
    cut = f"a score above {0 if is_zero else prediction.threshold:.4g}"
    if not isfinite(prediction.threshold):
        cut = "no row" if prediction.threshold > 0 else "every row"
    rule = prediction.rule.description
    if isinstance(costs := prediction.rule, LeastCost):
        rule = f"threshold of least cost on the labelled rows ({costs.in_words})"
    return joined(
        f"{choice.card.name or choice.name}{stated_parameters(tuned)}{_CHOSEN_BY[choice.made_by]} "
        f"was fitted on {training} of {prediction.trained_on or 'the file itself'}.",
        f"It flags {flagged.sum():,} of the {counted(len(flagged), 'row')} of {prediction.file} "
        f"({flagged.mean():.1%}): {cut}, by the {rule}.",
        _quality(prediction) if has_benchmark else "Without labels, its quality is unknown.",
    )


def _quality(prediction: Prediction) -> str:
    if not (measured := prediction.measured):
        return "The benchmark has no result at such a threshold."
    precision = "undefined" if isnan(measured.precision) else f"{measured.precision:.3f}"
    return (
        f"By that rule, the benchmark measured a precision of {precision} and a recall of "
        f"{measured.recall:.3f}, on rows of which {measured.outlier_share:.1%} were outliers."
    )


def review_table(prediction: Prediction) -> TableExhibit:
    top = prediction.rows.head(EXPLAINED_ROWS)
    ids = list(top.columns[1 : top.columns.get_loc("score")])
    rows = [
        [
            Cell(str(row["row"]), order=row["row"]),
            *(Cell("" if pd.isna(row[name]) else str(row[name])) for name in ids),
            Cell(f"{row['score']:.4g}", order=row["score"]),
            Cell("yes" if row["flagged"] else "no"),
            Cell(", ".join(row[name] for name in REASONS if pd.notna(row[name]))),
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
            "The reasons are the columns whose ordinary value, the median or the most common "
            "category in training, lowers the row's score most.",
            *(sentence(f"In {prediction.file}, {note}") for note in prediction.notes),
        ],
        header=["Row", *ids, "Score", "Flagged", "Reasons"],
        rows=rows,
        records=top,
        text_columns=1 + len(ids),
        prose_columns=1,
        files=[PREDICTIONS],
        is_excerpt=True,
    )


def review_page(prediction: Prediction, name: str) -> bytes:
    """Return index.html for rows that were scored without a benchmark."""
    return filled(
        "review.html",
        Typesetting(None, {}),
        baseline=None,
        name=name,
        subtitle=prediction.file,
        review=review_table(prediction),
        review_words=prediction_in_words(prediction, has_benchmark=False),
    )
