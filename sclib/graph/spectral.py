"""Normalised spectral clustering that treats a graph's components exactly."""

import warnings
from typing import Literal, TypeAlias, get_args

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize
from sklearn.utils import check_array, check_random_state
from sklearn.utils.extmath import safe_sparse_dot

from sclib.graph.affinity import Matrix
from sclib.graph.eigen import leading_eigenvectors
from sclib.graph.kmeans import kmeans
from sclib.resources import blas_for

Embedding: TypeAlias = Literal["unit", "random_walk"]
EMBEDDINGS = get_args(Embedding)


class DisconnectedGraphWarning(UserWarning):
    """Some samples have no path to any cluster, so the graph does not decide their labels."""


def spectral_clustering(
    affinity: Matrix,
    n_clusters: int,
    *,
    embedding: Embedding = "unit",
    n_init: int = 20,
    X: Matrix | None = None,
    random_state: int | np.random.RandomState | None = None,
) -> np.ndarray:
    """Cluster a graph by k-means on the top eigenvectors of ``D^-1/2 W D^-1/2``.

    Each component's eigenvectors are found apart. Isolated samples never take up a cluster
    unless too few others are left. They, and any components beyond the ``n_clusters`` largest,
    join a cluster afterwards, with a :class:`DisconnectedGraphWarning`.

    Parameters
    ----------
    affinity : dense or sparse matrix of shape (n, n)
        W: symmetric and non-negative.
    n_clusters : int
        The labels are 0 to ``n_clusters - 1``, in order of first appearance, and all are used.
    embedding : {"unit", "random_walk"}
        Scale the eigenvectors' rows to unit length, as SSC does, or by ``D^-1/2``, as LRR does.
    n_init : int
        Restarts of k-means.
    X : matrix of shape (n, d), optional
        The samples. A stray component joins the cluster of the sample at the smallest angle
        to it, or without ``X`` the largest cluster.
    random_state : int, RandomState or None
        Seeds k-means and, on large graphs, the eigensolver.
    """
    W = _checked(affinity)
    n = W.shape[0]
    if not 1 <= n_clusters <= n:
        raise ValueError(f"Cannot make n_clusters={n_clusters} clusters of {n} samples.")
    if embedding not in EMBEDDINGS:
        raise ValueError(f"embedding must be one of {EMBEDDINGS}, not {embedding!r}.")
    rng = check_random_state(random_state)

    parts = components(W)
    linked = [part for part in parts if len(part) > 1]
    shortfall = max(0, n_clusters - sum(map(len, linked)))
    kept = parts[: min(n_clusters, len(linked) + shortfall)]
    labels = np.full(n, -1)
    if len(kept) == n_clusters:
        for label, part in enumerate(kept):
            labels[part] = label
    else:
        with blas_for(n):
            points = _embed(W, kept, n_clusters, embedding, rng)
            labels[np.concatenate(kept)] = kmeans(
                points, n_clusters, n_init=n_init, random_state=rng
            )
    if strays := parts[len(kept) :]:
        _adopt(labels, strays, X)
    return by_first_appearance(labels)


def by_first_appearance(labels: np.ndarray) -> np.ndarray:
    """Renumber labels 0 to k - 1, so that equal partitions get equal labels."""
    _, firsts = np.unique(labels, return_index=True)
    return np.argsort(np.argsort(firsts))[labels]


def _checked(affinity: Matrix) -> Matrix:
    W = check_array(affinity, accept_sparse="csr", dtype=float, input_name="affinity")
    if sparse.issparse(W):
        W = sparse.csr_array(W)
    if W.shape[0] != W.shape[1]:
        raise ValueError(f"An affinity must be square, not of shape {W.shape}.")
    if W.min() < 0:
        raise ValueError("An affinity cannot be negative: see sclib.graph.symmetric_affinity.")
    if (W - W.T).max() > 1e-6 * W.max():
        raise ValueError("An affinity must be symmetric: see sclib.graph.symmetric_affinity.")
    return W


