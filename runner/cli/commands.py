"""Reading a command, and turning its end into an exit code.

The numerical libraries are imported late, so that help and typos are answered at once.
"""

import io
import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import NoReturn

from runner.cli.guide import full_help, listing, short_help
from runner.config.catalog import Catalog
from runner.config.locations import typed_path
from runner.config.overrides import Override, sweep
from runner.errors import UserError
from runner.interrupts import one_interrupt_only
from runner.wording import valid_text


@one_interrupt_only()
def main(arguments: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows' code pages lack some of our characters
            stream.reconfigure(errors="replace")
    logging.raiseExceptions = False  # a closed pipe, as in `| head`, must not stop the run
    try:
        code = _dispatch(_parsed(arguments))
        sys.stdout.flush()
        return code
    except UserError as error:
        print(f"Error: {valid_text(str(error))}", file=sys.stderr)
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


def _parsed(arguments: Sequence[str]) -> Namespace:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*", default=[])
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=typed_path)
    parser.add_argument("-c", "--cfg", choices=["job"])
    return parser.parse_intermixed_args(arguments)


def _dispatch(command: Namespace) -> int:
    if command.help or not (command.overrides or command.cfg):
        print(full_help() if command.help else short_help())
        return 0
    catalog = Catalog(command.config_dir)
    overrides = [Override.parse(argument) for argument in command.overrides]
    typed = {override.key: override for override in overrides}
    if "list" in typed:
        print(listing(typed["list"].text, catalog))
        return 0
    if "verify" in typed:
        from runner.cli.verifying import verify_command

        return verify_command(overrides, catalog)

    from runner.config.compose import compose_settings

    jobs = sweep(overrides) if command.multirun else [("", overrides)]
    composed = [(label, compose_settings(job, catalog)) for label, job in jobs]

    from runner.cli.running import run_jobs, show_jobs

    return show_jobs(composed) if command.cfg else run_jobs(composed, catalog)
