"""How many of the flagged rows are likely to be real, by the benchmark's held-out scores."""

from typing import NamedTuple

import numpy as np

from runner.analysis.overview import Analysis
from runner.detectors.requests import GridPoint
from runner.metrics.ranking import Ranking
from runner.status import Status

_DRAWS = 20_000


class Findings(NamedTuple):
    real: int
    fewest: int  # these two bound an interval of 1 - alpha
    most: int
    recall: float
    outlier_share: float  # which the scored rows are assumed to have


def expected_findings(
    analysis: Analysis, point: GridPoint, flagged: int, rows: int, outlier_share: float
) -> Findings | None:
    """Cut each of the point's held-out rankings at the share that is flagged, and average them.

    The classes are weighted to `outlier_share`, as a protocol may score more than its share.
    """
    fits, results = analysis.whole_grids, analysis.results
    is_own = (fits["detector"] == point.name) & (fits["params"] == point.params_json)
    scored = [
        results.scores[fit] for fit in fits.loc[is_own & (fits["status"] == Status.OK), "fit"]
    ]
    curves = [Ranking(each.labels, each.scores) for each in scored]
    if not (flagged and (curves := [each for each in curves if each.has_both_classes])):
        return None
    weights, rates = np.array([outlier_share, 1 - outlier_share]), []
    for curve in curves:
        along = np.array([np.r_[0, count] / count[-1] for count in (curve.tp, curve.fp)])
        rates.append([np.interp(flagged / rows, weights @ along, rate) for rate in along])
    recall, false_alarm_rate = np.mean(rates, axis=0)

    # The evidence is the distinct rows, as the splits of several seeds overlap.
    outliers = len(np.unique(np.concatenate([each.rows[each.labels] for each in scored])))
    inliers = len(np.unique(np.concatenate([each.rows[~each.labels] for each in scored])))
    random = np.random.default_rng(0)

    def plausible(share: float, count: float) -> np.ndarray:
        return random.beta(share * count + 0.5, (1 - share) * count + 0.5, _DRAWS)  # by Jeffreys

    shares = plausible(outlier_share, min(outliers / weights[0], inliers / weights[1]))
    hits = shares * plausible(recall, outliers)
    false_alarms = (1 - shares) * plausible(false_alarm_rate, inliers)
    counts = random.binomial(flagged, hits / (hits + false_alarms))
    tail, real = results.settings.report.alpha / 2, round(outlier_share * recall * rows)
    fewest, most = np.quantile(counts, [tail, 1 - tail], method="nearest").tolist()
    return Findings(real, min(fewest, real), max(most, real), recall, outlier_share)
