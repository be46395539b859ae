"""Text files: their encoding and, for CSV and its relatives, their separator and comments."""

import csv
import re
from collections import Counter
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from runner.config.reading import ReadOptions
from runner.data.files import limits
from runner.data.files.finding import open_unpacked
from runner.data.files.messages import parsing
from runner.data.files.tables.arff import is_arff, read_arff
from runner.data.files.tables.cells import PADDING, is_word, looks_numeric
from runner.data.files.tables.header import Row
from runner.data.files.tables.layout import HEAD_ROWS, table_in_grid
from runner.data.files.tables.table import Table
from runner.errors import UserError

# A table has too few words to tell code pages apart: given more choice, the detector takes sound
# UTF-8 for Japanese. Nor is a table prose, so no amount of "mess" rules an encoding out.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_ANY_MESS = 100.0
_SEPARATORS = "\t;|,"  # on a tie the earlier wins, as the later are common within values
_HEAD_CHARACTERS = 1 << 24
_COMMENT = re.compile(r"\s*(?:#+(?:\s|$)|##)")


def read_text(path: Path, options: ReadOptions) -> Table:
    text, encoding = _decoded(path, options)
    table = read_arff(text) if is_arff(text) else _read_delimited(text, options)
    if options.encoding or encoding.startswith(("ascii", "utf")):
        return table
    return replace(table, notes=(f"read as {encoding} (encoding= changes that)", *table.notes))


def _decoded(path: Path, options: ReadOptions) -> tuple[str, str]:
    with parsing("a text file"), open_unpacked(path) as stream:
        limits.check_text(path)
        data = stream.read()
    encoding = options.encoding
    if not encoding:
        matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=_ANY_MESS)
        encoding = next((match.encoding for match in matches), "utf-8")
        if encoding == "cp1252" and any(match.encoding == "utf_8" for match in matches):
            encoding = "utf_8"  # which is no chance, though the detector dislikes signs such as −
    try:
        return TextIOWrapper(BytesIO(data), encoding).read().lstrip("\ufeff"), encoding
    except UnicodeError:
        raise UserError(f"it is not {encoding} text. Give its encoding with encoding=.") from None
    except LookupError:
        raise UserError(
            f"encoding={encoding} is unknown. Common ones are utf-8, utf-16 and cp1252."
        ) from None


def _read_delimited(text: str, options: ReadOptions) -> Table:
    if declared := re.match(r'(?i)"?sep=([\t !#-~]).*', text):  # as Excel writes it
        text = text[declared.end() :]
    head = text[:_HEAD_CHARACTERS].split("\n", 5 * HEAD_ROWS)[: 5 * HEAD_ROWS]
    head = [line + "\n" for line in head if not _COMMENT.match(line)][:HEAD_ROWS]
    separator = declared[1] if declared else _likeliest_separator(head)
    width = len(_usual_rows(head, separator)[0])
    cells, ragged = _parsed(_without_loose_spaces(text, separator), separator, width)
    if "#" in text:
        cells, ragged = _without_comments(cells, ragged, separator)
    return replace(table_in_grid(cells, ragged, "line", options), separator=separator)


def _split(lines: list[str], separator: str) -> list[Row]:
    csv.field_size_limit(2**31 - 1)
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip(PADDING) for cell in row] for row in rows]


def _usual_rows(head: list[str], separator: str) -> list[Row]:
    """The rows of the length that accounts for the most cells."""
    rows = [row for row in _split(head, separator) if any(row)] or [[""]]
    counts = Counter(map(len, rows))
    usual = max(counts, key=lambda length: (length * counts[length], length))
    return [row for row in rows if len(row) == usual]


