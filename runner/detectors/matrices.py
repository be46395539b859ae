"""A split's preprocessed rows, prepared once in a worker and lent to each of its fits."""

from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from runner.arrays import Floats
from runner.data.preprocessing import preprocessed
from runner.data.staging import StagedRows
from runner.errors import writing_to_scratch


class LentMatrix:
    """Lent copy-on-write: nothing is copied, and a fit that changes its input harms no other."""

    def __init__(self, X: Floats, scratch: Path) -> None:
        self.shape = X.shape
        with writing_to_scratch():
            self.file = TemporaryFile(dir=scratch)  # noqa: SIM115 (lives as long as the matrix)
            self.file.write(X.data)
            self.file.flush()

    def __call__(self) -> Floats:
        return np.asarray(np.memmap(self.file, dtype=np.float64, mode="c", shape=self.shape))


@lru_cache(maxsize=1)
def lent_matrices(rows: StagedRows, scratch: Path) -> tuple[LentMatrix, LentMatrix | None]:
    """The training rows, and the test rows where there are any."""
    X = np.asarray(np.load(scratch / rows.matrix, mmap_mode="r"))
    parts = [X[np.load(scratch / name)] for name in (rows.train, rows.test) if name is not None]
    train, *test = (
        LentMatrix(part, scratch) for part in preprocessed(parts, rows.categorical, rows.scaler)
    )
    return train, test[0] if test else None
