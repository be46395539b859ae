"""The figures of single datasets: ROC curves, PR curves, and metrics over the share flagged."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import ceil, sqrt

import numpy as np

from runner.analysis import curves
from runner.analysis.findings import at_both_ends, datasets_by_lead
from runner.analysis.matrix import MetricMatrix
from runner.arrays import Floats
from runner.metrics.ranking import Curve
from runner.report.exhibits import FigureExhibit, Section
from runner.report.figures.charts import Guide, Key, Line, LineChart, Panel, Scale
from runner.report.figures.styling import COLOURS
from runner.report.view import ReportView
from runner.wording import counted, listed

_UNIT = np.array([0.0, 1.0])
_LIMITS = (-0.02, 1.02)
_HALVES = ((0, "0"), (0.5, "0.5"), (1, "1"))
_RIVALS = 5
_FEW_DATASETS, _AT_BOTH_ENDS = 20, 6  # past the first, only the second get a ROC plot by default


class CurveFigures:
    def __init__(self, view: ReportView) -> None:
        self._view, self._saved, analysis = view, curves.SavedCurves(view.analysis), view.analysis
        drawable = [key for key in analysis.leaders if key not in self._saved.unsaved]
        shows_all = view.options.detectors or not (
            view.settings.baseline or drawable[len(COLOURS) :]
        )
        self._shown = [
            key for key in view.names if key in drawable[: None if shows_all else 1 + _RIVALS]
        ]

    def main(self) -> Iterator[FigureExhibit]:
        datasets = self._drawable(datasets_by_lead(self._view.analysis))
        count = len(datasets) if len(datasets) <= _FEW_DATASETS else _AT_BOTH_ENDS
        chosen = at_both_ends(datasets, min(count, self._view.options.max_plotted_datasets))
        return (self._roc(key) for key in self._view.names.datasets if key in chosen)

    def of(self, datasets: Sequence[str]) -> Iterator[FigureExhibit]:
        """Yield the sheet of the plotted datasets, and then every figure of each of these."""
        if len(plotted := self._drawable(self._view.looks.plotted_datasets)) > 1:
            yield self._roc_sheet(plotted)
        for dataset in self._drawable(datasets):
            yield from (each(dataset) for each in (self._roc, self._precision, self._by_share))

    def _drawable(self, datasets: Sequence[str]) -> list[str]:
        return [key for key in datasets if self._saved.fits.get(key, {}).keys() & {*self._shown}]

    def _roc(self, dataset: str) -> FigureExhibit:
        panel = self._roc_panel(dataset, ())
        chart = LineChart([panel], self._keys_with("roc_auc", dataset), 1, 0.92, "curves")
        return self._figure(
            "roc", "ROC curves", [dataset], chart, "The diagonal is chance.", "roc_auc"
        )

    def _roc_sheet(self, datasets: list[str]) -> FigureExhibit:
        panels = [self._roc_panel(dataset, _HALVES) for dataset in datasets]
        rows = ceil(len(datasets) / min(max(ceil(sqrt(1.5 * len(datasets))), 4), 8))
        columns = ceil(len(datasets) / rows)  # wider than tall, and with even rows
        part = self._view.looks.part_shown(datasets)
        chart = LineChart(panels, self._keys(datasets), columns, 1, "curves", part)
        remark = f"Diagonals are chance. {part}".strip()
        return self._figure("roc_all", "ROC curves by dataset", datasets, chart, remark)

    def _roc_panel(self, dataset: str, ticks: Sequence[tuple[float, str]]) -> Panel:
        rates = np.r_[0, curves.FALSE_POSITIVE_RATES]
        return Panel(
            Scale("False-positive rate", _LIMITS, ticks),
            Scale("True-positive rate", _LIMITS, ticks),
            [Line(key, rates, np.r_[0, each]) for key, each in self._means(dataset, curves.roc)],
            [Guide(_UNIT, _UNIT)],
            self._view.names.short_datasets[dataset],
        )

    def _precision(self, dataset: str) -> FigureExhibit:
        rate, names = self._matrix([dataset], "pr_auc").overall_chance, self._view.names
        panel = Panel(
            Scale("Recall", _LIMITS),
            Scale("Precision", _LIMITS),
            [Line(key, curves.RECALLS, y) for key, y in self._means(dataset, curves.precision)],
            [Guide(_UNIT, np.full(2, rate))],
            names.short_datasets[dataset],
        )
        chart = LineChart([panel], self._keys_with("pr_auc", dataset), 1, 0.92, "curves")
        remark = f"The flat grey line is chance, {names.number('pr_auc', rate)}."
        return self._figure("pr", "Precision–recall curves", [dataset], chart, remark, "pr_auc")

    def _by_share(self, dataset: str) -> FigureExhibit:
        rate, names = self._matrix([dataset], "pr_auc").overall_chance, self._view.names
        x, y = Scale("Share flagged", _LIMITS, _HALVES), Scale("", _LIMITS, _HALVES)
        if (shares := curves.shares_to_flag(rate)) is not curves.SHARES_FLAGGED:
            x = Scale(x.label, log=True)
        means = self._means(dataset, partial(curves.by_share_flagged, shares=shares))
        guides = [Guide(np.full(2, rate), _UNIT)]
        panels = [
            Panel(x, y, [Line(key, shares, each[at]) for key, each in means], guides, title)
            for at, title in enumerate(map(names.title, curves.SHARE_METRICS))
        ]
        chart = LineChart(
            panels, self._keys([dataset]), 2, 0.8, "curves", names.short_datasets[dataset]
        )
        remark = "The upright grey line is the true share of outliers."
        return self._figure("thresholds", "Metrics by the share flagged", [dataset], chart, remark)

    def _means(self, dataset: str, measure: Callable[[Curve], Floats]) -> list[tuple[Key, Floats]]:
        return [
            (self._view.looks.emphasised_key(key), self._saved.mean(dataset, key, measure))
            for key in self._shown
            if key in self._saved.fits[dataset]
        ]

    def _matrix(self, datasets: Sequence[str], metric: str = "roc_auc") -> MetricMatrix:
        return self._view.analysis.matrix(metric).on(datasets).of(self._shown)

    def _keys(self, datasets: Sequence[str]) -> list[Key]:
        """List the detectors that have a curve, or have none because they failed."""
        drawn = {detector for dataset in datasets for detector in self._saved.fits[dataset]}
        missing = self._matrix(datasets).missing_fits
        keys = {name: self._view.looks.key(name, missing=missing) for name in self._shown}
        return [key for detector, key in keys.items() if detector in drawn or key.detail]

    def _keys_with(self, metric: str, dataset: str) -> list[Key]:
        """List each detector with its value in the metric's table, best first."""
        matrix, view = self._matrix([dataset], metric), self._view
        missing, values = matrix.missing_fits, matrix.mean[0]
        return [
            view.looks.key(
                matrix.detectors[at], f"({view.names.number(metric, values[at])})", missing
            )
            for at in np.argsort(-values, kind="stable")
        ]

    def _figure(
        self,
        path: str,
        name: str,
        datasets: list[str],
        chart: LineChart,
        remark: str,
        legend: str = "",
    ) -> FigureExhibit:
        """Caption the curves of one dataset, or of several. `legend` is the legend's metric."""
        view, names, dataset = self._view, self._view.names, "" if datasets[1:] else datasets[0]
        title = f"{name} on {names.datasets[dataset]}" if dataset else name
        runs = f", averaged over {view.captions.runs}" if view.analysis.is_fitted else ""
        if seeds := self._saved.only_seeds(datasets):
            runs = f" for seed{'s' * (len(seeds) > 1)} {listed(map(str, seeds))}; the other seeds "
            runs += "have no saved curves, but count in the numbers"
        notes = [remark, legend and f"The legend gives {names.axis_label(legend)}."]
        if unsaved := len(self._saved.unsaved):
            notes.append(f"Left out, as no curves were saved: {counted(unsaved, 'detector')}.")
        if len(self._shown) + unsaved < len(names):
            notes.append(
                f"Beside {names[view.analysis.leaders[0]]} are its best rivals in "
                f"{names.title(view.analysis.leading_metrics[0])} over all datasets."
            )
        return view.looks.figure(
            f"{path}/{names.dataset_files[dataset]}" if dataset else path,
            ["contamination"],
            title=title,
            section=Section.DATASET,
            picked_by=dataset,
            description=f"{name}, for each dataset" if dataset else f"{name}, on one sheet",
            statement=f"{title}{runs}.",
            notes=notes,
            missing=self._matrix(datasets).missing_fits,
            has_stand_ins=bool(legend),
            left_out_of="curves",
            chart=chart,
        )
