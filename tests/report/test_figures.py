import pickle
import subprocess
import sys
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from runner.report.contents import Report
from runner.report.figures.rendering import DPI, render
from runner.report.plots.style import look
from runner.results.contents import Surface
from tests.analysis.synthetic import AWKWARD_NAMES, drawn_results, failing


def figures_of(results):
    return {figure.path.removeprefix("figures/"): figure for figure in Report(results).figures()}


def assert_drawn_within_its_edges(figure):
    image = Image.open(BytesIO(render(figure)["png"]))
    ink = np.asarray(image.convert("L")) < 200
    assert 0.01 < ink.mean() < 0.9, figure.path
    assert not ink[[0, -1]].any() and not ink[:, [0, -1]].any(), figure.path
    assert image.width <= 7 * DPI


def test_every_kind_of_figure_is_drawn_whatever_the_names():
    cards = {name: {} for name in AWKWARD_NAMES} | {"=1+1": {"grid": {"$k$": [1, 2], "p": [1, 2]}}}
    levels = {"contamination": [0.1, 0.2, "oracle"], "outlier_rate": ["native", 0.1]}
    results = drawn_results(AWKWARD_NAMES[-2:], cards, posthoc="nemenyi", seeds=[0], **levels)
    figures = figures_of(failing(results, "detector == 'a|b'"))
    kinds = {path.replace("/", "_").removesuffix("_auc")[:7]: f for path, f in figures.items()}
    assert len(kinds) >= 11
    for figure in kinds.values():
        assert_drawn_within_its_edges(figure)


def test_the_legend_gives_the_tables_values_and_colours_stay_with_detectors():
    results = failing(drawn_results(), "detector == 'a' and dataset == 'y'")
    keys = figures_of(results)["roc/y"].data.keys
    means = results.frame.query("dataset == 'y'").groupby("detector")["roc_auc"].mean()
    assert dict(keys) == {
        0: "a (0.500) (2 failed)",
        1: f"b ({means['b']:.3f})",
        2: f"c ({means['c']:.3f})",
    }


def test_13_detectors_differ_in_colour_and_without_it():
    for feature in ("color", "marker"):
        assert len({look(detector)[feature] for detector in range(13)}) == 13


def test_files_are_repeatable_with_truetype_fonts_and_no_date():
    first, again = (figures_of(drawn_results())["roc/x"] for _ in range(2))
    assert pickle.dumps(first) == pickle.dumps(again)
    files = render(pickle.loads(pickle.dumps(first)))
    assert files == render(again)
    assert b"/FontFile2" in files["pdf"]
    assert not any(word in files["pdf"] for word in (b"/Type3", b"Date", b"/Subtype /Image"))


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


@pytest.mark.parametrize(
    ("study", "figures", "table"),
    [
        (anomaly_types, ["ranks_by_anomaly_type", "decision_surfaces"], "type/ranks_roc_auc"),
        (corruption, ["corruption_roc_auc"], "by_corruption/irrelevant_features_roc_auc"),
        (scaling, ["scaling_rows"], "scaling/rows"),
    ],
)
def test_each_study_has_its_figures_and_table(study, figures, table):
    results = study()
    for path in figures:
        assert_drawn_within_its_edges(figures_of(results)[path])
    assert any(path.endswith(f"{table}.csv") for path, _ in Report(results).tables())


def test_figures_can_be_turned_off():
    assert not figures_of(drawn_results(report={"figures": False}))


def test_only_drawing_imports_matplotlib():
    script = (
        "import sys; from runner.report.contents import Report;"
        "from tests.analysis.synthetic import drawn_results;"
        "Report(drawn_results()).page({}); print('matplotlib' in sys.modules)"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"False"
