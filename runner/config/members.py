"""The members of an ensemble: from the names of cards to their targets and parameters."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from runner.config.cards import DetectorCard
from runner.config.catalog import Catalog, read_yaml, target_of, with_plain_target
from runner.config.fields import Section, Text
from runner.config.validation import validated_as
from runner.errors import UserError

_ENSEMBLE = "runner.detectors.methods.ensemble.Ensemble"
_FROM_CARD = {"convention", "max_rows", "max_features"}


class Member(Section):
    """It has one of `card`, `target` and `detector`. Its other keys override the card's."""

    card: Text | None = None
    target: str | None = None
    detector: Any = None  # an estimator, or a nested card
    params: dict[str, Any] = {}
    scaler: Literal["standard", "minmax", "robust", "quantile", "whiten", "none"] = "standard"
    folds: Annotated[int, Field(ge=2)] | None = None  # score training rows out of sample
    convention: Literal["pyod", "sklearn"] | None = None
    max_rows: PositiveInt | None = None
    max_features: PositiveInt | None = None


def with_resolved_members(card: DetectorCard, catalog: Catalog) -> DetectorCard:
    """Spell out an ensemble's members, so that the store and saved results cover their cards."""
    if card.target != _ENSEMBLE:
        return card
    given = card.params.get("members")
    lists = card.grid.get("members", [default_members() if given is None else given])
    resolved = [resolved_members(each, catalog) for each in lists]
    update: dict[str, Any] = {"params": card.params | {"members": resolved[0]}}
    if "members" in card.grid:
        update = {"grid": card.grid | {"members": resolved}}
    cards = (_card_of(_parsed(member), catalog) for each in lists for member in each)
    if any(each.scoring != "inductive" for each in cards):
        update["scoring"] = "batch"
    return card.model_copy(update=update)


def default_members() -> list[Any]:
    return list(_named_card("ensemble", Catalog()).params["members"])


def resolved_members(members: Any, catalog: Catalog) -> list[dict[str, Any]]:
    """Give each member a `detector`, a `scaler`, and the limits and convention of its card."""
    if not (isinstance(members, list | tuple) and members):
        raise UserError(f"An ensemble's members must be a list, such as [knn,lof], not {members}.")
    try:
        return [_resolved(_parsed(member), catalog) for member in members]
    except UserError as error:
        raise UserError(f"A member of the ensemble is not valid. {error}") from None


def _parsed(given: Any) -> Member:
    if not isinstance(given, dict):
        given = {"card": given} if isinstance(given, str) else {"detector": given}
    member = validated_as(Member, given)
    if sum(each is not None for each in (member.card, member.target, member.detector)) != 1:
        raise UserError("Give it either a card or a target, as in {card: knn, scaler: minmax}.")
    is_estimator = hasattr(member.detector, "fit") and not isinstance(member.detector, type)
    if member.detector is not None and not (is_estimator or target_of(member.detector)):
        raise UserError(f"{member.detector} is neither a card's name nor an estimator object.")
    if member.detector is not None and member.params:
        raise UserError("Its params go with a card or a target, not with a detector.")
    return member


def _card_of(member: Member, catalog: Catalog) -> DetectorCard:
    """Return the card that the member names, or one with what is known of its class."""
    if member.card:
        return _named_card(member.card, catalog)
    target = member.target or target_of(member.detector)
    scoring = Catalog().detector_cards().get(target, {}).get("scoring", "inductive")
    return DetectorCard(target=target, scoring=scoring)


def _resolved(member: Member, catalog: Catalog) -> dict[str, Any]:
    card = _card_of(member, catalog)
    if card.needs_labels:
        raise UserError(f"'{member.card}' needs labels, and an ensemble gets none.")
    if card.command:
        raise UserError(f"'{member.card}' is a command, and an ensemble needs a class.")
    if card.target == _ENSEMBLE:
        raise UserError("It is an ensemble itself. List that one's members instead.")
    nested = {"target": card.target, "params": card.params | member.params}
    keys = card.model_dump(include=_FROM_CARD)
    keys |= member.model_dump(include={*_FROM_CARD, "folds"}, exclude_unset=True)
    stated = {key: value for key, value in keys.items() if value is not None}
    detector = nested if member.detector is None else member.detector
    return {"detector": detector, "scaler": member.scaler, **stated}


def _named_card(name: str, catalog: Catalog) -> DetectorCard:
    catalog.require("detectors", name)
    cards = read_yaml(catalog.files("detectors")[name])
    card = cards.get(name) or next(iter(cards.values()))
    return validated_as(DetectorCard, with_plain_target(card, f"detectors.{name}"))
