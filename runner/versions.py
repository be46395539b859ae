"""The libraries and the processor that decide a run's numbers."""

import os
import platform
from functools import cache
from hashlib import sha256
from importlib import import_module, metadata

import numpy as np
from threadpoolctl import threadpool_info

_NUMERICAL_LIBRARIES = ("numba", "numpy", "pyod", "scikit-learn", "scipy")


def numerical_versions() -> dict[str, str]:
    return {name: version_of(name) for name in _NUMERICAL_LIBRARIES}


def run_versions() -> dict[str, str]:
    others = {name: version_of(name) for name in ("outlierbench", "pandas", "matplotlib")}
    return {"python": platform.python_version()} | numerical_versions() | others


def _instructions() -> str:
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {})
    return " ".join([platform.machine(), *extensions.get("found", [])])


@cache
def processor_kind() -> str:
    """Name the vector instructions and the BLAS kernel, which decide how sums are rounded."""
    import_module("scipy.linalg")  # which may bring a BLAS of its own
    kernels = {each.get("architecture") for each in threadpool_info()}
    return ", BLAS ".join([_instructions(), *sorted(filter(None, kernels))])


@cache
def machine_id() -> str:
    """Return an anonymous id that shows whether two timings are from one machine."""
    return sha256(f"{platform.node()} {_instructions()} {os.cpu_count()}".encode()).hexdigest()[:8]


@cache
def version_of(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"
