"""A caller's detectors as cards, with the pickles of those that no card can describe."""

import inspect
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from runner.api.naming import with_names
from runner.config.cards import OBJECT_PREFIX
from runner.config.catalog import Catalog, read_yaml
from runner.config.compose import composed_config
from runner.config.overrides import Override
from runner.detectors import objects
from runner.detectors.conventions import can_fit_and_score, needs_labels
from runner.errors import UserError


class Estimator(Protocol):
    @property
    def fit(self) -> Callable[..., Any]: ...


Detector = str | Estimator | type[Estimator]
Detectors = Detector | Sequence[Detector] | Mapping[str, Detector | dict[str, Any]]


def named_detectors(detectors: Detectors) -> dict[str, Any]:
    if isinstance(detectors, Mapping):
        return dict(detectors)
    items = detectors if isinstance(detectors, list | tuple) else [detectors]
    return with_names(items, _class_name)


def detector_cards(
    detectors: Mapping[str, Any], overrides: list[Override], catalog: Catalog
) -> tuple[dict[str, Any], dict[str, bytes]]:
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
        if isinstance(card.get("target", ""), str):
            cards[name] = card
            continue
        if card.keys() & {"params", "grid"}:
            raise UserError(
                f"The detector '{name}' has params or a grid, so its target must be a class's "
                "name, such as 'pyod.models.knn.KNN'."
            )
        estimator = _estimator(name, card["target"])
        cards[name] = _card_of(estimator) | {key: card[key] for key in card if key != "target"}
        if cards[name]["target"].startswith(OBJECT_PREFIX):
            pickles[name] = _pickled(name, estimator)
    return cards, pickles


def _class_name(item: Any) -> str:
    return item.__name__ if inspect.isclass(item) else type(item).__name__


def _estimator(name: str, item: Any) -> Any:
    if not can_fit_and_score(item):
        raise UserError(
            f"The detector '{name}' must be a card's name, or have fit(X) and decision_function(X)."
        )
    try:
        return item() if inspect.isclass(item) else item
    except TypeError as error:
        raise UserError(f"Pass the detector '{name}' as an object: {error}.") from None


def _card_of(estimator: Any) -> dict[str, Any]:
    kind = type(estimator)
    public_module = kind.__module__.partition("._")[0]
    target = f"{public_module}.{kind.__qualname__}"
    # What a built-in card knows of the class holds for the object too.
    known = Catalog().detector_cards().get(target, {})
    card = {key: value for key, value in known.items() if key not in ("name", "params", "grid")}
    if needs_labels(estimator):
        card["needs_labels"] = True

    params = _changed_params(estimator)
    if (
        public_module.startswith(("pyod.", "sklearn."))
        and getattr(sys.modules[public_module], kind.__name__, None) is kind
        and _rebuilds(estimator, params)
        and not any(objects.library_patches())
    ):
        return card | {"target": target, "params": params}
    shown = {key: value for key, value in params.items() if _is_json(value)}
    return card | {"target": OBJECT_PREFIX + target, "params": shown, "deterministic": False}


def _changed_params(estimator: Any) -> dict[str, Any]:
    accepted = inspect.signature(type(estimator)).parameters
    values = {key: getattr(estimator, key) for key in accepted if hasattr(estimator, key)}
    return {
        key: value for key, value in values.items() if repr(value) != repr(accepted[key].default)
    }


def _rebuilds(estimator: Any, params: dict[str, Any]) -> bool:
    """Whether these parameters are all there is to the object."""
    return _is_json(params) and repr(vars(type(estimator)(**params))) == repr(vars(estimator))


def _is_json(value: Any) -> bool:
    try:
        return bool(json.loads(json.dumps(value, allow_nan=False)) == value)
    except (TypeError, ValueError):
        return False


def _pickled(name: str, estimator: Any) -> bytes:
    try:
        return objects.pickled(estimator)
    except Exception as error:
        raise UserError(
            f"The detector '{name}' cannot be sent to a worker process: {error}. "
            "Open files, locks and connections in fit(), not before, or give the detector a card."
        ) from None
