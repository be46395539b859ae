"""The score store: arrays under keys made from everything that decides them."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from runner.arrays import Floats
from runner.errors import writing_to

FORMAT_VERSION = 1


def key_of(*parts: Any) -> str:
    return sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Timing:
    fit_seconds: float
    score_seconds: float
    shared_neighbours: bool = False
    peak_memory_bytes: int | None = None


@dataclass(frozen=True, eq=False)
class Scores:
    train: Floats
    test: Floats
    timing: Timing
    warnings: tuple[str, ...] = ()  # each distinct one, such as "UserWarning: not full rank"


@dataclass(frozen=True)
class Store:
    """One .npz file per entry, so that runs can share a store without locks."""

    folder: Path

    def path(self, key: str) -> Path:
        return self.folder / f"v{FORMAT_VERSION}" / key[:2] / f"{key}.npz"

    def get(self, key: str) -> dict[str, NDArray[Any]] | None:
        """None for an entry that is absent or damaged."""
        try:
            with self.path(key).open("rb") as file:
                arrays = dict(np.load(file, allow_pickle=False))
            about = json.loads(arrays.pop("about").tobytes())
        except Exception:  # damage shows as any of a dozen errors of zip, NumPy and JSON
            return None
        return arrays if about == _about(key, arrays) else None

    def put(self, key: str, arrays: Mapping[str, NDArray[Any]]) -> None:
        path = self.path(key)
        draft = path.with_suffix(f".{uuid4().hex}.tmp")
        about = np.frombuffer(json.dumps(_about(key, arrays)).encode(), dtype=np.uint8)
        with writing_to(f"the score store {self.folder}", "store="):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    np.savez(file, allow_pickle=False, about=about, **arrays)
                draft.replace(path)
            except PermissionError:
                if not path.exists():  # on Windows, another run may be reading the same entry
                    raise
            finally:
                draft.unlink(missing_ok=True)

    def get_scores(self, key: str) -> Scores | None:
        if (arrays := self.get(key)) is None:
            return None
        timing = Timing(**json.loads(arrays["timing"].tobytes()))
        return Scores(arrays["train"], arrays.get("test", arrays["train"]), timing)

    def put_scores(self, key: str, scores: Scores) -> None:
        timing = np.frombuffer(json.dumps(asdict(scores.timing)).encode(), dtype=np.uint8)
        test = {} if scores.test is scores.train else {"test": scores.test}
        self.put(key, {"train": scores.train, "timing": timing, **test})


def _about(key: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    """Zip's checksums cover each array's bytes; this covers which entry and arrays they are."""
    shapes = {name: [array.dtype.str, *array.shape] for name, array in arrays.items()}
    return {"format_version": FORMAT_VERSION, "key": key, "arrays": shapes}
