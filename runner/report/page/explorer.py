"""What the page's view of one dataset needs: its results, its curves and the slider's fits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.analysis import curves
from runner.analysis.findings import datasets_by_lead
from runner.metrics.ranking import Curve
from runner.metrics.thresholds import least_cost_threshold
from runner.report.exhibits import FigureExhibit
from runner.report.figures.styling import colour_code
from runner.report.phrases import failure_note, joined
from runner.report.view import ReportView
from runner.status import Status

_TICKED = 4


def explorer(view: ReportView, figures: Sequence[FigureExhibit]) -> tuple[dict[str, Any], bytes]:
    """Describe the datasets, with the largest loss first. The curves follow as bytes, in order."""
    analysis, names, saved = view.analysis, view.names, curves.SavedCurves(view.analysis)
    matrices = [analysis.matrix(metric) for metric in analysis.metrics]
    first, sliders, drawn, datasets = matrices[0], _sliders(view), bytearray(), []
    for key in datasets_by_lead(analysis):
        at, profile, rows = first.datasets.index(key), view.results.datasets[key], []
        for place in np.argsort(-first.merit(first.mean[at]), kind="stable").tolist():
            values = (matrix.mean[at, place] for matrix in matrices)
            note = failure_note(first.failed[at, place], first.skipped[at, place])
            has_curves = (detector := first.detectors[place]) in saved.fits.get(key, {})
            rows.append([place, note, len(drawn) if has_curves else None])
            rows[-1] += map(names.number, analysis.metrics, values)
            if has_curves:
                drawn += saved.mean(key, detector, _as_levels).round().astype(np.uint8).tobytes()
        overlap, seeds = analysis.train_overlaps.get(key), saved.only_seeds([key])
        facts = joined(
            f"{profile.rows:,} rows, {profile.features:,} features and {profile.outliers:,} "
            "outliers "
            f"({profile.outlier_share:.1%}).",
            f"{overlap:.1%} of the scored rows also occur in training." if overlap else "",
            f"The curves are those of seed {', '.join(map(str, seeds))}." if seeds else "",
        )
        links = [[each.title, f"{each.path}.pdf"] for each in figures if each.picked_by == key]
        datasets.append(
            {"name": names.datasets[key], "facts": facts, "rows": rows, "links": links}
            | {"chance": float(np.nan_to_num(analysis.matrix("pr_auc").chance[at]))}
            | {"fits": sliders.get(key, [])}
        )
    costs = view.results.experiment.costs
    return {
        "datasets": datasets,
        "detectors": [[names.labels[key], colour_code(*view.looks.key(key)[1:3])] for key in names],
        "method": names.labels.get(analysis.method or ""),
        "ticked": [list(names).index(key) for key in analysis.leaders[:_TICKED]],
        "rates": curves.FALSE_POSITIVE_RATES.round(6).tolist(),
        "recalls": curves.RECALLS.round(6).tolist(),
        "costs": costs.model_dump() if costs else None,
    }, bytes(drawn)


def _as_levels(curve: Curve) -> Any:
    """Put the ROC curve before the PR curve, each from 0 to 255, which is finer than a pixel."""
    return 255 * np.concatenate([curves.roc(curve), curves.precision(curve)])


def _sliders(view: ReportView) -> dict[str, list[dict[str, Any]]]:
    """Describe one scored fit of each detector on each plotted dataset."""
    scored = curves.scored_fits(view.analysis)
    scored = scored[scored["dataset"].isin(view.looks.plotted_datasets)]
    # Sorted, or a tuned detector would show the first seed of its first setting.
    firsts = scored.sort_values(["seed", "fold"], kind="stable").drop_duplicates(
        ["dataset", "detector"]
    )
    frame = view.results.frame
    rules = frame[frame["fit"].isin(firsts["fit"]) & (frame["status"] == Status.OK)]
    thresholds = rules.pivot(index="fit", columns="contamination", values="threshold").to_dict(
        "index"
    )
    found: dict[str, list[dict[str, Any]]] = {}
    for fit in sorted(
        firsts.itertuples(), key=lambda fit: view.analysis.leaders.index(fit.detector)
    ):
        found.setdefault(fit.dataset, []).append(_slider(view, fit, thresholds[fit.fit]))
    return found


def _slider(view: ReportView, fit: Any, used: dict[str, float]) -> dict[str, Any]:
    """Describe a row of results.csv. `used` are its fit's thresholds, by their rules' labels."""
    analysis, costs = view.analysis, view.results.experiment.costs
    ranking = view.results.scores.ranking(fit.fit)
    thresholds = {
        analysis.rules[label].description: used[label]
        for label in (analysis.headline.contamination, *analysis.rules)
        if pd.notna(used.get(label))
    }
    if costs.miss and costs.false_alarm:
        thresholds["least cost on these very rows (uses their labels)"] = least_cost_threshold(
            ranking.labels, ranking.scores, costs.miss, costs.false_alarm
        )
    marks = {name: curves.stop_at(ranking, threshold) for name, threshold in thresholds.items()}
    facts = [f"seed {fit.seed}"] if analysis.is_fitted else ["all rows"]
    facts += [f"fold {fit.fold}"] if analysis.has_folds else []
    facts += [fit.params] if fit.detector in view.results.tuned_detectors else []
    return {
        "detector": view.names.labels[fit.detector],
        "facts": ", ".join(facts),
        "stops": curves.stops(ranking, marks.values()),
        "marks": list(marks.items()),
    }
