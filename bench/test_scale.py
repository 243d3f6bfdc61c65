"""`link` on simulated collections: what it adds to the clustering, and how its threshold holds."""

import gc
import time

import numpy as np
import pytest
from sizes import scaled

import pydiar
from pydiar import _core
from pydiar.evaluation.pairs import count_pairs
from pydiar.evaluation.simulation import draw_collection

THRESHOLDS = (0.01, 0.03, 0.1, 0.25, None, 0.75, 0.9, 0.97)


@pytest.mark.parametrize("jobs", [1, 2], ids=["one", "two"])
@pytest.mark.parametrize("dimensions", [128, 256])
def test_link_beside_its_clustering(benchmark, monkeypatch, dimensions, jobs):
    kernel, clusters, kernel_seconds = _core.link_centroids, scaled(100_000), []

    def timed_kernel(*arguments):
        start = time.perf_counter()
        merges = kernel(*arguments)
        kernel_seconds.append(time.perf_counter() - start)
        return merges

    monkeypatch.setattr(_core, "link_centroids", timed_kernel)
    recordings = draw_collection(clusters, 1, dimensions).recordings
    gc.collect()  # or the first sweeps over the drawn collection would fall within the timing
    benchmark.group = f"link, {clusters:,} clusters of {dimensions} dimensions"
    benchmark.pedantic(pydiar.link, (recordings,), {"jobs": jobs})
    print(f"\n{benchmark.stats['min']:.2f} s, of which clustering {sum(kernel_seconds):.2f} s")


@pytest.mark.parametrize("clusters", [1000, scaled(10_000), scaled(100_000)])
def test_thresholds(clusters):
    collection = draw_collection(clusters, seed=1)
    print(f"\nLinking error among {clusters:,} clusters, by threshold:")
    for threshold in THRESHOLDS:
        archive = pydiar.link(collection.recordings, threshold=threshold)
        ids = [person for one in archive.values() for person in one.speaker_table.speakers]
        error = collection.linking_error(np.unique(ids, return_inverse=True)[1])
        pairs = count_pairs(collection.people.tolist(), ids)
        found = f"pair recall {pairs.recall:.3f} at precision {pairs.precision:.3f}"
        print(f"{threshold or 'default'}: {error:.2%}, {found}")
