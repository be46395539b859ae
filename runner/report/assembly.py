"""Everything that a report folder holds, except its manifest."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import pandas as pd

from runner.analysis.curves import every_point, scored_fits
from runner.analysis.leaderboards import leaderboard
from runner.report import contents
from runner.report.caveats import notes
from runner.report.exhibits import FigureExhibit, Section, TableExhibit
from runner.report.figures.rendering import render
from runner.report.figures.tradeoffs import CurveFigures
from runner.report.formats.latex import Typesetting, bare_tabular, latex
from runner.report.formats.markdown import markdown
from runner.report.methods import Methods
from runner.report.page.html import Page
from runner.report.page.templating import Picture, excerpt_of
from runner.report.side_by_side import SideBySide
from runner.report.summaries import figure_captions, readme, side_by_side_readme, terminal_summary
from runner.report.view import ReportView
from runner.results.model import Results
from runner.results.records import csv_bytes
from runner.results.saving import Content, result_files
from runner.review.prediction import PREDICTIONS, Prediction
from runner.wording import one_line

Files = Iterator[tuple[str, Content]]  # each file's path and content


class Report:
    def __init__(self, results: Results) -> None:
        self.results = results  # whole, even where the report shows only some detectors
        self.view = ReportView(results)

    def all_tables(self) -> Iterator[TableExhibit]:
        """Build the tables one at a time, as those of a large run would not fit in memory."""
        return (table for tables in contents.TABLES for table in tables(self.view))

    def all_figures(self) -> Iterator[FigureExhibit]:
        """Build every figure that can be drawn, even if the report is to have none."""
        yield from self._overall_figures()
        yield from CurveFigures(self.view).of(list(self.view.names.datasets))

    def _overall_figures(self) -> Iterator[FigureExhibit]:
        return (figure for figures in contents.FIGURES for figure in figures(self.view))

    @cached_property
    def figures(self) -> list[FigureExhibit]:
        """The figures that `report.figures` asks for."""
        if not (wanted := self.view.options.figures):
            return []
        curves = CurveFigures(self.view)
        if wanted == "main":
            return [*(each for each in self._overall_figures() if each.is_main), *curves.main()]
        return [*self._overall_figures(), *curves.of(self.view.looks.plotted_datasets)]

    def files(self, images: Iterable[tuple[FigureExhibit, Mapping[str, bytes]]]) -> Files:
        """Yield every file. The figures' `images`, by format, are read only after the tables."""
        self._page = page = Page(self.view)
        for path, content in self._other_files(self._methods):
            page.files.append(path)
            yield path, content
        for table in self.all_tables():
            files = _table_files(table, self.view.names.typesetting)
            page.add(table, files)
            yield from files.items()
        for figure, forms in images:
            page.pictures.append(Picture(figure, forms["page"]))
            yield from ((f"{figure.path}.{form}", forms[form]) for form in ("png", "pdf"))
        yield from self.pages(None)

    def pages(self, prediction: Prediction | None) -> Files:
        """Yield the README and the page, once `files` has been read, and any rows to review."""
        page, methods = self._page, self._methods
        if prediction:
            page.files.append(PREDICTIONS)
            yield PREDICTIONS, prediction.csv
        paths, exhibits = ["index.html", *page.files], [*page.tables.values(), *self.figures]
        exhibits = [each for each in exhibits if getattr(each, "has_files", True)]
        text = readme(self.view, self._notes, methods, paths, exhibits, prediction)
        yield "README.md", text.encode()
        yield "index.html", page.html(self._notes, methods, prediction)

    def results_alone(self) -> Files:
        """Yield the files that `results=` needs, and a README with the leaderboard."""
        paths = []
        for path, content in self._saved_files():
            paths.append(path)
            yield path, content
        yield "README.md", readme(self.view, self._notes, self._methods, paths).encode()

    def _saved_files(self) -> Files:
        yield from result_files(self.results)
        yield from ((f"code/{name}", file) for name, file in self.results.supplement.items())

    def _other_files(self, methods: Methods) -> Files:
        yield from self._saved_files()
        yield "methods.tex", methods.latex.encode(errors="replace")
        yield "methods_appendix.tex", methods.appendix_latex.encode(errors="replace")
        yield "references.bib", methods.bibliography.bibtex.encode(errors="replace")
        if text := _tracebacks(self.view):
            yield "tracebacks.txt", text.encode(errors="backslashreplace")
        if self.figures:
            yield "figures/captions.md", figure_captions(self.figures).encode()
        if self.view.options.export_curves:
            yield from _curve_files(self.view)

    def leaderboard(self) -> pd.DataFrame:
        """Return detectors by the headline metrics in the headline scenario, best first."""
        return leaderboard(self.view.analysis, self.view.analysis.headline).set_index("detector")

    def terminal_summary(self, files: str = "") -> str:
        return terminal_summary(self.view, self._notes, files)

    @cached_property
    def _methods(self) -> Methods:
        return Methods(self.view)

    @cached_property
    def _notes(self) -> list[str]:
        return notes(self.view)


def side_by_side_files(report: SideBySide) -> Files:
    """Yield every file. The figures are few, and so are drawn in this process."""
    excerpts, pictures, wanted = [], [], report.settings.report.options.figures
    for table in report.all_tables():
        files = _table_files(table, report.first.names.typesetting)
        excerpts.append(excerpt_of(table, files))
        yield from files.items()
    figures = [
        each for each in report.all_figures() if wanted and (each.is_main or wanted != "main")
    ]
    for figure in figures:
        forms = render(figure.drawing)
        pictures.append(Picture(figure, forms["png"]))
        yield from ((f"{figure.path}.{form}", image) for form, image in forms.items())
    yield "README.md", side_by_side_readme(report, figures).encode()
    yield "index.html", report.page(excerpts, pictures)


def _table_files(table: TableExhibit, typesetting: Typesetting) -> dict[str, bytes]:
    if not table.has_files:
        return {}
    files = {
        f"tables/{table.path}.csv": csv_bytes(table.records),
        f"tables/{table.path}.md": markdown(table).encode(),
        f"tables/{table.path}.tex": latex(table, typesetting).encode(),
    }
    if "/" not in table.path or table.section is Section.TUNING:
        files[f"tables/{table.path}_tabular.tex"] = bare_tabular(table, typesetting).encode()
    return files


def _curve_files(view: ReportView) -> Files:
    """Yield a file for each dataset and detector, loading one fit's scores at a time."""
    scored = scored_fits(view.analysis)
    for (dataset, detector), fits in scored.groupby(["dataset", "detector"]):
        parts: list[bytes] = []
        for fit in fits[["fit", "params", "seed", "fold"]].to_dict("records"):
            points = every_point(view.results.scores.ranking(fit.pop("fit")))
            lines = csv_bytes(pd.DataFrame(fit | points))
            parts.append(lines.partition(b"\n")[2] if parts else lines)  # the header only once
        path = (
            f"curves/{view.names.dataset_files[dataset]}/{view.names.detector_files[detector]}.csv"
        )
        yield path, b"".join(parts)


def _tracebacks(view: ReportView) -> str:
    """List the traceback of each distinct failure, under the fit that first had it."""
    frame = view.results.frame
    parts = []
    for row in frame[frame["traceback"] != ""].to_dict("records"):
        fit = " ".join(f"{column}={row[column]}" for column in view.results.fit_columns)
        lines = [f"== {fit}", *row["traceback"].splitlines()]
        parts.append("".join(f"{one_line(line)}\n" for line in lines))
    return "\n".join(parts)
