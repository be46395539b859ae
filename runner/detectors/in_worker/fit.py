"""One fit: from staged rows to scores."""

import random
import sys
import tracemalloc
import warnings
import weakref
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np

from runner.arrays import OVERFLOW, Floats, Indices
from runner.config.cards import DetectorSource
from runner.data.preprocessing import Preprocessing, preprocessed
from runner.data.staging import StagedRows
from runner.detectors.conventions import Convention
from runner.detectors.in_worker.construction import (
    UNSENT_MODULES,
    construct,
    load_objects,
    offered_arguments,
)
from runner.detectors.in_worker.error_text import (
    WarningLog,
    error_line,
    program_failure,
    whole_traceback,
)
from runner.detectors.in_worker.fast_inne import batched_inne
from runner.detectors.in_worker.measurements import measurements_of
from runner.detectors.in_worker.neighbours import SharedSearches
from runner.detectors.in_worker.program import ProgramFailed, scores_of_program
from runner.detectors.in_worker.timing import rehearse, timed
from runner.detectors.requests import Blueprint, FitJob
from runner.detectors.scorer import Scorer, UnusableScores, held_out_scores
from runner.errors import FatalError, writing_to_scratch
from runner.execution.recording.import_graph import GRAPH
from runner.execution.recording.inputs import unwatched
from runner.execution.recording.recorder import Recording
from runner.execution.store import Scores, Store, Timing
from runner.execution.tasks import Outcome, Task
from runner.randomness import reshuffled
from runner.source_files import files_named_by
from runner.status import Failure, Status
from runner.versions import machine_id, processor_kind

_ORDINARY_ROWS, _FAR_ROWS = 80, 20
_TAIL = 0.1
_MEANING = {Convention.PYOD: "outlying", Convention.SKLEARN: "normal"}

RECORDINGS: dict[str, Recording] = {}  # of the setups that this process has prepared, by name


def perform(task: Task, scratch: Path, store: Store | None, journal: Path) -> Outcome:
    """Run a prepared task, record its inputs, and store its scores."""
    recording = RECORDINGS[task.setup]
    recording.log.start_journal(journal)
    with recording.active():
        result = _scores_or_failure(task.job, scratch, recording)
    inputs = recording.finish()
    journal.unlink(missing_ok=True)
    if store and isinstance(result, Scores):
        result = replace(result, machine=machine_id(), cohort=task.cohort)
        if task.job.blueprint.source is not DetectorSource.OBJECT:
            store.put_scores(task.key, result, inputs)
    return Outcome(task.key, result, inputs, processor_kind())


def _scores_or_failure(job: FitJob, scratch: Path, recording: Recording) -> Scores | Failure:
    if recording.watch is not None:
        # A parameter may name a file that native code reads, which nothing else would see.
        with unwatched():
            files = files_named_by([*job.blueprint.params.values(), *job.blueprint.command])
        for file in files:
            recording.watch.looked_for(file)
    try:
        make_detector = partial(detector_for, job.blueprint, scratch)
        warned = WarningLog(recording.log.without_secrets)
        scores = scores_of(job, scratch, make_detector, warned)
    except FatalError:
        raise
    except BaseException as error:
        return failure_from(error)
    if stale := sorted(recording.files.keys() & UNSENT_MODULES):
        return Failure(
            Status.ERROR,
            f"it imported {stale[0]} from its file, which may differ from the module that the "
            "caller has: import that at the top of your code, or give the detector a card",
        )
    return scores


def failure_from(error: BaseException) -> Failure:
    if isinstance(error, UnusableScores):
        return Failure(Status.ERROR, str(error))
    if isinstance(error, ProgramFailed):
        return program_failure(*error.args)
    if isinstance(error, MemoryError):
        return Failure(Status.ERROR, "needs more memory than the machine has")
    return Failure(Status.ERROR, error_line(error), whole_traceback(error))


def detector_for(blueprint: Blueprint, scratch: Path, offered: dict[str, Any]) -> Any:
    return construct(blueprint, offered, load_objects(blueprint, scratch))


class Fitted(NamedTuple):
    scores: Scores
    scorer: Scorer
    steps: Preprocessing


def scores_of(
    job: FitJob, scratch: Path, make_detector: Callable[[dict[str, Any]], Any], warned: WarningLog
) -> Scores:
    """Make a fit of which only the scores are needed, by a class or by a command."""
    if not job.blueprint.command:
        return fitted(job, scratch, make_detector, warned).scores
    _, train, test = _last_prepared(job.rows.unlabelled(), scratch, fills_gaps=False)
    labels = _revealed_labels(job.rows, scratch)
    return scores_of_program(job, scratch, train(), test() if test else None, labels)


def _revealed_labels(rows: StagedRows, scratch: Path) -> Indices | None:
    return np.load(scratch / rows.revealed).astype(int) if rows.revealed else None


