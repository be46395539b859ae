"""The small pieces of English that tables, figures and notes share."""

from collections.abc import Mapping
from math import isnan

import pandas as pd

from runner.analysis.failures import MissingFits
from runner.analysis.matrix import DIGITS
from runner.wording import counted, one_line

_SETTING_OF_PROTOCOL = {"holdout": "contaminated", "novelty": "one-class"}


def shortened(text: str, length: int = 26) -> str:
    """Cut out the middle of a long text, as names in a series differ at the end."""
    text = one_line(text)
    return text if len(text) <= length else f"{text[: length - 9]}…{text[-8:]}"


def short_names(names: Mapping[str, str], length: int = 26) -> dict[str, str]:
    """Shorten names, but not so far that two look alike."""
    longest = max(map(len, names.values()), default=0)
    while True:
        short = {key: shortened(name, length) for key, name in names.items()}
        if len(set(short.values())) == len(short) or length >= longest:
            return short
        length += 8


def ordinal(place: int) -> str:
    suffixes = {} if place % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{place}{suffixes.get(place % 10, 'th')}"


def place(merits: pd.Series, detector: str) -> str:
    """Word a detector's place, as in "2nd" or "joint 11th"."""
    merits = merits.round(DIGITS)
    joint = "joint " if (merits == merits[detector]).sum() > 1 else ""
    return joint + ordinal(int((merits > merits[detector]).sum()) + 1)


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def spoken(column: str) -> str:
    return column.replace("_", " ")


def setting_note(protocol: str) -> str:
    """Give what papers call a protocol's setting, as in " (one-class)", or nothing."""
    return f" ({_SETTING_OF_PROTOCOL[protocol]})" if protocol in _SETTING_OF_PROTOCOL else ""


def fixed(value: float, decimals: int, sign: str = "") -> str:
    return "n/a" if isnan(value) else f"{value:{sign}z.{decimals}f}"


def p_text(p_value: float) -> str:
    return "<0.0001" if p_value < 0.0001 else fixed(p_value, 4)


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def failure_note(failed: int, declined: int) -> str:
    """Word a cell's or a name's note, as in "(2 failed, 5 declined)", or return ""."""
    parts = [f"{n:,} {word}" for n, word in ((failed, "failed"), (declined, "declined")) if n]
    return f"({', '.join(parts)})" if parts else ""


def missing_note(missing: MissingFits) -> str:
    declined = sum(fit.is_declined for fit in missing)
    return failure_note(len(missing) - declined, declined)


def missing_fits(missing: MissingFits) -> str:
    return counted(len(missing), "failed or declined fit")


def missing_sentence(missing: MissingFits, left_out_of: str = "", *, stand_ins: bool = True) -> str:
    """Say how many fits gave no result, and how the numbers treat them."""
    if not missing:
        return ""
    if not stand_ins:
        return f"The {left_out_of} leave out {missing_fits(missing)}."
    return joined(
        f"Includes {missing_fits(missing)}, counted as a guess would be, or as the worst result on "
        "that split if that is worse.",
        left_out_of and f"The {left_out_of} leave {'it' if len(missing) == 1 else 'them'} out.",
    )
