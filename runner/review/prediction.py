"""The scored rows as a table, with all that a report says of them. They are never reopened."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from runner.data.dataset import Column, ColumnKind, Dataset
from runner.data.files.names import listed, unique_names
from runner.data.files.tabular.new_rows import NewRows
from runner.metrics.thresholds import ThresholdRule
from runner.results.records import long_csv
from runner.review.choice import Choice
from runner.review.final_fit import Scored
from runner.review.precision import Findings
from runner.review.reasons import MOST_REASONS

PREDICTIONS = "predictions.csv"
REASONS = [(f"reason_{n}", f"value_{n}", f"usual_{n}") for n in range(1, MOST_REASONS + 1)]
_EXPLANATIONS = [name for names in REASONS for name in names]
_MANY_TIMES, _MANY_ROWS = 3, 10  # from which more flags than expected are worth a warning
_CAUSE_SHARE = 0.1  # of the flagged rows, whose first reason a column must be to be named


@dataclass(frozen=True, eq=False)
class Prediction:
    rows: pd.DataFrame
    explained: int  # how many of them have had their reasons sought
    file: str
    choice: Choice
    trained_on: str  # empty where the rows were ranked among themselves
    training_rows: int
    on_inliers: bool
    rule: ThresholdRule
    threshold: float
    notes: tuple[str, ...]  # from reading the file
    warnings: list[str]
    findings: Findings | None
    rows_checksum: str  # of the table that trained, and of the one that was scored

    @cached_property
    def csv(self) -> bytes:
        return long_csv(self.rows)


def review_rows(scored: Scored, new: NewRows, like: Dataset) -> pd.DataFrame:
    """Make the table of predictions.csv."""
    own = ["row", "score", "flagged", *_EXPLANATIONS]
    ids = new.ids.set_axis(unique_names([*own, *new.ids])[len(own) :], axis="columns")
    scores = scored.scores[scored.order]
    table = ids.convert_dtypes().iloc[scored.order].reset_index(names="row")
    table = table.assign(score=scores, flagged=(scores > scored.threshold).astype(int))

    first_feature, columns = (
        np.unique(like.column_of_feature, return_index=True)[1],
        like.feature_columns,
    )
    usual = cache(lambda at: _usual_text(new, at, columns[at], float(scored.usual[at])))
    explanations = []
    for row, reasons in zip(scored.order, scored.reasons, strict=False):
        cells = [
            cell
            for at in first_feature[reasons[reasons >= 0]]
            for cell in (columns[at].name, _value_text(new, row, at, columns[at]), usual(at))
        ]
        explanations.append(dict(zip(_EXPLANATIONS, cells, strict=False)))
    return table.join(pd.DataFrame(explanations, columns=_EXPLANATIONS).astype("str"))


def _value_text(new: NewRows, row: int, at: int, column: Column) -> str | None:
    if column.categories and not np.isnan(new.X[row, at]):  # which may be unseen
        return _text(new.cells[column.name].iloc[row], column)
    return _text(new.X[row, at], column)


def _usual_text(new: NewRows, at: int, column: Column, usual: float) -> str | None:
    if not column.categories or np.isnan(usual):
        return _text(usual, column)
    for row in np.flatnonzero(new.X[:, at] == usual)[:1]:  # as the file spells it
        return _value_text(new, row, at, column)
    return _text(column.categories[int(usual)], column)


def _text(value: str | float, column: Column) -> str | None:
    """Write a value as a reader knows it. A gap or a list has no text."""
    if pd.isna(value) or column.kind is ColumnKind.LISTS:
        return None
    if not isinstance(value, float):
        return str(value).strip()
    return (
        str(pd.Timestamp(round(value), unit="s"))
        if column.kind is ColumnKind.DATES
        else f"{value:.15g}"
    )


def warnings_about(rows: pd.DataFrame, scored: Scored) -> list[str]:
    """Say where the threshold flags far more rows than it should, or cuts through a tie."""
    flagged, warnings = rows[rows["flagged"] == 1], []
    expected = scored.expected_share * len(rows)
    if len(flagged) >= max(_MANY_TIMES * expected, _MANY_ROWS):
        causes = flagged[REASONS[0][0]].value_counts(normalize=True)
        causes = causes[causes >= _CAUSE_SHARE]
        named = listed([f"{name} ({share:.0%})" for name, share in causes.items()])
        warnings.append(
            f"{len(flagged) / len(rows):.1%} of the rows are flagged, where "
            f"{scored.expected_share:.1%} were expected, so they differ from the training rows."
            + (f" The first reason is most often {named}." if named else "")
        )
    others = rows["score"].to_numpy()[len(flagged) :]
    tied = int((others == others[0]).sum()) if len(others) else 0
    if tied > 1 and len(flagged) < expected / 2 <= len(flagged) + tied:
        warnings.append(
            f"The {'next' if len(flagged) else 'top'} {tied:,} rows tie in their score, and none "
            "of them is flagged, as it is not above the threshold."
        )
    return warnings
