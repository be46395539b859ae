import re
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_curve

from tests.analysis.synthetic import drawn_results, failing, results_with, with_sources
from tests.report.report_files import Files, page_of


@pytest.fixture(scope="module")
def swept():
    cards = {"a": {"name": "Alpha"}, "b": {"scoring": "batch"}, "c": {}}
    levels = {"contamination": [0.05, 0.1, "oracle"], "outlier_rate": [0.05, "native"]}
    results = drawn_results(detectors=cards, **levels, report={"export_curves": True})
    return results, Files(results)


def test_each_table_holds_the_means_of_its_own_scenario(swept):
    results, files = swept
    folders = {
        "": ("native", "0.1"),
        "contamination_0.05/": ("native", "0.05"),
        "outlier_rate_0.05/contamination_oracle/": ("0.05", "oracle"),
    }
    for folder, (rate, level) in folders.items():
        rows = results.frame.query(f"outlier_rate == '{rate}' and contamination == '{level}'")
        means = rows.pivot_table("f1", "dataset", "detector")
        assert files.csv(f"{folder}f1")[["a", "b", "c"]].to_numpy() == pytest.approx(means.values)
        assert files.csv(f"{folder}summary")["f1"].to_dict() == pytest.approx(dict(means.mean()))
        assert (
            f"outlier rate {rate}; threshold for contamination {level}"
            in files[f"tables/{folder}f1.md"]
        )
    assert files.csv("by_contamination/f1")["0.1"].equals(files.csv("summary")["f1"].sort_index())
    assert "uses labels" in files["tables/contamination_oracle/summary.tex"]
    assert "tables/contamination_0.05/roc_auc.md" not in files


def test_every_caption_states_the_protocol_and_seeds(swept):
    results, files = swept
    tables = [text for path, text in files.items() if path[:7] + path[-3:] == "tables/.md"]
    assert len(tables) > 50
    assert all(f"{results.protocols['holdout']}; 2 seeds (0 and 1)" in text for text in tables)


def test_tables_show_display_names_and_the_level_of_guessing(swept):
    _, files = swept
    assert files.row("accuracy", "Dataset") == ["Alpha", "b†", "c", "Majority"]
    assert files.row("accuracy", "x")[-1] == "0.850"
    assert files.row("summary", "Chance / majority")[:6] == ["0.500", "0.150", "", "", "", "0.850"]
    assert list(files.csv("summary").columns[:7]) == [
        *swept[0].experiment.metrics,
        "majority_accuracy",
    ]


def test_the_confusion_matrix_has_inliers_first(swept):
    results, files = swept
    rows = results.frame.query("outlier_rate == 'native' and contamination == '0.1'")
    counts = rows.query("dataset == 'x' and detector == 'a'")[["tn", "fp", "fn", "tp"]].mean()
    assert files.row("confusion", "x")[0] == "[[{:g}, {:g}], [{:g}, {:g}]]".format(*counts)


def test_exported_curves_equal_scikit_learns(swept):
    results, files = swept
    fit = results.frame.query("dataset == 'y' and detector == 'b' and outlier_rate == 'native'")
    scored = results.scores[fit["fit"].iloc[0]]
    expected = np.array(roc_curve(scored.labels, scored.scores, drop_intermediate=False)).T[1:]
    points = pd.read_csv(BytesIO(files["curves/y/b.csv"].encode())).query("seed == 0")
    assert points[["fpr", "recall", "threshold"]].to_numpy() == pytest.approx(expected)


def test_values_that_round_alike_are_marked_alike():
    files = Files(results_with({"a": [0.9004], "b": [0.8996], "c": [0.899]}, seeds=[0]))
    assert files.row("roc_auc", "d0") == ["**0.900**", "**0.900**", "0.899", "0.500"]
    assert files["tables/roc_auc.tex"].count(r"\textbf{0.900}") == 2
    assert "Too few datasets" in files["tables/pairs_roc_auc.md"]


