import _thread
import itertools
import signal
import threading
import time

import cvxpy as cp
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import ElasticNet, orthogonal_mp
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from sclib.datasets import make_subspaces
from sclib.solvers import dictionary, elastic_net, matching_pursuit, working_set


@pytest.fixture(params=["gram", "scans", "torch"])
def route(request, monkeypatch):
    """Take each way of scoring, with tiles so narrow that small problems need several rounds."""
    monkeypatch.setattr(dictionary, "WIDTH", 16)
    if request.param == "scans":
        monkeypatch.setattr(working_set, "GRAM_LIMIT", 0)
    return {"device": torch.device("cpu")} if request.param == "torch" else {}


def samples(n, d, seed=0):
    return normalize(np.random.default_rng(seed).normal(size=(n, d)))


def violation(X, C, gamma, l1_ratio=1):
    """Return the worst error in the optimality conditions of self-expression, over the penalty."""
    X, C = X.astype(np.float32).astype(float), C.toarray()
    assert not C.diagonal().any()
    others = 1 - np.eye(len(X))
    penalty = np.abs(X @ X.T * others).max(axis=1, keepdims=True) / gamma
    pull = (X - C @ X) @ X.T * others / penalty - (1 / l1_ratio - 1) * C
    return np.where(C != 0, np.abs(pull - np.sign(C)), np.abs(pull) - 1).max()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("gamma", "l1_ratio"), [(5, 1), (200, 1), (20, 0.5)])
def test_the_elastic_net_is_scikit_learns(route, form, gamma, l1_ratio):
    X = samples(60, 25)
    C = elastic_net(form(X), gamma=gamma, l1_ratio=l1_ratio, **route).coefficients.toarray()
    for i in range(0, 60, 7):
        others = np.delete(X, i, axis=0)
        alpha = np.abs(others @ X[i]).max() / (gamma * l1_ratio) / 25
        oracle = ElasticNet(
            alpha, l1_ratio=l1_ratio, fit_intercept=False, tol=1e-13, max_iter=10**6
        )
        assert_allclose(C[i], np.insert(oracle.fit(others.T, X[i]).coef_, i, 0), atol=1e-5)


def test_weights_and_barred_atoms_are_cvxpys(route):
    rng = np.random.default_rng(0)
    Y, D = rng.normal(size=(15, 12)) * 40, rng.normal(size=(50, 12)) * rng.uniform(5, 50, (50, 1))
    weights, barred = rng.uniform(0.3, 3, 50), rng.random((15, 50)) < 0.3
    closed = barred | (np.arange(50) < 4)
    dropped = np.r_[[np.inf] * 4, weights[4:]]
    codes = elastic_net(Y, D, gamma=8, l1_ratio=0.8, weights=dropped, barred=barred, **route)
    penalties = (np.abs(Y @ D.T) / weights * ~closed).max(axis=1) / 8
    C = cp.Variable((15, 50))
    size = cp.abs(C) @ weights + 0.125 * cp.sum(cp.square(C), axis=1)
    objective = cp.sum_squares(Y - C @ D) / 2 + penalties @ size
    cp.Problem(cp.Minimize(objective / 1e3), [C[closed] == 0]).solve(
        cp.CLARABEL, tol_gap_abs=1e-12, tol_gap_rel=1e-12
    )
    assert_allclose(codes.penalties, penalties, rtol=1e-6)
    assert_allclose(codes.coefficients.toarray(), C.value, atol=1e-5)
    assert codes.converged
    assert codes.gaps.max() < 1e-5


def awkward(kind):
    rng = np.random.default_rng(1)
    X = make_subspaces(3, 25, n_features=12, dimension=3, random_state=1).X
    return {
        "noiseless": X,
        "copies": np.vstack([X, X, -X[:20], np.repeat(X[:1], 60, axis=0)]),
        "near copies": normalize(np.vstack([X, X + 1e-5 * rng.normal(size=X.shape)])),
        "collinear": np.vstack([X, 3 * X, -0.5 * X]),
        "nearly parallel": normalize(X + 100),
        "ties": np.sign(rng.normal(size=(150, 6))),
        "one feature": rng.normal(size=(30, 1)),
    }[kind]


@pytest.mark.parametrize(("gamma", "l1_ratio"), [(3, 1), (5000, 1), (50, 0.9)])
@pytest.mark.parametrize(
    "kind",
    ["noiseless", "copies", "near copies", "collinear", "nearly parallel", "ties", "one feature"],
)
def test_degenerate_atoms_still_give_the_optimum(route, kind, gamma, l1_ratio):
    X = awkward(kind)
    codes = elastic_net(X, gamma=gamma, l1_ratio=l1_ratio, **route)
    assert codes.converged
    assert violation(X, codes.coefficients, gamma, l1_ratio) < 1e-4
    assert codes.gaps.max() < 1e-4


