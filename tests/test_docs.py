"""The docs' examples run as written: each Python block, and each `python -m runner` line."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from runner.cli import main
from runner.config.locations import board_parts

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    *("your-data", "your-detector", "tuning", "from-python"),
    *("saved-results", "metrics", "protocols", "using-a-detector", "supplement"),
]


def read(page):
    return (ROOT / f"docs/{page}.md").read_text("utf-8")


def write_files(text):
    for _, file, code in BLOCK.findall(text):
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(code)


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Run a page's examples in a folder that has the tutorial's method, as the pages assume."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("runner.config.locations.user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    write_files(read("tutorial"))

    def follow(text, *arguments):
        write_files(text)
        namespace = {"__name__": "__main__"}
        for language, file, code in BLOCK.findall(text):
            if language == "python" and not file:
                exec(code, namespace)
            elif language == "sh":
                for line in code.replace("\\\n", "").splitlines():
                    if line.startswith("python -m runner "):
                        words = shlex.split(line, comments=True)[3:]
                        assert main([*words, "jobs=1", *arguments]) == 0, line
                    elif line.startswith("pdflatex"):
                        quietly = {"stdin": subprocess.DEVNULL, "capture_output": True}
                        subprocess.run(line, shell=True, check=True, **quietly)

    return follow


def test_the_tutorial_gives_the_table_and_files_that_it_shows(follow, capfd):
    steps = read("tutorial")
    follow(steps, "report.figures=false")
    printed = capfd.readouterr().out
    [table] = [code for language, _, code in BLOCK.findall(steps) if language == "text"]
    assert set(table.splitlines()) <= set(printed.splitlines())
    assert re.findall(r"Fits to run: (\d+)", printed) == ["60", "0", "12"]
    assert Path("reports/quick/index.html").exists()
    assert Path("reports/thresholds/tables/contamination_0.05").is_dir()


@pytest.fixture
def on_boards(follow, shared, capfd):
    def on_boards(page):
        follow(read(page), "report.figures=false", f"data_dir={shared / 'data'}", "offline=true")
        return " ".join(capfd.readouterr().out.split())

    return on_boards


@pytest.mark.slow
def test_an_author_goes_from_dev_to_a_board_and_fits_nothing_else(on_boards):
    said = on_boards("developing")
    assert re.findall(r"Fits to run: (\d+)", said) == ["3", "9", "2"]
    assert "Put it on its card" in said
    rivals = len(board_parts(ROOT / "reports/reference/oddbench_tuned"))
    assert re.search(rf"mine is [\w ]+ of {rivals + 1}", said)
    assert Path("reports/oddbench_tuned/index.html").exists()


@pytest.mark.slow
def test_a_script_is_placed_on_a_board(on_boards, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    assert re.search(r"rival is [\w ]+ of \d+", on_boards("scripts"))
    results = pd.read_csv("reports/adbench_novelty_tuned/results.csv")
    assert list(results.query("detector == 'rival'")["status"]) == ["ok"] * 20


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, follow, tmp_path):
    follow(read(page), "report.figures=false")
    assert list(tmp_path.rglob("results.csv"))


@pytest.mark.slow
def test_the_ensemble_runs_outside_the_harness_as_shown():
    [code] = [
        code for language, _, code in BLOCK.findall(read("detectors")) if language == "python"
    ]
    exec(code, names := {})
    assert names["scores"].shape == names["flags"].shape == (100,)


@pytest.mark.slow
def test_a_users_detector_reaches_a_compiled_paper_and_rebuttal(follow, need, shared, tmp_path):
    need(all(map(shutil.which, ("pdflatex", "bibtex", "pdftotext"))), "pdflatex and pdftotext")
    follow(read("paper"), f"data_dir={shared / 'data'}", "offline=true")
    expected = {
        "paper": ("Table 3", "Figure 1", "power=4", "Average rank", "Ours", "Ramaswamy"),
        "rebuttal": ("Table 6", "Ensemble", "novelty", "holdout", "95% interval", "L1 norm only"),
    }
    for name, parts in expected.items():
        log = (tmp_path / f"{name}.log").read_text(errors="replace")
        assert not re.findall("Overfull|undefined|multiply.defined|Float too large", log)
        text = subprocess.check_output(["pdftotext", f"{name}.pdf", "-"], text=True)
        assert [part for part in parts if part not in text] == []
        assert "continued" not in text


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text("utf-8").partition("## The manual")[2]
    listed = re.findall(r"\(docs/(\S+)\)", table)
    assert sorted(listed) == sorted(page.name for page in ROOT.glob("docs/*.md"))


def test_links_lead_somewhere():
    others = [ROOT / name for name in ("README.md", "CHANGELOG.md", "benchmarks/README.md")]
    for page in [*others, *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name}: {file}#{anchor}"
