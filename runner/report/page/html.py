"""A run's page: what each section shows, and what the script needs for its pickers and slider."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from runner.analysis.curves import scored_fits, stop_at, stops
from runner.metrics.thresholds import least_cost_threshold
from runner.report.conclusions import baseline_placing, lead, study_finding
from runner.report.exhibits import Section, TableExhibit
from runner.report.methods_paragraph import Methods
from runner.report.page.templating import MOST_CELLS, Picture, excerpt_of, filled
from runner.report.phrases import spoken
from runner.report.review_list import prediction_in_words, review_table
from runner.report.tables.inventory import failed_fit_tables
from runner.report.tables.main_tables import folder_of
from runner.report.view import ReportView
from runner.review.prediction import Prediction
from runner.status import Status
from runner.wording import counted

_MOST_CELLS_OF_FURTHER_SCENARIOS = 200_000  # of all their tables together


class Page:
    """The page's contents, gathered while the files are written, as tables are not kept whole."""

    def __init__(self, view: ReportView) -> None:
        self._view = view
        self.tables: dict[str, TableExhibit] = {}
        self.pictures: list[Picture] = []
        self.files: list[str] = []  # those that are no table or figure
        self._folders = {
            scenario: folder_of(view, scenario)
            for scenario, rows in view.analysis.scenarios.items()
            if rows.datasets or scenario == view.headline
        }

    def add(self, table: TableExhibit, files: list[str]) -> None:
        most = MOST_CELLS
        if table.section is Section.SCENARIO and "/" in table.path:
            tables = (len(self._folders) - 1) * (len(self._view.headline_metrics) + 2)
            most = min(most, _MOST_CELLS_OF_FURTHER_SCENARIOS // tables)
        self.tables[table.path] = excerpt_of(table, files, most)

    def html(self, notes: Sequence[str], methods: Methods, prediction: Prediction | None) -> bytes:
        view = self._view
        failed = (excerpt_of(each, ["results.csv"]) for each in failed_fit_tables(view))
        tables, pictures = [*self.tables.values(), *failed], self.pictures

        def part(section: Section, picked_by: str = "") -> dict[str, Any]:
            place = (section, picked_by)
            return {
                "heading": self._heading(section),
                "tables": [t for t in tables if (t.section, t.picked_by) == place],
                "pictures": [
                    p for p in pictures if (p.figure.section, p.figure.picked_by) == place
                ],
            }

        parts = {section: part(section) for section in Section}
        leaderboard, picked = parts.pop(Section.LEADERBOARD), parts.pop(Section.SCENARIO)["tables"]
        study = parts.pop(Section.STUDY) | {"finding": study_finding(view)}
        metrics = [
            part(Section.METRIC, metric)
            | {"title": view.title(metric), "by_dataset": self.tables[metric]}
            | {"placing": baseline_placing(view, metric), "lead": lead(view, metric)}
            for metric in view.headline_metrics
        ]
        costs = view.experiment.costs
        data = {
            "scenarios": self._scenario_pickers([table.path for table in picked]),
            "fits": _slider_fits(view, prediction.choice.point.name if prediction else None),
            "costs": costs.model_dump() if costs else None,
        }
        tops = ("".join(path.partition("/")[:2]) for path in self.files)  # files and folders
        detectors, datasets = len(view.names), len(view.dataset_names)
        return filled(
            "page.html",
            view.typesetting,
            view.labels.get(view.settings.baseline or ""),
            name=view.settings.name,
            subtitle=f"{counted(detectors, 'detector')} on {counted(datasets, 'dataset')} · "
            + view.brief_context(*view.results.study_columns),
            notes=notes,
            methods=methods,
            Section=Section,
            study=study if study["finding"] or study["tables"] or study["pictures"] else None,
            review=prediction and review_table(prediction),
            review_words=prediction and prediction_in_words(prediction, has_benchmark=True),
            level=self._study_level(),
            summary=self.tables["summary"],
            leaderboard=leaderboard,
            metrics=metrics,
            datasets={
                view.dataset_names[key]: part(Section.DATASET, key) for key in view.tradeoffs
            },
            unplotted_note=view.unplotted_note,
            sections=[each for each in parts.values() if each["tables"] or each["pictures"]],
            files=sorted({"README.md", "manifest.json", "tables/", *tops}, key=str.casefold),
            data=json.dumps(data, separators=(",", ":")),
            picked=picked,
        )

    def _heading(self, section: Section) -> str:
        study = self._view.experiment.study
        return f"{section}: {spoken(study.name)}" if study and section is Section.STUDY else section

    def _study_level(self) -> str:
        """Word the study's level in the headline scenario. Return "" without a study."""
        view = self._view
        others = (each for each in view.headline.columns if each not in view.results.study_columns)
        return ", ".join(view.described(view.headline, *others))

    def _scenario_pickers(self, paths: Sequence[str]) -> list[tuple[str, list[Any]]]:
        """Nest the pickers' labels: the data, then the threshold, then each table and its path."""
        view, names = self._view, [path for path in paths if "/" not in path]
        found: dict[str, list[Any]] = {}
        for scenario, own in self._folders.items():
            # What needs no threshold has one table for all thresholds.
            shared = self._folders.get(scenario.at(view.headline.contamination), own)
            wanted = [(own if view.analysis.uses_threshold(n) else shared) + n for n in names]
            tables = [(self.tables[p].title, p) for p in wanted if p in self.tables]
            data = ", ".join(view.described(scenario, "contamination"))
            threshold = view.rules[scenario.contamination].description
            found.setdefault(data, []).append((threshold, tables))
        return list(found.items())


def _slider_fits(view: ReportView, opening: str | None) -> list[list[dict[str, Any]]]:
    """Describe one scored fit of each detector on each plotted dataset, for the script."""
    scored = scored_fits(view.analysis, list(view.tradeoffs))
    # Sorted, or a tuned detector would show the first seed of its first setting.
    first = scored.sort_values(["seed", "fold"], kind="stable").groupby(["dataset", "detector"])
    numbers, frame = dict(first["fit"].first()), view.results.frame
    shown = frame["fit"].isin(numbers.values()) & (frame["status"] == Status.OK)
    rows = frame[shown].groupby("fit").get_group
    return [
        [
            _slider_fit(view, rows(numbers[dataset, key]))
            for key in sorted(view.names, key=lambda key: key != opening)
            if (dataset, key) in numbers
        ]
        for dataset in view.tradeoffs
    ]


def _slider_fit(view: ReportView, rows: pd.DataFrame) -> dict[str, Any]:
    """Describe the fit that has these rows of results.csv, one for each threshold rule."""
    first = rows.iloc[0]
    ranking = view.results.scores.ranking(int(first["fit"]))
    used = dict(zip(rows["contamination"], rows["threshold"], strict=True))
    thresholds = {
        view.rules[label].description: used[label]
        for label in (view.headline.contamination, *view.rules)
        if label in used
    }
    costs = view.experiment.costs
    if costs.miss and costs.false_alarm:
        thresholds["least cost on these very rows (uses their labels)"] = least_cost_threshold(
            ranking.labels, ranking.scores, costs.miss, costs.false_alarm
        )
    marks = {name: stop_at(ranking, threshold) for name, threshold in thresholds.items()}

    facts = [f"seed {first['seed']}"] if view.fitted else []
    if view.has_folds:
        facts.append(f"fold {first['fold']}")
    if first["detector"] in view.tuned:
        facts.append(first["params"])
    facts += view.described(view.headline, "contamination")
    return {
        "detector": view.labels[first["detector"]],
        "facts": ", ".join(facts),
        "stops": stops(ranking, marks.values()),
        "marks": list(marks.items()),
    }
