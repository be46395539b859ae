"""Detectors as a figure names them."""

from collections.abc import Iterable

from runner.report.names import shortened
from runner.report.plots.sheet import Key
from runner.report.view import ReportView


def key_of(view: ReportView, detector: str, detail: str = "") -> Key:
    """A detector's place in the run decides its colour, in every figure."""
    label = f"{shortened(view.labels[detector])} {detail}".rstrip()
    return Key(list(view.labels).index(detector), label)


def keys_of(view: ReportView, detectors: Iterable[str] | None = None) -> list[Key]:
    return [key_of(view, name) for name in (view.labels if detectors is None else detectors)]
