"""One picture of a fit."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import sparse

from sclib.diagnostics import Diagnosis
from sclib.experiments.plots import WIDTH

_SHOWN, _PIXELS = 3000, 300


def overview(model: Any, diagnosis: Diagnosis, images: np.ndarray | None = None) -> Figure:
    """Draw the coefficients, the spectrum, the dimensions, the samples' fit and any view weights.

    With ``images``, the samples themselves, it adds typical ones of the first 30 clusters.
    """
    labels, k = diagnosis.labels, len(diagnosis.dimensions)
    weights, evidence = getattr(model, "view_weights_", []), getattr(model, "count_evidence_", {})
    optional = {"weights": len(weights) > 1, "count": evidence, "typical": images is not None}
    names = ["matrix", "spectrum", "dimensions", "samples", *filter(optional.get, optional)]
    columns = 2 if len(names) == 4 else 3
    lines = np.append(names, ["."] * (-len(names) % columns)).reshape(-1, columns).tolist()
    figure, panels = plt.subplot_mosaic(
        lines, figsize=(WIDTH, 3 * len(lines)), layout="constrained"
    )

    _matrix(
        panels["matrix"], getattr(model, "representation_matrix_", model.affinity_matrix_), labels
    )
    places = np.arange(1, len(diagnosis.spectrum) + 1)
    panels["spectrum"].scatter(places, diagnosis.spectrum, 12, np.where(places <= k, "C0", "gray"))
    panels["spectrum"].set(title="The Laplacian's spectrum", xlabel="eigenvalue")
    panels["dimensions"].bar(range(k), diagnosis.dimensions)
    panels["dimensions"].set(title="Each cluster's dimension", xlabel="cluster")
    panels["dimensions"].yaxis.set_major_locator(MaxNLocator(integer=True))
    some = slice(None, None, -(-len(labels) // _SHOWN))
    points = diagnosis.residual[some], diagnosis.confidence[some]
    panels["samples"].scatter(*points, 4, labels[some] % 20, cmap="tab20", vmin=0, vmax=19)
    panels["samples"].set(
        title="The samples", xlabel="residual", ylabel="confidence", ylim=(0, 1.02)
    )
    if "weights" in panels:
        panels["weights"].bar(range(1, len(weights) + 1), weights)
        panels["weights"].set(title="The views' weights", xlabel="view")
    if "count" in panels:
        panels["count"].bar(list(evidence), list(evidence.values()))
        panels["count"].set(title="Evidence for each count", xlabel="clusters")
    for name in panels.keys() & {"spectrum", "dimensions", "weights", "count"}:
        panels[name].xaxis.set_major_locator(MaxNLocator(6, integer=True))
    if images is not None:
        _typical(panels["typical"], images, diagnosis.typical[:30])
    return figure


def _matrix(axes: Axes, C: Any, labels: np.ndarray) -> None:
    """Sum magnitudes into a small image, so that a sparse matrix of any size can be seen."""
    size = min(len(labels), _PIXELS)
    bins = np.argsort(np.argsort(labels, kind="stable")) * size // len(labels)
    pool = sparse.csr_array((np.ones(len(bins)), (bins, np.arange(len(bins)))))
    image = sparse.coo_array(pool @ abs(C) @ pool.T).toarray()
    axes.imshow(image, cmap="Greys", vmax=np.quantile(image[image > 0], 0.9))
    axes.set(title="Coefficients, sorted by cluster", xticks=[], yticks=[])
    axes.spines[:].set_visible(True)


def _typical(axes: Axes, images: np.ndarray, typical: list[np.ndarray]) -> None:
    count = max(5, len(typical))
    grey = (
        images[np.resize(rows, count)].reshape(count, *images.shape[1:3], -1).mean(-1)
        for rows in typical
    )
    axes.imshow(np.vstack([np.hstack(list(line)) for line in grey]), cmap="gray")
    axes.set(title="Typical samples, a cluster a line", xticks=[], yticks=[], frame_on=False)
