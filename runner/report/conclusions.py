"""What a run found, in words: who leads and how surely, the baseline's place, a study's finding."""

from collections.abc import Iterator

import pandas as pd

from runner.analysis.dataset_groups import NO_OVERLAP, groups_by_overlap
from runner.analysis.jackknife import Obstacle
from runner.analysis.matrix import DIGITS, MetricMatrix
from runner.analysis.times import exponents, growth
from runner.analysis.verdict import Verdict
from runner.report.phrases import fixed, joined, missing_sentence, ordinal, p_text, spoken
from runner.report.view import ReportView
from runner.studies import Finding
from runner.wording import counted, listed

_MOST_NAMED = 30
_NO_INTERVAL = {
    Obstacle.DEPENDENT_ROWS: "this protocol gives no interval, as its rows may not be independent",
    Obstacle.METRIC: "this metric has no reliable interval",
    Obstacle.NO_SCORES: "an interval needs the saved scores of both classes",
}
_BASELINE_OUTCOMES = {
    -1: "significantly better than",
    1: "significantly worse than",
    0: "not shown to differ from",
}


def lead(view: ReportView, metric: str) -> str:
    """Say who has the best mean, and over whom that lead is significant."""
    matrix, verdict = view.analysis.matrix(metric), view.analysis.verdict(metric)
    if len(verdict.detectors) < 2:
        return ""
    best, *rivals = matrix.best_first
    verb = "shares" if _place(_merits(matrix), best).startswith("joint") else "has"
    start = f"{view.names[best]} {verb} the best mean {view.title(metric)}."
    if view.settings.baseline is None:  # else its placing gives a difference
        start = joined(start, effect(view, metric, best))
    if not verdict.testable:
        return joined(start, "" if verdict.datasets == 1 else power_caveat(view, verdict))

    outcomes = verdict.outcomes(best)
    behind, level, ahead = (
        [view.names[rival] for rival in rivals if outcomes[rival] == sign] for sign in (-1, 0, 1)
    )
    if len(behind) == len(rivals):
        text = "Its lead is significant over every other detector"
    elif not behind:
        text = "Its lead is not significant over any other detector"
    elif level:
        text = f"Its lead is significant over {listed(behind)}, but not over {listed(level)}"
    else:
        text = f"Its lead is significant over {listed(behind)}"
    if ahead:
        unit = unit_of(verdict)
        text += f"; {unit} by {unit}, it is significantly behind {listed(ahead)}"
    test = f"The test is {posthoc_name(view)}, on {counted_datasets(verdict)}."
    return joined(start, f"{text}.", test, source_means(verdict), power_caveat(view, verdict))


def baseline_placing(view: ReportView, metric: str) -> str:
    """Say where the baseline stands, if the metric ranks it against another detector."""
    baseline, verdict = view.settings.baseline, view.analysis.verdict(metric)
    if baseline not in verdict.detectors or len(verdict.detectors) < 2 or not verdict.datasets:
        return ""
    matrix, ranks = view.analysis.matrix(metric), pd.Series(verdict.average_ranks)
    mean, *ends = view.analysis.effects(metric).with_intervals().loc[baseline]
    place = _place(_merits(matrix), baseline)
    start = f"By {view.title(metric)} on {counted_datasets(verdict)}, {view.names[baseline]} is"
    if verdict.datasets == 1:
        start += f" {place} of {len(ranks)} with {view.number(metric, mean)}"
        start += f"{interval_text(view, *(view.number(metric, end) for end in ends))}."
    else:
        elo, low, high = (fixed(value, 0) for value in verdict.elo.loc[baseline])
        start += (
            f" {_place(-ranks, baseline)} of {len(ranks)} in average rank "
            f"({fixed(ranks[baseline], 2)}; Elo {elo}{interval_text(view, low, high, ', {}')}) and "
            f"{place} in the mean ({view.number(metric, mean)})."
        )
    sentences = [start, _place_without_overlap(view, metric), effect(view, metric, baseline)]
    if verdict.testable:
        outcomes = verdict.outcomes(baseline)
        for sign, words in _BASELINE_OUTCOMES.items():
            if rivals := [view.names[key] for key in ranks.index if outcomes.get(key) == sign]:
                sentences.append(f"It is {words} {listed(rivals, _MOST_NAMED)}.")
        sentences.append(f"({baseline_test_name(view)}.)")
    return joined(*sentences, missing_sentence(matrix.missing_fits))


