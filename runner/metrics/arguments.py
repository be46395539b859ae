"""Checks on the arrays that users pass to the metrics."""

import numpy as np
from numpy.typing import ArrayLike

from runner.arrays import Flags, Floats
from runner.errors import UserError


def checked_scores(values: ArrayLike, name: str, *, length: int | None = None) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} must hold numbers: {error}.") from None
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or not array.size:
        raise UserError(f"{name} must hold one value per row, but has shape {array.shape}.")
    if length is not None and len(array) != length:
        raise UserError(f"{name} has {len(array)} values, but y_true has {length}.")
    if not np.isfinite(array).all():
        raise UserError(f"{name} holds NaN or infinite values.")
    return array


def checked_flags(values: ArrayLike, name: str, *, length: int | None = None) -> Flags:
    array = checked_scores(values, name, length=length)
    flags: Flags = array == 1
    if (others := array[~flags & (array != 0)]).size:
        raise UserError(
            f"{name} must be 1 for an outlier and 0 for an inlier, but holds {others[0]:g}. "
            f"Say which value is the outlier, as in {name} == {others[0]:g}."
        )
    return flags
