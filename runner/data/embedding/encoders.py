"""Run a model on batches of texts or images. Of the embedding code, only this imports torch."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image

from runner.data.embedding.snapshots import Snapshot
from runner.data.images import FULL_RANGE, GreyRange, opened_as_rgb
from runner.errors import UserError
from runner.wording import one_line

Vectors = NDArray[np.float32]

_LOCAL_AND_SAFE = {"local_files_only": True, "trust_remote_code": False}


def encoder_for(snapshot: Snapshot, device: str) -> "TextEncoder | ImageEncoder":
    transformers.logging.set_verbosity_error()  # hides notes such as an unused classifier head
    transformers.logging.disable_progress_bar()
    try:
        return (ImageEncoder if snapshot.takes_images else TextEncoder)(snapshot, device)
    except UserError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"Cannot load the model {snapshot.card.model} on {device}: {cause}"
        ) from None


def _model(snapshot: Snapshot, device: str) -> tuple[Any, bool]:
    """Load the model, and tell whether its files hold all its weights, the pooler's included."""
    model, loading = transformers.AutoModel.from_pretrained(
        snapshot.folder,
        use_safetensors=True,
        dtype=torch.float32,
        output_loading_info=True,
        **_LOCAL_AND_SAFE,
    )
    # Missing weights would be random. Only the pooler may be missing, and is then not used.
    if lacking := [key for key in loading["missing_keys"] if "pooler" not in key]:
        raise UserError(f"The files of the model {snapshot.card.model} lack {lacking[0]}.")
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    return model.to(device).eval().requires_grad_(False), not loading["missing_keys"]


def _tokenizer(snapshot: Snapshot) -> Any:
    problem = f"The model {snapshot.card.model} needs tokenizer files, such as tokenizer.json"
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(snapshot.folder, **_LOCAL_AND_SAFE)
    except Exception as error:
        raise UserError(f"{problem}. None can be loaded: {one_line(str(error))}") from None
    # Without files, transformers makes one up from the special tokens and the mark of a space.
    if not tokenizer.get_vocab().keys() - {*tokenizer.get_added_vocab(), "▁"}:
        raise UserError(
            f"{problem}. It has no vocabulary, so every word would be unknown. Save its tokenizer "
            "into its folder, with save_pretrained."
        )
    return tokenizer


class TextEncoder:
    """A text model, which follows any sentence-transformers files on pooling and length."""

    def __init__(self, snapshot: Snapshot, device: str) -> None:
        folder, card = snapshot.folder, snapshot.card
        self._model, _ = _model(snapshot, device)
        self._tokenizer = _tokenizer(snapshot)
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._tokenizer.padding_side = "right"

        steps = {step["type"].rpartition(".")[2]: step for step in _json(folder / "modules.json")}
        if unknown := steps.keys() - {"Transformer", "Pooling", "Normalize"}:
            raise UserError(f"The model {card.model} has a step that is not supported: {unknown}.")
        self._normalises = "Normalize" in steps
        self._pooling = card.pooling or _saved_pooling(snapshot, steps.get("Pooling"))
        limits = (
            _json(folder / "sentence_bert_config.json").get("max_seq_length"),
            getattr(self._model.config, "max_position_embeddings", None),
            self._tokenizer.model_max_length,
        )
        self._most_tokens = min(limit for limit in limits if limit)
        self._prompt = card.prompt or ""
        pooler = (
            _json(folder / steps["Pooling"]["path"] / "config.json") if "Pooling" in steps else {}
        )
        if self._prompt and not pooler.get("include_prompt", True):
            raise UserError(
                f"The model {card.model} leaves its prompt out of the pooling, which is not "
                "supported. Give it a card with `prompt: ''`, or choose another embedder=."
            )

    def encode(self, texts: Sequence[str]) -> tuple[Vectors, list[bool]]:
        """Return the vectors, and whether each text was truncated to the model's length."""
        texts = [self._prompt + text for text in texts]
        longer = self._tokenizer(texts, truncation=True, max_length=self._most_tokens + 1)
        are_cut = [len(tokens) > self._most_tokens for tokens in longer["input_ids"]]
        batch = self._tokenizer(
            texts,
            padding=True,
            truncation=True,
            max_length=self._most_tokens,
            return_tensors="pt",
        ).to(self._model.device)
        tokens = self._model(**batch).last_hidden_state
        if self._pooling == "first_token":
            vectors = tokens[:, 0]
        else:
            is_token = batch["attention_mask"].unsqueeze(-1)
            vectors = tokens.masked_fill(is_token == 0, 0).sum(1) / is_token.sum(1).clamp(min=1)
        if self._normalises:
            vectors = torch.nn.functional.normalize(vectors)
        return vectors.cpu().numpy(), are_cut


