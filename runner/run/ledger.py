"""Collecting the fits of a run, in any order, into its sorted tables."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.arrays import Floats
from runner.detectors.requests import GridPoint
from runner.execution.store import Scores
from runner.metrics.confusion import COUNTS
from runner.metrics.thresholds import Thresholds
from runner.results.fit_scores import FitScores, ScoredRows
from runner.results.model import numbers_first
from runner.results.remeasuring import with_guesses
from runner.run.cases import Case
from runner.run.measuring import Measurement, Measurer
from runner.status import Failure, Status

_TIMING_COLUMNS = ["fit_seconds", "score_seconds", "from_store", "shared", "peak_memory_bytes"]


class Ledger:
    """A run's measurements, in one array so that a large sweep fits in memory."""

    def __init__(self, fits: Sequence[tuple[Case, GridPoint]], measurer: Measurer) -> None:
        self.fits, self.measurer = fits, measurer
        shape = (len(fits), len(measurer.rules))
        self._values = np.full((*shape, len(measurer.columns)), np.nan)
        self._statuses = np.full(shape, "", dtype=object)
        self._messages = np.full(shape, "", dtype=object)
        self._remarks = np.full(shape, "", dtype=object)
        self._warnings = np.full(len(fits), "", dtype=object)
        self._tracebacks = np.full(len(fits), "", dtype=object)
        self._times: dict[int, tuple[Any, ...]] = {}
        self.scores = FitScores()

    def record(self, fit: int, measurements: Iterable[Measurement]) -> None:
        for rule, (status, message, values, remark) in enumerate(measurements):
            self._statuses[fit, rule], self._messages[fit, rule] = status.value, message
            self._remarks[fit, rule] = remark.value
            self._values[fit, rule] = [values.get(name, np.nan) for name in self.measurer.columns]

    def record_failure(self, fit: int, failure: Failure) -> None:
        self.record(fit, [Measurement(failure.status, failure.message)] * len(self.measurer.rules))
        self._tracebacks[fit] = failure.traceback

    def record_scores(
        self, fit: int, train: Floats, test: Floats, by_pythresh: Thresholds | None = None
    ) -> None:
        case = self.fits[fit][0]
        self.record(fit, self.measurer.of_scores(case, train, test, by_pythresh or {}))
        rows, labels = case.test_rows[case.counted], case.test_labels[case.counted]
        files = None if case.files is None else case.files[rows]
        self.scores.add(fit, ScoredRows(rows, labels, test[case.counted].astype(float), files))

    def record_fit(
        self,
        fit: int,
        scores: Scores,
        by_pythresh: Thresholds | None = None,
        *,
        from_store: bool,
        reused: bool,
    ) -> None:
        self.record_scores(fit, scores.train, scores.test, by_pythresh)
        self._warnings[fit] = "\n".join(scores.warnings)
        timing = scores.timing
        shared = {"neighbour search": timing.shared_neighbours, "identical fit": reused}
        self._times[fit] = (
            *(timing.fit_seconds, timing.score_seconds, from_store),
            ", ".join(work for work, is_shared in shared.items() if is_shared),
            timing.peak_memory_bytes,
        )

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the frame of results and the timings, sorted."""
        names = pd.DataFrame([_name(case, point) for case, point in self.fits])
        names = names.sort_values(list(names.columns)).rename_axis("fit").reset_index()
        labels = [rule.label for rule in self.measurer.rules]
        order = sorted(range(len(labels)), key=lambda at: numbers_first(labels[at]))
        fit, rule = np.repeat(names["fit"].to_numpy(), len(order)), np.tile(order, len(names))
        sizes = pd.DataFrame([_sizes(case) for case, _ in self.fits]).iloc[fit]
        sizes = sizes.reset_index(drop=True)

        values = pd.DataFrame(self._values[fit, rule], columns=self.measurer.columns)
        values = values.astype(dict.fromkeys(COUNTS, "Int64"))

        frame = names.loc[names.index.repeat(len(order))].reset_index(drop=True)
        frame = frame.assign(
            contamination=np.array(labels)[rule],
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
            for metric in self.measurer.metrics.by_name.values():
                frame = with_guesses(frame, metric, self.measurer.experiment)

        times = pd.DataFrame(self._times.values(), self._times.keys(), _TIMING_COLUMNS)
        if times["peak_memory_bytes"].isna().all():
            del times["peak_memory_bytes"]
        return frame, names.join(times, on="fit", how="inner").reset_index(drop=True)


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
