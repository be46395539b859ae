"""A table as it was stored, before its cells are interpreted."""

from dataclasses import dataclass, replace

import pandas as pd

from runner.config.reading import ReadOptions
from runner.data.files.messages import listed
from runner.data.files.names import folded
from runner.data.files.tables.cells import cell_text
from runner.errors import UserError


@dataclass(frozen=True, eq=False)
class Table:
    cells: pd.DataFrame  # columns of floats or of stripped text; the index is the row's number
    row_noun: str = "row"  # what the index counts
    has_names: bool = True
    separator: str | None = None  # of a text file
    label: str | None = None  # the column that the format declares as the label
    categorical: frozenset[str] = frozenset()  # those that it declares as categories
    ids: frozenset[str] = frozenset()  # and as row ids
    notes: tuple[str, ...] = ()
    test_start: int | None = None  # the position of the first row from a test file

    def place(self, position: int) -> str:
        """Where a user finds a row, such as "line 12"."""
        place = f"{self.row_noun} {self.cells.index[position]}"
        if self.test_start is None:
            return place
        return f"{place} of the {'training' if position < self.test_start else 'test'} file"


def joined(train: Table, test: Table, *, options: ReadOptions) -> Table:
    """The training rows and then the test rows, with columns matched by name."""
    spelling = {folded(name): name for name in train.cells}
    cells = test.cells.rename(
        columns=lambda name: name if name in train.cells else spelling.get(folded(name), name)
    )
    for which, one, other in (("test", train.cells, cells), ("training", cells, train.cells)):
        if absent := [name for name in one if name not in other]:
            raise UserError(f"the {which} file lacks the columns {listed(absent)}.")
    columns = {}
    for name in train.cells:
        parts = [train.cells[name], cells[name]]
        if parts[0].dtype != parts[1].dtype:
            parts = [
                part.map(lambda value: cell_text(value, options)).astype("str") for part in parts
            ]
        columns[name] = pd.concat(parts)
    return replace(train, cells=pd.DataFrame(columns), test_start=len(train.cells))
