"""Read text files: detect their encoding and, for CSV and the like, separator and comments."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from runner.config.cards import ReadOptions, UnlabelledOptions
from runner.data.files.array_files import LibsvmText, is_libsvm
from runner.data.files.guards import parsing, read_unpacked
from runner.data.files.names import folded, is_label_name, option, shortened
from runner.data.files.tabular.arff import is_arff, read_arff
from runner.data.files.tabular.cells import NUMBER, PADDING, RawTable, is_word, looks_numeric
from runner.data.files.tabular.frames import read_json_lines
from runner.data.files.tabular.layout import HEAD_ROWS, Row, table_in_grid
from runner.errors import UserError

# A table has too few words to tell code pages apart: given more choice, the detector takes sound
# UTF-8 for Japanese. Nor is a table prose, so no amount of "mess" rules an encoding out.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_ANY_MESS = 100.0
_SEPARATORS = "\t;|, "  # on a tie the earlier wins, as the later are common within values
_LINE_BREAK = rb"\r\n?|\n"
_LINE = re.compile(rb"[^\r\n]*(?:%b|$)" % _LINE_BREAK)
_COMMENT = re.compile(r"\s*(?:#+(?:\s|$)|##)")
_REST_OF_QUOTED = b'[^"]*+(?:""[^"]*+)*+"'
# Arrow's default pool asks for huge pages, which a virtual machine can be slow to get, and glibc's
# keeps the cells' memory for the rest of the run.
_MEMORY_POOL = pa.jemalloc_memory_pool() if "jemalloc" in pa.supported_memory_backends() else None


def read_text(path: Path, options: ReadOptions) -> RawTable | LibsvmText:
    text, encoding = _as_utf8(path, options)
    if re.match(rb"#separator .*\s+#set_separator", text):
        raise UserError(
            "it is a Zeek log, for which there is no reader. Make a table of it with "
            "`zeek-cut -m < conn.log > conn.tsv`, or have Zeek write JSON."
        )
    if re.match(rb'\s*\{\s*"', text):  # as a log often is, whatever its file is called
        return read_json_lines(path, options)
    if not is_arff(text) and not options.header and is_libsvm(text):
        return LibsvmText(text)
    table = read_arff(text.decode(), options) if is_arff(text) else _read_delimited(text, options)
    if options.encoding or encoding.startswith(("ascii", "utf")):
        return table
    return replace(table, notes=(f"read as {encoding} (encoding= changes that)", *table.notes))


def _as_utf8(path: Path, options: ReadOptions) -> tuple[bytes, str]:
    """Return the file's text in UTF-8, which Arrow parses, and the encoding that it had."""
    with parsing("a text file"):
        data = read_unpacked(path)
    encoding = options.encoding
    if not encoding:
        # Without a NUL it is no UTF-16. Valid UTF-8 is no accident, however the detector ranks it.
        possible = _ENCODINGS if b"\0" in data else ["utf_8"]
        if match := from_bytes(data, cp_isolation=possible, threshold=_ANY_MESS).best():
            is_plain_utf8 = match.encoding == "utf_8" and not match.bom
            return data if is_plain_utf8 else str(match).lstrip("\ufeff").encode(), match.encoding
        encoding = "cp1252"
    try:
        return data.decode(encoding).lstrip("\ufeff").encode(), encoding
    except UnicodeError:
        raise UserError(f"it is not {encoding} text. Give its encoding with encoding=.") from None
    except LookupError:
        raise UserError(f"encoding={encoding} is unknown. Try utf-8, utf-16 or cp1252.") from None


def _read_delimited(text: bytes, options: ReadOptions) -> RawTable:
    declared = re.match(rb'(?i)"?sep=([\t !#-~])[^\r\n]*', text)  # as Excel writes it
    text = text[declared.end() :] if declared else text
    if line := options.header_line:  # whatever stands above it has no say in the separator
        above = [match.end() for match in islice(_LINE.finditer(text), line - 1)]
        text = b"\n" * len(above) + text[max(above, default=0) :]
    separators = declared[1].decode() if declared else _SEPARATORS
    separator, width = _separator_and_width(text, separators, options)
    if width == 1:  # Python's csv.writer can end lines so on Windows, which would read as gaps
        text = text.replace(b"\r\r\n", b"\n")
    tidy = _without_comments(_without_extra_spaces(text, separator), separator, width)
    cells, ragged = _parsed(tidy, separator, width)
    table = table_in_grid(
        cells, ragged, "line", options, _lines_without_cells(text, separator, width)
    )
    return replace(table, separator=separator)


