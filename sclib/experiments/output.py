"""Write files whole, and keep text as text in them."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from sclib.storage import replacing

# What a spreadsheet would run as a formula, and the quote that prevents it.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "\n": " ",
        "\r": " ",
    }
)


def escape_cell(value: Any) -> Any:
    """Put a quote before text that a spreadsheet would take for a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unescape_cell(value: Any) -> Any:
    """Undo :func:`escape_cell`."""
    return value.removeprefix("'") if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table without its index, whole or not at all, with no cell that is a formula."""
    with replacing(path) as temporary:
        escaped = table.map(escape_cell).rename(columns=escape_cell)
        escaped.to_csv(temporary, index=False, lineterminator="\n")


def escape_latex(text: str) -> str:
    """Return LaTeX that prints the text."""
    return text.translate(_LATEX)
