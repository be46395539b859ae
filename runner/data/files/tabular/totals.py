"""Tell a table's line of totals from its last row."""

import re

import numpy as np
import pandas as pd

from runner.data.files.tabular.cells import is_gap, is_word, looks_numeric, plain_floats
from runner.errors import UserError

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe|gesamt|mean|average", re.IGNORECASE)


def is_total(row: list[str], earlier: pd.DataFrame, labels: list[int], place: str) -> bool:
    """Tell whether a line is called a total or sums the rows above. Ask if it may be a row too."""
    width = earlier.shape[1]
    filled = [at for at, cell in enumerate(row[:width]) if not is_gap(cell)]
    is_marked = any(
        _TOTAL.fullmatch(row[at]) and _is_new(row[at], earlier[at]) for at in filled[:1]
    )
    numbers = [at for at in filled if looks_numeric(row[at]) and at not in labels]
    is_sparse = 2 * len(filled) <= width
    is_evidence = len(numbers) >= (1 if is_marked or is_sparse else 2) and len(earlier) > 2
    adds_up = is_evidence and all(_is_sum(row[at], earlier[at]) for at in numbers)
    if not (is_marked or adds_up):
        return False
    if labels:
        has_label = any(_is_label(row[at], earlier[at]) for at in labels if at in filled)
        if has_label and adds_up:
            raise _in_doubt(f"{place} holds the sums of the rows above it, but also a label")
        return not has_label
    lacks_value = any(earlier[at].ne("").any() for at in range(width) if at not in filled)
    if adds_up:
        words = [row[at].partition(" ")[0] for at in filled if is_word(row[at])]  # of "Total due"
        if is_marked or (_TOTAL.fullmatch(words[0]) if words else lacks_value):
            return True
        raise _in_doubt(f"{place} holds the sums of the rows above it, but is not called a total")
    # Among words, "average" may be a category. Among ids such as P17, it is none.
    if lacks_value and not earlier[filled[0]].str.contains(r"\d|^$").all():
        raise _in_doubt(f"{place} starts with '{row[filled[0]]}', and lacks some values")
    return lacks_value


def _in_doubt(reason: str) -> UserError:
    return UserError(f"{reason}. Remove it if it is a total, or move it up if it is a row of data.")


def _is_new(cell: str, column: pd.Series) -> bool:
    return not column.eq(cell).any()


def _is_label(cell: str, labels: pd.Series) -> bool:
    """Tell a label from the mean or the sum of the labels above it."""
    is_fraction = re.fullmatch(r"\d*[.,]\d*[1-9]\d*", cell)
    return not (_is_new(cell, labels) and (is_fraction or _is_sum(cell, labels)))


def _is_sum(cell: str, column: pd.Series) -> bool:
    if (numbers := plain_floats(column)) is None:
        numbers = plain_floats(column[column != ""].str.strip().str.replace(",", "."))
    total = pd.to_numeric(cell.replace(",", "."), errors="coerce")
    if numbers is None or np.count_nonzero(numbers) < 2:  # or it would only repeat a value
        return False
    with np.errstate(all="ignore"):
        return bool(np.isclose(np.nansum(numbers), total, rtol=1e-3, atol=0))
