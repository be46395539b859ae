from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from runner import Benchmark
from runner.analysis import curves
from runner.analysis.curves import SavedCurves
from runner.analysis.overview import Analysis
from runner.analysis.times import exponents, growth
from runner.metrics.ranking import Ranking
from runner.report.assembly import Report
from tests.analysis.synthetic import drawn_results

LABELS = np.arange(400) < 60
SCORES = np.random.default_rng(0).normal(size=400) + LABELS


@pytest.mark.parametrize("scores", [SCORES, SCORES.round()], ids=["distinct", "tied"])
def test_curves_enclose_the_areas_that_tables_report(scores):
    ranking = Ranking(LABELS, scores)
    area = np.trapezoid(curves.roc(ranking), curves.FALSE_POSITIVE_RATES)
    assert area == pytest.approx(metrics.roc_auc_score(LABELS, scores), abs=0.002)
    area = np.trapezoid(curves.precision(ranking), curves.RECALLS)
    assert area == pytest.approx(metrics.average_precision_score(LABELS, scores), abs=0.005)


def test_metrics_at_a_share_are_those_of_flagging_that_share():
    at = list(curves.SHARES_FLAGGED).index(0.25)
    flags = np.sort(SCORES)[-100] <= SCORES
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(LABELS, flags)
    expected = [precision[1], recall[1], f1[1], np.sqrt(recall.prod())]
    assert curves.by_share_flagged(Ranking(LABELS, SCORES), curves.SHARES_FLAGGED)[
        :, at
    ] == pytest.approx(expected)


def test_the_mean_curve_is_over_seeds():
    results = drawn_results(seeds=[0, 1, 2])
    saved = SavedCurves(Analysis(results))
    rows = results.frame.query("dataset == 'y' and detector == 'b'")
    area = np.trapezoid(saved.mean("y", "b", curves.roc), curves.FALSE_POSITIVE_RATES)
    assert area == pytest.approx(rows["roc_auc"].mean(), abs=0.002)
    assert saved.only_seeds(["y"]) == []


def test_curves_beside_each_other_are_of_the_same_splits():
    results = drawn_results(seeds=[0, 1, 2])
    kept = results.frame.query("detector == 'a' or (detector == 'b' and seed == 1)")["fit"]
    results = replace(results, scores=results.scores.narrowed(set(kept)))
    saved = SavedCurves(Analysis(results))
    assert {name: len(fits) for name, fits in saved.fits["y"].items()} == {"a": 1, "b": 1}
    assert (saved.only_seeds(["y"]), saved.unsaved) == ([1], ["c"])
    assert (
        "on y for seed 1;" in next(f for f in Report(results).figures if "roc/y" in f.path).caption
    )


@pytest.mark.parametrize("outliers", [1, 80, 3000])
@pytest.mark.parametrize("digits", [0, 2, 9])
def test_a_compact_curve_is_within_an_eightieth_of_the_whole(outliers, digits):
    labels = np.arange(9000) < outliers
    scores = (np.random.default_rng(digits).normal(size=9000) + labels).round(digits)
    compact = Ranking(labels, scores).compact()
    fpr, tpr, _ = metrics.roc_curve(labels, scores, drop_intermediate=False)
    error = curves.roc(compact) - np.interp(curves.FALSE_POSITIVE_RATES + 1e-13, fpr, tpr)
    assert np.abs(error[1:]).max() < (1e-6 if outliers <= 80 else 1 / 80)
    assert len(compact.tp) <= 163
    assert np.array_equal(compact.compact().fp, compact.fp)

    precision, recall, _ = metrics.precision_recall_curve(labels, scores)
    expected = [precision[recall >= max(at - 1e-12, 1e-9)][-1] for at in curves.RECALLS[::2]]
    assert curves.precision(compact)[::2] == pytest.approx(expected)


def test_a_baseline_is_drawn_beside_its_best_rivals_or_those_chosen():
    def drawn(**keys):
        figure = Benchmark(
            drawn_results(["x"], list("abcdefgh"), seeds=[*range(30)], **keys)
        ).figure("roc/x")
        return "".join(sorted(text.get_text()[0] for text in figure.legends[0].get_texts()))

    assert drawn() == "abcdefgh"
    assert drawn(baseline="h") == "abcdeh"
    assert drawn(baseline="h", report={"detectors": ["g", "b"]}) == "bgh"


@pytest.mark.parametrize(
    "scores",
    [SCORES, SCORES.round(), 1000 + SCORES * 1e-9, 1 + np.arange(400) % 9 * np.spacing(1)],
    ids=["distinct", "tied", "close", "adjacent"],
)
def test_each_stop_shows_a_threshold_that_flags_exactly_its_rows(scores):
    ranking = Ranking(LABELS, scores)
    used = curves.stop_at(ranking, np.percentile(scores, 87.3))
    stops = curves.stops(ranking, [used])
    assert used in stops and (stops[0][:2], stops[-1][:2]) == ((0, 0), (60, 340))
    for stop in stops:
        flags = scores > float(stop.threshold)
        assert (flags[LABELS].sum(), flags[~LABELS].sum()) == (stop.tp, stop.fp)


def test_a_threshold_in_a_gap_is_shown_as_itself():
    ranking = Ranking(np.array([True, False, False]), np.array([132.0, 7.0, 1.0]))
    assert curves.stop_at(ranking, 85.3612) == (1, 0, "85.36")


def test_exponents_recover_a_power_law_despite_one_slow_fit():
    results = drawn_results(["x"], ["a"], seeds=[0, 1, 2], scaling={"rows": [100, 1000, 4000]})
    timings, sizes = results.timings, results.timings["scaling_size"]
    timings["fit_seconds"], timings["score_seconds"] = 1e-6 * sizes**2, 0.1 * sizes**0.5
    timings.loc[0, "fit_seconds"], timings["peak_memory_bytes"] = 50, 0
    found = exponents(growth(results)).set_index("measure")["exponent"]
    assert found.to_dict() == pytest.approx({"fit_seconds": 2, "score_seconds": 0.5})
