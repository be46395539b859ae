"""Deciding which stored fits still hold, and saying why the others are made again.

Recorded inputs cannot show all that a user's code reads, so its scores are also checked by a refit.
The fits of one run form a cohort, and the cheapest of them is checked for all. A later run joins
a cohort that has passed its check. So fits from before a change never hide behind later ones.
"""

import logging
from collections import defaultdict
from collections.abc import Generator, Iterable
from dataclasses import replace
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from runner.config.cards import DetectorSource
from runner.config.settings import ExecutionSettings
from runner.detectors.checking import CheckedDetector
from runner.detectors.planning import PlannedFit, sharing_groups
from runner.detectors.requests import SCORES_VERSION, versioned_sources
from runner.execution.recording.inputs import Inputs, Kind, describe_change
from runner.execution.store import Scores, Store, key_of
from runner.execution.tasks import Outcome, timed_out
from runner.status import Failure
from runner.versions import processor_kind

_log = logging.getLogger("runner")
_ROUNDING = 1e-9  # as a share of the scores' interquartile range, which no huge score can widen


class _Sample(NamedTuple):
    """The cheapest stored fit of a cohort."""

    fit: PlannedFit
    scores: Scores


class StoredFits:
    def __init__(self, store: Store, settings: ExecutionSettings) -> None:
        self._store, self._settings = store, settings
        # A cluster's kinds are those of last time, so that a run without fits waits in no queue.
        self._cluster_key = key_of("processors", settings.dask.address)
        self._is_local = settings.engine == "local"
        self._processors = [processor_kind()] if self._is_local else self._cluster_processors()
        self.timeouts: set[str] = set()  # the keys of the fits that were served a stored timeout
        self._new_cohort = uuid4().hex
        self._samples: dict[CheckedDetector, dict[str, _Sample]] = defaultdict(dict)
        self._passed: dict[CheckedDetector, dict[str, bool]] = defaultdict(dict)  # by cohort
        self.failed_checks: dict[str, Scores | Failure] = {}  # what each gave, by key
        self.unrepeatable: dict[str, str] = {}  # a sentence for each such card
        self._explained: set[str] = set()

    def look_up(
        self, fits: Iterable[PlannedFit]
    ) -> Generator[Outcome, None, list[list[PlannedFit]]]:
        """Yield the stored outcomes. Return the other fits, in the groups that share work."""
        missing = []
        for fit in fits:
            if outcome := self._scores(fit):
                yield outcome
            else:
                missing.append(fit)
        for fit in missing:  # only now is it known whose scores are in doubt
            if outcome := self._timeout(fit):
                self.timeouts.add(fit.key)
                yield outcome
            else:
                self.timeouts.discard(fit.key)
        return sharing_groups(fit for fit in missing if fit.key not in self.timeouts)

    def add_processors(self, kinds: Iterable[str]) -> bool:
        """Remember the kinds of processor on the cluster, and return whether any is new."""
        if new := set(kinds) - {"", *self._processors}:
            self._processors = sorted({*self._cluster_processors(), *self._processors, *new})
            self._store.put_notes(self._cluster_key, {"processors": self._processors})
        return bool(new)

    def fits_to_check(self) -> dict[str, PlannedFit]:
        """Return, by key, the cheapest fit of each cohort that awaits its check."""
        samples = (sample for each in self._samples.values() for sample in each.values())
        return {sample.fit.key: sample.fit for sample in samples}

    def check(self, fit: PlannedFit, result: Scores | Failure) -> None:
        """Compare a fit that was made again with its stored scores, and so judge their cohort."""
        samples = self._samples[fit.detector]
        for cohort in [cohort for cohort in samples if samples[cohort].fit.key == fit.key]:
            agree = _agree(samples.pop(cohort).scores, result)
            self._passed[fit.detector][cohort] = agree
            if not agree:
                self.failed_checks[fit.key] = result
                gave = "other scores" if isinstance(result, Scores) else "none"
                self._explain(fit, f"a check of its stored scores gave {gave} ({fit.label})")

    def cohort_of(self, detector: CheckedDetector) -> str:
        """Return the cohort that a detector's new fits join."""
        passed = (cohort for cohort, agree in self._passed[detector].items() if agree)
        return next(passed, self._new_cohort)

    def keep(self, fit: PlannedFit, outcome: Outcome) -> None:
        """Store a timeout, or scores from a cluster. A local worker stores its scores itself."""
        if not self._is_local:
            self.add_processors([outcome.processor])
        if fit.job.blueprint.source is DetectorSource.OBJECT:
            return
        limit, inputs, result = self._settings.timeout, outcome.inputs or {}, outcome.result
        if result == timed_out(limit):
            notes = {"timeout": limit, "inputs": inputs}
            self._store.put_notes(fit.timeout_key_on(outcome.processor), notes)
        elif isinstance(result, Scores):
            self._compare_with_check(fit, result)
            if not self._is_local:
                scores = replace(result, cohort=self.cohort_of(fit.detector))
                self._store.put_scores(fit.key_on(outcome.processor), scores, inputs)

    def explain_new_code(self, fits: Iterable[PlannedFit]) -> None:
        """Name what has changed in a user's code since its last fits, which had other keys."""
        by_key = defaultdict(list)
        for fit in {fit.detector.point.name: fit for fit in fits}.values():
            if (blueprint := fit.job.blueprint).source is DetectorSource.MODULE:
                by_key[key_of("last code", blueprint.targets or blueprint.command)].append(fit)
        for key, alike in by_key.items():
            now = _code_states(alike[0].detector)
            before = self._store.get_notes(key) or {}
            changed = [part for part in before if before[part] != now.get(part, before[part])]
            for fit in alike if changed else ():
                self._explain(fit, describe_change(changed[0]))
            if now != before:
                self._store.put_notes(key, now)

    def _cluster_processors(self) -> list[str]:
        return list((self._store.get_notes(self._cluster_key) or {}).get("processors", ()))

    def _scores(self, fit: PlannedFit) -> Outcome | None:
        """Return a fit's stored scores, unless they are outdated or still await their check."""
        for processor in self._processors:
            if entry := self._store.get_scores(fit.key_on(processor)):
                scores, inputs = entry
                is_wanted = self._settings.share_work or not scores.timing.took_shortcut
                if is_wanted and self._still_hold(inputs, fit) and self._is_trusted(scores, fit):
                    return Outcome(fit.key, scores, inputs, processor, from_store=True)
        return None

    def _timeout(self, fit: PlannedFit) -> Outcome | None:
        """Return a fit's stored timeout, unless its detector's scores are in doubt."""
        limit, detector = self._settings.timeout, fit.detector
        is_in_doubt = self._samples[detector] or not all(self._passed[detector].values())
        for processor in () if self._settings.retry_timeouts or is_in_doubt else self._processors:
            notes = self._store.get_notes(fit.timeout_key_on(processor))
            if notes and limit <= notes["timeout"] and self._still_hold(notes["inputs"], fit):
                failure = timed_out(limit)
                return Outcome(fit.key, failure, notes["inputs"], processor, from_store=True)
        return None

    def _is_trusted(self, scores: Scores, fit: PlannedFit) -> bool:
        detector, cohort = fit.detector, scores.cohort
        if detector.blueprint.is_built_in or not detector.point.card.check_stored:
            return True
        if cohort == self._new_cohort or cohort in self._passed[detector]:
            return self._passed[detector].get(cohort, True)
        cheapest = self._samples[detector].get(cohort)
        if cheapest is None or scores.timing.seconds < cheapest.scores.timing.seconds:
            self._samples[detector][cohort] = _Sample(fit, scores)
        return False

    def _still_hold(self, inputs: Inputs, fit: PlannedFit) -> bool:
        if fit.job.blueprint.depends_on is not None:  # the key has what cannot be watched
            inputs = {k: v for k, v in inputs.items() if not k.startswith(Kind.UNWATCHED.key())}
        if change := fit.detector.input_states.first_change(inputs):
            self._explain(fit, describe_change(change))
        return change is None

    def _compare_with_check(self, fit: PlannedFit, scores: Scores) -> None:
        """Tell code that cannot repeat itself from code whose input has changed."""
        checked, name = self.failed_checks.pop(fit.key, None), fit.detector.point.name
        if name in self.unrepeatable or not isinstance(checked, Scores) or _agree(checked, scores):
            return
        self.unrepeatable[name] = (
            f"'{name}' gave other scores when one fit was made twice, so every run fits it again. "
            "Seed it from random_state or, if it cannot repeat itself, as on a GPU, add "
            "`check_stored: false` to its card."
        )
        _log.info(self.unrepeatable[name])

    def _explain(self, fit: PlannedFit, reason: str) -> None:
        """Say why a card is fitted again, once."""
        if (name := fit.detector.point.name) not in self._explained:
            self._explained.add(name)
            _log.info(f"'{name}' is fitted again, as {reason}.")


def _code_states(detector: CheckedDetector) -> dict[str, str]:
    """Return the state of the modules, packages and files in a key, named as inputs are."""
    code, files = detector.inspection.code, detector.blueprint.depends_on
    versions = code.versions | {"outlierbench": f"scores version {SCORES_VERSION}"}
    modules = {Kind.MODULE.key(file): state for file, state in versioned_sources(code)}
    packages = {Kind.PACKAGE.key(name): version for name, version in versions.items()}
    return modules | packages | ({"content of depends_on": files} if files else {})


def _agree(scores: Scores, result: Scores | Failure) -> bool:
    if not isinstance(result, Scores):
        return False
    pairs = ((scores.train, result.train), (scores.test, result.test))
    return all(
        np.allclose(new, old, rtol=0, atol=_ROUNDING * np.ptp(np.quantile(old, [0.25, 0.75])))
        for old, new in pairs
    )
