"""The figures of the anomaly-type and scaling studies."""

from collections.abc import Iterator

import numpy as np

from runner.analysis.overview import Sweep
from runner.analysis.studies import exponents, growth, study_sweeps
from runner.file_names import file_names
from runner.report.figures.keys import key_of, keys_of
from runner.report.figures.rendering import Figure
from runner.report.names import shortened
from runner.report.phrases import fixed, spoken
from runner.report.plots.gallery import Gallery, Tile, draw_gallery
from runner.report.plots.heat_map import HeatMap, draw_heat_map
from runner.report.plots.lines import Chart, Line, Lines, draw_lines
from runner.report.plots.panel import log_scale
from runner.report.tables.scaling import MEASURE_NAMES, varied_size
from runner.report.view import ReportView
from runner.studies import Finding


def study_figures(view: ReportView) -> Iterator[Figure]:
    for name, sweep in study_sweeps(view.analysis, Finding.QUALITY).items():
        yield from _ranks_by_level(view, name, sweep)
    if view.results.surfaces:
        yield _gallery(view)
    yield from _scaling(view)


def _ranks_by_level(view: ReportView, series: str, sweep: Sweep) -> Iterator[Figure]:
    metric = view.leading_metrics[0]
    by_type = [view.analysis.verdict(metric, at).average_ranks for at in sweep.scenarios]
    if len(by_type) < 2 or len(view.labels) < 2:
        return
    ranks = np.array([[each.get(name, np.nan) for each in by_type] for name in view.labels])
    texts = [[fixed(rank, 1) for rank in row] for row in ranks]
    rows = [key.label for key in keys_of(view)]
    data = HeatMap(
        f"Average rank by {view.title(metric)}", rows, sweep.levels, ranks, texts, len(rows), 1
    )
    heading, varying = (
        f"Average rank by {spoken(series)}",
        (*view.results.study_columns, "contamination"),
    )
    caption = view.caption(
        f"{heading}, by {view.title(metric)} over datasets; 1 is best.", None, *varying
    )
    path = f"figures/ranks_by_{file_names([series])[series]}"
    yield Figure(path, draw_heat_map, data, view.stamp(*varying), heading, caption)


def _gallery(view: ReportView) -> Figure:
    surfaces = view.results.surfaces
    types = list(dict.fromkeys(surface.illustration for surface in surfaces))
    detectors = list(dict.fromkeys(surface.detector for surface in surfaces))
    tiles = {
        (types.index(each.illustration), detectors.index(each.detector)): Tile(
            each.points, each.labels, each.extent, each.scores, each.threshold
        )
        for each in surfaces
    }
    names = [shortened(view.labels[detector], 17) for detector in detectors]
    caption = (
        "Scores over a plane, after one fit to the points shown: dots are inliers and crosses "
        "outliers. Darker is more normal, and the black line is the threshold. The points are an "
        f"illustration, not the data of the tables. {view.marks}"
        + " The plane is one such batch of rows, so these have no line."
        * bool(view.marks)
    )
    stamp = "dots: inliers · crosses: outliers · line: threshold · darker: more normal"
    data = Gallery(types, names, tiles)
    path = "figures/decision_surfaces"
    return Figure(path, draw_gallery, data, stamp, "Decision surfaces", caption.strip())


def _scaling(view: ReportView) -> Iterator[Figure]:
    varying = (*view.results.study_columns, "contamination")
    for axis, medians in growth(view.results).groupby("series"):
        sizes = sorted(medians["size"].unique().tolist())
        x, panels = log_scale(axis.capitalize(), sizes, sizes), []
        for measure, name in MEASURE_NAMES.items():
            rows = medians[medians["measure"] == measure]
            unit, size = ("MB", 1e6) if measure.endswith("bytes") else ("s", 1)
            lines = [
                Line(
                    key_of(view, detector).detector,
                    line["size"].to_numpy(),
                    line["value"].to_numpy() / size,
                )
                for detector, line in rows.groupby("detector")
            ]
            if lines:
                panels.append(
                    Lines("", x, log_scale(f"{name} ({unit})", rows["value"] / size), lines)
                )
        slopes = exponents(medians).set_index(["detector", "measure"])["exponent"]
        shown = [measure for measure in MEASURE_NAMES if measure in set(medians["measure"])]
        fitted = {
            detector: ", ".join(fixed(slopes.get((detector, each), np.nan), 1) for each in shown)
            for detector in view.labels
        }
        keys = [key_of(view, detector, f"({text})") for detector, text in fitted.items()]
        legend = "in brackets: the fitted exponent in each panel"
        heading = f"Time and memory against {varied_size(view, axis)}"
        yield Figure(
            f"figures/scaling_{file_names([axis])[axis]}",
            draw_lines,
            Chart(panels, keys, len(panels), aspect=1),
            f"{legend} · {view.stamp(*varying)}",
            heading,
            view.caption(f"{heading}: medians, on log axes; {legend}.", None, *varying),
        )
