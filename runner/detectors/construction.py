"""What a worker is told about a detector, and how it makes the object from that."""

import inspect
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

from runner.data.staging import StagedRows
from runner.errors import UserError, did_you_mean
from runner.execution.recording import Code


@dataclass(frozen=True, slots=True)
class Blueprint:
    """How to make a detector: import `target` and call it, or load the staged object `pickled`."""

    target: str
    params: dict[str, Any]
    convention: str | None = None
    needs_labels: bool = False
    warm_up: bool = False
    takes_any_gpu: bool = False
    is_built_in: bool = False  # made only of PyOD's, scikit-learn's and our own cards' classes
    pickled: str | None = None

    @property
    def targets(self) -> list[str]:
        """Its own, and those of the detectors among its parameters. An object has none."""
        return [] if self.pickled else [self.target, *targets_in(list(self.params.values()))]


class Inspection(NamedTuple):
    """What a worker finds out about a blueprint."""

    code: Code
    uses_device: bool


@dataclass(frozen=True, slots=True)
class FitJob:
    """All that a worker is told about one fit."""

    blueprint: Blueprint
    code_digest: str
    versions: dict[str, str]
    rows: StagedRows
    seed: int
    device: str
    measure_memory: bool
    most_neighbours: int | None = None  # set where one neighbour search serves several fits


def targets_in(value: Any) -> list[str]:
    """The targets of the detectors nested in a card's parameters."""
    if isinstance(value, list):
        return [target for item in value for target in targets_in(item)]
    if not isinstance(value, dict):
        return []
    nested = targets_in(list(value.values()))
    return [value["target"], *nested] if _is_card(value) else nested


def construct(blueprint: Blueprint, offered: dict[str, Any]) -> Any:
    """`offered` holds `random_state` and the like, for a detector that takes and lacks them."""
    with ExitStack() as stack:
        if blueprint.takes_any_gpu and offered.get("device") == "cpu":
            load_target(blueprint.target)
            stack.enter_context(
                replaced(import_module("torch.cuda"), "is_available", lambda: False)
            )
        return _instance(blueprint.target, blueprint.params, offered)


def seeded(detector: Any, seed: int) -> Any:
    """A caller's object, with the seed wherever it has a `random_state` of None."""
    params = detector.get_params() if hasattr(detector, "get_params") else {}
    unseeded = [name for name in params if name.endswith("random_state") and params[name] is None]
    if unseeded:
        detector.set_params(**dict.fromkeys(unseeded, seed))
    elif getattr(detector, "random_state", 0) is None:
        detector.random_state = seed
    return detector


def load_target(target: str) -> Any:
    module_name, _, attribute = target.rpartition(".")
    if not module_name:
        raise UserError(f"Its target '{target}' must be a module and a class: my_module.MyClass.")
    module = import_module(module_name)
    if not callable(factory := getattr(module, attribute, None)):
        classes = [name for name, value in vars(module).items() if inspect.isclass(value)]
        raise UserError(f"{module_name} has no '{attribute}'. {did_you_mean(attribute, classes)}")
    return factory


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Give a module or a class another attribute for a while."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def _is_card(value: dict[str, Any]) -> bool:
    return isinstance(value.get("target"), str) and value.keys() <= {"target", "params"}


def _instance(target: str, params: dict[str, Any], offered: dict[str, Any]) -> Any:
    factory = load_target(target)
    accepted = inspect.signature(factory).parameters
    taken = {key: value for key, value in offered.items() if key in accepted}
    # An optional n_features is the detector's own parameter, such as the size of a subspace.
    if "n_features" in taken and accepted["n_features"].default is not inspect.Parameter.empty:
        del taken["n_features"]
    arguments = taken | {key: _built(value, offered) for key, value in params.items()}
    detector = factory(**arguments)
    # XGBoost takes its seed through **kwargs, and shows that only among its parameters.
    takes_any = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    if takes_any and "random_state" in offered.keys() - arguments.keys():
        with suppress(AttributeError):  # not in scikit-learn's manner
            if "random_state" in detector.get_params():
                detector.set_params(random_state=offered["random_state"])
    return detector


def _built(value: Any, offered: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_built(item, offered) for item in value]
    if isinstance(value, dict) and _is_card(value):
        return _instance(value["target"], value.get("params", {}), offered)
    return deepcopy(value)
