"""From a table of labels and ready-made scores to a dataset with a column for each method."""

import numpy as np
import pandas as pd

from runner.arrays import Floats
from runner.config.reading import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files.labels import INLIER_WORDS, OUTLIER_WORDS
from runner.data.files.messages import listed, option, shortened
from runner.data.files.tables import roles
from runner.data.files.tables.columns import is_text, typed_columns
from runner.data.files.tables.table import Table
from runner.errors import UserError

_FLAGS = dict.fromkeys(OUTLIER_WORDS, 1.0) | dict.fromkeys(INLIER_WORDS, 0.0)


def scores_dataset(table: Table, name: str, options: ReadOptions) -> Dataset:
    label_column = roles.label_column(table, options)
    y, label = roles.outlier_flags(table, label_column, options)
    dropped = [other for other in roles.dropped_columns(table, options) if other != label_column]
    kept = [column for column in table.cells if column not in (label_column, *dropped)]
    # Only a name marks an id here, because a column of ranks also counts from 1.
    ids = [column for column in kept if roles.is_named_id(table, column)]
    methods = [column for column in kept if column not in ids]
    if not methods:
        raise UserError("it has no column of scores beside the label.")
    columns = typed_columns(table, methods, options)
    X = np.column_stack([_scores(table, columns[method]) for method in methods])
    reasons = {"dropped": dropped, "dropped as row ids": ids}
    notes = [f"{reason}: {listed(which)}" for reason, which in reasons.items() if which]
    return Dataset(name, X, y, tuple(methods), label=label, notes=(*table.notes, *notes))


def _scores(table: Table, column: pd.Series) -> Floats:
    scores = column.str.lower().map(_FLAGS) if is_text(column) else column
    words = (scores.isna() & column.notna()).to_numpy()
    if words.any():
        at = int(words.argmax())
        raise UserError(
            f"the column '{column.name}' holds text, not scores: {table.place(at)} has "
            f"'{shortened(column.iloc[at])}'. Give {option('drop', column.name)}."
        )
    return np.asarray(scores, dtype=np.float64)
