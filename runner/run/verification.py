"""`verify=`: comparing a report with a fresh run of its manifest."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from runner.config.cards import OBJECT_PREFIX, targets_in
from runner.config.catalog import Catalog
from runner.config.command_schemas import VerifyOptions
from runner.config.compose import default_config
from runner.config.locations import board_parts
from runner.config.settings import LOCAL_KEYS, Settings
from runner.config.targets import importing_from
from runner.config.validation import parsed
from runner.data.embedding.snapshots import has_card
from runner.data.files import find_files
from runner.data.sources import find_companion_file, find_moved_file, moved_inputs, relocated_cards
from runner.errors import UserError, did_you_mean
from runner.execution.processes.pool import Pool
from runner.metrics.confusion import COUNTS
from runner.results.boards import unpacked
from runner.results.manifest import MANIFEST, Manifest, file_checksum, manifest_of_run, open_saved
from runner.results.model import Results
from runner.results.recorded_paths import anonymous_params, restored
from runner.results.records import read_records, results_csv
from runner.results.saving import saved_settings
from runner.run.pipeline import run
from runner.status import Status

Card = TypeVar("Card")

_TOLERANCE = 1e-9
# A vector's last digits depend on what shared its batch, and so on what the cache held.
_TOLERANCE_WITH_EMBEDDINGS = 1e-3
# The columns that every release has written.
_FIRST_COLUMNS = ("status", *COUNTS, "roc_auc", "pr_auc", "rank_power", "f1", "g_mean", "accuracy")
# Safe to construct, though no card names them.
_LIBRARY_DETECTORS = {
    "pyod.models.mcd.MCD",
    "pyod.models.vae.VAE",
    "sklearn.cluster.KMeans",
    "sklearn.covariance.EllipticEnvelope",
    "sklearn.ensemble.IsolationForest",
    "sklearn.linear_model.SGDOneClassSVM",
    "sklearn.neighbors.LocalOutlierFactor",
    "sklearn.svm.OneClassSVM",
}
_WITHDRAWN_TARGETS = {"runner.detectors.methods.ae1svm.SeededAE1SVM"}


@dataclass
class Verification:
    files: int
    tolerance: float
    rows: int = 0
    differences: list[str] = field(default_factory=list)
    unverified: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)  # changes that may explain a difference


def verify(folder: Path, options: VerifyOptions, catalog: Catalog) -> Verification:
    """Verify a report's folder, or each part of a board."""
    if not (parts := board_parts(folder)):
        return _verify_report(folder, options, catalog)
    found, whole_part = [], options.model_copy(update={"detectors": []})
    for part in _chosen(parts, options.detectors, "detector").values():
        with unpacked(part) as report:
            found.append(_verify_report(report, whole_part, catalog))
    lines = (
        list(dict.fromkeys(line for each in found for line in getattr(each, kind)))
        for kind in ("differences", "unverified", "context")
    )
    files, rows = sum(each.files for each in found), sum(each.rows for each in found)
    return Verification(files, found[0].tolerance, rows, *lines)


def _verify_report(folder: Path, options: VerifyOptions, catalog: Catalog) -> Verification:
    manifest = manifest_of_run(folder)
    try:
        saved = saved_settings(manifest, folder)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f" {error}" if isinstance(error, UserError) else ""
        raise UserError(
            f"{folder / MANIFEST} is damaged: its config is not valid.{cause}"
        ) from None
    usual = _TOLERANCE_WITH_EMBEDDINGS if saved.reading.embedders else _TOLERANCE
    verification = Verification(
        len(manifest.files), usual if options.tolerance is None else options.tolerance
    )
    verification.differences += _changed_files(folder, manifest)
    verification.differences += _removed_datasets(folder, manifest, saved)
    settings, verification.unverified = refit_settings(saved, manifest, folder, options, catalog)
    if settings is None:
        return verification

    execution = settings.execution
    with (
        Pool(execution.jobs, execution.memory_limit, catalog.import_path) as pool,
        importing_from(catalog.import_path),
    ):
        results = run(settings.changed(store=str(pool.scratch / "empty store")), pool)
    verification.context += _changed_surroundings(manifest, results)
    verification.unverified += [
        f"'{name}' is not in data_dir, and offline=true."
        for name in settings.reading.datasets
        if name not in results.datasets
    ]
    verification.differences += [
        f"dataset '{name}': its checksum has changed"
        for name, profile in results.datasets.items()
        if name in manifest.datasets and profile.checksum != manifest.datasets[name].get("checksum")
    ]

    fresh = read_cells(results_csv(results.frame))
    verification.rows = len(fresh)
    try:
        with open_saved(folder, "results.csv") as file:
            kept = read_cells(file.read())
        if verification.unverified or options.datasets or options.detectors:
            for column in ("dataset", "detector"):
                kept = kept[kept.index.isin(fresh.index.unique(column), level=column)]
    except (OSError, ValueError, KeyError):
        verification.differences.append("results.csv: cannot be read")
        return verification
    if saved.reading.results:  # a joined run may have had no scores to measure a metric from
        for column in kept.columns.intersection(list(results.metrics)):
            unmeasured = kept.index[(kept[column] == "") & (kept["status"] == Status.OK)]
            fresh.loc[fresh.index.intersection(unmeasured), column] = ""
    verification.differences += differing_cells(kept, fresh, verification.tolerance)
    return verification


