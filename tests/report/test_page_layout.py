"""What is where on the screen, in a wide window and on a phone."""

import pytest

from runner.report.conclusions import study_finding
from runner.report.exhibits import Section
from runner.report.view import ReportView
from tests.analysis.synthetic import drawn_results, failing
from tests.report.browsing import CSS, copied, each, texts, written_page

DETECTORS = [*(f"rival_{at}" for at in range(20)), "mine"]
BY_DATASET = "#ranks [data-path=roc_auc]"
at_both_widths = pytest.mark.parametrize("width", [1300, 390])

# Whether the element lies in the window with nothing over it, from its left edge to its right.
IS_IN_SIGHT = """(box => [box.left + 2, box.right - 2].every(x => [box.top + 2, box.bottom - 2]
    .every(y => it.contains(document.elementFromPoint(x, y)))))(it.getBoundingClientRect())"""


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    datasets = [f"dataset_of_a_long_name_{at}" for at in range(43)]
    results = drawn_results(datasets, DETECTORS, metrics=["roc_auc", "f1"], baseline="mine")
    results = failing(
        results, f"detector == 'rival_1' and dataset == '{datasets[1]}' and seed == 0"
    )
    overflagging = results.frame.eval(f"detector == 'rival_0' and dataset == '{datasets[0]}'")
    results.frame.loc[overflagging, ["fp", "tn", "fpr"]] = 68, 0, 1.0
    return written_page(results, tmp_path_factory.mktemp("board"), [Section.LEADERBOARD])


def scroll_to(page, selector):
    each(page, selector, "it.scrollIntoView()")


@at_both_widths
def test_the_first_screen_has_the_verdict_and_the_ratings(visit, board, width):
    page = visit(board, width)
    assert "mine is" in texts(page, "#leaderboard .verdict")[0]
    assert each(page, "#leaderboard .verdict", IS_IN_SIGHT) == [True]
    [picture] = each(page, "#leaderboard img[alt^=Elo]", "it.getBoundingClientRect()")
    assert picture["top"] + picture["height"] * 2 / 3 < 800 and picture["right"] <= width
    summary = page.find_element(CSS, "#leaderboard [data-path=summary]")
    assert summary.rect["y"] > picture["bottom"]


@at_both_widths
def test_a_study_opens_with_its_finding(visit, tmp_path, width):
    results = drawn_results(anomaly_types=["local", "global"], metrics=["roc_auc"])
    page = visit(written_page(results, tmp_path, [Section.STUDY]), width)
    assert texts(page, "h2")[:2] == ["Study: anomaly types", "Leaderboard: anomaly type local"]
    assert texts(page, "#study .verdict") == [study_finding(ReportView(results))]
    assert each(page, "#study .verdict, #study img", IS_IN_SIGHT) == [True, True]
    assert "by_anomaly_type/ranks_roc_auc" in each(page, "#study .table", "it.dataset.path")
    assert "local" not in texts(page, "header")[0]


@at_both_widths
def test_the_baseline_comes_first_and_is_marked(visit, board, width):
    page = visit(board, width)
    scroll_to(page, BY_DATASET)
    assert texts(page, f"{BY_DATASET} th") == ["Dataset", "mine", *DETECTORS[:-1], "Chance"]
    assert each(page, f"{BY_DATASET} th.baseline", IS_IN_SIGHT) == [True]
    assert each(page, f"{BY_DATASET} .baseline", "it.cellIndex") == [1] * (1 + 43 + 1)
    mean = "#leaderboard [data-path=summary] .baseline td:nth-child(2)"
    assert texts(page, f"{BY_DATASET} tfoot .baseline") == texts(page, mean)
    latex = copied(page, f"{BY_DATASET} .copy")
    assert latex.index(r"rival\_19") < latex.rindex("& mine")


@at_both_widths
def test_the_header_and_the_names_stay_while_a_long_table_scrolls(visit, board, width):
    page = visit(board, width)
    scroll_to(page, BY_DATASET)
    each(page, f"{BY_DATASET} .scroll", "it.scrollTo(it.scrollWidth, it.scrollHeight)")
    corners = f"{BY_DATASET} :is(thead, tfoot) tr > :is(:first-child, :last-child)"
    assert each(page, corners, IS_IN_SIGHT) == [True] * 4
    assert "43 rows" in texts(page, f"{BY_DATASET} .cue")[0]


@at_both_widths
def test_marks_and_notes_leave_the_digits_in_line(visit, board, width):
    page = visit(board, width)
    each(page, ".metric", "it.hidden = false")
    end_of_digits = """(range => {
        range.selectNode(it.firstChild);
        return [it.cellIndex, Math.round(range.getBoundingClientRect().right)];
    })(new Range())"""
    for table in ("#leaderboard [data-path=summary]", "#ranks [data-path=f1]"):
        marks = "".join(texts(page, f"{table} i"))
        assert all(sign in marks for sign in ("↑", "!", "failed"))
        ends = {tuple(end) for end in each(page, f"{table} td[data-order]", end_of_digits)}
        assert len(ends) == len(dict(ends))


def test_200_datasets_by_22_detectors_are_whole(visit, tmp_path):
    datasets = [f"d{at}" for at in range(200)]
    results = drawn_results(datasets, [*DETECTORS, "last"], seeds=[0], metrics=["roc_auc"])
    page = visit(written_page(results, tmp_path))
    assert texts(page, f"{BY_DATASET} tbody .name") == datasets
    assert page.find_element(CSS, f"{BY_DATASET} .copy").is_displayed()


def test_a_phone_shows_every_link_of_the_section_bar(visit, board):
    in_sight = each(visit(board, 390), "nav a", IS_IN_SIGHT)
    assert len(in_sight) > 8 and all(in_sight)


@at_both_widths
def test_nothing_covers_the_focus(visit, board, width):
    from selenium.webdriver import ActionChains, Keys

    page = visit(board, width)
    each(page, f"{BY_DATASET} .scroll", "it.scrollTop = 500")
    each(page, f"{BY_DATASET} .copy", "it.focus()")
    # Going backwards brings columns from under the names, and the page from under the bar.
    for _ in range(len(DETECTORS) + 14):
        ActionChains(page, 0).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
        covered = f"{IS_IN_SIGHT} ? '' : it.outerHTML"
        assert not any(each(page, ":focus:not(.scroll)", covered))
    assert texts(page, "[data-path=ranks_roc_auc] :focus")
