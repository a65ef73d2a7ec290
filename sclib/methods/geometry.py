"""One view's samples as the multi-view methods see them: scaled, and as graphs."""

from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from sclib.preprocessing import lengths

Scaling: TypeAlias = Literal["auto", "unit", "spread"]
SCALINGS = get_args(Scaling)
# Squared distances this close, in units of the variance, differ only by rounding.
_ROUNDING = 1e-11
# So do values that vary by this share of their size.
_CONSTANT = 1e-12


def first_copies(X: Any) -> np.ndarray:
    """Return, for each row, the index of the first row that equals it."""
    if sparse.issparse(X):
        rows = map(slice, X.indptr[:-1], X.indptr[1:])
        keys = (X.indices[row].tobytes() + X.data[row].tobytes() for row in rows)
    else:
        keys = ((row + 0.0).tobytes() for row in X)  # Adding zero turns -0.0 into 0.0.
    first: dict[bytes, int] = {}
    return np.array([first.setdefault(key, i) for i, key in enumerate(keys)])


def mostly_zero(X: Any) -> bool:
    """Judge whether under half of the entries are filled."""
    return 2 * (X.nnz if sparse.issparse(X) else np.count_nonzero(X)) < X.shape[0] * X.shape[1]


def scaled(X: Any, scaling: Scaling) -> np.ndarray | None:
    """Return a view's rows at a mean square length of 1, in at most n dense coordinates.

    "unit" scales each row. "spread" centres the view and scales it as a whole. "auto" does so
    after evening out the rows if most entries are zero, as in counts of words, and otherwise
    the features, which may have different units. A view with no spread left gives None.
    """
    if not abs(X).max():
        return None
    n, thin = X.shape[0], mostly_zero(X)
    X = sparse.csr_array(X) if thin else X.toarray() if sparse.issparse(X) else X
    if scaling == "unit" or (scaling == "auto" and thin):
        X = _unit_rows(X)
    elif thin:
        X = X / abs(X).max()
    else:
        peaks = np.abs(X).max(axis=0 if scaling == "auto" else None)
        X = X / np.where(peaks > 0, peaks, 1)
        X -= X.mean(axis=0)
        X *= np.ptp(X, axis=0) > _CONSTANT
        if scaling == "auto":
            X /= lengths(X.T).T
    X = _compressed(X)
    centered = X - X.mean(axis=0)
    spread = np.linalg.norm(centered)
    if spread <= _CONSTANT * np.linalg.norm(X):
        return None
    return X if scaling == "unit" else centered * (np.sqrt(n) / spread)


def _unit_rows(X: Any) -> Any:
    """Scale rows to length 1. A zero row gets an axis of its own, or it would be near all."""
    X = normalize(normalize(X, norm="max")) if sparse.issparse(X) else X / lengths(X)
    empty = np.flatnonzero(row_norms(X) == 0)
    if not len(empty):
        return X
    axes = sparse.eye_array(X.shape[0], format="csr")[:, empty]
    return sparse.hstack([X, axes], "csr") if sparse.issparse(X) else np.hstack([X, axes.toarray()])


def _compressed(X: Any) -> np.ndarray:
    """Return dense rows with the same inner products, and no more columns than rows."""
    if X.shape[1] <= X.shape[0]:
        return X.toarray() if sparse.issparse(X) else X
    factor, pivots, rank, _ = lapack.dpstrf(safe_sparse_dot(X, X.T, dense_output=True), lower=True)
    return np.tril(factor)[np.argsort(pivots), :rank]


def directions(X: np.ndarray) -> np.ndarray:
    """Return rows centred and of unit length."""
    return normalize(X - X.mean(axis=0, dtype=float))


def squared_distances(X: np.ndarray) -> np.ndarray:
    """Return the squared distances between rows, in units of their variance."""
    X = X - X.mean(axis=0)
    X *= np.sqrt(len(X)) / (np.linalg.norm(X) or 1)
    D = X @ X.T
    squares = D.diagonal().copy()
    D *= -2
    D += squares[:, None] + squares
    D[D < _ROUNDING] = 0
    return D


def gaussian_graph(X: np.ndarray) -> np.ndarray:
    """Return the Gaussian kernel whose width is the median distance between distinct rows."""
    D = squared_distances(X)
    D /= -2 * np.median(D[D > 0], overwrite_input=True)
    return np.exp(D, out=D)


def neighbor_graph(X: np.ndarray, n_neighbors: int) -> np.ndarray:
    """Link each row to its nearest others with weight 1, and average with the transpose.

    Rows that tie for the last places share them, so the samples' order does not matter.
    """
    count = min(n_neighbors, len(X) - 1)
    D = squared_distances(X)
    np.fill_diagonal(D, np.inf)
    D -= np.partition(D, count - 1, axis=1)[:, [count - 1]]
    nearer, tied = D < -_ROUNDING, np.abs(D) <= _ROUNDING
    W = tied * ((count - nearer.sum(axis=1)) / tied.sum(axis=1))[:, None] + nearer
    return (W + W.T) / 2


def agreement_weights(views: list[np.ndarray], n_neighbors: int = 10) -> np.ndarray:
    """Weigh views by how many of their neighbours the other views confirm, beyond chance.

    Noise shares no neighbours with anything. Two views confirm each other equally, so they get
    equal weights, as do views of which no two agree. The weights sum to 1.
    """
    n, count = len(views[0]), len(views)
    links = sparse.vstack(
        [sparse.csr_array(neighbor_graph(view, n_neighbors)).reshape(1, -1) for view in views]
    )
    means = links.sum(axis=1) / (n * (n - 1))
    shared = (links @ links.T).toarray() / (n * (n - 1)) - np.outer(means, means)
    spreads = np.sqrt(np.maximum(shared.diagonal(), _ROUNDING))
    # Chance gives correlations of about 1.5 / n.
    beyond = (shared / np.outer(spreads, spreads) - 4 / n).clip(0) * (1 - np.eye(count))
    # The root keeps a view that adds something of its own from losing to two that are alike.
    weights = np.sqrt(beyond.sum(axis=1))
    return weights / weights.sum() if weights.any() else np.full(count, 1 / count)
