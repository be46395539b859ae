"""ARFF and KEEL files, which declare each attribute above the data."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import arff
import pandas as pd

from runner.config.reading import ReadOptions
from runner.data.files import limits
from runner.data.files.messages import parsing
from runner.data.files.tables.frames import table_from_frame
from runner.data.files.tables.table import Table

_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)


def is_attribute_file(head: Sequence[str]) -> bool:
    statements = (line.strip().lower() for line in head)
    first = next((line for line in statements if line and not line.startswith("%")), "")
    return first.startswith(("@relation", "@attribute"))


def read_attribute_file(lines: Iterator[str], options: ReadOptions) -> Table:
    statements = [line.strip() for line in lines]
    keywords = [line.split()[0].lower() if line.startswith("@") else "" for line in statements]
    outputs = [
        line.split()[-1]
        for line, keyword in zip(statements, keywords, strict=True)
        if keyword.startswith("@output")
    ]
    start = next((at for at, word in enumerate(keywords, 1) if word.startswith("@data")), 0)
    rows = enumerate(statements[start:], start + 1)
    numbers = [number for number, line in rows if line and not line.startswith("%")]
    limits.check_values(len(numbers) * keywords.count("@attribute"))  # sparse rows are short
    with parsing("an ARFF or KEEL file"):
        parsed = arff.load(map(_as_plain_arff, statements, keywords))
        frame = pd.DataFrame(parsed["data"], columns=[name for name, _ in parsed["attributes"]])
        if len(frame) != len(numbers):
            raise ValueError("declarations stand among the data")
    table = table_from_frame(frame, options)
    kinds = zip(table.cells, parsed["attributes"], strict=True)
    return replace(
        table,
        cells=table.cells.set_axis(numbers),
        row_noun="line",
        label=outputs[0] if outputs else None,
        categorical=frozenset(name for name, (_, kind) in kinds if isinstance(kind, list)),
    )


def _as_plain_arff(line: str, keyword: str) -> str:
    """Without what the parser refuses (KEEL's additions, dates) or would round (integers)."""
    if keyword.startswith(("@input", "@output")):
        return ""
    if keyword == "@relation":
        return "@relation data"
    if attribute := _ATTRIBUTE.fullmatch(line):
        name, kind = attribute.groups()
        kind = re.sub(r"(?i)^(real|integer|numeric)\b.*", "real", kind)
        return f"@attribute {name} {re.sub(r'(?i)^date.*', 'string', kind)}"
    return line.replace("<null>", "?")
