import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from sclib import ERSSC, LRR, LSR, RSSC, S3C, SMR, SRR, SSC, SSCOMP, EnSC, resources
from sclib.datasets import make_subspaces
from sclib.graph import DisconnectedGraphWarning, symmetric_affinity
from sclib.metrics import accuracy
from sclib.preprocessing import AppendOne, Project, UnitLength

DENSE = [SSC, RSSC, ERSSC, S3C, SRR, LRR, LSR, SMR]
METHODS = [*DENSE, EnSC, SSCOMP]
each_method = pytest.mark.parametrize("method", METHODS)


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def assert_allclose(actual, desired, **tolerances):
    np.testing.assert_allclose(dense(actual), dense(desired), **tolerances)


@pytest.mark.filterwarnings("ignore::sclib.graph.DisconnectedGraphWarning")
@parametrize_with_checks(
    [*(method(3) for method in METHODS), Project(1), AppendOne(), UnitLength()],
    expected_failed_checks=lambda model: (
        {"check_clustering": "In a plane, pursuit's second sample is orthogonal to the first."}
        if isinstance(model, SSCOMP)
        else {}
    ),
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@each_method
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("shape", "noise"), [((10, 20, 100), 0), ((4, 60, 30), 0.1)])
def test_defaults_recover_subspaces(method, seed, shape, noise):
    k, each, features = shape
    data = make_subspaces(k, each, n_features=features, noise=noise, random_state=seed)
    X = data.X * np.random.default_rng(seed).lognormal(size=(len(data.X), 1))
    assert accuracy(data.y, method(k, random_state=0).fit_predict(X)) > 0.98


@each_method
@pytest.mark.parametrize("factor", [1e-200, 255, 1e200])
def test_defaults_are_free_of_scale(method, factor, noisy):
    plain, scaled = (method(3, random_state=0).fit(X) for X in (noisy.X, noisy.X * factor))
    assert_array_equal(scaled.labels_, plain.labels_)
    assert_allclose(scaled.representation_matrix_, plain.representation_matrix_, atol=1e-5)


@each_method
def test_the_order_of_samples_does_not_matter(method, noisy):
    order = np.random.default_rng(1).permutation(len(noisy.X))
    plain, mixed = (method(3, random_state=0).fit(X) for X in (noisy.X, noisy.X[order]))
    assert accuracy(plain.labels_[order], mixed.labels_) == 1
    expected = dense(plain.representation_matrix_)[np.ix_(order, order)]
    assert_allclose(mixed.representation_matrix_, expected, atol=1e-5)


def test_the_seed_decides_the_labels():
    X = np.random.default_rng(0).normal(size=(60, 10))
    first, again, other = (LSR(8, n_init=1, random_state=s).fit_predict(X) for s in (0, 0, 1))
    assert_array_equal(first, again)
    assert accuracy(first, other) < 1


@each_method
def test_coefficients_express_the_samples_as_passed(method, noisy):
    X = noisy.X * np.logspace(0, 3, len(noisy.X))[:, None]
    residual = X - method(3).fit(X).representation_matrix_ @ X
    assert np.median(np.linalg.norm(residual, axis=1) / np.linalg.norm(X, axis=1)) < 0.3


@each_method
def test_images_sparse_and_integer_input_give_the_same_fit(method, noisy):
    X = np.round(noisy.X * 100 + 0.0).astype(np.int8)
    expected = method(3, random_state=0).fit(X.astype(float)).representation_matrix_
    images = X.reshape(-1, 5, 4)
    for form in (X, sparse.coo_matrix(X), images, list(images), X.reshape(-1, 5, 2, 2)):
        assert_allclose(method(3).fit(form).representation_matrix_, expected, atol=1e-6)


@each_method
def test_copies_change_nothing_and_share_their_label(method, noisy):
    source = np.r_[np.arange(90), [0] * 40, np.arange(0, 90, 2)]
    plain, model = (method(3, random_state=0).fit(X) for X in (noisy.X, noisy.X[source]))
    assert_array_equal(model.labels_, plain.labels_[source])
    expected = (plain.representation_matrix_ @ noisy.X)[source]
    assert_allclose(model.representation_matrix_ @ noisy.X[source], expected, atol=1e-12)
    assert_allclose(model.affinity_matrix_, model.affinity_matrix_.T)


