"""What the page keeps of the reader's choices, and what it says when it cannot."""

from dataclasses import replace

import pytest

from runner.results.fit_scores import FitScores
from tests.analysis.synthetic import drawn_results, failing
from tests.report.browsing import CSS, click, each, pick, texts, written_page


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    datasets = ["x", "y", *(f"d{at}" for at in range(28))]
    results = drawn_results(datasets, metrics=["roc_auc", "f1"], contamination=[0.1, 0.05])
    results = failing(results, "detector == 'b' and dataset == 'y'")
    return written_page(results, tmp_path_factory.mktemp("state"))


def notices(page):
    return [each.text for each in page.find_elements(CSS, "output") if each.is_displayed()]


def shown(page):
    return {
        "names": texts(page, "tbody .name"),
        "sorted": each(page, "th", "it.ariaSort"),
        "unfolded": each(page, "details", "it.open"),
        "boxes": each(page, ".scroll", "it.scrollTop"),
        "place": each(page, "#methods", "Math.round(it.getBoundingClientRect().top)"),
    }


@pytest.mark.parametrize("way", ["back", "reload"])
@pytest.mark.slow
def test_the_order_the_unfolded_tables_and_the_place_come_back(visit, file, wait_until, way):
    page = visit(file)
    at_first = shown(page)
    click(page, "nav [href='#ranks']")
    pick(page, metric="F1", table="F1")
    wait_until(lambda: texts(page, "#picked [data-path=f1]"))
    for table in ("#leaderboard", "#picked", "#picked", "[data-path=ranks_f1]"):
        click(page, f"{table} th:nth-child(3) button")
    click(page, ".fold:has([data-path=pairs_f1]) summary")
    each(page, "#picked .scroll", "it.scrollTop = 90")
    each(page, "#more", "it.scrollIntoView()")
    wait_until(lambda: page.execute_script("return history.state.scrollY === scrollY"))
    wait_until(lambda: '"top":90' in page.execute_script("return JSON.stringify(history.state)"))
    left = shown(page)
    assert all(left[part] != at_first[part] for part in left)

    if way == "back":
        page.get("about:blank")
        page.back()
    else:
        page.refresh()
    wait_until(lambda: texts(page, "main:not([aria-busy])"))
    assert shown(page) == left


def test_a_table_that_another_threshold_lacks_is_named_and_returns(visit, file, wait_until):
    page = visit(file)
    pick(page, table="MCC")
    assert notices(page) == []
    pick(page, rule="threshold for contamination 0.05")
    assert notices(page) == ["“MCC” is not available for this choice, so “ROC-AUC” is shown."]
    wait_until(lambda: texts(page, "#picked [data-path=roc_auc]"))
    pick(page, rule="threshold for contamination 0.1")
    wait_until(lambda: texts(page, "#picked [data-path=mcc]"))
    assert notices(page) == []


def test_a_detector_that_another_dataset_lacks_is_named_and_returns(visit, file):
    page = visit(file)
    pick(page, dataset="x", detector="b")
    pick(page, dataset="y")
    assert notices(page) == ["“b” is not available for this choice, so “a” is shown."]
    assert texts(page, "#fit") == ["a on y, seed 0"]
    pick(page, dataset="x")
    assert (texts(page, "#fit"), notices(page)) == (["b on x, seed 0"], [])


def test_a_threshold_picked_by_hand_belongs_to_its_fit(visit, file):
    from selenium.webdriver import Keys

    page = visit(file)
    pick(page, dataset="x", detector="a")
    page.find_element(CSS, "#stop").send_keys(Keys.END)
    pick(page, detector="c")
    assert notices(page) == [
        "“picked by hand” is not available for this choice, "
        "so “threshold for contamination 0.1” is shown."
    ]
    pick(page, detector="a")
    assert (texts(page, "#confusion b"), notices(page)) == (["0", "68", "0", "12"], [])


def test_the_slider_shows_a_tuned_detector_at_the_first_seed(visit, tmp_path):
    cards = {"plain": {}, "tuned": {"grid": {"k": [1, 2]}}}
    results = drawn_results(["x"], cards, metrics=["roc_auc"], tuning="oracle")
    frame = results.frame
    # The first setting is best only for the second seed.
    frame["roc_auc"] = 0.6 + 0.3 * (frame["params"].str.contains("1") == (frame["seed"] == 1))
    page = visit(written_page(results, tmp_path))
    pick(page, detector="tuned")
    assert texts(page, "#fit")[0].endswith('seed 0, {"k": 2}')


def test_the_slider_is_hidden_for_a_dataset_with_curves_and_no_scores(visit, tmp_path):
    results = drawn_results(["x", "y"], metrics=["roc_auc"])
    scores, scored = results.scores, results.frame.query("dataset == 'y' and detector == 'c'")
    kept = FitScores(
        [(fit, scores[fit]) for fit in scored["fit"]], {fit: scores.curve(fit) for fit in scores}
    )
    page = visit(written_page(replace(results, scores=kept), tmp_path))
    slider = page.find_element(CSS, "#slider")
    pick(page, dataset="x")
    assert len(texts(page, "#roc [data-name]")) == 3 and not slider.is_displayed()
    pick(page, dataset="y")
    assert slider.is_displayed() and texts(page, "#detector option") == ["c"]
