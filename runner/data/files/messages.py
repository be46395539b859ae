"""Wording that the readers' messages and notes share."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from runner.errors import UserError
from runner.wording import one_line


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the file's name before any message from within."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{source}: {error}") from None
    except MemoryError:
        raise UserError(f"{source}: there is not enough free memory to read it.") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Around a library's parser, which may raise anything at a damaged file."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        cause = shortened(" ".join(str(error).split()).rstrip("."), 120)
        raise UserError(f"it is cut off, damaged or not {kind} ({cause}).") from None


def listed(names: Sequence[str], most: int = 6) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shortened, names[:most])) + rest


def shortened(text: str, most: int = 40) -> str:
    text = one_line(text[: most + 1])
    return text if len(text) <= most else f"{text[: most - 3]}..."


def option(key: str, *values: str, as_list: bool = False) -> str:
    """An option as it is typed in a shell."""
    words = [value if re.fullmatch(r"[\w.-]+", value, re.A) else f"'{value}'" for value in values]
    typed = f"{key}=[{','.join(words)}]" if as_list or len(words) > 1 else f"{key}={words[0]}"
    return f'"{typed}"' if "'" in typed else typed
