"""Recording, inside a worker, what a task imports and reads, as a build system does.

Imports before `Recording.identify_code` go into the fit's key. Later imports, and the files and
environment variables that are read at any time, become the result's `Inputs`. Only reads that go
through Python can be seen, so code that may read otherwise gets an input that never holds.
"""

import os
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partialmethod, update_wrapper
from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name
from types import FrameType
from typing import Any, ClassVar

import psutil

from runner.execution.processes.reaper import may_have_children
from runner.execution.recording.import_graph import GRAPH
from runner.execution.recording.inputs import (
    ABSENT,
    Code,
    InputLog,
    Inputs,
    Kind,
    file_stat,
    file_state,
    is_session_variable,
    is_watched,
    unwatched,
)
from runner.source_files import is_installed, is_standard, source_name
from runner.versions import numerical_versions, version_of

_ALWAYS_VERSIONED = {"numba", "numpy", "pyod", "scipy", "sklearn"}
# The libraries that open or look up a file through Python before they read it. pandas is not one:
# it hands folders to Arrow.
_WATCHABLE_LIBRARIES = {
    *("combo", "joblib", "matplotlib", "numba", "numpy", "pyod", "runner", "scipy", "sklearn"),
    *("threadpoolctl", "torch", "tqdm", "typing_extensions", "yaml"),
}
_UNWATCHABLE_STANDARD_MODULES = {"ctypes", "dbm", "shelve", "sqlite3"}
# These go through the whole environment, and run programs, only to learn about the machine.
_MACHINE_PROBERS = re.compile(
    r"joblib|matplotlib|numba|numpy|pyod|scipy|sklearn|threadpoolctl|torch|tqdm"
)
# Libraries read these to place their work. To a user's own code, TEMP may be a temperature.
_LIBRARY_VARIABLES = re.compile(r"TMPDIR|TE?MP|LINES|COLUMNS|PATH|CUDA_VISIBLE_DEVICES|SLURM_\w+")
_CODE_READERS = {"importlib.metadata", "importlib_metadata", "inspect", "linecache"}
_SYSTEM_FOLDERS = ("/dev", "/proc", "/sys")
_PROGRAM_EVENTS = {"os.fork", "os.posix_spawn", "os.spawn", "os.system", "subprocess.Popen"}


class Recording:
    """A task's imports and, with `watch_reads`, the files and variables that it reads.

    Watch reads only in an isolated process, because an audit hook cannot be removed.
    """

    def __init__(self, scratch: Path, *, watch_reads: bool = False) -> None:
        self.log = InputLog()
        self.files: dict[str, str] = {}  # of the user's modules and ours, by module
        self._sources: set[tuple[str, str]] = set()
        self._versions = numerical_versions()
        self._followed: set[str] = set()
        self._is_identified = False
        self.watch = Watch(self.log, scratch, self.files.values()) if watch_reads else None

    @contextmanager
    def active(self) -> Iterator[None]:
        GRAPH.listener, Watch.current = self, self.watch
        try:
            yield
        finally:
            GRAPH.listener = Watch.current = None

    def identify_code(self) -> Code:
        """Return the code that has been imported so far. Later imports count as inputs."""
        self._is_identified = True
        self.log.locate_code(list(sys.path), list(self.files.values()))
        return Code(sorted(self._sources), dict(self.files), dict(self._versions), list(sys.path))

    def finish(self) -> Inputs:
        if self.watch is not None:
            self.watch.finish()
        return self.log.inputs

    def imported(self, module: str) -> None:
        if module in self._followed:
            return
        self._followed.add(module)
        top, parent = module.partition(".")[0], module.rpartition(".")[0]
        if parent:
            self.imported(parent)
        file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
        if module not in sys.modules and self._is_identified:
            self.log.note(Kind.MODULE, module)  # it may be there one day
        elif isinstance(file, str) and not is_standard(file):
            with unwatched():
                if GRAPH.is_own(module, file):
                    self.compiled(module, file, GRAPH.digest(file))
                if is_installed(file) and top not in {"runner", *_ALWAYS_VERSIONED}:
                    self._add_versions(_distributions(top))
        for other in list(GRAPH.imports.get(module, ())):
            self.imported(other)

    def imported_by_user(self, module: str) -> None:
        if self.watch is not None and module in sys.modules and not _is_watchable(module):
            self.log.note(Kind.UNWATCHED, module.partition(".")[0])

    def compiled(self, module: str, file: str, digest: str) -> None:
        if (source := (source_name(module, file), digest)) in self._sources:
            return
        self._sources.add(source)
        self.files[module] = file
        if self._is_identified and self.log.inputs[self.log.note(Kind.MODULE, module)] != [digest]:
            # Its name alone leads elsewhere: the task loaded it by path, or changed sys.path.
            self.log.set(self.log.key(Kind.FILE, file), [digest])
            self.log.note(Kind.CODE_LOCATION)
            self.log.note(Kind.WORKING_DIRECTORY)

    def _add_versions(self, versions: dict[str, str]) -> None:
        for name in versions.keys() - self._versions.keys():
            self._versions[name] = versions[name]
            if self._is_identified:
                self.log.note(Kind.PACKAGE, name)


