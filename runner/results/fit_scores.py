"""What is kept of many fits: their scored rows or, without those, their compact curves."""

import mmap
import pickle
import weakref
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import groupby
from operator import itemgetter
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from runner.arrays import Flags, Floats, Indices
from runner.errors import writing_to_scratch
from runner.metrics.ranking import Curve, Ranking

_COLUMNS = ("row", "label", "score", "file")
_ROWS_AT_ONCE = 250_000


@dataclass(frozen=True, eq=False, slots=True)
class ScoredRows:
    rows: Indices  # their places among the file's data rows
    labels: Flags
    scores: Floats
    files: NDArray[np.object_] | None = None  # where the rows are images

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        """The arrays by the names that users see."""
        arrays: list[Any] = [self.rows, self.labels.astype(np.int8), self.scores, self.files]
        return {name: each for name, each in zip(_COLUMNS, arrays, strict=True) if each is not None}


class _Spool:
    """A temporary file of values. Equal values, such as the rows of one split, are written once."""

    def __init__(self) -> None:
        self._places: dict[bytes, slice] = {}

    @cached_property
    def _file(self) -> IO[bytes]:
        file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def put(self, value: object) -> slice:
        content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        if (digest := sha256(content).digest()) not in self._places:
            with writing_to_scratch():
                start = self._file.tell()
                self._file.write(content)
                self._file.flush()
            self._places[digest] = slice(start, start + len(content))
        return self._places[digest]

    def get(self, place: slice) -> Any:
        # A map has no position that threads or forked processes would share.
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return pickle.loads(content[place])


class _Entry(NamedTuple):
    spool: _Spool
    split: slice
    scores: slice
    size: int


class FitScores(Mapping[int, ScoredRows]):
    """The scored rows by the number of the fit, and the curves of fits that have nothing else.

    The rows lie on disk, so that memory holds one fit at a time, and outlive the report folder that
    they were read from.
    """

    def __init__(
        self, fits: Iterable[tuple[int, ScoredRows]] = (), curves: Mapping[int, Curve] = {}
    ) -> None:
        self._spool = _Spool()
        self._entries: dict[int, _Entry] = {}
        self._curves = dict(curves)
        for fit, scored in fits:
            self.add(fit, scored)

    def add(self, fit: int, scored: ScoredRows) -> None:
        spool, split = self._spool, (scored.rows, scored.labels, scored.files)
        places = spool.put(split), spool.put(scored.scores)
        self._entries[fit] = _Entry(spool, *places, len(scored.scores))

    def __getitem__(self, fit: int) -> ScoredRows:
        entry = self._entries[fit]
        rows, labels, files = entry.spool.get(entry.split)
        return ScoredRows(rows, labels, entry.spool.get(entry.scores), files)

    def __contains__(self, fit: object) -> bool:
        return fit in self._entries

    def __iter__(self) -> Iterator[int]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __reduce__(self) -> tuple[Any, ...]:
        return FitScores, (list(self.items()), self._curves)

    @property
    def total_rows(self) -> int:
        return sum(entry.size for entry in self._entries.values())

    @property
    def with_curves(self) -> list[int]:
        """The fits that `curve` serves."""
        return sorted(self._entries.keys() | self._curves.keys())

    def ranking(self, fit: int) -> Ranking:
        scored = self[fit]
        return Ranking(scored.labels, scored.scores)

    def curve(self, fit: int) -> Curve:
        return self.ranking(fit) if fit in self else self._curves[fit]

    def narrowed(self, fits: Container[int]) -> "FitScores":
        kept = FitScores()
        kept._entries = {fit: entry for fit, entry in self._entries.items() if fit in fits}
        kept._curves = {fit: curve for fit, curve in self._curves.items() if fit in fits}
        return kept

    def joined(self, other: "FitScores", renumber: Callable[[int], int]) -> "FitScores":
        """Add the other's fits under new numbers, where those are free."""
        both = FitScores()
        both._entries = {renumber(f): entry for f, entry in other._entries.items()} | self._entries
        both._curves = {renumber(f): curve for f, curve in other._curves.items()} | self._curves
        return both

    def curves_table(self, fits: list[int]) -> pa.Table:
        """List these fits' compact curves by their increments, which compress well."""
        curves = [self.ranking(fit).compact() if fit in self else self._curves[fit] for fit in fits]
        tp, fp = [curve.tp for curve in curves], [curve.fp for curve in curves]
        return pa.table({"fit": fits, "further_tp": _increments(tp), "further_fp": _increments(fp)})

    def add_curves(self, table: pa.Table) -> None:
        """Add the fits of a `curves_table`."""
        for fit, *increments in zip(*(column.to_numpy() for column in table), strict=True):
            self._curves[int(fit)] = Curve(*(each.cumsum(dtype=np.intp) for each in increments))

    def write_parquet(self, fits: pd.DataFrame, file: IO[bytes]) -> None:
        """Write the scored rows of these fits, each row with its fit's columns in `fits`."""
        table = pa.Table.from_pandas(fits, preserve_index=False)
        names = pa.table([column.dictionary_encode() for column in table], table.schema.names)
        sizes = np.array([self._entries[fit].size for fit in fits["fit"]])

        def row_group(places: Indices) -> pa.Table:
            parts = [self[fit].columns for fit in fits["fit"].iloc[places]]
            group = names.take(np.repeat(places, sizes[places]))
            for name in parts[0]:
                group = group.append_column(name, [np.concatenate([part[name] for part in parts])])
            return group

        starts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // _ROWS_AT_ONCE)) + 1
        first, *rest = np.split(np.arange(len(sizes)), starts)
        group = row_group(first)
        with pq.ParquetWriter(file, group.schema, compression="zstd", store_schema=False) as writer:
            writer.write_table(group)
            for places in rest:
                writer.write_table(row_group(places))

    def read_parquet(self, file: IO[bytes]) -> None:
        """Add the fits of a file that `write_parquet` wrote."""
        for fit, pieces in groupby(_pieces_in(pq.ParquetFile(file)), itemgetter(0)):
            columns = pa.Table.from_batches(piece for _, piece in pieces).columns
            _, rows, labels, *rest = (column.to_numpy() for column in columns)
            self.add(fit, ScoredRows(rows.copy(), labels.astype(np.bool_), *map(np.array, rest)))


def _increments(counts: list[Indices]) -> pa.ListArray:
    starts, in_a_row = np.cumsum([0, *map(len, counts)]), np.concatenate(counts)
    steps = np.diff(in_a_row, prepend=0)
    steps[starts[:-1]] = in_a_row[starts[:-1]]
    return pa.ListArray.from_arrays(starts.astype(np.int32), steps.astype(np.int32))


def _pieces_in(file: pq.ParquetFile) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Yield runs of rows that belong to one fit, with the number of that fit."""
    names = [name for name in ("fit", *_COLUMNS) if name in file.schema_arrow.names]
    for group in range(file.num_row_groups):  # singly, or Arrow reads ahead
        for batch in file.read_row_group(group, names).to_batches():
            fits = batch["fit"].to_numpy()
            starts = np.flatnonzero(np.diff(fits, prepend=-1))
            for start, end in zip(starts, [*starts[1:], len(fits)], strict=True):
                yield int(fits[start]), batch[start:end]
