"""Tell what a column holds, and convert its values to numbers.

A column holds numbers, dates or durations if most of its cells do, and then all of them must.
"""

import re
import warnings
from collections import defaultdict
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from runner.arrays import Flags, Floats
from runner.data.dataset import Column, ColumnKind
from runner.data.files.labels import NO, YES
from runner.data.files.matrices import with_missing_as_nan
from runner.data.files.names import listed, option, plain_value, shortened
from runner.data.files.tabular.cells import (
    DATE,
    DURATION,
    GAPS_AMONG_NUMBERS,
    NUMBER,
    QUANTITY,
    RawTable,
    is_text,
    plain_floats,
)
from runner.errors import UserError

_OTHER_MARK = {".": ",", ",": "."}
_ORDINAL_ENDINGS = ["st", "nd", "rd", "th"]
_FEW_CATEGORIES = 10  # never free text, however short the table
_MOST_CATEGORIES = 1000
_YEAR_LAST = r"(\d{1,4})\.?((?:19|20)\d\d)0*"  # 1.2005, or 31012005
_DAY_OR_MONTH_FIRST = r"([12]?\d|3[01])\.([0-2]\d|3[01])"  # 31.01, or 1.05 for January 2005
_VERSION = r"(\d{1,4})(?:\.(0|[1-9]\d{0,2}))?"  # 1.10, or 2005.10 for October
_WEEKS = 53


def read_column(table: RawTable, name: str, like: Column | None = None) -> tuple[Column, pd.Series]:
    """Return how a column reads, and its cells: floats if they are numbers, and otherwise text.

    `like` is how it was read before, which settles what this table leaves open.
    """
    cells, like = table.cells[name], like or Column(name)
    numbers = cells.to_numpy() if cells.dtype == np.float64 else None
    if is_text(cells) and not table.options.missing:
        numbers = _plain_numbers(cells)  # a clean column needs no search for gaps
    if numbers is None:
        cells = table.text(name, GAPS_AMONG_NUMBERS)
        numbers = _plain_numbers(cells)
    if numbers is not None:
        column = Column(name, decimal=_first_mark(cells) if is_text(cells) else "")
    else:
        counts = cells.value_counts(sort=False)
        for kind, pattern in ((ColumnKind.DATES, DATE), (ColumnKind.DURATIONS, DURATION)):
            if _is_majority(fits := counts.index.str.fullmatch(pattern), counts):
                _refuse_misfits(table, cells, counts.index[~fits], kind)
                return Column(name, kind, date_format=like.date_format), cells
        if not (formatted := _formatted_numbers(table, cells, counts, like)):
            return Column(name, ColumnKind.WORDS), table.text(name) if cells.hasnans else cells
        column, numbers = formatted
    return column, pd.Series(with_missing_as_nan(numbers, table.options), name=name, copy=False)


def typed_frame(table: RawTable) -> pd.DataFrame:
    return pd.DataFrame({name: read_column(table, name)[1].array for name in table.cells})


