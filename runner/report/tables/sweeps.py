"""Tables of detectors by the levels of one thing that a run varies."""

from collections.abc import Iterable, Iterator

import pandas as pd

from runner.analysis.matrix import MetricMatrix
from runner.analysis.overview import Sweep
from runner.analysis.studies import changes_from_first, study_sweeps
from runner.file_names import file_names
from runner.report.phrases import spoken, stand_ins
from runner.report.table import Cell, Table
from runner.report.tables import means
from runner.report.tables.summary import chance_column, chance_title
from runner.report.view import ReportView
from runner.studies import Finding


def sweep_tables(view: ReportView) -> Iterator[Table]:
    at_thresholds = [
        metric
        for metric in dict.fromkeys(["precision", "recall", *view.headline_metrics, "cost"])
        if metric in view.results.metrics and view.analysis.uses_threshold(metric)
    ]
    for column in ("contamination", "outlier_rate", "labelled"):
        if (
            column in view.headline.columns
            and len((sweep := view.analysis.sweep(column)).scenarios) > 1
        ):
            metrics = at_thresholds if column == "contamination" else view.headline_metrics
            yield from (_means_by_level(view, column, sweep, metric) for metric in metrics)
    yield from study_tables(view)


def study_tables(view: ReportView) -> Iterator[Table]:
    for name, sweep in study_sweeps(view.analysis, Finding.QUALITY).items():
        yield from (_ranks_by_level(view, name, sweep, metric) for metric in view.leading_metrics)
        yield from (_means_by_level(view, name, sweep, metric) for metric in view.headline_metrics)
    for name, sweep in study_sweeps(view.analysis, Finding.CHANGE).items():
        yield from (_changes(view, name, sweep, metric) for metric in view.leading_metrics)


def _means_by_level(view: ReportView, name: str, sweep: Sweep, metric: str) -> Table:
    levels = [
        view.analysis.matrix(metric, scenario).on(sweep.datasets) for scenario in sweep.scenarios
    ]
    decimals = view.decimals(metric)
    columns = [means.overall_cells(matrix, decimals) for matrix in levels]
    records = _records(view, sweep, levels)
    footer = []
    if view.results.metrics[metric].chance is not None:
        chances = [view.analysis.chance(metric, at, sweep.datasets) for at in sweep.scenarios]
        title = Cell(chance_title(view, metric))
        footer = [[title, *(means.number(chance, decimals) for chance in chances)]]
        for level, chance in zip(sweep.levels, chances, strict=True):
            records[f"{level}_{chance_column(view, metric)}"] = chance
    heading = f"{view.title(metric)} by {spoken(name)}"
    what = f"{heading}: {_averaged(view, sweep, columns)}. The best of each column is bold."
    what += means.legend(levels)
    if sweep.column == "contamination":
        rules = [view.rules[level] for level in sweep.levels if not view.rules[level].is_level]
        what += "".join(f" {rule.label}: the {rule.description}." for rule in rules)
    return Table(
        path=f"by_{file_names([name])[name]}/{metric}",
        title=heading,
        caption=view.caption(what, sweep.scenarios[0], sweep.column),
        header=_header(view, sweep),
        rows=_rows(view, columns),
        footer=footer,
        records=records.assign(**view.scenario_columns(sweep.scenarios[0], sweep.column)),
    )


def _ranks_by_level(view: ReportView, name: str, sweep: Sweep, metric: str) -> Table:
    ranks = [view.analysis.verdict(metric, scenario).average_ranks for scenario in sweep.scenarios]
    records = pd.DataFrame(dict(zip(sweep.levels, ranks, strict=True)), index=list(view.labels))
    columns = [
        means.with_best([means.number(rank, 2) for rank in column], 2, lower_is_better=True)
        for _, column in records.items()
    ]
    heading = f"Average rank in {view.title(metric)} by {spoken(name)}"
    missing = sum(view.analysis.verdict(metric, each).stand_ins for each in sweep.scenarios)
    what = f"{heading}; 1 is best.{stand_ins(missing)}"
    records = records.reset_index(names="detector")
    return Table(
        path=f"by_{file_names([name])[name]}/ranks_{metric}",
        title=heading,
        caption=view.caption(what, sweep.scenarios[0], sweep.column),
        header=_header(view, sweep),
        rows=_rows(view, columns),
        records=records.assign(**view.scenario_columns(sweep.scenarios[0], sweep.column)),
    )


def _changes(view: ReportView, kind: str, sweep: Sweep, metric: str) -> Table:
    clean, decimals = sweep.scenarios[0], view.decimals(metric)
    levels = changes_from_first(view.analysis, sweep, metric)
    levels[0] = view.analysis.matrix(metric, clean).on(sweep.datasets)
    columns = [means.overall_cells(levels[0], decimals)]
    columns += [means.overall_cells(level, decimals, sign="+") for level in levels[1:]]
    heading = f"Change in {view.title(metric)} with {spoken(kind)}"
    what = (
        f"{view.title(metric)} at the clean level, and its change at each further level of "
        f"{spoken(kind)}: {_averaged(view, sweep, columns)}. The best of each column is bold."
    )
    measured = [view.analysis.matrix(metric, each).on(sweep.datasets) for each in sweep.scenarios]
    what += means.legend(measured) + chance_caveat(view, metric, [sweep])
    records = _records(view, sweep, levels).rename(columns={sweep.levels[0]: "clean"})
    return Table(
        path=f"by_{view.results.study_columns[0]}/{file_names([kind])[kind]}_{metric}",
        title=heading,
        caption=view.caption(what, clean, sweep.column),
        header=["Detector", f"Clean ({sweep.levels[0]})", *sweep.levels[1:]],
        rows=_rows(view, columns),
        records=records.assign(**view.scenario_columns(clean, sweep.column)),
    )


def chance_caveat(view: ReportView, metric: str, sweeps: Iterable[Sweep]) -> str:
    for sweep in sweeps:
        levels = [view.analysis.chance(metric, each, sweep.datasets) for each in sweep.scenarios]
        if max(levels) - min(levels) > 0.01:
            return f" The chance level of {view.title(metric)} changes too."
    return ""


def _averaged(view: ReportView, sweep: Sweep, columns: list[list[Cell]]) -> str:
    spread = f" ± its standard deviation between {view.runs}" if means.has_spread(columns) else ""
    return f"mean over the datasets run at every level ({len(sweep.datasets)}){spread}"


def _header(view: ReportView, sweep: Sweep) -> list[str]:
    if sweep.column == "contamination":
        return ["Detector", *(view.rules[level].heading for level in sweep.levels)]
    return ["Detector", *sweep.levels]


def _rows(view: ReportView, columns: list[list[Cell]]) -> list[list[Cell]]:
    return [list(row) for row in zip(map(Cell, view.labels.values()), *columns, strict=True)]


def _records(view: ReportView, sweep: Sweep, levels: list[MetricMatrix]) -> pd.DataFrame:
    by_level = dict(zip(sweep.levels, levels, strict=True))
    return pd.DataFrame(
        {
            "detector": list(view.labels),
            **{level: means.recorded_overall(matrix) for level, matrix in by_level.items()},
            **{f"{level}_std": matrix.overall_std for level, matrix in by_level.items()},
            "missing_fits": sum(matrix.missing.sum(axis=0) for matrix in levels),
        }
    )
