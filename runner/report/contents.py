"""Everything that a report folder holds, but for its manifest."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from runner.analysis.agreement import agreement
from runner.errors import UserError, did_you_mean
from runner.report.exports import curve_files, tracebacks
from runner.report.figures.catalog import all_figures
from runner.report.figures.rendering import Figure, drawn_canvas
from runner.report.formats.files import table_files
from runner.report.guide import figure_captions, readme
from runner.report.methods import Methods, methods_files
from runner.report.notes import notes
from runner.report.page.html import excerpt, html_page
from runner.report.references import broken_entry_notes
from runner.report.table import Table
from runner.report.tables.catalog import all_tables
from runner.report.tables.published import agreement_sentence
from runner.report.tables.summary import leaderboard
from runner.report.terminal import terminal_summary
from runner.report.view import ReportView
from runner.results.contents import Results
from runner.results.saving import result_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


class Report:
    def __init__(self, results: Results) -> None:
        self._results = results  # whole, even where the report shows only some detectors
        self._view = view = ReportView(results)
        self._agreements = [agreement(view.analysis, t) for t in results.published]
        self._excerpts: list[Table] = []  # what the page shows of each table, once all are built

    def figures(self) -> list[Figure]:
        return self._figures

    def figure(self, name: str) -> "Canvas":
        """One figure, by its path under figures/, whether or not the report draws figures."""
        figures = {each.path.removeprefix("figures/"): each for each in all_figures(self._view)}
        if name not in figures:
            raise UserError(f"There is no figure '{name}'. {did_you_mean(name, figures)}")
        return drawn_canvas(figures[name])

    def all_tables(self) -> Iterator[Table]:
        return all_tables(self._view, self._agreements)

    def tables(self) -> Iterator[tuple[str, bytes]]:
        """The path and content of every file other than the figures and the page."""
        view, paths = self._view, [figure.path for figure in self._figures]
        for path, content in result_files(self._results):
            paths.append(path)
            yield path, content
        if text := tracebacks(view):
            paths.append(path := "tracebacks.txt")
            yield path, text.encode(errors="backslashreplace")
        excerpts = []
        for table in self.all_tables():
            paths.append(path := f"tables/{table.path}")
            excerpts.append(excerpt(table))
            yield from table_files(table)
        self._excerpts = excerpts
        if self._figures:
            paths.append(path := "figures/captions.md")
            yield path, figure_captions(self._figures).encode()
        if view.options.export_curves:
            paths.append("curves/")
            yield from curve_files(view)
        for path, content in methods_files(self._methods):
            paths.append(path)
            yield path, content
        yield "README.md", readme(view, self._notes, paths).encode()

    def page(self, images: Mapping[str, Mapping[str, bytes]]) -> bytes:
        """index.html. `images` holds what `render` gave for each figure's path."""
        tables = self._excerpts or list(map(excerpt, self.all_tables()))
        drawn = [(f, images[f.path]["page"]) for f in self._figures if f.path in images]
        return html_page(self._view, self._notes, tables, drawn).encode(errors="xmlcharrefreplace")

    def leaderboard(self) -> pd.DataFrame:
        """Detectors by the headline metrics in the headline scenario, best first."""
        return leaderboard(self._view, self._view.headline).set_index("detector")

    def terminal_summary(self) -> str:
        comparisons = [agreement_sentence(self._view, each) for each in self._agreements]
        return terminal_summary(self._view, self._notes, comparisons)

    @cached_property
    def _notes(self) -> list[str]:
        unmatched = [each for each in self._agreements if each.cells.empty]
        return [
            *notes(self._view),
            *(agreement_sentence(self._view, each) for each in unmatched),
            *broken_entry_notes(self._view.results),
        ]

    @cached_property
    def _methods(self) -> Methods:
        return Methods(self._view)

    @cached_property
    def _figures(self) -> list[Figure]:
        return all_figures(self._view) if self._view.options.figures else []
