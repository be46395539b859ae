"""Studies: one run under several conditions, each of which changes the data or the split."""

from runner.studies.study import Condition, Finding, Study

__all__ = ["Condition", "Finding", "Study"]
