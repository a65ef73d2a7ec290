"""What the readers take and return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from sclib.resources import require_memory
from sclib.views import Views


@dataclass(frozen=True)
class Options:
    """Answers for files that can be read in more than one way. Each is an option of the command.

    Columns are given by name, or by number from 1.
    """

    id: str | None = None  # the column or variable that names the samples
    label: str | None = None  # the one of true labels, which are only scored
    drop: Sequence[str] = ()  # columns to leave out
    keep: Sequence[str] = ()  # columns that are features, although they look like ids or labels
    header: Literal["yes", "no"] | None = None
    variable: Sequence[str] = ()  # the arrays, or sheets, that hold the views
    samples: Literal["rows", "columns"] | None = None
    decimal: Literal[".", ","] | None = None
    size: int | None = None  # the side to which a folder's images are resized
    encoding: str = "utf-8-sig"


@dataclass
class Samples:
    """Views of some samples, with their ids and labels if the files have any.

    ``notes`` say how the files were read.
    """

    views: list[Any]
    ids: np.ndarray | None = None
    labels: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    names: set[str] = field(default_factory=set, repr=False)  # what options may refer to

    @property
    def X(self) -> Any:
        """The one view, or the list of several."""
        return self.views[0] if len(self.views) == 1 else Views(self.views)

    @property
    def n_samples(self) -> int:
        """The number of samples."""
        return self.views[0].shape[0]


def role_of(name: str) -> str | None:
    """Return "id" or "label" if a column's or variable's name says that it is one."""
    words = name.casefold().replace("_", " ").replace("-", " ").replace(".", " ").split()
    if "".join(words) in _LABELS or words[-1:] in (["label"], ["labels"], ["class"]):
        return "label"
    camel = name.endswith(("Id", "ID")) and name[:-2].isalpha() and not name.isupper()
    return "id" if "".join(words) in _IDS or words[-1:] == ["id"] or camel else None


_IDS = {"ids", "index", "name", "names", "sample", "file", "filename", "unnamed:0", "sampleid"}
_LABELS = {
    *("target", "targets", "cluster", "category", "group", "truth", "groundtruth"),
    *("gt", "gnd", "truelabel", "classes", "classid", "clusterid", "labelid", "categoryid"),
}


def require_room(values: int, bytes_each: int) -> None:
    """Refuse, before reading it, a file whose values would not fit in memory."""
    require_memory(values * bytes_each, "Reading it", "Cluster a part of it.")
