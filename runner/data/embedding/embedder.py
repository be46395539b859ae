"""Embed a dataset's texts or images as features, and cache each item's vector."""

import logging
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from runner.arrays import Floats
from runner.config.settings import EmbedderCard, ReadingSettings
from runner.data.dataset import Dataset
from runner.data.embedding.snapshots import DEFAULT_EMBEDDERS, Snapshot, snapshot_of
from runner.data.images import FILE_COLUMN, FULL_RANGE, grey_range_of, image_checksums
from runner.data.profile import dataset_checksum
from runner.data.sources import DatasetInput
from runner.errors import UserError, writing_to
from runner.progress import Progress
from runner.versions import processor_kind, version_of
from runner.wording import counted

if TYPE_CHECKING:
    from runner.data.embedding.encoders import ImageEncoder, TextEncoder

LIBRARIES = ("torch", "transformers", "tokenizers", "pillow")
_BATCH = 32


class _Column(NamedTuple):
    items: list[str]  # texts or paths
    checksums: list[str]  # of each item together with the options
    options: dict[str, Any]  # for the encoder


class Embedder:
    """A model and its cache of vectors. The model is loaded only for items not in the cache."""

    def __init__(self, snapshot: Snapshot, store: Path, device: str) -> None:
        self.snapshot, self._device = snapshot, device
        made_with = [self.identity, device, processor_kind(), *map(version_of, LIBRARIES)]
        name = sha256(repr(made_with).encode()).hexdigest()
        self._cache = store / "embeddings" / f"{name}.sqlite"

    @property
    def identity(self) -> str:
        # Release 0.2.0 used no pooler. The suffix sets its vectors and reports apart.
        suffix = " pooler" if self.snapshot.needs_pooler else ""
        card = self.snapshot.card
        return f"{card.revision} {card.pooling}{suffix}" + (
            f" {card.prompt!r}" if card.prompt else ""
        )

    @cached_property
    def _encoder(self) -> "TextEncoder | ImageEncoder":
        from runner.data.embedding.encoders import encoder_for

        return encoder_for(self.snapshot, self._device)

    def vectors(
        self, items: Sequence[str], checksums: Sequence[str], **options: Any
    ) -> tuple[Floats, int]:
        """Return a vector for each text or path, and the number of texts that were truncated."""
        with writing_to(f"the store {self._cache.parent}", "store="):
            self._cache.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._cache, timeout=600)) as cache:
                cache.execute("CREATE TABLE IF NOT EXISTS items (key PRIMARY KEY, vector, is_cut)")
                # Release 0.2.0 cached vectors of models that are now refused as they load.
                if not cache.execute("PRAGMA user_version").fetchone()[0] and self._encoder:
                    cache.execute("PRAGMA user_version = 1")
                find = "SELECT vector, is_cut FROM items WHERE key = ?"
                by_key = dict(zip(checksums, items, strict=True))
                absent = [key for key in by_key if not cache.execute(find, [key]).fetchone()]
                self._embed({key: by_key[key] for key in absent}, cache, **options)
                found = [cache.execute(find, [key]).fetchone() for key in checksums]
        except sqlite3.Error as error:
            raise UserError(
                f"Cannot use {self._cache}: {error}. Remove it, or set store=."
            ) from None
        X = np.array([np.frombuffer(vector, "<f4") for vector, _ in found], dtype=np.float64)
        return X, sum(is_cut for _, is_cut in found)

    def _embed(self, items: Mapping[str, str], cache: sqlite3.Connection, **options: Any) -> None:
        if not items:
            return
        model = self.snapshot.card.model
        logging.getLogger("runner").info(f"Embedding {counted(len(items), 'item')} with {model}.")
        # Sort by checksum, so that batches do not depend on paths, and by length, to pad less.
        keys = sorted(items)
        if not self.snapshot.takes_images:
            keys.sort(key=lambda key: len(items[key]), reverse=True)
        batches = [keys[start : start + _BATCH] for start in range(0, len(keys), _BATCH)]
        with Progress("Embedding", len(batches)) as progress:
            for batch in batches:
                vectors, are_cut = self._encoder.encode([items[key] for key in batch], **options)
                blobs = [vector.astype("<f4").tobytes() for vector in vectors]
                with cache:  # commits, so that an interrupted run carries on
                    rows = zip(batch, blobs, are_cut, strict=True)
                    cache.executemany("INSERT OR IGNORE INTO items VALUES (?, ?, ?)", rows)
                progress.advance()


