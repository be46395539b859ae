"""A detector fitted in this process to be used: it scores rows, and says why they score high."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from runner.arrays import Flags, Floats, Indices
from runner.config.catalog import Catalog
from runner.config.settings import Settings
from runner.config.targets import forget_earlier_imports, user_code_errors
from runner.data.files.guards import check_values
from runner.data.preprocessing import Preprocessing
from runner.detectors.checking import blueprint_of
from runner.detectors.in_worker.construction import construct, offered_arguments
from runner.detectors.in_worker.fit import check_direction, seed_global_generators
from runner.detectors.in_worker.loading import check_detector
from runner.detectors.planning import exceeded_limit
from runner.detectors.requests import GridPoint
from runner.detectors.scorer import Scorer, held_out_scores
from runner.errors import UserError
from runner.randomness import global_seed

_MOST_ALTERED_VALUES = 20_000_000  # in one call
_CONTEXT_ROWS = 1000


class Model:
    """A fitted detector with its preprocessing. It takes features as a `Dataset` holds them."""

    def __init__(
        self,
        point: GridPoint,
        objects: dict[str, Any],
        X: Floats,
        revealed: Flags | None,
        categorical: tuple[int, ...],
        settings: Settings,
    ) -> None:
        self.point, card = point, point.card
        self._steps = Preprocessing(categorical, settings.experiment.scaler, fills_gaps=True)
        self._ordinary = _ordinary_values(X, categorical)
        train = self._steps.fit_transform(X)
        rows, self._width = train.shape
        if limit := exceeded_limit(card, rows, X.shape[1], lambda: rows <= self._width):
            raise UserError(
                f"'{point.name}' cannot be fitted on {rows:,} rows, as there are {limit}. Choose "
                "another detector with baseline=, or less data with max_rows= or drop=."
            )
        blueprint = blueprint_of(point, Catalog().detector_cards())
        seed = 0 if card.deterministic else settings.experiment.seeds[0]

        def new_scorer(shape: tuple[int, ...]) -> Scorer:
            seed_global_generators(seed)
            offered = offered_arguments(seed, shape, settings.execution.device)
            return Scorer(construct(blueprint, offered, deepcopy(objects)), blueprint.convention)

        # One thread, as in a benchmark's worker, for the same sums.
        with self._reporting_errors(), global_seed(seed), threadpool_limits(1):
            for target in blueprint.targets:
                forget_earlier_imports(target.rpartition(".")[0])
            check_detector(point.name, blueprint, objects)
            labels = None if revealed is None else revealed.astype(int)
            self.scorer = new_scorer(train.shape)
            self.scorer.fit(train.copy(), labels)
            self.training_scores = self.scorer.training_scores(rows, train.copy)
            if folds := card.threshold_folds:
                self.training_scores = held_out_scores(
                    self.scorer, new_scorer, train, labels, folds
                )
            if blueprint.checks_direction:
                check_direction(self.scorer, train, blueprint.target)

    @property
    def is_inductive(self) -> bool:
        return self.point.card.scoring == "inductive"

    def scores(self, X: Floats) -> Floats:
        """Score the rows in one call, or else, past the card's `max_rows`, in chunks."""
        check_values(len(X) * self._width, "With a column for each category, the table to score")
        size = self.point.card.max_rows or len(X)
        if len(X) > size and not self.is_inductive:
            raise UserError(
                f"'{self.point.name}' scores all rows together, and {len(X):,} are more than its "
                f"card's max_rows={size}. Score fewer, or take another detector with baseline=."
            )
        chunks = (self._steps.transform(X[at : at + size]) for at in range(0, len(X), size))
        with self._reporting_errors():
            # Without a scaler, a chunk may still be the caller's array, which a detector may alter.
            own = (each.copy() if np.may_share_memory(each, X) else each for each in chunks)
            return np.concatenate([self.scorer.scores(each) for each in own])

    def falls(self, X: Floats, chosen: Indices, columns: Sequence[list[int]]) -> Floats:
        """Return how far each chosen row's score falls when each column is made ordinary.

        A column is given as the positions of its features. The result is rows by columns.
        """
        rows, scoring = X[chosen], self.point.card.scoring
        # Where rows are scored together, the altered ones must stay few among ordinary company.
        others = np.delete(np.arange(len(X)), chosen) if not self.is_inductive else chosen[:0]
        context = X[others[:: len(others) // _CONTEXT_ROWS + 1]]
        most = {
            "inductive": _MOST_ALTERED_VALUES // self._width,
            "batch": min(_MOST_ALTERED_VALUES // self._width, len(self.training_scores) // 10),
            "ignores_training": 0,
        }[scoring]
        most = min(most, (self.point.card.max_rows or most + len(context)) - len(context))
        changes, step, scores = [[], *columns], max(most // len(rows), 1), []
        for start in range(0, len(changes), step):
            altered = np.stack([rows] * len(changes[start : start + step]))
            for copy, features in zip(altered, changes[start:], strict=False):
                copy[:, features] = self._ordinary[features]
            scores.append(self.scores(np.vstack([context, *altered]))[len(context) :])
        unaltered, *by_column = np.concatenate(scores).reshape(len(changes), len(rows))
        # A value that is ordinary already is no reason, whatever its company did to the score.
        differs = [(rows[:, each] != self._ordinary[each]).any(axis=1) for each in columns]
        return np.where(differs, unaltered - by_column, 0).T

    def _reporting_errors(self) -> Any:
        return user_code_errors(f"The detector '{self.point.name}' failed")

    def __getstate__(self) -> bytes:
        # By value where need be: a user's class was importable only during the fit.
        state: bytes = cloudpickle.dumps(vars(self))
        return state

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))


def _ordinary_values(X: Floats, categorical: tuple[int, ...]) -> Floats:
    """Return each feature's median, or its most common category."""
    values: Floats = pd.DataFrame(X, copy=False).median().to_numpy(copy=True)
    for at in categorical:
        codes, counts = np.unique(X[:, at], return_counts=True)
        values[at] = codes[counts.argmax()]
    return values
