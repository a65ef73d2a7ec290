"""Read users' files: tables, NumPy and MATLAB arrays, and folders of images."""

from sclib.datasets.readers.joining import read
from sclib.datasets.readers.samples import Options, Samples

__all__ = ["Options", "Samples", "read"]
