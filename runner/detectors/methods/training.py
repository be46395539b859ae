"""The training loop, and the layers, of the detectors that train a torch network."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, inf
from typing import Self

import numpy as np
import torch
from pyod.models.base import BaseDetector
from sklearn.utils import check_array, check_random_state
from torch import nn

from runner.arrays import Floats


class Network(nn.Module):  # type: ignore[misc]
    """A network whose output is each row's outlier score."""

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        return self(rows).mean()

    def finish(self, rows: torch.Tensor) -> None:
        """Take from the training rows what scoring needs, once the weights are final."""


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkDetector(BaseDetector):  # type: ignore[misc]
    """Train a network by Adam, for `epochs` passes or `max_steps` batches, whichever is less.

    The limit on steps bounds the time on large data, and `None` lifts it. The learning rate falls
    exponentially, by the factor `decay` in all. No label is read, and the last weights are kept.
    A subclass declares `epochs` and `batch_size`, or overrides `_epochs_and_batch_size`.
    """

    max_steps: int | None
    learning_rate: float = 1e-3
    decay: float = 1.0
    weight_decay: float = 0.0
    contamination: float = 0.1
    device: str = "cpu"
    random_state: int | None = None

    def __post_init__(self) -> None:
        super().__init__(self.contamination)

    @abstractmethod
    def _new_network(self, rows: torch.Tensor) -> Network: ...

    def fit(self, X: Floats, y: None = None) -> Self:
        rows = as_tensor(check_array(X), self.device)
        self._set_n_classes(y)
        seed_torch(self.random_state)
        self.measurements_: dict[str, float] = defaultdict(float)  # summed over its networks
        self.network_ = self._trained(rows)
        self.decision_scores_ = scores_in_batches(self.network_, rows)
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        return scores_in_batches(self.network_, as_tensor(check_array(X), self.device))

    def _epochs_and_batch_size(self, columns: int) -> tuple[int, int]:
        return self.epochs, self.batch_size

    def _trained(self, rows: torch.Tensor, stop_loss: float = -inf) -> Network:
        """Train a new network. An epoch whose mean loss is below `stop_loss` is the last."""
        network: Network = self._new_network(rows).to(self.device)
        optimiser = torch.optim.Adam(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        epochs, batch_size = self._epochs_and_batch_size(rows.shape[1])
        batches = ceil(len(rows) / batch_size)
        steps = epochs * batches
        steps = min(steps, self.max_steps or steps)
        schedule = torch.optim.lr_scheduler.ExponentialLR(optimiser, self.decay ** (1 / steps))
        for done in range(0, steps, batches):
            losses = []
            # Of even sizes, so that no step rests on a few rows that were left over.
            for batch in torch.randperm(len(rows)).tensor_split(batches)[: steps - done]:
                loss = network.loss(rows[batch])
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
                losses.append(loss.detach())
            self.measurements_["steps"] += len(losses)
            if torch.stack(losses).mean() < stop_loss:
                break
        self.measurements_["epochs"] += (done + len(losses)) / batches
        self.measurements_["parameters"] += parameter_count(network)
        network.eval()
        with torch.no_grad():
            network.finish(rows)
        return network


class ResidualDetector(NetworkDetector):
    """Score a row by an error that training shrinks, and to another level in each fit.

    `threshold_folds` compares such fits in `score_unit_`, the upper decile of the training errors.
    """

    @property
    def score_unit_(self) -> float:
        return float(np.quantile(self.decision_scores_, 0.9))


def perceptron(sizes: Sequence[int], slope: float = 0.0, *, bias: bool = False) -> nn.Sequential:
    """Make linear layers of these sizes, with a ReLU of this negative slope between each two."""
    layers = []
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs, bias=bias), nn.LeakyReLU(slope)]
    return nn.Sequential(*layers[:-1])


class Perceptrons(nn.Module):  # type: ignore[misc]
    """Several ReLU networks without biases, which map (rows, inputs) to (rows, count, outputs)."""

    def __init__(self, count: int, sizes: Sequence[int]) -> None:
        super().__init__()
        # Drawn as nn.Linear draws its weights.
        self.weights = nn.ParameterList(
            (2 * torch.rand(count, inputs, outputs) - 1) / inputs**0.5
            for inputs, outputs in pairwise(sizes)
        )

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        first, *others = self.weights
        values = torch.bmm(rows.expand(len(first), -1, -1), first)
        for weights in others:
            values = torch.bmm(values.relu(), weights)
        return values.transpose(0, 1)


def similarities_to_others(views: torch.Tensor, temperature: float) -> torch.Tensor:
    """Return the cosines over `temperature` among each row's views, and -inf on the diagonal."""
    views = nn.functional.normalize(views, dim=2)
    is_itself = torch.eye(views.shape[1], dtype=torch.bool, device=views.device)
    return (views @ views.transpose(1, 2) / temperature).masked_fill(is_itself, -inf)


def parameter_count(network: nn.Module) -> int:
    return sum(weights.numel() for weights in network.parameters())


def seed_torch(random_state: int | None) -> None:
    """Seed torch's global generator, from which layers and dropout draw."""
    torch.manual_seed(check_random_state(random_state).randint(2**31 - 1))


def as_tensor(X: Floats, device: str) -> torch.Tensor:
    return torch.tensor(X, dtype=torch.float32, device=device)


def scores_in_batches(score: Callable[[torch.Tensor], torch.Tensor], rows: torch.Tensor) -> Floats:
    with torch.no_grad():
        scores = torch.cat([score(batch) for batch in rows.split(128)])
    return np.asarray(scores.cpu(), dtype=np.float64)
