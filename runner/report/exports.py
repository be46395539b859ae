"""The files of a table, of every point of the curves, and of the tracebacks."""

from collections.abc import Iterator

import pandas as pd

from runner.analysis.curves import every_point, scored_fits
from runner.report.exhibits import Section, TableExhibit
from runner.report.formats.latex import Typesetting, bare_tabular, latex
from runner.report.formats.markdown import markdown
from runner.report.view import ReportView
from runner.results.records import csv_bytes
from runner.wording import one_line


def table_files(table: TableExhibit, typesetting: Typesetting) -> Iterator[tuple[str, bytes]]:
    yield f"tables/{table.path}.csv", csv_bytes(table.records)
    yield f"tables/{table.path}.md", markdown(table).encode()
    yield f"tables/{table.path}.tex", latex(table, typesetting).encode()
    if "/" not in table.path or table.section is Section.TUNING:
        yield f"tables/{table.path}_tabular.tex", bare_tabular(table, typesetting).encode()


def curve_files(view: ReportView) -> Iterator[tuple[str, bytes]]:
    """Yield a file for each dataset and detector, loading one fit's scores at a time."""
    scored = scored_fits(view.analysis, list(view.results.datasets))
    for (dataset, detector), fits in scored.groupby(["dataset", "detector"]):
        parts: list[bytes] = []
        for fit in fits[["fit", "params", "seed", "fold"]].to_dict("records"):
            points = every_point(view.results.scores.ranking(fit.pop("fit")))
            lines = csv_bytes(pd.DataFrame(fit | points))
            parts.append(lines.partition(b"\n")[2] if parts else lines)  # the header only once
        path = f"curves/{view.dataset_files[dataset]}/{view.detector_files[detector]}.csv"
        yield path, b"".join(parts)


def tracebacks(view: ReportView) -> str:
    """List the traceback of each distinct failure, under the fit that first had it."""
    frame = view.results.frame
    parts = []
    for row in frame[frame["traceback"] != ""].to_dict("records"):
        fit = " ".join(f"{column}={row[column]}" for column in view.results.fit_columns)
        lines = [f"== {fit}", *row["traceback"].splitlines()]
        parts.append("".join(f"{one_line(line)}\n" for line in lines))
    return "\n".join(parts)
