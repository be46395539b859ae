"""The variational autoencoder (Kingma and Welling, 2014), on PyOD's network and parameters."""

import numpy as np
import torch
from pyod.models.vae import VAE

from runner.arrays import Floats


class VariationalAutoencoder(VAE):  # type: ignore[misc]
    """Maximise the evidence lower bound, and score a row by its reconstruction error.

    PyOD clamps the KL term to 0, which removes the prior, and draws a code when it scores. Here the
    term counts `beta` times its distance from `capacity`, and a score uses the posterior's mean.
    """

    def training_forward(self, batch_data: torch.Tensor) -> float:
        rows = batch_data.to(self.device)
        reconstructed, mean, log_variance = self.model(rows)
        if self.logvar_clip_:
            log_variance = log_variance.clamp(*self.logvar_clip_)
        # Both are sums over a row, as for a Gaussian decoder of unit variance.
        error = (reconstructed - rows).square().sum(dim=1).mean() / 2
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(dim=1).mean() / 2
        loss = error + self.beta * (divergence - self.capacity).abs()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return float(loss.item())

    def evaluating_forward(self, batch_data: torch.Tensor) -> Floats:
        rows = batch_data.to(self.device)
        mean, _ = self.model.encode(rows)
        return np.asarray((self.model.decode(mean) - rows).double().norm(dim=1).cpu())