def refit_settings(
    saved: Settings, manifest: Manifest, folder: Path, options: VerifyOptions, catalog: Catalog
) -> tuple[Settings | None, list[str]]:
    """Return settings that are safe to run from an untrusted manifest, and what they omit."""
    defaults = default_config()
    here = {key: defaults[key] for key in LOCAL_KEYS - {"timeout", "memory_limit"}}
    here |= options.model_dump(include=set(LOCAL_KEYS), exclude_none=True)
    settings = parsed(saved.as_config() | here | {"baseline": None, "results": []})
    settings = settings.changed(options=saved.report.options.model_copy(update={"figures": False}))
    if not settings.experiment.tuning_mode.needs_validation_rows:  # then no row depends on it
        settings = settings.changed(tuning="mean")
    experiment, reading, left_out = settings.experiment, settings.reading, []
    built_in = Catalog()

    def is_trusted(owner: str, unknown_targets: list[str]) -> bool:
        if any(target.startswith(OBJECT_PREFIX) for target in unknown_targets):
            left_out.append(f"{owner} was an object passed from Python, so it cannot be rebuilt.")
            return False
        if _WITHDRAWN_TARGETS.intersection(unknown_targets):
            left_out.append(f"{owner} was withdrawn from outlierbench, so it cannot be refitted.")
            return False
        if unknown_targets and not options.trust_code:
            left_out.append(
                f"{owner} is a user's own code ({', '.join(unknown_targets)}), which was not "
                "run. If you trust it, add trust_code=true."
            )
            return False
        return True

    def unknown(group: str, target: str) -> list[str]:
        return [] if built_in.has_target(group, target) else [target]

    metrics = {
        name: card
        for name, card in experiment.metrics.items()
        if is_trusted(f"The metric '{name}'", unknown("metrics", card.target))
    }
    settings = settings.changed(metrics=metrics)
    if experiment.tuning_metric in experiment.metrics.keys() - metrics.keys():
        return None, left_out
    entries = restored(manifest.datasets, folder)
    files = {name: str(entry["file"]) for name, entry in entries.items() if "file" in entry}
    if reading.scores is not None:
        recorded = [*list(files.values())[:1], reading.scores]
        left_out += [
            f"'{name}' was joined from another file of scores." for name in list(files)[1:]
        ]
        moved = find_files(options.data)
        if not (path := find_moved_file(recorded, [folder], moved)):
            return None, [f"The scores were read from {recorded[0]}: point to it with data=."]
        if labels := reading.label_file:
            if not (
                found := find_companion_file(labels, recorded[0], [folder, path.parent], moved)
            ):
                return None, [f"The labels were read from {labels}: point to it with data=."]
            settings = settings.changed(label_file=str(found))
        return settings.changed(scores=str(path)), left_out

    for group, card in (("protocol", experiment.protocol), ("study", experiment.study)):
        if card and not is_trusted(f"The {group} '{card.name}'", unknown(group, card.target)):
            return None, left_out
    for name, embedder in reading.embedders.items():
        if not (has_card(embedder, built_in) or options.trust_code):
            fetch = f"The embedder '{name}' is {embedder.model}. To fetch it, add trust_code=true."
            return None, [*left_out, fetch]
    known = built_in.detector_cards().keys() | _LIBRARY_DETECTORS
    detectors = {
        name: card
        for name, card in _chosen(experiment.detectors, options.detectors, "detector").items()
        if is_trusted(
            f"The detector '{name}'",
            sorted({card.target, *targets_in([card.params, card.grid])} - known),
        )
    }
    datasets, problems = relocated_cards(
        _chosen(reading.datasets, options.datasets, "dataset"),
        files,
        [folder],
        moved_inputs(options.data, options.images),
        lambda card: options.trust_code or catalog.has_download(card),
    )
    if not (detectors and datasets):
        return None, left_out + problems
    return settings.for_refit(detectors, datasets), left_out + problems


