"""What the significance tests found, and what they cannot show, in words."""

from collections import defaultdict
from math import comb

from runner.analysis.verdict import Verdict
from runner.report.phrases import listed, p_text, stand_ins
from runner.report.view import ReportView
from runner.wording import counted


def friedman_sentence(verdict: Verdict, alpha: float) -> str:
    test = verdict.friedman
    if not verdict.testable:
        return too_little(verdict)
    if test is None:
        if len(verdict.detectors) < 3:
            return "Friedman's test needs at least three detectors."
        return "Friedman's test does not apply: all detectors tie on every dataset."
    shown = p_text(test.p_value)
    p_value = f"p < {shown.removeprefix('<')}" if shown.startswith("<") else f"p = {shown}"
    finding = "the ranks differ" if test.p_value < alpha else "no difference in rank is shown"
    return (
        f"Friedman's test: chi-square = {test.chi_square:.2f}, {p_value} ({test.method}), "
        f"so {finding}."
    )


def too_little(verdict: Verdict) -> str:
    return (
        "Too few datasets or detectors for a significance test, which needs at least two of each "
        f"with results; this run has {counted(verdict.datasets, 'dataset')} and "
        f"{counted(len(verdict.detectors), 'detector')}."
    )


def too_few_for_wilcoxon(datasets: int, tests: int, alpha: float) -> str:
    """Winning on all of n datasets gives p = 2 / 2**n, which Holm multiplies by `tests`."""
    needed = 2
    while tests * 2 / 2**needed >= alpha:
        needed += 1
    if datasets >= needed:
        return ""
    return (
        f"With only {counted(datasets, 'dataset')}, even a detector that wins on all of them "
        f"cannot reach level {alpha:g} in {counted(tests, 'exact Wilcoxon test')}: that takes at "
        f"least {needed} datasets."
    )


def pair_caveats(view: ReportView, verdict: Verdict) -> list[str]:
    """Why the pairwise tests may show too little, or too much."""
    if not verdict.testable:
        return [too_little(verdict)]
    pairs = verdict.pairs
    identical = [
        f"{view.names[pair.detector_a]} = {view.names[pair.detector_b]}"
        for pair in pairs[pairs["ties"] == verdict.datasets].itertuples()
    ]
    caveats = [
        stand_ins(verdict.stand_ins).strip(),
        power_caveat(view, verdict),
        shared_sources(view),
    ]
    if identical:
        caveats.append(f"Identical on every dataset, so p is 1: {listed(identical, 4)}.")
    return list(filter(None, caveats))


def power_caveat(view: ReportView, verdict: Verdict) -> str:
    if view.settings.posthoc != "wilcoxon":
        return ""
    rivals = len(verdict.detectors) - 1
    tests = rivals if view.settings.baseline else comb(rivals + 1, 2)
    return too_few_for_wilcoxon(verdict.datasets, tests, view.settings.alpha)


def shared_sources(view: ReportView) -> str:
    by_source = defaultdict(list)
    for key in view.headline_rows.datasets:
        by_source[view.results.datasets[key].source].append(view.dataset_names[key])
    groups = [
        "/".join(names) if len(names) < 5 else f"{len(names)} from {source}"
        for source, names in by_source.items()
        if source and len(names) > 1
    ]
    if not groups:
        return ""
    return (
        f"Some datasets come from one source ({listed(groups, 5)}). The tests take them as "
        "independent, which overstates significance."
    )


def posthoc_name(view: ReportView) -> str:
    level, baseline = f"at level {view.settings.alpha:g}", view.settings.baseline
    if view.settings.posthoc == "nemenyi":
        return f"Nemenyi's test, {level}"
    test = "the two-sided Wilcoxon signed-rank test with Holm's correction"
    if baseline in view.names:
        test += f" (over the pairs of {view.names[baseline]} for those, and over all for the rest)"
    return f"{test}, {level}"


def baseline_test_name(view: ReportView) -> str:
    if view.settings.posthoc == "nemenyi":
        return posthoc_name(view)
    return (
        f"Wilcoxon signed-rank test over datasets, Holm-corrected, at level {view.settings.alpha:g}"
    )
