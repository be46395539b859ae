"""The one table that a detector for use is fitted on: its benchmark, and its final fit."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.analysis.overview import Analysis
from runner.config.cards import TableCard
from runner.config.catalog import Catalog
from runner.config.command_schemas import Predict, Rank
from runner.config.targets import importing_from
from runner.data.dataset import Dataset
from runner.data.files import read_unlabelled
from runner.data.files.labels import NoLabels
from runner.data.sources import DatasetInput, find_sources
from runner.data.staging import DerivedMatrices
from runner.detectors.checking import blueprint_of
from runner.detectors.planning import reason_to_decline
from runner.detectors.requests import FitJob, grid_points
from runner.errors import UserError, writing_to_scratch
from runner.execution.processes.pool import Pool
from runner.protocols.splitters import load_protocol
from runner.results.model import Results
from runner.review import choice
from runner.review.choice import Choice, Ground
from runner.review.final_fit import FinalFit
from runner.run.cases import CaseMaker
from runner.run.design import Design
from runner.run.pipeline import Objects
from runner.run.reopening import obtain_results
from runner.wording import counted

_log = logging.getLogger("runner")


class Preparation:
    """Reads the table, and refuses what can be refused before any fit.

    `rows` is the caller's DataFrame or array, for the case that it has no labels.
    """

    def __init__(
        self,
        command: Predict,
        catalog: Catalog,
        objects: Objects,
        rows: Any = None,
        *,
        ignores_labels: bool = False,
    ) -> None:
        self._catalog, self._objects, settings = catalog, objects, command.settings
        (name, source), *others = find_sources(settings.reading, objects.datasets)[0].items()
        unsuited = "several datasets" if others else source.needs_embedding and "text or images"
        if unsuited:
            raise UserError(command.refusal.format(key=unsuited))
        if settings.experiment.labelled and settings.experiment.costs:
            raise UserError(command.refusal.format(key="labelled= together with costs"))
        source = replace(source, card=TableCard(**dict(source.card)))
        self.options, column = source.card, settings.experiment.protocol.column
        rows = source.path if rows is None else rows
        dataset = None if ignores_labels else _with_labels(source, column, rows)
        if dataset is None:
            command = Rank(settings, command.typed, command.own_split)
            dataset = read_unlabelled(rows, name, source.card)
            size = ", ".join(map(counted, dataset.X.shape, ("row", "feature")))
            hint = "" if ignores_labels else " (label= names their column)"
            _log.info("; ".join([f"{name}: {size}, no labels{hint}", *dataset.notes]))
        self.dataset = dataset

        with importing_from(catalog.import_path):
            protocol = load_protocol(settings.experiment.protocol, objects.splitter)
        design = Design(settings.experiment, protocol).suited_to(dataset, command.own_split)
        design.check_labels(dataset)
        self._is_default = not (
            dataset.label or settings.report.baseline or command.names_detectors
        )
        if self._is_default:
            settings = choice.with_default_detector(settings, design.protocol)
        if "contamination" not in command.chosen:
            settings = choice.with_stated_contamination(settings)
        self.settings = settings = settings.changed(protocol=design.experiment.protocol)
        self._design = replace(design, experiment=settings.experiment)
        self.rule = choice.flagging_rule(settings.experiment)
        self.candidates = grid_points(choice.candidates(settings))
        if len(self.candidates) > 1 and not dataset.label:
            raise UserError(
                f"'{name}' is read without labels, so nothing can choose among "
                f"{len(self.candidates)} detectors or settings. Name one without a grid, or none."
            )

    @property
    def outlier_share(self) -> float:
        """The share of outliers among the labelled rows that the benchmark may score."""
        return float(self.dataset.y[~self._design.protocol.fixed_training(self.dataset)].mean())

    def benchmark(self, pool: Pool) -> Results:
        objects = replace(self._objects, datasets={self.dataset.name: lambda *_: self.dataset})
        results = obtain_results(Predict(self.settings), self._catalog, pool, objects)
        return replace(results, headline_threshold=self.rule.label)

    def choose(self, results: Results | None) -> Choice:
        if results:
            return choice.winner(Analysis.as_shown(results))
        return Choice(self.candidates[0], Ground.DEFAULT if self._is_default else Ground.NAMED)

    def final_fit(self, chosen: Choice, scratch: Path) -> FinalFit:
        """Stage the rows to train on, as a benchmark stages a split."""
        point, dataset = chosen.point, self.dataset
        with writing_to_scratch():
            case = CaseMaker(dataset, self._design, scratch).final_case()
        if case.rows is None:
            raise UserError(f"'{point.name}' cannot be fitted for use: {case.skipped}.")
        rows = case.rows if point.card.needs_labels else case.rows.unlabelled()
        if failure := reason_to_decline(point.card, rows, DerivedMatrices(scratch)):
            raise UserError(
                f"'{point.name}' cannot be fitted on {rows.train_rows:,} rows, as there are "
                f"{failure.message}. Choose another detector with baseline=, or less data with "
                "max_rows= or drop=."
            )
        _log.info(f"Fitting {point.name} on {dataset.name}.")
        blueprint = blueprint_of(point, Catalog().detector_cards())
        seed = 0 if point.card.deterministic else case.columns["seed"]
        return FinalFit(
            point,
            FitJob(blueprint, rows, seed, self.settings.execution.device, is_for_use=True),
            self.rule,
            dataset.y,
            dataset.labelled_rows,
            dataset.column_of_feature,
            [folder.absolute() for folder in (Path(), *self._catalog.import_path)],
            on_inliers=not self._design.protocol.trains_on_outliers,
        )


def _with_labels(source: DatasetInput, split_column: str | None, rows: Any) -> Dataset | None:
    """Read the dataset, or return None if it has no labels and none were announced."""
    try:
        return source.dataset(split_column)
    except NoLabels:
        card = source.card
        announced = card.label or card.label_file or card.outlier or card.inlier or card.test_path
        if rows is None or announced:
            raise
        return None
