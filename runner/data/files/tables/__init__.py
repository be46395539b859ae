"""Tables: each format's reader gives a `Table` of cells, and one set of rules interprets it."""

from runner.data.files.tables.features import dataset_with_label, labelled_dataset, scores_dataset
from runner.data.files.tables.frames import from_frame, read_columnar, read_json_lines
from runner.data.files.tables.numbers import typed_columns
from runner.data.files.tables.table import Table, joined
from runner.data.files.tables.text import read_text
from runner.data.files.tables.workbook import read_workbook

__all__ = [
    "Table",
    "dataset_with_label",
    "from_frame",
    "joined",
    "labelled_dataset",
    "read_columnar",
    "read_json_lines",
    "read_text",
    "read_workbook",
    "scores_dataset",
    "typed_columns",
]
