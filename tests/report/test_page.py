import base64
import re
import shutil
import subprocess
import zlib
from html import unescape
from urllib.parse import unquote

import pytest

from runner.report.assembly import Report
from runner.report.figures.rendering import images_of
from runner.report.side_by_side import SideBySide
from runner.report.writing import write_side_by_side
from tests.analysis.synthetic import (
    AWKWARD_NAMES,
    drawn_results,
    failing,
    settings_with,
)
from tests.report.browsing import CSS, click, copied, each, pick, set_width, texts, unfold
from tests.report.report_files import page_of

TWINS = [f"a_long_name_that_differs_only_in_its_middle_{at}_and_not_at_its_end" for at in (1, 2)]
DETECTORS = [*AWKWARD_NAMES, *TWINS]
DATASETS = AWKWARD_NAMES[:3]


@pytest.fixture(scope="module")
def results():
    drawn = drawn_results(
        DATASETS,
        {name: {"citation": f"On {name}."} for name in DETECTORS},
        name="<b>title</b>",
        metrics=["roc_auc", "f1"],
        baseline="a|b",
        contamination=[0.1, 0.05],
        outlier_rate=["native", 0.05],
        costs={"miss": 10, "false_alarm": 1},
        report={"second_best": True},
    )
    broken = "detector == '=1+1' and dataset == '=1+1' and (outlier_rate == 'native' or seed == 1)"
    return failing(drawn, broken, message="<img src=x>")


@pytest.fixture(scope="module")
def folder(results, tmp_path_factory):
    """The report's folder, with only the diagram and one figure of ROC curves."""
    folder, report = tmp_path_factory.mktemp("page"), Report(results)
    drawn = [report.figures[0], report.figures[-1]]
    images = [(each, images_of(each.drawing, each.fills_page)) for each in drawn]
    files = dict(report.files(images)) | {"manifest.json": b""}
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else b"")
    return folder


@pytest.fixture
def page(visit, folder):
    return visit(folder / "index.html")


def counts_of(row):
    return [str(int(row[count])) for count in ("tn", "fp", "fn", "tp")]


def fit_of(results, dataset, detector, contamination="0.1"):
    frame = results.frame.query("outlier_rate == 'native' and seed == 0")
    return frame.set_index(["dataset", "detector", "contamination"]).loc[
        (dataset, detector, contamination)
    ]


def test_the_page_stands_alone_and_names_stay_text(page):
    assert not texts(page, "[src]:not([src^='data:']), link:not([href^='data:'])")
    assert each(page, "img", "it.naturalWidth > 0") == [True]
    assert texts(page, "h1") == [f"a|b against {len(DETECTORS) - 1} detectors on 3 datasets"]
    assert texts(page, "header p")[0].startswith("<b>title</b>")
    assert set(texts(page, "[data-path=summary] tbody .name span")) == set(DETECTORS)
    assert {name.strip() for name in each(page, "#results label", "it.childNodes[1].data")} == set(
        DETECTORS
    )


def test_the_metric_picker_shows_one_leaderboard(page):
    pick(page, metric="F1")
    shown = [table for table in page.find_elements(CSS, "[data-path^=ranks_]") if table.text]
    assert [table.get_attribute("data-path") for table in shown] == ["ranks_f1"]


def test_any_scenario_has_its_tables_by_dataset(page, results, wait_until):
    pick(page, table="F1", data="outlier rate 0.05", rule="threshold for contamination 0.05")
    wait_until(lambda: texts(page, "[data-path='outlier_rate_0.05/contamination_0.05/f1']"))
    rows = results.frame.query("outlier_rate == '0.05' and contamination == '0.05'")
    expected = rows[rows["detector"] == "a|b"].groupby("dataset")["f1"].mean()[DATASETS]
    shown = each(page, "#picked tbody td:nth-child(2)", "Number(it.dataset.order)")
    assert shown == pytest.approx(list(expected))

    for metric in ("Precision", "Recall"):
        page.execute_script(
            f"byId('table').value = '{metric}'; byId('table').dispatchEvent(new Event('change'))"
        )
        path = f"outlier_rate_0.05/contamination_0.05/{metric.lower()}"
        wait_until(lambda path=path: texts(page, f"#picked [data-path='{path}']"))

    pick(page, table="ROC-AUC")  # which needs no threshold
    wait_until(lambda: texts(page, "#picked [data-path='outlier_rate_0.05/roc_auc']"))


def test_every_file_has_a_link_and_every_link_a_file(page, folder):
    script = """
        const tables = await Promise.all(all("[data-table]").map(each => unpacked(each).text()));
        document.body.insertAdjacentHTML("beforeend", tables.join(""));
    """
    page.execute_script(script)
    links = set(map(unquote, each(page, "a:not([href^='#'])", "it.getAttribute('href')")))
    assert [link for link in links if not (folder / link).exists()] == []
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    in_folders = {file for file in files if re.match("scores/|figures/(roc/|captions)", file)}
    assert files - links - in_folders == {"index.html"} and {"scores/", "figures/"} <= links


