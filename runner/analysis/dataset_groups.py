"""Groups of a run's datasets, within which a lead may hold or not. Each is named for a table."""

from collections.abc import Mapping

import pandas as pd

from runner.analysis.overview import Analysis
from runner.results.joining import narrowed
from runner.results.model import Results

NO_OVERLAP = "no overlap"
SOLVED = 0.95  # the ROC-AUC
_MAX_Z = "runner.detectors.methods.max_z.MaxZ"
_SMALLEST_GROUP = 4  # datasets

Groups = dict[str, list[str]]  # empty where one would be too small


def groups_by_overlap(analysis: Analysis) -> Groups:
    """Part the datasets by whether any of their scored rows also occur in training."""
    return _two_groups(pd.Series(analysis.train_overlaps, dtype=float) > 0, NO_OVERLAP, "overlap")


def groups_by_difficulty(results: Results) -> Groups:
    """Part the datasets by whether the card `max_z` solves them, if it ran."""
    if not (rules := [name for name, card in results.detectors.items() if card.target == _MAX_Z]):
        return {}
    matrix = Analysis(narrowed(results, "detector", rules[:1])).matrix("roc_auc")
    areas = pd.Series(matrix.mean[:, 0], matrix.datasets).dropna()
    return _two_groups(areas >= SOLVED, "unsolved", "solved")


def _two_groups(is_second: pd.Series, first: str, second: str) -> Groups:
    groups = {first: list(is_second.index[~is_second]), second: list(is_second.index[is_second])}
    return groups if min(map(len, groups.values())) >= _SMALLEST_GROUP else {}


def groups_by_value(values: Mapping[str, float], digits: str) -> Groups:
    """Split datasets into thirds by a value, or else halves. Equal values stay together.

    Each group is named by its range of values, in the format `digits`.
    """
    series = pd.Series(values)
    for count in (3, 2):
        if len(series) < count * _SMALLEST_GROUP:
            continue
        quantiles = (series.rank() - 0.5) / len(series)
        groups = {}
        for _, group in series.groupby((quantiles * count).astype(int)):
            ends = dict.fromkeys(format(end, digits) for end in (group.min(), group.max()))
            groups["–".join(ends)] = list(group.index)
        if len(groups) == count and min(map(len, groups.values())) >= _SMALLEST_GROUP:
            return groups
    return {}
