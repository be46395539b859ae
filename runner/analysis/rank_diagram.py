"""Where the axis and the bars of Demšar's critical-difference diagram lie."""

from itertools import pairwise
from math import ceil, floor, inf

import numpy as np

from runner.analysis.significance import runs_alike
from runner.arrays import Flags, Floats

_MOST_BARS = 7
# As shares of the rank axis: what the eye can tell apart, and how far a bar passes its members.
_RESOLUTION, _OVERHANG = 0.01, 0.02


def axis_ends(ranks: Floats, critical_difference: float | None) -> tuple[int, int]:
    """Choose whole ranks around those that occur, with room for the critical difference."""
    length = min(ceil(critical_difference or 1), len(ranks) - 1)
    low = min(floor(ranks[0]), len(ranks) - length)
    return low, max(ceil(ranks[-1]), low + length)


def bars(ranks: Floats, differ: Flags, length: float) -> list[tuple[float, float]] | None:
    """Place a bar over each group that does not differ, on a rank axis of this length.

    Return None where bars would be too many or would mislead: a group passes over a detector, or
    two detectors that differ have ranks too close to tell apart. `ranks` ascend.
    """
    if (groups := runs_alike(differ)) is None or len(groups) > _MOST_BARS:
        return None
    memberships = [[at in group for group in groups] for at in range(len(ranks))]
    for (a, b), gap in zip(pairwise(memberships), np.diff(ranks), strict=True):
        if gap < _RESOLUTION * length and (a != b or not any(a)):
            return None
    overhangs = np.minimum(np.diff(np.r_[-inf, ranks, inf]) / 3, _OVERHANG * length)
    ends = [(min(group), max(group)) for group in groups]
    return [(ranks[a] - overhangs[a], ranks[b] + overhangs[b + 1]) for a, b in ends]
