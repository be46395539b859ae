"""Tables as HTML, for the page. A template would take ten times as long over their cells."""

from html import escape
from math import isfinite

from markupsafe import Markup

from runner.report.exhibits import Cell, Row, TableExhibit


def html_table(table: TableExhibit, method: str | None) -> Markup:
    """Set a table. The user's `method` is marked, and among datasets it is the first column."""
    kinds = {
        at: "name" if at < table.text_columns else "prose" if table.is_text(at) else ""
        for at in range(len(table.header))
    }
    if table.header[0] == "Dataset" and method in table.header[1:]:
        kinds = {0: "name", table.header.index(method, 1): "method"} | {
            at: kind for at, kind in kinds.items() if table.header[at] != method
        }
    body = [*table.rows, *table.footer]
    spreads = {at: max((len(row[at].spread) for row in body), default=0) for at in kinds}

    def heading(at: int) -> str:
        group = f"<small>{escape(table.groups[at])}</small> " if table.groups else ""
        lowest = " data-lowest-first" if any(row[at].lower_is_better for row in body) else ""
        button = f'<button type="button">{group}{escape(table.header[at])}</button>'
        return f'<th scope="col" class="{kinds[at]}"{lowest}>{button}</th>'

    def line(row: Row, number: int) -> str:
        notes = [cell.note for cell in row if cell.note]
        if len(notes) > 1 and len(set(notes)) == 1 and table.header[0] == "Detector":  # say it once
            row = [row[0]._replace(note=notes[0]), *(cell._replace(note="") for cell in row[1:])]
        is_method = table.text_columns == 1 and row[0].text == method
        kind = "heading" if row[0].is_heading else "method" if is_method else ""
        cells = "".join(_cell(row[at], kinds[at], spreads[at]) for at in kinds)
        return f'<tr data-row="{number}" class="{kind}">{cells}</tr>'

    lines = [line(row, number) for number, row in enumerate(body)]
    rows, footer = ("".join(part) for part in (lines[: len(table.rows)], lines[len(table.rows) :]))
    return Markup(
        f'<table style="--spread: {max(spreads.values())}ch"><thead><tr>'
        f"{''.join(map(heading, kinds))}</tr></thead><tbody>{rows}</tbody>"
        f"{footer and f'<tfoot>{footer}</tfoot>'}</table>"
    )


def _cell(cell: Cell, kind: str, has_spreads: int) -> str:
    tag = "span" if kind == "name" else "b" if cell.bold else "u" if cell.underlined else ""
    text = f"<{tag}>{escape(cell.text)}</{tag}>" if tag else escape(cell.text)
    attributes = kind and f' class="{kind}"'
    if cell.order is not None:
        attributes += (
            f' data-order="{cell.order:.10g}"' if isfinite(cell.order) else ' data-order="NaN"'
        )
    if cell.mark:
        text += f'<i class="mark">{cell.mark}</i>'
    if has_spreads:
        text += f"<small>{cell.spread and f' ±&nbsp;{cell.spread}'}</small>"
    if cell.note:
        text += f' <i class="note">{cell.note}</i>'
    return f"<td{attributes}>{text}</td>"
