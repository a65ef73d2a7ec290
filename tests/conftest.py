import os
from pathlib import Path

import matplotlib
import pytest

from sclib import datasets

os.environ["SCLIB_OFFLINE"] = "1"
matplotlib.use("Agg")


def _real(name):
    try:
        return datasets.load(name)
    except datasets.DataUnavailableError:
        if os.environ.get("CI") and os.environ.get("SCLIB_DATA"):
            raise
        pytest.skip(f"needs {name}: run `sclib download {name}` or set SCLIB_DATA")


@pytest.fixture(scope="session")
def real():
    return _real


@pytest.fixture(scope="session")
def hopkins():
    return {sequence.name: sequence for sequence in _real("hopkins155")}


@pytest.fixture(scope="session")
def faces():
    return _real("yaleb")


@pytest.fixture(scope="session")
def reference():
    """Find a file of the authors' outputs, in the folder `reference` beside SCLIB_DATA."""

    def find(name):
        path = Path(os.environ.get("SCLIB_DATA", "data"), "..", "reference", name)
        if not path.exists():
            pytest.skip(f"needs {name} in a folder `reference` beside SCLIB_DATA")
        return path

    return find


@pytest.fixture
def noisy():
    return datasets.make_subspaces(3, 30, n_features=20, dimension=3, noise=0.05, random_state=0)
