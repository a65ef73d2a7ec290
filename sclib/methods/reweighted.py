"""SSC with weights that imitate the l0 penalty: RSSC and ERSSC."""

from typing import Any, ClassVar, Literal

from sklearn.utils._param_validation import StrOptions

from sclib.graph.spectral import Embedding
from sclib.methods.base import NON_NEGATIVE, POSITIVE, Affinity, Count, Seed
from sclib.methods.dense import Alpha
from sclib.methods.ssc import SSC
from sclib.solvers import Reweighting

# Readings of ERSSC's lost equation 12, as the powers of sigma in top / (a^2 + offset).
_FORMS = {"sigma/(a^2+sigma^2)": (1, 2), "1/(a^2+sigma)": (0, 1), "1/(a^2+sigma^2)": (0, 2)}


class RSSC(SSC):
    """Reweighted sparse subspace clustering (Xu, Xu, Chen and Ruan, 2015).

    :class:`SSC` with ``|W * C|_1`` for ``|C|_1``. W starts at one, and after every ADMM pass::

        W = eps2 / (|C| + eps1)

    which is the slope of the penalty ``eps2 log(|c| + eps1)``. Sparse errors are weighted
    likewise. The other parameters are those of :class:`SSC`; ``alpha="auto"`` is 50.

    Parameters
    ----------
    eps1, eps2 : float
        The paper's epsilon_1 and epsilon_2. A zero coefficient has the weight ``eps2 / eps1``,
        which must stay far below ``alpha`` or few coefficients survive. The defaults reweight
        gently; the paper's values are in the notebooks.
    """

    version = 1
    _auto_alpha = 50.0
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **SSC._parameter_constraints,
        "eps1": [POSITIVE],
        "eps2": [POSITIVE],
    }

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        alpha: Alpha = "auto",
        affine: bool = False,
        error: Literal["gaussian", "sparse"] = "gaussian",
        eps1: float = 0.5,
        eps2: float = 0.25,
        max_iter: int | None = None,
        tol: float = 2e-4,
        exact_diagonal: bool = False,
        keep_mass: float = 1.0,
        keep_largest: int | None = None,
        affinity: Affinity = "max_scaled",
        embedding: Embedding = "unit",
        n_init: int = 20,
        random_state: Seed = None,
    ) -> None:
        self._store(locals())

    def reweighting(self) -> Reweighting:
        """Return the rule for the weights W."""
        return Reweighting(self.eps1, self.eps2)


class ERSSC(RSSC):
    """Evolving reweighted sparse subspace clustering (Zhao, Zhou and Jia): a reconstruction.

    :class:`RSSC` with the slope of an arctangent on all but the smallest coefficients. With
    a = |C| (the paper's equations 7 and 11 to 13)::

        W = eps2 / (a + eps1)           where a <= delta
        W = sigma / (a^2 + sigma^2)     elsewhere

    The paper's formula for the second line is lost: ``docs/erssc.md`` gives our reasons for
    this one. The other parameters are those of :class:`RSSC`; ``alpha="auto"`` is 20.

    Parameters
    ----------
    delta : float
        Where the selection matrix S switches. Above every coefficient, this is RSSC.
    sigma : float
        The arctangent's width. Large coefficients get a weight of about ``1 / sigma``.
    form : {"sigma/(a^2+sigma^2)", "1/(a^2+sigma)", "1/(a^2+sigma^2)"}
        The weight above ``delta``.
    """

    version = 1
    _auto_alpha = 20.0
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **RSSC._parameter_constraints,
        "delta": [NON_NEGATIVE],
        "sigma": [POSITIVE],
        "form": [StrOptions(set(_FORMS))],
    }

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        alpha: Alpha = "auto",
        affine: bool = False,
        error: Literal["gaussian", "sparse"] = "gaussian",
        eps1: float = 0.1,
        eps2: float = 0.1,
        delta: float = 0.03,
        sigma: float = 5.0,
        form: str = "sigma/(a^2+sigma^2)",
        max_iter: int | None = None,
        tol: float = 2e-4,
        exact_diagonal: bool = False,
        keep_mass: float = 1.0,
        keep_largest: int | None = None,
        affinity: Affinity = "max_scaled",
        embedding: Embedding = "unit",
        n_init: int = 20,
        random_state: Seed = None,
    ) -> None:
        self._store(locals())

    def reweighting(self) -> Reweighting:
        """Return the rule for the weights W."""
        top, offset = (float(self.sigma) ** power for power in _FORMS[self.form])
        return Reweighting(self.eps1, self.eps2, self.delta, top, offset)
