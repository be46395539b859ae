"""A detector that is ready for use: fitted as the protocol says, with a threshold and reasons."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from runner.arrays import Flags, Floats, Indices
from runner.config.axes import CONTAMINATION
from runner.config.cards import ReadOptions
from runner.config.experiment import ExperimentSettings
from runner.config.settings import Settings
from runner.data import sampling
from runner.data.dataset import Dataset
from runner.data.files import read_new_rows
from runner.data.files.names import unique_names
from runner.data.files.tabular.new_rows import NewRows
from runner.data.staging import checksum
from runner.detectors.fitted_model import Model
from runner.detectors.requests import GridPoint
from runner.metrics.thresholds import Evidence, LeastCost, ThresholdRule, threshold_rules
from runner.protocols import Protocol
from runner.protocols.protocol import shuffled
from runner.randomness import stream_for
from runner.results.prediction import EXPLAINED_ROWS, REASONS, Choice


class Predictor:
    """Fits at once. Of the dataset it keeps how its columns were read, but not its rows."""

    def __init__(
        self,
        choice: Choice,
        objects: dict[str, Any],
        dataset: Dataset,
        options: ReadOptions,
        protocol: Protocol,
        settings: Settings,
    ) -> None:
        experiment = settings.experiment
        self.choice, self.options = choice, options
        self.rows = _training_rows(dataset, protocol, experiment)
        self.on_inliers, revealed = not protocol.trains_on_outliers, None
        if choice.card.needs_labels:
            revealed = _revealed(dataset.y[self.rows], protocol, experiment)
        point = GridPoint(choice.name, choice.card, choice.params)
        X, categorical = dataset.X[self.rows], dataset.categorical
        self.model = Model(point, objects, X, revealed, categorical, settings)

        self.rule, labelled = _rule(experiment), None
        known = dataset.labelled_rows
        if self.rule.needs_labelled_rows:
            labelled = dataset.y[known], self.own_scores(dataset.X)[known]
        evidence = Evidence(self.model.training_scores, dataset.y[known].mean(), labelled, {})
        self.threshold = self.rule.threshold(evidence)
        self._size, self._digest = len(dataset.X), _digest(dataset.X)
        self.like = replace(
            Dataset.unlabelled(dataset.name, 0),
            label=dataset.label,
            feature_names=dataset.feature_names,
            schema=dataset.schema,
        )

    def own_scores(self, X: Floats) -> Floats:
        """Score the dataset's own rows. A training row, or its copy, gets its training score."""
        scores = np.full(len(X), np.nan)
        if len(self.rows) < len(X):
            if not self.model.is_inductive:
                return self.model.scores(X)
            identities = sampling.row_identities(X)
            scores[identities[self.rows]] = self.model.training_scores
            if (is_new := np.isnan(scores := scores[identities])).any():
                scores[is_new] = self.model.scores(X[is_new])
        scores[self.rows] = self.model.training_scores
        return scores

    def read(self, data: Any) -> NewRows:
        return read_new_rows(data, self.like, self.options)

    def review_list(self, new: NewRows) -> pd.DataFrame:
        """Order the rows by their scores, and give the first ones their reasons."""
        # The dataset itself gets its training scores, or each row would be its own neighbour.
        is_own = len(new.X) == self._size and _digest(new.X) == self._digest
        scores = self.own_scores(new.X) if is_own else self.model.scores(new.X)
        order = np.argsort(-scores, kind="stable")
        own = ["row", "score", "flagged", *REASONS]
        names = unique_names([*own, *new.ids])[len(own) :]
        ids = new.ids.set_axis(names, axis="columns").convert_dtypes().iloc[order]
        table = ids.reset_index(names="row").assign(
            score=scores[order], flagged=(scores[order] > self.threshold).astype(int)
        )
        return table.join(self._reasons(new.X, order[:EXPLAINED_ROWS]))

    def _reasons(self, X: Floats, chosen: Indices) -> pd.DataFrame:
        features: dict[str, list[int]] = {}
        for at, column in enumerate(self.like.feature_columns):
            features.setdefault(column.name, []).append(at)
        falls = self.model.falls(X, chosen, list(features.values()))
        largest = np.argsort(-falls, axis=1, kind="stable")[:, : len(REASONS)]
        names = pd.DataFrame(np.array(list(features))[largest])
        names = names.where(np.take_along_axis(falls, largest, axis=1) > 0)
        return names.reindex(columns=range(len(REASONS))).set_axis(REASONS, axis=1).astype("str")


def _digest(X: Floats) -> str:
    """Return a checksum of the values, rounded so that a file saved again has the same."""
    with np.errstate(over="ignore"):
        return checksum(np.nan_to_num(X, nan=np.inf).astype(np.float32))


def _training_rows(dataset: Dataset, protocol: Protocol, experiment: ExperimentSettings) -> Indices:
    """Take every row that the protocol could train on, in the order of a given split."""
    rows, y = np.arange(len(dataset.y)), dataset.y
    if experiment.duplicates == "drop":
        rows = sampling.first_occurrences(sampling.row_identities(dataset.X))
    if protocol.keeps_files_split:
        rows = rows[protocol.fixed_training(dataset)[rows]]
    if not protocol.trains_on_outliers:
        rows = rows[~y[rows]]
    if size := experiment.max_rows:
        rows = sampling.stratified_sample(rows, y, size, experiment.seeds[0])
    return shuffled(rows, 0)


def _revealed(labels: Flags, protocol: Protocol, experiment: ExperimentSettings) -> Flags:
    """Reveal the share of the outliers that the benchmark's main tables use."""
    order = stream_for("labelled", experiment.seeds[0]).permutation(np.flatnonzero(labels))
    count = protocol.count_revealed(experiment.labelled[0], len(order))
    return np.isin(np.arange(len(labels)), order[:count])


def _rule(experiment: ExperimentSettings) -> ThresholdRule:
    """Return the rule of least cost if there are costs, or else that of the main tables."""
    rules = threshold_rules(experiment)
    return next(
        rules[key] for key in (LeastCost.label, CONTAMINATION.usual, *rules) if key in rules
    )
