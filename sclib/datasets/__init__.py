"""The benchmark data: checksummed files, their loaders, and the papers' protocols."""

from sclib.datasets.dataset import Dataset, Subset
from sclib.datasets.files import ChecksumError, DataUnavailableError, fetch
from sclib.datasets.loaders import NAMES, load
from sclib.datasets.protocols import first_of_each, four_group_trials, with_noise, with_noise_view
from sclib.datasets.synthetic import make_subspaces

__all__ = [
    "NAMES",
    "ChecksumError",
    "DataUnavailableError",
    "Dataset",
    "Subset",
    "fetch",
    "first_of_each",
    "four_group_trials",
    "load",
    "make_subspaces",
    "with_noise",
    "with_noise_view",
]
