import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, sparse
from sklearn.base import clone
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from sclib import SSC, SWSSCDA, EnSC, datasets, resources
from sclib.augment import Augmentation
from sclib.metrics import accuracy
from sclib.solvers import elastic_net, sparse_self_expression
from sclib.solvers.augmented import mirrors_are_typical, paced_codes

each_mode = pytest.mark.parametrize("mode", ["dictionary", "replace"])


@pytest.fixture(scope="module")
def digits():
    return datasets.load("mnist-1000")


@pytest.fixture(scope="module")
def few(digits):
    return digits.X[:300:5, ::2, 2:-2:2]


class OfOneRowImages(SWSSCDA):
    """scikit-learn's checks pass vectors, which this takes for images one pixel high."""

    def fit(self, X, y=None):
        X = X if sparse.issparse(X) or hasattr(X, "shape") else np.asarray(X)
        self.image_shape = (1, max(1, X.shape[-1]))
        try:
            return super().fit(X)
        finally:
            self.image_shape = None


@pytest.mark.filterwarnings("ignore::sclib.graph.DisconnectedGraphWarning")
@parametrize_with_checks([OfOneRowImages(3, n_copies=3, flip=False)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def dot(y, x):
    image = np.zeros((1, 41, 41))
    image[0, y, x] = 1
    return ndimage.gaussian_filter(image, (0, 1, 1))


def places(augmentation, y, x):
    """Return where 200 copies put a dot, relative to the middle."""
    copies = augmentation.copies(dot(20 + y, 20 + x), 200, random_state=0)[0]
    return np.array([ndimage.center_of_mass(copy) for copy in copies]).T - 20


def test_each_transform_fills_its_range_and_moves_nothing_else():
    def assert_spans(values, low, high):
        assert_allclose([values.min(), values.max()], [low, high], atol=0.03 * (high - low) + 0.03)

    y, x = places(Augmentation(rotation=30), 0, 10)
    assert_spans(np.degrees(np.arctan2(y, x)), -30, 30)
    assert_spans(np.hypot(y, x), 10, 10)
    for values in places(Augmentation(shift=2.5), 0, 0):
        assert_spans(values, -2.5, 2.5)
    y, x = places(Augmentation(shear=45), 8, 0)
    assert_spans(x, -8, 8)
    assert_spans(y, 8, 8)
    for values in places(Augmentation(crop=0.2), 10, 10):
        assert_spans(values, 10 / 1.2, 10 / 0.8)
    y, x = places(Augmentation(flip=True), 3, 10)
    assert_allclose(np.abs(x), 10, atol=1e-4)
    assert abs(np.mean(x > 0) - 0.5) < 0.03


def test_copies_are_seeded_and_channels_move_together(few):
    everything = Augmentation(20, 2, 10, 0.1, True)
    grey, again, other = (everything.copies(few, 3, random_state=seed) for seed in (0, 0, 1))
    colour = everything.copies(few[..., None] * [1.0, 2.0], 3, random_state=0)
    assert_array_equal(grey, again)
    assert not np.allclose(grey, other)
    assert_allclose(colour, grey[..., None] * [1, 2], atol=1e-3)
    assert_array_equal(Augmentation().copies(few, 1)[:, 0], few)


def test_faces_may_be_mirrored_and_digits_not(digits, real):
    assert not mirrors_are_typical(digits.X.astype(float))
    assert mirrors_are_typical(real("orl").X.astype(float))


def test_with_both_parts_off_it_is_plain_ssc(few):
    off = {"augment": False, "self_paced": False, "random_state": 0}
    ours, plain = SWSSCDA(3, **off).fit(few), EnSC(3, gamma=8, l1_ratio=0.35).fit(few)
    assert_allclose(ours.affinity_matrix_.toarray(), plain.affinity_matrix_.toarray(), atol=1e-5)
    ours = SWSSCDA(3, mode="replace", keep_largest=None, **off).fit(few)
    plain = SSC(3, alpha=20, affine=True, random_state=0).fit(few)
    assert_allclose(ours.representation_matrix_, plain.representation_matrix_, atol=1e-9)
    assert_array_equal(ours.labels_, plain.labels_)


@pytest.mark.parametrize("n_features", [8, 50])
def test_the_self_paced_admm_is_the_papers_iteration(n_features):
    X = datasets.make_subspaces(2, 15, n_features=n_features, noise=0.3, random_state=0).X
    n, rho, T = 30, 20, 40
    H, ones = X @ X.T, np.ones((n, n))
    fit = rho / np.abs(H - np.diag(H.diagonal())).max(axis=1).min()
    (C, Delta), delta, w, expected = np.zeros((2, n, n)), np.zeros(n), np.ones(n), []
    for t in range(1, T + 1):  # Columns are samples here, as in the paper.
        right = fit * H * w + rho * (ones + C) - delta - Delta
        systems = fit * H * w[:, None, None] + rho * (np.eye(n) + ones)
        A = np.linalg.solve(systems, right.T[..., None])[..., 0].T * (1 - np.eye(n))
        C = np.sign(A + Delta / rho) * np.maximum(np.abs(A + Delta / rho) - 1 / rho, 0)
        losses = ((X.T - X.T @ A) ** 2).sum(axis=0)
        w = losses < losses.mean() + t / T * losses.std()
        delta, Delta = delta + rho * (A.sum(axis=0) - 1), Delta + rho * (A - C)
        expected.append(w)
    weights = []
    ours = sparse_self_expression(X, rho, affine=True, max_iter=T, self_paced=weights)
    assert 0.1 < np.mean(expected) < 0.9
    assert_array_equal(weights, expected)
    assert_allclose(ours.coefficients, C.T, atol=1e-9)


def test_warm_rounds_give_the_codes_of_the_last_dictionary():
    atoms = normalize(np.random.default_rng(0).normal(size=(120, 15))).reshape(40, 3, 15)
    atoms, weights = atoms.astype(np.float32), np.array([1, 1.2, 1.2])
    codes, stayed = paced_codes(atoms, weights, 3, gamma=4)
    assert 0 < stayed[0].sum() < stayed[-1].sum() < 40
    own, rows = np.kron(np.eye(40), np.ones(3)), atoms.reshape(120, 15)
    nothing = codes._replace(coefficients=sparse.csr_array((40, 120)))
    last = np.where(stayed[-1][:, None], weights, np.inf).ravel()
    cold = elastic_net(atoms[:, 0], rows, gamma=4, weights=last, barred=own, start=nothing)
    assert_allclose(codes.coefficients.toarray(), abs(cold.coefficients) @ own.T, atol=1e-5)
    assert not codes.coefficients.diagonal().any()


def test_augmentation_helps_on_digits(digits):
    ours, plain = (method(10, random_state=0).fit_predict(digits.X) for method in (SWSSCDA, EnSC))
    assert accuracy(digits.y, ours) > max(0.8, accuracy(digits.y, plain) + 0.1)


@each_mode
def test_any_form_and_scale_of_the_images_gives_the_same_labels(mode, few):
    model = SWSSCDA(3, mode=mode, max_iter=20, random_state=0)
    expected = model.fit_predict(few)
    for form in (list(few), few[..., None], few / 255, few * 1e200):
        assert_array_equal(model.fit_predict(form), expected)
    model.set_params(image_shape=(14, 12))
    for form in (few.reshape(60, -1), sparse.csr_array(few.reshape(60, -1))):
        assert_array_equal(model.fit_predict(form), expected)


@pytest.mark.filterwarnings("ignore::sclib.graph.DisconnectedGraphWarning")
@each_mode
def test_copies_and_blank_images_all_get_labels(mode, few):
    model = SWSSCDA(3, mode=mode, self_paced=True, max_iter=3, random_state=0)
    labels = model.fit_predict(np.vstack([few, few[:9], 0 * few[:2]]))
    assert set(labels) == {0, 1, 2}
    assert_array_equal(labels[60:69], labels[:9])
    assert len(model.history_) == 3


@pytest.mark.parametrize(
    ("mode", "changes"),
    [
        ("dictionary", {"self_paced": True, "gamma": 3, "l1_ratio": 1, "n_copies": 5}),
        ("dictionary", {"copy_weight": 2, "n_components": 20, "keep_largest": 2}),
        ("replace", {"self_paced": False, "alpha": 5, "max_iter": 9}),
    ],
)
def test_every_setting_has_an_effect(mode, changes, few):
    shared = {"augment": False, "rotation": 0, "shift": 0, "shear": 0, "crop": 0, "flip": True}
    model = SWSSCDA(3, mode=mode, flip=False, random_state=0)
    plain = model.fit(few).affinity_matrix_
    assert abs(clone(model).fit(few).affinity_matrix_ - plain).max() == 0
    for name, value in {**shared, **changes, "random_state": 1}.items():
        changed = clone(model).set_params(**{name: value}).fit(few).affinity_matrix_
        assert abs(changed - plain).max() > 0.01, name


@pytest.mark.parametrize(
    ("shape", "image_shape", "message"),
    [
        ((9, 16), None, "needs images.*image_shape"),
        ((9, 16), (3, 5), "does not hold X's 16 features"),
        ((9, 2, 8), (4, 4), r"the images are \(2, 8\)"),
    ],
)
def test_what_is_not_images_is_named(shape, image_shape, message):
    with pytest.raises(ValueError, match=message):
        SWSSCDA(2, image_shape=image_shape).fit(np.random.default_rng(0).random(shape))


def test_too_large_a_dictionary_is_refused(few, monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 10**9)
    with pytest.raises(MemoryError, match="Lower n_copies"):
        SWSSCDA(3, n_copies=10**6).fit(few)