@each_method
def test_rescaled_and_rounded_copies_are_copies(method, noisy):
    X = np.vstack([noisy.X, -3 * noisy.X, noisy.X.astype(np.float32)])
    plain, model = (method(3, random_state=0).fit(samples) for samples in (noisy.X, X))
    assert_array_equal(model.labels_, np.tile(plain.labels_, 3))
    expected = -3 * plain.representation_matrix_ @ noisy.X
    assert_allclose((model.representation_matrix_ @ X)[90:180], expected, atol=1e-12)


@each_method
def test_a_line_is_a_cluster_and_not_a_copy(method, noisy):
    line = np.outer(np.linspace(-1, 2, 12), np.random.default_rng(0).normal(size=20))
    labels = method(4, random_state=0).fit_predict(np.vstack([noisy.X, line]))
    assert accuracy(np.r_[noisy.y, [3] * 12], labels) == 1


@pytest.mark.parametrize(
    "model", [*(method(3) for method in METHODS), *(method(3, alpha=5) for method in DENSE)]
)
def test_zero_samples_take_no_cluster(model, noisy):
    expected = model.set_params(random_state=0).fit_predict(noisy.X)
    X = np.vstack([np.zeros((2, 20)), noisy.X])
    with pytest.warns(DisconnectedGraphWarning, match="2 all-zero samples"):
        model.fit(X)
    assert accuracy(expected, model.labels_[2:]) == 1
    assert not dense(model.representation_matrix_)[:2].any()


@pytest.mark.filterwarnings("ignore::sclib.graph.DisconnectedGraphWarning")
@each_method
def test_a_sample_orthogonal_to_all_takes_no_cluster(method, noisy):
    X = np.zeros((91, 21))
    X[:90, :20], X[90, 20] = noisy.X, 1
    assert accuracy(noisy.y, method(3, random_state=0).fit_predict(X)[:90]) == 1


@pytest.mark.parametrize("error", ["gaussian", "sparse"])
def test_the_affine_model_separates_parallel_planes_and_accepts_the_origin(error):
    X = np.random.default_rng(0).normal(size=(80, 6)) * [1, 1, 0, 0, 0, 0]
    X[40:, 2:] = 2
    X[0] = 0
    model = SSC(2, affine=True, error=error, random_state=0).fit(X)
    assert accuracy(np.arange(80) // 40, model.labels_) == 1
    assert_allclose(model.representation_matrix_.sum(axis=1), 1, atol=0.05)


@each_method
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.full((5, 2), np.nan), "NaN"),
        (np.full((5, 2), np.inf), "infinity"),
        (np.empty((0, 3)), "0 sample"),
        (np.empty((0, 3, 3)), "0 sample"),
        (np.zeros((9, 4)), "only 0 are distinct and not all zero"),
        (np.ones((9, 4)), "only 1 are distinct"),
        (np.eye(2), "n_clusters=3 clusters of 2 samples"),
        ([np.ones((2, 2)), np.ones((2, 3)), np.ones((2, 2))], "one shape"),
    ],
)
def test_bad_input_is_named(method, X, message):
    with pytest.raises(ValueError, match=message):
        method(3).fit(X)


@pytest.mark.parametrize(
    "model",
    [
        SSC(0),
        SSC(alpha=-1),
        SSC(error="l1"),
        RSSC(eps1=0),
        LSR(keep_mass=2),
        LRR(affinity="j2"),
        EnSC(gamma=1),
        EnSC(l1_ratio=0),
        SSCOMP(affinity="cosine"),
    ],
)
def test_bad_settings_are_named(model, noisy):
    with pytest.raises(ValueError, match="parameter of"):
        model.fit(noisy.X)


@pytest.mark.parametrize("method", [SSC, LRR, LSR, EnSC, SSCOMP])
def test_orthogonal_samples_are_an_error(method):
    with pytest.raises(ValueError, match="orthogonal"):
        method(3).fit(np.eye(6))


