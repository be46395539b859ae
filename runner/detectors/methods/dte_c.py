"""Categorical diffusion time estimation (Livernoche, Jain, Hezaveh and Ravanbakhsh, 2024)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import torch
from pyod.models.base import BaseDetector
from sklearn.utils import check_array
from torch import nn

from runner.arrays import Floats
from runner.detectors.methods.training import (
    as_tensor,
    scores_in_batches,
    seed_torch,
    shuffled_batches,
)


@dataclass(eq=False, repr=False)
class CategoricalDTE(BaseDetector):  # type: ignore[misc]
    """Learn how many steps of noise were added to a row; an outlier looks like a noisy row.

    The `n_steps` steps are grouped into `n_bins` classes, and the score is the expected class.
    The noise has a fixed scale, which suits standardised columns. The defaults are the paper's.
    """

    hidden_sizes: Sequence[int] = (256, 512, 256)
    n_steps: int = 400
    n_bins: int = 7
    epochs: int = 400
    batch_size: int = 64
    learning_rate: float = 1e-4
    weight_decay: float = 5e-4
    dropout: float = 0.5
    contamination: float = 0.1
    device: str = "cpu"
    random_state: int | None = None

    def __post_init__(self) -> None:
        super().__init__(self.contamination)

    def fit(self, X: Floats, y: None = None) -> Self:
        rows = as_tensor(check_array(X), self.device)
        self._set_n_classes(y)
        seed_torch(self.random_state)
        self.network_ = self._new_network(rows.shape[1]).to(self.device)
        optimiser = torch.optim.Adam(
            self.network_.parameters(),
            lr=self.learning_rate,
            weight_decay=self.weight_decay,
            fused=True,
        )
        betas = torch.linspace(1e-4, 1e-2, self.n_steps, device=self.device)
        noise_scales = torch.sqrt(1 - torch.cumprod(1 - betas, dim=0))

        for _ in range(self.epochs):
            for batch in shuffled_batches(rows, self.batch_size):
                steps = torch.randint(self.n_steps, (len(batch),), device=self.device)
                noisy = batch + noise_scales[steps, None] * torch.randn_like(batch)
                bins = steps * self.n_bins // self.n_steps
                # Probabilities where logits are usual, as in the code behind the paper's numbers.
                loss = nn.functional.cross_entropy(self.network_(noisy), bins)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()

        self.network_.eval()
        self.decision_scores_ = self.decision_function(X)
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        bins = torch.arange(self.n_bins, dtype=torch.float32, device=self.device)
        rows = as_tensor(check_array(X), self.device)
        return scores_in_batches(lambda batch: self.network_(batch) @ bins, rows)

    def _new_network(self, n_features: int) -> nn.Module:
        layers = [nn.Linear(n_features, self.hidden_sizes[0]), nn.ReLU()]
        for inputs, outputs in pairwise(self.hidden_sizes):
            layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(self.dropout)]
        layers += [nn.Linear(self.hidden_sizes[-1], self.n_bins), nn.Softmax(dim=1)]
        return nn.Sequential(*layers)
