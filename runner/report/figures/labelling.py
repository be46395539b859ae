"""The words of every figure: detectors' and datasets' names, axis labels, caption and footer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from runner.analysis.failures import MissingFits
from runner.analysis.matrix import MetricMatrix
from runner.arrays import Floats
from runner.report.exhibits import FigureExhibit
from runner.report.figures.charts import Key
from runner.report.figures.styling import check_colour, chosen_style
from runner.report.phrases import joined, missing_note, shortened
from runner.report.view import ReportView


class Labeller:
    def __init__(self, view: ReportView) -> None:
        self._view = view
        self._style = chosen_style(view.options.style)
        self.datasets = short_names(view.dataset_names)
        self.detectors: dict[str, Key] = {}
        for place, (detector, name) in enumerate(short_names(view.labels).items()):
            check_colour(detector, color := view.results.detectors[detector].color)
            self.detectors[detector] = Key(name, place, color)

    def key(self, detector: str, detail: str = "", missing: MissingFits | None = None) -> Key:
        """Return the detector's key, with a detail and a note on its own `missing` fits."""
        note = missing_note(missing.of([detector])) if missing else ""
        return self.detectors[detector]._replace(detail=joined(detail, note))

    def emphasised(self, detector: str, detail: str = "") -> Key:
        """Return the detector's key, which stands out if it is the baseline."""
        is_baseline = detector == self._view.settings.baseline
        return self.key(detector, detail)._replace(role="emphasis" if is_baseline else "usual")

    def keys(self, missing: MissingFits) -> list[Key]:
        return [self.key(detector, missing=missing) for detector in self.detectors]

    def metric(self, metric: str) -> str:
        """Label an axis whose values are multiplied by `view.scale`."""
        return shortened(self._view.title_with_unit(metric), 44)

    def figure(
        self, path: str, varying: Sequence[str] | None, *footer_notes: str, **fields: Any
    ) -> FigureExhibit:
        """Make a figure whose caption and footer state the scenario, less the `varying` columns.

        With None for those, the figure shows no scenario.
        """
        if varying is not None:
            fields["context"] = self._view.context(*varying)
            footer_notes = (self._view.brief_context(*varying), *footer_notes)
        shown = footer_notes if self._view.options.footers else None
        return FigureExhibit(
            path=f"figures/{path}", style=self._style, footer_notes=shown, **fields
        )


def short_names(names: Mapping[str, str], length: int = 26) -> dict[str, str]:
    """Shorten names, but not so far that two look alike."""
    longest = max(map(len, names.values()), default=0)
    while True:
        short = {key: shortened(name, length) for key, name in names.items()}
        if len(set(short.values())) == len(short) or length >= longest:
            return short
        length += 8


def colour_range(matrix: MetricMatrix, values: Floats) -> tuple[float, float]:
    """Return the worst and the best of these values of the matrix's metric."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return (high, low) if matrix.lower_is_better else (low, high)
