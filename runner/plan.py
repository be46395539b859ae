"""What the settings ask for, before any data is read."""

from dataclasses import dataclass, field
from typing import Any

from runner.config.settings import Protocol, Settings

_NOVELTY = Protocol(
    name="novelty",
    split="novelty",
    test_size=0.5,
    description="half of the inliers for training, polluted from one half of the outliers; "
    "the other halves for scoring",
)


@dataclass(frozen=True, eq=False)
class Condition:
    """One arm of a study; `columns` name it in results.csv, and are empty outside a study."""

    protocol: Protocol
    columns: dict[str, Any] = field(default_factory=dict)

    def level_of(self, corruption: str) -> float | None:
        applies = self.columns.get("corruption") == corruption
        return self.columns["corruption_level"] if applies else None


def conditions(settings: Settings) -> list[Condition]:
    protocol = settings.protocol
    arms = [Condition(protocol, {"anomaly_type": kind}) for kind in settings.anomaly_types]
    arms += [
        Condition(
            _NOVELTY if name == "polluted_training" else protocol,
            {"corruption": name, "corruption_level": float(level)},
        )
        for name, levels in settings.corruptions.levels().items()
        for level in levels
    ]
    arms += [
        Condition(protocol, {"scaling_axis": axis, "scaling_size": size})
        for axis, size in settings.scaling.sizes()
    ]
    return arms or [Condition(protocol)]