def test_tables_sort_both_ways(page, results):
    rows = results.frame.query("detector == '=1+1' and outlier_rate == 'native'")
    means = rows.groupby("dataset")["roc_auc"].mean().fillna(0.5)  # as a guess would score
    for ascending in (False, True):
        click(page, "[data-path=roc_auc] th:nth-child(5) button")
        expected = list(means.sort_values(ascending=ascending).index)
        assert texts(page, "[data-path=roc_auc] tbody .name") == expected


def test_a_first_click_puts_the_best_on_top(page):
    header = texts(page, "[data-path=summary] th")
    for name, best in (("Rank", min), ("Elo", max)):
        at = header.index(name) + 1
        click(page, f"#leaderboard [data-path=summary] th:nth-child({at}) button")
        values = each(
            page,
            f"#leaderboard [data-path=summary] tbody td:nth-child({at})",
            "Number(it.dataset.order)",
        )
        assert values[0] == best(values) != values[-1]


def test_copy_as_latex_follows_the_sorted_order(page, folder, wait_until):
    table, source = "#picked [data-path=f1]", (folder / "tables/f1.tex").read_text()
    pick(page, table="F1")
    wait_until(lambda: texts(page, table))
    assert copied(page, f"{table} .copy") == source
    assert source.count("% row 0\n") > 1  # its columns take several blocks

    click(page, f"{table} th:first-child button")
    order = [str(DATASETS.index(name)) for name in texts(page, f"{table} tbody .name")]
    latex = copied(page, f"{table} .copy")
    assert order != ["0", "1", "2"]
    assert re.findall(r"% row (\d+)", latex) == order * source.count("% row 0\n")
    for block, original in zip(*(t.split(r"\toprule") for t in (latex, source)), strict=True):
        assert sorted(block.splitlines()) == sorted(original.splitlines())


def test_back_shows_what_the_pickers_say(page, results, wait_until):
    pick(
        page,
        metric="F1",
        table="F1",
        dataset="<img",
        detector="a|b",
        mark="threshold for contamination 0.05",
    )
    page.get("about:blank")
    page.back()
    wait_until(lambda: texts(page, "main:not([aria-busy])"))
    assert each(page, "#metric, #table, #dataset, #detector", "it.value") == [
        *("F1", "<img src=x>", "a|b", "F1")
    ]
    assert each(page, ".metric", "it.hidden") == [True, False]
    assert each(page, "#picked .table", "it.dataset.path") == ["f1"]
    assert texts(page, "#confusion b") == counts_of(fit_of(results, "<img src=x>", "a|b", "0.05"))


def test_the_slider_starts_at_the_threshold_of_results_csv(page, results):
    from selenium.webdriver import Keys

    pick(page, dataset="<img", detector="a|b")
    row = fit_of(results, "<img src=x>", "a|b")
    assert texts(page, "#fit") == ["a|b on <img src=x>, seed 0"]
    assert texts(page, "#flagged")[0].startswith(f"Score > {row['threshold']:.4g}: ")
    assert texts(page, "#confusion b") == counts_of(row)
    point = "[it.cx.baseVal.value, it.cy.baseVal.value]"
    assert each(page, "circle", point)[0][1] == pytest.approx(100 - 100 * row["recall"], abs=1e-3)

    page.find_element(CSS, "#stop").send_keys(Keys.END)
    assert texts(page, "#confusion b") == ["0", "68", "0", "12"]
    assert each(page, "circle", point) == [[100, 0]]
    assert each(page, "#mark", "it.value") == ["picked by hand"]


def test_the_slider_shows_costs_and_the_least_cost_threshold(page, results):
    pick(page, dataset=DATASETS[0], detector="$x$", mark="threshold of least cost")
    row = fit_of(results, DATASETS[0], "$x$", "least_cost")
    assert texts(page, "#confusion b") == counts_of(row)
    assert texts(page, "#cost")[0].startswith(f"Cost {row['cost']:g}, at 10 for a miss")

    pick(page, mark="least cost on these very rows")
    scored = results.scores[row["fit"]]
    labels, scores = scored.labels, scored.scores
    least = min(10 * sum(scores[labels] < cut) + sum(scores[~labels] >= cut) for cut in scores)
    assert texts(page, "#cost")[0].startswith(f"Cost {least},")


def test_references_are_copied_with_their_numbers(page, folder):
    unfold(page)
    script = "getSelection().selectAllChildren(byId('methods')); return String(getSelection())"
    assert "[2] On <img src=x>." in page.execute_script(script)
    bibtex = copied(page, "#methods .fold:last-of-type .copy")
    assert bibtex == (folder / "references.bib").read_text()


