"""Labelled samples, with the hash by which stored results recognise them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from sclib.storage import digest
from sclib.views import Views, ambiguity, as_views, take


def _samples(X: Any, n: int) -> Any:
    """Return X as one array or as views: the number of labels says which a list holds."""
    if isinstance(X, Views):
        return as_views(X)
    if isinstance(X, list | tuple) and X and np.ndim(X[0]) > 1:
        shapes = {np.shape(item) for item in X}
        if len(X) != n or len(shapes) > 1 or any(map(sparse.issparse, X)):
            return as_views(Views(X))
        if len(X[0]) == n:
            raise ambiguity(as_views(Views(X)))
    return X if sparse.issparse(X) else np.asarray(X)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples ``X`` (rows, images, or a list of such views) with their true labels ``y``.

    ``tags`` become columns of the result rows, to group a table by.
    """

    name: str
    X: Any
    y: np.ndarray
    tags: dict[str, str | float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "y", np.asarray(self.y))
        object.__setattr__(self, "X", _samples(self.X, self.y.size))
        if self.y.shape != self._arrays[0].shape[:1]:
            raise ValueError(
                f"{self.name} needs one label a sample, but X has shape {self._shapes} "
                f"and y has shape {self.y.shape}."
            )

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: X {self._shapes}, {self.n_clusters} classes>"

    @property
    def _arrays(self) -> list[Any]:
        return self.X if isinstance(self.X, Views) else [self.X]

    @property
    def _shapes(self) -> str:
        return " + ".join(str(array.shape) for array in self._arrays)

    @property
    def n_clusters(self) -> int:
        """The number of classes."""
        return len(np.unique(self.y))

    def subset(self, indices: np.ndarray, name: str, **tags: str | float) -> "Subset":
        """Return some of the samples, without copying them."""
        return Subset(name, self, np.arange(len(self.y))[indices], {**self.tags, **tags})


@dataclass(frozen=True, eq=False)
class Subset:
    """Part of a data set. It copies on use, so that a protocol can list thousands of trials."""

    name: str
    source: Dataset
    indices: np.ndarray = field(repr=False)
    tags: dict[str, str | float]

    @property
    def X(self) -> Any:
        """The samples."""
        return take(self.source.X, self.indices)

    @property
    def y(self) -> np.ndarray:
        """Their labels."""
        return self.source.y[self.indices]


def digests(datasets: Sequence[Dataset | Subset]) -> list[str]:
    """Return a hash of each set's samples and labels, reading a shared source only once."""
    sources = {data.source if isinstance(data, Subset) else data for data in datasets}
    whole = {source: digest(source.X, source.y) for source in sources}
    return [
        digest(whole[data.source], data.indices) if isinstance(data, Subset) else whole[data]
        for data in datasets
    ]
