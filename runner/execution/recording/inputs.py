"""The code and the inputs behind a task's result, and whether they have changed since."""

import json
import os
import re
import stat
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from glob import glob
from hashlib import file_digest, sha256
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from runner.config.locations import expand_home
from runner.source_files import locate

# For each "kind:name", the states of that input in which the task's result holds.
Inputs = dict[str, list[str]]

ABSENT = "absent"
_SHORTEST_SECRET = 8
_LARGEST_HASHED_FILE = 32 * 2**20  # size and time of change stand for a larger one
# Variables that describe a terminal or a login, and differ from one to the next.
_SESSION_VARIABLES = re.compile(
    r"_|TERM|TERM_\w+|COLORTERM|(NO|FORCE)_COLOR|(OLD)?PWD|SHLVL|(WAYLAND_)?DISPLAY|WINDOWID|STY"
    r"|(SSH|TMUX|VSCODE|XDG_SESSION)(_\w+)?|PYTEST_CURRENT_TEST"
)

_thread = threading.local()


class Code(NamedTuple):
    """The code that an import brought in."""

    sources: list[tuple[str, str]]  # `source_name` and checksum of the user's modules and ours
    files: dict[str, str]  # where those lie, by module
    versions: dict[str, str]  # of the installed packages that they import
    import_path: list[str]


class Kind(StrEnum):
    FILE = "file"
    LISTING = "folder"
    VARIABLE = "environment variable"
    VARIABLE_NAMES = "set of environment variables"
    MODULE = "module"
    PACKAGE = "package"
    WORKING_DIRECTORY = "working directory"
    CODE_LOCATION = "location of the code"
    UNWATCHED = "unwatched"  # something that reads where Python cannot see, so this never holds

    def key(self, name: str = "") -> str:
        return f"{self}:{name}"


class InputStates:
    """The present state of inputs, as a process with this import path and environment sees it."""

    def __init__(
        self, import_path: Sequence[str], environment: Mapping[str, str], code_files: Sequence[str]
    ) -> None:
        self.import_path, self.environment, self.code_files = import_path, environment, code_files
        self._states: dict[str, str | None] = {}

    def first_change(self, inputs: Inputs) -> str | None:
        """Return the key of the first input that has changed. Each input is read only once."""
        for key, states in inputs.items():
            if key not in self._states:
                kind, _, name = key.partition(":")
                self._states[key] = self.state(Kind(kind), self._with_values(name, inputs))
            if self._states[key] not in states:
                return key
        return None

    def state(self, kind: Kind, name: str = "") -> str | None:
        match kind:
            case Kind.FILE:
                return file_state(name)
            case Kind.LISTING:
                with suppress(OSError):
                    return _digest(*sorted(entry.name for entry in Path(name).iterdir()))
                return ABSENT
            case Kind.VARIABLE:
                return _digest(name, self.environment[name]) if name in self.environment else ABSENT
            case Kind.VARIABLE_NAMES:
                return _digest(*sorted(n for n in self.environment if not is_session_variable(n)))
            case Kind.MODULE:
                spec = locate(name, self.import_path)
                return file_state(spec.origin) if spec and spec.origin else ABSENT
            case Kind.PACKAGE:
                with suppress(metadata.PackageNotFoundError):
                    return metadata.version(name)
                return ABSENT
            case Kind.WORKING_DIRECTORY:
                return _digest(str(Path.cwd()))
            case Kind.CODE_LOCATION:
                return _digest(*sorted(self.code_files))
            case Kind.UNWATCHED:
                return None

    def _with_values(self, name: str, inputs: Inputs) -> str:
        """Replace each `${NAME}`, which hides a possible secret in a path, by its value."""
        for variable in re.findall(r"\$\{(.+?)\}", name):
            if Kind.VARIABLE.key(variable) in inputs:
                name = name.replace(f"${{{variable}}}", self.environment.get(variable, ""))
        return name


def is_watched() -> bool:
    return getattr(_thread, "is_watched", True)


@contextmanager
def unwatched() -> Iterator[None]:
    """Leave what this thread reads meanwhile out of the recording."""
    was_watched, _thread.is_watched = is_watched(), False
    try:
        yield
    finally:
        _thread.is_watched = was_watched


