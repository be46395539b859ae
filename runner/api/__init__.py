"""The Python interface: run a benchmark, or open a saved one."""

from __future__ import annotations  # so that help() shows the short names of types

import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

import runner.metrics
from runner.api.dataset_cards import Datasets, dataset_cards, datasets_in_memory, named_datasets
from runner.api.detector_cards import Detectors, detector_cards, named_detectors
from runner.api.outcome import Benchmark as Benchmark
from runner.api.outcome import Comparison as Comparison
from runner.config.cards import OBJECT_PREFIX
from runner.config.catalog import Catalog
from runner.config.compose import composed_config, merged, settings_of
from runner.config.hydra_calls import leaves
from runner.config.overrides import Override
from runner.config.settings import Settings
from runner.config.targets import importing_from
from runner.detectors.objects import Pickled
from runner.errors import UserError
from runner.execution.processes.pool import Pool
from runner.metrics.metric import MetricFunction
from runner.progress import printing_to
from runner.report.side_by_side import SideBySide
from runner.report.writing import check_report, write_report
from runner.run.pipeline import Objects
from runner.run.reopening import obtain_results, opened_apart, reopened

Folder = str | PathLike[str]


def benchmark(
    detectors: Detectors | None = None,
    datasets: Datasets | None = None,
    *,
    experiment: str | None = None,
    config_dir: Folder | None = None,
    verbose: bool = True,
    **settings: Any,
) -> Benchmark:
    """Run detectors on datasets as `python -m runner` does, and return the results.

    Args:
        detectors: Card names, estimator objects or classes: one, a list, or a dict by name. In a
            dict, a value may also be a card, such as `{"target": ..., "grid": ...}`.
        datasets: Card names, files, `(X, y)` pairs or DataFrames with a label column: one, a
            list, or a dict by name.
        experiment: An experiment to start from, such as "quick".
        config_dir: A folder of your own cards.
        verbose: Whether to print what was read, and progress, to standard error.
        **settings: Any key of the command line, such as `seeds=[0, 1]`, `protocol="novelty"` or
            `costs={"miss": 10, "false_alarm": 1}`. With `out`, the report is written at once.
            `metrics` may also hold functions of `(y_true, y_score)`, in a list or a dict by name,
            and `protocol` may be a scikit-learn-style splitter.

    Raises:
        UserError: For bad settings or data, before any fit. A failed fit raises only with
            `strict=True`. Otherwise, its row in the results' `frame` has the `status`.
    """
    catalog = Catalog(None if config_dir is None else Path(config_dir))
    checked, objects = _compose_call(detectors, datasets, experiment, catalog, settings)
    if checked.report.out is not None:
        check_report(checked)
    with (
        printing_to(sys.stderr) if verbose else nullcontext(),
        Pool(checked.execution.jobs, checked.execution.memory_limit, catalog.import_path) as pool,
    ):
        results = obtain_results(checked, catalog, pool, objects)
        if checked.report.out is not None:
            write_report(results, pool)
    if checked.execution.strict and (problem := results.reason_to_fail()):
        raise UserError(problem)
    return Benchmark(results)


def load(
    results: Folder | Sequence[Folder],
    *,
    datasets: str | Sequence[str] | None = None,
    config_dir: Folder | None = None,
    **settings: Any,
) -> Benchmark:
    """Open saved results as `results=` does, without fitting or running code that they name.

    Args:
        results: A report folder, a name of shipped results such as "adbench_novelty", or a list
            of these to join.
        datasets: The datasets to keep; all by default.
        config_dir: A folder of your own cards.
        **settings: Any key that needs no fit, such as `metrics`, `baseline` or `report`.

    Raises:
        UserError: For a damaged folder, or results that cannot be compared.
    """
    if "detectors" in settings:
        raise UserError("load() fits nothing. To add detectors, call benchmark(results=...).")
    catalog = Catalog(None if config_dir is None else Path(config_dir))
    checked, objects = _compose_call(None, datasets, None, catalog, settings | {"results": results})
    with importing_from(catalog.import_path):
        opened = Benchmark(reopened(checked, catalog, objects, pool=None))
    if checked.report.out is not None:
        opened.write_report()
    return opened


def side_by_side(
    runs: Sequence[Folder],
    *,
    datasets: str | Sequence[str] | None = None,
    config_dir: Folder | None = None,
    **settings: Any,
) -> Comparison:
    """Compare saved runs that cannot be joined, as `side_by_side=` does.

    Args:
        runs: Two or more report folders, or names of shipped results.
        datasets: The datasets to keep; all by default.
        config_dir: A folder of your own cards.
        **settings: Any key that `load` takes. With `out`, the report is written at once.
    """
    if "detectors" in settings:
        raise UserError("side_by_side() fits nothing. Choose with report={'detectors': [...]}.")
    catalog = Catalog(None if config_dir is None else Path(config_dir))
    checked, objects = _compose_call(
        None, datasets, None, catalog, settings | {"side_by_side": runs}
    )
    comparison = Comparison(SideBySide(opened_apart(checked, catalog, objects), checked))
    if checked.report.out is not None:
        comparison.write_report()
    return comparison


def _compose_call(
    detectors: Detectors | None,
    datasets: Datasets | None,
    experiment: str | None,
    catalog: Catalog,
    keys: dict[str, Any],
) -> tuple[Settings, Objects]:
    """Turn a call's arguments into settings, and the objects that no card can describe."""
    keys = _plain(keys)
    typed = [key for key, _ in leaves(keys)]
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
