import pickle
import subprocess
import sys
from dataclasses import replace
from io import BytesIO
from itertools import combinations
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from PIL import Image

from runner.config.experiment import MetricCard
from runner.errors import UserError
from runner.report.assembly import Report
from runner.report.figures.charts import RankAxis, RankRows
from runner.report.figures.rendering import drawn_canvas, render
from runner.report.figures.styling import check_figure_options
from runner.report.view import ReportView
from runner.results.model import Surface
from runner.studies import Finding
from tests.analysis.synthetic import (
    AWKWARD_NAMES,
    drawn_results,
    failing,
    results_with,
    settings_with,
    with_sources,
)

NO_FORMULA = r"$\nosuchcommand{$"


def figures_of(results):
    return {each.path.removeprefix("figures/"): each for each in Report(results).all_figures()}


def canvas_of(figure):
    return drawn_canvas(figure.drawing)


def legend_of(figure):
    return [text.get_text() for text in canvas_of(figure).legends[0].get_texts()]


def lines_of(axes):
    return {line.get_label(): line for line in axes.lines}


def assert_tidy(figure):
    """It has a paper's width, and no text is cut off or lies on another."""
    canvas = canvas_of(figure)
    canvas.set_layout_engine("none")
    canvas.draw_without_rendering()
    assert canvas.get_figwidth() in (3.4, 7), figure.path
    texts = [*canvas.texts, *(text for legend in canvas.legends for text in legend.get_texts())]
    for axes in canvas.axes:
        texts += [axes.title, *axes.texts]
        for axis in (axes.xaxis, axes.yaxis) if axes.axison else ():
            low, high = sorted(axis.get_view_interval())
            shown = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
            texts += [axis.label, *(label for t in shown for label in (t.label1, t.label2))]
    boxes = [(t, t.get_window_extent()) for t in texts if t.get_visible() and t.get_text()]
    for text, box in boxes:
        assert all(canvas.bbox.contains(*corner) for corner in box.corners()), (figure.path, text)
    upright = [(text, box.padded(-1.5)) for text, box in boxes if text.get_rotation() != 45]
    for (a, first), (b, second) in combinations(upright, 2):
        assert not first.overlaps(second), (figure.path, a, b)
    for axes in canvas.axes:
        assert axes.bbox.width > 0.7 * canvas.dpi and axes.bbox.height > 0.2 * canvas.dpi


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.slow
def test_every_kind_of_figure_is_tidy_whatever_the_names():
    cards = {name: {} for name in [*AWKWARD_NAMES[-3:], "_a", NO_FORMULA]}
    cards |= {
        "=1+1": {"grid": {NO_FORMULA: [1, 2], "p": ["w" * 40, 2]}},
        "y": {"needs_labels": True},
    }
    levels = {"contamination": [0.1, "oracle"], "outlier_rate": ["native", 0.1], "labelled": [0.1]}
    results = drawn_results(
        [NO_FORMULA, AWKWARD_NAMES[-1]],
        cards,
        posthoc="nemenyi",
        baseline="_a",
        seeds=[0],
        **levels,
    )
    figures = figures_of(failing(results, "detector == '_a'"))
    kinds = {
        path.replace("sensitivity/", "").replace("/", "_")[:5]: f for path, f in figures.items()
    }
    assert len(kinds) >= 14
    for figure in kinds.values():
        assert_tidy(figure)


def test_30_detectors_with_long_names_fit():
    names = [f"A long-named detector, number {at}, of a long series" for at in range(30)]
    figures = figures_of(
        drawn_results(
            ["x", "y"], names, seeds=[0], metrics=["roc_auc"], report={"detectors": names}
        )
    )
    for path in ("roc/x", "heat_map_roc_auc", "critical_difference_roc_auc"):
        assert_tidy(figures[path])
    assert len({key.name for key in figures["roc/x"].chart.keys}) == 30


@pytest.mark.parametrize("count", [20, 36, 70])
def test_a_heat_map_names_every_detector(count):
    names = [f"Method {at}" for at in range(count)]
    results = drawn_results(["A dataset of a long name"], names, seeds=[0], metrics=["roc_auc"])
    figure = figures_of(results)["heat_map_roc_auc"]
    assert_tidy(figure)
    assert [label.get_text() for label in canvas_of(figure).axes[0].get_xticklabels()] == names


