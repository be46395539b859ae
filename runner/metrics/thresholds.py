"""Where to cut a ranking. A row is flagged when its score is strictly greater."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from runner.arrays import Flags, Floats
from runner.config.experiment import ExperimentSettings
from runner.metrics.ranking import Ranking
from runner.status import Failure, Status

NO_LABELS_TO_CHOOSE_BY = "no labelled training rows, apart from the scored ones, to choose it on"

Thresholds = dict[str, float | Failure]  # by the name of the rule


class Evidence(NamedTuple):
    """What a rule may set a fit's threshold by."""

    train_scores: Floats
    true_share: float
    # Rows whose labels may be read, and their scores. No metric counts them.
    labelled: tuple[Flags, Floats] | None
    by_pythresh: Thresholds


class NoThreshold(Exception):
    """A rule has no threshold for this fit. The arguments are the row's status and message."""


class ThresholdRule(ABC):
    label: str  # its value in the column `contamination`
    description: str
    is_level: ClassVar[bool] = False  # one of a series that a line may join
    needs_labelled_rows: ClassVar[bool] = False

    @property
    def heading(self) -> str:
        return self.label

    @abstractmethod
    def threshold(self, evidence: Evidence) -> float: ...

    def asked_share(self, true_share: float) -> float | None:
        """Return the share of rows that the rule aims to flag, if it has one."""
        return None


class ExpectedShare(ThresholdRule):
    is_level = True

    def __init__(self, share: float) -> None:
        self.share = share
        self.label = str(share)
        self.description = f"threshold for contamination {share}"

    def threshold(self, evidence: Evidence) -> float:
        return contamination_threshold(evidence.train_scores, self.share)

    def asked_share(self, true_share: float) -> float:
        return self.share


class TrueShare(ThresholdRule):
    label = "oracle"
    heading = "oracle (uses labels)"
    description = "threshold for contamination oracle (the true share; uses labels)"

    def threshold(self, evidence: Evidence) -> float:
        return contamination_threshold(evidence.train_scores, evidence.true_share)

    def asked_share(self, true_share: float) -> float:
        return true_share


class LeastCost(ThresholdRule):
    label = "least_cost"
    needs_labelled_rows = True

    def __init__(self, miss: float, false_alarm: float) -> None:
        self.miss, self.false_alarm = miss, false_alarm
        self.in_words = f"a miss costs {miss:g}, a false alarm {false_alarm:g}"
        self.description = (
            f"threshold of least cost on labelled rows that no metric counts ({self.in_words})"
        )

    def threshold(self, evidence: Evidence) -> float:
        if evidence.labelled is None:
            raise NoThreshold(Status.SKIPPED, NO_LABELS_TO_CHOOSE_BY)
        return least_cost_threshold(*evidence.labelled, self.miss, self.false_alarm)


class PyThreshRule(ThresholdRule):
    def __init__(self, name: str) -> None:
        self.name = self.label = name
        self.description = f"threshold by PyThresh's rule {name}"

    def threshold(self, evidence: Evidence) -> float:
        """Look up the threshold that `run.pythresh_rules` computed in a worker."""
        if isinstance(found := evidence.by_pythresh[self.name], Failure):
            raise NoThreshold(found.status, found.message)
        return found


def threshold_rules(experiment: ExperimentSettings) -> dict[str, ThresholdRule]:
    """Return the rules that the settings ask for, by label."""
    rules: list[ThresholdRule] = [
        TrueShare() if share == "oracle" else ExpectedShare(share)
        for share in experiment.contamination
    ]
    rules += [PyThreshRule(name.lower()) for name in experiment.threshold_rules]
    if experiment.costs.miss and experiment.costs.false_alarm:
        rules.append(LeastCost(experiment.costs.miss, experiment.costs.false_alarm))
    return {rule.label: rule for rule in rules}


def contamination_threshold(train_scores: Floats, contamination: float) -> float:
    """Return the 1 - contamination quantile of the training scores, as PyOD does."""
    return float(np.percentile(train_scores, 100 * (1 - contamination)))


def least_cost_threshold(labels: Flags, scores: Floats, miss: float, false_alarm: float) -> float:
    """Return the threshold of least cost, midway between two scores. The highest wins a tie."""
    ranking = Ranking(labels, scores)
    # Cut i flags the i highest distinct scores.
    misses = ranking.outliers - np.append(0, ranking.tp)
    cut = int(np.argmin(miss * misses + false_alarm * np.append(0, ranking.fp)))
    if cut == 0:
        return np.inf
    if cut == len(ranking.thresholds):
        return -np.inf
    flagged, unflagged = ranking.thresholds[cut - 1 : cut + 1]
    midway = flagged / 2 + unflagged / 2
    return float(midway if midway < flagged else unflagged)
