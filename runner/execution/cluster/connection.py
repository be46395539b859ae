"""A client's talk with its Dask scheduler, in which no wait is silent or without end."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from math import inf
from pkgutil import resolve_name
from typing import Any

from tqdm import tqdm

from runner.errors import UserError
from runner.execution.cluster import plugins
from runner.execution.cluster.plugins import WorkerState
from runner.execution.cluster.slurm import SlurmJobs

_log = logging.getLogger("runner")
POLL_SECONDS = 0.2
_SECONDS_BETWEEN_SURVEYS = 1
_QUIET_SECONDS = 15  # after which a scheduler or a worker counts as silent
_SECONDS_BETWEEN_REMINDERS = 60
_SCHEDULER_PATIENCE = 300
_WORKER_PATIENCE = 3600  # without any worker. Our own SLURM jobs may wait in the queue for longer


def lost(why: str) -> UserError:
    return UserError(f"{why}. Finished fits are kept: run the command again.")


class Connection:
    def __init__(self, client: Any, jobs: SlurmJobs | None) -> None:
        self.client, self._jobs = client, jobs
        self.workers: dict[str, WorkerState] = {}  # as of the last survey
        self._surveyed = self._had_workers = time.monotonic()
        self._reminded = -inf
        self._survey: Future[Any] | None = Future()  # none is answered before the plugin is there

    def install(self, run: str) -> None:
        """Put the run's plugin on the scheduler, or raise ImportError if it lacks outlierbench."""
        self.answer(self.client.run_on_scheduler, resolve_name, f"{plugins.__name__}:survey")
        self.answer(self.client.register_plugin, plugins.RunOnScheduler(run, self.client.id))
        self._survey, self._surveyed = None, -inf

    @property
    def usable_workers(self) -> dict[str, WorkerState]:
        return {
            address: worker
            for address, worker in self.workers.items()
            if worker.can_fit and worker.silent_seconds < _QUIET_SECONDS
        }

    def answer(self, method: Callable[..., Any], *args: Any, **options: Any) -> Any:
        """Call a method of the client that would block, and watch the cluster meanwhile."""
        call = self._started(method, *args, **options)
        while not wait([call], POLL_SECONDS).done:
            self.watch()
        return call.result()

    def _started(self, method: Callable[..., Any], *args: Any, **options: Any) -> Future[Any]:
        async def call() -> Any:  # in its own event loop, each method of a client is asynchronous
            return await method(*args, **options)

        return asyncio.run_coroutine_threadsafe(call(), self.client.loop.asyncio_loop)

    def watch(self) -> None:
        """Keep the survey fresh, say what the run waits for, and give up in time."""
        if self.client.status != "running":
            raise lost("Lost the Dask cluster")
        since = time.monotonic() - self._surveyed
        if self._survey is None:
            if since > _SECONDS_BETWEEN_SURVEYS:
                self._survey = self._started(self.client.scheduler.outlierbench_survey)
                self._surveyed = time.monotonic()
        elif self._survey.done():
            workers, self._survey = self._survey.result(), None
            self.workers = {address: WorkerState(*state) for address, state in workers.items()}
            self._look_at_workers()
        elif since > _QUIET_SECONDS:
            self._waiting("an answer from the Dask scheduler", since, _SCHEDULER_PATIENCE)

    def _look_at_workers(self) -> None:
        now = time.monotonic()
        if self._jobs:
            self._jobs.replace_ended()
        if not self.usable_workers:
            if (seconds := now - self._had_workers) > _QUIET_SECONDS:
                self._waiting("a Dask worker", seconds, inf if self._jobs else _WORKER_PATIENCE)
            return
        self._had_workers = now
        address, worker = max(self.workers.items(), key=lambda each: each[1].silent_seconds)
        if worker.silent_seconds > _QUIET_SECONDS:  # Dask drops it in time, and moves its fits
            self._waiting(f"the Dask worker at {address}", worker.silent_seconds, inf)

    def _waiting(self, what: str, seconds: float, patience: float) -> None:
        waited = tqdm.format_interval(seconds)
        if seconds > patience:
            raise lost(f"Waited {waited} for {what}, in vain")
        if time.monotonic() - self._reminded > _SECONDS_BETWEEN_REMINDERS:
            self._reminded = time.monotonic()
            end = (
                f" The run gives up at {tqdm.format_interval(patience)}." if patience < inf else ""
            )
            _log.info(f"Waited {waited} so far for {what}.{end}")
