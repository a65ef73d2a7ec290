"""Self-expression under a quadratic penalty, in closed form: LSR and SMR."""

import numpy as np
from sklearn.metrics import euclidean_distances

from sclib.solvers.base import Solution, principal_axes


def ridge_self_expression(X: np.ndarray, alpha: float, *, zero_diagonal: bool = True) -> Solution:
    """Minimise ``|X - C X|_F^2 + alpha |C|_F^2``, with or without a zero diagonal in C."""
    axes, values = principal_axes(X)
    squares = values**2
    if zero_diagonal and len(values) == len(X):
        # Here C is nearly I for a small alpha, so I - C is formed without a subtraction.
        rest = (axes * (alpha / (squares + alpha))) @ axes.T
        C, slack = -rest, rest.diagonal().copy()
    else:
        C = (axes * (squares / (squares + alpha))) @ axes.T
        slack = np.maximum(1 - C.diagonal(), alpha / (squares[0] + alpha))
    if zero_diagonal:
        C /= slack[:, None]
        np.fill_diagonal(C, 0)
    return Solution(C)


def neighbor_laplacian(X: np.ndarray, n_neighbors: int) -> np.ndarray:
    """Return the Laplacian of the symmetrised 0/1 neighbour graph, over ``2 n_neighbors**2``."""
    n = len(X)
    n_neighbors = min(n_neighbors, n - 1)
    distances = euclidean_distances(X - X.mean(axis=0), squared=True)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, n_neighbors - 1, axis=1)[:, :n_neighbors]
    laplacian, samples = np.zeros((n, n)), np.arange(n)[:, None]
    laplacian[samples, nearest] = laplacian[nearest, samples] = -1 / (2 * n_neighbors**2)
    np.fill_diagonal(laplacian, -laplacian.sum(axis=1))
    return laplacian


def smooth_self_expression(
    X: np.ndarray, alpha: float, *, n_neighbors: int = 3, epsilon: float = 0.01
) -> Solution:
    """Minimise ``alpha |X - C X|_F^2 + tr(C' L C)``, for L = neighbour Laplacian + epsilon I.

    The optimum solves the Sylvester equation ``L C + alpha C G = alpha G`` with G = X X',
    which is entrywise in the eigenvectors of L and of G.
    """
    axes, values = principal_axes(X)
    roughness, modes = np.linalg.eigh(neighbor_laplacian(X, n_neighbors))
    roughness = np.maximum(roughness, 0) + epsilon
    fit = alpha * values**2
    return Solution(modes @ (modes.T @ axes * fit / (fit + roughness[:, None])) @ axes.T)