def test_the_legend_gives_the_tables_values_and_a_detector_keeps_its_look():
    cards = {"a": {}, "b": {"color": "crimson"}, "c": {}}
    options = {"percent": True, "decimals": 1, "names": {"c": "Mine", "y": "Why"}}
    results = failing(
        drawn_results(detectors=cards, report=options), "detector == 'a' and dataset == 'y'"
    )
    figures = figures_of(results)
    means = 100 * results.frame.query("dataset == 'y'").groupby("detector")["roc_auc"].mean()
    expected = {"a (50.0) (2 failed)", f"b ({means['b']:.1f})", f"Mine ({means['c']:.1f})"}
    assert set(legend_of(figures["roc/y"])) == expected

    paths = ("roc/y", "critical_difference_f1", "quality_against_time")
    axes = [canvas_of(figures[path]).axes[0] for path in paths]
    assert axes[0].get_title() == "Why"
    assert axes[2].get_ylabel() == "Mean ROC-AUC (%)"
    assert {to_hex(lines_of(each)["b"].get_color()) for each in axes} == {"#dc143c"}
    mine = [lines_of(each)["Mine"] for each in axes]
    assert len({(line.get_color(), line.get_marker()) for line in mine}) == 1


def test_13_detectors_differ_in_colour_and_without_it():
    figure = figures_of(drawn_results(["x"], list("abcdefghijklm"), seeds=[0]))["roc/x"]
    lines = canvas_of(figure).axes[0].lines[1:]
    assert (
        len({line.get_color() for line in lines})
        == len({line.get_marker() for line in lines})
        == 13
    )


def test_flags_get_no_curve():
    results = drawn_results(["x"], ["scores", "flags"])
    of_scores = [name for name, card in results.metrics.items() if not card.uses_threshold]
    results.frame.loc[results.frame["detector"] == "flags", of_scores] = np.nan
    figure = figures_of(results)["roc/x"]
    assert [line.key.name for line in figure.chart.panels[0].lines] == ["scores"]
    assert legend_of(figure)[-1] == "flags (n/a)"


def test_every_figure_that_rests_on_failed_fits_says_how_many():
    results = drawn_results(["x", "y"], baseline="a", contamination=[0.1, 0.2])
    figures = figures_of(failing(results, "detector == 'a' and dataset == 'x' and seed == 0"))
    for path, figure in figures.items():
        rests_on_it = not path.endswith("/y")
        assert ("1 failed or declined fit" in figure.caption) == rests_on_it, path
        on_the_figure = figure.drawing.footer + repr(getattr(figure.chart, "keys", ""))
        assert ("1 failed" in on_the_figure or "1 in all" in on_the_figure) == rests_on_it, path


def joined_in(chart):
    """The pairs of names that a reader of the drawn diagram sees joined."""
    axes = canvas_of(chart).axes[0]
    bars = [line for line in axes.lines if line.get_gid() == "bar"]
    if isinstance(chart.chart, RankAxis):
        ranks = {key.name: lines_of(axes)[key.name].get_xdata()[0] for key in chart.chart.keys}
        spans = [bar.get_xdata() for bar in bars]
        groups = [[name for name in ranks if low <= ranks[name] <= high] for low, high in spans]
    else:
        names = [label.get_text().split()[0] for label in axes.get_yticklabels()]
        rows, columns = np.nonzero(axes.collections[0].get_array().filled(1) == 0)
        groups = [[names[row], names[column]] for row, column in zip(rows, columns, strict=True)]
    return {frozenset(pair) for group in groups for pair in combinations(group, 2)}


def diagram_and_verdict(table, sources=None, **settings):
    quick = {"seeds": [0], "metrics": ["roc_auc"], "report": {"max_plotted_datasets": 0}}
    results = results_with(table, **quick, **settings)
    results = with_sources(results, sources) if sources else results
    pairs = ReportView(results).analysis.verdict("roc_auc").pairs.query("not significant")
    alike = set(map(frozenset, zip(pairs["detector_a"], pairs["detector_b"], strict=True)))
    return figures_of(results)["critical_difference_roc_auc"], alike


def test_the_diagram_joins_exactly_the_pairs_that_do_not_differ():
    generator, forms = np.random.default_rng(0), set()
    for posthoc in ["wilcoxon"] * 4 + ["nemenyi"] * 2:
        noise = generator.normal(size=(12, 5)) * generator.choice([0.01, 0.15], 5)
        table = dict(zip("abcde", (noise + np.linspace(0.4, 0.6, 5)).T, strict=True))
        figure, alike = diagram_and_verdict(table, posthoc=posthoc)
        assert joined_in(figure) == alike
        assert_tidy(figure)
        forms.add(type(figure.chart))
    assert forms == {RankAxis, RankRows}


