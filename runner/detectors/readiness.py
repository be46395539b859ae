"""What a worker does before a detector's fits: check its card, import its code, and warm up."""

import importlib
import io
import warnings
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from runner.detectors import compilation
from runner.detectors.construction import all_targets, check_blueprint, construct, load_target
from runner.detectors.conventions import Scorer
from runner.detectors.fingerprint import fingerprint
from runner.detectors.imports import imports_of
from runner.errors import UserError
from runner.execution.tasks import Blueprint, Failure, Fingerprint, FitTask


def inspect_detector(name: str, blueprint: Blueprint, device: str) -> Fingerprint:
    """Check a card, and identify its code."""
    if blueprint.pickled is not None:
        return replace(fingerprint([]), is_complete=False)
    with imports_of(blueprint.identity), redirect_stdout(io.StringIO()):
        code = _imported(blueprint)
        check_blueprint(name, blueprint)
    if code is None:
        raise UserError(f"The detector '{name}' was edited while it was loading. Run again.")
    if device != "cpu" and "torch" in code.versions:
        try:
            importlib.import_module("torch").zeros(1, device=device)
        except Exception as error:
            cause = str(error).splitlines()[0]
            raise UserError(f"device={device} cannot be used ({cause}). Use device=cpu.") from None
    return code


def get_ready(task: FitTask, scratch: Path) -> Failure | None:
    """Import and compile, which count against neither the timeout nor the timings."""
    blueprint = task.blueprint
    with imports_of(blueprint.identity):
        if blueprint.pickled is not None:
            with suppress(Exception):  # loading imports what it needs; the fit reports any error
                construct(blueprint, scratch, task.offered(features=1))
        elif (code := _imported(blueprint)) is None or code.digest != task.code.digest:
            found = code.versions.items() if code else []
            others = [f"{name} {at}" for name, at in found if task.code.versions.get(name) != at]
            what = f"the worker has {', '.join(others)}" if others else "its code was edited"
            return Failure("error", f"the detector is not the one that the run began with: {what}")
        if blueprint.warm_up:
            compilation.cache_compiled_code()
            if not _warmed_up(task, scratch):  # perhaps from a damaged cache
                compilation.forget_compiled_code()
                _warmed_up(task, scratch)
    return None


def _imported(blueprint: Blueprint) -> Fingerprint | None:
    """Import a detector's code and identify it; None if it was edited meanwhile."""
    importlib.invalidate_caches()  # a cluster's worker has only just been sent the code
    targets = all_targets(blueprint)
    before = fingerprint(targets)
    with suppress(UserError), warnings.catch_warnings(action="ignore"):
        for target in targets:
            load_target(target)
    # Again, as importing may have added folders to sys.path.
    after = fingerprint(targets) if before.sources else before
    edited = any(after.sources.get(name, text) != text for name, text in before.sources.items())
    return None if edited else after


def _warmed_up(task: FitTask, scratch: Path) -> bool:
    X = np.random.default_rng(0).normal(size=(64, 3))
    X[:8] += 4  # a small cluster, without which CBLOF may refuse the data
    try:
        with warnings.catch_warnings(action="ignore"):
            detector = construct(task.blueprint, scratch, replace(task, seed=0).offered(features=3))
            scorer = Scorer(detector, task.blueprint.convention)
            scorer.fit(X)
            scorer.scores(X)
    except Exception:
        return False
    return True
