"""Carry out a parsed command: help, a listing, a verification, or its jobs.

The numerical libraries are imported late, so that help and typos are answered at once.
"""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import yaml

from runner.cli.guide import help_text, listing
from runner.cli.jobs import run_jobs
from runner.config.catalog import Catalog
from runner.config.command_schemas import VerifyOptions
from runner.config.hydra_calls import interpolated
from runner.config.overrides import Override
from runner.config.sweeps import Job, compose_jobs
from runner.config.validation import validated_as
from runner.errors import UserError, did_you_mean

_MAX_LINES = 25  # lines in each section of what verify= prints


def carry_out(command: Namespace) -> int:
    """Do what the command asks, and return its exit code."""
    if command.version:
        from runner.versions import version_of

        print(f"outlierbench {version_of('outlierbench')}, Hydra {version_of('hydra-core')}")
        return 0
    if command.help or not (command.overrides or command.cfg):
        print(help_text(full=command.help))
        return 0
    catalog = Catalog(command.config_dir)
    overrides = [Override.parse(argument) for argument in command.overrides]
    typed = {override.key: override for override in overrides}
    if "list" in typed:
        print(listing(typed["list"].text, catalog))
        return 0
    if "verify" in typed:
        if command.multirun or command.cfg:
            raise UserError("verify= checks one report, and takes neither -m nor --cfg.")
        return _verify(overrides, catalog)
    if command.run:
        overrides.append(Override("", "hydra.mode", "RUN"))
    jobs = compose_jobs(overrides, catalog, multirun=command.multirun)
    return _show_jobs(jobs, command.package) if command.cfg else run_jobs(jobs, catalog)


def _show_jobs(jobs: Sequence[Job], key: str | None) -> int:
    if key in (None, "_global_"):
        shown = [job.command.settings.as_config(exclude_defaults=True) for job in jobs]
    else:
        shown = [_selected(job.command.settings.as_config(), str(key)) for job in jobs]
    text = yaml.safe_dump_all(shown, sort_keys=False, allow_unicode=True)
    print(text.removesuffix("...\n"), end="")  # YAML's mark after a lone value
    return 0


def _selected(config: Any, key: str) -> Any:
    for part in key.split("."):
        if not isinstance(config, dict) or part not in config:
            hint = f" {did_you_mean(part, config)}" if isinstance(config, dict) and config else ""
            raise UserError(f"--package: there is no key '{key}'.{hint}")
        config = config[part]
    return config


def _verify(overrides: Sequence[Override], catalog: Catalog) -> int:
    typed = {each.key: each.value if each.is_text else each.text for each in overrides}
    typed |= {each.key: each.items for each in overrides if each.key in ("detectors", "datasets")}
    options = validated_as(VerifyOptions, interpolated(typed))

    from runner.progress import printing_to
    from runner.run.verification import verify

    with printing_to(sys.stdout):
        findings = verify(catalog.results_folder(options.verify), options, catalog)
    sections = {
        "Changed since the report was made (not counted as differences)": findings.context,
        "Not verified": findings.unverified,
        "Differences": findings.differences,
    }
    for title, lines in sections.items():
        if lines:
            print(f"\n{title}:", *(f"  {line}" for line in lines[:_MAX_LINES]), sep="\n")
        if len(lines) > _MAX_LINES:
            print(f"  ... and {len(lines) - _MAX_LINES:,} more")

    checked = f"{findings.files:,} files and {findings.rows:,} refitted rows"
    within = f"tolerance={findings.tolerance:g}"
    if findings.differences:
        print(f"\nFAILED: {len(findings.differences):,} differences in {checked}, at {within}.")
        return 1
    if findings.unverified:
        print(f"\nINCOMPLETE: {checked} agree at {within}; the rest was not refitted.")
        return 3
    print(f"\nVerified: {checked} agree at {within}.")
    return 0
