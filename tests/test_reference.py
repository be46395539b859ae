"""The shipped results are what today's code and pinned versions give, and can be built upon."""

import json
import re
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from runner import benchmark, load
from runner.analysis.leaderboards import leaderboard
from runner.analysis.overview import Analysis
from runner.config.catalog import Catalog
from runner.config.compose import compose_settings
from runner.config.overrides import Override
from runner.results.joining import COLUMN_OF_KEY, deciding_settings
from runner.results.saving import load_results
from runner.run.predicting import BEST_ON_ANY_ROWS, BEST_ON_CLEAN_ROWS
from runner.versions import processor_kind

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "reports" / "reference"
COMMANDS = {
    "adbench_novelty": "+experiment=reference protocol=novelty",
    "adbench_holdout": "+experiment=reference protocol=holdout",
    "oddbench": "+experiment=reference_oddbench",
    "adbench_novelty_tuned": "+experiment=reference_tuned protocol=novelty",
    "adbench_holdout_tuned": "+experiment=reference_tuned protocol=holdout",
    "oddbench_tuned": "+experiment=reference_oddbench_tuned",
}
DEEP = ["autoencoder", "deep_svdd"]


@cache
def board(name):
    return load_results(FOLDER / name)


def test_they_are_small_and_name_no_path():
    assert Catalog().shipped_results().keys() == COMMANDS.keys()
    assert sum(path.stat().st_size for path in FOLDER.rglob("*") if path.is_file()) < 20_000_000
    for name in COMMANDS:
        frame = board(name).frame
        texts = {*frame["message"], *frame["warnings"], *frame["traceback"]}
        texts.add((FOLDER / name / "manifest.json").read_text("utf-8"))
        assert not [text for text in texts if re.search(r"[\s\"']/\w+/", text)]


@pytest.mark.parametrize("name", COMMANDS)
def test_they_have_every_fit_of_todays_experiment_and_curves(name):
    saved = board(name)
    today = compose_settings(list(map(Override.parse, COMMANDS[name].split())), Catalog())

    def what_counts(settings):
        experiment, keys = settings.experiment, {"target", "params", "grid", "max_rows"}
        keys.add("max_features")
        return (
            deciding_settings(experiment)
            | experiment.model_dump(include={*COLUMN_OF_KEY, "tuning"}),
            {name: card.model_dump(include=keys) for name, card in experiment.detectors.items()},
            {name: card.sha256 for name, card in settings.reading.datasets.items()},
        )

    assert what_counts(saved.settings) == what_counts(today)
    assert saved.metrics.keys() == Catalog().metric_cards().keys()
    points = sum(len(card.combinations()) for card in today.experiment.detectors.values())
    assert len(saved.frame) == points * (200 if "oddbench" in name else 43 * 5)
    assert len(saved.tuned_detectors) == (12 if name.endswith("_tuned") else 0)
    assert "timeout" not in set(saved.frame["status"])
    assert (
        saved.frame.query("seed == 0 and status == 'ok'")["fit"]
        .isin(saved.scores.with_curves)
        .all()
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_they_were_made_with_the_pinned_versions(name):
    lines = (ROOT / "constraints.txt").read_text().lower().splitlines()
    pinned = dict(line.split("==") for line in lines if "==" in line)
    used = {(key, at) for origin in board(name).origins for key, at in origin.versions.items()}
    for library in ("numba", "numpy", "pyod", "scikit-learn", "scipy", "torch"):
        versions = {at.partition("+")[0] for key, at in used if key == library}
        assert versions == {pinned[library]}, "make reference"


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("are_deep", [False, True])
@pytest.mark.slow
def test_a_seeded_sample_of_the_fits_gives_the_same_numbers(name, are_deep, shared, need, run):
    need(not are_deep or find_spec("torch"), "torch")
    saved, rng = board(name), np.random.default_rng(list(COMMANDS).index(name))
    small = sorted(saved.datasets, key=lambda key: saved.datasets[key].rows)[:10]
    detectors = [key for key in saved.detectors if (key in DEEP) == are_deep]
    keys = ["dataset", "detector", "params", "seed"]
    fresh = run(
        *COMMANDS[name].split(),
        f"detectors=[{','.join(detectors)}]",
        f"datasets=[{','.join(rng.choice(small, 1 if are_deep else 2, replace=False))}]",
        f"seeds={rng.choice(saved.experiment.seeds)}",
        *("tuning=mean", "results_only=true", f"data_dir={shared / 'data'}", "offline=true"),
    ).results.set_index(keys)
    kept = saved.frame.set_index(keys).loc[fresh.index]
    assert set(fresh.index.get_level_values("detector")) == set(detectors)
    assert list(fresh["status"]) == list(kept["status"])

    # Training in single precision, or another processor's rounding, can swap close scores.
    is_exact = not are_deep and {each.processor for each in saved.origins} == {processor_kind()}
    columns = ["threshold", *saved.metrics] if is_exact else ["roc_auc"]
    tolerance = 1e-9 if is_exact else 0.01
    assert fresh[columns].to_numpy(float) == pytest.approx(
        kept[columns].to_numpy(float), abs=tolerance, rel=tolerance, nan_ok=True
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "default"),
    [("adbench_novelty_tuned", BEST_ON_CLEAN_ROWS), ("adbench_holdout_tuned", BEST_ON_ANY_ROWS)],
)
def test_the_defaults_without_labels_lead_the_boards(name, default):
    saved, (leader, params) = board(name), default
    analysis = Analysis(saved)
    assert leaderboard(analysis, analysis.headline)["detector"].iloc[0] == leader
    rows = analysis.scenarios[analysis.headline].rows
    chosen = rows.loc[rows["detector"] == leader, "params"].mode()[0]
    assert json.loads(chosen) == saved.detectors[leader].params | params


