"""The ways in which the points of a parameter grid come to count as one detector."""

from dataclasses import dataclass
from math import inf, nan
from typing import TYPE_CHECKING

from runner.status import Status

if TYPE_CHECKING:  # the settings are read before pandas is imported
    import pandas as pd

VALIDATION_SCORE = "validation_score"


def settled_column(metric: str) -> str:
    """Name the detail that keeps a point's rank on other sources when results are narrowed."""
    return f"rank_elsewhere_{metric}"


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
        """Return, for each split, the point that ran there and ranks best on the other sources."""
        ranks = ranks_elsewhere(rows, split, metric, higher_is_better=higher_is_better)
        return super().choose(ranks, split, settled_column(metric), higher_is_better=False)


def ranks_elsewhere(
    rows: "pd.DataFrame", split: list[str], metric: str, *, higher_is_better: bool
) -> "pd.DataFrame":
    """Give each point that ran on a split its average rank on the datasets of the other sources.

    A rank that the rows hold already stays.
    """
    contest = [column for column in split if column not in ("dataset", "seed", "fold")]
    point = [*contest, "params"]
    merit = rows[metric] if higher_is_better else -rows[metric]
    column = settled_column(metric)
    fits = rows.assign(merit=merit, ran=rows["status"] == Status.OK, settled=rows.get(column, nan))
    fits = fits.groupby([*split, "source", "params"], dropna=False, sort=False, as_index=False)
    fits = fits[["merit", "ran", "settled"]].max()

    # A point that lacks a value on a split where another has one ranks last on that dataset.
    is_rated = fits.groupby(split, dropna=False)["merit"].transform("count") > 0
    rated = fits[is_rated].fillna({"merit": -inf})
    means = rated.groupby([*point, "source", "dataset"], dropna=False)["merit"].mean()
    by_dataset = means.fillna(-inf).round(12).groupby([*contest, "dataset"], dropna=False)
    ranks = by_dataset.rank(ascending=False)

    def totals(columns: list[str]) -> "pd.DataFrame":
        sums = ranks.groupby(columns, dropna=False).agg(["sum", "count"]).reset_index()
        return fits[columns].merge(sums, how="left")[["sum", "count"]].fillna(0)

    # Ranks are multiples of a half, so the subtraction leaves no trace of the own source.
    others = totals(point) - totals([*point, "source"])
    fits[column] = fits["settled"].fillna((others["sum"] / others["count"]).where(fits["ran"]))
    return fits[[*split, "params", column]]


_BEST = "the setting that had, on each split, the best {metric}"
TUNINGS = {
    "mean": Tuning(
        "the mean over all settings", "the mean over all settings of the grid", chooses=False
    ),
    "other_datasets": _ByOtherDatasets(
        "the setting with the best average rank in {metric} on the datasets of other sources",
        "on each dataset the setting that had the best average rank in {metric} over the datasets "
        "of all other sources, among the settings that ran there, so that no label of a dataset "
        "or of its source guided its choice",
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
