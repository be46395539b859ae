"""From a manifest, which anyone may have written, to settings that are safe to run here."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from runner.config.cards import DetectorCard
from runner.config.catalog import Catalog
from runner.config.compose import composed_config, merged
from runner.config.settings import OPERATIONAL_KEYS, Settings
from runner.config.validation import validated
from runner.data.files import find_files
from runner.detectors.construction import targets_in
from runner.verification.options import VerifyOptions

_SKLEARN_DETECTORS = {
    "sklearn.covariance.EllipticEnvelope",
    "sklearn.ensemble.IsolationForest",
    "sklearn.linear_model.SGDOneClassSVM",
    "sklearn.neighbors.LocalOutlierFactor",
    "sklearn.svm.OneClassSVM",
}


def refit_settings(
    manifest: dict[str, Any], folder: Path, options: VerifyOptions
) -> tuple[Settings, list[str]]:
    """The settings of all that can be refitted, and what cannot, with the reason."""
    # Keys that were added after the report was made take their defaults.
    defaults: dict[str, Any] = composed_config([], Catalog()) | {"detectors": {}}
    recorded = {
        key: value
        for key, value in manifest["config"].items()
        if key not in OPERATIONAL_KEYS or key in ("timeout", "memory_limit")
    }
    here = options.model_dump(include=set(OPERATIONAL_KEYS) - {"store"}, exclude_none=True)
    only_for_report: dict[str, Any] = {
        "compare_to": [],
        "baseline": None,
        "report": {"figures": False},
    }
    settings = validated(merged(defaults, merged(recorded, here | only_for_report)))

    left_out: list[str] = []
    detectors = dict(_trusted_detectors(settings, options, left_out))
    datasets, files = {}, []
    moved = find_files(options.data)
    built_in_urls = {(card["url"], card["file"]) for card in Catalog().members().values()}
    for name, about in manifest["datasets"].items():
        card = settings.datasets.get(name)
        if "file" in about:
            typed = [card.path] if card and card.path else [*settings.data, settings.scores or ""]
            if (path := _found(name, about["file"], typed, folder, moved)) is None:
                left_out.append(f"'{name}' was read from {about['file']}: point to it with data=.")
            elif card:
                datasets[name] = card.model_copy(update={"path": str(path)})
            else:
                files.append(str(path))
        elif card is None:
            left_out.append(f"'{name}' was passed from Python, so there is no file to read.")
        elif card.url and (card.url, card.file) not in built_in_urls and not options.trust_code:
            left_out.append(f"'{name}' comes from {card.url}: add trust_code=true to fetch it.")
        else:
            datasets[name] = card

    update: dict[str, Any] = {"detectors": detectors, "datasets": datasets, "data": files}
    if settings.scores is not None:
        update |= {"scores": files[0] if files else None, "data": []}
    return settings.model_copy(update=update), left_out


def _trusted_detectors(
    settings: Settings, options: VerifyOptions, left_out: list[str]
) -> Iterator[tuple[str, DetectorCard]]:
    known = Catalog().detector_cards().keys() | _SKLEARN_DETECTORS
    for name, card in settings.detectors.items():
        own = sorted({card.target, *targets_in([card.params, card.grid])} - known)
        if card.is_object:
            left_out.append(f"'{name}' was an object passed from Python, so it cannot be rebuilt.")
        elif own and not options.trust_code:
            left_out.append(
                f"'{name}' is a user's own detector ({', '.join(own)}), and its code was not "
                "imported. If you trust it, add trust_code=true."
            )
        else:
            yield name, card


def _found(
    name: str, recorded: str, typed: list[str], folder: Path, moved: dict[str, Path]
) -> Path | None:
    base = PureWindowsPath(recorded).name  # which splits at either kind of slash
    places = [moved[key] for key in moved if key == name or moved[key].name == base]
    places += [Path(recorded), folder / base, Path(base)]
    places += [Path(entry, base) for entry in typed]
    places += [Path(entry) for entry in typed if Path(entry).name == base]
    return next((place for place in places if place.is_file()), None)
