"""Arrays that workers read from a scratch folder, so that no task carries data."""

from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def checksum(*arrays: NDArray[Any]) -> str:
    digest = sha256()
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def stage(array: NDArray[Any], folder: Path) -> str:
    """Write an array once, under a name made from its content."""
    name = f"{checksum(array)}.npy"
    if not (folder / name).exists():
        np.save(folder / name, array, allow_pickle=False)
    return name


@dataclass(frozen=True, slots=True)
class StagedRows:
    """All that a worker learns of the data."""

    matrix: str
    train: str
    test: str | None
    categorical: tuple[int, ...]
    scaler: str
    train_rows: int
    scored_rows: int
    features: int  # before categories are encoded
    revealed: str | None = None  # a 0 or 1 for each training row, for a detector that needs labels

    def unlabelled(self) -> "StagedRows":
        return self if self.revealed is None else replace(self, revealed=None)

    @property
    def files(self) -> list[str]:
        names = (self.matrix, self.train, self.test, self.revealed)
        return [name for name in names if name is not None]
