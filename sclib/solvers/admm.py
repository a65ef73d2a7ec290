"""Sparse self-expression by ADMM: the one solver under SSC, RSSC and ERSSC.

The iterates are those of Elhamifar and Vidal's ADMM, with the split variable A and the
multipliers eliminated. Let the rows of P be the atoms, B the coefficients, m the scale of
:func:`_scale`, and ``ahead = 2 B - (B of the pass before)``. One pass is then

    dR = (X - ahead P - slack) (P'P + m I)^-1
    R += dR
    B = soft(B + R P', weights(B) / alpha), with a zero diagonal

and A is ``ahead + dR P'``. The slack is zero on features that are fitted exactly. On features
with Gaussian noise it is ``m R``, plus ``(r_i . x_i) x_i`` for sample i, which is what the
authors' overwriting of A's diagonal amounts to. The affine constraint is one more feature,
constant and fitted exactly.

In this form ``ahead`` is sparse, no inverse is larger than the rank of X, and the one dense
product, R P', is skipped for Gaussian errors while a bound proves that no new atom can enter.
Rows do not interact, so blocks of them run on separate threads.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import ceil, inf
from typing import Any, Literal, NamedTuple

import numpy as np

from sclib.resources import Threads, blas_for, own_threads
from sclib.solvers.admm_kernels import (
    Atoms,
    Coefficients,
    ScreenedRows,
    gaussian_passes,
    sparse_error_passes,
    threshold_of,
)
from sclib.solvers.base import Solution
from sclib.solvers.pacing import hard_samples

# The authors' caps, written 200 and 150 in their code, give one pass fewer.
AUTHORS_PASSES = {"gaussian": 199, "sparse": 149}
# Multiply-adds in one compiled call, which Ctrl-C has to wait for.
_WORK_A_CALL = 2e10


class Reweighting(NamedTuple):
    """Weights on the l1 penalty, recomputed after every pass from a = |coefficient|.

    The weight is ``eps2 / (a + eps1)`` up to ``delta``, and ``top / (a**2 + offset)`` above it.
    """

    eps1: float
    eps2: float
    delta: float = inf
    top: float = 1.0
    offset: float = 1.0

    def rule(self, alpha: float, real: type = float) -> tuple:
        """Return the constants of the thresholds, in the order that the kernels take them."""
        eps1, eps2, delta, top, offset = self
        return tuple(map(real, (1 / alpha, eps2 / alpha, eps1, delta, top / alpha, offset)))

    def weights(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the weights that the solver gives these coefficients."""
        rule = self.rule(1.0)
        return np.vectorize(lambda value: threshold_of(float(value), rule, True))(coefficients)


@dataclass
class _Block:
    """Some samples' state, and the compiled loop that advances it."""

    state: Any
    passes: Callable[..., tuple[int, bool]]
    losses: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    done: int = 0
    settled: bool = False


