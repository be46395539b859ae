"""The figures of a study: ranks by level, changes, decision surfaces, and growth in cost."""

from collections.abc import Iterator

import numpy as np

from runner.analysis.matrix import missing_from
from runner.analysis.overview import ScenarioSeries
from runner.analysis.times import exponents, growth, untimed_in_series
from runner.file_names import file_names
from runner.report.disclosures import machine_warning
from runner.report.exhibits import FigureExhibit, Section, starred
from runner.report.figures import charts
from runner.report.figures.charts import Guide, Line, LineChart, Panel, Scale, named_scale
from runner.report.phrases import fixed, short_names, shortened, spoken
from runner.report.tables.by_level import chance_caveat, unreached_levels
from runner.report.tables.run_times import MEASURE_NAMES
from runner.report.view import ReportView
from runner.results.model import numbers_first
from runner.studies import Finding
from runner.wording import counted


def study_figures(view: ReportView) -> Iterator[FigureExhibit]:
    if len(view.names.labels) > 1:
        for name, series in view.analysis.study_series(Finding.QUALITY).items():
            yield _ranks_by_level(view, name, series)
    if changed := view.analysis.study_series(Finding.CHANGE):
        yield from (_changes(view, changed, metric) for metric in view.analysis.leading_metrics)
    if view.results.surfaces:
        yield _gallery(view)
    yield from _growth(view)


def _ranks_by_level(view: ReportView, name: str, series: ScenarioSeries) -> FigureExhibit:
    metric = view.analysis.leading_metrics[0]
    ranks = view.analysis.ranks_by_level(metric, series).to_numpy(dtype=float)
    levels = [view.analysis.matrix(metric, scenario) for scenario in series.scenarios]
    missing = np.array([matrix.missing.sum(axis=0) for matrix in levels])
    texts = [
        [starred(fixed(rank, 1), fits) for rank, fits in zip(*row, strict=True)]
        for row in zip(ranks, missing.T, strict=True)
    ]
    rows = list(view.names.short_labels.values())
    label, title = f"Average rank by {view.names.title(metric)}", f"Average rank by {spoken(name)}"
    return view.looks.figure(
        f"ranks_by_{file_names([name])[name]}",
        [*view.results.study_columns, *view.analysis.ignored_by(metric)],
        title=title,
        section=Section.STUDY,
        description="Average ranks at each level of the study",
        statement=f"{title}, by {view.names.title(metric)} over datasets; 1 is best.",
        missing=missing_from(levels),
        has_stars=True,
        chart=charts.HeatMap(label, rows, _level_names(series), ranks, texts, len(rows), 1),
    )


def _level_names(series: ScenarioSeries) -> list[str]:
    return list(short_names({level: level for level in series.levels}).values())


def _changes(view: ReportView, changed: dict[str, ScenarioSeries], metric: str) -> FigureExhibit:
    study = view.results.study
    assert study is not None
    panels = []
    for name, series in changed.items():
        label = study.axis_labels.get(name, spoken(name))
        places = np.array([numbers_first(level)[0] for level in series.levels])
        x = Scale(label)
        if np.isinf(places).any():  # some levels are words
            x, places = (
                named_scale(label, _level_names(series)),
                np.arange(len(places), dtype=float),
            )
        means = np.array(
            [each.overall for each in view.analysis.changes_from_first(metric, series)]
        )
        lines = [
            Line(key, places, line * view.names.scale(metric))
            for key, line in zip(map(view.looks.key, view.names), means.T, strict=True)
        ]
        zero = Guide(places, np.zeros_like(places))
        panels.append(Panel(x, Scale(""), lines, [zero], series.scenarios[0].protocol))

    values = np.concatenate([[0], *(line.y for panel in panels for line in panel.lines)])
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = (high - low) / 20 or 0.01
    y = Scale(f"Change in {view.names.axis_label(metric)}", (low - margin, high + margin))
    missing = missing_from(m for s in changed.values() for m in view.analysis.matrices(metric, s))
    column = study.columns[0]
    title = f"Change in {view.names.title(metric)} under {spoken(column)}"
    return view.looks.figure(
        f"{file_names([column])[column]}_{metric}",
        [*study.columns, *view.analysis.ignored_by(metric)],
        title=title,
        section=Section.STUDY,
        description="The change from the study's first level",
        statement=f"{title}: mean over datasets of the difference from the first level.",
        notes=[
            *(
                f"{spoken(name).capitalize()}: {note}"
                for name, series in changed.items()
                if (note := unreached_levels(view, series))
            ),
            chance_caveat(view, metric, changed.values()),
        ],
        missing=missing,
        is_main=metric == view.analysis.leading_metrics[0],
        chart=LineChart(
            [panel._replace(y=y) for panel in panels], view.looks.keys(missing), 4, 0.9
        ),
    )


