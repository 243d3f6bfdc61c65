"""JFA's kernels beside their peers, on one core, with the shipped model and meet56ch."""

import os
import subprocess
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from process import timed
from sizes import scaled
from threadpoolctl import threadpool_limits

from pydiar.features.mfcc import mfcc_of_blocks
from pydiar.fitting.jfa import speech_by_speaker
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.linking import distance
from pydiar.linking.blas import inverses
from pydiar.models.model import load_model
from pydiar.models.stats import Statistics

HOUR = scaled(360_000)
CLUSTERS = scaled(1262)  # as in the paper's largest set
SAMPLED_ROWS = 12  # of the distance matrix: NumPy takes minutes over all of them


@pytest.fixture(scope="module")
def jfa():
    with threadpool_limits(1):
        yield load_model().jfa


@pytest.fixture(scope="module")
def sessions(corpora):
    """Each speaker's frames in each recording."""
    found = []
    for name, turns in read_rttm(corpora / "meet56ch/ref.rttm").items():
        audio = open_audio(corpora / f"meet56ch/audio/{name}.flac")
        found += speech_by_speaker(mfcc_of_blocks(audio.mono_blocks()), turns).values()
    return found


def labelled(sessions, length):
    labels = np.repeat(np.arange(len(sessions)), list(map(len, sessions)))[:length]
    return np.concatenate(sessions)[:length], labels, labels[-1] + 1


@pytest.fixture(scope="module")
def clusters(jfa, sessions):
    """Sessions cut at random into clusters from a few frames to minutes long."""
    frames, labels, count = labelled(sessions[:CLUSTERS], None)
    starts = np.diff(labels, prepend=0).astype(bool)
    inner = np.flatnonzero(~starts)[1:]
    starts[np.random.default_rng(0).choice(inner, CLUSTERS - count, False)] = True
    statistics = jfa.statistics(frames, np.cumsum(starts), CLUSTERS)
    return jfa.factors(statistics), statistics.counts


def numpy_statistics(ubm, frames, labels, clusters):
    """Float32 throughout: two products and one pass of exp, in blocks that stay in cache."""
    precisions = 1 / ubm.variances
    bias = np.log(ubm.weights) + (np.log(precisions) - ubm.means**2 * precisions).sum(axis=1) / 2
    scorer = np.vstack([bias, (ubm.means * precisions).T, -precisions.T / 2])
    width = 1 + frames.shape[1]
    sums = np.zeros((clusters, len(bias), width), np.float32)
    for cluster, own in enumerate(np.split(frames, np.flatnonzero(np.diff(labels)) + 1)):
        own = own - own.mean(axis=0)
        terms = np.column_stack([np.ones(len(own), np.float32), own, own**2])
        for block in np.split(terms, range(512, len(terms), 512)):
            shares = block @ scorer
            shares -= shares.max(axis=1, keepdims=True)
            np.exp(np.maximum(shares, -40, out=shares), out=shares)  # denormals would be slow
            sums[cluster] += shares.T @ (block[:, :width] / shares.sum(axis=1, keepdims=True))
    return Statistics(sums[..., 0], (sums[..., 1:] - sums[..., :1] * ubm.means) * precisions**0.5)


def numpy_hotelling(factors, frames, covariances, row):
    """One row's distances to all the later ones, in batches."""
    found = []
    for first in range(row + 1, len(factors), 16):
        others = slice(first, first + 16)
        m, n, gaps = frames[row], frames[others], factors[others] - factors[row].astype(float)
        scatters = covariances[others] * (n - 1)[:, None, None]
        scatters += (m - 1) * covariances[row]
        solved = np.linalg.solve(scatters, gaps[..., None])[..., 0]
        found.append(m * n / (m + n) * (m + n - 2) * np.vecdot(gaps, solved))
    return np.concatenate(found)


def report(benchmark, peer, peer_seconds, **errors):
    seconds = benchmark.stats["min"]
    benchmark.extra_info.update(peer=peer, peer_seconds=peer_seconds, **errors)
    print(f"\n{seconds:.3f} s, {peer} {peer_seconds:.2f} s: {peer_seconds / seconds:.1f}x", errors)


def relative_error(found, expected):
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def test_an_hour_of_statistics_beside_numpy(benchmark, jfa, sessions):
    hour = labelled(sessions, HOUR)
    ours = benchmark.pedantic(jfa.statistics, hour, rounds=4)
    peer = partial(numpy_statistics, jfa.ubm, *hour)
    error = relative_error(jfa.factors(ours), jfa.factors(peer()))
    seconds = min(timeit.repeat(peer, number=1, repeat=2))
    report(benchmark, "NumPy", seconds, factor_error=error)
    assert error < 0.01


def test_ten_minutes_of_statistics_beside_bob(benchmark, jfa, sessions, tmp_path):
    if "PYDIAR_BOB_PYTHON" not in os.environ:
        pytest.skip("set PYDIAR_BOB_PYTHON to a Python with bob.learn.em (docs/contributing.md)")
    frames = np.concatenate([own - own.mean(axis=0) for own in sessions])[: HOUR // 6]
    ours = benchmark.pedantic(jfa.statistics, (frames, np.zeros(len(frames), int), 1), rounds=5)
    exchange, script = tmp_path / "bob.npz", Path(__file__).with_name("bob_statistics.py")
    np.savez(exchange, frames=frames, **jfa.to_arrays())
    command = [os.environ["PYDIAR_BOB_PYTHON"], script, exchange]
    subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    with np.load(exchange) as bob:
        error = relative_error(ours.counts[0], bob["counts"])
        report(benchmark, "bob.learn.em", float(bob["seconds"]), count_error=error)
    assert error < 0.01


def test_hotelling_beside_numpy(benchmark, jfa, clusters):
    """Our time includes the covariances. NumPy is given them, and is scaled from some rows."""
    factors, counts = clusters
    covariances, frames = inverses(jfa.precisions(counts)), distance.frames_in(counts)
    ours = benchmark.pedantic(distance.hotelling, (jfa, factors, counts), rounds=1)
    rows = np.unique(np.linspace(0, CLUSTERS - 2, SAMPLED_ROWS, dtype=int))
    peer = partial(numpy_hotelling, factors, frames, covariances)
    exact, seconds = timed(lambda: np.concatenate([*map(peer, rows)]))
    seconds *= len(ours) / len(exact)
    sampled = np.isin(np.triu_indices(CLUSTERS, 1)[0], rows)
    error = float(np.abs(ours[sampled] / exact - 1).max())
    report(benchmark, "NumPy", seconds, worst_error=error)
    assert error < 1e-4


def test_symmetric_kl(benchmark, jfa, clusters):
    benchmark.pedantic(distance.symmetric_kl, (jfa, *clusters), rounds=1)


def test_one_recordings_factors(benchmark, jfa, sessions):
    benchmark.pedantic(jfa.factors, (jfa.statistics(*labelled(sessions[:8], None)),), rounds=20)
