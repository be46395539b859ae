"""Filling the templates, for the page of a run, of runs side by side, and of a review list."""

import zlib
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from importlib.resources import files
from math import isfinite
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from runner.report.exhibits import FigureExhibit, TableExhibit
from runner.report.formats.latex import Typesetting, latex

MOST_CELLS = 5000  # of one table; a browser stalls on many more
_FILE_KINDS = {"_tabular.tex": "Bare tabular", ".tex": "LaTeX", ".csv": "CSV", ".md": "Markdown"}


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


def excerpt_of(table: TableExhibit, paths: Iterable[str], cells: int = MOST_CELLS) -> TableExhibit:
    """Keep as much of a table as the page shows. The files at `paths` hold all of it."""
    table = replace(table, records=pd.DataFrame(), files=list(paths))
    if len(table.rows) <= (most := max(cells // len(table.header), 1)):
        return table
    cut = f"Only the first {most:,} of {len(table.rows):,} rows; {table.files[0]} has all."
    statement = f"{cut} {table.statement}"
    return replace(table, rows=table.rows[:most], statement=statement, is_excerpt=True)


def filled(template: str, typesetting: Typesetting, baseline: str | None, **values: Any) -> bytes:
    """Fill a template. `baseline` is the name that the tables show for it."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["latex"] = partial(latex, typesetting=typesetting)
    environment.filters |= {"sort_key": _sort_key, "file_kind": _file_kind, "packed": _packed}
    environment.globals |= {"baseline": baseline, "source": _source}
    return environment.get_template(template).render(**values).encode(errors="xmlcharrefreplace")


def _source(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")


def _sort_key(order: float) -> str:
    return f"{order:.10g}" if isfinite(order) else "NaN"


def _file_kind(path: str) -> str:
    return next((kind for end, kind in _FILE_KINDS.items() if path.endswith(end)), path)


def _packed(text: str) -> str:
    """Compress text, for the script to unpack when it is needed."""
    return b64encode(zlib.compress(text.encode(errors="xmlcharrefreplace"))).decode()
