"""Composition: from a command's overrides to a config, and from that to `Settings`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from runner.config.cards import ARGUMENT_KEYS, DetectorCard
from runner.config.catalog import LITERAL_HINT, Catalog, member_cards, with_plain_target
from runner.config.hydra_calls import check_hydra_key, hydra_config, interpolated, leaves
from runner.config.members import with_resolved_members
from runner.config.overrides import GROUPS, Override, quoted, typed_keys
from runner.config.settings import CARD_GROUPS, Settings
from runner.config.validation import check_key, validated
from runner.errors import UserError, did_you_mean

_TUNED_KEYS = {*ARGUMENT_KEYS, "name", "max_rows", "max_features"}


class NeedsMultirun(UserError):
    """The settings describe several runs, where one was asked for."""


def compose_settings(overrides: Sequence[Override], catalog: Catalog) -> Settings:
    return settings_of(composed_config(overrides, catalog), typed_keys(overrides), catalog)


def composed_config(overrides: Sequence[Override], catalog: Catalog) -> dict[str, Any]:
    """Compose a single run's config. Each `${...}` stays unresolved until `settings_of`."""
    config = job_config(overrides, catalog)
    if config["hydra"]["mode"] == "MULTIRUN":
        raise NeedsMultirun("hydra.mode=MULTIRUN asks for a sweep, which only a command can run.")
    for override in overrides:
        if override.key.startswith("hydra.sweep"):
            raise NeedsMultirun(f"{override.key} is for a sweep. Add -m, or set hydra.run.dir.")
    place_in_hydras_folder(config, overrides, "hydra.run.dir", config["hydra"]["run"]["dir"])
    return config


def settings_of(config: Mapping[str, Any], keys: Iterable[str], catalog: Catalog) -> Settings:
    """Resolve and validate a config. `keys` are those that the user set, even to a default."""
    typed = set(keys)
    if any(key.partition(".")[0] == "hydra" for key in typed):
        raise UserError("Hydra's own settings are for the command line. Pass out or name.")
    values = _resolved(config, catalog)
    for key, value in leaves(values):
        is_required = isinstance(value, str) and value == "???"  # Hydra's mark
        if is_required and key not in typed and not key.endswith("missing"):
            raise UserError(f"{key} is left open with ???. Give it a value: {key}=...")
    if values.get("test_data") and "protocol" not in typed:
        given = merged(values["protocol"] or {}, Catalog().card("protocol", "given"))
        values = _resolved({**config, "protocol": given}, catalog)
    settings = validated(values)
    if not settings.reading.fits_its_own:  # saved results have a say in `search`
        return settings
    experiment = settings.experiment
    cards = fitted_cards(experiment.detectors, catalog, search=experiment.search)
    return settings.changed(detectors=cards)


def fitted_cards(
    cards: Mapping[str, DetectorCard], catalog: Catalog, *, search: bool
) -> dict[str, DetectorCard]:
    """Leave in each detector's card only what is fitted: its grid, and any members spelt out."""
    return {
        name: with_resolved_members(card.as_fitted(search=search), catalog)
        for name, card in cards.items()
    }


def default_config() -> dict[str, Any]:
    return deepcopy(_default_config())


@cache
def _default_config() -> dict[str, Any]:
    return _resolved(composed_config([], Catalog()), Catalog())


def _resolved(config: Mapping[str, Any], catalog: Catalog) -> dict[str, Any]:
    """Fill in interpolations, and bring the cards into the schema's form."""
    values = interpolated(config)
    for group in ("protocol", "study"):
        values[group] = with_plain_target(values.get(group), group)
    for group in ("detectors", "metrics"):
        if isinstance(cards := values.get(group), dict):
            values[group] = {n: with_plain_target(cards[n], f"{group}.{n}") for n in cards}
    if config_dir := catalog.config_dir:
        cards = values["datasets"]
        values["datasets"] = {name: _located(cards[name], config_dir) for name in cards}
    if "seeds" in values:
        values["seeds"] = _digits_as_numbers(values["seeds"])
    return values


def _digits_as_numbers(value: Any) -> Any:
    """Convert digits to numbers, because a seed from an environment variable is text."""
    if isinstance(value, list):
        return list(map(_digits_as_numbers, value))
    return int(value) if isinstance(value, str) and value.isdecimal() else value