class InputLog:
    """A task's inputs, with a copy in a journal file that outlasts a killed process."""

    def __init__(self) -> None:
        self.inputs: Inputs = {}
        self._environment = dict(os.environ)  # as it was before the task could set anything
        self._states = InputStates([], self._environment, [])
        self._secrets: dict[str, str] = {}
        self._journal: Path | None = None

    def locate_code(self, import_path: list[str], files: list[str]) -> None:
        self._states = InputStates(import_path, self._environment, files)
        if self.inputs.pop(Kind.CODE_LOCATION.key(), None):
            self.note(Kind.CODE_LOCATION)

    def start_journal(self, journal: Path) -> None:
        self._journal = journal
        for key, states in self.inputs.items():
            self._write(key, states)

    def note(self, kind: Kind, name: str = "") -> str:
        """Keep the state in which an input is first seen, and return its key."""
        if (key := self.key(kind, name)) not in self.inputs:
            with unwatched():
                state = self._states.state(kind, name)
            self.set(key, [] if state is None else [state])
            if kind is Kind.VARIABLE and len(self._environment.get(name, "")) >= _SHORTEST_SECRET:
                self._secrets[name] = self._environment[name]
        return key

    def key(self, kind: Kind, name: str) -> str:
        return kind.key(self.without_secrets(name) if kind in (Kind.FILE, Kind.LISTING) else name)

    def set(self, key: str, states: list[str] | None) -> None:
        """Set the states in which an input holds, or remove the input with None."""
        if states is None:
            self.inputs.pop(key, None)
        else:
            self.inputs[key] = states
        self._write(key, states)

    def without_secrets(self, text: str) -> str:
        """Replace the value of each variable that was read by `${NAME}`."""
        for name, value in sorted(self._secrets.items(), key=lambda item: -len(item[1])):
            text = text.replace(value, f"${{{name}}}")
        return text

    def _write(self, key: str, states: list[str] | None) -> None:
        if self._journal is not None:
            with unwatched(), self._journal.open("a") as file:
                file.write(json.dumps([key, states]) + "\n")


def read_journal(journal: Path) -> Inputs:
    lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
    return {
        key: states for key, states in dict(map(json.loads, lines)).items() if states is not None
    }


def describe_change(change: str) -> str:
    """Return a clause that says why the input with this key forces a refit."""
    kind, _, name = change.partition(":")
    if kind == Kind.UNWATCHED:
        return (
            f"it uses {name}, which may read files unseen. To reuse its scores, list those files "
            "on its card, as in `depends_on: [weights/*.h5]`, or write `depends_on: []`"
        )
    return f"the {kind} {name!a} has changed" if name else f"the {kind} has changed"


def is_session_variable(name: str) -> bool:
    return _SESSION_VARIABLES.fullmatch(name) is not None


def matching_paths(pattern: str) -> list[Path]:
    """List the paths that match a pattern, and all that lies in a folder that does."""
    paths = sorted(map(Path, glob(str(expand_home(pattern)), recursive=True)))  # noqa: PTH207
    inside = (each for path in paths for each in (path, *sorted(path.rglob("*"))))
    return [path for path in inside if "__pycache__" not in path.parts]  # which running it changes


def state_of_files(patterns: Sequence[str]) -> str:
    """Return a checksum of the files that match these patterns.

    Raise FileNotFoundError for a pattern that matches nothing, which would hide every change.
    """
    states = []
    for pattern in patterns:
        if not (paths := matching_paths(pattern)):
            raise FileNotFoundError(pattern)
        states += [f"{path} {file_state(str(path))}" for path in paths]
    return _digest(*states)


class FileStat(NamedTuple):
    inode: int
    size: int
    modified_ns: int
    changed_ns: int


def file_stat(path: str | Path) -> FileStat | None:
    """Return what shows an edit of a file without reading it, or None if the file is absent."""
    with suppress(OSError, ValueError):
        about = Path(path).stat()
        return FileStat(about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns)
    return None


def file_state(path: str) -> str | None:
    """Return a file's checksum, or None for a pipe or a device, which cannot be read twice."""
    try:
        about = Path(path).stat()
        if stat.S_ISDIR(about.st_mode):
            return "folder"
        if not stat.S_ISREG(about.st_mode):
            return None
        if about.st_size > _LARGEST_HASHED_FILE:
            return f"{about.st_size} bytes at {about.st_mtime_ns}"
        with Path(path).open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return ABSENT


def _digest(*texts: str) -> str:
    return sha256(ascii(texts).encode()).hexdigest()
