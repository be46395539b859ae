"""Make the parts that the boards lack: `make reference`, or `make reference ARGS=dev`.

An argument is a board's name, or else a setting such as `data_dir=`. To remake a part, delete it.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from runner.config.catalog import Catalog
from runner.config.compose import compose_settings
from runner.config.locations import RESOURCES, board_parts
from runner.config.overrides import Override
from runner.config.settings import Settings
from runner.results.boards import pack

FOLDER = RESOURCES / "reports" / "reference"
COMMANDS = {
    "adbench_novelty": "+experiment=reference protocol=novelty",
    "adbench_holdout": "+experiment=reference protocol=holdout",
    "oddbench": "+experiment=reference_oddbench",
    "dev": "+experiment=reference_dev",
    "dev_holdout": "+experiment=reference_dev_holdout",
    "oddbench_tuned": "+experiment=reference_oddbench_tuned",
    "adbench_novelty_tuned": "+experiment=reference_novelty_tuned",
    "adbench_holdout_tuned": "+experiment=reference_tuned protocol=holdout",
    "oddbench_holdout_tuned": "+experiment=reference_oddbench_holdout_tuned",
}


def settings_of(board: str) -> Settings:
    return compose_settings(list(map(Override.parse, COMMANDS[board].split())), Catalog())


def make_part(board: str, detector: str, settings: list[str]) -> None:
    place = list(settings_of(board).experiment.detectors).index(detector) + 1
    command = [sys.executable, "-m", "runner", *COMMANDS[board].split(), *settings]
    with TemporaryDirectory() as folder:
        report = Path(folder, "report")
        own = [f"detectors=[{detector}]", "results_only=true", f"out={report}"]
        subprocess.run([*command, *own], check=True)
        (FOLDER / board).mkdir(exist_ok=True)
        pack(report, FOLDER / board / f"{place:02}_{detector}.tar.xz")


def main(arguments: list[str]) -> None:
    settings = [each for each in arguments if each not in COMMANDS]
    for board in [each for each in arguments if each in COMMANDS] or COMMANDS:
        for detector in settings_of(board).experiment.detectors:
            if detector not in board_parts(FOLDER / board):
                print(f"\n{board}: {detector}", flush=True)
                make_part(board, detector, settings)


if __name__ == "__main__":
    main(sys.argv[1:])
