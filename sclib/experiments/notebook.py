"""What a notebook calls to run its grids and to save its rows, tables and figures."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from sclib import project
from sclib.datasets import Dataset, Subset
from sclib.experiments.grid import hardware, run_grid, software
from sclib.experiments.output import unescape_cell, write_csv
from sclib.experiments.plots import use_style
from sclib.experiments.rows import read_rows, write_rows
from sclib.experiments.tables import Table
from sclib.experiments.verdicts import Verdict
from sclib.storage import replacing


class Notebook:
    """A notebook's link to the row store and to its output folder.

    Run by hand, it writes under ``build/by-hand``. The runner directs it elsewhere.

    Parameters
    ----------
    name : str
        The notebook's path below ``notebooks/``, without the ending. Outputs take this stem.
    reuse : bool
        Take rows from ``data/results`` where they still apply, instead of computing them.
    """

    def __init__(self, name: str, *, reuse: bool = False) -> None:
        use_style()
        self.name = name
        build = project.root() / "build"
        self._folder = Path(os.environ.get("SCLIB_OUTPUT", build / "by-hand"))
        self._store = Path(os.environ.get("SCLIB_ROWS", build / "rows.sqlite"))
        self.cache = self._store.with_name("weights")  # for the deep estimators
        self._n_jobs = int(os.environ.get("SCLIB_JOBS", -1))
        self._rows: dict[str, pd.DataFrame] = {}
        self._known = None
        self._reuse = reuse or os.environ.get("SCLIB_REUSE") == "1"
        if self._reuse:
            files = sorted((project.root() / "data" / "results").rglob("*.csv"))
            self._known = pd.concat(map(read_rows, files)) if files else None

    def run(
        self,
        datasets: Sequence[Dataset | Subset],
        methods: Mapping[str, Any],
        seeds: Iterable[int] = (0,),
        *,
        cuts: int = 1,
        extras: Sequence[str] = (),
        save: bool = True,
    ) -> pd.DataFrame:
        """Call :func:`run_grid`, and save its rows unless another notebook owns them."""
        rows = run_grid(
            datasets,
            methods,
            seeds,
            cuts=cuts,
            store=self._store,
            known=self._known,
            extras=extras,
            n_jobs=self._n_jobs,
        )
        if save:
            # Keyed by the names, so that running a cell again replaces its rows.
            self._rows[repr([*methods, *rows["dataset"].unique()])] = rows
            path = self._folder / "data" / "results" / f"{self.name}.csv"
            write_rows(pd.concat(self._rows.values()), path)
        return rows

    def measure(self, part: str, measurement: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """Make and save a table of times or sizes, or with ``reuse`` read the published one.

        These depend on the machine and on what else runs, so the row store never supplies them.
        """
        name = Path("data", "measurements", f"{self.name}_{part}.csv")
        if self._reuse and (project.root() / name).is_file():
            table = pd.read_csv(project.root() / name).map(unescape_cell)
        else:
            table = measurement().round(4).assign(hardware=hardware(), software=software())
        write_csv(table, self._folder / name)
        return table

    def table(self, table: Table, part: str = "") -> Table:
        """Export a table, and return it for display."""
        table.save(self._stem(part))
        return table

    def figure(self, figure: Figure, part: str = "") -> None:
        """Save a figure as PNG."""
        with replacing(Path(f"{self._stem(part)}.png")) as temporary:
            figure.savefig(temporary, bbox_inches="tight", metadata={"Software": None})

    def verdicts(self, claims: Mapping[str, Verdict], *, complete: bool = True) -> Table:
        """Export and return the verdicts. A run that is not ``complete`` passes no judgement."""
        lines = {
            claim: (verdict.text if complete else "none: partial run", verdict.evidence)
            for claim, verdict in claims.items()
        }
        cells = pd.DataFrame.from_dict(lines, orient="index", columns=["verdict", "evidence"])
        return self.table(Table(cells.rename_axis("claim"), "Verdicts."), "verdicts")

    def _stem(self, part: str) -> Path:
        return self._folder / "figures" / (f"{self.name}_{part}" if part else self.name)
