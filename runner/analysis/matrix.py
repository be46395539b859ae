"""One metric in one scenario: datasets by detectors, averaged over seeds and folds."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from runner.analysis.failures import MissingFits
from runner.arrays import Flags, Floats, Indices
from runner.data.profile import DatasetProfile

Values = TypeVar("Values", Floats, float)

# Means that differ only through the order of a sum are ties.
DIGITS = 12
_ARRAYS = ("runs", "fits", "overflags")  # by dataset, and then by detector


@dataclass(frozen=True, eq=False)
class MetricMatrix:
    """A metric's values, with a stand-in for each failed or declined fit."""

    datasets: list[str]
    detectors: list[str]
    sources: Mapping[str, int]  # by dataset, from `source_numbers`
    runs: Floats  # (datasets, detectors, seeds and folds); NaN where the metric is undefined
    fits: Indices  # (datasets, detectors): how many, with or without a result
    missing_fits: MissingFits
    chance: Floats  # by dataset: what guessing scores; NaN where the metric has no such level
    overflags: Flags  # where false alarms are far above the share that was asked for
    lower_is_better: bool = False

    @cached_property
    def mean(self) -> Floats:
        return mean_of_known(self.runs, axis=2)

    @cached_property
    def std(self) -> Floats:
        return std_of_known(self.runs, axis=2)

    @cached_property
    def failed(self) -> Indices:
        """The number of fits in each cell that raised, hung or crashed."""
        return self._missing_by_cell(declined=False)

    @cached_property
    def skipped(self) -> Indices:
        """The number of fits in each cell that the detector declined while others ran."""
        return self._missing_by_cell(declined=True)

    def _missing_by_cell(self, *, declined: bool) -> Indices:
        counts = np.zeros_like(self.fits)
        for fit in self.missing_fits:
            if fit.is_declined == declined:
                counts[self.datasets.index(fit.dataset), self.detectors.index(fit.detector)] += 1
        return counts

    @cached_property
    def missing(self) -> Indices:
        return self.failed + self.skipped

    @cached_property
    def undefined(self) -> Flags:
        undefined: Flags = np.isnan(self.mean)
        return undefined

    @cached_property
    def _entrants(self) -> Flags:
        """The detectors that have the metric at all."""
        return np.asarray(~self.undefined.all(axis=0))

    @cached_property
    def _shared(self) -> Flags:
        """The datasets on which all entrants have the metric, so that their means compare."""
        return np.asarray(~self.undefined[:, self._entrants].any(axis=1) & self._entrants.any())

    @cached_property
    def overall(self) -> Floats:
        """Each detector's mean over datasets."""
        return mean_of_known(self.mean[self._shared], axis=0)

    @cached_property
    def overall_std(self) -> Floats:
        """How much `overall` varies between seeds and folds."""
        # Centred first, so that a seed that one dataset lacks adds no spread.
        centred = (self.runs - self.mean[..., None])[self._shared]
        return std_of_known(mean_of_known(centred, axis=0), axis=1)

    @property
    def overall_chance(self) -> float:
        return float(mean_of_known(self.chance, axis=0))

    @property
    def quartiles(self) -> Floats:
        """Each detector's minimum, three quartiles and maximum over datasets."""
        return np.asarray(pd.DataFrame(self.mean).quantile(np.linspace(0, 1, 5)).T)

    @property
    def merits(self) -> pd.Series:
        """Each detector's mean over datasets, negated where lower is better."""
        return pd.Series(self.merit(self.overall), self.detectors)

    @property
    def best_first(self) -> list[str]:
        """The detectors that have the metric, in order of their means over datasets."""
        order = np.argsort(-self.merit(self.overall), kind="stable")
        return [self.detectors[at] for at in order if self._entrants[at]]

    def best_rival(self, detector: str | None) -> str | None:
        """Return the other detector with the best mean, if both have the metric on some dataset."""
        ranked = self.best_first if self._shared.any() else []
        return next((name for name in ranked if name != detector and detector in ranked), None)

    @property
    def compared_datasets(self) -> list[str]:
        """The datasets that `overall`, ranks and tests are over."""
        return list(compress(self.datasets, self._shared))

    def merit(self, values: Values) -> Values:
        """Negate values of this metric where lower is better, so that higher always is."""
        return -values if self.lower_is_better else values

    def on(self, datasets: Collection[str]) -> Self:
        kept = [at for at, name in enumerate(self.datasets) if name in datasets]
        return replace(
            self,
            datasets=[self.datasets[at] for at in kept],
            missing_fits=self.missing_fits.on(datasets),
            chance=self.chance[kept],
            **{name: getattr(self, name)[kept] for name in _ARRAYS},
        )

    def of(self, detectors: Collection[str]) -> Self:
        kept = [at for at, name in enumerate(self.detectors) if name in detectors]
        return replace(
            self,
            detectors=[self.detectors[at] for at in kept],
            missing_fits=self.missing_fits.of(detectors),
            **{name: getattr(self, name)[:, kept] for name in _ARRAYS},
        )

    def contest(self) -> tuple[list[str], Floats, Indices]:
        """Return the detectors that can be ranked, their merit on each dataset, and its source.

        A higher merit is better, and sources are numbered from 0 without gaps. Datasets are sorted
        by name, so that what is drawn at random ignores the user's order.
        """
        rows = sorted(np.flatnonzero(self._shared), key=lambda at: self.datasets[at])
        sources, _ = pd.factorize(np.array([self.sources[self.datasets[at]] for at in rows]))
        detectors = list(compress(self.detectors, self._entrants))
        return detectors, self.merit(self.mean)[rows][:, self._entrants], sources


def missing_from(matrices: Iterable[MetricMatrix]) -> MissingFits:
    return MissingFits(fit for matrix in matrices for fit in matrix.missing_fits)


def source_numbers(profiles: Mapping[str, DatasetProfile]) -> dict[str, int]:
    """Give datasets of one source the same number, and a dataset without a source its own."""
    firsts: dict[str | int, int] = {}
    return {
        name: firsts.setdefault(profile.source or at, at)
        for at, (name, profile) in enumerate(profiles.items())
    }


def mean_of_known(values: Floats, axis: int) -> Floats:
    """Average like `np.nanmean`, without its warning where every value is NaN."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis))


def std_of_known(values: Floats, axis: int) -> Floats:
    """Return the sample standard deviation, or NaN for fewer than two values."""
    count = (~np.isnan(values)).sum(axis=axis)
    squares = (values - np.expand_dims(mean_of_known(values, axis), axis)) ** 2
    variance = np.nansum(squares, axis=axis) / np.maximum(count - 1, 1)
    return np.where(count > 1, np.sqrt(variance), np.nan)
