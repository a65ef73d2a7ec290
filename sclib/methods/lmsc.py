"""Latent multi-view subspace clustering."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import StrOptions

from sclib import graph
from sclib.methods.base import COUNT, POSITIVE, Seed
from sclib.methods.dense import Alpha
from sclib.methods.geometry import Scaling
from sclib.methods.multi_view import ITERATIVE, MultiViewClustering, spread_rows
from sclib.solvers import latent_self_expression
from sclib.solvers.base import principal_axes

_AUTO_SHARE = 0.15


class LMSC(MultiViewClustering):
    """Latent multi-view subspace clustering (Zhang, Hu, Fu, Zhu and Cao, 2017).

    Minimises ``sum_i |(x_i - h_i P', h_i - c_i H)|_2 + alpha |C|_*`` with ``P'P = I``, where x_i
    joins sample i's V views, over ``sqrt(V)``. The problem is not convex: the result is the
    local solution that descent reaches from the principal components.

    The other parameters and attributes are those of :class:`~sclib.methods.MultiViewClustering`.
    The default scaling is "unit", since centring would move the subspaces off the origin.

    Parameters
    ----------
    alpha : float or "auto"
        The paper's lambda, over ``sqrt(V)``. Larger values give C a lower rank. "auto" is 0.15
        of the value at which C would lose the principal direction numbered ``n_clusters``.
    n_components : int
        The width of the latent code H: the paper's K. It is cut to the data's rank.
    affinity : str
        A name in :data:`sclib.graph.AFFINITIES`. The default is the paper's.
    max_iter : int
        The cap on passes. Reaching it gives a ``ConvergenceWarning``.
    tol : float
        The change in the objective, as a share of it, at which to stop.

    Attributes
    ----------
    alpha_ : float
        The alpha that was used.
    embedding_ : ndarray of shape (n, width)
        The code H.
    representation_matrix_ : ndarray of shape (n, n)
        C, the transpose of the paper's Z, with H close to ``C @ H``.
    """

    version = 1
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **MultiViewClustering._parameter_constraints,
        **ITERATIVE,
        "alpha": [POSITIVE, StrOptions({"auto"})],
        "n_components": [COUNT],
        "affinity": [StrOptions(set(graph.AFFINITIES))],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        alpha: Alpha = "auto",
        n_components: int = 100,
        affinity: str = "symmetric",
        max_iter: int = 1000,
        tol: float = 1e-5,
        scaling: Scaling = "unit",
        n_init: int = 20,
        random_state: Seed = None,
    ) -> None:
        super().__init__(n_clusters, scaling, n_init, random_state)
        self.alpha = alpha
        self.n_components = n_components
        self.affinity = affinity
        self.max_iter = max_iter
        self.tol = tol

    def _peak_floats(self, views: list[Any]) -> int:
        n = views[0].shape[0]
        return super()._peak_floats(views) + 24 * n * min(n, self.n_components)

    def _auto_alpha(self, components: np.ndarray) -> float:
        # C scales a direction of energy s^2 by about 1 - alpha e / s^2, for errors of length e.
        rest = components[:, min(self.n_clusters, components.shape[1]) - 1 :]
        return float(_AUTO_SHARE * np.sum(rest[:, 0] ** 2) / np.linalg.norm(rest, axis=1).mean())

    def _cluster(self, views: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        axes, values = principal_axes(np.hstack(views) / np.sqrt(len(views)))
        X = axes * values
        self.alpha_ = self._auto_alpha(X) if self.alpha == "auto" else self.alpha
        descent = latent_self_expression(
            X, self.alpha_, self.n_components, max_iter=self.max_iter, tol=self.tol
        )
        self.embedding_, J, U = self._record(descent)
        # Smoothing keeps J from reaching zero; otherwise its leading direction has a gain near 1.
        if np.linalg.norm(J) < 0.01:
            raise ValueError(
                f"With alpha={self.alpha_:.3g}, no sample is expressed by another, so there is "
                "nothing to cluster. Lower alpha."
            )
        C = self.representation_matrix_ = J @ U.T
        return self._cut_graph(np.asarray(graph.AFFINITIES[self.affinity](C)), np.hstack(views))

    def _restore(self, originals: np.ndarray, source: np.ndarray) -> None:
        C = spread_rows(self.representation_matrix_, originals, source)
        self.representation_matrix_, self.embedding_ = C, self.embedding_[source]
