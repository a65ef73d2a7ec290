"""Samples from a known union of subspaces."""

import numpy as np

from sclib.datasets.dataset import Dataset


def make_subspaces(
    n_clusters: int = 3,
    per_cluster: int = 50,
    *,
    n_features: int = 30,
    dimension: int = 4,
    noise: float = 0.0,
    random_state: int | None = None,
) -> Dataset:
    """Draw unit-length samples from random linear subspaces, sorted by subspace.

    Gaussian noise with a length of about ``noise`` is then added to each sample.
    """
    if not 1 <= dimension <= n_features:
        raise ValueError(f"dimension must be from 1 to n_features={n_features}, not {dimension}.")
    rng = np.random.default_rng(random_state)
    bases = np.linalg.qr(rng.standard_normal((n_clusters, n_features, dimension)))[0]
    coordinates = rng.standard_normal((n_clusters, per_cluster, dimension))
    coordinates /= np.linalg.norm(coordinates, axis=2, keepdims=True)
    X = (coordinates @ bases.transpose(0, 2, 1)).reshape(-1, n_features)
    X += noise / np.sqrt(n_features) * rng.standard_normal(X.shape)
    return Dataset("subspaces", X, np.arange(n_clusters).repeat(per_cluster))
