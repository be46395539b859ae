import re

import numpy as np
import pytest

from runner.report.assembly import Report
from runner.report.conclusions import baseline_placing
from runner.report.view import ReportView
from tests.analysis.synthetic import failing, results_with
from tests.report.report_files import files_before_page, page_of

STEPS = np.arange(10) / 1000
FIELD = {
    "low": 0.6 + STEPS,
    "mine": 0.8 + 2 * STEPS,
    "close": 0.8 + 2 * STEPS + np.resize([0.02, -0.001, -0.002], 10),
    "top": 0.9 + 3 * STEPS,
    "lower": 0.5 + STEPS,
}


def placing(values, **settings):
    return baseline_placing(ReportView(results_with(values, **settings)), "roc_auc")


def test_it_gives_both_places_and_each_verdict():
    text = placing(FIELD, baseline="mine")
    assert text.startswith("By ROC-AUC on 10 datasets, mine is 2nd of 5 in average rank (2.40; Elo")
    assert "and 3rd in the mean (0.809). Its difference from top, the best of the others" in text
    assert (
        "It is significantly better than low and lower. It is "
        "significantly worse than top. It is not shown to differ from close."
    ) in text


@pytest.mark.parametrize(
    ("better", "place"), [(0, "1st"), (2, "3rd"), (3, "4th"), (10, "11th"), (21, "22nd")]
)
def test_a_place_counts_the_detectors_ahead(better, place):
    values = {f"d{at}": [0.9] for at in range(better)} | {"mine": [0.7], "worse": [0.6]}
    text = placing(values, baseline="mine")
    assert f"mine is {place} of {better + 2}" in text
    assert "significantly" not in text


def test_equal_results_share_a_place():
    text = placing({"a": [0.9, 0.9], "b": [0.3, 0.3], "mine": [0.1 + 0.2] * 2}, baseline="mine")
    assert "joint 2nd of 3" in text
    assert "joint 2nd in the mean" in text


def test_the_terminal_ends_with_it_and_the_readme_and_the_page_open_with_it():
    report = Report(results_with(FIELD, baseline="mine", report={"figures": False}))
    start = "By ROC-AUC on 10 datasets, mine is 2nd"
    assert report.terminal_summary("Report: here").split("\n\n")[-1].startswith(start)
    assert files_before_page(report)["README.md"].decode().split("\n\n")[1].startswith(start)
    page = page_of(report).decode()
    assert re.search('<p class="verdict">(.*)', page)[1].startswith(start)
    assert set(re.findall(r'<tr [^>]*class="baseline">\s*<td[^>]*><span>(\w+)', page)) == {"mine"}


def test_there_is_none_without_a_ranked_baseline():
    assert placing(FIELD) == ""
    assert placing(FIELD | {"mine": [np.nan] * 10}, baseline="mine") == ""
    assert placing({"mine": [0.7, 0.8]}, baseline="mine") == ""


def test_it_says_how_many_fits_without_a_result_it_rests_on():
    results = failing(results_with(FIELD, baseline="mine"), "detector == 'low' and seed == 0")
    assert "Includes 10 failed or declined fits" in baseline_placing(ReportView(results), "roc_auc")
