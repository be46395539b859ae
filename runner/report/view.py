"""What every table and figure needs: the numbers, the names to show, and captions."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import inf
from typing import Any

import pandas as pd

from runner.analysis.agreement import agreement
from runner.analysis.curves import Tradeoff, tradeoffs
from runner.analysis.dataset_groups import groups_by_difficulty
from runner.analysis.failures import MissingFits, failures, warnings_given
from runner.analysis.overview import Analysis, ScenarioSeries, as_shown
from runner.analysis.scenario import Scenario, as_text
from runner.config.axes import axis_of
from runner.file_names import file_names
from runner.metrics.thresholds import threshold_rules
from runner.report import disclosures
from runner.report.exhibits import FigureExhibit
from runner.report.figures.charts import Key
from runner.report.figures.styling import Style, check_colour, chosen_style
from runner.report.formats.latex import Typesetting
from runner.report.formats.latex_text import escaped
from runner.report.phrases import (
    dataset_names,
    display_names,
    fixed,
    joined,
    missing_note,
    short_names,
    shortened,
    spoken,
)
from runner.results.model import Results
from runner.results.saving import has_too_many_scores
from runner.status import Status
from runner.studies import Finding
from runner.wording import counted, listed

_RIVALS_IN_CURVES = 5
_SCORING_MARKS = {
    "batch": ("†", "a row's score also depends on the other scored rows"),
    "ignores_training": ("‡", "scores ignore the training rows"),
}


class ReportView:
    def __init__(self, results: Results) -> None:
        self.has_too_many_scores = has_too_many_scores(results)
        self.groups_by_difficulty = groups_by_difficulty(results)  # even if max_z is not shown
        # What `report.names` may name, even where it is not shown.
        self.nameable = [*results.detectors, *results.datasets, *results.metrics]
        results = as_shown(results)
        self.results, self.experiment = results, results.experiment
        self.settings = results.settings.report
        self.options = self.settings.options
        self.analysis = Analysis(results)
        self.agreements = [agreement(self.analysis, table) for table in results.published]
        self.headline = self.analysis.headline
        self.headline_rows = self.analysis.scenarios[self.headline]
        self.headline_metrics = list(self.experiment.metrics)
        self.rules = threshold_rules(self.experiment)
        self.fitted = results.settings.reading.scores is None
        self.tuned = results.tuned_detectors
        self.names = display_names(results.detectors, self.options.names)
        self.dataset_names = dataset_names(results.datasets, self.options.names)
        self.dataset_files = file_names(results.datasets)
        self.detector_files = file_names(results.detectors)

        self.has_test_part = results.frame["train_overlap"].notna().any()
        self._marks = {
            key: _SCORING_MARKS[card.scoring]
            for key, card in results.detectors.items()
            if self.has_test_part and card.scoring in _SCORING_MARKS
        }
        # The names, with a mark where a held-out score is not inductive.
        self.labels = {
            key: name + self._marks[key][0] if key in self._marks else name
            for key, name in self.names.items()
        }
        self.short_labels = short_names(self.labels)  # for figures
        self.short_dataset_names = short_names(self.dataset_names)

    def title(self, metric: str) -> str:
        return self.options.names.get(metric) or self.results.metrics[metric].name or metric

    def decimals(self, metric: str) -> int:
        usual = 1 if self.options.percent else 3
        return self.results.metrics[metric].decimals or self.options.decimals or usual

    def scale(self, metric: str) -> int:
        """Return the factor to show values by. A metric with its own decimals is no share."""
        return 100 if self.options.percent and not self.results.metrics[metric].decimals else 1

    def number(self, metric: str, value: float, sign: str = "") -> str:
        """Format a value as the tables show it."""
        return fixed(value * self.scale(metric), self.decimals(metric), sign)

    def title_with_unit(self, metric: str) -> str:
        return f"{self.title(metric)} (%)" if self.scale(metric) == 100 else self.title(metric)

    def axis_label(self, metric: str) -> str:
        """Label an axis whose values are multiplied by `scale`."""
        return shortened(self.title_with_unit(metric), 44)

    def chart_key(self, detector: str, detail: str = "", missing: MissingFits | None = None) -> Key:
        """Return a detector's name and look in figures, with a note on its own `missing` fits."""
        check_colour(detector, color := self.results.detectors[detector].color)
        note = missing_note(missing.of([detector])) if missing else ""
        place = list(self.names).index(detector)
        return Key(self.short_labels[detector], place, color, joined(detail, note))

    def emphasised_key(self, detector: str, detail: str = "") -> Key:
        """Return the detector's key, which stands out if it is the baseline."""
        key = self.chart_key(detector, detail)
        return key._replace(role="emphasis") if detector == self.settings.baseline else key

    def chart_keys(self, missing: MissingFits) -> list[Key]:
        return [self.chart_key(detector, missing=missing) for detector in self.names]

    def listed_datasets(self, keys: Iterable[str], most: int) -> str:
        return listed((self.dataset_names[key] for key in keys), most)

    @cached_property
    def typesetting(self) -> Typesetting:
        markup = {}
        for key, card in self.results.detectors.items():
            if card.latex and key not in self.options.names:
                mark = self.labels[key].removeprefix(self.names[key])
                markup[self.names[key]] = card.latex
                markup[self.labels[key]] = card.latex + escaped(mark)
        return Typesetting(self.options.width, markup, self.options.label_prefix)

    @property
    def leading_metrics(self) -> list[str]:
        """The first two headline metrics that need no threshold, for where not all have room."""
        of_scores = [m for m in self.headline_metrics if not self.analysis.uses_threshold(m)]
        return (of_scores or self.headline_metrics)[:2]

    @cached_property
    def plotted_datasets(self) -> list[str]:
        return self.headline_rows.datasets[: self.options.max_plotted_datasets]

    @property
    def unplotted_note(self) -> str:
        """A sentence on the datasets that `max_plotted_datasets` leaves out, if any."""
        shown, datasets = len(self.plotted_datasets), len(self.headline_rows.datasets)
        if shown == datasets:
            return ""
        which = f"Only the first {shown:,}" if shown else "None"
        return (
            f"{which} of {counted(datasets, 'dataset')} can be seen singly in figures and on the "
            "threshold slider; raise report.max_plotted_datasets for more."
        )

    @cached_property
    def tradeoffs(self) -> dict[str, dict[str, Tradeoff]]:
        return tradeoffs(self.analysis, self.plotted_datasets, self.detectors_in_curves)

    @cached_property
    def detectors_without_curves(self) -> list[str]:
        """The detectors that ran, and of which neither scores nor curves were saved."""
        rows = self.headline_rows.rows
        ran = rows[rows["status"] == Status.OK]
        has_curves = ran["fit"].isin(self.results.scores.with_curves).groupby(ran["detector"]).any()
        return list(has_curves.index[~has_curves])

    @cached_property
    def detectors_in_curves(self) -> list[str]:
        """All that can be drawn or, unless the user chose some, a baseline and its best rivals."""
        drawable = [key for key in self.names if key not in self.detectors_without_curves]
        baseline = self.settings.baseline
        if baseline is None or self.options.detectors:
            return drawable
        place = self.analysis.verdict(self.leading_metrics[0]).average_ranks
        rivals = sorted((k for k in drawable if k != baseline), key=lambda k: place.get(k, inf))
        return [key for key in drawable if key not in rivals[_RIVALS_IN_CURVES:]]

    @cached_property
    def failures(self) -> pd.DataFrame:
        return failures(self.analysis.all_rows)

    @cached_property
    def warnings(self) -> pd.DataFrame:
        return warnings_given(self.results)

    @cached_property
    def has_folds(self) -> bool:
        return bool(self.results.frame["fold"].any())

    @property
    def confidence(self) -> str:
        return f"{100 * (1 - self.settings.alpha):g}%"

    @property
    def runs(self) -> str:
        return "seeds and folds" if self.has_folds else "seeds"

    @property
    def seeds(self) -> str:
        seeds = sorted(self.experiment.seeds)
        if len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1:
            return f"{len(seeds)} seeds ({seeds[0]}–{seeds[-1]})"
        return f"{counted(len(seeds), 'seed')} ({listed(map(str, seeds))})"

    @property
    def key_to_scoring_marks(self) -> str:
        return " ".join(f"{mark}: {why}." for mark, why in sorted(set(self._marks.values())))

    @cached_property
    def machine_warning(self) -> str:
        return disclosures.machine_warning(self.results, self.names)

    @cached_property
    def on_detectors(self) -> dict[str, str]:
        """The sentences of every caption on how the detectors were run, by topic."""
        results = self.results
        title = self.title(self.experiment.tuning_metric) if self.tuned else ""
        return {
            "params": disclosures.changed_parameters(results, self.names),
            "tuning": disclosures.tuning(results, self.names, title),
            "labels": disclosures.who_saw_labels(results, self.names),
        }

    def figure(
        self, path: str, varying: Sequence[str] | None, *footer_notes: str, **fields: Any
    ) -> FigureExhibit:
        """Make a figure whose caption and footer state the scenario, less the `varying` columns.

        With None for those, they state no scenario.
        """
        if varying is not None:
            fields["context"] = self.context(*varying)
            footer_notes = (self.brief_context(*varying), *footer_notes)
        shown = footer_notes if self.options.footers else None
        return FigureExhibit(
            path=f"figures/{path}", style=self._style, footer_notes=shown, **fields
        )

    @cached_property
    def _style(self) -> Style:
        return chosen_style(self.options.style)

    def context(
        self, *varying: str, scenario: Scenario | None = None, names_detectors: bool = True
    ) -> str:
        """Describe the experiment for a caption, without the columns that are `varying`."""
        facts = "; ".join(self.facts(*varying, scenario=scenario))
        sentences = (text for topic, text in self.on_detectors.items() if topic not in varying)
        return joined(f"{facts}.", *sentences, self.key_to_scoring_marks if names_detectors else "")

    def facts(self, *varying: str, scenario: Scenario | None = None) -> list[str]:
        """List the protocol, the seeds, the scenario and all settings that are not the default."""
        scenario, protocols = scenario or self.headline, self.results.protocols
        facts = [f"Protocol {scenario.protocol}: {protocols[scenario.protocol]}".rstrip(".")]
        if self._spans_protocols(varying):
            facts += [
                f"or {name}: {t}" for name, t in protocols.items() if name != scenario.protocol
            ]
        if self.fitted:
            facts.append(self.seeds)
        return [*facts, *self.described(scenario, *varying), *disclosures.departures(self.results)]

    def ignored_by(self, *metrics: str) -> list[str]:
        """List the columns of a scenario that make no difference to any of the metrics."""
        return [] if any(map(self.analysis.uses_threshold, metrics)) else ["contamination"]

    def brief_context(self, *varying: str) -> str:
        """Describe the headline scenario in a few words, for a footer or a subtitle."""
        facts = [] if self._spans_protocols(varying) else [self.headline.protocol]
        if self.fitted:
            facts.append(counted(len(self.experiment.seeds), "seed"))
        facts += [*self.described(self.headline, *varying), *disclosures.departures(self.results)]
        warning = self.experiment.tuning_mode.figure_warning
        if self.tuned and warning and "tuning" not in varying:
            facts.append(warning)
        return " · ".join(facts)

    def _spans_protocols(self, varying: tuple[str, ...]) -> bool:
        columns = self.results.study_columns
        return len(self.results.protocols) > 1 and set(columns) <= set(varying)

    def described(self, scenario: Scenario, *varying: str) -> list[str]:
        """Word each level of the scenario. A clean level reads as "no corruption"."""
        shown = {key: text for key, text in scenario.columns.items() if key not in varying and text}
        study, unchanged = self.results.study, []
        if study and study.finding is Finding.CHANGE and study.series_column in shown:
            first = study.levels(shown[study.columns[0]])[0]
            if shown.get(study.level_column) == as_text(first):
                unchanged.append(f"no {spoken(study.columns[0])}")
                shown = {key: text for key, text in shown.items() if key not in study.columns}
        return [self._level(column, text) for column, text in shown.items()] + unchanged

    def varied_size(self, series: str) -> str:
        """Name what a series of a scaling study varies."""
        labels = self.results.study.axis_labels if self.results.study else {}
        return labels.get(series, f"the {spoken(series)}")

    def explained_rules(self, series: ScenarioSeries) -> list[str]:
        """Explain each threshold rule that is a level of the series and no plain share."""
        rules = [self.rules[each] for each in series.levels if series.column == "contamination"]
        return [f"{rule.label}: the {rule.description}." for rule in rules if not rule.is_level]

    def _level(self, column: str, text: str) -> str:
        if column == "contamination":
            return self.rules[text].description
        return axis_of(column).phrase(text)

    def scenario_columns(self, *varying: str, scenario: Scenario | None = None) -> dict[str, str]:
        """Return the scenario as the last columns of a CSV."""
        scenario = scenario or self.headline
        columns = {"protocol": scenario.protocol, **scenario.columns}
        if self.tuned:
            columns["tuning"] = self.experiment.tuning
        return {column: value for column, value in columns.items() if column not in varying}