def job_config(overrides: Sequence[Override], catalog: Catalog) -> dict[str, Any]:
    """Compose the config of one run or sweep job, except for its report folder."""
    checked = [
        _checked(each, catalog)
        for each in overrides
        if not each.is_for_hydra or check_hydra_key(each.key, each.text)
    ]
    without_hydra = _saved_names(checked, catalog)
    if any(each.key == "study" and each.items == ["null"] for each in checked):
        without_hydra["study"] = None  # Hydra takes no null for a group
    removals = [e for e in checked if (e.prefix, e.key) == ("~", "datasets") and e.text]
    for_hydra = [each for each in checked if each.key not in without_hydra and each not in removals]
    config = _with_cards(for_hydra, catalog)
    if "experiment" in config:
        raise UserError("An experiment's file must start with the line `# @package _global_`.")
    for override in checked:
        if override.is_text:
            config = _with_text(config, override)
    config |= without_hydra

    typed, job = {override.key: override for override in checked}, config["hydra"]["job"]
    if config.get("name") == "run" and "name" not in typed:
        if job["name"]:
            config["name"] = "${hydra:job.name}"
        elif "experiment" in typed:
            config["name"] = typed["experiment"].items[0]
    job["name"] = job["name"] or "${name}"
    if typed.keys() & {"data", "images"} and "experiment" in typed and "datasets" not in typed:
        config["datasets"] = {}  # the user's files replace the experiment's datasets
    for group in CARD_GROUPS:
        config[group] = config.get(group) or {}
    _complete_protocol_and_study(config)
    config["detectors"] = _without_stubs(config["detectors"], checked, catalog)
    config["datasets"] = _without(_with_members(config["datasets"], catalog), removals, catalog)
    _record_command(config["hydra"], overrides)
    return config


def _complete_protocol_and_study(config: dict[str, Any]) -> None:
    """Name both cards after their files. Default to holdout, and record if it was a default."""
    runtime, stated = config["hydra"]["runtime"], config.get("protocol", {})
    runtime["has_protocol"] = bool(runtime["choices"].get("protocol") or stated)
    if not runtime["choices"].get("protocol") and isinstance(stated, dict):
        config["protocol"] = merged(Catalog().card("protocol", "holdout"), stated)
        runtime["choices"]["protocol"] = "holdout"
    for group in ("protocol", "study"):
        if isinstance(card := config.get(group), dict):
            card.setdefault("name", runtime["choices"].get(group) or group)


def place_in_hydras_folder(
    config: dict[str, Any], overrides: Sequence[Override], key: str, folder: str | None
) -> bool:
    """Set `out` to the `folder` of Hydra's `key`, unless `out` wins. Tell whether it was set."""
    typed = {override.key for override in overrides}
    if {key, "out"} <= typed:
        raise UserError(f"out= and {key}= both name the report's folder. Give one of them.")
    is_used = bool(folder) and (key in typed or config.get("out") is None)
    if is_used:
        config["out"] = folder
    config["hydra"]["runtime"]["output_dir"] = folder or "${out}"
    return is_used


def _record_command(hydra: dict[str, Any], overrides: Sequence[Override]) -> None:
    """Record the command as typed, because Hydra saw only some overrides, rewritten."""
    task = [override for override in overrides if not override.is_for_hydra]
    hydra["overrides"] = {"task": list(map(str, task))}
    style = hydra["job"]["config"]["override_dirname"]
    shown = sorted(
        str(override)
        for override in task
        if override.key not in style["exclude_keys"] and "override_dirname" not in override.text
    )
    name = style["item_sep"].join(re.sub(r"[/\\]", "_", each) for each in shown)
    hydra["job"]["override_dirname"] = name.replace("=", style["kv_sep"])


def _with_text(config: Mapping[str, Any], override: Override) -> dict[str, Any]:
    """Set a text key, or remove entries of `report.names`."""
    if override.path[:2] == ["report", "names"] and override.value in (None, {}):
        if not isinstance(report := config.get("report"), dict):
            return dict(config)  # which has no names, and is checked later
        is_one_name = len(override.path) > 2 and isinstance(report.get("names"), dict)
        names = report["names"] if is_one_name else {}
        kept = {name: shown for name, shown in names.items() if name != override.path[-1]}
        return {**config, "report": report | {"names": kept}}
    nested = override.value
    for part in reversed(override.path):
        nested = {part: nested}
    return merged(config, nested)


def _with_cards(overrides: Sequence[Override], catalog: Catalog) -> dict[str, Any]:
    """Have Hydra compose the cards and all overrides but those of text keys."""
    overrides = [each for each in overrides if not each.is_text]
    for override in overrides:
        if override.key in GROUPS and override.prefix != "~":
            for name in override.items:
                catalog.require(override.key, name)
    additions = [each for each in overrides if each.prefix == "+" and each.key in CARD_GROUPS]
    others = [each for each in overrides if each not in additions]
    config = hydra_config(others, catalog)
    for addition in additions:  # Hydra drops `+detectors=` where `detectors=` is given too
        added = hydra_config([*others, replace(addition, prefix="")], catalog)
        config = merged(config, {addition.key: added[addition.key]})
    return config


