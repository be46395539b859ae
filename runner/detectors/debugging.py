"""`debug=true`: run the workers' code in the main process, where a debugger can reach it."""

from copy import deepcopy
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from runner.config.targets import forget_earlier_imports
from runner.detectors.in_worker.construction import construct, load_target
from runner.detectors.in_worker.error_text import WarningLog
from runner.detectors.in_worker.fit import scores_of, seed_global_generators
from runner.detectors.in_worker.loading import inspect_loaded
from runner.detectors.objects import Pickled
from runner.detectors.requests import Blueprint, FitJob, Inspection
from runner.execution.recording.recorder import Recording
from runner.execution.store import Scores


def inspect_here(
    name: str, blueprint: Blueprint, pickled: Pickled | None, scratch: Path
) -> Inspection:
    recording = Recording(scratch)
    seed_global_generators(0)
    for target in blueprint.targets:
        forget_earlier_imports(module := target.rpartition(".")[0])
        load_target(target)
        recording.imported(module)
    return inspect_loaded(name, blueprint, recording.identify_code(), copied_objects(pickled))


def fit_here(job: FitJob, pickled: Pickled | None, scratch: Path) -> Scores:
    def make_detector(offered: dict[str, Any]) -> Any:
        return construct(job.blueprint, offered, copied_objects(pickled))

    with threadpool_limits(1):  # as in a worker, for the same sums
        return scores_of(job, scratch, make_detector, WarningLog(also_shown=True))


def copied_objects(pickled: Pickled | None) -> dict[str, Any]:
    return {} if pickled is None else deepcopy(pickled.original)
