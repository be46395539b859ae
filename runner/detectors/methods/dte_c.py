"""Categorical diffusion time estimation (Livernoche, Jain, Hezaveh and Ravanbakhsh, 2024)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import nn

from runner.detectors.methods.training import Network, NetworkDetector


@dataclass(eq=False, repr=False, kw_only=True)
class CategoricalDTE(NetworkDetector):
    """Learn how many steps of noise were added to a row; an outlier looks like a noisy row.

    The `n_steps` steps are grouped into `n_bins` classes, and the score is the expected class.
    The noise has a fixed scale, which suits standardised columns. The defaults are the paper's,
    but for `max_steps`.
    """

    hidden_sizes: Sequence[int] = (256, 512, 256)
    n_steps: int = 400
    n_bins: int = 7
    dropout: float = 0.5
    epochs: int = 400
    max_steps: int | None = 4000
    batch_size: int = 64
    learning_rate: float = 1e-4
    weight_decay: float = 5e-4

    def _new_network(self, rows: torch.Tensor) -> Network:
        layers = [nn.Linear(rows.shape[1], self.hidden_sizes[0]), nn.ReLU()]
        for inputs, outputs in pairwise(self.hidden_sizes):
            layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(self.dropout)]
        layers += [nn.Linear(self.hidden_sizes[-1], self.n_bins), nn.Softmax(dim=1)]
        return _NoiseClassifier(nn.Sequential(*layers), self.n_steps, self.n_bins)


class _NoiseClassifier(Network):
    def __init__(self, probabilities: nn.Module, n_steps: int, n_bins: int) -> None:
        super().__init__()
        self.probabilities = probabilities
        betas = torch.linspace(1e-4, 1e-2, n_steps)
        self.register_buffer("noise_scales", torch.sqrt(1 - torch.cumprod(1 - betas, dim=0)))
        self.register_buffer("bin_of_step", torch.arange(n_steps) * n_bins // n_steps)
        self.register_buffer("bins", torch.arange(n_bins, dtype=torch.float32))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.probabilities(rows) @ self.bins

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        steps = torch.randint(len(self.noise_scales), (len(rows),), device=rows.device)
        noisy = rows + self.noise_scales[steps, None] * torch.randn_like(rows)
        # Probabilities where logits are usual, as in the code behind the paper's numbers.
        return nn.functional.cross_entropy(self.probabilities(noisy), self.bin_of_step[steps])
