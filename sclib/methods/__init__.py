"""The estimators. Each is a choice of a solver and of the steps in :mod:`sclib.graph`."""

from sclib.methods.base import SelfExpressiveClustering
from sclib.methods.dense import DenseClustering
from sclib.methods.lrr import LRR
from sclib.methods.lsr import LSR
from sclib.methods.reweighted import ERSSC, RSSC
from sclib.methods.scalable import SSCOMP, EnSC, ScalableClustering
from sclib.methods.smr import SMR
from sclib.methods.ssc import SSC

__all__ = [
    "ERSSC",
    "LRR",
    "LSR",
    "RSSC",
    "SMR",
    "SSC",
    "SSCOMP",
    "DenseClustering",
    "EnSC",
    "ScalableClustering",
    "SelfExpressiveClustering",
]
