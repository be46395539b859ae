"""Find the columns that are not features: the label, row ids and dates.

A column is dropped unasked only where that is certain. In doubt it stays, or the user is asked.
"""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from runner.arrays import Flags
from runner.data.dataset import ColumnKind
from runner.data.files.labels import (
    GAPS,
    INLIER_WORDS,
    MOST_CLASSES,
    NEEDS_LABELS,
    OUTLIER_WORDS,
    LabelColumn,
    NoLabels,
    label_key,
)
from runner.data.files.leaks import FEWEST_ROWS
from runner.data.files.names import (
    drop_or_keep,
    find_name,
    is_label_name,
    listed,
    option,
    snake_case,
)
from runner.data.files.tabular.cells import (
    CLOCK,
    DATE,
    GAPS_AMONG_NUMBERS,
    LARGEST_EXACT_INTEGER,
    PADDING,
    DropReason,
    RawTable,
    is_text,
    plain_floats,
)
from runner.errors import UserError

_ROW_ID_NAME = re.compile(r"id|row_?(id|names?|num|number|no|index)|unnamed_0(_\d)?|#|u?uid|guid")
_OTHER_ID_NAME = re.compile(r".+_(id|uuid)|identifier")
_POSSIBLE_ID_NAME = re.compile(r"(.+_)?(no|nr)|id_\D.*|index|idx|level_0|row|key|sno|obs")
_ID_NAMES = (_ROW_ID_NAME, _OTHER_ID_NAME, _POSSIBLE_ID_NAME)
_DATE_NAME = re.compile(r"(.+_)?((?<!to_)date|date_?time|time_?stamp)")
_TIME_NAME = re.compile(r"(.+_)?(ts|time|epoch|unix|unixtime|at|created|updated)(_(utc|[mun]?s))?")
_DURATION_NAME = re.compile(r"duration|elapsed")
_EARLIEST_SERIAL_DAY = 20_000  # in 1954
_UNIX_SECONDS = (0.9e9, 2.2e9)  # from 1998 to 2039


def label_column(table: RawTable, name: str) -> LabelColumn:
    cells = table.text(name) if table.cells[name].dtype == object else table.cells[name]
    codes, distinct = cells.factorize(use_na_sentinel=False)
    values = ["" if pd.isna(value) else str(value).strip(PADDING) for value in distinct]
    gaps = frozenset([""]) if name in table.literal else GAPS
    return LabelColumn(name, values, codes, table.place, gaps)


def label_name(table: RawTable) -> str:
    if table.options.label is not None:
        return find_name(table.options.label, list(table.cells), "label")
    candidates = _label_candidates(table)
    if len(candidates) > 1:
        candidates = [name for name in candidates if not _is_measurement(table, name)]
    if len(candidates) > 1:
        first, *others = candidates
        raise UserError(
            f"more than one column could be the label: {listed(candidates)}. Name it, and drop "
            f"any that gives it away, as in {option('label', first)} {option('drop', *others)}."
        )
    if candidates:
        return candidates[0]
    raise NoLabels(
        "no column is named like a label (label, class, outlier, anomaly, target, y). "
        f"{NEEDS_LABELS} Give their file with label_file=, or name their column with label=; the "
        f"columns are {listed(list(table.cells), 30)}."
    )


def _label_candidates(table: RawTable) -> list[str]:
    """List the columns that the format, their name or else their place makes a label."""
    names: list[str] = [name for name in table.cells if name not in table.named_by["drop"]]
    candidates = [name for name in names if table.drop_reasons.get(name) is DropReason.OUTPUT]
    candidates = candidates or [name for name in names if is_label_name(name)]
    if table.ends_with_label or not table.has_names or table.cells.shape[1] == 1:
        candidates = candidates or names[-1:]
    return [name for name in candidates if name not in table.named_by["keep"]]


def unused_labels(table: RawTable) -> list[str]:
    """Find the labels in a table that is scored without them, as they must not be features."""
    if table.options.label is not None:
        return [label_name(table)]
    labels = []
    for name in _label_candidates(table):
        if _is_named_by_option(table, name) or _is_measurement(table, name):
            continue
        values = set(map(label_key, table.text(name).dropna().unique()))
        if is_label_name(name) and values <= OUTLIER_WORDS | INLIER_WORDS:
            labels.append(name)
        elif is_label_name(name) or len(values) == 2:
            raise drop_or_keep(name, "could be a label, which must not guide the scores")
    return labels


def is_named_like_id(table: RawTable, name: str) -> bool:
    key = "id" if name == table.saved_index else snake_case(name)
    return any(pattern.fullmatch(key) for pattern in _ID_NAMES)


def _is_measurement(table: RawTable, name: str) -> bool:
    """Tell a measurement, such as a coordinate called y, from a label."""
    distinct = table.text(name).drop_duplicates()
    return len(distinct) > MOST_CLASSES or distinct.str.contains(r"\d[.,]\d*[1-9]").sum() > 2


def refuse_second_label(table: RawTable, name: str) -> None:
    """Refuse a column that is named like a label, where the labels come from another file."""
    is_settled = _is_named_by_option(table, name)
    is_named = is_label_name(name) or table.drop_reasons.get(name) is DropReason.OUTPUT
    if is_named and not is_settled and not _is_measurement(table, name):
        raise drop_or_keep(name, "looks like a label, though label_file= gives the labels")


def _is_named_by_option(table: RawTable, name: str) -> bool:
    return any(name in names for names in table.named_by.values())


def drop_reason_by_name(table: RawTable, name: str) -> DropReason | None:
    """Return why the options, the format or the name drop a column, or None."""
    if name in table.named_by["drop"]:
        return DropReason.DROPPED
    if table.is_forced_feature(name) or table.cells[name].dtype == object:
        return None
    if name in table.drop_reasons:
        return table.drop_reasons[name]
    return DropReason.ID if _is_id_by_name(table, name) else None