def components(W: Matrix) -> list[np.ndarray]:
    """Return the samples of each connected component, largest first."""
    edges = W > 0  # SciPy would take a stored zero for an edge, and a tiny dense entry for none.
    # Edges that are mere rounding beside a sample's loop would let it pass for a cluster.
    linked = W.diagonal() <= (1 - 1e-12) * W.sum(axis=1)
    if not linked.all():
        edges = edges * linked * linked[:, None] > 0
    if not sparse.issparse(W) and edges[0].all():
        return [np.arange(len(edges))]
    _, owner = connected_components(sparse.csr_array(edges), directed=False)
    parts = np.split(np.argsort(owner, kind="stable"), np.cumsum(np.bincount(owner))[:-1])
    return sorted(parts, key=len, reverse=True)


def normalized_block(W: Matrix, part: np.ndarray) -> tuple[Matrix, np.ndarray]:
    """Return a component's ``D^-1/2 W D^-1/2``, and ``D^-1/2`` as a column."""
    block = W if len(part) == W.shape[0] else W[np.ix_(part, part)]
    degrees = block.sum(axis=1)
    scaling = 1 / np.sqrt(np.where(degrees > 0, degrees, 1))[:, None]
    normalised = block * scaling * scaling.T
    if sparse.issparse(normalised):
        normalised = sparse.csr_array(normalised)
    return normalised, scaling


def _embed(
    W: Matrix, parts: list[np.ndarray], n_clusters: int, embedding: str, rng: np.random.RandomState
) -> np.ndarray:
    """Return the embedding of the parts' samples, in the parts' order."""
    spectra = []
    for part in parts:
        normalised, scaling = normalized_block(W, part)
        count = min(len(part), n_clusters - len(parts) + 1)
        values, vectors = leading_eigenvectors(normalised, count, rng)
        values[0] = 2  # Every component keeps its first vector, whatever the rounding.
        spectra.append((values, vectors * scaling if embedding == "random_walk" else vectors))

    owners = np.repeat(np.arange(len(parts)), [len(values) for values, _ in spectra])
    best = np.argsort(-np.concatenate([values for values, _ in spectra]), kind="stable")
    counts = np.bincount(owners[best[:n_clusters]])
    blocks = [vectors[:, :count] for (_, vectors), count in zip(spectra, counts, strict=True)]
    points = block_diag(*blocks)
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return points / (np.where(lengths > 0, lengths, 1) if embedding == "unit" else lengths.max())


def _adopt(labels: np.ndarray, strays: list[np.ndarray], X: Matrix | None) -> None:
    """Give each stray component a cluster's label, in place."""
    placed, loose = np.flatnonzero(labels >= 0), np.concatenate(strays)
    match = np.full(len(labels), np.bincount(labels[placed]).argmax())
    closeness = np.zeros(len(labels))
    if X is not None:
        directions = normalize(X)
        targets = directions[placed].T
        for chunk in np.array_split(loose, 1 + len(loose) * len(placed) // 2**23):
            cosines = np.abs(safe_sparse_dot(directions[chunk], targets, dense_output=True))
            closeness[chunk] = cosines.max(axis=1)
            nearest = labels[placed[cosines.argmax(axis=1)]]
            match[chunk] = np.where(closeness[chunk] > 0, nearest, match[chunk])
    for part in strays:
        labels[part] = match[part[closeness[part].argmax()]]
    warnings.warn(
        f"{len(loose)} of {len(labels)} samples, in {len(strays)} components, have no path to "
        f"any of the {labels.max() + 1} clusters and were put in the "
        f"{'largest' if X is None else 'nearest'}. To connect them, keep more coefficients "
        "(weaken the penalty, or raise keep_mass or keep_largest), or raise n_clusters.",
        DisconnectedGraphWarning,
        stacklevel=3,
    )
