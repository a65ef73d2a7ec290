"""Find, verify and download the files listed in ``manifest.csv``."""

import csv
import hashlib
import os
import uuid
import warnings
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_dir
from tqdm import tqdm
from tqdm.utils import CallbackIOWrapper


class DataUnavailableError(FileNotFoundError):
    """A data set is not on this machine, and may not be downloaded."""


class ChecksumError(OSError):
    """A file is not the one that the manifest describes."""


class Entry(NamedTuple):
    """A line of the manifest. Only the git hash is known for some files."""

    dataset: str
    file: str
    size: str
    sha256: str
    git_blob_sha1: str
    url: str

    def matches(self, path: Path) -> bool:
        """Whether the file at ``path`` is this one."""
        size = path.stat().st_size
        if self.size and size != int(self.size):
            return False
        state = hashlib.sha256() if self.sha256 else hashlib.sha1(b"blob %d\0" % size)
        with path.open("rb") as stream:
            found = hashlib.file_digest(stream, lambda: state).hexdigest()
        return found == (self.sha256 or self.git_blob_sha1)


@cache
def manifest() -> list[Entry]:
    """Return every file that we know."""
    lines = (files("sclib.datasets") / "manifest.csv").read_text("utf-8").splitlines()
    return [Entry(**row) for row in csv.DictReader(lines)]


def cache_folder() -> Path:
    """Return where downloads go: ``SCLIB_CACHE``, or else the user's cache."""
    return Path(os.environ.get("SCLIB_CACHE") or user_cache_dir("sclib")).expanduser()


def offline() -> bool:
    """Whether ``SCLIB_OFFLINE`` forbids downloads."""
    return os.environ.get("SCLIB_OFFLINE", "") not in ("", "0")


def fetch(name: str, *, download: bool = True) -> list[Path]:
    """Return the verified files of a data set, downloading those that are missing.

    Looks in ``SCLIB_DATA`` and then in the cache. A download gets its name only once it is
    whole and verified, so a stopped run resumes at the next file. No file is ever replaced.
    """
    entries = [entry for entry in manifest() if entry.dataset == name]
    if not entries:
        raise ValueError(f"The manifest has no data set {name!r}.")
    download = download and not offline()
    found = {entry: _find(entry, download) for entry in entries}
    if missing := [entry for entry, path in found.items() if path is None]:
        if not download:
            raise DataUnavailableError(
                f"{name} lacks {len(missing)} of its {len(entries)} files, and downloads are off. "
                f"Run `sclib download {name}` without SCLIB_OFFLINE, or save {missing[0].url} as "
                f"{missing[0].file} under {cache_folder()} or under the folder SCLIB_DATA."
            )
        total = sum(int(entry.size or 0) for entry in missing)
        with tqdm(desc=name, total=total or None, unit="B", unit_scale=True) as bar:
            for entry in missing:
                _download(entry, bar)
    return [path or cache_folder() / entry.file for entry, path in found.items()]


def _find(entry: Entry, download: bool) -> Path | None:
    """Return a good copy of the file, or None if one can still be put in the cache."""
    cached = cache_folder() / entry.file
    own = os.environ.get("SCLIB_DATA")
    places = [Path(own).expanduser() / entry.file, cached] if own else [cached]
    present = [path for path in places if path.exists()]
    good = next((path for path in present if entry.matches(path)), None)
    if present and good != present[0]:
        problem = "is damaged, incomplete or another file: its checksum differs."
        if good is None and (cached in present or not download):
            raise ChecksumError(
                f"{present[-1]} {problem} It was left as it is. Move it away to allow a download, "
                f"or replace it with {entry.url}"
            )
        warnings.warn(f"{present[0]} {problem} Using the cache instead.", stacklevel=2)
    return good


def _download(entry: Entry, bar: tqdm) -> None:
    import pooch  # Importing it in a notebook without widgets prints a warning.

    target = cache_folder() / entry.file
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.{uuid.uuid4().hex}.part")
    try:
        try:
            with partial.open("wb") as stream:
                downloader = pooch.HTTPDownloader(chunk_size=2**16, timeout=30)
                downloader(entry.url, CallbackIOWrapper(bar.update, stream, "write"), None)
        except OSError as error:  # The base of requests' errors, and of a full disk's.
            raise OSError(
                f"Could not download {entry.url} ({error}). Finished files are kept: "
                f"try again, or save that file as {target}"
            ) from error
        if not entry.matches(partial):
            raise ChecksumError(f"{entry.url} sent a file with another checksum; it was discarded.")
        if not target.exists():
            partial.replace(target)
        elif not entry.matches(target):
            raise ChecksumError(f"Another file appeared at {target}; it was left as it is.")
    finally:
        partial.unlink(missing_ok=True)
