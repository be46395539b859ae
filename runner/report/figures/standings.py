"""Figures over all datasets in the headline scenario."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil, log10

import numpy as np

from runner.analysis import rank_diagram
from runner.analysis.elo import MEAN_RATING
from runner.analysis.leaderboards import versus
from runner.analysis.times import run_times
from runner.report import evidence
from runner.report.exhibits import FigureExhibit, Section, starred
from runner.report.figures import charts
from runner.report.figures.charts import Guide, Line, LineChart, Panel, Scale, Tag, named_scale
from runner.report.phrases import fixed, joined, missing_sentence
from runner.report.tables.run_times import timing_notes
from runner.report.view import ReportView
from runner.wording import counted

_SHORTEST_TIME = 1e-5
_MOST_NAMED = 40  # datasets or detectors
_NAMED_AT_EACH_END = 5


def standing_figures(view: ReportView) -> Iterator[FigureExhibit]:
    analysis = view.analysis
    for metric in analysis.metrics:
        matrix, is_leading = analysis.matrix(metric), metric in analysis.leading_metrics
        figures = [_critical_difference(view, metric)] if analysis.verdict(metric).testable else []
        figures += _versus(view, metric)
        if is_leading and not matrix.on(shown := view.looks.plotted_datasets).undefined.all():
            figures.append(_heat_map(view, metric, shown))
        if is_leading and len(matrix.datasets) > 1 and not matrix.undefined.all():
            figures.append(_boxes(view, metric))
        yield from (replace(each, is_main=metric == analysis.metrics[0]) for each in figures)
    yield from _quality_against_time(view, analysis.leading_metrics[0])


def rating_figures(view: ReportView) -> Iterator[FigureExhibit]:
    """Show the Elo ratings with their intervals or, on a single dataset, the means with theirs."""
    metric = view.analysis.metrics[0]
    verdict, matrix = view.analysis.verdict(metric), view.analysis.matrix(metric)
    if verdict.testable:
        path, label, values = "elo", f"Elo rating by {view.names.title(metric)}", verdict.elo
        reference, decimals = float(MEAN_RATING), 0
        note = f"The mean is {MEAN_RATING}, and a lead of 400 means odds of ten to one."
    elif verdict.datasets == 1 and (rows := view.analysis.jackknife) and not rows.obstacle(metric):
        path, label, scale = "intervals", view.names.axis_label(metric), view.names.scale(metric)
        values = view.analysis.effects(metric).with_intervals() * scale
        reference, decimals = matrix.overall_chance * scale, view.names.decimals(metric)
        note = "" if np.isnan(reference) else "The grey line is what guessing scores."
    else:
        return
    missing, values = verdict.missing_fits, values.loc[verdict.ranks["detector"]]
    keys = [
        view.looks.emphasised_key(
            name, f"({starred(fixed(value, decimals), len(missing.of([name])))})"
        )
        for name, value in values.iloc[:, 0].items()
    ]
    yield view.looks.figure(
        f"{path}_{metric}",
        view.analysis.ignored_by(metric),
        title=label,
        section=Section.METRIC,
        picked_by=metric,
        description="The detectors' standing, with intervals",
        statement=f"{label} on {evidence.counted_datasets(verdict)}, with "
        f"{view.captions.confidence} "
        "intervals.",
        notes=[evidence.interval_method(view, metric), note],
        missing=missing,
        has_stars=True,
        chart=charts.Intervals(label, keys, values.to_numpy(), reference),
    )


def _critical_difference(view: ReportView, metric: str) -> FigureExhibit:
    verdict, matrix = view.analysis.verdict(metric), view.analysis.matrix(metric)
    missing = dict(zip(matrix.detectors, matrix.missing.sum(axis=0), strict=True))
    drawn = verdict.diagram_ranks.set_index("detector")
    keys = [
        view.looks.emphasised_key(name, f"({starred(fixed(rank, 2), missing[name])})")
        for name, rank in drawn["average_rank"].items()
    ]
    label, difference = f"Average rank by {view.names.title(metric)}", verdict.critical_difference
    ranks = drawn[["average_rank", "rank_low", "rank_high"]].to_numpy()
    if difference is not None and verdict.shares_sources:
        # These are not the tables' ranks, so the axis says so too.
        label += f" over {counted(verdict.sources, 'source')}"
        what = f"{label} (the tables' ranks are over their {counted(verdict.datasets, 'dataset')})"
    else:
        what = f"{label} over {evidence.counted_datasets(verdict)}"
    chart: charts.Chart
    low, high = rank_diagram.axis_ends(ranks[:, 0], difference)
    if (bars := rank_diagram.bars(ranks[:, 0], verdict.differ, high - low)) is not None:
        chart = charts.RankAxis(label, keys, ranks[:, 0], (low, high), bars, difference)
        what += "; 1 is best. Detectors that a bar joins"
    else:
        chart = charts.RankRows(label, keys, ranks, verdict.differ, difference)
        what += (
            f", with {view.captions.confidence} intervals; 1 is best. "
            "In the grid, the two detectors of a grey square's row and column"
        )
    return view.looks.figure(
        f"critical_difference_{metric}",
        view.analysis.ignored_by(metric),
        title=f"Critical differences in {view.names.title(metric)}",
        section=Section.METRIC,
        picked_by=metric,
        description="Average ranks, and which detectors are not shown to differ",
        statement=f"{what} are not shown to differ.",
        notes=[
            f"The test is {evidence.posthoc_name(view)}.",
            evidence.friedman_sentence(view, verdict),
            evidence.pair_caveats(view, verdict),
        ],
        missing=matrix.missing_fits,
        has_stars=True,
        fills_page=True,
        chart=chart,
    )


def _versus(view: ReportView, metric: str) -> Iterator[FigureExhibit]:
    """Compare the baseline with the other detector that has the best mean."""
    baseline, matrix = view.settings.baseline, view.analysis.matrix(metric)
    if baseline is None or (rival := matrix.best_rival(baseline)) is None:
        return
    table, label = versus(matrix, baseline, rival)[::-1], view.names.axis_label(metric)
    own, other = table[["baseline", "rival"]].to_numpy().T * view.names.scale(metric)
    names = list(
        map(starred, table["dataset"].map(view.names.short_datasets), table["missing_fits"])
    )
    missing = matrix.missing_fits.on(set(table["dataset"])).of([baseline, rival])
    keys = [view.looks.key(name, missing=missing) for name in (baseline, rival)]

    if len(own) <= _MOST_NAMED:
        rows = np.arange(len(own), dtype=float)
        links = Guide(np.c_[own, other, np.full(len(own), np.nan)].ravel(), rows.repeat(3))
        lines = [Line(keys[1], other, rows), Line(keys[0], own, rows)]
        panel = Panel(Scale(label), named_scale("", names), lines, [links])
        chart = LineChart([panel], keys, aspect=None, marks="points")
        how = f"sorted by the lead of {view.names[baseline]}, largest first."
    else:
        ends = np.array([min(own.min(), other.min()), max(own.max(), other.max())])
        y, x = (Scale(f"{key.name}: {label}") for key in keys)
        dots = keys[0]._replace(detail="on one dataset", role="background")
        apart = np.r_[:_NAMED_AT_EACH_END, -_NAMED_AT_EACH_END:0]
        tags = [Tag(other[at], own[at], names[at]) for at in apart if own[at] != other[at]]
        panel = Panel(x, y, [Line(dots, other, own)], [Guide(ends, ends, "Equal")], tags=tags)
        chart = LineChart([panel], [dots], aspect=1, marks="points")
        how = "with a point for each, and names on the largest differences either way."
    title = f"{view.names[baseline]} against {view.names[rival]} in {view.names.title(metric)}"
    yield view.looks.figure(
        f"versus_{metric}",
        view.analysis.ignored_by(metric),
        title=title,
        section=Section.METRIC,
        picked_by=metric,
        description=f"{view.names[baseline]} against its best rival, dataset by dataset",
        statement=f"{title} on {counted(len(own), 'dataset')}, {how}",
        notes=[evidence.duel(view, metric, rival)],
        missing=missing,
        has_stars=True,
        chart=chart,
    )


def _heat_map(view: ReportView, metric: str, datasets: list[str]) -> FigureExhibit:
    matrix, scale = view.analysis.matrix(metric).on(datasets), view.names.scale(metric)
    values, chance = matrix.mean * scale, view.results.metrics[metric].chance
    worst, best = charts.colour_range(values, matrix.lower_is_better)
    if isinstance(chance, float) and min(worst, best) < chance * scale < max(worst, best):
        worst = chance * scale  # whatever is no better than chance looks alike
    decimals = max(0, 2 - ceil(log10(np.nanmax(np.abs(values)) or 1)))  # two significant digits
    texts = [
        [starred(fixed(value, decimals), missing) for value, missing in zip(*row, strict=True)]
        for row in zip(values, matrix.missing, strict=True)
    ]
    rows = [view.names.short_datasets[name] for name in matrix.datasets]
    columns = list(view.names.short_labels.values())
    title = f"{view.names.title(metric)} by dataset and detector"
    return view.looks.figure(
        f"heat_map_{metric}",
        view.analysis.ignored_by(metric),
        title=title,
        section=Section.DATASET,
        description="Datasets by detectors, in colour",
        statement=joined(f"{title}.", part := view.looks.part_shown(datasets)),
        missing=matrix.missing_fits,
        has_stars=True,
        chart=charts.HeatMap(
            view.names.axis_label(metric), rows, columns, values, texts, worst, best, row_label=part
        ),
    )


def _boxes(view: ReportView, metric: str) -> FigureExhibit:
    matrix, scale = view.analysis.matrix(metric), view.names.scale(metric)
    order = np.argsort(-matrix.merit(matrix.quartiles[:, 2]), kind="stable")
    values = [column[~np.isnan(column)] * scale for column in matrix.mean.T[order]]
    keys = [
        view.looks.key(matrix.detectors[at], "" if len(each) else "(n/a)", matrix.missing_fits)
        for at, each in zip(order, values, strict=True)
    ]
    title = f"{view.names.title(metric)} over {counted(len(matrix.datasets), 'dataset')}"
    return view.looks.figure(
        f"box_plot_{metric}",
        view.analysis.ignored_by(metric),
        title=title,
        section=Section.DATASET,
        description="Each detector's spread over datasets",
        statement=f"{title}.",
        notes=["Boxes span the quartiles around the median, and whiskers the whole range."],
        missing=matrix.missing_fits,
        chart=charts.BoxPlot(
            view.names.axis_label(metric), keys, values, matrix.quartiles[order] * scale
        ),
    )


def _quality_against_time(view: ReportView, metric: str) -> Iterator[FigureExhibit]:
    if (times := run_times(view.analysis)) is None:
        return
    matrix = view.analysis.matrix(metric)
    seconds = times.by_detector["total_seconds"].clip(lower=_SHORTEST_TIME)
    means = zip(matrix.detectors, seconds, matrix.overall * view.names.scale(metric), strict=True)
    points = {
        name: Line(view.looks.key(name, missing=matrix.missing_fits), np.r_[time], np.r_[quality])
        for name, time, quality in means
        if not np.isnan([time, quality]).any()
    }
    if len(lines := list(points.values())) < 2:
        return
    x, y = (
        Scale("Seconds to fit and score", log=True),
        Scale(f"Mean {view.names.axis_label(metric)}"),
    )
    if len(lines) <= _MOST_NAMED:
        tags, legend = [Tag(line.x[0], line.y[0], line.key.label) for line in lines], []
    else:
        tags, legend = [], [line.key for line in lines]
    yield view.looks.figure(
        "quality_against_time",
        view.analysis.ignored_by(metric),
        title="Quality against time",
        section=Section.TIME,
        description="Quality against the seconds to fit and score",
        statement=f"The leaderboard's mean {view.names.title(metric)} against the total time of "
        "one "
        "fit, as in the table of run times.",
        notes=[*timing_notes(view, times), missing_sentence(matrix.missing_fits.of(points))],
        missing=times.missing,
        has_stand_ins=False,
        left_out_of="times",
        chart=LineChart([Panel(x, y, lines, tags=tags)], legend, marks="points"),
    )
