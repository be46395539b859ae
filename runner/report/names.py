"""What a user's names become in tables and figures."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from runner.config.cards import DetectorCard
from runner.wording import one_line


def display_names(cards: Mapping[str, DetectorCard]) -> dict[str, str]:
    """Each card's display name, or its key where that name is not the card's alone."""
    names = {key: card.name or key for key, card in cards.items()}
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
