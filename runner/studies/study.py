"""The base class of studies, and the outline of a study that results keep."""

import inspect
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from runner.config.experiment import StudyCard
from runner.config.targets import imported_target, user_code_errors
from runner.config.validation import check_column_name
from runner.data.dataset import Dataset
from runner.errors import UserError
from runner.protocols import Protocol, Split


class Finding(StrEnum):
    """What the report shows across a study's conditions."""

    QUALITY = "quality"  # means and ranks at each level
    CHANGE = "change"  # each level's difference from the first
    COST = "cost"  # how time and memory grow with the level; the fits are timed one by one


@dataclass(frozen=True)
class Condition:
    """One arm of a study. `series` tells apart the things that it varies, if there are several."""

    level: str | int | float
    series: str | None = None


@dataclass(frozen=True)
class StudyOutline:
    """All that a report needs to know of a study, so that it never runs the study's code."""

    level_column: str
    series_column: str | None
    finding: Finding
    conditions: list[Condition]
    axis_labels: dict[str, str]  # what the levels of each series measure
    caption_text: str = ""
    methods_text: str = ""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.series_column, self.level_column)))

    def levels(self, series: str | None) -> list[str | int | float]:
        return [condition.level for condition in self.conditions if condition.series == series]

    def columns_of(self, condition: Condition) -> dict[str, str | int | float | None]:
        series = {self.series_column: condition.series} if self.series_column else {}
        return {**series, self.level_column: condition.level}


class Study:
    """The base class. A subclass names its columns, lists its conditions and overrides a step."""

    level_column: ClassVar[str] = "level"
    series_column: ClassVar[str | None] = None
    finding: ClassVar[Finding] = Finding.QUALITY
    draws_new_rows: ClassVar[bool] = False
    caption_text: ClassVar[str] = ""  # a few words on the data, for every caption

    def conditions(self) -> list[Condition]:
        """List the conditions in the order to show them. The first is the report's headline."""
        raise NotImplementedError

    def axis_labels(self) -> dict[str, str]:
        return {}

    def methods_text(self) -> str:
        """Say in whole sentences what is done to the data, and what the levels are."""
        return ""

    def protocol(self, condition: Condition, usual: Protocol) -> Protocol:
        return usual

    def dataset(self, condition: Condition, dataset: Dataset, seed: int) -> Dataset:
        """Return the data to split. Raise `NoSplit` to skip the dataset with a reason."""
        return dataset

    def split(self, condition: Condition, split: Split, dataset: Dataset, seed: int) -> Split:
        """Change a finished split, for changes that must not carry rows across it."""
        return split

    def illustrations(self, seed: int) -> list[Dataset]:
        """Return datasets of two features, over which the report draws each detector's scores."""
        return []

    def outline(self) -> StudyOutline:
        return StudyOutline(
            self.level_column,
            self.series_column,
            self.finding,
            self.conditions(),
            self.axis_labels(),
            self.caption_text,
            self.methods_text(),
        )


def load_study(card: StudyCard) -> Study:
    owner = f"The study '{card.name}'"
    kind = imported_target(card.target, owner)
    if not (inspect.isclass(kind) and issubclass(kind, Study)):
        raise UserError(f"{owner} needs a subclass of runner.studies.Study as its target.")
    with user_code_errors(f"{owner} cannot be made from its params"):
        study: Study = kind(**card.params)
        outline = study.outline()
    if not outline.conditions:
        raise UserError(f"{owner} has no conditions to run.")
    for column in outline.columns:
        check_column_name(column, "A study's column")
    return study
