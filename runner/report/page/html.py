"""What the page shows of each table and figure, and the filling of its template."""

import json
import zlib
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.resources import files
from math import isfinite
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from runner.report.conclusions import baseline_placing, lead
from runner.report.exhibits import FigureExhibit, Section, TableExhibit
from runner.report.findings import study_finding
from runner.report.formats.latex import latex
from runner.report.methods_paragraph import Methods
from runner.report.page.slider import slider_fits
from runner.report.phrases import spoken
from runner.report.tables.inventory import failed_fit_tables
from runner.report.tables.main_tables import folder_of
from runner.report.view import ReportView
from runner.wording import counted

_MOST_CELLS = 5000  # of one table; a browser stalls on many more
_MOST_CELLS_OF_FURTHER_SCENARIOS = 200_000  # of all their tables together
_FILE_KINDS = {"_tabular.tex": "Bare tabular", ".tex": "LaTeX", ".csv": "CSV", ".md": "Markdown"}


class _Excerpt(NamedTuple):
    """As much of a table as the page shows, and the files that hold all of it."""

    table: TableExhibit
    files: list[str]
    is_cut: bool


class _Picture(NamedTuple):
    figure: FigureExhibit
    png: bytes

    @property
    def source(self) -> str:
        return f"data:image/png;base64,{b64encode(self.png).decode()}"

    @property
    def width(self) -> int:
        """Return two thirds of the width in the PNG's header."""
        return int.from_bytes(self.png[16:20]) * 2 // 3

    @property
    def height(self) -> int:
        return int.from_bytes(self.png[20:24]) * 2 // 3


class Page:
    """The page's contents, gathered while the files are written, as tables are not kept whole."""

    def __init__(self, view: ReportView) -> None:
        self._view = view
        self.tables: dict[str, _Excerpt] = {}
        self.files: list[str] = []  # those that are no table or figure
        self._folders = {
            scenario: folder_of(view, scenario)
            for scenario, rows in view.analysis.scenarios.items()
            if rows.datasets or scenario == view.headline
        }

    def add(self, table: TableExhibit, files: list[str]) -> None:
        most = _MOST_CELLS
        if table.section is Section.SCENARIO and "/" in table.path:
            tables = (len(self._folders) - 1) * (len(self._view.headline_metrics) + 2)
            most = min(most, _MOST_CELLS_OF_FURTHER_SCENARIOS // tables)
        self.tables[table.path] = _excerpt(table, files, most)

    def html(
        self, drawn: Sequence[tuple[FigureExhibit, bytes]], notes: Sequence[str], methods: Methods
    ) -> str:
        view, folder = self._view, files(__package__)
        environment = _environment(view)
        show_table = vars(environment.get_template("parts.html").module)["show_table"]
        failed = (_excerpt(each, ["results.csv"], _MOST_CELLS) for each in failed_fit_tables(view))
        tables, pictures = [*self.tables.values(), *failed], [_Picture(*each) for each in drawn]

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
        costs = view.experiment.costs
        data = {
            "scenarios": self._scenario_pickers([each.table.path for each in picked]),
            "fits": slider_fits(view),
            "costs": costs.model_dump() if costs else None,
        }
        tops = ("".join(path.partition("/")[:2]) for path in self.files)  # files and folders
        detectors, datasets = len(view.names), len(view.dataset_names)
        return environment.get_template("page.html").render(
            name=view.settings.name,
            subtitle=f"{counted(detectors, 'detector')} on {counted(datasets, 'dataset')}",
            context=view.brief_context(*view.results.study_columns),
            notes=notes,
            methods=methods,
            Section=Section,
            study=study if study["finding"] or study["tables"] or study["pictures"] else None,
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
            style=(folder / "page.css").read_text("utf-8"),
            scripts=[(folder / name).read_text("utf-8") for name in ("tables.js", "pickers.js")],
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


def _excerpt(table: TableExhibit, files: list[str], cells: int) -> _Excerpt:
    table, most = replace(table, records=pd.DataFrame()), max(cells // len(table.header), 1)
    if len(table.rows) <= most:
        return _Excerpt(table, files, is_cut=False)
    cut = f"Only the first {most:,} of {len(table.rows):,} rows; {files[0]} has all."
    table = replace(table, rows=table.rows[:most], statement=f"{cut} {table.statement}")
    return _Excerpt(table, files, is_cut=True)


def _environment(view: ReportView) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (files(__package__) / name).read_text("utf-8")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["latex"] = partial(latex, typesetting=view.typesetting)
    environment.filters |= {"sort_key": _sort_key, "file_kind": _file_kind}
    environment.globals["baseline"] = view.labels.get(view.settings.baseline or "")
    return environment


def _packed(text: str) -> str:
    """Compress text, for the script to unpack when it is needed."""
    return b64encode(zlib.compress(text.encode(errors="xmlcharrefreplace"))).decode()


def _sort_key(order: float) -> str:
    return f"{order:.10g}" if isfinite(order) else "NaN"


def _file_kind(path: str) -> str:
    return next((kind for end, kind in _FILE_KINDS.items() if path.endswith(end)), path)
