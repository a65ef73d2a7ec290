"""Deep subspace clustering networks of one view: DSC-Net, and its self-paced form DCSC."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from sclib.graph.spectral import Embedding
from sclib.methods.base import COUNT, Affinity, Count, Seed
from sclib.methods.deep import DeepExpressiveClustering, Epochs, Folder, OneView
from sclib.methods.geometry import Scaling


class DSCNet(OneView, DeepExpressiveClustering):
    """Deep subspace clustering network, DSC-Net-L2 (Ji, Zhang, Li, Salzmann and Reid, 2017).

    With codes F, it minimises::

        |X - decode(Z F)|^2 + lambda1 |F - Z F|^2 + lambda2 |Z|^2

    The authors choose a network and the weights for each data set, and post-process with
    :func:`sclib.graph.low_rank_affinity`. The defaults here are those of :class:`~sclib.DMSCAWF`.

    The other parameters and the attributes are those of
    :class:`~sclib.methods.DeepExpressiveClustering` and its parents.

    Parameters
    ----------
    zero_diagonal : bool
        Bar each sample from its own expression. The authors' code does not.
    """

    version = 1
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **DeepExpressiveClustering._parameter_constraints,
        "zero_diagonal": ["boolean"],
    }

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        lambda1: float = 1.0,
        lambda2: float = 20.0,
        zero_diagonal: bool = True,
        balanced: bool = True,
        pretrain_epochs: Epochs = "auto",
        max_iter: int = 40,
        learning_rate: float = 1e-3,
        channels: Sequence[int] = (64, 32, 16),
        layers: Sequence[int] = (200, 150),
        scaling: Scaling = "auto",
        positive: bool = True,
        keep_mass: float = 1.0,
        keep_largest: int | None = 15,
        affinity: Affinity = "max_scaled",
        embedding: Embedding = "unit",
        n_init: int = 20,
        device: Any = "auto",
        cache: Folder = None,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self._store(locals())

    def _task(self, trainer: Any, networks: list[Any], views: list[Any]) -> Any:
        from sclib.deep import Expression, Objective

        rule = Objective(
            self.lambda1, self.lambda2, self.balanced, zero_diagonal=self.zero_diagonal
        )
        return Expression(networks, views, rule, views[0].new_ones(1))


class DCSC(OneView, DeepExpressiveClustering):
    """Deep cognitive subspace clustering (Jiang et al., 2018): DSC-Net, easy samples first.

    Sample i's two errors in :class:`~sclib.DSCNet`'s loss are weighted by
    ``exp(-loss_i / pace)``. The first stage has equal weights. The pace then starts at the median
    loss. Z's diagonal is zero, where the authors' code penalises it.

    The other parameters and attributes are those of
    :class:`~sclib.methods.DeepExpressiveClustering` and its parents.

    Parameters
    ----------
    stage : int
        The steps between two weighings.
    growth : float
        The pace's factor from one stage to the next.

    Attributes
    ----------
    sample_weights_ : ndarray of shape (n,)
        The weights in the last stage.
    """

    version = 1
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **DeepExpressiveClustering._parameter_constraints,
        "stage": [COUNT],
        "growth": [Interval(Real, 1, None, closed="left")],
    }

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        lambda1: float = 1.0,
        lambda2: float = 20.0,
        stage: int = 6,
        growth: float = 1.15,
        balanced: bool = True,
        pretrain_epochs: Epochs = "auto",
        max_iter: int = 40,
        learning_rate: float = 1e-3,
        channels: Sequence[int] = (64, 32, 16),
        layers: Sequence[int] = (200, 150),
        scaling: Scaling = "auto",
        positive: bool = True,
        keep_mass: float = 1.0,
        keep_largest: int | None = 15,
        affinity: Affinity = "max_scaled",
        embedding: Embedding = "unit",
        n_init: int = 20,
        device: Any = "auto",
        cache: Folder = None,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self._store(locals())

    def _task(self, trainer: Any, networks: list[Any], views: list[Any]) -> Any:
        from sclib.deep import Objective, PacedExpression

        rule, one = Objective(self.lambda1, self.lambda2, self.balanced), views[0].new_ones(1)
        return PacedExpression(networks, views, rule, one, stage=self.stage, growth=self.growth)

    def _read(self, task: Any, codes: list[Any]) -> None:
        self.sample_weights_ = task.sample_weights.cpu().numpy()

    def _restore(self, originals: np.ndarray, source: np.ndarray) -> None:
        super()._restore(originals, source)
        self.sample_weights_ = self.sample_weights_[source]
