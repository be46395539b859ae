"""Following a detector's imports, so that any edit to its code changes its keys in the store."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import metadata
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, resolve_name
from pathlib import Path
from pkgutil import get_importer

from runner.detectors.imports import is_installed
from runner.execution.store import key_of
from runner.execution.tasks import Fingerprint
from runner.versions import numerical_versions, version_of

# Their versions stand for their code, which is too large to read on every run.
_VERSIONED = {"pyod", "sklearn", "numpy", "scipy", "numba"}
_IMPORTING_BY_NAME = {"import_module", "__import__"}
_RUNNING_FILES = {"exec", "run_path", "run_module", "spec_from_file_location", "SourceFileLoader"}
_CHANGES_PATH = re.compile(r"sys\.path\b|addsitedir")


def fingerprint(targets: Iterable[str]) -> Fingerprint:
    roots = {target.rpartition(".")[0] for target in targets}
    own_packages = {module.partition(".")[0] for module in roots} - _VERSIONED
    sources: dict[str, bytes] = {}
    versions = numerical_versions()

    is_complete = True
    waiting, seen = sorted(roots), set()
    while waiting:
        module = waiting.pop()
        top, parent = module.partition(".")[0], module.rpartition(".")[0]
        if module in seen or (spec := _spec(module)) is None:
            continue
        seen.add(module)
        is_library = _is_installed(spec)
        if is_library and top in sys.stdlib_module_names:
            continue
        if is_library and top not in _VERSIONED:
            versions |= _distributions(top)
        is_own = top not in _VERSIONED and (top in own_packages or not is_library)
        if is_own and parent:
            waiting.append(parent)
        if (is_own or module in roots) and spec.origin and spec.has_location:
            path = Path(spec.origin)
            content = path.read_bytes()
            if is_own:
                folders = (spec.parent or "").split(".")
                sources[Path(*folders, path.name).as_posix()] = content
            if path.suffix == ".py" and top != "runner":
                tree = _syntax_tree(content)
                waiting += _imports(tree, spec.parent)
                is_complete &= is_library or not _hides_imports(tree)

    digests = {name: sha256(content).hexdigest() for name, content in sources.items()}
    return Fingerprint(key_of(digests, versions), sources, versions, is_complete)


def _spec(module: str) -> ModuleSpec | None:
    """Where a module is, without running it or its parents."""
    parent = module.rpartition(".")[0]
    try:
        if not parent:
            return find_spec(module)
        package = _spec(parent)
        finders = map(get_importer, (package and package.submodule_search_locations) or [])
        return next(filter(None, (f.find_spec(module) for f in finders if f)), None)
    except (ImportError, ValueError):
        return None


def _is_installed(spec: ModuleSpec) -> bool:
    if spec.origin in ("built-in", "frozen"):
        return True
    return is_installed(Path(spec.origin or next(iter(spec.submodule_search_locations or []), "")))


@cache
def _distributions(top: str) -> dict[str, str]:
    if top == "runner":
        return {}
    if (version := version_of(top)) != "not installed":
        return {top: version}
    return {name: version_of(name) for name in metadata.packages_distributions().get(top, [])}


def _syntax_tree(source: bytes) -> ast.AST:
    try:
        return ast.parse(source)
    except SyntaxError:  # importing it will say so
        return ast.parse("")


def _imports(tree: ast.AST, package: str | None) -> Iterator[str]:
    """Every name that may be a module which the code imports, inside functions too."""
    for node in ast.walk(tree):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = "." * node.level + (node.module or "")
            prefix = f"{base}." if node.module else base
            names = [base, *(prefix + alias.name for alias in node.names)]
        elif _called(node) in _IMPORTING_BY_NAME and (name := _literal_name(node)):
            names = [name]
        for name in names:
            with suppress(ImportError):
                yield resolve_name(name, package)


def _hides_imports(tree: ast.AST) -> bool:
    """Whether what the code imports is settled only as it runs."""
    for node in ast.walk(tree):
        name = _called(node)
        if name in _RUNNING_FILES or (name in _IMPORTING_BY_NAME and not _literal_name(node)):
            return True
        if isinstance(node, ast.FunctionDef) and _CHANGES_PATH.search(ast.unparse(node)):
            return True
    return False


def _called(node: ast.AST) -> str | None:
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", getattr(function, "id", None))


def _literal_name(call: ast.AST) -> str | None:
    match call:
        case ast.Call(args=[ast.Constant(value=str(name))]):
            return name
    return None
