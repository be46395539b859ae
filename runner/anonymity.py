"""Text without the home folder and the user's name, as every file of a report must be."""

import getpass
import json
import platform
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from os.path import expanduser
from typing import Any

_USER = "$USER"
# Names that systems give to accounts and machines. They name nobody, and are common words in code.
_GENERIC_NAMES = {"admin", "debian", "linux", "localhost", "root", "runner", "ubuntu", "user"}
# From a path's root to the end of its line or quotation, as it may hold spaces.
_PATH = re.compile(r"""(?<![\w:/\\.])(?:~|\.\.|\$REPORT|[A-Za-z]:)?[/\\](?!\s)[^'"\n]*""")


def anonymous(text: str) -> str:
    """Write `~` for the home folder, and `$USER` for the user's name in any other path."""
    if "/" not in text and "\\" not in text:
        return text
    if home := expanduser("~").rstrip("/\\"):  # noqa: PTH111 (Path.home raises without one)
        text = re.sub(rf"(?<![\w.~]){re.escape(home)}(?![\w-])", "~", text)
    name = re.compile(rf"(?<![^\W_]){re.escape(_user_name())}(?![^\W_])")
    return _PATH.sub(lambda path: name.sub(_USER, path[0]), text)


def unattributed(text: str) -> str:
    """Make text anonymous, and also take the user's and the machine's name out of its prose."""
    text = anonymous(text)
    for pattern, stand_in in _identifying_words(_user_name(), platform.node()):
        text = pattern.sub(stand_in, text)
    return text


@cache
def _identifying_words(user: str, host: str) -> list[tuple[re.Pattern[str], str]]:
    stand_ins = {host: "$HOST", host.partition(".")[0]: "$HOST", user: _USER}
    return [
        (re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.IGNORECASE), stand_in)
        for name, stand_in in stand_ins.items()
        if name.lower() not in {"", _USER.lower(), *_GENERIC_NAMES}
    ]


def personal(text: str) -> str:
    """Turn an anonymous path into this user's. Any other text stays as it is."""
    if not _PATH.match(text):
        return text
    return expanduser(text.replace(_USER, _user_name()))  # noqa: PTH111


def anonymous_json(value: Any) -> str:
    """Write parameters as results.csv has them."""
    return json.dumps(
        with_texts(value, anonymous),
        sort_keys=True,
        ensure_ascii=False,
        default=lambda other: anonymous(repr(other)),
    )


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Return plain data with each text in it changed, also among the keys."""
    if isinstance(value, dict):
        return {with_texts(key, change): with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _user_name() -> str:
    with suppress(KeyError, OSError):  # a container's user may have none
        return getpass.getuser()
    return _USER
