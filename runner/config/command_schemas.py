"""The commands, each with the keys that it takes. Any other is refused, and so never ignored."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from typing import Any, ClassVar

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from runner.config.cards import ReadOptions
from runner.config.catalog import Catalog
from runner.config.compose import default_config, settings_of
from runner.config.fields import OneOrMore, Section, Text
from runner.config.hydra_calls import leaves
from runner.config.settings import CARD_GROUPS, LOCAL_KEYS, ReportOptions, ReportSettings, Settings
from runner.config.validation import keys_of, parsed
from runner.errors import UserError

_FILES = {*keys_of(ReadOptions)} - {"text"}
_INPUTS = {"data", "test_data", "label_file", "images"}
_FITS = {"datasets", "detectors", "protocol", "scaler", "seeds", "max_rows", "duplicates"}
_THRESHOLDS = {"contamination", "threshold_rules"}
_METRICS = {"metrics", "top_n", "costs"}
_TUNING = {"search", "tuning", "tuning_metric", "validation_size"}
_EMBEDDING = {"text", "images", "embedder", "embedders"}
_STUDIES = {"outlier_rate", "study", "anomaly_types", "corruptions", "scaling"}
_MEASURING = {*_FILES, *_THRESHOLDS, *_METRICS, *keys_of(ReportSettings), *LOCAL_KEYS}
_ON_TABLES = {*_MEASURING, *_FITS, *_TUNING, "data", "test_data", "labelled"}


class OwnSplit(Enum):
    """What happens to data that has its own training and test parts."""

    AS_CHOSEN = auto()  # it is split by the protocol, like any other
    KEEP = auto()
    ASK = auto()


@dataclass(frozen=True)
class Command:
    """What a user asks for: checked settings, and which of their keys the user set.

    This class itself is a benchmark.
    """

    takes: ClassVar[Collection[str]] = ()  # empty for a benchmark, which uses every key
    refusal: ClassVar[str]  # of a {key} that it does not take

    settings: Settings
    typed: Collection[str] = ()  # dotted keys, even those that were set to their default
    own_split: OwnSplit = OwnSplit.AS_CHOSEN

    def __post_init__(self) -> None:
        if not self.takes:
            return
        changed = _chosen(
            self.settings.as_config(), _defaults(), typed={"detectors"} & {*self.typed}
        )
        for key in [key for key in changed if key not in self.takes]:
            for name in [f"report.{each}" for each in changed[key]] if key == "report" else [key]:
                if name not in self.takes:
                    raise UserError(self.refusal.format(key=name))

    @cached_property
    def chosen(self) -> dict[str, Any]:
        """The keys that the user typed, or that an experiment changed, with their values."""
        return _chosen(self.settings.as_config(), _defaults(), self.typed)


class Rate(Command):
    """Measure a file of ready-made scores."""

    takes = {*_MEASURING, "scores"}
    refusal = "scores= measures ready-made scores, so it cannot take {key}."


class Extend(Command):
    """Fit further detectors beside saved results."""

    takes = {*_ON_TABLES, *_EMBEDDING, *_STUDIES, "results"}
    refusal = "results= cannot take {key}."

    def __post_init__(self) -> None:
        for key in sorted(self.typed):
            if key.startswith("detectors.") and "detectors" not in self.typed:
                raise UserError(
                    f"With results=, {key} can only change a detector that is fitted now. "
                    f"Choose it with detectors=[{key.split('.')[1]}]."
                )
        super().__post_init__()


class Reopen(Extend):
    """Open saved results, and fit nothing."""

    takes = {*Extend.takes} - {"detectors", "search", *_INPUTS}
    refusal = "With results=, {key} applies to the detectors that are fitted now. Add detectors=."


class Compare(Command):
    """Show saved runs side by side."""

    takes = {*Reopen.takes, "side_by_side"} - {"results", "results_only", "report"}
    takes |= {f"report.{key}" for key in keys_of(ReportOptions) if key != "code"}
    refusal = (
        "side_by_side= fits and joins nothing, so it cannot take {key}. To show only some "
        "detectors, use report.detectors."
    )


class Predict(Command):
    """Fit one detector for use, after a benchmark that chooses it."""

    takes = {*_ON_TABLES, "predict"}
    refusal = "A detector for use is fitted on one table as it is, so it cannot take {key}."

    @property
    def names_detectors(self) -> bool:
        return any(key.partition(".")[0] in ("detectors", "experiment") for key in self.typed)


class Rank(Predict):
    """Fit one detector for use, on data that has turned out to lack labels."""

    takes = {*_FILES, *_FITS, *_THRESHOLDS, *LOCAL_KEYS} - {"results_only"}
    takes |= {"data", "predict", "baseline", "name", "report.figures"}
    refusal = "The data is read without labels, which {key} needs. Leave that out."


class VerifyOptions(Section):
    """The keys that `verify=` takes. All others come from the report's manifest."""

    verify: Text
    tolerance: NonNegativeFloat | None = None  # absolute, and relative for values above 1
    trust_code: bool = False
    detectors: OneOrMore[Text] = []  # to refit only these
    datasets: OneOrMore[Text] = []
    data: OneOrMore[Text] = []  # where the user's own files are now
    images: OneOrMore[Text] = []
    data_dir: Text | None = None
    offline: bool = False
    jobs: PositiveInt | None = None
    timeout: PositiveFloat | None = None
    memory_limit: PositiveFloat | None = None
    device: str = "cpu"
    store: Text | None = None  # accepted for scripts that pass it to every command; never read


def command_of(
    config: Mapping[str, Any],
    typed: Sequence[str],
    catalog: Catalog,
    usual: type[Command] = Command,
) -> Command:
    """Check a config as the command that its keys ask for, or else as the `usual` one."""
    settings = settings_of(config, typed, catalog)
    reading, kind = settings.reading, usual
    if reading.scores is not None:
        kind = Rate
    elif reading.predict is not None:
        kind = Predict
    elif reading.side_by_side:
        kind = Compare
    elif reading.results:
        kind = Extend if "detectors" in Command(settings, typed).chosen else Reopen
    return kind(settings, typed, _own_split(config, typed))


def _own_split(config: Mapping[str, Any], typed: Collection[str]) -> OwnSplit:
    is_typed = any(key.partition(".")[0] == "protocol" for key in typed)
    if is_typed or config["test_data"] or config["hydra"]["runtime"]["has_protocol"]:
        return OwnSplit.AS_CHOSEN
    # A `${protocol...}` has already been resolved to holdout, as in the report's folder name.
    values = (str(value) for key, value in leaves(config) if not key.startswith("hydra."))
    is_named = any(re.search(r"\$\{[^}]*\bprotocol\b", each) for each in values)
    return OwnSplit.ASK if is_named else OwnSplit.KEEP


@cache
def _defaults() -> dict[str, Any]:
    return parsed(default_config()).as_config()


def _chosen(
    config: Mapping[str, Any], defaults: Mapping[str, Any], typed: Collection[str]
) -> dict[str, Any]:
    """Return the keys that are `typed`, or that differ from their defaults."""
    chosen = {}
    for key, value in config.items():
        inner = {name.partition(".")[2] for name in typed if name.startswith(f"{key}.")}
        if key not in typed and not inner and value == defaults.get(key):
            continue
        is_section = isinstance(value, dict) and isinstance(defaults.get(key), dict)
        if is_section and key not in (*CARD_GROUPS, *typed):
            value = _chosen(value, defaults[key], inner)
        chosen[key] = value
    return chosen
