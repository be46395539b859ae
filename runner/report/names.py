"""What a user's names become in tables and figures."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from runner.config.cards import DetectorCard
from runner.data.profile import DatasetProfile
from runner.wording import one_line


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
