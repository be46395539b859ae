"""What the results show beyond their tables: where a method wins, and how many labels it takes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from runner.analysis.effects import jackknife_interval, means_without_each_source
from runner.analysis.leaderboards import versus
from runner.analysis.matrix import DIGITS, source_numbers
from runner.analysis.overview import Analysis, ScenarioSeries
from runner.results.model import Edit

_LOW_ROC_AUC = 0.4


def datasets_by_lead(analysis: Analysis) -> list[str]:
    """Order the datasets from the largest loss of the user's method, or else of the leader.

    The loss is against its rival with the best mean. Datasets without one come in the middle.
    """
    matrix, own = analysis.matrix(analysis.leading_metrics[0]), analysis.leaders[0]
    if (rival := matrix.best_rival(own)) is None:
        return matrix.datasets
    leads = versus(matrix, own, rival).set_index("dataset")["difference"]
    return sorted(matrix.datasets, key=lambda key: matrix.merit(leads.get(key, 0)))


def at_both_ends(items: list[str], count: int) -> list[str]:
    """Take `count` of the items, in turn from the first and from the last."""
    pairs = zip(items, reversed(items), strict=True)
    return list(dict.fromkeys(item for pair in pairs for item in pair))[:count]


class Overtaking(NamedTuple):
    """The detectors with labels that first lead the best one without, and their share of labels."""

    level: str
    detectors: list[str]


class WorthOfLabels(NamedTuple):
    best_without: str
    in_the_mean: Overtaking | None
    significantly: Overtaking | None


def worth_of_labels(
    analysis: Analysis, series: ScenarioSeries, metric: str
) -> WorthOfLabels | None:
    """Return None unless the series has detectors with and without labels."""
    levels, cards = analysis.matrices(metric, series), analysis.results.detectors
    merits = pd.DataFrame([each.merit(each.overall) for each in levels], columns=list(cards))
    merits = merits.dropna(axis="columns", how="all").round(DIGITS)
    informed = [name for name in merits if cards[name].needs_labels]
    if (others := merits.drop(columns=informed).mean()).empty or not informed:
        return None
    best, ahead, surely = others.idxmax(), [], []
    for at, (level, scenario) in enumerate(zip(series.levels, series.scenarios, strict=True)):
        leaders = [name for name in informed if merits.at[at, name] > merits.at[at, best]]
        outcomes = analysis.verdict(metric, scenario).outcomes(best)
        ahead.append(Overtaking(level, leaders))
        surely.append(Overtaking(level, [name for name in leaders if outcomes.get(name, 0) > 0]))
    first = (next((each for each in found if each.detectors), None) for found in (ahead, surely))
    return WorthOfLabels(best, *first)


def far_below_chance(analysis: Analysis) -> pd.DataFrame:
    """Select the headline's rows whose ROC-AUC is low, and two standard errors below chance."""
    rows = analysis.headline_rows.rows
    pairs = rows["n_outliers"] * (rows["n_test"] - rows["n_outliers"])
    standard_error = ((rows["n_test"] + 1) / (12 * pairs)) ** 0.5
    return rows[rows["roc_auc"] < np.minimum(_LOW_ROC_AUC, 0.5 - 2 * standard_error)]


def effect_of_edit(analysis: Analysis, edit: Edit) -> tuple[pd.Series, list[float]]:
    """Return the change on each dataset, and their mean with the ends of its interval."""
    changes = (edit.after - edit.before).round(DIGITS).sort_index()
    source_of, _ = pd.factorize(changes.index.map(source_numbers(analysis.results.datasets)))
    values, alpha = changes.to_numpy()[:, None], analysis.results.settings.report.alpha
    replicates, _ = means_without_each_source(values, source_of)
    return changes, [
        changes.mean(),
        *jackknife_interval(values.mean(axis=0), replicates, alpha)[:, 0],
    ]
