"""The main tables: each scenario's leaderboard, metrics and confusion matrices."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from runner.analysis.leaderboards import chance_column, embedder_board, leaderboard
from runner.analysis.matrix import missing_from
from runner.analysis.scenario import Scenario
from runner.config.axes import axis_of
from runner.file_names import file_names
from runner.report.exhibits import Cell, Section, TableExhibit
from runner.report.phrases import failure_note
from runner.report.tables import means
from runner.report.tables.means import NumberStyle, chance_title
from runner.report.view import ReportView
from runner.wording import counted

_CONFUSION = ("tn", "fp", "fn", "tp")
_GUESSES = {"Chance": "a random ranking", "Majority": "always guessing the larger class"}


def headline_tables(view: ReportView) -> Iterator[TableExhibit]:
    cards = view.results.metrics
    rated = [name for name, card in cards.items() if card.higher_is_better is not None]
    return _scenario_tables(view, view.headline, [*view.headline_metrics, *rated])


def further_scenario_tables(view: ReportView) -> Iterator[TableExhibit]:
    """Repeat the main tables in a folder for each other scenario, where they can differ."""
    costs = ["cost"] if "cost" in view.results.frame else []
    for scenario, rows in view.analysis.scenarios.items():
        if scenario == view.headline or not rows.datasets:
            continue
        metrics = [*view.headline_metrics, *costs]
        if scenario.contamination != view.headline.contamination:
            metrics = list(filter(view.analysis.uses_threshold, metrics))
        folder, varied = folder_of(view, scenario), axis_of(_differences(view, scenario)[0][0])
        description = f"The main tables of further scenarios, by {varied.heading}"
        for table in _scenario_tables(view, scenario, metrics):
            yield replace(table, path=folder + table.path, description=description)


def folder_of(view: ReportView, scenario: Scenario) -> str:
    """Name a scenario's folder after what differs from the headline, as in "outlier_rate_0.1/"."""
    parts = [
        "_".join([columns[0], *(scenario.columns[column] for column in columns)])
        for columns in _differences(view, scenario)
    ]
    return "".join(f"{part}/" for part in file_names(parts).values())


def _differences(view: ReportView, scenario: Scenario) -> list[tuple[str, ...]]:
    """List the columns that differ from the headline's. A study's columns go together."""
    study = view.results.study_columns
    differing = (c for c, level in scenario.columns.items() if level != view.headline.columns[c])
    return list(dict.fromkeys(study if column in study else (column,) for column in differing))


def _scenario_tables(
    view: ReportView, scenario: Scenario, metrics: list[str]
) -> Iterator[TableExhibit]:
    yield summary_table(view, scenario)
    yield from (_metric_table(view, metric, scenario) for metric in dict.fromkeys(metrics))
    yield _confusion_table(view, scenario)


def summary_table(view: ReportView, scenario: Scenario) -> TableExhibit:
    board, metrics = leaderboard(view.analysis, scenario), view.headline_metrics
    matrices = {metric: view.analysis.matrix(metric, scenario) for metric in metrics}
    columns = [means.overall_with_marks(view, metric, scenario) for metric in metrics]
    chances = [
        Cell("") if np.isnan(chance) else NumberStyle.of_metric(view, metric).number(chance)
        for metric in metrics
        for chance in [matrices[metric].overall_chance]
    ]
    guesses = [title for title in _GUESSES if title in (chance_title(view, m) for m in metrics)]
    headings = [*map(view.title, metrics)]
    notes = [f"{title}: {_GUESSES[title]}." for title in guesses]
    if means.has_spread(columns):
        notes.append("The deviation is no interval, and does not show whether two means differ.")
    verdict = view.analysis.verdict(metrics[0], scenario)
    if verdict.datasets > 1 and len(verdict.detectors) > 1:
        in_order = board.sort_index()
        columns.append(NumberStyle.of_ranks(view).lowest_first(in_order["average_rank"]))
        elo = NumberStyle(0, second_best=view.options.second_best)
        columns.append(elo.with_best(list(map(elo.number, in_order["elo"]))))
        chances += [Cell("")] * 2
        notes.append(f"Rank (the average; 1 is best) and Elo are by {headings[0]}.")
        headings += ["Rank", "Elo"]
    datasets = counted(len(view.analysis.scenarios[scenario].datasets), "dataset")
    return TableExhibit(
        path="summary",
        title="Summary",
        section=Section.SCENARIO,
        description="The leaderboard above",
        statement=f"Each metric's mean over {datasets}{means.in_percent(view, metrics)}"
        f"{means.spread_phrase(view, columns)}. {means.best_sentence(view)}",
        notes=[*notes, means.baseline_legend(view)],
        context=view.context(scenario=scenario),
        missing=missing_from(matrices.values()),
        header=["Detector", *headings],
        rows=[
            [Cell(view.labels[detector]), *(column[at] for column in columns)]
            for at, detector in board["detector"].items()
        ],
        footer=[[Cell(" / ".join(guesses).capitalize()), *chances]] if guesses else [],
        records=board.drop(columns="elo").assign(
            **{metric: means.recorded_overall(matrix) for metric, matrix in matrices.items()},
            **view.scenario_columns(scenario=scenario),
            elo=board["elo"],
        ),
    )


