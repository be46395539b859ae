"""From Hydra's configs and a command's overrides to checked settings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner.config.catalog import Catalog, member_cards, read_yaml
from runner.config.overrides import Override
from runner.config.settings import CARD_GROUPS, Settings
from runner.config.validation import check_key, validated
from runner.errors import UserError

_SINGLE_GROUPS = ("experiment", "protocol", "study")
_TUNED_KEYS = {"params", "grid", "name", "max_rows", "max_features"}


def compose_settings(overrides: Sequence[Override], catalog: Catalog) -> Settings:
    return settings_of(composed_config(overrides, catalog), [each.key for each in overrides])


def settings_of(config: Mapping[str, Any], typed_keys: Iterable[str]) -> Settings:
    """`typed_keys` count as the user's choice even where they hold the default."""
    typed = set(typed_keys)
    if config.get("test_data") and "protocol" not in typed:
        config = merged(config, {"protocol": Catalog().card("protocol", "given")})
    settings = validated(config)
    if not settings.reading.results:
        return settings
    chosen = _chosen(settings.as_config(), validated(default_config()).as_config(), typed)
    return replace(settings, chosen=chosen)


def default_config() -> dict[str, Any]:
    return composed_config([], Catalog())


def _chosen(config: dict[str, Any], defaults: dict[str, Any], typed: set[str]) -> dict[str, Any]:
    """The keys that were typed, or that an experiment has changed."""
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


def composed_config(overrides: Sequence[Override], catalog: Catalog) -> dict[str, Any]:
    by_name = _saved_names(overrides, catalog)
    overrides = [_checked(each, catalog) for each in overrides if each.key not in by_name]
    additions = [each for each in overrides if each.prefix == "+" and each.key in CARD_GROUPS]
    others = [str(each) for each in overrides if not each.is_text and each not in additions]
    config = _composed(others, catalog)
    for addition in additions:  # Hydra drops `+detectors=` where `detectors=` is given too
        added = _composed([*others, str(addition).removeprefix("+")], catalog)
        config = merged(config, {addition.key: added[addition.key]})
    if "experiment" in config:
        raise UserError("An experiment's file must start with the line `# @package _global_`.")
    for override in overrides:
        if override.is_text:
            section, _, key = override.key.rpartition(".")
            (config[section] if section else config)[key] = override.value
    config |= by_name

    typed = {override.key: override for override in overrides}
    if "experiment" in typed and config["name"] == "run":
        config["name"] = typed["experiment"].text
    if "data" in typed and "experiment" in typed and "datasets" not in typed:
        config["datasets"] = {}  # the experiment is wanted on these files, not beside them
    for group in CARD_GROUPS:
        config[group] = config.get(group) or {}
    config["detectors"] = _without_stubs(config["detectors"], overrides, catalog)
    config["datasets"] = _located(_expanded(config["datasets"]), catalog)
    return config


def _saved_names(overrides: Sequence[Override], catalog: Catalog) -> dict[str, dict[str, Any]]:
    """With results=, a dataset or metric may be one that only those results know."""
    typed = {each.key: each for each in overrides if not each.prefix}
    if "results" not in typed:
        return {}
    cards: dict[str, dict[str, Any]] = {}
    if "datasets" in typed:
        cards["datasets"] = {name: {} for name in typed["datasets"].items}
    if "metrics" in typed:
        files = catalog.files("metrics")
        cards["metrics"] = {}
        for name in typed["metrics"].items:
            cards["metrics"] |= read_yaml(files[name]) if name in files else {name: {}}
    return cards


