"""Importing a detector in a worker: checking its card, identifying its code, and warming it up."""

import importlib
import inspect
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from runner.config.cards import cards_in
from runner.detectors import conventions
from runner.detectors.in_worker import timing
from runner.detectors.in_worker.construction import (
    construct,
    default_arguments,
    load_objects,
    load_target,
    offered_arguments,
)
from runner.detectors.in_worker.error_text import error_line
from runner.detectors.in_worker.fit import (
    RECORDINGS,
    detector_for,
    failure_from,
    seed_global_generators,
)
from runner.detectors.in_worker.program import check_program
from runner.detectors.requests import Blueprint, FitJob, Inspection, code_digest
from runner.detectors.scorer import Scorer
from runner.errors import UserError, did_you_mean
from runner.execution.recording.import_graph import GRAPH
from runner.execution.recording.inputs import Code, file_state, unwatched
from runner.execution.recording.recorder import Recording
from runner.execution.tasks import Task
from runner.source_files import DETECTOR_LIBRARIES, files_named_by, project_files
from runner.status import Failure, Status

_PACKAGE_OF_MODULE = {"sklearn": "scikit-learn", "yaml": "pyyaml"}
_TIME_SERIES_MODULES = ("pyod.models.ts_", "aeon.", "darts.", "merlion.", "sktime.", "tods.")


def inspect_detector(name: str, blueprint: Blueprint, device: str, scratch: Path) -> Inspection:
    """Refuse, before any fit, a detector that no fit could use."""
    recording = Recording(scratch)
    with naming_import_errors(name, blueprint), recording.active(), redirect_stdout(io.StringIO()):
        code, objects = _load(blueprint, scratch, recording)
    inspection = inspect_loaded(name, blueprint, code, objects)
    if device != "cpu" and "torch" in code.versions:
        try:
            importlib.import_module("torch").zeros(1, device=device)
        except Exception as error:
            cause = str(error).splitlines()[0]
            raise UserError(f"device={device} cannot be used ({cause}). Use device=cpu.") from None
    return inspection


@contextmanager
def naming_import_errors(name: str, blueprint: Blueprint) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"The detector '{name}' cannot be loaded. {error}") from None
    except (Exception, SystemExit) as error:
        problem = _import_problem(blueprint, error)
        raise UserError(f"The detector '{name}' cannot be loaded. {problem}") from None


def inspect_loaded(
    name: str, blueprint: Blueprint, code: Code, objects: dict[str, Any]
) -> Inspection:
    """Check a detector whose code has been imported, and return what the run needs to know."""
    if blueprint.command:
        check_program(name, blueprint)
        return Inspection(code, uses_device=False, convention=None, defaults={})
    convention = check_detector(name, blueprint, objects)
    factories = [*map(load_target, blueprint.targets)]
    if inspect.isclass(callers_class := objects.get(blueprint.target)):
        factories.append(callers_class)
    takes_device = any("device" in inspect.signature(each).parameters for each in factories)
    uses_device = takes_device or blueprint.takes_any_gpu
    return Inspection(code, uses_device, convention, default_arguments(blueprint))


def check_detector(name: str, blueprint: Blueprint, objects: dict[str, Any]) -> str | None:
    """Refuse a detector whose interface does not suit, and return the convention that it shows."""
    parts = [load_target(target) for target in blueprint.targets]
    detector = factory = objects[blueprint.target] if blueprint.target in objects else parts[0]
    if inspect.isclass(factory) or blueprint.target not in objects:
        _check_parameters(f"The detector '{name}'", blueprint.params, factory)
        for card in cards_in(list(blueprint.params.values())):
            if (target := card["target"]) in blueprint.targets:
                owner = f"{target}, in the detector '{name}',"
                _check_parameters(owner, card.get("params", {}), load_target(target))
        if len(parts) + len(objects) > 1 or not inspect.isclass(factory):
            # Only an object shows what a wrapper holds, or what a function returns.
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                detector = construct(blueprint, offered_arguments(), objects)
            if detector is factory:
                return None  # the fits will report the error
    conventions.check_interface(name, detector)
    if any(map(_is_for_time_series, [*parts, *_estimators_in(detector)])):
        raise UserError(
            f"The detector '{name}' is made for time series, but rows here are shuffled and have "
            "no order. Turn your series into windows, one to a row, and use another detector."
        )
    if conventions.needs_labels(detector) and not blueprint.needs_labels:
        raise UserError(
            f"The detector '{name}' learns from labels. Add `needs_labels: true` to its card, "
            "and reveal some with labelled=[0.1]."
        )
    is_known = blueprint.convention or conventions.convention_of(detector)
    if not (is_known or (blueprint.needs_labels and hasattr(detector, "predict_proba"))):
        raise UserError(f"The detector '{name}' is ambiguous: {conventions.ASK_FOR_CONVENTION}.")
    return conventions.convention_of(detector)


