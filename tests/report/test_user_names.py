import csv
import re
from io import StringIO

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from runner.file_names import file_names
from runner.report.assembly import Report
from runner.report.naming import distinct
from runner.results.records import results_csv
from tests.analysis.synthetic import AWKWARD_NAMES, drawn_results, failing
from tests.report.report_files import files_before_page


def test_plain_names_stay_as_they_are():
    names = ["glass", "adbench_satimage-2", "magic.gamma", "a_b", "WBC"]
    assert list(file_names([*names, "a b"]).values())[:-1] == names


@given(
    st.sets(st.text("aAé_./\\ :\n中", max_size=4) | st.sampled_from(["CON", "nul.x", "x" * 300]))
)
def test_file_names_are_safe_and_distinct(names):
    stems = list(file_names(names).values())
    assert len({stem.lower() for stem in stems}) == len(names)
    for stem in stems:
        assert re.fullmatch(r"\w([\w.-]{0,70}[\w-])?", stem, re.ASCII)
        assert ".." not in stem
        assert stem.partition(".")[0].lower() not in ("con", "nul")


def test_display_names_that_collide_fall_back_on_keys():
    names = {"lof": "LOF", "lof50": "LOF", "mine": "lof", "knn": "KNN"}
    assert list(distinct(names).values()) == ["lof", "lof50", "mine", "KNN"]


def test_results_keep_every_digit_and_whole_counts():
    frame = pd.DataFrame({"fit": [1, 0], "dataset": ["=é", "b"], "tp": [3, np.nan]})
    expected = "dataset,tp,mcc\n'=é,3,-0.30000000000000004\nb,,\n"
    assert results_csv(frame.assign(mcc=[-0.1 - 0.2, np.nan])) == expected.encode()


def test_names_become_no_formula_markup_or_path():
    results = drawn_results(AWKWARD_NAMES, AWKWARD_NAMES, report={"export_curves": True}, seeds=[0])
    report = Report(failing(results, "fit == 0", message="=2+2 | <img src=x>\nand more"))
    files = {
        path: content.decode()
        for path, content in files_before_page(report).items()
        if "parquet" not in path
    }
    for path in [*files, *(figure.path for figure in report.figures)]:
        assert re.fullmatch(r"(\w[\w.-]*/)*\w[\w.-]*", path, re.ASCII)
    for path, text in files.items():
        if path.endswith(".csv"):
            cells = (cell for row in csv.reader(StringIO(text)) for cell in row)
            assert not any(cell.startswith(("=", "@", "+")) for cell in cells), path
        if path.endswith(".md"):
            assert "<img" not in text and "$x$" not in text, path
        if path.endswith(".md") and path.startswith("tables/"):
            rows = [line for line in text.splitlines() if line.startswith("|")]
            assert len({len(re.findall(r"(?<!\\)\|", row)) for row in rows}) == 1, path
