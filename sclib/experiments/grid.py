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
    if not (datasets and methods and seeds):
        raise ValueError("A grid needs at least one data set, one method and one seed.")
    reserved = {"format", "dataset", "method", *KEY, *MEASURED}
    if clashes := reserved & {tag for data in datasets for tag in data.tags}:
        raise ValueError(f"The tags {sorted(clashes)} have the names of result columns.")
    rows = RowStore(store) if store else None
    earlier = [] if known is None else known.to_dict("records")
    stored = {key_of(row): row for row in earlier} | (rows.read() if rows else {})

    descriptions = {name: describe(estimator) for name, estimator in methods.items()}
    plan, done, pending = [], {}, {}
    for data, data_hash in zip(datasets, digests(datasets), strict=True):
        for name, description in descriptions.items():
            for seed in seeds:
                head = {"dataset": data.name, **data.tags, "method": name, "seed": seed}
                head |= {"data_hash": data_hash, **description._asdict(), "format": FORMAT}
                # Without a version, equal descriptions do not prove that two methods are equal.
                key = key_of(head) + ("" if description.version else name)
                plan.append((key, head))
                if key in stored and set(extras) <= json.loads(stored[key]["extras"]).keys():
                    done[key] = stored[key]
                else:
                    pending[key] = (head, data, methods[name])

    if pending:
        # joblib would keep a memory map of every large X until the whole grid ends.
        parallel = joblib.Parallel(
            n_jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None
        )
        finished = parallel(
            joblib.delayed(_run)(key, head, data.X, data.y, estimator, extras)
            for key, (head, data, estimator) in pending.items()
        )
        total = len(done) + len(pending)
        with tqdm(
            total=total, initial=len(done), unit="fit", disable=not progress, mininterval=1
        ) as bar:
            for key, row in finished:
                if rows:
                    rows.add(row)
                done[key] = row
                bar.update()
    table = pd.DataFrame(
        [head | {name: done[key][name] for name in MEASURED} for key, head in plan]
    )
    last = [*MEASURED[:7], *KEY[:3], *MEASURED[7:], "format"]
    return table[[name for name in table if name not in last] + last]


def _run(
    key: str, head: Row, X: Any, y: np.ndarray, estimator: Any, extras: Sequence[str]
) -> tuple[str, Row]:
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
    kept = {name: getattr(final, name, None) for name in extras}
    return key, {
        **head,
        **{name: round(score, 6) for name, score in metrics.scores(y[order], labels).items()},
        "seconds": round(seconds, 4),
        "warnings": " ".join(sorted({warning.category.__name__ for warning in caught})),
        "extras": json.dumps(kept, default=lambda value: value.tolist(), separators=(",", ":")),
        "software": software(),
        "hardware": hardware(),
    }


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
