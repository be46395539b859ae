"""Saved results: reopened, narrowed, joined and extended."""

import json
import lzma
import shutil
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyod.models.knn import KNN
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, train_test_split

from runner import UserError, benchmark, load
from runner.execution.store import key_of
from runner.report.assembly import Report
from runner.results.joining import joined
from runner.results.saving import load_results
from tests.analysis.synthetic import drawn_results

X = np.random.default_rng(0).normal(size=(120, 3))
Y = np.arange(120) % 8 == 0
KNN_GRID = {"target": "pyod.models.knn.KNN", "grid": {"n_neighbors": [3, 500]}}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Two people's runs, each with a store of its own, and one run of both."""
    root = tmp_path_factory.mktemp("runs")
    np.savez(root / "007.npz", X=X * np.where(Y, 3, 1)[:, None], y=Y)
    runs = {"mine": {"knn": KNN_GRID}, "theirs": {"=loda": "loda"}}
    for name, detectors in (runs | {"both": runs["mine"] | runs["theirs"]}).items():
        benchmark(
            detectors,
            ["wine", root / "007.npz"],
            **{"seeds": [0, 1], "contamination": [0.1, 0.2], "scaler": "none", "jobs": 1},
            **{"store": root / f"{name}-store", "out": root / name, "report": {"figures": False}},
        )
        shutil.rmtree(root / f"{name}-store")
    return root


def tables(folder):
    paths = [folder / "results.csv", *(folder / "tables").rglob("*.[a-z]*")]
    kept = [path for path in paths if not path.stem.startswith(("origins", "runtime"))]
    return {path.relative_to(folder): path.read_bytes() for path in kept}


def test_two_folders_join_into_the_tables_of_one_run_of_both(run, folders):
    done = run(f"results=[{folders / 'mine'},{folders / 'theirs'}]")
    assert done.code == 0, done.stderr
    assert tables(done.out) == tables(folders / "both")
    origins = pd.read_csv(done.out / "tables/origins.csv")
    assert list(origins["origin"]) == ["mine", "theirs"]
    assert f"numpy {np.__version__}" in origins["versions"][0]
    assert (
        load(done.out)
        .scores("007", "=loda", 1)
        .equals(load(folders / "both").scores("007", "=loda", 1))
    )
    assert run("verify=report", "jobs=1").code == 0


def test_a_detector_is_fitted_alone_on_the_saved_datasets_and_settings(run, folders):
    done = run(f"results={folders / 'mine'}", "detectors=[loda]", "datasets=[007]", "baseline=loda")
    assert done.code == 0, done.stderr
    assert "Fits to run: 2." in done.stdout
    both = load(folders / "both", datasets="007").frame.replace("=loda", "loda")
    columns = ["detector", "roc_auc", "f1"]
    assert (
        load(done.out)
        .frame[columns]
        .equals(both.sort_values("detector", kind="stable", ignore_index=True)[columns])
    )


@pytest.mark.slow
def test_results_alone_are_small_and_give_the_whole_report(run, folders):
    sent = run(f"results={folders / 'both'}", "results_only=true", out="sent").out
    files = {"README.md", "details.parquet", "manifest.json", "results.csv", "timings.csv"}
    assert {path.name for path in sent.iterdir()} == {*files, "curves.parquet"}
    assert load_results(folders / "both").frame["traceback"].any()
    assert not load_results(sent).frame["traceback"].any()
    assert '"store": null' in (sent / "manifest.json").read_text()
    assert "index.html" not in (sent / "README.md").read_text()
    assert tables(run("results=sent").out) == tables(folders / "both")
    assert run("verify=sent", "jobs=1", "datasets=[wine]").code == 0

    # With so few outliers the compact curves are exact, and a further report keeps them.
    for name in ("roc/wine", "pr/wine"):
        was, now = (load(f).figure(name).axes[0].lines for f in (folders / "both", "report"))
        assert len(was) == len(now) > 2
        for a, b in zip(was, now, strict=True):
            assert a.get_xydata() == pytest.approx(b.get_xydata())


