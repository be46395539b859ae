"""The leaderboard: detectors by the headline metrics."""

import numpy as np
import pandas as pd

from runner.analysis.scenario import Scenario
from runner.report.table import Cell, Table
from runner.report.tables import means
from runner.report.tables.means import NumberStyle, chance_column, chance_title
from runner.report.view import ReportView
from runner.wording import counted


def leaderboard(view: ReportView, scenario: Scenario) -> pd.DataFrame:
    """Best first, by the mean of the first headline metric, and then of the next."""
    analysis = view.analysis
    matrices = {metric: analysis.matrix(metric, scenario) for metric in view.headline_metrics}
    board = pd.DataFrame({"detector": list(view.names)})
    for metric, matrix in matrices.items():
        board[metric] = matrix.overall
    with_chance = [m for m in matrices if view.results.metrics[m].chance is not None]
    majority_first = sorted(with_chance, key=lambda m: chance_title(view, m) != "Majority")
    for metric in majority_first:
        board[chance_column(view, metric)] = analysis.chance(metric, scenario)
    ranks = analysis.verdict(view.headline_metrics[0], scenario).average_ranks
    board["average_rank"] = board["detector"].map(ranks)
    for metric, matrix in matrices.items():
        board[f"{metric}_std"] = matrix.overall_std
    counts = analysis.matrix("tp", scenario)
    board["datasets"] = len(counts.datasets)
    board["missing_fits"] = counts.missing.sum(axis=0)
    ascending = [matrix.lower_is_better for matrix in matrices.values()]
    return board.sort_values(list(matrices), ascending=ascending, kind="stable")


def summary_table(view: ReportView, scenario: Scenario, folder: str = "") -> Table:
    analysis = view.analysis
    board = leaderboard(view, scenario)
    records = board.assign(**view.scenario_columns(scenario))
    columns, chances, matrices = [], [], []
    for metric in view.headline_metrics:
        matrix, style = analysis.matrix(metric, scenario), NumberStyle.of_metric(view, metric)
        matrices.append(matrix)
        column = style.overall_cells(matrix)
        if view.settings.baseline:
            verdict = analysis.verdict(metric, scenario)
            column = means.with_baseline_marks(column, matrix.detectors, verdict)
        columns.append(column)
        records[metric] = means.recorded_overall(matrix)
        chance = analysis.chance(metric, scenario)
        chances.append(Cell("") if np.isnan(chance) else style.number(chance))

    datasets = counted(len(analysis.scenarios[scenario].datasets), "dataset")
    what = (
        f"Each metric's mean over {datasets}{means.in_percent(view, view.headline_metrics)}"
        f"{means.spread_phrase(view, columns)}. {means.best_sentence(view, 'best of each column')}"
    )
    guesses = _guesses(view)
    caption = view.table_caption(
        what,
        *(f"{title}: {meaning}." for title, meaning in guesses.items()),
        means.legend(matrices, same_fits=True),
        means.baseline_legend(view),
        scenario=scenario,
    )
    return Table(
        path=f"{folder}summary",
        title="Summary",
        caption=caption,
        typesetting=view.typesetting,
        header=["Detector", *map(view.title, view.headline_metrics)],
        rows=[
            [Cell(view.labels[detector]), *(column[at] for column in columns)]
            for at, detector in board["detector"].items()
        ],
        footer=[[Cell(" / ".join(guesses).capitalize()), *chances]] if guesses else [],
        records=records,
    )


def _guesses(view: ReportView) -> dict[str, str]:
    """The kinds of guessing in the summary's last row, and what each means."""
    cards = view.results.metrics
    titles = {chance_title(view, m) for m in view.headline_metrics if cards[m].chance is not None}
    meanings = {"Chance": "a random ranking", "Majority": "always guessing the larger class"}
    return {title: meanings[title] for title in meanings if title in titles and view.options.chance}
