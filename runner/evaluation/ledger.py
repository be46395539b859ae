"""Gathering fits, in whatever order they end, into the sorted tables of a run."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.data.cases import Case
from runner.detectors.requests import GridPoint
from runner.evaluation.measuring import Measurement, Measurer
from runner.evaluation.results import by_size
from runner.execution.store import Timing
from runner.metrics.catalog import COUNTS

_TIMING_COLUMNS = ["fit_seconds", "score_seconds", "from_store", "shared", "peak_memory_bytes"]


class Ledger:
    """Numbers are kept in one array, as a dict for each row would not fit a large sweep."""

    def __init__(self, fits: Sequence[tuple[Case, GridPoint]], measurer: Measurer) -> None:
        self.fits, self.cuts = fits, measurer.cuts
        self.columns = ["threshold", *measurer.columns]
        shape = (len(fits), len(self.cuts))
        self.values = np.full((*shape, len(self.columns)), np.nan)
        self.statuses = np.full(shape, "", dtype=object)
        self.messages = np.full(shape, "", dtype=object)
        self.times: dict[int, tuple[Any, ...]] = {}

    def record(self, fit: int, measurements: Iterable[Measurement]) -> None:
        for cut, (status, message, values) in enumerate(measurements):
            self.statuses[fit, cut], self.messages[fit, cut] = status, message
            self.values[fit, cut] = [values.get(column, np.nan) for column in self.columns]

    def record_failure(self, fit: int, status: str, message: str) -> None:
        self.statuses[fit], self.messages[fit] = status, message

    def record_timing(self, fit: int, timing: Timing, *, from_store: bool, reused: bool) -> None:
        shared = ["neighbour search"] * timing.shared_neighbours + ["identical fit"] * reused
        seconds = (timing.fit_seconds, timing.score_seconds)
        self.times[fit] = (*seconds, from_store, ", ".join(shared), timing.peak_memory_bytes)

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The results and the timings."""
        names = pd.DataFrame([_name(case, setting) for case, setting in self.fits])
        names = names.sort_values(list(names.columns)).rename_axis("fit").reset_index()
        cuts = sorted(range(len(self.cuts)), key=lambda at: by_size(self.cuts[at]))
        fit, cut = np.repeat(names["fit"].to_numpy(), len(cuts)), np.tile(cuts, len(names))
        cases = [self.fits[at][0] for at in fit]

        frame = names.loc[names.index.repeat(len(cuts))].reset_index(drop=True)
        values = pd.DataFrame(self.values[fit, cut], columns=self.columns)
        frame = frame.assign(
            contamination=np.array(self.cuts)[cut],
            threshold=values.pop("threshold"),
            status=self.statuses[fit, cut],
            message=self.messages[fit, cut],
            n_train=[len(case.train_labels) for case in cases],
            n_test=[len(case.test_labels) for case in cases],
        ).join(values.astype(dict.fromkeys(COUNTS, "Int64")))
        frame["train_overlap"] = [case.train_overlap for case in cases]

        times = pd.DataFrame(self.times.values(), index=self.times.keys(), columns=_TIMING_COLUMNS)
        if times["peak_memory_bytes"].isna().all():
            del times["peak_memory_bytes"]
        return frame, names.join(times, on="fit", how="inner").reset_index(drop=True)


def _name(case: Case, setting: GridPoint) -> dict[str, Any]:
    return {
        "dataset": case.dataset,
        "detector": setting.name,
        "params": setting.params_json,
        "protocol": case.condition.protocol.name,
        **case.condition.columns,
        "seed": case.seed,
        "fold": case.fold,
        "outlier_rate": str(case.outlier_rate),
    }
