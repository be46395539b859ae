"""From a column of words to numbered categories."""

from collections import defaultdict

import numpy as np
import pandas as pd

from runner.arrays import Floats
from runner.data.files.labels import NO, YES
from runner.data.files.messages import option, shortened
from runner.data.files.names import plain_value
from runner.errors import UserError

_FEW_CATEGORIES = 10  # never free text, however short the table
_MOST_CATEGORIES = 1000


def numbered_words(column: pd.Series, *, as_spelled: bool) -> tuple[Floats, bool, list[str]]:
    """The values, whether they are codes of categories, and notes on spellings taken as one."""
    codes, distinct = column.factorize()
    spellings = distinct.str.normalize("NFC").tolist()
    words = [plain_value(text) for text in spellings]
    is_flag = not as_spelled and set(words) <= {"true", "false"}
    notes = []
    if not as_spelled:
        _refuse_free_text(column, len(set(words)))
        notes = _merged_spellings(column.name, words, spellings)
    keys = [(word, text if as_spelled else "") for word, text in zip(words, spellings, strict=True)]
    place = {key: at for at, key in enumerate(sorted(set(keys)))}
    values = [word == "true" for word in words] if is_flag else [place[key] for key in keys]
    # The code of a gap is -1, which picks the NaN at the end.
    return np.append(values, np.nan)[codes], not is_flag, [] if is_flag else notes


def _refuse_free_text(column: pd.Series, distinct: int) -> None:
    if distinct > min(_MOST_CATEGORIES, max(_FEW_CATEGORIES, column.count() // 2)):
        raise UserError(
            f"the column '{column.name}' looks like free text or ids: it has {distinct:,} "
            f"different values, such as '{shortened(column.dropna().iloc[0])}'. Give "
            f"{option('text', column.name, as_list=True)} to embed it, "
            f"{option('drop', column.name)}, or {option('categorical', column.name)} to encode it."
        )


def _merged_spellings(name: str, words: list[str], spellings: list[str]) -> list[str]:
    """Left apart, a stray "WEB" among "web" would be a rare category, and so an outlier."""
    groups = defaultdict(set)
    for word, text in zip(words, spellings, strict=True):
        groups[word].add(text)
    notes = []
    for group in (sorted(group) for group in groups.values() if len(group) > 1):
        pair = f"'{shortened(group[0])}' and '{shortened(group[1])}'"
        if not groups.keys() <= YES | NO and not all(map(_is_written_as_a_word, group)):
            raise UserError(
                f"the column '{name}' holds {pair}, which may be one category or two. "
                f"Spell them alike, or give {option('categorical', name)} to keep them apart."
            )
        notes.append(f"spellings such as {pair} count as one in '{name}'")
    return notes[:1]


def _is_written_as_a_word(text: str) -> bool:
    """In a code such as "mA" or "AaBb", letter case may carry the meaning."""
    return len(text) > 2 and text in (text.lower(), text.upper(), text.title(), text.capitalize())
