"""The machine's threads and memory, as the solvers need to know them."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import TypeVar

import psutil
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# Below this matrix order, BLAS threads save less than their spin-waiting costs the next step.
_SMALL = 1000
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """Hold BLAS to one thread. The limit is process-wide, so only the last user lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._threads = 1

    def __enter__(self) -> int:
        with self._lock:
            if self._users == 0:
                counts = (library["num_threads"] for library in _blas().info())
                self._threads = min(counts, default=1)
                self._limit = _blas().limit(limits=1)
            self._users += 1
            return self._threads

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


_serial_blas = _SerialBlas()


def blas_for(order: int) -> AbstractContextManager[object]:
    """Return a context in which BLAS has the threads that suit matrices of this order."""
    return _serial_blas if order < _SMALL else nullcontext()


def batches(count: int, size: int) -> list[slice]:
    """Cut ``range(count)`` into slices of at most ``size``."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


class Threads:
    """Threads that take over BLAS's share of the machine; made by :func:`own_threads`."""

    def __init__(self, count: int, pool: ThreadPoolExecutor) -> None:
        self.count = count
        self._pool = pool
        self.abandoned = False

    def check(self) -> None:
        """End a long task early if nobody waits for it any more, as after Ctrl-C."""
        if self.abandoned:
            raise CancelledError

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Apply a function that releases the GIL to every item."""
        if self.count == 1 or len(items) == 1:
            return [function(item) for item in items]
        futures = [self._pool.submit(function, item) for item in items]
        for future in futures:
            # On Windows, and so in Jupyter there, an endless wait does not notice Ctrl-C.
            while not wait([future], timeout=0.1).done:
                pass
            future.result()
        return [future.result() for future in futures]


@contextmanager
def own_threads() -> Iterator[Threads]:
    """Trade BLAS's threads for as many of our own.

    ``threadpoolctl``, ``OMP_NUM_THREADS`` and joblib's workers thereby limit our threads too.
    """
    with _serial_blas as count:
        pool = ThreadPoolExecutor(count)
        threads = Threads(count, pool)
        try:
            yield threads
        finally:
            threads.abandoned = True
            pool.shutdown(cancel_futures=True)


def available_memory() -> int:
    """Return the bytes that this process can still take, within its container's limit."""
    free = int(psutil.virtual_memory().available)
    for path in map(Path, _CGROUP_LIMITS):
        if path.is_file() and (limit := path.read_text().strip()).isdigit():
            free = min(free, int(limit) - psutil.Process().memory_info().rss)
    return free


def require_memory(n_bytes: int, task: str, remedy: str) -> None:
    """Raise ``MemoryError`` before anything is allocated if ``n_bytes`` are not free."""
    if n_bytes > 2**26 and n_bytes > (free := available_memory()):
        raise MemoryError(
            f"{task} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free. {remedy}"
        )
