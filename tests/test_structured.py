"""S3C's and SRR's solvers against cvxpy."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from sclib import S3C, SRR, SSC
from sclib.datasets import make_subspaces
from sclib.solvers import relation_spectrum, sparse_relations, sparse_self_expression

X = make_subspaces(2, 8, n_features=10, dimension=3, noise=0.2, random_state=0).X
L1_SCALE = np.abs(X).sum(axis=1).max()


def assert_minimises(ours, variable, objective, constraints=()):
    optimum = cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)
    variable.value = ours
    assert objective.value == pytest.approx(optimum, rel=2e-5)


@pytest.mark.parametrize("error", ["gaussian", "sparse"])
def test_fixed_weights_from_any_start_reach_the_weighted_optimum(error):
    rng = np.random.default_rng(0)
    weights, start = rng.uniform(0.2, 3, (16, 16)), rng.normal(size=(16, 16)) * (1 - np.eye(16))
    exact = {"max_iter": 50_000, "tol": 0, "exact_diagonal": True}
    ours = sparse_self_expression(X, 20, error=error, weights=weights, start=start, **exact)[0]
    C = cp.Variable((16, 16))
    if error == "gaussian":
        misfit = 10 / np.abs(X @ X.T * (1 - np.eye(16))).max(1).min() * cp.sum_squares(X - C @ X)
    else:
        misfit = 20 / L1_SCALE * cp.sum(cp.abs(X - C @ X))
    assert_minimises(ours, C, cp.sum(cp.multiply(weights, cp.abs(C))) + misfit, [cp.diag(C) == 0])


@pytest.mark.parametrize("error", ["gaussian", "sparse"])
def test_a_start_is_used(error):
    settings = {"error": error, "exact_diagonal": True}
    optimum = sparse_self_expression(X, 20, max_iter=2000, **settings)[0]
    cold, warm = (
        np.linalg.norm(sparse_self_expression(X, 20, max_iter=2, start=C, **settings)[0] - optimum)
        for C in (None, optimum)
    )
    assert warm < cold / 2


def test_s3c_starts_as_ssc_and_then_weakens_links_between_clusters():
    plain = SSC(2, random_state=0).fit(X)
    one, more = (S3C(2, structure=1, max_rounds=r, random_state=0).fit(X) for r in (1, 10))
    assert_allclose(one.representation_matrix_, plain.representation_matrix_)
    between = plain.labels_[:, None] != plain.labels_
    before, after = (np.abs(m.representation_matrix_[between]).sum() for m in (plain, more))
    assert after < before / 2
    assert more.converged_


def test_each_of_srrs_matrices_is_optimal_given_the_other():
    ours = sparse_relations(X, 10, 2, max_iter=50_000, tol=1e-7).coefficients
    modes, shares = relation_spectrum(ours, 2)
    relations, V = (modes * shares) @ modes.T, cp.Variable((16, 16))
    assert 0 < len(shares) < 16
    assert_minimises(relations, V, cp.normNuc(V) + 2 * cp.sum_squares(ours - V @ ours))
    first_level = cp.sum(cp.abs(V)) + 10 / L1_SCALE * cp.sum(cp.abs(X - V @ X))
    objective = first_level + 2 * cp.sum_squares(V - relations @ V)
    assert_minimises(ours, V, objective, [cp.diag(V) == 0])


def test_srr_names_a_beta_that_leaves_no_relations():
    with pytest.raises(ValueError, match="Raise beta"):
        SRR(2, beta=1e-3).fit(X)
