from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from sclib.datasets import Dataset, four_group_trials, load, loaders


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("mnist-1000", (1000, 28, 28), 10),
        ("mnist-5000", (5000, 28, 28), 10),
        ("mnist", (70_000, 28, 28), 10),
        ("usps", (11_000, 16, 16), 10),
        ("yaleb", (2414, 48, 42), 38),
        ("orl", (400, 32, 32), 40),
        ("coil20", (1440, 32, 32), 20),
    ],
)
def test_shapes_and_labels(name, shape, classes, real):
    data = real(name)
    assert data.X.shape == shape
    assert set(data.y) == set(range(classes))


def test_the_embedded_digits_are_the_first_of_mnist(real):
    whole, embedded = real("mnist"), load("mnist-1000")
    for digit in range(10):
        assert_array_equal(embedded.X[embedded.y == digit], whole.X[whole.y == digit][:100])


def test_images_are_upright(real):
    usps = real("usps")
    one = usps.X[usps.y == 1].mean(axis=0)
    assert one.mean(axis=0).std() > 2 * one.mean(axis=1).std()
    for name in ("yaleb", "orl"):
        face = real(name).X.mean(axis=0)
        assert abs(face - face[:, ::-1]).mean() < abs(face - face[::-1]).mean() / 2


def test_the_papers_yale_layout(tmp_path, monkeypatch):
    images = np.random.default_rng(0).integers(256, size=(38, 3, 48, 42), dtype=np.uint8)
    savemat(tmp_path / "Y.mat", {"Y": images.transpose(3, 2, 1, 0).reshape(2016, 3, 38)})
    monkeypatch.setattr(loaders, "fetch", lambda name, download: [tmp_path / "Y.mat"])
    data = load("yaleb-2432")
    assert_array_equal(data.X[data.y == 5], images[5])


def test_hopkins(hopkins):
    assert Counter(sequence.tags["motions"] for sequence in hopkins.values()) == {2: 120, 3: 35}
    assert hopkins["cars2_06_g12"].tags["parent"] == "cars2_06"
    assert all(sequence.tags["parent"] in hopkins for sequence in hopkins.values())


def test_the_four_group_protocol():
    faces = Dataset("faces", np.arange(76)[:, None], np.arange(38).repeat(2))
    trials = four_group_trials(faces)
    counts = Counter(trial.tags["subjects"] for trial in trials)
    assert counts == {2: 163, 3: 416, 5: 812, 8: 136, 10: 3}
    assert len({trial.name for trial in trials}) == len(trials)
    assert all(len(set(trial.y // 10)) == 1 for trial in trials)
    assert_array_equal(trials[1].X.ravel(), [0, 1, 4, 5])
    assert [trial.tags["group"] for trial in four_group_trials(faces, [2], limit=3)] == [1, 2, 4]


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="Choose from: mnist-1000"):
        load("yale")
    with pytest.raises(ValueError, match="one label a sample"):
        Dataset("mine", np.ones((3, 2)), [0, 1])
