"""Neural transformation learning (Qiu, Pfrommer, Kloft, Mandt and Rudolph, 2021)."""

from dataclasses import dataclass

import torch

from runner.detectors.methods.training import (
    Network,
    NetworkDetector,
    Perceptrons,
    perceptron,
    similarities_to_others,
)


@dataclass(eq=False, repr=False, kw_only=True)
class NeuTraL(NetworkDetector):
    """Learn transformations whose results stay like the row, and differ from each other.

    The score is the loss of that task, the paper's deterministic contrastive loss. Each
    transformation adds a residual. The authors choose that and the widths for each dataset.
    """

    n_transformations: int = 11
    hidden_size: int = 24
    n_layers: int = 5
    temperature: float = 0.1
    epochs: int = 200
    max_steps: int | None = 8000
    batch_size: int = 128
    weight_decay: float = 1e-5

    def _new_network(self, rows: torch.Tensor) -> Network:
        return _ContrastedViews(rows.shape[1], self)


class _ContrastedViews(Network):
    def __init__(self, columns: int, options: NeuTraL) -> None:
        super().__init__()
        size, self.temperature = options.hidden_size, options.temperature
        self.residuals = Perceptrons(options.n_transformations, [columns, size, columns])
        self.encoder = perceptron([columns, *[size] * options.n_layers])

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        views = torch.cat([rows[:, None], rows[:, None] + self.residuals(rows)], dim=1)
        similarities = similarities_to_others(self.encoder(views), self.temperature)
        # Among all other views, each transformed one should pick the row itself.
        return -similarities[:, 1:].double().log_softmax(dim=2)[:, :, 0].mean(dim=1)
