"""Recognise data by a hash, and replace files whole."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from sclib.views import Views


def digest(*arrays: Any) -> str:
    """Return a short hash of the arrays' shapes, types and values."""
    state = hashlib.sha256()
    for array in arrays:
        if isinstance(array, Views):
            array = digest(*array)
        if sparse.issparse(array):
            rows = sparse.csr_array(array)
            array = digest(rows.shape, rows.indptr, rows.indices, rows.data)
        array = np.asarray(array)
        # The bytes of an object array are addresses.
        array = np.ascontiguousarray(array.astype(str) if array.dtype == object else array)
        state.update(f"{array.dtype.str}{array.shape}".encode())
        state.update(array.data)
    return state.hexdigest()[:16]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which becomes ``path`` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
