"""The papers' ways of cutting a data set into trials, and of spoiling it."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from sclib.datasets.dataset import Dataset, Subset
from sclib.views import Views, take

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


def first_of_each(data: Dataset, count: int | None) -> Dataset:
    """Return the first ``count`` samples of each class under a name of their own, or all."""
    ranks = np.empty(len(data.y), int)
    for label in np.unique(data.y):
        ranks[data.y == label] = np.arange(np.sum(data.y == label))
    if count is None or count > ranks.max():
        return data
    kept = np.flatnonzero(ranks < count)
    return Dataset(f"{data.name}, {count} a class", take(data.X, kept), data.y[kept], data.tags)


def with_noise(data: Dataset, view: int, level: float) -> Dataset:
    """Scale one dense view to [0, 1], and add Gaussian noise of standard deviation ``level``.

    The result has the tags ``noisy_view`` and ``level``. At level 0 the samples are unchanged.
    """
    views = Views(data.X)
    if level:
        clean = (views[view] - views[view].min()) / np.ptp(views[view])
        views[view] = clean + level * np.random.RandomState(0).standard_normal(clean.shape)
    tags = {**data.tags, "noisy_view": view, "level": level}
    return Dataset(f"{data.name}, noise {level:g} on view {view}", views, data.y, tags)


def with_noise_view(data: Dataset, n_features: int = 100) -> Dataset:
    """Append a view of pure Gaussian noise."""
    noise = np.random.RandomState(0).standard_normal((len(data.y), n_features))
    return Dataset(f"{data.name} + noise", Views([*data.X, noise]), data.y, data.tags)
