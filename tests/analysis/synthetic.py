"""Results made without fitting: from drawn scores, or from chosen values."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from runner.analysis.agreement import load_published
from runner.config.catalog import Catalog
from runner.config.compose import default_config, merged
from runner.config.validation import parsed
from runner.data.profile import DatasetProfile
from runner.detectors.requests import grid_points
from runner.execution.store import Scores, Timing
from runner.metrics.confusion import COUNTS
from runner.metrics.metric import metrics_of
from runner.metrics.thresholds import threshold_rules
from runner.protocols.splitters import load_protocol
from runner.results.model import Origin, Results
from runner.results.remeasuring import with_guesses
from runner.run.cases import Case
from runner.run.design import Design
from runner.run.ledger import Ledger
from runner.studies.study import load_study

ROWS, OUTLIERS = 80, 12
LABELS = np.arange(ROWS) < OUTLIERS
AWKWARD_NAMES = [
    *("a_b & 50% #1", "<img src=x>", "=1+1", "a|b", "$x$", "../up", "[Łódź] ~^{ß} 中文"),
    *("</script></textarea>", "*\\end{table}" + "W" * 90),
]


_defaults = cache(default_config)


def settings_with(detectors=("a", "b", "c"), **changes):
    """`detectors` are names, or a mapping from names to what their cards say."""
    cards = detectors if isinstance(detectors, dict) else {name: {} for name in detectors}
    config = merged(_defaults() | {"seeds": [0, 1]}, changes)
    config["detectors"] = {name: {"target": "mine.Detector"} | card for name, card in cards.items()}
    if "metrics" in changes:
        config["metrics"] = {name: Catalog().metric_cards()[name] for name in changes["metrics"]}
    return parsed(config)


def drawn_results(datasets=("x", "y", "z"), detectors=("a", "b", "c"), **changes):
    """Each detector is somewhat worse than the one before. `changes` are settings."""
    settings = settings_with(detectors, **changes)
    experiment = settings.experiment
    study = experiment.study and load_study(experiment.study)
    arms = Design(experiment, load_protocol(experiment.protocol), study).conditions()
    shares = [{"labelled": str(share)} for share in experiment.labelled] or [{}]
    cases = [
        Case(
            {"dataset": dataset, "protocol": protocol.card.name}
            | (study.outline().columns_of(condition) if study else {})
            | {"seed": seed, "fold": 0, "outlier_rate": str(rate), **labelled},
            has_test_part=True,
            train_labels=LABELS,
            test_labels=LABELS,
            test_rows=np.arange(ROWS),
            train_overlap=0.0,
        )
        for dataset, (condition, protocol), rate, labelled, seed in product(
            datasets, arms, experiment.outlier_rate, shares, experiment.seeds
        )
    ]
    metrics = metrics_of(experiment)
    fits = list(product(cases, grid_points(experiment.detectors)))
    ledger = Ledger(fits, experiment, metrics, threshold_rules(experiment).values())
    generator = np.random.default_rng(0)
    for fit, (_, point) in enumerate(ledger.fits):
        place = list(experiment.detectors).index(point.name)
        scores = generator.normal(size=ROWS) + LABELS * 2.5 / (1 + place / 3)
        fitted = Scores(scores, scores, Timing(0.01 * (1 + place), 0.001))
        ledger.record_fit(fit, fitted, {}, from_store=False, reused=False)
    return Results(
        settings,
        *ledger.tables(),
        datasets={name: DatasetProfile(name, 280, 4, 42, "0", "y", (), ()) for name in datasets},
        protocols={protocol.card.name: protocol.card.summary for _, protocol in arms},
        metrics=metrics.cards,
        origins=[Origin("", {"python": "3"}, "x86_64", "here")],
        scores=ledger.scores,
        study=study and study.outline(),
        published=load_published(settings),
    )


def results_with(roc_auc, **changes):
    """From a table of each detector's ROC-AUC on the datasets d0, d1 and so on."""
    table = pd.DataFrame(roc_auc).rename(index="d{}".format)
    results = drawn_results(list(table.index), list(table.columns), **changes)
    cells = zip(results.frame["dataset"], results.frame["detector"], strict=True)
    results.frame["roc_auc"] = [table.at[cell] for cell in cells]
    return results


def with_sources(results, sources):
    """Give the datasets these sources, in their order."""
    named = zip(results.datasets.items(), sources, strict=True)
    return replace(results, datasets={name: replace(p, source=s) for (name, p), s in named})


def failing(results, query, status="error", message="it broke"):
    """The results, had the rows of this query given no value."""
    frame = results.frame.copy()
    rows = frame.query(query).index
    frame.loc[rows, ["threshold", *COUNTS, *results.metrics]] = np.nan
    frame.loc[rows, ["status", "message"]] = status, message
    for metric in metrics_of(results.experiment).by_name.values():
        frame = with_guesses(frame, metric, results.experiment)
    ran = results.timings["fit"].isin(frame.loc[frame["status"] == "ok", "fit"])
    return replace(results, frame=frame, timings=results.timings[ran])
