"""Masked cell modelling (Yin, Qiao, Zhou, Wang and Yang, 2024)."""

from dataclasses import dataclass
from math import log

import torch
from torch import nn

from runner.detectors.methods.training import (
    Network,
    NetworkDetector,
    Perceptrons,
    perceptron,
    similarities_to_others,
)

_TEMPERATURE = 0.1
_WIDEST_MASK_LAYER = 256  # the authors' layers are as wide as the table


@dataclass(eq=False, repr=False, kw_only=True)
class MCM(NetworkDetector):
    """Learn several soft masks of a row, and to reconstruct the row from each masked copy.

    The score is the mean distance of the reconstructions. A second loss keeps the masks apart. The
    authors choose its weight and the learning rate for each dataset.
    """

    n_masks: int = 15
    hidden_size: int = 256
    code_size: int = 128
    diversity_weight: float = 5.0
    epochs: int = 200
    max_steps: int | None = 2400
    batch_size: int = 64
    learning_rate: float = 0.05
    decay: float = 0.02
    weight_decay: float = 1e-5

    def _new_network(self, rows: torch.Tensor) -> Network:
        if self.n_masks < 3:
            raise ValueError(f"MCM needs at least 3 masks, not {self.n_masks}")
        return _MaskedAutoencoder(rows.shape[1], self)


class _MaskedAutoencoder(Network):
    def __init__(self, columns: int, options: MCM) -> None:
        super().__init__()
        hidden, width = options.hidden_size, min(columns, _WIDEST_MASK_LAYER)
        self.masks = Perceptrons(options.n_masks, [columns, width, width, columns])
        sizes = [columns, hidden, hidden, options.code_size]
        self.autoencoder = nn.Sequential(perceptron(sizes, 0.2), perceptron(sizes[::-1], 0.2))
        others = options.n_masks - 1
        self.diversity_weight = options.diversity_weight / (others * log(others))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self._errors(rows, self.masks(rows)).double().norm(dim=2).mean(dim=1)

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        masks = self.masks(rows)
        likeness = similarities_to_others(masks, _TEMPERATURE).logsumexp(dim=2).sum(dim=1)
        error = self._errors(rows, masks).norm(dim=2).mean()
        return error + self.diversity_weight * likeness.mean()

    def _errors(self, rows: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        return self.autoencoder(masks.sigmoid() * rows[:, None]) - rows[:, None]
