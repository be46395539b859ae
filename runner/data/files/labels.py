"""From a label's values to outlier flags."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from runner.arrays import Flags, Indices
from runner.config.reading import ReadOptions
from runner.data.files.messages import listed, option
from runner.data.files.names import folded, plain_value
from runner.errors import UserError, did_you_mean
from runner.wording import counted

YES = {"1", "true", "t", "yes", "y"}
NO = {"0", "false", "f", "no", "n"}
OUTLIER_WORDS = YES | {"o", "positive", "pos", "outlier", "anomaly", "anomalous", "abnormal"}
INLIER_WORDS = NO | {"negative", "neg", "inlier", "normal", "nominal"}
GAPS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>", "<na>", "\\n"})
NEEDS_LABELS = "A benchmark needs labels that say which rows are outliers."
MOST_CLASSES = 50


class Label(NamedTuple):
    y: Flags
    meaning: str  # such as "status = fraud"


def label_key(value: str) -> str:
    """The same for " Yes", "'yes'" and "b'yes'", and for "1" and "1.0"."""
    key = plain_value(re.sub(r"""^b?(['"])\s*(.*?)\s*\1\.?$""", r"\2", folded(value)))
    try:
        return repr(float(re.sub(r",0{1,2}$", "", key)) + 0.0).removesuffix(".0")
    except ValueError:
        return key


def flag_outliers(
    column: str,
    values: Sequence[str],
    codes: Indices,
    options: ReadOptions,
    place: Callable[[int], str],
) -> Label:
    """The label of rows that hold `values[codes]`. `place` says where a row stands."""
    keys = [label_key(value) for value in values]
    gaps = GAPS.union(map(label_key, options.missing))
    gaps -= set(map(label_key, [*options.outlier, *options.inlier]))
    blank = np.array([key in gaps for key in keys])[codes]
    if blank.any():
        raise UserError(
            f"the label '{column}' is missing in {counted(blank.sum(), 'row')}, first in "
            f"{place(int(blank.argmax()))}. Fill it in, or remove such rows."
        )
    rows = dict.fromkeys(keys, 0)
    for key, count in zip(keys, np.bincount(codes).tolist(), strict=True):
        rows[key] += count
    present = sorted(rows, key=lambda key: (rows[key], key))  # the rarest first
    if len(present) == 1:
        raise UserError(
            f"the label '{column}' is {present[0]} in every row, "
            "but a benchmark needs both inliers and outliers."
        )
    stated = bool(options.outlier or options.inlier)
    outliers = _stated(column, present, options) if stated else _customary(column, present)
    y = np.array([key in outliers for key in keys])[codes]
    understood = f"{column} = {listed(sorted(outliers), 3)}"
    if not stated and y.mean() > 0.5:
        raise UserError(
            f"{understood} makes {y.sum():,} of {len(y):,} rows outliers, more than the inliers. "
            f"Give {option('inlier', *sorted(outliers))} if the label is the other way round, "
            f"or {option('outlier', *sorted(outliers))} if it is right."
        )
    return Label(y, understood)


def _customary(column: str, present: list[str]) -> set[str]:
    if set(present) == {"-1", "1"}:
        raise UserError(
            f"the label '{column}' holds -1 and 1, which mean opposite things in different tools. "
            f"Give outlier={present[0]} (the rarer one here) or outlier={present[1]}."
        )
    outliers, inliers = OUTLIER_WORDS.intersection(present), INLIER_WORDS.intersection(present)
    if outliers and inliers and len(outliers) + len(inliers) == len(present):
        return outliers
    if len(present) > MOST_CLASSES:
        raise UserError(
            f"'{column}' has {len(present):,} different values, so it is hardly the label. "
            f"{NEEDS_LABELS} Name their column with label=, or the normal value with inlier=."
        )
    raise UserError(
        f"the label '{column}' holds {listed(present)}. Say which values are outliers, as in "
        f"{option('outlier', present[0])}, or which are not, as in "
        f"{option('inlier', present[-1])}. If another column is the label, name it with label=."
    )


def _stated(column: str, present: list[str], options: ReadOptions) -> set[str]:
    outliers = _matching(options.outlier, present, "outlier", column)
    inliers = _matching(options.inlier, present, "inlier", column)
    rest = set(present) - outliers - inliers
    if both := outliers & inliers:
        raise UserError(f"outlier= and inlier= both name {listed(sorted(both))}.")
    if outliers and inliers and rest:
        raise UserError(
            f"the label '{column}' also holds {listed(sorted(rest))}, which neither outlier= nor "
            "inlier= names. Give only one of the two, and it settles the rest."
        )
    if not rest and not (outliers and inliers):
        raise UserError(
            f"{'outlier' if outliers else 'inlier'}= names every value of the label '{column}', "
            "but a benchmark needs both inliers and outliers."
        )
    return outliers or rest


def _matching(typed: Sequence[str], present: list[str], name: str, column: str) -> set[str]:
    """A listed value may be absent, as it may serve another file, unless it looks like a typo."""
    matches: set[str] = set()
    absent = []
    for key in map(label_key, typed):
        # YAML turns `outlier: yes` into true.
        spellings = {key} if key in present else {"true": YES, "false": NO}.get(key, {key})
        matches |= spellings.intersection(present)
        if spellings.isdisjoint(present):
            absent.append(key)
    others = [key for key in present if key not in matches]
    for key in absent:
        if not matches or get_close_matches(key, others, cutoff=0.75):
            raise UserError(
                f"{name}={key} is no value of the label '{column}'. {did_you_mean(key, others)}"
            )
    return matches
