"""PARTY: an autoencoder with a sparsity prior."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.cluster import KMeans
from sklearn.utils import Tags
from sklearn.utils._param_validation import HasMethods, StrOptions
from sklearn.utils.validation import check_is_fitted

from sclib import graph
from sclib.graph.spectral import by_first_appearance
from sclib.methods.base import COUNT, NON_NEGATIVE, Count, Seed
from sclib.methods.deep import STEPS, TRAINING, Folder, trainer_of
from sclib.methods.reference import Reference
from sclib.methods.scalable import GAMMA, EnSC, ScalableClustering
from sclib.resources import require_memory
from sclib.solvers import Solution, elastic_net


class PARTY(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ScalableClustering):
    """Deep subspace clustering with a sparsity prior (Peng, Xiao, Feng, Yau and Yi, 2016).

    The lasso of :class:`~sclib.EnSC` gives the unit-length samples' coefficients C, once. A tanh
    autoencoder, with codes z_i as the rows of Z and outputs h_i, then minimises::

        1/2 sum_i (|x_i - h_i|^2 + lambda1 |z_i - c_i Z|^2) + lambda2 / 2 sum_m (|W_m|^2 + |b_m|^2)

    and the codes are clustered. Memory is linear in the samples. ``pretrain_epochs``, ``device``,
    ``cache`` and the rest are as in :class:`~sclib.methods.DeepClustering`.

    Parameters
    ----------
    layers : sequence of int or "auto"
        The encoder's widths, so that the note's M is twice their number. "auto" is (200, 150),
        widened to at most (550, 500) until the code can hold 90 % of the sum of squares. The
        network starts as the projection on the leading principal directions.
    lambda1, lambda2 : float
        The weights of the prior and of the decay. With ``lambda1=0`` it is a plain autoencoder.
    gamma : float
        The lasso's trade-off, as in :class:`~sclib.EnSC`.
    gradient : {"constant", "full"}
        "constant" is the note's derivation, which holds the neighbours' codes ``c_i Z`` constant.
        "full" is the objective's gradient, and encodes each batch's neighbours too.
    optimizer : {"adam", "sgd"}
        ``PARTY(k, **PARTY.PER_SAMPLE)`` is the note's descent. Its printed step applies the
        whole decay at each sample, which is ``lambda2`` times n here.
    batch_size : int
        Samples in a step. A step's loss is their sum.
    max_iter : int or "auto"
        Epochs on the whole objective. "auto" is 10, or past 3,200 samples enough for about 500
        batches of 64. Longer training flattens the codes of wide data.
    clusterer : None, "kmeans" or an estimator
        The last step. None is ``EnSC(keep_largest=10)``. An estimator is cloned, and gets this
        one's ``n_clusters`` and ``random_state``.

    Attributes
    ----------
    representation_matrix_ : sparse array of shape (n, n)
        The prior C.
    affinity_matrix_ : dense or sparse array of shape (n, n)
        The clusterer's graph, or the prior's if it has none.
    clusterer_ : estimator
        The fitted last step. Copies among the samples reach it once.
    embedding_ : ndarray of shape (n, layers[-1])
        The codes.
    network_ : torch.nn.Module
        The autoencoder, on the CPU.
    history_ : dict of ndarray
        "loss" and its terms, summed over the batches of each epoch.
    """

    version = 1
    PER_SAMPLE: ClassVar[dict[str, Any]] = {
        "optimizer": "sgd",
        "batch_size": 1,
        "learning_rate": 2**-10,
    }
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **ScalableClustering._parameter_constraints,
        **TRAINING,
        "layers": [tuple, list, StrOptions({"auto"})],
        "lambda1": [NON_NEGATIVE],
        "lambda2": [NON_NEGATIVE],
        "gamma": [GAMMA],
        "gradient": [StrOptions({"constant", "full"})],
        "optimizer": [StrOptions({"adam", "sgd"})],
        "batch_size": [COUNT],
        "pretrain_epochs": [STEPS],
        "max_iter": [COUNT, StrOptions({"auto"})],
        "clusterer": [None, StrOptions({"kmeans"}), HasMethods(["fit_predict"])],
    }

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        layers: Sequence[int] | Literal["auto"] = "auto",
        lambda1: float = 1.0,
        lambda2: float = 1e-3,
        gamma: float = 10.0,
        gradient: Literal["constant", "full"] = "constant",
        optimizer: Literal["adam", "sgd"] = "adam",
        batch_size: int = 64,
        learning_rate: float = 1e-4,
        pretrain_epochs: int = 1,
        max_iter: int | Literal["auto"] = "auto",
        clusterer: Any = None,
        device: Any = "auto",
        cache: Folder = None,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self._store(locals())

    def _converted(self, X: Any) -> Any:
        n, d = X.shape
        if d < 2:
            raise ValueError("PARTY works on directions, so n_features=1 leaves nothing to learn.")
        if not self.layers:
            raise ValueError("layers must hold at least one width.")
        require_memory(
            (40 * d + 16 * n) * (550 if self.layers == "auto" else max(self.layers)),
            f"PARTY's network, for {n:,} samples of {d:,} features,",
            "Reduce the features first, or narrow the layers.",
        )
        self._columns = np.unique(X.indices[X.data != 0]) if sparse.issparse(X) else None
        return super()._converted(X)

    def _solve(self, X: Any) -> Solution:
        from sclib.deep import SparsityPrior, principal_autoencoder

        trainer = trainer_of(self)
        device = None if trainer.device.type == "cpu" else trainer.device
        codes = elastic_net(X, gamma=self.gamma, device=device, progress=self.progress)
        network = principal_autoencoder(X, self.layers, trainer)
        epochs = min(10, -(-32_000 // X.shape[0])) if self.max_iter == "auto" else self.max_iter
        for prior, count in ((0, self.pretrain_epochs), (self.lambda1, epochs)):
            task = SparsityPrior(
                network,
                X,
                codes.coefficients,
                prior=prior,
                decay=self.lambda2,
                batch_size=self.batch_size,
                full_gradient=self.gradient == "full",
            )
            history = trainer.train(task, count, self.learning_rate, optimizer=self.optimizer)
        self.history_ = {name: np.array(values) for name, values in history.items()}
        self.network_, self._n_features_out = network.cpu(), network.code_size
        return Solution(codes.coefficients, epochs, True)

    def _cut(self, C: Any, X: Any) -> tuple[np.ndarray, Any]:
        from sclib.deep import encode_rows, require_spread

        codes = encode_rows(self.network_, X)
        require_spread(codes, X, "the samples")
        self.clusterer_ = model = self._last(self.random_state)
        labels = _numbered(model.fit_predict(codes.numpy()))
        if hasattr(model, "count_evidence_"):
            self.count_evidence_ = model.count_evidence_
        W = getattr(model, "affinity_matrix_", None)
        return labels, graph.symmetric_affinity(C) if W is None else W

    def _last(self, random_state: Seed) -> Any:
        named = {None: EnSC(keep_largest=10, progress=self.progress), "kmeans": KMeans(n_init=20)}
        model = clone(named.get(self.clusterer, self.clusterer))
        shared = {"n_clusters": self.n_clusters, "random_state": random_state}
        return model.set_params(**{key: shared[key] for key in shared.keys() & model.get_params()})

    def _reference(self, X: Any) -> Reference:
        self.embedding_ = self._codes(X)
        return Reference([self.embedding_], "unit")

    def _new_views(self, X: Any) -> list[Any]:
        return [self._codes(super()._new_views(X)[0])]

    def recut(self, random_state: Seed) -> np.ndarray:
        """Return the labels that the last step gives with another seed. The model is unchanged."""
        check_is_fitted(self)
        return _numbered(self._last(random_state).fit_predict(self.embedding_))

    def transform(self, X: Any) -> np.ndarray:
        """Return the codes of any samples."""
        check_is_fitted(self)
        return self._new_views(X)[0]

    def _codes(self, X: Any) -> np.ndarray:
        from sclib.deep import encode_rows

        rows = Reference([X], "unit").points()
        rows = rows if self._columns is None else rows[:, self._columns]
        return encode_rows(self.network_, rows).numpy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _numbered(labels: np.ndarray) -> np.ndarray:
    return by_first_appearance(np.unique(labels, return_inverse=True)[1])
