"""What the solvers share: their result, and the factorisation that most of them start from."""

from typing import Any, NamedTuple

import numpy as np


class Solution(NamedTuple):
    """Coefficients C with X close to ``C @ X``, and how the iteration ended."""

    coefficients: Any  # a dense or CSR array
    n_iter: int = 1
    converged: bool = True


def principal_axes(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return X's non-zero singular values, largest first, after its left singular vectors."""
    n, d = X.shape
    if d > n:
        # Several times faster than an SVD, and accurate unless squaring loses the small values.
        squares, vectors = np.linalg.eigh(X @ X.T)
        if squares[0] > 1e-8 * squares[-1]:
            return np.ascontiguousarray(vectors[:, ::-1]), np.sqrt(squares[::-1])
        X = np.transpose(np.linalg.qr(X.T, mode="r"))
    vectors, values, _ = np.linalg.svd(X, full_matrices=False)
    rank = np.count_nonzero(values > values[0] * max(n, d) * np.finfo(float).eps)
    return np.ascontiguousarray(vectors[:, :rank]), values[:rank]
