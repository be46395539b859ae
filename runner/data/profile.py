"""The summary of a dataset that results and reports keep."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from runner.arrays import Floats
from runner.config.cards import DatasetCard
from runner.data.dataset import Dataset
from runner.data.sampling import first_of_each_class
from runner.data.staging import checksum
from runner.wording import counted, span, valid_text


@dataclass(frozen=True)
class DatasetProfile:
    name: str
    rows: int
    features: int
    outliers: int
    checksum: str
    label: str
    notes: tuple[str, ...]  # what was dropped, filled, encoded or sampled
    separating_features: tuple[str, ...]  # each alone separates the classes perfectly
    collection: str | None = None
    source: str | None = None
    citation: str | None = None
    recipe: str | None = None
    file: Path | None = None  # of the user's own data; only the manifest records it
    unlabelled: int | None = None  # training rows that came without labels
    pools_rare_categories: bool | None = None  # None without categories, and before release 0.4.0

    @property
    def outlier_share(self) -> float:
        """Return the outliers' share of the rows that have a label."""
        return self.outliers / (self.rows - (self.unlabelled or 0))

    def describe(self, column_noun: str = "feature") -> str:
        nouns = ("row", column_noun, "outlier")
        sizes = ", ".join(map(counted, (self.rows, self.features, self.outliers), nouns))
        counts = f"{self.name}: {sizes} ({self.outlier_share:.1%}), label {self.label}"
        leaks = [f"'{name}' alone separates the classes" for name in self.separating_features[:3]]
        return "; ".join([counts, *self.notes, *leaks])


def describe_all(profiles: Collection[DatasetProfile]) -> str:
    """Describe many datasets by the ranges of their sizes."""
    sizes = [(each.rows, each.features, each.outlier_share) for each in profiles]
    rows, features, shares = zip(*sizes, strict=True)
    return (
        f"{len(profiles):,} datasets of {span(rows, ',')} rows, {span(features, ',')} features and "
        f"{span(shares, '.2%')} outliers."
    )


def profile_of(
    dataset: Dataset,
    card: DatasetCard,
    notes: Iterable[str] = (),
    file: Path | None = None,
    known_checksum: str = "",
) -> DatasetProfile:
    return DatasetProfile(
        name=dataset.name,
        rows=len(dataset.X),
        features=dataset.X.shape[1],
        outliers=int(dataset.y.sum()),
        checksum=known_checksum or dataset_checksum(dataset),
        label=valid_text(dataset.label),
        notes=tuple(map(valid_text, (*dataset.notes, *notes))),
        separating_features=_separating_features(dataset),
        file=file,
        unlabelled=len(dataset.y) - len(dataset.y[dataset.labelled_rows]) or None,
        pools_rare_categories=bool(dataset.categorical) or None,
        **card.model_dump(include={"collection", "source", "citation", "recipe"}),
    )


def dataset_checksum(dataset: Dataset) -> str:
    split = [] if dataset.is_test is None else [dataset.is_test]
    return checksum(dataset.X, dataset.y, np.array(dataset.categorical, dtype=np.int64), *split)


def _separating_features(dataset: Dataset) -> tuple[str, ...]:
    """Find the features whose one threshold or set of categories separates the classes."""
    X, y = dataset.X[dataset.labelled_rows], dataset.y[dataset.labelled_rows]

    def separates(at: int, outliers: Floats, inliers: Floats) -> bool:
        if at in dataset.categorical:
            return not np.isin(outliers, inliers).any()
        # A column with a missing value has NaN extremes, so it never counts as separating.
        return bool(outliers.min() > inliers.max() or outliers.max() < inliers.min())

    # A few rows of each class rule out nearly every feature.
    few = [rows.T for rows in first_of_each_class(X, y)]
    return tuple(
        valid_text(name)
        for at, name in enumerate(dataset.feature_names)
        if separates(at, few[0][at], few[1][at]) and separates(at, X[y, at], X[~y, at])
    )
