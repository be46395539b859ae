"""Deciding whether each column holds numbers or text, and reading numbers exactly."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.arrays import Floats
from runner.config.reading import ReadOptions
from runner.data.files.arrays import without_missing
from runner.data.files.messages import option, shortened
from runner.data.files.tables.cells import GAPS_AMONG_NUMBERS, QUANTITY, is_word
from runner.data.files.tables.table import Table, is_text
from runner.errors import UserError

_SAMPLE_ROWS = 100
_ORDINAL_ENDINGS = ["st", "nd", "rd", "th"]
_GROUPING = {".": "[,' ]", ",": "[.' ]"}  # by decimal mark


@dataclass(frozen=True, eq=False)
class _Readings:
    """A column's values under each decimal mark. A cell that is no number under it is NaN."""

    by_mark: dict[str, Floats]
    units: pd.Series | None = None  # of each cell, where any has one

    @property
    def best_marks(self) -> str:
        """The decimal marks under which most cells are numbers."""
        failures = {mark: np.isnan(values).sum() for mark, values in self.by_mark.items()}
        return "".join(mark for mark in failures if failures[mark] == min(failures.values()))


def typed_columns(
    table: Table, names: Sequence[str], options: ReadOptions, categorical: Collection[str] = ()
) -> pd.DataFrame:
    """Floats for columns of numbers, and text for the others. Only categories may mix the two."""
    texts = [name for name in names if is_text(table.cells[name])]
    readings = {name: found for name in texts if (found := _readings(table, name, options))}
    # Points prove nothing outside text files: a sheet's true numbers are spelled with them here.
    telling = {".", ","} if table.separator else {","}
    proven = telling & {reading.best_marks for reading in readings.values()}
    columns = {}
    for name in names:
        numbers: Floats | None = None
        if table.cells[name].dtype == np.float64:
            numbers = table.cells[name].to_numpy()
        elif name in categorical:
            numbers = _codes_as_numbers(table.text(name, options.missing))
        elif name in readings:
            mark = options.decimal or _decimal_mark(table, name, readings[name], proven)
            numbers = _numbers(table, name, readings[name], mark, options)
        if numbers is None:
            columns[name] = table.text(name, options.missing)
        else:
            columns[name] = without_missing(numbers, options)
    return pd.DataFrame(columns, index=table.cells.index, copy=False)


def plain_floats(cells: pd.Series) -> Floats | None:
    """The quick way, for digits and a point. A sample goes first, because failing is slow."""
    text = pa.array(cells)
    try:
        pc.cast(text[:_SAMPLE_ROWS], pa.float64())
        floats: Floats = pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)
        return floats
    except pa.ArrowInvalid:
        return None


