"""The jobs of a command, each with its own settings and report folder."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from runner.config.catalog import Catalog
from runner.config.command_schemas import Command, command_of
from runner.config.compose import (
    NeedsMultirun,
    composed_config,
    job_config,
    place_in_hydras_folder,
)
from runner.config.hydra_calls import interpolated
from runner.config.overrides import Override, typed_keys
from runner.errors import UserError


@dataclass(frozen=True)
class Job:
    label: str  # the values that set it apart from the other jobs; empty if there is only one
    command: Command


@dataclass(frozen=True)
class _Draft:
    """A job that has no report folder yet."""

    overrides: list[Override]
    swept: list[Override]  # the overrides that differ between jobs
    config: dict[str, Any]

    @property
    def label(self) -> str:
        return ",".join(f"{override.key}={override.text}" for override in self.swept)


def compose_jobs(overrides: Sequence[Override], catalog: Catalog, *, multirun: bool) -> list[Job]:
    """Compose and validate all jobs of a command, so that none starts if one is invalid."""
    if not multirun:
        try:
            config = composed_config(overrides, catalog)
            return [Job("", command_of(config, typed_keys(overrides), catalog))]
        except NeedsMultirun:
            if not _mode_is_multirun(overrides, catalog):
                raise
    drafts = list(_drafts(overrides, catalog))
    _assign_folders(drafts)
    jobs = [
        Job(draft.label, command_of(draft.config, typed_keys(draft.overrides), catalog))
        for draft in drafts
    ]
    folders = [job.command.settings.report.out for job in jobs]
    if not _are_distinct([folder for folder in folders if folder is not None]):
        raise UserError(
            "Several jobs would write their report to one folder. Make hydra.sweep.subdir differ "
            "between them, as ${hydra.job.num} does."
        )
    return jobs


def _mode_is_multirun(overrides: Sequence[Override], catalog: Catalog) -> bool:
    deciding = [each for each in overrides if each.key in ("experiment", "hydra.mode")]
    config = job_config([each.choices(catalog)[0] for each in deciding], catalog)
    return bool(config["hydra"]["mode"] == "MULTIRUN")


def _drafts(overrides: Sequence[Override], catalog: Catalog) -> Iterator[_Draft]:
    """Cross the command's sweep with that of its experiment's `hydra.sweeper.params`."""
    for override in overrides:
        if override.key == "hydra.run.dir":
            raise UserError("hydra.run.dir is for a single run. For a sweep, set hydra.sweep.dir.")
        if override.is_for_hydra and override.is_sweep:
            raise UserError(f"'{override}': Hydra's own settings cannot be swept.")
    typed = {override.key for override in overrides}
    for chosen, swept in _combinations(overrides, catalog):
        config = job_config(chosen, catalog)
        params = config["hydra"]["sweeper"]["params"] or {}
        written = [Override.parse(f"{key}={values}") for key, values in params.items()]
        further = [each for each in written if each.key not in typed]
        for also_chosen, also_swept in _combinations(further, catalog):
            whole = [*also_chosen, *chosen]
            config = job_config(whole, catalog) if further else config
            yield _Draft(whole, [*swept, *also_swept], config)


def _combinations(
    overrides: Sequence[Override], catalog: Catalog
) -> Iterator[tuple[list[Override], list[Override]]]:
    """Yield each combination of values, and those of its overrides that are swept."""
    choices = [[each] if each.is_for_hydra else each.choices(catalog) for each in overrides]
    for chosen in product(*choices):
        swept = [each for each, values in zip(chosen, choices, strict=True) if len(values) > 1]
        yield list(chosen), swept


def _assign_folders(drafts: Sequence[_Draft]) -> None:
    """Give each job a folder: Hydra's where one is set, and otherwise one named by its values."""
    unplaced = []
    for number, draft in enumerate(drafts):
        hydra = draft.config["hydra"]
        hydra["runtime"]["started"] = drafts[0].config["hydra"]["runtime"]["started"]
        hydra["job"] |= {"num": number, "id": str(number)}
        parent, subfolder = hydra["sweep"]["dir"], hydra["sweep"]["subdir"]
        folder = f"{parent}/{subfolder or number}" if parent else None
        if place_in_hydras_folder(draft.config, draft.overrides, "hydra.sweep.dir", folder):
            continue
        if subfolder:
            draft.config["out"] = f"{draft.config['out'] or 'reports/${name}'}/{subfolder}"
        elif draft.swept:
            unplaced.append(draft)
    if _have_own_folders(unplaced):
        return
    for draft, tag in zip(unplaced, _folder_names(unplaced), strict=True):
        if draft.config["out"] is None:
            draft.config["name"] = f"{draft.config['name']}-{tag}"
        else:
            draft.config["out"] = f"{str(draft.config['out']).rstrip('/')}/{tag}"


def _have_own_folders(drafts: Sequence[_Draft]) -> bool:
    """Tell whether `out`, or else `name`, is swept or interpolated to differ in every job."""
    places = []
    for draft in drafts:
        key = "name" if draft.config["out"] is None else "out"
        if "${" not in str(draft.config[key]) and all(each.key != key for each in draft.swept):
            return False
        places.append(str(interpolated(draft.config, key)[key]))
    return _are_distinct(places)


def _folder_names(drafts: Sequence[_Draft]) -> list[str]:
    """Turn the jobs' labels into distinct folder names."""
    labels = (draft.label.replace("=", "-") for draft in drafts)
    tags = [re.sub(r"[^\w.,+-]+", "_", label).strip("_.")[:80] for label in labels]
    return tags if _are_distinct(tags) else [f"{number}-{tag}" for number, tag in enumerate(tags)]


def _are_distinct(folders: Sequence[str]) -> bool:
    """Tell whether the folders differ, even on a file system that ignores case."""
    return len({str(Path(folder).resolve()).casefold() for folder in folders}) == len(folders)
