"""The score store: arrays under keys made from everything that decides them."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from runner.arrays import Floats
from runner.errors import writing_to
from runner.execution.recording.inputs import Inputs

# Format 1 did not keep a user's code apart, so any of its entries may be wrong. They are not read.
FORMAT_VERSION = 2
_DRAFT = re.compile(r"[0-9a-f]{64}\.[0-9a-f]{32}\.tmp")
_DAY_SECONDS = 24 * 3600


def key_of(*parts: Any) -> str:
    return sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Timing:
    fit_seconds: float
    score_seconds: float
    shared_neighbours: bool = False
    batched_inne: bool = False

    @property
    def seconds(self) -> float:
        return self.fit_seconds + self.score_seconds

    @property
    def took_shortcut(self) -> bool:
        return self.shared_neighbours or self.batched_inne


@dataclass(frozen=True, eq=False)
class Scores:
    train: Floats
    test: Floats
    timing: Timing
    warnings: tuple[str, ...] = ()  # each distinct one, such as "UserWarning: not full rank"
    machine: str = ""  # the `machine_id` of where it was timed; empty on a cluster
    cohort: str = ""  # names the stored fits that pass or fail one check together
    measurements: dict[str, float] = field(default_factory=dict)  # such as epochs, or peak memory


@dataclass(frozen=True)
class Store:
    """One .npz file per entry, so that runs can share a store without locks."""

    folder: Path

    def path(self, key: str) -> Path:
        return self.folder / f"v{FORMAT_VERSION}" / key[:2] / f"{key}.npz"

    def get(self, key: str) -> dict[str, NDArray[Any]] | None:
        """Return an entry's arrays, or None if it is absent or damaged."""
        try:
            with self.path(key).open("rb") as file:
                arrays = dict(np.load(file, allow_pickle=False))
            about = _from_json(arrays.pop("about"))
        except Exception:  # damage shows as any of a dozen errors of zip, NumPy and JSON
            return None
        return arrays if about == _about(key, arrays) else None

    def put(self, key: str, arrays: Mapping[str, NDArray[Any]]) -> None:
        path = self.path(key)
        draft = path.with_suffix(f".{uuid4().hex}.tmp")
        about = _as_json(_about(key, arrays))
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

    def get_scores(self, key: str) -> tuple[Scores, Inputs] | None:
        if (arrays := self.get(key)) is None:
            return None
        notes = _from_json(arrays["notes"])
        measured = notes.get("measurements", {})
        if peak := notes["timing"].pop("peak_memory_bytes", None):  # where it was before 0.4.0
            measured["peak_memory_bytes"] = peak
        train, timing = arrays["train"], Timing(**notes["timing"])
        test, warnings = arrays.get("test", train), tuple(notes["warnings"])
        machine, cohort = notes.get("machine", ""), notes.get("cohort", "")
        return Scores(train, test, timing, warnings, machine, cohort, measured), notes["inputs"]

    def put_scores(self, key: str, scores: Scores, inputs: Inputs) -> None:
        notes = {"timing": asdict(scores.timing), "warnings": scores.warnings, "inputs": inputs}
        notes |= {"machine": scores.machine, "cohort": scores.cohort}
        notes |= {"measurements": scores.measurements}
        test = {} if scores.test is scores.train else {"test": scores.test}
        self.put(key, {"train": scores.train, "notes": _as_json(notes), **test})

    def get_notes(self, key: str) -> dict[str, Any] | None:
        """Return the notes of an entry without scores, such as a timeout."""
        arrays = self.get(key)
        return None if arrays is None else dict(_from_json(arrays["notes"]))

    def put_notes(self, key: str, notes: Mapping[str, Any]) -> None:
        self.put(key, {"notes": _as_json(notes)})

    def clear_abandoned_drafts(self) -> None:
        """Remove the drafts that killed processes left over a day ago. Newer ones may be in use.

        A large store is slow to list, so this is done once a day at most.
        """
        marker, yesterday = self.folder / f"v{FORMAT_VERSION}/cleared", time.time() - _DAY_SECONDS
        with suppress(OSError):  # a store that is new or read-only, or that another run is clearing
            if marker.exists() and marker.stat().st_mtime > yesterday:
                return
            marker.touch()
            for draft in self.folder.glob("v[0-9]/??/*.tmp"):
                if _DRAFT.fullmatch(draft.name) and draft.stat().st_mtime < yesterday:
                    draft.unlink()


def _as_json(value: Any) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)


def _from_json(array: NDArray[Any]) -> Any:
    return json.loads(array.tobytes())


def _about(key: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    """Describe an entry's key and arrays, which zip's checksums of the bytes do not cover."""
    shapes = {name: [array.dtype.str, *array.shape] for name, array in arrays.items()}
    return {"format_version": FORMAT_VERSION, "key": key, "arrays": shapes}
