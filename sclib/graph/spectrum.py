"""What a graph's Laplacian says about the number of its clusters."""

from collections.abc import Sequence

import numpy as np

from sclib.graph.affinity import Matrix
from sclib.graph.eigen import leading_eigenvectors
from sclib.graph.spectral import components, normalized_block
from sclib.resources import blas_for

MOST_CLUSTERS = 50
# Eigenvalues below this are all as good as zero.
_FLOOR = 0.01


def laplacian_spectrum(W: Matrix, count: int | None = None) -> np.ndarray:
    """Return the smallest eigenvalues of ``I - D^-1/2 W D^-1/2``, without isolated samples.

    By default there are enough to judge counts of up to 50, or a few more than the graph has
    components, but at most a third of the samples.
    """
    parts = [part for part in components(W) if len(part) > 1]
    count = count or 1 + max(2, min(W.shape[0] // 3, max(MOST_CLUSTERS, len(parts) + 5)))
    each, rng = max(1, count + 1 - len(parts)), np.random.RandomState(0)
    with blas_for(W.shape[0]):
        values = [
            1 - leading_eigenvectors(normalized_block(W, part)[0], min(each, len(part)), rng)[0]
            for part in parts
        ]
    return np.sort(np.concatenate([*values, np.ones(count)]))[:count].clip(0)


def count_evidence(spectra: Sequence[np.ndarray]) -> dict[int, float]:
    """Score each count k from 2 by the jump after the k-th eigenvalue, averaged over graphs.

    The score is ``sqrt(k) log((s[k + 1] + 0.01) / (s[k] + 0.01))``. Early eigenvalues grow fast
    in any graph, and the root allows for that.

    Examples
    --------
    >>> evidence = count_evidence([np.array([0, 0, 0.01, 0.4, 0.5])])
    >>> max(evidence, key=evidence.get)
    3
    """
    count = min(map(len, spectra))
    jumps = np.diff(np.log([spectrum[1:count] + _FLOOR for spectrum in spectra])).mean(axis=0)
    return {k: float(jump * k**0.5) for k, jump in enumerate(jumps, 2)}
