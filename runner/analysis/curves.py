"""Curves over all thresholds, from saved scores or curves. Fixed points let seeds be averaged."""

from collections.abc import Callable, Collection, Iterable
from itertools import chain
from math import floor, log10
from typing import NamedTuple

import numpy as np
import pandas as pd

from runner.analysis.overview import Analysis
from runner.arrays import Floats, Indices
from runner.metrics.ranking import Curve, Ranking
from runner.status import Status

# Finer near zero, where ROC curves climb and where thresholds are set in practice.
FALSE_POSITIVE_RATES = np.linspace(0, 1, 161) ** 2
SHARES_FLAGGED = np.linspace(0, 1, 81)[1:] ** 2
RECALLS = np.linspace(0, 1, 161)
SHARE_METRICS = ("precision", "recall", "f1", "g_mean")
_RARE = 0.05
_NOISE = 1e-12  # beside the range of the scores
_STOPS = 100


def roc(curve: Curve) -> Floats:
    """Return the true-positive rate at each of `FALSE_POSITIVE_RATES`."""
    false_alarms = FALSE_POSITIVE_RATES * curve.inliers
    found = np.interp(false_alarms, np.r_[0, curve.fp], np.r_[0, curve.tp])
    return np.asarray(found / curve.outliers)


def precision(curve: Curve) -> Floats:
    """Return the step-wise precision at the first threshold that reaches each of `RECALLS`."""
    at = curve.first_reaching(RECALLS)
    return np.asarray(curve.tp[at] / curve.flagged[at])


def shares_to_flag(outlier_share: float) -> Floats:
    """Choose shares of the rows. For rare outliers, they are evenly spaced on a log axis."""
    if outlier_share >= _RARE:
        return SHARES_FLAGGED
    return np.logspace(floor(log10(outlier_share / 3)), 0, len(SHARES_FLAGGED))


def by_share_flagged(curve: Curve, shares: Floats) -> Floats:
    """Return the `SHARE_METRICS` at each share. Ties at a cut share the credit."""
    flagged = shares * (curve.outliers + curve.inliers)
    tp = np.interp(flagged, np.r_[0, curve.flagged], np.r_[0, curve.tp])
    recall = tp / curve.outliers
    specificity = np.maximum(1 - (flagged - tp) / curve.inliers, 0)
    f1 = 2 * tp / (flagged + curve.outliers)
    return np.array([tp / flagged, recall, f1, np.sqrt(recall * specificity)])


class Stop(NamedTuple):
    """A threshold, and what it flags."""

    tp: int
    fp: int
    threshold: str  # with digits enough that exactly these rows score above it


def _ranked_fits(analysis: Analysis) -> pd.DataFrame:
    """Select the fits that count in the headline scenario, and gave a ranking of both classes."""
    rows = analysis.headline_rows.rows
    return rows[(rows["status"] == Status.OK) & rows["roc_auc"].notna()]


def scored_fits(analysis: Analysis) -> pd.DataFrame:
    """Select the fits that have a ROC curve and saved scores."""
    fits = _ranked_fits(analysis)
    return fits[fits["fit"].isin(list(analysis.results.scores))]


class SavedCurves:
    """The fits whose curves can be averaged, by dataset and then by detector.

    A split counts only if no detector with curves on that dataset lacks the one of that split.
    """

    def __init__(self, analysis: Analysis) -> None:
        self._scores, fits = analysis.results.scores, _ranked_fits(analysis)
        fits = fits.assign(is_kept=fits["fit"].isin(self._scores.with_curves))
        is_saved = fits.groupby("detector")["is_kept"].any()
        self.unsaved = list(is_saved.index[~is_saved])  # the detectors that ran, and have none
        fits = fits[fits.groupby(["dataset", "detector"])["is_kept"].transform("any")]
        is_shared = fits.groupby(["dataset", "seed", "fold"])["is_kept"].transform("all")
        self.fits: dict[str, dict[str, list[int]]] = {}
        for dataset, detector, fit in fits.loc[is_shared, ["dataset", "detector", "fit"]].values:
            self.fits.setdefault(dataset, {}).setdefault(detector, []).append(fit)
        self._seeds: dict[str, dict[int, bool]] = {}  # whether each has curves, by dataset
        for (dataset, seed), has in (
            is_shared.groupby([fits["dataset"], fits["seed"]]).any().items()
        ):
            self._seeds.setdefault(dataset, {})[seed] = has

    def mean(self, dataset: str, detector: str, measure: Callable[[Curve], Floats]) -> Floats:
        fits = self.fits[dataset][detector]
        return np.asarray(sum(measure(self._scores.curve(fit)) for fit in fits) / len(fits))

    def only_seeds(self, datasets: Collection[str]) -> list[int]:
        """List the seeds that have curves on these datasets, if others have none."""
        seeds = [each for dataset in datasets for each in self._seeds.get(dataset, {}).items()]
        with_curves = sorted({seed for seed, has in seeds if has})
        return with_curves if len(with_curves) < len(dict(seeds)) else []


def every_point(ranking: Ranking) -> dict[str, Floats | Indices]:
    """Return the counts and rates at every distinct score, flagging the scores at or above it."""
    return {
        "threshold": ranking.thresholds,
        "tp": ranking.tp,
        "fp": ranking.fp,
        "fpr": ranking.fp / ranking.inliers,
        "recall": ranking.tp / ranking.outliers,
        "precision": ranking.tp / (ranking.tp + ranking.fp),
    }


def stop_at(ranking: Ranking, threshold: float) -> Stop:
    flagged = int(np.count_nonzero(ranking.thresholds > threshold))  # of the distinct scores
    if flagged == 0:
        tp, fp, above = 0, 0, np.inf
    else:
        tp, fp, above = (each[flagged - 1] for each in (ranking.tp, ranking.fp, ranking.thresholds))
    below = ranking.thresholds[flagged] if flagged < len(ranking.thresholds) else -np.inf
    roundings: Iterable[str] = (f"{threshold:.{digits}g}" for digits in range(4, 17))
    spread = ranking.thresholds[0] - ranking.thresholds[-1]
    if abs(threshold) < _NOISE * spread:  # a zero, but for rounding
        roundings = chain(["0", f"{min(above / 2, 1):.1g}"], roundings)
    text = next((text for text in roundings if below <= float(text) < above), str(float(threshold)))
    return Stop(int(tp), int(fp), text)


def stops(ranking: Ranking, including: Iterable[Stop] = ()) -> list[Stop]:
    """Pick the slider's thresholds, from flagging no row to flagging all."""
    flagged = np.r_[0, ranking.tp + ranking.fp]
    places = np.searchsorted(flagged, np.linspace(0, 1, _STOPS) ** 2 * flagged[-1])
    if ranking.outliers <= _STOPS // 2:  # then the corners of the ROC curve are few
        corners = np.flatnonzero(np.diff(np.r_[0, ranking.tp]))
        places = np.r_[places, corners, corners + 1]
    above, below = ranking.thresholds[:-1], ranking.thresholds[1:]
    midway = above / 2 + below / 2
    cuts = np.r_[np.inf, np.where(midway < above, midway, below), -np.inf]
    found = [*(stop_at(ranking, cut) for cut in cuts[np.unique(places)]), *including]
    return sorted({(stop.tp, stop.fp): stop for stop in found}.values())
