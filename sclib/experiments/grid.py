"""Fit every method on every data set with every seed, in parallel, skipping stored rows."""

import json
import platform
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from tqdm import tqdm

from sclib import __version__, metrics
from sclib.datasets.dataset import Dataset, Subset, digests
from sclib.experiments.rows import FORMAT, KEY, MEASURED, Row, RowStore, key_of
from sclib.experiments.settings import bind, describe, steps_of
from sclib.views import take


def run_grid(
    datasets: Sequence[Dataset | Subset],
    methods: Mapping[str, Any],
    seeds: Iterable[int] = (0,),
    *,
    cuts: int = 1,
    store: str | Path | None = None,
    known: pd.DataFrame | None = None,
    extras: Sequence[str] = (),
    n_jobs: int = -1,
    progress: bool = True,
) -> pd.DataFrame:
    """Return one row of scores for each data set, method and seed.

    The seed shuffles the samples and becomes each step's ``random_state``. The number of classes
    becomes the clusterer's ``n_clusters``. The labels themselves reach only the scorer.

    Parameters
    ----------
    datasets : sequence of Dataset or Subset
        Their names and tags become columns.
    methods : mapping
        From a name to any scikit-learn clusterer, or a pipeline that ends in one.
    seeds : iterable of int
        One run for each.
    cuts : int
        Rows for each fit. The further ones repeat only the last step, through the estimator's
        ``recut``, with other seeds. Above 1, the column ``cut`` numbers them.
    store : path, optional
        An SQLite file to which each row is saved as it finishes. A row found there is reused if
        the data, settings, seed and the method's ``version`` are unchanged.
    known : DataFrame, optional
        Earlier rows to reuse on the same terms. They are not copied into the store.
    extras : sequence of str
        Small fitted attributes, such as "n_iter_", to keep as JSON in the column ``extras``.
    n_jobs : int
        Worker processes, as in joblib. Use 1 for times that are to be compared.
    progress : bool
        Show a bar.
    """
    seeds = [int(seed) for seed in seeds]
    if not (datasets and methods and seeds and cuts > 0):
        raise ValueError("A grid needs at least one data set, one method, one seed and one cut.")
    reserved = {"format", "dataset", "method", "cut", *KEY, *MEASURED}
    if clashes := reserved & {tag for data in datasets for tag in data.tags}:
        raise ValueError(f"The tags {sorted(clashes)} have the names of result columns.")
    rows = RowStore(store) if store else None
    earlier = [] if known is None else known.to_dict("records")
    stored = {key_of(row): row for row in earlier} | (rows.read() if rows else {})

    descriptions = {name: describe(estimator) for name, estimator in methods.items()}
    plan: list[tuple[str, Row]] = []
    done: dict[str, Row] = {}
    pending = {}
    for data, data_hash in zip(datasets, digests(datasets), strict=True):
        for name, description in descriptions.items():
            for seed in seeds:
                head = {"dataset": data.name, **data.tags, "method": name, "seed": seed}
                head |= {"data_hash": data_hash, **description._asdict(), "format": FORMAT}
                heads = [_cut_head(head, cut) for cut in range(cuts)] if cuts > 1 else [head]
                # Without a version, equal descriptions do not prove that two methods are equal.
                keys = [key_of(row) + ("" if description.version else name) for row in heads]
                plan += zip(keys, heads, strict=True)
                found = [stored[key] for key in keys if key in stored]
                if sum(set(extras) <= json.loads(row["extras"]).keys() for row in found) == cuts:
                    done.update(zip(keys, found, strict=True))
                else:
                    pending[keys[0]] = (keys, heads, data, methods[name])

    if pending:
        # joblib would keep a memory map of every large X until the whole grid ends.
        parallel = joblib.Parallel(
            n_jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None
        )
        finished = parallel(
            joblib.delayed(_run)(keys, heads, data.X, data.y, estimator, extras)
            # Seeds vary fastest, so fits that share pre-trained weights seldom run at once.
            for keys, heads, data, estimator in pending.values()
        )
        before = len(done) // cuts
        with tqdm(
            total=before + len(pending),
            initial=before,
            unit="fit",
            disable=not progress,
            mininterval=1,
        ) as bar:
            for fit in finished:
                if rows:
                    rows.add(*fit.values())
                done.update(fit)
                bar.update()
    table = pd.DataFrame(
        [head | {name: done[key][name] for name in MEASURED} for key, head in plan]
    )
    last = [*MEASURED[:7], *KEY[:3], *MEASURED[7:], "format"]
    return table[[name for name in table if name not in last] + last]


def _cut_head(head: Row, cut: int) -> Row:
    """Return a cut's names. The first is the fit itself, and shares a plain grid's stored row."""
    return head | {"cut": cut, "settings": head["settings"] + f" # cut {cut}" * (cut > 0)}


def _run(
    keys: list[str], heads: list[Row], X: Any, y: np.ndarray, estimator: Any, extras: Sequence[str]
) -> dict[str, Row]:
    head = heads[0]
    estimator = bind(estimator, len(np.unique(y)), head["seed"])
    # Most benchmarks are sorted by class, which a method could profit from by accident.
    order = np.random.RandomState(head["seed"]).permutation(len(y))
    X = take(X, order)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = time.perf_counter()
        try:
            labels = estimator.fit_predict(X)
        except Exception as error:
            error.add_note(f"In {head['method']} on {head['dataset']}, seed {head['seed']}.")
            raise
        seconds = time.perf_counter() - start
        final = steps_of(estimator)[-1]
        streams = (np.random.RandomState([head["seed"], cut]) for cut in range(1, len(heads)))
        partitions = [labels, *(final.recut(stream) for stream in streams)]
    kept = {name: getattr(final, name, None) for name in extras}
    device = getattr(final, "device_", None)
    shared = {
        "seconds": round(seconds, 4),
        "warnings": " ".join(sorted({warning.category.__name__ for warning in caught})),
        "extras": json.dumps(kept, default=lambda value: value.tolist(), separators=(",", ":")),
        "software": software() + (f" torch {version('torch')}" if device else ""),
        "hardware": hardware() + ("" if device in (None, "cpu") else f" with {device}"),
    }
    rows = {}
    for key, head, found in zip(keys, heads, partitions, strict=True):
        scores = {name: round(score, 6) for name, score in metrics.scores(y[order], found).items()}
        rows[key] = head | scores | shared
    return rows


@cache
def software() -> str:
    """Name the versions that a result may depend on."""
    libraries = (f"{name} {version(name)}" for name in ("numpy", "scipy", "numba", "scikit-learn"))
    return " ".join([f"sclib {__version__}", *libraries])


@cache
def hardware() -> str:
    """Name the processor and count its usable cores."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(models, platform.processor() or platform.machine())} x{joblib.cpu_count()}"