def _likeliest_separator(head: list[str]) -> str:
    """The one that splits off the most numbers, and then the most rows of one length."""
    numbers, rows = Counter[str](), Counter[str]()
    for separator in _SEPARATORS + " ":
        usual = _usual_rows(head, separator)
        if len(usual[0]) > 1:
            sample = [cell for row in usual[-20:] for cell in row[:50]]
            numbers[separator] = sum(map(looks_numeric, sample))
            rows[separator] = len(usual)
    candidates = [separator for separator in _SEPARATORS if rows[separator]] or [","]
    best = max(candidates, key=lambda separator: (numbers[separator], rows[separator]))
    # Spaces also part a date from its time and a number from its unit, so they must win outright.
    if rows[" "] < rows[best] or any(f" {best} " in line for line in head):
        return best
    if rows[" "] == rows[best] and best != ",":  # only a comma may be part of a number
        return best
    return " " if (numbers[" "], rows[" "]) > (numbers[best], rows[best]) else best


def _without_loose_spaces(text: str, separator: str) -> str:
    """Arrow takes each space for a separator, and a quote after a space for a letter."""
    field_start = f"(?<![^\n{re.escape(separator)}])"
    quoted = '("[^"]*+(?:""[^"]*+)*+")'
    if separator == " ":
        loose = "(?<![^\n ]) ++| ++$"  # after a space, or at either end of a line
        return re.sub(f"(?m){field_start}{quoted}|{loose}", r"\1", text.replace("\t", " "))
    if '"' in text and (f"{separator} " in text or "\n " in text):
        return re.sub(f"{field_start} *+{quoted}", r"\1", text)
    return text


def _parsed(text: str, separator: str, width: int) -> tuple[pd.DataFrame, dict[int, Row]]:
    """The rows that have `width` cells, and the others, each by the number of its line."""
    # A quote that is left open swallows all that follows, which this last blank line shows.
    has_quotes = '"' in text
    data = (text + "\n\n" if has_quotes else text or "\n").encode()
    try:  # Small blocks are faster, but a row must fit into one.
        cells, others = _records(data, separator, width, max(1 << 20, width << 11))
    except pa.ArrowInvalid:
        with parsing("a table"):
            cells, others = _records(data, separator, width, len(data))
    is_usual = np.ones(len(cells) + len(others), dtype=bool)
    is_usual[[record - 1 for record in others]] = False
    heights = np.ones(len(is_usual), dtype=np.int64)
    if has_quotes:  # a value in quotes may span lines
        heights[is_usual] += sum(cells[at].str.count("\n").to_numpy() for at in cells)
        heights[~is_usual] += np.array([row.count("\n") for row in others.values()], dtype=int)
    lines = heights.cumsum() - heights + 1
    if heights[-1] > 1:
        raise UserError(f"line {lines[-1]} has a quote that is never closed. It may be cut off.")
    ragged = {int(lines[at - 1]): _split([row], separator)[0] for at, row in others.items()}
    return cells.set_axis(lines[is_usual]), ragged


def _records(
    data: bytes, separator: str, width: int, block_size: int
) -> tuple[pd.DataFrame, dict[int, str]]:
    """The records of `width` cells, and the text of the others by their place among all."""
    others = {}

    def set_apart(record: Any) -> str:
        others[record.number] = record.text
        return "skip"

    names = [str(at) for at in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(
            use_threads=False, block_size=min(block_size, 1 << 30), column_names=names
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_apart,
        ),
        arrow_csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())
        ),
    )
    return table.to_pandas(use_threads=False).rename(columns=int), others


def _without_comments(
    cells: pd.DataFrame, ragged: dict[int, Row], separator: str
) -> tuple[pd.DataFrame, dict[int, Row]]:
    """A line that starts with # is a comment, unless it could be a row or NumPy's header."""
    first = cells[0]
    if separator == " ":  # here "# 1" cannot be one value
        cells = cells[~first.str.fullmatch("#+")]
    # Where values start with # too, as colours do, "#f00,4" is a row that was cut off.
    values_have_hashes = first.str.match(r"#[^#\s]").sum() > 1
    comment = _COMMENT if values_have_hashes else re.compile("#")
    first_row = first[~first.str.match("#|$")].index.min()
    kept = {}
    for number, row in ragged.items():
        if not row or not comment.match(row[0]) or "\n" in "".join(row):
            kept[number] = row
        elif number < first_row and row[0] == "#":
            names = row[1:]
            if len(names) == cells.shape[1] and all(map(is_word, names)):
                kept[number] = [f"# {names[0]}", *names[1:]]
    return cells, kept
