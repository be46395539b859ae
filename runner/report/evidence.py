"""What the tests and intervals of a report rest on, in words."""

from runner.analysis.jackknife import Obstacle
from runner.analysis.verdict import Verdict
from runner.report.phrases import joined, p_text
from runner.report.view import ReportView
from runner.wording import counted, listed

_NO_INTERVAL = {
    Obstacle.DEPENDENT_ROWS: "this protocol gives no interval, as its rows may not be independent",
    Obstacle.METRIC: "this metric has no reliable interval",
    Obstacle.NO_SCORES: "an interval needs the saved scores of both classes",
}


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
    return (
        "" if low == "n/a" else form.format(f"{view.captions.confidence} interval {low} to {high}")
    )


def interval_method(view: ReportView, metric: str) -> str:
    """Say what the intervals of means and differences are over, or why there are none."""
    if (rows := view.analysis.jackknife) is None:
        return f"Intervals are from a jackknife over {unit_of(view.analysis.verdict(metric))}s."
    if obstacle := rows.obstacle(metric):
        return f"On one dataset, {_NO_INTERVAL[obstacle]}."
    outliers = counted(rows.outliers, "outlier")
    return f"Intervals are from a jackknife over the scored rows, which hold {outliers}."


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
    if baseline and baseline in view.names:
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
