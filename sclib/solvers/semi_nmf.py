"""Deep semi-non-negative factorisation of several views, with one shared code (DMF).

A view's layers ``Z_m ... Z_1`` are linear and unconstrained, so the authors' update of the first
layer makes their product the least-squares map from the code H. One pseudo-inverse of H, shared
by the views, therefore stands for all the layers' updates, and depth acts through the start.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from sclib.solvers.base import principal_axes
from sclib.solvers.descent import Descent, descend

_PRETRAIN_PASSES = 100


class SharedCode(NamedTuple):
    """The non-negative code H, one row a sample, and the views' weights, which sum to 1."""

    code: np.ndarray
    weights: np.ndarray


def deep_semi_nmf(
    views: Sequence[np.ndarray],
    graphs: Sequence[Any],
    layers: Sequence[int],
    *,
    beta: float,
    gamma: float,
    max_iter: int = 100,
    tol: float = 1e-4,
) -> Descent[SharedCode]:
    """Solve for H >= 0 in ``sum_v w_v^gamma (|X_v - H B_v|_F^2 + beta tr(H' L_v H))``.

    L_v is the Laplacian of ``graphs[v]``. The weights w are the stationary point on the simplex:
    the minimum for gamma > 1 and the maximum for gamma < 1. Either way the objective falls.
    """
    H = np.hstack(views)
    for width in layers:
        axes, values = principal_axes(H)
        scores = axes * values
        layer = _passes([scores], [], _start(scores[:, :width], width), 0, gamma)
        H = descend(layer, _PRETRAIN_PASSES, tol).state.code
    links = [sparse.csr_array(graph) for graph in graphs]
    return descend(_passes(views, links, H, beta, gamma), max_iter, tol)


def _start(scores: np.ndarray, width: int) -> np.ndarray:
    """Return a positive code from principal components, whatever their signs and row order."""
    scores = scores * np.where(np.sum(scores * np.abs(scores), axis=0) < 0, -1, 1)
    margins = np.abs(scores).mean(axis=0)
    # A multiplicative update never leaves zero, so the shift goes beyond it.
    H = scores - np.minimum(scores.min(axis=0), 0) + 0.1 * margins
    # Where there is room, a constant column lets the map undo the shift.
    return H if H.shape[1] == width else np.column_stack([H, np.full(len(H), margins[0])])


def _passes(
    views: Sequence[np.ndarray], graphs: Sequence[Any], H: np.ndarray, beta: float, gamma: float
) -> Iterator[tuple[SharedCode, float]]:
    energies = np.array([np.vdot(X, X) for X in views])
    degrees = [graph.sum(axis=1)[:, None] for graph in graphs]
    while True:
        inverse = np.linalg.pinv(H.T @ H, rtol=1e-12, hermitian=True)
        overlaps = [H.T @ X for X in views]
        maps = [inverse @ overlap for overlap in overlaps]
        neighbors = [graph @ H for graph in graphs]
        losses = energies - [np.vdot(B, overlap) for B, overlap in zip(maps, overlaps, strict=True)]
        for v, around in enumerate(neighbors):
            losses[v] += beta * np.vdot(H, degrees[v] * H - around)
        losses = np.maximum(losses, 1e-12 * energies)
        weights = special.softmax(np.log(losses) / (1 - gamma))
        yield SharedCode(H, weights), float(weights**gamma @ losses)

        # Ding, Li and Jordan's update, which splits the gradient into its two signs.
        shares = (weights / weights.max()) ** gamma
        pull = sum(X @ (share * B.T) for share, X, B in zip(shares, views, maps, strict=True))
        gram = sum(share * B @ B.T for share, B in zip(shares, maps, strict=True))
        up = np.maximum(pull, 0) + H @ np.maximum(-gram, 0)
        down = np.maximum(-pull, 0) + H @ np.maximum(gram, 0)
        for v, around in enumerate(neighbors):
            up += beta * shares[v] * around
            down += beta * shares[v] * degrees[v] * H
        H = H * np.sqrt(up / np.maximum(down, 1e-100))
