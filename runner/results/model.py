"""A run's results: the only input of the analysis and the report."""

from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Any

import pandas as pd

from runner.arrays import Flags, Floats
from runner.config.axes import AXES, CONTAMINATION
from runner.config.cards import DetectorCard
from runner.config.catalog import Catalog
from runner.config.experiment import ExperimentSettings, MetricCard, ProtocolCard
from runner.config.settings import Settings
from runner.config.tuning import rank_column
from runner.data.profile import DatasetProfile
from runner.results.fit_scores import FitScores
from runner.status import Status
from runner.studies.study import StudyOutline
from runner.wording import counted

SCORES_PROTOCOL = ProtocolCard(
    name="scores",
    target="runner.protocols.drawn.Transductive",
    description="scores read from a file, each column setting its own threshold",
)
# The columns of `Results.frame` that results.csv leaves out, beside those of `guess_column`.
DETAILS = (
    *("fit", "origin", "split", "n_outliers", "n_revealed", "split_outlier_share"),
    *("remark", "warnings", "traceback"),
)
TIMING_COLUMNS = ("fit_seconds", "score_seconds", "from_store", "shared")
ROWS_CHECKSUM_LENGTH = 16  # the part of `split` that covers the choice of rows


def guess_column(metric: str) -> str:
    return f"guess_{metric}"


def is_detail(column: str) -> bool:
    return column in DETAILS or column.startswith((guess_column(""), rank_column("")))


def numbers_first(text: str) -> tuple[float, str]:
    """Return a sort key that puts numbers such as "0.1" in order, before words."""
    try:
        return float(text), ""
    except ValueError:
        return inf, text


@dataclass(frozen=True)
class Origin:
    """A run that some of the rows came from."""

    name: str  # of its folder; empty for the run that is writing the report
    versions: dict[str, str]  # of Python and the libraries that decide the numbers
    processor: str
    machine: str  # an anonymous id; empty where it was not recorded
    is_shipped: bool = False  # with outlierbench, as reference results

    @property
    def stated_versions(self) -> dict[str, str]:
        """The versions that a report names. A board holds for any release that ships it."""
        unstated = "outlierbench" if self.is_shipped else None
        return {name: version for name, version in self.versions.items() if name != unstated}


@dataclass(frozen=True)
class TuningBasis:
    """The datasets and seeds on which grids were tuned, before the results were narrowed."""

    datasets: int
    seeds: int
    checksum: str


@dataclass(frozen=True, eq=False)
class Edit:
    """A detector's results beside those of its last version, on the same splits."""

    detector: str
    metric: str
    before: pd.Series  # the mean on each dataset
    after: pd.Series


@dataclass(frozen=True, eq=False)
class Surface:
    """One detector's scores over a plane, after training on a study's illustration."""

    illustration: str
    detector: str
    points: Floats  # (rows, 2)
    labels: Flags
    extent: tuple[float, float, float, float]  # left, right, bottom, top
    scores: Floats | None  # (side, side), bottom row first; None where the fit failed
    threshold: float  # NaN where it does not carry over to the plane


@dataclass(frozen=True)
class Published:
    """A paper's table, to lay beside the run."""

    name: str
    metric: str
    values: dict[str, dict[str, float]]  # as printed, by the table's own columns and datasets


