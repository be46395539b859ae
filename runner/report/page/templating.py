"""Tables and figures as the templates take them, for the page of a run and that of several."""

from base64 import b64encode
from dataclasses import replace
from functools import partial
from importlib.resources import files
from math import isfinite
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from runner.report.exhibits import FigureExhibit, TableExhibit
from runner.report.formats.latex import Typesetting, latex
from runner.report.review_list import prediction_in_words, review_table
from runner.results.prediction import PREDICTIONS, Prediction

MOST_CELLS = 5000  # of one table; a browser stalls on many more
_FILE_KINDS = {"_tabular.tex": "Bare tabular", ".tex": "LaTeX", ".csv": "CSV", ".md": "Markdown"}


class Excerpt(NamedTuple):
    """As much of a table as the page shows, and the files that hold all of it."""

    table: TableExhibit
    files: list[str]
    is_cut: bool


class Picture(NamedTuple):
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


def excerpt_of(table: TableExhibit, files: list[str], cells: int = MOST_CELLS) -> Excerpt:
    table, most = replace(table, records=pd.DataFrame()), max(cells // len(table.header), 1)
    if len(table.rows) <= most:
        return Excerpt(table, files, is_cut=False)
    cut = f"Only the first {most:,} of {len(table.rows):,} rows; {files[0]} has all."
    table = replace(table, rows=table.rows[:most], statement=f"{cut} {table.statement}")
    return Excerpt(table, files, is_cut=True)


def review_section(prediction: Prediction, *, has_benchmark: bool) -> dict[str, Any]:
    words = prediction_in_words(prediction, has_benchmark=has_benchmark)
    return {"words": words, "list": Excerpt(review_table(prediction), [PREDICTIONS], is_cut=True)}


def templates(typesetting: Typesetting, baseline: str | None) -> jinja2.Environment:
    """Set up the templates. `baseline` is the name that the tables show for it."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["latex"] = partial(latex, typesetting=typesetting)
    environment.filters |= {"sort_key": _sort_key, "file_kind": _file_kind}
    environment.globals |= {"baseline": baseline, "source": _source}
    return environment


def filled(environment: jinja2.Environment, template: str, **values: Any) -> bytes:
    return environment.get_template(template).render(**values).encode(errors="xmlcharrefreplace")


def _source(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")


def _sort_key(order: float) -> str:
    return f"{order:.10g}" if isfinite(order) else "NaN"


def _file_kind(path: str) -> str:
    return next((kind for end, kind in _FILE_KINDS.items() if path.endswith(end)), path)
