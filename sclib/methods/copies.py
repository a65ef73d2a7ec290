"""Set copies and all-zero samples aside for a fit, and put them back afterwards.

Under a sparse penalty, copies express only each other, and so would take up a cluster.
"""

import warnings

import numpy as np
from scipy import sparse

from sclib.graph import DisconnectedGraphWarning
from sclib.graph.affinity import Matrix
from sclib.graph.spectral import by_first_appearance
from sclib.preprocessing import lengths

# More multiples of one sample than this may be a cluster of their own: a line.
_MOST_MULTIPLES = 4


class DistinctSamples:
    """The samples that a solver should see, as ``X``, and the way back to all of them.

    Parameters
    ----------
    X : ndarray of shape (n, d)
        All the samples. It is not changed.
    n_clusters : int
        Multiples of a sample are merged only while they are too few to be a cluster.
    linear : bool
        Leave out all-zero samples, which lie in every linear subspace.
    unit : bool
        Scale to unit length, and count a sample's multiples as copies too.
    """

    def __init__(self, X: np.ndarray, n_clusters: int, *, linear: bool, unit: bool) -> None:
        first: dict[bytes, int] = {}
        # Adding zero turns -0.0 into 0.0.
        twins = np.array([first.setdefault((row + 0.0).tobytes(), i) for i, row in enumerate(X)])
        del first
        self._usable: np.ndarray = np.any(X, axis=1) | np.full(len(X), not linear)
        self._factors = None
        if unit:
            sizes = lengths(X)
            X = X / sizes
            twins = _merge_multiples(X, np.unique(twins[self._usable]), n_clusters)[twins]
            self._factors = np.copysign(sizes, np.einsum("ij,ij->i", X, X[twins])[:, None])
        self._originals = np.unique(twins[self._usable])
        self._source = np.where(self._usable, np.searchsorted(self._originals, twins), 0)
        self.X = X[self._originals]

    def restore(
        self, labels: np.ndarray, C: np.ndarray, W: Matrix
    ) -> tuple[np.ndarray, np.ndarray, Matrix]:
        """Return the labels, coefficients and affinity of all the samples, at their own scale."""
        usable, source = self._usable, self._source
        if not usable.all():
            warnings.warn(
                f"{np.sum(~usable)} all-zero samples (the first is row {usable.argmin()}) lie in "
                "every subspace, and were put in the largest cluster.",
                DisconnectedGraphWarning,
                stacklevel=3,
            )
        if len(labels) < len(source):
            largest = np.bincount(labels).argmax()
            labels = by_first_appearance(np.where(usable, labels[source], largest))
            rows, C = C[source[usable]], np.zeros((len(source), len(source)))
            C[np.ix_(usable, self._originals)] = rows
            W = (sparse.csr_array(W) if sparse.issparse(W) else W)[np.ix_(source, source)]
            W = W * usable * usable[:, None]
        if self._factors is not None:
            C = C * self._factors
            C /= self._factors.T
        return labels, C, W


def _merge_multiples(X: np.ndarray, rows: np.ndarray, n_clusters: int) -> np.ndarray:
    """Map each of these unit-length rows to the first that equals it, up to sign and rounding."""
    # Equal rows are neighbours along any direction. A fixed one keeps the fit deterministic.
    order = rows[np.argsort(np.abs(X @ np.sin(np.arange(1, X.shape[1] + 1) ** 2.0))[rows])]
    apart = np.abs(np.einsum("ij,ij->i", X[order[1:]], X[order[:-1]])) < 1 - 1e-12
    most = min(_MOST_MULTIPLES, len(rows) / (2 * n_clusters))
    target = np.arange(len(X))
    for group in np.split(order, np.flatnonzero(apart) + 1):
        if 1 < len(group) <= most:
            target[group] = group.min()
    return target