@dataclass(frozen=True, eq=False)
class Results:
    """The measurements of a run, with all that is needed to present them.

    `frame` has the rows and columns of results.csv. Its `contamination`, `outlier_rate` and
    `labelled` are text ("0.1", "oracle", "native"). A metric that is undefined, or belongs to a fit
    that is not "ok", is NaN, and `message` says why. It also has these details:

    - `fit`: a number that joins a row to `timings` and `scores`.
    - `origin`: its place in `origins`.
    - `split`: a checksum of the training and scored rows; empty where it was not recorded.
    - `n_outliers`: among the scored rows.
    - `n_revealed`: the labelled training outliers. Absent where it was not recorded.
    - `split_outlier_share`: among the training and scored rows; what contamination=oracle flags.
    - `remark`: a value of `Remark`.
    - `warnings`: the fit's, one on each line.
    - `traceback`: in the first row of each distinct failure.
    - `guess_<metric>`: what a guess scores, in the rows that are not "ok". Absent without any.
    - `rank_on_other_half_<metric>`: with a `tuning_basis`, what `other_datasets` chooses by.

    `timings` has one row per fit that gave scores: `fit`, the columns that name it, `fit_seconds`,
    `score_seconds`, `from_store`, `shared` (which work it shared with other fits, or "") and each
    of the `measurements`.
    """

    settings: Settings  # as run, with a card for each dataset that was read
    frame: pd.DataFrame
    timings: pd.DataFrame
    datasets: dict[str, DatasetProfile]
    protocols: dict[str, str]  # each value of the `protocol` column, described for captions
    metrics: dict[str, MetricCard]  # every one that is a column
    origins: list[Origin]
    scores: FitScores = field(default_factory=FitScores)  # of the fits whose scores were kept
    study: StudyOutline | None = None
    surfaces: list[Surface] = field(default_factory=list)
    published: list[Published] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences that a reader must be told
    # By detector: the `params` of its default, where its grid holds that.
    default_points: dict[str, str] = field(default_factory=dict)
    # By detector of the user's own: the parameters that its card leaves at their defaults.
    default_params: dict[str, dict[str, Any]] = field(default_factory=dict)
    # By detector: checksums of the user's own modules by file, or of objects and their classes.
    detector_sources: dict[str, dict[str, str]] = field(default_factory=dict)
    tuning_basis: TuningBasis | None = None  # the same for all grids
    # The files of `report.code=true`, by their paths in code/. Never read back.
    supplement: dict[str, bytes] = field(default_factory=dict)
    # These two are never saved. They describe the detectors that were fitted beside saved results.
    added: list[str] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    # The label of the rule that the main tables show, where it is not the usual one. Never saved.
    headline_threshold: str | None = None

    @property
    def experiment(self) -> ExperimentSettings:
        return self.settings.experiment

    @property
    def detectors(self) -> dict[str, DetectorCard]:
        """The detectors' cards, in the user's order."""
        return self.experiment.detectors

    @cached_property
    def grid_points(self) -> dict[str, set[str]]:
        """The values of `params` that each detector ran with."""
        return dict(self.frame.groupby("detector")["params"].unique().map(set))

    @cached_property
    def tuned_detectors(self) -> list[str]:
        return [name for name in self.detectors if len(self.grid_points.get(name, ())) > 1]

    @property
    def is_settled(self) -> bool:
        """Whether `other_datasets` chooses by datasets or seeds that were left out since."""
        return rank_column(self.experiment.tuning_metric) in self.frame

    @property
    def study_columns(self) -> tuple[str, ...]:
        return self.study.columns if self.study else ()

    @property
    def varied_columns(self) -> list[str]:
        """The columns of the axes along which the fits differ: all but `contamination`."""
        built_in = [c for c, axis in AXES.items() if axis is not CONTAMINATION and c in self.frame]
        return [*built_in, *self.study_columns]

    @property
    def split_columns(self) -> list[str]:
        """The columns that name one split, which every detector met."""
        return ["dataset", "protocol", *self.varied_columns, "seed", "fold"]

    @property
    def fit_columns(self) -> list[str]:
        """The columns that name one fit, in the order of results.csv."""
        columns = list(self.frame.columns[: self.frame.columns.get_loc("contamination")])
        return [column for column in columns if not is_detail(column)]

    @property
    def measurements(self) -> list[str]:
        """The columns of `timings` that some fit measured, such as its epochs or peak memory."""
        others = self.timings.columns.difference(["fit", *self.fit_columns, *TIMING_COLUMNS])
        return [name for name in others if self.timings[name].notna().any()]

    def detectors_by_origin(self) -> list[tuple[Origin, list[str]]]:
        """List each origin that has rows, with the detectors of those rows."""
        found = self.frame.groupby("origin")["detector"].unique()
        return [(self.origins[at], list(detectors)) for at, detectors in found.items()]

    def reason_to_fail(self) -> str | None:
        """Say why the run as a whole counts as failed, if it does.

        Beside saved results, only the detectors that were fitted now count.
        """
        rows, settings = self.frame, self.settings
        if settings.reading.results:
            rows = rows[rows["detector"].isin(self.added)]
        failed = rows[~rows["status"].isin([Status.OK, Status.SKIPPED])]
        succeeded = set(rows.loc[rows["status"] == Status.OK, "detector"])
        if len(rows) and not succeeded:
            return f"No fit succeeded. The first says: {rows['message'].iloc[0]}"
        for first in failed.drop_duplicates("detector").itertuples():
            if settings.execution.strict:
                return (
                    f"strict=true, and {counted(failed['fit'].nunique(), 'fit')} failed. The first "
                    f"is {first.detector} on {first.dataset}: {first.message}"
                )
            target = self.detectors[first.detector].target  # empty for a column of scores=
            if first.detector not in succeeded and target not in {"", *Catalog().detector_cards()}:
                return f"No fit of '{first.detector}' succeeded. The first says: {first.message}"
        return None
