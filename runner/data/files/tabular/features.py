"""Make a dataset of a raw table."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from runner.arrays import Floats
from runner.data.dataset import Column, ColumnKind, Dataset, Schema
from runner.data.files.labels import (
    INLIER_WORDS,
    NEEDS_LABELS,
    OUTLIER_WORDS,
    LabelColumn,
    NoLabels,
    read_labels,
)
from runner.data.files.leaks import label_leaks
from runner.data.files.matrices import category_codes, checked, with_missing_as_nan
from runner.data.files.names import find_name, folded, is_label_name, listed, option, shortened
from runner.data.files.tabular import columns, roles
from runner.data.files.tabular.cells import DropReason, RawTable, as_text, is_text
from runner.data.files.tabular.columns import read_column
from runner.errors import UserError

_MOST_PROBLEMS = 20
_BLOCK_ROWS = 4096  # few enough to stay in the processor's cache while their columns are filled
_FLAGS = dict.fromkeys(OUTLIER_WORDS, 1.0) | dict.fromkeys(INLIER_WORDS, 0.0)


def labelled_dataset(
    table: RawTable, name: str, set_aside: Sequence[str], labels: LabelColumn | None
) -> Dataset:
    """Make a dataset of a table, with its own label column or with `labels` from another file."""
    if table.cells.shape[1] == 1 and not (labels or table.options.label):
        raise NoLabels(f"it has only one column. {NEEDS_LABELS} Give their file with label_file=.")
    problems: list[UserError] = []
    rows, taken, values, notes = len(table.cells), set(), {}, []
    # Stands in if the label cannot be read, so that the columns' problems are found as well.
    dataset = Dataset.unlabelled(name, rows)
    with _collecting(problems):
        taken = set() if labels else {roles.label_name(table)}
        label = labels or roles.label_column(table, *taken)
        dataset = read_labels(label, name, table.options, rows, table.test_start)
    table = roles.with_rows(table, dataset.is_kept)
    for typed in set_aside:
        with _collecting(problems):
            taken.add(column := find_name(typed, list(table.cells), "column"))
            values[typed], remarks = _set_aside(table, column, is_prose=typed in table.options.text)
            notes += remarks
    for column in table.cells if labels else ():
        with _collecting(problems):
            roles.refuse_second_label(table, column)
    dataset = _with_features(dataset, table, taken, problems)
    dataset = replace(dataset, set_aside=values, notes=(*dataset.notes, *notes))
    if dataset.feature_names or not problems:
        with _collecting(problems):
            dataset = checked(dataset, table.place)
    with _collecting(problems):
        problems.extend(label_leaks(dataset, table.named_by["keep"]))
    _refuse(problems)
    return dataset


@contextmanager
def _collecting(problems: list[UserError]) -> Iterator[None]:
    """Add a UserError to `problems`, so that one refusal can name them all."""
    try:
        yield
    except UserError as error:
        problems.append(error)


def _refuse(problems: list[UserError]) -> None:
    messages = list(dict.fromkeys(map(str, problems)))
    if len(messages) > 1:
        parts = [f"({at}) {text}" for at, text in enumerate(messages[:_MOST_PROBLEMS], 1)]
        first = f" The first {_MOST_PROBLEMS} follow." if messages[_MOST_PROBLEMS:] else ""
        raise type(problems[0])(
            f"it has {len(messages):,} problems.{first} {' '.join(parts)} "
            "To give an option several values, write a list, as in drop=[a,b]."
        )
    if messages:
        raise problems[0]


def joined_tables(train: RawTable, test: RawTable) -> RawTable:
    """Join a training and a test table by column name. The first may lack the label column."""
    train = _with_label_column(train, test)
    if train.has_names != test.has_names:
        raise UserError("only one of them has a header. Give both the same header, or none.")
    spelling = {folded(name): name for name in train.cells if name not in test.cells}
    cells = test.cells.rename(columns=lambda name: spelling.get(folded(name), name))
    reasons = {**test.drop_reasons, **train.drop_reasons}
    spare = {*reasons, train.saved_index, test.saved_index}  # which one file alone may have
    for which, own, other in (("test", cells, train.cells), ("training", train.cells, cells)):
        if absent := [name for name in other if name not in own and name not in spare]:
            raise UserError(f"the {which} file lacks the columns {listed(absent)}. Add them.")
    if cells.columns.has_duplicates:
        raise UserError("their columns differ. Give both the same.")
    columns = {}
    for name in train.cells.columns.intersection(cells.columns):
        pair = [train.cells[name], cells[name]]
        columns[name] = pd.concat(pair if pair[0].dtype == pair[1].dtype else map(as_text, pair))
    return replace(
        train,
        cells=pd.DataFrame(columns),
        separator=";" if test.separator == ";" else train.separator,
        drop_reasons=reasons,
        categorical=train.categorical | test.categorical,
        literal=train.literal & test.literal,
        notes=(*train.notes, *(f"test file: {note}" for note in test.notes)),
        test_start=len(train.cells),
    )


def _with_label_column(train: RawTable, test: RawTable) -> RawTable:
    """Add a blank label column to a training table that lacks the test table's."""
    # Without a header, a shorter row does not show that the missing column is the label.
    if test.options.label_file or not (test.has_names or test.options.label is not None):
        return train
    try:
        label, names = roles.label_name(test), set(map(folded, train.cells))
    except UserError:  # raised again when the joined table's label is read
        return train
    is_shorter = len(names) + 1 == test.cells.shape[1]
    if (folded(label) in names) if train.has_names else not is_shorter:
        return train
    cells = train.cells.copy(deep=False)
    at = min(test.cells.columns.get_loc(label), cells.shape[1])
    cells.insert(at, label, "", allow_duplicates=True)
    cells = cells if train.has_names else cells.set_axis(test.cells.columns, axis=1)
    return replace(train, cells=cells)


