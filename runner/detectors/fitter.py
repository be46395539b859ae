"""Getting every fit's scores: from the store where it has them, and otherwise by fitting."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from hashlib import sha256
from typing import NamedTuple

from runner.config.cards import DetectorCard
from runner.config.execution import ExecutionSettings
from runner.config.locations import chosen_or_cached
from runner.detectors.checking import check_detectors
from runner.detectors.requests import FitRequest
from runner.detectors.scheduling import Fit, batches_of, planned_fit
from runner.execution.local_engine import fit_locally
from runner.execution.pool import Pool
from runner.execution.store import Scores, Store
from runner.execution.tasks import LOST_SCORES, Failure
from runner.progress import Progress

_log = logging.getLogger("runner")


class Finished(NamedTuple):
    positions: list[int]  # of the fits that have this result
    result: Scores | Failure
    from_store: bool = False


class DetectorCode(NamedTuple):
    versions: dict[str, str]  # of the installed packages behind a detector
    sources: dict[str, str]  # checksums of the user's own modules, by file


class Fitter:
    """Fits a run's detectors. Their cards are checked in the background from the start."""

    def __init__(
        self,
        cards: Mapping[str, DetectorCard],
        pickles: Mapping[str, bytes],
        settings: ExecutionSettings,
        pool: Pool,
    ) -> None:
        self._settings, self._pool = settings, pool
        self._store = Store(chosen_or_cached(settings.store, "scores"))
        self._checked = check_detectors(cards, settings, pickles, pool)

    def fit(self, requests: Sequence[FitRequest]) -> Iterator[Finished]:
        """Each request's result, in any order. An unusable card is refused before any fit."""
        detectors = {(d.setting.name, d.setting.params_json): d for d in self._checked()}
        fits = [
            planned_fit(each, detectors[each.point.name, each.point.params_json], self._settings)
            for each in requests
        ]
        return _execute(fits, self._settings, self._pool, self._store)

    def code(self) -> dict[str, DetectorCode]:
        """What stood behind each detector's fits, by the name of its card."""
        return {
            each.setting.name: DetectorCode(
                each.code.versions,
                {file: sha256(text).hexdigest() for file, text in each.code.sources.items()},
            )
            for each in self._checked()
        }


def _execute(
    fits: Sequence[Fit], settings: ExecutionSettings, pool: Pool, store: Store
) -> Iterator[Finished]:
    positions: dict[str, list[int]] = defaultdict(list)
    for at, fit in enumerate(fits):
        if isinstance(fit.task, Failure):
            yield Finished([at], fit.task)
        else:
            positions[fit.task.key].append(at)

    missing = []
    for key, sharers in positions.items():
        scores = store.get_scores(key)
        if scores is None or (scores.timing.shared_neighbours and not settings.share_work):
            missing.append(fits[sharers[0]])
        else:
            yield Finished(sharers, scores, from_store=True)
    _log.info(
        f"Fits to run: {len(missing):,}. Already in the store: {len(positions) - len(missing):,}."
    )
    if not missing:
        return

    batches = batches_of(missing, share_work=settings.share_work)
    if settings.engine == "dask":
        from runner.execution.dask_engine import fit_on_cluster

        outcomes = fit_on_cluster(batches, pool.scratch, store, settings)
    else:
        outcomes = fit_locally(batches, pool, store, settings.timeout)
    work = sum(fit.work for fit in missing)
    with Progress("Fitting", len(missing), work) as progress, closing(outcomes):
        for key, failure in outcomes:
            progress.advance(fits[positions[key][0]].work)
            yield Finished(positions[key], failure or store.get_scores(key) or LOST_SCORES)
