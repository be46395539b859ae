"""What an edit did: the store keeps each detector's last results, for the next run to compare."""

from pathlib import Path

import pandas as pd

from runner.analysis.contrasts import splits_of
from runner.analysis.overview import Analysis
from runner.config.locations import chosen_or_cached
from runner.execution.store import Store, key_of
from runner.results.joining import deciding_settings, narrowed
from runner.results.model import Edit, Results
from runner.status import Status


def recorded_edit(results: Results, detector: str) -> Edit | None:
    """Record a detector's results, and compare them with any of another version of it."""
    own, metric = narrowed(results, "detector", [detector]), next(iter(results.experiment.metrics))
    if not (own.frame["status"] == Status.OK).any():
        return None  # so that the next edit is compared with the last version that ran
    analysis = Analysis(own)
    matrix, card = analysis.matrix(metric), own.detectors[detector]
    after = pd.Series(matrix.mean[:, 0], matrix.datasets).dropna()
    version = key_of(card.target, card.params, card.grid, own.detector_sources.get(detector))

    splits = {dataset: sorted(each) for dataset, each in splits_of(analysis).items()}
    experiment = [deciding_settings(own.experiment), analysis.headline.columns, metric, splits]
    key = key_of("last results", str(Path.cwd()), detector, experiment)
    store = Store(chosen_or_cached(results.settings.execution.store, "scores"))
    last, now = store.get_notes(key), {"version": version, "means": after.to_dict()}
    if last == now:
        return None
    store.put_notes(key, now)
    if last is None:
        return None
    before, after = pd.Series(last["means"], dtype=float).align(after, join="inner")
    return Edit(detector, metric, before, after) if len(after) else None
