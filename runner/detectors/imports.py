"""The earlier home of `importing_quickly`, until its callers have moved."""

from runner.execution.process import importing_quickly

__all__ = ["importing_quickly"]
