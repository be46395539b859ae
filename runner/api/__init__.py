"""Running a benchmark from Python, and opening a saved one."""

from runner.api.calls import benchmark, load
from runner.api.outcome import Benchmark

__all__ = ["Benchmark", "benchmark", "load"]
