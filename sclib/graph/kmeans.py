"""k-means with restarts, in one compiled call.

On a spectral embedding of a few hundred samples, scikit-learn's set-up for each of 20 restarts
costs as much as a whole sparse solve.
"""

from operator import itemgetter

import numpy as np
from numba import njit
from sklearn.utils import check_random_state

from sclib.resources import batches, own_threads

# Coordinates past which restarts are worth spreading over threads.
_THREADED = 4000
_compile = njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})


def kmeans(
    points: np.ndarray,
    n_clusters: int,
    *,
    n_init: int = 20,
    random_state: int | np.random.RandomState | None = None,
) -> np.ndarray:
    """Return the labels of least inertia over ``n_init`` greedy k-means++ starts.

    No cluster is left empty.
    """
    if not 1 <= n_clusters <= len(points):
        raise ValueError(f"Cannot make {n_clusters} clusters of {len(points)} samples.")
    if n_init < 1:
        raise ValueError(f"n_init must be at least 1, not {n_init}.")
    points = np.ascontiguousarray(points - points.mean(axis=0), dtype=float)
    shape = (n_init, n_clusters, 2 + int(np.log(n_clusters)))
    draws = check_random_state(random_state).random_sample(shape)

    def restart(start: np.ndarray) -> tuple[np.ndarray, float]:
        threads.check()
        return _lloyd(points, _seed(points, start))

    def best_of(part: slice) -> tuple[np.ndarray, float]:
        return min(map(restart, draws[part]), key=itemgetter(1))

    with own_threads() as threads:
        count = threads.count if points.size > _THREADED else 1
        return min(threads.map(best_of, batches(n_init, -(-n_init // count))), key=itemgetter(1))[0]


@_compile
def _distance(points: np.ndarray, i: int, centers: np.ndarray, k: int) -> float:
    total = 0.0
    for j in range(points.shape[1]):
        total += (points[i, j] - centers[k, j]) ** 2
    return total


@_compile
def _seed(points: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Pick each centre as the best of a few points drawn in proportion to squared distance."""
    n = len(points)
    chosen = np.empty(len(draws), np.int64)
    nearest, trial, best = np.full(n, np.inf), np.empty(n), np.empty(n)
    for k in range(len(draws)):
        odds = np.cumsum(nearest if k else np.ones(n))
        least = np.inf
        for draw in draws[k, : draws.shape[1] if k else 1]:
            candidate = min(np.searchsorted(odds, draw * odds[-1]), n - 1)
            for i in range(n):
                trial[i] = min(nearest[i], _distance(points, i, points, candidate))
            if trial.sum() < least:
                least, chosen[k] = trial.sum(), candidate
                best, trial = trial, best
        nearest, best = best, nearest
    return points[chosen]


@_compile
def _lloyd(points: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, float]:
    n, n_clusters = len(points), len(centers)
    labels, distances = np.zeros(n, np.int64), np.empty(n)
    inertia = np.inf
    for _ in range(300):
        products, halves = np.dot(points, centers.T), (centers**2).sum(axis=1) / 2
        sizes = np.zeros(n_clusters, np.int64)
        for i in range(n):
            label, least = 0, np.inf
            for k in range(n_clusters):
                if halves[k] - products[i, k] < least:
                    label, least = k, halves[k] - products[i, k]
            labels[i], distances[i] = label, _distance(points, i, centers, label)
            sizes[label] += 1
        for empty in np.flatnonzero(sizes == 0):
            farthest = np.argmax(np.where(sizes[labels] > 1, distances, -1.0))
            sizes[labels[farthest]] -= 1
            labels[farthest], sizes[empty], distances[farthest] = empty, 1, 0.0
        previous, inertia = inertia, distances.sum()
        if inertia >= previous * (1 - 1e-7):
            break
        centers[:] = 0
        for i in range(n):
            for j in range(points.shape[1]):
                centers[labels[i], j] += points[i, j]
        centers /= sizes.reshape(-1, 1)
    return labels, inertia
