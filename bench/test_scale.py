"""`link` on simulated collections: what it adds to the clustering, and how its threshold holds."""

import gc
import time

import pytest

import pydiar
from pydiar.clustering.tree import merge_similar
from pydiar.evaluation.simulation import draw_collection
from pydiar.linking.calibrated import DEFAULT_THRESHOLD
from pydiar.linking.collection import Linker
from pydiar.pipelines.presets import settle

THRESHOLDS = (0.01, 0.03, 0.1, 0.25, DEFAULT_THRESHOLD, 0.75, 0.9, 0.97)


@pytest.mark.parametrize("jobs", [1, 2], ids=["one", "two"])
@pytest.mark.parametrize("dimensions", [132, 256])
def test_link_beside_its_clustering(benchmark, monkeypatch, dimensions, jobs):
    def timed(*arguments, **options):
        start = time.perf_counter()
        tree = merge_similar(*arguments, **options)
        benchmark.extra_info["clustering_seconds"] = time.perf_counter() - start
        return tree

    monkeypatch.setattr("pydiar.linking.calibrated.merge_similar", timed)
    recordings = draw_collection(100_000, 1, dimensions).recordings
    gc.collect()  # or the first sweeps over the drawn collection would fall within the timing
    benchmark.group = f"link, 100,000 clusters of {dimensions} dimensions"
    archive = benchmark.pedantic(pydiar.link, (recordings,), {"jobs": jobs})
    assert len(archive) == len(recordings)


@pytest.mark.parametrize("clusters", [1000, 10_000, 100_000])
def test_default_threshold(benchmark, clusters):
    collection = draw_collection(clusters, seed=1)

    def error(threshold):
        links = Linker(settle(), threshold).link(collection.recordings)
        return collection.linking_error(links.labels)

    benchmark.group = "every threshold"
    errors = benchmark.pedantic(lambda: {threshold: error(threshold) for threshold in THRESHOLDS})
    benchmark.extra_info["errors"] = errors
    assert errors[DEFAULT_THRESHOLD] <= min(errors.values()) + 0.03