def test_nemenyis_diagram_draws_the_ranks_that_its_critical_difference_measures():
    # "c" leads over datasets, by the 20 of one source, and is last on the 11 other sources.
    table = {"a": [0.6] * 20 + [0.9] * 11, "b": [0.7] * 31, "c": [0.9] * 20 + [0.6] * 11}
    sources = ["one"] * 20 + [None] * 11
    figure, alike = diagram_and_verdict(table, sources, posthoc="nemenyi")
    ranks = dict(zip((key.name for key in figure.chart.keys), figure.chart.ranks, strict=True))
    assert ranks == pytest.approx({"a": 14 / 12, "b": 2, "c": 34 / 12})
    ruler = figure.chart.critical_difference
    near = {frozenset((a, b)) for a, b in combinations(ranks, 2) if ranks[b] - ranks[a] < ruler}
    assert joined_in(figure) == alike == near == {frozenset("ab"), frozenset("bc")}
    assert figure.chart.label.endswith("over 12 sources")

    figure, alike = diagram_and_verdict(table, sources)
    assert [key.name for key in figure.chart.keys] == [*"cba"]
    assert joined_in(figure) == alike
    assert "over 31 datasets from 12 sources" in figure.caption


def test_tied_ranks_that_differ_get_rows_and_twins_a_bar():
    # "a" wins 15 of 20 duels with "b" by a place, and loses 5 by three places and a hair.
    table = {"a": [0.9] * 15 + [0.500] * 5, "b": [0.6] * 15 + [0.503] * 5}
    table |= {"c": [0.2] * 15 + [0.501] * 5, "d": [0.1] * 15 + [0.502] * 5}
    figure, alike = diagram_and_verdict(table)
    assert isinstance(figure.chart, RankRows)
    assert figure.chart.ranks[0, 0] == figure.chart.ranks[1, 0]
    assert joined_in(figure) == alike and frozenset("ab") not in alike

    figure, alike = diagram_and_verdict({"a": [0.9, 0.8], "b": [0.9, 0.8]})
    assert isinstance(figure.chart, RankAxis)
    assert joined_in(figure) == alike == {frozenset("ab")}


def test_versus_takes_the_best_rival_of_a_users_metric_where_lower_is_better():
    table = {"mine": [120, 300, 50], "good": [200, 250, 50], "bad": [900, 900, 900]}
    results = results_with(table, baseline="mine", report={"percent": True})
    card = MetricCard(name="Loss", higher_is_better=False, decimals=1)
    figures = figures_of(replace(results, metrics=results.metrics | {"roc_auc": card}))
    versus = figures["versus_roc_auc"]
    axes = canvas_of(versus).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["d1", "d2", "d0"]
    assert list(lines_of(axes)["mine"].get_xdata()) == [300, 50, 120]
    assert list(lines_of(axes)["good"].get_xdata()) == [250, 50, 200]
    assert "Against mine it wins on 1 dataset, ties on 1 and loses on 1" in versus.caption
    heat_map = figures["heat_map_roc_auc"].chart
    assert (heat_map.worst, heat_map.best, heat_map.texts[0]) == (900, 50, ["120", "200", "900"])
    assert [key.name for key in figures["box_plot_roc_auc"].chart.keys] == ["mine", "good", "bad"]


def test_sensitivity_names_its_lines_and_maps_two_parameters():
    results = drawn_results(["x", "y"], {"a": {"grid": {"k": [5, 10, 20], "p": [1, 2]}}})
    figures = figures_of(results)
    assert legend_of(figures["sensitivity/a"]) == ["a (mean over datasets)", "x", "y"]
    chart = figures["sensitivity/grid/a"].chart
    means = results.frame.groupby("params")["roc_auc"].mean()
    assert (chart.rows, chart.columns) == (["5", "10", "20"], ["1", "2"])
    expected = [[means[f'{{"k": {k}, "p": {p}}}'] for p in (1, 2)] for k in (5, 10, 20)]
    np.testing.assert_allclose(chart.values, expected)