def _is_watchable(module: str) -> bool:
    """Tell whether a module is known to read through Python alone. Its imports are asked apart."""
    package, file = module.partition(".")[0], vars(sys.modules[module]).get("__file__")
    if package in _WATCHABLE_LIBRARIES:
        return True
    if file is None or is_standard(file):  # without a file, it is built in or a mere folder
        return package not in _UNWATCHABLE_STANDARD_MODULES
    return GRAPH.is_own(module, file) and file.endswith(".py")


@cache
def _distributions(package: str) -> dict[str, str]:
    if (version := version_of(package)) != "not installed":
        return {package: version}
    return {name: version_of(name) for name in metadata.packages_distributions().get(package, [])}


class Watch:
    """A filter that tells a task's inputs from its output, and from what libraries load."""

    current: ClassVar["Watch | None"] = None

    def __init__(self, log: InputLog, scratch: Path, module_files: Collection[str]) -> None:
        _install_hooks()
        self._log, self._module_files = log, module_files
        self._ignored_folders = (*_SYSTEM_FOLDERS, str(scratch))
        self._directory = Path.cwd()
        self._knows_directory = False
        self._seen: dict[Path, tuple[str, object]] = {}  # each input's key, and its stat then
        self._read: set[Path] = set()
        self._written: set[Path] = set()
        self._made_files: set[Path] = set()  # written from their first byte
        self._made_folders: set[Path] = set()

    def finish(self) -> None:
        for path, (key, stat) in self._seen.items():
            if path not in self._written:
                if _stat_unless_folder(path) != stat:  # the task may have read either content
                    self._log.set(key, [])
            elif self._log.inputs.get(key) == [ABSENT]:
                # A cache that the task filled. It holds while nobody puts anything else there.
                self._log.set(key, [ABSENT, file_state(str(path)) or ABSENT])
        if may_have_children() and psutil.Process().children():
            self._log.note(Kind.UNWATCHED, "other programs")

    def opened(self, name: str, flags: int) -> None:
        is_replaced = bool(flags & (os.O_TRUNC | os.O_EXCL))
        if not (is_replaced or flags & os.O_WRONLY):
            self._note_file(name)
            self._read.add(Path(name).absolute())
        if flags & (os.O_WRONLY | os.O_RDWR):
            self.wrote(name, is_replaced=is_replaced)

    def looked_for(self, name: str) -> None:
        """Record a file that was only looked up, as native code may go on to read it unseen."""
        if Path(name).absolute() not in self._written:
            self._note_file(name)

    def wrote(self, name: str, *, is_replaced: bool = True) -> None:
        path = Path(name).absolute()
        self._written.add(path)
        if is_replaced:
            self._made_files.add(path)
        if path in self._seen and path not in self._read:
            key = self._seen[path][0]
            if self._log.inputs.get(key) != [ABSENT]:  # a log, say, which it only asked for
                del self._seen[path]
                self._log.set(key, None)

    def made_folder(self, name: str) -> None:
        if not (path := Path(name).absolute()).exists():
            self._made_folders.add(path)
            self._written.add(path)

    def listed(self, name: str) -> None:
        path = Path(name).absolute()
        if self._is_input(path):
            self._note_path(Kind.LISTING, name)

    def read_variable(self, name: str) -> None:
        readers = (f for f in _callers() if _module_of(f) not in ("os", "collections.abc"))
        reader = next(readers, sys._getframe())
        if is_session_variable(name):
            self._knows_directory |= name == "PWD"
        elif is_installed(reader.f_code.co_filename) and _LIBRARY_VARIABLES.fullmatch(name):
            return
        elif not (_is_copying_environment() and _is_probing_machine()):
            self._log.note(Kind.VARIABLE, name)

    def listed_variables(self) -> None:
        if not _is_probing_machine():
            self._log.note(Kind.VARIABLE_NAMES)

    def asked_for_directory(self) -> None:
        self._knows_directory |= not _is_loading_library()

    def started_program(self) -> None:
        if not _is_probing_machine():
            self._log.note(Kind.UNWATCHED, "other programs")

    def connected(self) -> None:
        if not _is_loading_library():
            self._log.note(Kind.UNWATCHED, "the network")

    def loaded_library(self, name: str) -> None:
        self.looked_for(name)
        is_users = Path(name).absolute() in self._seen and Path(name).is_file()
        if is_users and _calling_package() != "threadpoolctl":  # which lists the loaded ones
            self._log.note(Kind.UNWATCHED, "a compiled library")

    def _note_file(self, name: str) -> None:
        path = Path(name).absolute()
        is_known = path in self._seen or path in self._made_files or str(path) in self._module_files
        if not is_known and self._is_input(path):
            stat = _stat_unless_folder(path)
            self._seen[path] = self._note_path(Kind.FILE, name), stat

    def _is_input(self, path: Path) -> bool:
        if is_installed(str(path)) or any(map(path.is_relative_to, self._ignored_folders)):
            return False
        is_own_output = not self._made_folders.isdisjoint([path, *path.parents]) and path.exists()
        return not (is_own_output or _is_loading_library())

    def _note_path(self, kind: Kind, name: str) -> str:
        if Path.cwd() != self._directory:
            name, self._knows_directory = str(Path(name).absolute()), True
        if Path(name).is_absolute():
            # It may derive from `__file__`, so that a copy of the project would read another file.
            self._log.note(Kind.CODE_LOCATION)
            if self._knows_directory:
                self._log.note(Kind.WORKING_DIRECTORY)
        return self._log.note(kind, name)


