"""A table as it was stored, before its cells are interpreted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

import pandas as pd

from runner.data.files.labels import GAPS
from runner.data.files.messages import listed
from runner.data.files.names import folded
from runner.data.files.tables.cells import PADDING, cell_text
from runner.errors import UserError


class Role(Enum):
    """Why a column is no feature, in the words of the note that says so."""

    DROPPED = "dropped"
    ID = "dropped as row ids"
    DATE = "dropped as dates or times"
    OUTPUT = "dropped as further outputs"
    UNUSED = "dropped as no inputs"


@dataclass(frozen=True, eq=False)
class Table:
    cells: pd.DataFrame  # columns of floats, of text or of lists; the index is the row's number
    row_noun: str = "row"  # what the index counts
    has_names: bool = True
    ends_with_label: bool = False  # by the format's custom, though the columns have names
    saved_index: str | None = None  # a first column whose name is blank
    separator: str | None = None  # of a text file
    roles: Mapping[str, Role] = field(default_factory=dict)  # as the format declares them
    categorical: frozenset[str] = frozenset()  # likewise
    notes: tuple[str, ...] = ()
    test_start: int = 0  # the position of a test file's first row, if there is one

    def place(self, position: int) -> str:
        """Where a user finds a row, such as "line 12"."""
        place = f"{self.row_noun} {self.cells.index[position]}"
        if not self.test_start:
            return place
        return f"{place} of the {'training' if position < self.test_start else 'test'} file"

    def text(self, name: str, missing: Sequence[str], gaps: frozenset[str] = GAPS) -> pd.Series:
        """A column as text without padding, in which a gap is NaN."""
        if self.cells[name].dtype == object:
            raise UserError(f"the column '{name}' holds lists, where single values are needed.")
        cells = _as_text(self.cells[name]).str.strip(PADDING)
        return cells.mask(cells.str.lower().isin(gaps | {word.strip().lower() for word in missing}))


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def _as_text(column: pd.Series) -> pd.Series:
    return column if is_text(column) else column.map(cell_text).astype("str")


def joined(*parts: Table) -> Table:
    """The training rows and then the test rows, with columns matched by name."""
    train, test = parts
    if train.has_names != test.has_names:
        raise UserError("only one of them has a header. Give both the same, or neither any.")
    spelling = {folded(name): name for name in train.cells if name not in test.cells}
    cells = test.cells.rename(columns=lambda name: spelling.get(folded(name), name))
    # A saved index in one file alone is no reason to stop.
    roles = {**test.roles, **train.roles}
    spare = {*roles, train.saved_index, test.saved_index}
    names = [name for name in train.cells if name in cells]
    lacks = [
        f"the {which} file lacks the columns {listed(absent)}"
        for which, other in (("test", train.cells), ("training", cells))
        if (absent := [name for name in other if name not in names and name not in spare])
    ]
    if lacks or cells.columns.has_duplicates:
        raise UserError(f"{', and '.join(lacks) or 'their columns differ'}. Give both the same.")
    columns = {}
    for name in names:
        pair = [train.cells[name], cells[name]]
        columns[name] = pd.concat(pair if pair[0].dtype == pair[1].dtype else map(_as_text, pair))
    return replace(
        train,
        cells=pd.DataFrame(columns),
        separator=";" if test.separator == ";" else train.separator,
        roles=roles,
        categorical=train.categorical | test.categorical,
        notes=(*train.notes, *(f"test file: {note}" for note in test.notes)),
        test_start=len(train.cells),
    )
