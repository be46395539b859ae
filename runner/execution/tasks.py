"""What is sent to a worker, and what comes back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:  # NumPy is imported only after the workers have been started
    from runner.data.staging import StagedRows


@dataclass(frozen=True, slots=True)
class Blueprint:
    """How to make a detector: import `target` and call it, or load the staged object `pickled`."""

    target: str
    params: dict[str, Any]
    convention: str | None = None
    warm_up: bool = False
    pickled: str | None = None

    @property
    def identity(self) -> tuple[str, str | None]:
        """What the settings of one detector have in common."""
        return self.target, self.pickled

    @property
    def search_kind(self) -> str:
        """What the settings that can share a neighbour search have in common."""
        return f"{self.target}{self.params | {'n_neighbors': None}}"


@dataclass(frozen=True)
class Fingerprint:
    """The code behind a detector."""

    digest: str
    sources: dict[str, bytes]  # the user's own modules, by path from their import root
    versions: dict[str, str]  # of the installed packages that they import
    is_complete: bool  # False where the code may reach modules that are not among these


@dataclass(frozen=True, slots=True)
class FitTask:
    key: str
    blueprint: Blueprint
    code: Fingerprint
    rows: "StagedRows"
    seed: int
    device: str = "cpu"
    most_neighbours: int | None = None  # set where one neighbour search serves several fits
    measure_memory: bool = False

    def offered(self, *, features: int) -> dict[str, Any]:
        """The arguments that a detector gets if it takes them."""
        return {"random_state": self.seed, "n_features": features, "device": self.device}


# Fits that run one after another in one worker, because they share work.
Batch = list[FitTask]


class Failure(NamedTuple):
    status: Literal["error", "timeout", "crashed", "skipped"]
    message: str
    traceback: str = ""


OUT_OF_MEMORY = Failure(
    "error", "stopped: needs more memory than its share; raise memory_limit, or set max_rows"
)
LOST_SCORES = Failure("error", "its scores vanished from the store during the run")

# A fit's key, and None where its scores are now in the store.
Outcome = tuple[str, Failure | None]
