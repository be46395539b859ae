"""
Tables as LaTeX that needs only booktabs, and fits the page of a plain `article`.

Without other packages nothing can be scaled, rotated or broken across pages. So columns that do
not fit side by side continue in a block below, and rows that do not fit continue in another float.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from string import ascii_lowercase

from runner.report.formats.latex_text import escaped, estimated_width
from runner.report.table import Cell, Row, Table

# In points.
_PAGE_WIDTH, _PAGE_HEIGHT, _COLUMN_WIDTH = 345, 535, 225
_GAP, _WIDEST_GAP = 4, 12  # between columns
_RULES = 24  # around a block
_CAPTION_LINE = 13
_WIDEST_NAME, _WIDEST_VALUE, _NARROWEST_PROSE = 110, 140, 130
_FONT_SIZES = (9, 8, 7)
_SMALLER = 2  # deviations and notes, than the rest


def latex(table: Table) -> str:
    table = _footnoted(table)
    layout = _Layout(table)
    environment = "table*" if layout.width > _COLUMN_WIDTH else "table"
    label = "tab:" + re.sub(r"[^A-Za-z0-9.]+", "-", table.path)
    floats = []
    for number, blocks in enumerate(layout.pages()):
        caption = f"\\caption{{{escaped(table.caption, breakable=True)}}}\\label{{{label}}}"
        if number:
            again = escaped(f"{table.title}, continued.", breakable=True)
            caption = f"\\addtocounter{{table}}{{-1}}\\caption[]{{{again}}}"
        lines = [
            f"\\begin{{{environment}}}[tp]",
            caption,
            r"\smallskip\centering",
            f"\\fontsize{{{layout.size}}}{{{layout.size + 1.5}}}\\selectfont",
            f"\\setlength{{\\tabcolsep}}{{{layout.gap / 2:g}pt}}",
            f"\\def\\minor{{\\fontsize{{{layout.size - _SMALLER}}}{{{layout.size}}}\\selectfont}}",
            "\n\\par\\medskip\n".join(blocks),
            f"\\end{{{environment}}}\n",
        ]
        floats.append("\n".join(lines))
    # LaTeX can hold back only a few floats at a time.
    return ("\\clearpage\n" if len(floats) > 2 else "").join(floats)


def _footnoted(table: Table) -> Table:
    """What a mean lacks moves to the caption: one such note would widen its whole column."""
    letters: dict[str, str] = {}

    def lettered(cell: Cell) -> Cell:
        lack = cell.note.strip("()")
        if not lack or (lack not in letters and len(letters) == len(ascii_lowercase)):
            return cell
        if lack not in letters:
            letters[lack] = ascii_lowercase[len(letters)]
        return cell._replace(note="", footnote=letters[lack])

    rows, footer = (
        [list(map(lettered, row)) for row in part] for part in (table.rows, table.footer)
    )
    notes = [f"{letter}: {lack}." for lack, letter in letters.items()]
    return replace(table, rows=rows, footer=footer, caption=" ".join([table.caption, *notes]))


class _Layout:
    """The largest font that needs the fewest blocks, and the columns of each block."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._header = [Cell(name) for name in table.header]
        columns = zip(self._header, *table.rows, *table.footer, strict=True)
        shapes = [{_shape(cell) for cell in column} for column in columns]
        natural = {
            size: [max(_width(cell, size) for cell in column) for column in shapes]
            for size in _FONT_SIZES
        }
        self.size = min(natural, key=lambda size: len(self._split(self._fit(natural[size]))))
        self._widths = self._fit(natural[self.size])
        self._wraps = [a > b for a, b in zip(natural[self.size], self._widths, strict=True)]
        self._blocks = self._split(self._widths)
        self.width = max(_span(self._widths, block) for block in self._blocks)
        page = _COLUMN_WIDTH if self.width <= _COLUMN_WIDTH else _PAGE_WIDTH
        spare = (page - self.width) / max(map(len, self._blocks))
        self.gap = min(int(_GAP + spare), _WIDEST_GAP)

    def _fit(self, natural: list[float]) -> list[float]:
        """The width of each column. Long names wrap, and prose takes the room that is left."""
        widths = [min(width, _WIDEST_VALUE) for width in natural]
        names, prose = self._table.text_columns, self._table.prose_columns
        widths[:names] = [min(width, _WIDEST_NAME) for width in widths[:names]]
        if prose:
            room = (_PAGE_WIDTH - _span(widths, range(len(widths) - prose))) / prose
            if room < _NARROWEST_PROSE:  # then it gets a block of its own
                room = _PAGE_WIDTH - _span(widths, range(names))
            room -= _GAP * len(widths)  # and leaves the other columns some air
            widths[-prose:] = [min(width, int(room)) for width in natural[-prose:]]
        return widths

    def _split(self, widths: list[float]) -> list[list[int]]:
        """As few blocks as fit, as even as can be. Each repeats the columns that name the rows."""
        names = list(range(self._table.text_columns))

        def filled(most: int) -> list[list[int]]:
            blocks = [names.copy()]
            for column in range(len(names), len(widths)):
                held = len(blocks[-1]) - len(names)
                if held and (held == most or _span(widths, [*blocks[-1], column]) > _PAGE_WIDTH):
                    blocks.append(names.copy())
                blocks[-1].append(column)
            return blocks

        return min(map(filled, range(1, len(widths) + 1)), key=len)

    def pages(self) -> Iterator[list[str]]:
        """The tabulars of each float."""
        table = self._table
        caption_lines = ceil(1.08 * estimated_width(table.caption, 10) / _PAGE_WIDTH)
        room: float = _PAGE_HEIGHT - _CAPTION_LINE * caption_lines
        fresh = _PAGE_HEIGHT - 2 * _CAPTION_LINE
        page: list[str] = []
        for block in self._blocks:
            frame = _RULES + sum(self._height(row, block) for row in (self._header, *table.footer))
            heights = [self._height(row, block) for row in table.rows]
            if page and frame + sum(heights) > room:
                yield page
                page, room = [], fresh
            start, room = 0, room - frame
            for at, height in enumerate(heights):
                if height > room and at > start:
                    yield [self._tabular(block, range(start, at), ())]
                    start, room = at, fresh - frame
                room -= height
            page.append(self._tabular(block, range(start, len(heights)), table.footer))
        yield page

    def _height(self, row: Row, block: list[int]) -> float:
        lines = (
            ceil(1.15 * _width(row[at], self.size) / self._widths[at])
            for at in block
            if self._wraps[at]
        )
        return max([1, *lines]) * (self.size + 1.5)

    def _tabular(self, block: list[int], places: range, footer: Sequence[Row]) -> str:
        def line(row: Row) -> str:
            return " & ".join(self._cell(row[at], at) for at in block) + r" \\"

        alignment = "".join("l" if self._table.is_text(at) else "r" for at in block)
        lines = [f"\\begin{{tabular}}{{@{{}}{alignment}@{{}}}}", r"\toprule", line(self._header)]
        # The page finds the rows by these comments, to copy a sorted table in its order.
        body = [f"{line(self._table.rows[at])} % row {at}" for at in places]
        for part in filter(None, (body, list(map(line, footer)))):
            lines += [r"\midrule", *part]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])

    def _cell(self, cell: Cell, column: int) -> str:
        wraps = self._wraps[column]
        text = escaped(cell.text, wraps) if cell.order is None else _number(cell.text)
        if cell.bold:
            text = f"\\textbf{{{text}}}"
        if cell.spread:
            text += f"{{\\minor$\\pm${_short(cell.spread)}}}"
        if cell.annotation:
            text += f" {{\\minor {escaped(cell.annotation)}}}"
        if cell.footnote:
            text += f"\\rlap{{$^\\mathrm{{{cell.footnote}}}$}}"
        if not wraps:
            return text
        ragged = r"\raggedright" if self._table.is_text(column) else r"\raggedleft"
        return f"\\parbox[t]{{{self._widths[column]:.0f}pt}}{{{ragged}\\strut {text}\\strut}}"


def _number(text: str) -> str:
    return escaped(text.replace("-", "−"))


_ZEROS = str.maketrans("123456789", "0" * 9)


def _shape(cell: Cell) -> Cell:
    """Digits are all as wide, so a long column has only a few widths to measure."""
    text, spread = cell.text.translate(_ZEROS), _short(cell.spread).translate(_ZEROS)
    return Cell(text, spread, cell.note, cell.bold, mark=cell.mark)


def _width(cell: Cell, size: int) -> float:
    minor = f"±{_short(cell.spread)}" * bool(cell.spread)
    minor += f"  {cell.annotation}" * bool(cell.annotation)
    major = estimated_width(cell.text, size) * (1.15 if cell.bold else 1)
    return major + estimated_width(minor, size - _SMALLER)


def _short(spread: str) -> str:
    return spread[1:] if spread.startswith("0.") else spread


def _span(widths: list[float], columns: Sequence[int]) -> float:
    return sum(widths[at] + _GAP for at in columns) - _GAP