def test_tables_that_xz_has_compressed_open_and_verify(run, folders, tmp_path):
    packed = Path(shutil.copytree(folders / "mine", tmp_path / "packed"))
    for path in packed.glob("*.csv"):
        path.with_suffix(".csv.xz").write_bytes(lzma.compress(path.read_bytes()))
        path.unlink()
    assert load(packed).frame.equals(load(folders / "mine").frame)
    assert run("verify=packed", "jobs=1", "datasets=[wine]").code == 0
    (packed / "results.csv.xz").write_bytes(b"cut")
    assert "results.csv cannot be read" in run("results=packed").stderr


@pytest.mark.slow
def test_results_alone_replace_no_report(run, folders):
    opened = [f"results={folders / 'mine'}", "report.scores=false"]
    run(*opened, out=None)
    done = run(*opened, "results_only=true", out=None)
    assert f"Results: {Path('reports/run-2')}" in done.stdout
    assert (done.out / "run/index.html").exists()


def test_what_cannot_be_joined_is_refused_before_any_fit(run, folders, tmp_path):
    np.savez("007.npz", X=X, y=Y)
    other_data = run(f"results={folders / 'mine'}", "detectors=[pca]", "data=007.npz")
    assert "'007' has another checksum" in other_data.stderr
    other_card = run(f"results={folders / 'mine'}", "detectors=[knn]")
    assert "'knn' has another target or other parameters" in other_card.stderr
    assert not list(tmp_path.glob("store/**/*.npz"))


def test_other_installed_versions_are_named_where_nothing_is_fitted():
    saved = drawn_results(results=["a"])
    for version, is_named in ((np.__version__, False), ("1.0", True)):
        saved.origins[0] = replace(saved.origins[0], name="a", versions={"numpy": version})
        summary = " ".join(Report(saved).terminal_summary().split())
        assert (f"numpy {np.__version__} (saved: {version})" in summary) == is_named


def test_scores_lead_back_to_the_files_rows(folders):
    data = X * np.where(Y, 3, 1)[:, None]
    train, test = train_test_split(np.arange(120), test_size=0.3, stratify=Y, random_state=1)
    test = np.sort(test)
    saved = load(folders / "both")
    scores = saved.scores("007", "knn", seed=1, n_neighbors=3)
    assert (list(scores["row"]), list(scores["label"])) == (list(test), list(Y[test]))
    expected = KNN(n_neighbors=3).fit(data[train]).decision_function(data[test])
    assert scores["score"].to_numpy() == pytest.approx(expected)
    for which, message in [({}, "n_neighbors= one of 3, 500"), ({"n_neighbors": 500}, "error")]:
        with pytest.raises(UserError, match=message):
            saved.scores("007", "knn", **which)


def test_tables_and_figures_come_by_name(folders):
    saved = load(folders / "both")
    means = saved.frame.query("detector == '=loda'").groupby("dataset")["roc_auc"].mean()
    assert saved.table("roc_auc")["=loda"].to_dict() == pytest.approx(means.to_dict())
    assert saved.figure("roc/wine").get_size_inches()[0] == pytest.approx(3.4, abs=0.2)
    with pytest.raises(UserError, match="Did you mean 'roc_auc'"):
        saved.table("rocauc")


