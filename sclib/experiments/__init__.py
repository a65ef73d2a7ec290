"""Run grids, store their rows, and make tables, verdicts and figures of them."""

from sclib.experiments.grid import run_grid
from sclib.experiments.notebook import Notebook
from sclib.experiments.rows import RowStore, read_rows, write_rows
from sclib.experiments.tables import Table, comparison, published, summarize
from sclib.experiments.tuning import candidates, held_out
from sclib.experiments.verdicts import Verdict, is_lowest, paired_difference

__all__ = [
    "Notebook",
    "RowStore",
    "Table",
    "Verdict",
    "candidates",
    "comparison",
    "held_out",
    "is_lowest",
    "paired_difference",
    "published",
    "read_rows",
    "run_grid",
    "summarize",
    "write_rows",
]