@pytest.mark.parametrize(
    ("others", "informed", "finding"),
    [
        ("ab", [0.6, 0.8, 0.9], "With 50% of the outliers labelled, y overtakes b,"),
        ("ab", [0.9], "With 1% of the outliers labelled, y overtakes b,"),
        ("ab", [0.6, 0.7], "Even with 10% of the outliers labelled, no detector overtakes b,"),
        ("", [0.6, 0.7], "means over the 1 dataset"),
    ],
)
def test_by_labelled_says_when_labels_pay(others, informed, finding):
    shares = [0.01, 0.1, 0.5][: len(informed)]
    cards = {name: {} for name in others} | {"y": {"needs_labels": True}}
    results = drawn_results(["x"], cards, labelled=shares, metrics=["roc_auc"], seeds=[0])
    frame, by_share = results.frame, dict(zip(map(str, shares), informed, strict=True))
    frame["roc_auc"] = (
        frame["detector"].map({"a": 0.7, "b": 0.8}).fillna(frame["labelled"].map(by_share))
    )
    figure = figures_of(results)["by_labelled"]
    assert finding in figure.caption
    lines = lines_of(canvas_of(figure).axes[0])
    assert list(lines.pop("y").get_ydata()) == informed
    assert {name: set(line.get_ydata()) for name, line in lines.items()} == (
        {"b": {0.8}} if others else {}
    )


def anomaly_types():
    results = drawn_results(anomaly_types=["local", "global"])
    points, plane = np.random.default_rng(0).random((20, 2)), np.add.outer(range(9), range(9)) / 16
    surfaces = [
        Surface("local", detector, points, np.arange(20) < 2, (0, 1, 0, 1), scores, 0.5)
        for detector, scores in (("a", plane), ("b", None), ("c", plane * 0))
    ]
    return replace(results, surfaces=surfaces)


def corruption():
    return drawn_results(corruptions={"irrelevant_features": [0.5]})


def scaling():
    return drawn_results(scaling={"rows": [500, 2000]})


def change_over_words():
    results = drawn_results(anomaly_types=["local", "global"])
    return replace(results, study=replace(results.study, finding=Finding.CHANGE))


@pytest.mark.parametrize(
    ("study", "paths"),
    [
        (anomaly_types, ["ranks_by_anomaly_type", "decision_surfaces"]),
        (corruption, ["corruption_roc_auc"]),
        (scaling, ["scaling_rows"]),
        (change_over_words, ["anomaly_type_roc_auc"]),
    ],
)
def test_a_study_gets_the_figures_of_its_finding(study, paths):
    figures = figures_of(study())
    for path in paths:
        assert_tidy(figures[path])


def test_a_study_of_change_has_its_table():
    paths = [table.path for table in Report(corruption()).all_tables()]
    assert "by_corruption/irrelevant_features_roc_auc" in paths


def test_a_run_with_nothing_to_tell_apart_is_drawn():
    options = {"seeds": [0], "metrics": ["f1"], "report": {"max_plotted_datasets": 1}}
    results = drawn_results(["x", "y"], "ab", baseline="a", **options)
    results.frame["f1"] = 0.0
    figures = figures_of(results)
    for path in ("critical_difference_f1", "versus_f1", "heat_map_f1", "box_plot_f1"):
        assert_tidy(figures[path])


def small_figure(**options):
    return figures_of(drawn_results(["x"], "ab", seeds=[0], report=options))["roc/x"]


def test_files_are_repeatable_whatever_the_matplotlibrc():
    first, again = small_figure().drawing, small_figure().drawing
    assert pickle.dumps(first) == pickle.dumps(again)
    files = render(pickle.loads(pickle.dumps(first)))
    theirs = {
        "font.size": 20,
        "savefig.bbox": "tight",
        "axes.facecolor": "red",
        "pdf.compression": 0,
    }
    with matplotlib.rc_context(theirs | {"figure.constrained_layout.use": True}):
        assert files == render(again)
    assert b"/FontFile2" in files["pdf"]
    assert not any(word in files["pdf"] for word in (b"/Type3", b"Date", b"/Subtype /Image"))
    image = Image.open(BytesIO(files["png"]))
    assert (image.mode, image.width, image.convert("RGB").getpixel((0, 0))) == (
        "P",
        680,
        (255,) * 3,
    )


def test_a_figure_can_be_restyled_and_saved():
    canvas = canvas_of(small_figure())
    (axes,) = canvas.axes
    axes.set_ylabel("$\\alpha$\nin two lines", size=20)
    canvas.savefig(pdf := BytesIO(), format="pdf")
    assert b"/FontFile2" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()
    assert canvas._repr_png_().startswith(b"\x89PNG")
    canvas.draw_without_rendering()
    assert axes.yaxis.label.get_window_extent().x0 >= 0
    with PdfPages(pages := BytesIO()) as file:
        file.savefig(canvas)
    assert b"/Identity-H" not in pages.getvalue()  # the caller's Type 3 fonts, and no mixture


