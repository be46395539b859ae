"""The docs' examples run as written: each Python block, and each `python -m runner` line."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from runner.cli import main

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "your-data",
        "your-detector",
        "from-python",
        "saved-results",
        "metrics",
        "protocols",
        "studies",
        "labels",
    ],
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("runner.config.locations.user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    namespace = {"__name__": "__main__"}
    for language, file, code in BLOCK.findall((ROOT / f"docs/{page}.md").read_text("utf-8")):
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(code)
        elif language == "python":
            exec(code, namespace)
        elif language == "sh":
            for line in re.findall(
                r"^python -m runner (.*)", code.replace("\\\n", ""), re.MULTILINE
            ):
                assert (
                    main([*shlex.split(line, comments=True), "report.figures=false", "jobs=1"]) == 0
                ), line
    assert list(tmp_path.rglob("results.csv"))


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