def prepare(task: Task, scratch: Path) -> Failure | None:
    """Import and compile a task's code, which counts against neither the timeout nor the times."""
    recording = RECORDINGS[task.setup] = Recording(scratch, watch_reads=task.is_isolated)
    with recording.active():
        return _prepare(task.job, scratch, recording)


def _prepare(job: FitJob, scratch: Path, recording: Recording) -> Failure | None:
    blueprint = job.blueprint
    if not blueprint.is_built_in:
        with unwatched():
            timing.compile_into(scratch / f"compiled-{uuid4().hex}")
    try:
        code, objects = _load(blueprint, scratch, recording)
    except (Exception, SystemExit) as error:
        return failure_from(error)
    if code_digest(code) != job.code_digest:
        others = [f"{name} {at}" for name, at in code.versions.items() - job.versions.items()]
        what = f"the worker has {', '.join(sorted(others))}" if others else "its code was edited"
        return Failure(Status.ERROR, f"the detector is not the one that the run began with: {what}")
    if blueprint.command:
        return None
    if not blueprint.is_built_in:
        with warnings.catch_warnings(action="ignore"):
            timing.load_compilers(code.files)
        with unwatched():
            timing.prepare_rehearsal(blueprint, objects)
    elif blueprint.warm_up:
        timing.cache_compiled_code()
    if blueprint.warm_up and not _warm_up(job, scratch):
        timing.forget_compiled_code()  # the cache may be damaged
        _warm_up(job, scratch)
    return None


def _load(blueprint: Blueprint, scratch: Path, recording: Recording) -> tuple[Code, dict[str, Any]]:
    """Import a card's code, and unpickle the caller's objects."""
    importlib.invalidate_caches()  # a cluster's worker has only just been sent the code
    seed_global_generators(0)  # for what a module draws as it is imported
    if not blueprint.is_built_in:
        packages = {target.partition(".")[0] for target in blueprint.targets}
        GRAPH.own_packages |= packages - set(DETECTOR_LIBRARIES)
    with warnings.catch_warnings(action="ignore"):
        objects = load_objects(blueprint, scratch)
        for target in blueprint.targets:
            load_target(target)
            recording.imported(target.rpartition(".")[0])
    code = recording.identify_code()
    with unwatched():
        files = project_files(files_named_by(blueprint.command))
        scripts = [(file, str(file_state(file))) for file in files]
    return code._replace(sources=code.sources + scripts), objects


def _import_problem(blueprint: Blueprint, error: BaseException) -> str:
    cause = error if isinstance(error, ModuleNotFoundError) else error.__context__
    if not isinstance(cause, ModuleNotFoundError) or cause.name is None:
        return f"Importing it raised {error_line(error)}. Add debug=true for the traceback."
    top = cause.name.partition(".")[0]
    if top != cause.name:
        return f"There is no module {cause.name}."
    if blueprint.is_built_in:
        return f"It needs the package {top}: pip install {_PACKAGE_OF_MODULE.get(top, top)}"
    # No command is suggested: a stranger may have published a package of that name.
    return (
        f"There is no module {top}. Put {top}.py in the working directory or the config folder, "
        "or install the package that provides it."
    )


def _check_parameters(owner: str, params: dict[str, Any], factory: Any) -> None:
    accepted = inspect.signature(factory).parameters
    named = {
        key: p for key, p in accepted.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    }
    if not any(p.kind is p.VAR_KEYWORD for p in accepted.values()):
        for key in params.keys() - named.keys():
            hint = did_you_mean(key, named) if named else "It takes none."
            raise UserError(f"{owner} has no parameter '{key}'. {hint}")
    given = offered_arguments() | params
    for key, parameter in named.items():
        if parameter.default is parameter.empty and key not in given:
            raise UserError(f"{owner} needs the parameter '{key}' in its params.")


def _estimators_in(value: Any, depth: int = 6) -> Iterator[Any]:
    """Yield an estimator and those nested in it, as in a pipeline or an ensemble."""
    parts: list[Any] = []
    if isinstance(value, list | tuple):
        parts = list(value)
    elif hasattr(value, "fit"):
        yield value
        parts = list(getattr(value, "__dict__", {}).values())
    for part in parts if depth else ():
        yield from _estimators_in(part, depth - 1)


def _is_for_time_series(detector: Any) -> bool:
    bases = conventions.class_of(detector).__mro__
    return any(base.__module__.startswith(_TIME_SERIES_MODULES) for base in bases)


def _warm_up(job: FitJob, scratch: Path) -> bool:
    """Fit the detector to a few random rows, and return whether that worked."""
    X, is_outlier = np.random.default_rng(0).normal(size=(64, 3)), np.arange(64) < 8
    X[is_outlier] += 4  # a small cluster, without which CBLOF may refuse the data
    try:
        with warnings.catch_warnings(action="ignore"):
            detector = detector_for(job.blueprint, scratch, offered_arguments(device=job.device))
            scorer = Scorer(detector, job.blueprint.convention)
            scorer.fit(X, is_outlier.astype(int) if job.blueprint.needs_labels else None)
            scorer.scores(X)
    except Exception:
        return False
    return True
