"""A dataset's cases: the rows that every detector meets under one scenario, seed and fold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import product
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.arrays import Flags, Floats, Indices
from runner.config.targets import user_code_errors
from runner.data import sampling
from runner.data.dataset import Dataset
from runner.data.profile import dataset_checksum
from runner.data.staging import DerivedMatrices, StagedRows, checksum, stage
from runner.errors import UserError
from runner.protocols import NoSplit, Protocol, Split
from runner.protocols.drawn import SCORES_ALL
from runner.protocols.protocol import shuffled
from runner.randomness import stream_for
from runner.results.model import ROWS_CHECKSUM_LENGTH
from runner.run.design import Design
from runner.studies import Condition, Finding, Study

_FEWEST_SAMPLED_OUTLIERS = 10
_NAMES_OF_SPLIT_COLUMNS = {"split", "set", "subset", "partition"}


def _no_labels() -> Flags:
    return np.zeros(0, dtype=np.bool_)


def _no_rows() -> Indices:
    return np.zeros(0, dtype=np.intp)


@dataclass(frozen=True, eq=False, slots=True)
class Case:
    columns: dict[str, Any]  # those that name it in results.csv
    skipped: str | None = None  # why no detector is fitted
    rows: StagedRows | None = None
    # The checksums of its row numbers, of a study's data and of revealed labels, concatenated.
    checksum: str = ""
    has_test_part: bool = False
    is_timed: bool = False
    train_labels: Flags = field(default_factory=_no_labels)
    test_labels: Flags = field(default_factory=_no_labels)
    test_rows: Indices = field(default_factory=_no_rows)  # their places in the file
    files: NDArray[np.object_] | None = None  # of images, for every row of the dataset
    # The test rows that are set aside for choices, and that no metric counts.
    is_validation: Flags | None = None
    train_overlap: float = np.nan  # the share of scored rows that also occur in training
    revealed: int | None = None  # training outliers whose label is given

    @property
    def counted(self) -> Flags | slice:
        """The index of the test rows that metrics count."""
        return slice(None) if self.is_validation is None else ~self.is_validation

    @property
    def has_labels_to_choose_by(self) -> bool:
        """Whether labels can guide a choice without reading those of the counted rows."""
        is_set_aside = self.is_validation is not None
        labels = self.test_labels[self.is_validation] if is_set_aside else self.train_labels
        return self.has_test_part and 0 < int(labels.sum()) < len(labels)

    @property
    def outlier_share(self) -> float:
        """The share of outliers among the training and the scored rows."""
        parts = [self.train_labels, self.test_labels] if self.has_test_part else [self.test_labels]
        return float(np.concatenate(parts).mean()) if len(self.test_labels) else np.nan


def _derived_by(study: Study, condition: Condition, dataset: Dataset, seed: int) -> Dataset:
    with user_code_errors(f"The study failed on '{dataset.name}'", but=NoSplit):
        return study.dataset(condition, dataset, seed)


def _remade(study: Study, condition: Condition, reload: Callable[[], Dataset], seed: int) -> Floats:
    return _derived_by(study, condition, reload(), seed).X


class CaseMaker:
    """Resamples and splits one dataset, and stages it for the workers.

    `file_rows` is each row's place in its file, where that is not its place in the dataset.
    Without `derived`, every matrix that a study makes is staged at once.
    """

    def __init__(
        self,
        dataset: Dataset,
        design: Design,
        scratch: Path,
        file_rows: Indices | None = None,
        derived: DerivedMatrices | None = None,
    ) -> None:
        design.check_labels(dataset)
        self.dataset, self.design, self.scratch = dataset, design, scratch
        self.experiment = design.experiment
        self._derived = derived
        self._remake: Callable[[], Floats] | None = None  # where a study made the dataset
        self.identities = sampling.row_identities(dataset.X)
        self.rows: Indices = np.arange(len(dataset.y))
        self.file_rows = self.rows if file_rows is None else file_rows
        if self.experiment.duplicates == "drop":
            self.rows = sampling.first_occurrences(self.identities)

    def notes(self) -> Iterator[str]:
        dataset, protocol, most = self.dataset, self.design.protocol, self.experiment.max_rows
        if dropped := len(dataset.y) - len(self.rows):
            yield f"{dropped:,} repeated rows dropped"
        if most and len(self.rows) > most:
            yield f"stratified sample of {most:,} rows, drawn for each seed"
            outliers = int(dataset.y[self._sample(protocol, 0)].sum())
            if outliers > ceil(most * dataset.y[self.rows].mean()):
                yield f"the sample keeps {outliers} outliers, above their share, to score some"
        if not protocol.keeps_files_split:
            if dataset.is_test is not None:
                yield "its own train and test parts are split anew; protocol=given keeps them"
            for name in dataset.feature_names:
                if name.casefold() in _NAMES_OF_SPLIT_COLUMNS:
                    yield (
                        f"'{name}' is a feature; if it is the file's own split, "
                        f"protocol=given protocol.column={name} keeps that"
                    )

    def cases(self) -> Iterator[Case]:
        for seed, (condition, protocol) in product(self.experiment.seeds, self.design.conditions()):
            maker = None
            for rate in self.experiment.outlier_rate:
                columns = self._columns(condition, protocol, seed, rate)
                try:
                    maker = maker or self._for_condition(condition, seed)
                    splits = maker._splits(condition, protocol, rate, seed)
                except NoSplit as reason:
                    yield from self._by_share_labelled(Case(columns, str(reason)), None)
                    continue
                for fold, split in enumerate(splits):
                    case = maker._with_split(Case(columns | {"fold": fold}), split, protocol)
                    yield from self._by_share_labelled(case, split)

    def final_case(self) -> Case:
        """Make the case of a fit for use, which trains on every row that the protocol could."""
        protocol, seed = self.design.protocol, self.experiment.seeds[0]
        rows = self._sample(protocol, seed)
        split = Split(shuffled(protocol.trainable(self.dataset, rows), 0), None)
        case = Case(self._columns(None, protocol, seed, "native"))
        case = self._staged(replace(case, train_labels=self.dataset.y[split.train]), split)
        return next(self._by_share_labelled(case, split))

    def _columns(
        self, condition: Condition | None, protocol: Protocol, seed: int, rate: float | str
    ) -> dict[str, Any]:
        columns: dict[str, Any] = {"dataset": self.dataset.name, "protocol": protocol.card.name}
        if self.design.study and condition:
            columns |= self.design.study.outline().columns_of(condition)
        return columns | {"seed": seed, "fold": 0, "outlier_rate": str(rate)}

    def _for_condition(self, condition: Condition | None, seed: int) -> "CaseMaker":
        """Return the maker for the dataset that a study derives from this one."""
        study = self.design.study
        if study is None or condition is None:
            return self
        derived = _derived_by(study, condition, self._distinct, seed)
        if derived is self._distinct:
            return self
        file_rows = None if study.draws_new_rows else self.file_rows[self.rows]
        maker = CaseMaker(derived, self.design, self.scratch, file_rows, self._derived)
        maker._remake = partial(_remade, study, condition, self._reload_distinct, seed)
        return maker

    @cached_property
    def _reload_distinct(self) -> Callable[[], Dataset]:
        """A function that reloads `_distinct` from disk, so that no dataset stays in memory."""
        X = self._distinct.X
        file, rest = self.scratch / stage(X, self.scratch), replace(self._distinct, X=X[:0].copy())
        return lambda: replace(rest, X=np.load(file))

    @cached_property
    def _distinct(self) -> Dataset:
        """The dataset without its dropped duplicates, which a study's noise would disguise."""
        dataset, rows = self.dataset, self.rows
        return replace(
            dataset,
            X=dataset.X[rows],
            y=dataset.y[rows],
            is_test=None if dataset.is_test is None else dataset.is_test[rows],
            set_aside={name: values[rows] for name, values in dataset.set_aside.items()},
            is_kept=None,
        )

    def _sample(self, protocol: Protocol, seed: int) -> Indices:
        if not (size := self.experiment.max_rows):
            return self.rows
        fewest = max(_FEWEST_SAMPLED_OUTLIERS, protocol.outliers_needed)
        fixed = protocol.fixed_training(self.dataset)
        return sampling.sample_with_outliers(self.rows, self.dataset.y, fixed, size, fewest, seed)

    def _splits(
        self, condition: Condition | None, protocol: Protocol, rate: float | str, seed: int
    ) -> list[Split]:
        y, rows = self.dataset.y, self._sample(protocol, seed)
        if isinstance(rate, float):
            kept = protocol.fixed_training(self.dataset)[rows]
            resampled = sampling.at_outlier_rate(rows[~kept], y, rate, seed)
            rows = np.concatenate([rows[kept], resampled])
        outliers = int(y[rows].sum())
        if min(outliers, len(rows) - outliers) < 2:
            raise NoSplit(f"too few rows of one class: {outliers} of {len(rows)} are outliers")
        try:
            splits = protocol.splits(self.dataset, rows, seed)
        except UserError:
            raise
        except ValueError as error:
            raise NoSplit(f"too few rows to split: {error}") from None
        if self.design.study and condition:
            return [self.design.study.split(condition, each, self.dataset, seed) for each in splits]
        return splits

    def _with_split(self, case: Case, split: Split, protocol: Protocol) -> Case:
        dataset, study = self.dataset, self.design.study
        case = replace(
            case,
            has_test_part=split.test is not None,
            is_timed=study is not None and study.finding is Finding.COST,
            train_labels=dataset.y[split.train],
            test_labels=dataset.y[split.scored],
            test_rows=self.file_rows[split.scored],
            is_validation=self._validation_rows(split, protocol, case.columns["seed"]),
        )
        counted = split.scored[case.counted]
        outliers, needed = int(dataset.y[counted].sum()), protocol.card.min_outliers
        if outliers < needed:
            reason = f"fewer than {needed} outliers to score ({outliers})"
            if case.is_validation is not None:
                reason += " beside the validation rows, which keep any groups whole"
            return replace(case, skipped=reason + self._way_to_score_all(split, protocol))
        if split.test is not None and len(split.train) > 1:
            in_training = np.zeros(len(dataset.y), dtype=np.bool_)
            in_training[self.identities[split.train]] = True
            case = replace(case, train_overlap=in_training[self.identities[counted]].mean())
        return self._staged(case, split)

    def _staged(self, case: Case, split: Split) -> Case:
        if len(split.train) < 2:
            return replace(case, skipped="fewer than 2 rows to train on")
        rows = StagedRows(
            self._matrix,
            stage(split.train, self.scratch),
            None if split.test is None else stage(split.test, self.scratch),
            self.dataset.categorical,
            self.experiment.scaler,
            len(split.train),
            len(split.scored),
            self.dataset.X.shape[1],
        )
        parts = (split.train.astype("<i8"), split.scored[case.counted].astype("<i8"))
        of_rows = checksum(*parts)[:ROWS_CHECKSUM_LENGTH]
        return replace(case, rows=rows, checksum=of_rows + self._study_checksum)

    def _way_to_score_all(self, split: Split, protocol: Protocol) -> str:
        """Name a protocol that spends no outlier on training, where the run is free to take it."""
        is_bound = protocol.follows_the_file or protocol.card.column or self.experiment.labelled
        return "" if is_bound or not self.dataset.y[split.train].any() else f"; {SCORES_ALL}"

    @cached_property
    def _study_checksum(self) -> str:
        if self.design.study is None:
            return ""
        with np.errstate(over="ignore"):  # in single precision, which machines agree on
            rounded = replace(self.dataset, X=self.dataset.X.astype("<f4"))
        return dataset_checksum(rounded)[:16]

    @cached_property
    def _matrix(self) -> str:
        if self._derived and self._remake:
            return self._derived.add(self.dataset.X, self._remake)
        return stage(self.dataset.X, self.scratch)

    def _validation_rows(self, split: Split, protocol: Protocol, seed: int) -> Flags | None:
        """Set test rows aside, where the training rows lack outliers or reveal their labels."""
        experiment, y = self.experiment, self.dataset.y
        validates = experiment.tuning_mode.needs_validation_rows
        lacks_outliers = not (protocol.trains_on_outliers and y[split.train].any())
        labels_are_spent = bool(experiment.labelled) and (validates or bool(experiment.costs))
        if split.test is None or not (labels_are_spent or (validates and lacks_outliers)):
            return None
        if experiment.validation_size == 1:
            raise UserError("validation_size=1 would set every scored row aside. Give a share.")
        chosen = protocol.validation_rows(self.dataset, split, experiment.validation_size, seed)
        return np.isin(split.test, chosen)

    def _by_share_labelled(self, case: Case, split: Split | None) -> Iterator[Case]:
        """Yield the case for each share of `labelled`. A larger share only adds labels."""
        if not self.experiment.labelled:
            yield case
        for share in self.experiment.labelled:
            level = replace(case, columns=case.columns | {"labelled": str(share)})
            if split is None or case.rows is None:
                yield level
            elif not case.train_labels.any():
                yield replace(level, rows=None, skipped="no training outlier to reveal")
            else:
                order = split.revealed_first
                if order is None:
                    stream = stream_for("labelled", case.columns["seed"])
                    order = stream.permutation(np.flatnonzero(case.train_labels))
                revealed = np.zeros(len(case.train_labels), dtype=np.int64)
                revealed[order[: self.design.protocol.count_revealed(share, len(order))]] = 1
                rows = replace(case.rows, revealed=stage(revealed, self.scratch))
                whole = case.checksum + checksum(revealed)[:16]
                yield replace(level, rows=rows, checksum=whole, revealed=int(revealed.sum()))
