"""Lists of views: several descriptions of the same samples, in the same order."""

from typing import Any, NoReturn, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from sclib.resources import require_memory

# A longer list of arrays of one shape is as likely to hold images as views.
_MOST_EQUAL_VIEWS = 8


class Views(list[Any]):
    """A list that is known to hold views, and so is never taken for a list of images."""

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise ValueError(
            f"X is a list of {len(self)} views, where one array is needed. Pass one view, or "
            "start a pipeline with sclib.views.PickView."
        )


def as_views(X: Any) -> Views:
    """Return X's views as arrays with one entry a sample, without converting their values.

    A list, a tuple or a MATLAB cell array holds views. Any other array is a single view.
    """
    if isinstance(X, np.ndarray) and X.dtype == object and X.size and np.ndim(X.flat[0]) > 1:
        X = list(X.flat)
    views = Views(
        _as_array(view, index)
        for index, view in enumerate(X if isinstance(X, list | tuple) else [X])
    )
    if not views:
        raise ValueError("X is an empty list: it needs at least one view.")
    shapes = {view.shape for view in views}
    pictures = len(shapes) == 1 and views[0].ndim < 4 and not any(map(sparse.issparse, views))
    if pictures and len(views) > _MOST_EQUAL_VIEWS and not isinstance(X, Views):
        raise ambiguity(views)
    for index, view in enumerate(views):
        if view.shape[0] != views[0].shape[0]:
            raise ValueError(
                f"Every view needs one row a sample, but view 0 has {views[0].shape[0]} rows and "
                f"view {index} has {view.shape[0]} (its shape is {view.shape})."
            )
    return views


def ambiguity(arrays: Any) -> ValueError:
    """Return the error for a list that could hold either views or images."""
    return ValueError(
        f"X is a list of {len(arrays)} arrays of shape {arrays[0].shape}, which could be views or "
        "images. Pass images as np.stack(X), and views as sclib.views.Views(X)."
    )


def _as_array(view: Any, index: int) -> Any:
    try:
        view = view if sparse.issparse(view) else np.asarray(view)
    except ValueError as error:
        raise ValueError(f"The samples of view {index} must have one shape: {error}") from error
    if not 2 <= view.ndim <= (2 if sparse.issparse(view) else 4) or 0 in view.shape:
        raise ValueError(
            f"A view is (n, d), (n, h, w) or (n, h, w, channels) and not empty, but view {index} "
            f"has shape {view.shape}. Pass one feature as a column, and one table as [table]."
        )
    return view


def check_views(X: Any) -> Views:
    """Return finite float64 views of one length, or raise an error that names the view at fault.

    Images stay images, and sparse views become CSR arrays. A view that needs no conversion is
    not copied, so the caller must not write to it.

    Examples
    --------
    >>> [view.shape for view in check_views([np.ones((5, 8, 8), "uint8"), sparse.eye(5)])]
    [(5, 8, 8), (5, 5)]
    """
    views = as_views(X)
    copied = (
        2 * view.nnz + view.shape[0] if sparse.issparse(view) else view.size * (view.dtype != float)
        for view in views
    )
    require_memory(
        8 * sum(copied),
        f"Converting {len(views)} views of {views[0].shape[0]:,} samples to floating point",
        "Pass fewer samples or features.",
    )
    return Views(_as_floats(view, index) for index, view in enumerate(views))


def _as_floats(view: Any, index: int) -> Any:
    if view.dtype.kind not in "biufO":
        raise ValueError(f"Views must hold real numbers, but view {index} holds {view.dtype}.")
    if sparse.issparse(view):
        view = sparse.csr_array(view, dtype=float, copy=True)
        view.sum_duplicates()
        view.eliminate_zeros()
    else:
        try:
            view = view.astype(float, copy=False)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Views must hold numbers, unlike view {index}: {error}") from error
    # NaN and infinity both show in the extremes, which need no array of flags.
    extremes = [view.min(), view.max()]
    if not np.isfinite(extremes).all():
        fault = "NaN" if np.isnan(extremes).any() else "infinity"
        raise ValueError(f"There is {fault} in view {index}. Fill it in, or drop those samples.")
    return view


def take(X: Any, indices: np.ndarray) -> Any:
    """Return some samples of an array, or of each of its :class:`Views`."""
    if isinstance(X, Views):
        return Views(take(view, indices) for view in X)
    return (X.tocsr() if sparse.issparse(X) else X)[indices]


class PickView(TransformerMixin, BaseEstimator):
    """Pass one view on, as it is, to the single-view steps of a pipeline.

    Parameters
    ----------
    index : int
        The view's place in the list, from 0.
    """

    version = 1

    def __init__(self, index: int = 0) -> None:
        self.index = index

    def fit(self, X: Any, y: None = None) -> Self:
        """Note the number of views."""
        self.n_views_ = len(as_views(X))
        return self

    def transform(self, X: Any) -> Any:
        """Return the view."""
        views = as_views(X)
        if not (isinstance(self.index, int | np.integer) and 0 <= self.index < len(views)):
            raise ValueError(f"index must be from 0 to {len(views) - 1}, not {self.index!r}.")
        return views[self.index]
