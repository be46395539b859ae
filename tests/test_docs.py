"""The docs' examples run as written: each Python block, and each `python -m runner` line."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from runner.cli import main

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    *["your-data", "your-detector", "from-python", "saved-results"],
    *["metrics", "protocols", "studies", "labels", "reference"],
]


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("runner.config.locations.user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def follow(page, *arguments):
        namespace = {"__name__": "__main__"}
        for language, file, code in BLOCK.findall((ROOT / f"docs/{page}.md").read_text("utf-8")):
            if file:
                Path(file).parent.mkdir(parents=True, exist_ok=True)
                Path(file).write_text(code)
            elif language == "python":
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


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, follow, tmp_path):
    follow(page, "report.figures=false")
    assert list(tmp_path.rglob("results.csv"))


@pytest.mark.slow
def test_a_users_detector_reaches_a_compiled_paper(follow, need, tmp_path):
    need(all(map(shutil.which, ("pdflatex", "bibtex", "pdftotext"))), "pdflatex and pdftotext")
    follow("paper")
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert not re.findall("Overfull|undefined|Float too large", log)
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], text=True)
    for part in ("Table 3", "Figure 1", "power=4", "Average rank", "Ours", "Ramaswamy"):
        assert part in text
    assert "continued" not in text


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name}: {file}#{anchor}"
