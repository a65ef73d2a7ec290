"""From coefficients to an affinity, and from an affinity to labels."""

from sclib.graph.affinity import (
    AFFINITIES,
    angular_affinity,
    cosine_affinity,
    inner_affinity,
    keep_largest,
    keep_mass,
    low_rank_affinity,
    max_scaled_affinity,
    symmetric_affinity,
)
from sclib.graph.eigen import leading_eigenvectors
from sclib.graph.kmeans import kmeans
from sclib.graph.spectral import DisconnectedGraphWarning, spectral_clustering

__all__ = [
    "AFFINITIES",
    "DisconnectedGraphWarning",
    "angular_affinity",
    "cosine_affinity",
    "inner_affinity",
    "keep_largest",
    "keep_mass",
    "kmeans",
    "leading_eigenvectors",
    "low_rank_affinity",
    "max_scaled_affinity",
    "spectral_clustering",
    "symmetric_affinity",
]
