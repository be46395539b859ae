"""Small pieces of English that captions and notes share."""

from collections.abc import Iterable
from math import isnan

from runner.wording import counted


def listed(names: Iterable[str], most: int = 8, last: str = "and") -> str:
    """Such as "a, b and c", or "a, b and 12 more"."""
    words = list(names)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def spoken(column: str) -> str:
    return column.replace("_", " ")


def fixed(value: float, decimals: int, sign: str = "") -> str:
    return "n/a" if isnan(value) else f"{value:{sign}z.{decimals}f}"


def p_text(p_value: float) -> str:
    return "<0.0001" if p_value < 0.0001 else fixed(p_value, 4)


def stand_ins(fits: int) -> str:
    """A sentence, with a space before it, for whatever rests on fits without a result."""
    if not fits:
        return ""
    return (
        f" Includes {counted(int(fits), 'failed or declined fit')}, counted as a guess would be, "
        "or as the worst result on that split if that is worse."
    )