def _saved_pooling(snapshot: Snapshot, step: dict[str, str] | None) -> str:
    if step is None:
        return "mean"
    config = _json(snapshot.folder / step["path"] / "config.json")
    modes = [key for key, is_on in config.items() if key.startswith("pooling_mode_") and is_on]
    match config.get("pooling_mode") or modes:
        case "mean" | ["pooling_mode_mean_tokens"]:
            return "mean"
        case "cls" | ["pooling_mode_cls_token"]:
            return "first_token"
    raise UserError(f"The model {snapshot.card.model} is pooled in a way that is not supported.")


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


class ImageEncoder:
    def __init__(self, snapshot: Snapshot, device: str) -> None:
        self._model, self._is_whole = _model(snapshot, device)
        self._name = snapshot.card.model
        if snapshot.card.prompt:
            raise UserError(f"The model {self._name} embeds images, and so takes no prompt.")
        self._pooling = snapshot.card.pooling or (None if snapshot.needs_pooler else "first_token")
        # Pillow's resizing, so that results do not depend on whether torchvision is installed.
        self._processor = transformers.AutoImageProcessor.from_pretrained(
            snapshot.folder, backend="pil", **_LOCAL_AND_SAFE
        )
        # Try one image, so that an unusable model is refused as it loads.
        pixels = self._pixels(Image.radial_gradient("L").convert("RGB"))
        first, second = self._output(pixels), self._output(pixels)
        if not torch.allclose(first.last_hidden_state, second.last_hidden_state, atol=1e-3):
            raise UserError(
                f"The model {self._name} gives another vector each time for the same image. "
                "Choose another embedder=."
            )
        self._pooled(first)

    def encode(
        self, paths: Sequence[str], greys: GreyRange = FULL_RANGE
    ) -> tuple[Vectors, list[bool]]:
        """Return the vectors. Resize each image before opening the next, to save memory."""
        pixels = [self._pixels(opened_as_rgb(Path(path), greys)) for path in paths]
        batches = [torch.cat(pixels)] if len({each.shape for each in pixels}) == 1 else pixels
        vectors = torch.cat([self._pooled(self._output(batch)) for batch in batches])
        return vectors.cpu().numpy(), [False] * len(paths)

    def _pixels(self, image: Image.Image) -> Any:
        return self._processor(image, return_tensors="pt")["pixel_values"]

    def _output(self, pixels: torch.Tensor) -> Any:
        """Run the model, or the image half of one that also takes text, as CLIP does."""
        forward = getattr(self._model, "get_image_features", self._model)
        return forward(pixel_values=pixels.to(self._model.device))

    def _pooled(self, output: Any) -> Any:
        states, own = output.last_hidden_state, output.get("pooler_output")
        if states.ndim == 3 and self._pooling == "mean":
            return states.mean(1)
        if states.ndim == 3 and self._pooling == "first_token":
            if not re.search("cls_token|class_embedding", " ".join(self._model.state_dict())):
                raise UserError(
                    f"The model {self._name} has no class token. Remove `pooling: first_token`."
                )
            return states[:, 0]
        if self._is_whole and torch.is_tensor(own) and own.ndim in (2, 4):
            return own.flatten(1)
        if states.ndim == 4 and own is None:  # average each channel over the image
            return states.mean((2, 3))
        raise UserError(
            f"The model {self._name} has no pooled output, or its files lack the weights for one. "
            "Give it a card with `pooling: mean`, or choose another embedder=."
        )
