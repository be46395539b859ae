"""The figures of single datasets: ROC curves, PR curves, and metrics over the share flagged."""

from collections.abc import Iterator, Sequence
from math import ceil, sqrt

import numpy as np

from runner.analysis import curves
from runner.analysis.matrix import MetricMatrix
from runner.report.exhibits import FigureExhibit, Section
from runner.report.figures.charts import Guide, Key, Line, LineChart, Panel, Scale
from runner.report.view import ReportView
from runner.status import Status
from runner.wording import counted, listed

_UNIT = np.array([0.0, 1.0])
_LIMITS = (-0.02, 1.02)
_HALVES = ((0, "0"), (0.5, "0.5"), (1, "1"))


def curve_figures(view: ReportView) -> Iterator[FigureExhibit]:
    figures = _CurveFigures(view)
    for dataset in view.tradeoffs:
        yield figures.roc(dataset)
        yield figures.precision_recall(dataset)
        yield figures.by_share_flagged(dataset)
    if len(view.tradeoffs) > 1:
        yield figures.roc_sheet()


class _CurveFigures:
    def __init__(self, view: ReportView) -> None:
        self._view = view
        self._shown = view.detectors_in_curves

    def roc(self, dataset: str) -> FigureExhibit:
        panel = self._roc_panel(dataset, ())
        chart = LineChart([panel], self._keys_with("roc_auc", dataset), 1, 0.92, "curves")
        return self._figure(
            "roc", "ROC curves", dataset, chart, "The diagonal is chance.", "roc_auc"
        )

    def roc_sheet(self) -> FigureExhibit:
        datasets = list(self._view.tradeoffs)
        panels = [self._roc_panel(dataset, _HALVES) for dataset in datasets]
        rows = ceil(len(datasets) / min(max(ceil(sqrt(1.5 * len(datasets))), 4), 6))
        columns = ceil(len(datasets) / rows)  # wider than tall, and with even rows
        chart = LineChart(panels, self._keys(datasets), columns, 1, "curves")
        return self._figure("roc_all", "ROC curves by dataset", "", chart, "Diagonals are chance.")

    def precision_recall(self, dataset: str) -> FigureExhibit:
        rate = self._outlier_share(dataset)
        panel = Panel(
            Scale("Recall", _LIMITS),
            Scale("Precision", _LIMITS),
            [Line(key, curves.RECALLS, each.precision) for key, each in self._tradeoffs(dataset)],
            [Guide(_UNIT, np.full(2, rate))],
            self._view.short_dataset_names[dataset],
        )
        chart = LineChart([panel], self._keys_with("pr_auc", dataset), 1, 0.92, "curves")
        remark = f"The flat grey line is chance, {self._view.number('pr_auc', rate)}."
        return self._figure("pr", "Precision–recall curves", dataset, chart, remark, "pr_auc")

    def by_share_flagged(self, dataset: str) -> FigureExhibit:
        x, y = Scale("Share flagged", _LIMITS, _HALVES), Scale("", _LIMITS, _HALVES)
        shares = next(iter(self._view.tradeoffs[dataset].values())).shares
        if shares is not curves.SHARES_FLAGGED:
            x = Scale(x.label, log=True)
        guides = [Guide(np.full(2, self._outlier_share(dataset)), _UNIT)]
        panels = []
        for metric in curves.SHARE_METRICS:
            lines = [
                Line(key, shares, each.by_share[metric]) for key, each in self._tradeoffs(dataset)
            ]
            panels.append(Panel(x, y, lines, guides, self._view.title(metric)))
        title = self._view.short_dataset_names[dataset]
        chart = LineChart(panels, self._keys([dataset]), 2, 0.8, "curves", title)
        name = "Metrics by the share of scored rows flagged"
        remark = "The upright grey line is the true share of outliers."
        return self._figure("thresholds", name, dataset, chart, remark)

    def _roc_panel(self, dataset: str, ticks: Sequence[tuple[float, str]]) -> Panel:
        rates = np.r_[0, curves.FALSE_POSITIVE_RATES]
        return Panel(
            Scale("False-positive rate", _LIMITS, ticks),
            Scale("True-positive rate", _LIMITS, ticks),
            [Line(key, rates, np.r_[0, each.roc]) for key, each in self._tradeoffs(dataset)],
            [Guide(_UNIT, _UNIT)],
            self._view.short_dataset_names[dataset],
        )

    def _tradeoffs(self, dataset: str) -> list[tuple[Key, curves.Tradeoff]]:
        found = self._view.tradeoffs[dataset]
        return [(self._view.emphasised_key(detector), each) for detector, each in found.items()]

    def _outlier_share(self, dataset: str) -> float:
        return self._matrix([dataset], "pr_auc").overall_chance

    def _matrix(self, datasets: Sequence[str], metric: str = "roc_auc") -> MetricMatrix:
        return self._view.analysis.matrix(metric).on(datasets).of(self._shown)

    def _keys(self, datasets: Sequence[str]) -> list[Key]:
        """List the detectors that have a curve, or have none because they failed."""
        drawn = {detector for dataset in datasets for detector in self._view.tradeoffs[dataset]}
        missing = self._matrix(datasets).missing_fits
        keys = {name: self._view.chart_key(name, missing=missing) for name in self._shown}
        return [key for detector, key in keys.items() if detector in drawn or key.detail]

    def _keys_with(self, metric: str, dataset: str) -> list[Key]:
        """List each detector with its value in the metric's table, best first."""
        matrix = self._matrix([dataset], metric)
        missing, values = matrix.missing_fits, matrix.mean[0]
        ranked = [(matrix.detectors[at], values[at]) for at in np.argsort(-values, kind="stable")]
        return [
            self._view.chart_key(name, f"({self._view.number(metric, value)})", missing)
            for name, value in ranked
        ]

    def _runs(self, datasets: Sequence[str]) -> str:
        """Say what the curves average, which is less than the tables do where some are unsaved."""
        view, rows = self._view, self._view.headline_rows.rows
        drawn = {seed for d in datasets for one in view.tradeoffs[d].values() for seed in one.seeds}
        is_ranked = rows["dataset"].isin(datasets) & (rows["status"] == Status.OK)
        if drawn < set(rows.loc[is_ranked & rows["detector"].isin(self._shown), "seed"]):
            seeds = f"{'seeds' if len(drawn) > 1 else 'seed'} {listed(map(str, sorted(drawn)))}"
            return f" for {seeds}; the other seeds have no saved curves, but count in the numbers"
        return f", averaged over {view.runs}" if view.fitted else ""

    def _figure(
        self, path: str, name: str, dataset: str, chart: LineChart, remark: str, legend: str = ""
    ) -> FigureExhibit:
        """Caption the curves of a dataset, or of all. `legend` is the metric in the legend."""
        view = self._view
        title = f"{name} on {view.dataset_names[dataset]}" if dataset else name
        notes = [remark, legend and f"The legend gives {self._view.axis_label(legend)}."]
        datasets = [dataset] if dataset else list(view.tradeoffs)
        if unsaved := len(view.detectors_without_curves):
            notes.append(f"Left out, as no curves were saved: {counted(unsaved, 'detector')}.")
        if len(self._shown) + unsaved < len(view.names):
            notes.append(
                f"Beside {view.names[str(view.settings.baseline)]} are its best rivals by average "
                f"rank in {view.title(view.leading_metrics[0])} over all datasets."
            )
        return self._view.figure(
            f"{path}/{view.dataset_files[dataset]}" if dataset else path,
            ["contamination"],
            title=title,
            section=Section.DATASET if dataset else Section.ALL_DATASETS,
            picked_by=dataset,
            description=f"{name}, for each dataset" if dataset else f"{name}, on one sheet",
            statement=f"{title}{self._runs(datasets)}.",
            notes=notes,
            missing=self._matrix(datasets).missing_fits,
            has_stand_ins=bool(legend),
            left_out_of="curves",
            chart=chart,
        )
