"""How a parameter grid comes to count as one detector."""

import json

import pandas as pd

from runner.results.contents import Results


def tuned_detectors(results: Results) -> list[str]:
    return [key for key, card in results.detectors.items() if len(card.combinations()) > 1]


def case_columns(results: Results) -> list[str]:
    """The columns that name one detector on one split: a choice is made for each."""
    return ["dataset", "detector", *results.split_columns[1:]]


def criterion(results: Results) -> str | None:
    """The column that a choice goes by; None where grids are averaged."""
    settings = results.experiment
    if settings.tuning == "mean" or not tuned_detectors(results):
        return None
    return "validation_score" if settings.tuning == "validation" else settings.tuning_metric


def choices(results: Results) -> pd.DataFrame:
    """The best `params` of each case that has a score to choose by. The first of equals wins."""
    frame, case, column = results.frame, case_columns(results), criterion(results)
    if column is None or column not in frame:
        return frame.iloc[:0][[*case, "params"]]
    tuned = frame["detector"].isin(tuned_detectors(results))
    scored = frame.loc[tuned & frame[column].notna(), [*case, "params", column]]
    scored = scored.reset_index(drop=True)
    values = scored.groupby(case, dropna=False, sort=False)[column]
    higher_is_better = results.metrics[results.experiment.tuning_metric].higher_is_better
    return scored.loc[values.idxmax() if higher_is_better else values.idxmin()]


def counted_rows(results: Results, frame: pd.DataFrame, chosen: pd.DataFrame) -> pd.DataFrame:
    """The rows that tables average: those chosen, and a whole grid where none was."""
    case = case_columns(results)
    if chosen.empty:
        return frame
    params = frame[case].merge(chosen, on=case, how="left")["params"].set_axis(frame.index)
    return frame[params.isna() | (params == frame["params"])]


def grid_values(params: str, grid: dict[str, list[object]]) -> dict[str, str]:
    """The values, as text, that `params` gives to the parameters which a grid varies."""
    values = json.loads(params)
    return {name: str(values.get(name)) for name, tried in grid.items() if len(tried) > 1}
