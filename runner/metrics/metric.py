"""The metrics of a run: each card with its function, ours and users' alike."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from math import isinf, nan
from typing import Any

import numpy as np

from runner.arrays import Flags, Floats
from runner.config.catalog import Catalog
from runner.config.experiment import ExperimentSettings, MetricCard
from runner.config.targets import imported_target, user_code_errors
from runner.errors import UserError
from runner.fingerprints import fingerprint, short_digest
from runner.metrics.confusion import Confusion, ConfusionMetric
from runner.metrics.ranking import Ranking, RankingMetric
from runner.randomness import global_seed

MetricFunction = Callable[[Any, Any], float]

TEXT_CHECKSUM_LENGTH = 16  # a checksum no longer than this says nothing of a metric's helpers
_RANDOM_GUESSES = 20
_TRIAL_ROWS = (70, 700)


@dataclass(frozen=True)
class Metric:
    name: str
    card: MetricCard
    function: MetricFunction

    def of_ranking(self, ranking: Ranking) -> float:
        if not ranking.has_both_classes:
            return nan
        if isinstance(self.function, RankingMetric):  # spares it a sort of its own
            return self.function.of_curve(ranking)
        return self.called(ranking.labels, ranking.scores.copy())

    def of_flags(self, labels: Flags, flags: Flags, counts: Confusion) -> float:
        if isinstance(self.function, ConfusionMetric):
            return self.function.of_confusion(counts)
        return self.called(labels, flags.astype(int))

    def of_guess(
        self, outliers: int, inliers: int, share: float | None, top_n: int | None
    ) -> float:
        """Return the value of random scores that flag `share`, or else the share of outliers."""
        share = outliers / (outliers + inliers) if share is None else share
        if isinstance(self.function, ConfusionMetric):
            flagged = np.array([outliers, inliers]) * share
            return self.function.of_confusion(Confusion(*flagged, *([outliers, inliers] - flagged)))
        labels = np.arange(outliers + inliers) < outliers
        if isinstance(self.function, RankingMetric):
            return self.of_ranking(Ranking(labels, np.zeros(len(labels)), top_n))
        # A user's function may break ties by the order of rows, so it gets random scores.
        draws = np.random.default_rng(0).random((_RANDOM_GUESSES, len(labels)))
        if self.card.uses_threshold:
            return float(np.mean([self.called(labels, (d < share).astype(int)) for d in draws]))
        return float(np.mean([self.of_ranking(Ranking(labels, draw)) for draw in draws]))

    def called(self, labels: Flags, values: Floats) -> float:
        with user_code_errors(f"The metric '{self.name}' failed"), global_seed(0):
            value = float(self.function(labels.astype(int), values))
        if isinf(value):
            raise UserError(f"The metric '{self.name}' gave {value}. Return NaN where it has none.")
        return value


class MetricSet:
    """A run's metrics, by name.

    `functions` are those that need no import, such as the ones that a caller passed.
    `checksums` are those already taken in this run. A function with state would give others now.
    """

    def __init__(
        self,
        cards: Mapping[str, MetricCard],
        functions: Mapping[str, MetricFunction] = {},
        checksums: Mapping[str, str] = {},
    ) -> None:
        self.by_name = {
            name: Metric(name, card, functions.get(name) or _imported(name, card))
            for name, card in cards.items()
        }
        self.checksums = {n: checksums.get(n) or _checksum(m) for n, m in self.by_name.items()}
        self.cards = {
            name: card.model_copy(update={"checksum": self.checksums[name]})
            for name, card in cards.items()
        }
        self.of_scores = {n: m for n, m in self.by_name.items() if not m.card.uses_threshold}
        self.of_flags = {n: m for n, m in self.by_name.items() if m.card.uses_threshold}

    def of_ranking(self, ranking: Ranking) -> dict[str, float]:
        return {name: metric.of_ranking(ranking) for name, metric in self.of_scores.items()}

    def at_threshold(self, labels: Flags, flags: Flags) -> dict[str, float]:
        """Return the four counts, and every metric that needs flags."""
        counts = Confusion.of(labels, flags)
        values = {n: metric.of_flags(labels, flags, counts) for n, metric in self.of_flags.items()}
        return counts._asdict() | values


def metrics_of(
    experiment: ExperimentSettings,
    functions: Mapping[str, MetricFunction] = {},
    checksums: Mapping[str, str] = {},
) -> MetricSet:
    """Collect every built-in metric, the user's own, and the cost where there are costs."""
    cards, functions = Catalog().metric_cards() | experiment.metrics, dict(functions)
    miss, false_alarm = experiment.costs.miss, experiment.costs.false_alarm
    if miss and false_alarm:
        cards["cost"] = MetricCard(
            needs="flags",
            higher_is_better=False,
            name="Cost",
            meaning=f"{miss:g} for each miss and {false_alarm:g} for each false alarm",
            decimals=1,
        )
        functions["cost"] = ConfusionMetric(lambda of: miss * of.fn + false_alarm * of.fp)
    return MetricSet(cards, functions, checksums)


def _checksum(metric: Metric) -> str:
    """Return what tells two functions of one name apart in saved results. Ours have none.

    The first half is of the function's own text, which is all that release 0.2.0 recorded. The
    second covers what it refers to and, for what no reference shows, its values on fixed rows.
    """
    function = metric.function
    if isinstance(function, RankingMetric | ConfusionMetric):
        return ""
    try:
        text = inspect.getsource(function).strip()
    except (OSError, TypeError):  # as for a partial, or a function typed at a prompt
        code = getattr(function, "__code__", None)
        text = repr((code.co_code, code.co_consts, code.co_names) if code else function)
    values = [_trial_value(metric, rows) for rows in _TRIAL_ROWS]  # first, as it may import modules
    return short_digest(text) + fingerprint([values, function])


def _trial_value(metric: Metric, rows: int) -> str:
    labels = np.arange(rows) % 7 == 0
    scores = np.random.RandomState(0).normal(labels)  # a stream that no NumPy release changes
    with suppress(UserError), warnings.catch_warnings(action="ignore"):
        given = (scores > 1).astype(int) if metric.card.uses_threshold else scores
        return f"{metric.called(labels, given):.9g}"
    return "none"


def _imported(name: str, card: MetricCard) -> Any:
    function = imported_target(card.target, f"The metric '{name}'")
    if not callable(function):
        raise UserError(f"The metric '{name}' needs a function as its target, not {card.target}.")
    return function
