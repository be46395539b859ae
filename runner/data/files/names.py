"""Compare and look up the names of columns and values, and quote them in messages."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from runner.errors import UserError, did_you_mean
from runner.wording import one_line

_LABEL = re.compile(
    r"(is_?)?(outlier|anomaly|anomalous)(_?(label|flag|class))?|outliers|anomalies|is_?fraud"
    r"|((true|class|target)_?)?labels?|class|target|y|y_?true|ground_?truth"
)
_REPEAT = re.compile(r" \(\d+\)$")


def folded(text: str) -> str:
    """Normalise letter case, spaces and Unicode forms, so that spellings compare equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def plain_value(text: str) -> str:
    """Fold a value and remove a final full stop, which some files put after their labels."""
    return folded(text).removesuffix(".") or text


def snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _REPEAT.sub("", name))
    return "_".join(re.findall(r"[^\W_]+|#", folded(words)))


def is_label_name(name: str) -> bool:
    return bool(_LABEL.fullmatch(snake_case(name)))


def unique_names(names: Iterable[object]) -> list[str]:
    """Strip names and make them unique: a blank becomes "column 3", and a second "a" "a (2)"."""
    seen: Counter[str] = Counter()
    unique = []
    for position, raw in enumerate(names, 1):
        name = first = " ".join(str(raw).split()) or f"column {position}"
        while seen[name]:
            seen[first] += 1
            name = f"{first} ({seen[first]})"
        seen[name] += 1
        unique.append(name)
    return unique


def is_position(typed: str) -> bool:
    return bool(re.fullmatch(r"\s*-?[0-9]+\s*", typed))


def find_name(typed: str, names: Sequence[str], key: str, noun: str = "column") -> str:
    """Find the name that an option's value means: by spelling, or else by position."""
    matches = [name for name in names if folded(name) == folded(typed)]
    if typed in matches:
        matches = [typed]
    if len(matches) > 1 or (matches and f"{matches[0]} (2)" in names):
        raise UserError(
            f"{key}={typed} fits more than one {noun}. "
            f"Give a position, such as {key}={names.index(matches[0]) + 1}."
        )
    if matches:
        return matches[0]
    if not is_position(typed):
        raise UserError(f"{key}={typed} names no {noun}. {did_you_mean(typed.strip(), names)}")
    position = int(typed)
    if not 1 <= abs(position) <= len(names):
        raise UserError(
            f"{key}={typed} is out of range: {noun}s count from 1 to {len(names)}, "
            "or from -1 at the end."
        )
    return names[position - 1 if position > 0 else position]


def listed(names: Sequence[str], most: int = 6) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shortened, names[:most])) + rest


def shortened(text: str, most: int = 40) -> str:
    text = one_line(text[: most + 1])
    return text if len(text) <= most else f"{text[: most - 3]}..."


def option(key: str, *values: str, as_list: bool = False) -> str:
    """Write an option as it must be typed in a shell."""
    words = [value if re.fullmatch(r"[\w.-]+", value, re.A) else f"'{value}'" for value in values]
    typed = f"{key}=[{','.join(words)}]" if as_list or len(words) > 1 else f"{key}={words[0]}"
    return f'"{typed}"' if "'" in typed else typed


def drop_or_keep(name: str, doubt: str, kept_as: str = "a feature") -> UserError:
    return UserError(
        f"the column '{name}' {doubt}. Give {option('drop', name)} to leave it out, "
        f"or {option('keep', name)} to use it as {kept_as}."
    )
