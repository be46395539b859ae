"""A run's page: which tables and figures each section shows, and the filling of its template."""

import json
import zlib
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from runner.report.conclusions import baseline_placing, lead
from runner.report.exhibits import FigureExhibit, Section, TableExhibit
from runner.report.findings import study_finding
from runner.report.methods_paragraph import Methods
from runner.report.page.slider import slider_fits
from runner.report.page.templating import (
    MOST_CELLS,
    Excerpt,
    Picture,
    excerpt_of,
    filled,
    review_section,
    templates,
)
from runner.report.phrases import spoken
from runner.report.tables.inventory import failed_fit_tables
from runner.report.tables.main_tables import folder_of
from runner.report.view import ReportView
from runner.wording import counted

_MOST_CELLS_OF_FURTHER_SCENARIOS = 200_000  # of all their tables together


class Page:
    """The page's contents, gathered while the files are written, as tables are not kept whole."""

    def __init__(self, view: ReportView) -> None:
        self._view = view
        self.tables: dict[str, Excerpt] = {}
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

    def html(
        self, drawn: Sequence[tuple[FigureExhibit, bytes]], notes: Sequence[str], methods: Methods
    ) -> bytes:
        view = self._view
        environment = templates(view.typesetting, view.labels.get(view.settings.baseline or ""))
        show_table = vars(environment.get_template("parts.html").module)["show_table"]
        failed = (excerpt_of(each, ["results.csv"]) for each in failed_fit_tables(view))
        tables, pictures = [*self.tables.values(), *failed], [Picture(*each) for each in drawn]

        def part(section: Section, picked_by: str = "") -> dict[str, Any]:
            place = (section, picked_by)
            return {
                "heading": self._heading(section),
                "tables": [t for t in tables if (t.table.section, t.table.picked_by) == place],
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
        costs, prediction = view.experiment.costs, view.results.prediction
        data = {
            "scenarios": self._scenario_pickers([each.table.path for each in picked]),
            "fits": slider_fits(view),
            "costs": costs.model_dump() if costs else None,
        }
        tops = ("".join(path.partition("/")[:2]) for path in self.files)  # files and folders
        detectors, datasets = len(view.names), len(view.dataset_names)
        return filled(
            environment,
            "page.html",
            name=view.settings.name,
            subtitle=f"{counted(detectors, 'detector')} on {counted(datasets, 'dataset')} · "
            + view.brief_context(*view.results.study_columns),
            notes=notes,
            methods=methods,
            Section=Section,
            study=study if study["finding"] or study["tables"] or study["pictures"] else None,
            review=prediction and review_section(prediction, has_benchmark=True),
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
            data=_packed(json.dumps(data, separators=(",", ":"))),
            packed_tables={each.table.path: _packed(show_table(each)) for each in picked},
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
            tables = [(self.tables[p].table.title, p) for p in wanted if p in self.tables]
            data = ", ".join(view.described(scenario, "contamination"))
            threshold = view.rules[scenario.contamination].description
            found.setdefault(data, []).append((threshold, tables))
        return list(found.items())


def _packed(text: str) -> str:
    """Compress text, for the script to unpack when it is needed."""
    return b64encode(zlib.compress(text.encode(errors="xmlcharrefreplace"))).decode()
