"""The main tables: each scenario's leaderboard, metrics and confusion matrices."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from runner.analysis.leaderboards import chance_column, embedder_board, leaderboard
from runner.analysis.matrix import missing_from
from runner.analysis.scenario import Scenario
from runner.config.axes import axis_of
from runner.config.catalog import Catalog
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
    return _scenario_tables(view, view.analysis.headline, [*view.analysis.metrics, *rated])


def further_scenario_tables(view: ReportView) -> Iterator[TableExhibit]:
    """Repeat the main tables in a folder for each other scenario, where they can differ."""
    costs = ["cost"] if "cost" in view.results.frame else []
    for scenario, rows in view.analysis.scenarios.items():
        if scenario == view.analysis.headline or not rows.datasets:
            continue
        metrics = [*view.analysis.metrics, *costs]
        only_on_page = [each for each in ("precision", "recall") if each not in metrics]
        metrics += only_on_page
        if scenario.contamination != view.analysis.headline.contamination:
            metrics = list(filter(view.analysis.uses_threshold, metrics))
        folder, varied = folder_of(view, scenario), axis_of(_differences(view, scenario)[0][0])
        description = f"The main tables of further scenarios, by {varied.heading}"
        for table in _scenario_tables(view, scenario, metrics):
            has_files = table.path not in only_on_page
            yield replace(
                table, path=folder + table.path, description=description, has_files=has_files
            )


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
    differing = (
        c for c, level in scenario.columns.items() if level != view.analysis.headline.columns[c]
    )
    return list(dict.fromkeys(study if column in study else (column,) for column in differing))


def _scenario_tables(
    view: ReportView, scenario: Scenario, metrics: list[str]
) -> Iterator[TableExhibit]:
    yield summary_table(view, scenario)
    yield from (_metric_table(view, metric, scenario) for metric in dict.fromkeys(metrics))
    yield _confusion_table(view, scenario)


def summary_table(view: ReportView, scenario: Scenario) -> TableExhibit:
    board, metrics = leaderboard(view.analysis, scenario), view.analysis.metrics
    matrices = {metric: view.analysis.matrix(metric, scenario) for metric in metrics}
    columns = [means.overall_with_marks(view, metric, scenario) for metric in metrics]
    chances = [
        Cell("") if np.isnan(chance) else NumberStyle.of_metric(view.names, metric).number(chance)
        for metric in metrics
        for chance in [matrices[metric].overall_chance]
    ]
    cards, own = view.results.detectors, view.analysis.own_detectors
    are_variants = len(own) == len(cards) or len({card.target for card in cards.values()}) == 1
    is_ablation = bool(view.options.detectors) and are_variants
    titles = () if is_ablation else [chance_title(view, metric) for metric in metrics]
    guesses = [title for title in _GUESSES if title in titles]
    headings = [*map(view.names.title, metrics)]
    notes = [f"{title}: {_GUESSES[title]}." for title in guesses]
    if means.has_spread(columns):
        notes.append("The deviation is no interval, and does not show whether two means differ.")
    verdict = view.analysis.verdict(metrics[0], scenario)
    if verdict.datasets > 1 and len(verdict.detectors) > 1:
        in_order = board.sort_index()
        ratings = {"Rank": NumberStyle.of_ranks(view.names).column(in_order["average_rank"])}
        if not is_ablation:
            ratings["Elo"] = NumberStyle(0, second_best=view.options.second_best).column(
                in_order["elo"]
            )
        notes.append(f"Rank: the average by {headings[0]}; 1 is best.")
        columns += ratings.values()
        chances += [Cell("")] * len(ratings)
        headings += ratings
    rows = {
        key: [
            Cell(view.names.labels[key], bold=key == view.analysis.method),
            *(c[at] for c in columns),
        ]
        for at, key in (board.sort_index() if view.options.detectors else board)["detector"].items()
    }
    datasets = counted(len(view.analysis.scenarios[scenario].datasets), "dataset")
    return TableExhibit(
        path="summary",
        title="Summary",
        section=Section.SCENARIO,
        description="The leaderboard above",
        statement=f"Each metric's mean over {datasets}{means.in_percent(view.names, metrics)}"
        f"{means.spread_phrase(view, columns)}.",
        marks=[means.best_sentence(view.names), means.baseline_legend(view)],
        notes=notes,
        context=view.captions.context(scenario=scenario),
        missing=missing_from(matrices.values()),
        header=["Detector", *headings],
        rows=_by_family(view, rows) if view.options.group_by else list(rows.values()),
        footer=[[Cell(" / ".join(guesses).capitalize()), *chances]] if guesses else [],
        records=board.drop(columns="elo").assign(
            **{metric: means.recorded_overall(matrix) for metric, matrix in matrices.items()},
            **view.analysis.scenario_columns(scenario=scenario),
            elo=board["elo"],
        ),
    )


def _by_family(view: ReportView, rows: dict[str, list[Cell]]) -> list[list[Cell]]:
    """List the rows under the headings of their cards' families, with the user's method last."""
    built_in, families = Catalog().detector_cards(), {}
    for key, card in view.results.detectors.items():
        families[key] = card.family or built_in.get(card.target, {}).get("family") or "other"
    grouped, last = [], families.get(view.analysis.method or "")
    for family in sorted({*families.values()}, key=lambda each: (each == last, each)):
        members = [row for key, row in rows.items() if families[key] == family]
        heading = Cell(family[:1].upper() + family[1:], is_heading=True)
        grouped += [[heading, *[Cell("")] * (len(members[0]) - 1)], *members]
    return grouped


def _metric_table(view: ReportView, metric: str, scenario: Scenario) -> TableExhibit:
    matrix, style = (
        view.analysis.matrix(metric, scenario),
        NumberStyle.of_metric(view.names, metric),
    )
    names, header = matrix.detectors, ["Dataset", *view.names.labels.values()]
    rows = [
        [Cell(view.names.datasets[key]), *values]
        for key, values in zip(matrix.datasets, style.dataset_rows(matrix), strict=True)
    ]
    footer = [[Cell("Mean"), *means.overall_with_marks(view, metric, scenario)]]
    if view.options.rank_row:
        ranks = view.analysis.verdict(metric, scenario).average_ranks
        cells = NumberStyle.of_ranks(view.names).column(ranks.get(key, np.nan) for key in names)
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
        pd.DataFrame(view.analysis.scenario_columns(scenario=scenario), index=lacking.index),
    ]

    what = f"{view.names.title_with_unit(metric)} on each dataset"
    if means.has_spread(rows):
        what += f": mean ± standard deviation over {view.captions.runs}"
    elif matrix.runs.shape[2] > 1:
        what += f": mean over {view.captions.runs}"
    best = "lowest" if matrix.lower_is_better else "best"
    meaning = view.results.metrics[metric].meaning
    notes = [f"{view.names.title(metric)}: {meaning}."] if meaning else []
    if matrix.undefined.any():
        notes.append("n/a: undefined, as for 0/1 flags, one class, or scores that were not saved.")
    return TableExhibit(
        path=metric,
        title=view.names.title(metric),
        section=Section.SCENARIO,
        description="Datasets by detectors; likewise for every other metric",
        statement=f"{what}.",
        marks=[means.best_sentence(view.names, f"{best} of each row"), means.baseline_legend(view)],
        notes=notes,
        context=view.captions.context_of(metric, scenario=scenario),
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
        f"{view.captions.runs} that gave a result.",
        notes=["FN counts the missed outliers, and FP the false alarms."],
        context=view.captions.context(scenario=scenario),
        missing=matrix.missing_fits,
        has_stand_ins=False,
        left_out_of="matrices",
        header=["Dataset", *view.names.labels.values()],
        rows=[
            [
                Cell(view.names.datasets[key]),
                *(cell(row, at) for at in range(len(view.names.labels))),
            ]
            for row, key in enumerate(matrix.datasets)
        ],
        records=records.assign(
            missing_fits=matrix.missing.ravel(), **view.analysis.scenario_columns(scenario=scenario)
        ),
    )


def embedder_tables(view: ReportView) -> Iterator[TableExhibit]:
    """Rank every pair of embedder and detector, if the run compares embedders."""
    if len((embedders := view.analysis.series("embedder")).scenarios) < 2:
        return
    board, matrices = embedder_board(view.analysis, embedders)
    columns = [
        NumberStyle.of_metric(view.names, m).overall_cells(each) for m, each in matrices.items()
    ]
    columns.append(NumberStyle.of_ranks(view.names).column(board["average_rank"].sort_index()))
    datasets, metrics = counted(len(embedders.datasets), "dataset"), view.analysis.metrics
    yield TableExhibit(
        path="embedders",
        title="Embedders and detectors",
        section=Section.EMBEDDERS,
        description="Every pair of embedder and detector",
        statement=f"Each pair of embedder and detector: mean over {datasets}"
        f"{means.in_percent(view.names, metrics)}{means.spread_phrase(view, columns)}.",
        marks=[means.best_sentence(view.names)],
        notes=[f"Rank: the average among all pairs, by {view.names.title(metrics[0])}."],
        context=view.captions.context("embedder"),
        missing=missing_from(matrices.values()),
        header=["Embedder", "Detector", *map(view.names.title, matrices), "Rank"],
        rows=[
            [Cell(embedder), Cell(view.names.labels[detector]), *(column[at] for column in columns)]
            for at, embedder, detector in board[["embedder", "detector"]].itertuples()
        ],
        records=board.assign(**view.analysis.scenario_columns("embedder")),
        text_columns=2,
    )