def test_a_part_is_verified_by_name(run, shared):
    data = [f"data_dir={shared / 'data'}", "offline=true", "jobs=1"]
    done = run("verify=adbench_novelty", "datasets=[adbench_wine]", "detectors=[knn]", *data)
    assert done.code == 0, done.stdout
    assert "5 refitted rows agree" in done.stdout


@pytest.mark.slow
def test_they_open_without_data_and_give_the_whole_report(run):
    done = run("results=adbench_holdout", "data_dir=nowhere", "offline=true", out=None)
    assert done.code == 0, done.stderr
    assert "Fits to run" not in done.stdout
    assert (done.out / "adbench_holdout/index.html").exists()
    assert len(pd.read_csv(done.out / "adbench_holdout/tables/ranks_f1.csv")["elo"].dropna()) == 20
    listing = " ".join(run("list=results").stdout.split())
    assert "adbench_novelty 20 detectors, 43 datasets, 5 seeds" in listing
    assert "oddbench 21 detectors, 200 datasets, 1 seed," in listing


@pytest.mark.slow
def test_only_the_new_method_is_fitted_on_the_datasets_at_hand(run, shared, tmp_path):
    (tmp_path / "data/adbench").mkdir(parents=True)
    for file in ("45_wine.npz", "34_smtp.npz"):  # the second is sampled before it is split
        shutil.copy(shared / "data/adbench" / file, tmp_path / "data/adbench")
    (tmp_path / "detectors").mkdir()
    (tmp_path / "detectors/mine.yaml").write_text("mine: {target: pyod.models.knn.KNN}")
    mine = ["--config-dir", ".", "detectors=[mine]", "baseline=mine"]
    done = run("results=adbench_novelty", *mine, "data_dir=data", "offline=true", out=None)
    assert done.code == 0, done.stderr
    assert "Fits to run: 10." in done.stdout
    assert re.search(r"By ROC-AUC on 2 datasets, mine is [\w ]+ of 21", done.stdout)
    folder = done.out / "adbench_novelty"
    assert "absent while offline: adbench_aloi" in (folder / "index.html").read_text("utf-8")
    table = load(folder).table("roc_auc")
    assert list(table["mine"]) == pytest.approx(list(table["knn"]), abs=1e-3)
    assert len(load(folder).scores("adbench_wine", "mine")) == 70

    # Its folder has the name of the reference, which must not get the credit for the new method.
    again = run("results=reports/adbench_novelty").out
    assert re.findall("For (.*) we took outlierbench", (again / "methods.tex").read_text()) == [
        "all detectors but mine"
    ]
    origins = pd.read_csv(again / "tables/origins.csv", index_col=0)["origin"]
    assert list(origins[["knn", "mine"]]) == ["adbench_novelty", str(Path("reports", folder.name))]


@pytest.mark.slow
def test_a_method_is_tuned_and_drawn_beside_the_tuned_baselines(shared, tmp_path):
    datasets = ["oddbench_BirdMoult", "oddbench_TreeUsage", "oddbench_FireCause"]
    mine = {
        "target": "pyod.models.hbos.HBOS",
        "grid": board("oddbench_tuned").detectors["hbos"].grid,
    }
    result = benchmark(
        {"mine": mine},
        datasets,
        **{"results": "oddbench_tuned", "baseline": "mine", "store": tmp_path, "jobs": 1},
        **{"data_dir": shared / "data", "offline": True},
    )
    assert re.search(r"mine is [\w ]+ of 22", repr(result))
    assert "13 detectors with 3 to 8 settings" in " ".join(repr(result).split())
    # Tuned on the same three datasets, a copy of a baseline is its equal.
    table = result.table("roc_auc")
    assert list(table["mine"]) == pytest.approx(list(table["hbos"]), abs=1e-3)
    names = [text.get_text() for text in result.figure(f"roc/{datasets[0]}").legends[0].texts]
    assert len(names) == 6


@pytest.mark.slow
def test_the_readme_shows_their_numbers():
    text = (ROOT / "README.md").read_text("utf-8")
    shown = re.findall(r"^\| [\w-]+ \| \d+ \|.*", text, re.MULTILINE)
    rows = {key: f"| {card.name} |" for key, card in board("oddbench_tuned").detectors.items()}
    for name in ("adbench_novelty_tuned", "oddbench_tuned"):
        verdict = (analysis := Analysis(board(name))).verdict("roc_auc")
        places = verdict.ranks.set_index("detector")["average_rank"].rank(method="min")
        for key, mean in analysis.effects("roc_auc").means.items():
            elo, low, high = verdict.elo.loc[key]
            rows[key] += f" {places[key]:.0f} | {elo:.0f} ({low:.0f}–{high:.0f}) | {mean:.3f} |"
    assert len(shown) > 4
    assert set(shown) <= set(rows.values())