def _metric_table(view: ReportView, metric: str, scenario: Scenario) -> TableExhibit:
    matrix, style = view.analysis.matrix(metric, scenario), NumberStyle.of_metric(view, metric)
    names, header = matrix.detectors, ["Dataset", *view.labels.values()]
    rows = [
        [Cell(view.dataset_names[key]), *values]
        for key, values in zip(matrix.datasets, style.dataset_rows(matrix), strict=True)
    ]
    footer = [[Cell("Mean"), *means.overall_with_marks(view, metric, scenario)]]
    if view.options.rank_row:
        ranks = view.analysis.verdict(metric, scenario).average_ranks
        cells = NumberStyle.of_ranks(view).lowest_first(ranks.get(key, np.nan) for key in names)
        footer.append([Cell("Average rank"), *cells])
    if title := chance_title(view, metric):
        header.append(title)
        levels = map(style.number, [*matrix.chance, matrix.overall_chance])
        for row in (*rows, *footer):
            row.append(next(levels, Cell("")))  # guessing has no rank

    chance = chance_column(view.results, metric)
    lacking = pd.DataFrame(matrix.missing, columns=names).loc[:, matrix.missing.any(axis=0)]
    records = [
        pd.DataFrame({"dataset": matrix.datasets}),
        means.recorded(matrix.mean).set_axis(names, axis="columns"),
        *([pd.DataFrame({chance: matrix.chance})] if chance else []),
        pd.DataFrame(matrix.std, columns=names).add_suffix("_std"),
        lacking.add_suffix("_missing_fits"),
        pd.DataFrame(view.scenario_columns(scenario=scenario), index=lacking.index),
    ]

    what = f"{view.title_with_unit(metric)} on each dataset"
    if means.has_spread(rows):
        what += f": mean ± standard deviation over {view.runs}"
    elif matrix.runs.shape[2] > 1:
        what += f": mean over {view.runs}"
    best = "lowest" if matrix.lower_is_better else "best"
    meaning = view.results.metrics[metric].meaning
    notes = [f"{view.title(metric)}: {meaning}."] if meaning else []
    if matrix.undefined.any():
        notes.append("n/a: undefined, as for 0/1 flags, one class, or scores that were not saved.")
    return TableExhibit(
        path=metric,
        title=view.title(metric),
        section=Section.SCENARIO,
        description="Datasets by detectors; likewise for every other metric",
        statement=f"{what}. {means.best_sentence(view, f'{best} of each row')}",
        notes=[*notes, means.baseline_legend(view)],
        context=view.context(*view.ignored_by(metric), scenario=scenario),
        missing=matrix.missing_fits,
        header=header,
        rows=rows,
        footer=footer if len(rows) > 1 else [],
        records=pd.concat(records, axis="columns"),
    )


def _confusion_table(view: ReportView, scenario: Scenario) -> TableExhibit:
    counts = {name: view.analysis.matrix(name, scenario) for name in _CONFUSION}
    matrix = counts["tp"]
    matrices = np.stack([count.mean for count in counts.values()], axis=-1).round(1).tolist()

    def cell(row: int, column: int) -> Cell:
        failed, skipped = matrix.failed[row, column], matrix.skipped[row, column]
        if np.isnan(matrix.mean[row, column]):
            return Cell("failed" if failed else "declined")
        text = "[[{:.12g}, {:.12g}], [{:.12g}, {:.12g}]]".format(*matrices[row][column])
        return Cell(text, note=failure_note(failed, skipped), order=matrix.mean[row, column])

    index = pd.MultiIndex.from_product([matrix.datasets, matrix.detectors])
    records = index.to_frame(index=False, name=["dataset", "detector"])
    why_absent = pd.Series(np.where(matrix.failed.ravel() > 0, "failed", "skipped"))
    for name, count in counts.items():
        values = pd.Series(count.mean.ravel())
        records[name] = values.astype(object).fillna(why_absent) if values.hasnans else values
    return TableExhibit(
        path="confusion",
        title="Confusion matrices",
        section=Section.SCENARIO,
        description="Confusion matrices",
        statement="Confusion matrices as [[TN, FP], [FN, TP]], in rows, averaged over the "
        f"{view.runs} that gave a result.",
        notes=["FN counts the missed outliers, and FP the false alarms."],
        context=view.context(scenario=scenario),
        missing=matrix.missing_fits,
        has_stand_ins=False,
        left_out_of="matrices",
        header=["Dataset", *view.labels.values()],
        rows=[
            [Cell(view.dataset_names[key]), *(cell(row, at) for at in range(len(view.labels)))]
            for row, key in enumerate(matrix.datasets)
        ],
        records=records.assign(
            missing_fits=matrix.missing.ravel(), **view.scenario_columns(scenario=scenario)
        ),
    )


def embedder_tables(view: ReportView) -> Iterator[TableExhibit]:
    """Rank every pair of embedder and detector, if the run compares embedders."""
    if len((embedders := view.analysis.series("embedder")).scenarios) < 2:
        return
    board, matrices = embedder_board(view.analysis, embedders)
    columns = [NumberStyle.of_metric(view, m).overall_cells(each) for m, each in matrices.items()]
    columns.append(NumberStyle.of_ranks(view).lowest_first(board["average_rank"].sort_index()))
    datasets, metrics = counted(len(embedders.datasets), "dataset"), view.headline_metrics
    yield TableExhibit(
        path="embedders",
        title="Embedders and detectors",
        section=Section.EMBEDDERS,
        description="Every pair of embedder and detector",
        statement=f"Each pair of embedder and detector: mean over {datasets}"
        f"{means.in_percent(view, metrics)}{means.spread_phrase(view, columns)}. "
        f"{means.best_sentence(view)}",
        notes=[f"Rank: the average among all pairs, by {view.title(metrics[0])}."],
        context=view.context("embedder"),
        missing=missing_from(matrices.values()),
        header=["Embedder", "Detector", *map(view.title, matrices), "Rank"],
        rows=[
            [Cell(embedder), Cell(view.labels[detector]), *(column[at] for column in columns)]
            for at, embedder, detector in board[["embedder", "detector"]].itertuples()
        ],
        records=board.assign(**view.scenario_columns("embedder")),
        text_columns=2,
    )
