"""A dataset in memory, and the record of how its columns were read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from runner.arrays import Flags, Floats, Indices

# A category gets an indicator of its own if it holds one in this many of the training rows.
MOST_COMMON_CATEGORIES = 100


class ColumnKind(Enum):
    NUMBERS = "numbers"
    DATES = "dates"
    DURATIONS = "times"
    WORDS = "words"
    CATEGORIES = "categories"  # as the file or the user declares them, whatever they hold
    LISTS = "lists"


class Column(NamedTuple):
    """How a column of a file was read."""

    name: str
    kind: ColumnKind = ColumnKind.NUMBERS
    categories: tuple[str | float, ...] = ()  # in the order of their codes
    decimal: str = ""  # the mark, if its numbers show one
    unit: str = ""
    date_format: str = ""


class Schema(NamedTuple):
    """What is needed to read further rows as a dataset's were read."""

    columns: Mapping[str, Column] = {}  # by the name of each feature
    ids: tuple[str, ...] = ()
    has_names: bool = False
    # For rows that come without names: all the file's columns and, if it has no names either,
    # all but the label.
    orders: tuple[tuple[str, ...], ...] = ()
    gap_shares: Mapping[str, float] = {}  # by the name of each feature, if any has gaps


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and labels as read. Imputation and encoding follow later, on training rows only."""

    name: str
    X: Floats  # C-ordered; NaN where missing; a category is its position among the sorted values
    y: Flags  # True for an outlier
    feature_names: tuple[str, ...] = ()
    categorical: tuple[int, ...] = ()  # the columns of X that hold categories
    is_test: Flags | None = None  # the file's own split, if it has one
    label: str = "y"  # the label as understood, such as "status = fraud"; empty without labels
    notes: tuple[str, ...] = ()  # what was dropped, filled or encoded, as short phrases
    # Columns to split by or to embed: floats, datetime64, or strings with "" where missing.
    set_aside: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    # False where the training part came without labels. Its rows are then False in `y`.
    has_training_labels: bool = True
    is_kept: Flags | None = None  # for each row of the file, if some were dropped
    test_start: int = 0  # the first test row's position, before any rows were dropped
    schema: Schema = field(default_factory=Schema)

    @classmethod
    def unlabelled(cls, name: str, rows: int) -> "Dataset":
        """Make a dataset that has no labels, and no features yet."""
        return cls(name, np.empty((rows, 0)), np.zeros(rows, np.bool_), label="")

    def without_rows(self) -> "Dataset":
        """Keep only what is needed to read further rows."""
        kept = {"label": self.label, "feature_names": self.feature_names, "schema": self.schema}
        return replace(Dataset.unlabelled(self.name, 0), **kept)  # type: ignore[arg-type]

    @property
    def feature_columns(self) -> list[Column]:
        """Return the column behind each feature. A column of lists is behind several."""
        return [self.schema.columns[name] for name in self.feature_names]

    @property
    def column_of_feature(self) -> Indices:
        """Number the columns, and return the number of each feature's own."""
        numbers: dict[str, int] = {}
        return np.array(
            [numbers.setdefault(each.name, len(numbers)) for each in self.feature_columns]
        )

    @property
    def places(self) -> Indices:
        """Return each row's position in the file, before any rows were dropped."""
        return np.arange(len(self.y)) if self.is_kept is None else np.flatnonzero(self.is_kept)

    @property
    def labelled_rows(self) -> Flags | slice:
        """Select the rows whose label is known."""
        return slice(None) if self.has_training_labels or self.is_test is None else self.is_test
