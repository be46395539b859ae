"""Resolve an embedder's name to the files of one revision of its model."""

import json
import re
import sys
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from hashlib import file_digest, sha256
from importlib.util import find_spec
from pathlib import Path

from runner.config.catalog import Catalog, read_yaml
from runner.config.locations import expand_home
from runner.config.settings import EmbedderCard, ReadingSettings
from runner.config.validation import validated_as
from runner.errors import UserError, did_you_mean

DEFAULT_EMBEDDERS = {"text": "minilm", "images": "resnet18"}
# Neither code nor pickled weights are among these.
_MODEL_FILES = ("*.json", "*.txt", "*.model", "*.safetensors")
# These give their class token, or the mean of each channel. Never add a model here: it would get
# the cache key under which release 0.2.0 stored different vectors.
_PLAIN_IMAGE_MODELS = ("deit", "dinov2", "dinov2_with_registers", "resnet", "vit", "vit_msn")
# These were trained with a prefix, and their files do not say so.
_E5 = re.compile(r"intfloat/(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?")


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    card: EmbedderCard  # with its revision

    @property
    def takes_images(self) -> bool:
        return any(self.folder.glob("*processor_config.json"))

    @property
    def needs_pooler(self) -> bool:
        """Tell whether this is an image model whose vector must come from its own pooler."""
        try:
            kind = json.loads((self.folder / "config.json").read_bytes())["model_type"]
        except (OSError, ValueError, LookupError, TypeError):
            raise UserError(
                f"The model {self.card.model} has no config.json that gives its model_type."
            ) from None
        return self.takes_images and kind not in _PLAIN_IMAGE_MODELS


def embedder_cards(reading: ReadingSettings, catalog: Catalog) -> dict[str, EmbedderCard]:
    """Make a card for each embedder in use, whether named by card, hub name or folder."""
    cards, files = dict(reading.embedders), catalog.files("embedders")
    for name in reading.embedder or DEFAULT_EMBEDDERS.values():
        if name in cards:
            continue
        if name in files:
            cards[name] = validated_as(EmbedderCard, read_yaml(files[name]).get(name, {}))
        elif expand_home(name).is_dir() or re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
            cards[name] = EmbedderCard(model=name)
        else:
            raise UserError(
                f"There is no embedder '{name}'. {did_you_mean(name, files)} A model on the hub is "
                "named with its owner, as in intfloat/e5-small-v2."
            )
    return cards


def has_card(embedder: EmbedderCard, catalog: Catalog) -> bool:
    """Tell whether a local card names this model, which lets saved results download it."""
    contents = map(read_yaml, catalog.files("embedders").values())
    return any(card.get("model") == embedder.model for each in contents for card in each.values())


def snapshot_of(card: EmbedderCard, *, offline: bool) -> Snapshot:
    """Find or download the model's files. A local folder's revision is its files' checksum."""
    if not all(map(find_spec, ("huggingface_hub", "torch", "transformers"))):
        raise UserError(
            'Text and images need the extra "embeddings". In a clone: pip install ".[embeddings]"'
        )
    if (folder := expand_home(card.model)).is_dir():
        revision = _checksum_of(folder)
    else:
        folder = _downloaded(card, offline=offline)
        revision = folder.name
    if not any(folder.glob("*.safetensors")):
        raise UserError(
            f"The model {card.model} has no .safetensors weights. Only those are loaded."
        )
    prompt = _default_prompt(folder, card.model) if card.prompt is None else card.prompt
    return Snapshot(folder, card.model_copy(update={"revision": revision, "prompt": prompt}))


def _default_prompt(folder: Path, model: str) -> str:
    """Return the prompt that sentence-transformers would use, or that E5's authors ask for."""
    with suppress(OSError, ValueError, LookupError, TypeError):  # it has none
        config = json.loads((folder / "config_sentence_transformers.json").read_bytes())
        return str(config["prompts"][config["default_prompt_name"]])
    return "query: " if _E5.fullmatch(model) else ""


def _downloaded(card: EmbedderCard, *, offline: bool) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    try:
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            folder = snapshot_download(
                card.model,
                revision=card.revision,
                allow_patterns=list(_MODEL_FILES),
                local_files_only=offline,
            )
    except Exception as error:  # the hub's client raises those of its HTTP library too
        if offline:
            raise UserError(
                f"offline=true, and the model {card.model} has not been downloaded. "
                "Run once without offline, or give its folder as embedder=."
            ) from None
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"Cannot download the model {card.model}: {cause}") from None
    return Path(str(folder))


def _checksum_of(folder: Path) -> str:
    digest = sha256()
    for path in sorted(path for pattern in _MODEL_FILES for path in folder.rglob(pattern)):
        with path.open("rb") as file:
            digest.update(path.relative_to(folder).as_posix().encode(errors="replace"))
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]