def _is_id_by_name(table: RawTable, name: str) -> bool:
    """Tell whether a column is named like an id and its values agree, as fractions would not."""
    if not is_named_like_id(table, name):
        return False
    key = "id" if name == table.saved_index else snake_case(name)
    # The ids in a test file may start again.
    cells = table.text(name, GAPS_AMONG_NUMBERS).iloc[table.test_start :]
    # Parsing is slow, and few cells can be fractions.
    has_fractions = (_numbers(cells[cells.str.contains("[.,]|[eE]-")]) % 1 > 0).any()
    if _ROW_ID_NAME.fullmatch(key):
        if has_fractions:
            raise drop_or_keep(name, "looks like an id by its header, but holds fractions")
        return bool(cells.count())
    if _OTHER_ID_NAME.fullmatch(key):
        return not has_fractions and 2 * cells.nunique() > len(cells)
    if has_fractions or cells.nunique() < len(cells):
        return False
    if (numbers := _numbers(cells)).isna().all() or _counts_up(numbers.sort_values()):
        return True
    raise drop_or_keep(name, "could be an id, as no value occurs twice")


def _numbers(cells: pd.Series) -> pd.Series:
    """Parse the cells that are numbers. Unlike floats, whole numbers stay exact."""
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce")


def drop_reason_by_cells(table: RawTable, kind: ColumnKind, cells: pd.Series) -> DropReason | None:
    name, key = cells.name, snake_case(cells.name)
    if table.is_forced_feature(name) or kind is ColumnKind.WORDS:
        return None
    if kind is ColumnKind.DURATIONS:
        if cells.str.fullmatch(CLOCK, na=True).all() and not _DURATION_NAME.search(key):
            raise drop_or_keep(name, "could hold times of day or durations", "a number of seconds")
        return None
    if is_text(cells):
        are_dates = kind is ColumnKind.DATES or cells.str.fullmatch(DATE, na=True).all()
        return DropReason.DATE if are_dates else None
    # A spreadsheet's serial numbers and Unix times are known by their name.
    if _DATE_NAME.fullmatch(key) and cells.min() > _EARLIEST_SERIAL_DAY:
        return DropReason.DATE
    if _is_row_counter(table, name, cells):
        return DropReason.ID
    if _could_be_unix_times(cells):
        if _TIME_NAME.fullmatch(key):
            return DropReason.DATE
        times = cells.iloc[table.test_start :].dropna()
        is_in_order = times.is_monotonic_increasing or times.is_monotonic_decreasing
        if is_in_order and times.nunique() >= FEWEST_ROWS:
            raise drop_or_keep(name, "could hold Unix times, by the size and order of its values")
    if merges_codes(table, cells):
        raise UserError(
            f"the column '{name}' holds whole numbers too long to tell apart as measurements. "
            f"Give {option('categorical', name)} if they are codes, {option('drop', name)}, "
            f"or {option('keep', name)} to round them."
        )
    return None


def _could_be_unix_times(numbers: pd.Series) -> bool:
    (earliest, latest), least = _UNIX_SECONDS, numbers.min()
    units = (1, 1e3, 1e6, 1e9)
    return any(earliest * unit < least and numbers.max() < latest * unit for unit in units)


def with_rows(table: RawTable, is_kept: Flags | None) -> RawTable:
    """Keep only these rows. First mark the row counters, which the holes would disguise."""
    if is_kept is None:
        return table
    ids, end = {}, np.flatnonzero(is_kept)[-1] + 1
    for name, cells in table.cells.iloc[:end].items():
        if cells.dtype != object and not _is_named_by_option(table, name):
            numbers = plain_floats(cells.str.strip(PADDING) if is_text(cells) else cells)
            with suppress(UserError):  # asked again later, of the rows that are kept
                if numbers is not None and _is_row_counter(table, name, pd.Series(numbers)):
                    ids[name] = DropReason.ID
    start = int(is_kept[: table.test_start].sum())
    return replace(
        table,
        cells=table.cells[is_kept],
        test_start=start,
        drop_reasons={**ids, **table.drop_reasons},
    )


def _counts_up(numbers: pd.Series) -> bool:
    return bool(numbers.iloc[0] % 1 == 0 and (np.diff(numbers) == 1).all())


def _is_row_counter(table: RawTable, name: str, numbers: pd.Series) -> bool:
    """Tell whether a column counts up by one; in any order, if it starts a headerless file."""
    if len(numbers) < FEWEST_ROWS or not np.isfinite(numbers.to_numpy()).all():
        return False
    start = table.test_start
    parts = [numbers.iloc[:start], numbers.iloc[start:]] if start else [numbers]
    if all(map(_counts_up, parts)):
        return True
    if table.has_names or name != table.cells.columns[0] or (numbers % 1).any():
        return False
    if _counts_up(numbers.sort_values()):
        return True
    if all((np.diff(part) > 0).all() for part in parts):
        raise drop_or_keep(name, "could be an id, as it holds whole numbers that only grow")
    return False


def merges_codes(table: RawTable, numbers: pd.Series) -> bool:
    """Tell whether different whole numbers have become the same float."""
    values = numbers.to_numpy()
    is_large = (values >= LARGEST_EXACT_INTEGER) | (values <= -LARGEST_EXACT_INTEGER)
    if not is_large.any():
        return False
    cells = table.text(numbers.name)[is_large]
    are_whole = cells.str.fullmatch(r"-?\d+").all()
    return bool(are_whole and cells.nunique() > numbers[is_large].nunique())
