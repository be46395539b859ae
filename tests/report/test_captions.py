"""Captions and the methods paragraph say what was done, and claim no more than was found."""

import re

import numpy as np
import pytest
from matplotlib.text import Text
from sklearn.linear_model import LogisticRegression

from runner import Benchmark, benchmark
from runner.analysis.curves import stop_at
from runner.metrics.ranking import Ranking
from runner.report.assembly import Report
from runner.report.conclusions import finding
from runner.report.view import ReportView
from tests.analysis.synthetic import drawn_results, results_with
from tests.report.report_files import Files


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"scaler": "minmax"}, "minmax scaling"),
        ({"scaler": "none"}, "features not scaled"),
        ({"max_rows": 5000}, "at most 5,000 rows"),
        ({"duplicates": "drop"}, "repeated rows dropped"),
        ({"top_n": 7}, "N = 7"),
        ({"anomaly_types": ["local"]}, "synthetic rows"),
    ],
)
@pytest.mark.slow
def test_every_caption_of_results_names_a_setting_that_is_not_the_default(setting, words):
    report = Report(drawn_results(baseline="a", **setting))
    exhibits = [each for each in (*report.all_tables(), *report.all_figures()) if each.context]
    assert len(exhibits) > 30
    assert [each.path for each in exhibits if words not in each.caption] == []
    assert words in report.figures[0].drawing.footer
    assert words not in next(Report(drawn_results()).all_tables()).caption


def test_a_built_in_detector_at_other_parameters_is_named_with_them():
    cards = {
        "knn": {"target": "pyod.models.knn.KNN", "params": {"n_neighbors": 50}},
        "autoencoder": {"target": "pyod.models.auto_encoder.AutoEncoder", "params": {"verbose": 0}},
        "mine": {"params": {"power": 2}},
    }
    caption = next(Report(drawn_results(detectors=cards)).all_tables()).caption
    assert "Not at the default: knn (n_neighbors=50)." in caption


@pytest.mark.parametrize(
    ("study", "said", "unsaid"),
    [
        ({"anomaly_types": ["local", "global"]}, "All rows were synthetic.*covariances", "We used"),
        (
            {"corruptions": {"duplicated_outliers": [4]}},
            "outliers at 1 and 4.*copied after",
            "noise",
        ),
        ({"scaling": {"rows": [100, 200]}}, "rows at 100 and 200.*with replacement", "We used"),
    ],
)
def test_the_methods_say_what_a_study_did_and_the_page_has_its_finding(study, said, unsaid):
    results = drawn_results(**study)
    methods = " ".join(Files(results)["README.md"].partition("## Methods")[2].split())
    assert re.search(said, methods)
    assert unsaid not in methods
    assert re.search(r"\d\.\d", finding(ReportView(results)))


def test_a_studys_finding_has_the_numbers_of_its_table():
    results = drawn_results(corruptions={"irrelevant_features": [0.25, 0.5]})
    changes = Files(results).csv("by_corruption/irrelevant_features_roc_auc")["0.5"]
    most = changes.abs().idxmax()
    assert f"{most} ({changes[most]:+.3f}) with irrelevant features" in finding(ReportView(results))


def test_two_reports_can_have_labels_of_their_own():
    files = Files(drawn_results(report={"label_prefix": "ablation"}))
    labels = [label for text in files.values() for label in re.findall(r"\\label\{(.*?)\}", text)]
    assert "tab:ablation-summary" in labels
    assert all(label.startswith("tab:ablation-") for label in labels)


def test_the_majoritys_accuracy_is_not_called_chance():
    figure = Benchmark(drawn_results(contamination=[0.05, 0.1])).figure("by_contamination")
    assert [text.get_text() for text in figure.legends[0].get_texts()][3:] == ["Majority"]


def test_a_report_from_saved_results_has_figures_and_counts_the_labels(tmp_path):
    keys = {"seeds": 0, "labelled": [0.1, 0.5], "store": tmp_path, "jobs": 1, "verbose": False}
    saved = tmp_path / "saved"
    benchmark(
        LogisticRegression(), ["wine", "ionosphere"], out=saved, report={"figures": False}, **keys
    )
    again = benchmark(results=saved, jobs=1, verbose=False)
    assert again._report.figures
    # Of 7 and 88 training outliers, rounded up.
    assert "is 1 to 9 at 10% and 4 to 44 at 50%" in (saved / "README.md").read_text()


def test_points_are_named_without_overlap():
    generator = np.random.default_rng(0)
    table = {f"method {at}": generator.uniform(0.5, 0.9, 60) for at in range(21)}
    result = Benchmark(results_with(table, baseline="method 0", seeds=[0], metrics=["roc_auc"]))
    order = result.table("versus_roc_auc").index
    expected = {"versus_roc_auc": {*order[:5], *order[-5:]}, "quality_against_time": set(table)}
    for name, names in expected.items():
        figure = result.figure(name)
        figure.draw_without_rendering()
        texts = figure.axes[0].texts
        assert {text.get_text() for text in texts} == names
        boxes = [Text.get_window_extent(text).padded(-2) for text in texts]
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_four_roc_panels_fill_their_rows():
    axes = Benchmark(drawn_results(list("wxyz"))).figure("roc_all").axes
    assert len({each.get_position().y0 for each in axes}) == 1


def test_rare_outliers_get_a_logarithmic_axis(tmp_path):
    labels = np.arange(4000) < 8
    rows = np.c_[np.random.default_rng(0).normal(size=4000) + 9 * labels, labels]
    np.savetxt(tmp_path / "rare.csv", rows, delimiter=",", header="a,y", comments="")
    result = benchmark(scores=tmp_path / "rare.csv", label="y", jobs=1, verbose=False)
    f1 = result.figure("thresholds/rare").axes[2]
    assert f1.get_xscale() == "log"
    assert max(f1.lines[-1].get_ydata()) > 0.95
    assert Benchmark(drawn_results()).figure("thresholds/x").axes[2].get_xscale() == "linear"


@pytest.mark.parametrize(("noise", "shown"), [(-3.086e-17, "0"), (3.086e-17, "0.2")])
def test_a_threshold_of_rounding_noise_is_shown_as_a_plain_number(noise, shown):
    ranking = Ranking(np.array([True, False, False]), np.array([0.4, noise, -0.3]))
    assert stop_at(ranking, noise) == (1, 0, shown)
