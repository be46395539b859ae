"""Published tables of datasets by detectors: reading them, and how near a run comes to them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from runner.analysis.failures import MissingFits
from runner.analysis.overview import Analysis
from runner.analysis.verdict import ranks_within_datasets
from runner.arrays import Floats
from runner.config.cards import DetectorCard, ReadOptions
from runner.config.catalog import Catalog
from runner.config.locations import expand_home
from runner.config.settings import Settings
from runner.data.files import read_table
from runner.errors import UserError, did_you_mean
from runner.results.model import Published

_DETECTOR_ALIASES = {
    "feature_bagging": "FB",
    "lightgbm": "LGB",
    "xgboost": "XGB",
    "catboost": "CatB",
}
_METRIC_ALIASES = {
    "aucpr": "pr_auc",
    "auprc": "pr_auc",
    "aupr": "pr_auc",
    "averageprecision": "pr_auc",
    "prn": "precision_at_n",
}
_NO_RESULT = ["failed", "skipped", "error", "timeout", "OOM", "OOT", "DNF", "-", "--", "–"]
# A cell may go on, as in "0.91 ± 0.02" or "56.65(3)".
_LEADING_NUMBER = r"^\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_ROUNDING = 1e-12


def load_published(settings: Settings) -> list[Published]:
    detectors = settings.experiment.detectors
    metrics = [*Catalog().metric_cards(), *settings.experiment.metrics]
    stated = settings.report.compare_metric
    tables = [_read(expand_home(file), stated, metrics) for file in settings.report.compare_to]
    for table in tables:
        _as_fractions(table, detectors)  # which refuses a table of anything else
    return tables


def _read(path: Path, stated_metric: str | None, metrics: list[str]) -> Published:
    if not path.is_file():
        raise UserError(f"compare_to: there is no file '{path}'. Give the path of a CSV table.")
    table = read_table(path, ReadOptions(missing=_NO_RESULT)).rename(columns=str)
    texts = table.select_dtypes(exclude="number").columns
    if texts.empty:
        raise UserError(
            f"compare_to: '{path.name}' has no column of dataset names. It needs a row for each "
            "dataset, starting with its name, and a column for each detector."
        )
    table = table.dropna(subset=texts[0]).set_index(texts[0]).rename(index=str)
    names = table.index.map(_plain)
    if names.has_duplicates:
        raise UserError(
            f"compare_to: '{path.name}' lists the dataset '{table.index[names.duplicated()][0]}' "
            "twice. Keep one row for each dataset."
        )
    values = table.apply(_numbers).dropna(axis="columns", how="all")
    if values.empty:
        raise UserError(f"compare_to: '{path.name}' holds no numbers to compare with.")
    printed = {column: cells.dropna().to_dict() for column, cells in values.items()}
    return Published(path.name, _metric(path.stem, stated_metric, metrics), printed)


def _numbers(column: pd.Series) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype(str).str.extract(_LEADING_NUMBER, expand=False)
    numbers = column.astype(float)
    return numbers.where(np.isfinite(numbers))


def _metric(stem: str, stated: str | None, metrics: list[str]) -> str:
    if stated is not None:
        if stated not in metrics:
            raise UserError(
                f"compare_metric: '{stated}' is no metric. {did_you_mean(stated, metrics)}"
            )
        return stated
    words = re.findall(r"[^\W_]+", stem.casefold())
    phrases = {"".join(words[at:end]) for end in range(len(words) + 1) for at in range(end)}
    known = {_plain(metric): metric for metric in metrics} | _METRIC_ALIASES
    named = [phrase for phrase in known if phrase in phrases]
    return known[max(named, key=len)] if named else "roc_auc"


@dataclass(frozen=True, eq=False)
class Agreement:
    name: str
    metric: str
    tolerance: float
    digits: int  # decimal places of the published values, as fractions
    cells: pd.DataFrame  # dataset, detector, published, ours, difference, missing_fits, matches
    unmatched: list[str]  # datasets of the run that the table lacks
    namesakes: list[str]  # matched by name, but built by a recipe of their own
    missing: MissingFits  # in the cells
    reported: pd.DataFrame  # the run's datasets by the table's methods that were not run

    @property
    def looser_tolerances(self) -> list[float]:
        return [each for each in (0.005, 0.05) if each > self.tolerance]

    def matches(self, detector: str | None = None) -> dict[str, float]:
        """Count the cells that match at each tolerance, of one detector or of all."""
        cells = self.cells if detector is None else self.cells[self.cells["detector"] == detector]
        counts = {"cells": len(cells), "matches": cells["matches"].sum()}
        looser = {f"within_{each}": _within(cells, each).sum() for each in self.looser_tolerances}
        largest = cells["difference"].abs().max()
        return counts | {"share": cells["matches"].mean(), **looser, "largest_difference": largest}

    def rank_correlations(self) -> tuple[float, float]:
        """Return Spearman's correlation of the average ranks, and its mean within datasets."""
        wide = [
            self.cells.pivot(index="dataset", columns="detector", values=side)
            for side in ("published", "ours")
        ]
        whole = wide[1].notna().all(axis="columns")
        if wide[0].shape[1] < 2 or not whole.any():
            return np.nan, np.nan
        # Rounded alike, so that what the paper shows as a tie can be one here too.
        a, b = (ranks_within_datasets(side[whole].to_numpy().round(self.digits)) for side in wide)
        averages = ranks_within_datasets(np.stack([a.mean(axis=0), b.mean(axis=0)]))
        each = pd.Series([_correlation(*pair) for pair in zip(a, b, strict=True)])
        return _correlation(*averages), float(each.mean())