def test_failures_name_their_scenario_and_seeds(page):
    assert each(
        page, "[data-path=failed_fits] tbody tr", "[...it.cells].map(c => c.textContent)"
    ) == [
        ["=1+1", "=1+1", "outlier rate 0.05", "1", "error: <img src=x>"],
        ["=1+1", "=1+1", "outlier rate native", "0, 1", "error: <img src=x>"],
    ]


def test_the_protocol_and_the_marks_are_explained_once(page):
    each(page, "details", "it.open = !it.closest('#methods')")
    text = page.find_element(CSS, "main").text
    assert [text.count(each) for each in ("rows for training", "is bold", "↑, ↓:", "baseline")] == [
        1,
        1,
        1,
        0,
    ]
    assert len(texts(page, "section")) <= 6


def test_a_phone_is_told_of_hidden_columns_and_shows_whole_names(page, wait_until):
    set_width(page, 390)
    each(page, "details", "it.open = true")
    cue = page.find_element(CSS, "[data-path=pairs_roc_auc] .cue")
    wait_until(lambda: cue.text.startswith("Scroll for"))
    assert "p (Holm)" in cue.text
    assert page.execute_script("return document.documentElement.scrollWidth") <= 390
    names = "#leaderboard td.name, #leaderboard td.name *"
    assert not any(each(page, names, "it.scrollWidth > it.clientWidth + 1"))
    assert max(each(page, names, "it.offsetWidth")) < 390 / 3


def test_printing_to_a4_keeps_every_column(page, need, tmp_path, wait_until):
    need(bool(shutil.which("pdftotext")), "pdftotext")
    pick(page, table="Confusion")
    wait_until(lambda: texts(page, "#picked [data-path=confusion]"))
    matrices = each(page, "#picked td[data-order]", "it.firstChild.textContent")
    pdf = page.execute_cdp_cmd("Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69})
    (tmp_path / "page.pdf").write_bytes(base64.b64decode(pdf["data"]))
    text = subprocess.check_output(["pdftotext", "-raw", tmp_path / "page.pdf", "-"], text=True)
    assert len(matrices) == 32
    assert [each for each in matrices if each.replace(" ", "") not in text.replace(" ", "")] == []
    assert text.count("Losses") > 1  # the header of the pairs, on each of their pages
    assert not texts(page, ".paper")


def test_whatever_the_report_has_is_on_the_page():
    cards = {"a": {"grid": {"k": [1, 2]}, "needs_labels": True}, "b": {}}
    changes = {"labelled": [0.1, 0.5], "anomaly_types": ["local", "global"], "baseline": "b"}
    report = Report(drawn_results(detectors=cards, seeds=[0], metrics=["mcc"], **changes))
    images = [
        (figure, dict.fromkeys(["png", "pdf", "page"], bytes(24))) for figure in report.figures
    ]
    html = page_of(report, images).decode()
    packed = re.findall('class="packed">(.*?)<', html)
    html = unescape(
        html + "".join(zlib.decompress(base64.b64decode(each)).decode() for each in packed)
    )
    shown = set(re.findall(r'data-(?:path|table)="(.*?)"', html))
    assert shown == {table.path for table in report.all_tables()}
    figures = re.findall(r'href="(figures/.*?)\.pdf"', html)
    assert sorted(figures) == sorted(
        each.path for each in report.figures if "/roc/" not in each.path
    )


def test_a_long_table_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr("runner.report.page.html.MOST_CELLS", 10)
    assert b"Only the first 1 of 3 rows; tables/ranks_f1.csv has all" in page_of(
        Report(drawn_results())
    )


def test_runs_side_by_side_have_a_page_that_sorts_and_keeps_names_as_text(visit, tmp_path):
    runs = {
        name: drawn_results(detectors=AWKWARD_NAMES, scaler=scaler, metrics=["roc_auc"])
        for name, scaler in zip(AWKWARD_NAMES[:2], ("standard", "none"), strict=True)
    }
    settings = settings_with().changed(side_by_side=list(runs), out=str(tmp_path / "page"))
    page = visit(write_side_by_side(SideBySide(runs, settings)) / "index.html", 390)
    assert each(page, "img", "it.naturalWidth > 0") == [True]
    assert page.execute_script("return document.documentElement.scrollWidth") <= 390
    assert "order" in texts(page, ".verdict")[0].split(".")[0]
    click(page, "[data-path=side_by_side] th")
    names = texts(page, "[data-path=side_by_side] td.name")
    assert sorted(names) == sorted(AWKWARD_NAMES)
    assert each(page, "[aria-sort]", "it.textContent.trim()") == ["Detector"]
