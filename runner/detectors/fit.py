"""What a worker process does: fit a detector, and store its scores."""

import random
import re
import sys
import traceback
import tracemalloc
import warnings
from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from runner.arrays import OVERFLOW
from runner.data.staging import StagedRows
from runner.detectors import compilation
from runner.detectors.construction import construct
from runner.detectors.conventions import Scorer, UnusableScores
from runner.detectors.imports import imports_of, is_installed
from runner.detectors.matrices import LentMatrix, lent_matrices
from runner.detectors.neighbours import SharedSearches
from runner.errors import UserError
from runner.execution.store import Scores, Store, Timing
from runner.execution.tasks import Failure, FitTask


def fit_and_store(task: FitTask, scratch: Path, store: Store) -> Failure | None:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            imports_of(task.blueprint.identity),
        ):
            train, test = lent_matrices(task.rows, scratch)
            scores = _scores(task, scratch, train, test)
            if task.measure_memory:
                peak = _peak_memory(task, scratch, train, test)
                scores = replace(scores, timing=replace(scores.timing, peak_memory_bytes=peak))
    except UserError:
        raise
    except UnusableScores as problem:
        return Failure("error", str(problem))
    except MemoryError:
        return Failure("error", "needs more memory than the machine has")
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        return Failure("error", _reproducible_message(error))
    store.put_scores(task.key, scores)
    return None


def _scores(task: FitTask, scratch: Path, train: LentMatrix, test: LentMatrix | None) -> Scores:
    _seed_global_generators(task.seed)
    detector = construct(task.blueprint, scratch, task.offered(features=train.shape[1]))
    scorer = Scorer(detector, task.blueprint.convention)
    shared = _shared_searches(task.rows, task.blueprint.search_kind, task.most_neighbours)
    with shared.answering() if shared else nullcontext():
        with compilation.timed_without_compiling() as fitting:
            scorer.fit(train())
            train_scores = scorer.training_scores(train.shape[0], train)
        with compilation.timed_without_compiling() as scoring:
            test_scores = train_scores if test is None else scorer.scores(test())
    # A few overflowed training scores do no harm, unless the threshold falls among them.
    if np.abs(test_scores).max() > OVERFLOW:
        raise UnusableScores("non-finite scores, which the detector wrote as the largest float")
    if test_scores.min() == test_scores.max():
        raise UnusableScores("constant scores: every scored row got the same one")
    timing = Timing(fitting.seconds, scoring.seconds, shared_neighbours=shared is not None)
    return Scores(train_scores, test_scores, timing)


def _peak_memory(task: FitTask, scratch: Path, train: LentMatrix, test: LentMatrix | None) -> int:
    """From a second fit, because tracing slows the first."""
    tracemalloc.start()
    try:
        _scores(task, scratch, train, test)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@lru_cache(maxsize=1)
def _shared_searches(rows: StagedRows, kind: str, most: int | None) -> SharedSearches | None:
    return SharedSearches(most) if most else None


def _seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _reproducible_message(error: BaseException) -> str:
    """One line that ends with the place in the user's code, free of addresses and folders."""
    text = " ".join(str(error).split())
    text = re.sub(r"0x[0-9a-fA-F]{6,}", "0x...", text)
    text = re.sub(r"(?<![\w:/.])(?:[A-Za-z]:)?(?:[/\\][^\s/\\'\"]+)+[/\\]", "", text)
    places = [
        f" ({path.name}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if (path := Path(frame.filename)).suffix == ".py" and path.is_absolute()
        if not (is_installed(path) or path.is_relative_to(Path(__file__).parent.parent))
    ]
    return f"{type(error).__name__}: {text[:300]}".removesuffix(": ") + "".join(places[-1:])
