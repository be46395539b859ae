"""A run's page: which exhibits each section shows, and what its pickers offer."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from runner.report.conclusions import conclusion, finding, tuning_finding
from runner.report.exhibits import OVERFLAGS_KEY, Section, TableExhibit
from runner.report.methods import Methods
from runner.report.page.explorer import explorer
from runner.report.page.templating import MOST_CELLS, Picture, excerpt_of, filled
from runner.report.phrases import joined, missing_sentence
from runner.report.review_list import prediction_in_words, review_table
from runner.report.tables.main_tables import folder_of
from runner.report.tables.means import baseline_legend, best_sentence
from runner.report.view import ReportView
from runner.review.prediction import Prediction
from runner.wording import counted

_MOST_CELLS_OF_FURTHER_SCENARIOS = 200_000  # of all their tables together


class Page:
    """The page's contents, gathered while the files are written, as tables are not kept whole."""

    def __init__(self, view: ReportView) -> None:
        self._view, analysis = view, view.analysis
        self.tables: dict[str, TableExhibit] = {}
        self.pictures: list[Picture] = []
        self.files: list[str] = []  # those that are no table or figure
        self._folders = {
            scenario: folder_of(view, scenario)
            for scenario, rows in analysis.scenarios.items()
            if rows.datasets or scenario == analysis.headline
        }

    def add(self, table: TableExhibit, written: Mapping[str, bytes]) -> None:
        most = MOST_CELLS
        if table.section is Section.SCENARIO and "/" in table.path:
            tables = (len(self._folders) - 1) * (len(self._view.analysis.metrics) + 4)
            most = min(most, _MOST_CELLS_OF_FURTHER_SCENARIOS // tables)
        self.tables[table.path] = excerpt_of(table, written, most)

    def html(self, notes: Sequence[str], methods: Methods, prediction: Prediction | None) -> bytes:
        view, names, columns = self._view, self._view.names, self._view.results.study_columns
        parts = {section: self._part(section) for section in Section}
        parts[Section.TUNING]["finding"] = tuning_finding(view)
        opening = parts.pop(Section.STUDY if view.results.study else Section.LABELS)
        picked = parts.pop(Section.SCENARIO)["tables"]
        data, curves = explorer(view, [each.figure for each in self.pictures])
        data["scenarios"] = self._scenario_pickers([table.path for table in picked])
        data["sliding"] = prediction and names.labels[prediction.choice.point.name]
        others = (each for each in view.analysis.headline.columns if each not in columns)
        tops = ("".join(path.partition("/")[:2]) for path in self.files)  # files and folders
        return filled(
            "page.html",
            names.labels.get(view.analysis.method or ""),
            title=self._title(),
            subtitle=f"{view.settings.name} · {view.captions.brief(*columns)}".removeprefix(
                "run · "
            ),
            review=prediction and review_table(prediction),
            review_words=prediction and prediction_in_words(prediction, has_benchmark=True),
            opening=opening | {"finding": finding(view)},
            level=", ".join(view.captions.levels(view.analysis.headline, *others)),
            leaderboard=parts.pop(Section.LEADERBOARD),
            summary=self.tables["summary"],
            legend=self._legend(),
            notes=notes,
            metrics=[
                self._part(Section.METRIC, metric)
                | {"title": names.title(metric), "conclusion": conclusion(view, metric)}
                for metric in view.analysis.metrics
            ],
            datasets=parts.pop(Section.DATASET),
            picked=picked,
            topics=[each for each in parts.values() if each["tables"] or each["pictures"]],
            methods=methods,
            files=sorted({"README.md", "manifest.json", "tables/", *tops}, key=str.casefold),
            data=json.dumps(data, separators=(",", ":")),
            curves=curves,
        )

    def _part(self, section: Section, picked_by: str = "") -> dict[str, Any]:
        place = (section, picked_by)
        return {
            "title": section,
            "finding": "",
            "tables": [t for t in self.tables.values() if (t.section, t.picked_by) == place],
            "pictures": [
                p for p in self.pictures if (p.figure.section, p.figure.picked_by) == place
            ],
        }

    def _title(self) -> str:
        names, method = self._view.names, self._view.analysis.method
        who = counted(len(names), "detector") if len(names) > 1 else names.of(names)
        if method and len(names) > 1:
            who = f"{names[method]} against {counted(len(names) - 1, 'detector')}"
        several = counted(len(names.datasets), "dataset")
        return (
            f"{who} on "
            f"{several if len(names.datasets) > 1 else names.of_datasets(names.datasets, 1)}"
        )

    def _legend(self) -> str:
        """Explain the protocol and the marks, once for the whole page."""
        view, flags = self._view, self._view.analysis.matrix("fpr")
        return joined(
            view.captions.context(*view.results.study_columns),
            best_sentence(view.names, "best"),
            baseline_legend(view),
            OVERFLAGS_KEY if flags.overflags.any() else "",
            missing_sentence(flags.missing_fits),
        )

    def _scenario_pickers(self, paths: Sequence[str]) -> list[tuple[str, list[Any]]]:
        """Nest the pickers' labels: the data, then the threshold, then each table and its path."""
        analysis = self._view.analysis
        names = sorted((path for path in paths if "/" not in path), key="summary".__eq__)
        found: dict[str, list[Any]] = {}
        for scenario, own in self._folders.items():
            # What needs no threshold has one table for all thresholds.
            shared = self._folders.get(scenario.at(analysis.headline.contamination), own)
            wanted = [(own if analysis.uses_threshold(n) else shared) + n for n in names]
            tables = [(self.tables[p].title, p) for p in wanted if p in self.tables]
            data = ", ".join(self._view.captions.levels(scenario, "contamination"))
            found.setdefault(data, []).append(
                (analysis.rules[scenario.contamination].description, tables)
            )
        return list(found.items())
