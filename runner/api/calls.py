"""From the arguments of a call in Python to settings."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

import numpy as np

import runner.metrics
from runner.api.dataset_cards import Datasets, dataset_cards, datasets_in_memory, named_datasets
from runner.api.detector_cards import Detectors, detector_cards, named_detectors
from runner.config.cards import OBJECT_PREFIX
from runner.config.catalog import Catalog
from runner.config.compose import composed_config, merged, settings_of
from runner.config.hydra_calls import leaves
from runner.config.overrides import Override
from runner.config.settings import Settings
from runner.detectors.objects import Pickled
from runner.errors import UserError
from runner.metrics.metric import MetricFunction
from runner.run.pipeline import Objects


def compose_call(
    detectors: Detectors | None,
    datasets: Datasets | None,
    experiment: str | None,
    catalog: Catalog,
    keys: dict[str, Any],
) -> tuple[Settings, Objects]:
    """Turn a call's arguments into settings, and the objects that no card can describe."""
    keys = _plain(keys)
    typed = [key for key, _ in leaves(keys)]
    typed += ["experiment"] if experiment else []
    groups, splitter = {"experiment": experiment}, None
    for group in ("protocol", "study"):
        if isinstance(choice := keys.get(group), str):
            groups[group] = keys.pop(group)
        elif isinstance(choice, dict) and "target" not in choice and "splitter" not in choice:
            groups[group] = choice.pop("name", None)
    overrides = [Override("", key, name) for key, name in groups.items() if name]
    config = composed_config(overrides, catalog)
    if (protocol := keys.get("protocol")) is not None and "protocol" not in groups:
        config["protocol"], splitter = _own_protocol(keys.pop("protocol"))
    if isinstance(protocol, dict) and groups.get("protocol"):
        typed.append("protocol")

    pickles: dict[str, Pickled] = {}
    if detectors is not None:
        named = _plain(named_detectors(detectors))
        config["detectors"], pickles = detector_cards(named, overrides, catalog)
        typed.append("detectors")
    reopens = bool(keys.get("results") or keys.get("side_by_side") or config["results"])
    chosen = {} if datasets is None else named_datasets(datasets, catalog)
    if datasets is not None or keys.keys() & {"data", "images"}:
        # Saved results have their own cards.
        only_names: dict[str, Any] = {name: {} for name in chosen}
        config["datasets"] = (
            only_names if reopens else dataset_cards(chosen, keys.get("text"), catalog)
        )
    if datasets is not None:
        typed.append("datasets")
    functions: dict[str, MetricFunction] = {}
    if "metrics" in keys:
        config["metrics"], functions = _metric_cards(keys.pop("metrics"), catalog, reopens=reopens)
        typed.append("metrics")
    settings = settings_of(merged(config, keys), typed)
    return settings, Objects(datasets_in_memory(chosen), pickles, functions, splitter)


def _own_protocol(protocol: Any) -> tuple[dict[str, Any], Any]:
    """Return a card and a splitter, given a splitter or a dict of card keys that may hold one."""
    card = dict(protocol) if isinstance(protocol, dict) else {"splitter": protocol}
    if (splitter := card.pop("splitter", None)) is None:
        return {"name": "own"} | card, None
    kind = type(splitter).__name__
    shown = kind if " at 0x" in repr(splitter) else " ".join(repr(splitter).split())
    made = {"name": kind, "target": OBJECT_PREFIX + kind}
    return made | {"description": f"split by {shown}"} | card, splitter


def _metric_cards(
    metrics: Any, catalog: Catalog, *, reopens: bool
) -> tuple[dict[str, Any], dict[str, MetricFunction]]:
    if isinstance(metrics, Mapping):
        named = list(metrics.items())
    else:
        items = metrics if isinstance(metrics, list) else [metrics]
        named = [(getattr(each, "__name__", ""), each) for each in items]
    built_in = Catalog().metric_cards()
    cards: dict[str, Any] = {}
    functions = {}
    for name, item in named:
        if name in built_in and getattr(runner.metrics, name) is item:
            item = name
        if isinstance(item, str):
            if item in catalog.files("metrics") or not reopens:
                catalog.require("metrics", item)
            cards |= catalog.metric_choice(item)
            continue
        if name in (*built_in, *cards) or not name.isidentifier():
            raise UserError(
                f"The metric name '{name}' is taken or not valid. "
                "Pass a dict, as in metrics={'mine': function}."
            )
        cards[name] = dict(item) if isinstance(item, dict) else {"target": item}
        if callable(function := cards[name].get("target")):
            functions[name] = function
            cards[name]["target"] = OBJECT_PREFIX + getattr(function, "__name__", "a function")
    return cards, functions


def _plain(value: Any) -> Any:
    """Convert paths, tuples and NumPy values to the types that YAML would give."""
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
