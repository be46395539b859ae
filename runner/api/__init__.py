"""The Python interface: run a benchmark, open a saved one, or fit a detector for use.

The numerical libraries are imported late, so that the workers start meanwhile.
"""

from __future__ import annotations  # so that help() shows the short names of types

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from os import PathLike
from typing import TYPE_CHECKING, Any

from runner.errors import UserError
from runner.execution.processes.pool import Pool, warm_up

if TYPE_CHECKING:
    from runner.api.dataset_cards import Datasets
    from runner.api.detector_cards import Detectors
    from runner.api.estimator import OutlierDetector
    from runner.api.outcome import Benchmark, Comparison

Folder = str | PathLike[str]


def benchmark(
    detectors: Detectors | None = None,
    datasets: Datasets | None = None,
    *,
    experiment: str | None = None,
    config_dir: Folder | None = None,
    verbose: bool = True,
    **settings: Any,
) -> Benchmark:
    """Run detectors on datasets as `python -m runner` does, and return the results.

    Args:
        detectors: Card names, estimator objects or classes: one, a list, or a dict by name. In a
            dict, a value may also be a card, such as `{"target": ..., "grid": ...}`.
        datasets: Card names, files, `(X, y)` pairs or DataFrames with a label column: one, a
            list, or a dict by name.
        experiment: An experiment to start from, such as "quick".
        config_dir: A folder of your own cards.
        verbose: Whether to print what was read, and progress, to standard error.
        **settings: Any key of the command line, such as `seeds=[0, 1]`, `protocol="novelty"` or
            `costs={"miss": 10, "false_alarm": 1}`. With `out`, the report is written at once.
            `metrics` may also hold functions of `(y_true, y_score)`, in a list or a dict by name,
            and `protocol` may be a scikit-learn-style splitter.

    Raises:
        UserError: For bad settings or data, before any fit. A failed fit raises only with
            `strict=True`. Otherwise, its row in the results' `frame` has the `status`.
    """
    warm_up()
    from runner.api.calls import compose_call
    from runner.api.outcome import Benchmark
    from runner.config.command_schemas import Compare, Predict
    from runner.progress import printing_to
    from runner.report.writing import add_review_list, check_report, write_report
    from runner.review.predicting import Predicting
    from runner.run.reopening import obtain_results

    settings |= {"experiment": experiment, "config_dir": config_dir}
    command, catalog, objects = compose_call(detectors, datasets, settings)
    if isinstance(command, Compare):
        raise UserError("side_by_side= makes no benchmark. Call runner.side_by_side([...]).")
    execution, wanted = command.settings.execution, command.settings.report
    if wanted.out is not None:
        check_report(command.settings)
    with (
        printing_to(sys.stderr) if verbose else nullcontext(),
        Pool(execution.jobs, execution.memory_limit, catalog.import_path) as pool,
    ):
        predicting = Predicting(command, catalog, objects) if isinstance(command, Predict) else None
        if predicting and not predicting.dataset.label:
            raise UserError("Without labels there is no benchmark. Call runner.fit() instead.")
        results = (
            predicting.benchmark(pool)
            if predicting
            else obtain_results(command, catalog, pool, objects)
        )
        written, prediction = None if wanted.out is None else write_report(results, pool), None
        if predicting and not (wanted.results_only or results.reason_to_fail()):
            prediction = predicting.prediction(results, pool)
            if written:
                add_review_list(prediction, *written)
    if execution.strict and (problem := results.reason_to_fail()):
        raise UserError(problem)
    return Benchmark(results, prediction)


def fit(detector: Detectors | None, data: Any, **settings: Any) -> OutlierDetector:
    """Fit a detector for use on new rows, with the benchmark's encoding, filling and scaling.

    Args:
        detector: As `detectors` of `benchmark`. Among several, or among the settings of a grid,
            a benchmark on `data` chooses. None takes those that `predict=` would.
        data: A file, a DataFrame, an array or an `(X, y)` pair. Labels are optional.
        **settings: Any keyword of `benchmark`, such as `contamination=0.01`.
    """
    from runner.api.estimator import OutlierDetector

    return OutlierDetector(detector, {"verbose": True} | settings).fit(data)


def load(
    results: Folder | Sequence[Folder],
    *,
    datasets: str | Sequence[str] | None = None,
    config_dir: Folder | None = None,
    **settings: Any,
) -> Benchmark:
    """Open saved results as `results=` does, without fitting or running code that they name.

    Args:
        results: A report folder, a name of shipped results such as "adbench_novelty", or a list
            of these to join.
        datasets: The datasets to keep; all by default.
        config_dir: A folder of your own cards.
        **settings: Any key that needs no fit, such as `metrics`, `baseline` or `report`.

    Raises:
        UserError: For a damaged folder, or results that cannot be compared.
    """
    from runner.api.calls import compose_call
    from runner.api.outcome import Benchmark
    from runner.config.targets import importing_from
    from runner.run.reopening import reopened

    if "detectors" in settings:
        raise UserError("load() fits nothing. To add detectors, call benchmark(results=...).")
    settings |= {"results": results, "config_dir": config_dir}
    command, catalog, objects = compose_call(None, datasets, settings)
    with importing_from(catalog.import_path):
        opened = Benchmark(reopened(command, catalog, objects, pool=None))
    if command.settings.report.out is not None:
        opened.write_report()
    return opened


def side_by_side(
    runs: Sequence[Folder],
    *,
    datasets: str | Sequence[str] | None = None,
    config_dir: Folder | None = None,
    **settings: Any,
) -> Comparison:
    """Compare saved runs that cannot be joined, as `side_by_side=` does.

    Args:
        runs: Two or more report folders, or names of shipped results.
        datasets: The datasets to keep; all by default.
        config_dir: A folder of your own cards.
        **settings: Any key that `load` takes. With `out`, the report is written at once.
    """
    from runner.api.calls import compose_call
    from runner.api.outcome import Comparison
    from runner.report.side_by_side import SideBySide
    from runner.run.reopening import opened_apart

    if "detectors" in settings:
        raise UserError("side_by_side() fits nothing. Choose with report={'detectors': [...]}.")
    settings |= {"side_by_side": runs, "config_dir": config_dir}
    command, catalog, objects = compose_call(None, datasets, settings)
    opened = opened_apart(command, catalog, objects)
    comparison = Comparison(SideBySide(opened, command.settings, command.chosen))
    if command.settings.report.out is not None:
        comparison.write_report()
    return comparison
