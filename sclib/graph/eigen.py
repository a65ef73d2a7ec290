"""Leading eigenvectors of a normalised affinity, repeated eigenvalues included."""

import warnings
from contextlib import suppress

import numpy as np
from scipy import linalg, sparse
from sklearn.exceptions import ConvergenceWarning

from sclib.graph.affinity import Matrix

# The orders up to which LAPACK is the faster, for sparse and for dense matrices.
_DIRECT_SPARSE, _DIRECT_DENSE = 1200, 4000
_DEGREE = 16
_ROUNDS = 150
_TOL = 1e-6


def leading_eigenvectors(
    M: Matrix, count: int, rng: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ``count`` largest eigenvalues, largest first, and their vectors as columns.

    M must be symmetric with its spectrum in [-1, 1]. Lanczos methods miss copies of a repeated
    eigenvalue, which is just what good clusters produce. So small matrices go to LAPACK, and
    large ones to a block method with a fixed cap on its work.
    """
    n = M.shape[0]
    if n > _DIRECT_SPARSE and not sparse.issparse(M) and np.count_nonzero(M) < 0.05 * n * n:
        M = sparse.csr_array(M)
    if n > max(_DIRECT_SPARSE if sparse.issparse(M) else _DIRECT_DENSE, 10 * count):
        values, vectors = _filtered_iteration(M, count, rng)
    else:
        dense = sparse.csr_array(M).toarray() if sparse.issparse(M) else M
        values, vectors = _direct(dense, count)
    return values[: -count - 1 : -1], vectors[:, : -count - 1 : -1]


def _direct(M: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    # Asking for a few is twice as fast, but fails or falls short inside a run of equal values.
    with suppress(linalg.LinAlgError):
        values, vectors = linalg.eigh(M, subset_by_index=(len(M) - count, len(M) - 1))
        if len(values) == count:
            return values, vectors
    return linalg.eigh(M, driver="evd")


def _filtered_iteration(
    M: Matrix, count: int, rng: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Subspace iteration with a Chebyshev polynomial that damps the unwanted eigenvalues."""
    block = rng.standard_normal((M.shape[0], count + max(8, count // 2)))
    for _ in range(_ROUNDS):
        block = np.ascontiguousarray(linalg.qr(block, mode="economic", check_finite=False)[0])
        image = M @ block
        values, rotation = np.linalg.eigh(block.T @ image)
        block, image = block @ rotation, image @ rotation
        residual = np.linalg.norm((image - block * values)[:, -count:], axis=0).max()
        if residual < _TOL:
            return values, block
        # Damp [-1, edge]. The edge stays clear of the wanted values even if the block's are equal.
        edge = max(min(values[0], 1 - 1.5 * (1 - values[-count]) - 1e-4), -0.5)
        center, radius = (edge - 1) / 2, (edge + 1) / 2
        # Growth at 1 is capped, or the leading vector would swamp the rest in rounding.
        degree = int(np.clip(18 / np.arccosh((1 - center) / radius), 2, _DEGREE))
        before, filtered = block, (image - center * block) / radius
        for _ in range(degree - 1):
            before, filtered = filtered, (M @ filtered - center * filtered) * (2 / radius) - before
        ritz, block = block, filtered
    warnings.warn(
        f"The graph's eigenvectors reached a residual of only {residual:.1e}. It has no clear "
        "split into this many clusters: try another n_clusters, or keep more coefficients.",
        ConvergenceWarning,
        stacklevel=2,
    )
    return values, ritz
