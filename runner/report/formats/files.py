"""The files of one table."""

from collections.abc import Iterator

from runner.report.formats.latex import bare_tabular, latex
from runner.report.formats.text import markdown
from runner.report.table import Table
from runner.results.records import csv_bytes


def table_files(table: Table) -> Iterator[tuple[str, bytes]]:
    yield f"tables/{table.path}.csv", csv_bytes(table.records)
    yield f"tables/{table.path}.md", markdown(table).encode()
    yield f"tables/{table.path}.tex", latex(table).encode()
    is_main = "/" not in table.path or table.path.startswith("tuning/")
    if is_main:
        yield f"tables/{table.path}_tabular.tex", bare_tabular(table).encode()