def _place_without_overlap(view: ReportView, metric: str) -> str:
    """Say whether the baseline's place holds where no scored row occurs in training."""
    if not (groups := groups_by_overlap(view.analysis)):
        return ""
    matrix = view.analysis.matrix(metric).on(groups[NO_OVERLAP])
    verdicts = view.analysis.verdict(metric), Verdict(matrix, view.settings)
    baseline = str(view.settings.baseline)
    if baseline not in verdicts[1].detectors:
        return ""
    overall, apart = (_place(-pd.Series(each.average_ranks), baseline) for each in verdicts)
    datasets, outcome = (
        counted(verdicts[1].datasets, "dataset"),
        "too" if apart == overall else "instead",
    )
    return f"On the {datasets} where no scored row occurs in training, it is {apart} {outcome}."


def effect(view: ReportView, metric: str, detector: str) -> str:
    """Give the difference between a detector's mean and its best rival's, with its interval."""
    if (rival := view.analysis.matrix(metric).best_rival(detector)) is None:
        return ""
    values = view.analysis.effects(metric).differences([detector], [rival]).iloc[0]
    difference, low, high = (view.number(metric, value, "+") for value in values)
    text = (
        f"Its difference from {view.names[rival]}, the best of the others, is "
        f"{difference}{interval_text(view, low, high)}."
    )
    return joined(text, interval_method(view, metric) if view.analysis.jackknife else "")


def duel(view: ReportView, metric: str, rival: str) -> str:
    """Say how the baseline's best rival does against it, from the rival's side as all tables do."""
    verdict, baseline = view.analysis.verdict(metric), view.settings.baseline
    row = verdict.against(baseline).set_index("detector_a").loc[rival]
    text = (
        f"{view.names[rival]} has the best mean of the other detectors. Against "
        f"{view.names[str(baseline)]} it wins on {counted(row['wins'], 'dataset')}, ties on "
        f"{row['ties']} and loses on {row['losses']}."
    )
    if not verdict.testable:
        return text
    outcome = "significant" if row["significant"] else "not significant"
    return f"{text} The difference is {outcome} ({baseline_test_name(view)})."


def interval_text(view: ReportView, low: str, high: str, form: str = " ({})") -> str:
    return "" if low == "n/a" else form.format(f"{view.confidence} interval {low} to {high}")


def interval_method(view: ReportView, metric: str) -> str:
    """Say what the intervals of means and differences are over, or why there are none."""
    if (rows := view.analysis.jackknife) is None:
        return f"Intervals are from a jackknife over {unit_of(view.analysis.verdict(metric))}s."
    if obstacle := rows.obstacle(metric):
        return f"On one dataset, {_NO_INTERVAL[obstacle]}."
    outliers = counted(rows.outliers, "outlier")
    return f"Intervals are from a jackknife over the scored rows, which hold {outliers}."


def _merits(matrix: MetricMatrix) -> pd.Series:
    return pd.Series(matrix.merit(matrix.overall), index=matrix.detectors)


def _place(merits: pd.Series, detector: str) -> str:
    """Word a detector's place, as in "2nd" or "joint 11th"."""
    merits = merits.round(DIGITS)
    place = int((merits > merits[detector]).sum()) + 1
    joint = "joint " if (merits == merits[detector]).sum() > 1 else ""
    return joint + ordinal(place)


def unit_of(verdict: Verdict) -> str:
    """Name what tests and intervals count. Sources are named only where datasets share one."""
    return "source" if verdict.shares_sources else "dataset"


def counted_datasets(verdict: Verdict) -> str:
    """Count the datasets, as in "14 datasets" or "43 datasets from 37 sources"."""
    sources = f" from {counted(verdict.sources, 'source')}" if verdict.shares_sources else ""
    return counted(verdict.datasets, "dataset") + sources


def source_means(verdict: Verdict) -> str:
    """Say what the tests take, where that is not each dataset's own value."""
    if not (verdict.testable and verdict.shares_sources):
        return ""
    return "Tests take one value for each source: the mean over its datasets."


def friedman_sentence(view: ReportView, verdict: Verdict) -> str:
    test = verdict.friedman
    if not verdict.testable:
        return power_caveat(view, verdict)
    if test is None:
        if len(verdict.detectors) < 3:
            return "Friedman's test needs at least three detectors."
        return f"Friedman's test does not apply: all detectors tie on every {unit_of(verdict)}."
    shown = p_text(test.p_value)
    p_value = f"p < {shown.removeprefix('<')}" if shown.startswith("<") else f"p = {shown}"
    differ = test.p_value < view.settings.alpha
    outcome = "the ranks differ" if differ else "no difference in rank is shown"
    return (
        f"Friedman's test: chi-square = {test.chi_square:.2f}, {p_value} ({test.method}), "
        f"so {outcome}."
    )


