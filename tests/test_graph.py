import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from sclib import graph
from sclib.graph import DisconnectedGraphWarning, spectral_clustering
from sclib.metrics import accuracy

both_forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.coo_array])


def blocks(sizes, seed=0, leak=0.0):
    """Return a shuffled graph of blocks, linked with the weight `leak`, and its labels."""
    rng = np.random.default_rng(seed)
    y = np.arange(len(sizes)).repeat(sizes)
    W = np.zeros((len(y), len(y)))
    for label in range(len(sizes)):
        members = np.flatnonzero(y == label)
        W[members, np.roll(members, 1)] = 1
        for _ in range(4):
            W[members, rng.permutation(members)] += rng.random(len(members))
    W[np.arange(len(y)), rng.permutation(len(y))] += leak
    np.fill_diagonal(W, 0)
    order = rng.permutation(len(y))
    return (W + W.T)[np.ix_(order, order)], y[order]


@pytest.mark.filterwarnings("error")
@both_forms
@pytest.mark.parametrize("sizes", [[64] * 10, [72] * 20, [10] * 40, [200, 30, 2]])
@pytest.mark.parametrize("leak", [0, 1e-13, 1e-2])
@pytest.mark.parametrize("embedding", ["unit", "random_walk"])
def test_blocks_are_found_however_weakly_they_are_linked(form, sizes, leak, embedding):
    W, y = blocks(sizes, leak=leak)
    labels = spectral_clustering(form(W), len(sizes), embedding=embedding, random_state=0)
    assert accuracy(y, labels) == 1


@both_forms
def test_the_component_that_holds_two_clusters_is_the_one_split(form):
    (joined, y), (single, _) = blocks([20, 20], leak=0.01), blocks([100])
    labels = spectral_clustering(form(sparse.block_diag([joined, single]).toarray()), 3)
    assert accuracy(np.r_[y, [2] * 100], labels) == 1


@both_forms
@pytest.mark.parametrize("leak", [0, 0.01])
def test_isolated_points_take_no_cluster(form, leak):
    W, y = blocks([30, 30, 30], leak=leak)
    with pytest.warns(DisconnectedGraphWarning, match="2 of 92 samples"):
        labels = spectral_clustering(form(np.pad(W, (0, 2))), 3, random_state=0)
    assert accuracy(y, labels[:90]) == 1


def test_stray_components_join_the_cluster_at_the_smallest_angle():
    W, y = blocks([40, 20, 5, 3])
    X = np.array([[1, 0], [0, 1], [0.1, -1], [1, 0.1]])[y]
    with pytest.warns(DisconnectedGraphWarning, match="2 components"):
        labels = spectral_clustering(W, 2, X=X)
    assert accuracy(np.array([0, 1, 1, 0])[y], labels) == 1


def test_stored_zeros_are_no_edges():
    W = sparse.csr_array(np.ones((6, 6)))
    W.data[:] = np.kron(np.eye(2), np.ones((3, 3))).ravel()
    assert_array_equal(spectral_clustering(W, 2), [0, 0, 0, 1, 1, 1])


@pytest.mark.filterwarnings("ignore::sclib.graph.DisconnectedGraphWarning")
@both_forms
@pytest.mark.parametrize("W", [np.zeros((30, 30)), np.ones((30, 30)), 1 - np.eye(30), np.eye(30)])
@pytest.mark.parametrize("k", [1, 2, 7, 30])
def test_degenerate_graphs_still_give_k_clusters(form, W, k):
    assert set(spectral_clustering(form(W), k, random_state=0)) == set(range(k))


def test_a_large_graph_with_a_tiny_gap_ends_with_a_warning():
    path = sparse.diags_array([np.ones(19_999)] * 2, offsets=[1, -1])
    with pytest.warns(ConvergenceWarning, match="no clear split"):
        assert set(spectral_clustering(path, 2, random_state=0)) == {0, 1}


@pytest.mark.parametrize("leak", [1e-12, 0.5])
def test_the_block_eigensolver_finds_repeated_eigenvalues(leak):
    W, _ = blocks([50] * 30, leak=leak)
    M = W / np.sqrt(np.outer(W.sum(0), W.sum(0)))
    values, vectors = graph.leading_eigenvectors(sparse.csr_array(M), 32, np.random.RandomState(0))
    assert_allclose(values, np.linalg.eigvalsh(M)[:-33:-1], atol=1e-8)
    assert_allclose(vectors.T @ vectors, np.eye(32), atol=1e-8)
    assert_allclose(M @ vectors, vectors * values, atol=1e-5)


@pytest.mark.parametrize(
    ("W", "message"),
    [
        (np.ones((2, 3)), "square"),
        (-np.ones((3, 3)), "negative"),
        (np.triu(np.ones((3, 3))), "symmetric"),
        (np.full((3, 3), np.nan), "NaN"),
        (np.ones((1, 1)), "2 clusters of 1 samples"),
    ],
)
def test_bad_affinities_are_named(W, message):
    with pytest.raises(ValueError, match=message):
        spectral_clustering(W, 2)


def test_kmeans_is_as_good_as_scikit_learns():
    points = np.random.default_rng(0).normal(size=(400, 4))
    labels = graph.kmeans(points, 10, random_state=0)
    inertia = sum(points[labels == k].var(axis=0).sum() * (labels == k).sum() for k in range(10))
    assert inertia < 1.01 * KMeans(10, n_init=20, random_state=0).fit(points).inertia_


def dense(M):
    return M.toarray() if sparse.issparse(M) else M


@both_forms
def test_recipes_by_hand(form):
    C = np.array([[0, -5.0, 3, 2], [1, 0, 0, 0], [0, 0, 0, 0], [2, 2, -4, 0]])
    given = form(C.copy())
    kept = [[0, -5, 3, 0], [1, 0, 0, 0], [0] * 4, [2, 0, -4, 0]]
    assert_array_equal(dense(graph.keep_mass(given, 0.75)), kept)
    assert_array_equal(dense(graph.keep_largest(given, 2)), kept)
    assert_allclose(dense(graph.symmetric_affinity(given))[0], [0, 3, 1.5, 2])
    assert_allclose(dense(graph.max_scaled_affinity(given))[0], [0, 2, 0.6, 0.9])
    assert_allclose(graph.inner_affinity(given, 2)[1], [0, 1, 0, 4])
    assert_allclose(graph.cosine_affinity(given, 2)[1], [0, 0, 0, 1 / 6])
    assert_array_equal(dense(given), C)
    assert sparse.issparse(graph.max_scaled_affinity(given)) == sparse.issparse(given)


@pytest.mark.parametrize("count", [1, 7, 99, 500])
def test_keep_largest_agrees_with_sorting(count):
    C = np.random.default_rng(0).normal(size=(20, 100))
    ranks = np.argsort(np.argsort(-abs(C)))
    assert_array_equal(graph.keep_largest(C, count), C * (ranks < count))


def test_angular_affinity_follows_its_definition():
    rng = np.random.default_rng(0)
    C = rng.normal(size=(12, 4)) @ rng.normal(size=(4, 12))
    vectors, values, _ = np.linalg.svd(C.T)
    M = vectors[:, :4] * np.sqrt(values[:4])
    M /= np.linalg.norm(M, axis=1, keepdims=True)
    assert_allclose(graph.angular_affinity(C), (M @ M.T) ** 4, atol=1e-10)
