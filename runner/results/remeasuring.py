"""Measuring metrics from a frame of results: from saved scores, and for a random guess."""

from dataclasses import replace
from functools import cache
from itertools import starmap

import numpy as np
import pandas as pd

from runner.config.catalog import Catalog
from runner.config.experiment import ExperimentSettings
from runner.config.tuning import rank_column
from runner.errors import UserError
from runner.metrics.confusion import Confusion
from runner.metrics.metric import Metric, MetricSet
from runner.metrics.ranking import Ranking
from runner.metrics.thresholds import threshold_rules
from runner.results.model import Results, guess_column
from runner.status import Status


def with_metrics(results: Results, metrics: MetricSet) -> Results:
    """Add these metrics to the results, for each fit whose scores were kept.

    A user's metric is always measured again, because its function may have changed. If it has
    changed, and some saved value has no scores to be measured from, the results are refused.
    """
    built_in = Catalog().metric_cards()
    frame, kept_cards, experiment = results.frame, dict(results.metrics), results.experiment
    for name, metric in metrics.by_name.items():
        card, saved_card = metrics.cards[name], results.metrics.get(name)
        saved = frame[name] if saved_card else pd.Series(np.nan, frame.index)
        wanted = (frame["status"] == Status.OK) & frame["fit"].isin(list(results.scores))
        if name in built_in and saved_card and card.checksum == saved_card.checksum:
            wanted &= saved.isna()
        fresh = _measured(results, metric, frame[wanted])
        has_chosen = (
            experiment.tuning_mode.needs_validation_rows and name == experiment.tuning_metric
        )
        if saved_card and (has_chosen or (saved.notna() & ~wanted).any()):
            # Release 0.2.0 saved half of the checksum. The values that stay are known only by that.
            is_same = card.checksum[: len(saved_card.checksum) or None] == saved_card.checksum
            if not is_same or ((fresh - saved[wanted]).abs() > 1e-9).any():
                raise UserError(
                    f"The metric '{name}' has changed since the saved results were measured by it, "
                    "and they lack the scores to measure it anew. Go back to its earlier version, "
                    "or give this one another name."
                )
            card = card.model_copy(update={"checksum": saved_card.checksum})
        if saved_card and card.checksum != saved_card.checksum:  # tuning ranked by the old one
            frame = frame.drop(columns=rank_column(name), errors="ignore")
        kept_cards[name] = card
        if saved_card and not wanted.any():
            continue
        if name not in frame:
            frame = frame.copy()
            frame.insert(frame.columns.get_loc("train_overlap"), name, np.nan)
        frame = frame.assign(**{name: fresh.reindex(frame.index).where(wanted, saved)})
        frame = with_guesses(frame, metric, experiment)
        ran = frame.loc[frame["status"] == Status.OK].groupby("detector")[name].count()
        # A detector that has no value where it succeeded gets none where it failed.
        frame.loc[frame["detector"].isin(ran.index[ran == 0]), guess_column(name)] = np.nan
    return replace(results, frame=frame, metrics=kept_cards)


def with_guesses(
    frame: pd.DataFrame, metric: Metric, experiment: ExperimentSettings
) -> pd.DataFrame:
    """Add what random scores would get in each row without a result, under the row's threshold."""
    lacks_outliers = frame["n_outliers"] < experiment.protocol.min_outliers
    is_unusable = (frame["status"] == Status.SKIPPED) & lacks_outliers
    failed = frame[(frame["status"] != Status.OK) & ~is_unusable]
    rules = threshold_rules(experiment)

    @cache
    def guess(outliers: int, rows: int, rule: str, true_share: float) -> float:
        flagged = rules[rule].asked_share(true_share)
        return metric.of_guess(outliers, rows - outliers, flagged, experiment.top_n)

    facts = failed[["n_outliers", "n_test", "contamination", "split_outlier_share"]]
    values = pd.Series(starmap(guess, facts.itertuples(index=False)), failed.index, dtype=float)
    return frame.assign(**{guess_column(metric.name): values})


def _measured(results: Results, metric: Metric, rows: pd.DataFrame) -> pd.Series:
    def value(fit: int, threshold: float) -> float:
        scored = results.scores[fit]
        if not metric.card.uses_threshold:
            top_n = results.experiment.top_n
            return metric.of_ranking(Ranking(scored.labels, scored.scores, top_n))
        flags = scored.scores > threshold
        return metric.of_flags(scored.labels, flags, Confusion.of(scored.labels, flags))

    distinct = rows if metric.card.uses_threshold else rows.drop_duplicates("fit")
    values = list(map(value, distinct["fit"], distinct["threshold"]))
    if metric.card.uses_threshold:
        return pd.Series(values, rows.index, dtype=float)
    return rows["fit"].map(pd.Series(values, distinct["fit"], dtype=float))
