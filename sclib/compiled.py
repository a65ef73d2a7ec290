"""How the inner loops are compiled.

They are serial and release the GIL, so :func:`sclib.resources.own_threads` can spread them.
numba's cache misses edits to a callee in another file, so kernels call only their own file's.
"""

from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz", "nnan"},
}
# For functions that allocate nothing: counting references to each row view costs more than
# the arithmetic on it.
_BARE: dict[str, Any] = {**_OPTIONS, "_nrt": False}

kernel = njit(**_OPTIONS)
bare_kernel = njit(**_BARE)
# For functions that take large tuples, of which a call would copy every field.
inline_kernel = njit(**_BARE, forceinline=True)
