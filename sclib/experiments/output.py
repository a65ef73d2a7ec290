"""Write files whole, and keep text as text in them."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# What a spreadsheet would run as a formula, and the quote that prevents it.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which becomes ``path`` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def escape_cell(value: Any) -> Any:
    """Put a quote before text that a spreadsheet would take for a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unescape_cell(value: Any) -> Any:
    """Undo :func:`escape_cell`."""
    return value.removeprefix("'") if isinstance(value, str) and _FORMULA.match(value) else value
