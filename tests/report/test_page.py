import os
import shutil
from importlib.util import find_spec

import pytest

from runner.report.contents import Report
from runner.report.figures.rendering import render
from runner.report.page import html
from tests.analysis.synthetic import AWKWARD_NAMES, drawn_results, failing

CSS = "css selector"
FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


@pytest.fixture(scope="module")
def results():
    cards = {name: {"citation": f"On {name}."} for name in AWKWARD_NAMES}
    drawn = drawn_results(AWKWARD_NAMES[:3], cards, name="<b>title</b>")
    return failing(drawn, "detector == '=1+1' and dataset == '=1+1'", message="<img src=x>")


@pytest.fixture(scope="module")
def report(results):
    return Report(results)


@pytest.fixture(scope="module")
def page(need, report, tmp_path_factory):
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    need(bool(browser and driver and find_spec("selenium")), "Chromium, ChromeDriver and selenium")
    from selenium import webdriver

    folder = tmp_path_factory.mktemp("page")
    images = {figure.path: render(figure) for figure in report.figures() if "/roc" in figure.path}
    (folder / "index.html").write_bytes(report.page(images))
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*FLAGS, f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * as_root):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as page:
        page.set_window_size(1300, 900)
        page.get((folder / "index.html").as_uri())
        yield page


def texts(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
    return page.execute_script(script, selector)


def click(page, selector):
    page.execute_script("arguments[0].click()", page.find_element(CSS, selector))


def test_the_page_stands_alone_and_names_stay_text(page):
    assert not page.get_log("browser")
    assert not texts(page, "[src]:not([src^='data:']), [href]:not([href^='#'], [href^='data:'])")
    assert (
        page.execute_script("return [...document.images].map(i => i.naturalWidth > 0)") == [1] * 4
    )
    assert texts(page, "h1") == ["<b>title</b>"]
    assert set(texts(page, "[data-path=summary] tbody .name")) == set(AWKWARD_NAMES)
    assert texts(page, "#methods li")[1] == "On <img src=x>."


def test_the_metric_switch_shows_one_leaderboard(page):
    click(page, "#metric button:nth-child(4)")
    shown = [table for table in page.find_elements(CSS, "[data-path^=ranks_]") if table.text]
    assert [table.get_attribute("data-path") for table in shown] == ["ranks_f1"]


def test_tables_sort_both_ways_with_failures_last(page, results):
    means = results.frame.query("detector == '=1+1'").groupby("dataset")["roc_auc"].mean()
    for ascending in (False, True):
        click(page, "[data-path=roc_auc] th:nth-child(4) button")
        expected = list(means.sort_values(ascending=ascending).index)
        assert texts(page, "[data-path=roc_auc] tbody .name") == expected


def test_copy_as_latex_gives_the_tables_file(page, report):
    page.execute_script("navigator.clipboard.writeText = async text => { window.copied = text }")
    click(page, "[data-path=summary] .copy")
    expected = dict(report.tables())["tables/summary.tex"].decode()
    assert page.execute_script("return window.copied") == expected


def test_the_slider_moves_the_matrix_and_the_point(page, results):
    from selenium.webdriver import Keys
    from selenium.webdriver.support.select import Select

    Select(page.find_element(CSS, "#dataset")).select_by_index(1)
    Select(page.find_element(CSS, "#detector")).select_by_index(3)
    row = results.frame.query("dataset == '<img src=x>' and detector == 'a|b'").iloc[0]
    assert texts(page, "#confusion b") == [str(row[count]) for count in ("tn", "fp", "fn", "tp")]
    point = page.find_element(CSS, "#point")
    assert float(point.get_attribute("cy")) == pytest.approx(100 - 100 * row["recall"])

    page.find_element(CSS, "#threshold").send_keys(Keys.END)
    assert texts(page, "#confusion b") == ["0", "68", "0", "12"]
    assert (point.get_attribute("cx"), point.get_attribute("cy")) == ("100", "0")


def test_nothing_spills_over_a_phones_width(page):
    phone = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    width = page.execute_script("return document.documentElement.scrollWidth")
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 375


def test_a_long_table_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(html, "_MOST_CELLS", 10)
    assert b"Only the first 2 of 3 rows; tables/f1.csv has all" in Report(drawn_results()).page({})
