"""The schemas of detector cards and dataset cards."""

import re
from enum import StrEnum
from itertools import product
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from runner.config.fields import OneOrMore, Section, Text
from runner.errors import UserError, did_you_mean


def _as_line_number(value: Any) -> Any:
    """Convert digits to a line number. Pydantic would read "1" as true, and 0 as false."""
    if isinstance(value, bool) or not str(value).lstrip("-").isdecimal():
        return value
    if not 0 < int(value) < 2**31:
        raise ValueError("lines count from 1; for a file with no names, give header=false")
    return int(value)


class ReadOptions(Section):
    """Options for reading a file. An empty one is inferred, unless the file is ambiguous."""

    expects_labels: ClassVar[bool] = True
    can_embed: ClassVar[bool] = True

    label: Text | None = None
    label_file: Text | None = None  # then `label` is a column of this file
    unlabelled: Literal["drop", "inlier"] | None = None
    outlier: OneOrMore[Text] = []
    inlier: OneOrMore[Text] = []
    drop: OneOrMore[Text] = []
    keep: OneOrMore[Text] = []  # features, whatever the rules for ids, dates and leaks say
    categorical: OneOrMore[Text] = []
    missing: OneOrMore[Text] = []
    text: OneOrMore[Text] = []  # columns to embed
    encoding: Text | None = None
    decimal: Literal[".", ","] | None = None
    # True is not 1: it finds the names below any titles.
    header: Annotated[bool | PositiveInt | None, BeforeValidator(_as_line_number)] = None
    sheet: Text | None = None

    @property
    def header_line(self) -> int:
        """Return the number that `header` gives, or 0 if it gives none."""
        return 0 if isinstance(self.header, bool) else self.header or 0

    @property
    def is_published(self) -> bool:
        """Whether the data is a collection's, which others report on as it is."""
        return False


class UnlabelledOptions(ReadOptions):
    """Options for rows to score. No label then tells a row from a remark or a total."""

    expects_labels = can_embed = False

    has_several_columns: bool = False  # as the training rows have, so that 12,5 is two numbers


# Starts the target of a detector that was passed from Python, and that no import can rebuild.
OBJECT_PREFIX = "an object of "
# The target of a card that has a `command`.
COMMAND = "a command"
PLACEHOLDER = re.compile(r"\{(\w+)\}")
COMMAND_FILES = ("train", "test", "scores", "train_scores")


class DetectorSource(StrEnum):
    """Where a card's code comes from: its target, and every target among its parameters."""

    # Only installed libraries and shipped methods. Fits share a process, and are stored.
    BUILT_IN = "built-in"
    # A user's module or command. Each fit has its own process, and is stored with its inputs.
    MODULE = "module"
    # An object or class passed from Python. Each fit has its own process, and is never stored.
    OBJECT = "object"


def is_nested_card(value: dict[str, Any]) -> bool:
    has_its_keys = isinstance(value.get("target"), str) and value.keys() <= {"target", "params"}
    return has_its_keys and isinstance(value.get("params", {}), dict)


def cards_in(value: Any) -> list[dict[str, Any]]:
    """List the nested cards in a value, outermost first."""
    if isinstance(value, list):
        return [card for item in value for card in cards_in(item)]
    if not isinstance(value, dict):
        return []
    if not is_nested_card(value):
        return cards_in(list(value.values()))
    if value["target"].startswith(OBJECT_PREFIX):  # whose params only describe the object
        return [value]
    return [value, *cards_in(list(value.get("params", {}).values()))]


def targets_in(value: Any) -> list[str]:
    return [card["target"] for card in cards_in(value)]


# The keys of a detector's card that hold its constructor's arguments.
ARGUMENT_KEYS = ("params", "grid", "search")
Grid = dict[str, Annotated[OneOrMore[Any], Field(min_length=1)]]


def _as_placeholder(word: Any) -> Any:
    """Restore a `{train}` that was typed without quotes, which YAML reads as a mapping."""
    is_unquoted = isinstance(word, dict) and list(word.values()) == [None]
    return f"{{{next(iter(word))}}}" if is_unquoted else word


