"""Sparse subspace clustering."""

from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.utils._param_validation import StrOptions

from sclib.graph.spectral import Embedding
from sclib.methods.base import COUNT, NON_NEGATIVE, Affinity, Count, Seed
from sclib.methods.dense import Alpha, DenseClustering
from sclib.solvers import Reweighting, Solution, sparse_self_expression


class SSC(DenseClustering):
    """Sparse subspace clustering (Elhamifar and Vidal, 2013).

    With a zero diagonal in C, minimises::

        |C|_1 + lambda_z / 2 |X - C X|_F^2      error="gaussian"
        |C|_1 + lambda_e |X - C X|_1            error="sparse"

    Given a number for ``alpha``, it follows the authors' iteration and stopping rule, which
    end well short of the optimum. The published results depend on that.

    The other parameters and the attributes are those of
    :class:`~sclib.methods.DenseClustering` and :class:`~sclib.methods.SelfExpressiveClustering`.

    Parameters
    ----------
    alpha : float or "auto"
        ``lambda_z = alpha / m``, where m is the smallest, over the samples, of a sample's largest
        absolute inner product with another. ``lambda_e = alpha / l``, where l is the largest l1
        norm of a sample. Larger values give denser coefficients. It is also the ADMM penalty
        rho. "auto" is 10, on unit-length samples.
    affine : bool
        Make each row of C sum to one, for subspaces that miss the origin.
    error : {"gaussian", "sparse"}
        Small errors everywhere, or gross errors in a few entries, such as shadows.
    max_iter : int or None
        The cap on passes. None is the authors': 199, or 149 for sparse errors.
    tol : float
        Stop once the ADMM's constraints hold to this, entrywise. With more features than
        samples, sparse errors are solved in single precision unless ``tol`` is below 1e-5.
    exact_diagonal : bool
        For Gaussian errors, the authors overwrite the diagonal after an unconstrained solve,
        so their iteration settles beside the optimum. True makes it converge to the optimum.

    Examples
    --------
    >>> lines = [[1, 0, 1], [2, 0, 2], [-3, 0, -3], [0, 1, 0], [0, -2, 0], [0, 4, 0]]
    >>> SSC(2).fit_predict(lines).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    version = 1
    _auto_alpha = 10.0
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **DenseClustering._parameter_constraints,
        "affine": ["boolean"],
        "error": [StrOptions({"gaussian", "sparse"})],
        "max_iter": [COUNT, None],
        "tol": [NON_NEGATIVE],
        "exact_diagonal": ["boolean"],
    }

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        alpha: Alpha = "auto",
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

    def reweighting(self) -> Reweighting | None:
        """Return the rule for the weights on the penalty, which plain SSC lacks."""
        return None

    def _solve(self, X: np.ndarray) -> Solution:
        return self._admm(X)

    def _admm(self, X: np.ndarray, **more: Any) -> Solution:
        # An affine model has no origin, so its default must not depend on one.
        centered = self.affine and self.alpha == "auto"
        return sparse_self_expression(
            X - X.mean(axis=0) if centered else X,
            self._alpha,
            affine=self.affine,
            error=self.error,
            reweighting=self.reweighting(),
            max_iter=self.max_iter,
            tol=self.tol,
            exact_diagonal=self.exact_diagonal,
            **more,
        )
