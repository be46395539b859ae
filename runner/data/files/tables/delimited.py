"""CSV and its relatives: finding the separator, and splitting lines at it."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from runner.config.reading import ReadOptions
from runner.data.files.tables.cells import looks_numeric
from runner.data.files.tables.grid import HEAD_ROWS, NumberedRow, table_from_rows
from runner.data.files.tables.header import usual_length
from runner.data.files.tables.table import Table
from runner.errors import UserError

_SEPARATORS = "\t;|,"  # on a tie the earlier wins, as the later are common within values
_SAMPLE_ROWS = 20
_END = "\0\0"


def read_delimited(lines: Iterator[str], options: ReadOptions) -> Table:
    head = list(islice(lines, HEAD_ROWS))
    if head and (declared := re.match(r'"?sep=([^"\n])', head[0], re.IGNORECASE)):  # Excel's
        separator, head[0] = declared[1], "\n"
    else:
        separator = _likeliest_separator(head)
    for at, line in enumerate(head):  # NumPy writes the header as a comment
        if not line.startswith("# "):
            break
        head[at] = line[2:]
    table = table_from_rows(_split(chain(head, lines), separator), "line", options)
    return replace(table, separator=separator)


def _split(lines: Iterable[str], separator: str) -> Iterator[NumberedRow]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    # A last line of padding, which ends up within a value only where a quote was left open.
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for row in reader:
            if reader.line_num > number and row[-1].endswith(_END):
                raise csv.Error
            yield number, row
            number = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"line {number} has a quote that is never closed. The file may be cut off."
        ) from None


def _likeliest_separator(head: list[str]) -> str:
    best = max(_SEPARATORS, key=lambda separator: _fit(head, separator))
    # Spaces come last, as they also split a date from its time and a number from its unit.
    if (
        best == ","
        and not any(" , " in line for line in head)
        and _fit(head, " ") > _fit(head, ",")
    ):
        return " "
    return best


def _fit(head: list[str], separator: str) -> tuple[int, int]:
    """How well a separator splits: into how many numbers, and how many rows of one length."""
    rows: list[list[str]] = []
    with suppress(UserError):  # the head may end within quotes
        rows.extend(row for _, row in _split(head, separator) if any(row) and row != [_END])
    length = usual_length(rows)
    if length < 2:
        return 0, int(separator == ",")
    alike = [row for row in rows if len(row) == length]
    numbers = sum(looks_numeric(cell) for row in alike[-_SAMPLE_ROWS:] for cell in row)
    return numbers, len(alike)
