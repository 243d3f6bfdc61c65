"""One clustering job at a time in a process of its own, so that its peak memory is its own."""

import multiprocessing
import signal
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

import numpy as np
from linkage_oracle import people

from pydiar._utils.system import peak_memory_bytes
from pydiar.clustering.hierarchy import cluster, linkage


def returning(count):
    """A few people who return often and share some directions, in short and long clusters."""
    random = np.random.default_rng(0)
    shares = 1 / (np.arange(count // 3) + 10)
    labels = random.choice(len(shares), count, p=shares / shares.sum())
    centres = random.standard_normal((len(shares), 132)) * np.linspace(1.6, 0.4, 132)
    noise = random.standard_normal((count, 132)) * random.uniform(0.5, 1.3, (count, 1))
    return (centres[labels] + noise).astype(np.float32), labels


DATA = {
    "separate": lambda count: people(count, count // 10, 0.7),
    "noise": lambda count: people(count, 1, 1000),
    "blurred": lambda count: people(count, count // 10, 1),
    "returning": returning,
}
"""Vectors of 132 and their people. In `blurred`, half of a person's pairs are beyond 0.5."""


def condensed(vectors):
    """What pdist gives, in a tenth of its time."""
    count, vectors = len(vectors), vectors.astype(float)
    squares, matrix, end = (vectors**2).sum(1), np.empty(count * (count - 1) // 2), 0
    for first in range(0, count, 256):
        for i, row in enumerate(vectors[first : first + 256] @ vectors[first:].T, first):
            start, end = end, end + count - 1 - i
            matrix[start:end] = np.sqrt(squares[i] + squares[i + 1 :] - 2 * row[i + 1 - first :])
    return matrix


def routine(name):
    if name.startswith("fastcluster"):
        import fastcluster

        return partial(getattr(fastcluster, name.removeprefix("fastcluster.")), method="ward")
    if name == "scipy":
        from scipy.cluster import hierarchy

        return partial(hierarchy.linkage, method="ward")
    return {"linkage": linkage, "cluster": cluster}[name]


def _prepare(name, data, count, matrix, options):
    global _job
    vectors = DATA[data](count)[0]
    _job = partial(routine(name), condensed(vectors) if matrix else vectors, **options)


def _run(limit):
    signal.setitimer(signal.ITIMER_PROF, limit)  # That much CPU time ends the process; 0 is none.
    result = _job()
    signal.setitimer(signal.ITIMER_PROF, 0)
    return result


def measure(benchmark, name, data, count, matrix=False, limit=0, **options):
    """Times the routine `name` and returns its result, or None if it took `limit` CPU seconds."""

    def run():
        try:
            return process.submit(_run, limit).result()
        except BrokenProcessPool:
            return None

    benchmark.extra_info.update(options, routine=name, data=data, count=count, matrix=matrix)
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        process.submit(_prepare, name, data, count, matrix, options).result()
        result = benchmark.pedantic(run, rounds=10 if count <= 1000 else 1)
        if result is None:
            assert 0 < limit <= benchmark.stats["min"], "the process died of something else"
            benchmark.extra_info["more_than_seconds"] = limit
        else:
            megabytes = round(process.submit(peak_memory_bytes).result() / 1e6)
            benchmark.extra_info["peak_megabytes"] = megabytes
    print(f"\n{benchmark.stats['min']:.3g} s: {benchmark.extra_info}")
    return result
