"""Arrays in, coefficients out. Rows are samples, and X is close to ``C @ X``."""

from sclib.solvers.admm import Reweighting, sparse_self_expression
from sclib.solvers.base import Solution
from sclib.solvers.low_rank import low_rank_self_expression
from sclib.solvers.ridge import neighbor_laplacian, ridge_self_expression, smooth_self_expression
from sclib.solvers.working_set import SparseCodes, elastic_net, matching_pursuit

__all__ = [
    "Reweighting",
    "Solution",
    "SparseCodes",
    "elastic_net",
    "low_rank_self_expression",
    "matching_pursuit",
    "neighbor_laplacian",
    "ridge_self_expression",
    "smooth_self_expression",
    "sparse_self_expression",
]
