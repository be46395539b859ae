"""The base class of protocols, and the split that they return."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import ceil
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from runner.arrays import Flags, Indices
from runner.config.experiment import ProtocolCard
from runner.data.dataset import Dataset
from runner.data.sampling import share_of_each_class
from runner.errors import UserError


@dataclass(frozen=True, eq=False)
class Split:
    train: Indices
    test: Indices | None  # None where the training rows are ranked by their training scores
    # Positions in `train` of its outliers, in the order that `labelled` reveals. None: at random.
    revealed_first: Indices | None = None

    @property
    def scored(self) -> Indices:
        return self.train if self.test is None else self.test


class NoSplit(Exception):
    """Skips a dataset that does not suit the run. The message is the reason that users see."""


class Protocol(ABC):
    has_test_part: ClassVar[bool] = True
    trains_on_outliers: ClassVar[bool] = True
    takes_column: ClassVar[bool] = False
    keeps_files_split: ClassVar[bool] = False
    follows_the_file: ClassVar[bool] = False  # so it cannot split rows that a study has drawn
    splits_by_time = False  # every training row comes before every scored row

    def __init__(self, card: ProtocolCard) -> None:
        if card.column is not None and not self.takes_column:
            raise UserError(
                f"protocol={card.name} splits by no column. "
                f"For protocol.column={card.column}, use protocol=group, time or given."
            )
        self.card = card

    @abstractmethod
    def splits(self, dataset: Dataset, rows: Indices, seed: int) -> list[Split]:
        """Split `rows` into training and test rows, once for each fold."""

    def fixed_training(self, dataset: Dataset) -> Flags:
        """Flag the rows that train under every seed, and that `outlier_rate` leaves alone."""
        return np.zeros_like(dataset.y)

    def trainable(self, dataset: Dataset, rows: Indices) -> Indices:
        """Select the `rows` that some split could train on."""
        if self.keeps_files_split:
            rows = rows[self.fixed_training(dataset)[rows]]
        return rows if self.trains_on_outliers else rows[~dataset.y[rows]]

    def validation_rows(self, dataset: Dataset, split: Split, share: float, seed: int) -> Indices:
        """Choose a share of the scored rows as the split chose: by time, by group or by class."""
        rows = np.unique(split.scored)  # so that no copy of a validation row is counted
        if self.splits_by_time:  # rows of one moment stay together
            times = self.times_of(dataset)[rows]
            first_later = np.sort(times)[min(ceil(share * len(rows)), len(rows) - 1)]
            return rows[np.flatnonzero(times < first_later)]
        if (groups := self.column_of(dataset)) is None or self.keeps_files_split:
            return share_of_each_class(rows, dataset.y, share, seed)
        codes = pd.factorize(groups[rows], sort=True)[0]
        has_outlier = np.bincount(codes, weights=dataset.y[rows]) > 0
        chosen = share_of_each_class(np.arange(len(has_outlier)), has_outlier, share, seed)
        return rows[np.isin(codes, chosen)]

    @property
    def outliers_needed(self) -> int:
        """The number of outliers that a sample needs for each split to have enough to score."""
        return ceil(self.card.min_outliers / self.card.test_size)

    def count_revealed(self, share: float, outliers: int) -> int:
        """Count the outliers to reveal, rounding up. 0.1 of 70 is 7, despite floating point."""
        return ceil(round(share * outliers, 9))

    def times_of(self, dataset: Dataset) -> NDArray[Any]:
        """Return the rows' times: the card's column, or else their positions in the file."""
        column = self.column_of(dataset)
        return np.arange(len(dataset.y)) if column is None else column

    def column_of(self, dataset: Dataset) -> NDArray[Any] | None:
        """Return the values of the column that decides the split, if the card names one."""
        if self.card.column is None:
            return None
        values = dataset.set_aside[self.card.column]
        if (gaps := np.flatnonzero((values == "") | (values != values))).size:
            row = dataset.places[gaps[0]]
            raise UserError(
                f"'{dataset.name}': the column '{self.card.column}' decides the split, but is "
                f"empty in {gaps.size:,} of its rows, first in data row {row + 1}."
            )
        return values


def shuffled(rows: Indices, seed: int) -> Indices:
    """Shuffle rows, because files are often sorted by class and order must not leak labels."""
    return np.random.default_rng(seed).permutation(rows)
