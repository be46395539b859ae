"""Which detector is fitted for use, at which setting, and by which rule it flags rows."""

from enum import Enum, auto
from typing import NamedTuple

from runner.analysis.leaderboards import leaderboard
from runner.analysis.overview import Analysis
from runner.config.axes import CONTAMINATION
from runner.config.cards import DetectorCard
from runner.config.catalog import Catalog
from runner.config.compose import fitted_cards
from runner.config.experiment import ExperimentSettings
from runner.config.settings import Settings
from runner.detectors.requests import GridPoint, grid_points
from runner.errors import UserError
from runner.metrics.thresholds import LeastCost, PyThreshRule, ThresholdRule, threshold_rules
from runner.protocols import Protocol
from runner.status import Status

_CLEAN_ROWS = 10_000  # for trio, whose search for neighbours takes quadratic time


class Ground(Enum):
    """Why a detector was chosen."""

    NAMED = auto()
    DEFAULT = auto()
    LEADS = auto()
    LEADS_THE_USABLE = auto()


class Choice(NamedTuple):
    point: GridPoint
    ground: Ground


def with_default_detector(settings: Settings, protocol: Protocol) -> Settings:
    """Take our detector for training rows that hold outliers, or else that for clean ones."""
    name = "trimmed" if protocol.trains_on_outliers else "trio"
    card = DetectorCard(**Catalog().card("detectors", name)[name])
    most = settings.experiment.max_rows or (None if protocol.trains_on_outliers else _CLEAN_ROWS)
    return settings.changed(
        detectors=fitted_cards({name: card}, Catalog(), search=False), max_rows=most
    )


def candidates(settings: Settings) -> dict[str, DetectorCard]:
    """Return the detectors that the report shows and that can be used. Refuse a run without any."""
    cards, report = settings.experiment.detectors, settings.report
    names = [report.baseline] if report.baseline else report.options.detectors or list(cards)
    if not (kept := {name: cards[name] for name in names if not cards[name].command}):
        raise UserError(
            f"'{names[0]}' is a command, which keeps no model to score further rows with. "
            "Choose another detector."
        )
    if not (usable := {name: card for name, card in kept.items() if card.keeps_its_threshold}):
        raise UserError(
            f"'{next(iter(kept))}' scores each row by the rows that are scored with it, so its "
            "threshold does not carry over to another batch. Choose another detector."
        )
    return usable


def with_stated_contamination(settings: Settings) -> Settings:
    """Take the `contamination` among the detectors' own parameters, where they have one."""
    stated = {
        share
        for point in grid_points(candidates(settings))
        if isinstance(share := point.params.get("contamination"), float)
    }
    if len(stated) > 1:
        raise UserError("The detectors differ in their contamination. Give one as contamination=.")
    if any(share > 0.5 for share in stated):
        raise UserError(f"The detector's contamination is {max(stated)}, but can be 0.5 at most.")
    return settings.changed(contamination=[*stated]) if stated else settings


def flagging_rule(experiment: ExperimentSettings) -> ThresholdRule:
    """Return the rule of least cost, or else the first of PyThresh's, or the main tables' own."""
    rules = threshold_rules(experiment)
    asked = [key for key, rule in rules.items() if isinstance(rule, PyThreshRule)]
    preferred = (LeastCost.label, *asked, CONTAMINATION.usual, *rules)
    return next(rules[key] for key in preferred if key in rules)


def winner(analysis: Analysis) -> Choice:
    """Take the first usable detector of the leaderboard, at the setting that was chosen most."""
    results, rows = analysis.results, analysis.scenarios[analysis.headline].rows
    board, usable = (
        leaderboard(analysis, analysis.headline)["detector"],
        candidates(results.settings),
    )
    ran = set(rows.loc[rows["status"] == Status.OK, "detector"])
    if not (name := next((each for each in board if each in usable and each in ran), None)):
        raise UserError(f"No fit of '{next(iter(usable))}' succeeded, so it cannot be used.")

    rows, metric = rows[rows["detector"] == name], results.experiment.tuning_metric
    merits = rows[metric] if results.metrics[metric].higher_is_better else -rows[metric]
    merits = merits.groupby(rows["params"], sort=False).agg(["size", "mean"])
    best = merits.sort_values(["size", "mean"], ascending=False, kind="stable").index[0]
    point = next(each for each in grid_points({name: usable[name]}) if each.params_json == best)
    if results.settings.report.baseline or len(board) == 1:
        return Choice(point, Ground.NAMED)
    return Choice(point, Ground.LEADS if name == board.iloc[0] else Ground.LEADS_THE_USABLE)