def test_a_penalty_that_leaves_no_links_is_an_error():
    X = make_subspaces(2, 10, n_features=50, noise=0.1, random_state=0).X * 255
    with pytest.raises(ValueError, match="does not suit the data's scale"):
        LRR(2, alpha=1).fit(X)


def test_lrrs_default_does_not_return_the_identity_on_texts():
    rng, y = np.random.default_rng(0), np.arange(200) % 4
    counts = rng.poisson(0.02 + 0.4 * (rng.random((4, 2000)) < 0.04)[y])
    model = LRR(4, random_state=0).fit(counts)
    assert model.representation_matrix_.trace() < 20
    assert accuracy(y, model.labels_) > 0.98


def test_lrr_warns_at_its_cap(noisy):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert not LRR(3, max_iter=1).fit(noisy.X).converged_


CHANGES = {
    "n_clusters": 4,
    "alpha": 3,
    "affine": True,
    "error": "sparse",
    "eps1": 0.03,
    "eps2": 0.03,
    "delta": 0.2,
    "sigma": 1,
    "form": "1/(a^2+sigma^2)",
    "max_iter": 3,
    "tol": 0.8,
    "gamma": 3,
    "beta": 5,
    "structure": 1,
    "max_rounds": 1,
    "l1_ratio": 0.3,
    "n_nonzero": 6,
    "exact_diagonal": True,
    "power": 1,
    "zero_diagonal": False,
    "n_neighbors": 6,
    "epsilon": 1,
    "keep_mass": 0.1,
    "keep_largest": 2,
    "affinity": symmetric_affinity,
    "embedding": "random_walk",
    "n_init": 50,
    "random_state": 1,
}
OWN_CHANGES = {
    (SRR, "alpha"): 30,
    (SRR, "tol"): 100,
    (SRR, "affinity"): "cosine",
    (LRR, "tol"): 0.5,
}


@pytest.mark.filterwarnings("ignore")
@each_method
def test_every_setting_has_an_effect(method):
    X = np.random.default_rng(0).normal(size=(120, 40))
    base = {"n_clusters": 15, "n_init": 1, "random_state": 0}
    plain = method(**base).fit(X)
    for name in plain.get_params().keys() - {"device", "progress"}:
        value = OWN_CHANGES.get((method, name), CHANGES[name])
        changed = method(**{**base, name: value}).fit(X)
        same_graph = np.allclose(dense(changed.affinity_matrix_), dense(plain.affinity_matrix_))
        assert not (same_graph and np.array_equal(changed.labels_, plain.labels_)), name


@pytest.mark.parametrize("method", DENSE)
def test_too_many_samples_are_refused_before_allocating(method):
    X = sparse.eye_array(1_000_000, format="csr")
    tracemalloc.start()
    with pytest.raises(MemoryError, match=r"1,000,000 samples.*GB is free.*use EnSC"):
        method(3).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e8


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    limit = tmp_path / "memory.max"
    monkeypatch.setattr(resources, "_CGROUP_LIMITS", [limit])
    limit.write_text("max\n")
    assert resources.available_memory() > 1e6
    limit.write_text("1000000\n")
    assert resources.available_memory() < 1e6


@pytest.mark.parametrize("model", [*(m(3) for m in DENSE), SSC(3, error="sparse", tol=0)])
@pytest.mark.parametrize("n_features", [20, 600])
def test_the_memory_estimate_is_an_upper_bound(model, n_features):
    X = make_subspaces(3, 100, n_features=n_features, noise=0.1, random_state=0).X
    model.fit(X[::10])
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * model._peak_floats(*X.shape)


def test_projection_keeps_inner_products_of_low_rank_data():
    X = make_subspaces(2, 20, dimension=3, random_state=0).X
    for centered in (False, True):
        reduced = Project(2, per_cluster=3, centered=centered).fit_transform(X)
        assert reduced.shape == (40, 6)
        assert_allclose(reduced @ reduced.T, X @ X.T, atol=1e-10)


def test_importing_sclib_loads_no_heavy_library():
    code = "import sys, sclib; print({'torch', 'cvxpy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
