"""The shipped results are what today's code and pinned versions give, and can be built upon."""

import re
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

from benchmarks.boards import COMMANDS, FOLDER, make_part, settings_of
from runner import benchmark, load
from runner.analysis.leaderboards import leaderboard
from runner.analysis.overview import Analysis
from runner.config.catalog import Catalog
from runner.config.locations import board_parts
from runner.results.boards import open_results, unpacked
from runner.results.joining import (
    COLUMN_OF_KEY,
    check_joinable,
    deciding_settings,
    joined,
    narrowed,
)
from runner.results.records import results_csv
from runner.results.saving import load_results
from runner.versions import processor_kind

ROOT = Path(__file__).parent.parent
DEEP = {"autoencoder", "deep_svdd", "dif", "lunar", "icl", "dte_c"}
DEEP |= {"slad", "goad", "mcm", "neutral", "drl", "tccm"}
TUNED = [name for name in COMMANDS if name.endswith("_tuned") or name.startswith("dev")]
# One of each kind stands for the rest in a quick run.
BOARDS = [
    name if name in ("dev", "adbench_novelty_tuned") else pytest.param(name, marks=pytest.mark.slow)
    for name in COMMANDS
]


@cache
def board(name):
    return open_results(FOLDER / name)


def test_the_manual_lists_them_all_and_they_are_small():
    manual = (ROOT / "docs/saved-results.md").read_text("utf-8")
    listed = dict(re.findall(r"^\| `(\w+)` \|.*\| (\d+) \|$", manual, re.MULTILINE))
    shipped = Catalog().shipped_results()
    assert listed == {name: str(len(board_parts(folder))) for name, folder in shipped.items()}
    assert shipped.keys() == COMMANDS.keys()
    assert sum(path.stat().st_size for path in FOLDER.rglob("*") if path.is_file()) < 30_000_000


@pytest.mark.parametrize("name", BOARDS)
@pytest.mark.slow
def test_each_part_has_every_fit_of_todays_experiment_and_curves(name):
    saved, today = board(name), settings_of(name)

    def what_counts(settings):
        experiment, keys = settings.experiment, {"target", "params", "grid", "max_rows"}
        keys |= {"max_features", "threshold_folds"}
        return (
            deciding_settings(experiment)
            | experiment.model_dump(include={*COLUMN_OF_KEY, "tuning"}),
            [(name, card.model_dump(include=keys)) for name, card in experiment.detectors.items()],
            {name: (card.sha256, card.source) for name, card in settings.reading.datasets.items()},
        )

    assert what_counts(saved.settings) == what_counts(today), "make reference"
    assert saved.metrics.keys() == Catalog().metric_cards().keys()
    points = sum(len(card.combinations()) for card in today.experiment.detectors.values())
    assert len(saved.frame) == points * len(today.reading.datasets) * len(today.experiment.seeds)
    assert "timeout" not in set(saved.frame["status"])
    ran = saved.frame.query("seed == 0 and status == 'ok'")
    assert ran["fit"].isin(saved.scores.with_curves).all()
    texts = {*saved.frame["message"], *saved.frame["warnings"], *saved.frame["traceback"]}
    assert not [text for text in texts if re.search(r"[\s\"']/\w+/", text)]


@pytest.mark.parametrize("name", [pytest.param(n, marks=pytest.mark.slow) for n in COMMANDS])
def test_their_parts_join_as_any_results_do_and_name_no_path(name):
    parts = []
    for path in board_parts(FOLDER / name).values():
        with unpacked(path) as report:
            assert not re.search(r"[\s\"']/\w+/|\$REPORT", (report / "manifest.json").read_text())
            parts.append(load_results(report))
    for part in parts[1:]:
        check_joinable(parts[0], part)
    few = joined(parts[:3])
    stacked = narrowed(board(name), "detector", few.detectors)
    assert results_csv(stacked.frame) == results_csv(few.frame)
    assert results_csv(stacked.timings) == results_csv(few.timings)
    fit, other = (
        each.frame.query("status == 'ok' and seed == 0").fit.iloc[-1] for each in (stacked, few)
    )
    assert list(stacked.scores.curve(fit).fp) == list(few.scores.curve(other).fp)


@pytest.mark.slow
@pytest.mark.parametrize("name", TUNED)
def test_no_detector_of_a_tuned_board_flags_over_twice_its_share(name):
    matrix = Analysis(board(name)).matrix("fpr")
    assert [
        key for key, rate in zip(matrix.detectors, matrix.overall, strict=True) if rate > 0.2
    ] == []


@pytest.mark.slow
def test_no_other_board_has_a_design_set():
    design = set(Catalog().datasets_in("oddbench_dev"))
    for name in COMMANDS:
        assert design & board(name).datasets.keys() == (design if "dev" in name else set())


