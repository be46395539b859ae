"""A card with a `command`: a program that runs once for each fit."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import yaml

from runner import UserError, benchmark, load
from runner.source_files import files_named_by

# It needs no library, and so runs in an empty environment.
SCRIPT = """
import csv, json, sys
train, test, scores, power, *more = sys.argv[1:]
def read(file):
    header, *rows = csv.reader(open(file))
    return header, [[float(cell) for cell in row] for row in rows]
(header, fitted), (test_header, scored) = read(train), read(test)
with open("launches", "a") as log:
    print(json.dumps([sys.prefix, header, test_header, more]), file=log)
def write(file, rows):
    with open(file, "w") as out:
        for row in rows:
            print(sum(abs(x) ** float(power) for x in row[:len(test_header)]), file=out)
write(scores, scored)
if more and more[0].endswith("train_scores.csv"):
    write(more[0], fitted)
"""
TWIN = """
class Twin:
    def __init__(self, power): self.power = power
    def fit(self, X): return self
    def decision_function(self, X): return (abs(X) ** self.power).sum(axis=1)
"""
FILES = ["{train}", "{test}", "{scores}"]
WINE = ["--config-dir", "conf", "datasets=[wine]", "seeds=[0,1]"]


@pytest.fixture
def card(run, tmp_path):
    Path("run.py").write_text(SCRIPT)
    Path("twin.py").write_text(TWIN)
    Path("conf/detectors").mkdir(parents=True)

    def card(*more, name="script", python=sys.executable, **keys):
        command = [python, "run.py", *FILES, "{power}", *more]
        keys = {"command": command, "params": {"power": 2}, "depends_on": []} | keys
        keys = {key: value for key, value in keys.items() if value is not None}
        Path(f"conf/detectors/{name}.yaml").write_text(yaml.safe_dump({name: keys}))

    card(name="twin", command=None, target="twin.Twin")
    return card


def launches():
    lines = Path("launches").read_text().splitlines() if Path("launches").exists() else []
    Path("launches").unlink(missing_ok=True)
    return list(map(json.loads, lines))


def test_a_script_in_another_environment_runs_once_for_each_fit_and_is_stored(card, run):
    venv.create("old env")
    python = "old env/Scripts/python" if sys.platform == "win32" else "old env/bin/python"
    assert subprocess.run(
        [python, "-c", "import numpy"], capture_output=True, check=False
    ).returncode
    card("{train_scores}", python=python, grid={"power": [1, 2]}, check_stored=False)
    done = run(*WINE, "detectors=[script]")
    assert done.code == 0, done.stderr
    made = launches()
    assert [Path(prefix).name for prefix, *_ in made] == ["old env"] * 4
    assert made[0][1] == made[0][2] == [f"x{number}" for number in range(1, 14)]
    assert list(
        json.loads((done.out / "manifest.json").read_text())["detector_sources"]["script"]
    ) == ["run.py"]

    assert "Fits to run: 0." in run(*WINE, "detectors=[script]").stdout
    Path("run.py").write_text(SCRIPT + "# edited")
    assert "'run.py' has changed" in run(*WINE, "detectors=[script]").stdout
    assert len(launches()) == 4


@pytest.mark.parametrize(
    "settings",
    [
        ["protocol=holdout", "costs.miss=5", "costs.false_alarm=1"],
        pytest.param(["protocol=transductive"], marks=pytest.mark.slow),
        pytest.param(["protocol=novelty", "scaler=minmax", "debug=true"], marks=pytest.mark.slow),
    ],
)
def test_it_gives_the_results_of_the_same_method_as_a_class(card, run, settings):
    card("{train_scores}")
    rows = run(*WINE, "detectors=[script,twin]", *settings).results.groupby("detector")
    script, twin = (
        rows.get_group(n).drop(columns="detector").reset_index(drop=True)
        for n in ("script", "twin")
    )
    pd.testing.assert_frame_equal(script, twin, rtol=1e-12)


@pytest.mark.slow
def test_without_training_scores_its_own_set_the_threshold_and_the_report_marks_that(card, run):
    card(depends_on=None)
    done = run(*WINE, "detectors=[script,knn]")
    scores = load(done.out).scores("wine", "script")["score"]
    [threshold] = done.results.query("detector == 'script' and seed == 0")["threshold"]
    assert threshold == pytest.approx(np.quantile(scores, 0.9))
    assert "script§" in (summary := (done.out / "tables/summary.md").read_text("utf-8"))
    assert "§: the threshold comes from the scored rows" in summary
    assert "depends_on" in run(*WINE, "detectors=[script]").stdout
    launches()
    refused = run(*WINE, "detectors=[script]", "tuning=validation")
    assert (refused.code, launches()) == (2, [])
    assert "{train_scores}" in refused.stderr


@pytest.mark.slow
def test_values_stay_text_and_only_training_labels_are_shown(card, run):
    text = "a b; touch hacked $(touch hacked) {seed} *"
    params = {"power": 2, "note": text, "sizes": [8, 8], "k": "n_features + 1"}
    card("--note={note}", "{sizes}", "{k}", "{seed}", params=params, needs_labels=True)
    run(*WINE[:-1], "seeds=[7]", "detectors=[script]", "labelled=1")
    [(_, header, test_header, more)] = launches()
    assert header == [*test_header, "label"]
    assert more == [f"--note={text}", "[8, 8]", "14", "7"]
    assert not Path("hacked").exists()


def test_the_order_of_the_test_rows_gives_no_label_away(card, run):
    """Under novelty, the seed shuffles rows that were sorted by class."""
    guess = "np.random.default_rng({}).permutation({})"
    Path("twin.py").write_text(
        "import numpy as np\nclass Twin:\n def __init__(self, power, seed): self.seed = seed\n"
        " def fit(self, X): pass\n def decision_function(self, X): return "
        f"{guess.format('self.seed', 'len(X)')}"
    )
    code = (
        "import sys, numpy as np; np.savetxt(sys.argv[2], "
        f"{guess.format('{seed}', 'len(open(sys.argv[1]).readlines()) - 1')})"
    )
    card(command=[sys.executable, "-c", code, *FILES[1:]], params={})
    done = run(
        *WINE[:2],
        "datasets=[ionosphere]",
        "seeds=[0]",
        "protocol=novelty",
        "detectors=[script,twin]",
    )
    assert list(done.results["roc_auc"]) == pytest.approx([0.5, 0.5], abs=0.12)


def test_a_command_names_files_in_every_usual_way(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"their/main.py": "import helper, numpy", "their/helper.py": "", "cfg.json": ""}
    files |= {"pk/__init__.py": "", "pk/run.py": "from . import net", "pk/net.py": ""}
    for name, text in (files | {"their/unused.py": ""}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    words = ["python", "./their/main.py", "--config=cfg.json", "-m", "pk.run", "{test}", 5, "\0"]
    assert files_named_by(words) == sorted(files)
    absolute = files_named_by([str(tmp_path / "their/main.py")])
    assert absolute == [(tmp_path / "their" / name).as_posix() for name in ("helper.py", "main.py")]


def test_each_way_to_fail_is_a_failed_fit_with_the_end_of_the_output(card, run):
    programs = {
        "print('early'); sys.exit('no GPU')": "exit code 1: no GPU",
        "print('done')": "no file {scores}: done",
        "open(sys.argv[2], 'w').write('1\\n2')": "2 scores in {scores} for 39 rows",
        "open(sys.argv[2], 'w').write('0,1\\n' * 39)": "not one number on each of 39 lines",
        "open(sys.argv[2], 'w').write('nan\\n' * 39)": "non-finite scores",
        "open(sys.argv[2], 'w').write('score\\r\\n' + '1\\r\\n' * 38 + '2')": "",
        "import pandas; pandas.Series(range(39)).to_csv(sys.argv[2], index=False)": "",
    }
    command = [sys.executable, "-c", "import sys; exec(sys.argv[3])", *FILES[1:], "{code}"]
    card(command=command, params={}, grid={"code": list(programs)})
    done = run(*WINE[:-1], "seeds=[0]", "detectors=[script]")
    assert len(done.results) == len(programs)
    for row in done.results.fillna({"message": ""}).itertuples():
        expected = programs[json.loads(row.params)["code"]]
        assert (row.status, expected in row.message) == ("error" if expected else "ok", True), row
    assert "early" in (done.out / "tracebacks.txt").read_text()


@pytest.mark.slow
def test_it_ends_at_the_timeout(card, run):
    sleeper = "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(600)"
    card(command=[sys.executable, "-c", sleeper, *FILES], params={})
    done = run(*WINE[:-1], "seeds=[0]", "detectors=[script]", "timeout=3")
    assert list(done.results["status"]) == ["timeout"]
    pid = int(Path("pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_opening_or_verifying_runs_no_command_without_trust(card, run):
    card()
    run(*WINE, "detectors=[script]")
    launches()
    assert run("results=report", "detectors=[knn]", out="again").code == 0
    assert run("verify=again", "jobs=1").code == 3
    assert launches() == []
    assert run("verify=again", "jobs=1", "trust_code=true").code == 0
    assert len(launches()) == 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"command": "python run.py {test} {scores}"}, "as a list"),
        ({"command": ["python", *FILES], "target": "pyod.models.knn.KNN"}, "not both"),
        ({"command": ["python", *FILES, "{sed}"]}, "Did you mean 'seed'"),
        ({"command": ["python", *FILES[:2]]}, 'must have "{scores}"'),
        ({"command": ["python", *FILES], "params": {"k": 5}}, 'must have "{k}"'),
        ({"command": ["python", *FILES], "threshold_folds": 2}, "no threshold_folds"),
        # As YAML reads placeholders without quotes.
        ({"command": ["pyhton", {"test": None}, {"scores": None}]}, "no such program"),
    ],
)
@pytest.mark.slow
def test_a_mistaken_card_is_refused_before_any_fit(keys, message, tmp_path):
    with pytest.raises(UserError, match=message):
        benchmark({"script": keys}, "wine", store=tmp_path, jobs=1)


def test_it_is_refused_where_a_model_must_be_kept(card, run):
    card()
    rows = np.random.default_rng(0).normal(size=(50, 2))
    pd.DataFrame(rows, columns=["a", "b"]).to_csv("new.csv", index=False)
    assert "is a command" in run(*WINE[:2], "predict=new.csv", "detectors=[script]").stderr
    members = "++detectors.ensemble.params.members=[knn,script]"
    assert "is a command" in run(*WINE, "detectors=[ensemble]", members).stderr
