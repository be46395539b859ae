"""Records as CSV: the same bytes everywhere, and no text that a spreadsheet would run."""

from collections.abc import Collection
from io import BytesIO

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from runner.metrics.confusion import COUNTS
from runner.results.model import is_detail

_WHOLE_NUMBERS = (*COUNTS, "n_train", "n_test", "seed", "fold")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def results_csv(frame: pd.DataFrame) -> bytes:
    """Write results.csv or timings.csv. Counts stay integers, even in a column with gaps."""
    frame = frame.drop(columns=list(filter(is_detail, frame.columns)))
    return csv_bytes(frame.astype({name: "Int64" for name in _WHOLE_NUMBERS if name in frame}))


def csv_bytes(frame: pd.DataFrame) -> bytes:
    guarded = frame.copy(deep=False).rename(columns=_formula_escaped)
    for at, dtype in enumerate(frame.dtypes):
        if dtype == "float64":  # Python prints its own floats alike, and sooner
            guarded.isetitem(at, frame.iloc[:, at].astype(object))
        elif not pd.api.types.is_numeric_dtype(dtype):
            column = frame.iloc[:, at]
            if any(_formula_escaped(value) is not value for value in column.unique()):
                guarded.isetitem(at, column.astype(object).map(_formula_escaped))
    text: str = guarded.to_csv(index=False, lineterminator="\n")
    return text.encode(errors="backslashreplace")


def long_csv(frame: pd.DataFrame) -> bytes:
    """Write millions of rows several times as fast as `csv_bytes`, with all text in quotes."""
    guarded = frame.rename(columns=_formula_escaped)
    for name, cells in guarded.select_dtypes(exclude="number").items():
        cells = cells.astype("str")
        is_number = cells.str.fullmatch(r"-\d+(\.\d+)?(e[+-]\d+)?")
        guarded[name] = cells.mask(cells.str.startswith(_FORMULA_STARTS) & ~is_number, "'" + cells)
    arrow_csv.write_csv(pa.Table.from_pandas(guarded, preserve_index=False), file := BytesIO())
    return file.getvalue()


def _formula_escaped(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def read_records(content: bytes, texts: Collection[str]) -> pd.DataFrame:
    """Read what `csv_bytes` wrote. The columns in `texts` stay text, even if they hold digits."""
    table = arrow_csv.read_csv(
        BytesIO(content),
        parse_options=arrow_csv.ParseOptions(newlines_in_values=True),
        convert_options=arrow_csv.ConvertOptions(column_types=dict.fromkeys(texts, pa.string())),
    )
    frame = table.to_pandas()
    empty = [name for name in frame if table.schema.field(name).type == pa.null()]
    numbers = dict.fromkeys(empty, "float64") | dict.fromkeys(
        frame.columns.intersection(COUNTS), "Int64"
    )
    frame = frame.astype(numbers)
    for column in frame.columns.intersection(list(texts)):
        frame[column] = frame[column].str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    return frame
