"""Time-conditioned contraction matching (Li and others, 2025)."""

from dataclasses import dataclass

import torch

from runner.detectors.methods.training import Network, ResidualDetector, perceptron


@dataclass(eq=False, repr=False, kw_only=True)
class TCCM(ResidualDetector):
    """Learn the vector that contracts a row to the origin, at any time between 0 and 1.

    The score is the error of that vector at time 1. The authors choose the epochs for each dataset.
    """

    hidden_size: int = 256
    time_size: int = 128
    epochs: int = 50
    max_steps: int | None = 4_000
    batch_size: int = 512
    learning_rate: float = 5e-3

    def _new_network(self, rows: torch.Tensor) -> Network:
        return _Contraction(rows.shape[1], self.hidden_size, self.time_size)


class _Contraction(Network):
    def __init__(self, columns: int, hidden_size: int, time_size: int) -> None:
        super().__init__()
        waves = time_size // 2
        self.register_buffer("frequencies", 1e-4 ** (torch.arange(waves) / waves))
        self.field = perceptron([columns + 2 * waves, hidden_size, hidden_size, columns], bias=True)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self._errors(rows, torch.ones_like(rows[:, :1])).double().norm(dim=1)

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        return self._errors(rows, torch.rand_like(rows[:, :1])).square().mean()

    def _errors(self, rows: torch.Tensor, times: torch.Tensor) -> torch.Tensor:
        angles = times * self.frequencies
        return self.field(torch.cat([rows, angles.sin(), angles.cos()], dim=1)) + rows
