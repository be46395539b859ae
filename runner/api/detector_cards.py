"""A caller's detectors as cards, with the pickles of those that no card can describe."""

import inspect
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, Protocol

from runner.config.cards import ARGUMENT_KEYS, OBJECT_PREFIX, DetectorCard
from runner.config.catalog import Catalog, read_yaml
from runner.config.compose import composed_config
from runner.config.overrides import Override
from runner.detectors.conventions import check_interface, needs_labels
from runner.detectors.objects import Pickled, library_patches, pickled
from runner.errors import UserError
from runner.source_files import DETECTOR_LIBRARIES

# All other keys hold the class's arguments too, as those beside Hydra's `_target_` do.
_OWN_KEYS = DetectorCard.model_fields.keys() - ARGUMENT_KEYS


class Estimator(Protocol):
    @property
    def fit(self) -> Callable[..., Any]: ...


Detector = str | Estimator | type[Estimator]
Detectors = Detector | Sequence[Detector] | Mapping[str, Detector | dict[str, Any]]


def detector_cards(
    detectors: Mapping[str, Any], overrides: list[Override], catalog: Catalog
) -> tuple[dict[str, Any], dict[str, Pickled]]:
    names = [item for item in detectors.values() if isinstance(item, str)]
    selection = Override("", "detectors", f"[{','.join(names)}]")
    selected = composed_config([*overrides, selection], catalog)["detectors"]
    cards: dict[str, Any] = {}
    pickles = {}
    for name, item in detectors.items():
        if isinstance(item, str):
            # A card's file is usually, but not always, named after its one key.
            for key in read_yaml(catalog.files("detectors")[item]):
                if key == item and name != item:  # the caller has renamed it
                    cards[name] = selected[key] | {"name": name}
                else:
                    cards[key] = selected[key]
            continue
        card = item if isinstance(item, dict) else {"target": item}
        objects: dict[str, Any] = {}
        if isinstance(card.get("target", ""), str):
            arguments = {key: _as_data(card[key], objects) for key in card if key not in _OWN_KEYS}
            cards[name] = card | arguments
        elif card.keys() & ARGUMENT_KEYS:
            raise UserError(
                f"The detector '{name}' has params or a grid, so its target must be a class's "
                "name, such as 'pyod.models.knn.KNN'."
            )
        else:
            stated = {key: card[key] for key in card if key != "target"}
            cards[name] = _card_of(_estimator(name, card["target"]), objects) | stated
        if objects:
            pickles[name] = _pickled(name, objects)
    return cards, pickles


def _estimator(name: str, item: Any) -> Any:
    """Check a class or an object. A library's class becomes an object, so that it gets a card."""
    check_interface(name, item)
    if inspect.isclass(item) and _import_name(item).partition(".")[0] in DETECTOR_LIBRARIES:
        with suppress(TypeError):  # it needs arguments, which the run may have to offer
            return item()
    return item


def _card_of(estimator: Any, objects: dict[str, Any]) -> dict[str, Any]:
    # What a built-in card knows of the class holds for the object too.
    known = Catalog().detector_cards().get(_import_name(type(estimator)), {})
    card = {key: value for key, value in known.items() if key not in {"name", *ARGUMENT_KEYS}}
    if needs_labels(estimator):
        card["needs_labels"] = True
    card |= _nested_card(estimator, objects)
    return card | {"deterministic": False} if objects else card


def _as_data(value: Any, objects: dict[str, Any]) -> Any:
    """Return a card's arguments as plain data, with a nested card in place of each object."""
    if isinstance(value, list | range):
        return [_as_data(item, objects) for item in value]
    if isinstance(value, dict):
        return {key: _as_data(item, objects) for key, item in value.items()}
    is_plain = value is None or type(value) in (bool, int, float, str)
    return value if is_plain else _nested_card(value, objects)


def _nested_card(value: Any, objects: dict[str, Any]) -> dict[str, Any]:
    """Return an object's target and params. If those cannot rebuild it, add it to `objects`."""
    kind, is_code = type(value), inspect.isclass(value) or inspect.isroutine(value)
    name = _import_name(value if is_code else kind)
    params = _changed_params(value) if hasattr(value, "fit") and not is_code else None
    if (
        params is not None
        and name.partition(".")[0] in DETECTOR_LIBRARIES
        and getattr(sys.modules.get(name.rpartition(".")[0]), kind.__name__, None) is kind
        and _rebuilds(value, params)
        and not any(library_patches())
    ):
        return {"target": name, "params": params}
    targets = (OBJECT_PREFIX + name + (f" ({n})" if n > 1 else "") for n in count(1))
    objects[target := next(each for each in targets if objects.get(each, value) is value)] = value
    return {"target": target, "params": {k: v for k, v in (params or {}).items() if _is_json(v)}}


def _import_name(code: Any) -> str:
    """Return the public name of a class or function, such as "sklearn.svm.SVC"."""
    return f"{str(getattr(code, '__module__', '')).partition('._')[0]}.{code.__qualname__}"


def _changed_params(estimator: Any) -> dict[str, Any]:
    accepted = inspect.signature(type(estimator)).parameters
    values = {key: getattr(estimator, key) for key in accepted if hasattr(estimator, key)}
    return {
        key: value for key, value in values.items() if repr(value) != repr(accepted[key].default)
    }


def _rebuilds(estimator: Any, params: dict[str, Any]) -> bool:
    """Return whether these parameters alone rebuild the object."""
    return _is_json(params) and repr(vars(type(estimator)(**params))) == repr(vars(estimator))


def _is_json(value: Any) -> bool:
    try:
        return bool(json.loads(json.dumps(value, allow_nan=False)) == value)
    except (TypeError, ValueError):
        return False


def _pickled(name: str, objects: dict[str, Any]) -> Pickled:
    try:
        return pickled(objects)
    except Exception as error:
        raise UserError(
            f"The detector '{name}' cannot be sent to a worker process: {error}. "
            "Open files, locks and connections in fit(), not before, or give the detector a card."
        ) from None