def _saved_names(overrides: Sequence[Override], catalog: Catalog) -> dict[str, Any]:
    """Select datasets and metrics without Hydra under results=, where they may have no card."""
    typed = {each.key: each for each in overrides if not each.prefix}
    cards: dict[str, Any] = {}
    opens = typed.keys() & {"results", "side_by_side"}
    if opens and "datasets" in typed:
        cards["datasets"] = {name: {} for name in typed["datasets"].items}
    if opens and "metrics" in typed:
        choices = map(catalog.metric_choice, typed["metrics"].items)
        cards["metrics"] = {name: card for each in choices for name, card in each.items()}
    return cards


def merged(config: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(config)
    for key, value in values.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result


def _checked(override: Override, catalog: Catalog) -> Override:
    """Check an override, and rewrite it for Hydra, which alone would accept `+timout=3`."""
    key = override.key
    if "@" in override.path[0]:
        raise UserError(f"'{override}': Hydra's @package is not supported in a command.")
    if override.path[0] not in (*GROUPS, "hydra"):  # a card's keys depend on its `_target_`
        check_key(key)
    if key.startswith("detectors.") and not key.endswith(".name") and override.has_python_literal:
        raise UserError(f"{key}={override.text} is written as in Python. {LITERAL_HINT}")
    if override.is_sweep:
        values = ",".join(choice.text for choice in override.choices(catalog))
        raise NeedsMultirun(
            f"'{override}' gives several values. Write a list, {key}=[{values}], "
            "or add -m for one run and report per value."
        )
    if override.is_text or override.prefix == "~":
        return override
    if not override.text:
        raise UserError(f"{key}= needs a value.")
    if key not in GROUPS:
        return replace(override.in_hydras_grammar(), prefix="++")

    # A choice of cards comes before composition, so it can refer only to the environment.
    names = [quoted(str(name)) for name in dict.fromkeys(interpolated({key: override.items})[key])]
    if key in CARD_GROUPS:
        return Override(override.prefix[:1], key, f"[{','.join(names)}]")
    if len(names) != 1:
        raise UserError(f"A run has one {key}. For several runs, write -m {key}=a,b.")
    return Override("+" if key == "experiment" else "", key, names[0])


def _without_stubs(
    cards: dict[str, Any], overrides: Sequence[Override], catalog: Catalog
) -> dict[str, Any]:
    """Drop the stubs that an experiment's tuning leaves of cards that are not selected."""
    selection = [override for override in overrides if override.key == "detectors"]
    mentioned = {name for override in selection for name in override.items}
    mentioned |= {each.path[1] for each in overrides if each.key.startswith("detectors.")}
    is_replaced = any(not override.prefix for override in selection)

    def is_stub(name: str) -> bool:
        if is_replaced and name in catalog.files("detectors"):
            return True
        may_be_stub = bool(selection) or name in Catalog().files("detectors")
        return may_be_stub and isinstance(cards[name], dict) and set(cards[name]) <= _TUNED_KEYS

    return {name: cards[name] for name in cards if name in mentioned or not is_stub(name)}


def _without(
    cards: dict[str, Any], removals: Sequence[Override], catalog: Catalog
) -> dict[str, Any]:
    """Leave out the datasets, collections and selections that `~datasets=` names."""
    for name in (name for each in removals for name in each.items):
        if cards.keys().isdisjoint(unwanted := catalog.datasets_in(name)):
            raise UserError(f"~datasets: this run has no '{name}'. {did_you_mean(name, cards)}")
        cards = {key: card for key, card in cards.items() if key not in unwanted}
    return cards


def _with_members(cards: dict[str, Any], catalog: Catalog) -> dict[str, Any]:
    """Replace the card of each collection, or of a selection from one, with its members' cards."""
    expanded: dict[str, Any] = {}
    for name, card in cards.items():
        own = {name: card}
        if isinstance(card, dict) and "members" in card:
            own = member_cards(name, card)
        elif isinstance(card, dict) and "selection" in card:
            members = catalog.members()
            for key in set(card["selection"]) - members.keys():
                raise UserError(f"The selection '{name}' lists '{key}', which no collection has.")
            own = {key: members[key] for key in card["selection"]}
        expanded = merged(expanded, own)
    return expanded


def _located(card: Any, config_dir: Path) -> Any:
    """Look for a card's relative paths in the working directory, and then beside the card."""
    if not isinstance(card, dict):
        return card
    located = dict(card)
    for key in ("path", "test_path", "label_file"):
        if isinstance(card.get(key), str):
            paths = (folder / card[key] for folder in (Path(), config_dir / "datasets", config_dir))
            located[key] = next((str(path) for path in paths if path.exists()), card[key])
    return located
