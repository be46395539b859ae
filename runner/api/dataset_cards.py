"""Cards for the datasets that a caller passes, and readers for those in memory."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from runner.config.cards import ReadOptions
from runner.config.catalog import Catalog
from runner.config.compose import composed_config
from runner.config.overrides import Override
from runner.data.dataset import Dataset
from runner.data.files import dataset_from_arrays, dataset_from_frame
from runner.data.images import FILE_COLUMN, IMAGE_ENDINGS, dataset_of_items
from runner.data.sources import Reader
from runner.errors import UserError

Data: TypeAlias = str | PathLike[str] | pd.DataFrame | tuple[Any, Any]
Datasets: TypeAlias = Data | Sequence[Data] | Mapping[str, Data]


def dataset_cards(
    datasets: Mapping[str, Any], text: Any, catalog: Catalog, *, reopens: bool
) -> tuple[dict[str, Any], dict[str, Reader]]:
    """Make the datasets' cards and readers. `text` names the DataFrame columns to embed."""
    cards: dict[str, Any] = {}
    readers: dict[str, Reader] = {}
    for name, item in datasets.items():
        if isinstance(item, pd.DataFrame) or is_pair(item):
            cards[name] = _kind_of_items(item[0]) if is_pair(item) else {"text": text}
            readers[str(name)] = partial(_read, item, str(name))
        elif isinstance(item, Path):
            cards[name] = {"path": fspath(item)}
        elif not isinstance(item, str):
            raise UserError(
                f"The dataset '{name}' must be a card's name, a file, an (X, y) pair "
                f"or a DataFrame with a label column, not {type(item).__name__}."
            )
        elif not reopens:
            chosen = composed_config([Override("", "datasets", item)], catalog)["datasets"]
            cards |= {name: chosen[item]} if item in chosen else chosen
    if reopens:  # saved results have their own cards
        cards = {name: {} for name in datasets}
    return cards, readers


def _read(item: Any, name: str, options: ReadOptions, set_aside: Sequence[str]) -> Dataset:
    if isinstance(item, pd.DataFrame):
        return dataset_from_frame(item, name, options, set_aside=set_aside)
    if options.label_file:
        raise UserError(f"'{name}' is an (X, y) pair, so it takes no label_file. Pass a DataFrame.")
    if (kind := _kind_of_items(item[0])) and item[1] is not None:
        items = ["" if pd.isna(each) else str(each) for each in item[0]]
        return dataset_of_items(
            FILE_COLUMN if "images" in kind else "text", items, item[1], name, options
        )
    if set_aside:
        raise UserError(
            f"'{name}' is an (X, y) pair. To name the column '{set_aside[0]}', pass one DataFrame "
            "that holds it and the label."
        )
    return dataset_from_arrays(item[0], item[1], name, options)


def _kind_of_items(X: Any) -> dict[str, Any]:
    """Return the card keys for a list of texts or image paths, or none for a matrix."""
    is_flat = isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1
    items = [each for each in X if isinstance(each, str | PathLike)] if is_flat else []
    if not items:
        return {}
    if all(
        isinstance(each, PathLike) or Path(each).suffix.lower() in IMAGE_ENDINGS for each in items
    ):
        return {"images": True}
    return {"text": ["text"]}


def is_pair(item: Any) -> bool:
    """Tell an (X, y) pair from a list of two datasets."""
    if not isinstance(item, list | tuple) or len(item) != 2:
        return False
    if any(isinstance(part, str | PathLike) for part in item) or isinstance(item[0], tuple):
        return False
    y = item[1]
    if y is None:
        return True
    return y.shape[1:] in ((), (1,)) if hasattr(y, "shape") else all(map(np.isscalar, y[:2]))
