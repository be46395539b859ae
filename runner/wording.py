"""Text helpers that messages and reports share."""

from collections.abc import Iterable, Mapping
from typing import Any

from runner.anonymity import anonymous

_PARAMS_WITHOUT_EFFECT = {"verbose", "verbosity", "n_jobs", "thread_count", "allow_writing_files"}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int = 8, last: str = "and") -> str:
    """Join names, as in "a, b and c" or "a, b and 12 more"."""
    words = list(names)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def span(values: Iterable[float], form: str) -> str:
    """Word the range of some numbers, as in "3 to 8", or "5" if they are all alike."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(ordered[end], form) for end in (0, -1)))


def one_line(text: str) -> str:
    """Replace line breaks and control characters with spaces."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def valid_text(text: str) -> str:
    """Put text on one line, and escape what UTF-8 cannot encode, as in some file names."""
    return one_line(text.encode(errors="backslashreplace").decode())


def stated_parameters(params: Mapping[str, Any], grid: Mapping[str, list[Any]] = {}) -> str:
    """Word the parameters that are set, as in " (method=mean, n_neighbors in {5, 10})"."""
    stated = [
        f"{name}={parameter_text(value)}"
        for name, value in params.items()
        if name not in grid and name not in _PARAMS_WITHOUT_EFFECT
    ]
    stated += [
        f"{name} in {{{', '.join(map(parameter_text, tried))}}}" for name, tried in grid.items()
    ]
    return f" ({', '.join(stated)})" if stated else ""


def parameter_text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(parameter_text, value))}]"
    if isinstance(value, dict) and isinstance(value.get("target"), str):  # an inner estimator
        return str(value["target"]).rpartition(".")[2] + stated_parameters(value.get("params", {}))
    if isinstance(value, dict) and value.keys() >= {"detector", "scaler"}:  # an ensemble's member
        keys = (f"{key} {value[key]}" for key in ("scaler", "folds") if key in value)
        return f"{parameter_text(value['detector'])} with {' and '.join(keys)}"
    return anonymous(str(value))
