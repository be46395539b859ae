"""Make a dataset of arrays, from memory or from files."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.arrays import Floats
from runner.config.cards import ReadOptions
from runner.data.dataset import MOST_COMMON_CATEGORIES, Column, ColumnKind, Dataset, Schema
from runner.data.files.array_files import StoredArrays
from runner.data.files.guards import check_values
from runner.data.files.labels import NEEDS_LABELS, LabelColumn, NoLabels, label_key, read_labels
from runner.data.files.leaks import label_leaks
from runner.data.files.names import find_name, folded, is_position, listed, option, unique_names
from runner.errors import UserError
from runner.wording import counted


def stacked_dataset(
    files: Sequence[StoredArrays],
    name: str,
    options: ReadOptions,
    other_labels: Callable[[int], LabelColumn | None],
) -> Dataset:
    """Stack the training and test parts. `other_labels` reads any label file for the last part."""
    parts = [part for file in files for part in file.parts]
    if len(parts) > 2:
        raise UserError("a file that has a test part of its own cannot go with test_data=.")
    check_values(sum(prod(getattr(X, "shape", ())) for X, _ in parts), "as a dense array, it")
    matrices = [as_matrix(X) for X, _ in parts]
    names, test_names = files[0].feature_names, files[-1].feature_names
    if names and test_names and names != test_names:
        raise UserError("their feature_names differ. Save both with the same, in one order.")
    (rows, width), (test_rows, test_width) = matrices[0].shape, matrices[-1].shape
    if width != test_width:
        raise UserError(f"its training part has {width} features, and its test part {test_width}.")
    if options.label_file and any(y is not None for _, y in parts):
        raise UserError("it has labels of its own. Leave label_file= out, or save X alone.")
    if not (labels := other_labels(test_rows)):
        if parts[-1][1] is None:
            raise NoLabels(
                f"{'the test part' if parts[1:] else 'it'} holds features alone. {NEEDS_LABELS} "
                "Save them beside X as y, or give their file with label_file=."
            )
        pairs = zip(matrices, parts, strict=True)
        own = [as_labels(y, len(X)) for X, (_, y) in pairs if y is not None]
        labels = label_column(np.concatenate(own))
    names = names if len(names) == width else []
    matrix = np.concatenate(matrices) if parts[1:] else matrices[0]
    options, unused = _applicable_options(options, names, labels)
    dataset = read_labels(labels, name, options, len(matrix), rows if parts[1:] else 0)
    dataset = with_matrix(dataset, matrix, options, names)
    notes = [note for file in files for note in file.notes]
    notes += [f"not in this file: {listed(unused)}"] if unused else []
    return replace(dataset, notes=(*dataset.notes, *notes))


def _applicable_options(
    options: ReadOptions, names: list[str], labels: LabelColumn
) -> tuple[ReadOptions, list[str]]:
    """Remove column names and label words that are meant for other files, and list them."""
    known = set(map(folded, names))
    unused = [
        typed
        for typed in (*options.drop, *options.categorical)
        if not (folded(typed) in known or is_position(typed.removeprefix("column")))
    ]
    if not any(map(_is_word, set(map(label_key, labels.values)) - labels.gaps)):
        unused += [typed for typed in (*options.outlier, *options.inlier) if _is_word(typed)]
    kept = {
        key: [typed for typed in getattr(options, key) if typed not in unused]
        for key in ("drop", "categorical", "outlier", "inlier")
    }
    return options.model_copy(update=kept), unused


def _is_word(label: str) -> bool:
    return label_key(label)[:1].isalpha() and label_key(label) not in ("true", "false")


def as_matrix(X: Any) -> NDArray[Any]:
    """Convert an array, nested lists or a sparse matrix to a dense matrix of rows by features."""
    if hasattr(X, "toarray"):
        check_values(prod(X.shape), "as a dense array, it")
        X = X.toarray()
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        matrix = np.asarray(X)
    except ValueError:
        raise UserError("the rows of X differ in length.") from None
    if matrix.dtype.names:
        raise UserError("X is a record array. Make a table of it with pandas.DataFrame(X).")
    if matrix.ndim not in (1, 2):
        raise UserError(f"X has the shape {matrix.shape}, but must be rows by features.")
    if not len(matrix):
        raise UserError("it has no rows.")
    check_values(matrix.size)
    return matrix.reshape(len(matrix), matrix.size // len(matrix))


def as_labels(y: Any, rows: int) -> NDArray[Any]:
    try:
        labels = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
    except ValueError:
        raise UserError("y must hold one label for each row.") from None
    if labels.size != rows or (labels.ndim > 1 and rows not in labels.shape):
        raise UserError(
            f"X has {counted(rows, 'row')}, but y has the shape {labels.shape}. "
            "X must be rows by features, and y one label for each row."
        )
    return labels.ravel()


def column_of_labels(array: Any, options: ReadOptions) -> NDArray[Any]:
    """Return the array of `label_file`, or the column of it that `label` picks."""
    matrix = as_matrix(array)
    if 1 in matrix.shape:
        return matrix.ravel()
    if options.label is None:
        raise UserError(
            f"it has {matrix.shape[1]} columns. Give the label's position, as in label=1."
        )
    names = unique_names([""] * matrix.shape[1])
    return matrix[:, names.index(find_name(options.label, names, "label"))]


def label_column(labels: NDArray[Any]) -> LabelColumn:
    if labels.dtype.kind not in "biuf":
        labels = np.array(["" if value is None else str(value) for value in labels.tolist()])
    distinct, codes = np.unique(labels, return_inverse=True)
    return LabelColumn("y", list(map(str, distinct.tolist())), codes, lambda at: f"row {at + 1}")


def with_matrix(
    dataset: Dataset, matrix: NDArray[Any], options: ReadOptions, feature_names: Sequence[str] = ()
) -> Dataset:
    """Add the matrix to a dataset of labels. Every column is a feature unless `drop=` names it."""
    if matrix.dtype.kind not in "biuf":
        raise UserError(f"X must hold real numbers, but its type is {matrix.dtype}.")
    matrix = matrix if dataset.is_kept is None else matrix[dataset.is_kept]
    names = unique_names(feature_names or [""] * matrix.shape[1])
    dropped = [find_name(typed, names, "drop") for typed in options.drop]
    categories = {find_name(typed, names, "categorical") for typed in options.categorical}
    read = {name: Column(name) for name in names}
    schema = Schema(read, has_names=bool(feature_names), orders=((*names,),))
    if dropped:
        matrix = matrix[:, [feature not in dropped for feature in names]]
        names = [feature for feature in names if feature not in dropped]
    X = with_missing_as_nan(np.array(matrix, dtype=np.float64, order="C"), options)
    categorical = tuple(at for at, feature in enumerate(names) if feature in categories)
    for at in categorical:
        # From the matrix, because large integers would merge as floats.
        X[:, at], read[names[at]] = category_codes(names[at], matrix[:, at], X[:, at])
    notes = (f"dropped: {listed(dropped)}", *dataset.notes) if dropped else dataset.notes
    dataset = replace(dataset, X=X, feature_names=(*names,), categorical=categorical, notes=notes)
    dataset = checked(replace(dataset, schema=schema), lambda at: f"row {dataset.places[at] + 1}")
    if not options.is_published:
        for leak in label_leaks(dataset, _kept(list(read), options)):
            raise leak
    return dataset


def _kept(names: list[str], options: ReadOptions) -> set[str]:
    """Find the columns that `keep=` names. It may also name those of other datasets."""
    kept = set()
    for typed in options.keep:
        with suppress(UserError):
            kept.add(find_name(typed, names, "keep"))
    return kept


def with_missing_as_nan(values: Floats, options: ReadOptions) -> Floats:
    """Replace the numbers that `missing=` names, such as -999, with NaN."""
    for word in options.missing:
        with suppress(ValueError):
            values = np.where(values == float(word), np.nan, values)
    return values


def category_codes(name: str, values: NDArray[Any], with_gaps: Floats) -> tuple[Floats, Column]:
    """Code each value by its position among the sorted values, and as NaN where `with_gaps` is."""
    present = ~np.isnan(with_gaps)
    codes = np.full(len(values), np.nan)
    distinct, codes[present] = np.unique(values[present], return_inverse=True)
    return codes, Column(name, ColumnKind.CATEGORIES, tuple(distinct.tolist()))


def refuse_infinities(X: Floats, names: Sequence[str], place: Callable[[int], str]) -> None:
    if (is_infinite := np.isinf(X)).any():
        row, column = np.argwhere(is_infinite)[0]
        raise UserError(
            f"{place(row)} has an infinite value in '{names[column]}'. Correct it, or give "
            f"missing=[inf,-inf] to treat it as a gap, or {option('drop', names[column])}."
        )


def checked(dataset: Dataset, place: Callable[[int], str]) -> Dataset:
    """Refuse infinities and drop empty columns. `place` words a row's position for messages."""
    X, names, notes = dataset.X, np.array(dataset.feature_names, dtype=object), [*dataset.notes]
    is_category = np.isin(np.arange(len(names)), dataset.categorical)
    schema = dataset.schema
    if not np.isfinite(X).all():
        schema = schema._replace(gap_shares=dict(zip(names, np.isnan(X).mean(axis=0), strict=True)))
        refuse_infinities(X, dataset.feature_names, place)
        if (is_empty := np.isnan(X).all(axis=0)).any():
            notes.append(f"dropped as empty: {listed([*names[is_empty]])}")
            X = X.compress(~is_empty, axis=1)
            names, is_category = names[~is_empty], is_category[~is_empty]
        # A missing category is not imputed: it is a category of its own.
        if gaps := int(np.isnan(X).sum(axis=0)[~is_category].sum()):
            notes.append(f"{counted(gaps, 'gap')} filled from training rows")
    if not len(names) and not dataset.set_aside:
        lack = (
            "it has no features beside the label" if dataset.label else "every column was dropped"
        )
        way = " keep= makes a feature of a column." if any("dropped as" in n for n in notes) else ""
        raise UserError(f"{'; '.join([lack, *notes])}.{way}")
    if is_category.any():
        extra = np.nanmax(X[:, is_category], axis=0).clip(max=MOST_COMMON_CATEGORIES)
        widest = names[is_category][extra.argmax()]
        what = f"with a column for each category (most are in '{widest}'), it"
        check_values(len(X) * (len(names) + int(extra.sum())), what)
        notes.append(f"encoded categories: {listed([*names[is_category]])}")
    categorical = tuple(np.flatnonzero(is_category).tolist())
    dataset = replace(dataset, X=X, feature_names=(*names,), categorical=categorical)
    return replace(dataset, notes=(*notes,), schema=schema)
