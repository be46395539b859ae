"""What holds for every table and figure: its place, its failed fits, and its numbers."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from runner.config.validation import check_column_name
from runner.errors import UserError
from runner.report import contents
from runner.report.assembly import Report
from runner.report.exhibits import Cell, Section, TableExhibit
from tests.analysis.synthetic import drawn_results, failing
from tests.report.report_files import Files, page_of

TABLE_MODULES = sorted((Path(contents.__file__).parent / "tables").glob("*.py"))


def seed_tables(view):
    seeds = view.results.experiment.seeds
    yield TableExhibit(
        path="seeds",
        title="Seeds",
        section=Section.ORIGINS,
        description="The seeds that were run",
        statement="Each seed.",
        missing=view.analysis.matrix("f1").missing_fits,
        header=["Seed"],
        rows=[[Cell(str(seed))] for seed in seeds],
        records=pd.DataFrame({"seed": seeds}),
    )


def test_a_new_table_takes_one_function_and_one_line(monkeypatch):
    monkeypatch.setattr(contents, "TABLES", [*contents.TABLES, seed_tables])
    files = Files(failing(drawn_results(report={"figures": False}), "fit == 0"))
    assert files["tables/seeds.csv"] == "seed\n0\n1\n"
    for form in (".md", ".tex", "_tabular.tex"):
        assert "Includes 1 failed or declined fit," in files[f"tables/seeds{form}"]
    assert "| `tables/seeds.*` | The seeds that were run |" in files["README.md"]
    section = page_of(files.report).decode().partition("<summary>Origins</summary>")[2]
    assert 'data-path="seeds"' in section.partition("</section>")[0]


def test_the_readme_lists_each_kind_of_file_once():
    readme = Files(drawn_results(contamination=[0.1, 0.01, 0.05]))["README.md"]
    listed = re.findall(r"^\| `(.*?)` \|", readme, re.MULTILINE)
    assert len(set(listed)) == len(listed)
    kinds = ["roc_auc.*", "ranks_*", "by_contamination/*", "contamination_*"]
    assert {*(f"tables/{kind}" for kind in kinds), "figures/roc/*", "scores/"} <= set(listed)


def test_no_metric_can_take_the_name_of_another_table():
    results = failing(drawn_results(baseline="a", seeds=[0]), "fit == 0")
    results.frame["warnings"] = "careful"
    paths = {table.path for table in Report(results).all_tables() if "/" not in table.path} - {
        "failed_fits"
    }
    # Most tables are absent from any one run, so the names are read from the source too.
    source = "".join(path.read_text("utf-8") for path in TABLE_MODULES)
    paths |= set(re.findall(r'path="(\w+)"', source)) - {"failed_fits"}  # which has no file
    assert {"failures", "embedders", "origins"} <= paths
    for name in paths - set(results.metrics):
        with pytest.raises(UserError, match="cannot be called"):
            check_column_name(name, "A metric")


def counts_in(caption):
    return [int(count) for count in re.findall(r"(\d+) failed or declined fit", caption)]


def test_a_fit_that_several_thresholds_share_counts_once():
    results = drawn_results(contamination=[0.1, 0.05, 0.2], baseline="a")
    files = Files(failing(results, "detector == 'b' and dataset != 'x' and seed == 0"))
    assert list(files.csv("by_contamination/f1")["missing_fits"]) == [0, 2, 0]
    for table in files.report.all_tables():
        rests_on_fits = table.path not in ("datasets", "failures", "failed_fits")
        if table.path.startswith("versus_"):  # which shows one rival
            rests_on_fits = table.records["rival_detector"].iloc[0] == "b"
        assert counts_in(table.caption) == [2] * rests_on_fits, table.path


def test_fits_that_fail_only_at_some_thresholds_are_each_counted_once():
    results = drawn_results(["x"], contamination=[0.1, 0.05, 0.2], seeds=[0])
    results = failing(results, "detector == 'a' and contamination == '0.05'")
    results = failing(results, "detector == 'b' and contamination == '0.05'", message="one way")
    files = Files(failing(results, "detector != 'a' and contamination == '0.2'"))
    (figure,) = (each for each in files.report.figures if each.path.endswith("by_contamination"))
    assert counts_in(files["tables/by_contamination/f1.md"]) == counts_in(figure.caption) == [3]
    assert list(files.csv("by_contamination/f1")["missing_fits"]) == [1, 1, 1]
    assert "3 fits gave no result" in files["README.md"]


def test_a_failure_at_the_clean_level_counts_once_for_all_changes_from_it():
    results = drawn_results(["x"], corruptions={"irrelevant_features": [0.1, 0.5]}, seeds=[0])
    files = Files(failing(results, "detector == 'a' and corruption_level == 0"))
    table = "by_corruption/irrelevant_features_roc_auc"
    assert list(files.csv(table)["missing_fits"]) == [1, 0, 0]
    assert counts_in(files[f"tables/{table}.md"]) == [1]


@pytest.fixture(scope="module")
def files():
    """A run whose slowest dataset one detector declined, so that times depend on which count."""
    levels = {"contamination": [0.1, 0.2], "outlier_rate": ["native", 0.05]}
    results = drawn_results(baseline="b", metrics=["roc_auc", "f1"], **levels)
    results.timings.loc[results.timings["dataset"] == "z", "fit_seconds"] = 100
    return Files(failing(results, "detector == 'c' and dataset == 'z'", "skipped"))


def drawn_points(axes):
    """The x and the y values of each detector's line."""
    return {line.get_label(): line.get_xydata().T for line in axes.lines}


