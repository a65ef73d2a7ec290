"""The benchmark data: checksummed files, their loaders, and the papers' protocols."""

from sclib.datasets.dataset import Dataset, Subset
from sclib.datasets.files import ChecksumError, DataUnavailableError, fetch
from sclib.datasets.loaders import NAMES, load
from sclib.datasets.protocols import four_group_trials
from sclib.datasets.synthetic import make_subspaces

__all__ = [
    "NAMES",
    "ChecksumError",
    "DataUnavailableError",
    "Dataset",
    "Subset",
    "fetch",
    "four_group_trials",
    "load",
    "make_subspaces",
]
