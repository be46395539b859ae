"""Parameter grids: which of their points count for a detector, and how each point does."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from runner.analysis.matrix import MetricMatrix, source_numbers
from runner.analysis.scenario import ScenarioRows
from runner.analysis.verdict import ranks_within_datasets
from runner.config.experiment import ExperimentSettings
from runner.config.tuning import TUNINGS, Tuning, ranks_on_other_half
from runner.data.profile import DatasetProfile
from runner.errors import UserError
from runner.execution.store import key_of
from runner.results.model import Results, TuningBasis
from runner.wording import parameter_text


def case_columns(results: Results) -> list[str]:
    """List the columns that name one detector on one split, for which a point is chosen."""
    return ["dataset", "detector", *results.split_columns[1:]]


def chooses_points(results: Results) -> bool:
    return results.experiment.tuning_mode.chooses and bool(results.tuned_detectors)


def check_enough_sources(
    experiment: ExperimentSettings, datasets: Mapping[str, DatasetProfile]
) -> None:
    if _has_enough_sources(experiment.tuning_mode, datasets):
        return
    held = "only one dataset" if len(datasets) == 1 else "only datasets of one source"
    raise UserError(
        f"tuning={experiment.tuning} chooses each dataset's settings on datasets of other sources, "
        f"and this run has {held}. Use more datasets, or tuning=mean. A new run can also use "
        "tuning=validation, which reads some of each dataset's labels."
    )


def _has_enough_sources(tuning: Tuning, datasets: Mapping[str, DatasetProfile]) -> bool:
    return len(set(source_numbers(datasets).values())) >= tuning.fewest_sources


def choices(results: Results, frame: pd.DataFrame, tuning: Tuning) -> pd.DataFrame:
    """Return the chosen `params` of each tuned detector, on each split that allows a choice."""
    case, metric = case_columns(results), results.experiment.tuning_metric
    if not (tuning.chooses and results.tuned_detectors and tuning.criterion(metric) in frame):
        return frame.iloc[:0][[*case, "params"]]
    higher_is_better = bool(results.metrics[metric].higher_is_better)
    rows = _tuned_rows(results, frame)
    return tuning.choose(rows, case, metric, higher_is_better=higher_is_better)[[*case, "params"]]


def _tuned_rows(results: Results, frame: pd.DataFrame) -> pd.DataFrame:
    rows = frame[frame["detector"].isin(results.tuned_detectors)]
    return rows.assign(half=rows["dataset"].isin(first_half(results.datasets)))


def first_half(datasets: Mapping[str, DatasetProfile]) -> set[str]:
    """Return the datasets of half of the sources, which a hash of their names decides."""
    numbers = source_numbers(datasets)
    hashes = {numbers[name]: key_of(each.source or name) for name, each in datasets.items()}
    chosen = set(sorted(hashes, key=hashes.__getitem__)[: len(hashes) // 2])
    return {name for name in datasets if numbers[name] in chosen}


def with_settled_choices(results: Results) -> Results:
    """Record what `other_datasets` chooses by in every metric, so that narrowing changes none."""
    can_choose = _has_enough_sources(TUNINGS["other_datasets"], results.datasets)
    if results.tuning_basis or not (results.tuned_detectors and can_choose):
        return results
    directions = {
        name: bool(card.higher_is_better)
        for name, card in results.metrics.items()
        if not card.uses_threshold
    }
    case, frame = case_columns(results), results.frame
    ranks = ranks_on_other_half(_tuned_rows(results, frame), case, directions)
    splits = sorted(set(zip(frame["dataset"], frame["seed"], strict=True)))
    return replace(
        results,
        frame=frame.merge(ranks, on=[*case, "params"], how="left"),
        tuning_basis=TuningBasis(len(results.datasets), frame["seed"].nunique(), key_of(splits)),
    )


def matrices_by_tuning(results: Results, rows: pd.DataFrame) -> dict[str, MetricMatrix]:
    """Return the tuning metric at the `default`, and under each tuning that the run allows.

    `rows` are one scenario's, with stand-ins.
    """
    is_default = rows["params"] == rows["detector"].map(results.default_points)
    counted = {"default": rows[is_default | ~rows["detector"].isin(results.tuned_detectors)]}
    metric, measured = results.experiment.tuning_metric, results.frame.loc[rows.index]
    for name, tuning in TUNINGS.items():
        has_guidance = results.is_settled or _has_enough_sources(tuning, results.datasets)
        if tuning.criterion(metric) in rows and has_guidance:
            counted[name] = counted_rows(results, rows, choices(results, measured, tuning))
    return {name: ScenarioRows(each, results).matrix(metric) for name, each in counted.items()}


def counted_rows(results: Results, frame: pd.DataFrame, chosen: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows that tables average: those chosen, and a whole grid where none was."""
    case = case_columns(results)
    if chosen.empty:
        return frame
    params = frame[case].merge(chosen, on=case, how="left")["params"].set_axis(frame.index)
    return frame[params.isna() | (params == frame["params"])]


def shares_chosen(results: Results, rows: pd.DataFrame, chosen: pd.DataFrame) -> pd.Series:
    """Give, by detector and point, the share of the `rows` that chose it, largest first."""
    rows = rows.merge(chosen, on=[*case_columns(results), "params"])
    points = rows[["detector", "params"]].drop_duplicates()
    grids = (results.detectors[detector].grid for detector in points["detector"])
    rows = rows.merge(points.assign(point=list(map(_point_name, points["params"], grids))))
    return rows.groupby("detector")["point"].value_counts(normalize=True)


def point_matrix(
    results: Results, rows: pd.DataFrame, detector: str, parameters: Sequence[str]
) -> MetricMatrix:
    """Return the tuning metric with the detector's grid points as columns, in the grid's order.

    Given `parameters`, points that agree on those count as one, by their mean.
    """
    card = results.detectors[detector]
    grid = {name: card.grid[name] for name in parameters or card.grid}
    rows = rows[rows["detector"] == detector]

    def place(params: str) -> list[int]:
        values = _varied_values(params, grid).items()
        return [grid[name].index(value) if value in grid[name] else 0 for name, value in values]

    names = {each: _point_name(each, grid) for each in sorted(rows["params"].unique(), key=place)}
    by_point = rows.assign(detector=rows["params"].map(names))
    order = list(dict.fromkeys(names.values()))
    return ScenarioRows(by_point, results, order).matrix(results.experiment.tuning_metric)


def best_point(results: Results, rows: pd.DataFrame, detector: str) -> str:
    """Return the `params` with the best average rank over all the datasets of these rows."""
    rows = rows[rows["detector"] == detector]
    points = list(rows["params"].unique())
    by_point = ScenarioRows(rows.assign(detector=rows["params"]), results, points)
    ranked, merit, _ = by_point.matrix(results.experiment.tuning_metric).contest()
    if not merit.size:
        return str(points[0])
    return ranked[int(ranks_within_datasets(merit).mean(axis=0).argmin())]


def _point_name(params: str, grid: dict[str, list[object]]) -> str:
    values = _varied_values(params, grid).items()
    return ", ".join(f"{name}={parameter_text(value)}" for name, value in values)


def _varied_values(params: str, grid: dict[str, list[object]]) -> dict[str, object]:
    values = json.loads(params)
    return {name: values.get(name) for name, tried in grid.items() if len(tried) > 1}
