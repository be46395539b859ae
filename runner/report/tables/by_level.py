"""Tables of detectors by the levels of one thing: what a run varies, or a trait of its datasets."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import pandas as pd

from runner.analysis.dataset_groups import (
    SOLVED,
    Groups,
    groups_by_difficulty,
    groups_by_overlap,
    groups_by_value,
)
from runner.analysis.leaderboards import chance_column
from runner.analysis.matrix import MetricMatrix, missing_from
from runner.analysis.overview import ScenarioSeries
from runner.config.axes import AXES, axis_of
from runner.file_names import file_names
from runner.report.disclosures import label_counts
from runner.report.exhibits import Cell, Section, TableExhibit
from runner.report.phrases import spoken
from runner.report.tables import means
from runner.report.tables.means import NumberStyle
from runner.report.view import ReportView
from runner.studies import Finding
from runner.wording import counted

# What datasets are grouped by: the tables' folder, the profile's field, its name, and its format.
_TRAITS = (
    ("size", "rows", "number of rows", ","),
    ("width", "features", "number of features", ","),
    ("outlier_share", "outlier_share", "share of outliers", ".1%"),
)


def level_tables(view: ReportView) -> Iterator[TableExhibit]:
    at_thresholds = [
        metric
        for metric in dict.fromkeys(["precision", "recall", *view.analysis.metrics, "cost"])
        if metric in view.results.metrics and view.analysis.uses_threshold(metric)
    ]
    varied = {column: view.analysis.series(column) for column in AXES}
    for name, series in [*varied.items(), *view.analysis.study_series(Finding.QUALITY).items()]:
        if len(series.scenarios) > 1:
            metrics = at_thresholds if series.column == "contamination" else view.analysis.metrics
            yield from (_means_by_level(view, name, series, metric) for metric in metrics)


def study_tables(view: ReportView, metrics: Iterable[str] = ()) -> Iterator[TableExhibit]:
    """Show each series of a study: the ranks at its levels, or the changes from the first."""
    for metric in metrics or view.analysis.leading_metrics:
        for kind, table in ((Finding.QUALITY, _ranks_by_level), (Finding.CHANGE, _changes)):
            for name, series in view.analysis.study_series(kind).items():
                yield table(view, name, series, metric)


def dataset_group_tables(view: ReportView) -> Iterator[TableExhibit]:
    """Show the leading metrics by the datasets' size, width, outliers, overlap and difficulty."""
    if view.results.study:  # it fits data that it derives, of other sizes and shares
        return
    for name, words, groups, meaning in _dataset_groups(view):
        sizes = {f"{group}_datasets": len(keys) for group, keys in groups.items()}
        for metric in view.analysis.leading_metrics if groups else ():
            levels = {each: view.analysis.matrix(metric).on(keys) for each, keys in groups.items()}
            table = _means_table(view, metric, levels, name, words, "each group of datasets")
            yield replace(
                table,
                notes=[meaning, "The groups hold different datasets, so compare within a column."],
                footer=[*table.footer, [Cell("Datasets"), *map(means.whole, sizes.values())]],
                records=table.records.assign(**sizes, **view.analysis.scenario_columns()),
            )


def _dataset_groups(view: ReportView) -> Iterator[tuple[str, str, Groups, str]]:
    """Yield each trait's folder, its name, its groups, and what their names mean."""
    profiles = {key: view.results.datasets[key] for key in view.analysis.headline_rows.datasets}
    for name, field, words, digits in _TRAITS:
        if name != "outlier_share" or view.analysis.headline.columns["outlier_rate"] == "native":
            values = {key: getattr(profile, field) for key, profile in profiles.items()}
            yield name, words, groups_by_value(values, digits), ""
    overlap = "Overlap: some scored rows also occur in training."
    yield "overlap", "overlap with training", groups_by_overlap(view.analysis), overlap
    solved = f"Solved: a row's largest absolute z-score alone reaches a ROC-AUC of {SOLVED}."
    yield "difficulty", "difficulty", groups_by_difficulty(view.analysis.whole), solved


def _means_table(
    view: ReportView,
    metric: str,
    levels: Mapping[str, MetricMatrix],
    name: str,
    heading: str,
    datasets: str,
) -> TableExhibit:
    """Tabulate each detector's mean over `datasets` at each level of `name`, above chance."""
    style = NumberStyle.of_metric(view.names, metric)
    columns = [style.overall_cells(matrix) for matrix in levels.values()]
    chances = {level: matrix.overall_chance for level, matrix in levels.items()}
    records, title = _records(view, levels), means.chance_title(view, metric)
    if column := chance_column(view.results, metric):
        records = records.assign(**{f"{level}_{column}": each for level, each in chances.items()})
    return TableExhibit(
        path=f"by_{file_names([name])[name]}/{metric}",
        title=f"{view.names.title(metric)} by {heading}",
        section=Section.KINDS_OF_DATASET,
        description=f"Detectors by {heading}",
        statement=f"{view.names.title_with_unit(metric)} by {heading}: mean over {datasets}"
        f"{means.spread_phrase(view, columns)}.",
        marks=[means.best_sentence(view.names)],
        context=view.captions.context_of(metric),
        missing=missing_from(levels.values()),
        header=["Detector", *levels],
        rows=means.detector_rows(view.names, columns),
        footer=[[Cell(title), *map(style.number, chances.values())]] if title else [],
        records=records,
    )


