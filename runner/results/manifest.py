"""manifest.json: what a report was made from, and the checksums of its files."""

import json
import lzma
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from hashlib import file_digest
from io import BufferedRandom, BufferedReader, BytesIO
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from runner.config.experiment import MetricCard
from runner.config.settings import LOCAL_KEYS
from runner.data.profile import DatasetProfile
from runner.errors import UserError
from runner.execution.store import key_of
from runner.results.model import Origin, Published, Results, TuningBasis
from runner.results.recorded_paths import recorded, recorded_config, without_inputs
from runner.studies.study import StudyOutline

MANIFEST = "manifest.json"
FORMAT_VERSION = 2
# Keys that earlier releases lacked. While unset, they stay out of the settings' checksum.
_LATER_KEYS = ("label_file", "unlabelled", "search", "side_by_side", "predict")


class Manifest(BaseModel):
    """The fields of manifest.json, in every format."""

    format_version: int
    config: dict[str, Any]
    config_checksum: str = ""
    settings_checksum: str = ""
    versions: dict[str, str]
    processor: str = ""
    datasets: dict[str, dict[str, Any]]
    detector_sources: dict[str, dict[str, str]]
    files: dict[str, str]
    results: dict[str, Any] = {}  # a `Description`, from format 2 on
    rows_checksum: str = ""  # of the tables behind the list of `predict=`

    @property
    def is_edited(self) -> bool:
        """Whether the config fails its checksum, which covered its paths before release 0.4.0."""
        return self.config_checksum not in map(key_of, (self.config, without_inputs(self.config)))


class Description(BaseModel):
    """The part of `Results` that is neither a setting nor a table."""

    protocols: dict[str, str]
    metrics: dict[str, MetricCard]
    origins: list[Origin]
    study: StudyOutline | None
    published: list[Published]
    notes: list[str]
    default_points: dict[str, str] = {}
    default_params: dict[str, dict[str, Any]] = {}
    tuning_basis: TuningBasis | None = None


def file_checksum(file: BufferedReader | BufferedRandom | BytesIO) -> str:
    return file_digest(file, "sha256").hexdigest()


def checksum_of(path: Path) -> str | None:
    """Return the file's checksum, or None if there is no such file."""
    if path.is_file():
        with suppress(FileNotFoundError), path.open("rb") as file:
            return file_checksum(file)
    return None


def open_saved(folder: Path, name: str) -> BufferedReader | BytesIO:
    """Open a file of a report, or its copy compressed by xz."""
    plain, packed = folder / name, folder / f"{name}.xz"
    path = packed if packed.exists() and not plain.exists() else plain
    if not (path.resolve().is_relative_to(folder.resolve()) and path.is_file()):
        raise FileNotFoundError(name)
    if path is plain:
        return path.open("rb")
    try:
        return BytesIO(lzma.decompress(path.read_bytes()))
    except lzma.LZMAError as error:
        raise OSError(error) from None


def settings_checksum(results: Results) -> str:
    """Hash the settings, and any data passed from Python, to recognise a rerun."""
    config = results.settings.as_config()
    passed = {
        name: profile.checksum
        for name, profile in results.datasets.items()
        if not config["datasets"].get(name, {}).keys() & {"path", "bundled", "url"}
    }
    # A GPU's scores are not the CPU's, and results alone must not replace a whole report.
    ignored = LOCAL_KEYS - {"device", "results_only"} | {k for k in _LATER_KEYS if not config[k]}
    for key in ("label_prefix", "group_by", "code"):
        if not config["report"][key]:
            del config["report"][key]
    return key_of({key: value for key, value in config.items() if key not in ignored}, passed)


def manifest_json(
    results: Results, folder: Path, files: Mapping[str, str], rows_checksum: str = ""
) -> bytes:
    config = recorded_config(results.settings.as_config(), folder)
    if results.settings.report.results_only:  # which has no predictions
        config["predict"] = None
    description = Description(**{name: getattr(results, name) for name in Description.model_fields})
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        config=config,
        config_checksum=key_of(without_inputs(config)),
        settings_checksum=settings_checksum(results),
        versions=results.origins[0].versions,
        processor=results.origins[0].processor,
        datasets={name: _entry(profile, folder) for name, profile in results.datasets.items()},
        detector_sources=results.detector_sources,
        files=dict(sorted(files.items())),
        results=description.model_dump(exclude_defaults=True),
        rows_checksum=rows_checksum,
    )
    return _as_json(manifest)


def bare_manifest(config: dict[str, Any], folder: Path, files: Mapping[str, str]) -> bytes:
    """Describe a folder that holds no results: runs side by side, or rows scored without labels."""
    empty: dict[str, Any] = {"versions": {}, "datasets": {}, "detector_sources": {}}
    config = recorded_config(config, folder)
    return _as_json(
        Manifest(format_version=FORMAT_VERSION, config=config, files=dict(files), **empty)
    )


def _as_json(manifest: Manifest) -> bytes:
    fields = {key: value for key, value in manifest if value or key != "rows_checksum"}
    return (json.dumps(fields, indent=2, default=repr) + "\n").encode()


def _entry(profile: DatasetProfile, folder: Path) -> dict[str, Any]:
    entry = {key: value for key, value in asdict(profile).items() if value is not None}
    return entry | (
        {"file": recorded(str(profile.file.absolute()), folder)} if profile.file else {}
    )


def profiles_in(entries: Mapping[str, Mapping[str, Any]]) -> dict[str, DatasetProfile]:
    return TypeAdapter(dict[str, DatasetProfile]).validate_python(entries)


def manifest_of_run(folder: Path) -> Manifest:
    manifest = read_manifest(folder)
    if manifest.config.get("side_by_side"):
        raise UserError(f"{folder} shows other runs side by side, and holds no results. Use those.")
    if manifest.config.get("predict") and "results.csv" not in manifest.files:
        raise UserError(f"{folder} holds rows that were scored without labels, and no results.")
    return manifest


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        content = json.loads(path.read_bytes())
        if (version := content["format_version"]) > FORMAT_VERSION:
            raise UserError(
                f"{path} has format version {version}, which needs a newer outlierbench."
            )
        return Manifest.model_validate(content)
    except UserError:
        raise
    except OSError:
        raise UserError(f"{folder} is no report: it has no {MANIFEST}.") from None
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not outlierbench's.") from None
