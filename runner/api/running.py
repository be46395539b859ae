"""`benchmark()`, and what it returns."""

import sys
from contextlib import nullcontext
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner.api.datasets import Datasets, dataset_cards, datasets_in_memory, named_datasets
from runner.api.detectors import Detectors, detector_cards, named_detectors
from runner.comparison.published import load_published
from runner.config.catalog import Catalog
from runner.config.compose import composed_config, merged
from runner.config.overrides import Override
from runner.config.settings import Settings
from runner.config.validation import validated
from runner.errors import UserError
from runner.evaluation.results import Results
from runner.execution.pool import Pool
from runner.pipeline import Objects, run
from runner.progress import printing_to
from runner.report.contents import Report
from runner.report.folder import report_folder
from runner.report.writing import write_report


class Benchmark:
    """The results of `benchmark()`. Printing it shows the leaderboard and the failures."""

    def __init__(self, results: Results, settings: Settings) -> None:
        self._results, self._settings = results, settings

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows of results.csv. A column that holds only shares is numeric, as it is there."""
        return _typed(self._results.frame)

    @cached_property
    def timings(self) -> pd.DataFrame:
        """The rows of timings.csv."""
        return _typed(self._results.timings)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """Detectors by the six headline metrics, averaged over datasets."""
        return self._report.leaderboard()

    def write_report(self, out: str | PathLike[str] | None = None) -> Path:
        """Write the report folder that the command line would, and return its path."""
        settings = self._settings
        if out is not None:
            settings = settings.model_copy(update={"out": fspath(out)})
        with Pool(settings.jobs, settings.memory_limit) as pool:
            return write_report(self._results, settings, pool)[1]

    def __repr__(self) -> str:
        return self._report.terminal_summary()

    @cached_property
    def _report(self) -> Report:
        return Report(self._results)


def benchmark(
    detectors: Detectors | None = None,
    datasets: Datasets | None = None,
    *,
    experiment: str | None = None,
    config_dir: str | PathLike[str] | None = None,
    verbose: bool = True,
    **settings: Any,
) -> Benchmark:
    """Run detectors on datasets, as `python -m runner` does.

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

    Raises:
        UserError: For bad settings or data, before any fit. A fit that fails is a row with its
            `status`, and raises only under `strict=True`.
    """
    catalog = Catalog(None if config_dir is None else Path(config_dir))
    settings = {key: _plain(value) for key, value in settings.items()}
    groups = {"experiment": experiment}
    if isinstance(protocol := settings.get("protocol"), str):
        groups["protocol"] = settings.pop("protocol")
    elif isinstance(protocol, dict):
        groups["protocol"] = protocol.pop("name", None)
    overrides = [Override("", key, name) for key, name in groups.items() if name]
    config = composed_config(overrides, catalog)

    pickles: dict[str, bytes] = {}
    if detectors is not None:
        config["detectors"], pickles = detector_cards(
            _plain(named_detectors(detectors)), overrides, catalog
        )
    chosen = {} if datasets is None else named_datasets(datasets, catalog)
    if datasets is not None or "data" in settings:
        config["datasets"] = dataset_cards(chosen, catalog)
    checked = validated(merged(config, settings))
    objects = Objects(datasets_in_memory(chosen, checked), pickles)

    load_published(checked)
    if checked.out is not None:
        report_folder(checked)
    with (
        printing_to(sys.stderr) if verbose else nullcontext(),
        Pool(checked.jobs, checked.memory_limit, catalog.import_path) as pool,
    ):
        results = run(checked, pool, objects)
        if checked.out is not None:
            write_report(results, checked, pool)
    if checked.strict and (problem := results.reason_to_fail()):
        raise UserError(problem)
    return Benchmark(results, checked)


def _plain(value: Any) -> Any:
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    table = table.drop(columns="fit")
    for column in table.columns.intersection(["contamination", "outlier_rate"]):
        if pd.to_numeric(table[column], errors="coerce").notna().all():
            table[column] = table[column].astype(float)
    return table
