"""From a column of words to numbered categories."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from runner.arrays import Floats, Indices
from runner.data.files.labels import NO, YES
from runner.data.files.messages import option, shortened
from runner.data.files.names import plain_value
from runner.errors import UserError

_Key = TypeVar("_Key", str, tuple[str, str])

_FEW_CATEGORIES = 10  # never free text, however short the table
_MOST_CATEGORIES = 1000


def numbered_words(column: pd.Series, *, as_spelled: bool) -> tuple[Floats, bool, list[str]]:
    """The values, whether they are codes of categories, and notes on spellings taken as one."""
    codes, distinct = column.factorize()
    spellings = distinct.str.normalize("NFC").tolist()
    words = [plain_value(text) for text in spellings]
    if as_spelled:
        return _by_row(_places(list(zip(words, spellings, strict=True))), codes), True, []
    vocabulary = set(words)
    if vocabulary <= {"true", "false"}:
        return _by_row([word == "true" for word in words], codes), False, []
    _refuse_free_text(column, len(vocabulary))

    # Left apart, a stray "WEB" among "web" would be a rare category, and so an outlier.
    groups = defaultdict(set)
    for word, text in zip(words, spellings, strict=True):
        groups[word].add(text)
    merged = [sorted(group) for group in groups.values() if len(group) > 1]
    if not vocabulary <= YES | NO:
        _refuse_codes(column, merged)
    notes = [
        f"spellings such as {_pair(group)} count as one in '{column.name}'" for group in merged[:1]
    ]
    return _by_row(_places(words), codes), True, notes


def _places(keys: Sequence[_Key]) -> list[int]:
    place = {key: at for at, key in enumerate(sorted(set(keys)))}
    return [place[key] for key in keys]


def _by_row(values: Sequence[float], codes: Indices) -> Floats:
    """The code of a gap is -1, which picks the NaN at the end."""
    return np.append(values, np.nan)[codes]


def _refuse_free_text(column: pd.Series, distinct: int) -> None:
    if distinct > min(_MOST_CATEGORIES, max(_FEW_CATEGORIES, column.count() // 2)):
        raise UserError(
            f"the column '{column.name}' looks like free text or ids: it has {distinct:,} "
            f"different values, such as '{shortened(column.dropna().iloc[0])}'. Give "
            f"{option('drop', column.name)}, or {option('categorical', column.name)} to encode it."
        )


def _refuse_codes(column: pd.Series, merged: list[list[str]]) -> None:
    """In a code such as "mA" or "AaBb", letter case may carry the meaning."""
    for group in merged:
        if not all(map(_is_written_as_a_word, group)):
            raise UserError(
                f"the column '{column.name}' holds {_pair(group)}, which may be one category or "
                f"two. Spell them alike, or give {option('categorical', column.name)} to keep "
                "them apart."
            )


def _is_written_as_a_word(text: str) -> bool:
    return len(text) > 2 and text in (text.lower(), text.upper(), text.title(), text.capitalize())


def _pair(group: list[str]) -> str:
    return f"'{shortened(group[0])}' and '{shortened(group[1])}'"
