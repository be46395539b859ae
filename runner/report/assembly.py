"""Everything that a report folder holds, except its manifest."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import pandas as pd

from runner.analysis.leaderboards import leaderboard
from runner.report.caveats import notes
from runner.report.contents import all_figures, all_tables
from runner.report.exhibits import FigureExhibit, TableExhibit
from runner.report.exports import curve_files, table_files, tracebacks
from runner.report.methods_paragraph import Methods, methods_files
from runner.report.page.html import Page
from runner.report.summaries import figure_captions, readme, terminal_summary, verdict_in_words
from runner.report.view import ReportView
from runner.results.model import Results
from runner.results.prediction import PREDICTIONS
from runner.results.saving import Content, result_files


class Report:
    def __init__(self, results: Results) -> None:
        self._results = results  # whole, even where the report shows only some detectors
        self._view = ReportView(results)
        self._page: Page | None = None  # known once all the tables are built

    def figures(self) -> list[FigureExhibit]:
        return self._figures

    def all_figures(self) -> list[FigureExhibit]:
        """List the figures, even if the report is to have none."""
        return all_figures(self._view)

    def all_tables(self) -> Iterator[TableExhibit]:
        return all_tables(self._view)

    def tables(self) -> Iterator[tuple[str, Content]]:
        """Yield the path and content of every file other than the figures and the page."""
        view, page = self._view, Page(self._view)
        for path, content in self._other_files():
            page.files.append(path)
            yield path, content
        for table in self.all_tables():
            files = dict(table_files(table, view.typesetting))
            page.add(table, list(files))
            yield from files.items()
        exhibits = [*(excerpt.table for excerpt in page.tables.values()), *self._figures]
        yield "README.md", readme(view, self._notes, ["index.html", *page.files], exhibits).encode()
        self._page = page

    def results_alone(self) -> Iterator[tuple[str, Content]]:
        """Yield the files that `results=` needs, and a README with the leaderboard."""
        paths = []
        for path, content in result_files(self._results):
            paths.append(path)
            yield path, content
        yield "README.md", readme(self._view, self._notes, paths).encode()

    def _other_files(self) -> Iterator[tuple[str, Content]]:
        yield from result_files(self._results)
        if prediction := self._results.prediction:
            yield PREDICTIONS, prediction.csv
        yield from methods_files(self._methods)
        if text := tracebacks(self._view):
            yield "tracebacks.txt", text.encode(errors="backslashreplace")
        if self._figures:
            yield "figures/captions.md", figure_captions(self._figures).encode()
        if self._view.options.export_curves:
            yield from curve_files(self._view)

    def page(self, images: Mapping[str, Mapping[str, bytes]]) -> bytes:
        """Return index.html. `images` holds what `render` gave for each figure's path."""
        if self._page is None:
            for _ in self.tables():
                pass
        assert self._page is not None
        drawn = [(f, images[f.path]["png"]) for f in self._figures if f.path in images]
        return self._page.html(drawn, self._notes, self._methods)

    def leaderboard(self) -> pd.DataFrame:
        """Return detectors by the headline metrics in the headline scenario, best first."""
        return leaderboard(self._view.analysis, self._view.headline).set_index("detector")

    def verdict(self) -> str:
        return verdict_in_words(self._view)

    def terminal_summary(self, files: str = "") -> str:
        return terminal_summary(self._view, self._notes, files)

    @cached_property
    def _notes(self) -> list[str]:
        return notes(self._view)

    @cached_property
    def _methods(self) -> Methods:
        return Methods(self._view)

    @cached_property
    def _figures(self) -> list[FigureExhibit]:
        return all_figures(self._view) if self._view.options.figures else []
