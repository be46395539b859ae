"""The figures of single datasets: ROC curves, PR curves, and metrics over the share flagged."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from runner.analysis.curves import FALSE_POSITIVE_RATES, RECALLS, SHARE_METRICS, SHARES_FLAGGED
from runner.report.figures.keys import key_of, keys_of
from runner.report.figures.rendering import Figure
from runner.report.names import shortened
from runner.report.plots.lines import Chart, Line, Lines, draw_lines
from runner.report.plots.panel import Scale, linear_scale
from runner.report.plots.sheet import Key
from runner.report.tables.means import dataset_rows
from runner.report.view import ReportView

_UNIT = np.array([0.0, 1.0])
_TITLE_LENGTH = 44


def curve_figures(view: ReportView) -> Iterator[Figure]:
    for dataset in view.tradeoffs:
        charts = {
            "roc": _roc(view, dataset),
            "pr": _precision_recall(view, dataset),
            "thresholds": _by_share_flagged(view, dataset),
        }
        for folder, (name, chart, remark) in charts.items():
            path = f"figures/{folder}/{view.dataset_files[dataset]}"
            heading = f"{name} on {dataset}"
            yield _figure(view, path, heading, chart, remark)
    if len(view.tradeoffs) > 1:
        yield _roc_sheet(view)


def _figure(view: ReportView, path: str, heading: str, chart: Chart, remark: str) -> Figure:
    averaged = f", averaged over {view.runs}" if view.fitted else ""
    caption = view.caption(f"{heading}{averaged}. {remark}", None, "contamination")
    return Figure(path, draw_lines, chart, view.stamp("contamination"), heading, caption)


def _roc(view: ReportView, dataset: str) -> tuple[str, Chart, str]:
    panel = _roc_panel(view, dataset, _TITLE_LENGTH, ticks=6)
    chart = Chart([panel], _keys_with(view, dataset, "roc_auc"), aspect=0.92, curves=True)
    return "ROC curves", chart, "The legend gives ROC-AUC; the diagonal is chance."


def _roc_panel(view: ReportView, dataset: str, title_length: int, ticks: int) -> Lines:
    rates = np.r_[0, FALSE_POSITIVE_RATES]
    return Lines(
        shortened(dataset, title_length),
        linear_scale("False-positive rate", _UNIT, ticks),
        linear_scale("True-positive rate", _UNIT, ticks),
        [
            Line(key_of(view, detector).detector, rates, np.r_[0, tradeoff.roc])
            for detector, tradeoff in view.tradeoffs[dataset].items()
        ],
        guides=[(_UNIT, _UNIT)],
    )


def _roc_sheet(view: ReportView) -> Figure:
    count = len(view.tradeoffs)
    columns = count if count <= 4 else 3 if count <= 6 else 4 if count <= 16 else 6
    panels = [_roc_panel(view, name, 17 if columns > 4 else 22, ticks=3) for name in view.tradeoffs]
    drawn = {detector for curves in view.tradeoffs.values() for detector in curves}
    keys = keys_of(view, [detector for detector in view.labels if detector in drawn])
    chart = Chart(panels, keys, columns, aspect=1, curves=True)
    return _figure(view, "figures/roc_all", "ROC curves by dataset", chart, "Diagonals are chance.")


def _precision_recall(view: ReportView, dataset: str) -> tuple[str, Chart, str]:
    rate = view.analysis.chance("pr_auc", view.headline, [dataset])
    panel = Lines(
        shortened(dataset, _TITLE_LENGTH),
        linear_scale("Recall", _UNIT),
        linear_scale("Precision", _UNIT),
        [
            Line(key_of(view, detector).detector, RECALLS, tradeoff.precision)
            for detector, tradeoff in view.tradeoffs[dataset].items()
        ],
        guides=[(_UNIT, np.full(2, rate))],
    )
    chart = Chart([panel], _keys_with(view, dataset, "pr_auc"), aspect=0.92, curves=True)
    remark = f"The legend gives PR-AUC; the flat grey line is chance, {rate:.3f}."
    return "Precision–recall curves", chart, remark


def _by_share_flagged(view: ReportView, dataset: str) -> tuple[str, Chart, str]:
    rate = view.analysis.chance("pr_auc", view.headline, [dataset])
    x = Scale("Share flagged", 0, 1, ((0, "0"), (0.5, "0.5"), (1, "1")))
    curves = view.tradeoffs[dataset]
    panels = [
        Lines(
            view.title(metric),
            x,
            replace(x, label=""),
            [
                Line(key_of(view, detector).detector, SHARES_FLAGGED, tradeoff.by_share[metric])
                for detector, tradeoff in curves.items()
            ],
            guides=[(np.full(2, rate), _UNIT)],
        )
        for metric in SHARE_METRICS
    ]
    heading = shortened(dataset, _TITLE_LENGTH)
    chart = Chart(panels, keys_of(view, curves), 2, aspect=0.9, curves=True, title=heading)
    remark = "The upright grey line is the true share of outliers."
    return "Metrics by the share of scored rows flagged", chart, remark


def _keys_with(view: ReportView, dataset: str, metric: str) -> list[Key]:
    """Each detector with its cell of the metric's table, best first."""
    matrix = view.analysis.matrix(metric).on([dataset])
    (row,) = dataset_rows(matrix, view.options.decimals)
    entries = sorted(zip(matrix.detectors, row, strict=True), key=lambda e: -(e[1].order or 0))
    return [key_of(view, name, f"({cell.text}) {cell.note}") for name, cell in entries]
