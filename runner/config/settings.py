"""The schema of a run's settings. Defaults and their meaning are in conf/config.yaml."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from runner.config.cards import DatasetCard, DetectorCard
from runner.config.execution import ExecutionSettings
from runner.config.fields import OneOrMore, Section, Text
from runner.config.reading import ReadOptions

Share = Annotated[float, Field(gt=0, lt=1)]
MinorityShare = Annotated[float, Field(gt=0, le=0.5)]
Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]
AnomalyType = Literal["local", "cluster", "global", "dependency"]
RankingMetric = Literal["roc_auc", "pr_auc", "rank_power", "precision_at_n"]
NotEmpty = Field(min_length=1)

# These say where and how the work is done, and change nothing that a report shows.
OPERATIONAL_KEYS = frozenset(
    {"out", "store", "data_dir", "offline", "jobs", "timeout", "memory_limit", "strict", "engine"}
    | {"dask", "share_work", "device", "debug", "retry_timeouts"}
)


class Protocol(Section):
    name: str
    split: Literal["holdout", "transductive", "novelty", "cv", "given", "adbench"]
    description: str  # a phrase for captions, in which {test_size} and the like are filled in
    test_size: Share = 0.3
    stratify: bool = True
    folds: Annotated[int, Field(ge=2)] = 5
    min_outliers: PositiveInt = 2

    @property
    def summary(self) -> str:
        return (
            self.description.replace("{test_size}", f"{self.test_size * 100:g}%")
            .replace("{train_size}", f"{100 - self.test_size * 100:g}%")
            .replace("{stratified}", "stratified" if self.stratify else "not stratified")
            .replace("{folds}", str(self.folds))
        )


class Costs(Section):
    miss: PositiveFloat | None
    false_alarm: PositiveFloat | None

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.miss is None) != (self.false_alarm is None):
            raise ValueError("give both, as in costs.miss=10 costs.false_alarm=1")
        return self


class Corruptions(Section):
    """The levels of each corruption. The clean level (0, 1 and 0) is always run beside them."""

    irrelevant_features: OneOrMore[Annotated[float, Field(ge=0, le=0.5)]]
    duplicated_outliers: OneOrMore[Annotated[int, Field(ge=1, le=6)]]
    polluted_training: OneOrMore[Annotated[float, Field(ge=0, lt=0.5)]]

    def levels(self) -> dict[str, list[float]]:
        clean = {"irrelevant_features": 0, "duplicated_outliers": 1, "polluted_training": 0}
        return {name: sorted({clean[name], *levels}) for name, levels in self if levels}


class Scaling(Section):
    rows: OneOrMore[Annotated[int, Field(ge=50)]]
    features: OneOrMore[PositiveInt]
    base_rows: Annotated[int, Field(ge=50)]
    base_features: PositiveInt

    def sizes(self) -> list[tuple[str, int]]:
        return [(axis, size) for axis in ("rows", "features") for size in getattr(self, axis)]


class ReportOptions(Section):
    figures: bool
    max_plotted_datasets: Annotated[int, Field(ge=0)]
    export_curves: bool
    decimals: Annotated[int, Field(ge=1, le=8)]


class Settings(ReadOptions, ExecutionSettings):
    name: Text
    detectors: dict[Text, DetectorCard]
    datasets: dict[Text, DatasetCard]
    data: OneOrMore[Text]
    scores: Text | None

    protocol: Protocol
    scaler: Literal["standard", "minmax", "robust", "none"]
    contamination: Annotated[OneOrMore[MinorityShare | Literal["oracle"]], NotEmpty]
    outlier_rate: Annotated[OneOrMore[MinorityShare | Literal["native"]], NotEmpty]
    seeds: Annotated[OneOrMore[Seed], NotEmpty]
    max_rows: Annotated[int, Field(ge=10)] | None
    duplicates: Literal["keep", "drop"]

    top_n: PositiveInt | None
    costs: Costs
    threshold_rules: OneOrMore[str]
    tuning: Literal["mean", "validation", "oracle"]
    tuning_metric: RankingMetric
    validation_size: Annotated[float, Field(gt=0, le=1)]

    baseline: Text | None
    posthoc: Literal["wilcoxon", "nemenyi"]
    alpha: Share
    compare_to: OneOrMore[Text]
    compare_metric: str | None
    compare_tolerance: PositiveFloat | None
    report: ReportOptions

    anomaly_types: OneOrMore[AnomalyType]
    corruptions: Corruptions
    scaling: Scaling

    out: Text | None
    data_dir: Text | None
    offline: bool

    def describing_results(self) -> dict[str, Any]:
        """The settings that decide what a report holds."""
        return self.model_dump(exclude=set(OPERATIONAL_KEYS))
