from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import loadmat, savemat

from sclib import JoinedSpectral, datasets
from sclib.datasets import features, load, loaders
from sclib.metrics import accuracy
from sclib.preprocessing import UnitLength
from sclib.solvers import low_rank_self_expression


@pytest.fixture(scope="module")
def once(real):
    return cache(real)


@pytest.mark.parametrize(
    ("name", "n", "shapes", "classes"),
    [
        ("still-db", 467, [(200,)] * 3, 6),
        ("bbcsport", 544, [(3183,), (3203,)], 5),
        ("orl-views", 400, [(64, 64), (3304,), (6750,)], 40),
        ("asl-rgbd", 480, [(64, 64, 3), (64, 64)], 24),
        ("msrc-v1", 210, [(24,), (576,), (512,), (256,), (254,)], 7),
        ("handwritten", 2000, [(216,), (76,), (64,), (6,), (240,), (47,)], 10),
        ("3sources", 169, [(3560,), (3631,), (3068,)], 6),
        ("mnist-views", 1000, [(28, 28), (28, 28), (324,)], 10),
    ],
)
def test_shapes_and_labels(name, n, shapes, classes, once):
    data = once(name)
    assert [view.shape for view in data.X] == [(n, *shape) for shape in shapes]
    assert set(data.y) == set(range(classes))
    assert all(sparse.issparse(view) == (name == "bbcsport") for view in data.X)


@pytest.mark.parametrize(("name", "least"), [("bbcsport", 0.94), ("msrc-v1", 0.7)])
def test_labels_belong_to_their_samples(name, least, once):
    data = once(name)
    labels = JoinedSpectral(data.n_clusters, random_state=0).fit_predict(data.X)
    assert accuracy(data.y, labels) > least


@pytest.mark.parametrize(("view", "least"), [(0, 0.999), (1, 0.83), (2, 0.72)])
def test_rebuilt_orl_views_resemble_the_originals(view, least, once, reference):
    original = loadmat(reference("orl-mtv-lrr-coefficients.mat"))["Z"][0, view].T
    X = UnitLength().fit_transform(once("orl-views").X[view])
    ours, apart = low_rank_self_expression(X, 1, tol=1e-2).coefficients, ~np.eye(400, dtype=bool)
    assert np.corrcoef(ours[apart], original[apart])[0, 1] > least


def test_depth_maps_have_no_holes_and_belong_to_their_letters(once):
    data = once("asl-rgbd")
    assert data.X[1].min() > 500
    assert accuracy(data.y, JoinedSpectral(24, random_state=0).fit_predict(data.X[1:])) > 0.3


def test_holes_take_the_median_of_known_depths_until_none_is_left():
    depth = np.zeros((1, 12), np.uint16)
    depth[0, [0, 1, 3, 4]] = 10, 900, 30, 20
    assert_array_equal(features.fill_holes(depth), [[10, 900, 20, 30, *[20] * 8]])
    assert depth[0, 2] == 0
    with pytest.raises(ValueError, match="no known depth"):
        features.fill_holes(np.zeros((3, 3), np.uint16))


def test_descriptors_ignore_brightness_and_contrast():
    images = np.random.default_rng(0).integers(100, size=(2, 64, 64), dtype=np.uint8)
    assert_allclose(features.gabor(2 * images + 30), features.gabor(images), atol=1e-10)
    assert_allclose(features.lbp(2 * images), features.lbp(images))


def load_generated(name, cells, y, tmp_path, monkeypatch):
    X = np.empty((1, len(cells)), object)
    for index, cell in enumerate(cells):
        X[0, index] = cell
    savemat(tmp_path / "set.mat", {"X": X, "gt": y[:, None] + 1})
    monkeypatch.setattr(loaders, "fetch", lambda name, download: [tmp_path / "set.mat"])
    return load(name)


def test_the_papers_orl_layout(tmp_path, monkeypatch):
    rng, y = np.random.default_rng(0), np.arange(6) // 2
    views = [rng.random((6, 64, 64)), rng.random((6, 3304)), rng.random((6, 6750))]
    cells = [view.T.reshape(-1, 6) for view in views]
    data = load_generated("orl-mtv", cells, y, tmp_path, monkeypatch)
    for found, expected in zip([*data.X, data.y], [*views, y], strict=True):
        assert_array_equal(found, expected)


def test_the_papers_rgbd_layout(tmp_path, monkeypatch):
    rng, y = np.random.default_rng(0), np.arange(6) // 2
    colour, depth = rng.random((6, 64, 64, 3)), rng.random((6, 64, 64, 1))
    data = load_generated("rgbd-objects", [colour, depth, np.ones(3)], y, tmp_path, monkeypatch)
    for found, expected in zip([*data.X, data.y], [colour, depth[..., 0], y], strict=True):
        assert_array_equal(found, expected)


def test_noise_is_added_to_a_view_scaled_to_one():
    images = np.random.default_rng(0).integers(500, 900, (40, 8, 8), dtype=np.uint16)
    data = datasets.Dataset("d", [images, images], np.arange(40) % 4)
    clean, noisy = datasets.with_noise(data, 1, 0.2).X
    assert clean is data.X[0]
    assert (noisy - (images - 500) / 399).std() == pytest.approx(0.2, abs=0.01)
    assert list(datasets.first_of_each(data, 2).y) == [0, 1, 2, 3] * 2
