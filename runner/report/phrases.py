"""The names and the small pieces of English that tables, figures and notes share."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from math import isnan

from runner.config.cards import DetectorCard
from runner.data.profile import DatasetProfile
from runner.wording import counted, one_line


def display_names(cards: Mapping[str, DetectorCard], chosen: Mapping[str, str]) -> dict[str, str]:
    return _distinct({key: chosen.get(key) or card.name or key for key, card in cards.items()})


def dataset_names(
    profiles: Mapping[str, DatasetProfile], chosen: Mapping[str, str]
) -> dict[str, str]:
    """Without a collection's prefix, where that leaves no doubt."""
    short = {
        key: key.removeprefix(f"{profile.collection}_") if profile.collection else key
        for key, profile in profiles.items()
    }
    return _distinct({key: chosen.get(key) or name for key, name in short.items()})


def _distinct(names: dict[str, str]) -> dict[str, str]:
    """A name that is not one thing's alone gives way to its key."""
    while len(set(names.values())) < len(names):
        uses = Counter(names.values())
        names = {key: name if uses[name] == 1 else key for key, name in names.items()}
    return names


def matches(path: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def shortened(text: str, length: int = 26) -> str:
    """Both ends are kept, as names in a series differ at the end."""
    text = one_line(text)
    return text if len(text) <= length else f"{text[: length - 9]}…{text[-8:]}"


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