def test_whatever_rests_on_failed_fits_says_how_many():
    results = results_with({"a": [0.99] * 3, "b": [0.7] * 3}, baseline="b")
    results = failing(results, "detector == 'a' and dataset == 'd0'", "timeout", "too slow")
    files = Files(failing(results, "detector == 'a' and dataset == 'd1' and seed == 1", "skipped"))
    assert files.row("roc_auc", "d0")[0] == "0.500 ± 0.000 (2 failed)"
    assert files.csv("roc_auc").loc["d0", ["a", "a_missing_fits"]].tolist() == [0.5, 2]
    assert files.row("summary", "a")[0] == "**0.745** ± 0.115 (2 failed, 1 declined)"
    assert list(files.report.leaderboard().index) == ["a", "b"]
    assert "a: timeout in 2 fits on d0: too slow" in files.report.terminal_summary()
    captions = [files[f"tables/{name}.tex"] for name in ("summary", "f1", "baseline")]
    captions += [files[f"tables/{name}_f1.md"] for name in ("ranks", "pairs")]
    captions += [each.caption for each in files.report.figures if "critical" in each.path]
    assert all("3 failed or declined fits" in caption for caption in captions)


def test_the_options_change_what_is_shown_but_no_csv():
    table = {"a": [0.912, 0.7], "b": [0.8, 0.9], "c": [0.8002, 0.5], "d": [0.6, 0.4]}
    options = {"percent": True, "decimals": 1, "deviation": False, "second_best": True}
    options |= {"rank_row": True, "chance": False, "names": {"a": "A", "d0": "D", "roc_auc": "AUC"}}
    settings = {"outlier_rate": ["native", 0.05], "costs": {"miss": 5, "false_alarm": 1}}
    plain = Files(results_with(table, **settings))
    files = Files(results_with(table, **settings, report=options))
    assert files.row("roc_auc", "Dataset") == ["A", "b", "c", "d"]
    assert files.row("roc_auc", "D") == ["**91.2**", "<ins>80.0</ins>", "<ins>80.0</ins>", "60.0"]
    assert files.row("roc_auc", "Average rank") == ["**1.50**", "<ins>2.00</ins>", "2.50", "4.00"]
    assert r"D & \textbf{91.2} & \underline{80.0} &" in files["tables/roc_auc.tex"]
    assert "AUC (%) on each dataset" in files["tables/roc_auc.md"]
    assert files.row("by_outlier_rate/roc_auc", "A") == ["<ins>80.6</ins>"] * 2
    assert files.row("cost", "d1")[3] == plain.row("cost", "d1")[3].partition(" ±")[0]
    assert "_80.6" in files.report.terminal_summary()
    for path, text in files.items():
        if path.endswith(".csv"):
            assert text == plain[path]
        elif path.startswith("tables/"):
            assert not re.search(r"±|\\pm|Chance|Majority|\bd0\b", text), path


def test_datasets_lose_their_collections_prefix_and_idle_names_are_noted():
    keys = ["odds_wine", "odds_cardio", "adbench_cardio"]
    results = drawn_results(keys, report={"names": {"odds_vine": "W", "a": "b"}}, seeds=[0])
    for key in keys:
        results.datasets[key] = replace(results.datasets[key], collection=key.partition("_")[0])
    files = Files(failing(results, "dataset == 'odds_wine' and detector == 'c'"))
    assert all(files.row("f1", name) for name in ("wine", "odds_cardio", "adbench_cardio"))
    assert files.row("failures", "c")[-1] == "wine: it broke"
    summary = " ".join(files.report.terminal_summary().split())
    assert "'odds_vine', which is no detector, dataset or metric" in summary
    assert "Did you mean 'odds_wine'?" in summary
    assert "'a' is not shown as 'b'" in summary


