"""The cards, experiments and protocols that a user can choose from."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from runner.config.cards import DatasetCard
from runner.config.experiment import MetricCard
from runner.config.locations import RESOURCES, typed_path
from runner.errors import UserError, did_you_mean

_NOUNS = {"detectors": "detector", "datasets": "dataset", "metrics": "metric"}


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
        found = [path for root in reversed(self.roots) for path in root.glob(f"{group}/*.yaml")]
        return {path.stem: path for path in sorted(found, key=lambda path: path.stem)}

    def detector_cards(self) -> dict[str, dict[str, Any]]:
        """Each card, by its target."""
        cards = (
            card for path in self.files("detectors").values() for card in read_yaml(path).values()
        )
        return {card["target"]: card for card in cards if "target" in card}

    def metric_cards(self) -> dict[str, MetricCard]:
        """Each card by its name, in the order of the columns of results.csv."""
        cards = {
            name: MetricCard(**card)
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
        return any(isinstance(card, dict) and card.get("target") == target for card in cards)

    def has_download(self, card: DatasetCard) -> bool:
        """Whether a card here names this file, so that saved results may have it fetched."""
        cards = [c for path in self.files("datasets").values() for c in read_yaml(path).values()]
        cards += self.members().values()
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
        members = self.members() if group == "datasets" else {}
        if name in members:
            return None
        for misnamed in (root / group / f"{name}.yml" for root in self.roots):
            if misnamed.exists():
                raise UserError(f"Hydra reads only .yaml files: rename {misnamed}.")
        if group == "datasets" and Path(name).suffix:
            raise UserError(f"datasets= takes card names. For a file, write data={name}.")
        noun = _NOUNS.get(group, group)
        own = "" if self.config_dir else "; one of your own needs --config-dir DIR"
        raise UserError(
            f"There is no {noun} '{name}'. {did_you_mean(name, [*files, *members])} "
            f"list={'studies' if group == 'study' else noun + 's'} shows them all{own}."
        )

    def _refuse_hidden(self, group: str, name: str, chosen: Path) -> None:
        own = self.config_dir and self.config_dir / group / f"{name}.yaml"
        if own and own.exists() and not own.samefile(chosen):
            raise UserError(
                f"{own} has the name of a built-in {_NOUNS.get(group, group)}. Rename it."
            )


def member_cards(collection: str, card: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A collection's card as one card per member, named like `adbench_cardio`."""
    shared = {key: value for key, value in card.items() if key != "members"}
    try:
        return {
            f"{collection}_{name}": shared
            | member
            | {
                "collection": collection,
                "file": f"{collection}/{member['file']}",
                "url": card["url"] + member["file"],
            }
            for name, member in card.get("members", {}).items()
        }
    except (AttributeError, KeyError, TypeError):
        raise UserError(
            f"The collection '{collection}' needs a url, and members that each name a file."
        ) from None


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
