"""Scores of a clustering against true labels. All are 1 for a perfect clustering."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix


def _checked(y_true: ArrayLike, y_pred: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    truth, found = np.asarray(y_true), np.asarray(y_pred)
    if truth.ndim != 1 or truth.shape != found.shape or not truth.size:
        raise ValueError(
            "Labels must be two non-empty vectors of one length, "
            f"not of shapes {truth.shape} and {found.shape}."
        )
    if (truth != truth).any() or (found != found).any():
        raise ValueError("Labels contain NaN.")
    return truth, found


def accuracy(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the share of samples that are right under the best one-to-one matching of labels.

    This is not purity, which lets several clusters take one class and can be higher.
    """
    table = contingency_matrix(*_checked(y_true, y_pred))
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / table.sum())


def nmi(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the mutual information over the arithmetic mean of the two entropies."""
    return float(normalized_mutual_info_score(*_checked(y_true, y_pred)))


def ari(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the Rand index, adjusted to be 0 for a random clustering."""
    return float(adjusted_rand_score(*_checked(y_true, y_pred)))


def pairwise_f(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the harmonic mean of precision and recall over the pairs that share a cluster."""
    table = contingency_matrix(*_checked(y_true, y_pred))
    both, true, found = (
        (counts * (counts - 1.0)).sum() for counts in (table, table.sum(axis=1), table.sum(axis=0))
    )
    return float(2 * both / (true + found)) if true + found else 1.0


def scores(y_true: ArrayLike, y_pred: ArrayLike) -> dict[str, float]:
    """Return all four scores, under the names that result rows use."""
    metrics = {"acc": accuracy, "nmi": nmi, "ari": ari, "f": pairwise_f}
    return {name: metric(y_true, y_pred) for name, metric in metrics.items()}
