"""A worker's graph of imports, with the checksum of the source that each module was compiled from.

A module runs only at its first import. The graph gives its dependencies to later tasks too.
"""

import builtins
import importlib
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from hashlib import sha256
from importlib.machinery import SourceFileLoader
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, Protocol

from runner.execution.recording.inputs import ABSENT, file_state
from runner.source_files import is_installed


class ImportListener(Protocol):
    def imported(self, module: str) -> None: ...

    def imported_by_user(self, module: str) -> None: ...

    def compiled(self, module: str, file: str, digest: str) -> None: ...


class ImportGraph:
    def __init__(self) -> None:
        self.listener: ImportListener | None = None
        self.imports: dict[str, set[str]] = defaultdict(set)  # made as a module itself is imported
        # Like the user's own, these packages count by their source even where they are installed.
        self.own_packages = {"runner"}
        # Stops a fit's stopwatch, for imports and for the recording of its inputs.
        self.untimed: Callable[[], AbstractContextManager[None]] = nullcontext
        self._waiting: dict[str, dict[str, Callable[[], None]]] = defaultdict(dict)
        self._digests: dict[str, str] = {}
        self._executing: list[str] = []

    def is_own(self, module: str, file: str) -> bool:
        return not is_installed(file) or module.partition(".")[0] in self.own_packages

    def digest(self, file: str) -> str:
        if file not in self._digests:
            self._digests[file] = file_state(file) or ABSENT
        return self._digests[file]

    def when_imported(self, module: str, action: Callable[[], None]) -> None:
        """Call `action` now or after that import. It replaces a waiting one of the same name."""
        if module in sys.modules:
            action()
        else:
            self._waiting[module][action.__name__] = action

    def install(self) -> None:
        """Watch every import of this process from now on."""
        by_statement, by_name = builtins.__import__, importlib.import_module
        get_code, execute = SourceFileLoader.get_code, SourceFileLoader.exec_module

        def __import__(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            try:
                return by_statement(name, globals, locals, fromlist, level)
            finally:
                package = globals.get("__package__") if level and globals else None
                self._record_import(
                    sys._getframe().f_back, "." * level + name, package, fromlist or ()
                )

        def import_module(name: str, package: str | None = None) -> Any:
            try:
                return by_name(name, package)
            finally:
                self._record_import(sys._getframe().f_back, name, package, ())

        def own_code(loader: SourceFileLoader, module: str) -> CodeType | None:
            if not self.is_own(module, loader.path):
                return get_code(loader, module)
            source = Path(loader.path).read_bytes()
            digest = self._digests[loader.path] = sha256(source).hexdigest()
            if self.listener is None:
                return get_code(loader, module)
            self.listener.compiled(module, loader.path, digest)
            # Cached bytecode is told from an edited source by its size and second alone.
            return loader.source_to_code(source, loader.path)

        def exec_module(loader: SourceFileLoader, module: Any) -> None:
            self._executing.append(loader.name)
            try:
                with self.untimed():
                    execute(loader, module)
            finally:
                self._executing.pop()
            for action in self._waiting.pop(loader.name, {}).values():
                action()

        builtins.__import__, importlib.import_module = __import__, import_module
        SourceFileLoader.get_code = own_code  # type: ignore[method-assign,assignment]
        SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign,assignment]

    def _record_import(
        self, frame: FrameType | None, name: str, package: str | None, members: Sequence[str]
    ) -> None:
        if frame is None:
            return
        importer = str(frame.f_globals.get("__name__"))
        # PyOD's imports are followed too, as they tell which detector needs torch, say.
        is_own = self.is_own(importer, frame.f_code.co_filename)
        if not (is_own or importer.startswith("pyod.")):
            return
        with suppress(ImportError):  # a relative import outside any package
            name = resolve_name(name, package)
            held = getattr(sys.modules.get(name), "__dict__", {})
            modules = [name]
            for member in held.get("__all__", ()) if "*" in members else members:
                is_missing = "__path__" in held and member not in held
                if is_missing or f"{name}.{member}" in sys.modules:
                    modules.append(f"{name}.{member}")
            if self._executing:
                self.imports[self._executing[-1]].update(modules)
            if self.listener is not None:
                for module in modules:
                    self.listener.imported(module)
                    if is_own and not importer.startswith(("runner.", "pyod.", "sklearn.")):
                        self.listener.imported_by_user(module)


GRAPH = ImportGraph()
