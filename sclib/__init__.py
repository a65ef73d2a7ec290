"""Subspace clustering: scikit-learn estimators, and the means to reproduce their papers."""

from sclib import augment, datasets, graph, metrics, preprocessing, solvers, views
from sclib.methods import (
    DMF,
    ERSSC,
    LMSC,
    LRR,
    LSR,
    RMSC,
    RSSC,
    S3C,
    SMR,
    SRR,
    SSC,
    SSCOMP,
    SWSSCDA,
    CoRegSpectral,
    EnSC,
    JoinedSpectral,
)

__version__ = "0.1.0"

__all__ = [
    "DMF",
    "ERSSC",
    "LMSC",
    "LRR",
    "LSR",
    "RMSC",
    "RSSC",
    "S3C",
    "SMR",
    "SRR",
    "SSC",
    "SSCOMP",
    "SWSSCDA",
    "CoRegSpectral",
    "EnSC",
    "JoinedSpectral",
    "augment",
    "datasets",
    "graph",
    "metrics",
    "preprocessing",
    "solvers",
    "views",
]
