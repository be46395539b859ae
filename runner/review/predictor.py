"""A detector that is fitted for use, by the function that makes a benchmark's fits."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from math import ceil
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from runner.arrays import Floats
from runner.config.targets import forget_earlier_imports, importing_from, user_code_errors
from runner.data.files.guards import check_values
from runner.data.sampling import row_hashes
from runner.detectors.in_worker.construction import construct, load_objects, load_target
from runner.detectors.in_worker.error_text import WarningLog
from runner.detectors.in_worker.fit import fitted, seed_global_generators
from runner.detectors.in_worker.loading import check_detector, naming_import_errors
from runner.errors import UserError
from runner.metrics.thresholds import Evidence, NoThreshold, PyThreshRule
from runner.randomness import restoring_generators
from runner.review import reasons
from runner.review.final_fit import FinalFit, Scored
from runner.run.pythresh_rules import apply_rule

_MOST_VALUES = 5_000_000  # of the altered rows that are scored in one call
_IGNORED_BITS = 16  # of a value: a file that is saved again may differ beyond the 11th digit


def score_in_worker(fit: FinalFit, scratch: Path, X: Floats) -> Scored:
    return Predictor(fit, scratch, load_objects(fit.job.blueprint, scratch)).review(X)


class Predictor:
    """Fits at once, and takes features as a `Dataset` holds them. `objects` are the caller's."""

    def __init__(self, fit: FinalFit, scratch: Path, objects: dict[str, Any]) -> None:
        self.point, self._seed, self._import_path = fit.point, fit.job.seed, fit.import_path
        blueprint = fit.job.blueprint

        def make_detector(offered: dict[str, Any]) -> Any:
            return construct(blueprint, offered, deepcopy(objects))

        with importing_from(self._import_path):
            with naming_import_errors(self.point.name, blueprint):
                for target in blueprint.targets:
                    forget_earlier_imports(target.rpartition(".")[0])
                    load_target(target)
            with self._running(), threadpool_limits(1):  # as in a worker, for the same sums
                check_detector(self.point.name, blueprint, objects)
                warned = WarningLog(also_shown=True)
                scores, self._scorer, self._steps = fitted(fit.job, scratch, make_detector, warned)

        X = np.load(scratch / fit.job.rows.matrix)
        train = X[np.load(scratch / fit.job.rows.train)]
        self._known = pd.Series(scores.train, _identities(train)).groupby(level=0).median()
        self._usual = reasons.Usual(train, fit.job.rows.categorical, fit.column_of_feature)
        self._usual_score, self._training_rows = float(np.median(scores.train)), len(train)
        self._width = self._steps.transform(train[:1]).shape[1]
        self.threshold, self._expected_share = self._threshold(fit, X, scores.train)

    def scores(self, X: Floats) -> Floats:
        """Score the rows as new ones: in one call or, past the card's `max_rows`, in chunks."""
        check_values(len(X) * self._width, "With a column for each category, the table to score")
        size = self.point.card.max_rows or len(X)
        if len(X) > size and self.point.card.scoring != "inductive":
            raise UserError(
                f"'{self.point.name}' scores all rows together, and {len(X):,} are more than its "
                f"card's max_rows={size}. Score fewer, or take another detector with baseline=."
            )
        chunks = (self._steps.transform(X[at : at + size]) for at in range(0, len(X), size))
        # Without a scaler, a chunk may still be the caller's array, which a detector may alter.
        own = (each.copy() if np.may_share_memory(each, X) else each for each in chunks)
        with importing_from(self._import_path), self._running():
            return np.concatenate([self._scorer.scores(each) for each in own])

    def fair_scores(self, X: Floats) -> Floats:
        """Give each training row its training score, or it would be its own neighbour."""
        scores: Floats = self._known.reindex(_identities(X)).to_numpy(copy=True)
        if (is_new := np.isnan(scores)).any():
            scores[is_new] = self.scores(X[is_new])
        return scores

    def review(self, X: Floats) -> Scored:
        """Order the rows by their scores, and find the reasons for the first ones."""
        scores = self.fair_scores(X)
        order = np.argsort(-scores, kind="stable")
        explained = order[: reasons.rows_to_explain(int((scores > self.threshold).sum()))]
        most = _MOST_VALUES // self._width
        if self.point.card.scoring != "inductive":  # altered rows must not shift what is usual
            most = min(most, ceil(self._training_rows / 10))
        # An unflagged row's reason must also be a clear step towards the threshold.
        heights = scores[explained].clip(min=np.nan_to_num(self.threshold, posinf=-np.inf))
        found = self._usual.reasons(X[explained], heights - self._usual_score, self.scores, most)
        return Scored(
            scores, self.threshold, self._expected_share, order, found, self._usual.values
        )

    def _threshold(self, fit: FinalFit, X: Floats, train: Floats) -> tuple[float, float]:
        """Return the threshold, and the share of the rows that it should flag."""
        rule, labels, labelled, like_new = fit.rule, fit.labels[fit.labelled_rows], None, train
        if rule.needs_labelled_rows:
            labelled = labels, (like_new := self.fair_scores(X[fit.labelled_rows]))
        names = [rule.name] if isinstance(rule, PyThreshRule) else []
        by_pythresh = {name: apply_rule(name, train) for name in names}
        try:
            threshold = rule.threshold(Evidence(train, labels.mean(), labelled, by_pythresh))
        except NoThreshold as problem:
            raise UserError(f"There is no {rule.description}: it {problem.args[1]}.") from None
        return threshold, rule.asked_share(labels.mean()) or float((like_new > threshold).mean())

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Run the detector's code from its seed, and leave the caller's generators as they are."""
        with user_code_errors(f"The detector '{self.point.name}' failed"), restoring_generators():
            seed_global_generators(self._seed)
            yield

    def __getstate__(self) -> bytes:
        # By value where need be: a user's class was importable only during the fit.
        state: bytes = cloudpickle.dumps(vars(self))
        return state

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))


def _identities(X: Floats) -> Any:
    """Hash each row, with its values rounded and every gap alike."""
    bits = np.nan_to_num(X, nan=np.inf).view(np.uint64)
    bits += 1 << (_IGNORED_BITS - 1)
    return row_hashes((bits >> _IGNORED_BITS << _IGNORED_BITS).view(np.float64))
