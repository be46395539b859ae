"""Compare outlier detectors across datasets.

`benchmark` runs a comparison, `load` opens saved results, `side_by_side` compares saved runs, `fit`
fits a detector for use, and `evaluate` measures given scores.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from runner.api import benchmark, fit, load, side_by_side
    from runner.api.outcome import Benchmark
    from runner.errors import UserError
    from runner.metrics import evaluate

__all__ = ["Benchmark", "UserError", "benchmark", "evaluate", "fit", "load", "side_by_side"]


def __getattr__(name: str) -> Any:
    # Import on first use, so that `python -m runner --help` need not load pandas.
    if name not in __all__:
        raise AttributeError(f"module 'runner' has no attribute '{name}'")
    module = {"Benchmark": "api.outcome", "UserError": "errors", "evaluate": "metrics"}.get(
        name, "api"
    )
    return getattr(import_module(f"runner.{module}"), name)


def __dir__() -> list[str]:  # for help() and tab completion
    return [*globals(), *__all__]
