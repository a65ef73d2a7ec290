"""LRR, LSR and SMR solved the way their papers describe, as yardsticks beside ``textbook.py``."""

import numpy as np
from scipy import linalg

from sclib.solvers import neighbor_laplacian


def lrr(X: np.ndarray, alpha: float) -> np.ndarray:
    """Inexact augmented Lagrangian in the row space of the data, at the authors' settings."""
    basis = linalg.orth(X)
    atoms = basis.T @ X
    inverse = np.linalg.inv(atoms @ atoms.T + np.eye(len(atoms)))
    Z, copy_dual = np.zeros((2, *basis.shape))
    E, fit_dual = np.zeros((2, *X.shape))
    mu = 1e-6
    for _ in range(1000):
        left, values, right = np.linalg.svd(Z + copy_dual / mu, full_matrices=False)
        J = (left * np.maximum(values - 1 / mu, 0)) @ right
        Z = ((X - E + fit_dual / mu) @ atoms.T + J - copy_dual / mu) @ inverse
        residual = X - Z @ atoms
        E = residual + fit_dual / mu
        E *= 1 - alpha / mu / np.maximum(np.linalg.norm(E, axis=1, keepdims=True), alpha / mu)
        if max(np.abs(residual - E).max(), np.abs(Z - J).max()) < 1e-8:
            break
        fit_dual += mu * (residual - E)
        copy_dual += mu * (Z - J)
        mu = min(1.1 * mu, 1e10)
    return Z @ basis.T


def lsr(X: np.ndarray, alpha: float) -> np.ndarray:
    """LSR1 from one n by n inverse."""
    inverse = np.linalg.inv(X @ X.T + alpha * np.eye(len(X)))
    return np.eye(len(X)) - inverse / inverse.diagonal()[:, None]


def smr(X: np.ndarray, alpha: float) -> np.ndarray:
    """Solve SMR's Sylvester equation by the general Bartels-Stewart method."""
    fit = alpha * X @ X.T
    return linalg.solve_sylvester(neighbor_laplacian(X, 3) + 0.01 * np.eye(len(X)), fit, fit)