def test_a_style_applies(tmp_path):
    lines = '\ufefffigure.facecolor: "#ff0000"  # why not\r\n\r\ntext.usetex: True\r\n'
    (path := tmp_path / "paper.mplstyle").write_bytes(lines.encode())
    png = render(small_figure(style=str(path)).drawing)["png"]
    np.testing.assert_allclose(
        Image.open(BytesIO(png)).convert("RGB").getpixel((0, 0)), (255, 0, 0), atol=4
    )

    figure = small_figure(style="ggplot", footers=False)
    assert_tidy(figure)
    canvas = canvas_of(figure)
    assert to_hex(canvas.axes[0].get_facecolor()) == "#e5e5e5"
    assert not any(text.get_text() for text in canvas.texts)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("font.size: 9\nfont.sise: 9", "line 2: 'font.sise' is no Matplotlib setting"),
        ("font.size 9", "line 1"),
        ("font.size: big", "font.size is not valid"),
        ("font.family: No Such Font", "no font is installed for No Such Font"),
    ],
)
def test_a_bad_style_file_is_refused(tmp_path, content, message):
    (path := tmp_path / "bad.mplstyle").write_text(content)
    with pytest.raises(UserError, match=message):
        check_figure_options(settings_with(report={"style": str(path)}))


def test_an_unknown_style_or_colour_is_refused():
    with pytest.raises(UserError, match=r"neither a file nor a Matplotlib style.*ggplot"):
        check_figure_options(settings_with(report={"style": "gplot"}))
    with pytest.raises(UserError, match="'a' has the color 'blurple'"):
        check_figure_options(settings_with({"a": {"color": "blurple"}}))


def paths_of(results):
    return [each.path.removeprefix("figures/") for each in Report(results).figures]


def test_the_default_figures_are_the_first_metrics_and_the_roc_plots():
    overall = ["critical_difference", "versus", "heat_map", "box_plot", "elo"]
    expected = {*(f"{each}_roc_auc" for each in overall), "quality_against_time"}
    assert set(paths_of(drawn_results(baseline="a"))) == {*expected, "roc/x", "roc/y", "roc/z"}
    for value in ("all", True):
        results = drawn_results(baseline="a", report={"figures": value})
        assert sorted(paths_of(results)) == sorted(figures_of(results))
        assert {"pr/x", "roc_all", "versus_f1"} < set(paths_of(results))


@pytest.mark.parametrize("baseline", [None, "b"])
def test_of_many_datasets_the_largest_wins_and_losses_are_drawn_and_any_on_request(baseline):
    leads = np.random.default_rng(0).permutation(60)
    table = {"a": 0.7 + leads / 1000, "b": [0.7] * 60}
    results = results_with(table, seeds=[0], metrics=["roc_auc"], baseline=baseline)
    ends = {f"roc/d{at}" for at in np.flatnonzero((leads < 3) | (leads > 56))}
    assert {path for path in paths_of(results) if path.startswith("roc/")} == ends
    figures = figures_of(results)
    assert all(f"roc/d{at}" in figures for at in range(60))
    for path in ("heat_map_roc_auc", "roc_all"):  # which say on themselves what they lack
        assert "Only 50 of 60 datasets" in repr(figures[path].chart)


@pytest.mark.parametrize("width", [5.5, 3.2])
@pytest.mark.slow
def test_no_figure_of_35_detectors_is_wider_than_the_paper_or_taller_than_a_page(width):
    random = np.random.default_rng(0)
    table = {f"Detector {at}": random.random(50) / 3 + at / 70 for at in range(35)}
    report = Report(results_with(table, seeds=[0], metrics=["roc_auc"], report={"width": width}))
    for figure in report.figures[:5]:
        across, down = canvas_of(figure).get_size_inches()
        assert across <= width and down < 8.3, figure.path


def test_leading_detectors_never_share_a_colour():
    merits = [0.9, *[0.5] * 16, 0.89, *[0.5] * 16, 0.88]  # a cycle of the colours apart
    results = results_with({f"d{at}": [each] * 2 for at, each in enumerate(merits)}, seeds=[0])
    lines = canvas_of(figures_of(results)["roc/d0"]).axes[0].lines[1:]
    assert {"d0", "d17", "d34"} < {line.get_label() for line in lines}
    assert len({line.get_color() for line in lines}) == len(lines) == 6


def test_figures_can_be_turned_off():
    assert not Report(drawn_results(report={"figures": False})).figures


@pytest.mark.slow
def test_only_drawing_imports_matplotlib():
    script = (
        "import sys; from runner.report.assembly import Report;"
        "from runner.report.figures.styling import check_figure_options;"
        "from tests.analysis.synthetic import drawn_results; results = drawn_results();"
        "check_figure_options(results.settings); assert Report(results).figures;"
        "print('matplotlib' in sys.modules)"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"False"
