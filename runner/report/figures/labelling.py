"""The words of every figure: detectors' and datasets' names, axis labels, caption and footer."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from runner.analysis.matrix import MetricMatrix
from runner.arrays import Floats
from runner.report.figures.charts import Chart, Key
from runner.report.figures.rendering import Figure
from runner.report.figures.styling import check_colour, chosen_style
from runner.report.phrases import shortened
from runner.report.tables.means import without_result
from runner.report.view import ReportView
from runner.wording import counted, one_line

STAR = "*"  # on a name or a value that rests on failed fits, where their number has no room


class Labeller:
    def __init__(self, view: ReportView) -> None:
        self._view = view
        self._style = chosen_style(view.options.style)
        self.datasets = short_names(view.dataset_names)
        self.detectors: dict[str, Key] = {}
        for place, (detector, name) in enumerate(short_names(view.labels).items()):
            check_colour(detector, color := view.results.detectors[detector].color)
            self.detectors[detector] = Key(name, place, color)

    def key(self, detector: str, *details: str) -> Key:
        return self.detectors[detector]._replace(detail=" ".join(filter(None, details)))

    def keys(self, shown: Sequence[MetricMatrix]) -> dict[str, Key]:
        """Every detector, with how many of its fits in these matrices gave no result."""
        return {name: self.key(name, note) for name, note in failure_notes(shown).items()}

    def metric(self, metric: str) -> str:
        """The label of an axis whose values are multiplied by `view.scale`."""
        return shortened(self._view.title_with_unit(metric), 44)

    def varying(self, metrics: Iterable[str], *columns: str) -> tuple[str, ...]:
        """`columns`, and the threshold too where none of the metrics depends on it."""
        if any(map(self._view.analysis.uses_threshold, metrics)):
            return columns
        return (*columns, "contamination")

    def figure(
        self,
        path: str,
        title: str,
        chart: Chart,
        what: str,
        varying: Sequence[str],
        *notes: str,
    ) -> Figure:
        """The caption is `what` and the scenario; the footer is the scenario and `notes`."""
        caption = self._view.caption(what.strip(), None, *varying)
        stamp = " · ".join(filter(None, [self._view.stamp(*varying), *notes]))
        return self.worded(path, title, chart, caption, stamp)

    def worded(self, path: str, title: str, chart: Chart, caption: str, stamp: str) -> Figure:
        """A figure whose caption and footer are given whole."""
        footer = one_line(stamp) if self._view.options.footers else ""
        return Figure(f"figures/{path}", title, caption, footer, chart, self._style)


def short_names(names: Mapping[str, str], length: int = 26) -> dict[str, str]:
    """Shortened, but not so far that two look alike."""
    longest = max(map(len, names.values()), default=0)
    while True:
        short = {key: shortened(name, length) for key, name in names.items()}
        if len(set(short.values())) == len(short) or length >= longest:
            return short
        length += 8


def failure_notes(shown: Sequence[MetricMatrix]) -> dict[str, str]:
    """For each detector, a note such as "(2 failed)", or nothing."""
    failed = np.sum([matrix.failed.sum(axis=0) for matrix in shown], axis=0)
    skipped = np.sum([matrix.skipped.sum(axis=0) for matrix in shown], axis=0)
    return dict(zip(shown[0].detectors, map(without_result, failed, skipped), strict=True))


def missing_fits(shown: Iterable[MetricMatrix]) -> int:
    return sum(int(matrix.missing.sum()) for matrix in shown)


def failure_footer(fits: int, lead: str = "includes") -> str:
    return f"{lead} {counted(fits, 'failed or declined fit')}" if fits else ""


def starred(text: str, missing: int) -> str:
    return text + STAR if missing else text


def star_sentence(fits: int) -> str:
    return f" {STAR}: rests on failed or declined fits." if fits else ""


def star_footer(fits: int) -> str:
    return (
        f"{STAR}:\N{NO-BREAK SPACE}rests on failed or declined fits, {fits:,} in all"
        if fits
        else ""
    )


def merit(matrix: MetricMatrix, values: Floats) -> Floats:
    """Values of the matrix's metric, turned so that higher is better."""
    return -values if matrix.lower_is_better else values


def colour_range(matrix: MetricMatrix, values: Floats) -> tuple[float, float]:
    """The worst and the best of values of the matrix's metric."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return (high, low) if matrix.lower_is_better else (low, high)
