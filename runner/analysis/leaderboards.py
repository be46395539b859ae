"""Means over datasets, side by side: of detectors, and of embedders."""

import pandas as pd

from runner.analysis.matrix import MetricMatrix
from runner.analysis.overview import Analysis, ScenarioSeries
from runner.analysis.scenario import Scenario, ScenarioRows
from runner.analysis.verdict import Verdict
from runner.results.model import Results

MAJORITY = "majority_accuracy"


def leaderboard(analysis: Analysis, scenario: Scenario) -> pd.DataFrame:
    """Order the detectors by the mean of the first headline metric, and then of the next."""
    results = analysis.results
    matrices = {metric: analysis.matrix(metric, scenario) for metric in results.experiment.metrics}
    means = {metric: matrix.overall for metric, matrix in matrices.items()}
    board = pd.DataFrame({"detector": list(results.detectors), **means})
    for metric in sorted(matrices, key=lambda name: chance_column(results, name) != MAJORITY):
        if column := chance_column(results, metric):
            board[column] = matrices[metric].overall_chance
    verdict = analysis.verdict(next(iter(matrices)), scenario)
    board["average_rank"] = board["detector"].map(verdict.average_ranks)
    board["elo"] = board["detector"].map(verdict.ratings)
    for metric, matrix in matrices.items():
        board[f"{metric}_std"] = matrix.overall_std
    counts = analysis.matrix("tp", scenario)
    board["datasets"] = len(counts.datasets)
    board["missing_fits"] = counts.missing.sum(axis=0)
    ascending = [matrix.lower_is_better for matrix in matrices.values()]
    return board.sort_values(list(matrices), ascending=ascending, kind="stable")


def versus(matrix: MetricMatrix, baseline: str, rival: str) -> pd.DataFrame:
    """Compare two detectors on each dataset, with the baseline's largest lead first."""
    pair = matrix.on(set(matrix.compared_datasets)).of([baseline, rival])
    own, other = (pair.of([name]).mean[:, 0] for name in (baseline, rival))
    table = pd.DataFrame({"dataset": pair.datasets, "baseline": own, "rival": other})
    table = table.assign(difference=own - other, missing_fits=pair.missing.sum(axis=1))
    return table.sort_values("difference", ascending=matrix.lower_is_better, kind="stable")


def chance_column(results: Results, metric: str) -> str | None:
    """Name the column of what guessing scores, where the metric has such a level."""
    if (level := results.metrics[metric].chance) is None:
        return None
    return MAJORITY if level == MAJORITY else f"chance_{metric}"


def embedder_board(
    analysis: Analysis, embedders: ScenarioSeries
) -> tuple[pd.DataFrame, dict[str, MetricMatrix]]:
    """Rank every pair of embedder and detector. The board's index is the matrices' column."""
    results, names = analysis.results, ["embedder", "detector"]
    pairs = pd.MultiIndex.from_product([embedders.levels, results.detectors], names=names)
    rows = pd.concat(analysis.scenarios[scenario].rows for scenario in embedders.scenarios)
    rows = rows[rows["dataset"].isin(embedders.datasets)]
    # Each pair competes as a detector does, under its place among the pairs.
    places = pairs.get_indexer(pd.MultiIndex.from_frame(rows[names]))
    keys = [str(place) for place in range(len(pairs))]
    by_pair = ScenarioRows(rows.assign(detector=places.astype(str)), results, keys)

    matrices = {metric: by_pair.matrix(metric) for metric in results.experiment.metrics}
    metric, first = next(iter(matrices.items()))
    board = pairs.to_frame(index=False).assign(
        **{name: matrix.overall for name, matrix in matrices.items()},
        average_rank=pd.Series(keys).map(Verdict(first, results.settings.report).average_ranks),
        missing_fits=first.missing.sum(axis=0),
    )
    return board.sort_values(metric, ascending=first.lower_is_better, kind="stable"), matrices
