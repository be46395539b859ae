"""What is where on the screen, in a wide window and on a phone."""

import pytest

from runner.report.conclusions import finding
from runner.report.exhibits import Section
from runner.report.view import ReportView
from tests.analysis.synthetic import drawn_results, failing
from tests.report.browsing import CSS, click, copied, each, texts, unfold, written_page

DETECTORS = [*(f"rival_{at}" for at in range(20)), "mine"]
BY_DATASET = "#picked [data-path=roc_auc]"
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
    return written_page(results, tmp_path_factory.mktemp("board"), [Section.METRIC])


def scroll_to(page, selector):
    unfold(page)
    each(page, selector, "it.scrollIntoView()")


@at_both_widths
@pytest.mark.slow
def test_the_first_screen_has_the_title_the_verdict_and_the_leaderboard(visit, board, width):
    page = visit(board, width)
    assert texts(page, "h1") == ["mine against 20 detectors on 43 datasets"]
    assert "mine is" in texts(page, "#leaderboard .verdict")[0]
    first = "h1, #leaderboard .verdict, [data-path=summary] tbody tr:nth-child(-n+5) .name"
    assert each(page, first, IS_IN_SIGHT) == [True] * 7
    assert page.execute_script("return document.documentElement.scrollWidth") <= width
    [diagram] = each(page, "img[alt^=Critical]", "it.width")
    assert diagram > 0.85 * width


@at_both_widths
@pytest.mark.parametrize(
    ("keys", "section", "said"),
    [
        ({"anomaly_types": ["local", "global"]}, Section.STUDY, "moves most"),
        ({"labelled": [0.1, 0.5]}, Section.LABELS, "of the outliers labelled"),
    ],
)
@pytest.mark.slow
def test_a_study_or_a_run_with_labels_opens_with_its_finding(
    visit, tmp_path, width, keys, section, said
):
    cards = {"a": {"needs_labels": "labelled" in keys}, "b": {}, "c": {}}
    results = drawn_results(detectors=cards, metrics=["roc_auc"], **keys)
    page = visit(written_page(results, tmp_path, [section]), width)
    assert texts(page, "#finding .verdict") == [finding(ReportView(results))]
    assert said in texts(page, "main .verdict")[0]
    assert each(page, "#finding .verdict, #finding img", IS_IN_SIGHT) == [True, True]
    assert "local" not in texts(page, "header")[0]


@at_both_widths
def test_the_users_method_comes_first_and_is_marked(visit, board, width):
    page = visit(board, width)
    scroll_to(page, BY_DATASET)
    assert texts(page, f"{BY_DATASET} th") == ["Dataset", "mine", *DETECTORS[:-1], "Chance"]
    assert each(page, f"{BY_DATASET} th.method", IS_IN_SIGHT) == [True]
    assert each(page, f"{BY_DATASET} .method", "it.cellIndex") == [1] * (1 + 43 + 1)
    mean = "#leaderboard [data-path=summary] .method td:nth-child(2)"
    assert texts(page, f"{BY_DATASET} tfoot .method") == texts(page, mean)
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
    click(page, f"{BY_DATASET} th:nth-child(2) button")  # which returns to the first row
    assert each(page, f"{BY_DATASET} .scroll", "it.scrollTop") == [0]


@at_both_widths
def test_marks_and_notes_leave_the_digits_in_line(visit, board, width):
    page = visit(board, width)
    unfold(page)
    end_of_digits = """(range => {
        range.selectNode(it.firstChild);
        return [it.cellIndex, Math.round(range.getBoundingClientRect().right)];
    })(new Range())"""
    for table in ("#leaderboard [data-path=summary]", BY_DATASET):
        marks = "".join(texts(page, f"{table} i"))
        assert all(sign in marks for sign in ("↑", "failed"))
        ends = {tuple(end) for end in each(page, f"{table} td[data-order]", end_of_digits)}
        assert len(ends) == len(dict(ends))


@pytest.mark.slow
def test_200_datasets_by_22_detectors_are_whole(visit, tmp_path):
    datasets = [f"d{at}" for at in range(200)]
    results = drawn_results(datasets, [*DETECTORS, "last"], seeds=[0], metrics=["roc_auc"])
    page = visit(written_page(results, tmp_path))
    unfold(page)
    assert texts(page, f"{BY_DATASET} tbody .name") == datasets
    assert page.find_element(CSS, f"{BY_DATASET} .copy").is_displayed()


def test_a_phone_shows_every_link_of_the_section_bar(visit, board):
    in_sight = each(visit(board, 390), "nav a", IS_IN_SIGHT)
    assert len(in_sight) == 5 and all(in_sight)


@at_both_widths
def test_nothing_covers_the_focus(visit, board, width):
    from selenium.webdriver import ActionChains, Keys

    page = visit(board, width)
    unfold(page)
    each(page, f"{BY_DATASET} .scroll", "it.scrollTop = 500")
    each(page, f"{BY_DATASET} .copy", "it.focus()")
    # Going backwards brings columns from under the names, and the page from under the bar.
    for _ in range(len(DETECTORS) + 8):
        ActionChains(page, 0).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
        covered = f"{IS_IN_SIGHT} ? '' : it.outerHTML"
        assert not any(each(page, ":focus:not(.scroll)", covered))
    assert texts(page, "#datasets :focus")
