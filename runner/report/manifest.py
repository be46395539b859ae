"""manifest.json: what a report was made from, and the checksums of its files."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from runner.config.settings import Settings
from runner.errors import UserError
from runner.evaluation.results import Results
from runner.execution.store import key_of
from runner.versions import processor_kind

MANIFEST = "manifest.json"
FORMAT_VERSION = 1


def file_checksum(content: bytes) -> str:
    return sha256(content).hexdigest()


def settings_checksum(settings: Settings, results: Results | None = None) -> str:
    """What tells a rerun from another run. Data passed from Python has no setting to name it."""
    profiles = results.datasets.items() if results else []
    passed = {n: p.checksum for n, p in profiles if p.file is None and n not in settings.datasets}
    return key_of(settings.describing_results(), passed)


def manifest_json(results: Results, settings: Settings, files: Mapping[str, str]) -> bytes:
    config = settings.model_dump()
    for group in ("detectors", "datasets"):
        cards = getattr(settings, group).items()
        config[group] = {name: c.model_dump(exclude_defaults=True) for name, c in cards}
    manifest = {
        "format_version": FORMAT_VERSION,
        "config": config,
        "config_checksum": key_of(config),
        "settings_checksum": settings_checksum(settings, results),
        "versions": results.versions,
        "processor": processor_kind(),
        "datasets": {
            name: {
                "checksum": profile.checksum,
                "rows": profile.rows,
                "features": profile.features,
                "outliers": profile.outliers,
            }
            | ({"file": str(profile.file.absolute())} if profile.file else {})
            for name, profile in results.datasets.items()
        },
        "detector_sources": results.detector_sources,
        "files": dict(sorted(files.items())),
    }
    return (json.dumps(manifest, indent=2, default=repr) + "\n").encode()


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        version = manifest["format_version"]
        if version > FORMAT_VERSION:
            raise UserError(
                f"{path} has format version {version}, which needs a newer outlierbench."
            )
        parts = ("config", "versions", "datasets", "detector_sources", "files")
        if not all(isinstance(manifest[part], dict) for part in parts):
            raise TypeError
    except UserError:
        raise
    except OSError:
        raise UserError(f"{folder} is no report: it has no {MANIFEST}.") from None
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not outlierbench's.") from None
    return manifest