def _lines_without_cells(text: bytes, separator: str, width: int) -> Iterator[int]:
    """Number the comments and the blank lines. In a single column, a blank line is a gap."""
    padding = b" " if separator == "\t" else b" \t"
    for number, line in enumerate(text.splitlines(), 1):
        if (first := line.lstrip(padding)[:1]) == b"#" or (not first and width > 1):
            yield number


def _rows(text: bytes, separator: str) -> Iterator[Row]:
    """Parse rows of any length, one by one. This is for samples: Arrow reads the whole file."""
    csv.field_size_limit(2**31 - 1)
    lines = (line[0].decode() for line in _LINE.finditer(text))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        yield [cell.strip(PADDING) for cell in row]


def _separator_and_width(text: bytes, separators: str, options: ReadOptions) -> tuple[str, int]:
    """Choose a separator that splits most rows alike, preferring a label's name, then numbers."""
    usual, share = {}, {}
    for separator in separators:
        filled = (row for row in _rows(text, separator) if any(row) and not _COMMENT.match(row[0]))
        rows = list(islice(filled, HEAD_ROWS))
        for width, _ in Counter(len(row) for row in rows if row[1:] for _ in row).most_common(1):
            usual[separator] = [row for row in rows if len(row) == width]
            share[separator] = len(usual[separator]) / len(rows)
    if not usual:
        return ("," if "," in separators else separators), 1

    def evidence(separator: str) -> tuple[bool, int, float]:
        rows, label = usual[separator], folded(options.label or "label")
        names_label = any(is_label_name(cell) or folded(cell) == label for cell in rows[0])
        if separator == " ":  # which also parts a date from its time, and the numbers in prose
            return names_label, 0, 0
        numbers = sum(looks_numeric(cell) for row in rows[-20:] for cell in row[:50])
        return names_label, numbers, share[separator]

    likely = [separator for separator in usual if share[separator] > 0.7 * max(share.values())]
    # In "1,5 2,5 0" the commas are decimal marks, unless one splits off the label's name.
    if " " in likely and "," in likely and not evidence(",")[0]:
        cells = [cell for cell in usual[" "][len(usual[" "]) // 2] if "," in cell]
        if cells and all(re.fullmatch(NUMBER[","], cell) for cell in cells):
            likely.remove(",")
    best = max(likely, key=evidence)
    if best == "," and separators != "," and _is_one_column_of_decimals(usual[best], options):
        return ";", 1
    return best, len(usual[best][0])


def _is_one_column_of_decimals(rows: list[Row], options: ReadOptions) -> bool:
    """Tell whether lines such as 12,5 are one number each. Without a label, the user must say."""
    lines = [",".join(row) for row in rows]
    may_be_one = isinstance(options, UnlabelledOptions) and not options.has_several_columns
    if not (may_be_one and all(re.fullmatch(NUMBER[","], line) for line in lines)):
        return False
    if options.decimal is None:
        raise UserError(
            f"lines such as '{shortened(lines[0])}' are one number with {option('decimal', ',')} "
            "and two with decimal=. instead. Give one."
        )
    return options.decimal == ","


def _leading(character: bytes, separator: str = "") -> bytes:
    """Make a pattern for a character that starts a line or, given a separator, a cell."""
    # With the character before the look-behind, `re` skips other text several times as fast.
    return rb"%b(?<![^\r\n%b]%b)" % (character, re.escape(separator.encode()), character)


def _quoted(separator: str) -> bytes:
    return _leading(b'"', separator) + _REST_OF_QUOTED


def _without_extra_spaces(text: bytes, separator: str) -> bytes:
    """Remove spaces that Arrow would take for separators, or that would hide an opening quote."""
    extra = _leading(b" ", separator) + b" *+"
    if separator == " ":
        text, extra = text.replace(b"\t", b" "), extra + rb"|  *+(?![^\r\n])"  # or that end a line
    elif b'"' in text and re.search(b'"(?<= ")', text):  # the first search is much quicker
        extra += b'"' + _REST_OF_QUOTED
    else:
        return text
    return re.sub(_quoted(separator) + b"|" + extra, lambda match: match[0].lstrip(b" "), text)


def _without_comments(text: bytes, separator: str, width: int) -> bytes:
    """Blank each line that starts with #, unless it could be a row or NumPy's header."""
    if b"#" not in text:
        return text
    data = (line for line in _LINE.finditer(text) if line[0].decode().strip()[:1] not in "#")
    data_start = next((line.start() for line in data), 0)

    def replacement(match: re.Match[bytes]) -> bytes:
        line = match[0]
        if line.startswith(b'"') or b"\n" in line:
            return line
        first, *rest = next(_rows(line, separator))
        if separator == " " and not first.strip("#"):  # here "# 1" cannot be one value
            are_names = first == "#" and len(rest) == width and all(map(is_word, rest))
            is_header = are_names and match.start() < data_start
            return " ".join([f'"# {rest[0]}"', *rest[1:]]).encode() if is_header else b""
        may_be_cut_off = separator != " " and rest and not _COMMENT.match(line.decode())  # "#f00,4"
        return line if 1 + len(rest) == width or may_be_cut_off else b""

    quoted = _quoted(separator)  # within which a # starts no comment
    starts = (_leading(b"#"), _leading(b" ") + b" *+#")
    comments = (rb"%b(?:%b|[^\r\n])*+" % (start, quoted) for start in starts)
    return re.sub(b"|".join([quoted, *comments]), replacement, text)


def _has_quoted_values(text: bytes, separator: str) -> bool:
    """Tell whether quotes delimit values. Refuse an unclosed one, which would swallow rows."""
    if b'"' not in text:
        return False
    closed = _quoted(separator) + rb"(?= *(?![^\r\n%b]))" % re.escape(separator.encode())
    within_cell = b'(?!%b)"' % _leading(b'"', separator)
    sound = re.match(b'(?:[^"]++|%b|%b)*+' % (closed, within_cell), text)
    if not sound or sound.end() == len(text):
        return True
    if separator == "\t":  # such files often hold prose as it was typed
        return False
    line = len(re.findall(_LINE_BREAK, text[: sound.end()])) + 1
    raise UserError(
        f"line {line} has a quote that is never closed, or not at the end of its value. "
        'The file may be cut off. Within quotes, write a quote as "".'
    )


def _parsed(text: bytes, separator: str, width: int) -> tuple[pd.DataFrame, dict[int, Row]]:
    """Return the rows that have `width` cells, and the others, each by the number of its line."""
    others: dict[int, bytes] = {}

    def set_apart(record: Any) -> str:
        others[record.number - 1] = record.text.encode()
        return "skip"

    has_quotes = _has_quoted_values(text := text or b"\n", separator)
    names = [str(at) for at in range(width)]

    def read(misfit: Callable[[Any], str] | None, **blocks: Any) -> pa.Table:
        return arrow_csv.read_csv(
            pa.py_buffer(text),
            arrow_csv.ReadOptions(column_names=names, **blocks),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if has_quotes else False,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=misfit,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())
            ),
            memory_pool=_MEMORY_POOL,
        )

    with parsing("a table"):
        try:
            table = read(None, block_size=max(1 << 20, width << 11))
        except pa.ArrowInvalid:  # threads cannot number a misfit, and a row must fit into a block
            table = read(set_apart, use_threads=False, block_size=min(len(text), 1 << 30))
    cells = table.to_pandas(use_threads=False).rename(columns=int)
    spanning = list(filter(_has_line_breaks, table.columns)) if has_quotes else []
    if not (others or spanning):
        return cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), {}
    heights = np.ones(len(cells) + len(others), dtype=np.int64)
    usual = np.delete(np.arange(len(heights)), list(others))
    for column in spanning:
        heights[usual] += pc.count_substring_regex(column, _LINE_BREAK).to_numpy()
    heights[list(others)] = [len(re.split(_LINE_BREAK, row)) for row in others.values()]
    lines = heights.cumsum() - heights + 1
    ragged = {int(lines[at]): next(_rows(row, separator)) for at, row in others.items()}
    return cells.set_axis(lines[usual]), ragged


def _has_line_breaks(column: pa.ChunkedArray) -> bool:
    """Search all of a column's bytes at once, which is far quicker than cell by cell."""
    blocks = (bytes(chunk.buffers()[-1]) for chunk in column.chunks)
    return any(b"\n" in block or b"\r" in block for block in blocks)
