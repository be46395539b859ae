"""What kept scores say about every threshold, at fixed points so that seeds can be averaged."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from runner.analysis.overview import Analysis
from runner.arrays import Floats
from runner.metrics.ranking import Ranking

# Finer near zero, where ROC curves climb and where thresholds are set in practice.
FALSE_POSITIVE_RATES = np.linspace(0, 1, 161) ** 2
SHARES_FLAGGED = np.linspace(0, 1, 81)[1:] ** 2
RECALLS = np.linspace(0, 1, 161)
SHARE_METRICS = ("precision", "recall", "f1", "g_mean")
_STOPS = 100


def roc(ranking: Ranking) -> Floats:
    """The true-positive rate at each of `FALSE_POSITIVE_RATES`."""
    false_alarms = FALSE_POSITIVE_RATES * ranking.inliers
    found = np.interp(false_alarms, np.r_[0, ranking.fp], np.r_[0, ranking.tp])
    return np.asarray(found / ranking.outliers)


def precision(ranking: Ranking) -> Floats:
    """The precision at the threshold that first reaches each of `RECALLS`: step-wise."""
    at = np.searchsorted(ranking.tp, np.maximum(RECALLS * ranking.outliers - 1e-9, 0.5))
    return np.asarray(ranking.tp[at] / (ranking.tp[at] + ranking.fp[at]))


def by_share_flagged(ranking: Ranking) -> Floats:
    """`SHARE_METRICS` at each of `SHARES_FLAGGED`. Scores tied at a cut share the credit."""
    flagged = SHARES_FLAGGED * (ranking.outliers + ranking.inliers)
    tp = np.interp(flagged, np.r_[0, ranking.tp + ranking.fp], np.r_[0, ranking.tp])
    recall = tp / ranking.outliers
    specificity = np.maximum(1 - (flagged - tp) / ranking.inliers, 0)
    f1 = 2 * tp / (flagged + ranking.outliers)
    return np.array([tp / flagged, recall, f1, np.sqrt(recall * specificity)])


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """One detector on one dataset: mean curves, and the thresholds of its first fit."""

    roc: Floats
    precision: Floats
    by_share: dict[str, Floats]
    first_fit: dict[str, Any]


def ranked_fits(analysis: Analysis, datasets: list[str]) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """The fits whose scores were kept and give a ROC curve, by dataset and detector."""
    rows = analysis.scenarios[analysis.headline].rows
    rows = rows[rows["dataset"].isin(datasets) & (rows["status"] == "ok") & rows["roc_auc"].notna()]
    rows = rows[rows["fit"].isin(list(analysis.results.scores))]
    columns = ["fit", "params", "seed", "fold", "tp", "fp"]
    for (dataset, detector), fits in rows.groupby(["dataset", "detector"])[columns]:
        yield dataset, detector, fits


def ranking_of(analysis: Analysis, fit: int) -> Ranking:
    scored = analysis.results.scores[int(fit)]
    return Ranking(scored.labels, scored.scores)


def tradeoffs(analysis: Analysis, datasets: list[str]) -> dict[str, dict[str, Tradeoff]]:
    """By dataset, then detector, both in the run's order."""
    found: dict[str, dict[str, Tradeoff]] = {dataset: {} for dataset in datasets}
    for dataset, detector, fits in ranked_fits(analysis, datasets):
        each_fit: list[Any] = []
        for fit in fits["fit"]:  # one at a time, as a ranking is as long as its dataset
            ranking = ranking_of(analysis, fit)
            if not each_fit:
                first_fit = _stops(ranking, fits.iloc[0])
            each_fit.append((roc(ranking), precision(ranking), by_share_flagged(ranking)))
        *curves, by_share = (np.mean(part, axis=0) for part in zip(*each_fit, strict=True))
        shares = dict(zip(SHARE_METRICS, by_share, strict=True))
        found[dataset][detector] = Tradeoff(curves[0], curves[1], shares, first_fit)
    order = analysis.results.detectors
    return {
        dataset: {key: by_detector[key] for key in order if key in by_detector}
        for dataset, by_detector in found.items()
        if by_detector
    }


def _stops(ranking: Ranking, fit: pd.Series) -> dict[str, Any]:
    """Some of a fit's thresholds, from flagging nothing to all. `start` is the one it used."""
    tp, fp = np.r_[0, ranking.tp], np.r_[0, ranking.fp]
    flagged = tp + fp
    wanted = np.r_[
        fit["tp"] + fit["fp"],
        np.linspace(0, 1, _STOPS) ** 2 * flagged[-1],
    ]
    at = np.asarray(np.searchsorted(flagged, wanted))
    # With the corners of the ROC curve, where there are few.
    corners = np.flatnonzero(np.diff(tp)) if ranking.outliers <= _STOPS // 2 else at[:0]
    kept = np.unique(np.r_[at, corners, corners + 1])
    return {
        "tp": tp[kept].tolist(),
        "fp": fp[kept].tolist(),
        "cuts": [f"{cut:.4g}" for cut in np.r_[np.inf, ranking.thresholds][kept]],
        "start": int(np.searchsorted(kept, at[0])),
        "seed": int(fit["seed"]),
        "params": fit["params"],
    }