def _codes_as_numbers(cells: pd.Series) -> Floats | None:
    """So that 2 sorts before 10. Codes such as 007, or too long for a float, stay text."""
    is_plain = cells.dropna().str.fullmatch(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?")
    return plain_floats(cells) if is_plain.all() else None


def _readings(table: Table, name: str, options: ReadOptions) -> _Readings | None:
    """None where a quick look shows that the column holds words alone."""
    cells, mark = table.cells[name], "."
    if (plain := plain_floats(cells)) is None:
        if is_word(cells.iloc[0]) and not options.missing and not _has_digits(cells):
            return None
        cells = table.text(name, options.missing, GAPS_AMONG_NUMBERS)
        if not cells.str.contains(".", regex=False).any():
            mark = ","
        plain = plain_floats(cells.str.replace(mark, ".", regex=False))
    if plain is None:
        return _formatted_readings(cells)
    other = "," if mark == "." else "."
    # Nearly every column shows within a few rows that its mark does not group thousands.
    sample = cells.head(_SAMPLE_ROWS).dropna().tolist()
    if any(mark in cell and not re.fullmatch(_notation(other), cell) for cell in sample):
        return _Readings({mark: plain})
    if not cells.str.contains(mark, regex=False).any():
        return _Readings({mark: plain, other: plain})
    if not cells.dropna().str.fullmatch(_notation(other)).all():
        return _Readings({mark: plain})
    return _Readings({mark: plain, other: _under_mark(cells, other)})


def _has_digits(cells: pd.Series) -> bool:
    return bool(pc.any(pc.match_substring_regex(pc.unique(pa.array(cells)), r"\pN")).as_py())


def _formatted_readings(cells: pd.Series) -> _Readings:
    codes, distinct = cells.fillna("").factorize()
    # NFKC makes plain digits and spaces of full-width and no-break ones.
    text = distinct.str.normalize("NFKC").str.replace("−", "-").str.replace("\u2019", "'")
    found = pc.extract_regex(pa.array(text), f"^{QUANTITY}$")
    sign, prefix, digits, suffix, closing = (
        pd.Series(part, dtype="str").fillna("") for part in found.flatten()
    )
    signs = sign + closing
    digits = digits.where(signs.isin(["", "+", "-", "()"]) & ~suffix.isin(_ORDINAL_ENDINGS))
    factor = np.where(signs.isin(["-", "()"]), -1.0, 1.0)
    by_mark = {mark: (factor * _under_mark(digits, mark))[codes] for mark in ".,"}
    units = prefix + suffix
    return _Readings(by_mark, units.take(codes) if (units != "").any() else None)


def _notation(mark: str) -> str:
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{_GROUPING[mark]}\d{{3}})+{indian})"
    return rf"[-+]?(?:(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))"


def _under_mark(cells: pd.Series, mark: str) -> Floats:
    valid = cells.where(cells.str.fullmatch(_notation(mark)))
    plain = valid.str.replace(_GROUPING[mark], "", regex=True).str.replace(",", ".")
    return np.array(pc.cast(pa.array(plain), pa.float64()))


def _decimal_mark(table: Table, name: str, readings: _Readings, proven: set[str]) -> str:
    """By the column's own cells or, where those read both ways, by the other columns'."""
    if len(best := readings.best_marks) == 1:
        return best
    point, comma = readings.by_mark["."], readings.by_mark[","]
    differs = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
    if not differs.any():
        return "."
    at = int(differs.argmax())
    cell = table.cells[name].iloc[at].strip()
    if "." in cell and table.separator != ";":  # semicolons are the sign of a decimal comma
        proven = proven | {"."}
    if len(proven) == 1:
        return min(proven)
    raise UserError(
        f"{table.place(at)} has '{cell}' in '{name}', which is {point[at]:g} with "
        f"{option('decimal', '.')} and {comma[at]:g} with {option('decimal', ',')}. Give one."
    )


def _numbers(
    table: Table, name: str, readings: _Readings, mark: str, options: ReadOptions
) -> Floats | None:
    """None for a column of text. One that is mostly numbers must be nothing else."""
    # A column with one reading keeps it, whatever `decimal=` says for the sake of other files.
    values = readings.by_mark.get(mark, next(iter(readings.by_mark.values())))
    if readings.units is None and not np.isnan(values).any():
        return values
    cells = table.text(name, options.missing, GAPS_AMONG_NUMBERS)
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
    if numeric[at] and np.isnan(values[at]):
        raise UserError(
            f"{table.place(at)} has '{shortened(cells.iloc[at])}' in '{name}', which is no number "
            f"where the decimal mark is '{mark}'. Write the column in one way, or give decimal=."
        )
    raise stray_value(table, name, at, "numbers")


def stray_value(table: Table, name: str, position: int, others: str) -> UserError:
    cell = shortened(table.cells[name].iloc[position].strip())
    return UserError(
        f"{table.place(position)} has '{cell}' in '{name}', unlike the {others} in the rest of "
        f"that column. Correct or remove it, or give {option('missing', cell)} if it means no "
        f"value, {option('categorical', name)} or {option('drop', name)}."
    )