def _chosen(cards: dict[str, Card], names: list[str], noun: str) -> dict[str, Card]:
    for name in names:
        if name not in cards:
            raise UserError(f"The report has no {noun} '{name}'. {did_you_mean(name, cards)}")
    return {name: card for name, card in cards.items() if name in names or not names}


def _changed_files(folder: Path, manifest: Manifest) -> Iterator[str]:
    if manifest.is_edited:
        yield f"{MANIFEST}: its config was edited"
    summary = "README.md" if manifest.config.get("results_only") else "tables/summary.csv"
    for name in sorted({"results.csv", summary} - manifest.files.keys()):
        yield f"{name}: not in the manifest"
    for name, checksum in manifest.files.items():
        try:
            with open_saved(folder, name) as file:
                if file_checksum(file) != checksum:
                    yield f"{name}: does not match its checksum"
        except OSError as error:
            yield f"{name}: {'missing' if isinstance(error, FileNotFoundError) else 'unreadable'}"


def _removed_datasets(folder: Path, manifest: Manifest, saved: Settings) -> Iterator[str]:
    """Name the datasets that the config or their table has, and the manifest's list lacks."""
    names = list(saved.reading.datasets)
    with suppress(OSError, ValueError, KeyError):  # which the checksums report
        table = read_records((folder / "tables/datasets.csv").read_bytes(), ["dataset"])
        names += list(table["dataset"])
    for name in dict.fromkeys(names):
        if name not in manifest.datasets:
            yield f"dataset '{name}': was run, but the manifest's datasets lack it"


def _changed_surroundings(manifest: Manifest, results: Results) -> Iterator[str]:
    here = results.origins[0]
    # Before release 0.4.0, it did not name the BLAS kernel.
    if manifest.processor not in (here.processor, here.processor.partition(",")[0]):
        yield f"the processor was {manifest.processor}, and is {here.processor} here"
    for name, version in manifest.versions.items():
        if here.versions.get(name, version) != version:
            yield f"{name} was {version}, and is {here.versions[name]} here"
    for name, sources in results.detector_sources.items():
        earlier = manifest.detector_sources.get(name, {})
        for file, checksum in sources.items():
            if earlier.get(file) != checksum:
                yield f"{file}, of '{name}'"


def read_cells(content: bytes) -> pd.DataFrame:
    """Read results.csv as text, indexed by the columns before `threshold`, which name a row."""
    table = pd.read_csv(BytesIO(content), dtype=str, keep_default_na=False)
    table["params"] = table["params"].map(anonymous_params)  # as earlier releases did not
    return table.set_index(list(table.columns[: table.columns.get_loc("threshold")]))


def differing_cells(kept: pd.DataFrame, fresh: pd.DataFrame, tolerance: float) -> Iterator[str]:
    if kept.index.names != fresh.index.names:
        yield "results.csv: its rows are named by other columns than the refit's"
        return

    def row(name: tuple[str, ...]) -> str:
        return " ".join(f"{k}={v}" for k, v in zip(kept.index.names, name, strict=True))

    yield from (
        f"{row(name)}: twice in results.csv" for name in kept.index[kept.index.duplicated()]
    )
    kept = kept[~kept.index.duplicated()]
    yield from (f"{row(name)}: only in results.csv" for name in kept.index.difference(fresh.index))
    yield from (f"{row(name)}: only in the refit" for name in fresh.index.difference(kept.index))

    yield from (f"results.csv: no column {name}" for name in _FIRST_COLUMNS if name not in kept)
    common = kept.index.intersection(fresh.index)
    # A message may be reworded by a library, and a later release may add columns.
    for column in kept.columns.intersection(fresh.columns).drop("message", errors="ignore"):
        was, now = kept.loc[common, column], fresh.loc[common, column]
        before, after = (pd.to_numeric(cells, errors="coerce") for cells in (was, now))
        is_close = (before - after).abs() <= tolerance * np.maximum(1, after.abs())
        for name in common[(was != now) & ~is_close]:
            yield (
                f"{row(name)}: {column} is {was[name] or 'empty'} in results.csv, "
                f"{now[name] or 'empty'} in the refit"
            )
