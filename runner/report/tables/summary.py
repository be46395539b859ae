"""The leaderboard: detectors by the headline metrics."""

import numpy as np
import pandas as pd

from runner.analysis.scenario import Scenario
from runner.report.table import Cell, Table
from runner.report.tables import means
from runner.report.view import ReportView
from runner.wording import counted


def chance_column(view: ReportView, metric: str) -> str:
    is_majority = view.results.metrics[metric].chance == "majority_accuracy"
    return "majority_accuracy" if is_majority else f"chance_{metric}"


def chance_title(view: ReportView, metric: str) -> str:
    return "Majority" if chance_column(view, metric) == "majority_accuracy" else "Chance"


def leaderboard(view: ReportView, scenario: Scenario) -> pd.DataFrame:
    """Best first, by the mean of the first headline metric, and then of the next."""
    analysis = view.analysis
    matrices = {metric: analysis.matrix(metric, scenario) for metric in view.headline_metrics}
    board = pd.DataFrame({"detector": list(view.names)})
    for metric, matrix in matrices.items():
        board[metric] = matrix.overall
    with_chance = [m for m in matrices if view.results.metrics[m].chance is not None]
    for metric in sorted(with_chance, key=lambda metric: chance_title(view, metric) == "Chance"):
        board[chance_column(view, metric)] = analysis.chance(metric, scenario)
    ranks = analysis.verdict(view.headline_metrics[0], scenario).average_ranks
    board["average_rank"] = board["detector"].map(ranks)
    for metric, matrix in matrices.items():
        board[f"{metric}_std"] = matrix.overall_std
    counts = analysis.matrix("tp", scenario)
    board["datasets"] = len(counts.datasets)
    board["missing_fits"] = counts.missing.sum(axis=0)
    worst_last = [m.overall if m.lower_is_better else -m.overall for m in matrices.values()]
    return board.iloc[np.lexsort(worst_last[::-1])]


def summary_table(view: ReportView, scenario: Scenario, folder: str = "") -> Table:
    analysis = view.analysis
    board = leaderboard(view, scenario)
    records = board.assign(**view.scenario_columns(scenario))
    columns, chances, matrices = [], [], []
    for metric in view.headline_metrics:
        matrix, decimals = analysis.matrix(metric, scenario), view.decimals(metric)
        matrices.append(matrix)
        column = means.overall_cells(matrix, decimals)
        if view.settings.baseline:
            verdict = analysis.verdict(metric, scenario)
            column = means.with_baseline_marks(column, matrix.detectors, verdict)
        columns.append(column)
        records[metric] = means.recorded_overall(matrix)
        chance = analysis.chance(metric, scenario)
        chances.append(Cell("") if np.isnan(chance) else means.number(chance, decimals))

    datasets = counted(len(analysis.scenarios[scenario].datasets), "dataset")
    spread = f" ± its standard deviation between {view.runs}" if means.has_spread(columns) else ""
    what = (
        f"Mean over {datasets}{spread}; the best is bold. The last row is a random ranking, and "
        f"for accuracy, always guessing the larger class."
        f"{means.legend(matrices, same_fits=True)}{means.baseline_legend(view)}"
    )
    return Table(
        path=f"{folder}summary",
        title="Summary",
        caption=view.caption(what, scenario),
        header=["Detector", *map(view.title, view.headline_metrics)],
        rows=[
            [Cell(view.labels[detector]), *(column[at] for column in columns)]
            for at, detector in board["detector"].items()
        ],
        footer=[[Cell("Chance / majority"), *chances]],
        records=records,
    )
