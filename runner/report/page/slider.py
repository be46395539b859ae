"""What the threshold slider shows: for each plotted dataset, one scored fit of each detector."""

from typing import Any

import pandas as pd

from runner.analysis.curves import scored_fits, stop_at, stops
from runner.metrics.thresholds import least_cost_threshold
from runner.report.view import ReportView
from runner.status import Status


def slider_fits(view: ReportView) -> list[list[dict[str, Any]]]:
    """Describe each fit for the script, by dataset and then by detector."""
    scored = scored_fits(view.analysis, list(view.tradeoffs))
    # Sorted, or a tuned detector would show the first seed of its first setting.
    first = scored.sort_values(["seed", "fold"], kind="stable").groupby(["dataset", "detector"])
    numbers, frame = dict(first["fit"].first()), view.results.frame
    shown = frame["fit"].isin(numbers.values()) & (frame["status"] == Status.OK)
    rows = frame[shown].groupby("fit").get_group
    return [
        [_fit(view, rows(numbers[dataset, key])) for key in view.names if (dataset, key) in numbers]
        for dataset in view.tradeoffs
    ]


def _fit(view: ReportView, rows: pd.DataFrame) -> dict[str, Any]:
    """Describe the fit that has these rows of results.csv, one for each threshold rule."""
    first = rows.iloc[0]
    ranking = view.results.scores.ranking(int(first["fit"]))
    used = dict(zip(rows["contamination"], rows["threshold"], strict=True))
    thresholds = {
        view.rules[label].description: used[label]
        for label in (view.headline.contamination, *view.rules)
        if label in used
    }
    costs = view.experiment.costs
    if costs.miss and costs.false_alarm:
        thresholds["least cost on these very rows (uses their labels)"] = least_cost_threshold(
            ranking.labels, ranking.scores, costs.miss, costs.false_alarm
        )
    marks = {name: stop_at(ranking, threshold) for name, threshold in thresholds.items()}

    facts = [f"seed {first['seed']}"] if view.fitted else []
    if view.has_folds:
        facts.append(f"fold {first['fold']}")
    if first["detector"] in view.tuned:
        facts.append(first["params"])
    facts += view.described(view.headline, "contamination")
    return {
        "detector": view.labels[first["detector"]],
        "facts": ", ".join(facts),
        "stops": stops(ranking, marks.values()),
        "marks": list(marks.items()),
    }
