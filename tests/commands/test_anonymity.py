"""No file of a report names its author, and the report still opens and verifies."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from runner.anonymity import anonymous, personal
from runner.results.manifest import manifest_json
from tests.analysis.synthetic import drawn_results

NAME = "some_login"
DETECTOR = """
import warnings
from pathlib import Path
import numpy as np

class Mine:
    def __init__(self, weights=""):
        self.weights = weights

    def fit(self, X):
        warnings.warn(f"Looking in {Path.home()}")
        self.weight = float(Path(self.weights).read_text())

    def decision_function(self, X):
        return self.weight * np.abs(X).sum(axis=1)
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path / "homes" / NAME).mkdir(parents=True)
    for variable, value in {"HOME": home, "USERPROFILE": home, "LOGNAME": NAME}.items():
        monkeypatch.setenv(variable, str(value))
    return home


def write_data(folder):
    folder.mkdir(parents=True, exist_ok=True)
    labels = np.arange(60) < 8
    X = np.random.default_rng(0).normal(size=(60, 3)) + labels[:, None]
    pd.DataFrame(X, columns=[*"abc"]).assign(label=labels * 1).to_csv(folder / "d.csv", index=False)
    return folder / "d.csv"


def files_that_name_the_author(folder):
    def text_of(path):
        if path.suffix == ".parquet":
            return pd.read_parquet(path).to_csv()
        return path.read_text("utf-8", "replace")

    files = [path for path in folder.rglob("*") if path.is_file()]
    assert len(files) > 2
    # LaTeX and Markdown would escape the first half of the name.
    return [path.name for path in files if "login" in f"{path.relative_to(folder)} {text_of(path)}"]


@pytest.mark.parametrize(
    "place", [f"homes/{NAME}/data", pytest.param(f"scratch/{NAME}-runs", marks=pytest.mark.slow)]
)
def test_no_kind_of_report_names_the_author(run, home, tmp_path, place):
    data = write_data(folder := tmp_path / place)
    (folder / "weight.txt").write_text("2")
    (folder / "paper.csv").write_text("set,knn\nd,0.5\n")
    (home / "mine.py").write_text(DETECTOR)
    grid = f"++detectors.mine.grid.weights=[{folder}/weight.txt,{folder}/absent.txt]"
    local = [f"store={home}/store", f"data_dir={folder}"]
    mine = ["--config-dir", home, "++detectors.mine.target=mine.Mine", grid, *local]
    first = [f"data={data}", "detectors=[knn]", "seeds=0", f"compare_to={folder}/paper.csv"]
    done = [
        run(*first, *mine, out=home / "a/report"),
        run(f"results={home}/a/report", "detectors=[pca]", *local, out=home / "b/report"),
        run(f"results=[{home}/a/report,{home}/b/report]", "results_only=true", out="joined"),
        run(f"side_by_side=[{home}/a/report,{home}/b/report]", out="both"),
        run(f"predict={data}", "drop=label", *local, out="list"),
    ]
    assert set(done[0].results["status"]) == {"ok", "error"}
    for each in done:
        assert each.code == 0, each.stderr
        assert files_that_name_the_author(each.out) == []
    verified = run(f"verify={home}/b/report", "trust_code=true", "--config-dir", home, "jobs=1")
    assert verified.code == 0, verified.stdout


@pytest.mark.slow
def test_a_project_that_is_moved_finds_its_data_and_blanked_paths_still_open(run, tmp_path):
    data = write_data(tmp_path / "project/data")
    run(f"data={data}", "detectors=[knn]", "seeds=0", out="project/reports/a")
    report = Path(shutil.move("project", "moved"), "reports/a")
    assert run(f"results={report}", "detectors=[pca]").code == 0

    text = (report / "manifest.json").read_text()
    assert str(tmp_path) not in text
    (report / "manifest.json").write_text(text.replace("$REPORT/../../data/d.csv", ""))
    assert run(f"results={report}", out="blanked").code == 0


def test_the_manifest_has_nothing_of_the_cluster():
    cluster = {"address": "tcp://node7.example:8786", "slurm": {"account": "example"}, "workers": 2}
    for key in ("address", "slurm"):
        results = drawn_results(engine="dask", dask=cluster | {key: None})
        manifest = json.loads(manifest_json(results, Path("report"), {}))
        assert "example" not in json.dumps(manifest["config"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{home}/w.pt", "~/w.pt"),
        (f"/scratch/my runs/{NAME}_2/w.pt", "/scratch/my runs/$USER_2/w.pt"),
        (f"/scratch/{NAME}s/w.pt", None),
        (f"https://example.org/{NAME}/d.csv", None),
        ("10 / n_features", None),
    ],
)
def test_a_path_comes_back_and_other_text_stays(home, text, expected):
    text = text.format(home=home)
    assert anonymous(text) == (expected or text)
    assert personal(anonymous(text)) == text