def merged(config: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(config)
    for key, value in values.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result


def _checked(override: Override, catalog: Catalog) -> Override:
    """Hydra accepts `+timout=3`, and names no alternatives to a typo in a list."""
    key = override.key
    if key not in (*CARD_GROUPS, *_SINGLE_GROUPS):
        check_key(key)
    if override.is_text or override.prefix == "~":
        return override
    if not override.text:
        raise UserError(f"{key}= needs a value.")
    if len(choices := override.choices()) > 1:
        values = ",".join(choice.text for choice in choices)
        raise UserError(
            f"'{override}' gives several values. Write a list, {key}=[{values}], "
            "or add -m for one run and report per value."
        )
    if key in CARD_GROUPS:
        names = list(dict.fromkeys(override.items))
        for name in names:
            if path := catalog.require(key, name):
                _check_card_file(path)
        return Override(override.prefix[:1], key, f"[{','.join(map(repr, names))}]")
    if key in _SINGLE_GROUPS:
        if (path := catalog.require(key, override.text)) and key == "experiment":
            _check_experiment_file(path)
        return Override("+" if key == "experiment" else "", key, override.text)
    return Override("++", key, override.text)


def _check_card_file(path: Path) -> None:
    content = read_yaml(path)
    if not content or not all(
        isinstance(content[key], dict) for key in content.keys() - {"defaults"}
    ):
        raise UserError(
            f"{path} must start with the card's name, `{path.stem}:`, "
            "and hold its keys indented below that."
        )


def _check_experiment_file(path: Path) -> None:
    content = read_yaml(path)
    for group in (*CARD_GROUPS, "protocol", "study"):
        if not isinstance(content.get(group, {}), dict):
            raise UserError(
                f"{path} must choose its {group} under `defaults:`, "
                f"with the line `- override /{group}: {content[group]}`."
            )


def _composed(overrides: list[str], catalog: Catalog) -> dict[str, Any]:
    # Hydra's public entry points keep global state, which would clash with a caller's own Hydra
    # app, and @hydra.main crashes on Python 3.14.
    setbase("1.3")
    Plugins.instance()
    search_path = ConfigSearchPathImpl()
    search_path.append("hydra", "pkg://hydra.conf")
    for root in catalog.roots:
        search_path.append("main", f"file://{root}")
    search_path.append("schema", "structured://")
    for name, card in catalog.members().items():
        ConfigStore.instance().store(group="datasets", name=name, node={name: card})
    try:
        config = ConfigLoaderImpl(search_path).load_configuration(
            "config", overrides, RunMode.RUN, validate_sweep_overrides=False
        )
        OmegaConf.set_struct(config, False)
        choices = config.pop("hydra").runtime.choices
        for group in ("protocol", "study"):
            if isinstance(config.get(group), DictConfig) and "name" not in config[group]:
                config[group].name = choices.get(group) or group
        return cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        if isinstance(error, MissingConfigException) and "/" in (error.missing_cfg_file or ""):
            group, _, name = str(error.missing_cfg_file).rpartition("/")
            catalog.require(group, name)
        cause = " ".join(str(error).split("\n\n")[0].split())
        raise UserError(f"Cannot compose the configuration: {cause}") from None


def _without_stubs(
    cards: dict[str, Any], overrides: Sequence[Override], catalog: Catalog
) -> dict[str, Any]:
    """An experiment that tunes a card leaves a stub behind when the command deselects it."""
    selection = [override for override in overrides if override.key == "detectors"]
    if not selection:
        return cards
    mentioned = {name for override in selection for name in override.items} | {
        override.key.split(".")[1] for override in overrides if "detectors." in override.key
    }
    is_replaced = any(not override.prefix for override in selection)

    def is_stub(name: str, card: Any) -> bool:
        is_deselected = is_replaced and name in catalog.files("detectors")
        return is_deselected or (isinstance(card, dict) and set(card) <= _TUNED_KEYS)

    return {n: card for n, card in cards.items() if n in mentioned or not is_stub(n, card)}


def _expanded(cards: dict[str, Any]) -> dict[str, Any]:
    expanded: dict[str, Any] = {}
    for name, card in cards.items():
        is_collection = isinstance(card, dict) and "members" in card
        expanded = merged(expanded, member_cards(name, card) if is_collection else {name: card})
    return expanded


def _located(cards: dict[str, Any], catalog: Catalog) -> dict[str, Any]:
    """A card's relative path is from the working directory or, failing that, from the card."""
    for card in cards.values():
        if catalog.config_dir and isinstance(card, dict) and isinstance(card.get("path"), str):
            folders = (Path(), catalog.config_dir / "datasets", catalog.config_dir)
            paths = (folder / card["path"] for folder in folders)
            card["path"] = next((str(path) for path in paths if path.exists()), card["path"])
    return cards
