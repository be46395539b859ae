"""How a run was made, in the words that end a caption."""

from functools import cached_property

from runner.analysis.overview import Analysis, ScenarioSeries
from runner.analysis.scenario import Scenario, as_text
from runner.config.axes import axis_of
from runner.report import disclosures
from runner.report.naming import Names
from runner.report.phrases import joined, setting_note, spoken
from runner.studies import Finding
from runner.wording import counted, listed


class Captions:
    """`varying` are the columns of a scenario that an exhibit varies, and so does not state."""

    def __init__(self, analysis: Analysis, names: Names) -> None:
        self._analysis, self._results, self._names = analysis, analysis.results, names
        self.confidence = f"{100 * (1 - self._results.settings.report.alpha):g}%"
        self.runs = "seeds and folds" if analysis.has_folds else "seeds"
        seeds = sorted(self._results.experiment.seeds)
        is_range = len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1
        which = f"{seeds[0]}–{seeds[-1]}" if is_range else listed(map(str, seeds))
        self.seeds = f"{counted(len(seeds), 'seed')} ({which})"

    @cached_property
    def on_detectors(self) -> dict[str, str]:
        """The sentences of every caption on how the detectors were run, by topic."""
        return {
            "params": disclosures.changed_parameters(self._results, self._names),
            "tuning": disclosures.tuning(self._results, self._names),
            "labels": disclosures.who_saw_labels(self._results, self._names),
        }

    def context(
        self, *varying: str, scenario: Scenario | None = None, names_detectors: bool = True
    ) -> str:
        facts = "; ".join(self.facts(*varying, scenario=scenario))
        sentences = (text for topic, text in self.on_detectors.items() if topic not in varying)
        return joined(f"{facts}.", *sentences, self._names.key_to_marks if names_detectors else "")

    def context_of(self, metric: str, *varying: str, scenario: Scenario | None = None) -> str:
        """Give the context of one metric, without a threshold that makes no difference to it."""
        return self.context(*self._analysis.ignored_by(metric), *varying, scenario=scenario)

    def facts(self, *varying: str, scenario: Scenario | None = None) -> list[str]:
        """List the protocol, the seeds, the scenario and all settings that are not the default."""
        scenario, protocols = scenario or self._analysis.headline, self._results.protocols
        protocol = scenario.protocol
        facts = [f"Protocol {protocol}{setting_note(protocol)}: {protocols[protocol]}".rstrip(".")]
        if self._spans_protocols(varying):
            facts += [f"or {key}: {t}" for key, t in protocols.items() if key != protocol]
        if self._analysis.is_fitted:
            facts.append(self.seeds)
        return [*facts, *self.levels(scenario, *varying), *disclosures.departures(self._results)]

    def brief(self, *varying: str) -> str:
        """Describe the headline scenario in a few words, for a footer or a subtitle."""
        results, headline = self._results, self._analysis.headline
        protocol = headline.protocol
        facts = [] if self._spans_protocols(varying) else [protocol + setting_note(protocol)]
        if self._analysis.is_fitted:
            facts.append(counted(len(results.experiment.seeds), "seed"))
        facts += [*self.levels(headline, *varying), *disclosures.departures(results)]
        if results.tuned_detectors and "tuning" not in varying:
            facts.append(results.experiment.tuning_mode.figure_warning)
        return " · ".join(filter(None, facts))

    def _spans_protocols(self, varying: tuple[str, ...]) -> bool:
        return len(self._results.protocols) > 1 and {*self._results.study_columns} <= {*varying}

    def levels(self, scenario: Scenario, *varying: str) -> list[str]:
        """Word each level of the scenario. A clean level reads as "no corruption"."""
        shown = {key: text for key, text in scenario.columns.items() if key not in varying and text}
        study, rules, unchanged = self._results.study, self._analysis.rules, []
        if study and study.finding is Finding.CHANGE and study.series_column in shown:
            first = study.levels(shown[study.columns[0]])[0]
            if shown.get(study.level_column) == as_text(first):
                unchanged.append(f"no {spoken(study.columns[0])}")
                shown = {key: text for key, text in shown.items() if key not in study.columns}
        return [
            rules[text].description if key == "contamination" else axis_of(key).phrase(text)
            for key, text in shown.items()
        ] + unchanged

    def varied_size(self, series: str) -> str:
        """Name what a series of a scaling study varies."""
        labels = self._results.study.axis_labels if self._results.study else {}
        return labels.get(series, f"the {spoken(series)}")

    def explained_rules(self, series: ScenarioSeries) -> list[str]:
        """Explain each threshold rule that is a level of the series and no plain share."""
        levels = series.levels if series.column == "contamination" else []
        rules = (self._analysis.rules[level] for level in levels)
        return [f"{rule.label}: the {rule.description}." for rule in rules if not rule.is_level]
