"""The verdict: a place or a leader, how sure that is, and never more than 50 words."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.report.assembly import Report
from runner.report.conclusions import conclusion
from runner.report.view import ReportView
from tests.analysis.synthetic import results_with
from tests.report.report_files import files_before_page, page_of

STEPS = np.arange(10) / 1000
FIELD = {
    "low": 0.6 + STEPS,
    "mine": 0.8 + 2 * STEPS,
    "close": 0.8 + 2 * STEPS + np.resize([0.02, -0.001, -0.002], 10),
    "top": 0.9 + 3 * STEPS,
    "lower": 0.5 + STEPS,
}


def concluded(values, **keys):
    results = results_with(values, seeds=[0], metrics=["roc_auc"], **keys)
    return conclusion(ReportView(results), "roc_auc")


def test_it_gives_the_place_and_the_details_name_each_rival():
    verdict, _, details = concluded(FIELD, baseline="mine")
    assert verdict.startswith("By ROC-AUC on 10 datasets, mine is 2nd of 5 in average rank.")
    assert "It scores 0.809 and differs from top by -0.10" in verdict
    assert "significantly better than 2 others and worse than top" in verdict
    for said in (
        "3rd in the mean",
        "better than low and lower.",
        "not shown to differ from close.",
    ):
        assert said in details


def test_without_a_baseline_it_speaks_of_the_leader():
    assert concluded(FIELD).verdict.startswith("top has the best mean ROC-AUC on 10 datasets.")
    assert "better than every other" in concluded(FIELD).verdict


def test_that_no_lead_is_significant_comes_first():
    close = {key: FIELD[key] for key in ("mine", "close")}
    for baseline in (None, "mine"):
        assert concluded(close, baseline=baseline).verdict.startswith("No lead is significant.")


def test_it_says_why_an_interval_excludes_zero_where_the_test_finds_nothing():
    steady = {name: 0.5 + at / 10 + STEPS[:7] * at for at, name in enumerate("abcd")}
    assert "corrected for 6 comparisons" in concluded(steady).why
    assert "ranks the differences" in concluded({k: steady[k][:4] for k in "ab"}).why
    assert concluded(FIELD).why == ""


@settings(max_examples=8)
@given(st.integers(0, 99), st.integers(2, 8), st.sampled_from([1, 3, 16]), st.booleans())
def test_a_verdict_has_at_most_50_words(seed, detectors, datasets, has_baseline):
    random = np.random.default_rng(seed)
    values = {
        f"d{at}": random.random(datasets) / 9 + random.random() / 2 for at in range(detectors)
    }
    results = results_with(values, seeds=[0], baseline="d0" if has_baseline else None)
    results.frame["train_overlap"] = results.frame["dataset"].str[1:].astype(int) % 2 / 10
    assert 0 < len(conclusion(ReportView(results), "roc_auc").verdict.split()) <= 50


@pytest.mark.parametrize(
    ("better", "place"), [(0, "1st"), (2, "3rd"), (3, "4th"), (10, "11th"), (21, "22nd")]
)
def test_a_place_counts_the_detectors_ahead(better, place):
    values = {f"d{at}": [0.9] for at in range(better)} | {"mine": [0.7], "worse": [0.6]}
    verdict = concluded(values, baseline="mine").verdict
    assert f"mine is {place} of {better + 2}" in verdict
    assert "significant" not in verdict


def test_equal_results_share_a_place():
    found = concluded({"a": [0.9, 0.9], "b": [0.3, 0.3], "mine": [0.1 + 0.2] * 2}, baseline="mine")
    assert "joint 2nd of 3" in found.verdict
    assert "joint 2nd in the mean" in found.details


def test_the_terminal_ends_with_it_and_the_readme_and_the_page_open_with_it():
    report = Report(results_with(FIELD, baseline="mine", report={"figures": False}))
    start = "By ROC-AUC on 10 datasets, mine is 2nd"
    assert report.terminal_summary("Report: here").split("\n\n")[-1].startswith(start)
    assert files_before_page(report)["README.md"].decode().split("\n\n")[1].startswith(start)
    assert re.search('<p class="verdict">(.*)', page_of(report).decode())[1].startswith(start)


def test_there_is_none_without_a_rival():
    assert concluded({"mine": [0.7, 0.8]}, baseline="mine").verdict == ""
