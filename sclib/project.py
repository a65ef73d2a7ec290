"""Where the checkout keeps its notebooks, published figures and results."""

from pathlib import Path


def root() -> Path:
    """Return the checkout around the working directory, or else the one around this package."""
    here = Path.cwd()
    for folder in (here, *here.parents, Path(__file__).resolve().parents[1]):
        if (folder / "notebooks").is_dir() and (folder / "data" / "published.csv").is_file():
            return folder
    raise FileNotFoundError(
        "The notebooks and published figures live in sclib's repository: run this inside a clone."
    )
