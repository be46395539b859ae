"""Read further rows as a dataset's own were read: by its columns, their kinds and categories."""

from dataclasses import replace
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from runner.arrays import Floats
from runner.data.dataset import Column, ColumnKind, Dataset, Schema
from runner.data.files.labels import label_key
from runner.data.files.matrices import refuse_infinities
from runner.data.files.names import folded, listed, option, plain_value, shortened
from runner.data.files.tabular import roles
from runner.data.files.tabular.cells import DropReason, RawTable, cell_text, is_text
from runner.data.files.tabular.columns import read_column
from runner.data.files.tabular.features import as_feature, column_stack, list_features
from runner.errors import UserError
from runner.wording import counted

_TRUTH = {"true": 1.0, "false": 0.0}
_EXACT_DIGITS = 15  # longer codes would merge as floats
_FEWEST_ROWS, _BY_CHANCE = 5, 0.001  # from which, and below which, an empty column counts as lost
_SECONDS = {ColumnKind.NUMBERS, ColumnKind.DURATIONS}  # a typed file holds durations as numbers


class NewRows(NamedTuple):
    X: Floats  # as in the dataset; an unseen category has a code that the dataset lacks
    cells: pd.DataFrame  # of the columns of categories, as written
    ids: pd.DataFrame
    notes: tuple[str, ...]


def rows_like(dataset: Dataset, table: RawTable) -> NewRows:
    columns = list(dict.fromkeys(dataset.feature_columns))
    table = _with_known_names(table, dataset, needed := [column.name for column in columns])
    features: dict[str, Floats] = {}
    with_unseen = []
    for column in columns:
        if column.kind is ColumnKind.LISTS:
            features |= _items(table, column, dataset)
        elif column.categories:
            features[column.name] = codes = _codes(table, column)
            if unseen := int((codes == len(column.categories)).sum()):
                with_unseen.append(f"{column.name} ({counted(unseen, 'row')})")
        else:
            features[column.name] = _numbers(table, column)
    X = column_stack([features[name] for name in dataset.feature_names], len(table.cells))
    refuse_infinities(X, dataset.feature_names, table.place)
    empty = [name for name, values in features.items() if np.isnan(values).all()]
    _refuse_lost_columns(empty, len(X), dataset.schema)

    ids = [name for name in _id_columns(table, dataset) if name not in needed]
    notes = [f"categories unseen in training: {listed(with_unseen)}"] if with_unseen else []
    notes += [f"empty in every row: {listed(empty)}"] if empty else []
    cells = table.cells[[column.name for column in columns if column.categories]]
    return NewRows(X, cells, table.cells[ids].reset_index(drop=True), (*table.notes, *notes))


def _refuse_lost_columns(empty: list[str], rows: int, schema: Schema) -> None:
    """Refuse the empty columns that chance cannot explain, by their share of gaps in training."""
    lost = [name for name in empty if schema.gap_shares.get(name, 0) ** rows < _BY_CHANCE]
    if lost and rows >= _FEWEST_ROWS:
        raise UserError(
            f"it has no value in {counted(len(lost), 'column')} that the detector was fitted on: "
            f"{listed(lost, 30)}. Fill that in, or fit with {option('drop', *lost)}."
        )


def _id_columns(table: RawTable, dataset: Dataset) -> list[str]:
    return [
        name
        for name in table.cells
        if name in dataset.schema.ids
        or table.drop_reasons.get(name) is DropReason.ID
        or roles.is_named_like_id(table, name)
    ]


