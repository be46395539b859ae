"""Finding modules' files without running them, and telling a user's own from a library's."""

import ast
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from itertools import pairwise
from pathlib import Path
from pkgutil import get_importer

DETECTOR_LIBRARIES = ("pyod", "sklearn")  # whose classes are built-in even without a card
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_STANDARD_FOLDERS = (Path(os.__file__).parent, Path(sys.base_prefix, "DLLs"))


def locate(module: str, import_path: Sequence[str]) -> ModuleSpec | None:
    """Find where a module would be imported from, without running it or its parents."""
    if parent := module.rpartition(".")[0]:
        package = locate(parent, import_path)
        import_path = (package and package.submodule_search_locations) or []
    finders = (get_importer(str(Path(folder).absolute())) for folder in import_path)
    specs = [spec for finder in finders if finder and (spec := finder.find_spec(module))]
    # A folder without __init__.py counts only where there is no real module of its name.
    return min(specs, key=lambda spec: spec.origin is None, default=None)


def source_name(module: str, file: str) -> str:
    """Return a module's path below its folder on `sys.path`, such as "method/model.py"."""
    path, packages = Path(file), module.split(".")
    if path.stem != "__init__":
        packages.pop()
    return "/".join([*packages, path.name])


@cache
def is_installed(file: str) -> bool:
    """Return whether a file belongs to Python or to a package, as opposed to the user."""
    return not _PACKAGE_FOLDERS.isdisjoint(Path(file).parts) or is_standard(file)


@cache
def is_standard(file: str) -> bool:
    """Return whether a file belongs to Python's own library."""
    path = Path(file)
    if not _PACKAGE_FOLDERS.isdisjoint(path.parts):
        return False
    return file.startswith("<frozen") or any(map(path.is_relative_to, _STANDARD_FOLDERS))


def files_named_by(words: Iterable[object]) -> list[str]:
    """Find the files that arguments name: alone, as in `--config=FILE`, or as in `-m MODULE`.

    With a Python file come the modules beside it that it imports.
    """
    texts = [word for word in words if isinstance(word, str)]
    names = {name for text in texts for name in (text, text.partition("=")[2])}
    found = set(filter(os.path.isfile, names))  # which never raises
    imported = [
        (script, {Path(script).stem: script}, [str(Path(script).parent)])
        for script in found
        if script.endswith(".py")
    ]
    for module in (second for first, second in pairwise(texts) if first == "-m"):
        imported.append((".", files_behind(f"{module}.__main__", ["."]), ["."]))
    for start, files, folders in imported:
        as_named = os.path.abspath if Path(start).is_absolute() else os.path.relpath
        found.update(map(as_named, own_files(files, folders).values()))
    return sorted({Path(file).as_posix() for file in found})


def project_files(files: Iterable[str]) -> list[str]:
    """Keep the files with relative paths, but for the programs of a Python environment."""
    marks = ("pyvenv.cfg", "conda-meta")
    return [
        file
        for file in files
        if not Path(file).is_absolute()
        if not any((Path(file).parent.parent / mark).exists() for mark in marks)
    ]


def files_behind(module: str, import_path: Sequence[str]) -> dict[str, str]:
    """Return the files of a module and of its parent packages, by module."""
    found = {}
    while module:
        if (spec := locate(module, import_path)) and spec.origin:
            found[module] = spec.origin
        module = module.rpartition(".")[0]
    return found


def own_files(files: Mapping[str, str], import_path: Sequence[str]) -> dict[str, str]:
    """Return the user's own among these modules' files, and among all that their sources import.

    That includes imports inside functions, which have not run yet.
    """
    found, waiting = {}, dict(files)
    while waiting:
        module, file = waiting.popitem()
        if module in found or is_installed(file) or module.partition(".")[0] == "runner":
            continue
        found[module] = file
        package = source_name(module, file).rpartition("/")[0].replace("/", ".")
        for other in _names_imported(Path(file).read_bytes(), package):
            waiting |= files_behind(other, import_path)
    return found


def _names_imported(source: bytes, package: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError, ImportError):  # its import will say so
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Import(names=names):
                    yield from (alias.name for alias in names)
                case ast.ImportFrom(module=module, names=names, level=level):
                    base = resolve_name("." * level + (module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in names)
                case ast.Call(func=function, args=[ast.Constant(value=str(name))]):
                    if ast.unparse(function).endswith(("import_module", "__import__")):
                        yield name