def pair_caveats(view: ReportView, verdict: Verdict) -> str:
    """Say what the pairwise tests rest on, and why they may show too little."""
    identical = [
        f"{view.names[pair.detector_a]} = {view.names[pair.detector_b]}"
        for pair in verdict.pairs.itertuples()
        if verdict.testable and pair.ties == verdict.datasets
    ]
    twins = f"Identical on every dataset, so p is 1: {listed(identical, 4)}." if identical else ""
    return joined(source_means(verdict), power_caveat(view, verdict), twins)


def power_caveat(view: ReportView, verdict: Verdict) -> str:
    """Warn where there is too little to test, or for any Wilcoxon test to be significant."""
    unit, (tests, needed) = unit_of(verdict), verdict.tests_and_sources_needed
    if not verdict.testable:
        return (
            f"Too few {unit}s or detectors for a significance test, which needs at least two of "
            f"each with results; this run has {counted_datasets(verdict)} and "
            f"{counted(len(verdict.detectors), 'detector')}."
        )
    if view.settings.posthoc != "wilcoxon" or verdict.sources >= needed:
        return ""
    return (
        f"With only {counted(verdict.sources, unit)}, even a detector that wins on all of them "
        f"cannot reach level {view.settings.alpha:g} in {counted(tests, 'exact Wilcoxon test')}: "
        f"that takes at least {needed} {unit}s."
    )


def posthoc_name(view: ReportView) -> str:
    level, baseline = f"at level {view.settings.alpha:g}", view.settings.baseline
    if view.settings.posthoc == "nemenyi":
        return f"Nemenyi's test, {level}"
    test = "the two-sided Wilcoxon signed-rank test with Holm's correction"
    if baseline in view.names:
        test += (
            f" (the comparisons with {view.names[baseline]} are corrected for their own number, "
            "and the others for the number of all pairs)"
        )
    return f"{test}, {level}"


def baseline_test_name(view: ReportView) -> str:
    level, shared = f"at level {view.settings.alpha:g}", view.analysis.shared_sources
    over = "over the datasets' sources" if shared else "over datasets"
    if view.settings.posthoc == "nemenyi":
        return f"Nemenyi's test {over}, {level}" if shared else posthoc_name(view)
    return f"Wilcoxon signed-rank test {over}, Holm-corrected, {level}"


def study_finding(view: ReportView) -> str:
    """Sum up each series of the run's study in a sentence. Return "" if there is none."""
    return joined(*_leaders(view), *_changes(view), *_growth(view))


def _leaders(view: ReportView) -> Iterator[str]:
    metric = view.leading_metrics[0]
    for name, series in view.analysis.study_series(Finding.QUALITY).items():
        ranks = view.analysis.ranks_by_level(metric, series).dropna(axis="columns", how="all")
        if len(ranks) < 2 or ranks.empty:
            continue
        leaders = [
            f"{listed((view.names[key] for key in column.index[column == column.min()]), 3)} "
            f"({fixed(column.min(), 2)}) for {spoken(level)}"
            for level, column in ranks.items()
        ]
        start = f"By {spoken(name)}, the best average rank in {view.title(metric)}"
        yield f"{start} is that of {'; '.join(leaders)}."


def _changes(view: ReportView) -> Iterator[str]:
    metric = view.leading_metrics[0]
    for name, series in view.analysis.study_series(Finding.CHANGE).items():
        last = view.analysis.changes_from_first(metric, series)[-1]
        changes = dict(zip(last.detectors, last.overall, strict=True))
        ends = [
            f"{view.number(metric, changes[key], '+')} for {view.names[key]}"
            for key in dict.fromkeys(last.best_first[-1:] + last.best_first[:1])
        ]
        if ends:
            yield (
                f"From {series.levels[0]} to {series.levels[-1]} in {spoken(name)}, the mean "
                f"{view.title(metric)} on {counted(len(series.datasets), 'dataset')} changes by "
                f"{' to '.join(ends)}."
            )


def _growth(view: ReportView) -> Iterator[str]:
    slopes = exponents(growth(view.results)).query("measure == 'fit_seconds'")
    for series, own in slopes.sort_values("exponent").groupby("series"):
        rows = own.iloc[[0, -1]].itertuples()
        ends = dict.fromkeys(f"{row.exponent:z.2f} for {view.names[row.detector]}" for row in rows)
        yield (
            f"With {view.varied_size(series)}, the time of a fit grows with an exponent of "
            f"{' to '.join(ends)}."
        )
