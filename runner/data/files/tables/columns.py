"""Deciding whether each column of a table holds numbers or text."""

from collections.abc import Collection, Sequence
from functools import reduce

import numpy as np
import pandas as pd

from runner.arrays import Floats
from runner.config.reading import ReadOptions
from runner.data.files.matrix import blank_out_missing
from runner.data.files.messages import option, shortened
from runner.data.files.tables.cells import GAPS, GAPS_AMONG_NUMBERS
from runner.data.files.tables.numbers import Readings, read_numbers
from runner.data.files.tables.table import Table
from runner.errors import UserError


def is_text(column: pd.Series) -> bool:
    return bool(column.dtype != np.float64)


def with_gaps(cells: pd.Series, options: ReadOptions, gaps: frozenset[str] = GAPS) -> pd.Series:
    words = gaps.union(word.strip().lower() for word in options.missing)
    is_gap = cells.str.lower().isin(words)
    return cells.mask(is_gap) if is_gap.any() else cells


def typed_columns(
    table: Table, names: Sequence[str], options: ReadOptions, categorical: Collection[str] = ()
) -> pd.DataFrame:
    """Floats for columns of numbers, and text for the others. Only categories may mix the two."""
    readings = {
        name: read_numbers(with_gaps(table.cells[name], options, GAPS_AMONG_NUMBERS))
        for name in names
        if is_text(table.cells[name])
    }
    # Points prove nothing outside text files: a sheet's true numbers are spelled with them here.
    telling = (".", ",") if table.separator else (",",)
    proven = {mark for mark in map(_best_marks, readings.values()) if mark in telling}
    columns = {}
    for name in names:
        if name not in readings:
            numbers: Floats | None = table.cells[name].to_numpy(copy=True)
        elif name in categorical:
            numbers = _plain_numbers(table.cells[name], options)
        else:
            mark = options.decimal or _decimal_mark(table, name, readings[name], proven)
            numbers = _numbers(table, name, readings[name], mark, options)
        if numbers is None:
            columns[name] = with_gaps(table.cells[name], options)
        else:
            blank_out_missing(numbers, options)
            columns[name] = numbers
    return pd.DataFrame(columns, index=table.cells.index, copy=False)


def _best_marks(readings: Readings) -> str:
    """The decimal marks under which most cells are numbers."""
    failures = {mark: np.isnan(values).sum() for mark, values in readings.by_mark.items()}
    return "".join(mark for mark in failures if failures[mark] == min(failures.values()))


def _decimal_mark(table: Table, name: str, readings: Readings, proven: set[str]) -> str:
    """By the column's own cells or, where those read both ways, by the other columns'."""
    best = _best_marks(readings)
    if len(best) == 1:
        return best
    point, comma = readings.by_mark["."], readings.by_mark[","]
    differs = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
    if not differs.any():
        return "."
    at = int(differs.argmax())
    cell = table.cells[name].iloc[at]
    if "." in cell and table.separator != ";":  # semicolons are the sign of a decimal comma
        proven = proven | {"."}
    if len(proven) == 1:
        return min(proven)
    raise UserError(
        f"{table.place(at)} has '{cell}' in '{name}', which is {point[at]:g} with "
        f"{option('decimal', '.')} and {comma[at]:g} with {option('decimal', ',')}. Give one."
    )


def _plain_numbers(cells: pd.Series, options: ReadOptions) -> Floats | None:
    """Categories such as 2 and 10 sort as numbers, as they do in an array."""
    present = with_gaps(cells, options)
    if not present.dropna().str.fullmatch(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?").all():
        return None
    return read_numbers(present).by_mark["."]


def _numbers(
    table: Table, name: str, readings: Readings, mark: str, options: ReadOptions
) -> Floats | None:
    """None for a column of text. One that is mostly numbers must be nothing else."""
    # A column with one reading keeps it, whatever `decimal=` says for the sake of other files.
    values = readings.by_mark.get(mark, next(iter(readings.by_mark.values())))
    if readings.units is None and not np.isnan(values).any():
        return values
    cells = with_gaps(table.cells[name], options, GAPS_AMONG_NUMBERS)
    present = cells.notna().to_numpy()
    numeric = ~np.isnan(reduce(np.fmax, readings.by_mark.values()))
    if readings.units is not None:  # what follows digits only once, as in "20news", is no unit
        numeric &= (readings.units.duplicated(keep=False) | (readings.units == "")).to_numpy()
    if 2 * numeric.sum() < present.sum() and 2 * cells[numeric].nunique() <= cells.nunique():
        return None
    stray = present & np.isnan(values)
    if readings.units is not None and numeric.any():
        usual = readings.units[numeric].mode().iloc[0]
        stray |= present & (readings.units != usual).to_numpy()
    if not stray.any():
        return values
    at = int(stray.argmax())
    cell = shortened(cells.iloc[at])
    if numeric[at] and np.isnan(values[at]):
        raise UserError(
            f"{table.place(at)} has '{cell}' in '{name}', which is no number where the decimal "
            f"mark is '{mark}'. Write the column in one notation, or give decimal=."
        )
    raise UserError(
        f"{table.place(at)} has '{cell}' in '{name}', unlike the numbers in the rest of that "
        f"column. Correct it, or give {option('missing', cell)} if it means no value, "
        f"{option('categorical', name)} or {option('drop', name)}."
    )
