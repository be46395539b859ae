"""A run's scenarios, and the rows of each. Numbers are never pooled across scenarios."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, prod
from typing import Self

import numpy as np
import pandas as pd

from runner.analysis.failures import MissingFits
from runner.analysis.matrix import MetricMatrix, mean_of_known, source_numbers
from runner.anonymity import anonymous
from runner.arrays import Flags, Floats
from runner.config.axes import AXES
from runner.metrics.thresholds import threshold_rules
from runner.results.model import Results, numbers_first
from runner.status import Status


@dataclass(frozen=True)
class Scenario:
    protocol: str
    levels: tuple[tuple[str, str], ...]  # the outlier rate, the share labelled, a study's columns
    contamination: str

    @property
    def columns(self) -> dict[str, str]:
        return {**dict(self.levels), "contamination": self.contamination}

    def at(self, contamination: str) -> Self:
        """Return the scenario of the same fits at another threshold."""
        return replace(self, contamination=contamination)


def split_by_scenario(results: Results, frame: pd.DataFrame) -> dict[Scenario, pd.DataFrame]:
    """Group the rows by scenario, in order of preference for the headline."""
    varied, groups = results.varied_columns, {}
    keys = ["protocol", "contamination", *varied]
    for (protocol, contamination, *values), rows in frame.groupby(keys, dropna=False):
        levels = tuple(zip(varied, map(as_text, values), strict=True))
        groups[Scenario(protocol, levels, contamination)] = rows

    preferred: dict[str, Sequence[object]] = {
        column: [*filter(None, [axis.usual]), *results.settings.value_of(column)]
        for column, axis in AXES.items()
    }
    if label := results.headline_threshold:
        preferred["contamination"] = [label, *preferred["contamination"]]
    if study := results.study:
        conditions = [study.columns_of(condition) for condition in study.conditions]
        preferred[study.columns[0]] = [columns[study.columns[0]] for columns in conditions]

    def place(scenario: Scenario) -> list[tuple[float, tuple[float, str]]]:
        places = []
        for column, text in scenario.columns.items():
            listed = [numbers_first(as_text(value)) for value in preferred.get(column, [])]
            if study and study.series_column and column == study.level_column:
                series = scenario.columns[study.series_column]
                listed = [numbers_first(as_text(level)) for level in study.levels(series)]
            value = numbers_first(text)
            places.append((listed.index(value) if value in listed else inf, value))
        return places

    return {scenario: groups[scenario] for scenario in sorted(groups, key=place)}


def as_text(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.12g}" if isinstance(value, float) else anonymous(str(value))


class ScenarioRows:
    """One scenario's rows of `with_stand_ins`, arranged as datasets by detectors by runs.

    A run that every detector skipped counts against nobody: it goes to `left_out`. `detectors` are
    those of the results, unless the rows name something else in that column, such as grid points.
    """

    def __init__(
        self, rows: pd.DataFrame, results: Results, detectors: Sequence[str] | None = None
    ) -> None:
        self._results, self._sources = results, source_numbers(results.datasets)
        unused = rows["counts_for_nobody"]
        self.left_out = rows[unused]
        self.rows = rows = rows[~unused] if unused.any() else rows

        present = set(rows["dataset"].unique())
        self.datasets = [name for name in results.datasets if name in present]
        self.detectors = list(results.detectors if detectors is None else detectors)
        run = rows.groupby(["seed", "fold"], dropna=False).ngroup().to_numpy(dtype=np.intp)
        self._shape = (len(self.datasets), len(self.detectors), int(run.max(initial=0)) + 1)
        dataset = pd.Index(self.datasets).get_indexer(rows["dataset"])
        detector = pd.Index(self.detectors).get_indexer(rows["detector"])
        self._places = np.ravel_multi_index((dataset, detector, run), self._shape)

        self._ok = (rows["status"] == Status.OK).to_numpy()
        self._missing_fits = MissingFits.from_rows(rows[~self._ok])
        self._fits = self._total(np.ones_like(self._ok)).sum(axis=2).astype(np.intp)
        self._matrices: dict[str, MetricMatrix] = {}

    def matrix(self, column: str) -> MetricMatrix:
        """Return the matrix of a metric, or of one of the four confusion counts."""
        if column not in self._matrices:
            card = self._results.metrics.get(column)
            uses_threshold = card is not None and card.uses_threshold
            self._matrices[column] = MetricMatrix(
                self.datasets,
                self.detectors,
                self._sources,
                self._per_run(self.rows[column]) if card is None else self._shared_runs(column),
                self._fits,
                self._missing_fits,
                self._chance(card.chance if card else None),
                self._overflags if uses_threshold else np.zeros_like(self._overflags),
                lower_is_better=card is not None and card.higher_is_better is False,
            )
        return self._matrices[column]

    def _shared_runs(self, metric: str) -> Floats:
        """Leave a run out for all detectors where one of them lacks the metric in it."""
        runs = self._per_run(self.rows[metric])
        has_some = ~np.isnan(runs).all(axis=2, keepdims=True)
        return np.where((np.isnan(runs) & has_some).any(axis=1, keepdims=True), np.nan, runs)

    def _chance(self, level: float | str | None) -> Floats:
        """Return what guessing scores on each dataset. A text `level` names a column."""
        if not isinstance(level, str):
            return np.full(len(self.datasets), level, dtype=float)
        column = self._outlier_share if level == "outlier_share" else self.rows[level]
        return mean_of_known(mean_of_known(self._per_run(column), axis=1), axis=1)

    @property
    def _outlier_share(self) -> pd.Series:
        return self.rows["n_outliers"] / self.rows["n_test"]

    @cached_property
    def _overflags(self) -> Flags:
        """The cells whose false-positive rate passes twice the share asked for by over 0.1."""
        rules = threshold_rules(self._results.experiment)
        shares = zip(self.rows["contamination"], self._outlier_share, strict=True)
        asked = np.array([rules[label].asked_share(share) for label, share in shares], dtype=float)
        excess = (self.rows["fpr"] - 2 * asked).where(self._ok)
        return mean_of_known(self._per_run(excess), axis=2) > 0.1

    def _per_run(self, column: pd.Series) -> Floats:
        """Average each run's rows, of which a grid has several."""
        values = column.to_numpy(dtype=float, na_value=np.nan)
        known = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            return self._total(np.where(known, values, 0)) / self._total(known)

    def _total(self, weights: Floats | Flags) -> Floats:
        totals = np.bincount(self._places, weights, minlength=prod(self._shape))
        return np.asarray(totals, dtype=float).reshape(self._shape)