def test_a_new_metric_is_measured_where_scores_were_kept(folders, tmp_path):
    shutil.copytree(
        folders / "theirs", tmp_path / "theirs", ignore=shutil.ignore_patterns("scores")
    )
    saved = load([folders / "mine", tmp_path / "theirs"], metrics={"again": roc_auc_score})
    ran = saved.frame.query("detector == 'knn' and status == 'ok'")
    assert ran["again"].to_numpy() == pytest.approx(ran["roc_auc"].to_numpy())
    assert list(saved.table("summary")["again"])[1] == "n/a"
    assert "not saved, so they have no again" in " ".join(repr(saved).split())
    [entry] = saved.figure("roc/wine").legends[0].get_texts()
    assert entry.get_text().startswith("knn")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scaler": "minmax"}, "made with scaler=none"),
        ({"protocol": "novelty"}, "made with protocol=holdout"),
        ({"seeds": [7]}, r"no seed 7, only seeds=\[0,1\]"),
        ({"datasets": "wien"}, "Did you mean 'wine'"),
        ({"metrics": ["theirs"]}, "no metric 'theirs'"),
        ({"baseline": "lof"}, "not among"),
    ],
)
def test_what_the_saved_results_cannot_give_is_refused(folders, settings, message):
    with pytest.raises(UserError, match=message):
        load(folders / "mine", **settings)


def test_opened_results_are_never_replaced_by_less(run, folders, tmp_path):
    shutil.copytree(folders / "mine", tmp_path / "report")
    assert "Choose another out=" in run("results=report", "seeds=[0]").stderr
    assert run("results=report", "report.decimals=2").code == 0
    assert load("report").frame.equals(load(folders / "mine").frame)


def with_other_split(results):
    return replace(results, frame=results.frame.assign(split="other"))


def with_other_data(results):
    datasets = results.datasets | {"y": replace(results.datasets["y"], checksum="1")}
    return replace(results, datasets=datasets)


@pytest.mark.parametrize(
    ("other", "change", "message"),
    [
        ({"scaler": "none"}, None, "scaler is standard in the first, and none"),
        ({"protocol": {"test_size": 0.4}}, None, "protocol.test_size is 0.3"),
        ({"seeds": [0]}, None, r"'d' has none for the seed 1.* seeds=\[0\]"),
        ({"datasets": ["x", "y"]}, None, r"datasets=\[x,y\]"),
        ({"detectors": ["a"]}, None, "'a' has two results on 'x'"),
        ({"detectors": {"a": {"params": {"k": 1}}}}, None, "other parameters"),
        ({}, with_other_data, "'y' has another checksum"),
        ({}, with_other_split, "'x' is split otherwise"),
    ],
)
def test_results_that_differ_are_not_joined(other, change, message):
    first, second = drawn_results(), drawn_results(**{"detectors": ["d"]} | other)
    first.frame["split"] = "first"
    with pytest.raises(UserError, match=message):
        joined([first, change(second) if change else second])


def test_a_repeated_result_counts_once_and_further_datasets_are_added():
    first = drawn_results()
    assert joined([first, drawn_results()]).frame[first.frame.columns].equals(first.frame)
    assert len(joined([first, drawn_results(["w"])]).timings) == 4 * 3 * 2


def test_runs_with_other_versions_say_so():
    first, second = drawn_results(results=["a", "b"]), drawn_results(detectors=["d"])
    second.origins[0] = replace(second.origins[0], versions={"python": "4"})
    summary = " ".join(Report(joined([first, second])).terminal_summary().split())
    assert "different versions of python (3, 4)" in summary


@pytest.mark.slow
def test_each_file_keeps_its_options_and_a_new_detector_is_not_hidden(run):
    table = pd.DataFrame(X, columns=[*"abc"]).assign(label=Y.astype(int))
    table.assign(remark=1.5).to_csv("p.csv", index=False)
    table.to_csv("q.csv", index=False)
    both = ["detectors=[knn,pca]", "seeds=[0]", "report.detectors=[pca]"]
    run("data=p.csv", "drop=remark", *both, out="p")
    run("data=q.csv", *both, out="q")
    assert run("results=[p,q]", "detectors=[loda]").code == 0
    assert set(load("report").leaderboard.index) == {"pca", "loda"}
    assert run("verify=report", "jobs=1").code == 0
    assert "detectors=[lof]" in run("results=p", "++detectors.lof.params.p=1").stderr


