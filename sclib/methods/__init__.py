"""The estimators. Each is a choice of a solver and of the steps in :mod:`sclib.graph`."""

from sclib.methods.auto import AutoSubspaceClustering
from sclib.methods.base import SelfExpressiveClustering
from sclib.methods.coreg import CoRegSpectral
from sclib.methods.deep import DeepClustering, DeepExpressiveClustering
from sclib.methods.deep_cluster import DeepCluster
from sclib.methods.dense import DenseClustering
from sclib.methods.dmf import DMF
from sclib.methods.dmscawf import DMSCAWF, MSCN
from sclib.methods.dscnet import DCSC, DSCNet
from sclib.methods.joined import JoinedSpectral
from sclib.methods.lmsc import LMSC
from sclib.methods.lrr import LRR
from sclib.methods.lsr import LSR
from sclib.methods.multi_view import MultiViewClustering
from sclib.methods.party import PARTY
from sclib.methods.reference import JoinViews
from sclib.methods.reweighted import ERSSC, RSSC
from sclib.methods.rmsc import RMSC
from sclib.methods.s3c import S3C
from sclib.methods.scalable import SSCOMP, EnSC, ScalableClustering
from sclib.methods.smr import SMR
from sclib.methods.srr import SRR
from sclib.methods.ssc import SSC
from sclib.methods.swsscda import SWSSCDA

__all__ = [
    "DCSC",
    "DMF",
    "DMSCAWF",
    "ERSSC",
    "LMSC",
    "LRR",
    "LSR",
    "MSCN",
    "PARTY",
    "RMSC",
    "RSSC",
    "S3C",
    "SMR",
    "SRR",
    "SSC",
    "SSCOMP",
    "SWSSCDA",
    "AutoSubspaceClustering",
    "CoRegSpectral",
    "DSCNet",
    "DeepCluster",
    "DeepClustering",
    "DeepExpressiveClustering",
    "DenseClustering",
    "EnSC",
    "JoinViews",
    "JoinedSpectral",
    "MultiViewClustering",
    "ScalableClustering",
    "SelfExpressiveClustering",
]