def labels_from_file(table: RawTable, rows: RawTable | None) -> LabelColumn:
    """Take the label column of a label file. Other shared columns must agree with the `rows`."""
    name = roles.label_name(table)
    if rows and rows.has_names and table.has_names and len(rows.cells) == len(table.cells):
        for shared in table.cells.columns.intersection(rows.cells.columns).difference([name]):
            differs = table.text(shared).fillna("").array != rows.text(shared).fillna("").array
            if differs.any() and not shared.startswith("column "):
                raise UserError(
                    f"{table.place(differs.argmax())} differs from the data's row in '{shared}'. "
                    "Labels are taken row for row, so put both files in one order."
                )
    return roles.label_column(table, name)


def with_table(dataset: Dataset, table: RawTable) -> Dataset:
    """Add a table's features to a dataset of labels. The table must not hold the label too."""
    table, y = roles.with_rows(table, dataset.is_kept), dataset.y
    for column in filter(is_label_name, table.cells):
        if column not in table.named_by["drop"] | table.named_by["keep"]:
            cells = table.text(column)
            if cells.nunique() == 2 and cells[y].nunique() == cells[~y].nunique() == 1:
                raise UserError(f"X holds the label, as its column '{column}'. Leave it out.")
    dataset = _with_checked_features(dataset, table, ())
    _refuse(list(label_leaks(dataset, table.named_by["keep"])))
    return dataset


def unlabelled_dataset(table: RawTable, name: str) -> Dataset:
    """Make a dataset of a table whose labels are absent, or are not to be used."""
    dataset = Dataset.unlabelled(name, len(table.cells))
    if labels := roles.unused_labels(table):
        dataset = replace(dataset, notes=(f"dropped as labels: {listed(labels)}",))
    return _with_checked_features(dataset, table, labels)


def _with_checked_features(dataset: Dataset, table: RawTable, taken: Collection[str]) -> Dataset:
    problems: list[UserError] = []
    dataset = _with_features(dataset, table, taken, problems)
    _refuse(problems)
    return checked(dataset, table.place)


def _with_features(
    dataset: Dataset, table: RawTable, taken: Collection[str], problems: list[UserError]
) -> Dataset:
    """Add as features the columns that are not `taken`, not dropped, and have no problem."""
    features: dict[str, Floats] = {}
    read: dict[str, Column] = {}
    left_out, remarks = {}, []
    for name in (names := table.cells.columns.difference(list(taken), sort=False)):
        with _collecting(problems):
            if reason := roles.drop_reason_by_name(table, name):
                left_out[name] = reason
                continue
            if table.cells[name].dtype == object:
                features |= (items := list_features(table, name))
                read |= dict.fromkeys(items, Column(name, ColumnKind.LISTS))
                continue
            if table.is_categorical(name):
                column = Column(name, ColumnKind.CATEGORIES)
                cells = columns.read_categories(table, name)
            else:
                column, cells = read_column(table, name)
            if reason := roles.drop_reason_by_cells(table, column.kind, cells):
                left_out[name] = reason
                continue
            values, column, merged = as_feature(column, cells)
            columns.refuse_free_text(table, column, cells)
            features[name], read[name] = values, column
            remarks += merged
    ids = tuple(name for name in left_out if left_out[name] is DropReason.ID)
    orders = ((*table.cells,), (*names,))
    return replace(
        dataset,
        X=column_stack(features.values(), len(dataset.y)),
        feature_names=(*features,),
        categorical=tuple(at for at, name in enumerate(features) if read[name].categories),
        notes=(*table.notes, *_notes(left_out), *remarks, *dataset.notes),
        schema=Schema(read, ids, table.has_names, orders[:1] if table.has_names else orders),
    )


