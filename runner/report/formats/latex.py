"""
Tables as LaTeX that needs only booktabs.

Without other packages nothing can be scaled, rotated or broken across pages. So columns that would
not fit even in small type continue in a block below, and rows that do not fit continue in another
float. A count of characters decides that much. TeX then measures the table in the paper's own
font, and takes the largest type and column gap that fit.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, groupby, starmap
from math import ceil
from string import ascii_lowercase
from typing import NamedTuple

from runner.report.exhibits import Cell, Row, TableExhibit
from runner.report.formats.latex_text import IN_A_CELL, escaped, printed_length, with_markup
from runner.wording import one_line

# Lengths are in points.
_INCH = 72.27
_ARTICLE_WIDTH, _ARTICLE_HEIGHT = 345, 535
_NARROW_COLUMN, _WIDE_COLUMN = 225, 260  # of two-column papers
_DIGITS = {9: 4.7, 8: 4.3, 7: 4.0}  # their widths, by the size of the type
_SMALL_DIGIT, _LARGE_DIGIT = _DIGITS[7], _DIGITS[9]
_SCRIPT = 0.85  # the width of deviations and marks, beside that of the values
_GAP = 4  # the least between columns
_CAPTION_LINE, _NOTE_LINE = 13, 9.5
_RULES = 24  # the height of those of one block
_NARROWEST_PROSE = 130
_FEWEST_ROWS = 8  # with which a block starts below another
_MANY_ROWS, _RESERVE = (
    20,
    1.2,
)  # two blocks of more would take two pages, so the type shrinks instead

# Sizes 6 and 5 are a reserve for that, and for names in unusually wide letters.
_TRIES = ((9, 3), (8, 4), (8, 3), (7, 3), (7, 2), (6, 2), (5, 1))
_FIT = r"""% TeX tries each type size and column padding, in points, until the table fits.
\def\try#1/#2 {\ifdim\wd0>\linewidth\sbox0{%
\fontsize{#1}{\dimexpr#1pt+1.5pt\relax}\selectfont\tabcolsep=#2pt\blocks}\fi}
\sbox0{\hskip2\linewidth}%"""


_Page = list[tuple[Sequence[int], range]]  # the columns and rows of each tabular of a float


class Typesetting(NamedTuple):
    width: float | None  # the inches that a table may fill
    markup: Mapping[str, str]  # LaTeX for some detectors' names
    label_prefix: str | None = None


def latex(table: TableExhibit, typesetting: Typesetting) -> str:
    """Set a table as floats, with its statement above and the rest of its caption below."""
    table = _footnoted(table)
    layout, markup = _Layout(table, typesetting), typesetting.markup
    environment = "table" if layout.is_narrow else "table*"
    name = "-".join(filter(None, [typesetting.label_prefix, table.path]))
    label = "tab:" + re.sub(r"[^A-Za-z0-9.]+", "-", name)
    caption, notes = table.statement, table.remarks
    floats: list[str] = []
    size, pages = layout.fewest_pages()
    fits = [(size, 6), (size, 4), *(each for each in _TRIES if each[0] <= size)]
    tries = "".join(f"\\try{points}/{gap} " for points, gap in fits)
    for page in pages:
        lines = [f"\\begin{{{environment}}}[tp]"]
        if floats:
            continued = with_markup(f"{table.title}, continued.", markup)
            lines.append(f"\\addtocounter{{table}}{{-1}}\\caption[]{{{continued}}}")
        else:
            lines.append(f"\\caption{{{with_markup(caption, markup)}}}\\label{{{label}}}")
        lines.append(r"\smallskip\centering")
        if width := typesetting.width:
            lines.append(f"\\ifdim\\linewidth>{width:g}in \\linewidth={width:g}in \\fi")
        tabulars = starmap(layout.tabular, page)
        blocks = "\\medskip\n".join(f"\\hbox{{%\n{tabular}}}" for tabular in tabulars)
        lines += [f"\\def\\blocks{{\\vbox{{{blocks}}}}}", _FIT, f"{tries}%", r"\usebox0"]
        if notes and not floats:
            text = with_markup(notes, markup)
            lines.append(
                f"\\par\\smallskip\\parbox{{\\linewidth}}{{\\scriptsize\\raggedright {text}\\par}}"
            )
        floats.append("\n".join([*lines, f"\\end{{{environment}}}\n"]))
    # LaTeX can hold back only a few floats at a time.
    return "".join(each + ("\\clearpage\n" if len(floats) > 2 else "") for each in floats)


def bare_tabular(table: TableExhibit, typesetting: Typesetting) -> str:
    """Set a table as one `tabular` in the surrounding type, with its caption as a comment."""
    table = _footnoted(table)
    columns, rows = range(len(table.header)), range(len(table.rows))
    caption = with_markup(table.caption, typesetting.markup)
    return f"% {caption}\n{_Layout(table, typesetting).tabular(columns, rows)}%\n"


def _footnoted(table: TableExhibit) -> TableExhibit:
    """Replace counts of failed fits with letters, as one such note would widen its column."""
    notes = dict.fromkeys(cell.note for row in (*table.rows, *table.footer) for cell in row)
    letters = dict(zip(filter(None, notes), ascii_lowercase, strict=False))

    def lettered(row: Row) -> Row:
        return [
            cell._replace(note="", footnote=letters[cell.note]) if cell.note in letters else cell
            for cell in row
        ]

    key = " ".join(f"{letter}: {note.strip('()')}." for note, letter in letters.items())
    return replace(
        table,
        rows=list(map(lettered, table.rows)),
        footer=list(map(lettered, table.footer)),
        notes=[*table.notes, key],
    )


class _Column:
    """One column's cells, set so that their digits stand below each other."""

    def __init__(
        self, table: TableExhibit, at: int, drops_zero: bool, markup: Mapping[str, str]
    ) -> None:
        cells = [row[at] for row in (*table.rows, *table.footer)]
        self._is_text, self._markup = table.is_text(at), markup
        self._drops_zero = drops_zero
        self._longest_spread = max(map(self._spread, cells), key=len, default="")
        self._longest_marks = max((c.mark + c.footnote for c in cells), key=len, default="")
        values = max((printed_length(cell.text + cell.note) for cell in cells), default=0)
        characters = max(
            values + _SCRIPT * len(self._longest_spread), printed_length(table.header[at])
        )
        # In small type, on one line.
        self.natural_width = _SMALL_DIGIT * (characters + _SCRIPT * len(self._longest_marks))
        self.width = self.natural_width

    @property
    def wraps(self) -> bool:
        return self.width < self.natural_width

    def lines(self, cell: Cell, size: int) -> int:
        ragged = 1.3 * _DIGITS[size] * printed_length(cell.text + cell.spread + cell.note)
        return ceil(ragged / self.width)

    def specification(self, is_last: bool) -> str:
        """Return the column's part of the preamble, with a gap for its marks to hang into."""
        alignment = "l" if self._is_text else "r"
        room = f"\\phantom{{{_raised(self._longest_marks)}}}" if self._longest_marks else ""
        if is_last:
            return f"{alignment}@{{{room}}}"
        return f"{alignment}@{{{room}\\hspace{{2\\tabcolsep}}}}" if room else alignment

    def heading(self, name: str, line_width: float) -> str:
        return self._wrapped(self._name(name), line_width)

    def cell(self, cell: Cell, line_width: float) -> str:
        is_number = cell.order is not None
        text = escaped(cell.text.replace("-", "−")) if is_number else self._name(cell.text)
        if cell.bold:
            text = f"\\textbf{{{text}}}"
        if cell.is_heading:
            text = f"\\itshape {text}"
        if cell.underlined:
            text = f"\\underline{{{text}}}"
        if spread := self._spread(cell):
            text += _small(spread)
        if cell.note:
            text += f" {escaped(cell.note)}"
        if marks := cell.mark + cell.footnote:
            text += f"\\rlap{{{_raised(marks)}}}"
        if lacking := len(self._longest_spread) - len(spread):
            padding = "0" * lacking if spread else self._longest_spread
            text += f"\\phantom{{{_small(padding)}}}"
        return self._wrapped(text, line_width)

    def _spread(self, cell: Cell) -> str:
        spread = cell.spread.removeprefix("0") if self._drops_zero else cell.spread
        return f"±{spread}" if spread else ""

    def _name(self, text: str) -> str:
        if text in self._markup:
            return f"{{{one_line(self._markup[text])}}}"
        return escaped(text, IN_A_CELL) if self.wraps else escaped(text)

    def _wrapped(self, text: str, line_width: float) -> str:
        if not self.wraps:
            return text
        ragged = r"\raggedright" if self._is_text else r"\raggedleft"
        share = self.width / line_width
        return f"\\parbox[t]{{{share:.2f}\\linewidth}}{{{ragged}\\strut {text}\\strut}}"


def _small(spread: str) -> str:
    return "$\\scriptstyle{}$".format(spread.replace("±", r"\pm"))


def _raised(marks: str) -> str:
    return f"\\textsuperscript{{{escaped(marks)}}}"


class _Layout:
    """Which columns wrap, which stand in one block, and which rows share a page."""

    def __init__(self, table: TableExhibit, typesetting: Typesetting) -> None:
        self._table = table
        # The deviation of a fraction is shortened, as in ±.012. That of a percentage is not.
        spreads = {cell.spread for row in table.rows for cell in row if cell.spread}
        drops_zero = all(re.fullmatch(r"0\.\d{3,}", spread) for spread in spreads)
        inches, markup = typesetting.width, typesetting.markup
        self._columns = [_Column(table, at, drops_zero, markup) for at in range(len(table.header))]
        self._width = inches * _INCH if inches else _ARTICLE_WIDTH
        self._limit_columns(name_share=1 / (table.text_columns + 2))
        self._blocks = self._split_columns()
        every, can_shrink = range(len(self._columns)), not any(c.wraps for c in self._columns)
        if can_shrink and table.rows[_MANY_ROWS:] and self._span(every) <= _RESERVE * self._width:
            self._blocks = [list(every)]
        if len(self._blocks) > 1:  # a few long names may wrap, if that saves a block
            widths = [column.width for column in self._columns]
            self._limit_columns(name_share=1 / (table.text_columns + 4))
            if len(blocks := self._split_columns()) < len(self._blocks):
                self._blocks = blocks
            else:
                for column, width in zip(self._columns, widths, strict=True):
                    column.width = width
        self._wrapping = [at for at in every if self._columns[at].wraps]
        # A float of one column should not need the smallest type.
        fits_a_column = 1.1 * max(map(self._span, self._blocks)) <= _NARROW_COLUMN
        if fits_a_column:
            full_width, floats = self._width, len(self.fewest_pages()[1])
            self._width = min(full_width, _NARROW_COLUMN)
            # Its notes take more lines in a column, which must not break a long table.
            if len(self.fewest_pages()[1]) > floats:
                self._width = full_width
        self.is_narrow = self._width <= _WIDE_COLUMN

    def _span(self, block: Sequence[int]) -> float:
        return sum(self._columns[at].width + _GAP for at in block) - _GAP

    def _limit_columns(self, name_share: float) -> None:
        """Wrap long names and values, and give prose the room that is left."""
        names = self._table.text_columns
        first_prose = len(self._columns) - self._table.prose_columns
        for at, column in enumerate(self._columns[:first_prose]):
            share = name_share if at < names else 0.4
            column.width = min(column.width, share * self._width)
        for column in self._columns[first_prose:]:
            # The other columns are left room for larger type.
            room = (self._width - 1.25 * self._span(range(first_prose))) / self._table.prose_columns
            if room < _NARROWEST_PROSE:  # then it gets a block of its own
                room = self._width - 1.25 * self._span(range(names))
            column.width = min(column.width, room - 3 * _GAP)

    def _split_columns(self) -> list[list[int]]:
        """Split the columns into as few and as even blocks as fit, each with the rows' names."""
        names = list(range(self._table.text_columns))
        groups: list[list[int]] = []
        for column in range(len(names), len(self._columns)):
            if column not in self._table.attached_columns:
                groups.append([])
            groups[-1].append(column)

        def blocks_of(most: int) -> list[list[int]]:
            blocks = [names.copy()]
            for group in groups:
                wider = [*blocks[-1], *group]
                is_full = len(wider) - len(names) > most or self._span(wider) > self._width
                if is_full and blocks[-1] != names:
                    blocks.append(names.copy())
                blocks[-1] += group
            return blocks

        fewest = len(blocks_of(len(self._columns)))
        return next(blocks for most in count(1) if len(blocks := blocks_of(most)) == fewest)

    def fewest_pages(self) -> tuple[int, list[_Page]]:
        """Return the largest type that needs no more floats than the smallest, and those floats."""
        fewest = len(list(self._pages(min(_DIGITS))))
        layouts = ((size, list(self._pages(size))) for size in _DIGITS)
        return next((size, pages) for size, pages in layouts if len(pages) <= fewest)

    def _pages(self, size: int) -> Iterator[_Page]:
        table = self._table
        above = ceil(_LARGE_DIGIT * printed_length(table.statement) / self._width)
        below = ceil(_SMALL_DIGIT * printed_length(table.remarks) / self._width)
        fresh = _ARTICLE_HEIGHT - 2 * _CAPTION_LINE
        room = fresh - _CAPTION_LINE * above - _NOTE_LINE * below
        header = list(map(Cell, table.header))
        page: _Page = []
        for block in self._blocks:
            frame = _RULES + sum(self._height(row, block, size) for row in (header, *table.footer))
            heights = [self._height(row, block, size) for row in table.rows]
            # A block that one page can hold is not broken.
            is_whole = frame + sum(heights) <= fresh
            if page and frame + sum(heights if is_whole else heights[:_FEWEST_ROWS]) > room:
                yield page
                page, room = [], fresh
            start, room = 0, room - frame
            for at, height in enumerate(heights):
                if height > room and at > start:
                    yield [*page, (block, range(start, at))]
                    page, start, room = [], at, fresh - frame
                room -= height
            page.append((block, range(start, len(heights))))
        yield page

    def _height(self, row: Row, block: Sequence[int], size: int) -> float:
        lines = (self._columns[at].lines(row[at], size) for at in self._wrapping if at in block)
        return (size + 1.5) * max([1, *lines])

    def tabular(self, block: Sequence[int], rows: range) -> str:
        """Set these columns and rows. The footer follows the table's last row."""
        table, columns = self._table, {at: self._columns[at] for at in block}

        def line(row: Row) -> str:
            cells = (column.cell(row[at], self._width) for at, column in columns.items())
            return " & ".join(cells) + r" \\"

        preamble = "".join(column.specification(at == block[-1]) for at, column in columns.items())
        header = (column.heading(table.header[at], self._width) for at, column in columns.items())
        lines = [f"\\begin{{tabular}}{{@{{}}{preamble}}}", r"\toprule", *self._groups(block)]
        lines.append(" & ".join(header) + r" \\")
        # The page finds the rows by these comments, to copy a sorted table in its order.
        body = [f"{line(table.rows[at])} % row {at}" for at in rows]
        footer = list(map(line, table.footer)) if rows.stop == len(table.rows) else []
        for part in filter(None, (body, footer)):
            lines += [r"\midrule", *part]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])

    def _groups(self, block: Sequence[int]) -> list[str]:
        """Set the line of headings over the columns' groups, and the rules below them."""
        if not (groups := self._table.groups):
            return []
        cells, rules, start = [], "", 1
        for name, columns in groupby(groups[at] for at in block):
            cells.append(f"\\multicolumn{{{(span := len([*columns]))}}}{{c}}{{{escaped(name)}}}")
            rules += f"\\cmidrule(lr){{{start}-{start + span - 1}}}" if name else ""
            start += span
        return [" & ".join(cells) + r" \\", rules]