class DetectorCard(Section):
    target: str
    # In place of a target: a program and its arguments, which run once for each fit.
    command: list[Annotated[Text, BeforeValidator(_as_placeholder)]] = []
    params: dict[str, Any] = {}
    grid: Grid = {}
    search: Grid | None = {}  # the usual grid; null takes a card's away

    name: Text | None = None  # shown in tables and figures; the card's own name by default
    family: Text | None = None  # its heading in the summary, under report.group_by=family
    latex: str | None = None  # the name as LaTeX markup, such as $k$-NN
    color: Text | None = None  # in figures; any that Matplotlib knows
    citation: str | None = None
    # What a held-out row's score depends on: the training rows, those and the other scored rows,
    # or the other scored rows alone.
    scoring: Literal["inductive", "batch", "ignores_training"] = "inductive"
    # A `batch` detector scales its scores within each call, so a threshold holds for one alone.
    rescales_each_batch: bool = False
    convention: Literal["pyod", "sklearn"] | None = None  # inferred from the class by default
    deterministic: bool = False  # takes no seed, and hardly depends on the order of rows
    max_rows: PositiveInt | None = None
    max_features: PositiveInt | None = None
    needs_more_rows_than_features: bool = False
    needs_labels: bool = False  # gets fit(X, y), with the labels that `labelled=` reveals
    # The training scores, and so the threshold, come from models that did not see those rows.
    threshold_folds: Annotated[int, Field(ge=2)] | None = None
    effort: PositiveFloat = 10  # rough cost beside PCA's 1, so that long fits start first
    warm_up: bool = False  # compiles code in its first fit
    check_stored: bool = True  # a user's code repeats one stored fit before any is served
    # Patterns of the files that a user's code reads unwatched. With them, its scores are stored.
    depends_on: OneOrMore[Text] | None = None
    # Where a card does not say, these two are taken from the built-in card of the same class.
    shares_neighbours: bool | None = None  # one search serves every n_neighbors of a grid
    takes_any_gpu: bool | None = None  # has no `device` argument, and asks torch for a GPU

    @model_validator(mode="before")
    @classmethod
    def _target_of_command(cls, card: Any) -> Any:
        if not (isinstance(card, dict) and card.get("command")):
            return card
        if isinstance(card["command"], str):
            raise ValueError('write the command as a list, as in [python, run.py, "{train}"]')
        if card.get("target", COMMAND) != COMMAND:
            raise ValueError("a card has a target or a command, and not both")
        return card | {"target": COMMAND}

    @model_validator(mode="after")
    def _check_command(self) -> Self:
        if self.target != COMMAND:
            return self
        known = [*COMMAND_FILES, "seed", *self.params, *self.grid]
        for name in sorted(self.placeholders - {*known}):
            hint = did_you_mean(name, known).rstrip(".")
            raise ValueError(
                f"its command has {{{name}}}, which is no file or key of params. {hint}"
            )
        keys = [*self.params, *self.grid, *(self.search or ())]
        if self.threshold_folds or "threshold_folds" in keys:
            raise ValueError("a command runs once for each fit, and so takes no threshold_folds")
        for name in keys:
            if name in COMMAND_FILES:
                raise ValueError(f"{{{name}}} is a file, so give the parameter another name")
        for name in ("test", "scores", *keys):
            if name not in self.placeholders:
                raise ValueError(f'its command must have "{{{name}}}" among its arguments')
        return self

    @property
    def placeholders(self) -> set[str]:
        return {name for word in self.command for name in PLACEHOLDER.findall(word)}

    @property
    def lacks_training_scores(self) -> bool:
        """Whether it gives only the scores of the test rows, which then set its threshold."""
        return bool(self.command) and "train_scores" not in self.placeholders

    @property
    def keeps_its_threshold(self) -> bool:
        """Whether a threshold from the training rows holds for any later batch of rows."""
        return self.scoring != "ignores_training" and not self.rescales_each_batch

    def as_fitted(self, *, search: bool) -> Self:
        """Leave one grid in the card. Any `threshold_folds` in that grid becomes the card's."""
        grid = dict(self.grid or (search and self.search) or {})
        folds, *others = grid.pop("threshold_folds", [self.threshold_folds])
        if others or not (folds is None or (type(folds) is int and folds > 1)):
            raise UserError("threshold_folds takes one whole number above 1, and cannot be tuned.")
        return self.model_copy(update={"grid": grid, "search": {}, "threshold_folds": folds})

    def combinations(self) -> list[dict[str, Any]]:
        """Return the parameters of each point of the grid."""
        return [
            self.params | dict(zip(self.grid, values, strict=True))
            for values in product(*self.grid.values())
        ]


class DatasetCard(ReadOptions):
    """A file of the user's (`path`), a `bundled` file, or a `file` under `data_dir` from `url`."""

    path: Text | None = None
    test_path: Text | None = None  # a second file, with the test part
    images: bool = False  # the path is a folder of them
    bundled: str | None = None
    file: str | None = None
    url: str | None = None
    sha256: str | None = None

    collection: str | None = None
    source: Text | None = None  # datasets that share one are not independent evidence
    citation: str | None = None
    recipe: str | None = None
    rows: PositiveInt | None = None
    features: PositiveInt | None = None
    outliers: PositiveInt | None = None

    @property
    def is_published(self) -> bool:
        return not self.path and bool(self.url or self.bundled)


class TableCard(DatasetCard):
    """The card of a table that a detector is fitted on for use, whose text cannot be embedded."""

    can_embed = False
