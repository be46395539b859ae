"""Compare outlier detectors across datasets: `from runner import benchmark, evaluate`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from runner.api import Benchmark, benchmark, load
    from runner.errors import UserError
    from runner.metrics import evaluate

__all__ = ["Benchmark", "UserError", "benchmark", "evaluate", "load"]

_HOMES = {
    "Benchmark": "api",
    "benchmark": "api",
    "load": "api",
    "UserError": "errors",
    "evaluate": "metrics",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `python -m runner --help` need not load pandas."""
    if name not in _HOMES:
        raise AttributeError(f"module 'runner' has no attribute '{name}'")
    return getattr(import_module(f"runner.{_HOMES[name]}"), name)
