"""Read a user's files, DataFrames and arrays as datasets.

Array files become a `Dataset` directly. Every other format becomes a `RawTable` of cells first, in
which one set of rules finds the label, numbers, categories and ids.
"""

from runner.data.files.discovery import find_files
from runner.data.files.reading import (
    dataset_from_arrays,
    dataset_from_frame,
    read_dataset,
    read_new_rows,
    read_scores,
    read_table,
    read_unlabelled,
)

__all__ = [
    "dataset_from_arrays",
    "dataset_from_frame",
    "find_files",
    "read_dataset",
    "read_new_rows",
    "read_scores",
    "read_table",
    "read_unlabelled",
]
