"""The torch core: one training loop, the networks, and each method's losses as a task for it.

Importing this package imports torch, so the estimators do that only when they fit.
"""

from sclib.deep.expression import Expression, Objective, PacedExpression
from sclib.deep.networks import Attention, DenseAutoencoder
from sclib.deep.pretraining import encode, pretrained, require_spread
from sclib.deep.prior import SparsityPrior, encode_rows, principal_autoencoder
from sclib.deep.pseudo_labels import PseudoLabels
from sclib.deep.training import Task, Trainer

__all__ = [
    "Attention",
    "DenseAutoencoder",
    "Expression",
    "Objective",
    "PacedExpression",
    "PseudoLabels",
    "SparsityPrior",
    "Task",
    "Trainer",
    "encode",
    "encode_rows",
    "pretrained",
    "principal_autoencoder",
    "require_spread",
]
