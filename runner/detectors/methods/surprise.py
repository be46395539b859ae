"""The one scale on which the scores of different detectors are averaged."""

import numpy as np

from runner.arrays import Floats

ROUNDING = 1e-6  # a repeated row's distance, as matrix products compute it
_TAIL = 0.1  # the share of the training scores that sets the unit beyond the largest


class Surprise:
    """Minus the log of the share of the training scores that lies above a score.

    Scores within `tolerance` are tied, and count half. Past the largest, the result grows with the
    log of the excess, so that order is kept.
    """

    def __init__(self, training_scores: Floats, tolerance: float = ROUNDING) -> None:
        self.reference, self.tolerance = np.sort(training_scores), tolerance
        start = np.quantile(self.reference, 1 - _TAIL)
        tail = self.reference[self.reference > start + tolerance] - start
        spread = tail.mean() if len(tail) else self.reference.std()
        self.unit = spread if spread > tolerance else 1

    def __call__(self, scores: Floats) -> Floats:
        reference, tolerance = self.reference, self.tolerance
        below = count_below(reference, scores, tolerance)
        share_above = (len(reference) - below + 0.5) / (len(reference) + 1)
        return np.asarray(self.beyond(scores) - np.log(share_above))

    def beyond(self, scores: Floats) -> Floats:
        """Return the part of the surprise that comes from lying past the largest training score."""
        return np.asarray(
            np.log1p((scores - self.reference[-1] - self.tolerance).clip(0) / self.unit)
        )


def count_below(ascending: Floats, values: Floats, tolerance: float = 0.0) -> Floats:
    """Count the `ascending` values below each of these. Those within `tolerance` count half."""
    counts, order = np.empty(len(values)), np.argsort(values)  # in order, it is ten times as fast
    lower = np.searchsorted(ascending, values[order] - tolerance, "left")
    not_higher = np.searchsorted(ascending, values[order] + tolerance, "right")
    counts[order] = (lower + not_higher) / 2
    return counts
