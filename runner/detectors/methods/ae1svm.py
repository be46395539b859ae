"""PyOD's AE1SVM, with a seed and a device."""

from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from typing import Self

import numpy as np
from pyod.models.ae1svm import AE1SVM
from torch.utils.data import DataLoader

from runner.arrays import Floats
from runner.detectors.methods.training import seed_torch


class SeededAE1SVM(AE1SVM):  # type: ignore[misc]
    """PyOD's takes no seed, uses any GPU that it sees, and prints its loss.

    It also fails, in training and in scoring, whenever the last batch holds a single row.
    """

    def __init__(
        self,
        hidden_neurons: Sequence[int] = (64, 32),
        hidden_activation: str = "relu",
        batch_norm: bool = True,
        learning_rate: float = 1e-3,
        epochs: int = 50,
        batch_size: int = 32,
        dropout_rate: float = 0.2,
        weight_decay: float = 1e-5,
        preprocessing: bool = True,
        alpha: float = 1.0,
        sigma: float = 1.0,
        kernel_approx_features: int = 1000,
        contamination: float = 0.1,
        device: str = "cpu",
        random_state: int | None = None,
    ) -> None:
        super().__init__(
            hidden_neurons=hidden_neurons,
            hidden_activation=hidden_activation,
            batch_norm=batch_norm,
            learning_rate=learning_rate,
            epochs=epochs,
            batch_size=batch_size,
            dropout_rate=dropout_rate,
            weight_decay=weight_decay,
            preprocessing=preprocessing,
            alpha=alpha,
            sigma=sigma,
            kernel_approx_features=kernel_approx_features,
            contamination=contamination,
        )
        self.device = device
        self.random_state = random_state

    def fit(self, X: Floats, y: None = None) -> Self:
        seed_torch(self.random_state)
        with redirect_stdout(StringIO()):
            super().fit(X)
        return self

    def decision_function(self, X: Floats) -> Floats:
        padded = np.vstack([X, X[-1:]]) if len(X) % self.batch_size == 1 else X
        return np.asarray(super().decision_function(padded)[: len(X)])

    def _train_autoencoder(self, train_loader: DataLoader) -> None:
        rows = train_loader.dataset
        if len(rows) % self.batch_size == 1:
            train_loader = DataLoader(rows, self.batch_size, shuffle=True, drop_last=True)
        super()._train_autoencoder(train_loader)
