"""A labelled dataset in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from runner.arrays import Flags, Floats


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features as read. Gaps are filled and categories encoded later, from training rows only."""

    name: str
    X: Floats  # C-ordered; NaN is a gap; a category is its position among the sorted values
    y: Flags  # True for an outlier
    feature_names: tuple[str, ...]
    categorical: tuple[int, ...] = ()  # the columns of X that hold categories
    is_test: Flags | None = None  # the file's own split, if it has one
    label: str = "y"  # the label as understood, such as "status = fraud"
    notes: tuple[str, ...] = ()  # what was dropped, filled or encoded, as short phrases
    # Columns that were asked for apart from the features, with a value for each row: floats,
    # datetime64, or objects that are text, where "" is a gap.
    set_aside: Mapping[str, NDArray[Any]] = field(default_factory=dict)