def sparse_self_expression(
    X: np.ndarray,
    alpha: float,
    *,
    affine: bool = False,
    error: Literal["gaussian", "sparse"] = "gaussian",
    reweighting: Reweighting | None = None,
    max_iter: int | None = None,
    tol: float = 2e-4,
    exact_diagonal: bool = False,
    weights: np.ndarray | None = None,
    start: np.ndarray | None = None,
    self_paced: list[np.ndarray] | None = None,
) -> Solution:
    """Express each row of X by a few of the others.

    With a zero diagonal in C, and rows that sum to one if ``affine``, minimise

    - ``|C|_1 + alpha / (2 m) |X - C X|_F^2`` for Gaussian errors, where m is the smallest,
      over the samples, of a sample's largest absolute inner product with another;
    - ``|C|_1 + alpha / l |X - C X|_1`` for sparse errors, where l is the largest l1 norm
      of a sample.

    See :class:`sclib.SSC` for the parameters, besides these.

    Parameters
    ----------
    weights : ndarray of shape (n, n), optional
        Fixed, positive weights on the entries of |C|.
    start : ndarray of shape (n, n), optional
        The first C, in place of zero.
    self_paced : list, optional
        For Gaussian errors: run all ``max_iter`` passes, and leave out of each the errors of the
        samples that :func:`hard_samples` picked after the one before. The list receives each
        pass's weights on the samples.
    """
    if self_paced is not None and error != "gaussian":
        raise ValueError("Self-paced weights need error='gaussian'.")
    X = np.asarray(X, dtype=float)
    # The problem is free of scale. A power of two keeps squares in range and rounds nothing.
    X = np.ldexp(X, -np.frexp(max(X.max(), -X.min()))[1])
    max_iter = AUTHORS_PASSES[error] if max_iter is None else max_iter
    n, d = X.shape
    # Single precision doubles the speed of the sparse-error model's dense products. With more
    # samples than features, many expressions fit equally well and rounding would pick among them.
    real = np.float32 if error == "sparse" and d > n and tol >= 1e-5 else np.float64
    rule = (reweighting or Reweighting(1.0, 1.0)).rule(alpha, real)
    with blas_for(min(X.shape)):
        if error == "gaussian":
            make_block = _gaussian_model(X, affine, exact_diagonal)
        else:
            make_block = _sparse_error_model(X, alpha, affine, np.dtype(real))

    with own_threads() as threads:
        # Low-rank passes are bound by memory, and want a block that fits the cache.
        # The others are bound by the product, which BLAS runs faster on more rows.
        rows = 64 if error == "gaussian" and min(n, d) < 128 else 192
        n_blocks = min(n, ceil(n / rows / threads.count) * threads.count)
        edges = np.linspace(0, n, n_blocks + 1).astype(int).tolist()
        weights = np.empty((n, 0)) if weights is None else weights
        start = np.broadcast_to(0.0, (n, n)) if start is None else start
        blocks = [
            make_block(
                a, np.array(start[a:b], real, order="C"), np.array(weights[a:b], real, order="C")
            )
            for a, b in pairwise(edges)
        ]
        penalty = (rule, reweighting is not None, real(tol))
        if self_paced is not None:
            self_paced.extend(_run_self_paced(blocks, threads, penalty, max_iter))
        else:
            _run(blocks, threads, penalty, max_iter, ceil(_WORK_A_CALL / (rows * n * d)))
    C = np.concatenate([block.state.value for block in blocks], dtype=float)
    return Solution(C, blocks[0].done, all(block.settled for block in blocks))


def _run(
    blocks: list[_Block],
    threads: Threads,
    penalty: tuple,
    max_iter: int,
    stride: int,
) -> None:
    """Advance all blocks to the first pass at which all are settled, or to ``max_iter``.

    The common stop cannot come before a block's own next settled pass, so each block may run
    that far alone. The furthest block then sets the earliest pass that is still possible.
    """

    def advance(block: _Block) -> None:
        most = min(max_iter, block.done + stride)
        block.done, block.settled = block.passes(*penalty, block.done, least, most)

    least = 1
    behind = blocks
    while behind:
        threads.map(advance, behind)
        least = min(max_iter, max(block.done + (not block.settled) for block in blocks))
        behind = [block for block in blocks if block.done < least]


def _run_self_paced(
    blocks: list[_Block], threads: Threads, penalty: tuple, max_iter: int
) -> Iterator[np.ndarray]:
    """Advance all blocks a pass at a time, and yield after each the samples that the next uses."""

    def advance(block: Any) -> np.ndarray:
        before = block.state.expressed.copy(), block.state.multiplier.copy()
        block.done, block.settled = block.passes(*penalty, block.done, max_iter, block.done + 1)
        return block.losses(*before)

    ends = np.cumsum([len(block.state.value) for block in blocks])
    for done in range(1, max_iter + 1):
        hard = hard_samples(np.concatenate(threads.map(advance, blocks)), done / max_iter)
        for block, ignored in zip(blocks, np.split(hard, ends[:-1]), strict=True):
            block.state.ignored[:] = ignored
        yield ~hard


def _scale(gram: np.ndarray, floor: np.ndarray | float = 0.0) -> float:
    """Return m, the weakest of the samples' best matches (each at least ``floor``)."""
    matches = np.abs(gram)
    np.fill_diagonal(matches, 0)
    best = np.maximum(matches.max(axis=1), floor)
    # A sample that matches nothing gets no coefficients at any penalty, so it sets no scale.
    matched = best > 1e-14 * gram.diagonal().max()
    if not matched.any():
        raise ValueError("No sample can express another: they are all zero or all orthogonal.")
    return float(best[matched].min())


