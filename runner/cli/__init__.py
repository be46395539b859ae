"""The command line: parse a command, run it, and turn its errors into an exit code."""

import io
import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import NoReturn

from runner.config.locations import expand_home
from runner.errors import UserError
from runner.execution.processes.pool import warm_up
from runner.interrupts import one_interrupt_only
from runner.wording import valid_text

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
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # closed, so a pipe would take its number
            setattr(sys, name, open(os.devnull, "w"))  # noqa: PTH123, SIM115
        if isinstance(stream, io.TextIOWrapper):  # Windows' code pages lack some of our characters
            stream.reconfigure(errors="replace")
    logging.raiseExceptions = False  # a closed pipe, as in `| head`, must not stop the run
    try:
        command = _parse_arguments(arguments)
        if _needs_workers(command):
            warm_up()
        from runner.cli.commands import carry_out  # and with it Hydra, while the workers start

        code = carry_out(command)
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


def _needs_workers(command: Namespace) -> bool:
    keys = {override.partition("=")[0] for override in command.overrides}
    only_prints = command.help or command.version or command.cfg
    return bool(keys) and not only_prints and keys.isdisjoint({"list", "side_by_side"})