def as_feature(column: Column, cells: pd.Series) -> tuple[Floats, Column, list[str]]:
    """Return a column's cells as numbers, the column with any categories, and any notes."""
    if column.kind is ColumnKind.DATES:
        dates, form = columns.as_dates(cells, column.date_format)
        cells, column = (
            (dates - pd.Timestamp(0)).dt.total_seconds(),
            column._replace(date_format=form),
        )
    elif column.kind is ColumnKind.DURATIONS:
        cells = columns.in_seconds(cells)
    elif is_text(cells):
        return columns.encoded_words(cells, column.kind)
    values = cells.to_numpy()
    if column.kind is ColumnKind.CATEGORIES:
        return *category_codes(column.name, values, values), []
    return values, column, []


def column_stack(features: Collection[Floats], rows: int) -> Floats:
    X = np.empty((rows, len(features)))
    for start in range(0, rows, _BLOCK_ROWS):
        for at, values in enumerate(features):
            X[start : start + _BLOCK_ROWS, at] = values[start : start + _BLOCK_ROWS]
    return X


def _notes(left_out: Mapping[str, DropReason | None]) -> Iterator[str]:
    for reason in DropReason:
        if names := [name for name in left_out if left_out[name] is reason]:
            yield f"{reason.value}: {listed(names)}"


def list_features(table: RawTable, name: str) -> dict[str, Floats]:
    """Expand a column of lists, such as an embedding, into a feature for each position."""
    column = table.cells[name]
    lengths = column.dropna().map(np.size)
    if lengths.nunique() > 1:
        raise UserError(
            f"the lists in '{name}' have from {lengths.min()} to {lengths.max()} numbers, but "
            f"every row needs the same features. Make them alike, or give {option('drop', name)}."
        )
    items = np.full((len(column), lengths.iloc[0]), np.nan)
    items[column.notna()] = [np.asarray(cell, dtype=np.float64).ravel() for cell in column.dropna()]
    items = with_missing_as_nan(items, table.options)
    return {f"{name}[{at}]": values for at, values in enumerate(items.T)}


def _set_aside(table: RawTable, name: str, *, is_prose: bool) -> tuple[NDArray[Any], list[str]]:
    """Return a column as dates, floats or text, and any notes. Ambiguous values stay text."""
    text = table.text(name, frozenset()) if is_prose else table.text(name)
    with suppress(UserError):
        column, cells = read_column(table, name)
        if (kind := column.kind) is ColumnKind.DATES:
            return np.array(columns.as_dates(cells)[0]), []
        if kind is ColumnKind.DURATIONS:
            return np.array(columns.in_seconds(cells)), []
        if kind is ColumnKind.NUMBERS and not (
            roles.merges_codes(table, cells) or columns.may_be_dates_or_versions(table, text, cells)
        ):
            return np.array(cells), []
    notes: list[str] = []
    if not (is_prose or table.is_categorical(name)):
        text, notes = columns.unified_spellings(text)
    return np.array(text.fillna(""), dtype=object), notes


def scores_dataset(table: RawTable, name: str, labels: LabelColumn | None) -> Dataset:
    """Make a dataset with a column of X for each method whose scores the table holds."""
    label = labels or roles.label_column(table, roles.label_name(table))
    dataset = read_labels(label, name, table.options, len(table.cells))
    # Only its name marks a column as an id here, because a column of ranks also counts the rows.
    table = replace(table, cells=table.cells.iloc[dataset.places])
    for column in table.cells if labels else ():
        roles.refuse_second_label(table, column)
    others = [column for column in table.cells if labels or column != label.name]
    reasons = {column: roles.drop_reason_by_name(table, column) for column in others}
    methods = tuple(column for column in others if not reasons[column])
    if not methods:
        raise UserError("it has no column of scores beside the label.")
    X = np.column_stack([_scores(table, method) for method in methods])
    notes = (*table.notes, *_notes(reasons), *dataset.notes)
    return replace(dataset, X=X, feature_names=methods, notes=notes)


def _scores(table: RawTable, name: str) -> Floats:
    _, cells = read_column(table, name)
    scores = cells.str.lower().map(_FLAGS) if is_text(cells) else cells
    for at in np.flatnonzero(scores.isna() & cells.notna())[:1]:
        raise UserError(
            f"the column '{name}' holds text, not scores: {table.place(at)} has "
            f"'{shortened(cells.iloc[at])}'. Give {option('drop', name)}."
        )
    return np.asarray(scores, dtype=np.float64)
