"""Which columns are no features: the label, row ids and dates."""

import re
from itertools import islice

import numpy as np
import pandas as pd

from runner.arrays import Flags
from runner.config.reading import ReadOptions
from runner.data.files.labels import flag_outliers
from runner.data.files.messages import listed, option
from runner.data.files.names import find_name, is_label_name, snake_case
from runner.data.files.tables.cells import GAPS, GAPS_AMONG_NUMBERS, looks_like_date
from runner.data.files.tables.columns import is_text
from runner.data.files.tables.table import Table
from runner.errors import UserError
from runner.wording import counted

_ID_NAME = re.compile(r"id|row_?(id|names?|num|number|no|index)|unnamed_0(_\d)?|#|u?uid|guid")
_POSSIBLE_ID_NAME = re.compile(
    r".+_(id|uuid|no|nr)|id_.+|index|idx|level_0|row|key|no|nr|sno|obs|identifier"
)
_DATE_NAME = re.compile(r"(.+_)?((?<!to_)date|date_?time|time_?stamp)")
_EARLIEST_SERIAL_DAY = 20_000  # in 1954
_MOST_CLASSES = 50
_SAMPLE_ROWS = 20
_SHORTEST_RUN = 10  # fewer rows may count upwards by chance


def dropped_columns(table: Table, options: ReadOptions) -> list[str]:
    return [find_name(typed, list(table.cells), "drop") for typed in options.drop]


def label_column(table: Table, options: ReadOptions) -> str:
    names = list(table.cells)
    if options.label is not None:
        return find_name(options.label, names, "label")
    dropped = dropped_columns(table, options)
    names = [name for name in names if name not in dropped]
    if table.label in names:
        return str(table.label)
    if names and not table.has_names:
        return str(names[-1])
    candidates = [name for name in names if is_label_name(name)]
    if len(candidates) > 1:
        candidates = [name for name in candidates if not _is_measured(table.cells[name])]
    if len(candidates) > 1:
        first, *others = candidates
        raise UserError(
            f"more than one column could be the label: {listed(candidates)}. Name it, and drop "
            f"any that gives it away, as in {option('label', first)} {option('drop', *others)}."
        )
    if not candidates:
        raise UserError(
            "no column is named like a label (label, class, outlier, anomaly, target, y). "
            f"Name it with label=; the columns are {listed(names, 30)}."
        )
    return str(candidates[0])


def _is_measured(column: pd.Series) -> bool:
    """Tells a coordinate called y from a label."""
    distinct = column.drop_duplicates().astype("str")
    return len(distinct) > _MOST_CLASSES or distinct.str.contains(r"\d[.,]\d*[1-9]").sum() > 2


def outlier_flags(table: Table, column: str, options: ReadOptions) -> tuple[Flags, str]:
    codes, distinct = table.cells[column].factorize(use_na_sentinel=False)
    values = [str(value) for value in distinct]
    gaps = GAPS.union(map(str.lower, options.missing))
    gaps -= set(map(str.lower, [*options.outlier, *options.inlier]))
    blank = np.array([value.lower().removesuffix(".0") in gaps for value in values])[codes]
    if blank.any():
        raise UserError(
            f"the label '{column}' is missing in {counted(blank.sum(), 'row')}, first in "
            f"{table.place(blank.argmax())}. Fill it in, or remove such rows."
        )
    return flag_outliers(column, values, codes, options)


def is_named_id(table: Table, name: str) -> bool:
    """By its name and its values together: a column "index" of fractions is a measurement."""
    if name in table.ids:
        return True
    key = snake_case(name)
    certain = _ID_NAME.fullmatch(key)
    if not certain and not _POSSIBLE_ID_NAME.fullmatch(key):
        return False
    column = table.cells[name]
    if key == "id":
        return True
    distinct = column.drop_duplicates().astype("str")
    if distinct.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").any():
        return False
    return bool(certain) or 2 * len(distinct) > len(column)


def is_running_number(column: pd.Series, *, leads_unnamed: bool) -> bool:
    """Counts the rows. As a file's unnamed first column, it may skip or be shuffled."""
    if is_text(column) or len(column) < _SHORTEST_RUN or not np.isfinite(column).all():
        return False
    values = column.to_numpy()
    if (values != values.round()).any():
        return False
    if leads_unnamed:
        return bool((np.diff(values) > 0).all() or (np.diff(np.sort(values)) == 1).all())
    return bool((np.diff(values) == 1).all())


def is_date(table: Table, name: str) -> bool:
    """By its cells or, for a spreadsheet's serial numbers and Unix times, by its name."""
    column = table.cells[name]
    if is_text(column):
        filled = (cell for cell in column if cell.lower() not in GAPS_AMONG_NUMBERS)
        sample = list(islice(filled, _SAMPLE_ROWS))
        if 2 * sum(map(looks_like_date, sample)) > len(sample):
            return True
    if not _DATE_NAME.fullmatch(snake_case(name)):
        return False
    return bool(pd.to_numeric(column, errors="coerce").min() > _EARLIEST_SERIAL_DAY)