def _means_by_level(
    view: ReportView, name: str, series: ScenarioSeries, metric: str
) -> TableExhibit:
    levels = dict(zip(series.levels, view.analysis.matrices(metric, series), strict=True))
    table = _means_table(view, metric, levels, name, axis_of(name).heading, _common(series))
    return replace(
        table,
        section=Section.of_axis(series.column),
        notes=[
            unreached_levels(view, series),
            *view.captions.explained_rules(series),
            label_counts(view.results) if series.column == "labelled" else "",
        ],
        context=_context(view, series, metric),
        header=_header(view, series),
        records=_with_scenario(view, series, table.records),
    )


def _ranks_by_level(
    view: ReportView, name: str, series: ScenarioSeries, metric: str
) -> TableExhibit:
    ranks = view.analysis.ranks_by_level(metric, series)
    columns = [NumberStyle.of_ranks(view.names).column(column) for _, column in ranks.items()]
    title = f"Average rank in {view.names.title(metric)} by {spoken(name)}"
    return TableExhibit(
        path=f"by_{file_names([name])[name]}/ranks_{metric}",
        title=title,
        section=Section.STUDY,
        description=f"Average ranks by {spoken(name)}",
        statement=f"{title}; 1 is best.",
        marks=[means.best_sentence(view.names)],
        context=_context(view, series, metric),
        missing=missing_from(view.analysis.matrix(metric, each) for each in series.scenarios),
        header=_header(view, series),
        rows=means.detector_rows(view.names, columns),
        records=_with_scenario(view, series, ranks.reset_index(names="detector")),
    )


def _changes(view: ReportView, kind: str, series: ScenarioSeries, metric: str) -> TableExhibit:
    style, (first, *further) = NumberStyle.of_metric(view.names, metric), series.levels
    clean = view.analysis.matrices(metric, series)[0]
    changes = view.analysis.changes_from_first(metric, series)[1:]
    columns = [style.overall_cells(clean), *(style.overall_cells(c, sign="+") for c in changes)]
    records = _records(view, {"clean": clean, **dict(zip(further, changes, strict=True))})
    varied = view.results.study_columns[0]
    return TableExhibit(
        path=f"by_{varied}/{file_names([kind])[kind]}_{metric}",
        title=f"Change in {view.names.title_with_unit(metric)} with {spoken(kind)}",
        section=Section.STUDY,
        description=f"The change at each level of {spoken(varied)}",
        statement=f"{view.names.title_with_unit(metric)} at the clean level, and its change at "
        "each "
        f"further level of {spoken(kind)}: mean over {_common(series)}"
        f"{means.spread_phrase(view, columns)}.",
        marks=[means.best_sentence(view.names)],
        notes=[unreached_levels(view, series), chance_caveat(view, metric, [series])],
        context=_context(view, series, metric),
        missing=missing_from(changes),
        header=["Detector", f"Clean ({first})", *further],
        rows=means.detector_rows(view.names, columns),
        records=_with_scenario(view, series, records.rename(columns={"clean_std": f"{first}_std"})),
    )


def chance_caveat(view: ReportView, metric: str, shown: Iterable[ScenarioSeries]) -> str:
    for series in shown:
        levels = [matrix.overall_chance for matrix in view.analysis.matrices(metric, series)]
        if max(levels) - min(levels) > 0.01:
            return f"The chance level of {view.names.title(metric)} changes too."
    return ""


def unreached_levels(view: ReportView, series: ScenarioSeries) -> str:
    """Name the datasets that the series leaves out, each with the first level that it lacks."""
    held = [view.analysis.scenarios[scenario].datasets for scenario in series.scenarios]
    waiting = [key for key in view.names.datasets if any(key in each for each in held)]
    clauses = []
    for level, datasets in zip(series.levels, held, strict=True):
        if lacking := [key for key in waiting if key not in datasets]:
            clauses.append(f"{view.names.of_datasets(lacking, 6)}, which could not run at {level}")
            waiting = [key for key in waiting if key in datasets]
    if not clauses:
        return ""
    shown = counted(len(series.datasets), "dataset")
    return f"Every level shows the same {shown}, without {'; and '.join(clauses)}."


def _common(series: ScenarioSeries) -> str:
    return f"the {counted(len(series.datasets), 'dataset')} run at every level"


def _context(view: ReportView, series: ScenarioSeries, metric: str) -> str:
    return view.captions.context(
        series.column, *view.analysis.ignored_by(metric), scenario=series.scenarios[0]
    )


def _with_scenario(view: ReportView, series: ScenarioSeries, records: pd.DataFrame) -> pd.DataFrame:
    return records.assign(
        **view.analysis.scenario_columns(series.column, scenario=series.scenarios[0])
    )


def _header(view: ReportView, series: ScenarioSeries) -> list[str]:
    if series.column == "contamination":
        return ["Detector", *(view.analysis.rules[level].heading for level in series.levels)]
    return ["Detector", *map(axis_of(series.column).label, series.levels)]


def _records(view: ReportView, levels: Mapping[str, MetricMatrix]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "detector": list(view.names.labels),
            **{level: means.recorded_overall(matrix) for level, matrix in levels.items()},
            **{f"{level}_std": matrix.overall_std for level, matrix in levels.items()},
            "missing_fits": missing_from(levels.values()).counts(view.names.labels),
        }
    )
