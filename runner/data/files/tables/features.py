"""From a table to a dataset."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from runner.arrays import Flags, Floats
from runner.config.reading import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files.matrix import category_codes, checked
from runner.data.files.messages import listed
from runner.data.files.names import find_name, is_label_name
from runner.data.files.tables import roles
from runner.data.files.tables.categories import numbered_words
from runner.data.files.tables.columns import is_text, typed_columns, with_gaps
from runner.data.files.tables.table import Table
from runner.errors import UserError


def labelled_dataset(
    table: Table, name: str, options: ReadOptions, set_aside: Sequence[str] = ()
) -> Dataset:
    column = roles.label_column(table, options)
    y, label = roles.outlier_flags(table, column, options)
    return _dataset(table, column, y, label, name, options, set_aside)


def unlabelled_dataset(
    table: Table, y: Flags, label: str, name: str, options: ReadOptions
) -> Dataset:
    """For labels that come apart from the table, and must not be in it as well."""
    dropped = roles.dropped_columns(table, options)
    for column in table.cells:
        if is_label_name(column) and column not in dropped:
            cells = table.cells[column]
            if cells.nunique() == 2 and cells[y].nunique() == cells[~y].nunique() == 1:
                raise UserError(f"X holds the label, as its column '{column}'. Leave it out.")
    return _dataset(table, None, y, label, name, options)


def _dataset(
    table: Table,
    label_column: str | None,
    y: Flags,
    label: str,
    name: str,
    options: ReadOptions,
    set_aside: Sequence[str] = (),
) -> Dataset:
    names = list(table.cells)
    dropped = [other for other in roles.dropped_columns(table, options) if other != label_column]
    stated = {find_name(typed, names, "categorical") for typed in options.categorical}
    categorical = stated | table.categorical
    kept = [column for column in names if column != label_column and column not in dropped]
    aside = {typed: find_name(typed, names, "column") for typed in set_aside}
    kept = [column for column in kept if column not in aside.values()]
    open_to_rules = [column for column in kept if column not in stated]

    ids = [column for column in open_to_rules if roles.is_named_id(table, column)]
    dates = [
        column for column in open_to_rules if column not in ids and roles.is_date(table, column)
    ]
    kept = [column for column in kept if column not in ids + dates]
    columns = typed_columns(table, kept, options, categorical)
    ids += [
        column
        for column in kept
        if column not in stated
        and roles.is_running_number(
            columns[column], leads_unnamed=not table.has_names and column == names[0]
        )
    ]
    kept = [column for column in kept if column not in ids]

    reasons = {"dropped": dropped, "dropped as row ids": ids, "dropped as dates or times": dates}
    notes = [f"{reason}: {listed(which)}" for reason, which in reasons.items() if which]
    X = np.empty((len(y), len(kept)))
    encoded = []
    for at, column in enumerate(kept):
        X[:, at], is_encoded, remarks = _feature(columns[column], column in categorical)
        notes += remarks
        if is_encoded:
            encoded.append(at)
    dataset = Dataset(
        name,
        X,
        y,
        tuple(kept),
        tuple(encoded),
        label=label,
        notes=(*table.notes, *notes),
        is_test=None if table.test_start is None else np.arange(len(y)) >= table.test_start,
        set_aside={typed: _values(table, column, options) for typed, column in aside.items()},
    )
    return checked(dataset, table.place)


def _feature(column: pd.Series, is_categorical: bool) -> tuple[Floats, bool, list[str]]:
    """A column's values, whether they are codes of categories, and notes on how it was read."""
    if is_text(column):
        return numbered_words(column, as_spelled=is_categorical)
    values = column.to_numpy()
    return (category_codes(values) if is_categorical else values), is_categorical, []


def _values(table: Table, name: str, options: ReadOptions) -> NDArray[Any]:
    column = table.cells[name]
    if not is_text(column):
        return np.array(column)
    column = with_gaps(column, options)
    if column.dropna().str.fullmatch(r"-?\d{1,15}(\.\d+)?").all():
        return np.array(column, dtype=np.float64)
    try:
        return np.array(pd.to_datetime(column, format="ISO8601", utc=True).dt.tz_localize(None))
    except ValueError:
        return np.array(column.fillna(""), dtype=object)
