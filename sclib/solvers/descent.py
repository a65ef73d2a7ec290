"""The stopping rule of the solvers whose every pass improves an objective."""

from collections.abc import Iterator
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

import numpy as np

State = TypeVar("State")


class Descent(NamedTuple, Generic[State]):
    """The last iterate, the objective after each pass, and whether the stopping rule was met."""

    state: State
    history: np.ndarray
    converged: bool


def descend(passes: Iterator[tuple[State, float]], max_iter: int, tol: float) -> Descent[State]:
    """Take passes until one changes the objective by at most ``tol`` times its size."""
    history: list[float] = []
    for state, objective in islice(passes, max_iter):  # noqa: B007
        converged = bool(history) and abs(history[-1] - objective) <= tol * abs(objective)
        history.append(objective)
        if converged:
            break
    return Descent(state, np.array(history), bool(converged))
