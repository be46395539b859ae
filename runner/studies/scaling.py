"""The study of scaling: how time and memory grow with the numbers of rows and features."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from runner.config.experiment import ScalingSizes
from runner.data.dataset import Dataset
from runner.protocols import NoSplit
from runner.randomness import stream_for
from runner.studies.anomaly_types import numeric_features
from runner.studies.study import Condition, Finding, Study

_MIN_RESIZED_OUTLIERS = 10
_JITTER = 0.1  # standard deviations


class Scaling(Study):
    series_column, level_column = "scaling_axis", "scaling_size"
    finding = Finding.COST
    draws_new_rows = True
    caption_text = "rows resampled from each dataset, with noise"

    def __init__(self, **sizes: Any) -> None:
        self.sizes = ScalingSizes(**sizes)

    def conditions(self) -> list[Condition]:
        axes = {"rows": self.sizes.rows, "features": self.sizes.features}
        return [Condition(size, axis) for axis, sizes in axes.items() for size in sorted(sizes)]

    def axis_labels(self) -> dict[str, str]:
        return {
            "rows": f"the number of rows, at {self.sizes.base_features} features",
            "features": f"the number of features, at {self.sizes.base_rows:,} rows",
        }

    def methods_text(self) -> str:
        return (
            "Rows were drawn from each dataset with replacement, given Gaussian noise of "
            f"{_JITTER} standard deviations, and cut or joined within their class to the width. "
            f"The rows were varied at {self.sizes.base_features} features, and the features at "
            f"{self.sizes.base_rows:,} rows, counted before the split."
        )

    def dataset(self, condition: Condition, dataset: Dataset, seed: int) -> Dataset:
        if condition.series == "rows":
            return resized(dataset, int(condition.level), self.sizes.base_features, seed)
        return resized(dataset, self.sizes.base_rows, int(condition.level), seed)


def resized(dataset: Dataset, rows: int, features: int, seed: int) -> Dataset:
    """Draw a dataset of this shape from real rows, with a little noise so that none repeats.

    To be wider than the real data, a row joins several real rows of its class end to end.
    """
    n_outliers = max(_MIN_RESIZED_OUTLIERS, round(rows * float(dataset.y.mean())))
    if n_outliers >= rows:
        raise NoSplit(f"{rows} rows leave no room for inliers beside {n_outliers} outliers")
    real = numeric_features(dataset, among=np.ones_like(dataset.y))[0][:, :features]
    rows_joined = ceil(features / real.shape[1])

    generator = stream_for("resized", seed)
    y = generator.permutation(rows) < n_outliers
    picks = np.empty((rows, rows_joined), dtype=np.intp)
    for label in (False, True):
        members = np.flatnonzero(dataset.y == label)
        picks[y == label] = generator.choice(members, size=picks[y == label].shape)
    joined = generator.normal(real[picks], _JITTER * real.std(axis=0)).reshape(rows, -1)
    names = tuple(f"x{number + 1}" for number in range(features))
    X = np.ascontiguousarray(joined[:, :features])
    return replace(dataset, X=X, y=y, feature_names=names, categorical=(), is_test=None)
