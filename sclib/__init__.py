"""Subspace clustering: scikit-learn estimators, and the means to reproduce their papers."""

from sclib import datasets, graph, metrics, preprocessing, solvers
from sclib.methods import ERSSC, LRR, LSR, RSSC, SMR, SSC, SSCOMP, EnSC

__version__ = "0.1.0"

__all__ = [
    "ERSSC",
    "LRR",
    "LSR",
    "RSSC",
    "SMR",
    "SSC",
    "SSCOMP",
    "EnSC",
    "datasets",
    "graph",
    "metrics",
    "preprocessing",
    "solvers",
]
