import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
import yaml
from hypothesis import settings

ROOT = Path(__file__).parent.parent
IS_FULL_RUN = os.environ.get("OUTLIERBENCH_FULL_TESTS") == "1"

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not IS_FULL_RUN:
        pytest.skip("slow: set OUTLIERBENCH_FULL_TESTS=1")


@pytest.fixture(scope="session")
def shared():
    """Public data and published tables, kept beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture(scope="session")
def need():
    """Skip a test whose tool is missing, except in a full run, where that is a failure."""

    def check(present, what):
        if not present:
            stop = pytest.fail if IS_FULL_RUN else pytest.skip
            stop(f"needs {what}")

    return check


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str
    out: Path

    @property
    def results(self):
        assert (self.out / "results.csv").exists(), self.stderr
        return pd.read_csv(self.out / "results.csv")

    @property
    def timings(self):
        return pd.read_csv(self.out / "timings.csv")


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Run the command line in an empty folder, with its own store and no figures by default."""
    from runner.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, out="report"):
        defaults = {"store": "store", "jobs": 1, "report.figures": "false", "out": out}
        given = {str(argument).partition("=")[0] for argument in arguments}
        if given & {"list", "verify", "--help"}:
            defaults = {}
        extra = [f"{key}={value}" for key, value in defaults.items() if value and key not in given]
        code = main([*map(str, arguments), *extra])
        return Run(code, *capfd.readouterr(), tmp_path / (out or "reports"))

    return run


@pytest.fixture
def own_detectors(tmp_path):
    """Give cards to classes of troublemakers.py, and return the arguments that select them."""
    shutil.copy(ROOT / "tests/execution/troublemakers.py", tmp_path)
    (cards := tmp_path / "my_conf" / "detectors").mkdir(parents=True)

    def select(*names, beside=("knn",)):
        for name in names:
            card = {name: {"target": f"troublemakers.{name}"}}
            (cards / f"{name}.yaml").write_text(yaml.safe_dump(card))
        return ["--config-dir", "my_conf", f"detectors=[{','.join([*beside, *names])}]"]

    return select


@pytest.fixture
def spawn(tmp_path):
    """Start a Python process in the test's folder, and make sure that it ends."""
    started = []

    def spawn(*arguments, **options):
        options = {
            "cwd": tmp_path,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        } | options
        started.append(subprocess.Popen([sys.executable, *arguments], text=True, **options))
        return started[-1]

    yield spawn
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def wait_until():
    def wait_until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.05)

    return wait_until
