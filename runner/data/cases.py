"""A dataset's cases: the rows that every detector meets under one setting, seed and fold."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np

from runner.arrays import Flags, Indices
from runner.config.settings import Settings
from runner.data import synthesis
from runner.data.corruption import with_duplicated_outliers, with_polluted_training
from runner.data.dataset import Dataset
from runner.data.sampling import (
    at_outlier_rate,
    first_occurrences,
    row_identities,
    stratified_sample,
)
from runner.data.splits import NoSplit, Split, split_rows
from runner.data.staging import StagedRows, stage
from runner.errors import UserError
from runner.plan import Condition, conditions


def _no_labels() -> Flags:
    return np.zeros(0, dtype=np.bool_)


@dataclass(frozen=True, eq=False, slots=True)
class Case:
    dataset: str
    condition: Condition
    outlier_rate: float | str
    seed: int
    fold: int = 0
    skipped: str | None = None  # why no detector is fitted
    rows: StagedRows | None = None
    features: int = 0
    train_labels: Flags = field(default_factory=_no_labels)
    test_labels: Flags = field(default_factory=_no_labels)
    train_overlap: float = np.nan  # the share of scored rows that also occur in training

    @property
    def has_split(self) -> bool:
        return self.rows is not None and self.rows.test is not None

    @property
    def has_labelled_training(self) -> bool:
        """Whether labels can guide a choice without reading those of the scored rows."""
        return self.has_split and 0 < int(self.train_labels.sum()) < len(self.train_labels)

    @property
    def true_share(self) -> float:
        """Of outliers among all the case's rows."""
        parts = [self.train_labels, self.test_labels] if self.has_split else [self.test_labels]
        return float(np.concatenate(parts).mean())


class CaseMaker:
    """Resamples and splits one dataset, and stages it for the workers."""

    def __init__(self, dataset: Dataset, settings: Settings, scratch: Path) -> None:
        if settings.protocol.split == "given" and dataset.is_test is None:
            raise UserError(
                f"protocol=given needs a file with its own train and test parts, and "
                f"'{dataset.name}' has none. Use protocol=holdout."
            )
        self.dataset, self.settings, self.scratch = dataset, settings, scratch
        self.identities = row_identities(dataset.X)
        self.rows: Indices = np.arange(len(dataset.y))
        if settings.duplicates == "drop":
            self.rows = first_occurrences(self.identities)

    def notes(self) -> Iterator[str]:
        if dropped := len(self.dataset.y) - len(self.rows):
            yield f"{dropped:,} repeated rows dropped"
        if self.settings.max_rows and len(self.rows) > self.settings.max_rows:
            yield f"stratified sample of {self.settings.max_rows:,} rows, drawn for each seed"

    def cases(self) -> Iterator[Case]:
        for seed, condition in product(self.settings.seeds, conditions(self.settings)):
            rates = self.settings.outlier_rate
            blanks = [Case(self.dataset.name, condition, rate, seed) for rate in rates]
            try:
                maker = self._for_condition(condition, seed)
            except synthesis.Unsuitable as reason:
                yield from (replace(blank, skipped=str(reason)) for blank in blanks)
                continue
            for blank in blanks:
                try:
                    splits = maker._splits(blank)
                except NoSplit as reason:
                    yield replace(blank, skipped=str(reason))
                    continue
                for fold, split in enumerate(splits):
                    yield maker.filled(replace(blank, fold=fold), split)

    def filled(self, case: Case, split: Split) -> Case:
        y = self.dataset.y
        case = replace(case, train_labels=y[split.train], test_labels=y[split.scored])
        outliers, needed = int(case.test_labels.sum()), case.condition.protocol.min_outliers
        if outliers < needed:
            return replace(case, skipped=f"fewer than {needed} outliers to score ({outliers})")
        if len(split.train) < 2:
            return replace(case, skipped="fewer than 2 rows to train on")
        if split.test is not None:
            in_training = np.zeros(len(y), dtype=np.bool_)
            in_training[self.identities[split.train]] = True
            case = replace(case, train_overlap=in_training[self.identities[split.test]].mean())
        rows = StagedRows(
            self._matrix,
            stage(split.train, self.scratch),
            None if split.test is None else stage(split.test, self.scratch),
            self.dataset.categorical,
            self.settings.scaler,
            len(split.train),
            len(split.scored),
            self.dataset.X.shape[1],
        )
        return replace(case, rows=rows, features=self.dataset.X.shape[1])

    @cached_property
    def _matrix(self) -> str:
        return stage(self.dataset.X, self.scratch)

    def _for_condition(self, condition: Condition, seed: int) -> "CaseMaker":
        """The maker of the dataset that a study derives from this one."""
        share, columns = condition.level_of("irrelevant_features"), condition.columns
        if not (share or "anomaly_type" in columns or "scaling_axis" in columns):
            return self
        dataset = self._distinct
        if share:
            dataset = synthesis.with_irrelevant_features(dataset, share, seed)
        elif "anomaly_type" in columns:
            dataset = synthesis.with_anomaly_type(dataset, columns["anomaly_type"], seed)
        else:
            scaling = self.settings.scaling
            shape = {"rows": scaling.base_rows, "features": scaling.base_features}
            shape[columns["scaling_axis"]] = columns["scaling_size"]
            dataset = synthesis.resized(dataset, shape["rows"], shape["features"], seed)
        return CaseMaker(dataset, self.settings, self.scratch)

    @cached_property
    def _distinct(self) -> Dataset:
        """The dataset less any dropped repeats, which added noise would disguise."""
        dataset, rows = self.dataset, self.rows
        is_test = None if dataset.is_test is None else dataset.is_test[rows]
        return replace(dataset, X=dataset.X[rows], y=dataset.y[rows], is_test=is_test)

    def _splits(self, case: Case) -> list[Split]:
        y, seed, protocol = self.dataset.y, case.seed, case.condition.protocol
        is_given_training = np.zeros_like(y)
        if protocol.split == "given" and self.dataset.is_test is not None:
            is_given_training = ~self.dataset.is_test

        rows = self.rows
        if self.settings.max_rows:
            rows = stratified_sample(rows, y + 2 * is_given_training, self.settings.max_rows, seed)
        if isinstance(case.outlier_rate, float):
            kept = is_given_training[rows]
            resampled = at_outlier_rate(rows[~kept], y, case.outlier_rate, seed)
            rows = np.concatenate([rows[kept], resampled])

        splits = split_rows(self.dataset, rows, protocol, seed)
        if (times := case.condition.level_of("duplicated_outliers")) is not None:
            return [with_duplicated_outliers(split, y, int(times), seed) for split in splits]
        if (share := case.condition.level_of("polluted_training")) is not None:
            return [with_polluted_training(split, y, share, seed) for split in splits]
        return splits
