"""DeepCluster's loss: an encoder learns to predict the clusters of its own codes."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sclib.deep.networks import Autoencoder
from sclib.deep.pretraining import encode
from sclib.deep.training import Task, Terms, shuffled
from sclib.graph import kmeans

# A new head scores each cluster by about this many times the cosine with its centre.
_SHARPNESS = 5


class PseudoLabels(Task):
    """Each epoch clusters the codes, resets a linear head, and trains on the clusters evenly."""

    name = "Pseudo-label training"

    def __init__(self, network: Autoencoder, X: Tensor, n_clusters: int, batch_size: int) -> None:
        super().__init__()
        self.network, self.X, self.batch_size = network, X, batch_size
        self.head = nn.Parameter(torch.zeros(n_clusters, network.code_size))
        self.bias = nn.Parameter(torch.zeros(n_clusters))
        self.identity = (X, batch_size)

    def batches(self, rng: np.random.RandomState) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return batches of samples with their clusters, which are drawn equally often."""
        with torch.no_grad():
            code = encode(self.network, self.X).cpu().double()
            offsets = code - code.mean(0)
            points = functional.normalize(offsets)
            labels = kmeans(points.numpy(), len(self.head), n_init=1, random_state=rng)
            # An epoch of a small set has too few steps to learn a head from random weights.
            centers = functional.one_hot(torch.from_numpy(labels)).double().T @ points
            head = functional.normalize(centers) * (_SHARPNESS / offsets.norm(dim=1).mean())
            self.head.copy_(head.to(self.head.dtype))
            self.bias.copy_((-head @ code.mean(0)).to(self.bias.dtype))
        chances = 1 / np.bincount(labels)[labels]
        drawn = rng.choice(len(labels), len(labels), p=chances / chances.sum())
        parts = (drawn[batch] for batch in shuffled(len(drawn), self.batch_size, rng))
        return [(rows, labels[rows]) for rows in parts]

    def backward(self, batch: tuple[np.ndarray, np.ndarray]) -> Terms:
        """Add the gradient of a batch's cross-entropy."""
        rows, labels = batch
        scores = functional.linear(self.network.encode(self.X[rows]), self.head, self.bias)
        wanted = torch.as_tensor(labels, dtype=torch.int64, device=scores.device)
        loss = functional.cross_entropy(scores, wanted, reduction="sum")
        loss.backward()
        return {"cross_entropy": loss / len(self.X)}
