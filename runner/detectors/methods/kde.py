"""PyOD's KDE, with a threshold that carries over to new rows."""

from typing import Self

import numpy as np
from pyod.models.kde import KDE
from scipy.special import logsumexp
from sklearn.metrics import pairwise_distances_chunked

from runner.arrays import Floats


class LeaveOneOutKDE(KDE):  # type: ignore[misc]
    """Scores each training row by the other training rows, as a new row is scored.

    PyOD counts a training row as its own neighbour, which puts the threshold so low that most
    new rows are flagged.
    """

    def fit(self, X: Floats, y: None = None) -> Self:
        super().fit(X)
        rows, features = X.shape
        bandwidth = self.kde_.bandwidth_

        # Subtracting the row's own kernel afterwards would cancel every digit of an outlier's.
        def log_kernel_sums(distances: Floats, start: int) -> Floats:
            np.fill_diagonal(distances[:, start:], np.inf)
            return np.asarray(logsumexp(-0.5 * (distances / bandwidth) ** 2, axis=1))

        chunks = pairwise_distances_chunked(
            X,
            reduce_func=log_kernel_sums,
            metric=self.metric,
            working_memory=32,
            **(self.metric_params or {}),
        )
        log_norm = np.log(rows - 1) + features / 2 * np.log(2 * np.pi * bandwidth**2)
        self.decision_scores_ = log_norm - np.concatenate(list(chunks))
        self._process_decision_scores()
        return self
