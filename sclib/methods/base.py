"""The path that every self-expressive estimator takes from samples to labels."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import validate_data

from sclib import graph
from sclib.graph.affinity import Matrix
from sclib.graph.spectral import EMBEDDINGS, Embedding
from sclib.methods.copies import DistinctSamples
from sclib.preprocessing import flatten
from sclib.resources import blas_for, require_memory
from sclib.solvers import Solution

Alpha: TypeAlias = float | Literal["auto"]
Affinity: TypeAlias = str | Callable[[np.ndarray], Matrix]
Seed: TypeAlias = int | np.random.RandomState | None

COUNT = Interval(Integral, 1, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")


class SelfExpressiveClustering(ClusterMixin, BaseEstimator, ABC):
    """Express each sample by the others, make a graph of the coefficients, and cut it.

    Samples are rows, dense or sparse, or images. Copies of a sample count once and share its
    label. An all-zero sample lies in every linear subspace, so it joins the largest cluster,
    with a warning.

    Parameters
    ----------
    n_clusters : int
        The number of subspaces.
    alpha : float or "auto"
        The trade-off in the method's objective. A number applies to the data as passed.
        "auto" scales the samples to unit length (unless the model is affine) and takes the
        method's default value, so the result does not depend on the data's scale.
    keep_mass : float in (0, 1]
        Keep each sample's largest coefficients up to this share of their l1 norm.
    keep_largest : int or None
        Then keep at most this many coefficients for each sample.
    affinity : str or callable
        A name in :data:`sclib.graph.AFFINITIES`, or a function from C to a symmetric matrix.
    embedding : {"unit", "random_walk"}
        See :func:`sclib.graph.spectral_clustering`.
    n_init : int
        Restarts of k-means.
    random_state : int, RandomState or None
        Seeds the spectral step. The coefficients are deterministic.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Clusters numbered from 0 in order of first appearance.
    n_clusters_ : int
        The number of clusters.
    representation_matrix_ : ndarray of shape (n, n)
        C, before any thresholding, with X close to ``C @ X`` for X as passed.
    affinity_matrix_ : ndarray of shape (n, n)
        The graph that was cut.
    n_iter_ : int
        The solver's passes; 1 for a closed form.
    converged_ : bool
        Whether the solver's stopping rule ended it, and not the cap on passes.
    """

    # Raise a method's version whenever its results change: stored rows then go out of use.
    version: ClassVar[int]
    _auto_alpha: ClassVar[float]
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [COUNT],
        "alpha": [POSITIVE, StrOptions({"auto"})],
        "keep_mass": [Interval(Real, 0, 1, closed="right")],
        "keep_largest": [COUNT, None],
        "affinity": [StrOptions(set(graph.AFFINITIES)), callable],
        "embedding": [StrOptions(set(EMBEDDINGS))],
        "n_init": [COUNT],
        "random_state": ["random_state"],
    }

    n_clusters: int
    alpha: Alpha
    keep_mass: float
    keep_largest: int | None
    affinity: Affinity
    embedding: Embedding
    n_init: int
    random_state: Seed

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments, given as its ``locals()``, under their own names."""
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    @abstractmethod
    def _solve(self, X: np.ndarray, alpha: float) -> Solution:
        """Return the coefficients of distinct samples."""

    def _peak_floats(self, n: int, d: int) -> int:
        """Return a bound on the float64 numbers that a fit holds at once."""
        return 8 * n * n + 8 * n * d

    def _graph(self, C: np.ndarray, X: np.ndarray) -> Matrix:
        """Return the affinity of the kept coefficients."""
        if callable(self.affinity):
            return self.affinity(C)
        if self.affinity in ("angular", "cosine") and hasattr(self, "power"):
            return graph.AFFINITIES[self.affinity](C, self.power)
        return graph.AFFINITIES[self.affinity](C)

    def fit(self, X: Any, y: None = None) -> Self:
        """Cluster the rows of X. ``y`` is ignored."""
        self._validate_params()
        X = self._checked(X)
        linear = not getattr(self, "affine", False)
        distinct = DistinctSamples(
            X, self.n_clusters, linear=linear, unit=linear and self.alpha == "auto"
        )
        if len(distinct.X) < max(2, self.n_clusters):
            raise ValueError(
                f"Cannot make n_clusters={self.n_clusters} clusters: of {len(X)} samples, only "
                f"{len(distinct.X)} are distinct{' and not all zero' * linear}."
            )
        X = distinct.X
        alpha = self._auto_alpha if self.alpha == "auto" else self.alpha

        C, self.n_iter_, self.converged_ = self._solve(X, float(alpha))
        self._require_links(C)
        with blas_for(len(X)):
            kept = graph.keep_mass(C, self.keep_mass)
            if self.keep_largest is not None:
                kept = graph.keep_largest(kept, self.keep_largest)
            W = self._graph(kept, X)
            del kept
        labels = graph.spectral_clustering(
            W,
            self.n_clusters,
            embedding=self.embedding,
            n_init=self.n_init,
            X=X,
            random_state=self.random_state,
        )
        self.labels_, self.representation_matrix_, self.affinity_matrix_ = distinct.restore(
            labels, C, W
        )
        self.n_clusters_ = self.n_clusters
        return self

    def _checked(self, X: Any) -> np.ndarray:
        X = validate_data(self, flatten(X), accept_sparse="csr", ensure_min_samples=2)
        n, d = X.shape
        if n < self.n_clusters:
            raise ValueError(f"Cannot make n_clusters={self.n_clusters} clusters of {n} samples.")
        require_memory(
            8 * self._peak_floats(n, d),
            f"{type(self).__name__} on {n:,} samples of {d:,} features",
            "It works on dense n by n matrices: fit it on fewer samples or features.",
        )
        return np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X, dtype=float)

    def _require_links(self, C: np.ndarray) -> None:
        sizes = np.abs(C)
        largest = sizes.max()
        np.fill_diagonal(sizes, 0)
        if not sizes.max() > 1e-10 * largest and self.n_clusters < len(C):
            raise ValueError(
                f"With alpha={self.alpha!r}, no sample is expressed by another, so there is "
                "nothing to cluster. Either alpha does not suit the data's scale, or the samples "
                "are all orthogonal."
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
