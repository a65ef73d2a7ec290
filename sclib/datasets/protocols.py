"""The papers' ways of cutting a data set into trials."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from sclib.datasets.dataset import Dataset, Subset

_GROUPS = (range(10), range(10, 20), range(20, 30), range(30, 38))


def four_group_trials(
    faces: Dataset, sizes: Iterable[int] = (2, 3, 5, 8, 10), *, limit: int | None = None
) -> list[Subset]:
    """List the Extended Yale B trials, tagged with their numbers of ``subjects`` and ``group``.

    A trial is any choice of ``size`` subjects within one of the groups 1-10, 11-20, 21-30 and
    31-38. ``limit`` keeps that many trials of each size, evenly spaced through the list.
    """
    if not np.array_equal(np.unique(faces.y), np.arange(38)):
        raise ValueError(f"The protocol needs subjects labelled 0 to 37, unlike {faces.name}'s.")
    if limit is not None and limit < 1:
        raise ValueError(f"limit must be at least 1, not {limit}.")
    trials = []
    for size in sizes:
        if not 2 <= size <= 10:
            raise ValueError(f"A trial has 2 to 10 subjects, not {size}.")
        choices = [choice for group in _GROUPS for choice in combinations(group, size)]
        count = min(limit or len(choices), len(choices))
        for place in range(count):
            subjects = choices[(2 * place + 1) * len(choices) // (2 * count)]
            name = f"{faces.name}:" + "+".join(str(subject + 1) for subject in subjects)
            members = np.isin(faces.y, subjects)
            trials.append(faces.subset(members, name, subjects=size, group=subjects[0] // 10 + 1))
    return trials
