"""The paths that results record: only those that reopening needs, and none that names a user."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from runner.anonymity import anonymous, anonymous_json, personal, with_texts
from runner.config.locations import expand_home
from runner.results.model import Results

_REPORT = "$REPORT"  # starts a path that is relative to the report's folder
_LOCAL_FOLDERS = {"out", "store", "data_dir"}
# The keys of the config, and of a dataset's card, whose values may be the paths of inputs.
_INPUTS = (
    *("data", "test_data", "label_file", "images", "scores", "predict"),
    *("results", "side_by_side", "compare_to"),
)
_INPUTS_OF_CARD = ("path", "test_path", "label_file")


def recorded_config(config: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return the config as the manifest in this report folder has it."""
    config = config | dict.fromkeys(config.keys() & _LOCAL_FOLDERS)
    if "dask" in config:
        config["dask"] = config["dask"] | {"address": None, "slurm": None}
    config = _with_inputs(config, lambda paths: with_texts(paths, lambda p: recorded(p, folder)))
    return dict(json.loads(json.dumps(with_texts(config, anonymous), default=_anonymous_repr)))


def _anonymous_repr(value: object) -> str:
    return anonymous(repr(value))


def without_inputs(config: dict[str, Any]) -> dict[str, Any]:
    """Blank the paths of inputs, which decide no number, so that an author may do so too."""
    return _with_inputs(config, lambda _: None)


def _with_inputs(config: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    def changed(section: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
        return {key: change(value) if key in keys else value for key, value in section.items()}

    config = changed(config, _INPUTS)
    if isinstance(cards := config.get("datasets"), dict):
        config["datasets"] = {name: changed(card, _INPUTS_OF_CARD) for name, card in cards.items()}
    return config


def recorded(path: str, folder: Path) -> str:
    """Make an absolute path relative to the report folder, or else to the home folder.

    The first serves wherever the two lie in one project, and holds when that project is moved.
    """
    if not (file := Path(path)).is_absolute():
        return path
    folder, home = folder.resolve(), expand_home("~").resolve()
    file = file.parent.resolve() / file.name
    with suppress(ValueError):  # on another drive
        if file.is_relative_to(home) and home.is_relative_to(os.path.commonpath([file, folder])):
            path = f"~/{file.relative_to(home).as_posix()}"
        else:
            path = f"{_REPORT}/{Path(os.path.relpath(file, folder)).as_posix()}"
    return anonymous(path)


def restored(value: Any, folder: Path) -> Any:
    """Return part of a manifest with the paths that it means here."""

    def path_of(text: str) -> str:
        text = personal(text)
        if not text.startswith(f"{_REPORT}/"):
            return text
        return os.path.normpath(folder.resolve() / text.removeprefix(f"{_REPORT}/"))

    return with_texts(value, path_of)


def anonymous_params(text: str) -> str:
    return text if anonymous(text) == text else anonymous_json(json.loads(text))


_ANONYMISERS = {
    "params": anonymous_params,
    **dict.fromkeys(["embedder", "message", "warnings", "traceback"], anonymous),
}


def with_anonymous_texts(results: Results) -> Results:
    """Take the user out of the texts that a report quotes."""

    def changed(table: pd.DataFrame) -> pd.DataFrame:
        for column in table.columns.intersection(list(_ANONYMISERS)):
            texts = {text: _ANONYMISERS[column](text) for text in table[column].dropna().unique()}
            if any(old != new for old, new in texts.items()):
                table = table.assign(**{column: table[column].map(texts)})
        return table

    return replace(
        results,
        frame=changed(results.frame),
        timings=changed(results.timings),
        datasets={
            name: replace(profile, notes=tuple(map(anonymous, profile.notes)))
            for name, profile in results.datasets.items()
        },
        protocols=with_texts(results.protocols, anonymous),
        notes=with_texts(results.notes, anonymous),
        origins=[replace(origin, name=anonymous(origin.name)) for origin in results.origins],
        default_params=with_texts(results.default_params, anonymous),
        default_points={k: anonymous_params(text) for k, text in results.default_points.items()},
    )