def test_codes_may_outgrow_their_first_room(route):
    X = samples(200, 150)
    codes = elastic_net(X, gamma=30, l1_ratio=0.2, **route)
    assert np.diff(codes.coefficients.indptr).mean() > 128
    assert violation(X, codes.coefficients, 30, 0.2) < 1e-4


def test_a_warm_start_reaches_the_same_optimum_without_a_lost_atom(route):
    Y, D = samples(30, 20) * 7, samples(90, 20, seed=1) * 7
    first = elastic_net(Y, D, gamma=10)
    assert elastic_net(Y, D, gamma=10, start=first, **route).n_iter == 1
    # These are no target's best atom, so a cold start has the same penalties.
    weights = np.full(90, np.inf)
    weights[np.abs(Y @ D.T).argmax(axis=1)] = weights[::2] = 1
    warm = elastic_net(Y, D, gamma=10, weights=weights, start=first, **route).coefficients
    cold = elastic_net(Y, D, gamma=10, weights=weights).coefficients
    assert abs(warm - first.coefficients).max() > 0.1
    assert_allclose(warm.toarray(), cold.toarray(), atol=1e-5)


def test_an_unfinished_solve_says_so(monkeypatch):
    monkeypatch.setattr(working_set, "GRAM_LIMIT", 0)
    monkeypatch.setattr(working_set, "_MAX_ROUNDS", 1)
    codes = elastic_net(samples(50, 10), gamma=10)
    assert not codes.converged
    assert codes.gaps.min() == 1


def test_a_target_with_nothing_to_use_gets_a_zero_code(route):
    Y, D = np.array([[0.0, 0, 0], [0, 0, 1], [1, 0, 0], [1, 0, 0]]), np.eye(3)[:2]
    barred = np.arange(8).reshape(4, 2) == 4
    for codes in (
        elastic_net(Y, D, gamma=2, barred=barred, **route),
        matching_pursuit(Y, D, n_nonzero=2, barred=barred, **route),
    ):
        assert np.diff(codes.coefficients.indptr).tolist() == [0, 0, 0, 1]
        assert codes.converged


@pytest.mark.parametrize("factor", [1e-200, 1e-3, 255, 1e200])
def test_codes_are_free_of_scale(factor):
    X = samples(40, 10)
    plain, scaled = (elastic_net(rows, gamma=10).coefficients for rows in (X, X * factor))
    assert_allclose(scaled.toarray(), plain.toarray(), atol=1e-5)


def test_threads_do_not_change_the_codes():
    X = samples(300, 20)
    with threadpool_limits(1):
        alone = elastic_net(X, gamma=10).coefficients.toarray()
    assert_allclose(elastic_net(X, gamma=10).coefficients.toarray(), alone, atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_pursuit_is_scikit_learns(route, form):
    Y, D = samples(40, 20), samples(70, 20, seed=1)
    C = matching_pursuit(form(Y), form(D), n_nonzero=6, **route).coefficients.toarray()
    assert_allclose(C, orthogonal_mp(D.T, Y.T, n_nonzero_coefs=6).T, atol=1e-6)
    C = matching_pursuit(form(Y), form(D), n_nonzero=99, tol=0.2, **route).coefficients.toarray()
    assert_allclose(C, orthogonal_mp(D.T, Y.T, tol=0.2).T, atol=1e-6)


def test_pursuit_stops_at_the_subspaces_dimension(route):
    X = make_subspaces(3, 20, n_features=200, dimension=3, random_state=0).X
    C = matching_pursuit(X, n_nonzero=10, tol=0, **route).coefficients
    assert_array_equal(np.diff(C.indptr), 3)
    assert_allclose(C @ X, X, atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gamma": 1}, "gamma must be above 1"),
        ({"l1_ratio": 0}, "l1_ratio must be in"),
        ({"atoms": np.ones((3, 5))}, "4 features and atoms have 5"),
        ({"atoms": np.full((3, 4), np.nan)}, "atoms contains NaN"),
        ({"weights": np.zeros(6)}, "6 positive numbers"),
        ({"barred": np.ones((2, 6))}, r"barred must have the shape \(6, 6\)"),
    ],
)
def test_bad_arguments_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        elastic_net(samples(6, 4), **{"gamma": 5, **settings})


def test_an_interrupt_abandons_the_remaining_work(monkeypatch, request):
    X, tiles = samples(20_000, 8), []
    keep_best, calls = dictionary.keep_best, itertools.count()
    # A process that a shell starts in the background ignores the signal.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))

    def interrupt_once(*arguments):
        tiles.append(None)
        if next(calls) == 0:
            _thread.interrupt_main()
        time.sleep(0.02)
        keep_best(*arguments)

    monkeypatch.setattr(dictionary, "keep_best", interrupt_once)
    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        elastic_net(X, gamma=10)
    assert len(tiles) < 40  # One block alone has at least as many.
    assert threading.active_count() <= before + 1  # tqdm keeps a monitor.
