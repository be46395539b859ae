"""A run's settings, in one part for each stage. Defaults and meanings are in conf/config.yaml."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt

from runner.config.cards import DatasetCard, DetectorCard, ReadOptions
from runner.config.experiment import ExperimentSettings
from runner.config.fields import OneOrMore, Section, Share, Text


class SignificanceSettings(Section):
    baseline: Text | None
    posthoc: Literal["wilcoxon", "nemenyi"]
    alpha: Share


class ReportOptions(Section):
    figures: Literal["main", "all"] | bool  # true is all
    scores: bool
    code: bool
    max_plotted_datasets: Annotated[int, Field(ge=0)]
    export_curves: bool
    decimals: Annotated[int, Field(ge=1, le=8)] | None
    percent: bool
    deviation: bool
    second_best: bool
    rank_row: bool
    chance: bool
    width: Annotated[float, Field(ge=2, le=20)] | None
    detectors: OneOrMore[Text]
    group_by: Literal["family"] | None
    names: dict[Text, Text]
    style: Text | None
    footers: bool
    label_prefix: Text | None


class ReportSettings(SignificanceSettings):
    name: Text
    out: Text | None
    results_only: bool
    compare_to: OneOrMore[Text]
    compare_metric: str | None
    compare_tolerance: PositiveFloat | None
    options: ReportOptions = Field(alias="report")


class DaskOptions(Section):
    address: str | None
    slurm: dict[str, Any] | None
    workers: PositiveInt


class ExecutionSettings(Section):
    store: Text | None
    jobs: PositiveInt | None
    timeout: PositiveFloat
    memory_limit: PositiveFloat | None
    strict: bool
    share_work: bool
    device: str
    engine: Literal["local", "dask"]
    dask: DaskOptions
    debug: bool
    retry_timeouts: bool


class EmbedderCard(Section):
    model: Text  # its name on the hub, or its folder
    revision: Text | None = None  # on the hub; the latest by default
    pooling: Literal["mean", "first_token"] | None = None  # the model's own by default
    prompt: Text | None = None  # starts each text; the model's default prompt, if it has one


class ReadingSettings(ReadOptions):
    datasets: dict[Text, DatasetCard]
    data: OneOrMore[Text]
    test_data: Text | None
    predict: Text | None
    images: OneOrMore[Text]
    embedder: OneOrMore[Text]
    embedders: dict[Text, EmbedderCard]
    scores: Text | None
    results: OneOrMore[Text]
    side_by_side: OneOrMore[Text]
    data_dir: Text | None
    offline: bool

    @property
    def fits_its_own(self) -> bool:
        """Whether the run makes its splits and scores, and takes none that were saved."""
        return not (self.results or self.side_by_side) and self.scores is None


PARTS: dict[str, type[Section]] = {
    "reading": ReadingSettings,
    "experiment": ExperimentSettings,
    "execution": ExecutionSettings,
    "report": ReportSettings,
}
_PART_OF_KEY = {key: part for part, schema in PARTS.items() for key in schema.model_fields}
CARD_GROUPS = ("detectors", "datasets", "metrics")
# Keys that say where and how the work is done, and so may differ between machines.
LOCAL_KEYS = frozenset(
    {*ExecutionSettings.model_fields, "out", "results_only", "data_dir", "offline"}
)


@dataclass(frozen=True)
class Settings:
    """A run's validated settings. Users write each key without the name of its part."""

    reading: ReadingSettings
    experiment: ExperimentSettings
    execution: ExecutionSettings
    report: ReportSettings

    def as_config(self, *, exclude_defaults: bool = False) -> dict[str, Any]:
        """Return all keys with their values. Cards omit the keys that hold their defaults."""
        config: dict[str, Any] = {}
        for part in PARTS:
            section = getattr(self, part)
            config |= section.model_dump(by_alias=True, exclude_defaults=exclude_defaults)
            config |= section.model_dump(include=set(CARD_GROUPS), exclude_defaults=True)
        return config

    def for_refit(
        self, detectors: dict[str, DetectorCard], datasets: dict[str, DatasetCard]
    ) -> Self:
        """Narrow a saved run's settings to these cards, which hold all options for reading."""
        cleared: dict[str, Any] = dict(ReadOptions(), data=[], test_data=None, images=[])
        return self.changed(detectors=detectors, datasets=datasets, **cleared)

    def value_of(self, key: str) -> Any:
        return getattr(getattr(self, _PART_OF_KEY[key]), key)

    def changed(self, **values: Any) -> Self:
        """Return a copy with new values, which the schema checks. An unknown key is a KeyError."""
        parts: dict[str, Any] = {}
        for key, value in values.items():
            part = _PART_OF_KEY[key]
            parts.setdefault(part, dict(getattr(self, part)))[key] = value
        checked = {part: PARTS[part].model_validate(parts[part], by_name=True) for part in parts}
        return replace(self, **checked)  # type: ignore[arg-type]
