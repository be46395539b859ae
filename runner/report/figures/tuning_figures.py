"""Figures of parameter grids: what tuning gains, and how each parameter matters."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from runner.analysis.matrix import MetricMatrix, missing_from
from runner.report.exhibits import FigureExhibit, Section, starred
from runner.report.figures import charts
from runner.report.figures.charts import Guide, Key, Line, LineChart, Panel, Scale, named_scale
from runner.report.phrases import short_names, shortened
from runner.report.tables.grids import gain_notes, gain_statement, tuning_heading
from runner.report.view import ReportView

_MOST_NAMED_DATASETS = 20
_FEW_GRIDS = 3  # up to which each gets its figures by default


def gain_figures(view: ReportView) -> Iterator[FigureExhibit]:
    if not view.results.tuned_detectors or view.analysis.by_tuning["mean"].undefined.all():
        return
    metric, matrices = view.results.experiment.tuning_metric, view.analysis.by_tuning
    order = matrices[view.results.experiment.tuning].best_first[::-1]
    places = [list(view.names).index(name) for name in order]
    values = np.array([matrix.overall[places] for matrix in matrices.values()]) * view.names.scale(
        metric
    )
    rows, missing = np.arange(len(order), dtype=float), missing_from(matrices.values())
    keys = [Key(tuning_heading(name), place) for place, name in enumerate(matrices)]
    ends = np.c_[np.nanmin(values, axis=0), np.nanmax(values, axis=0), np.full(len(rows), np.nan)]
    names = map(starred, (view.names.short_labels[name] for name in order), missing.counts(order))
    lines = [Line(key, each, rows) for key, each in zip(keys, values, strict=True)]
    lines.append(lines.pop(list(matrices).index(view.results.experiment.tuning)))  # drawn on top
    x, y = Scale(view.names.axis_label(metric)), named_scale("", list(names))
    panel = Panel(x, y, lines, [Guide(ends.ravel(), rows.repeat(3))])
    yield view.looks.figure(
        "tuning_gain",
        [*view.analysis.ignored_by(metric), "tuning"],
        "oracle tuning is a bound, from the test labels",
        title="What tuning gains",
        section=Section.TUNING,
        description="Each detector at its default, and under each way of tuning",
        statement=f"{gain_statement(view)}.",
        notes=gain_notes(view),
        missing=missing,
        has_stars=True,
        chart=LineChart([panel], keys, aspect=None, marks="points"),
    )


def sensitivity_figures(view: ReportView) -> Iterator[FigureExhibit]:
    for detector in view.results.tuned_detectors:
        is_main = (
            detector == view.analysis.method or len(view.results.tuned_detectors) <= _FEW_GRIDS
        )
        yield from (replace(each, is_main=is_main) for each in _sensitivity(view, detector))


def _sensitivity(view: ReportView, detector: str) -> Iterator[FigureExhibit]:
    grid, metric = view.results.detectors[detector].grid, view.results.experiment.tuning_metric
    varied = {
        name: view.analysis.by_grid_point(detector, name) for name in grid if len(grid[name]) > 1
    }
    if not varied or any(matrix.undefined.all() for matrix in varied.values()):
        return
    first, scale = next(iter(varied.values())), view.names.scale(metric)
    mean = view.looks.key(detector, "(mean over datasets)")._replace(role="emphasis")
    datasets = first.on(view.looks.plotted_datasets).datasets
    # Datasets take the looks that follow the detector's own.
    keys = [
        Key(view.names.short_datasets[name], mean.place + at, role="background")
        for at, name in enumerate(datasets, 1)
        if len(datasets) <= _MOST_NAMED_DATASETS
    ]
    panels = []
    for name, matrix in varied.items():
        places = np.arange(len(matrix.detectors), dtype=float)
        rows = matrix.on(datasets).mean * scale
        lines = [Line(key, places, row) for key, row in zip(keys, rows, strict=False)]
        lines.append(Line(mean, places, matrix.overall * scale))
        unnamed = [Guide(places, row, "One dataset") for row in rows[len(keys) :]]
        x = named_scale(shortened(name), _values(name, matrix))
        panels.append(Panel(x, Scale(view.names.axis_label(metric)), lines, unnamed))
    title = f"Sensitivity of {view.names[detector]}"
    part = view.looks.part_shown(datasets) if datasets else ""
    yield view.looks.figure(
        f"sensitivity/{view.names.detector_files[detector]}",
        view.analysis.ignored_by(metric),
        title=title,
        section=Section.TUNING,
        description="The tuning metric against each parameter of a grid",
        statement=f"{title}: {view.names.title(metric)} on the test rows.",
        notes=[
            "Each thin line is one dataset." if datasets else "",
            part,
            "Each panel averages over the other parameters." if len(varied) > 1 else "",
        ],
        missing=first.missing_fits,
        chart=LineChart(
            panels, [mean, *keys], aspect=0.75 if len(panels) == 1 else 0.5, title=part
        ),
    )
    if len(varied) > 1:
        yield from _grid_heat_map(view, detector, varied)


def _grid_heat_map(
    view: ReportView, detector: str, varied: dict[str, MetricMatrix]
) -> Iterator[FigureExhibit]:
    """Map the metric over the first two parameters that the grid varies."""
    (down, rows), (across, columns), *others = varied.items()
    matrix = view.analysis.by_grid_point(detector, down, across)
    metric = view.results.experiment.tuning_metric
    if np.isnan(matrix.overall).all():
        return
    points = [[f"{row}, {column}" for column in columns.detectors] for row in rows.detectors]
    places = np.array([[matrix.detectors.index(point) for point in row] for row in points])
    cells = zip(matrix.overall, matrix.missing.sum(axis=0), strict=True)
    texts = np.array(
        [starred(view.names.number(metric, value), missing) for value, missing in cells]
    )
    values = matrix.overall[places] * view.names.scale(metric)
    chart = charts.HeatMap(
        view.names.axis_label(metric),
        _values(down, rows),
        _values(across, columns),
        values,
        texts[places].tolist(),
        *charts.colour_range(values, matrix.lower_is_better),
        shortened(down),
        shortened(across),
    )
    title = f"{view.names[detector]} by {down} and {across}"
    over = "datasets and the other parameters" if others else "datasets"
    yield view.looks.figure(
        f"sensitivity/grid/{view.names.detector_files[detector]}",
        view.analysis.ignored_by(metric),
        title=title,
        section=Section.TUNING,
        description="The tuning metric over two parameters of a grid",
        statement=f"{title}: {view.names.title(metric)} on the test rows, as a mean over {over}.",
        missing=matrix.missing_fits,
        has_stars=True,
        chart=chart,
    )


def _values(parameter: str, matrix: MetricMatrix) -> list[str]:
    """List a parameter's values, from `by_grid_point` of that parameter alone."""
    values = {point: point.removeprefix(f"{parameter}=") for point in matrix.detectors}
    return list(short_names(values, 19).values())
