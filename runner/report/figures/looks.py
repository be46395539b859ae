"""What the figures of one report share: each detector's look, the style, the width and footers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from runner.analysis.failures import MissingFits
from runner.analysis.findings import at_both_ends, datasets_by_lead
from runner.analysis.overview import Analysis
from runner.report.captions import Captions
from runner.report.exhibits import FigureExhibit
from runner.report.figures.charts import Key
from runner.report.figures.styling import COLOURS, Style, check_colour, chosen_style
from runner.report.naming import Names
from runner.report.phrases import joined, missing_note


class Looks:
    def __init__(self, analysis: Analysis, names: Names, captions: Captions) -> None:
        self._analysis, self._names, self._captions = analysis, names, captions

    @cached_property
    def _order(self) -> list[str]:
        """The detectors as they take their looks. Where colours run out, the leaders come first."""
        return self._analysis.leaders if len(self._names) > len(COLOURS) else list(self._names)

    def key(self, detector: str, detail: str = "", missing: MissingFits | None = None) -> Key:
        """Return a detector's name and look, with a note on its own `missing` fits."""
        check_colour(detector, color := self._analysis.results.detectors[detector].color)
        detail = joined(detail, missing_note(missing.of([detector])) if missing else "")
        return Key(self._names.short_labels[detector], self._order.index(detector), color, detail)

    def emphasised_key(self, detector: str, detail: str = "") -> Key:
        """Return the detector's key, which stands out if it is the user's method."""
        key = self.key(detector, detail)
        return key._replace(role="emphasis") if detector == self._analysis.method else key

    def keys(self, missing: MissingFits) -> list[Key]:
        return [self.key(detector, missing=missing) for detector in self._names]

    @cached_property
    def plotted_datasets(self) -> list[str]:
        """The datasets that figures show singly: of too many, the largest losses and wins."""
        most, datasets = (
            self._names.options.max_plotted_datasets,
            self._analysis.headline_rows.datasets,
        )
        kept = at_both_ends(datasets_by_lead(self._analysis), most)
        return [key for key in datasets if key in kept]

    def part_shown(self, datasets: Sequence[str]) -> str:
        """Say which datasets a figure has, if it has only some."""
        if len(datasets) == (every := len(self._analysis.headline_rows.datasets)):
            return ""
        who = self._names[self._analysis.leaders[0]]
        return f"Only {len(datasets)} of {every:,} datasets: where {who} wins and loses most."

    def figure(
        self, path: str, varying: Sequence[str] | None, *footer: str, **fields: Any
    ) -> FigureExhibit:
        """Make a figure whose caption and footer state the scenario, less the `varying` columns.

        With None for those, they state no scenario.
        """
        if varying is not None:
            fields["context"] = self._captions.context(*varying)
            footer = (self._captions.brief(*varying), *footer)
        options = self._names.options
        fields |= {"footer_notes": footer if options.footers else None, "width": options.width}
        return FigureExhibit(path=f"figures/{path}", style=self._style, **fields)

    @cached_property
    def _style(self) -> Style:
        return chosen_style(self._names.options.style)
