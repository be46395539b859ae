"""What a run found, in words: who leads and how surely, and what a study or more labels show."""

from collections.abc import Iterator
from math import comb
from typing import NamedTuple

import pandas as pd

from runner.analysis.dataset_groups import NO_OVERLAP, groups_by_overlap
from runner.analysis.findings import worth_of_labels
from runner.analysis.times import exponents, growth
from runner.analysis.verdict import Verdict
from runner.config.axes import LABELLED
from runner.report import evidence
from runner.report.phrases import fixed, joined, place, spoken
from runner.report.view import ReportView
from runner.studies import Finding
from runner.wording import counted

_MOST_NAMED, _FEW = 30, 3
_OUTCOMES = {
    -1: "significantly better than",
    1: "significantly worse than",
    0: "not shown to differ from",
}


class Conclusion(NamedTuple):
    verdict: str = ""  # of at most 50 words
    why: str = ""  # an interval and the test seem to disagree, where they do
    details: str = ""


def conclusion(view: ReportView, metric: str) -> Conclusion:
    """Say where the baseline stands, or else who has the best mean, and how sure that is."""
    names, baseline = view.names, view.settings.baseline
    matrix, verdict = view.analysis.matrix(metric), view.analysis.verdict(metric)
    if len(verdict.detectors) < 2 or not verdict.datasets:
        return Conclusion()
    own = baseline if baseline in verdict.detectors else matrix.best_first[0]
    rival, effects = str(matrix.best_rival(own)), view.analysis.effects(metric)
    values = effects.differences([own], [rival]).iloc[0]
    difference, low, high = (names.number(metric, value, "+") for value in values)
    mean, datasets = names.number(metric, effects.means[own]), counted(verdict.datasets, "dataset")
    if verdict.datasets == 1:
        datasets = names.of_datasets(matrix.compared_datasets, 1)
    by_mean = place(matrix.merits, own)
    if own != baseline:
        verb = "shares" if by_mean.startswith("joint") else "has"
        standing = f"{names[own]} {verb} the best mean {names.title(metric)} on {datasets}."
    else:
        by_rank = place(-pd.Series(verdict.average_ranks), own)
        how = " in average rank" if verdict.datasets > 1 else ""
        standing = (
            f"By {names.title(metric)} on {datasets}, {names[own]} is {by_rank} of "
            f"{len(verdict.detectors)}{how}."
        )
    interval = evidence.interval_text(view, low, high)
    margin = f"It scores {mean} and differs from {names[rival]} by {difference}{interval}."
    sentences = [standing, margin, _place_without_overlap(view, metric, own)]
    details = [evidence.interval_method(view, metric)]
    if verdict.datasets == 1:
        return Conclusion(joined(*sentences, *details))
    if own == baseline:
        details.insert(
            0, f"{names[own]} is {by_mean} in the mean, and {names[rival]} best of the others."
        )
    if not verdict.testable:
        return Conclusion(joined(*sentences))

    outcomes = verdict.outcomes(own)
    rivals = {sign: [k for k in matrix.best_first if outcomes.get(k) == sign] for sign in _OUTCOMES}
    if not verdict.pairs["significant"].any():
        sentences.insert(0, "No lead is significant.")
    else:
        sentences.insert(2, _outcome(view, rivals))
        details += [
            f"{names[own]} is {_OUTCOMES[sign]} {names.of(keys, _MOST_NAMED)}."
            for sign, keys in rivals.items()
            if keys
        ]
    test = f"The test is {evidence.posthoc_name(view)}, on {evidence.counted_datasets(verdict)}."
    disagree = values.iloc[1] * values.iloc[2] > 0 and not outcomes[rival]
    why = _why_they_disagree(view, verdict, own, rival) if disagree else ""
    return Conclusion(joined(*sentences), why, joined(*details, test))


def _outcome(view: ReportView, rivals: dict[int, list[str]]) -> str:
    """Sum up the tests against one detector. `rivals` are by their outcome against it."""
    better, worse = (
        view.names.of(keys) if len(keys) == 1 else keys and counted(len(keys), "other")
        for keys in (rivals[-1], rivals[1])
    )
    if not (rivals[0] or rivals[1]):
        return "It is significantly better than every other."
    parts = [f"{word} than {whom}" for word, whom in (("better", better), ("worse", worse)) if whom]
    return (
        f"It is significantly {' and '.join(parts)}."
        if parts
        else "No difference from it is significant."
    )


def _why_they_disagree(view: ReportView, verdict: Verdict, own: str, rival: str) -> str:
    start = "The interval excludes zero, yet the test finds no difference:"
    alone = verdict.against(own).set_index("detector_a").at[rival, "p_value"]
    if alone >= view.settings.alpha:
        return f"{start} it ranks the differences, and so a few large ones count for less."
    count, is_planned = len(verdict.detectors), own == view.settings.baseline
    pairs = count - 1 if is_planned and view.settings.posthoc == "wilcoxon" else comb(count, 2)
    return f"{start} only the test is corrected for {counted(pairs, 'comparison')}."


