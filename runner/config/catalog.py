"""The cards and experiments that a user can choose from, and the checks on their files."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from runner.config.cards import ARGUMENT_KEYS, DatasetCard, DetectorCard
from runner.config.experiment import MetricCard, ProtocolCard, StudyCard
from runner.config.fields import Section
from runner.config.locations import RESOURCES, board_parts, expand_home
from runner.config.settings import CARD_GROUPS
from runner.errors import UserError, did_you_mean

LITERAL_HINT = "In YAML, None is null and (8, 8) is [8, 8]. If you mean the text, put it in quotes."
# Within braces or brackets, a comma ends the value: "(8, 8)" comes as "(8" and "8)".
_PYTHON_LITERAL = re.compile(r"None|\([^()]*,[^()]*\)|\([^()]*")
_CUT_FORMULA = re.compile(r".*\b(min|max|round)\([^()]*")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SCHEMAS: dict[str, type[Section]] = {
    "detectors": DetectorCard,
    "metrics": MetricCard,
    "protocol": ProtocolCard,
    "study": StudyCard,
}
# Keys of a card that are also common arguments, as of IForest and ShuffleSplit.
_AMBIGUOUS = {"detectors": ("max_features",), "protocol": ("test_size", "stratify", "folds")}


class Catalog:
    """The built-in configs, and those of the user's `--config-dir`."""

    def __init__(self, config_dir: Path | None = None) -> None:
        if config_dir is not None and not config_dir.is_dir():
            raise UserError(f"The config folder '{config_dir}' does not exist.")
        self.config_dir = config_dir
        # Hydra's order. A user's card replaces a built-in card, but nothing replaces conf/.
        self.import_path = [config_dir.absolute()] if config_dir else []
        self.roots = [RESOURCES / "conf", *self.import_path, RESOURCES]

    def files(self, group: str) -> dict[str, Path]:
        """Map each choice to its file. Experiments may be in subfolders, as in `paper/main`."""
        pattern = "**/*.yaml" if group == "experiment" else "*.yaml"
        found = {
            path.relative_to(root / group).with_suffix("").as_posix(): path
            for root in reversed(self.roots)
            for path in (root / group).glob(pattern)
        }
        return {name: found[name] for name in sorted(found) if not name.startswith(".")}

    def names(self, group: str) -> list[str]:
        return [*self.files(group), *(self.members() if group == "datasets" else ())]

    def detector_cards(self) -> dict[str, dict[str, Any]]:
        """Return the detector cards by target."""
        return {target_of(card): card for _, card in self._cards("detectors") if target_of(card)}

    def metric_cards(self) -> dict[str, MetricCard]:
        """Return the metric cards by name, in the order of the columns of results.csv."""
        cards = {
            name: MetricCard(**with_plain_target(card, f"metrics.{name}"))
            for name, card in self._cards("metrics")
        }
        return dict(sorted(cards.items(), key=lambda item: item[1].place))

    def metric_choice(self, name: str) -> dict[str, Any]:
        """Return the cards in a metric's file, or a blank card that saved results may fill."""
        path = self.files("metrics").get(name)
        return read_yaml(path) if path else {name: {}}

    def card(self, group: str, name: str) -> dict[str, Any]:
        """Return the card of a protocol or study, named after its file."""
        return {"name": name} | read_yaml(self.files(group)[name])

    def has_target(self, group: str, target: str) -> bool:
        """Tell whether a card has this target. Saved results may run only such code."""
        return bool(target) and any(target_of(card) == target for _, card in self._cards(group))

    def has_download(self, card: DatasetCard) -> bool:
        """Tell whether a card has this URL and file. Saved results may download only those."""
        return (card.url, card.file) in self._downloads

    @cached_property
    def _downloads(self) -> list[tuple[Any, Any]]:
        cards = [*self._cards("datasets"), *self.members().items()]
        return [(each.get("url"), each.get("file")) for _, each in cards if isinstance(each, dict)]

    def _cards(self, group: str) -> Iterator[tuple[str, Any]]:
        for name, path in self.files(group).items():
            yield from (
                read_yaml(path).items() if group in CARD_GROUPS else [(name, read_yaml(path))]
            )

    def shipped_results(self) -> dict[str, Path]:
        folders = sorted(RESOURCES.glob("reports/reference/*"))
        return {folder.name: folder for folder in folders if board_parts(folder)}

    def results_folder(self, name: str) -> Path:
        """Find a report folder by its path, or shipped results by their name."""
        path, shipped = expand_home(name), self.shipped_results()
        if path.exists():
            return path
        if name in shipped:
            return shipped[name]
        near = [*shipped, *(str(each.parent) for each in path.parent.glob("*/manifest.json"))]
        hint = f" {did_you_mean(name, near)}" if near else ""
        raise UserError(f"There is no report folder '{name}'.{hint}")

    def members(self, collection: str | None = None) -> dict[str, dict[str, Any]]:
        """Return a card for each member of one collection, or of all collections."""
        cards: dict[str, dict[str, Any]] = {}
        for name, path in self.files("datasets").items():
            if collection in (None, name) and b"members" in path.read_bytes():
                cards |= member_cards(name, read_yaml(path).get(name, {}))
        return cards

    def datasets_in(self, name: str) -> list[str]:
        """List the datasets of a collection or of a selection. Any other name stands for itself."""
        path = self.files("datasets").get(name)
        card = read_yaml(path).get(name) if path else None
        selection = card.get("selection") if isinstance(card, dict) else None
        return list(selection or (self.members(name) if path else ()) or [name])

    def require(self, group: str, name: str) -> None:
        """Refuse a choice that is absent or malformed. Hydra's own errors suggest no fix."""
        noun = group.removesuffix("s")
        if path := self.files(group).get(name):
            own = self.config_dir and self.config_dir / group / f"{name}.yaml"
            if own and own.exists() and not own.samefile(path):
                raise UserError(f"{own} has the name of a built-in {noun}. Rename it.")
            _check_file(path, group)
        elif name not in (names := self.names(group)):
            for misnamed in (root / group / f"{name}.yml" for root in self.roots):
                if misnamed.exists():
                    raise UserError(f"Hydra reads only .yaml files: rename {misnamed}.")
            if group == "datasets" and Path(name).suffix:
                raise UserError(f"datasets= takes card names. For a file, write data={name}.")
            advice = "" if self.config_dir else "; one of your own needs --config-dir DIR"
            raise UserError(
                f"There is no {noun} '{name}'. {did_you_mean(name, names)} "
                f"list={'studies' if group == 'study' else noun + 's'} shows them all{advice}."
            )


