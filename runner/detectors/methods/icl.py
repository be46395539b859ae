"""Internal contrastive learning (Shenkar and Wolf, 2022)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from pyod.models.base import BaseDetector
from sklearn.model_selection import KFold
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
class ICL(BaseDetector):  # type: ignore[misc]
    """Learn to match each window of consecutive columns with the rest of its row.

    The score is the loss of that matching. Training goes on until the loss of the training rows
    is almost zero, so a threshold from those would flag most new rows. Each training row is
    therefore scored by networks that did not see it, from `n_folds` further fits; `None` saves
    their time, and changes no score of a new row.

    `n_estimators` networks are averaged, all but the first with the columns in a random order.
    `window` and `stop_loss` follow the number of columns by default, as in the authors' code.
    """

    n_estimators: int = 1
    window: int | None = None
    hidden_size: int = 200
    temperature: float = 0.1
    max_epochs: int = 2000
    stop_loss: float | None = None
    batch_size: int = 3000
    learning_rate: float = 1e-3
    n_folds: int | None = 2
    contamination: float = 0.1
    device: str = "cpu"
    random_state: int | None = None

    def __post_init__(self) -> None:
        super().__init__(self.contamination)

    def fit(self, X: Floats, y: None = None) -> Self:
        X = check_array(X)
        self._set_n_classes(y)
        n_features = X.shape[1]
        self.window_ = self.window or _default_window(n_features)
        if self.window_ >= n_features:
            raise ValueError(f"ICL needs at least {self.window_ + 1} columns, not {n_features}")

        seed_torch(self.random_state)
        orders = [torch.arange(n_features)]
        orders += [torch.randperm(n_features) for _ in range(self.n_estimators - 1)]
        self.networks_ = [self._trained(X, order) for order in orders]

        if self.n_folds is None:
            self.decision_scores_ = self.decision_function(X)
        else:
            self.decision_scores_ = np.empty(len(X))
            folds = KFold(self.n_folds, shuffle=True, random_state=self.random_state)
            for seen, unseen in folds.split(X):
                networks = [self._trained(X[seen], order) for order in orders]
                self.decision_scores_[unseen] = self._mean_loss(networks, X[unseen])
        self._process_decision_scores()
        return self

    def decision_function(self, X: Floats) -> Floats:
        return self._mean_loss(self.networks_, check_array(X))

    def _mean_loss(self, networks: list["WindowMatcher"], X: Floats) -> Floats:
        rows = as_tensor(X, self.device)
        return np.asarray(np.mean([scores_in_batches(net, rows) for net in networks], axis=0))

    def _trained(self, X: Floats, order: torch.Tensor) -> "WindowMatcher":
        rows = as_tensor(X, self.device)
        network = WindowMatcher(order, self.window_, self.hidden_size, self.temperature)
        network.to(self.device)
        optimiser = torch.optim.Adam(network.parameters(), lr=self.learning_rate)
        stop_loss = _default_stop_loss(len(order)) if self.stop_loss is None else self.stop_loss

        for _ in range(self.max_epochs):
            losses = []
            for batch in shuffled_batches(rows, self.batch_size):
                loss = network(batch).mean()
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
            if np.mean(losses) < stop_loss:
                break
        network.eval()
        return network


class WindowMatcher(nn.Module):  # type: ignore[misc]
    """A network that returns each row's loss at matching its windows with their remainders."""

    def __init__(self, order: torch.Tensor, window: int, size: int, temperature: float) -> None:
        super().__init__()
        n_windows = len(order) - window + 1
        remainders = [torch.cat([order[:i], order[i + window :]]) for i in range(n_windows)]
        self.register_buffer("window_columns", order.unfold(0, window, 1))
        self.register_buffer("remainder_columns", torch.stack(remainders))
        self.temperature = temperature
        self.embed_remainders = nn.Sequential(
            nn.Linear(len(order) - window, size),
            nn.Tanh(),
            nn.BatchNorm1d(n_windows),
            nn.Linear(size, 2 * size),
            nn.LeakyReLU(0.2),
            nn.BatchNorm1d(n_windows),
            nn.Linear(2 * size, size),
            nn.LeakyReLU(0.2),
        )
        self.embed_windows = nn.Sequential(
            nn.Linear(window, size // 4),
            nn.LeakyReLU(0.2),
            nn.BatchNorm1d(n_windows),
            nn.Linear(size // 4, size // 2),
            nn.LeakyReLU(0.2),
            nn.Linear(size // 2, size),
            nn.LeakyReLU(0.2),
        )

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        remainders = _normalised(self.embed_remainders(rows[:, self.remainder_columns]))
        windows = _normalised(self.embed_windows(rows[:, self.window_columns]))
        similarities = remainders @ windows.transpose(1, 2) / self.temperature
        # In float32 a loss under 1e-7 is zero, and the best matched rows would tie.
        log_probabilities = similarities.double().log_softmax(dim=2)
        return -log_probabilities.diagonal(dim1=1, dim2=2).mean(dim=1)


def _normalised(embeddings: torch.Tensor) -> torch.Tensor:
    """Normalise as the paper does: each coordinate across a row's windows, then each vector."""
    return nn.functional.normalize(nn.functional.normalize(embeddings, dim=1), dim=2)


def _default_window(n_features: int) -> int:
    if n_features <= 2:  # the authors' 2 would leave no remainder
        return 1
    if n_features <= 40:
        return 2
    if n_features <= 160:
        return 10
    return n_features - 150


def _default_stop_loss(n_features: int) -> float:
    return 1e-3 if n_features <= 40 else 1e-2
