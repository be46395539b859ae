"""`side_by_side=`, and the sweep that ends with it."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from runner import UserError, benchmark, load, side_by_side

DATASETS = ["wine", "glass", "sonar", "ionosphere", "vehicle"]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    keys = {"seeds": [0], "metrics": ["roc_auc", "f1"], "report": {"figures": False}}
    keys |= {"jobs": 1, "verbose": False, "store": root / "store"}
    changes = {
        "plain": {},
        "minmax": {"scaler": "minmax"},
        "novelty": {"protocol": "novelty"},
        "tuned": {"search": True},
    }
    for name, change in changes.items():
        detectors = ["knn", "pca", "hbos", *["lof"] * (name == "novelty")]
        benchmark(detectors, DATASETS, out=root / name, **keys, **change)
    return root


@pytest.mark.slow
def test_each_run_keeps_its_own_numbers_under_the_name_of_what_differs(run, runs):
    folders = [runs / name for name in ("plain", "novelty")]
    done = run(f"side_by_side=[{folders[0]},{folders[1]}]", "baseline=lof", "report.figures=true")
    assert done.code == 0, done.stderr
    assert "Fits to run" not in done.stdout
    table = pd.read_csv(done.out / "tables/side_by_side_roc_auc.csv", index_col=["run", "detector"])
    for name, folder in zip(["protocol=holdout", "protocol=novelty"], folders, strict=True):
        own = load(folder).leaderboard.sort_index()[["roc_auc", "average_rank"]]
        shown = table.loc[name].sort_index()[["mean", "average_rank"]]
        assert shown.to_numpy() == pytest.approx(own.to_numpy())
    ranks = table["average_rank"].unstack("run").dropna()
    [tau] = pd.read_csv(done.out / "tables/agreement_roc_auc.csv")["kendall_tau"]
    assert tau == pytest.approx(stats.kendalltau(*ranks.T.to_numpy()).statistic)
    assert "LOF is" in done.stdout.split("\n\n")[-1]
    main = pd.read_csv(done.out / "tables/side_by_side.csv", index_col=0)
    for name, folder in zip(["protocol=holdout", "protocol=novelty"], folders, strict=True):
        own = load(folder).leaderboard["f1"]
        assert dict(main[f"{name}: f1"].dropna()) == pytest.approx(dict(own))
    assert not list(done.out.glob("tables/differences*"))  # the splits differ
    assert (done.out / "figures/side_by_side_f1.pdf").exists()
    assert "holds no results" in run("results=report", out="other").stderr


@pytest.mark.parametrize(
    ("other", "names"),
    [
        ("minmax", ["scaler=minmax", "scaler=standard"]),
        ("tuned", ["tuning=other_datasets", "tuning=none"]),
    ],
)
def test_runs_with_the_same_splits_get_paired_differences(runs, other, names):
    table = side_by_side([runs / "plain", runs / other]).table("differences_roc_auc")
    later, first = (load(runs / name).table("roc_auc")["knn"] for name in (other, "plain"))
    row, differences = table.loc["knn"], (later - first).to_numpy()
    assert [row["run_a"], row["run_b"]] == names
    assert row["difference"] == pytest.approx(differences.mean())
    assert (row["wins"], row["losses"]) == ((differences > 0).sum(), (differences < 0).sum())
    expected = stats.ttest_1samp(differences, 0).confidence_interval()
    ends = [row["difference_low"], row["difference_high"]]
    assert ends == pytest.approx(list(expected))


def test_the_figure_shows_the_tables_places(runs):
    comparison = side_by_side([runs / name for name in ("plain", "minmax", "novelty")])
    table = comparison.table("side_by_side_roc_auc")
    lines = {
        line.get_label(): line for line in comparison.figure("side_by_side_roc_auc").axes[0].lines
    }
    assert list(lines["KNN"].get_ydata()) == list(table.loc["knn", "place"])
    assert np.isnan(lines["LOF"].get_ydata()[:2]).all()


@pytest.mark.slow
def test_two_versions_of_a_users_code_are_told_apart(run, tmp_path):
    (tmp_path / "detectors").mkdir()
    (tmp_path / "detectors/mine.yaml").write_text("mine: {target: versioned.Mine}")
    for power in (1, 2):
        (tmp_path / "versioned.py").write_text(
            "class Mine:\n    def fit(self, X):\n        return self\n"
            f"    def decision_function(self, X):\n        return (abs(X) ** {power}).sum(axis=1)\n"
        )
        run(
            "--config-dir=.",
            "detectors=[mine]",
            "datasets=[wine,glass]",
            "seeds=0",
            out=f"v{power}",
        )
    refused = run("results=[v1,v2]").stderr
    assert "of v1 and v2" in refused and "side_by_side=[v1,v2]" in refused
    table = side_by_side(["v1", "v2"]).table("side_by_side_roc_auc")
    assert table["run"].str.fullmatch(r"mine\.code=\w{6}").all() and table["run"].is_unique
    named = side_by_side(["v1", "v2"], report={"names": {"v1": "Old", "v2": "New"}})
    assert list(named.table("differences_roc_auc").loc["mine", ["run_a", "run_b"]]) == [
        "New",
        "Old",
    ]


def test_a_refused_join_of_three_names_the_two_that_differ(runs):
    with pytest.raises(UserError, match=r"of \S+plain and \S+minmax: scaler is"):
        load([runs / "plain", runs / "plain", runs / "minmax"])


@pytest.mark.slow
def test_a_sweep_ends_with_one_and_a_rerun_replaces_it(run):
    for _ in range(2):
        done = run(
            "-m",
            "detectors=[pca,knn]",
            "datasets=[wine]",
            "seeds=0",
            "scaler=standard,none",
            out=None,
        )
    folders = sorted(path.name for path in done.out.iterdir())
    assert folders == ["run-scaler-none", "run-scaler-standard", "side_by_side"]
    table = pd.read_csv(done.out / "side_by_side/tables/side_by_side_roc_auc.csv")
    assert list(table["run"].unique()) == ["scaler=standard", "scaler=none"]


@pytest.mark.parametrize(
    ("second", "argument", "message"),
    [
        ("plain", "alpha=0.1", "needs two different runs"),
        ("absent", "alpha=0.1", "There is no report folder"),
        ("minmax", "detectors=[knn]", "fits and joins nothing"),
        ("minmax", "baseline=mine", "baseline=mine is not among"),
        ("minmax", "scaler=robust", "cannot be shown or extended"),
        ("minmax", "out={runs}/minmax", "results, which would be lost"),
    ],
)
def test_what_cannot_be_shown_is_refused_and_loses_nothing(run, runs, second, argument, message):
    done = run(f"side_by_side=[{runs / 'plain'},{runs / second}]", argument.format(runs=runs))
    assert (done.code, message in done.stderr) == (2, True), done.stderr
    assert (runs / "minmax/results.csv").exists()


def test_a_comparison_from_python_prints_and_writes_itself(runs, tmp_path):
    folders, keys = [runs / "plain", runs / "minmax"], {"report": {"figures": False}}
    comparison = side_by_side(folders, out=tmp_path / "at_once", **keys)
    assert "with scaler=minmax" in " ".join(repr(comparison).split())
    assert comparison.write_report(tmp_path / "later") == tmp_path / "later"
    table = "tables/side_by_side_roc_auc.csv"
    assert (tmp_path / "at_once" / table).read_text() == (tmp_path / "later" / table).read_text()
