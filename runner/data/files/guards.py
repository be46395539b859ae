"""Refuse files that are too large or damaged, with a message that names them."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from runner.data.files.discovery import UNPACKERS
from runner.data.files.names import shortened
from runner.errors import UserError

MAX_VALUES = 500_000_000  # 4 GB as float64
MAX_BYTES = 8_000_000_000


def check_values(count: int, what: str = "it") -> None:
    if count > MAX_VALUES:
        raise UserError(
            f"{what} holds more than the limit of {MAX_VALUES:,} values (rows times columns). "
            "Save fewer rows or columns."
        )


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise UserError(
            f"it is larger than the limit of {MAX_BYTES / 1e9:g} GB of uncompressed text. "
            "Save fewer rows or columns."
        )


def read_unpacked(path: Path) -> bytes:
    """Return the bytes of a text file, which may be compressed, if it is within the limits."""
    check_bytes(size := path.stat().st_size)
    unpack = UNPACKERS.get(path.suffix.lower())
    with unpack(path) if unpack else path.open("rb") as stream:
        if unpack or size > MAX_VALUES:  # each value takes at least a byte
            _check_text(stream)
            stream.seek(0)
        return stream.read()


def _check_text(stream: BufferedIOBase) -> None:
    """Count bytes and values block by block. A value ends at a line end or the usual separator."""
    counts = np.zeros(6, dtype=np.int64)
    while len(block := np.frombuffer(stream.read(1 << 18), dtype=np.uint8)):
        is_blank = (block == ord(" ")) | (block == ord("\t"))
        ends = [*(block == byte for byte in b"\n,;|\t"), is_blank[1:] & ~is_blank[:-1]]
        counts += [np.count_nonzero(end) for end in ends]
        check_bytes(stream.tell())
        check_values(counts[0] + counts[1:].max())


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Prefix the file's name to any UserError raised inside."""
    try:
        yield
    except UserError as error:
        raise type(error)(f"{source}: {error}") from None
    except MemoryError:
        raise UserError(f"{source}: there is not enough free memory to read it.") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Turn whatever a library's parser raises at a damaged file into a UserError."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        cause = shortened(" ".join(str(error).split()).rstrip("."), 120)
        raise UserError(f"it is cut off, damaged or not {kind} ({cause}).") from None
