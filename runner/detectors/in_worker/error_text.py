"""A fit's exceptions and warnings, as text that is the same on every run and safe in any file."""

import os
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from runner.anonymity import anonymous
from runner.source_files import is_installed
from runner.status import Failure, Status

_PACKAGE = Path(__file__).parents[2]
_LONGEST_TEXT = 300
_MOST_WARNINGS = 20
# Python itself hides these, as they are meant for a library's authors.
_HIDDEN = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


def _printable(text: str) -> str:
    """Make text valid UTF-8, without terminal colours or control characters but the line break."""
    text = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text.encode(errors="backslashreplace").decode())
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]", " ", text)


def error_line(error: BaseException) -> str:
    """Format an exception as one line that ends with its last place in the user's code."""
    places = [
        f" ({path.name}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if (path := Path(frame.filename)).suffix == ".py" and path.is_absolute()
        if not (is_installed(frame.filename) or path.is_relative_to(_PACKAGE))
    ]
    # A TracebackException copes with an error whose own `__str__` raises.
    text = str(traceback.TracebackException.from_exception(error, limit=0))
    return _line(type(error).__name__, text) + _printable("".join(places[-1:]))


def whole_traceback(error: BaseException) -> str:
    """Format a traceback with relative paths, so that a shared report names no home folder."""
    text = "".join(traceback.format_exception(error))
    for folder in sorted([str(_PACKAGE.parent), *filter(None, sys.path)], key=len, reverse=True):
        text = text.replace(f'File "{folder}{os.sep}', 'File "')
    return anonymous(_printable(text))


def program_failure(cause: str, output: str) -> Failure:
    """Describe a failed command by the last line of its output, and keep the lines before it."""
    last_line = output.strip().rpartition("\n")[2]
    return Failure(Status.ERROR, _line(cause, last_line), anonymous(_printable(output)))


class WarningLog:
    """Each distinct warning of a fit, whatever its process has warned of before."""

    def __init__(self, censor: Callable[[str], str] = str, *, also_shown: bool = False) -> None:
        self.lines: set[str] = set()
        self._censor, self._also_shown = censor, also_shown

    @contextmanager
    def keeping(self) -> Iterator[None]:
        show = warnings.showwarning

        def keep(message: Warning | str, category: type[Warning], *place: Any) -> None:
            line = _line(category.__name__, str(message), self._censor)
            if line in self.lines:
                return
            is_wanted = len(self.lines) < _MOST_WARNINGS and not issubclass(category, _HIDDEN)
            if is_wanted and not _is_loading():
                self.lines.add(line)
            if self._also_shown:
                show(message, category, *place)

        with warnings.catch_warnings(action="always"):
            # PyOD's DIF sets off this one wherever there is no GPU, and no score depends on it.
            warnings.filterwarnings("ignore", "'pin_memory' argument")
            warnings.showwarning = keep  # type: ignore[assignment]
            yield


def _is_loading() -> bool:
    """Return whether a module is being imported or compiled, as only in a process's first fit."""
    return any(
        frame.f_code.co_filename == "<frozen importlib._bootstrap>"
        or frame.f_globals.get("__name__") == "numba.core.dispatcher"
        for frame, _ in traceback.walk_stack(sys._getframe())
    )


def _line(kind: str, text: str, censor: Callable[[str], str] = str) -> str:
    """Format a message as one line, without memory addresses or folders."""
    text = " ".join(anonymous(_printable(text)).split())
    text = re.sub(r"0x[0-9a-fA-F]{6,}", "0x...", text)
    text = re.sub(r"(?<![\w:/.])(?:~|[A-Za-z]:)?(?:[/\\][^\s/\\'\"]+)+[/\\]", "", text)
    return f"{kind}: {censor(text)[:_LONGEST_TEXT]}".removesuffix(": ")
