"""A quick subset of both published benchmarks, through the command line."""

import pandas as pd
import pytest


@pytest.fixture
def replicate(run, shared):
    def replicate(experiment, *arguments):
        done = run(
            f"+experiment={experiment}", f"data_dir={shared / 'data'}", "offline=true", *arguments
        )
        assert done.code == 0, done.stderr
        assert (done.results.status == "ok").all()
        return done

    return replicate


def listed(items):
    return f"[{','.join(map(str, items))}]"


@pytest.mark.parametrize(
    ("experiment", "tables", "datasets", "detectors", "unit"),
    [
        pytest.param(
            "pyod_paper",
            {"roc_auc": "pyod_roc_auc", "precision_at_n": "pyod_precision_at_n"},
            # Some splits of lympho leave a single outlier to score.
            {"odds_glass": "glass", "odds_lympho": "lympho"},
            {"abod": "ABOD", "hbos": "HBOS", "knn": "KNN", "lof": "LOF", "ocsvm": "OCSVM"},
            1,
            id="pyod",
        ),
        pytest.param(
            "adbench_paper",
            {"roc_auc": "adbench_roc_auc", "pr_auc": "adbench_pr_auc"},
            # Copied up to 1,000 rows, left as it is, and sampled down to 10,000.
            {"adbench_wine": "wine", "adbench_vowels": "vowels", "adbench_smtp": "smtp"},
            {"copod": "COPOD", "iforest": "IForest", "lof": "LOF"},
            100,
            id="adbench",
        ),
    ],
)
def test_published_cells_are_reproduced(
    replicate, shared, experiment, tables, datasets, detectors, unit
):
    files = {metric: shared / "published" / f"{stem}.csv" for metric, stem in tables.items()}
    done = replicate(
        experiment,
        f"datasets={listed(datasets)}",
        f"detectors={listed(detectors)}",
        f"compare_to={listed(files.values())}",
    )
    for metric, file in files.items():
        ours = done.results.pivot_table(metric, "dataset", "detector")
        ours = ours.rename(index=datasets, columns=detectors)
        published = pd.read_csv(file, index_col=0).loc[ours.index, ours.columns]
        assert ours.to_numpy() == pytest.approx(published.to_numpy(float) / unit, abs=0.00015)

        cells = pd.read_csv(done.out / "tables" / "published" / f"{file.stem}_cells.csv")
        assert cells.matches.sum() == len(datasets) * len(detectors)


@pytest.mark.slow
def test_copying_rows_leaks_and_turns_lof_upside_down(replicate):
    narrowed = "datasets=[adbench_wine]", "detectors=[lof]", f"seeds={listed(range(1, 11))}"
    copied = replicate("adbench_paper", *narrowed)
    assert copied.results.train_overlap.min() > 0.9
    assert copied.results.roc_auc.mean() < 0.5
    assert "also training rows" in (copied.out / "tables" / "roc_auc.md").read_text("utf-8")

    clean = replicate("adbench_paper", *narrowed, "protocol=holdout").results
    assert clean.train_overlap.max() == 0
    assert clean.roc_auc.mean() > 0.8
