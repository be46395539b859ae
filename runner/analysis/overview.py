"""A run's results by scenario: where every table and figure starts."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Self

import pandas as pd

from runner.analysis.effects import Effects, EffectsOverRows
from runner.analysis.failures import with_stand_ins
from runner.analysis.grid_points import choices, counted_rows, matrices_by_tuning, point_matrix
from runner.analysis.jackknife import Jackknife
from runner.analysis.matrix import MetricMatrix, missing_from, source_numbers
from runner.analysis.scenario import Scenario, ScenarioRows, split_by_scenario
from runner.analysis.verdict import Verdict
from runner.config.axes import axis_of
from runner.config.catalog import Catalog
from runner.metrics.thresholds import LeastCost, threshold_rules
from runner.results.joining import narrowed
from runner.results.model import Results, numbers_first
from runner.source_files import DETECTOR_LIBRARIES
from runner.studies import Finding


@dataclass(frozen=True)
class ScenarioSeries:
    """Scenarios that differ in one column, and the datasets that all of them hold."""

    column: str
    scenarios: list[Scenario]
    datasets: frozenset[str]

    @property
    def levels(self) -> list[str]:
        return [scenario.columns[self.column] for scenario in self.scenarios]


class Analysis:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.all_rows = with_stand_ins(results)
        self.choices = choices(results, results.frame, results.experiment.tuning_mode)
        counted = split_by_scenario(results, counted_rows(results, self.all_rows, self.choices))
        self.scenarios = {each: ScenarioRows(rows, results) for each, rows in counted.items()}
        ran = [scenario for scenario, rows in self.scenarios.items() if rows.datasets]
        self.headline = (ran or list(self.scenarios))[0]
        self.headline_rows = self.scenarios[self.headline]
        self.metrics = list(results.experiment.metrics)  # the headline ones
        self.rules = threshold_rules(results.experiment)
        self.is_fitted = results.settings.reading.scores is None
        self.has_test_part = bool(results.frame["train_overlap"].notna().any())
        self.has_folds = bool(results.frame["fold"].any())
        self.whole = results  # with any detectors that are not shown
        self._verdicts: dict[MetricMatrix, Verdict] = {}

    @classmethod
    def as_shown(cls, whole: Results) -> Self:
        """Analyse `report.detectors` alone. Where costs set the threshold, rank by the cost."""
        results, report = whole, whole.settings.report
        if names := report.options.detectors:
            names = list(dict.fromkeys([*names, *filter(None, [report.baseline])]))
            results = narrowed(results, "detector", names)
            in_order = {name: results.detectors[name] for name in names}
            results = replace(results, settings=results.settings.changed(detectors=in_order))
        if results.headline_threshold == LeastCost.label:
            metrics = {"cost": results.metrics["cost"], **results.experiment.metrics}
            results = replace(results, settings=results.settings.changed(metrics=metrics))
        (analysis := cls(results)).whole = whole
        return analysis

    @property
    def leading_metrics(self) -> list[str]:
        """The first two headline metrics that need no threshold, for where not all have room."""
        return ([m for m in self.metrics if not self.uses_threshold(m)] or self.metrics)[:2]

    @cached_property
    def own_detectors(self) -> list[str]:
        """The detectors whose code is the user's, and no library's or built-in card's."""
        built_in, cards = Catalog().detector_cards(), self.results.detectors
        return [
            name
            for name, card in cards.items()
            if card.target and card.target not in built_in
            if card.target.partition(".")[0] not in {*DETECTOR_LIBRARIES, "runner"}
        ]

    @cached_property
    def method(self) -> str | None:
        """The user's method: the baseline, or else the only detector of their own among others."""
        own, detectors = self.own_detectors, self.results.detectors
        sole = own[0] if len(own) == 1 < len(detectors) else None
        baseline = self.results.settings.report.baseline
        return baseline if baseline in detectors else sole

    @cached_property
    def leaders(self) -> list[str]:
        """All detectors: the user's method, the two best means, and the rest by average rank."""
        metric = self.leading_metrics[0]
        best, by_rank = self.matrix(metric).best_first[:2], self.verdict(metric).average_ranks
        return list(
            dict.fromkeys(filter(None, [self.method, *best, *by_rank, *self.results.detectors]))
        )

    def ignored_by(self, *metrics: str) -> list[str]:
        """List the columns of a scenario that make no difference to any of the metrics."""
        return [] if any(map(self.uses_threshold, metrics)) else ["contamination"]

    def scenario_columns(self, *varying: str, scenario: Scenario | None = None) -> dict[str, str]:
        """Return the scenario, less the `varying` columns, as the last columns of a CSV."""
        scenario = scenario or self.headline
        columns = {"protocol": scenario.protocol, **scenario.columns}
        if self.results.tuned_detectors:
            columns["tuning"] = self.results.experiment.tuning
        return {column: value for column, value in columns.items() if column not in varying}

    def uses_threshold(self, column: str) -> bool:
        card = self.results.metrics.get(column)
        return card is None or card.uses_threshold  # the four counts have no card

    def matrix(self, metric: str, scenario: Scenario | None = None) -> MetricMatrix:
        """Return the scenario's matrix, at the headline's threshold if the metric needs none.

        So a threshold rule that fails takes nothing from such a metric.
        """
        scenario = scenario or self.headline
        rows = self.scenarios[scenario]
        if not self.uses_threshold(metric):
            rows = self.scenarios.get(scenario.at(self.headline.contamination), rows)
        return rows.matrix(metric)

    def verdict(self, metric: str, scenario: Scenario | None = None) -> Verdict:
        matrix = self.matrix(metric, scenario)
        if matrix not in self._verdicts:
            self._verdicts[matrix] = Verdict(matrix, self.results.settings.report)
        return self._verdicts[matrix]

    def effects(self, metric: str) -> Effects:
        """Return the headline scenario's means, with intervals over datasets or else over rows."""
        card, alpha = self.results.metrics[metric], self.results.settings.report.alpha
        bounds = (-inf, inf)
        if card.target.startswith("runner.metrics.") and not card.decimals:  # so not a cost
            bounds = (-inf if card.chance == 0 else 0, 1)
        effects, rows = Effects.of(self.matrix(metric), alpha, bounds), self.jackknife
        if rows is None or rows.obstacle(metric):
            return effects
        changes = rows.changes(metric)[effects.means.index].to_numpy()
        return EffectsOverRows(effects.means, changes, alpha, bounds, rows.deciding_rows(metric))

    @cached_property
    def jackknife(self) -> Jackknife | None:
        """The jackknife over the scored rows, where the headline scenario has one dataset."""
        if len(self.headline_rows.datasets) != 1:
            return None
        return Jackknife(self.results, self.headline_rows.rows)

    def series(self, column: str, **fixed: str) -> ScenarioSeries:
        """Vary `column`, with all else as in `fixed` or the headline. Drop empty levels."""
        held = self.headline.columns | fixed
        if column not in held:
            return ScenarioSeries(column, [], frozenset())
        scenarios = [
            scenario
            for scenario, rows in self.scenarios.items()
            if rows.datasets and scenario.columns | {column: ""} == held | {column: ""}
        ]
        if axis_of(column).is_share:
            scenarios.sort(key=lambda scenario: numbers_first(scenario.columns[column]))
        shared = [frozenset(self.scenarios[scenario].datasets) for scenario in scenarios]
        series = ScenarioSeries(column, scenarios, frozenset.intersection(*shared or [frozenset()]))
        return series if series.datasets else replace(series, scenarios=[])

    def study_series(self, kind: Finding) -> dict[str, ScenarioSeries]:
        """Return each series of the run's study, if the study is of this kind.

        A study that varies one thing has one series, named after its column.
        """
        study = self.results.study
        if study is None or study.finding is not kind:
            return {}
        if (column := study.series_column) is None:
            found = {study.level_column: self.series(study.level_column)}
        else:
            names = dict.fromkeys(scenario.columns[column] for scenario in self.scenarios)
            found = {name: self.series(study.level_column, **{column: name}) for name in names}
        return {name: series for name, series in found.items() if len(series.scenarios) > 1}

    def matrices(self, metric: str, series: ScenarioSeries) -> list[MetricMatrix]:
        """Return each level's matrix, on the datasets that all levels hold."""
        return [self.matrix(metric, each).on(series.datasets) for each in series.scenarios]

    def changes_from_first(self, metric: str, series: ScenarioSeries) -> list[MetricMatrix]:
        """Subtract from every run, at each level, its dataset's mean at the first level."""
        first, *others = self.matrices(metric, series)
        return [replace(first, runs=first.runs - first.runs)] + [
            replace(
                level,
                runs=level.runs - first.mean[..., None],
                fits=level.fits + first.fits,
                missing_fits=missing_from([level, first]),
            )
            for level in others
        ]

    def ranks_by_level(self, metric: str, series: ScenarioSeries) -> pd.DataFrame:
        """Return the average ranks, as detectors by levels."""
        ranks = [self.verdict(metric, scenario).average_ranks for scenario in series.scenarios]
        by_level = dict(zip(series.levels, ranks, strict=True))
        return pd.DataFrame(by_level, index=list(self.results.detectors))

    def by_grid_point(self, detector: str, *parameters: str) -> MetricMatrix:
        return point_matrix(self.results, self.whole_grids, detector, parameters)

    @cached_property
    def by_tuning(self) -> dict[str, MetricMatrix]:
        return matrices_by_tuning(self.results, self.whole_grids)

    @cached_property
    def widest_verdict(self) -> Verdict:
        """The headline metrics' verdict that ranks the most detectors, for caveats on all tests."""
        verdicts = map(self.verdict, self.results.experiment.metrics)
        return max(verdicts, key=lambda verdict: (len(verdict.detectors), verdict.sources))

    @cached_property
    def shared_sources(self) -> list[list[str]]:
        """The datasets of each source that has several."""
        numbers = pd.Series(source_numbers(self.results.datasets))
        return [list(same.index) for _, same in numbers.groupby(numbers) if len(same) > 1]

    @cached_property
    def train_overlaps(self) -> dict[str, float]:
        """For each dataset with a split, the mean share of scored rows that occur in training."""
        rows = self.headline_rows.rows
        return dict(rows.groupby("dataset")["train_overlap"].mean().dropna())

    @cached_property
    def whole_grids(self) -> pd.DataFrame:
        """The headline scenario's rows, before any grid point is chosen."""
        return split_by_scenario(self.results, self.all_rows)[self.headline]
