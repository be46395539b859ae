"""From the arguments of a call in Python to settings."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import runner.metrics
from runner.api.dataset_cards import Datasets, dataset_cards, is_pair
from runner.api.detector_cards import Detectors, detector_cards
from runner.config.cards import OBJECT_PREFIX
from runner.config.catalog import Catalog
from runner.config.command_schemas import Command, command_of
from runner.config.compose import composed_config, merged
from runner.config.hydra_calls import leaves
from runner.config.locations import expand_home
from runner.config.overrides import Override
from runner.data.files import find_files
from runner.data.sources import Reader
from runner.detectors.conventions import class_of
from runner.detectors.objects import Pickled
from runner.errors import UserError
from runner.metrics.metric import MetricFunction
from runner.run.pipeline import Objects


def compose_call(
    detectors: Detectors | None,
    datasets: Datasets | None,
    keywords: dict[str, Any],
    usual: type[Command] = Command,
) -> tuple[Command, Catalog, Objects]:
    """Turn a call's arguments into a command, a catalog, and the objects that have no card."""
    keys = _plain({key: _without_pandas(key, value) for key, value in keywords.items()})
    folder, experiment = keys.pop("config_dir", None), keys.pop("experiment", None)
    catalog = Catalog(None if folder is None else Path(folder))
    typed = [key for key, _ in leaves(keys)]
    groups, splitter = {"experiment": experiment}, None
    for group in ("protocol", "study"):
        if isinstance(choice := keys.get(group), str):
            groups[group] = keys.pop(group)
        elif isinstance(choice, dict) and "target" not in choice and "splitter" not in choice:
            groups[group] = choice.pop("name", None)
    overrides = [Override("", key, name) for key, name in groups.items() if name]
    typed += [override.key for override in overrides]
    config = composed_config(overrides, catalog)
    if keys.get("protocol") is not None and "protocol" not in groups:
        config["protocol"], splitter = _own_protocol(keys.pop("protocol"))

    reopens = bool(keys.get("results") or keys.get("side_by_side") or config["results"])
    pickles: dict[str, Pickled] = {}
    readers: dict[str, Reader] = {}
    functions: dict[str, MetricFunction] = {}
    if detectors is not None:
        named = _plain(_named_detectors(detectors))
        config["detectors"], pickles = detector_cards(named, overrides, catalog)
        typed.append("detectors")
    if datasets is not None:
        named, text = _named_datasets(datasets, catalog), keys.get("text")
        config["datasets"], readers = dataset_cards(named, text, catalog, reopens=reopens)
        typed.append("datasets")
    elif keys.keys() & {"data", "images"}:
        config["datasets"] = {}  # the caller's files replace the experiment's datasets
    if "metrics" in keys:
        config["metrics"], functions = _metric_cards(keys.pop("metrics"), catalog, reopens=reopens)
        typed.append("metrics")
    command = command_of(merged(config, keys), typed, catalog, usual)
    return command, catalog, Objects(readers, pickles, functions, splitter)


def _named_detectors(detectors: Detectors) -> dict[str, Any]:
    if isinstance(detectors, Mapping):
        return dict(detectors)
    items = detectors if isinstance(detectors, list | tuple) else [detectors]
    return _with_names(items, lambda item: class_of(item).__name__)


def _named_datasets(datasets: Datasets, catalog: Catalog) -> dict[str, Any]:
    """Name each dataset. Files become Paths, so that any remaining string is a card's name."""
    cards = catalog.names("datasets")

    def located(item: Any) -> Any:
        if isinstance(item, str) and item not in cards:
            return Path(item) if Path(item).suffix or expand_home(item).exists() else item
        return Path(item) if isinstance(item, PathLike) else item

    if isinstance(datasets, Mapping):
        return {name: located(item) for name, item in datasets.items()}
    is_several = isinstance(datasets, list | tuple) and not is_pair(datasets)
    items = [located(item) for item in (datasets if is_several else [datasets])]  # type: ignore[union-attr]
    named = _with_names([item for item in items if not isinstance(item, Path)], lambda _: "data")
    files = find_files([fspath(item) for item in items if isinstance(item, Path)])
    for name in files.keys() & named.keys():
        raise UserError(f"Two datasets are called '{name}'. Pass a dict, with a name for each.")
    return named | files


def _with_names(items: Sequence[Any], name_of: Callable[[Any], str]) -> dict[str, Any]:
    """Name each object, numbering duplicates as `name_2`. Card names stay, and count once."""
    named: dict[str, Any] = {}
    cards = {item for item in items if isinstance(item, str)}  # no object may take these names
    for item in items:
        if isinstance(item, str):
            named[item] = item
            continue
        stem = name_of(item)
        names = (stem if n == 1 else f"{stem}_{n}" for n in count(1))
        named[next(name for name in names if name not in named and name not in cards)] = item
    return named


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


def _without_pandas(key: str, value: Any) -> Any:
    """Make a list of a setting such as `frame.columns[:2]`, and refuse a table."""
    if isinstance(value, pd.DataFrame):
        raise UserError(
            f"{key} takes no DataFrame. Pass one as `datasets`, to fit() or to a fitted "
            "detector's predictions(), or save it and give the file's path."
        )
    if isinstance(value, list | tuple):
        return [_without_pandas(key, item) for item in value]
    return value.tolist() if isinstance(value, pd.Index | pd.Series) else value


def _plain(value: Any) -> Any:
    """Convert paths, tuples and NumPy values to the types that YAML would give."""
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
