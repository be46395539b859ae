"""Measuring the fits of a run, in any order, into its sorted tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.arrays import OVERFLOW, Flags, Floats
from runner.config.axes import AXES
from runner.config.experiment import ExperimentSettings
from runner.config.tuning import VALIDATION_SCORE
from runner.data.sampling import share_of_each_class
from runner.detectors.requests import GridPoint
from runner.execution.store import Scores
from runner.metrics.confusion import COUNTS
from runner.metrics.metric import MetricSet
from runner.metrics.ranking import Ranking
from runner.metrics.thresholds import Evidence, NoThreshold, ThresholdRule, Thresholds
from runner.results.fit_scores import FitScores, ScoredRows
from runner.results.model import TIMING_COLUMNS, is_detail, numbers_first
from runner.results.remeasuring import with_guesses
from runner.run.cases import Case
from runner.status import Failure, Remark, Status


class Ledger:
    """A run's measurements by fit and threshold rule, in arrays so that a large sweep fits."""

    def __init__(
        self,
        fits: Sequence[tuple[Case, GridPoint]],
        experiment: ExperimentSettings,
        metrics: MetricSet,
        rules: Iterable[ThresholdRule],
    ) -> None:
        self.fits, self._experiment, self._metrics = fits, experiment, metrics
        self._rules = sorted(rules, key=lambda rule: numbers_first(rule.label))
        self._columns = ["threshold", *COUNTS, *metrics.cards]
        if experiment.tuning_mode.needs_validation_rows:
            self._columns.append(VALIDATION_SCORE)
        shape = (len(fits), len(self._rules))
        self._values = np.full((*shape, len(self._columns)), np.nan)
        self._statuses = np.full(shape, "", dtype=object)
        self._messages = np.full(shape, "", dtype=object)
        self._remarks = np.full(shape, "", dtype=object)
        self._warnings = np.full(len(fits), "", dtype=object)
        self._tracebacks = np.full(len(fits), "", dtype=object)
        self._times: dict[int, tuple[Any, ...]] = {}
        self._measurements: dict[int, dict[str, float]] = {}
        self.scores = FitScores()

    def record_failure(self, fit: int, failure: Failure) -> None:
        self._statuses[fit], self._messages[fit] = failure.status.value, failure.message
        self._tracebacks[fit] = failure.traceback

    def record_fit(
        self, fit: int, scores: Scores, by_pythresh: Thresholds, *, from_store: bool, reused: bool
    ) -> None:
        self.record_scores(fit, scores.train, scores.test, by_pythresh)
        self._warnings[fit] = "\n".join(scores.warnings)
        timing = scores.timing
        shared = {
            "neighbour search": timing.shared_neighbours,
            "batched INNE": timing.batched_inne,
            "identical fit": reused,
        }
        self._times[fit] = (
            *(timing.fit_seconds, timing.score_seconds, from_store),
            ", ".join(work for work, is_shared in shared.items() if is_shared),
        )
        if scores.measurements:
            self._measurements[fit] = scores.measurements

    def record_scores(self, fit: int, train: Floats, test: Floats, by_pythresh: Thresholds) -> None:
        """Measure the scores under each threshold rule, and keep those that metrics count."""
        case = self.fits[fit][0]
        rows, labels = case.test_rows[case.counted], case.test_labels[case.counted]
        scores = test[case.counted]
        ranking = Ranking(labels, scores, self._experiment.top_n)
        ranked = self._metrics.of_ranking(ranking)
        labelled = _labelled_rows(case, train, test)
        if labelled and VALIDATION_SCORE in self._columns:
            ranked[VALIDATION_SCORE] = self._validation_score(case, *labelled)
        remark = Remark.NONE
        if not ranking.has_both_classes:
            remark = Remark.ONE_CLASS
        elif len(ranking.thresholds) == 1:
            remark = Remark.CONSTANT_SCORES
        evidence = Evidence(train, case.outlier_share, labelled, by_pythresh)
        for at, rule in enumerate(self._rules):
            try:
                threshold = rule.threshold(evidence)
                if OVERFLOW < abs(threshold) < np.inf:
                    raise NoThreshold(Status.ERROR, "the threshold falls among non-finite scores")
            except NoThreshold as problem:
                status, message = problem.args
                self._statuses[fit, at], self._messages[fit, at] = status.value, message
                continue
            flagged = self._metrics.at_threshold(labels, scores > threshold)
            self._record_values(fit, at, {"threshold": threshold} | ranked | flagged, remark)
        files = None if case.files is None else case.files[rows]
        self.scores.add(fit, ScoredRows(rows, labels, scores.astype(float), files))

    def record_flags(self, fit: int, flags: Floats, threshold: float) -> None:
        """Measure another tool's flags, which are the same under every threshold rule."""
        flagged = self._metrics.at_threshold(self.fits[fit][0].test_labels, flags > threshold)
        for at in range(len(self._rules)):
            self._record_values(
                fit, at, {"threshold": threshold} | flagged, Remark.FLAGS_NOT_SCORES
            )

    def _record_values(
        self, fit: int, at: int, values: Mapping[str, float], remark: Remark
    ) -> None:
        self._statuses[fit, at], self._messages[fit, at] = Status.OK.value, remark.message
        self._remarks[fit, at] = remark.value
        self._values[fit, at] = [values.get(name, np.nan) for name in self._columns]

    def _validation_score(self, case: Case, labels: Flags, scores: Floats) -> float:
        if case.is_validation is None:  # then they are all the training rows
            share, seed = self._experiment.validation_size, case.columns["seed"]
            rows = share_of_each_class(np.arange(len(labels)), labels, share, seed)
            labels, scores = labels[rows], scores[rows]
        metric = self._metrics.by_name[self._experiment.tuning_metric]
        return metric.of_ranking(Ranking(labels, scores, self._experiment.top_n))

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the frame of results and the timings, sorted."""
        names = pd.DataFrame([_name(case, point) for case, point in self.fits])
        names = names.sort_values(list(names.columns)).rename_axis("fit").reset_index()
        rules = pd.DataFrame({"contamination": [rule.label for rule in self._rules]})
        frame = names.merge(rules, how="cross")
        fit, rule = frame["fit"].to_numpy(), np.tile(rules.index, len(names))
        sizes = pd.DataFrame([_sizes(case) for case, _ in self.fits]).iloc[fit]
        sizes = sizes.reset_index(drop=True)
        values = pd.DataFrame(self._values[fit, rule], columns=self._columns)
        values = values.astype(dict.fromkeys(COUNTS, "Int64"))

        frame = frame.assign(
            threshold=values.pop("threshold"),
            status=self._statuses[fit, rule],
            message=self._messages[fit, rule],
            n_train=sizes.pop("n_train"),
            n_test=sizes.pop("n_test"),
        ).join([values, sizes])
        frame = frame.assign(
            origin=0,
            remark=self._remarks[fit, rule],
            warnings=self._warnings[fit],
            traceback=self._tracebacks[fit],
        )
        frame.loc[frame.duplicated(["detector", "message"]), "traceback"] = ""
        if frame["status"].isin(set(Status) - {Status.OK}).any():
            for metric in self._metrics.by_name.values():
                frame = with_guesses(frame, metric, self._experiment)

        times = pd.DataFrame(self._times.values(), self._times.keys(), list(TIMING_COLUMNS))
        timings = names.join(times, on="fit", how="inner")
        measured = pd.DataFrame.from_dict(self._measurements, "index", float).sort_index(axis=1)
        taken = [name for name in measured if name in (*timings, *frame, *AXES) or is_detail(name)]
        measured = measured.rename(columns={name: f"measured_{name}" for name in taken})
        return frame, timings.join(measured, on="fit").reset_index(drop=True)


def _labelled_rows(case: Case, train: Floats, test: Floats) -> tuple[Flags, Floats] | None:
    """Return the labels and scores that tuning and threshold rules may read."""
    if not case.has_labels_to_choose_by:
        return None
    if case.is_validation is None:
        return case.train_labels, train
    return case.test_labels[case.is_validation], test[case.is_validation]


def _name(case: Case, point: GridPoint) -> dict[str, Any]:
    first = {"dataset": None, "detector": point.name, "params": point.params_json}
    return first | case.columns


def _sizes(case: Case) -> dict[str, Any]:
    labels = case.test_labels[case.counted]
    return {
        "n_train": len(case.train_labels),
        "n_test": len(labels),
        "train_overlap": case.train_overlap,
        "n_outliers": np.count_nonzero(labels),
        "split_outlier_share": case.outlier_share,
        "split": case.checksum,
    } | ({} if case.revealed is None else {"n_revealed": case.revealed})