def _gallery(view: ReportView) -> FigureExhibit:
    surfaces = [each for each in view.results.surfaces if each.detector in view.names.labels]
    rows = list(dict.fromkeys(each.illustration for each in surfaces))
    drawn = {each.detector for each in surfaces}
    columns = [name for name in view.names.labels if name in drawn]
    tiles = [
        (rows.index(each.illustration), columns.index(each.detector), each) for each in surfaces
    ]
    names, notes = [view.names.short_labels[name] for name in columns], []
    if failed := sum(each.scores is None for each in surfaces):
        notes.append(f"{counted(failed, 'fit')} failed.")
    if marks := view.names.key_to_marks:
        notes.append(f"{marks} No threshold is drawn for these, as it would not hold on the plane.")
    return view.looks.figure(
        "decision_surfaces",
        None,
        "dots: inliers · crosses: outliers · line: threshold · darker: more normal",
        title="Decision surfaces",
        section=Section.STUDY,
        description="Each detector's scores over example data in two dimensions",
        statement="Scores over a plane, after one fit to the points shown: dots are inliers and "
        "crosses outliers. Darker is more normal, and the black line is the threshold. The points "
        "are an illustration, not the data of the tables.",
        notes=notes,
        chart=charts.Gallery(list(map(shortened, rows)), names, tiles),
    )


def _growth(view: ReportView) -> Iterator[FigureExhibit]:
    for series, medians in growth(view.results).groupby("series"):
        ticks = [(size, _compact(size)) for size in sorted(medians["size"].unique().tolist())]
        x, panels = Scale(spoken(series).capitalize(), ticks=ticks, log=True), []
        measures = [measure for measure in MEASURE_NAMES if measure in set(medians["measure"])]
        for measure in measures:
            unit, size = ("MB", 1e6) if measure.endswith("bytes") else ("s", 1)
            lines = [
                Line(view.looks.key(name), line["size"].to_numpy(), line["value"].to_numpy() / size)
                for name, line in medians[medians["measure"] == measure].groupby("detector")
            ]
            panels.append(Panel(x, Scale(f"{MEASURE_NAMES[measure]} ({unit})", log=True), lines))
        slopes = exponents(medians).set_index(["detector", "measure"])["exponent"]
        keys = []
        for name in view.names.labels:
            fitted = ", ".join(fixed(slopes.get((name, each), np.nan), 1) for each in measures)
            keys.append(view.looks.key(name, f"({fitted})"))

        legend = "in brackets: the fitted exponent in each panel"
        title = f"Time and memory against {view.captions.varied_size(series)}"
        yield view.looks.figure(
            f"scaling_{file_names([series])[series]}",
            (*view.results.study_columns, "contamination"),
            *(legend, warning := machine_warning(view.results, view.names)),
            title=title,
            section=Section.STUDY,
            description="Time and memory against the size of the data",
            statement=f"{title}: medians, on log axes; {legend}.",
            notes=[warning],
            missing=untimed_in_series(view.results, series),
            has_stand_ins=False,
            left_out_of="medians",
            chart=LineChart(panels, keys, len(panels), aspect=1),
        )


def _compact(value: float) -> str:
    """Shorten a size, as in "20k"."""
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