def test_run_times_are_compared_on_the_datasets_that_all_detectors_ran():
    results = drawn_results()
    timings = results.timings
    timings.loc[timings["dataset"] == "y", "fit_seconds"] *= 3
    timings.loc[timings["dataset"] == "z", "fit_seconds"] = 100
    timings.loc[timings["detector"] == "b", ["from_store", "shared"]] = True, "neighbour search"
    results = failing(results, "detector == 'c' and dataset == 'z'", "skipped")
    files = Files(failing(results, "detector == 'c' and dataset == 'x' and seed == 0", "timeout"))
    assert list(files.csv("runtime")["fit_seconds"]) == pytest.approx([0.02, 0.04, 0.06])
    assert files.row("runtime", "a") == ["**0.0200**", "**0.0010**", "**0.0210**"]
    assert files.row("runtime", "c")[-1] == "0.0610 (1 failed)"
    for fact in ("has no time: z.", "lowers their times (4 fits of b)", "store: 4 fits of b"):
        assert fact in files["tables/runtime.md"]


def timed_apart(results, **origin):
    """The results, had the detectors after the first come from another run."""
    frame = results.frame.assign(origin=(results.frame["detector"] != "a").astype(int))
    return replace(
        results, frame=frame, origins=[*results.origins, replace(results.origins[0], **origin)]
    )


@pytest.mark.parametrize("origin", [{"machine": "there"}, {"machine": ""}, {"is_shipped": True}])
def test_no_time_of_another_machine_or_a_board_stands_beside_the_users(origin):
    files = Files(timed_apart(drawn_results(), name="saved", **origin))
    assert list(files.csv("runtime")["total_seconds"].dropna().index) == ["a"]
    text = files["tables/runtime.md"]
    assert "not comparable: 2 detectors (b and c)" in text
    assert "**" not in text
    assert "| b " not in text
    assert not [each for each in files.report.all_figures() if "against_time" in each.path]


def test_the_times_of_two_runs_on_one_machine_are_compared():
    files = Files(timed_apart(drawn_results(), name="saved"))
    assert files.csv("runtime")["total_seconds"].notna().all()


def test_exponents_from_several_machines_say_who_was_timed_where():
    results = drawn_results(["x"], scaling={"rows": [100, 200]}, seeds=[0])
    files = Files(timed_apart(results, machine="there"))
    assert "One timed a; another b and c." in files["tables/scaling/rows.md"]


def test_the_figure_of_times_leaves_out_as_many_fits_as_their_table():
    results = drawn_results(detectors={"a": {"grid": {"k": [1, 2]}}, "b": {}}, tuning="oracle")
    files = Files(failing(results, "params.str.contains('1') and dataset != 'z'"))
    [figure] = [each for each in files.report.all_figures() if "against_time" in each.path]
    for text in (figure.caption, figure.drawing.footer, files["tables/runtime.md"]):
        assert "times leave out 4 failed or declined fits" in text


def test_the_terminal_names_the_datasets_that_a_level_takes_out_of_a_study():
    results = drawn_results(corruptions={"polluted_training": [0.05, 0.2]})
    results = failing(results, "dataset == 'y' and corruption_level == 0.2", "skipped")
    files = Files(results)
    for text in (
        " ".join(files.report.terminal_summary().split()),
        files["tables/by_corruption/polluted_training_roc_auc.md"],
    ):
        assert "the same 2 datasets, without y, which could not run at 0.2" in text


@pytest.mark.parametrize("width", [2.2, 3.3, 4, None])
@pytest.mark.slow
def test_latex_never_parts_a_value_from_its_interval(width):
    files = Files(drawn_results(baseline="a", report={"width": width}))
    for name, value, interval in (
        ("baseline", "PR-AUC", "Difference"),
        ("baseline", "ROC-AUC", "Difference"),
        ("ranks_roc_auc", "Elo", "interval"),
        ("ranks_roc_auc", "Average rank", "interval"),
    ):
        headers = re.findall(r"\\toprule\n(.*)", files[f"tables/{name}.tex"])
        [cells] = [header.split(" & ") for header in headers if value in header]
        at = next(at for at, cell in enumerate(cells) if value in cell)
        assert interval in cells[at + 1]


