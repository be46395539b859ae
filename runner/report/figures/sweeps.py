"""Figures of a metric against something that the run varies."""

from collections.abc import Iterator, Sequence

import numpy as np

from runner.analysis.matrix import MetricMatrix
from runner.analysis.overview import Sweep
from runner.analysis.sensitivity import by_grid_point
from runner.analysis.studies import changes_from_first, study_sweeps
from runner.arrays import Floats
from runner.report.figures.keys import key_of
from runner.report.figures.rendering import Figure
from runner.report.names import shortened
from runner.report.phrases import spoken
from runner.report.plots.lines import Chart, Line, Lines, draw_lines
from runner.report.plots.panel import linear_scale, named_scale
from runner.report.plots.sheet import Key
from runner.report.tables.means import legend
from runner.report.tables.sweeps import chance_caveat
from runner.report.view import ReportView
from runner.results.contents import numbers_first
from runner.studies import Finding


def sweep_figures(view: ReportView) -> Iterator[Figure]:
    at_thresholds = list(filter(view.analysis.uses_threshold, view.headline_metrics)) or ["f1"]
    mixed = list(dict.fromkeys([*view.leading_metrics, at_thresholds[0]]))
    for column, metrics in {"contamination": at_thresholds[:3], "outlier_rate": mixed}.items():
        if len((sweep := view.analysis.sweep(column)).scenarios) > 1:
            yield _against(view, sweep, metrics)
    if sweeps := study_sweeps(view.analysis, Finding.CHANGE):
        yield from (_changes(view, sweeps, metric) for metric in view.leading_metrics)
    for detector in view.tuned:
        yield from _sensitivity(view, detector)


def _against(view: ReportView, sweep: Sweep, metrics: Sequence[str]) -> Figure:
    analysis, column = view.analysis, sweep.column
    numbers = sum(not numbers_first(level)[1] for level in sweep.levels)
    x = named_scale(spoken(column).capitalize(), sweep.levels)
    places = np.arange(len(sweep.levels), dtype=np.float64)

    def spaced(values: Floats) -> Floats:
        """Only numbers are joined: a line from 0.2 to "native" would show a false trend."""
        return np.insert(values, range(numbers, len(values)), np.nan)

    panels, shown = [], []
    for metric in metrics:
        levels = [analysis.matrix(metric, at).on(sweep.datasets) for at in sweep.scenarios]
        means = np.array([matrix.overall for matrix in levels])
        chance = [analysis.chance(metric, at, sweep.datasets) for at in sweep.scenarios]
        guides = [(places, np.array(chance))] if metric == "accuracy" else []
        y = linear_scale(view.title(metric), [*means.flat, *(chance if guides else [])])
        lines = [Line(at, spaced(places), spaced(line)) for at, line in enumerate(means.T)]
        panels.append(Lines("", x, y, lines, guides, "majority" if guides else ""))
        shown += levels
    heading = f"Metrics against {spoken(column)}"
    what = f"{heading}: means over the datasets run at every level ({len(sweep.datasets)})."
    what += legend(shown[: len(sweep.scenarios)])
    if column == "contamination":
        rules = [view.rules[level] for level in sweep.levels if not view.rules[level].is_level]
        what += "".join(f" {rule.label}: the {rule.description}." for rule in rules)
    side_by_side = len(sweep.levels) * max(map(len, sweep.levels)) <= 30  # or names would collide
    columns, aspect = (len(panels), 1.0) if side_by_side else (1, 0.5)
    return Figure(
        f"figures/by_{column}",
        draw_lines,
        Chart(panels, _keys(view, shown), columns, aspect),
        view.stamp(column),
        heading,
        view.caption(what, None, column),
    )


def _changes(view: ReportView, sweeps: dict[str, Sweep], metric: str) -> Figure:
    study = view.results.study
    assert study is not None
    changes = {kind: changes_from_first(view.analysis, sweeps[kind], metric) for kind in sweeps}
    every_level = [matrix for levels in changes.values() for matrix in levels]
    y = linear_scale(f"Change in {view.title(metric)}", [matrix.overall for matrix in every_level])
    panels = []
    for kind, levels in changes.items():
        places = np.array([float(level) for level in sweeps[kind].levels])
        means = np.array([matrix.overall for matrix in levels])
        lines = [Line(at, places, line) for at, line in enumerate(means.T)]
        x = linear_scale(study.axis_labels.get(kind, spoken(kind)), places)
        protocol = sweeps[kind].scenarios[0].protocol
        panels.append(Lines(protocol, x, y, lines, [(places, np.zeros_like(places))]))
    heading = f"Change in {view.title(metric)} under {spoken(study.columns[0])}"
    varying = (*study.columns, "contamination")
    what = f"{heading}: mean over datasets of the difference from the clean level."
    what += legend(every_level) + chance_caveat(view, metric, sweeps.values())
    return Figure(
        f"figures/{study.columns[0]}_{metric}",
        draw_lines,
        Chart(panels, _keys(view, every_level), len(panels), aspect=0.9),
        view.stamp(*varying),
        heading,
        view.caption(what, None, *varying),
    )


def _sensitivity(view: ReportView, detector: str) -> Iterator[Figure]:
    grid, metric = view.results.detectors[detector].grid, view.experiment.tuning_metric
    varied = {
        name: by_grid_point(view.analysis, detector, name) for name in grid if len(grid[name]) > 1
    }
    if not varied or any(np.isnan(matrix.mean).all() for matrix in varied.values()):
        return
    key = key_of(view, detector, "(mean over datasets)")
    y = linear_scale(
        view.title(metric), np.concatenate([c.mean for c in varied.values()], axis=None)
    )
    panels = []
    for name, matrix in varied.items():
        values = [shortened(scenario.removeprefix(f"{name}="), 14) for scenario in matrix.detectors]
        places = np.arange(len(values), dtype=float)
        datasets = [(places, row) for row in matrix.on(view.plotted_datasets).mean]
        line = Line(key.detector, places, matrix.overall)
        panels.append(Lines("", named_scale(shortened(name), values), y, [line], datasets))
    heading = f"Sensitivity of {view.names[detector]}"
    what = f"{heading}: {view.title(metric)} on the test rows; a grey line for each dataset."
    if len(varied) > 1:
        what += " Each panel averages over the other parameters."
    yield Figure(
        f"figures/sensitivity/{view.detector_files[detector]}",
        draw_lines,
        Chart(panels, [key], aspect=0.75 if len(panels) == 1 else 0.5),
        view.stamp("contamination"),
        heading,
        view.caption(what, None, "contamination"),
    )


def _keys(view: ReportView, shown: Sequence[MetricMatrix]) -> list[Key]:
    lacking = np.any([matrix.missing.any(axis=0) for matrix in shown], axis=0)
    return [
        key_of(view, name, "(has failed fits)" if lacks else "")
        for name, lacks in zip(view.labels, lacking, strict=True)
    ]