class Embedding:
    """A run's embedders, each made when it is first needed."""

    def __init__(self, reading: ReadingSettings, store: Path, device: str) -> None:
        self._reading, self._store, self._device = reading, store, device
        self._used: dict[str, Embedder] = {}

    @property
    def cards(self) -> dict[str, EmbedderCard]:
        """The cards of the embedders that were used, with their revisions."""
        return {name: embedder.snapshot.card for name, embedder in self._used.items()}

    def embedded(self, dataset: Dataset, source: DatasetInput) -> tuple[dict[str, Dataset], str]:
        """Return the dataset under each embedder, and a checksum of the items and the models.

        The checksum leaves out the vectors, which differ between machines.
        """
        kind = "images" if source.card.images else "text"
        chosen = self._reading.embedder or [DEFAULT_EMBEDDERS[kind]]
        embedders = {name: self._embedder(name) for name in chosen}
        for name, embedder in embedders.items():
            if embedder.snapshot.takes_images != source.card.images:
                raise UserError(
                    f"'{dataset.name}' holds {kind}, which embedder={name} does not take."
                )

        columns = dict(_items(dataset, source))
        notes, datasets = list(dataset.notes), {}
        for column, (items, _, options) in columns.items():
            if empty := sum(not item.strip() for item in items):
                notes.append(f"'{column}' is empty in {empty:,} of the rows")
            if greys := options.get("greys"):
                notes.append(f"16-bit values stretched from {greys.black:,} to {greys.white:,}")
        for name, embedder in embedders.items():
            blocks, names = [dataset.X], list(dataset.feature_names)
            for column, (items, checksums, options) in columns.items():
                X, cut = embedder.vectors(items, checksums, **options)
                blocks.append(X)
                names += [f"{column} {number + 1}" for number in range(X.shape[1])]
                notes.append(f"'{column}' embedded by {name} in {X.shape[1]} features")
                if cut:
                    notes[-1] += f", with {cut:,} of the texts cut to the model's length"
            datasets[name] = replace(dataset, X=np.hstack(blocks), feature_names=tuple(names))

        inputs = [column.checksums for column in columns.values()]
        inputs.append([embedder.identity for embedder in embedders.values()])
        digest = sha256(repr([dataset_checksum(dataset), inputs]).encode()).hexdigest()
        return {name: replace(each, notes=tuple(notes)) for name, each in datasets.items()}, digest

    def _embedder(self, name: str) -> Embedder:
        if name not in self._used:
            snapshot = snapshot_of(self._reading.embedders[name], offline=self._reading.offline)
            self._used[name] = Embedder(snapshot, self._store, self._device)
        return self._used[name]


def _items(dataset: Dataset, source: DatasetInput) -> Iterator[tuple[str, _Column]]:
    """Yield each column to embed, with its texts or paths and their checksums."""
    if source.card.images:
        paths = [Path(source.path or "", file) for file in dataset.set_aside[FILE_COLUMN]]
        checksums, options = image_checksums(paths), {}
        if (greys := grey_range_of(paths)) != FULL_RANGE:
            checksums = [f"{checksum} {greys.black} {greys.white}" for checksum in checksums]
            options["greys"] = greys
        yield "image", _Column(list(map(str, paths)), checksums, options)
    for column in source.card.text:
        values = dataset.set_aside[column]
        if values.dtype.kind != "O":
            raise UserError(f"'{dataset.name}': the column '{column}' of text= holds no text.")
        texts = [text.encode(errors="replace") for text in values]
        checksums = [sha256(text).hexdigest() for text in texts]
        yield column, _Column([text.decode() for text in texts], checksums, {})
