"""What a file's name says about its format."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from io import BufferedIOBase
from pathlib import Path
from typing import Literal

Format = Literal["text", "workbook", "parquet", "npz", "matlab"]

FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".arff"), "text"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    ".npz": "npz",
    ".mat": "matlab",
}
_UNPACKERS: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}


def format_of(path: Path) -> Format | None:
    """None where there is no reader. Only text may be compressed."""
    if path.suffix.lower() in _UNPACKERS:
        return "text" if FORMATS.get(Path(path.stem).suffix.lower(), "text") == "text" else None
    return FORMATS.get(path.suffix.lower())


def dataset_name(path: Path) -> str:
    stem = Path(path.stem)
    packed = path.suffix.lower() in _UNPACKERS and stem.suffix.lower() in FORMATS
    return stem.stem if packed else path.stem


def open_unpacked(path: Path) -> BufferedIOBase:
    unpack = _UNPACKERS.get(path.suffix.lower())
    return unpack(path) if unpack else path.open("rb")
