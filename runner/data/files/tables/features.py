"""From a table to a dataset."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from runner.arrays import Floats
from runner.config.reading import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files.arrays import category_codes, checked, without_missing
from runner.data.files.labels import INLIER_WORDS, OUTLIER_WORDS, Label
from runner.data.files.messages import listed, option, shortened
from runner.data.files.names import is_label_name
from runner.data.files.tables import roles
from runner.data.files.tables.frames import LARGEST_EXACT_INTEGER
from runner.data.files.tables.numbers import typed_columns
from runner.data.files.tables.table import Role, Table, is_text
from runner.data.files.tables.times import as_dates, in_seconds
from runner.data.files.tables.words import numbered_words
from runner.errors import UserError

_BLOCK_ROWS = 4096  # few enough to stay in the processor's cache while their columns are filled
_FLAGS = dict.fromkeys(OUTLIER_WORDS, 1.0) | dict.fromkeys(INLIER_WORDS, 0.0)


def labelled_dataset(
    table: Table, name: str, options: ReadOptions, set_aside: Sequence[str]
) -> Dataset:
    column = roles.label_column(table, options)
    label = roles.read_label(table, column, options)
    aside = dict(zip(set_aside, roles.columns_named(table, set_aside, "column"), strict=True))
    dataset = _dataset(table, label, name, options, [column, *aside.values()])
    values = {typed: _set_aside(table, other, options) for typed, other in aside.items()}
    dataset = checked(replace(dataset, set_aside=values), table.place)
    roles.refuse_leaks(dataset, roles.columns_named(table, options.keep, "keep"), table.test_start)
    return dataset


def dataset_with_label(table: Table, label: Label, name: str, options: ReadOptions) -> Dataset:
    """For a label that comes apart from the table, and must not be in it as well."""
    settled = roles.columns_named(table, options.drop, "drop")
    settled += roles.columns_named(table, options.keep, "keep")
    for column in table.cells:
        if is_label_name(column) and column not in settled:
            cells = table.text(column, ())
            if cells.nunique() == 2 and cells[label.y].nunique() == cells[~label.y].nunique() == 1:
                raise UserError(f"X holds the label, as its column '{column}'. Leave it out.")
    return checked(_dataset(table, label, name, options, []), table.place)


def _dataset(
    table: Table, label: Label, name: str, options: ReadOptions, taken: Sequence[str]
) -> Dataset:
    """Its features are the columns that are neither `taken` nor dropped."""
    stated = roles.columns_named(table, options.categorical, "categorical")
    kept = roles.columns_named(table, options.keep, "keep") + stated
    names, left_out = _sorted_out(table, taken, kept, options, roles.role_of)
    categorical = table.categorical.union(stated)
    typed = _typed_features(table, names, categorical, options)
    features: dict[str, Floats] = {}
    encoded, remarks = [], []
    for column, cells in typed.items():
        is_encoded = column in categorical
        is_open_to_rules = column in table.cells and column not in kept
        if is_text(cells):
            values, is_encoded, notes = numbered_words(cells, as_spelled=is_encoded)
            remarks += notes
        elif is_open_to_rules and roles.counts_rows(table, cells):
            left_out[column] = Role.ID
            continue
        else:
            values = cells.to_numpy()
            if is_encoded:
                values = category_codes(values, values)
            elif is_open_to_rules and _merges_codes(table, cells):
                raise UserError(
                    f"the column '{column}' holds whole numbers too long to tell apart as "
                    f"measurements. Give {option('categorical', column)} if they are codes, "
                    f"{option('drop', column)}, or {option('keep', column)} to round them."
                )
        if is_encoded:
            encoded.append(len(features))
        features[column] = values
    rows = len(label.y)
    return Dataset(
        name,
        _side_by_side(list(features.values()), rows),
        label.y,
        tuple(features),
        tuple(encoded),
        is_test=np.arange(rows) >= table.test_start if table.test_start else None,
        label=label.meaning,
        notes=(*table.notes, *_notes(left_out), *remarks),
    )


def _side_by_side(columns: list[Floats], rows: int) -> Floats:
    X = np.empty((rows, len(columns)))
    for start in range(0, rows, _BLOCK_ROWS):
        for at, column in enumerate(columns):
            X[start : start + _BLOCK_ROWS, at] = column[start : start + _BLOCK_ROWS]
    return X


def _sorted_out(
    table: Table,
    taken: Sequence[str],
    kept: Sequence[str],
    options: ReadOptions,
    rule: Callable[[Table, str, ReadOptions], Role | None],
) -> tuple[list[str], dict[str, Role]]:
    """The columns that remain, and those that `drop=` or the rule leaves out."""
    dropped = roles.columns_named(table, options.drop, "drop")
    names = [name for name in table.cells if name not in taken]
    left_out = {name: Role.DROPPED for name in names if name in dropped}
    for name in names:
        if name not in dropped and name not in kept and (role := rule(table, name, options)):
            left_out[name] = role
    return [name for name in names if name not in left_out], left_out


def _notes(left_out: Mapping[str, Role]) -> list[str]:
    by_role = {role: [name for name in left_out if left_out[name] is role] for role in Role}
    return [f"{role.value}: {listed(names)}" for role, names in by_role.items() if names]


def _typed_features(
    table: Table, names: list[str], categorical: Collection[str], options: ReadOptions
) -> dict[str, pd.Series]:
    """Each feature as floats or as text. Durations, and dates that are kept, become seconds."""
    special = {}
    for name in names:
        if table.cells[name].dtype == object:
            special[name] = _list_items(table, name, options)
        elif name not in categorical and (seconds := in_seconds(table, name, options)) is not None:
            special[name] = {name: seconds}
    plain = typed_columns(
        table, [name for name in names if name not in special], options, categorical
    )
    typed: dict[str, pd.Series] = {}
    for name in names:
        typed |= special[name] if name in special else {name: plain[name]}
    return typed


def _list_items(table: Table, name: str, options: ReadOptions) -> dict[str, pd.Series]:
    """A column of lists, such as an embedding, gives a feature for each position."""
    column = table.cells[name]
    lengths = column.dropna().map(np.size)
    if lengths.nunique() > 1:
        raise UserError(
            f"the lists in '{name}' have from {lengths.min()} to {lengths.max()} numbers, but "
            f"every row needs the same features. Make them alike, or give {option('drop', name)}."
        )
    items = np.full((len(column), lengths.iloc[0]), np.nan)
    items[column.notna()] = [np.asarray(cell, dtype=np.float64).ravel() for cell in column.dropna()]
    items = without_missing(items, options)
    return {f"{name}[{at}]": pd.Series(values) for at, values in enumerate(items.T)}


def _merges_codes(table: Table, column: pd.Series) -> bool:
    """Whether different whole numbers have become the same float."""
    is_large = np.abs(column.to_numpy()) >= LARGEST_EXACT_INTEGER
    if not is_large.any():
        return False
    cells = table.text(column.name, ())[is_large]
    return bool(
        cells.str.fullmatch(r"-?\d+").all() and cells.nunique() > column[is_large].nunique()
    )


def _set_aside(table: Table, name: str, options: ReadOptions) -> NDArray[Any]:
    """Dates, floats or text: the first of these that keeps different cells different."""
    cells = table.text(name, options.missing)
    if (dates := as_dates(cells)) is not None:
        return np.array(dates)
    if not cells.str.match(r"0\d+$").any():  # 007 and 7 may be two patients
        with suppress(UserError):
            column = _typed_features(table, [name], (), options)[name]
            if not is_text(column) and not _merges_codes(table, column):
                return np.array(column)
    return np.array(cells.fillna(""), dtype=object)


def scores_dataset(table: Table, name: str, options: ReadOptions) -> Dataset:
    """A dataset with a column of X for each method whose scores the table holds."""
    label_column = roles.label_column(table, options)
    label = roles.read_label(table, label_column, options)
    kept = roles.columns_named(table, options.keep, "keep")
    # Only a name marks an id here, because a column of ranks also counts from 1.
    methods, left_out = _sorted_out(table, [label_column], kept, options, roles.role_by_name)
    if not methods:
        raise UserError("it has no column of scores beside the label.")
    columns = typed_columns(table, methods, options)
    X = np.column_stack([_scores(table, columns[method]) for method in methods])
    notes = (*table.notes, *_notes(left_out))
    return Dataset(name, X, label.y, tuple(methods), label=label.meaning, notes=notes)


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
