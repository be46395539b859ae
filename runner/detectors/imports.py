"""Importing in a process that serves many detectors."""

import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

_set_aside: dict[object, tuple[list[str], dict[str, ModuleType]]] = {}


@contextmanager
def imports_of(detector: object) -> Iterator[None]:
    """Two methods that each bring a `utils.py` must each get their own."""
    common_path, common_modules = list(sys.path), set(sys.modules)
    path, modules = _set_aside.get(detector, (common_path, {}))
    shadowed = {name: sys.modules[name] for name in modules.keys() & common_modules}
    sys.path[:] = path
    sys.modules.update(modules)
    try:
        yield
    finally:
        if sys.path != common_path:
            added = (sys.modules.keys() - common_modules) | modules.keys()
            own = [name for name in added if _is_local(name)]
            _set_aside[detector] = list(sys.path), {name: sys.modules.pop(name) for name in own}
            sys.modules.update(shadowed)
            sys.path[:] = common_path
            importlib.invalidate_caches()


@contextmanager
def importing_quickly() -> Iterator[None]:
    """Libraries make a million objects that never die. Spare the collector, now and at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def is_installed(path: Path) -> bool:
    """Whether a file belongs to Python or to a package, as opposed to the user."""
    standard = (Path(importlib.__file__).parent.parent, Path(sys.base_prefix, "DLLs"))
    in_package = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_package or any(path.is_relative_to(folder) for folder in standard)


def _is_local(name: str) -> bool:
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is None or name.startswith("runner."):
        return False
    if spec.has_location:
        return not is_installed(Path(spec.origin))
    return any(not is_installed(Path(folder)) for folder in spec.submodule_search_locations or [])
