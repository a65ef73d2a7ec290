"""Labelled samples, with the hash by which stored results recognise them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse


def digest(*arrays: Any) -> str:
    """Return a short hash of the arrays' shapes, types and values."""
    state = hashlib.sha256()
    for array in arrays:
        if sparse.issparse(array):
            rows = sparse.csr_array(array)
            array = digest(rows.shape, rows.indptr, rows.indices, rows.data)
        array = np.asarray(array)
        # The bytes of an object array are addresses.
        array = np.ascontiguousarray(array.astype(str) if array.dtype == object else array)
        state.update(f"{array.dtype.str}{array.shape}".encode())
        state.update(array.data)
    return state.hexdigest()[:16]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples ``X`` (rows or images) with their true labels ``y``.

    ``tags`` become columns of the result rows, to group a table by.
    """

    name: str
    X: Any
    y: np.ndarray
    tags: dict[str, str | int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not sparse.issparse(self.X):
            object.__setattr__(self, "X", np.asarray(self.X))
        object.__setattr__(self, "y", np.asarray(self.y))
        if self.y.shape != self.X.shape[:1]:
            raise ValueError(
                f"{self.name} needs one label a sample, but X has shape {self.X.shape} "
                f"and y has shape {self.y.shape}."
            )

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: X {self.X.shape}, {self.n_clusters} classes>"

    @property
    def n_clusters(self) -> int:
        """The number of classes."""
        return len(np.unique(self.y))

    def subset(self, indices: np.ndarray, name: str, **tags: str | int) -> "Subset":
        """Return some of the samples, without copying them."""
        return Subset(name, self, np.arange(len(self.y))[indices], {**self.tags, **tags})


@dataclass(frozen=True, eq=False)
class Subset:
    """Part of a data set. It copies on use, so that a protocol can list thousands of trials."""

    name: str
    source: Dataset
    indices: np.ndarray = field(repr=False)
    tags: dict[str, str | int]

    @property
    def X(self) -> Any:
        """The samples."""
        X = self.source.X
        return (X.tocsr() if sparse.issparse(X) else X)[self.indices]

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
