"""How results are compared and shown. None of these settings needs a fit."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from runner.config.fields import OneOrMore, Section, Share, Text


class SignificanceSettings(Section):
    baseline: Text | None
    posthoc: Literal["wilcoxon", "nemenyi"]
    alpha: Share


class ReportOptions(Section):
    figures: bool
    scores: bool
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
    names: dict[Text, Text]
    style: Text | None
    footers: bool


class ReportSettings(SignificanceSettings):
    name: Text
    out: Text | None
    results_only: bool
    compare_to: OneOrMore[Text]
    compare_metric: str | None
    compare_tolerance: PositiveFloat | None
    options: ReportOptions = Field(alias="report")
