"""Judge a paper's claims from result rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from sclib.experiments.tables import percent


class Verdict(NamedTuple):
    """Whether a claim holds, and the figures that say so."""

    holds: bool
    evidence: str
    within_noise: bool = False

    @property
    def text(self) -> str:
        """The verdict in words."""
        words = "reproduced" if self.holds else "not reproduced"
        return f"{words}, but within noise" if self.within_noise else words


def paired_difference(
    rows: pd.DataFrame, method: str, rival: str, unit: str = "dataset"
) -> tuple[float, float, float]:
    """Return the method's mean error less the rival's, in points, and its 95 % interval.

    The interval is a bootstrap over the values of ``unit``: runs that share one, such as the
    parts of one video, are not independent and are drawn together.
    """
    errors = rows.assign(error=percent(rows, "error")).groupby(["method", unit])["error"]
    sums, counts = (table.unstack(0)[[method, rival]] for table in (errors.sum(), errors.size()))
    if not counts[method].equals(counts[rival]):
        raise ValueError(f"{method} and {rival} were not run on the same trials.")
    gaps, sizes = (sums[method] - sums[rival]).to_numpy(), counts[method].to_numpy()
    draws = np.random.default_rng(0).integers(len(gaps), size=(4000, len(gaps)))
    low, high = np.percentile(gaps[draws].sum(axis=1) / sizes[draws].sum(axis=1), [2.5, 97.5])
    return float(gaps.sum() / sizes.sum()), float(low), float(high)


def is_lowest(rows: pd.DataFrame, method: str, unit: str | None = None) -> Verdict:
    """Judge whether the method's mean error is below every other's.

    With a ``unit`` for :func:`paired_difference`, also say if noise could explain the gap.
    """
    means = percent(rows, "error").groupby(rows["method"]).mean()
    rival = str(means.drop(method).idxmin())
    holds = bool(means[method] < means[rival])
    evidence = f"{means[method]:.2f} against {means[rival]:.2f} for {rival}"
    if unit is None:
        return Verdict(holds, evidence)
    _, low, high = paired_difference(rows, method, rival, unit)
    evidence += f"; 95 % interval of the gap {low:+.2f} to {high:+.2f}"
    return Verdict(holds, evidence, low <= 0 <= high)


def gain(
    rows: pd.DataFrame, method: str, rival: str, at_least: float = 0, metric: str = "acc"
) -> Verdict:
    """Judge whether the method's mean score is more than ``at_least`` points above the rival's.

    The evidence has a 95 % t interval of the gap, paired by seed. Rows of one seed, such as the
    cuts of one training, are not independent, and are averaged first.
    """
    scores = percent(rows, metric).groupby([rows["seed"], rows["method"]]).mean().unstack()
    scores = scores[[method, rival]].dropna()
    gaps = scores[method] - scores[rival]
    mean, (ours, theirs) = gaps.mean(), scores.mean()
    evidence = f"{metric.upper()} {ours:.1f} against {theirs:.1f} for {rival}: {mean:+.1f}"
    margin = np.inf
    if len(gaps) > 1:
        margin = stats.t.ppf(0.975, len(gaps) - 1) * gaps.sem()
        evidence += f" ({mean - margin:+.1f} to {mean + margin:+.1f})"
    return Verdict(bool(mean > at_least), evidence, bool(abs(mean - at_least) <= margin))


def is_steadier(rows: pd.DataFrame, method: str, rival: str) -> Verdict:
    """Judge whether the method's accuracy varies less over all its rows than the rival's.

    Noise is judged by an F test with as many samples as there are seeds.
    """
    ours, theirs = percent(rows, "acc").groupby(rows["method"]).std()[[method, rival]]
    free = max(1, rows["seed"].nunique() - 1)
    within = max(ours, theirs) ** 2 <= stats.f.ppf(0.975, free, free) * min(ours, theirs) ** 2
    return Verdict(bool(ours < theirs), f"sd {ours:.2f} against {theirs:.2f} for {rival}", within)


def leader(rows: pd.DataFrame, among: Iterable[str], metric: str = "acc") -> str:
    """Return which of some methods has the best mean score."""
    return str(rows.groupby("method")[metric].mean()[list(among)].idxmax())