def _stat_unless_folder(path: Path) -> object:
    return "folder" if os.path.isdir(path) else file_stat(path)  # noqa: PTH112 (never raises)


def _callers() -> Iterator[FrameType]:
    """Yield the calling frames, innermost first, without those of the recording."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if not _module_of(frame).startswith("runner.execution."):
            yield frame
        frame = frame.f_back


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_loading_library() -> bool:
    """Return whether a library is being imported, or a module or its source is looked up."""
    for frame in _callers():
        is_importing = frame.f_code.co_filename == "<frozen importlib._bootstrap>"
        if is_importing or _module_of(frame) in _CODE_READERS:
            return True
        if GRAPH.is_own(_module_of(frame), frame.f_code.co_filename):
            return False
    return False


def _calling_package() -> str:
    beyond_python = (f for f in _callers() if not is_standard(f.f_code.co_filename))
    return next((_module_of(frame).partition(".")[0] for frame in beyond_python), "")


def _is_probing_machine() -> bool:
    return _MACHINE_PROBERS.fullmatch(_calling_package()) is not None or _is_loading_library()


def _is_copying_environment() -> bool:
    return next(_callers()).f_code.co_name in ("__iter__", "copy")


def _notify(notice: Callable[..., None], *args: Any) -> None:
    if Watch.current is not None and is_watched():
        # A bad argument is for the watched call to complain of.
        with GRAPH.untimed(), unwatched(), suppress(OSError, TypeError, ValueError):
            notice(Watch.current, *args)


_AUDITED: dict[str, Callable[..., None]] = {
    "open": lambda watch, path, mode, flags: watch.opened(os.fsdecode(path), flags),
    "ctypes.dlopen": lambda watch, path: watch.loaded_library(os.fsdecode(path)),
    "socket.connect": lambda watch, *_: watch.connected(),
    "os.listdir": lambda watch, path: watch.listed(os.fsdecode(path or ".")),
    "os.scandir": lambda watch, path: watch.listed(os.fsdecode(path or ".")),
    "os.mkdir": lambda watch, path, *_: watch.made_folder(os.fsdecode(path)),
    "os.remove": lambda watch, path, *_: watch.wrote(os.fsdecode(path)),
    "os.rename": lambda watch, _source, path, *_: watch.wrote(os.fsdecode(path)),
    **dict.fromkeys(_PROGRAM_EVENTS, lambda watch, *_: watch.started_program()),
}


class _WatchedFunction:
    """A function that gives notice of its calls, and passes for the original in all else.

    shutil, for one, looks `os.stat` up in sets such as `os.supports_follow_symlinks`.
    """

    def __init__(self, function: Callable[..., Any], notice: Callable[..., None]) -> None:
        update_wrapper(self, function)
        self._function, self._notice = function, notice

    def __call__(self, *args: Any, **options: Any) -> Any:
        _notify(self._notice, *args)
        return self._function(*args, **options)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._function

    def __hash__(self) -> int:
        return hash(self._function)

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (f"{self._function.__module__}:{self._function.__qualname__}",)


@cache
def _install_hooks() -> None:
    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event in _AUDITED:
            _notify(_AUDITED[event], *args)

    def intercept(owner: Any, name: str, notice: Callable[..., None]) -> None:
        watched = _WatchedFunction(getattr(owner, name), notice)
        setattr(owner, name, partialmethod(watched) if isinstance(owner, type) else watched)

    def watch_checkpoints() -> None:  # which native code writes, and Python reads back
        intercept(
            sys.modules["torch"], "save", lambda watch, _, path: watch.wrote(os.fsdecode(path))
        )

    sys.addaudithook(audit)
    GRAPH.when_imported("torch", watch_checkpoints)
    # Python has no audit events for these.
    intercept(os, "stat", lambda watch, path: watch.looked_for(os.fsdecode(path)))
    intercept(os, "getcwd", Watch.asked_for_directory)
    environment = type(os.environ)
    intercept(environment, "__getitem__", lambda watch, _, n: watch.read_variable(os.fsdecode(n)))
    intercept(environment, "__iter__", lambda watch, _: watch.listed_variables())
