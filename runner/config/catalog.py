"""The cards, experiments and protocols that a user can choose from."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from runner.config.cards import DatasetCard, DetectorCard
from runner.config.experiment import MetricCard, ProtocolCard, StudyCard
from runner.config.fields import Section
from runner.config.locations import RESOURCES, typed_path
from runner.errors import UserError, did_you_mean

_NOUNS = {"detectors": "detector", "datasets": "dataset", "metrics": "metric"}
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
        """Each choice's file by its name. Experiments may be in subfolders, as in `paper/main`."""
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
        """Each card, by its target."""
        cards = (
            card for path in self.files("detectors").values() for card in read_yaml(path).values()
        )
        return {target_of(card): card for card in cards if target_of(card)}

    def metric_cards(self) -> dict[str, MetricCard]:
        """Each card by its name, in the order of the columns of results.csv."""
        cards = {
            name: MetricCard(**with_plain_target(card, "metrics", f"metrics.{name}"))
            for path in self.files("metrics").values()
            for name, card in read_yaml(path).items()
        }
        return dict(sorted(cards.items(), key=lambda item: item[1].place))

    def card(self, group: str, name: str) -> dict[str, Any]:
        """The card of a protocol or study, which is named after its file."""
        return {"name": name} | read_yaml(self.files(group)[name])

    def names_target(self, group: str, target: str) -> bool:
        """Whether a card here names this code, so that saved results may ask for it to be run."""
        contents = [read_yaml(path) for path in self.files(group).values()]
        cards = [*contents, *(value for content in contents for value in content.values())]
        return bool(target) and target in map(target_of, cards)

    def has_download(self, card: DatasetCard) -> bool:
        """Whether a card here names this file, so that saved results may have it fetched."""
        contents = [*map(read_yaml, self.files("datasets").values()), self.members()]
        cards = [each for content in contents for each in content.values()]
        known = [(each.get("url"), each.get("file")) for each in cards if isinstance(each, dict)]
        return (card.url, card.file) in known

    def shipped_results(self) -> dict[str, Path]:
        manifests = sorted(RESOURCES.glob("reports/reference/*/manifest.json"))
        return {path.parent.name: path.parent for path in manifests}

    def results_folder(self, name: str) -> Path:
        """A report folder, or the name of shipped results."""
        path, shipped = typed_path(name), self.shipped_results()
        if path.exists():
            return path
        if name in shipped:
            return shipped[name]
        near = [*shipped, *(str(each.parent) for each in path.parent.glob("*/manifest.json"))]
        hint = f" {did_you_mean(name, near)}" if near else ""
        raise UserError(f"There is no report folder '{name}'.{hint}")

    def members(self, collection: str | None = None) -> dict[str, dict[str, Any]]:
        """The cards of the members of one collection, or of all."""
        cards: dict[str, dict[str, Any]] = {}
        for name, path in self.files("datasets").items():
            if collection in (None, name) and b"members" in path.read_bytes():
                cards |= member_cards(name, read_yaml(path).get(name, {}))
        return cards

    def require(self, group: str, name: str) -> Path | None:
        """The file of a choice; None for a collection's member, which has none of its own."""
        files = self.files(group)
        if name in files:
            self._refuse_hidden(group, name, files[name])
            return files[name]
        names = self.names(group)
        if name in names:
            return None
        for misnamed in (root / group / f"{name}.yml" for root in self.roots):
            if misnamed.exists():
                raise UserError(f"Hydra reads only .yaml files: rename {misnamed}.")
        if group == "datasets" and Path(name).suffix:
            raise UserError(f"datasets= takes card names. For a file, write data={name}.")
        noun = _NOUNS.get(group, group)
        own = "" if self.config_dir else "; one of your own needs --config-dir DIR"
        raise UserError(
            f"There is no {noun} '{name}'. {did_you_mean(name, names)} "
            f"list={'studies' if group == 'study' else noun + 's'} shows them all{own}."
        )

    def _refuse_hidden(self, group: str, name: str, chosen: Path) -> None:
        own = self.config_dir and self.config_dir / group / f"{name}.yaml"
        if own and own.exists() and not own.samefile(chosen):
            raise UserError(
                f"{own} has the name of a built-in {_NOUNS.get(group, group)}. Rename it."
            )


def target_of(card: Any) -> str:
    """The code that a card names, in our spelling or Hydra's; empty if there is none."""
    return str(card.get("target", card.get("_target_", ""))) if isinstance(card, dict) else ""


def with_plain_target(card: Any, group: str, key: str) -> Any:
    """A card with `target` for Hydra's `_target_`, and the arguments beside that in `params`."""
    if not isinstance(card, dict):
        return card
    if "_target_" in card:
        is_ours = target_of(card).startswith("runner.protocols.")
        for name in () if is_ours else _AMBIGUOUS.get(group, ()):
            if name in card:
                raise UserError(
                    f"Beside _target_, {key}.{name} could be an argument or the card's own key. "
                    "For the argument, put it under `params:`; for the key, write `target:`."
                )
        card = _from_hydras_form(card, set(_SCHEMAS[group].model_fields), key)
    arguments = {name: card[name] for name in ("params", "grid") if name in card}
    return card | _with_plain_nested_targets(arguments, group, key)


def _with_plain_nested_targets(value: Any, group: str, key: str) -> Any:
    if isinstance(value, list):
        return [_with_plain_nested_targets(item, group, key) for item in value]
    if not isinstance(value, dict):
        return value
    if "_target_" in value:
        if group != "detectors":
            raise UserError(f"{key}._target_ is not supported: only detectors can be nested.")
        value = _from_hydras_form(value, {"params"}, key)
    return {
        name: _with_plain_nested_targets(item, group, f"{key}.{name}")
        for name, item in value.items()
    }


def _from_hydras_form(card: dict[str, Any], own_keys: set[str], key: str) -> dict[str, Any]:
    if "target" in card:
        raise UserError(f"{key} has both `target` and `_target_`. Keep one, or use a new name.")
    for name in ("_partial_", "_args_", "_recursive_"):
        if name in card:
            raise UserError(f"{key}.{name} is not supported. Give arguments by name.")
    plain = {"target": card["_target_"]} | {name: card[name] for name in card if name in own_keys}
    # `_convert_` has nothing to do, as arguments are always plain lists and dicts.
    beside = {name: card[name] for name in card if name not in (*plain, "_target_", "_convert_")}
    params = plain.get("params", {})
    if not (beside and "params" in own_keys and isinstance(params, dict)):
        return plain | beside  # the schema refuses what does not belong
    if twice := [name for name in beside if name in params]:
        raise UserError(f"{key}.{twice[0]} is also under `params`. Set it in one place.")
    return plain | {"params": beside | params}


def member_cards(collection: str, card: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A collection's card as one card per member, named like `adbench_cardio`."""
    shared = {key: value for key, value in card.items() if key != "members"}
    cards = {}
    try:
        for name, member in card.get("members", {}).items():
            place = {"file": f"{collection}/{member['file']}", "url": card["url"] + member["file"]}
            cards[f"{collection}_{name}"] = shared | member | {"collection": collection} | place
    except (AttributeError, KeyError, TypeError):
        raise UserError(
            f"The collection '{collection}' needs a url, and members that each name a file."
        ) from None
    return cards


def read_yaml(path: Path) -> dict[Any, Any]:
    try:
        content = _parsed(path.read_bytes())
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise UserError(f"{path} must hold `key: value` lines.")
    return content


@cache
def _parsed(content: bytes) -> Any:
    return yaml.load(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
