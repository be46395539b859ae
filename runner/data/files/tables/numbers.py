"""From a column of text to numbers, exactly and in each notation that it may be in."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.arrays import Floats
from runner.data.files.tables.cells import QUANTITY

_SAMPLE_ROWS = 100
_ORDINAL_ENDINGS = ["st", "nd", "rd", "th"]
_GROUPING = {".": "[,' ]", ",": "[.' ]"}  # by decimal mark


@dataclass(frozen=True, eq=False)
class Readings:
    """A column's values under each decimal mark. A cell that is no number under it is NaN."""

    by_mark: dict[str, Floats]
    units: pd.Series | None = None  # of each cell, where any has one


def read_numbers(cells: pd.Series) -> Readings:
    text = pa.array(cells)
    marks = [mark for mark in ".," if pc.any(pc.match_substring(text, mark)).as_py()]
    plain = _plain(pc.replace_substring(text, ",", ".") if marks == [","] else text)
    if plain is None:
        return _read_formatted(cells)
    if not marks:
        return Readings({".": plain, ",": plain})
    other = "," if marks == ["."] else "."
    # Nearly every column shows within a few rows that its mark does not group thousands.
    for sample in (text[:_SAMPLE_ROWS], text):
        if pc.all(pc.match_substring_regex(sample, f"^{_notation(other)}$")).as_py() is False:
            return Readings({marks[0]: plain})
    return Readings({marks[0]: plain, other: _under_mark(cells, other)})


def _plain(text: pa.Array) -> Floats | None:
    """The quick way, for digits and a point. A sample goes first, because failing is slow."""
    try:
        _floats(text[:_SAMPLE_ROWS])
        return _floats(text)
    except pa.ArrowInvalid:
        return None


def _read_formatted(cells: pd.Series) -> Readings:
    codes, distinct = cells.fillna("").factorize()
    # NFKC makes plain digits and spaces of full-width and no-break ones.
    text = pc.utf8_normalize(pa.array(distinct), "NFKC")
    text = pc.replace_substring(pc.replace_substring(text, "−", "-"), "\u2019", "'")
    found = pc.extract_regex(text, f"^{QUANTITY}$")
    sign, prefix, digits, suffix, closing = (
        pd.Series(part, dtype="str").fillna("") for part in found.flatten()
    )
    signs = sign + closing
    digits = digits.where(signs.isin(["", "+", "-", "()"]) & ~suffix.isin(_ORDINAL_ENDINGS))
    factor = np.where(signs.isin(["-", "()"]), -1.0, 1.0)
    by_mark = {mark: (factor * _under_mark(digits, mark))[codes] for mark in ".,"}
    units = prefix + suffix
    return Readings(by_mark, units.take(codes) if (units != "").any() else None)


def _notation(mark: str) -> str:
    group = _GROUPING[mark]
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+{indian})"
    return rf"[-+]?(?:(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))"


def _under_mark(cells: pd.Series, mark: str) -> Floats:
    valid = cells.where(cells.str.fullmatch(_notation(mark)))
    plain = valid.str.replace(_GROUPING[mark], "", regex=True).str.replace(",", ".")
    return _floats(pa.array(plain))


def _floats(text: pa.Array) -> Floats:
    """Arrow rounds correctly; pandas' own parser is off by a last digit now and then."""
    return np.array(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))
