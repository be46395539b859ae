"""Which columns are no features: the label, row ids, dates, and columns that give the label away.

A column is dropped unasked only where that is certain. In doubt it stays, or the user is asked.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from runner.config.reading import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files.labels import MOST_CLASSES, NEEDS_LABELS, Label, flag_outliers
from runner.data.files.messages import listed, option
from runner.data.files.names import find_name, is_label_name, snake_case
from runner.data.files.tables.cells import CLOCK, GAPS_AMONG_NUMBERS, PADDING
from runner.data.files.tables.table import Role, Table, is_text
from runner.data.files.tables.times import dates_in, durations_in
from runner.errors import UserError

_ROW_ID_NAME = re.compile(r"id|row_?(id|names?|num|number|no|index)|unnamed_0(_\d)?|#|u?uid|guid")
_OTHER_ID_NAME = re.compile(r".+_(id|uuid)|identifier")
_POSSIBLE_ID_NAME = re.compile(r"(.+_)?(no|nr)|id_\D.*|index|idx|level_0|row|key|sno|obs")
_DATE_NAME = re.compile(r"(.+_)?((?<!to_)date|date_?time|time_?stamp)")
_DURATION_NAME = re.compile(r"duration|elapsed")
_EARLIEST_SERIAL_DAY = 20_000  # in 1954
_FEWEST_ROWS = 10  # fewer may count upwards, or match the label, by chance


def columns_named(table: Table, typed: Sequence[str], key: str) -> list[str]:
    return [find_name(text, list(table.cells), key) for text in typed]


def label_column(table: Table, options: ReadOptions) -> str:
    if options.label is not None:
        return find_name(options.label, list(table.cells), "label")
    dropped = columns_named(table, options.drop, "drop")
    names: list[str] = [name for name in table.cells if name not in dropped]
    candidates = [name for name in names if table.roles.get(name) is Role.OUTPUT]
    candidates = candidates or [name for name in names if is_label_name(name)]
    if len(candidates) > 1:
        candidates = [name for name in candidates if not _is_measured(table, name)]
    if len(candidates) > 1:
        first, *others = candidates
        raise UserError(
            f"more than one column could be the label: {listed(candidates)}. Name it, and drop "
            f"any that gives it away, as in {option('label', first)} {option('drop', *others)}."
        )
    if candidates:
        return candidates[0]
    if names and (table.ends_with_label or not table.has_names):
        return names[-1]
    raise UserError(
        "no column is named like a label (label, class, outlier, anomaly, target, y). "
        f"{NEEDS_LABELS} Name their column with label=; the columns are {listed(names, 30)}."
    )


def _is_measured(table: Table, name: str) -> bool:
    """Tells a coordinate called y from a label."""
    distinct = table.text(name, ()).drop_duplicates()
    return len(distinct) > MOST_CLASSES or distinct.str.contains(r"\d[.,]\d*[1-9]").sum() > 2


def read_label(table: Table, name: str, options: ReadOptions) -> Label:
    column = table.cells[name]
    codes, distinct = (table.text(name, ()) if column.dtype == object else column).factorize(
        use_na_sentinel=False
    )
    values = [str(value).strip(PADDING) for value in distinct]
    return flag_outliers(name, values, codes, options, table.place)


def _question(name: str, doubt: str, kept_as: str = "a feature") -> UserError:
    return UserError(
        f"the column '{name}' {doubt}. Give {option('drop', name)} to leave it out, "
        f"or {option('keep', name)} to use it as {kept_as}."
    )


def role_of(table: Table, name: str, options: ReadOptions) -> Role | None:
    """By the format, the name and the cells. None for what is a feature so far."""
    if table.cells[name].dtype == object:
        return None
    if role := role_by_name(table, name, options):
        return role
    key = snake_case(name)
    if dates_in(table, name, options) is not None:
        return Role.DATE
    # A spreadsheet's serial numbers and Unix times are known by their name.
    if _DATE_NAME.fullmatch(key) and _as_numbers(table, name).min() > _EARLIEST_SERIAL_DAY:
        return Role.DATE
    times = durations_in(table, name, options)
    if (
        times is not None
        and times.dropna().str.fullmatch(CLOCK).all()
        and not _DURATION_NAME.search(key)
    ):
        raise _question(name, "could hold times of day or durations", "a number of seconds")
    return None


def _as_numbers(table: Table, name: str) -> pd.Series:
    return pd.to_numeric(table.text(name, ()).str.replace(",", "."), errors="coerce")


def role_by_name(table: Table, name: str, options: ReadOptions) -> Role | None:
    if name not in table.roles and _is_named_id(table, name):
        return Role.ID
    return table.roles.get(name)


def _is_named_id(table: Table, name: str) -> bool:
    """By its name and its values together: a column "index" of fractions is a measurement."""
    key = "id" if name == table.saved_index else snake_case(name)
    if not any(
        pattern.fullmatch(key) for pattern in (_ROW_ID_NAME, _OTHER_ID_NAME, _POSSIBLE_ID_NAME)
    ):
        return False
    # The ids in a test file may start again.
    cells = table.text(name, (), GAPS_AMONG_NUMBERS).iloc[table.test_start :]
    numbers = _as_numbers(table, name).iloc[table.test_start :]
    has_fractions = (numbers % 1 > 0).any()
    if _ROW_ID_NAME.fullmatch(key):
        if has_fractions:
            raise _question(name, "looks like an id by its header, but holds fractions")
        return bool(cells.count())
    if _OTHER_ID_NAME.fullmatch(key):
        return not has_fractions and 2 * cells.nunique() > len(cells)
    if has_fractions or cells.nunique() < len(cells):
        return False
    if numbers.isna().all() or _counts_up(numbers.sort_values()):
        return True
    raise _question(name, "could be an id, as no value occurs twice")


def _counts_up(numbers: pd.Series) -> bool:
    return bool(numbers.iloc[0] % 1 == 0 and (np.diff(numbers) == 1).all())


def counts_rows(table: Table, column: pd.Series) -> bool:
    """Whether it counts up by one. As the first column of a file without names, in any order."""
    parts = [
        part
        for part in (column.iloc[: table.test_start], column.iloc[table.test_start :])
        if len(part)
    ]
    if is_text(column) or len(column) < _FEWEST_ROWS or not np.isfinite(column).all():
        return False
    if all(map(_counts_up, parts)):
        return True
    if table.has_names or column.name != table.cells.columns[0] or (column % 1).any():
        return False
    if _counts_up(column.sort_values()):
        return True
    if all((np.diff(part) > 0).all() for part in parts):
        raise _question(column.name, "could be an id, as it holds whole numbers that only grow")
    return False


def refuse_leaks(dataset: Dataset, kept: Collection[str], test_start: int) -> None:
    """Stop at a feature that is the label in disguise. A measurement may part the classes."""
    X, y = dataset.X, dataset.y
    if len(y) < _FEWEST_ROWS:
        return
    class_changes = np.flatnonzero(np.diff(y[test_start:]))
    for at, name in enumerate(dataset.feature_names):
        if name in kept:
            continue
        if at in dataset.categorical or pd.Series(X[:100, at]).nunique() <= 2:
            codes, values = pd.factorize(X[:, at])
            # Where most categories have one row, they part the classes by chance.
            is_few = 2 * len(values) <= len(y) if at in dataset.categorical else len(values) == 2
            if is_few and not np.isin(codes[y], codes[~y]).any():
                raise _question(
                    name, "gives the label exactly, so it may be the label under another name"
                )
        if len(class_changes) == 1:
            column, last = pd.Series(X[test_start:, at]).dropna(), class_changes[0]
            if (
                column.is_monotonic_increasing
                and column.loc[:last].max() < column.loc[last + 1 :].min()
            ):
                raise _question(
                    name,
                    "only grows down a file that is sorted by class, so it gives the label away",
                )
