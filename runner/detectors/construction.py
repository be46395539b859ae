"""From a card's target and parameters to a detector object."""

import inspect
import pickle
from copy import deepcopy
from importlib import import_module
from pathlib import Path
from typing import Any

from runner.errors import UserError, did_you_mean
from runner.execution.tasks import Blueprint

_PACKAGE_OF_MODULE = {"sklearn": "scikit-learn", "yaml": "pyyaml", "cv2": "opencv-python"}


def construct(blueprint: Blueprint, scratch: Path, offered: dict[str, Any]) -> Any:
    """`offered` holds `random_state` and the like, for a detector that takes and lacks them."""
    if blueprint.pickled is None:
        return _instance(blueprint.target, blueprint.params, offered)
    # The run itself wrote this file, from the caller's object, into its private scratch folder.
    detector = pickle.loads((scratch / blueprint.pickled).read_bytes())
    params = detector.get_params() if hasattr(detector, "get_params") else {}
    unseeded = [name for name in params if name.endswith("random_state") and params[name] is None]
    if unseeded:
        detector.set_params(**dict.fromkeys(unseeded, offered["random_state"]))
    elif getattr(detector, "random_state", 0) is None:
        detector.random_state = offered["random_state"]
    return detector


def targets_in(value: Any) -> list[str]:
    """The targets of the detectors nested in a card's parameters."""
    if isinstance(value, list):
        return [target for item in value for target in targets_in(item)]
    if isinstance(value, dict):
        return ([value["target"]] if _is_card(value) else []) + targets_in(list(value.values()))
    return []


def all_targets(blueprint: Blueprint) -> list[str]:
    return [blueprint.target, *targets_in(list(blueprint.params.values()))]


def can_fit_and_score(detector: Any) -> bool:
    """Of a class or an object. scikit-learn's LOF hides its methods until `novelty` is set."""
    return hasattr(detector, "fit") and any(
        hasattr(detector, method) or hasattr(type(detector), method)
        for method in ("decision_function", "score_samples")
    )


def check_blueprint(name: str, blueprint: Blueprint) -> None:
    """Refuse, before any fit, a card that no fit could use."""
    try:
        factory, *_nested = map(load_target, all_targets(blueprint))
    except UserError as error:
        raise UserError(f"The detector '{name}' cannot be loaded. {error}") from None

    if inspect.isclass(factory) and not can_fit_and_score(factory):
        raise UserError(
            f"The detector '{name}' needs the methods fit(X) and decision_function(X), "
            f"which {blueprint.target} lacks."
        )
    accepted = inspect.signature(factory).parameters
    named = {
        key: p for key, p in accepted.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    }
    if not any(p.kind is p.VAR_KEYWORD for p in accepted.values()):
        for key in blueprint.params.keys() - named.keys():
            hint = did_you_mean(key, named) if named else "It takes none."
            raise UserError(f"The detector '{name}' has no parameter '{key}'. {hint}")
    given = {*blueprint.params, "random_state", "n_features", "device"}
    for key, parameter in named.items():
        if parameter.default is parameter.empty and key not in given:
            raise UserError(f"The detector '{name}' needs the parameter '{key}' in its params.")


def load_target(target: str) -> Any:
    module_name, _, attribute = target.rpartition(".")
    if not module_name:
        raise UserError(f"Its target '{target}' must be a module and a class: my_module.MyClass.")
    try:
        module = import_module(module_name)
    except (Exception, SystemExit) as error:
        raise UserError(_import_problem(module_name, error)) from None
    if not callable(factory := getattr(module, attribute, None)):
        classes = [name for name, value in vars(module).items() if inspect.isclass(value)]
        raise UserError(f"{module_name} has no '{attribute}'. {did_you_mean(attribute, classes)}")
    return factory


def _import_problem(module_name: str, error: BaseException) -> str:
    cause = error if isinstance(error, ModuleNotFoundError) else error.__context__
    if not isinstance(cause, ModuleNotFoundError) or cause.name is None:
        return f"Importing {module_name} raised {type(error).__name__}: {error}"
    top = cause.name.partition(".")[0]
    install = f"pip install {_PACKAGE_OF_MODULE.get(top, top)}"
    if module_name.startswith("pyod.") and top != "pyod":
        return f"It needs the package {top}: {install}"
    if top != cause.name:
        return f"There is no module {cause.name}."
    return (
        f"There is no module {top}. Put {top}.py in the working directory or, "
        f"if it is a published package, install it: {install}"
    )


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
    if target == "pyod.models.lunar.LUNAR" and offered.get("device") == "cpu":
        # It has no device argument, and takes any GPU that it sees.
        with import_module("unittest.mock").patch("torch.cuda.is_available", lambda: False):
            return factory(**arguments)
    return factory(**arguments)


def _built(value: Any, offered: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_built(item, offered) for item in value]
    if isinstance(value, dict) and _is_card(value):
        return _instance(value["target"], value.get("params", {}), offered)
    return deepcopy(value)
