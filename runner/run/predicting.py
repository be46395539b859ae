"""`predict=` and `runner.fit`: choose a detector, by a benchmark where labels allow, and fit it."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from runner.analysis.leaderboards import leaderboard
from runner.analysis.overview import Analysis
from runner.config.cards import DetectorCard
from runner.config.catalog import Catalog
from runner.config.compose import fitted_cards
from runner.config.locations import expand_home
from runner.config.settings import Settings
from runner.config.targets import importing_from
from runner.data.dataset import Dataset
from runner.data.files import read_new_rows, read_unlabelled
from runner.data.files.labels import NoLabels
from runner.data.sources import DatasetInput, find_sources
from runner.detectors.requests import grid_points
from runner.errors import UserError
from runner.execution.processes.pool import Pool
from runner.protocols.splitters import load_protocol
from runner.results.model import Results
from runner.results.prediction import Choice, Measured, Prediction
from runner.results.records import long_csv
from runner.run.design import Design
from runner.run.pipeline import Objects, design_for
from runner.run.reopening import obtain_results
from runner.status import Status
from runner.wording import counted, valid_text

if TYPE_CHECKING:
    from runner.run.predictor import Predictor

_log = logging.getLogger("runner")

# The cards and settings that lead the tuned boards of ADBench; a test holds them to that.
BEST_ON_CLEAN_ROWS: tuple[str, dict[str, Any]] = ("ensemble", {})
BEST_ON_ANY_ROWS: tuple[str, dict[str, Any]] = ("dte_np", {"n_neighbors": "min(50, n_rows - 1)"})
_ROWS_ON_BOARDS = 10_000  # what those settings were chosen on; it also bounds the time


class Training:
    """The one dataset to fit on, which may lack labels.

    `rows` is the caller's DataFrame or array, for the case that it has none.
    """

    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        objects: Objects,
        rows: Any = None,
        *,
        ignores_labels: bool = False,
    ) -> None:
        self.settings, self._catalog, self._objects = settings, catalog, objects
        sources = find_sources(settings.reading, objects.datasets)[0]
        (name, source), *others = sources.items()
        _refuse_unsuited(settings, source, len(others))
        self.options, column = source.card, settings.experiment.protocol.column
        rows = source.path if rows is None else rows
        try:
            if ignores_labels:
                raise NoLabels
            self.dataset: Dataset = source.dataset(column)
        except NoLabels:
            card = source.card
            expects_labels = card.label or card.label_file or card.outlier or card.inlier
            if not ignores_labels and (rows is None or expects_labels or card.test_path):
                raise
            _refuse_what_needs_labels(settings, name)
            self.dataset = read_unlabelled(rows, name, card)
            size = ", ".join(map(counted, self.dataset.X.shape, ("row", "feature")))
            hint = "" if ignores_labels else " (label= names their column)"
            _log.info("; ".join([f"{name}: {size}, no labels{hint}", *self.dataset.notes]))

    @property
    def has_candidates(self) -> bool:
        """Whether there are several detectors or settings to choose among."""
        return len(grid_points(self.settings.experiment.detectors)) > 1

    def benchmark(self, pool: Pool) -> Results:
        read = {self.dataset.name: lambda *_: self.dataset}
        objects = replace(self._objects, datasets=read)
        return obtain_results(self.settings, self._catalog, pool, objects)

    def predictor(self, analysis: Analysis | None) -> "Predictor":
        # Imported late, as a plain benchmark's main process does without the detectors' libraries.
        from runner.detectors.debugging import copied_objects
        from runner.run.predictor import Predictor

        settings = analysis.results.settings if analysis else self.settings
        with importing_from(self._catalog.import_path):
            protocol = load_protocol(settings.experiment.protocol, self._objects.splitter)
            design = Design(settings.experiment, protocol)
            design = design_for(self.dataset, design, settings, earlier=[])
            design.check_labels(self.dataset)
            choice = _winner(analysis) if analysis else self._sole_choice(design)
            if choice.made_by == "boards":
                settings = settings.changed(
                    max_rows=settings.experiment.max_rows or _ROWS_ON_BOARDS
                )
            objects = copied_objects(self._objects.pickled_detectors.get(choice.name))
            _log.info(f"Fitting {choice.name} on {self.dataset.name}.")
            return Predictor(choice, objects, self.dataset, self.options, design.protocol, settings)

    def _sole_choice(self, design: Design) -> Choice:
        """Take the one detector that the user names, or else the one that the boards support."""
        cards, baseline = self.settings.experiment.detectors, self.settings.report.baseline
        if not (baseline or self.settings.names_detectors):
            is_clean = not design.protocol.trains_on_outliers
            name, params = BEST_ON_CLEAN_ROWS if is_clean else BEST_ON_ANY_ROWS
            grid = {key: [value] for key, value in params.items()}
            card = DetectorCard(**Catalog().card("detectors", name)[name], grid=grid)
            card = fitted_cards({name: card}, Catalog(), search=False)[name]
            return Choice(name, card, card.params | params, "boards")
        point, *others = grid_points({baseline: cards[baseline]} if baseline else cards)
        if others:
            raise UserError(
                f"'{self.dataset.name}' is read without labels, so nothing can choose among "
                f"{len(others) + 1} detectors or settings. Name one without a grid, or none."
            )
        return Choice(point.name, point.card, point.params, "user")


def outcome_of(
    settings: Settings, catalog: Catalog, pool: Pool, objects: Objects | None = None
) -> Results | Prediction:
    """Run the benchmark, and score the file of any `predict=`. Without labels, only score it."""
    reading, objects = settings.reading, objects or Objects()
    if reading.predict is None:
        try:
            return obtain_results(settings, catalog, pool, objects)
        except NoLabels as error:
            offer = "runner.fit()" if objects.datasets else "predict=FILE"
            raise UserError(f"{error} If there are no labels, {offer} ranks the rows.") from None
    if not (file := expand_home(reading.predict)).exists():
        raise UserError(f"predict={reading.predict}: there is no such file.")
    is_alone = not (reading.data or reading.datasets or reading.images)
    if is_alone:
        settings = settings.changed(data=[reading.predict])
    training = Training(settings, catalog, objects, ignores_labels=is_alone)
    dataset = training.dataset
    new = read_new_rows(file, dataset, training.options)  # before any fit, as it may be refused
    if new.notes and not is_alone:
        _log.info(f"{valid_text(file.name)}: {'; '.join(new.notes)}")
    results = training.benchmark(pool) if dataset.label else None
    if results and (settings.report.results_only or results.reason_to_fail()):
        return results
    analysis = Analysis(results) if results else None
    predictor = training.predictor(analysis)
    with importing_from(catalog.import_path):
        rows = predictor.review_list(new)
    prediction = Prediction(
        rows,
        long_csv(rows),
        valid_text(file.name),
        predictor.choice,
        "" if is_alone else dataset.name,
        len(predictor.rows),
        predictor.on_inliers,
        predictor.rule,
        predictor.threshold,
        new.notes,
        _measured(analysis, predictor) if analysis else None,
    )
    return replace(results, prediction=prediction) if results else prediction


def _winner(analysis: Analysis) -> Choice:
    """Take the baseline or the leader, with its setting that was chosen most often, or did best."""
    results = analysis.results
    baseline, metric = results.settings.report.baseline, results.experiment.tuning_metric
    ran = results.frame.loc[results.frame["status"] == Status.OK, "detector"].unique()
    board = leaderboard(analysis, analysis.headline)["detector"]
    name = baseline or next(each for each in board if each in ran)
    rows = analysis.scenarios[analysis.headline].rows
    rows = rows[rows["detector"] == name]
    merits = rows[metric] if results.metrics[metric].higher_is_better else -rows[metric]
    merits = merits.groupby(rows["params"], sort=False).agg(["size", "mean"])
    best = merits.sort_values(["size", "mean"], ascending=False, kind="stable").index[0]
    points = grid_points({name: results.detectors[name]})
    point = next(each for each in points if each.params_json == best)
    is_given = baseline or len(board) == 1
    return Choice(name, point.card, point.params, "user" if is_given else "benchmark")


def _measured(analysis: Analysis, predictor: "Predictor") -> Measured | None:
    if not (scenario := analysis.scenarios.get(analysis.headline.at(predictor.rule.label))):
        return None
    rows = scenario.rows[scenario.rows["detector"] == predictor.choice.name]
    if not analysis.results.experiment.tuning_mode.chooses:
        rows = rows[rows["params"] == predictor.model.point.params_json]
    if not (rows["status"] == Status.OK).any():
        return None
    share = (rows["n_outliers"] / rows["n_test"]).mean()
    return Measured(rows["precision"].mean(), rows["recall"].mean(), share)


def _refuse_unsuited(settings: Settings, source: DatasetInput, further_datasets: int) -> None:
    experiment = settings.experiment
    unsuited = {
        "several datasets": further_datasets,
        "text= or images=": source.needs_embedding,
        "a study": experiment.study,
        "outlier_rate=": experiment.outlier_rate != ["native"],
        "labelled= together with costs": experiment.labelled and experiment.costs,
    }
    for what in filter(unsuited.get, unsuited):
        raise UserError(
            f"A detector for use is fitted on one table as it is, so it cannot take {what}."
        )


def _refuse_what_needs_labels(settings: Settings, name: str) -> None:
    experiment = settings.experiment
    needs_labels = {
        "costs": experiment.costs,
        "contamination=oracle": "oracle" in experiment.contamination,
        "labelled=": experiment.labelled,
        "protocol.column": experiment.protocol.column,
        "results_only=true": settings.report.results_only,
    }
    for key in filter(needs_labels.get, needs_labels):
        raise UserError(f"'{name}' is read without labels, which {key} needs. Leave that out.")
