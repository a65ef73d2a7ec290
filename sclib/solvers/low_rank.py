"""Low-rank self-expression (LRR) by accelerated Douglas-Rachford splitting.

Write X = U S V'. The optimal C is J U' for an n by rank matrix J, and the problem becomes

    minimise |J|_* + alpha sum_i |(U - J)_i S|_2.

Both terms have an exact proximal map: singular value shrinkage, and one scalar equation a
row. The singular values of J and of its multiplier are of order one whatever the data's scale,
so one step size serves, where the authors' method spends hundreds of passes raising a penalty.
"""

import numpy as np
from numba import njit

from sclib.solvers.base import Solution, principal_axes

_STEP = 0.8
_MEMORY = 5


def low_rank_self_expression(
    X: np.ndarray, alpha: float, *, max_iter: int = 500, tol: float = 1e-6
) -> Solution:
    """Minimise ``|C|_* + alpha sum_i |x_i - c_i X|_2``.

    Stops when the duality gap is at most ``tol`` times the objective.
    """
    axes, values = principal_axes(X)
    weights = alpha * values
    point = axes.copy()
    mixer = _Anderson(point.size)
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        J, nuclear_norm = _shrink_singular_values(point, _STEP)
        objective = nuclear_norm + np.linalg.norm((axes - J) * weights, axis=1).sum()
        mirrored = axes - 2 * J + point
        errors = _shrink_rows(mirrored, _STEP * weights)
        converged = objective - _dual_bound((point - J) / _STEP, axes, weights) <= tol * objective
        if converged:
            break
        point = mixer.next(point, axes - errors - J)
    return Solution(J @ axes.T, n_iter, bool(converged))


def _dual_bound(multiplier: np.ndarray, axes: np.ndarray, weights: np.ndarray) -> float:
    """Return a lower bound on the objective from a multiplier of spectral norm at most one."""
    # Scaling rows down makes them feasible, and cannot raise the spectral norm.
    excess = np.maximum(np.linalg.norm(multiplier / weights, axis=1), 1)
    return float(np.einsum("ij,ij->i", multiplier, axes) @ (1 / excess))


def _shrink_singular_values(M: np.ndarray, amount: float) -> tuple[np.ndarray, float]:
    """Return the tall matrix M with its singular values lowered, and their new sum."""
    # Only values above `amount` matter, so squaring them costs no accuracy.
    squares, vectors = np.linalg.eigh(M.T @ M)
    kept = squares > amount**2
    values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    return (M @ vectors * (1 - amount / values)) @ vectors.T, float((values - amount).sum())


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
def _shrink_rows(M: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row v, minimise ``|weights * e|_2 + |e - v|^2 / 2`` over e.

    The answer is ``v t / (t + weights**2)``, where t >= 0 makes ``v weights / (t + weights**2)``
    a unit vector. One over its length is concave in t, so Newton's method rises to the root.
    """
    out, squares = np.zeros_like(M), weights**2
    for i in range(len(M)):
        t = 0.0
        for _ in range(100):
            length, slope = 0.0, 0.0
            for j in range(len(squares)):
                inverse = 1 / (t + squares[j])
                term = squares[j] * (M[i, j] * inverse) ** 2
                length += term
                slope += term * inverse
            if length <= 1 + 1e-12:
                break
            t += (np.sqrt(length) - 1) * length / slope
        for j in range(len(squares)):
            out[i, j] = M[i, j] * t / (t + squares[j])
    return out


class _Anderson:
    """Anderson acceleration of ``point += residual``, which falls back on the plain step."""

    def __init__(self, size: int) -> None:
        self._residuals, self._images = np.empty((2, _MEMORY, size))
        self._gram = np.empty((_MEMORY, _MEMORY))
        self._count = 0

    def next(self, point: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """Return the next point to try."""
        flat, last = residual.ravel(), (self._count - 1) % _MEMORY
        if self._count > 1 and flat @ flat > self._gram[last, last]:
            # The plain step never lengthens the residual, so the mixture went astray.
            self._count = 0
            return self._images[last].reshape(point.shape).copy()
        slot = self._count % _MEMORY
        self._count += 1
        used = min(self._count, _MEMORY)
        self._residuals[slot], self._images[slot] = flat, (point + residual).ravel()
        self._gram[slot, :used] = self._gram[:used, slot] = self._residuals[:used] @ flat
        gram = self._gram[:used, :used]
        ridge = 1e-10 * gram.trace() + 1e-300
        mixture = np.linalg.solve(gram + ridge * np.eye(used), np.ones(used))
        return (mixture / mixture.sum() @ self._images[:used]).reshape(point.shape)