def _gaussian_model(
    X: np.ndarray, affine: bool, exact_diagonal: bool
) -> Callable[[int, np.ndarray, np.ndarray], _Block]:
    """Rotate the features so that P'P is diagonal, and return a maker of blocks."""
    n, d = X.shape
    gram = X @ X.T
    scale = _scale(gram)
    if d > n:
        squares, vectors = np.linalg.eigh(gram)
        X = vectors * np.sqrt(np.maximum(squares, 0))
    if affine:
        X = np.column_stack([X, np.full(n, np.sqrt(scale))])
    if affine or d <= n:
        squares, rotation = np.linalg.eigh(X.T @ X)
        X = X @ rotation
    ones_axis = rotation[-1] if affine else np.zeros(X.shape[1])
    # Zero features change nothing, and spare the short vector loops their scalar remainders.
    padding = (0, -X.shape[1] % 16)
    X = np.pad(X, ((0, 0), padding))
    ones_axis, squares = np.pad(ones_axis, padding), np.pad(squares, padding)
    gain = 1 / (np.maximum(squares, 0) + scale)
    arrays = (X, X.T, gain, np.sqrt(X**2 @ gain), ones_axis)
    atoms = Atoms._make([*map(np.ascontiguousarray, arrays), scale])
    settings = (atoms, bool(affine), bool(exact_diagonal))

    def make_block(first: int, value: np.ndarray, weights: np.ndarray) -> _Block:
        rows = len(value)
        multiplier, expressed, anchor = np.zeros((3, rows, X.shape[1]))
        if value.any():
            expressed[:] = value @ X
        watch = np.zeros(rows), np.zeros((rows, n), np.uint32), np.zeros(rows, np.int64)
        iterates = value, value.copy(), np.zeros_like(value), multiplier, expressed, anchor
        state = ScreenedRows(*iterates, *watch, weights, np.zeros(rows, bool))

        def losses(expressed_before: np.ndarray, multiplier_before: np.ndarray) -> np.ndarray:
            """Return each ``|x - a X|^2`` of the last pass, without the constant feature."""
            x, step = X[first : first + rows], multiplier - multiplier_before
            residual = x * (1 + np.vecdot(step, x))[:, None] - expressed_before - step * squares
            return np.vecdot(residual, residual) - (residual @ ones_axis) ** 2

        return _Block(state, partial(gaussian_passes, state, first, *settings), losses)

    return make_block


def _sparse_error_model(
    X: np.ndarray, alpha: float, affine: bool, dtype: np.dtype
) -> Callable[[int, np.ndarray, np.ndarray], _Block]:
    """Return a maker of blocks for the atoms P = [X; s I], with s = l / alpha.

    In units of s, P'P + m I is X'X + t I with t = 1 + m. Woodbury's identity gives, for
    H = (X X' + t I)^-1 and ``ahead`` = [C, E],

        dR X' = (I - C) X X' H - E X' H
        dR = ((I - C - dR X') X - E) / t
    """
    n, d = X.shape
    magnitudes = np.abs(X)
    unit = magnitudes.sum(axis=1).max() / alpha or 1.0
    X = X / unit
    gram = X @ X.T
    shift = 1 + _scale(gram, floor=magnitudes.max(axis=1) / unit)
    # The constant feature has no error atom; at the size sqrt(t) it shares the others' shift.
    inverse = np.linalg.inv(gram + shift * (np.eye(n) + affine))
    from_samples = np.eye(n) - shift * inverse
    shared = [np.ascontiguousarray(array, dtype) for array in (X, from_samples, X.T @ inverse)]
    settings = (dtype.type(1 / shift), bool(affine))

    def make_block(first: int, value: np.ndarray, weights: np.ndarray) -> _Block:
        rows = len(value)
        state = Coefficients(value, value.copy(), np.zeros_like(value), weights)
        errors = Coefficients._make([np.zeros((rows, width), dtype) for width in (d, d, d, 0)])
        own = (state, errors, np.zeros(rows), first)
        return _Block(state, partial(sparse_error_passes, *own, *shared, *settings))

    return make_block
