"""What is the same, and what is not, between a report and a fresh run of its manifest."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from runner.config.catalog import Catalog
from runner.evaluation.results import Results
from runner.execution.pool import Pool
from runner.execution.store import key_of
from runner.pipeline import run
from runner.report.manifest import MANIFEST, file_checksum, read_manifest
from runner.report.records import results_csv
from runner.verification.cells import differing_cells, read_cells
from runner.verification.options import VerifyOptions
from runner.verification.refit import refit_settings
from runner.versions import processor_kind


@dataclass
class Findings:
    files: int = 0
    rows: int = 0
    differences: list[str] = field(default_factory=list)
    unverified: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)  # changes that may explain a difference


def verify(folder: Path, options: VerifyOptions, catalog: Catalog) -> Findings:
    manifest = read_manifest(folder)
    findings = Findings(len(manifest["files"]), differences=list(_changed_files(folder, manifest)))
    settings, findings.unverified = refit_settings(manifest, folder, options)
    if not (settings.scores or (settings.detectors and (settings.datasets or settings.data))):
        return findings

    with (
        TemporaryDirectory(prefix="outlierbench-") as empty_store,
        Pool(settings.jobs, settings.memory_limit, catalog.import_path) as pool,
    ):
        results = run(settings.model_copy(update={"store": empty_store}), pool)
    findings.context += _changed_surroundings(manifest, results)
    findings.unverified += [
        f"'{name}' is not in data_dir, and offline=true."
        for name in settings.datasets
        if name not in results.datasets
    ]
    findings.differences += [
        f"dataset '{name}': its checksum has changed"
        for name, profile in results.datasets.items()
        if profile.checksum != manifest["datasets"].get(name, {}).get("checksum")
    ]

    fresh = read_cells(results_csv(results.frame))
    findings.rows = len(fresh)
    try:
        kept = read_cells((folder / "results.csv").read_bytes())
        if findings.unverified:
            for column in ("dataset", "detector"):
                kept = kept[kept.index.isin(fresh.index.unique(column), level=column)]
    except (OSError, ValueError, KeyError):
        findings.differences.append("results.csv: cannot be read")
        return findings
    findings.differences += differing_cells(kept, fresh, options.tolerance)
    return findings


def _changed_files(folder: Path, manifest: dict[str, Any]) -> Iterator[str]:
    if key_of(manifest["config"]) != manifest.get("config_checksum"):
        yield f"{MANIFEST}: its config was edited"
    for name in sorted({"results.csv", "tables/summary.csv"} - manifest["files"].keys()):
        yield f"{name}: not in the manifest"
    for name, checksum in manifest["files"].items():
        path = folder / name
        if not (path.resolve().is_relative_to(folder.resolve()) and path.is_file()):
            yield f"{name}: missing"
        elif file_checksum(path.read_bytes()) != checksum:
            yield f"{name}: does not match its checksum"


def _changed_surroundings(manifest: dict[str, Any], results: Results) -> Iterator[str]:
    if (processor := manifest.get("processor")) != processor_kind():
        yield f"the processor was {processor}, and is {processor_kind()} here"
    for name, version in manifest["versions"].items():
        if results.versions.get(name, version) != version:
            yield f"{name} was {version}, and is {results.versions[name]} here"
    for name, sources in results.detector_sources.items():
        earlier = manifest["detector_sources"].get(name, {})
        yield from (
            f"{file}, of '{name}'" for file in sources if earlier.get(file) != sources[file]
        )
