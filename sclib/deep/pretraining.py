"""Build a view's autoencoder, and train it on reconstruction alone."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import torch
from sklearn.metrics.pairwise import linear_kernel
from sklearn.preprocessing import KernelCenterer
from torch import Tensor

from sclib.deep.checkpoints import History
from sclib.deep.networks import Autoencoder, ConvAutoencoder, DenseAutoencoder, NoAutoencoder
from sclib.deep.training import Task, Terms, Trainer, shuffled
from sclib.exceptions import CollapsedCodeWarning, TrainingError

MAX_EPOCHS, _PATIENCE, _GAIN, _BATCH = 100, 5, 0.01, 20


class Reconstruction(Task):
    """Minimise the squared error of an autoencoder, as a share of the data's sum of squares."""

    name = "Pre-training"

    def __init__(self, network: Autoencoder, X: Tensor) -> None:
        super().__init__()
        self.network, self.X, self.total = network, X, X.square().sum()
        self.identity = (X,)

    def batches(self, rng: np.random.RandomState) -> list[np.ndarray]:
        """Return small random batches."""
        return shuffled(len(self.X), _BATCH, rng)

    def backward(self, batch: np.ndarray) -> Terms:
        """Add a batch's gradient."""
        x = self.X[batch]
        error = (self.network.decode(self.network.encode(x)) - x).square().sum()
        error.backward()
        return {"reconstruction": error / self.total}


def has_settled(losses: list[float]) -> bool:
    """Judge whether the last 5 epochs explained less than 1 % more of the variance.

    Examples
    --------
    >>> has_settled([0.9, 0.5, 0.3, 0.2, 0.2, 0.2]), has_settled([0.9, 0.205] + [0.2] * 5)
    (False, True)
    """
    return len(losses) > _PATIENCE and min(losses[:-_PATIENCE]) - min(losses) < _GAIN


def pretrained(
    X: Tensor,
    trainer: Trainer,
    epochs: int | Literal["auto"],
    rate: float,
    channels: Sequence[int],
    layers: Sequence[int],
) -> tuple[Autoencoder, History]:
    """Return a trained autoencoder for centred rows or images, and its history.

    The result depends on no other view, so every method that uses this one can share it.
    """
    network: Autoencoder
    if not (channels if X.ndim == 4 else layers):
        return NoAutoencoder(X.shape[1:]), {"loss": []}
    if X.ndim == 4:
        network = ConvAutoencoder(X.shape[1:], channels, trainer.generator())
    else:
        network = DenseAutoencoder([X.shape[1], *layers], trainer.generator())
    task = Reconstruction(network, X)
    if epochs == "auto":
        return network, trainer.train(task, MAX_EPOCHS, rate, stop=has_settled)
    return network, trainer.train(task, epochs, rate)


def encode(network: Autoencoder, X: Tensor) -> Tensor:
    """Return all the samples' codes, computed in chunks."""
    return torch.cat([network.encode(chunk) for chunk in X.split(network.chunk_size(X.device))])


@torch.no_grad()
def require_spread(code: Tensor, X: Any, name: str) -> None:
    """Raise if all samples have one code, and warn if the codes lie on a line, unlike X."""
    advice = "Lower learning_rate or the weight of the self-expression, or pre-train for longer."
    if code.var(0).sum() <= 1e-10 * code.square().mean(0).sum() and _directions(X) > 0:
        raise TrainingError(f"The code of {name} collapsed: all samples have the same. {advice}")
    if code.shape[1] > 1 and _directions(code) < 1.02 and _directions(X) > 2:
        message = f"The code of {name} collapsed to a line, so the clusters mean little. {advice}"
        warnings.warn(message, CollapsedCodeWarning, stacklevel=2)


def _directions(X: Any) -> float:
    """Return the number of equal directions that would give the same spread of variances."""
    rows = X[:: -(-X.shape[0] // 256)]
    rows = (rows.flatten(1).cpu().numpy() if torch.is_tensor(rows) else rows).astype(float)
    gram = KernelCenterer().fit_transform(linear_kernel(rows))
    return float(gram.trace() ** 2 / (np.sum(gram**2) or 1))
