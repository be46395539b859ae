"""Filling the templates, for the page of a run, of runs side by side, and of a review list."""

import zlib
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from runner.report.exhibits import FigureExhibit, TableExhibit
from runner.report.formats.html_table import html_table

MOST_CELLS = 10_000  # of one table; a browser stalls on many more
_FILE_KINDS = {"_tabular.tex": "Bare tabular", ".tex": "LaTeX", ".csv": "CSV", ".md": "Markdown"}


class Picture(NamedTuple):
    figure: FigureExhibit
    png: bytes

    @property
    def source(self) -> str:
        return f"data:image/png;base64,{b64encode(self.png).decode()}"

    @property
    def size(self) -> list[int]:
        """Return two thirds of the width and the height in the PNG's header."""
        return [int.from_bytes(self.png[at : at + 4]) * 2 // 3 for at in (16, 20)]


def excerpt_of(
    table: TableExhibit, written: Mapping[str, bytes], cells: int = MOST_CELLS
) -> TableExhibit:
    """Keep as much of a table as the page shows. The `written` files hold all of it."""
    table = replace(table, records=pd.DataFrame(), files=list(written))
    if len(table.rows) <= (most := max(cells // len(table.header), 1)):
        return replace(table, latex=written.get(f"tables/{table.path}.tex", b"").decode())
    rest = f"; {table.files[0]} has all" if written else ""
    statement = f"Only the first {most:,} of {len(table.rows):,} rows{rest}. {table.statement}"
    return replace(table, rows=table.rows[:most], statement=statement)


def filled(template: str, method: str | None, **values: Any) -> bytes:
    """Fill a template. `method` is the name that the tables show for the user's own."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"file_kind": _file_kind, "packed": _packed}
    environment.globals |= {"html_table": partial(html_table, method=method), "source": _source}
    return environment.get_template(template).render(**values).encode(errors="xmlcharrefreplace")


def _source(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")


def _file_kind(path: str) -> str:
    return next((kind for end, kind in _FILE_KINDS.items() if path.endswith(end)), path)


def _packed(content: str | bytes) -> str:
    """Compress text or bytes, for the script to unpack."""
    data = content.encode(errors="xmlcharrefreplace") if isinstance(content, str) else content
    return b64encode(zlib.compress(data, 4)).decode()
