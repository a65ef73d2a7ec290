"""Least squares regression."""

from typing import Any, ClassVar

import numpy as np

from sclib.graph.spectral import Embedding
from sclib.methods.base import Affinity, Count, Seed
from sclib.methods.dense import Alpha, DenseClustering
from sclib.solvers import Solution, ridge_self_expression


class LSR(DenseClustering):
    """Subspace clustering by least squares regression (Lu et al., 2012).

    Minimises ``|X - C X|_F^2 + alpha |C|_F^2`` in closed form. By default each sample keeps its
    10 largest coefficients, which helps on most data. The paper keeps all:
    ``keep_largest=None, affinity="symmetric", embedding="random_walk"``.

    The other parameters and the attributes are those of
    :class:`~sclib.methods.DenseClustering` and :class:`~sclib.methods.SelfExpressiveClustering`.

    Parameters
    ----------
    alpha : float or "auto"
        The paper's lambda. "auto" is 1, on unit-length samples.
    zero_diagonal : bool
        Bar each sample from its own expression (LSR1), or not (LSR2).
    """

    version = 1
    _auto_alpha = 1.0
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **DenseClustering._parameter_constraints,
        "zero_diagonal": ["boolean"],
    }

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        alpha: Alpha = "auto",
        zero_diagonal: bool = True,
        keep_mass: float = 1.0,
        keep_largest: int | None = 10,
        affinity: Affinity = "max_scaled",
        embedding: Embedding = "unit",
        n_init: int = 20,
        random_state: Seed = None,
    ) -> None:
        self._store(locals())

    def _solve(self, X: np.ndarray) -> Solution:
        return ridge_self_expression(X, self._alpha, zero_diagonal=self.zero_diagonal)
