"""Low-rank representation."""

import warnings
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from sclib.graph.spectral import Embedding
from sclib.methods.base import COUNT, POSITIVE, Affinity, Count, Seed
from sclib.methods.dense import Alpha, DenseClustering
from sclib.solvers import Solution, low_rank_self_expression


class LRR(DenseClustering):
    """Low-rank representation (Liu, Lin, Yan, Sun, Yu and Ma, 2013).

    Minimises ``|C|_* + alpha sum_i |x_i - c_i X|_2``, to a certified duality gap.

    The other parameters and the attributes are those of
    :class:`~sclib.methods.DenseClustering` and :class:`~sclib.methods.SelfExpressiveClustering`.

    Parameters
    ----------
    alpha : float or "auto"
        The paper's lambda. Larger values fit more closely, with a higher rank. "auto" is 1,
        on unit-length samples. It is less for nearly orthogonal ones, such as texts: at most 0.35
        over the median of their n singular values.
    max_iter : int
        The cap on passes. Reaching it gives a ``ConvergenceWarning``.
    tol : float
        The duality gap, as a share of the objective, at which to stop.
    power : float
        The exponent of the "angular" and "cosine" affinities: the paper's 2 alpha.
    """

    version = 1
    _auto_alpha = 1.0
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **DenseClustering._parameter_constraints,
        "max_iter": [COUNT],
        "tol": [POSITIVE],
        "power": [POSITIVE],
    }

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        alpha: Alpha = "auto",
        max_iter: int = 500,
        tol: float = 1e-6,
        power: float = 4.0,
        keep_mass: float = 1.0,
        keep_largest: int | None = None,
        affinity: Affinity = "angular",
        embedding: Embedding = "unit",
        n_init: int = 20,
        random_state: Seed = None,
    ) -> None:
        self._store(locals())

    def _peak_floats(self, n: int, d: int) -> int:
        return super()._peak_floats(n, d) + 16 * n * min(n, d)

    def _solve(self, X: np.ndarray) -> Solution:
        alpha = self._alpha
        if self.alpha == "auto" and len(X) < 2 * X.shape[1]:
            # C keeps about the directions above 1 / alpha, and keeping them all makes it I.
            alpha /= max(1, np.sqrt(np.abs(np.median(np.linalg.eigvalsh(X @ X.T)))) / 0.35)
        solution = low_rank_self_expression(X, alpha, max_iter=self.max_iter, tol=self.tol)
        if not solution.converged:
            warnings.warn(
                f"LRR did not reach tol={self.tol} in {self.max_iter} passes: raise max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return solution
