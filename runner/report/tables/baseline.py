"""The comparison with a baseline: against every detector, and against the best by dataset."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from runner.analysis.leaderboards import versus
from runner.analysis.matrix import missing_from
from runner.report import conclusions
from runner.report.exhibits import Cell, Section, TableExhibit, starred
from runner.report.tables import means
from runner.report.tables.means import NumberStyle
from runner.report.tables.statistics import with_differences
from runner.report.view import ReportView

_WITH_DIFFERENCES = 2  # metrics in the table against the baseline; its CSV has them for all


def baseline_tables(view: ReportView) -> Iterator[TableExhibit]:
    if (baseline := view.settings.baseline) not in view.names:
        return
    metrics, others = view.headline_metrics, [key for key in view.labels if key != baseline]
    header, rows, duels = ["Detector"], {key: [Cell(view.labels[key])] for key in others}, {}
    for metric in metrics:
        verdict, style = view.analysis.verdict(metric), NumberStyle.of_metric(view, metric)
        duels[metric] = with_differences(view, metric, verdict.against(baseline))
        headings = [view.title(metric), f"Difference ({view.confidence} interval)"]
        header += (headings := headings[: 2 if metric in metrics[:_WITH_DIFFERENCES] else 1])
        marks, cells = means.baseline_marks(view, verdict), {}
        for duel in duels[metric].itertuples():
            counts, mark = f"{duel.wins}/{duel.ties}/{duel.losses}", marks.get(duel.detector_a, "")
            value, ends = style.difference(
                duel.difference, duel.difference_low, duel.difference_high
            )
            cells[duel.detector_a] = [
                Cell(counts, mark=mark, order=duel.wins - duel.losses),
                value._replace(text=f"{value.text} ({ends.text})"),
            ]
        for key, row in rows.items():
            row += cells.get(key, [Cell("n/a")] * 2)[: len(headings)]
    name, widest = view.names[baseline], view.analysis.widest_verdict
    yield TableExhibit(
        path="baseline",
        title=f"Against {name}",
        section=Section.LEADERBOARD,
        description="Each detector against the baseline",
        statement=f"Each detector against {name}: the datasets on which it wins/ties/loses, and "
        f"its mean minus that of {name}{means.in_percent(view, metrics[:_WITH_DIFFERENCES])}.",
        notes=[
            conclusions.interval_method(view, metrics[0]),
            means.baseline_legend(view),
            conclusions.source_means(widest),
            conclusions.power_caveat(view, widest),
        ],
        context=view.context(),
        missing=missing_from(map(view.analysis.matrix, metrics)),
        legend="Datasets that the row's detector won / tied / lost",
        header=header,
        rows=list(rows.values()),
        records=pd.concat(duels, names=["metric"]).reset_index("metric"),
    )


def versus_tables(view: ReportView) -> Iterator[TableExhibit]:
    """Show where the baseline wins: dataset by dataset, against its rival with the best mean."""
    baseline = str(view.settings.baseline)
    for metric in view.headline_metrics if view.settings.baseline else ():
        matrix, style = view.analysis.matrix(metric), NumberStyle.of_metric(view, metric)
        if (rival := matrix.best_rival(baseline)) is None:
            continue
        records = versus(matrix, baseline, rival)
        values = records[["baseline", "rival", "difference"]]
        names = map(starred, records["dataset"].map(view.dataset_names), records["missing_fits"])
        rows = [
            [
                Cell(name),
                *style.with_best([style.number(own), style.number(other)], matrix.lower_is_better),
                style.number(difference, "+"),
            ]
            for name, (own, other, difference) in zip(
                [*names, "Mean"], np.vstack([values, values.mean()]), strict=True
            )
        ]
        title = f"{view.names[baseline]} against {view.names[rival]} in {view.title(metric)}"
        yield TableExhibit(
            path=f"versus_{metric}",
            title=title,
            section=Section.METRIC,
            picked_by=metric,
            description="The baseline against its best rival, dataset by dataset",
            statement=f"{title}{means.in_percent(view, [metric])}, with the largest lead of "
            f"{view.names[baseline]} first. {means.best_sentence(view, 'better of each row')}",
            notes=[conclusions.duel(view, metric, rival)],
            has_stars=True,
            context=view.context(*view.ignored_by(metric)),
            missing=matrix.missing_fits.on(set(records["dataset"])).of([baseline, rival]),
            header=["Dataset", view.labels[baseline], view.labels[rival], "Difference"],
            rows=rows[:-1],
            footer=rows[-1:] if len(records) > 1 else [],
            records=records.assign(rival_detector=rival, **view.scenario_columns()),
        )
