"""Figures of a metric against something that the run varies: the levels of an axis."""

from collections.abc import Iterator, Sequence

import numpy as np

from runner.analysis.matrix import DIGITS, MetricMatrix, missing_from
from runner.analysis.overview import ScenarioSeries
from runner.arrays import Flags, Floats
from runner.config.axes import LABELLED
from runner.report.disclosures import label_counts
from runner.report.exhibits import FigureExhibit, Section
from runner.report.figures.charts import Guide, Line, LineChart, Panel, Scale, named_scale
from runner.report.phrases import spoken
from runner.report.tables.means import chance_title
from runner.report.view import ReportView
from runner.results.model import numbers_first
from runner.wording import counted, listed


def trend_figures(view: ReportView) -> Iterator[FigureExhibit]:
    uses_threshold = view.analysis.uses_threshold
    at_thresholds = list(filter(uses_threshold, view.headline_metrics))
    mixed = list(dict.fromkeys([*view.leading_metrics, *at_thresholds[:1]]))
    at_thresholds = at_thresholds or list(filter(uses_threshold, view.results.metrics))[:2]
    for column, metrics in {"contamination": at_thresholds[:3], "outlier_rate": mixed}.items():
        if len((series := view.analysis.series(column)).scenarios) > 1:
            yield _against(view, series, metrics)
    informed = [name for name, card in view.results.detectors.items() if card.needs_labels]
    shares = view.analysis.series("labelled")
    if informed and view.experiment.labelled and shares.scenarios:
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
        levels, scale, guides = view.analysis.matrices(metric, series), view.scale(metric), []
        lines = [
            Line(view.chart_key(name), spaced(places), spaced(means * scale))
            for name, means in _means(levels).items()
        ]
        if view.options.chance and isinstance(view.results.metrics[metric].chance, str):
            # It depends on the data, so a reader cannot know it. A step at each level.
            chance = [matrix.overall_chance for matrix in levels]
            steps = np.add.outer(places, [-0.4, 0.4, np.nan]).ravel()
            guides.append(Guide(steps, np.repeat(chance, 3) * scale, chance_title(view, metric)))
        panels.append(Panel(x, Scale(view.axis_label(metric)), lines, guides))

    missing = missing_from(each for m in metrics for each in view.analysis.matrices(m, series))
    title, datasets = f"Metrics against {spoken(column)}", counted(len(series.datasets), "dataset")
    return view.figure(
        f"by_{column}",
        [column, *view.ignored_by(*metrics)],
        title=title,
        section=Section.of_axis(column),
        description=title,
        statement=f"{title}: means over the {datasets} run at every level.",
        notes=view.explained_rules(series),
        missing=missing,
        chart=LineChart(panels, view.chart_keys(missing), len(panels), 0.9),
    )


def _by_labelled(
    view: ReportView, series: ScenarioSeries, informed: Sequence[str]
) -> FigureExhibit:
    shares = list(map(LABELLED.label, series.levels))
    x = named_scale("Share of the training outliers labelled", shares)
    places, metrics = np.arange(len(shares), dtype=float), view.leading_metrics
    missing = missing_from(view.analysis.matrices(metrics[0], series))
    keys = {name: view.chart_key(name, missing=missing) for name in informed}
    panels, notes = [], []
    for metric in metrics:
        levels, scale = view.analysis.matrices(metric, series), view.scale(metric)
        means = {name: each for name, each in _means(levels).items() if not np.isnan(each).all()}
        lines = [
            Line(keys[name], places, means[name] * scale) for name in informed if name in means
        ]
        merits = {name: levels[0].merit(each).round(DIGITS) for name, each in means.items()}
        if others := [name for name in means if name not in informed]:
            best = max(others, key=lambda name: np.nanmean(merits[name]))
            keys[best] = view.chart_key(best, "(no labels)", missing)._replace(role="reference")
            across = np.r_[-0.4, places, places[-1] + 0.4]
            lines.append(Line(keys[best], across, np.pad(means[best], 1, "edge") * scale))
            ahead = {name: merits[name] > merits[best] for name in informed if name in means}
            notes.append(_first_beaten(view, metric, best, series, ahead))
        panels.append(Panel(x, Scale(view.axis_label(metric)), lines))

    title = "Quality against the share labelled"
    datasets = counted(len(series.datasets), "dataset")
    return view.figure(
        "by_labelled",
        ["labelled", *view.ignored_by(*metrics)],
        title=title,
        section=Section.LABELS,
        description="Quality against the share of training outliers labelled",
        statement=f"{title}: means over the {datasets} run at every share.",
        notes=[
            *(notes or ["There is no detector without labels to compare with."]),
            label_counts(view.results),
        ],
        missing=missing.of(keys),
        chart=LineChart(panels, list(keys.values()), len(panels), 0.7),
    )


def _first_beaten(
    view: ReportView, metric: str, best: str, series: ScenarioSeries, ahead: dict[str, Flags]
) -> str:
    """Say at which share `best` is first beaten. `ahead` marks where each rival's mean leads it."""
    start = f"In mean {view.title(metric)}, the best detector without labels, {view.names[best]},"
    shares, trails = list(map(LABELLED.label, series.levels)), ""
    for at, (share, scenario) in enumerate(zip(shares, series.scenarios, strict=True)):
        leaders = [name for name in ahead if ahead[name][at]]
        outcomes = view.analysis.verdict(metric, scenario).outcomes(best)
        if winners := [view.names[name] for name in leaders if outcomes.get(name, 0) > 0]:
            beaten = f"is first beaten significantly with {share} labelled, by {listed(winners)}."
            return f"{start} {trails}, and {beaten}" if trails else f"{start} {beaten}"
        if leaders and not trails:
            trails = f"first trails {listed(view.names[k] for k in leaders)} with {share} labelled"
    if trails:
        return f"{start} {trails}, but no such lead is significant."
    return f"{start} is not beaten with {'up to ' if len(shares) > 1 else ''}{shares[-1]} labelled."
