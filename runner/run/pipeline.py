"""From settings to results: read, split, fit and measure."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from runner.analysis.grid_points import check_enough_sources
from runner.config.cards import DatasetCard, DetectorCard
from runner.config.command_schemas import OwnSplit
from runner.config.experiment import ExperimentSettings, ProtocolCard
from runner.config.locations import chosen_or_cached
from runner.config.settings import Settings
from runner.config.validation import check_detector_choice
from runner.data.dataset import Dataset
from runner.data.embedding.embedder import LIBRARIES, Embedding
from runner.data.files import find_files, read_scores
from runner.data.images import FILE_COLUMN
from runner.data.profile import DatasetProfile, dataset_checksum, describe_all, profile_of
from runner.data.sources import DatasetInput, Reader, find_sources
from runner.data.staging import DerivedMatrices
from runner.detectors.fitter import Finished, Fitter
from runner.detectors.objects import Pickled
from runner.detectors.requests import FitRequest, GridPoint, grid_points
from runner.errors import UserError, writing_to_scratch
from runner.execution.processes.pool import Pool
from runner.execution.store import Scores, Timing
from runner.metrics.evaluate import threshold_of_flags
from runner.metrics.metric import MetricFunction, metrics_of
from runner.metrics.thresholds import NO_LABELS_TO_CHOOSE_BY, PyThreshRule, threshold_rules
from runner.protocols.splitters import load_protocol
from runner.results.joining import check_joinable
from runner.results.model import SCORES_PROTOCOL, Origin, Results
from runner.results.recorded_paths import with_anonymous_texts
from runner.run.cases import Case, CaseMaker
from runner.run.design import Design
from runner.run.ledger import Ledger
from runner.run.pythresh_rules import PyThreshRunner
from runner.run.surfaces import decision_surfaces
from runner.status import Failure, Status
from runner.studies.study import StudyOutline, load_study
from runner.versions import machine_id, processor_kind, run_versions, version_of
from runner.wording import listed, valid_text

_log = logging.getLogger("runner")
_MOST_DESCRIBED = 20  # datasets that get a line each


@dataclass(frozen=True)
class Objects:
    """What a caller in Python passes in place of cards."""

    datasets: Mapping[str, Reader] = field(default_factory=dict)
    pickled_detectors: Mapping[str, Pickled] = field(default_factory=dict)
    metrics: Mapping[str, MetricFunction] = field(default_factory=dict)
    splitter: Any = None
    metric_checksums: Mapping[str, str] = field(default_factory=dict)  # if taken already


class _Run:
    """The state of a run, whether its scores are fitted or read from a file."""

    def __init__(self, settings: Settings, objects: Objects, pool: Pool) -> None:
        self.settings, self.objects = settings, objects
        self.metrics = metrics_of(settings.experiment, objects.metrics, objects.metric_checksums)
        self.rules = list(threshold_rules(settings.experiment).values())
        names = [rule.name for rule in self.rules if isinstance(rule, PyThreshRule)]
        self.pythresh = PyThreshRunner(names, settings.execution, pool)
        self.pythresh.check()
        self.profiles: dict[str, DatasetProfile] = {}
        self.notes: list[str] = []

    def ledger(self, cases: list[Case], points: list[GridPoint]) -> Ledger:
        rules = self.rules
        if not any(case.has_labels_to_choose_by for case in cases):
            rules = [rule for rule in rules if not rule.needs_labelled_rows]
        if len(rules) < len(self.rules):
            self.notes.append(f"No least-cost threshold: there are {NO_LABELS_TO_CHOOSE_BY}.")
        experiment = self.settings.experiment
        if experiment.costs or experiment.tuning_mode.needs_validation_rows:
            _check_training_scores(cases, points)
        return Ledger(list(product(cases, points)), experiment, self.metrics, rules)

    def results(
        self,
        ledger: Ledger,
        as_run: Settings,
        protocols: list[ProtocolCard],
        study: StudyOutline | None = None,
    ) -> Results:
        """Return what the ledger holds so far, as if it had all been made on this machine."""
        versions = run_versions()
        if self.pythresh.names:
            versions["pythresh"] = version_of("pythresh")
        results = Results(
            as_run,
            *ledger.tables(),
            datasets=self.profiles,
            protocols={card.name: card.summary for card in protocols},
            metrics=self.metrics.cards,
            origins=[Origin("", versions, processor_kind(), machine_id())],
            scores=ledger.scores,
            study=study,
            notes=self.notes,
        )
        return with_anonymous_texts(results)


def run(
    settings: Settings,
    pool: Pool,
    objects: Objects | None = None,
    own_split: OwnSplit = OwnSplit.AS_CHOSEN,
    beside: Results | None = None,
) -> Results:
    """Fit and measure what the settings ask for.

    If the results could not be joined to those `beside`, the run is refused before any fit.
    """
    objects = objects or Objects()
    if settings.reading.scores is not None:
        return _results_of_score_file(_Run(settings, objects, pool), settings.reading.scores)

    experiment = settings.experiment
    if not experiment.detectors:
        raise UserError("No detector was chosen. Add detectors=[iforest,lof]; see list=detectors.")
    fitter = Fitter(experiment.detectors, objects.pickled_detectors, settings.execution, pool)
    study = load_study(experiment.study) if experiment.study else None
    design = Design(experiment, load_protocol(experiment.protocol, objects.splitter), study)
    state, points = _Run(settings, objects, pool), grid_points(experiment.detectors)
    store = chosen_or_cached(settings.execution.store, "scores")
    embedding = Embedding(settings.reading, store, settings.execution.device)
    design, cards, cases = _read_cases(state, design, own_split, embedding, fitter.derived)
    as_run = settings.changed(
        datasets=cards, embedders=embedding.cards, protocol=design.experiment.protocol
    )
    if len(points) > len(experiment.detectors):
        check_enough_sources(experiment, state.profiles)
    state.notes += _unused_contaminations(points, experiment)

    protocols = [protocol.card for _, protocol in design.conditions()]
    outline = study.outline() if study else None
    ledger = state.ledger(cases, points)
    if beside is not None:
        check_joinable(beside, state.results(ledger, as_run, protocols, outline))
    _fit_all(ledger, fitter, state.pythresh)
    surfaces = []
    if study and settings.report.options.figures:
        surfaces = decision_surfaces(study, experiment, fitter, pool.scratch)
    state.notes += fitter.notes
    results, code = state.results(ledger, as_run, protocols, outline), fitter.code()
    versions = {package: at for each in code.values() for package, at in each.versions.items()}
    if embedding.cards:
        versions |= {library: version_of(library) for library in LIBRARIES}
    origin = Origin("", results.origins[0].versions | versions, fitter.processor, fitter.machine)
    return replace(
        results,
        origins=[origin],
        surfaces=surfaces,
        default_points=fitter.default_points(),
        default_params=fitter.default_params(),
        detector_sources={name: each.sources for name, each in code.items() if each.sources},
    )


def _read_cases(
    state: _Run, design: Design, own_split: OwnSplit, embedding: Embedding, derived: DerivedMatrices
) -> tuple[Design, dict[str, DatasetCard], list[Case]]:
    """Read the datasets. Return the design, whose protocol may change, their cards and cases."""
    reading = state.settings.reading
    sources, absent = find_sources(reading, state.objects.datasets)
    cases: list[Case] = []
    for name, source in sources.items():
        dataset = source.dataset(design.protocol.card.column)
        design = design.suited_to(dataset, own_split, earlier=list(state.profiles))
        state.profiles[name], made = _cases_of(
            dataset, source, design, embedding, reading.embedder, derived
        )
        cases += made
        if len(sources) <= _MOST_DESCRIBED:
            _log.info(state.profiles[name].describe())
    if len(sources) > _MOST_DESCRIBED:
        _log.info(f"{describe_all(state.profiles.values())} The report's table describes each.")
    if absent:
        state.notes.append(f"Left out, being absent while offline: {listed(absent, 12)}.")
        _log.info(state.notes[-1])
    return design, {name: source.card for name, source in sources.items()}, cases


def _cases_of(
    dataset: Dataset,
    source: DatasetInput,
    design: Design,
    embedding: Embedding,
    embedders: list[str],
    derived: DerivedMatrices,
) -> tuple[DatasetProfile, list[Case]]:
    """Profile a dataset, and make its cases under each embedder."""
    if source.needs_embedding:
        variants, checksum = embedding.embedded(dataset, source)
    else:
        variants, checksum = dict.fromkeys(embedders or [""], dataset), dataset_checksum(dataset)
    files = None
    if source.card.images and design.keeps_rows:
        files = np.empty(dataset.places[-1] + 1, dtype=object)
        files[dataset.places] = list(map(valid_text, dataset.set_aside[FILE_COLUMN]))
    file_rows = source.file_rows(dataset, keeps_split=design.protocol.keeps_files_split)
    makers = {
        embedder: CaseMaker(variant, design, derived.folder, file_rows, derived)
        for embedder, variant in variants.items()
    }
    cases = []
    for embedder, maker in makers.items():
        level = {"embedder": embedder} if len(embedders) > 1 else {}
        with writing_to_scratch():
            for case in maker.cases():
                cases.append(replace(case, columns=case.columns | level, files=files))
    first = next(iter(makers.values()))
    return profile_of(first.dataset, source.card, first.notes(), source.path, checksum), cases


def _check_training_scores(cases: list[Case], points: list[GridPoint]) -> None:
    """Refuse a detector without training scores, where their labels are to guide a choice."""
    if any(case.has_labels_to_choose_by and case.is_validation is None for case in cases):
        for point in (point for point in points if point.card.lacks_training_scores):
            raise UserError(
                f"The command of '{point.name}' writes no {{train_scores}}. This run needs them, "
                "as costs and tuning=validation choose by the labels of the training rows."
            )


def _fit_all(ledger: Ledger, fitter: Fitter, pythresh: PyThreshRunner) -> None:
    requests, fits = [], []
    for fit, (case, point) in enumerate(ledger.fits):
        if case.rows is None:
            ledger.record_failure(fit, Failure(Status.SKIPPED, case.skipped or ""))
            continue
        # Without labels, one fit serves every share of `labelled`.
        rows = case.rows if point.card.needs_labels else case.rows.unlabelled()
        seed, dataset = case.columns["seed"], case.columns["dataset"]
        requests.append(FitRequest(point, rows, seed, dataset, case.is_timed))
        fits.append(fit)

    # Closed at once on Ctrl-C, so that a cluster's jobs are cancelled.
    with (
        closing(fitter.fit(requests)) as finished,
        closing(pythresh.with_thresholds(finished, len(requests))) as measurable,
    ):
        for (positions, result, from_store), thresholds in measurable:
            for fit in (fits[position] for position in positions):
                if isinstance(result, Failure):
                    ledger.record_failure(fit, result)
                else:
                    reused = len(positions) > 1
                    ledger.record_fit(fit, result, thresholds, from_store=from_store, reused=reused)


def _unused_contaminations(
    points: list[GridPoint], experiment: ExperimentSettings
) -> Iterator[str]:
    with_own_share = [
        point.name
        for point in points
        if "contamination" in point.params
        and point.params["contamination"] not in experiment.contamination
    ]
    for name in dict.fromkeys(with_own_share):
        yield f"The parameter contamination of '{name}' sets no threshold: contamination= does."


def _results_of_score_file(state: _Run, file: str) -> Results:
    """Measure a file of `scores=` as one dataset and one split, with each column a detector."""
    if Path(file).is_dir():
        raise UserError(f"scores= takes one file, but {file} is a folder.")
    [(name, path)] = find_files([file]).items()
    table = read_scores(path, state.settings.reading)
    name, columns = valid_text(name), map(valid_text, table.feature_names)
    table = replace(table, name=name)
    methods = {method: DetectorCard(target="") for method in columns}
    as_run = state.settings.changed(detectors=methods, protocol=SCORES_PROTOCOL, seeds=[0])
    check_detector_choice(as_run)
    profile = profile_of(table, DatasetCard(), file=path)
    state.profiles[name] = replace(profile, separating_features=())
    _log.info(state.profiles[name].describe("score column"))

    case = Case(
        {"dataset": name, "protocol": "scores", "seed": 0, "fold": 0, "outlier_rate": "native"},
        train_labels=table.y,
        test_labels=table.y,
        test_rows=table.places,
    )
    ledger = state.ledger([case], grid_points(methods))
    rankings, untimed = [], Timing(np.nan, np.nan)
    for fit, scores in enumerate(table.X.T):
        try:
            if bad := int(np.count_nonzero(~np.isfinite(scores))):
                raise UserError(f"missing or non-finite scores on {bad} of {len(scores)} rows")
            threshold = threshold_of_flags(scores)
        except UserError as problem:
            ledger.record_failure(fit, Failure(Status.ERROR, str(problem)))
            continue
        if threshold is None:
            rankings.append(Finished([fit], Scores(scores, scores, untimed)))
        else:
            ledger.record_flags(fit, scores, threshold)
    for done, thresholds in state.pythresh.with_thresholds(rankings, len(rankings)):
        [fit] = done.positions
        ledger.record_scores(fit, table.X[:, fit], table.X[:, fit], thresholds)
    return state.results(ledger, as_run, [SCORES_PROTOCOL])
