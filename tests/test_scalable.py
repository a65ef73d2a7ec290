import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from sclib import SSCOMP, EnSC, resources
from sclib.datasets import make_subspaces
from sclib.metrics import accuracy

each_method = pytest.mark.parametrize("method", [EnSC, SSCOMP])


def peak_of(model, X):
    clone(model).fit(X[::20])
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@each_method
def test_a_large_fit_holds_nothing_of_n_by_n(method):
    data = make_subspaces(5, 3000, n_features=40, dimension=6, noise=0.1, random_state=0)
    model = method(5, random_state=0)
    assert peak_of(model, data.X) < len(data.X) ** 2  # Less than a byte a pair.
    assert accuracy(data.y, model.labels_) > 0.99
    assert sparse.issparse(model.representation_matrix_)
    assert sparse.issparse(model.affinity_matrix_)


@each_method
def test_sparse_samples_stay_sparse(method):
    rng = np.random.default_rng(0)
    topics = np.arange(900) % 3
    words = 3_000_000 * topics[:, None] + 997 * rng.integers(60, size=(900, 12))
    X = sparse.csr_array((np.ones(words.size), words.ravel(), 12 * np.arange(901)), (900, 10**7))
    model = method(3, random_state=0)
    assert peak_of(model, X) < 5e7
    assert accuracy(topics, model.labels_) == 1
    assert X.nnz == words.size  # Its repeated entries were not summed in place.


@each_method
def test_sparse_copies_and_multiples_are_found(method, noisy):
    X = np.where(np.abs(noisy.X) > 0.05, noisy.X, 0)
    X = np.vstack([X, X[:30], -2 * X[60:]])
    plain, model = (method(3, random_state=0).fit(form) for form in (X, sparse.csc_matrix(X)))
    assert_array_equal(model.labels_, plain.labels_)
    assert_allclose(*(m.representation_matrix_.toarray() for m in (model, plain)), atol=1e-5)


def test_many_copies_leave_the_graph_sparse(noisy):
    model = EnSC(3, random_state=0).fit(np.repeat(noisy.X, 200, axis=0))
    assert accuracy(np.repeat(noisy.y, 200), model.labels_) == 1
    assert model.affinity_matrix_.nnz < 50 * 18_000


def test_the_gap_is_reported(noisy):
    assert 0 <= EnSC(3).fit(noisy.X).optimality_gap_ < 1e-5


def test_too_much_data_is_refused(monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 10**8)
    with pytest.raises(MemoryError, match="EnSC on 100,000 samples"):
        EnSC().fit(np.ones((100_000, 2)))


@each_method
def test_a_torch_device_gives_the_same_fit(method, noisy):
    plain, model = (method(3, device=device).fit(noisy.X) for device in (None, "cpu"))
    assert_allclose(*(m.representation_matrix_.toarray() for m in (model, plain)), atol=1e-5)
    with pytest.raises(ValueError, match="device='cuda:99'"):
        method(3, device="cuda:99").fit(noisy.X)
