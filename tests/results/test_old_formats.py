"""Folders that earlier releases wrote. Each has a grid that fails in part."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from runner import load
from runner.metrics.metric import metrics_of
from runner.results.remeasuring import with_guesses
from runner.results.saving import load_results
from tests.results.test_reopening import tables


@pytest.fixture
def unpacked(tmp_path):
    def unpack(name):
        shutil.unpack_archive(Path(__file__).with_name(f"{name}.tar.xz"), tmp_path)
        return tmp_path / name

    return unpack


def test_a_folder_of_format_1_opens_whole(run, unpacked):
    """It was made by release 0.1.0, with a published table."""
    old = unpacked("format_1")
    done = run("results=format_1", "report.figures=false")
    assert done.code == 0, done.stderr
    assert tables(old).keys() <= tables(done.out).keys()
    kept = pd.read_csv(old / "results.csv")
    assert done.results[kept.columns].equals(kept)
    for name in ("roc_auc", "f1", "contamination_0.2/g_mean"):
        was, now = (pd.read_csv(each / f"tables/{name}.csv") for each in (old, done.out))
        assert now[["kde", "mcd"]].equals(was[["kde", "mcd"]])
    for name in (Path("tables/datasets.csv"), Path("tables/failures.csv")):
        assert tables(done.out)[name] == tables(old)[name]
    assert load_results(done.out).frame["guess_roc_auc"].dropna().tolist() == [0.5] * 4


@pytest.mark.slow
def test_a_folder_of_format_1_verifies_and_takes_more_detectors(run, unpacked):
    unpacked("format_1")
    assert run("verify=format_1", "jobs=1", "detectors=[knn,kde]").code == 0
    # Its MCD is PyOD's plain one, whose numbers depend on the processor. So is it refitted at all?
    refit = run("verify=format_1", "jobs=1", "detectors=[mcd]")
    rows = (pd.read_csv("format_1/results.csv")["detector"] == "mcd").sum()
    assert f"and {rows} refitted rows" in refit.stdout
    assert "Not verified" not in refit.stdout
    assert "status is" not in refit.stdout
    assert "pca" in load(run("results=format_1", "detectors=[pca]", out="more").out).table("f1")


def test_a_folder_of_format_2_opens_whole(run, unpacked):
    """It was made by release 0.2.0, with a detector that gives constant scores."""
    old = unpacked("format_2")
    done = run("results=format_2")
    assert done.code == 0, done.stderr
    assert tables(old).keys() <= tables(done.out).keys()
    for name in ("results.csv", "tables/f1.csv", "tables/contamination_oracle/f1.csv"):
        assert (done.out / name).read_bytes() == (old / name).read_bytes()
    was, now = (pd.read_parquet(each / "scores/wine.parquet") for each in (old, done.out))
    assert now.equals(was)
    assert "flat gave every scored row the same score" in (done.out / "README.md").read_text()


def test_a_guess_flags_the_same_share_whether_it_is_saved_or_measured_again(unpacked):
    """Under novelty, 10 of all 129 rows are outliers, and 10 of the 70 that are scored."""
    results = load_results(unpacked("format_2"))
    f1 = metrics_of(results.experiment).by_name["f1"]
    again = with_guesses(results.frame, f1, results.experiment)
    assert again["guess_f1"].equals(results.frame["guess_f1"])
    precision, recall = 10 / 70, 10 / 129
    at_oracle = again.loc[again["contamination"] == "oracle", "guess_f1"].dropna()
    assert list(at_oracle) == pytest.approx([2 * precision * recall / (precision + recall)] * 2)


def test_folders_of_release_0_3_0_get_the_new_rule_of_tuning(unpacked):
    """`two` and `one` were narrowed from `whole`, and saved the ranks of the old rule."""
    old = unpacked("release_0.3.0")
    whole, two = (load_results(old / name) for name in ("whole", "two"))
    assert not (whole.is_settled or two.is_settled)
    merits = two.frame.query("detector == 'knn'").pivot_table("roc_auc", "dataset", "params")
    chosen = load(old / "two").table("tuning/chosen")["params"]
    assert merits.at["glass", chosen["wine"]] == merits.loc["glass"].max()
    assert load(old / "one").leaderboard.at["knn", "roc_auc"] == pytest.approx(0.983, abs=5e-4)


def test_categories_of_release_0_3_0_open_whole_but_are_not_joined(run, unpacked):
    old = unpacked("release_0.3.0")
    done = run(f"results={old / 'claims'}")
    assert tables(old / "claims").keys() <= tables(done.out).keys()
    assert (done.out / "results.csv").read_bytes() == (old / "claims/results.csv").read_bytes()
    more = run(f"results={old / 'claims'}", "detectors=[pca]", f"data={old / 'claims.csv'}")
    assert "encoded the categories of 'claims' otherwise" in more.stderr
