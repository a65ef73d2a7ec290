import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.pipeline import make_pipeline

from sclib import LSR, JoinedSpectral
from sclib.datasets import Dataset
from sclib.datasets.dataset import digests
from sclib.experiments import run_grid
from sclib.views import PickView, Views, check_views

ROWS = np.arange(12).reshape(6, 2)


def test_views_keep_their_form_and_become_floats():
    images = np.ones((6, 4, 3, 2), np.uint8)
    given = [images, sparse.coo_matrix(ROWS), ROWS > 3, pd.DataFrame(ROWS), ROWS.tolist()]
    views = check_views(given)
    assert [view.shape for view in views] == [images.shape, *[(6, 2)] * 4]
    assert all(view.dtype == np.float64 for view in views)
    assert isinstance(views[1], sparse.csr_array)
    assert_array_equal(views[1].toarray(), ROWS)


def test_an_array_is_one_view_and_a_cell_array_holds_several():
    assert [view.shape for view in check_views(np.ones((3, 6, 2)))] == [(3, 6, 2)]
    cells = np.empty((1, 2), object)
    cells[0, 0], cells[0, 1] = ROWS, sparse.csc_array(ROWS[:, :1])
    assert [view.shape for view in check_views(cells)] == [(6, 2), (6, 1)]


@pytest.mark.parametrize(
    ("view", "message"),
    [
        (ROWS[:5], "view 0 has 6 rows and view 1 has 5"),
        (np.where(ROWS == 3, np.nan, ROWS), "NaN in view 1"),
        (sparse.csr_array(np.where(ROWS == 3, np.nan, ROWS)), "NaN in view 1"),
        (np.where(ROWS == 3, -np.inf, ROWS), "infinity in view 1"),
        (np.ones(6), r"view 1 has shape \(6,\)"),
        (np.ones((6, 0)), r"view 1 has shape \(6, 0\)"),
        (np.ones((6, 1, 1, 1, 1)), "view 1 has shape"),
        (None, "view 1 has shape"),
        (ROWS * 1j, "view 1 holds complex"),
        (ROWS.astype(str), "view 1 holds <U"),
        (np.full((6, 2), "a", object), "unlike view 1"),
        ([[1, 2], [3]], "samples of view 1 must have one shape"),
    ],
)
def test_the_view_at_fault_is_named(view, message):
    with pytest.raises(ValueError, match=message):
        check_views([ROWS, view])


def test_no_views_is_an_error():
    with pytest.raises(ValueError, match="at least one view"):
        check_views([])


@pytest.mark.parametrize("shape", [(20, 5), (20, 5, 3)])
def test_views_or_images_is_never_guessed(shape):
    arrays = [np.ones(shape)] * 20
    for read in (check_views, lambda X: Dataset("either", X, np.zeros(20))):
        with pytest.raises(ValueError, match=r"np.stack\(X\).*Views\(X\)"):
            read(arrays)
    assert len(check_views(Views(arrays))) == 20
    assert len(check_views(np.stack(arrays))) == 1
    assert len(Dataset("views", Views(arrays), np.zeros(20)).X) == 20


def test_a_conversion_past_memory_is_refused_before_allocating():
    huge = np.broadcast_to(np.uint8(1), (10**6, 1000, 1000))
    tracemalloc.start()
    with pytest.raises(MemoryError, match="1,000,000 samples"):
        check_views([huge])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e7


def test_a_single_view_method_does_not_take_views_for_images():
    with pytest.raises(ValueError, match="PickView"):
        LSR(2).fit(Views([ROWS, ROWS + 1, ROWS + 2]))


def test_picking_a_view():
    images = np.ones((6, 2, 2), np.uint8)
    assert PickView(1).fit_transform([ROWS, images]) is images
    with pytest.raises(ValueError, match="from 0 to 1, not 2"):
        PickView(2).fit_transform([ROWS, images])


def test_single_view_hashes_stand():
    y = np.arange(6) // 3
    rows = Dataset("rows", ROWS.astype("<f8"), y.astype("<i8"))
    images = Dataset("images", list(np.ones((6, 2, 2), np.uint8)), rows.y)
    stored = ["3d90bddae42a8c34", "3ca31c41669d9826", "5ecce7837aa78b07"]
    assert digests([rows, rows.subset(y == 1, "part"), images]) == stored


def test_a_hash_covers_every_view_and_their_order():
    lists = [[ROWS], [ROWS, ROWS], [ROWS, -ROWS], [-ROWS, ROWS], [ROWS, sparse.csr_array(-ROWS)]]
    sets = [Dataset("set", X, np.zeros(6)) for X in (ROWS, *lists)]
    assert len(set(digests(sets))) == len(sets)
    assert digests(pickle.loads(pickle.dumps(sets))) == digests(sets)


def test_a_data_set_checks_its_views_against_its_labels():
    with pytest.raises(ValueError, match="view 1 has 5"):
        Dataset("set", [ROWS, ROWS[:5]], np.zeros(6))
    with pytest.raises(ValueError, match=r"one label a sample.*\(6, 2\) \+ \(6, 2\)"):
        Dataset("set", [ROWS, ROWS], np.zeros(5))


def test_a_grid_shuffles_and_cuts_all_views_alike():
    rng, y = np.random.default_rng(0), np.arange(80) // 20
    # Neither view alone tells the four classes apart.
    halves, parities = (np.eye(6)[key] + 0.05 * rng.normal(size=(80, 6)) for key in (y // 2, y % 2))
    data = Dataset("both", [sparse.coo_array(halves), parities.reshape(80, 2, 3)], y)
    methods = {"joined": JoinedSpectral(scaling="unit")}
    methods |= {f"view {v}": make_pipeline(PickView(v), LSR()) for v in range(2)}
    rows = run_grid([data, data.subset(y < 2, "half")], methods, n_jobs=1, progress=False)
    assert list(rows.acc == 1) == [True, False, False, True, False, True]
    assert list(rows.settings[1:3]) == ["PickView() | LSR()", "PickView(index=1) | LSR()"]
