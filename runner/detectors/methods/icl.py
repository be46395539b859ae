"""Internal contrastive learning (Shenkar and Wolf, 2022)."""

from dataclasses import dataclass
from math import inf

import torch
from torch import nn

from runner.detectors.methods.training import Network, NetworkDetector


@dataclass(eq=False, repr=False, kw_only=True)
class ICL(NetworkDetector):
    """Learn to match each window of consecutive columns with the rest of its row.

    The score is the loss of that matching. `n_estimators` networks are averaged, all but the first
    with the columns in a random order. `window` and `stop_loss` follow the number of columns by
    default, as in the authors' code. That code has batches of 3,000 rows, and no limit on steps.
    Here a batch has fewer rows where they have many windows, so that it takes about as long.
    """

    n_estimators: int = 1
    window: int | None = None
    hidden_size: int = 200
    temperature: float = 0.1
    stop_loss: float | None = None
    max_epochs: int = 2000
    max_steps: int | None = 1200
    batch_size: int | None = None

    def _trained(self, rows: torch.Tensor, stop_loss: float = -inf) -> Network:
        columns = rows.shape[1]
        stop_loss = _default_stop_loss(columns) if self.stop_loss is None else self.stop_loss
        orders = [torch.arange(columns)]
        orders += [torch.randperm(columns) for _ in range(self.n_estimators - 1)]
        train = super()._trained
        return _Average([train(rows[:, order], stop_loss) for order in orders], orders)

    def _epochs_and_batch_size(self, columns: int) -> tuple[int, int]:
        windows = columns - (self.window or _default_window(columns)) + 1
        return self.max_epochs, self.batch_size or min(max(640 // max(windows, 1), 8), 64)

    def _new_network(self, rows: torch.Tensor) -> Network:
        columns = rows.shape[1]
        if (window := self.window or _default_window(columns)) >= columns:
            raise ValueError(f"ICL needs at least {window + 1} columns, not {columns}")
        return _WindowMatcher(columns, window, self.hidden_size, self.temperature)


class _Average(Network):
    """The mean score of networks that each take the columns in an order of their own."""

    def __init__(self, networks: list[Network], orders: list[torch.Tensor]) -> None:
        super().__init__()
        self.networks, self.orders = nn.ModuleList(networks), orders

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        pairs = zip(self.networks, self.orders, strict=True)
        return torch.stack([network(rows[:, order]) for network, order in pairs]).mean(dim=0)


class _WindowMatcher(Network):
    """A network that returns each row's loss at matching its windows with their remainders."""

    def __init__(self, columns: int, window: int, size: int, temperature: float) -> None:
        super().__init__()
        order, n_windows = torch.arange(columns), columns - window + 1
        remainders = [torch.cat([order[:i], order[i + window :]]) for i in range(n_windows)]
        self.register_buffer("window_columns", order.unfold(0, window, 1))
        self.register_buffer("remainder_columns", torch.stack(remainders))
        self.temperature = temperature
        self.embed_remainders = nn.Sequential(
            nn.Linear(columns - window, size),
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
