"""Text files: their size and their encoding."""

from collections import Counter
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from pathlib import Path

from charset_normalizer import from_bytes

from runner.config.reading import ReadOptions
from runner.data.files import limits
from runner.data.files.formats import open_unpacked
from runner.data.files.messages import parsing
from runner.data.files.tables.attributes import is_attribute_file, read_attribute_file
from runner.data.files.tables.delimited import read_delimited
from runner.data.files.tables.table import Table
from runner.errors import UserError

_HEAD_LINES = 1000
# A table has too few words to tell code pages apart: given more choice, the detector takes sound
# UTF-8 for Japanese. Nor is a table prose, so no amount of "mess" rules an encoding out.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_ANY_MESS = 100.0


def read_text(path: Path, options: ReadOptions) -> Table:
    with parsing("a text file"):
        _check_size(path)
        with open_unpacked(path) as stream:
            data = stream.read()
    encoding = _encoding(data, options)
    lines = TextIOWrapper(BytesIO(data), encoding)
    try:
        head = [line.lstrip("\ufeff") for line in islice(lines, _HEAD_LINES)]
        read = read_attribute_file if is_attribute_file(head) else read_delimited
        table = read(chain(head, lines), options)
    except UnicodeError:
        raise UserError(f"it is not {encoding} text. Give its encoding with encoding=.") from None
    if options.encoding or encoding.startswith(("ascii", "utf")):
        return table
    return replace(table, notes=(f"read as {encoding} (encoding= changes that)", *table.notes))


def _check_size(path: Path) -> None:
    """In one pass that keeps nothing. Each value but a row's last has a separator after it."""
    limits.check_bytes(path.stat().st_size)
    size = 0
    separators: Counter[int] = Counter()
    with open_unpacked(path) as stream:
        while block := stream.read(1 << 22):
            size += len(block)
            separators.update({byte: block.count(byte) for byte in b",;\t\n"})
            limits.check_bytes(size)
            limits.check_values(max(separators.values()))


def _encoding(data: bytes, options: ReadOptions) -> str:
    if options.encoding:
        try:
            TextIOWrapper(BytesIO(), options.encoding)
        except LookupError:
            raise UserError(
                f"encoding={options.encoding} is unknown. Common ones are utf-8, utf-16 and cp1252."
            ) from None
        return options.encoding
    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=_ANY_MESS).best()
    if match is None:
        raise UserError("it is not Unicode or cp1252 text. Give its encoding with encoding=.")
    return match.encoding
