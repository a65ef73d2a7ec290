"""Arrays in, coefficients out. Rows are samples, and X is close to ``C @ X``."""

from sclib.solvers.admm import Reweighting, sparse_self_expression
from sclib.solvers.base import Solution
from sclib.solvers.coregularized import coregularized_embeddings
from sclib.solvers.latent import latent_self_expression
from sclib.solvers.low_rank import low_rank_self_expression
from sclib.solvers.random_walk import shared_walk, stationary_flow
from sclib.solvers.relations import relation_spectrum, sparse_relations
from sclib.solvers.ridge import neighbor_laplacian, ridge_self_expression, smooth_self_expression
from sclib.solvers.semi_nmf import deep_semi_nmf
from sclib.solvers.working_set import SparseCodes, elastic_net, matching_pursuit

__all__ = [
    "Reweighting",
    "Solution",
    "SparseCodes",
    "coregularized_embeddings",
    "deep_semi_nmf",
    "elastic_net",
    "latent_self_expression",
    "low_rank_self_expression",
    "matching_pursuit",
    "neighbor_laplacian",
    "relation_spectrum",
    "ridge_self_expression",
    "shared_walk",
    "smooth_self_expression",
    "sparse_relations",
    "sparse_self_expression",
    "stationary_flow",
]
