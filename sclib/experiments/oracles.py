"""The methods' objectives, written for cvxpy, as a check that shares no code with our solvers."""

from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from scipy import sparse

from sclib.methods import LRR, LSR, SMR, SSC, EnSC


class Agreement(NamedTuple):
    """How a fitted estimator's coefficients compare with cvxpy's optimum."""

    optimum: float
    objective_gap: float  # ours less the optimum, over the optimum
    violation: float  # the worst error in a constraint
    distance: float  # the Frobenius distance between the two C, over the optimum's norm


def check_against_cvxpy(model: Any, X: np.ndarray) -> Agreement:
    """Fit a model, whose ``alpha`` is a number, on a few dozen samples, and solve it with cvxpy.

    EnSC takes unit-length samples. RSSC and ERSSC are not convex. Their weights are frozen at the
    fitted coefficients, which at a fixed point of the iteration minimise that weighted problem.
    """
    ours = sparse.coo_array(model.fit(X).representation_matrix_).toarray()
    C = cp.Variable(ours.shape)
    objective, constraints = _problem(model, X, C, ours)
    problem = cp.Problem(cp.Minimize(objective), constraints)
    problem.solve(cp.CLARABEL)
    optimum, best = float(np.asarray(problem.value)), np.array(C.value)
    C.value = ours
    return Agreement(
        optimum,
        float(objective.value) / optimum - 1,
        max((float(np.max(constraint.violation())) for constraint in constraints), default=0.0),
        float(np.linalg.norm(ours - best) / np.linalg.norm(best)),
    )


def _problem(model: Any, X: np.ndarray, C: cp.Variable, ours: np.ndarray) -> tuple[Any, list[Any]]:
    residual, hollow = X - C @ X, [cp.diag(C) == 0]
    if isinstance(model, LSR):
        objective = cp.sum_squares(residual) + model.alpha * cp.sum_squares(C)
        return objective, hollow if model.zero_diagonal else []
    matches = np.abs(X @ X.T) * (1 - np.eye(len(X)))
    if isinstance(model, EnSC):
        sizes = model.l1_ratio * cp.abs(C) + (1 - model.l1_ratio) / 2 * cp.square(C)
        penalties = matches.max(axis=1) / (model.l1_ratio * model.gamma)
        return cp.sum_squares(residual) / 2 + cp.sum(penalties @ sizes), hollow
    if isinstance(model, LRR):
        return cp.normNuc(C) + model.alpha * cp.sum(cp.norm(residual, 2, axis=1)), []
    if isinstance(model, SMR):
        k = model.n_neighbors
        ranks = np.argsort(np.linalg.norm(X[:, None] - X, axis=2), axis=1)
        pairs = {frozenset((i, j)) for i, row in enumerate(ranks) for j in row[1 : k + 1]}
        left, right = np.array([sorted(pair) for pair in pairs]).T
        roughness = cp.sum_squares(C[left] - C[right]) / (2 * k**2)
        ridge = model.epsilon * cp.sum_squares(C)
        return model.alpha * cp.sum_squares(residual) + roughness + ridge, []
    if not isinstance(model, SSC):
        raise TypeError(f"There is no cvxpy form of {type(model).__name__}.")

    def l1(variable: Any, fitted: np.ndarray) -> Any:
        rule = model.reweighting()
        return cp.sum(cp.multiply(rule.weights(fitted) if rule else 1, cp.abs(variable)))

    if model.error == "gaussian":
        misfit = model.alpha / matches.max(axis=1).min() / 2 * cp.sum_squares(residual)
    else:
        weight = model.alpha / np.abs(X).sum(axis=1).max()
        misfit = l1(weight * residual, weight * (X - ours @ X))
    return l1(C, ours) + misfit, hollow + [cp.sum(C, axis=1) == 1] * model.affine
