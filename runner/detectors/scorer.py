"""Fitting and scoring a detector of any convention."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import KFold
from sklearn.neighbors import LocalOutlierFactor
from sklearn.svm import OneClassSVM

from runner.arrays import Floats, Indices
from runner.detectors import conventions
from runner.detectors.conventions import Convention


class UnusableScores(Exception):
    pass


class Scorer:
    """A detector of any convention behind one interface, in which higher is more outlying."""

    def __init__(self, detector: Any, convention: str | None) -> None:
        self.detector = detector
        self.stated = Convention(convention) if convention else None
        self._requires_labels = conventions.fit_requires_y(detector)
        if isinstance(core := conventions.final_estimator(detector), LocalOutlierFactor):
            core.set_params(novelty=True)  # or it refuses to score new rows

    def fit(self, X: Floats, y: NDArray[Any] | None = None) -> None:
        if y is None and self._requires_labels:
            self.detector.fit(X, np.zeros(len(X), dtype=int))  # as ADBench marks unlabelled rows
        elif y is None:
            self.detector.fit(X)
        else:
            self.detector.fit(X, y)
        # Only now, as a search may have chosen among detectors of different conventions.
        self.core = conventions.final_estimator(self.detector)
        self.convention = self.stated or conventions.convention_of(self.core)
        if (
            self.convention is None
            and y is not None
            and conventions.has_method(self.core, "predict_proba")
        ):
            self.convention = Convention.CLASSIFIER
        if self.convention is None:
            raise UnusableScores(conventions.ASK_FOR_CONVENTION)

    def training_scores(self, rows: int, training_rows: Callable[[], Floats]) -> Floats:
        """Return the kept training scores, or else rescore, which makes a row its own neighbour."""
        if isinstance(self.core, LocalOutlierFactor):
            return checked_scores(self.core.offset_ - self.core.negative_outlier_factor_, rows)
        if (kept := getattr(self.core, "decision_scores_", None)) is not None:
            return self._oriented(checked_scores(kept, rows))
        return self.scores(training_rows())

    def scores(self, X: Floats) -> Floats:
        methods = [name for name in conventions.SCORING_METHODS if hasattr(self.detector, name)]
        wants_probability = self.convention is Convention.CLASSIFIER and "predict_proba" in methods
        if wants_probability or methods == ["predict_proba"]:
            scores = self._probability_of_outlier(X)
        else:
            scores = getattr(self.detector, next(iter(methods), "decision_function"))(X)
        return self._oriented(checked_scores(scores, len(X)))

    @property
    def unit(self) -> float:
        """The unit in which this fit's scores compare with those of another fit."""
        model = getattr(self.core, "detector_", self.core)  # which PyOD's class wraps
        if isinstance(model, OneClassSVM):
            return float(abs(model.offset_[0])) or 1.0  # it grows with the training rows
        return getattr(model, "score_unit_", 0.0) or 1.0

    def _probability_of_outlier(self, X: Floats) -> Floats:
        classes = list(getattr(self.core, "classes_", [0, 1]))
        if 1 not in classes:  # it was shown no outlier
            return np.zeros(len(X))
        return np.asarray(self.detector.predict_proba(X))[:, classes.index(1)]

    def _oriented(self, scores: Floats) -> Floats:
        return -scores if self.convention is Convention.SKLEARN else scores


def folds_of(X: Floats, count: int) -> Iterator[tuple[Indices, Indices]]:
    """Yield the rows to fit on and the rows to score, for each of some fixed, shuffled folds."""
    yield from KFold(count, shuffle=True, random_state=0).split(X)


def held_out_scores(
    fitted: Scorer,
    new_scorer: Callable[[tuple[int, ...]], Scorer],
    X: Floats,
    y: NDArray[Any] | None,
    folds: int,
) -> Floats:
    """Score each training row of a `fitted` detector by a new one, which is fitted without it."""
    scores = np.empty(len(X))
    for seen, unseen in folds_of(X, folds):
        scorer = new_scorer((len(seen), X.shape[1]))
        scorer.fit(X[seen], None if y is None else y[seen])
        scores[unseen] = scorer.scores(X[unseen]) / scorer.unit * fitted.unit
    return scores


def checked_scores(values: Any, rows: int) -> Floats:
    """Refuse anything but one finite number for each row."""
    if values is None:
        raise UnusableScores("the detector returned None, not scores")
    scores = np.array(values, dtype=np.float64)
    if scores.shape not in ((rows,), (rows, 1)):
        raise UnusableScores(f"scores of shape {scores.shape} for {rows} rows")
    if bad := int(np.count_nonzero(~np.isfinite(scores))):
        raise UnusableScores(f"non-finite scores (NaN or infinite) on {bad} of {rows} rows")
    return scores.ravel()
