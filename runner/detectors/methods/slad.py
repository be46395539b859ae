"""Scale learning (Xu, Wang, Wei, Jian, Li and Liu, 2023)."""

from dataclasses import dataclass
from math import log

import torch

from runner.detectors.methods.training import Network, NetworkDetector, perceptron

_MOST_SIZES = 50  # of subsets; each size has one projection
_MOST_WEIGHTED_COLUMNS = 49
_MOST_COLUMNS_REPEATED = 10  # so few columns have too few subsets, unless they may repeat


@dataclass(eq=False, repr=False, kw_only=True)
class SLAD(NetworkDetector):
    """Learn to tell the scales of subsets of a row's columns from their random projections.

    A subset's scale is the sum of its columns' weights. In each of `n_groups` groups of subsets,
    the network's outputs should be distributed as the scales are. The score is the mean
    Jensen-Shannon divergence between the two. Each row of a batch meets every group.
    """

    n_groups: int = 20
    group_size: int = 10
    projection_size: int = 128
    hidden_size: int = 100
    magnification: float = 200.0
    epochs: int = 100
    max_steps: int | None = 2500
    batch_size: int = 16
    weight_decay: float = 1e-5

    def _new_network(self, rows: torch.Tensor) -> Network:
        return _ScaleLearner(rows.cpu(), self)


class _ScaleLearner(Network):
    def __init__(self, rows: torch.Tensor, options: SLAD) -> None:
        super().__init__()
        columns, width = rows.shape[1], options.projection_size
        sizes = (1 + torch.randperm(columns)[:_MOST_SIZES]).tolist()
        layers = [(2 * torch.rand(size, width) - 1) / size**0.5 for size in sizes]
        weights, groups = _column_weights(rows), (options.n_groups, options.group_size)
        projections, scales = [], []
        for choice in torch.randint(len(layers), groups).flatten():
            layer = layers[choice]
            subset = torch.ones(columns).multinomial(len(layer), columns <= _MOST_COLUMNS_REPEATED)
            projections.append(torch.zeros(columns, width).index_add(0, subset, layer))
            scales.append(weights[subset].sum() * options.magnification / width)
        self.register_buffer("projections", torch.stack(projections, dim=1).unflatten(1, groups))
        self.register_buffer("log_shares", torch.stack(scales).view(groups).log_softmax(dim=1))
        self.scale = perceptron([width, options.hidden_size, 1], 0.01)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        scales = self.scale(torch.tensordot(rows, self.projections, dims=1)).squeeze(3)
        found, true = scales.double().log_softmax(dim=2), self.log_shares.double()
        middle = torch.logaddexp(found, true) - log(2)
        divergences = found.exp() * (found - middle) + true.exp() * (true - middle)
        return divergences.sum(dim=2).mean(dim=1) / 2


def _column_weights(rows: torch.Tensor) -> torch.Tensor:
    """Weigh each column from 0 to 1 by its mean absolute correlation, unless they are many."""
    columns = rows.shape[1]
    if 2 < columns <= _MOST_WEIGHTED_COLUMNS:
        means = rows.T.double().corrcoef().nan_to_num().abs().mean(dim=1).float()
        if (spread := means.max() - means.min()) > 0:
            return (means - means.min()) / spread
    return torch.ones(columns)
