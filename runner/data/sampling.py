"""Sample rows. Rows are dropped, never copied, and keep their order."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from runner.arrays import Flags, Floats, Indices

_FIRST_ROWS = 100
_BLOCK_CELLS = 2**16  # few enough to stay in the processor's cache


def row_identities(X: Floats) -> Indices:
    """Number the distinct rows, so that equal rows get the same number."""
    return np.asarray(pd.factorize(row_hashes(X))[0], dtype=np.intp)


def row_hashes(X: Floats) -> NDArray[np.uint64]:
    # Odd weights lose no bit of a cell's hash, and make it count which column the cell is in.
    weights = np.random.default_rng(0).integers(2**64, size=X.shape[1], dtype=np.uint64) | 1
    hashes = [
        # Adding zero turns -0.0 into 0.0, which would hash differently.
        pd.util.hash_array((block + 0.0).ravel()).reshape(block.shape) @ weights
        for block in np.array_split(X, X.size // _BLOCK_CELLS + 1)
    ]
    return np.concatenate(hashes)


def first_occurrences(identities: Indices) -> Indices:
    return np.sort(np.unique(identities, return_index=True)[1])


def first_of_each_class(X: Floats, y: Flags) -> list[Floats]:
    """Return the first outliers and the first inliers, as a quick test of what parts them."""
    return [X[np.flatnonzero(of_class)[:_FIRST_ROWS]] for of_class in (y, ~y)]


def stratified_sample(rows: Indices, strata: NDArray[Any], size: int, seed: int) -> Indices:
    """Draw `size` of the `rows`, keeping each stratum's share to the nearest row."""
    if len(rows) <= size:
        return rows
    shuffled = np.random.default_rng([seed, 1]).permutation(rows)
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    evenly_spaced = (2 * np.arange(size) + 1) * len(rows) // (2 * size)
    return np.sort(by_stratum[evenly_spaced])


def at_outlier_rate(rows: Indices, y: Flags, rate: float, seed: int) -> Indices:
    """Reach the outlier rate by dropping rows of the class that is in excess."""
    rng = np.random.default_rng([seed, 2])
    outliers, inliers = rng.permutation(rows[y[rows]]), rng.permutation(rows[~y[rows]])
    if len(outliers) > rate * len(rows):
        outliers = outliers[: round(len(inliers) * rate / (1 - rate))]
    else:
        inliers = inliers[: round(len(outliers) * (1 - rate) / rate)]
    return np.sort(np.concatenate([outliers, inliers]))


def sample_with_outliers(
    rows: Indices, y: Flags, is_fixed_training: Flags, size: int, fewest: int, seed: int
) -> Indices:
    """Draw a stratified sample, with extra outliers if it has fewer than `fewest` to score."""
    strata = y + np.int8(2) * is_fixed_training  # bytes, which NumPy sorts in linear time
    sample = stratified_sample(rows, strata, size, seed)
    is_scorable = y & ~is_fixed_training
    outliers = rows[is_scorable[rows]]
    wanted = min(fewest, len(outliers), size // 2)
    if is_scorable[sample].sum() >= wanted:
        return sample
    kept = stratified_sample(outliers, strata, wanted, seed)
    others = stratified_sample(rows[~is_scorable[rows]], strata, size - wanted, seed)
    return np.sort(np.concatenate([kept, others]))


def share_of_each_class(rows: Indices, y: Flags, share: float, seed: int) -> Indices:
    """Draw a share of the outliers among `rows`, and then of the inliers, each rounded up."""
    classes = (rows[y[rows]], rows[~y[rows]])
    return np.concatenate(
        [stratified_sample(each, y, ceil(share * len(each)), seed) for each in classes]
    )
