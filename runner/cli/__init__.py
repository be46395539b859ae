"""The command line: parse a command, run it, and return its exit code.

The numerical libraries are imported late, so that help and typos are answered at once.
"""

import io
import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, NoReturn

import yaml

from runner.cli.guide import help_text, listing
from runner.cli.jobs import run_jobs
from runner.config.catalog import Catalog
from runner.config.hydra_calls import interpolated
from runner.config.locations import expand_home
from runner.config.overrides import Override
from runner.config.settings import VerifyOptions
from runner.config.sweeps import Job, compose_jobs
from runner.config.validation import validated_as
from runner.errors import UserError, did_you_mean
from runner.interrupts import one_interrupt_only
from runner.wording import valid_text

_MAX_LINES = 25  # lines in each section of what verify= prints
_OWN_CONFIG = "Put your config in DIR/experiment/NAME.yaml: --config-dir DIR +experiment=NAME."
_UNSUPPORTED_FLAGS = {
    ("--config-name", "-cn"): _OWN_CONFIG,
    ("--config-path", "-cp"): _OWN_CONFIG,
    ("--info", "-i"): "--cfg job prints the settings, and list=detectors prints the choices.",
    ("--hydra-help",): "--help shows every flag and key.",
    ("--shell-completion", "-sc"): "--help shows every key, and list= shows the cards.",
    ("--experimental-rerun",): "verify=FOLDER runs a report's fits again.",
}


@one_interrupt_only()
def main(arguments: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows' code pages lack some of our characters
            stream.reconfigure(errors="replace")
    logging.raiseExceptions = False  # a closed pipe, as in `| head`, must not stop the run
    try:
        code = _dispatch(_parse_arguments(arguments))
        sys.stdout.flush()
        return code
    except UserError as error:
        print(f"Error: {valid_text(str(error))}", file=sys.stderr)
        for line in "\n".join(getattr(error, "__notes__", ())).splitlines():  # such as an example
            print(valid_text(line), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(
            "\nInterrupted. Finished fits are kept: the same command carries on.", file=sys.stderr
        )
        return 130
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it at exit
        return 141


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. Settings are written key=value; see --help.")


def _parse_arguments(arguments: Sequence[str]) -> Namespace:
    given = {argument.partition("=")[0] for argument in arguments}
    for flags, advice in _UNSUPPORTED_FLAGS.items():
        if given.intersection(flags):
            raise UserError(f"Hydra's {flags[0]} is not supported. {advice}")
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*", default=[])
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--version", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-r", "--run", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=expand_home)
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("--resolve", action="store_true")  # --cfg job always resolves
    parser.add_argument("-p", "--package")
    command = parser.parse_intermixed_args(arguments)
    if command.cfg in ("hydra", "all"):
        raise UserError(f"Hydra's --cfg {command.cfg} is not supported. Write --cfg job.")
    if (command.resolve or command.package) and not (command.cfg or command.help):
        raise UserError("--resolve and --package say what to print. Add --cfg job.")
    if command.run and command.multirun:
        raise UserError("Give either --run or --multirun.")
    return command


def _dispatch(command: Namespace) -> int:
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
        shown = [job.settings.as_config(exclude_defaults=True) for job in jobs]
    else:
        shown = [_selected(job.settings.as_config(), str(key)) for job in jobs]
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
