"""The loop of an author on the board `dev`, and the tables that say whether a lead holds."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

from runner.config.catalog import Catalog
from runner.config.compose import compose_settings
from runner.config.overrides import Override
from runner.errors import UserError
from tests.analysis.synthetic import drawn_results, results_with
from tests.report.report_files import Files

DESIGN_SETS = Catalog().datasets_in("oddbench_dev")
METHOD = """
import numpy as np

class Mine:
    def __init__(self, power={power}):
        self.power = power

    def fit(self, X):
        self.median = np.median(X, axis=0)

    def decision_function(self, X):
        return np.linalg.norm(X - self.median, ord=self.power, axis=1)
"""


@pytest.fixture
def on_board(run, shared):
    Path("detectors").mkdir()

    def on_board(power=2, board="dev", datasets=DESIGN_SETS[:5], **card):
        Path("method.py").write_text(METHOD.format(power=power))
        card = {"mine": {"target": "method.Mine", **card}}
        Path("detectors/mine.yaml").write_text(yaml.safe_dump(card))
        data = [f"datasets=[{','.join(datasets)}]", f"data_dir={shared / 'data'}", "offline=true"]
        done = run(f"results={board}", "--config-dir", ".", "detectors=[mine]", *data)
        assert done.code == 0, done.stderr
        return done, done.results.query("detector == 'mine'")

    return on_board


def test_a_run_ends_with_the_place_and_with_what_the_edit_did(on_board):
    first, before = on_board(power=2)
    assert re.search(r"mine is [\w ]+ of \d+ in average rank", first.stdout.split("\n\n")[-1])
    assert "Since its last run" not in first.stdout

    second, after = on_board(power=1)
    said = " ".join(second.stdout.split("\n\n")[-1].split())
    changes = after.set_index("dataset")["roc_auc"] - before.set_index("dataset")["roc_auc"]
    low, high = stats.ttest_1samp(changes, 0).confidence_interval()
    assert f"by {changes.mean():+.3f} (95% interval {low:+.3f} to {high:+.3f})" in said
    assert f"moved most on {changes.abs().idxmax().removeprefix('oddbench_')} (" in said
    assert not [path for path in second.out.rglob("*.*") if b"last run" in path.read_bytes()]
    assert "Since its last run" not in on_board(power=1)[0].stdout


@pytest.mark.slow
def test_runs_on_other_splits_are_not_compared(on_board):
    on_board(power=2)
    assert "Since its last run" not in on_board(power=1, board="dev_holdout")[0].stdout
    assert "changed its ROC-AUC nowhere" in on_board(power=2.0)[0].stdout


@pytest.mark.slow
def test_a_grids_best_setting_is_printed_as_lines_for_the_card_but_only_on_dev(on_board):
    grid = {"power": [0.5, 2, 8]}
    done, rows = on_board(grid=grid)
    ranks = rows.pivot_table("roc_auc", "dataset", "params").rank(axis=1, ascending=False)
    [lines] = re.findall(r"in place of the grid:\n(.*?)\n\n", done.stdout, re.DOTALL)
    assert yaml.safe_load(lines) == {"params": yaml.safe_load(ranks.mean().idxmin())}
    reported = ["oddbench_BirdMoult", "oddbench_TreeUsage"]
    assert "of the grid" not in on_board(2, "oddbench_tuned", reported, grid=grid)[0].stdout


def datasets_of(*arguments):
    return set(compose_settings(list(map(Override.parse, arguments)), Catalog()).reading.datasets)


def test_the_design_sets_can_be_chosen_and_left_out(shared):
    listed = pd.read_csv(shared / "data/oddbench.csv").query("role == 'design'")["name"]
    expected = set(
        "oddbench_" + listed[~listed.isin(["FishingGearPerformance", "NFTPrimateRarity"])]
    )
    assert datasets_of("datasets=[oddbench_dev]") == expected
    rest = datasets_of("+experiment=oddbench", "~datasets=[oddbench_dev]")
    assert (len(rest), rest & expected) == (690 - 98, set())
    with pytest.raises(UserError, match="this run has no 'wien'"):
        datasets_of("+experiment=quick", "~datasets=[wien]")


def test_a_run_that_mixes_design_sets_with_others_says_so():
    def notes(names):
        results = drawn_results(names)
        datasets = {k: replace(each, collection="oddbench") for k, each in results.datasets.items()}
        return Files(replace(results, datasets=datasets))["README.md"]

    assert "include 2 of OddBench's design sets" in notes([*DESIGN_SETS[:2], "oddbench_BirdMoult"])
    assert "design sets" not in notes(DESIGN_SETS[:2])


@pytest.mark.parametrize("shown", [[], ["mine", "rival"]])
def test_datasets_are_grouped_by_overlap_and_by_what_max_z_solves(shown):
    """Mine leads on the six datasets with overlap, and trails on the four without."""
    table = {"mine": [0.99] * 6 + [0.4] * 4, "rival": [0.8] * 10, "z": [0.95, 0.5] * 5}
    results = results_with(table, baseline="mine", seeds=[0], report={"detectors": shown})
    results.detectors["z"] = results.detectors["z"].model_copy(
        update={"target": Catalog().card("detectors", "max_z")["max_z"]["target"]}
    )
    results.frame["train_overlap"] = np.where(results.frame["dataset"] < "d6", 0.01, 0)
    files = Files(results)
    by_overlap = files.csv("by_overlap/roc_auc").loc["mine", ["no overlap", "overlap"]]
    assert list(by_overlap) == pytest.approx([0.4, 0.99])
    assert files.row("by_difficulty/roc_auc", "Datasets") == ["5", "5"]
    assert files.csv("by_difficulty/roc_auc").at["mine", "solved"] == pytest.approx(3.77 / 5)
    place = "2nd" if shown else "3rd"
    assert f"4 datasets without overlap, it is {place} instead" in files["README.md"]
