"""Read Weka's ARFF format with KEEL's additions. No library reads all of either."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from runner.config.cards import ReadOptions
from runner.data.files.guards import check_values
from runner.data.files.names import shortened, unique_names
from runner.data.files.tabular.cells import DropReason, RawTable
from runner.errors import UserError
from runner.wording import counted

# Commas and white space alike end a value, and % starts a comment.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[{}]|%.*|[^\s,{}%]+""")
_WEIGHT = re.compile(r"\{\s*[\d.]+\s*\}")
_KIND = re.compile(r"numeric|real|integer|string|date|\{")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_DATE = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "'": ""}


class _Attribute(NamedTuple):
    name: str
    kind: str  # its keyword, or "{" where it is nominal
    details: list[str]  # the nominal values, or the format of a date


def is_arff(text: bytes) -> bool:
    return bool(re.match(rb"(?i)(?:[\s\x80-\xff]|%[^\r\n]*)*+@(?:relation|attribute)", text))


def read_arff(text: str, options: ReadOptions) -> RawTable:
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    attributes, listed_as = _declarations(lines)
    body = {number: line for number, line in lines if line.strip()[:1] not in ("", "%")}
    if not body or not attributes:
        raise UserError("it has no rows below @attribute and @data lines.")
    check_values(len(body) * len(attributes))  # sparse rows are short
    rows = [_row(number, line, attributes) for number, line in body.items()]
    names = unique_names(attribute.name for attribute in attributes)
    cells = pd.DataFrame(rows, index=list(body), columns=names, dtype="str")
    named = dict(zip(names, attributes, strict=True))
    reasons = {}
    for name, attribute in named.items():
        if attribute.name in listed_as.get("@output", ()):
            reasons[name] = DropReason.OUTPUT
        elif attribute.name not in listed_as.get("@input", [attribute.name]):
            reasons[name] = DropReason.UNUSED
        elif attribute.kind == "date":
            reasons[name] = DropReason.DATE
    return RawTable(
        pd.DataFrame({name: _column(cells[name], named[name]) for name in names}),
        options,
        "line",
        ends_with_label=True,
        drop_reasons=reasons,
        categorical=frozenset(name for name in names if named[name].kind == "{"),
        literal=frozenset(name for name in names if named[name].kind in ("{", "string")),
        notes=("instance weights are ignored",) if any(map(_WEIGHT.search, body.values())) else (),
    )


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _value(token: str) -> str | None:
    """Unquote a value, or return None for a missing one: a bare ? or, in KEEL, <null>."""
    return None if token in ("?", "<null>", "") else _unquoted(token)


def _declarations(
    lines: Iterator[tuple[int, str]],
) -> tuple[list[_Attribute], dict[str, list[str]]]:
    """Parse the attributes above @data, and the names that KEEL lists as @input and @output."""
    attributes, listed_as = [], {}
    for number, line in lines:
        keyword, *words = [_unquoted(token) for token in _tokens(line)] or [""]
        keyword = keyword.lower().removesuffix("s")
        if keyword == "@data":
            break
        if keyword in ("@input", "@output"):
            listed_as[keyword] = words
        elif keyword == "@attribute":
            name, kind, *details = [*words, "", ""]
            if not _KIND.match(kind.lower()):
                raise UserError(
                    f"line {number} declares '{name}' as '{kind}', but only numeric, nominal, "
                    "string and date attributes can be read."
                )
            # KEEL leaves values with spaces in them unquoted.
            details += [value.strip() for value in re.split("[{,}]", line)[1:]]
            attributes.append(_Attribute(name, kind.lower(), details))
        elif keyword and attributes:
            raise UserError(f"line {number} is not a declaration, and no @data line precedes it.")
    return attributes, listed_as


def _row(number: int, line: str, attributes: list[_Attribute]) -> list[str | None]:
    tokens = _tokens(line)
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        del tokens[-3:]  # the instance's weight
    if tokens[:1] == ["{"] and tokens[-1] == "}":
        row: list[str | None] = [a.details[0] if a.kind == "{" else "0" for a in attributes]
        try:
            for position, value in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
                row[int(position)] = _value(value)
        except (ValueError, IndexError):
            raise UserError(f"line {number} is not a sparse row of positions and values.") from None
        return row
    if len(tokens) != len(attributes) and line.count(",") + 1 == len(attributes):
        tokens = [value.strip() for value in line.split(",")]
    if len(tokens) != len(attributes):
        raise UserError(
            f"line {number} has {counted(len(tokens), 'value')} for {len(attributes)} attributes "
            f"('{shortened(line)}'). Correct or remove it."
        )
    return [_value(token) for token in tokens]


def _column(cells: pd.Series, attribute: _Attribute) -> pd.Series:
    is_gap = cells.isna()
    if attribute.kind == "{":
        for number, cell in cells[~is_gap & ~cells.isin(attribute.details)].head(1).items():
            raise UserError(
                f"line {number} has '{shortened(cell)}' in '{cells.name}', which is not among "
                "that attribute's declared values. Correct it, or declare it."
            )
    if attribute.kind == "date" and (form := attribute.details[0]):
        form = re.sub("|".join(_JAVA_DATE), lambda field: _JAVA_DATE[field[0]], form)
        dates = pd.to_datetime(cells, format=form, errors="coerce")
        if (dates.notna() | is_gap).all():
            return dates.astype("str").fillna("")
    return cells