def _check_file(path: Path, group: str) -> None:
    """Refuse the mistakes in a card or an experiment that Hydra would let through."""
    if group not in (*CARD_GROUPS, "experiment"):
        return
    content = read_yaml(path)
    not_mappings = [k for k in content if k != "defaults" and not isinstance(content[k], dict)]
    if group != "experiment" and (not_mappings or not content):
        raise UserError(
            f"{path} must start with the card's name, `{path.stem}:`, "
            "and hold its keys indented below that."
        )
    for key in not_mappings:
        if key in (*CARD_GROUPS, "protocol", "study"):
            raise UserError(
                f"{path} must choose its {key} under `defaults:`, "
                f"with the line `- override /{key}: {content[key]}`."
            )
    if group in ("detectors", "experiment"):
        root = yaml.compose(path.read_bytes(), _LOADER)
        for key, node in root.value if root else ():
            if "detectors" in (group, key.value):
                _refuse_python_literals(node, path)


def _refuse_python_literals(node: Any, path: Path) -> None:
    """Refuse an unquoted None or tuple among a detector's arguments, which YAML reads as text."""
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if key.value not in ("name", "latex", "citation"):
                _refuse_python_literals(value, path)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_python_literals(item, path)
    elif not node.style and _PYTHON_LITERAL.fullmatch(node.value):
        line = node.start_mark.line + 1
        raise UserError(f"{path}, line {line}: '{node.value}' is read as text. {LITERAL_HINT}")
    elif not node.style and _CUT_FORMULA.fullmatch(node.value):
        line = node.start_mark.line + 1
        raise UserError(f"{path}, line {line}: a comma ends '{node.value}'. Quote the formula.")


