"""A label-free combination of different detectors, each on its own scaling of the columns."""

import warnings
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields
from math import inf
from typing import Any, Self

import numpy as np
from pyod.models.base import BaseDetector
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from runner.arrays import Floats
from runner.detectors.methods.surprise import ROUNDING, Surprise
from runner.detectors.methods.views import SCALERS
from runner.detectors.scorer import Scorer, folds_of

_PROBE_ROWS = 64


class Ensemble(BaseDetector):  # type: ignore[misc]
    """Average how surprising each member finds a row, compared with the training rows.

    Args:
        members: Card names, estimators, or dicts with a `card`, `target` or `detector`, and
            optionally `params`, a `scaler` and `folds`. By default,
            those of the card `ensemble`.
        random_state: Seeds the members that are built from cards. An estimator keeps its own.

    Attributes:
        members_: The members that could be fitted.
    """

    def __init__(
        self,
        members: Sequence[Any] | None = None,
        contamination: float = 0.1,
        random_state: int | None = None,
    ) -> None:
        super().__init__(contamination=contamination)
        self.members, self.random_state = members, random_state

    def fit(self, X: Floats, y: None = None) -> Self:
        X = check_array(X, dtype=np.float64, ensure_min_samples=2)
        self._set_n_classes(y)
        self.members_: list[_Member] = []
        surprises, problems = [], []
        for member in [_Member(**each) for each in self._built_members(X)]:
            try:
                surprises.append(member.fit(X))
                self.members_.append(member)
            except Exception as error:
                problems.append(f"{member} was left out of the ensemble: {error}")
                warnings.warn(problems[-1], RuntimeWarning, stacklevel=2)
        if not self.members_:
            raise ValueError(f"No member could be fitted. {problems[0]}")
        self.decision_scores_ = np.mean(surprises, axis=0)
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        check_is_fitted(self, "decision_scores_")
        X = check_array(X, dtype=np.float64)
        return np.asarray(np.mean([member.surprises(X) for member in self.members_], axis=0))

    def _built_members(self, X: Floats) -> Sequence[Mapping[str, Any]]:
        members = self.members
        if members and all(map(_is_built, members)):
            return members  # as a run passes them
        # Imported late, or the store's key would cover all that these import.
        from runner.config.catalog import Catalog
        from runner.config.members import default_members, resolved_members
        from runner.detectors.in_worker.construction import built, offered_arguments

        cards = resolved_members(default_members() if members is None else members, Catalog())
        offered = offered_arguments(shape=X.shape) | {"random_state": self.random_state}
        return list(built(cards, offered, {}))


def _is_built(member: Any) -> bool:
    keys = member.keys() if isinstance(member, Mapping) else {"card"}
    return (
        keys <= {field.name for field in fields(_Member)}
        and member.get("scaler") in SCALERS
        and hasattr(member.get("detector"), "fit")
    )


@dataclass
class _Member:
    detector: Any
    scaler: str = "standard"
    folds: int | None = None
    convention: str | None = None
    max_rows: float = inf
    max_features: float = inf

    def __str__(self) -> str:
        return f"{type(self.detector).__name__} (scaler {self.scaler})"

    def fit(self, X: Floats) -> Floats:
        """Fit the member's models, and return the training rows' surprises."""
        if len(X) > self.max_rows:
            raise ValueError(f"more training rows than its max_rows={self.max_rows}")
        if X.shape[1] > self.max_features:
            raise ValueError(f"more features than its max_features={self.max_features}")
        if self.folds:
            # New rows get these models too, as one fitted to all rows may score on another scale.
            self.models, scores = [], np.empty(len(X))
            for others, fold in folds_of(X, self.folds):
                self.models.append(_Model(self, X[others]))
                scores[fold] = self.models[-1].scores(X[fold])
        else:
            self.models = [model := _Model(self, X)]
            scores = model.scorer.training_scores(len(X), lambda: model.scaled(X))
        # Training scores may all be rounding noise, so shifted rows show whether scores are tiny.
        shifted = self.models[0].scores(X[:_PROBE_ROWS] + X.std(axis=0))
        self.surprise = Surprise(scores, ROUNDING * min(1, np.abs(shifted).max()))
        return self.surprise(scores)

    def surprises(self, X: Floats) -> Floats:
        return self.surprise(np.mean([model.scores(X) for model in self.models], axis=0))


class _Model:
    """A member's scaler and detector, fitted to some rows."""

    def __init__(self, member: _Member, X: Floats) -> None:
        self._scaling = SCALERS[member.scaler]().fit(X)
        self.scorer = Scorer(deepcopy(member.detector), member.convention)
        self.scorer.fit(self.scaled(X))

    def scaled(self, X: Floats) -> Floats:
        return np.array(self._scaling.transform(X))  # a copy, which a detector may change

    def scores(self, X: Floats) -> Floats:
        return self.scorer.scores(self.scaled(X))
