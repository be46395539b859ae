"""Tables as Markdown, and as plain text for the terminal."""

import re
from collections.abc import Callable
from functools import lru_cache

from runner.report.exhibits import Cell, TableExhibit
from runner.wording import one_line

# An underscore inside a word means nothing to Markdown, and `odds_cardio` should stay legible.
_MARKUP = re.compile(r"[\\`*|$~\[\]#]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


@lru_cache(maxsize=4096)
def escaped(text: str) -> str:
    """Escape text, so that Markdown shows it as it is."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)


def markdown(table: TableExhibit) -> str:
    header, *rows = _aligned(table, escaped, bold="**{}**", underlined="<ins>{}</ins>")
    rule = [
        ":".ljust(len(name), "-") if table.is_text(at) else ":".rjust(len(name), "-")
        for at, name in enumerate(header)
    ]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
    return f"{lines}\n{escaped(table.caption)}\n"


def plain_text(table: TableExhibit) -> str:
    """Align a table for the terminal, with `*` before the best value and `_` before the next."""
    aligned = _aligned(table, one_line, bold="*{}", underlined="_{}")
    header, *rows = ("  ".join(row).rstrip() for row in aligned)
    return "\n".join([header, "-" * len(header), *rows])


def _aligned(
    table: TableExhibit, escape: Callable[[str], str], *, bold: str, underlined: str
) -> list[list[str]]:
    def written(cell: Cell, mark_width: int) -> str:
        text = escape(cell.text) if cell.order is None else cell.text.replace("<", escape("<"))
        text = bold.format(text) if cell.bold else text
        text = f"*{text}*" if cell.is_heading else text
        text = underlined.format(text) if cell.underlined else text
        text = f"{text} ± {cell.spread}" if cell.spread else text
        # Padded, so that digits stay below each other.
        annotation = f"{cell.mark} {cell.note}".strip().ljust(mark_width)
        return f"{text} {annotation}" if annotation else text

    body = [*table.rows, *table.footer]
    mark_widths = [max(len(cell.mark) for cell in column) for column in zip(*body, strict=True)]
    rows = [list(map(escape, table.full_header))]
    rows += [list(map(written, row, mark_widths)) for row in body]
    widths = [min(max(3, *map(len, column)), 60) for column in zip(*rows, strict=True)]
    pads = [str.ljust if table.is_text(at) else str.rjust for at in range(len(widths))]
    return [
        [pad(text, width) for text, pad, width in zip(row, pads, widths, strict=True)]
        for row in rows
    ]
