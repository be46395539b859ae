"""The estimator that `fit()` returns."""

import logging
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from runner.api.calls import compose_call
from runner.api.dataset_cards import is_pair
from runner.api.detector_cards import Detectors
from runner.arrays import Floats
from runner.config.catalog import Catalog
from runner.config.command_schemas import Predict
from runner.config.locations import expand_home
from runner.data.files import read_new_rows
from runner.data.files.tabular.new_rows import NewRows
from runner.detectors.debugging import copied_objects
from runner.errors import UserError, writing_to_scratch
from runner.execution.processes.pool import Pool
from runner.progress import printing_to
from runner.report.writing import check_report, write_report
from runner.results.model import Results
from runner.review.prediction import review_rows, warnings_about
from runner.review.predictor import Predictor
from runner.review.preparation import Preparation

_log = logging.getLogger("runner")


class OutlierDetector(BaseEstimator):  # type: ignore[misc]
    """An outlier detector for raw rows. As in PyOD, a high score and the label 1 mean "outlier".

    Attributes:
        decision_scores_, labels_: The score and the flag of each row that `fit` was given.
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
        verbose = keys.pop("verbose", False)
        X, y = _unpacked(X, y)
        if y is None and isinstance(X, list) and any(isinstance(x, str | PathLike) for x in X):
            raise UserError("fit() takes one table of rows, not a list of files or texts.")
        is_named = isinstance(X, str | PathLike)
        data = X if y is None and (is_named or isinstance(X, pd.DataFrame)) else (X, y)
        command, catalog, objects = compose_call(self.detector, data, keys, Predict)
        if not isinstance(command, Predict):
            raise UserError("fit() compares no saved runs, and so takes no side_by_side.")

        with printing_to(sys.stderr) if verbose else nullcontext():
            prepared = Preparation(command, catalog, objects, None if is_named else X)
            chosen = prepared.choose(_benchmark(prepared, catalog))
            copies = copied_objects(objects.pickled_detectors.get(chosen.point.name))
            with writing_to_scratch():
                scratch = TemporaryDirectory(prefix="outlierbench-", ignore_cleanup_errors=True)
            with scratch:
                fit = prepared.final_fit(chosen, Path(scratch.name))
                self._predictor = Predictor(fit, Path(scratch.name), copies)

        dataset = prepared.dataset
        self._like, self._options = dataset.without_rows(), prepared.options
        self.threshold_ = self._predictor.threshold
        self.decision_scores_ = self._predictor.fair_scores(dataset.X)
        self.labels_ = (self.decision_scores_ > self.threshold_).astype(int)
        self.detector_name_, self.detector_params_ = chosen.point.name, chosen.point.params
        names = dict.fromkeys(column.name for column in dataset.feature_columns)
        self.feature_names_in_, self.n_features_in_ = np.array([*names], dtype=object), len(names)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Score the rows of a file, a DataFrame or an array. As in PyOD, each counts as new."""
        new = self._read(X)
        return self._predictor.scores(new.X)

    def predict(self, X: Any) -> NDArray[np.int_]:
        """Return 1 for each row whose score is above `threshold_`, and 0 for the others."""
        return (self.decision_function(X) > self.threshold_).astype(int)

    def fit_predict(self, X: Any, y: Any = None) -> NDArray[np.int_]:
        """Fit, and flag the same rows by their training scores."""
        return self.fit(X, y).labels_

    def predictions(self, X: Any) -> pd.DataFrame:
        """Return the table of predictions.csv: the rows by falling score, with reasons."""
        new = self._read(X)
        rows = review_rows(scored := self._predictor.review(new.X), new, self._like)
        for warning in warnings_about(rows, scored):
            _log.warning(warning)
        return rows

    def _read(self, X: Any) -> NewRows:
        check_is_fitted(self)
        data = expand_home(str(X)) if isinstance(X, str | PathLike) else _unpacked(X, None)[0]
        new = read_new_rows(data, self._like, self._options)
        for note in new.notes:
            _log.warning(f"In the rows to score, {note}.")
        return new

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "outlier_detector"
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _benchmark(prepared: Preparation, catalog: Catalog) -> Results | None:
    """Run the benchmark, if there is a choice to make or a report to write."""
    execution, has_out = prepared.settings.execution, prepared.settings.report.out is not None
    if not (len(prepared.candidates) > 1 or has_out):
        return None
    if not prepared.dataset.label:
        raise UserError("out is for a benchmark's report, which needs labels.")
    with Pool(execution.jobs, execution.memory_limit, catalog.import_path) as pool:
        if has_out:
            check_report(prepared.settings)
        results = prepared.benchmark(pool)
        if has_out:
            write_report(results, pool)
    if problem := results.reason_to_fail():
        raise UserError(problem)
    return results


def _unpacked(X: Any, y: Any) -> tuple[Any, Any]:
    """Return the rows and the labels, which may have been passed as one pair. Records are rows."""
    X, y = X if y is None and isinstance(X, tuple) and is_pair(X) else (X, y)
    are_records = isinstance(X, list) and X and all(isinstance(row, Mapping) for row in X)
    return pd.DataFrame(X) if are_records else X, y
