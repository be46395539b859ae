"""The ways in which the points of a parameter grid come to count as one detector."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

from runner.status import Status

if TYPE_CHECKING:  # the settings are read before pandas is imported
    import pandas as pd

VALIDATION_SCORE = "validation_score"


def rank_column(metric: str) -> str:
    """Name the detail that keeps a point's rank on the other half when results are narrowed."""
    return f"rank_on_other_half_{metric}"


@dataclass(frozen=True)
class Tuning:
    # Both phrases name what is reported. `{metric}` stands for the title of `tuning_metric`.
    caption: str
    method: str  # for the methods paragraph
    chooses: bool = True  # one point, by `tuning_metric`; otherwise all points are averaged
    needs_validation_rows: bool = False
    fewest_sources: int = 1
    figure_warning: str = ""

    def criterion(self, metric: str) -> str:
        """Name the column of results.csv that a point is chosen by."""
        return VALIDATION_SCORE if self.needs_validation_rows else metric

    def choose(
        self, rows: "pd.DataFrame", split: list[str], metric: str, *, higher_is_better: bool
    ) -> "pd.DataFrame":
        """Return the best `params` for each value of the `split` columns. The first tie wins."""
        column = self.criterion(metric)
        scored = rows.loc[rows[column].notna(), [*split, "params", column]].reset_index(drop=True)
        values = scored.groupby(split, dropna=False, sort=False)[column]
        return scored.loc[values.idxmax() if higher_is_better else values.idxmin()]


class _ByOtherDatasets(Tuning):
    def choose(
        self, rows: "pd.DataFrame", split: list[str], metric: str, *, higher_is_better: bool
    ) -> "pd.DataFrame":
        """Return, for each split, the point that ran there and ranks best on the other half."""
        if rank_column(metric) not in rows:
            rows = ranks_on_other_half(rows, split, {metric: higher_is_better})
        return super().choose(rows, split, rank_column(metric), higher_is_better=False)


def ranks_on_other_half(
    rows: "pd.DataFrame", split: list[str], higher_is_better: Mapping[str, bool]
) -> "pd.DataFrame":
    """Give each point that ran on a split its average ranks on the other `half` of the datasets.

    Leaving out only the split's own source would tie each choice to the results of all the others,
    and tests over sources would then find differences that are not there.
    """
    contest = [column for column in split if column not in ("dataset", "seed", "fold")]
    point, metrics = [*contest, "params"], list(higher_is_better)
    merits = {name: rows[name] * (1 if higher_is_better[name] else -1) for name in metrics}
    fits = rows.assign(**merits, ran=rows["status"] == Status.OK)
    fits = fits.groupby([*split, "half", "params"], dropna=False, sort=False, as_index=False)
    fits = fits[[*metrics, "ran"]].first()

    # A point that lacks a value on a split where another has one ranks last on that dataset.
    is_rated = fits.groupby(split, dropna=False)[metrics].transform("count") > 0
    rated = fits.assign(**fits[metrics].fillna(-inf).where(is_rated))
    means = rated.groupby([*point, "half", "dataset"], dropna=False)[metrics].mean()
    ranks = means.round(12).groupby([*contest, "dataset"], dropna=False).rank(ascending=False)
    by_half = ranks.groupby([*point, "half"], dropna=False).mean().reset_index()

    other = fits[point].assign(half=~fits["half"]).merge(by_half, how="left")[metrics]
    return fits[[*split, "params"]].join(other[fits["ran"]].rename(columns=rank_column))


_BEST = "the setting that had, on each split, the best {metric}"
TUNINGS = {
    "mean": Tuning(
        "the mean over all settings", "the mean over all settings of the grid", chooses=False
    ),
    "other_datasets": _ByOtherDatasets(
        "the setting with the best average rank in {metric} on the other half of the datasets",
        "on each dataset the setting that had the best average rank in {metric} on the other of "
        "two fixed halves of the datasets' sources, among the settings that ran there, so that no "
        "label of a dataset or of its source guided its choice",
        fewest_sources=2,
    ),
    "validation": Tuning(
        "the setting with the best {metric} on labelled validation rows",
        f"{_BEST} on labelled validation rows, which no reported metric counts",
        needs_validation_rows=True,
    ),
    "oracle": Tuning(
        "oracle tuning, the best {metric} on the test labels, which is optimistic",
        f"{_BEST} on the test labels, which is optimistic",
        figure_warning="oracle tuning (uses test labels)",
    ),
}