def _within(cells: pd.DataFrame, tolerance: float) -> pd.Series:
    """Mark the cells that match within the tolerance. A cell that lacks a fit never does."""
    return (cells["difference"].abs() <= tolerance + _ROUNDING) & (cells["missing_fits"] == 0)


def agreement(analysis: Analysis, table: Published) -> Agreement:
    results, ours = analysis.results, analysis.matrix(table.metric)
    values, others = _as_fractions(table, results.detectors)
    digits = _decimal_places(values.to_numpy(dtype=float))
    tolerance = results.settings.report.compare_tolerance or float(f"1.5e-{digits}")

    their_names = {_plain(name): name for name in values.index}
    their_names = {_plain(_unnumbered(name)): name for name in values.index} | their_names
    rows, unmatched, matched = [], [], {}
    for at, dataset in enumerate(ours.datasets):
        member = dataset.removeprefix(f"{results.datasets[dataset].collection}_")
        name = _first_match((dataset, member, _unnumbered(member)), their_names)
        if name is None:
            unmatched.append(dataset)
            continue
        matched[dataset] = name
        for detector, value in values.loc[name].dropna().items():
            cell = at, ours.detectors.index(detector)
            if ours.undefined[cell] or ours.skipped[cell] == ours.fits[cell]:
                continue  # nothing to compare
            mean = ours.mean[cell] if ours.missing[cell] < ours.fits[cell] else np.nan
            rows.append((dataset, detector, round(value, 12), mean, ours.missing[cell]))

    cells = pd.DataFrame(rows, columns=["dataset", "detector", "published", "ours", "missing_fits"])
    cells.insert(4, "difference", (cells["ours"] - cells["published"]).astype(float))
    cells["matches"] = _within(cells, tolerance)
    profiles = [results.datasets[name] for name in matched]
    namesakes = [profile.name for profile in profiles if profile.recipe and not profile.collection]
    shown = {row[:2] for row in rows}
    missing = MissingFits(fit for fit in ours.missing_fits if (fit.dataset, fit.detector) in shown)
    reported = others.loc[list(matched.values())].set_axis(list(matched))
    reported = reported.dropna(how="all").dropna(axis="columns", how="all")
    return Agreement(
        table.name, table.metric, tolerance, digits, cells, unmatched, namesakes, missing, reported
    )


def _as_fractions(
    table: Published, detectors: Mapping[str, DetectorCard]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return these detectors' columns, under their card names, and those of other methods.

    A column beyond the range of the results, such as the number of rows, is no method's.
    """
    printed = pd.DataFrame(table.values, dtype=float)
    columns = {_plain(column): column for column in printed}
    found = {}
    for key, card in detectors.items():
        names = (key, card.name or key, _DETECTOR_ALIASES.get(key, key))
        if (column := _first_match(names, columns)) is not None:
            found[key] = column
    extremes = printed.abs().max()
    largest = extremes[list(found.values())].max() if found else extremes.quantile(0.5, "lower")
    if largest > 100:
        raise UserError(
            f"compare_to: '{table.name}' holds {largest:g}, which is neither a fraction nor a "
            f"percentage. Give a table of {table.metric} values."
        )
    scale = 100 if largest > 1 else 1
    others = [name for name in printed if name not in found.values() and extremes[name] <= scale]
    ours = printed[list(found.values())].set_axis(list(found), axis="columns")
    return ours / scale, printed[others] / scale


def _plain(name: str) -> str:
    """Strip a name of letter case and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def _first_match(names: Iterable[str], by_plain_name: Mapping[str, str]) -> str | None:
    return next((by_plain_name[key] for key in map(_plain, names) if key in by_plain_name), None)


def _unnumbered(name: str) -> str:
    """Drop the number from a name like ADBench's `6_cardio`."""
    return re.sub(r"^\d+_", "", name)


def _decimal_places(values: Floats) -> int:
    known = values[~np.isnan(values)]
    exact = (d for d in range(2, 9) if (np.abs(known - known.round(d)) < _ROUNDING).all())
    return next(exact, 9)


def _correlation(a: Floats, b: Floats) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if a.std() and b.std() else np.nan


def agreements(analysis: Analysis) -> list[Agreement]:
    return [agreement(analysis, table) for table in analysis.results.published]
