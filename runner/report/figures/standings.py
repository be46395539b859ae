"""Figures over all datasets in the headline setting."""

from collections.abc import Iterator

import numpy as np

from runner.report import caveats
from runner.report.figures.keys import key_of, keys_of
from runner.report.figures.rendering import Figure
from runner.report.names import shortened
from runner.report.plots.detector_rows import Boxes, Ranks, draw_boxes, draw_ranks
from runner.report.plots.heat_map import HeatMap, draw_heat_map
from runner.report.plots.lines import Chart, Line, Lines, draw_lines
from runner.report.plots.panel import linear_scale, log_scale
from runner.report.tables.means import dataset_rows, overall_cells
from runner.report.view import ReportView
from runner.wording import counted

_SHORTEST_TIME = 1e-5


def standing_figures(view: ReportView) -> Iterator[Figure]:
    for metric in view.headline_metrics:
        if view.analysis.verdict(metric).testable:
            yield _critical_difference(view, metric)
    for metric in view.leading_metrics:
        matrix = view.analysis.matrix(metric)
        if not np.isnan(matrix.mean).all():
            if view.plotted_datasets:
                yield _heat_map(view, metric)
            if len(matrix.datasets) > 1:
                yield _boxes(view, metric)
    yield from _quality_against_time(view)


def _critical_difference(view: ReportView, metric: str) -> Figure:
    verdict = view.analysis.verdict(metric)
    data = Ranks(
        f"Average rank by {view.title(metric)}",
        [key_of(view, name, f"({rank:.2f})") for name, rank in verdict.average_ranks.items()],
        verdict.ranks[["average_rank", "rank_low", "rank_high"]].to_numpy(),
        verdict.groups,
        verdict.critical_difference,
    )
    what = [
        f"Average rank by {view.title(metric)} over {counted(verdict.datasets, 'dataset')}, with "
        f"{100 * (1 - view.settings.alpha):g}% bootstrap intervals; 1 is best. Detectors with "
        f"dots on one bar are not shown to differ by {caveats.posthoc_name(view)}.",
        caveats.friedman_sentence(verdict, view.settings.alpha),
        *caveats.pair_caveats(view, verdict),
    ]
    return Figure(
        f"figures/critical_difference_{metric}",
        draw_ranks,
        data,
        view.stamp() if view.analysis.uses_threshold(metric) else view.stamp("contamination"),
        f"Critical differences in {view.title(metric)}",
        view.caption(" ".join(what)),
    )


def _heat_map(view: ReportView, metric: str) -> Figure:
    matrix = view.analysis.matrix(metric).on(view.plotted_datasets)
    texts = [[c.text + "*" * bool(c.note) for c in row] for row in dataset_rows(matrix, 2)]
    rows, columns = list(map(shortened, matrix.datasets)), [key.label for key in keys_of(view)]
    low = 0.5 if metric == "roc_auc" else 0  # whatever is no better than chance looks alike
    data = HeatMap(view.title(metric), rows, columns, matrix.mean, texts, low, 1)
    heading = f"{view.title(metric)} by dataset and detector"
    what = f"{heading}." + " *: rests on failed fits." * any("*" in "".join(row) for row in texts)
    if len(rows) < len(view.analysis.matrix(metric).datasets):
        what += f" Only the first {counted(len(rows), 'dataset')} are shown."
    stamp, caption = view.stamp("contamination"), view.caption(what, None, "contamination")
    return Figure(f"figures/heat_map_{metric}", draw_heat_map, data, stamp, heading, caption)


def _boxes(view: ReportView, metric: str) -> Figure:
    matrix = view.analysis.matrix(metric)
    values = [column[~np.isnan(column)] for column in matrix.mean.T]
    notes = [cell.note or cell.text * cell.text[0].isalpha() for cell in overall_cells(matrix, 1)]
    order = np.argsort(
        [-np.median(each) if len(each) else np.inf for each in values], kind="stable"
    )
    keys = [key_of(view, matrix.detectors[at], notes[at]) for at in order]
    data = Boxes(view.title(metric), keys, [values[at] for at in order])
    heading = f"{view.title(metric)} over {counted(len(matrix.datasets), 'dataset')}"
    what = f"{heading}. Boxes span the quartiles around the median, and whiskers the whole range."
    stamp, caption = view.stamp("contamination"), view.caption(what, None, "contamination")
    return Figure(f"figures/box_plot_{metric}", draw_boxes, data, stamp, heading, caption)


def _quality_against_time(view: ReportView) -> Iterator[Figure]:
    timings, matrix = view.results.timings, view.analysis.matrix("roc_auc")
    if timings.empty:
        return
    timings = timings[timings["fit"].isin(view.headline_rows.rows["fit"])]
    seconds = timings["fit_seconds"] + timings["score_seconds"]
    by_dataset = seconds.groupby([timings["detector"], timings["dataset"]]).mean()
    times = by_dataset.groupby("detector").mean().clip(lower=_SHORTEST_TIME)
    points = {
        key_of(view, name, cell.note): (times[name], quality)
        for name, quality, cell in zip(
            matrix.detectors, matrix.overall, overall_cells(matrix, 1), strict=True
        )
        if name in times and not np.isnan(quality)
    }
    if len(points) < 2:
        return
    xs, ys = np.array(list(points.values())).T
    panel = Lines(
        "",
        log_scale("Seconds to fit and score", xs),
        linear_scale("Mean ROC-AUC", ys),
        [Line(key.detector, xs[[at]], ys[[at]]) for at, key in enumerate(points)],
    )
    what = "Mean ROC-AUC against the mean time of one fit, both over datasets."
    if timings["shared"].fillna("").astype(bool).any():
        what += " Some fits shared work; share_work=false times each on its own."
    what = f"{what} {view.machines}".strip()
    yield Figure(
        "figures/quality_against_time",
        draw_lines,
        Chart([panel], list(points), joined=False),
        " · ".join(filter(None, [view.stamp("contamination"), view.machines])),
        "Quality against time",
        view.caption(what, None, "contamination"),
    )
