"""What a fit found, and whether the data looks like subspaces at all. No labels are needed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.extmath import row_norms, safe_sparse_dot
from sklearn.utils.validation import check_is_fitted

from sclib import graph
from sclib.methods.reference import membership

# The members that stand for a large cluster.
_MOST = 600


@dataclass(frozen=True)
class Diagnosis:
    """The result of :func:`diagnose`. Printed, it is a plain statement."""

    labels: np.ndarray
    confidence: np.ndarray  # the share of each sample's links that stay in its cluster
    residual: np.ndarray  # its distance from its cluster's subspace, for a length of 1
    dimensions: np.ndarray  # each cluster's
    typical: list[np.ndarray]  # each cluster's samples, the most typical first
    spectrum: np.ndarray  # the smallest eigenvalues of the graph's Laplacian
    doubt: str  # why the data does not look like subspaces, or nothing

    def __str__(self) -> str:
        sizes = np.bincount(self.labels)
        found = f"{len(sizes)} clusters of {sizes.min():,} to {sizes.max():,} samples."
        span = " to ".join(map(str, sorted({self.dimensions.min(), self.dimensions.max()})))
        if self.doubt:
            return (
                f"{found} The data does not look like a union of subspaces: {self.doubt}. "
                "The clusters may still be real, so check them in another way."
            )
        return (
            f"{found} They look like subspaces, of dimension {span}, with a median residual of "
            f"{np.median(self.residual):.2f}."
        )


def diagnose(model: Any) -> Diagnosis:
    """Describe the clusters of one of sclib's fitted estimators.

    The samples are the unit-length points of ``model.reference_``. A cluster's dimension is
    where its singular values drop 2.5-fold, or else holds 90 % of its sum of squares. A
    sample's residual is from the subspace of the half of its cluster that it is not in.
    """
    check_is_fitted(model)
    labels, points, W = model.labels_, model.reference_.points(), model.affinity_matrix_
    n, k = len(labels), model.n_clusters_
    loops = W.diagonal()
    inside = safe_sparse_dot(W, membership(labels), dense_output=True)[np.arange(n), labels] - loops
    degrees = np.ravel(W.sum(axis=1)) - loops
    confidence = (inside / np.where(degrees > 0, degrees, np.inf)).clip(0, 1)

    rng = np.random.RandomState(0)
    members = [rng.permutation(np.flatnonzero(labels == label)) for label in range(k)]
    dimensions = np.array([_dimension(points[rows[:_MOST]]) for rows in members])
    distances = np.empty((n, k))
    for half in (0, 1):
        held = np.concatenate([rows[half::2] for rows in members])
        block = points[held]
        for label, rows in enumerate(members):
            basis = _basis(points[rows[1 - half : _MOST : 2]], dimensions[label])
            distances[held, label] = row_norms(block, True) - row_norms(block @ basis, True)
    distances = np.sqrt(distances.clip(0))
    residual = distances[np.arange(n), labels]
    distances[np.arange(n), labels] = np.inf

    room = np.minimum(np.bincount(labels).clip(max=_MOST), points.shape[1])
    doubt = ""
    if np.median(dimensions / room) >= 0.5 and np.median(residual) > 0.1:
        doubt = "the clusters fill half or more of the dimensions open to them"
    elif np.median(distances.min(axis=1) / np.maximum(residual, 1e-3)) < 1.15:
        doubt = "samples lie about as near another cluster's subspace as their own"
    elif points.shape[1] <= 3 and np.median(residual) > 0.05:
        doubt = "with so few features, any compact group passes for one"
    typical = [
        rows[np.argsort(residual[rows] - confidence[rows], kind="stable")] for rows in members
    ]
    spectrum = graph.laplacian_spectrum(W, min(n, k + max(5, k // 2)))
    return Diagnosis(labels, confidence, residual, dimensions, typical, spectrum, doubt)


def _spectrum(rows: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows' squared singular values, largest first, and left vectors."""
    rows = rows.astype(float)
    squares, vectors = np.linalg.eigh(safe_sparse_dot(rows, rows.T, dense_output=True))
    return squares[::-1].clip(1e-12), vectors[:, ::-1]


def _dimension(rows: Any) -> int:
    squares = _spectrum(rows)[0][: min(rows.shape)]
    held = np.cumsum(squares) / squares.sum()
    # The last values of a nearly square matrix of noise also fall steeply.
    early = np.arange(1, len(squares)) <= max(1, 0.8 * len(squares))
    drops = np.flatnonzero((squares[:-1] > 6.25 * squares[1:]) & (held[:-1] > 0.6) & early)
    # The first direction alone is often just the cluster's mean.
    return int(np.r_[drops[drops > 0], np.searchsorted(held, 0.9)][0]) + 1


def _basis(rows: Any, dimension: int) -> np.ndarray:
    if not rows.shape[0]:
        return np.zeros((rows.shape[1], 1))
    squares, vectors = _spectrum(rows)
    count = max(1, min(dimension, int(np.sum(squares > 1e-10))))
    return rows.T @ (vectors[:, :count] / np.sqrt(squares[:count]))
