"""Turn a label's values into outlier flags."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from runner.arrays import Indices
from runner.config.cards import ReadOptions
from runner.data.dataset import Dataset
from runner.data.files.names import folded, listed, option, plain_value
from runner.errors import UserError, nearest_choice
from runner.wording import counted

YES = {"1", "true", "t", "yes", "y"}
NO = {"0", "false", "f", "no", "n"}
OUTLIER_WORDS = YES | {"o", "positive", "pos", "outlier", "anomaly", "anomalous", "abnormal"}
INLIER_WORDS = NO | {"negative", "neg", "inlier", "normal", "nominal"}
GAPS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>", "<na>", "\\n"})
NEEDS_LABELS = "A benchmark needs labels that say which rows are outliers."
MOST_CLASSES = 50


class NoLabels(UserError):
    """The data seems to have no labels at all, so it can be scored but not benchmarked."""


class LabelColumn(NamedTuple):
    """A label column, factorised: the rows hold `values[codes]`."""

    name: str
    values: Sequence[str]
    codes: Indices
    place: Callable[[int], str]  # words a row's position for messages, as "line 12"
    gaps: frozenset[str] = GAPS
    file: str = ""  # the name of `label_file`, if the labels come from there


def label_key(value: str) -> str:
    """Normalise a label value, so that " Yes" equals "'yes'" and "b'yes'", and 1 equals 1.0."""
    key = plain_value(re.sub(r"""^b?(['"])\s*(.*?)\s*\1\.?$""", r"\2", folded(value)))
    try:
        return repr(float(re.sub(r",0{1,2}$", "", key)) + 0.0).removesuffix(".0")
    except ValueError:
        return key


def read_labels(
    column: LabelColumn, name: str, options: ReadOptions, rows: int, test_start: int = 0
) -> Dataset:
    """Make a dataset of labels alone. The column may lack the training rows, which come first."""
    keys = np.array([*map(label_key, column.values), ""], dtype=object)
    gaps = column.gaps.union(map(label_key, options.missing))
    gaps -= set(map(label_key, [*options.outlier, *options.inlier]))
    absent = rows - len(column.codes)
    codes = np.concatenate([np.full(absent, -1), column.codes])
    is_blank = np.array([key in gaps for key in keys[:-1]] + [True])[codes]
    if is_blank[test_start:].all():
        where = "test row" if test_start else "row"
        raise NoLabels(f"the label '{column.name}' is missing in every {where}. {NEEDS_LABELS}")

    notes, is_known, is_kept = [], np.ones(rows, np.bool_), np.ones(rows, np.bool_)
    if test_start and is_blank[:test_start].all() and options.unlabelled != "inlier":
        is_known[:test_start] = False
        notes.append(
            f"the {counted(test_start, 'training row')} have no labels, so the number and share "
            "of outliers are those of the test rows"
        )
    if blanks := np.flatnonzero(is_blank & is_known).tolist():
        if options.unlabelled is None:
            raise UserError(
                f"the label '{column.name}' is missing in {counted(len(blanks), 'row')}, first in "
                f"{column.place(blanks[0] - absent)}. Fill it in, or give unlabelled=drop to "
                "leave such rows out, or unlabelled=inlier if they are inliers."
            )
        is_kept[blanks] = options.unlabelled == "inlier"
        fate = "dropped" if options.unlabelled == "drop" else "taken as inliers"
        notes.append(f"{counted(len(blanks), 'row')} without a label {fate}")

    counts: Counter[str] = Counter()
    for at, count in enumerate(np.bincount(codes[~is_blank]).tolist()):
        if count:
            counts[keys[at]] += count
    outliers = _outliers(
        column.name, counts, len(blanks) * (options.unlabelled == "inlier"), options
    )
    y = np.array([key in outliers for key in keys])[codes] & ~is_blank
    meaning = f"{column.name} = {listed(sorted(outliers), 3)}"
    return Dataset(
        name,
        np.empty((is_kept.sum(), 0)),
        y[is_kept],
        is_test=np.flatnonzero(is_kept) >= test_start if test_start else None,
        label=f"{meaning} in {column.file}" if column.file else meaning,
        notes=tuple(notes),
        has_training_labels=bool(is_known.all()),
        is_kept=None if is_kept.all() else is_kept,
        test_start=test_start,
    )


def _outliers(column: str, counts: Counter[str], inliers: int, options: ReadOptions) -> set[str]:
    """Choose the values that mark outliers. `inliers` counts unlabelled rows taken as inliers."""
    present = sorted(counts, key=lambda key: (counts[key], key))  # the rarest first
    if len(present) == 1 and not inliers:
        raise (NoLabels if present[0] in INLIER_WORDS else UserError)(
            f"the label '{column}' is {present[0]} in every row, "
            "but a benchmark needs both inliers and outliers."
        )
    if options.outlier or options.inlier:
        return _typed_outliers(column, present, options, has_inliers=inliers > 0)
    outliers = _conventional_outliers(column, present, has_inliers=inliers > 0)
    flagged, rows = sum(counts[key] for key in outliers), counts.total() + inliers
    if 2 * flagged > rows:
        values = sorted(outliers)
        raise UserError(
            f"{column} = {listed(values, 3)} makes {flagged:,} of {rows:,} rows outliers, more "
            f"than the inliers. Give {option('inlier', *values)} if the label is the other way "
            f"round, or {option('outlier', *values)} if it is right."
        )
    return outliers


def _conventional_outliers(column: str, present: list[str], *, has_inliers: bool) -> set[str]:
    if set(present) == {"-1", "1"}:
        raise UserError(
            f"the label '{column}' holds -1 and 1, which mean opposite things in different tools. "
            f"Give outlier={present[0]} (the rarer one here) or outlier={present[1]}."
        )
    outliers, inliers = OUTLIER_WORDS.intersection(present), INLIER_WORDS.intersection(present)
    if outliers and (inliers or has_inliers) and len(outliers) + len(inliers) == len(present):
        return outliers
    if len(present) > MOST_CLASSES:
        raise NoLabels(
            f"'{column}' has {len(present):,} different values, too many for a label. "
            f"{NEEDS_LABELS} Name their column with label=, their file with label_file=, or the "
            "normal value with inlier=."
        )
    raise UserError(
        f"the label '{column}' holds {listed(present)}. Say which values are outliers, as in "
        f"{option('outlier', present[0])}, or which are not, as in "
        f"{option('inlier', present[-1])}. If another column is the label, name it with label=."
    )


def _typed_outliers(
    column: str, present: list[str], options: ReadOptions, *, has_inliers: bool
) -> set[str]:
    outliers = _matching(options.outlier, present, "outlier", column)
    inliers = _matching(options.inlier, present, "inlier", column)
    rest = set(present) - outliers - inliers
    if both := outliers & inliers:
        raise UserError(f"outlier= and inlier= both name {listed(sorted(both))}.")
    if outliers and inliers and rest:
        raise UserError(
            f"the label '{column}' also holds {listed(sorted(rest))}, which neither outlier= nor "
            "inlier= names. Give only one of the two, and all other values are the other class."
        )
    if not rest and not (outliers and (inliers or has_inliers)):
        raise UserError(
            f"{'outlier' if outliers else 'inlier'}= names every value of the label '{column}', "
            "but a benchmark needs both inliers and outliers."
        )
    return outliers or rest


def _matching(typed: Sequence[str], present: list[str], name: str, column: str) -> set[str]:
    """Match typed values. Allow an absent one, meant for another file, unless it seems a typo."""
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
            hint = nearest_choice(key, others) or (
                f"It holds {listed(others)}. If another column is the label, name it with label=."
            )
            raise UserError(f"{name}={key} is not a value of the label '{column}'. {hint}")
    return matches