def _with_known_names(table: RawTable, dataset: Dataset, needed: list[str]) -> RawTable:
    """Name the columns as the dataset does: by their names in any case, or else by position."""
    schema, own = dataset.schema, list(table.cells)
    # A header of 0, 1, 2 counts as none, yet the same columns may come back as 2, 0, 1.
    has_same_numbers = all(name.isdecimal() and name in own for name in needed)
    named = (schema.has_names, table.has_names)
    if all(named) or (any(named) and has_same_numbers):
        known = {folded(name): name for name in [*schema.ids, *needed] if name not in own}
        names = [name if name in needed else known.get(folded(name), name) for name in own]
        if absent := [name for name in needed if name not in names]:
            hint = "" if dataset.label else " If the training data has a label, give label=."
            raise UserError(
                f"it lacks {counted(len(absent), 'column')} that the detector was fitted on: "
                f"{listed(absent, 30)}. Its columns are {listed(own, 30)}.{hint}"
            )
        for name in needed:
            if names.count(name) > 1 or (f"{name} (2)" in own and f"{name} (2)" not in needed):
                raise UserError(f"it has more than one column called '{name}'. Rename one.")
    else:
        is_named = table.has_names or table.drop_reasons  # if only in a DataFrame's index
        ids = _id_columns(table, dataset) if is_named else []
        width = len(own) - len(ids)
        orders = [[n for n in order if not (ids and n in schema.ids)] for order in schema.orders]
        if not (order := next(([*each] for each in [*orders, needed] if len(each) == width), [])):
            raise UserError(
                f"it has {counted(width, 'column')}, and the detector was fitted on "
                f"{len(needed)}. Columns without names are matched by position."
            )
        id_names = {name: f"{name} id" if name in order else name for name in ids}
        names = [id_names.get(name) or order.pop(0) for name in own]
    return replace(table, cells=table.cells.set_axis(names, axis="columns"))


def _numbers(table: RawTable, column: Column) -> Floats:
    name = column.name
    found, cells = read_column(table, name, column)
    if not is_text(cells) and cells.isna().all():
        return np.asarray(cells)
    if found.kind is ColumnKind.WORDS and column.kind is ColumnKind.NUMBERS:
        truth = cells.str.lower().map(_TRUTH)
        if truth.count() == cells.count():
            return np.asarray(truth, dtype=np.float64)
    if found.kind is not column.kind and {found.kind, column.kind} != _SECONDS:
        is_number = pd.to_numeric(cells, errors="coerce").notna() & is_text(cells)
        cell = cells[~is_number].dropna().iloc[0]
        raise UserError(
            f"{table.place((cells == cell).argmax())} has '{shortened(str(cell))}' in '{name}', "
            f"which held {column.kind.value} in training. Correct it, or give "
            f"{option('missing', shortened(str(cell)))} if it means no value."
        )
    # A bare 5 is $5, but a bare 0.05 may be 5%.
    if len(units := {found.unit, column.unit}) > 1 and ("" not in units or "%" in units):
        raise UserError(
            f"the column '{name}' is in {found.unit or 'no unit'}, and was in "
            f"{column.unit or 'no unit'} in training. Write both alike."
        )
    return as_feature(found, cells)[0]


def _codes(table: RawTable, column: Column) -> Floats:
    """Code the categories as in training. All the unseen ones share the next code."""
    exact = {cell_text(value): code for code, value in enumerate(column.categories)}
    keys = pd.Series(exact).rename(_loose_key)
    loose = dict(keys[~keys.index.duplicated(keep=False)])
    gaps = set(map(label_key, table.options.missing))

    def code_of(cell: str) -> float:
        if (text := normalize("NFC", cell)) in exact:
            return exact[text]
        return np.nan if label_key(text) in gaps else loose.get(_loose_key(text), len(exact))

    cells = table.cells[column.name]
    positions, distinct = (table.text(column.name) if cells.dtype == object else cells).factorize()
    texts = replace(table, cells=pd.DataFrame({column.name: distinct})).text(column.name)
    codes: Floats = np.append(texts.map(code_of, na_action="ignore").to_numpy(float), np.nan)
    return np.asarray(codes[positions])  # a gap's position is -1, which picks the NaN at the end


def _loose_key(text: str) -> str:
    """Return a key that survives a change of format: WEB is web, 07 is 7.0, and true is 1."""
    key = plain_value(text) if len(text) > _EXACT_DIGITS else label_key(text)
    return cell_text(_TRUTH.get(key, key))


def _items(table: RawTable, column: Column, dataset: Dataset) -> dict[str, Floats]:
    length = sum(each is column for each in dataset.schema.columns.values())
    has_lists = table.cells[column.name].dtype == object
    if len(items := list_features(table, column.name) if has_lists else {}) != length:
        raise UserError(f"the column '{column.name}' held lists of {length} numbers in training.")
    return items