def target_of(card: Any) -> str:
    """Return a card's `target` or `_target_`, or "" if it has neither."""
    return str(card.get("target", card.get("_target_", ""))) if isinstance(card, dict) else ""


def with_plain_target(card: Any, key: str) -> Any:
    """Rewrite Hydra's `_target_` as `target`, and move the arguments beside it into `params`."""
    if not isinstance(card, dict):
        return card
    if "_target_" in card:
        group = key.partition(".")[0]
        is_ours = target_of(card).startswith("runner.protocols.")
        for name in () if is_ours else _AMBIGUOUS.get(group, ()):
            if name in card:
                raise UserError(
                    f"Beside _target_, {key}.{name} could be an argument or the card's own key. "
                    "For the argument, put it under `params:`; for the key, write `target:`."
                )
        card = _from_hydra_form(card, set(_SCHEMAS[group].model_fields), key)
    arguments = {name: card[name] for name in ARGUMENT_KEYS if name in card}
    return card | _with_plain_nested_targets(arguments, key)


def _with_plain_nested_targets(value: Any, key: str) -> Any:
    if isinstance(value, list):
        return [_with_plain_nested_targets(item, key) for item in value]
    if not isinstance(value, dict):
        return value
    if "_target_" in value:
        if not key.startswith("detectors."):
            raise UserError(f"{key}._target_ is not supported: only detectors can be nested.")
        value = _from_hydra_form(value, {"params"}, key)
    return {name: _with_plain_nested_targets(value[name], f"{key}.{name}") for name in value}


def _from_hydra_form(card: dict[str, Any], own_keys: set[str], key: str) -> dict[str, Any]:
    if "target" in card:
        raise UserError(f"{key} has both `target` and `_target_`. Keep one, or rename your card.")
    for name in ("_partial_", "_args_", "_recursive_"):
        if name in card:
            raise UserError(f"{key}.{name} is not supported. Give arguments by name.")
    plain = {"target": card["_target_"]} | {name: card[name] for name in card if name in own_keys}
    # `_convert_` is ignored, because arguments are always plain lists and dicts.
    beside = {name: card[name] for name in card if name not in (*plain, "_target_", "_convert_")}
    params = plain.get("params", {})
    if not (beside and "params" in own_keys and isinstance(params, dict)):
        return plain | beside  # the schema refuses what does not belong
    if twice := [name for name in beside if name in params]:
        raise UserError(f"{key}.{twice[0]} is also under `params`. Set it in one place.")
    return plain | {"params": beside | params}


def member_cards(collection: str, card: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Split a collection's card into one card per member, named like `adbench_cardio`."""
    shared = {key: value for key, value in card.items() if key != "members"}
    cards = {}
    try:
        for name, member in card.get("members", {}).items():
            file = (shared | member)["file"].replace("{member}", name)
            place = {"file": f"{collection}/{file}", "url": card["url"] + file}
            cards[f"{collection}_{name}"] = shared | member | {"collection": collection} | place
    except (AttributeError, KeyError, TypeError):
        raise UserError(
            f"The collection '{collection}' needs a url, and members that each name a file."
        ) from None
    return cards


def read_yaml(path: Path) -> dict[Any, Any]:
    try:
        content = _parse_yaml(path.read_bytes())
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise UserError(f"{path} must hold `key: value` lines.")
    return content


@cache
def _parse_yaml(content: bytes) -> Any:
    return yaml.load(content, _LOADER)
