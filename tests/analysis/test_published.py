from dataclasses import replace

import pytest
from scipy import stats

from runner.analysis.agreement import agreement, load_published
from runner.analysis.overview import Analysis
from runner.errors import UserError
from tests.analysis.synthetic import drawn_results, failing, results_with, settings_with


@pytest.fixture
def table(tmp_path):
    def write(text, name="paper.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return write


def compared(results):
    (published,) = results.published
    return agreement(Analysis(results), published)


@pytest.mark.parametrize(
    "text",
    [
        "Data,#Samples,A,B\nD0,500,0.9001,0.7000\nd-1,20,0.8002,0.6000\n",
        "dataset,a,b\nd0,90.01,70.00\nd1,80.02,60.00\n",
        "dataset;a;b\nd0;90,01;70,00\nd1;80,02;60,00\n",
        "dataset,a,b\nd0,90.01 ± 1.5,70.00(2)\nd1,80.02 ± 0.3,60.00(2)\n",
    ],
)
def test_a_cell_matches_within_one_and_a_half_of_the_last_digit(table, text):
    found = compared(results_with({"a": [0.9, 0.8], "b": [0.7, 0.65]}, compare_to=table(text)))
    assert (found.tolerance, found.looser_tolerances) == (0.00015, [0.005, 0.05])
    assert list(found.cells["difference"]) == pytest.approx([-0.0001, 0, -0.0002, 0.05])
    assert list(found.cells["matches"]) == [True, True, False, False]


def test_names_match_without_prefix_case_or_punctuation(table):
    file = table("set,FB,k-NN,DAGMM\nSatimage_2,0.5,0.6,0.7\ncardio,0.1,,0.3\n")
    cards = {"feature_bagging": {}, "mine": {"name": "KNN"}, "lof": {}}
    results = drawn_results(["adbench_satimage-2", "6_cardio", "my_cardio"], cards, compare_to=file)
    member = results.datasets["adbench_satimage-2"]
    results.datasets[member.name] = replace(member, collection="adbench")
    found = compared(results)
    assert found.cells[["dataset", "detector", "published"]].to_numpy().tolist() == [
        ["adbench_satimage-2", "feature_bagging", 0.5],
        ["adbench_satimage-2", "mine", 0.6],
        ["6_cardio", "feature_bagging", 0.1],
    ]
    assert found.unmatched == ["my_cardio"]


def test_words_for_no_result_are_gaps(table):
    rows = "".join(f"d{at},0.5{at}\n" for at in range(30))
    settings = settings_with(compare_to=table(f"set,a\n{rows}p,OOM\nq,failed\nr,N/A\ns,-\n"))
    assert len(load_published(settings)[0].values["a"]) == 30


def test_a_cell_that_lacks_a_fit_never_matches(table):
    file = table("dataset,a\nd0,0.90\nd1,0.80\n")
    results = results_with({"a": [0.9, 0.8]}, compare_to=file, compare_tolerance=0.3)
    found = compared(failing(results, "dataset == 'd0' and seed == 0"))
    assert (found.tolerance, found.looser_tolerances) == (0.3, [])
    assert list(found.cells["matches"]) == [False, True]


def test_rank_agreement_is_spearmans(table):
    file = table("dataset,a,b,c,d\nd0,0.9,0.8,0.7,0.6\nd1,0.9,0.8,0.7,0.6\n")
    ours = {"a": [0.9, 0.9], "b": [0.7, 0.7], "c": [0.8, 0.8], "d": [0.6, 0.6]}
    expected = stats.spearmanr([1, 2, 3, 4], [1, 3, 2, 4]).statistic
    found = compared(results_with(ours, compare_to=file))
    assert found.rank_correlations() == pytest.approx((expected, expected))


@pytest.mark.parametrize(
    ("name", "stated", "metric"),
    [
        ("adbench_pr_auc.csv", None, "pr_auc"),
        ("pyod_precision_at_n.csv", None, "precision_at_n"),
        ("Adjusted-PR-AUC.csv", None, "adjusted_pr_auc"),
        ("pdf1.csv", None, "roc_auc"),
        ("roc_auc.csv", "f1", "f1"),
    ],
)
def test_the_metric_is_the_stated_one_or_that_of_the_file_name(table, name, stated, metric):
    settings = settings_with(compare_to=table("set,a\nx,0.5\ny,0.6\n", name), compare_metric=stated)
    assert load_published(settings)[0].metric == metric


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        ("a,b\n0.5,0.5\n0.1,0.2\n", {}, "no column of dataset names"),
        ("set,a\nx,0.5\nX,0.6\n", {}, "'X' twice"),
        ("set,a\nx,0.5\ny,0.6\n", {"compare_metric": "rocauc"}, "Did you mean 'roc_auc'"),
        ("set,a\nx,500\ny,0.6\n", {}, "neither a fraction nor a percentage"),
        ("", {"compare_to": "absent.csv"}, "no file 'absent.csv'"),
    ],
)
def test_a_bad_table_is_refused_in_plain_words(table, text, changes, message):
    with pytest.raises(UserError, match=message):
        load_published(settings_with(**{"compare_to": table(text)} | changes))


def test_the_public_tables_load(shared):
    files = sorted(map(str, (shared / "published").glob("*.csv")))
    tables = load_published(settings_with(["iforest", "lof"], compare_to=files))
    assert [table.metric for table in tables] == ["pr_auc", "roc_auc", "precision_at_n", "roc_auc"]
    assert [len(table.values["IForest"]) for table in tables] == [57, 57, 17, 17]
