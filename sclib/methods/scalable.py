"""The methods that stay sparse from the samples to the labels: EnSC and SSC-OMP."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils._param_validation import Interval, StrOptions

from sclib.graph.spectral import Embedding
from sclib.methods.base import COUNT, NON_NEGATIVE, Affinity, Count, Seed, SelfExpressiveClustering
from sclib.resources import require_memory
from sclib.solvers import Solution, elastic_net, matching_pursuit

GAMMA = Interval(Real, 1, np.inf, closed="neither")
L1_RATIO = Interval(Real, 0, 1, closed="right")


class ScalableClustering(SelfExpressiveClustering):
    """A self-expressive estimator whose memory is linear in the samples.

    Samples are scaled to unit length and rounded to float32. Sparse ones stay sparse, and the
    coefficients and the affinity are CSR arrays.

    Parameters
    ----------
    affinity : "max_scaled", "symmetric" or callable
        The other recipes in :mod:`sclib.graph` are dense.
    device : str, torch.device or None
        A torch device, such as "cuda" or "auto", on which to score dense samples against each
        other. None uses BLAS, and does not import torch.
    progress : bool
        Show a bar once the solver has taken two seconds.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **SelfExpressiveClustering._parameter_constraints,
        "affinity": [StrOptions({"max_scaled", "symmetric"}), callable],
        "device": "no_validation",
        "progress": ["boolean"],
    }

    device: Any
    progress: bool

    def _scaling(self) -> dict[str, Any]:
        return {"linear": True, "unit": True, "dtype": np.float32}

    def _converted(self, X: Any) -> Any:
        n, d = X.shape
        require_memory(
            (40 * X.nnz if sparse.issparse(X) else 12 * n * d) + (4000 + 100 * self._fewest) * n,
            f"{type(self).__name__} on {n:,} samples of {d:,} features",
            "Fit it on fewer samples or features.",
        )
        if not sparse.issparse(X):
            return X if X.dtype in (np.float32, np.float64) else X.astype(np.float32)
        X = sparse.csr_array(X, dtype=float, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        # Features that no sample has, as after hashing, would each cost memory.
        used, columns = np.unique(X.indices, return_inverse=True)
        return sparse.csr_array((X.data, columns, X.indptr), (n, max(1, len(used))))


class EnSC(ScalableClustering):
    """Elastic-net subspace clustering (You, Li, Robinson and Vidal, 2016), solved exactly.

    For each unit-length sample x, and with c zero on x itself, minimises::

        1/2 |x - c X|^2 + t (l1_ratio |c|_1 + (1 - l1_ratio) / 2 |c|^2)

    Here t is x's largest absolute cosine with another sample, over ``l1_ratio * gamma``. By default
    the graph keeps each sample's 5 largest coefficients; the paper keeps all.

    The other parameters and attributes are those of :class:`~sclib.methods.ScalableClustering`
    and :class:`~sclib.methods.SelfExpressiveClustering`.

    Parameters
    ----------
    gamma : float above 1
        At 1, every c is zero. Larger values give denser coefficients and slower fits.
    l1_ratio : float in (0, 1]
        The paper's lambda. 1 is SSC by the lasso. Smaller values link more samples. For 0, see
        :class:`~sclib.LSR`.

    Attributes
    ----------
    optimality_gap_ : float
        The largest of the samples' duality gaps, each over its objective.

    Examples
    --------
    >>> lines = [[1, 0, 1], [2, 0, 2], [-3, 0, -3], [0, 1, 0], [0, -2, 0], [0, 4, 0]]
    >>> EnSC(2).fit_predict(lines).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    version = 1
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **ScalableClustering._parameter_constraints,
        "gamma": [GAMMA],
        "l1_ratio": [L1_RATIO],
    }

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        gamma: float = 10.0,
        l1_ratio: float = 1.0,
        keep_mass: float = 1.0,
        keep_largest: int | None = 5,
        affinity: Affinity = "max_scaled",
        embedding: Embedding = "unit",
        n_init: int = 20,
        device: Any = None,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self._store(locals())

    def _solve(self, X: Any) -> Solution:
        codes = elastic_net(
            X, gamma=self.gamma, l1_ratio=self.l1_ratio, device=self.device, progress=self.progress
        )
        self.optimality_gap_ = float(codes.gaps.max())
        return Solution(*codes[:3])


class SSCOMP(ScalableClustering):
    """Subspace clustering by orthogonal matching pursuit (You, Robinson and Vidal, 2016).

    Each unit-length sample takes, one at a time, the other sample most correlated with its
    residual, and is refitted by least squares.

    The other parameters and the attributes are those of
    :class:`~sclib.methods.ScalableClustering` and
    :class:`~sclib.methods.SelfExpressiveClustering`.

    Parameters
    ----------
    n_nonzero : int
        The paper's k_max. Above the subspaces' dimension, the further samples only fit noise.
    tol : float
        A sample takes no more once its squared residual is this small.
    """

    version = 1
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **ScalableClustering._parameter_constraints,
        "n_nonzero": [COUNT],
        "tol": [NON_NEGATIVE],
    }

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        n_nonzero: int = 3,
        tol: float = 1e-6,
        keep_mass: float = 1.0,
        keep_largest: int | None = None,
        affinity: Affinity = "max_scaled",
        embedding: Embedding = "unit",
        n_init: int = 20,
        device: Any = None,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self._store(locals())

    def _solve(self, X: Any) -> Solution:
        codes = matching_pursuit(
            X, n_nonzero=self.n_nonzero, tol=self.tol, device=self.device, progress=self.progress
        )
        return Solution(*codes[:3])
