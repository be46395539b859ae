"""Decomposed representation learning (Ye, Zhao, Fan, Zhou, Guo and Chang, 2025)."""

from dataclasses import dataclass

import torch
from torch import nn

from runner.detectors.methods.training import Network, ResidualDetector, perceptron

_TINY = 1e-12  # a row of zeros has a representation of zeros


@dataclass(eq=False, repr=False, kw_only=True)
class DRL(ResidualDetector):
    """Learn to represent each row as a weighted sum of a few fixed, orthogonal vectors.

    The score is what that sum leaves of the representation. One further loss keeps the rows'
    weights apart, and one keeps a row's direction recoverable. The authors choose their weights
    and the epochs for each dataset.
    """

    n_bases: int = 5
    hidden_size: int = 128
    separation_weight: float = 0.06
    alignment_weight: float = 0.1
    epochs: int = 200
    max_steps: int | None = 7000
    batch_size: int = 512
    learning_rate: float = 0.05
    decay: float = 0.02
    weight_decay: float = 1e-5

    def _new_network(self, rows: torch.Tensor) -> Network:
        return _Decomposition(rows.shape[1], self)


class _Decomposition(Network):
    def __init__(self, columns: int, options: DRL) -> None:
        super().__init__()
        size = options.hidden_size
        self.separation_weight = options.separation_weight
        self.alignment_weight = options.alignment_weight
        self.register_buffer("bases", nn.init.orthogonal_(torch.empty(options.n_bases, size)))
        self.encoder = nn.Sequential(perceptron([columns, size, size], 0.2), nn.LeakyReLU(0.2))
        self.weigher = perceptron([columns, size, options.n_bases], 0.2)
        self.decoder = perceptron([size, columns])

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        remainders = self.encoder(rows) - self.weigher(rows) @ self.bases
        return remainders.double().square().sum(dim=1)

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        codes, weights = self.encoder(rows), self.weigher(rows)
        remainders = (codes - weights @ self.bases).square().sum(dim=1)
        # Relative to a short code, as in the authors' program, so that shrinking gains nothing.
        decomposition = remainders / codes.square().sum(dim=1).clamp(_TINY, 1)
        alignment = 1 - nn.functional.cosine_similarity(self.decoder(codes), rows)
        # The mean cosine over all pairs of rows, up to a constant.
        separation = nn.functional.normalize(weights).mean(dim=0).square().sum()
        return (
            decomposition.mean()
            + self.alignment_weight * alignment.mean()
            + self.separation_weight * separation
        )