@pytest.mark.slow
def test_a_users_metric_and_splitter_must_be_the_same_to_join(tmp_path):
    def first(y_true, y_score):
        return roc_auc_score(y_true, y_score)

    def second(y_true, y_score):
        return -roc_auc_score(y_true, y_score)

    def saved(name, metric, splitter, **settings):
        settings |= {"seeds": 0, "jobs": 1, "store": tmp_path, "report": {"figures": False}}
        out = tmp_path / f"{name}{splitter.n_splits}"
        benchmark(name, "wine", metrics={"m": metric}, protocol=splitter, out=out, **settings)
        return out

    knn = saved("knn", first, StratifiedKFold(2), tuning="oracle", tuning_metric="m")
    pca = saved("pca", second, StratifiedKFold(2))
    with pytest.raises(UserError, match="'m' is not known to be the same function"):
        load([knn, pca])
    frame = load([knn, pca], metrics={"m": second}).frame
    assert list(frame.m) == pytest.approx(list(-frame.roc_auc))
    with pytest.raises(UserError, match="n_splits=3"):
        load([knn, saved("pca", first, StratifiedKFold(3))])
    with pytest.raises(UserError, match="tuning_metric=m needs its card"):
        benchmark("lof", results=knn, protocol=StratifiedKFold(2), jobs=1)


def test_rows_that_were_set_aside_stay_so(run):
    run("detectors=[knn]", "datasets=[wine]", "seeds=[0]", "protocol=novelty", "tuning=validation")
    assert "made with tuning=validation" in run("results=report", "tuning=mean", out="new").stderr


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    manifest["config_checksum"] = key_of(manifest["config"])
    (folder / "manifest.json").write_text(json.dumps(manifest))


def replace_file(folder, name, content):
    (folder / name).write_bytes(content)
    edit_manifest(
        folder, lambda manifest: manifest["files"].update({name: sha256(content).hexdigest()})
    )


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "results.csv").write_text("edited"),
        lambda folder: (folder / "details.parquet").unlink(),
        lambda folder: (folder / "scores/wine.parquet").write_text("cut short"),
        lambda folder: (folder / "manifest.json").write_text('{"name": "a web app"}'),
        lambda folder: replace_file(folder, "results.csv", b"a,b\n1,2\n"),
        lambda folder: replace_file(folder, "details.parquet", b"no parquet"),
        lambda folder: edit_manifest(folder, lambda each: each["datasets"].update(wine=None)),
        lambda folder: edit_manifest(folder, lambda each: each["datasets"].pop("wine")),
        lambda folder: edit_manifest(folder, lambda each: each["config"].update(detectors=None)),
        lambda folder: edit_manifest(folder, lambda each: each.update(results={})),
    ],
)
def test_a_damaged_or_foreign_folder_gets_one_message(folders, tmp_path, damage):
    damage(shutil.copytree(folders / "mine", tmp_path / "sent"))
    with pytest.raises(UserError, match="sent") as refusal:
        load(tmp_path / "sent")
    assert "\n" not in str(refusal.value)


def test_no_code_that_a_folder_names_is_run(run, folders, tmp_path):
    (tmp_path / "named.py").write_text("open('imported', 'w')")

    def name_code(manifest):
        config = manifest["config"]
        for card in (config["detectors"]["knn"], config["metrics"]["f1"], config["protocol"]):
            card["target"] = "named.thing"
        manifest["results"]["metrics"]["f1"]["target"] = "named.thing"

    edit_manifest(shutil.copytree(folders / "mine", tmp_path / "sent"), name_code)
    assert run("results=sent").code == 0
    assert "no card here names" in run("results=sent", "detectors=[pca]").stderr
    assert run("verify=sent", "jobs=1").code == 3
    assert not (tmp_path / "imported").exists()