@pytest.mark.parametrize("run_too", [True, False])
def test_published_methods_that_were_not_run_are_shown_outside_the_ranks(tmp_path, run_too):
    column = "a" if run_too else "Other"
    (file := tmp_path / "paper.csv").write_text(
        f"set,#Samples,{column},DAGMM,GOAD\nd0,500,90,99,50\nd1,200,80,97,\nd9,300,70,1,1\n"
    )
    files = Files(results_with({"a": [0.9, 0.8], "b": [0.7, 0.6]}, compare_to=str(file)))
    table = files.csv("published/paper_reported")
    assert table.loc["d0", ["a", "DAGMM_reported", "GOAD_reported"]].tolist() == [0.9, 0.99, 0.5]
    assert not table.filter(like="Samples").size
    assert files.row("published/paper_reported", "Mean")[-2:] == ["0.980", "n/a"]
    assert list(files.csv("ranks_roc_auc").index) == ["a", "b"]
    assert "DAGMM and GOAD" in " ".join(files.report.terminal_summary().split())


def test_datasets_are_grouped_by_each_trait_that_parts_them():
    quality = np.linspace(0.5, 0.94, 12)
    results = results_with({"a": quality, "b": quality[::-1]}, seeds=[0])
    for at, (key, profile) in enumerate(results.datasets.items()):
        rows, features = 100 * (at + 1), 9 if at % 2 else 5
        results.datasets[key] = replace(profile, rows=rows, features=features, outliers=rows // 10)
    files = Files(results)
    assert files.row("by_size/roc_auc", "Detector") == ["100–400", "500–800", "900–1,200"]
    assert files.row("by_size/roc_auc", "a") == ["0.560", "**0.720**", "**0.880**"]
    by_width = files.csv("by_width/roc_auc").loc["a", ["5", "9"]]
    assert list(by_width) == pytest.approx([quality[::2].mean(), quality[1::2].mean()])
    assert "tables/by_outlier_share/roc_auc.csv" not in files


def test_shares_of_labels_read_as_percentages():
    files = Files(
        drawn_results(detectors={"a": {"needs_labels": True}, "b": {}}, labelled=[0.01, 1])
    )
    assert files.row("by_labelled/roc_auc", "Detector") == ["1%", "100%"]
    assert "a saw the labels" in files["tables/by_labelled/roc_auc.md"]


def test_a_detector_without_a_result_is_never_bold():
    files = Files(failing(results_with({"a": [0.9], "b": [0.3]}, seeds=[0]), "detector == 'a'"))
    assert files.row("roc_auc", "d0")[:2] == ["0.300 (1 failed)", "**0.300**"]


def test_far_too_many_false_alarms_are_marked_on_threshold_metrics_alone():
    results = drawn_results(seeds=[0])
    results.frame.loc[results.frame.eval("detector == 'b' and dataset == 'y'"), "fpr"] = 0.31
    files = Files(results)
    marked = [[cell.endswith("!") for cell in files.row("f1", name)] for name in "xy"]
    assert marked == [[False, False, False], [False, True, False]]
    assert [cell[-1] == "!" for cell in files.row("summary", "b")[:6]] == [False] * 3 + [True] * 3
    assert "flagged than was asked for by b on y" in files["README.md"]


def test_warnings_are_counted():
    results = drawn_results(contamination=[0.1, 0.2])
    results.frame.loc[results.frame.eval("detector == 'b' and seed == 0"), "warnings"] = "A\nB"
    assert Files(results).csv("warnings").to_numpy().tolist() == [[w, 3, "x; y; z"] for w in "AB"]


def test_the_headline_metrics_are_those_chosen_and_the_first_orders_the_board():
    files = Files(drawn_results(metrics=["fpr_at_95_recall", "mcc"]))
    assert files.row("summary", "Detector") == ["FPR at 95% recall", "MCC", "Rank", "Elo"]
    assert files.csv("summary")["fpr_at_95_recall"].is_monotonic_increasing
    assert files.csv("ranks_fpr_at_95_recall").index[0] == "a"
    assert "tables/pairs_roc_auc.csv" not in files


def test_flags_get_no_ranking_metrics_but_a_reason():
    results = drawn_results(["x"], ["scores", "flags"])
    flags = results.frame["detector"] == "flags"
    results.frame.loc[
        flags, [n for n, card in results.metrics.items() if card.needs == "scores"]
    ] = np.nan
    results.frame.loc[flags, "message"] = "only two values"
    files = Files(results)
    assert files.row("summary", "flags")[:3] == ["n/a"] * 3
    assert "only two values" in files["README.md"]


def test_significance_marks_and_caveats():
    better = np.linspace(0.8, 0.9, 9)
    table = {"mine": better, "twin": better, "weak": better**3, "best": better**0.5}
    results = results_with(table, baseline="mine")
    files = Files(results)
    marks = {name: files.row("summary", name)[0][-1] for name in table}
    assert marks == {"mine": "0", "twin": "0", "weak": "↓", "best": "↑"}
    assert files.row("baseline", "weak")[0] == "0/0/9 ↓"
    assert "p is 1: mine = twin" in files["tables/pairs_roc_auc.md"]
    assert not [path for path, text in files.items() if ".tex" in path and "source" in text]


@pytest.mark.parametrize("posthoc", ["wilcoxon", "nemenyi"])
@pytest.mark.slow
def test_captions_and_methods_name_the_sources_where_datasets_share_one(posthoc):
    results = drawn_results(list("stuvw"), baseline="a", posthoc=posthoc, metrics=["roc_auc"])
    files = Files(with_sources(results, ["one", None, "one", "two", "one"]))
    for path in ("tables/ranks_roc_auc.md", "tables/pairs_roc_auc.md", "README.md"):
        assert "5 datasets from 3 sources" in files[path]
    assert "jackknife over sources" in files["tables/ranks_roc_auc.md"]
    assert "test over the datasets' sources" in files["tables/summary.md"]
    assert (
        "3 sources, and those of one source counted as one: s, u and w."
        in files["methods_appendix.tex"]
    )
    assert ("With only 3 sources" in files["README.md"]) == (posthoc == "wilcoxon")
    assert "on 5 datasets from 3 sources." in page_of(files.report).decode()


@pytest.mark.parametrize("posthoc", ["wilcoxon", "nemenyi"])
def test_datasets_of_a_single_source_are_ranked_and_not_tested(posthoc):
    results = results_with({"a": [0.9] * 9, "b": [0.7] * 9}, baseline="a", posthoc=posthoc)
    files = Files(with_sources(results, ["one"] * 9))
    assert files.row("ranks_roc_auc", "b")[1:3] == ["2.00", "n/a"]
    assert files.row("baseline", "b")[0] == "0/0/9"
    assert "Too few sources" in files["README.md"]
    assert "has 9 datasets from 1 source and 2 detectors" in files["tables/pairs_roc_auc.md"]
    assert "Demšar" not in files["README.md"]
    assert not [figure for figure in files.report.figures if "critical" in figure.path]


def test_oracle_tuning_is_labelled_in_every_caption_and_figure():
    files = Files(drawn_results(detectors={"a": {"grid": {"k": [1, 2]}}, "b": {}}, tuning="oracle"))
    figures = files.report.figures
    assert "on the test labels, which is optimistic" in files.pop("methods_appendix.tex")
    texts = [text for path, text in files.items() if path.endswith((".md", ".tex"))]
    texts += [text for figure in figures for text in (figure.caption, figure.drawing.footer)]
    assert all("oracle tuning" in text for text in texts)
    assert len(files.csv("tuning/chosen")) == 3 * 2
    assert "figures/sensitivity/a" in [figure.path for figure in figures]


def test_notes_tell_of_leaks_and_of_splits_left_out():
    results = failing(drawn_results(), "dataset == 'x'", "skipped", "too few outliers")
    results.frame.loc[results.frame["dataset"] == "y", "train_overlap"] = 0.6
    results.datasets["z"] = replace(results.datasets["z"], separating_features=("id",))
    files = Files(replace(results, notes=["Be told."]))
    summary = " ".join(files.report.terminal_summary().split())
    for note in ("Be told.", "2 splits of x", "too few outliers", "y (60%)", "perfectly on z"):
        assert note in summary
    assert files.csv("datasets").at["y", "train_overlap"] == 0.6
    assert "tables/failures.md" not in files


def test_a_published_table_is_laid_beside_the_run(tmp_path):
    (tmp_path / "paper.csv").write_text("dataset,A,B\nd0,90.00,70.00\nd1,80.00,60.31\n")
    results = results_with({"a": [0.9, 0.8], "b": [0.7, 0.6]}, compare_to=f"{tmp_path}/paper.csv")
    results.datasets["d0"] = replace(results.datasets["d0"], recipe="Down-sampled here.")
    files = Files(results)
    assert files.row("published/paper_matches", "b") == ["2", "1", "50%", "2", "2", "0.0031"]
    assert files.row("published/paper_cells", "d1") == ["a", "0.8000", "0.8000", "+0.0000", "yes"]
    summary = " ".join(files.report.terminal_summary().split())
    assert "3 of 4 cells (75%) match within 0.00015" in summary
    assert "not the data of that table: d0" in summary
    page = page_of(files.report).decode()
    assert "3 of 4 cells" in page
    assert not any(str(tmp_path) in text for text in (page, *files.values()))


def test_a_study_prints_its_finding_across_conditions():
    results = drawn_results(anomaly_types=["local", "global"])
    means = results.frame.pivot_table("roc_auc", ["anomaly_type", "dataset"], "detector")
    ranks = means.rank(axis="columns", ascending=False).groupby("anomaly_type").mean().T
    files = Files(results)
    recorded = files.csv("by_anomaly_type/ranks_roc_auc")[ranks.columns]
    assert recorded.to_numpy() == pytest.approx(ranks.to_numpy())
    assert "Average rank in ROC-AUC by anomaly type" in files.report.terminal_summary()


@pytest.mark.parametrize(
    ("status", "cell"), [("crashed", "0.500 ± 0.000 (6 failed)"), ("skipped", "n/a")]
)
@pytest.mark.slow
def test_a_report_is_written_without_a_single_result(status, cell):
    results = drawn_results(contamination=[0.1, 0.2], baseline="a")
    files = Files(failing(results, "seed >= 0", status))
    assert files.row("summary", "a")[0] == cell
    assert b"it broke" in page_of(files.report)


def test_one_detector_dataset_and_seed_make_a_report():
    files = Files(drawn_results(["x"], ["a"], seeds=[3]))
    assert "±" not in files["tables/summary.md"]
    assert "Too few datasets or detectors" in files.report.terminal_summary()


def test_the_summary_keeps_the_order_of_report_detectors_and_an_ablation_has_no_elo_or_chance():
    def first_cells(cards):
        files = Files(drawn_results(detectors=cards, report={"detectors": ["c", "a"]}))
        assert list(files.csv("summary").index) == ["a", "c"]
        header, _, *rows = files["tables/summary.md"].partition("\n\n")[0].splitlines()
        return "Elo" in header, [row.split()[1] for row in rows]

    assert first_cells(list("abc")) == (False, ["c", "a"])
    rival = {"a": {"target": "pyod.models.knn.KNN"}, "c": {}}
    assert first_cells(rival) == (True, ["**c**", "a", "Chance"])