def test_the_figure_of_times_shows_the_tables_times_and_means(files):
    points = drawn_points(files.figure("quality_against_time").axes[0])
    times, means = files.csv("runtime")["total_seconds"], files.csv("summary")["roc_auc"]
    assert times["a"] == pytest.approx(0.011)
    for name in "abc":
        assert points[name].ravel() == pytest.approx([times[name], means[name]])


def test_the_heat_map_the_boxes_and_the_duel_show_the_metrics_table(files):
    table = files.csv("roc_auc")[[*"abc"]]
    (cells,) = files.figure("heat_map_roc_auc").axes[0].collections
    assert np.asarray(cells.get_array()) == pytest.approx(table.to_numpy())

    boxes = files.figure("box_plot_roc_auc").axes[0].containers
    spans = {box.get_label(): box[0].get_bbox().intervalx for box in boxes}
    for name, values in table.items():
        assert spans[name] == pytest.approx(values.quantile([0.25, 0.75]).to_numpy())

    axes = files.figure("versus_roc_auc").axes[0]
    datasets = [label.get_text() for label in axes.get_yticklabels()]
    for name in "ab":
        assert drawn_points(axes)[name][0] == pytest.approx(table.loc[datasets, name].to_numpy())


def test_the_diagram_shows_the_tables_ranks(files):
    points = drawn_points(files.figure("critical_difference_f1").axes[0])
    for name, rank in files.csv("ranks_f1")["average_rank"].items():
        assert points[name][0, 1] == pytest.approx(rank)


@pytest.mark.parametrize(
    ("axis", "levels"), [("contamination", ["0.1", "0.2"]), ("outlier_rate", ["0.05", "native"])]
)
def test_a_trend_shows_the_table_by_level(files, axis, levels):
    (axes,) = (a for a in files.figure(f"by_{axis}").axes if a.get_ylabel() == "F1")
    for name, means in files.csv(f"by_{axis}/f1")[levels].iterrows():
        drawn = drawn_points(axes)[name][1]
        assert drawn[~np.isnan(drawn)] == pytest.approx(means.to_numpy())


def test_no_figure_promises_datasets_that_it_does_not_draw():
    grid = {"a": {"grid": {"k": [1, 2]}}}
    figures = Report(drawn_results(detectors=grid, report={"max_plotted_datasets": 0})).figures
    (caption,) = (each.caption for each in figures if "sensitivity" in each.path)
    assert "thin line" not in caption
