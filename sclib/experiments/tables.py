"""Tables of result rows, beside the published figures."""

import html
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sclib import project
from sclib.experiments.output import escape_latex, write_csv
from sclib.storage import replacing


def percent(rows: pd.DataFrame, metric: str) -> pd.Series:
    """Return a score in percent. "error" is 100 less the accuracy."""
    if metric not in ("error", "acc", "nmi", "ari", "f"):
        raise ValueError(f"metric must be error, acc, nmi, ari or f, not {metric!r}.")
    return 100 * (1 - rows["acc"] if metric == "error" else rows[metric])


def summarize(
    rows: pd.DataFrame, by: str = "dataset", metric: str = "error", *, total: str | None = None
) -> pd.DataFrame:
    """Return the mean, std, median and count of a score, for each method and value of ``by``.

    ``total`` names one more group, of all the rows.
    """
    scores = rows[["method"]].assign(**{by: rows[by].astype(str), "score": percent(rows, metric)})
    if total is not None:
        scores = pd.concat([scores, scores.assign(**{by: total})])
    statistics = ["mean", "std", "median", "count"]
    return scores.groupby(["method", by], sort=False)["score"].agg(statistics)


def published(
    dataset: str, protocols: Mapping[Any, str], metric: str = "error_mean_pct"
) -> pd.Series:
    """Return figures from ``data/published.csv``, indexed like :func:`summarize`.

    ``protocols`` maps each group of a table to the protocol's name in that file.
    """
    figures = pd.read_csv(project.root() / "data" / "published.csv")
    figures = figures[(figures["dataset"] == dataset) & (figures["metric"] == metric)]
    if unknown := set(protocols.values()) - set(figures["protocol"]):
        raise ValueError(f"Nothing is published on {dataset} as {metric} for {sorted(unknown)}.")
    groups = figures["protocol"].map({name: str(group) for group, name in protocols.items()})
    chosen = figures.assign(group=groups).dropna(subset="group")
    return chosen.set_index(["method", "group"])["value"].astype(float)


@dataclass
class Table:
    """A captioned table that shows in a notebook and exports to CSV and LaTeX.

    ``cells`` is what a reader sees. The CSV holds ``numbers`` instead, if there are any.
    """

    cells: pd.DataFrame
    caption: str = ""
    numbers: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.cells.to_string()}"

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            body = self.cells.to_html(border=0)
        # These classes stop Jupyter from reading dollar signs as mathematics.
        caption = html.escape(self.caption)
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{caption}</p>{body}</div>'

    def to_latex(self) -> str:
        """Return a ``table`` environment, which needs the package booktabs."""
        flat = self.cells.reset_index()
        names = ["" if name is None else name for name in self.cells.index.names]
        head, *body = (
            # The braces keep a cell's opening [ or * from being read as part of the \\ before it.
            " & ".join(f"{{{escape_latex(str(cell))}}}" for cell in line) + r" \\"
            for line in ([*names, *self.cells.columns], *flat.to_numpy(dtype=object))
        )
        alignment = "l" * len(names) + "r" * self.cells.shape[1]
        opening = [r"\begin{table}", rf"\caption{{{escape_latex(self.caption)}}}"]
        tabular = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body]
        return "\n".join([*opening, *tabular, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])

    def save(self, stem: str | Path) -> None:
        """Write ``stem`` with the endings .csv and .tex."""
        numbers = self.cells if self.numbers is None else self.numbers.round(4)
        write_csv(numbers.reset_index(), Path(f"{stem}.csv"))
        with replacing(Path(f"{stem}.tex")) as temporary:
            temporary.write_text(self.to_latex(), encoding="utf-8")


def comparison(
    summary: pd.DataFrame,
    caption: str = "",
    *,
    means: pd.Series | None = None,
    medians: pd.Series | None = None,
) -> Table:
    """Lay a summary out as the papers do, a column a method, with the published figures below."""

    def text(values: pd.Series) -> pd.Series:
        return values.map(lambda value: "" if np.isnan(value) else f"{value:.2f}")

    numbers = summary.copy()
    spread = text(summary["std"])
    lines = {"mean ± sd": text(summary["mean"]) + spread.where(spread == "", " ± " + spread)}
    for statistic, figures in {"mean": means, "median": medians}.items():
        if figures is not None:
            numbers[f"published {statistic}"] = figures.reindex(summary.index).to_numpy()
            if statistic == "median":
                lines["median"] = text(summary["median"])
            lines[f"published {statistic}"] = text(numbers[f"published {statistic}"])
    methods, groups = (summary.index.unique(level) for level in (0, 1))
    order = pd.MultiIndex.from_product([groups, lines], names=[groups.name, None])
    cells = pd.DataFrame(lines).stack().unstack(0).reindex(index=order, columns=methods)
    return Table(cells.fillna("").rename_axis(columns=None), caption, numbers)


def score_table(
    rows: pd.DataFrame,
    caption: str = "",
    by: str | None = None,
    *,
    metric: str = "acc",
    beside: Mapping[str, Mapping[str, float]] | None = None,
) -> Table:
    """Lay out mean ± sd with a line a method, and a column for each score or each value of ``by``.

    ``beside`` maps the names of further columns to figures by method, such as published ones.
    """
    if by is None:
        names = ("acc", "nmi", "ari", "f")
        scores = pd.concat(rows.assign(column=m.upper(), score=percent(rows, m)) for m in names)
    else:
        scores = rows.assign(column=rows[by].astype(str), score=percent(rows, metric))
    numbers = scores.groupby(["method", "column"], sort=False)["score"].agg(
        ["mean", "std", "count"]
    )
    spread = numbers["std"].map(" ± {:.1f}".format).where(numbers["count"] > 1, "")
    cells = (numbers["mean"].map("{:.1f}".format) + spread).unstack()
    cells = cells.loc[scores["method"].unique(), scores["column"].unique()]
    for name, figures in (beside or {}).items():
        cells[name] = pd.Series({method: f"{value:.1f}" for method, value in dict(figures).items()})
    return Table(cells.fillna("").rename_axis(columns=None), caption, numbers)


def extra(rows: pd.DataFrame, name: str) -> pd.Series:
    """Return a fitted attribute that the grid was asked to keep."""
    return rows["extras"].map(lambda text: json.loads(text)[name])