def _place_without_overlap(view: ReportView, metric: str, own: str) -> str:
    """Say whether the baseline's place holds where no scored row occurs in training."""
    if own != view.settings.baseline or not (groups := groups_by_overlap(view.analysis)):
        return ""
    apart = Verdict(view.analysis.matrix(metric).on(groups[NO_OVERLAP]), view.settings)
    if own not in apart.detectors:
        return ""
    verdicts = view.analysis.verdict(metric), apart
    overall, there = (place(-pd.Series(each.average_ranks), own) for each in verdicts)
    outcome = "too" if there == overall else "instead"
    return f"On the {apart.datasets:,} datasets without overlap, it is {there} {outcome}."


def finding(view: ReportView) -> str:
    """Sum up what the run varied: its study, or else the share of labels. Return "" for neither."""
    metric = view.analysis.leading_metrics[0]
    of_study = joined(*_rank_moves(view, metric), *_changes(view, metric), *_growth(view))
    return of_study or labels_finding(view, metric)


def labels_finding(view: ReportView, metric: str) -> str:
    """Say how many labels it takes to lead the best detector that has none."""
    series, names = view.analysis.series("labelled"), view.names
    if not (series.scenarios and (worth := worth_of_labels(view.analysis, series, metric))):
        return ""
    best = f"{names[worth.best_without]}, the best without labels, in {names.title(metric)}."
    if not (first := worth.in_the_mean):
        most = LABELLED.label(series.levels[-1])
        return f"Even with {most} of the outliers labelled, no detector overtakes {best}"
    verb = "overtakes" if len(first.detectors) == 1 else "overtake"
    text = (
        f"With {LABELLED.label(first.level)} of the outliers labelled, "
        f"{names.of(first.detectors, _FEW)}"
    )
    if not (sure := worth.significantly):
        return f"{text} {verb} {best} No such lead is significant."
    share, who = LABELLED.label(sure.level), names.of(sure.detectors, _FEW)
    return f"{text} {verb} {best} The lead is first significant with {share}, for {who}."


def _rank_moves(view: ReportView, metric: str) -> Iterator[str]:
    for name, series in view.analysis.study_series(Finding.QUALITY).items():
        ranks = view.analysis.ranks_by_level(metric, series).dropna(how="all")
        if len(ranks := ranks.dropna(axis="columns", how="all")) < 2:
            continue
        own = ranks.loc[(ranks.max(axis="columns") - ranks.min(axis="columns")).idxmax()]
        best, worst = (
            f"{fixed(own[at], 1)} for {spoken(at)}" for at in (own.idxmin(), own.idxmax())
        )
        leaders = (
            f"{view.names.of(column.index[column == column.min()], _FEW)} for {spoken(level)}"
            for level, column in ranks.items()
        )
        yield (
            f"By {spoken(name)}, {view.names[own.name]} moves most in average rank by "
            f"{view.names.title(metric)}, from {best} to {worst}. The best is {'; '.join(leaders)}."
        )


def _changes(view: ReportView, metric: str) -> Iterator[str]:
    names, parts = view.names, []
    for name, series in view.analysis.study_series(Finding.CHANGE).items():
        last = view.analysis.changes_from_first(metric, series)[-1]
        if not (changes := pd.Series(last.overall, last.detectors).dropna()).empty:
            key = changes.abs().idxmax()
            change = names.number(metric, changes[key], "+")
            parts.append(f"{names[key]} ({change}) with {spoken(name)} at {series.levels[-1]}")
    if parts:
        yield (
            f"In mean {names.title(metric)}, who moves most from the clean level is "
            f"{'; '.join(parts)}."
        )


def _growth(view: ReportView) -> Iterator[str]:
    slopes = exponents(growth(view.results)).query("measure == 'fit_seconds'")
    for series, own in slopes.sort_values("exponent").groupby("series"):
        rows = own.iloc[[0, -1]].drop_duplicates("detector").itertuples()
        ends = (f"{fixed(row.exponent, 2)} for {view.names[row.detector]}" for row in rows)
        yield (
            f"With {view.captions.varied_size(series)}, the time of a fit grows with an exponent "
            f"of {' to '.join(ends)}."
        )


def tuning_finding(view: ReportView) -> str:
    """Say what the run's way of tuning gains over the detectors' defaults."""
    experiment, tuned = view.results.experiment, view.results.tuned_detectors
    if not tuned:
        return ""
    matrices, metric = view.analysis.by_tuning, experiment.tuning_metric
    changes = matrices[experiment.tuning].overall - matrices["default"].overall
    if (changes := pd.Series(changes, list(view.names))[tuned].dropna()).empty:
        return ""
    most = (changes * matrices["default"].merit(1)).idxmax()
    mean, largest = (
        view.names.number(metric, each, "+") for each in (changes.mean(), changes[most])
    )
    text = f"Against the defaults, tuning changes the mean {view.names.title(metric)}"
    if len(changes) == 1:
        return f"{text} of {view.names[most]} by {mean}."
    return (
        f"{text} of {len(changes)} detectors by {mean}. {view.names[most]} gains most ({largest})."
    )