def read_categories(table: RawTable, name: str) -> pd.Series:
    """Return categories as floats, so that 2 sorts before 10. Keep 007 and long codes as text."""
    cells = table.cells[name]
    if cells.dtype != np.float64:
        cells = table.text(name)
        if not cells.dropna().str.fullmatch(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?").all():
            return cells
    return pd.Series(with_missing_as_nan(cells.to_numpy(np.float64), table.options), name=name)


def _is_majority(fits: Flags, counts: pd.Series) -> bool:
    """Tell whether the fitting values fill half the rows, or are most of the distinct values."""
    return bool(2 * counts[fits].sum() >= counts.sum() or fits.mean() > 0.5)


def _refuse_misfits(table: RawTable, cells: pd.Series, misfits: pd.Index, kind: ColumnKind) -> None:
    if len(misfits):
        name, cell = cells.name, shortened(misfits[0])
        others = f" It also has {listed(list(misfits[1:]))}." if len(misfits) > 1 else ""
        raise UserError(
            f"{table.place((cells == misfits[0]).argmax())} has '{cell}' in '{name}', unlike the "
            f"{kind.value} in the rest of that column.{others} Correct or remove it, or give "
            f"{option('missing', *map(shortened, misfits[:7]))} if it means no value, "
            f"{option('categorical', name)} or {option('drop', name)}."
        )


def _sample(cells: pd.Series) -> list[str]:
    return list(pa.array(cells.array[:100]).drop_null().to_pylist())


def _first_mark(cells: pd.Series) -> str:
    text = "".join(_sample(cells))
    return next((mark for mark in ",." if mark in text), "")


def _plain_numbers(cells: pd.Series) -> Floats | None:
    """Parse plain numbers quickly, or return None, also if the mark could separate thousands."""
    sample = _sample(cells)
    mark = "," if "," in "".join(sample) else "."
    if mark == "," and cells.str.contains(".", regex=False).any():
        return None
    floats = plain_floats(cells if mark == "." else cells.str.replace(",", "."))
    other = NUMBER[_OTHER_MARK[mark]]
    if floats is None or not all(re.fullmatch(other, cell) for cell in sample):
        return floats
    has_mark = cells.str.contains(mark, regex=False).any()
    return None if has_mark and cells.str.fullmatch(other, na=True).all() else floats


def _formatted_numbers(
    table: RawTable, cells: pd.Series, counts: pd.Series, like: Column
) -> tuple[Column, Floats] | None:
    """Parse numbers with grouped thousands, a currency or a unit. Return None for words."""
    # NFKC makes plain digits and spaces of full-width and no-break ones.
    text = counts.index.str.normalize("NFKC").str.replace("−", "-").str.replace("\u2019", "'")
    if not text.str.contains(r"\d").any():
        return None
    sign, prefix, digits, suffix, closing = (
        pd.Series(part, counts.index, dtype="str").fillna("")
        for part in pc.extract_regex(pa.array(text.array), f"^{QUANTITY}$").flatten()
    )
    signs, units = sign + closing, prefix + suffix
    digits = digits.where(signs.isin(["", "+", "-", "()"]) & ~suffix.isin(_ORDINAL_ENDINGS))
    readings = pd.DataFrame({mark: _parsed_with_mark(digits, mark) for mark in ".,"})
    readings[signs.isin(["-", "()"])] *= -1
    # What follows digits only once, as in "20news", is not a unit.
    has_unit_or_none = units.isin(["", like.unit]) | (counts.groupby(units).transform("sum") > 1)
    is_number = readings.notna().any(axis="columns") & has_unit_or_none
    if not _is_majority(is_number.to_numpy(), counts):
        return None
    values = readings[mark := _decimal_mark(table, cells, readings, like.decimal)]
    usual_unit = counts[is_number].groupby(units).sum().idxmax()
    misfits = counts.index[values.isna() | (units != usual_unit)]
    _refuse_misfits(table, cells, misfits, ColumnKind.NUMBERS)
    column = Column(cells.name, decimal=_first_mark(cells) and mark, unit=usual_unit)
    return column, np.asarray(cells.map(values), dtype=np.float64)


def _parsed_with_mark(digits: pd.Series, mark: str) -> pd.Series:
    """Parse the cells that are bare numbers with this decimal mark. The others become NaN."""
    valid = digits.where(digits.str.fullmatch(NUMBER[mark]))
    plain = valid.str.replace(f"[{_OTHER_MARK[mark]}' ]", "", regex=True).str.replace(",", ".")
    return pd.Series(plain_floats(plain), digits.index)


def _decimal_mark(table: RawTable, cells: pd.Series, readings: pd.DataFrame, usual: str) -> str:
    """Infer the decimal mark from the column or, if it reads both ways, from the other columns."""
    readable = readings.count()
    doubtful = readings[readings["."] != readings[","]].dropna()
    if readable["."] != readable[","] or doubtful.empty:
        return str(readable.idxmax())
    if table.options.decimal:
        return table.options.decimal
    cell, point, comma = next(doubtful.itertuples())
    expected = "," if table.separator == ";" else "."  # semicolons are the sign of a decimal comma
    marks = table.decimal_marks or ({usual, expected} if usual else set())
    if "." in cell and expected == ".":
        marks = marks | {"."}
    if len(marks) == 1:
        return min(marks)
    raise UserError(
        f"{table.place((cells == cell).argmax())} has '{cell}' in '{cells.name}', which is "
        f"{point:g} with decimal=. and {comma:g} with {option('decimal', ',')}. Give one."
    )


def in_seconds(durations: pd.Series) -> pd.Series:
    """Convert durations to seconds. 1:30 is 90; were it hours, only the unit would differ."""
    parts = durations.str.replace(",", ".").str.extract(
        r"^(?:(-?\d+) days?\.? \+?|(-))?(?:(\d+):)?(\d+):([\d.]+)$"
    )
    days, hours, minutes = (parts[at].astype(float).fillna(0) for at in (0, 2, 3))
    seconds = ((days * 24 + hours) * 60 + minutes) * 60 + parts[4].astype(float)
    return seconds.mask(parts[1].notna(), -seconds)


def as_dates(cells: pd.Series, usual_format: str = "") -> tuple[pd.Series, str]:
    """Parse dates as UTC, and return their format. Refuse those that read in two ways."""
    first, forms = cells.dropna().iloc[0], {"ISO8601"}
    if not re.match(r"\d{4}", first):
        with warnings.catch_warnings(action="ignore"):  # that a day above 12 must come first
            forms = {guess_datetime_format(first, dayfirst=order) for order in (True, False)}
    readings = [
        (pd.to_datetime(cells, format=form, utc=True, errors="coerce"), form)
        for form in filter(None, {usual_format} & forms or forms)
    ]
    readings = [(dates, form) for dates, form in readings if dates.count() == cells.count()]
    if not readings or not readings[0][0].equals(readings[-1][0]):
        raise UserError(
            f"the dates in '{cells.name}' are ambiguous or inconsistent. Write them as 2024-01-31."
        )
    return readings[0][0].dt.tz_localize(None), "" if readings[1:] else readings[0][1]


def may_be_dates_or_versions(table: RawTable, cells: pd.Series, numbers: pd.Series) -> bool:
    """Tell whether numbers could be dates or versions, which would sort differently."""
    written = pd.Series(numbers.to_numpy(), cells).dropna()
    written = written[~written.index.duplicated()]
    text = written.index.str.replace(",", ".")
    if text.str.match(r"0\d").any():  # as in 01.2005 and 007
        return True
    # A sheet or a typed file has lost the zeros at the end of 1.2010.
    padded = text.str.replace(r"(\.\d+)$", r"\g<1>000", regex=True)
    if padded.str.fullmatch(_YEAR_LAST).all():
        keys = padded.str.extract(f"^{_YEAR_LAST}$")[[1, 0]]
    elif table.options.decimal:
        return False
    elif text.str.fullmatch(_DAY_OR_MONTH_FIRST).all():
        keys = text.str.extract(f"^{_DAY_OR_MONTH_FIRST}$")[[1, 0]]
    elif text.str.fullmatch(_VERSION).all():
        keys = text.str.extract(f"^{_VERSION}$").fillna("0")
        # Decimals have all one length or no final zero, and soon exceed a count of weeks.
        if not keys[1].str.fullmatch(r"\d+0").any() and keys[1].astype(int).max() > _WEEKS:
            return False
    else:
        return False
    order = keys.astype(int).groupby(list(keys)).ngroup()
    return not np.array_equal(order, written.rank(method="dense") - 1)


def unified_spellings(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Give each word one spelling, as categories have. Return the cells and any notes."""
    distinct = sorted(cells.dropna().unique())
    spellings = [normalize("NFC", text) for text in distinct]
    words = [plain_value(text) for text in spellings]
    usual = dict(zip(words, distinct, strict=True))
    alike = cells.map({text: usual[word] for text, word in zip(distinct, words, strict=True)})
    return alike, _merged_spellings(cells.name, words, spellings)


def encoded_words(cells: pd.Series, kind: ColumnKind) -> tuple[Floats, Column, list[str]]:
    """Return a column of words as numbers, how it was read, and any notes."""
    codes, distinct = cells.factorize()
    spellings = distinct.str.normalize("NFC").tolist()
    words = [plain_value(text) for text in spellings]
    # The code of a gap is -1, which picks the NaN at the end of the values.
    if kind is ColumnKind.WORDS and set(words) <= {"true", "false"}:
        return np.append([word == "true" for word in words], np.nan)[codes], Column(cells.name), []
    notes = []
    if kind is ColumnKind.WORDS:
        notes, spellings = _merged_spellings(cells.name, words, spellings), words
    keys = list(zip(words, spellings, strict=True))
    place = {key: at for at, key in enumerate(sorted(set(keys)))}
    column = Column(cells.name, kind, tuple(spelling for _, spelling in place))
    return np.append([place[key] for key in keys], np.nan)[codes], column, notes


def refuse_free_text(table: RawTable, column: Column, cells: pd.Series) -> None:
    name, distinct = column.name, len(column.categories)
    most = min(_MOST_CATEGORIES, max(_FEW_CATEGORIES, cells.count() // 2)) if distinct else 0
    if column.kind is ColumnKind.WORDS and distinct > most:
        embed = (
            f"{option('text', name, as_list=True)} to embed it, " if table.options.can_embed else ""
        )
        raise UserError(
            f"the column '{name}' looks like free text or ids: it has {distinct:,} different "
            f"values, such as '{shortened(cells.dropna().iloc[0])}'. Give {embed}"
            f"{option('drop', name)}, or {option('categorical', name)} to encode it."
        )


def _merged_spellings(name: str, words: list[str], spellings: list[str]) -> list[str]:
    """Note spellings that count as one, since a stray "WEB" among "web" would seem an outlier."""
    groups = defaultdict(set)
    for word, text in zip(words, spellings, strict=True):
        groups[word].add(text)
    notes = []
    for group in (sorted(group) for group in groups.values() if len(group) > 1):
        pair = f"'{shortened(group[0])}' and '{shortened(group[1])}'"
        if not groups.keys() <= YES | NO and not all(map(_has_ordinary_case, group)):
            raise UserError(
                f"the column '{name}' holds {pair}, which may be one category or two. "
                f"Spell them alike, or give {option('categorical', name)} to keep them apart."
            )
        notes.append(f"spellings such as {pair} count as one in '{name}'")
    return notes[:1]


def _has_ordinary_case(text: str) -> bool:
    """Tell a word from a code such as "mA" or "AaBb", whose letter case may carry meaning."""
    return len(text) > 2 and text in (text.lower(), text.upper(), text.title(), text.capitalize())
