"""Figures over all datasets in the headline scenario."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil, floor, inf, log10

import numpy as np

from runner.analysis.elo import MEAN_RATING
from runner.analysis.times import run_times
from runner.analysis.verdict import Verdict
from runner.arrays import Floats
from runner.report import conclusions
from runner.report.exhibits import FigureExhibit, Section
from runner.report.figures import charts
from runner.report.figures.charts import Guide, Line, LineChart, Panel, Scale, named_scale
from runner.report.figures.labelling import Labeller, colour_range, starred
from runner.report.phrases import fixed
from runner.report.tables.run_times import timing_notes
from runner.report.view import ReportView
from runner.wording import counted

_SHORTEST_TIME = 1e-5
_MOST_NAMED_DATASETS = 40
# As shares of the rank axis: what the eye can tell apart, and how far a bar passes its members.
_RESOLUTION, _OVERHANG = 0.01, 0.02


def standing_figures(view: ReportView, labeller: Labeller) -> Iterator[FigureExhibit]:
    for metric in view.headline_metrics:
        if view.analysis.verdict(metric).testable:
            yield _critical_difference(view, labeller, metric)
    for metric in view.headline_metrics:
        yield from _versus(view, labeller, metric)
    for metric in view.leading_metrics:
        matrix = view.analysis.matrix(metric)
        if not matrix.on(view.plotted_datasets).undefined.all():
            yield _heat_map(view, labeller, metric)
        if len(matrix.datasets) > 1 and not matrix.undefined.all():
            yield _boxes(view, labeller, metric)
    yield from _quality_against_time(view, labeller, view.leading_metrics[0])


def rating_figures(view: ReportView, labeller: Labeller) -> Iterator[FigureExhibit]:
    metric = view.headline_metrics[0]
    if not (verdict := view.analysis.verdict(metric)).testable:
        return
    missing, ratings = verdict.missing_fits, verdict.elo.loc[verdict.ranks["detector"]]
    keys = [
        labeller.emphasised(name, f"({starred(fixed(elo, 0), len(missing.of([name])))})")
        for name, elo in ratings["elo"].items()
    ]
    label = f"Elo rating by {view.title(metric)}"
    yield labeller.figure(
        f"elo_{metric}",
        view.ignored_by(metric),
        title=label,
        section=Section.LEADERBOARD,
        description="Elo ratings, with their intervals",
        statement=f"{label} over {conclusions.counted_datasets(verdict)}, with "
        f"{view.confidence} intervals from a bootstrap over {conclusions.unit_of(verdict)}s.",
        notes=[f"The mean is {MEAN_RATING}, and a lead of 400 means odds of ten to one."],
        missing=missing,
        has_stars=True,
        chart=charts.Intervals(label, keys, ratings.to_numpy(), MEAN_RATING),
    )


def _axis_ends(ranks: Floats, critical_difference: float | None) -> tuple[int, int]:
    """Choose whole ranks around those that occur, with room for the critical difference."""
    length = min(ceil(critical_difference or 1), len(ranks) - 1)
    low = min(floor(ranks[0]), len(ranks) - length)
    return low, max(ceil(ranks[-1]), low + length)


def _bars(
    ranks: Floats, groups: Sequence[Sequence[int]], length: float
) -> list[tuple[float, float]] | None:
    """Place a bar over each group's members and nobody else, on a rank axis of this length.

    Return None where that cannot be done: a group passes over a detector, or two detectors that
    differ have ranks too close to tell apart. `ranks` ascend.
    """
    if any(max(group) - min(group) + 1 != len(group) for group in groups):
        return None
    memberships = [[at in group for group in groups] for at in range(len(ranks))]
    for (a, b), gap in zip(pairwise(memberships), np.diff(ranks), strict=True):
        if gap < _RESOLUTION * length and (a != b or not any(a)):
            return None
    overhangs = np.minimum(np.diff(np.r_[-inf, ranks, inf]) / 3, _OVERHANG * length)
    ends = [(min(group), max(group)) for group in groups]
    return [(ranks[a] - overhangs[a], ranks[b] + overhangs[b + 1]) for a, b in ends]


def _critical_difference(view: ReportView, labeller: Labeller, metric: str) -> FigureExhibit:
    verdict, matrix = view.analysis.verdict(metric), view.analysis.matrix(metric)
    missing = dict(zip(matrix.detectors, matrix.missing.sum(axis=0), strict=True))
    drawn = verdict.diagram_ranks.set_index("detector")
    keys = [
        labeller.emphasised(name, f"({starred(fixed(rank, 2), missing[name])})")
        for name, rank in drawn["average_rank"].items()
    ]
    label, difference = f"Average rank by {view.title(metric)}", verdict.critical_difference
    ranks = drawn[["average_rank", "rank_low", "rank_high"]].to_numpy()
    if difference is not None and verdict.shares_sources:
        # These are not the tables' ranks, so the axis says so too.
        label += f" over {counted(verdict.sources, 'source')}"
        what = f"{label} (the tables' ranks are over their {counted(verdict.datasets, 'dataset')})"
    else:
        what = f"{label} over {conclusions.counted_datasets(verdict)}"
    chart: charts.Chart
    low, high = _axis_ends(ranks[:, 0], difference)
    if (bars := _bars(ranks[:, 0], verdict.groups, high - low)) is not None:
        chart = charts.RankAxis(label, keys, ranks[:, 0], (low, high), bars, difference)
        what += "; 1 is best. Detectors that a bar joins"
    else:
        chart = charts.RankRows(label, keys, ranks, verdict.groups, difference)
        what += (
            f", with {view.confidence} bootstrap intervals; 1 is best. "
            "Detectors with dots on one bar"
        )
    return labeller.figure(
        f"critical_difference_{metric}",
        view.ignored_by(metric),
        title=f"Critical differences in {view.title(metric)}",
        section=Section.METRIC,
        picked_by=metric,
        description="Average ranks, and which detectors are not shown to differ",
        statement=f"{what} are not shown to differ by {conclusions.posthoc_name(view)}.",
        notes=[
            conclusions.friedman_sentence(view, verdict),
            conclusions.pair_caveats(view, verdict),
        ],
        missing=matrix.missing_fits,
        has_stars=True,
        chart=chart,
    )


def _versus(view: ReportView, labeller: Labeller, metric: str) -> Iterator[FigureExhibit]:
    """Compare the baseline with the other detector that has the best mean."""
    baseline, verdict = view.settings.baseline, view.analysis.verdict(metric)
    if baseline not in verdict.detectors or len(verdict.detectors) < 2 or not verdict.datasets:
        return
    matrix = view.analysis.matrix(metric)
    pair = [baseline, rival := next(name for name in matrix.best_first if name != baseline)]
    matrix = matrix.on(set(matrix.compared_datasets)).of(pair)
    own, other = (matrix.of([name]).mean[:, 0] * view.scale(metric) for name in pair)
    keys = [labeller.key(name, missing=matrix.missing_fits) for name in pair]
    missing, label = matrix.missing.sum(axis=1), labeller.metric(metric)

    if has_names := len(own) <= _MOST_NAMED_DATASETS:
        order = np.argsort(matrix.merit(own - other), kind="stable")
        names = [starred(labeller.datasets[matrix.datasets[at]], missing[at]) for at in order]
        own, other, rows = own[order], other[order], np.arange(len(own), dtype=float)
        links = Guide(np.c_[own, other, np.full(len(own), np.nan)].ravel(), rows.repeat(3))
        lines = [Line(keys[1], other, rows), Line(keys[0], own, rows)]
        panel = Panel(Scale(label), named_scale("", names), lines, [links])
        chart = LineChart([panel], keys, aspect=None, marks="points")
        how = f"sorted by the lead of {view.names[baseline]}, largest first."
    else:
        ends = np.array([min(own.min(), other.min()), max(own.max(), other.max())])
        y, x = (Scale(f"{key.name}: {label}") for key in keys)
        dots = keys[0]._replace(detail="on one dataset", role="background")
        panel = Panel(x, y, [Line(dots, other, own)], [Guide(ends, ends, "Equal")])
        chart = LineChart([panel], [dots], aspect=1, marks="points")
        how = "with a point for each."
    title = f"{view.names[baseline]} against {view.names[rival]} in {view.title(metric)}"
    yield labeller.figure(
        f"versus_{metric}",
        view.ignored_by(metric),
        title=title,
        section=Section.METRIC,
        picked_by=metric,
        description="The baseline against its best rival, dataset by dataset",
        statement=f"{title} on {counted(len(own), 'dataset')}, {how}",
        notes=[_duel(view, verdict, baseline, rival)],
        missing=matrix.missing_fits,
        has_stars=has_names,
        chart=chart,
    )


def _duel(view: ReportView, verdict: Verdict, baseline: str, rival: str) -> str:
    duel = verdict.against(baseline).set_index("detector_a").loc[rival]  # from the rival's side
    text = (
        f"{view.names[rival]} has the best mean of the other detectors; {view.names[baseline]} "
        f"wins on {duel['losses']}, ties on {duel['ties']} and loses on {duel['wins']}."
    )
    if not verdict.testable:
        return text
    outcome = "significant" if duel["significant"] else "not significant"
    return f"{text} The difference is {outcome} ({conclusions.baseline_test_name(view)})."


def _heat_map(view: ReportView, labeller: Labeller, metric: str) -> FigureExhibit:
    matrix, scale = view.analysis.matrix(metric).on(view.plotted_datasets), view.scale(metric)
    values, chance = matrix.mean * scale, view.results.metrics[metric].chance
    worst, best = colour_range(matrix, values)
    if isinstance(chance, float) and min(worst, best) < chance * scale < max(worst, best):
        worst = chance * scale  # whatever is no better than chance looks alike
    decimals = max(0, 2 - ceil(log10(np.nanmax(np.abs(values)) or 1)))  # two significant digits
    texts = [
        [starred(fixed(value, decimals), missing) for value, missing in zip(*row, strict=True)]
        for row in zip(values, matrix.missing, strict=True)
    ]
    rows = [labeller.datasets[name] for name in matrix.datasets]
    columns = [key.name for key in labeller.detectors.values()]
    title = f"{view.title(metric)} by dataset and detector"
    return labeller.figure(
        f"heat_map_{metric}",
        view.ignored_by(metric),
        title=title,
        section=Section.ALL_DATASETS,
        description="Datasets by detectors, in colour",
        statement=f"{title}.",
        notes=[view.unplotted_note],
        missing=matrix.missing_fits,
        has_stars=True,
        chart=charts.HeatMap(labeller.metric(metric), rows, columns, values, texts, worst, best),
    )


def _boxes(view: ReportView, labeller: Labeller, metric: str) -> FigureExhibit:
    matrix, scale = view.analysis.matrix(metric), view.scale(metric)
    order = np.argsort(-matrix.merit(matrix.quartiles[:, 2]), kind="stable")
    values = [column[~np.isnan(column)] * scale for column in matrix.mean.T[order]]
    keys = [
        labeller.key(matrix.detectors[at], "" if len(each) else "(n/a)", matrix.missing_fits)
        for at, each in zip(order, values, strict=True)
    ]
    title = f"{view.title(metric)} over {counted(len(matrix.datasets), 'dataset')}"
    return labeller.figure(
        f"box_plot_{metric}",
        view.ignored_by(metric),
        title=title,
        section=Section.ALL_DATASETS,
        description="Each detector's spread over datasets",
        statement=f"{title}.",
        notes=["Boxes span the quartiles around the median, and whiskers the whole range."],
        missing=matrix.missing_fits,
        chart=charts.BoxPlot(
            labeller.metric(metric), keys, values, matrix.quartiles[order] * scale
        ),
    )


def _quality_against_time(
    view: ReportView, labeller: Labeller, metric: str
) -> Iterator[FigureExhibit]:
    if (times := run_times(view.analysis)) is None:
        return
    matrix = view.analysis.matrix(metric)
    seconds = times.by_detector["total_seconds"].clip(lower=_SHORTEST_TIME)
    means = zip(matrix.detectors, seconds, matrix.overall * view.scale(metric), strict=True)
    points = {
        name: Line(labeller.key(name, missing=matrix.missing_fits), np.r_[time], np.r_[quality])
        for name, time, quality in means
        if not np.isnan([time, quality]).any()
    }
    if len(lines := list(points.values())) < 2:
        return
    x, y = Scale("Seconds to fit and score", log=True), Scale(f"Mean {labeller.metric(metric)}")
    yield labeller.figure(
        "quality_against_time",
        view.ignored_by(metric),
        view.machine_warning,
        title="Quality against time",
        section=Section.TIME,
        description="Quality against the seconds to fit and score",
        statement=f"The leaderboard's mean {view.title(metric)} against the total time of one "
        "fit, as in the table of run times.",
        notes=list(timing_notes(view, times.timings)),
        missing=matrix.missing_fits.of(points),
        left_out_of="times",
        chart=LineChart([Panel(x, y, lines)], [line.key for line in lines], marks="points"),
    )
