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
from sclib.graph.spectrum import count_evidence, laplacian_spectrum

__all__ = [
    "AFFINITIES",
    "DisconnectedGraphWarning",
    "angular_affinity",
    "cosine_affinity",
    "count_evidence",
    "inner_affinity",
    "keep_largest",
    "keep_mass",
    "kmeans",
    "laplacian_spectrum",
    "leading_eigenvectors",
    "low_rank_affinity",
    "max_scaled_affinity",
    "spectral_clustering",
    "symmetric_affinity",
]
