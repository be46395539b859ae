"""The page's view of one dataset, and its topic of tuning."""

import numpy as np
import pytest

from runner.report.assembly import Report
from tests.analysis.synthetic import drawn_results
from tests.report.browsing import CSS, click, each, texts, written_page

DATASETS = [f"set{at}" for at in range(60)]


@pytest.fixture(scope="module")
def results():
    cards = {"mine": {}, **{name: {} for name in "abcd"}, "tuned": {"grid": {"k": [1, 2]}}}
    keys = {"seeds": [0], "metrics": ["roc_auc", "pr_auc"], "tuning": "oracle"}
    results = drawn_results(DATASETS, cards, baseline="mine", **keys)
    results.default_points["tuned"] = '{"k": 1}'
    return results


@pytest.fixture(scope="module")
def file(results, tmp_path_factory):
    return written_page(results, tmp_path_factory.mktemp("datasets"))


def areas(page, plot):
    """The area under each drawn curve, by the detector's name."""
    points = "[it.dataset.name, [...it.points].map(p => [p.x / 100, 1 - p.y / 100])]"
    return {
        name: np.trapezoid(*np.transpose(line)[::-1])
        for name, line in each(page, f"#{plot} [data-name]", points)
    }


@pytest.mark.slow
def test_it_opens_on_the_largest_loss_of_the_users_method(visit, file, results):
    (duels,) = (t.records for t in Report(results).all_tables() if t.path == "versus_roc_auc")
    page = visit(file)
    assert each(page, "#dataset", "it.value") == [duels["dataset"].iloc[-1]]
    assert {"mine", duels["rival_detector"].iloc[0]} < areas(page, "roc").keys()


def test_any_dataset_is_found_and_shows_the_results_and_the_ticked_curves(visit, file, results):
    page = visit(file)
    page.find_element(CSS, "#search").send_keys("T59")
    assert each(page, "#dataset", "it.value") == ["set59"]
    assert "280 rows" in texts(page, "#facts")[0]
    rows = results.frame.query("dataset == 'set59'").sort_values("roc_auc")
    expected = rows.groupby("detector")[["roc_auc", "pr_auc"]].last()
    cells = each(page, "#results tr", "[...it.cells].map(cell => cell.textContent.trim())")
    assert {name: float(area) for name, area, _ in cells} == pytest.approx(
        dict(expected["roc_auc"]), abs=6e-4
    )

    each(page, "#results :not(:checked):is(input)", "it.click()")
    for plot in ("roc", "pr"):
        assert areas(page, plot) == pytest.approx(dict(expected[f"{plot}_auc"]), abs=0.01)
    click(page, "#results .method input")
    assert "mine" not in areas(page, "roc")
    page.find_element(CSS, "#search").send_keys("x")
    assert "No name" in texts(page, "output[for=dataset]")[0]


def test_tuning_opens_with_its_gain_and_has_a_line_for_each_detector(visit, file, results):
    page, grid = visit(file), results.frame.query("detector == 'tuned'")
    gain = grid.groupby("dataset")["roc_auc"].max().mean() - grid[::2]["roc_auc"].mean()
    assert f"{gain:+.3f}" in texts(page, "#more .fold > .verdict")[0]
    assert each(page, "#more .table", "it.dataset.path")[:2] == ["tuning/gain", "tuning/chosen"]
    assert texts(page, "[data-path='tuning/chosen'] tbody .name") == ["tuned"]