def fitted(
    job: FitJob, scratch: Path, make_detector: Callable[[dict[str, Any]], Any], warned: WarningLog
) -> Fitted:
    """Fit and score a new detector, which `make_detector` builds from the offered arguments."""
    prepare = _prepared if job.is_for_use else _last_prepared
    steps, train, test = prepare(job.rows.unlabelled(), scratch, fills_gaps=job.is_for_use)
    labels = _revealed_labels(job.rows, scratch)
    is_built_in = job.blueprint.is_built_in
    rehearse(*train.shape)

    def new_scorer(shape: tuple[int, ...]) -> Scorer:
        seed_global_generators(job.seed)
        offered = offered_arguments(job.seed, shape, job.device)
        return Scorer(make_detector(offered), job.blueprint.convention)

    def fit_and_score() -> tuple[Scores, Scorer]:
        scorer = new_scorer(train.shape)
        shared = _shared_searches(job.rows, job.blueprint.target, job.most_neighbours)
        with (
            shared.answering() if shared else nullcontext(),
            batched_inne() if job.batches_inne else nullcontext(),
        ):
            with timed() as fitting:
                scorer.fit(train(), labels)
            with timed() as scoring:
                train_scores = test_scores = scorer.training_scores(train.shape[0], train)
            if test is not None:  # then the training rows were scored only for the threshold
                rows, restored = (test(), slice(None)) if is_built_in else reshuffled(test())
                with timed() as scoring:
                    test_scores = scorer.scores(rows)[restored]
        shortcuts = {"shared_neighbours": shared is not None, "batched_inne": job.batches_inne}
        timing = Timing(fitting.seconds, scoring.seconds, **shortcuts)
        return Scores(train_scores, test_scores, timing), scorer

    with warned.keeping(), np.errstate(all="warn", under="ignore"):
        scores, scorer = fit_and_score()
        measured = measurements_of(scorer.core, is_built_in=is_built_in)
        if (test is not None or job.is_for_use) and (folds := job.blueprint.threshold_folds):
            held_out = held_out_scores(scorer, new_scorer, train(), labels, folds)
            scores = replace(scores, train=held_out)
    # A few overflowed training scores do no harm, unless the threshold falls among them.
    if np.abs(scores.test).max() > OVERFLOW:
        raise UnusableScores("non-finite scores, which the detector wrote as the largest float")
    if job.blueprint.checks_direction:
        check_direction(scorer, train(), job.blueprint.target)
    if job.measure_memory:
        measured["peak_memory_bytes"] = _peak_memory(fit_and_score)
    scores = replace(scores, warnings=tuple(sorted(warned.lines)), measurements=measured)
    return Fitted(scores, scorer, steps)


def seed_global_generators(seed: int) -> None:
    def seed_torch() -> None:
        sys.modules["torch"].manual_seed(seed)
        sys.modules["torch"].set_warn_always(True)  # or only a process's first fit would warn

    random.seed(seed)
    np.random.seed(seed)
    GRAPH.when_imported("torch", seed_torch)


def _peak_memory(fit: Callable[[], object]) -> int:
    """Measure the peak memory in a second fit, because tracing would slow the timed one."""
    tracemalloc.start()
    try:
        with warnings.catch_warnings(action="ignore"):
            fit()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@lru_cache(maxsize=1)
def _shared_searches(rows: StagedRows, target: str, most: int | None) -> SharedSearches | None:
    return SharedSearches(most) if most else None


class _MappedMatrix:
    """A matrix that each call maps copy-on-write, so that a fit that changes it harms no other."""

    def __init__(self, X: Floats, scratch: Path) -> None:
        self.shape = X.shape
        with writing_to_scratch():
            self.file = TemporaryFile(dir=scratch)  # noqa: SIM115 (lives as long as the matrix)
            self.file.write(X.data)
            self.file.flush()
        weakref.finalize(self, self.file.close)

    def __call__(self) -> Floats:
        return np.asarray(np.memmap(self.file, dtype=np.float64, mode="c", shape=self.shape))


def _prepared(
    rows: StagedRows, scratch: Path, *, fills_gaps: bool
) -> tuple[Preprocessing, _MappedMatrix, _MappedMatrix | None]:
    """Fit the preprocessing on the training rows, and apply it to them and to any test rows."""
    X = np.asarray(np.load(scratch / rows.matrix, mmap_mode="r"))
    parts = [X[np.load(scratch / name)] for name in (rows.train, rows.test) if name is not None]
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        parts, steps = preprocessed(parts, rows.categorical, rows.scaler, fills_gaps=fills_gaps)
    train, *test = (_MappedMatrix(part, scratch) for part in parts)
    return steps, train, test[0] if test else None


_last_prepared = lru_cache(maxsize=1)(_prepared)  # for consecutive fits on one split


def check_direction(scorer: Scorer, train: Floats, target: str) -> None:
    """End the run if nearly all rows far from the training data score as its most normal tenth."""
    random = np.random.default_rng(0)
    ordinary = train[:_ORDINARY_ROWS]  # which are shuffled
    shape = (_FAR_ROWS, train.shape[1])
    offsets = random.choice([-1, 1], shape) * random.uniform(2, 4, shape) * np.ptp(train, axis=0)
    is_reversed = False
    # In one call, as a score may depend on the other scored rows. Not every detector takes these.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        scores = scorer.scores(np.vstack([ordinary, np.median(ordinary, axis=0) + offsets]))
        usual, far = np.split(scores, [len(ordinary)])
        is_lowest = (far <= np.quantile(usual, _TAIL)) & (far < np.quantile(usual, 1 - _TAIL))
        is_reversed = is_lowest.mean() >= 1 - _TAIL
    if is_reversed:
        taken, other = Convention.PYOD, Convention.SKLEARN
        if scorer.convention is other:
            taken, other = other, taken
        raise FatalError(
            f"The scores of {target} seem to run the other way: it rates rows far outside the "
            f"training data as the most normal. If a higher score is more {_MEANING[other]}, add "
            f"`convention: {other}` to its card. If the scores are right as they are, add "
            f"`convention: {taken}`."
        )
