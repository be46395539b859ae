"""Results for `scores=`: a file of labels and scores that other tools made."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from runner.arrays import Floats
from runner.config.cards import DatasetCard, DetectorCard
from runner.config.settings import Protocol, Settings
from runner.data.cases import Case
from runner.data.files import find_files, read_scores
from runner.data.profile import profile_of
from runner.detectors.requests import GridPoint
from runner.errors import UserError, did_you_mean
from runner.evaluation.ledger import Ledger
from runner.evaluation.measuring import NO_LABELLED_TRAINING, Measurement, Measurer
from runner.evaluation.results import Results, ScoredRows
from runner.metrics.evaluate import FLAGS_NOT_SCORES, threshold_of_flags
from runner.plan import Condition
from runner.versions import run_versions

_PROTOCOL = Protocol(
    name="scores",
    split="transductive",
    description="scores read from a file, each column setting its own threshold",
)


def rate_scores(file: str, settings: Settings) -> Results:
    if Path(file).is_dir():
        raise UserError(f"scores= takes one file, but {file} is a folder.")
    [(name, path)] = find_files([file]).items()
    table = read_scores(path, settings)
    methods = {method: DetectorCard(target="") for method in table.feature_names}
    if settings.baseline is not None and settings.baseline not in methods:
        hint = did_you_mean(settings.baseline, methods)
        raise UserError(f"baseline={settings.baseline} is no column of {file}. {hint}")

    case = Case(name, Condition(_PROTOCOL), "native", 0, train_labels=table.y, test_labels=table.y)
    measurer = Measurer(settings, can_choose_by_cost=False)
    fits = [(case, GridPoint(method, card, {})) for method, card in methods.items()]
    ledger = Ledger(fits, measurer)
    for column, scores in enumerate(table.X.T):
        try:
            ledger.record(column, _measured(scores, case, measurer))
        except UserError as problem:
            ledger.record_failure(column, "error", str(problem))

    notes = [f"No least-cost threshold: {NO_LABELLED_TRAINING}."] if settings.costs.miss else []
    profile = profile_of(table, DatasetCard(), file=path)
    return Results(
        settings.model_copy(update={"seeds": [0], "protocol": _PROTOCOL, "detectors": {}}),
        *ledger.tables(),
        detectors=methods,
        datasets={name: replace(profile, separating_features=())},
        protocols={_PROTOCOL.name: _PROTOCOL.summary},
        scored_rows=lambda fit: ScoredRows(table.y, table.X[:, fit]),
        versions=run_versions(),
        notes=notes,
    )


def _measured(scores: Floats, case: Case, measurer: Measurer) -> Iterable[Measurement]:
    if bad := int(np.count_nonzero(~np.isfinite(scores))):
        raise UserError(f"missing or non-finite scores on {bad} of {len(scores)} rows")
    if scores.min() == scores.max():
        raise UserError("constant scores: every row has the same one")
    if (threshold := threshold_of_flags(scores)) is None:
        return measurer.of_scores(case, scores, scores)
    flagged = Measurement("ok", FLAGS_NOT_SCORES, measurer.at(threshold, case, scores))
    return [flagged] * len(measurer.cuts)
