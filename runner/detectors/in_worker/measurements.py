"""What a fitted detector tells of itself, such as its number of parameters."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from math import isfinite
from typing import Any

# Where PyOD's deep detectors keep their networks, and the epochs that they always run in full.
_PYOD_NETWORKS = {
    "pyod.models.base_dl.BaseDeepLearningDetector": ("model", "epoch_num"),
    "pyod.models.deep_svdd.DeepSVDD": ("model_", "epochs"),
    "pyod.models.lunar.LUNAR": ("network", "n_epochs"),
    "pyod.models.dif.DIF": ("net_lst", ""),
}


def measurements_of(detector: Any, *, is_built_in: bool) -> dict[str, float]:
    """Return the numbers in a detector's `measurements_`, and warn of anything else there."""
    given = getattr(detector, "measurements_", None)
    if given is None:
        return _of_pyod_network(detector) if is_built_in else {}
    if not isinstance(given, Mapping):
        warnings.warn("measurements_ is no dict, and is left out", stacklevel=1)
        return {}
    numbers = {}
    for name, value in given.items():
        if (number := _finite_number(value)) is None:
            warnings.warn(f"measurements_[{name!r}] is no finite number", stacklevel=1)
        else:
            numbers[str(name)] = number
    return numbers


def _finite_number(value: Any) -> float | None:
    with suppress(TypeError, ValueError, RuntimeError):  # the last is torch's
        return float(value) if isfinite(value) else None
    return None


def _of_pyod_network(detector: Any) -> dict[str, float]:
    for kind in type(detector).__mro__:
        if attributes := _PYOD_NETWORKS.get(f"{kind.__module__}.{kind.__name__}"):
            held, epochs = getattr(detector, attributes[0]), getattr(detector, attributes[1], 0)
            networks = held if isinstance(held, list) else [held]
            size = sum(each.numel() for network in networks for each in network.parameters())
            return {"parameters": size} | ({"epochs": epochs} if epochs else {})
    return {}
