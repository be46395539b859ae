"""The estimator that `fit()` returns."""

import logging
import sys
from contextlib import nullcontext
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from runner.analysis.overview import Analysis
from runner.api.calls import compose_call
from runner.api.dataset_cards import is_pair
from runner.api.detector_cards import Detectors
from runner.arrays import Floats
from runner.config.locations import expand_home
from runner.data.files.tabular.new_rows import NewRows
from runner.errors import UserError
from runner.execution.processes.pool import Pool
from runner.progress import printing_to
from runner.report.writing import check_report, write_report
from runner.run.predicting import Training


class OutlierDetector(BaseEstimator):  # type: ignore[misc]
    """An outlier detector for raw rows. As in PyOD, a high score and the label 1 mean "outlier".

    Attributes:
        threshold_: A row is flagged when its score is above this.
        detector_name_, detector_params_: The card that was fitted, and its setting.
        feature_names_in_, n_features_in_: The columns that new rows must have.
    """

    def __init__(self, detector: Detectors | None = None, settings: dict[str, Any] | None = None):
        self.detector = detector
        self.settings = settings

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit on any `data` of `runner.fit`, or on X with the labels y."""
        keys = dict(self.settings or {})
        if "predict" in keys or "results" in keys or "scores" in keys:
            raise UserError("fit() takes no predict, results or scores. Call its predictions().")
        verbose = keys.pop("verbose", True)
        X, y = _unpacked(X, y)
        if y is None and isinstance(X, list) and any(isinstance(x, str | PathLike) for x in X):
            raise UserError("fit() takes one table of rows, not a list of files or texts.")
        is_named = isinstance(X, str | PathLike)
        data = X if y is None and (is_named or isinstance(X, pd.DataFrame)) else (X, y)
        settings, catalog, objects = compose_call(self.detector, data, keys)

        with printing_to(sys.stderr) if verbose else nullcontext():
            training = Training(settings, catalog, objects, None if is_named else X)
            analysis, has_out = None, settings.report.out is not None
            if has_out and not training.dataset.label:
                raise UserError("out is for a benchmark's report, which needs labels.")
            if training.dataset.label and (training.has_candidates or has_out):
                with Pool(
                    settings.execution.jobs, settings.execution.memory_limit, catalog.import_path
                ) as pool:
                    if has_out:
                        check_report(settings)
                    analysis = Analysis(results := training.benchmark(pool))
                    if has_out:
                        write_report(results, pool)
                if problem := results.reason_to_fail():
                    raise UserError(problem)
            self._predictor = predictor = training.predictor(analysis)

        self.threshold_ = predictor.threshold
        self.detector_name_, self.detector_params_ = predictor.choice.name, predictor.choice.params
        names = dict.fromkeys(column.name for column in predictor.like.feature_columns)
        self.feature_names_in_, self.n_features_in_ = np.array([*names], dtype=object), len(names)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Score the rows of a file, a DataFrame or an array."""
        new = self._read(X)
        return self._predictor.model.scores(new.X)

    def predict(self, X: Any) -> NDArray[np.int_]:
        """Return 1 for each row whose score is above `threshold_`, and 0 for the others."""
        return (self.decision_function(X) > self.threshold_).astype(int)

    def fit_predict(self, X: Any, y: Any = None) -> NDArray[np.int_]:
        """Fit, and flag the same rows by their training scores."""
        X, y = _unpacked(X, y)
        return np.asarray(self.fit(X, y).predictions(X).sort_values("row")["flagged"])

    def predictions(self, X: Any) -> pd.DataFrame:
        """Return the table of predictions.csv: the rows by falling score, with reasons."""
        new = self._read(X)
        return self._predictor.review_list(new)

    def _read(self, X: Any) -> NewRows:
        check_is_fitted(self)
        new = self._predictor.read(expand_home(str(X)) if isinstance(X, str | PathLike) else X)
        for note in new.notes:
            logging.getLogger("runner").warning(f"In the rows to score, {note}.")
        return new

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "outlier_detector"
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _unpacked(X: Any, y: Any) -> tuple[Any, Any]:
    """Return the rows and the labels, which may have been passed as one pair."""
    return X if y is None and isinstance(X, tuple) and is_pair(X) else (X, y)
