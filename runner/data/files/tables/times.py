"""Columns of dates and of durations."""

import re
import warnings
from itertools import islice

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from runner.config.reading import ReadOptions
from runner.data.files.tables.cells import DATE, DURATION, GAPS_AMONG_NUMBERS, PADDING, is_gap
from runner.data.files.tables.numbers import stray_value
from runner.data.files.tables.table import Table, is_text
from runner.errors import UserError

_SAMPLE_ROWS = 20
_PLAIN_NUMBER = re.compile(r"-?\d+([.,]\d+)?")


def dates_in(table: Table, name: str, options: ReadOptions) -> pd.Series | None:
    """The cells of a column of dates, or None for any other."""
    return _cells_like(DATE, "dates", table, name, options)


def durations_in(table: Table, name: str, options: ReadOptions) -> pd.Series | None:
    """The cells of a column such as 1:30 or 0 days 00:01:30, or None for any other."""
    return _cells_like(DURATION, "times", table, name, options)


def _cells_like(
    pattern: str, noun: str, table: Table, name: str, options: ReadOptions
) -> pd.Series | None:
    """A column's cells if most of the first ones fit the pattern, in which case all must."""
    if not is_text(table.cells[name]) or _PLAIN_NUMBER.fullmatch(table.cells[name].iloc[0]):
        return None
    filled = (cell.strip(PADDING) for cell in table.cells[name] if not is_gap(cell))
    sample = list(islice(filled, _SAMPLE_ROWS))
    if 2 * sum(bool(re.fullmatch(pattern, cell)) for cell in sample) <= len(sample):
        return None
    cells = table.text(name, options.missing, GAPS_AMONG_NUMBERS)
    stray = cells.notna() & ~cells.str.fullmatch(pattern)
    if stray.any():
        raise stray_value(table, name, stray.argmax(), noun)
    return cells


def in_seconds(table: Table, name: str, options: ReadOptions) -> pd.Series | None:
    """A column of durations, or of dates as seconds since 1970. None for any other."""
    if (cells := dates_in(table, name, options)) is not None:
        if (dates := as_dates(cells)) is None:
            raise UserError(f"the dates in '{name}' have no one reading. Write them as 2024-01-31.")
        return (dates - pd.Timestamp(0)).dt.total_seconds()
    if (cells := durations_in(table, name, options)) is None:
        return None
    # 1:30 is 90. Were it hours and minutes, only the unit would differ.
    parts = cells.str.replace(",", ".").str.extract(
        r"^(?:(-?\d+) days?\.? \+?|(-))?(?:(\d+):)?(\d+):([\d.]+)$"
    )
    days, hours, minutes = (parts[at].astype(float).fillna(0) for at in (0, 2, 3))
    seconds = ((days * 24 + hours) * 60 + minutes) * 60 + parts[4].astype(float)
    return seconds.mask(parts[1].notna(), -seconds)


def as_dates(cells: pd.Series) -> pd.Series | None:
    """In UTC. None where they are no dates, or read both with the day and with the month first."""
    present = cells.dropna()
    if present.empty or not present.str.fullmatch(DATE).all():
        return None
    forms = {"ISO8601"}
    if not re.match(r"\d{4}", present.iloc[0]):
        with warnings.catch_warnings(action="ignore"):  # that a day above 12 must come first
            forms = {
                guess_datetime_format(present.iloc[0], dayfirst=first) for first in (True, False)
            }
    readings = [
        pd.to_datetime(cells, format=form, utc=True, errors="coerce") for form in forms if form
    ]
    readings = [dates for dates in readings if dates.count() == len(present)]
    if not readings or not readings[0].equals(readings[-1]):
        return None
    return readings[0].dt.tz_localize(None)
