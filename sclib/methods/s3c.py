"""Structured sparse subspace clustering."""

from typing import Any, ClassVar, Literal

import numpy as np

from sclib.graph.spectral import Embedding
from sclib.methods.base import COUNT, NON_NEGATIVE, Affinity, Count, Seed
from sclib.methods.dense import Alpha
from sclib.methods.ssc import SSC
from sclib.solvers import Solution

_GROWTH = 1.2


class S3C(SSC):
    """Structured sparse subspace clustering (Li and Vidal, 2015).

    It repeats :class:`~sclib.SSC` from the last C, with the penalty::

        sum_ij (1 / nu + nu * structure * T_ij) |C_ij|

    T_ij is 1 if the last round put samples i and j in different clusters. nu starts at 1 and
    grows by a fifth each round. The rounds end when the clusters repeat, so the coefficients
    depend on ``random_state``.

    The other parameters and the attributes are those of :class:`~sclib.SSC`, but ``n_iter_``
    counts rounds, and ``converged_`` says whether the clusters repeated.

    Parameters
    ----------
    structure : float
        The authors' gamma_0.
    max_rounds : int
        The cap on rounds. One round is SSC.
    """

    version = 1
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **SSC._parameter_constraints,
        "structure": [NON_NEGATIVE],
        "max_rounds": [COUNT],
    }

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        alpha: Alpha = "auto",
        structure: float = 0.1,
        max_rounds: int = 10,
        affine: bool = False,
        error: Literal["gaussian", "sparse"] = "gaussian",
        max_iter: int | None = None,
        tol: float = 2e-4,
        exact_diagonal: bool = False,
        keep_mass: float = 1.0,
        keep_largest: int | None = None,
        affinity: Affinity = "max_scaled",
        embedding: Embedding = "unit",
        n_init: int = 20,
        random_state: Seed = None,
    ) -> None:
        self._store(locals())

    def _peak_floats(self, n: int, d: int) -> int:
        return super()._peak_floats(n, d) + 4 * n * n

    def _solve(self, X: np.ndarray) -> Solution:
        C, before = self._admm(X).coefficients, np.empty(0)
        for done in range(1, self.max_rounds):
            labels = self._cut(C, X)[0]
            if np.array_equal(labels, before):
                return Solution(C, done, True)
            nu, before = _GROWTH**done, labels
            weights = 1 / nu + nu * self.structure * (labels[:, None] != labels)
            C = self._admm(X, weights=weights, start=C).coefficients
        return Solution(C, self.max_rounds, False)
