import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from sclib import (
    DCSC,
    DMSCAWF,
    LSR,
    MSCN,
    PARTY,
    DeepCluster,
    DSCNet,
    JoinedSpectral,
    datasets,
    graph,
)
from sclib.exceptions import TrainingError
from sclib.methods.multi_view import ConstantViewWarning
from sclib.metrics import accuracy

SINGLE, MULTI = [DSCNet, DCSC, DeepCluster, PARTY], [DMSCAWF, MSCN]
each_method = pytest.mark.parametrize("method", SINGLE + MULTI)
Y = np.arange(60) % 3


def views(noise=0.5):
    """Return images of an odd size, vectors, and sparse counts."""
    rng = np.random.RandomState(0)
    images, rows = (rng.randn(3, *s)[Y] + noise * rng.randn(60, *s) for s in [(9, 6, 2), (12,)])
    return [images, rows, sparse.csr_array(rng.poisson(3 * rng.rand(3, 80)[Y] ** 6))]


def fit(method, X=None, **settings):
    X = views() if X is None else X
    small = {"layers": (16, 8), "pretrain_epochs": 3, "max_iter": 10, "random_state": 0}
    small |= {} if method is PARTY else {"channels": (8, 4)}
    return method(**{"n_clusters": 3, **small, **settings}).fit(X if method in MULTI else X[0])


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@pytest.mark.filterwarnings("ignore::sclib.graph.DisconnectedGraphWarning")
@pytest.mark.filterwarnings("ignore::sclib.exceptions.CollapsedCodeWarning")
@parametrize_with_checks(
    [
        m(3, layers=(8,), pretrain_epochs=1, max_iter=5, n_init=5)
        if m is not PARTY
        else m(3, layers=(8,), max_iter=2)
        for m in SINGLE
    ]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@each_method
def test_defaults_find_clear_clusters_and_write_nothing(method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X = views()
    X[0].flags.writeable = False
    before = torch.get_rng_state(), np.random.get_state()[1].copy()  # noqa: NPY002
    model = method(3, random_state=0).fit(X if method in MULTI else X[0])
    assert accuracy(Y, model.labels_) == 1
    assert accuracy(Y, model.recut(1)) == 1
    assert model.affinity_matrix_.shape == (60, 60)
    loss, *terms = model.history_.values()
    assert_allclose(loss, sum(terms))
    assert len(loss) == model.n_iter_
    assert loss[-1] < loss[0]
    assert torch.equal(torch.get_rng_state(), before[0])
    assert_array_equal(np.random.get_state()[1], before[1])  # noqa: NPY002
    assert not list(tmp_path.iterdir())
    assert_array_equal(pickle.loads(pickle.dumps(model)).labels_, model.labels_)
    assert clone(model).get_params() == model.get_params()


@each_method
def test_the_seed_decides_and_scale_does_not(method):
    X = views()
    first, other = (fit(method, X, random_state=seed).history_["loss"] for seed in (0, 1))
    with torch.no_grad():
        rescaled = fit(method, [view * f for view, f in zip(X, (1e200, 1e-200, 255), strict=True)])
    assert_allclose(rescaled.history_["loss"], first, rtol=1e-3)
    assert not np.allclose(other, first, rtol=1e-5)


@each_method
def test_copies_change_nothing_and_share_their_label(method):
    source = np.r_[np.arange(60), [0] * 20]
    plain, model = fit(method), fit(method, [view[source] for view in views()])
    assert_array_equal(model.labels_, plain.labels_[source])
    assert_array_equal(model.history_["loss"], plain.history_["loss"])


def test_mscn_is_dmscawf_without_its_modules():
    bare = fit(DMSCAWF, attention=None, complementary=False, **MSCN.PAPER)
    assert_array_equal(fit(MSCN, **MSCN.PAPER).representation_matrix_, bare.representation_matrix_)
    assert not bare.representation_matrix_.diagonal().any()


@pytest.mark.parametrize("width", [2, 100])
def test_noise_and_constant_views_get_no_weight(width):
    noise = 1e6 * np.random.default_rng(0).normal(size=(60, width))
    with pytest.warns(ConstantViewWarning, match="view 1"):
        model = fit(DMSCAWF, [noise, np.ones((60, 4, 4)), *views()], max_iter=40)
    assert model.view_weights_[:2].max() < 0.05 < 0.25 < model.view_weights_[2:].min()
    assert model.view_weights_.sum() == pytest.approx(1)
    assert accuracy(Y, model.labels_) == 1


def test_the_papers_attention_is_bounded_by_tau():
    weights = fit(DMSCAWF, **DMSCAWF.PAPER, max_iter=40, tau=1.0).view_weights_
    assert 1.5 < weights.max() / weights.min() <= np.e


def test_variants_of_one_seed_share_their_pretraining(tmp_path):
    fit(DMSCAWF, cache=tmp_path)
    stamps = {path: path.stat().st_mtime_ns for path in tmp_path.glob("Reconstruction-*")}
    assert len(stamps) == 3
    for method, settings in [(MSCN, {}), (DSCNet, {}), (DMSCAWF, {"lambda2": 3})]:
        shared, alone = fit(method, cache=tmp_path, **settings), fit(method, **settings)
        assert_array_equal(shared.representation_matrix_, alone.representation_matrix_)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.glob("Reconstruction-*")} == stamps


CHANGES = {
    "n_clusters": 4, "lambda1": 5, "lambda2": 3, "lambda3": 1, "lambda4": 1e4, "attention": None,
    "tau": 2, "complementary": False, "residuals": "separate", "fine_tune": False,
    "balanced": False, "pretrain_epochs": 0, "max_iter": 4, "learning_rate": 3e-3, "channels": (3,),
    "layers": (4,), "scaling": "unit", "positive": False, "keep_mass": 0.2, "keep_largest": 3,
    "affinity": "symmetric", "zero_diagonal": False, "stage": 2, "growth": 3, "overclustering": 1,
    "batch_size": 7, "gamma": 3, "gradient": "full", "optimizer": "sgd", "clusterer": LSR(),
    "random_state": 1,
}  # fmt: skip


@each_method
def test_every_setting_has_an_effect_even_with_a_cache(method, tmp_path):
    base = {DMSCAWF: {"attention": "network"}, DCSC: {"stage": 3}}.get(method, {})
    X = views(2)
    plain = fit(method, X, cache=tmp_path, **base)
    for name in plain.get_params().keys() - {"device", "cache", "progress", "n_init", "embedding"}:
        rows = method not in MULTI and name in ("layers", "scaling")
        data = X[1:] if rows else X
        before = fit(method, data, cache=tmp_path, **base) if rows else plain
        after = fit(method, data, cache=tmp_path, **{**base, name: CHANGES[name]})
        same = np.array_equal(dense(after.affinity_matrix_), dense(before.affinity_matrix_))
        assert not (same and np.array_equal(after.labels_, before.labels_)), name


@each_method
def test_bad_settings_and_divergence_are_named(method):
    for settings, message in [
        ({"layers": (0,)}, "layers"),
        ({"device": "toaster"}, "toaster"),
        ({"max_iter": 0}, "max_iter"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit(method, **settings)
    with pytest.raises(TrainingError, match="learning_rate"):
        fit(method, learning_rate=1e20)


def test_bad_views_are_named():
    with pytest.raises(ValueError, match="view 0 has 60 rows and view 1 has 59"):
        fit(DMSCAWF, [views()[0], views()[1][1:]])
    with pytest.raises(MemoryError, match="1,000,000 samples"):
        fit(DMSCAWF, [sparse.eye_array(1_000_000, format="csr")] * 2)


def test_party_transforms_new_samples_of_any_form():
    counts = sparse.hstack([views()[2], sparse.csr_array((60, 3))], format="csr")
    for X in (counts, counts.toarray()):
        model = fit(PARTY, [X[:45]], clusterer="kmeans")
        codes = model.transform(counts)
        assert_allclose(model.transform(7.0 * counts.toarray()[50:52]), codes[50:52], atol=1e-6)
        assert accuracy(Y, model.clusterer_.predict(codes)) > 0.9
        assert sparse.issparse(model.representation_matrix_)


def test_partys_prior_shapes_the_codes(noisy):
    def misfit(prior):
        model = fit(PARTY, [noisy.X], lambda1=prior, max_iter=60)
        Z = model.transform(noisy.X) * np.linalg.norm(noisy.X, axis=1, keepdims=True)
        return np.linalg.norm(Z - model.representation_matrix_ @ Z)

    assert misfit(10) < 0.9 * misfit(0)


def test_the_default_is_near_the_control_on_real_views(real):
    for name in ("msrc-v1", "bbcsport"):
        data = datasets.with_noise_view(real(name))
        control = JoinedSpectral(data.n_clusters, random_state=0).fit_predict(data.X[:-1])
        model = DMSCAWF(data.n_clusters, random_state=0).fit(data.X)
        assert accuracy(data.y, model.labels_) > accuracy(data.y, control) - 0.06
        assert model.view_weights_.argmin() == len(data.X) - 1


def test_mvdscns_post_processing_gives_its_scores(reference):
    from scipy.io import loadmat

    [Z] = (v for k, v in loadmat(reference("mvdscn-rgbd-coefficients.mat")).items() if k[0] != "_")
    labels = graph.spectral_clustering(graph.low_rank_affinity(Z, 151), 50, random_state=0)
    assert accuracy(np.arange(500) // 10, labels) == pytest.approx(0.38, abs=0.025)


RECORDED = {
    "PARTY 1": [5.7694, 62.425, 8.7942, 64.299],
    "DSCNet 1": [96.454, 472.77, 61.474, 8.6894],
    "DCSC 1": [37.983, 467.85, 22.633, 8.1648],
    "DeepCluster 1": [0.58284, 163.44, 0.4688, 160.14],
    "DMSCAWF 1": [87.839, 467.34, 506.93, 7.2533],
    "MSCN 1": [96.062, 473.99, 517.67, 8.9248],
}


@each_method
def test_results_change_only_with_the_version(method):
    probe, found = np.random.RandomState(0).rand(60), []
    other = getattr(method, "PAPER", {"batch_size": 9})
    for X, settings in [(views(), {}), (views()[::-1], other)]:
        model = fit(method, X, device="cpu", **settings)
        found += [model.history_["loss"][-1], probe @ model.affinity_matrix_ @ probe[::-1]]
    name, found = f"{method.__name__} {vars(method)['version']}", [float(f"{v:.5g}") for v in found]
    assert name in RECORDED, f'Add to RECORDED: "{name}": {found},'
    assert found == pytest.approx(RECORDED[name], rel=1e-2), f"Raise {method.__name__}.version."
