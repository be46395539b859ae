"""A detector that is a program: one launch fits it and scores the test rows, through files."""

import json
import shutil
import subprocess
import time
from collections import deque
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from runner.arrays import Floats
from runner.config.cards import COMMAND_FILES, PLACEHOLDER
from runner.detectors.conventions import Convention
from runner.detectors.in_worker.construction import built, offered_arguments
from runner.detectors.requests import Blueprint, FitJob
from runner.detectors.scorer import UnusableScores, checked_scores
from runner.errors import UserError, writing_to_scratch
from runner.execution.store import Scores, Timing
from runner.randomness import reshuffled

_LAST_LINES = 30


class ProgramFailed(Exception):
    """Its arguments are the cause, and the last lines of the program's output."""


def check_program(name: str, blueprint: Blueprint) -> None:
    program = blueprint.command[0]
    if not (shutil.which(program) or PLACEHOLDER.search(program)):
        raise UserError(
            f"The detector '{name}' runs '{program}', but there is no such program, or it may not "
            "be executed. A path starts from the working directory."
        )


def scores_of_program(
    job: FitJob, scratch: Path, train: Floats, test: Floats | None, labels: NDArray[Any] | None
) -> Scores:
    """Run a card's command without a shell. `labels` are those of the training rows."""
    blueprint, (scored, restored) = job.blueprint, reshuffled(train if test is None else test)
    sign = -1 if blueprint.convention == Convention.SKLEARN else 1
    params = built(blueprint.params, offered_arguments(job.seed, train.shape), {})
    with TemporaryDirectory(dir=scratch) as folder:
        files = {name: Path(folder, f"{name}.csv") for name in COMMAND_FILES}
        with writing_to_scratch():
            _write_rows(files["train"], train, labels)
            _write_rows(files["test"], scored, None)
        values = {"seed": job.seed} | params | {name: str(file) for name, file in files.items()}
        with (log := Path(folder, "output")).open("wb") as output:
            start = time.perf_counter()
            code = subprocess.call(
                _filled(blueprint.command, values),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        timing = Timing(time.perf_counter() - start, 0.0)
        try:
            if code:
                raise UnusableScores(f"exit code {code}")
            train_scores = test_scores = sign * _read_scores(files["scores"], len(scored))[restored]
            if test is not None and any("{train_scores}" in word for word in blueprint.command):
                train_scores = sign * _read_scores(files["train_scores"], len(train))
        except UnusableScores as cause:
            with log.open(encoding="utf-8", errors="replace") as lines:
                ending = "".join(deque(lines, _LAST_LINES)).replace(folder, ".")
            raise ProgramFailed(f"its command gave {cause}", ending) from None
    return Scores(train_scores, test_scores, timing)


def _filled(command: Iterable[str], values: Mapping[str, Any]) -> list[str]:
    texts = {
        key: each if isinstance(each, str) else json.dumps(each) for key, each in values.items()
    }
    return [PLACEHOLDER.sub(lambda found: texts[found[1]], word) for word in command]


def _write_rows(file: Path, X: Floats, labels: NDArray[Any] | None) -> None:
    columns = {f"x{number}": column for number, column in enumerate(X.T, start=1)}
    table = pa.table(columns if labels is None else columns | {"label": labels})
    with file.open("wb") as stream:  # Arrow would put the names in quotes
        stream.write(f"{','.join(table.column_names)}\n".encode())
        csv.write_csv(table, stream, csv.WriteOptions(include_header=False))


def _read_scores(file: Path, rows: int) -> Floats:
    """Read one number from each line, below an optional name."""
    try:
        lines = file.read_text("utf-8-sig").strip().splitlines()
        # pandas calls a column 0, where it has no other name.
        has_name = len(lines) == rows + 1 and (lines[0] == "0" or not _is_number(lines[0]))
        scores = np.array(lines[1:] if has_name else lines, dtype=float)
    except FileNotFoundError:
        raise UnusableScores(f"no file {{{file.stem}}}") from None
    except ValueError:
        raise UnusableScores(
            f"a file {{{file.stem}}} that is not one number on each of {rows:,} lines (with "
            "pandas, "
            "add index=False)"
        ) from None
    if len(scores) != rows:
        raise UnusableScores(f"{len(scores):,} scores in {{{file.stem}}} for {rows:,} rows")
    return checked_scores(scores, rows)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
