"""The deviation network (Pang, Shen and van den Hengel, 2019)."""

from dataclasses import dataclass
from typing import Self

import torch
from pyod.models.base import BaseDetector
from sklearn.utils import check_array, check_X_y
from torch import nn

from runner.arrays import Floats, Indices
from runner.detectors.methods.training import (
    as_tensor,
    parameter_count,
    scores_in_batches,
    seed_torch,
)


@dataclass(eq=False, repr=False)
class DeviationNetwork(BaseDetector):  # type: ignore[misc]
    """Learn scores near zero for unlabelled rows, and above `margin` for labelled outliers.

    Half of each batch is labelled outliers, as in the paper. PyOD's DevNet draws its batches
    from all rows alike, so that a few labels weigh almost nothing. The defaults are the paper's.

    Unlike the authors' code, this does not clip gradients, keeps the last weights and not those
    of the best epoch, uses the prior's exact mean and spread, and starts from torch's default
    initial weights.
    """

    hidden_size: int = 20
    margin: float = 5.0
    epochs: int = 50
    batches_per_epoch: int = 20
    batch_size: int = 512
    learning_rate: float = 1e-3
    l2_penalty: float = 0.01
    contamination: float = 0.1
    device: str = "cpu"
    random_state: int | None = None

    def __post_init__(self) -> None:
        super().__init__(self.contamination)

    def fit(self, X: Floats, y: Indices) -> Self:
        X, y = check_X_y(X, y)
        self._set_n_classes(None)  # given labels, PyOD warns that it does not use them
        unlabelled, outliers = as_tensor(X[y == 0], self.device), as_tensor(X[y == 1], self.device)
        if len(unlabelled) == 0 or len(outliers) == 0:
            raise ValueError("DevNet needs training rows of both labels, 0 and 1")

        seed_torch(self.random_state)
        hidden = nn.Linear(X.shape[1], self.hidden_size)
        self.network_ = nn.Sequential(
            hidden, nn.ReLU(), nn.Linear(self.hidden_size, 1), nn.Flatten(0)
        ).to(self.device)
        # 0.9 is the decay of RMSprop in Keras, which the paper used.
        optimiser = torch.optim.RMSprop(self.network_.parameters(), self.learning_rate, alpha=0.9)

        for _ in range(self.epochs * self.batches_per_epoch):
            # The prior on scores is the standard normal, so a score is its own deviation.
            unlabelled_loss = self.network_(self._half_batch(unlabelled)).abs().mean()
            outlier_loss = torch.relu(
                self.margin - self.network_(self._half_batch(outliers))
            ).mean()
            penalty = self.l2_penalty * hidden.weight.square().sum()
            optimiser.zero_grad()
            ((unlabelled_loss + outlier_loss) / 2 + penalty).backward()
            optimiser.step()

        self.measurements_ = {"parameters": parameter_count(self.network_), "epochs": self.epochs}
        self.decision_scores_ = self.decision_function(X)
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        return scores_in_batches(self.network_, as_tensor(check_array(X), self.device))

    def _half_batch(self, rows: torch.Tensor) -> torch.Tensor:
        return rows[torch.randint(len(rows), (self.batch_size // 2,))]
