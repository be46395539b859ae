"""Figures of a metric against something that the run varies: the levels of an axis."""

from collections.abc import Iterator, Sequence

import numpy as np

from runner.analysis.findings import worth_of_labels
from runner.analysis.matrix import MetricMatrix, missing_from
from runner.analysis.overview import ScenarioSeries
from runner.arrays import Floats
from runner.config.axes import LABELLED
from runner.report.conclusions import labels_finding
from runner.report.disclosures import label_counts
from runner.report.exhibits import FigureExhibit, Section
from runner.report.figures.charts import Guide, Line, LineChart, Panel, Scale, named_scale
from runner.report.phrases import spoken
from runner.report.tables.means import chance_title
from runner.report.view import ReportView
from runner.results.model import numbers_first
from runner.wording import counted


def trend_figures(view: ReportView) -> Iterator[FigureExhibit]:
    uses_threshold = view.analysis.uses_threshold
    at_thresholds = list(filter(uses_threshold, view.analysis.metrics))
    mixed = list(dict.fromkeys([*view.analysis.leading_metrics, *at_thresholds[:1]]))
    at_thresholds = at_thresholds or list(filter(uses_threshold, view.results.metrics))[:2]
    for column, metrics in {"contamination": at_thresholds[:3], "outlier_rate": mixed}.items():
        if len((series := view.analysis.series(column)).scenarios) > 1:
            yield _against(view, series, metrics)
    informed = [name for name, card in view.results.detectors.items() if card.needs_labels]
    shares = view.analysis.series("labelled")
    if informed and view.results.experiment.labelled and shares.scenarios:
        yield _by_labelled(view, shares, informed)


def _means(levels: Sequence[MetricMatrix]) -> dict[str, Floats]:
    """Collect each detector's mean over datasets at every level."""
    means = np.array([matrix.overall for matrix in levels])
    return dict(zip(levels[0].detectors, means.T, strict=True))


def _against(view: ReportView, series: ScenarioSeries, metrics: Sequence[str]) -> FigureExhibit:
    column, places = series.column, np.arange(len(series.levels), dtype=float)
    x = named_scale(spoken(column).capitalize(), series.levels)
    numbers = sum(not numbers_first(level)[1] for level in series.levels)

    def spaced(values: Floats) -> Floats:
        """Break the line before words, as one from 0.2 to "native" would show a false trend."""
        return np.insert(values, range(numbers, len(values)), np.nan)

    panels = []
    for metric in metrics:
        levels, scale, guides = view.analysis.matrices(metric, series), view.names.scale(metric), []
        lines = [
            Line(view.looks.key(name), spaced(places), spaced(means * scale))
            for name, means in _means(levels).items()
        ]
        if view.options.chance and isinstance(view.results.metrics[metric].chance, str):
            # It depends on the data, so a reader cannot know it. A step at each level.
            chance = [matrix.overall_chance for matrix in levels]
            steps = np.add.outer(places, [-0.4, 0.4, np.nan]).ravel()
            guides.append(Guide(steps, np.repeat(chance, 3) * scale, chance_title(view, metric)))
        panels.append(Panel(x, Scale(view.names.axis_label(metric)), lines, guides))

    missing = missing_from(each for m in metrics for each in view.analysis.matrices(m, series))
    title, datasets = f"Metrics against {spoken(column)}", counted(len(series.datasets), "dataset")
    return view.looks.figure(
        f"by_{column}",
        [column, *view.analysis.ignored_by(*metrics)],
        title=title,
        section=Section.of_axis(column),
        description=title,
        statement=f"{title}: means over the {datasets} run at every level.",
        notes=view.captions.explained_rules(series),
        missing=missing,
        chart=LineChart(panels, view.looks.keys(missing), len(panels), 0.9),
    )


def _by_labelled(
    view: ReportView, series: ScenarioSeries, informed: Sequence[str]
) -> FigureExhibit:
    shares = list(map(LABELLED.label, series.levels))
    x = named_scale("Share of the training outliers labelled", shares)
    places, metrics = np.arange(len(shares), dtype=float), view.analysis.leading_metrics
    missing = missing_from(view.analysis.matrices(metrics[0], series))
    keys = {name: view.looks.key(name, missing=missing) for name in informed}
    panels = []
    for metric in metrics:
        means, scale = _means(view.analysis.matrices(metric, series)), view.names.scale(metric)
        lines = [Line(keys[name], places, means[name] * scale) for name in informed]
        if worth := worth_of_labels(view.analysis, series, metric):
            best, across = worth.best_without, np.r_[-0.4, places, places[-1] + 0.4]
            keys[best] = view.looks.key(best, "(no labels)", missing)._replace(role="reference")
            lines.append(Line(keys[best], across, np.pad(means[best], 1, "edge") * scale))
        panels.append(Panel(x, Scale(view.names.axis_label(metric)), lines))

    title = "Quality against the share labelled"
    datasets = counted(len(series.datasets), "dataset")
    return view.looks.figure(
        "by_labelled",
        ["labelled", *view.analysis.ignored_by(*metrics)],
        title=title,
        section=Section.LABELS,
        description="Quality against the share of training outliers labelled",
        statement=f"{title}: means over the {datasets} run at every share.",
        notes=[*(labels_finding(view, metric) for metric in metrics), label_counts(view.results)],
        missing=missing.of(keys),
        chart=LineChart(panels, list(keys.values()), len(panels), 0.7),
    )
