"""Classification of random affine transformations (Bergman and Hoshen, 2020)."""

from dataclasses import dataclass
from math import inf

import torch
from torch import nn

from runner.detectors.methods.training import Network, NetworkDetector, perceptron


@dataclass(eq=False, repr=False, kw_only=True)
class GOAD(NetworkDetector):
    """Embed random projections of a row so that those of each kind gather around their centre.

    The score is minus the log probability, by the distances to the centres, that every projection
    is of its own kind. The network is the paper's for large datasets.
    """

    n_transformations: int = 64
    projection_size: int = 64
    hidden_size: int = 32
    n_layers: int = 5
    margin: float = 1.0
    triplet_weight: float = 0.1
    epochs: int = 25
    max_steps: int | None = 2000
    batch_size: int = 64

    def _new_network(self, rows: torch.Tensor) -> Network:
        return _TransformationClassifier(rows.shape[1], self)


class _TransformationClassifier(Network):
    def __init__(self, columns: int, options: GOAD) -> None:
        super().__init__()
        count, size = options.n_transformations, options.hidden_size
        self.margin, self.triplet_weight = options.margin, options.triplet_weight
        self.register_buffer("projections", torch.randn(columns, count, options.projection_size))
        self.register_buffer("is_own_kind", torch.eye(count, dtype=torch.bool))
        layers = perceptron([options.projection_size, *[size] * options.n_layers], 0.2)
        self.encoder = nn.Sequential(layers, nn.LeakyReLU(0.2))
        self.classifier = nn.Linear(size, count)
        for weights in self.parameters():
            if weights.dim() == 2:
                nn.init.xavier_normal_(weights, gain=2**0.5)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        # In float32, the rows that are classified best would all tie at zero.
        closeness = _closeness(self._embedded(rows).double(), self.centres.double())
        return _losses_of_own_kind(closeness).sum(dim=1)

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        embedded = self._embedded(rows)
        closeness = _closeness(embedded, embedded.mean(dim=0))
        nearest_other = closeness.masked_fill(self.is_own_kind, -inf).max(dim=2).values
        triplet = (nearest_other + self.margin - closeness.diagonal(dim1=1, dim2=2)).relu().mean()
        return _losses_of_own_kind(self.classifier(embedded)).mean() + self.triplet_weight * triplet

    def finish(self, rows: torch.Tensor) -> None:
        sums = torch.stack([self._embedded(part).sum(dim=0) for part in rows.split(128)])
        self.centres = sums.sum(dim=0) / len(rows)

    def _embedded(self, rows: torch.Tensor) -> torch.Tensor:
        return self.encoder(torch.tensordot(rows, self.projections, dims=1))


def _closeness(embedded: torch.Tensor, centres: torch.Tensor) -> torch.Tensor:
    """Return minus the squared distances, but for a term that is the same for every centre."""
    return 2 * embedded @ centres.T - centres.square().sum(dim=1)


def _losses_of_own_kind(logits: torch.Tensor) -> torch.Tensor:
    return -logits.log_softmax(dim=2).diagonal(dim1=1, dim2=2)