@pytest.mark.slow
def test_a_missing_part_is_made_by_the_ordinary_pipeline(shared, tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.boards.FOLDER", tmp_path)
    few = Catalog().datasets_in("oddbench_dev")[:2]
    data = [f"data_dir={shared / 'data'}", "offline=true", f"store={tmp_path / 'store'}", "jobs=1"]
    make_part("dev", "max_z", [f"datasets=[{','.join(few)}]", *data])
    assert [path.name for path in (tmp_path / "dev").iterdir()] == [
        board_parts(FOLDER / "dev")["max_z"].name
    ]
    made, shipped = (
        load(each, datasets=few).table("roc_auc") for each in (tmp_path / "dev", "dev")
    )
    assert list(made["max_z"]) == pytest.approx(list(shipped["max_z"]))


@pytest.mark.parametrize("name", BOARDS)
def test_they_were_made_with_the_pinned_versions(name):
    lines = (ROOT / "constraints.txt").read_text().lower().splitlines()
    pinned = dict(line.split("==") for line in lines if "==" in line)
    used = {(key, at) for origin in board(name).origins for key, at in origin.versions.items()}
    for library in ("numba", "numpy", "pyod", "scikit-learn", "scipy", "torch"):
        versions = {at.partition("+")[0] for key, at in used if key == library}
        assert versions <= {pinned[library]}, "make reference"
        assert versions or library == "torch"


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("are_deep", [False, True])
@pytest.mark.slow
def test_a_seeded_sample_of_the_fits_gives_the_same_numbers(name, are_deep, shared, need, run):
    need(not are_deep or find_spec("torch"), "torch")
    saved, rng = board(name), np.random.default_rng(list(COMMANDS).index(name))
    small = sorted(saved.datasets, key=lambda key: saved.datasets[key].rows)[:10]
    detectors = [key for key in saved.detectors if (key in DEEP) == are_deep]
    if are_deep:
        detectors = list(rng.permutation(detectors)[:2])
    if not detectors:
        return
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

    # Another processor's rounding can swap close scores. Training amplifies it: ICL's ROC-AUC on
    # one small dataset moves by 0.011 with torch's instruction set alone.
    is_alike = all(processor_kind().startswith(each.processor) for each in saved.origins)
    is_exact = is_alike and not are_deep
    columns = ["threshold", *saved.metrics] if is_exact else ["roc_auc"]
    tolerance = 1e-9 if is_exact else 0.04 if are_deep else 0.01
    assert fresh[columns].to_numpy(float) == pytest.approx(
        kept[columns].to_numpy(float), abs=tolerance, rel=tolerance, nan_ok=True
    )


@pytest.mark.slow
def test_the_default_for_clean_training_rows_leads_its_board():
    analysis = Analysis(board("oddbench_tuned"))
    assert leaderboard(analysis, analysis.headline)["detector"].iloc[0] == "trio"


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
    assert re.search(
        rf"mine is [\w ]+ of {len(board('oddbench_tuned').detectors) + 1}", repr(result)
    )
    assert "14 detectors with 3 to 8 settings" in " ".join(repr(result).split())
    # Tuned on the same three datasets, a copy of a baseline is its equal.
    table = result.table("roc_auc")
    assert list(table["mine"]) == pytest.approx(list(table["hbos"]), abs=1e-3)
    readme = (result.write_report(tmp_path / "report") / "README.md").read_text("utf-8")
    assert [readme.count(each) for each in ("saved run", "NumPy", "different vers")] == [1, 1, 0]
    names = [text.get_text() for text in result.figure(f"roc/{datasets[0]}").legends[0].texts]
    assert len(names) == 6


@pytest.mark.slow
def test_the_readme_shows_their_numbers():
    text = (ROOT / "README.md").read_text("utf-8")
    shown = re.findall(r"^\| [\w-]+ \| \d+ \|.*", text, re.MULTILINE)
    columns = []
    for name in ("adbench_novelty_tuned", "oddbench_tuned"):
        verdict = (analysis := Analysis(board(name))).verdict("roc_auc")
        places = verdict.ranks.set_index("detector")["average_rank"].rank(method="min")
        assert f"place of {len(places)} |" in text
        columns.append(cells := {})
        for key, mean in analysis.effects("roc_auc").means.items():
            elo, low, high = verdict.elo.loc[key]
            cells[key] = f"{places[key]:.0f} | {elo:.0f} ({low:.0f}–{high:.0f}) | {mean:.3f}"
    rows = {
        f"| {' | '.join([card.name, *(cells[key] for cells in columns)])} |"
        for key, card in board("adbench_novelty_tuned").detectors.items()
    }
    assert len(shown) > 4
    assert set(shown) <= rows


@pytest.mark.slow
def test_the_manual_says_how_well_the_development_boards_predict_the_others():
    text = (ROOT / "docs/developing.md").read_text("utf-8")
    stated = re.findall(r"^\| `(\w+)` \| `(\w+)` \| ([\d.]+) \|$", text, re.MULTILINE)
    assert {name for *names, _ in stated for name in names} == set(TUNED)
    for *names, tau in stated:
        ranks = [Analysis(board(name)).verdict("roc_auc").ranks for name in names]
        both = pd.merge(*ranks, on="detector")
        assert f"{kendalltau(both.average_rank_x, both.average_rank_y).statistic:.2f}" == tau, names


@pytest.mark.slow
def test_the_manual_says_how_many_pairs_the_holdout_boards_tell_apart():
    text = " ".join((ROOT / "docs/saved-results.md").read_text("utf-8").split())
    oddbench, adbench = (
        Analysis(board(f"{name}_holdout_tuned")).verdict("roc_auc").pairs["significant"]
        for name in ("oddbench", "adbench")
    )
    assert f"tells {oddbench.sum()} of its {len(oddbench)} pairs" in text
    assert f"tells {adbench.sum()} apart" in text
