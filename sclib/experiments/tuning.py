"""Choose settings with labels, and score the choice only on data that it has not seen."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from sclib.experiments.settings import steps_of


def candidates(name: str, estimator: Any, **values: Sequence[Any]) -> dict[str, Any]:
    """Return a named copy of the estimator for each combination of its (last step's) settings.

    Examples
    --------
    >>> from sclib import SSC
    >>> list(candidates("SSC", SSC(), alpha=[5, 20]))
    ['SSC: alpha=5', 'SSC: alpha=20']
    """
    copies = {}
    for settings in ParameterGrid(values):
        copy = clone(estimator)
        steps_of(copy)[-1].set_params(**settings)
        copies[f"{name}: " + ", ".join(f"{key}={value}" for key, value in settings.items())] = copy
    return copies


def held_out(rows: pd.DataFrame, fold: str) -> pd.DataFrame:
    """Cross-validate the :func:`candidates` in ``rows``, leaving out one value of ``fold`` a time.

    For each method and fold, keep the rows of the candidate with the best mean accuracy on all
    the other folds. They are named "NAME, tuned", with the settings in the column ``chosen``.
    """
    if rows[fold].nunique() < 2:
        raise ValueError(f"Cross-validation needs at least two values of {fold!r}.")
    kept = []
    parts = rows["method"].str.partition(": ")
    for name, runs in rows.assign(chosen=parts[2]).groupby(parts[0], sort=False):
        for value, inside in runs.groupby(fold, sort=False):
            others = runs[runs[fold] != value]
            best = others.groupby("chosen", sort=False)["acc"].mean().idxmax()
            kept.append(inside[inside["chosen"] == best].assign(method=f"{name}, tuned"))
    return pd.concat(kept, ignore_index=True)
