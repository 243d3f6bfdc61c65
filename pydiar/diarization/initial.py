"""Cuts a recording into more clusters than it has speakers."""

from collections.abc import Callable
from functools import partial
from math import isqrt
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, edges, quantile, run_means, unit
from pydiar.clustering.hierarchy import linkage
from pydiar.clustering.tree import Tree, cut
from pydiar.core.config import Config
from pydiar.core.job import Job
from pydiar.core.timeline import FRAME_RATE, STEP, WINDOW
from pydiar.diarization.resegmentation import Speech, resegment
from pydiar.diarization.whitening import whitened
from pydiar.embedding.cohort import normalised
from pydiar.embedding.windows import embed_windows, mean_fbank
from pydiar.features.base import Features
from pydiar.features.fbank import BANDS
from pydiar.features.mfcc import cosine_transform
from pydiar.models.model import Model

MOST_CLUSTERS = 120

_PAUSE_WINDOWS, _PAUSE_EVERY_WINDOWS, _MOST_PAUSES = 4, 40, 200
_SEGMENTS_PER_ROOT = 14
"""Ward's method takes quadratic time, so past 25 minutes segments grow with the length's root."""

SPECTRUM = BANDS - 1
"""The first values of a window's vector. The rest are its embedding."""
to_spectra = cosine_transform(BANDS, SPECTRUM)


class InitialClusters(NamedTuple):
    windows: Ints
    """Which of the recording's windows hold speech."""
    speech: Speech
    overlap_logits: Floats
    labels: Ints
    network_share: float
    """Of the window embeddings in the vectors' power."""
    embeddings: Floats
    """Of each of those windows."""
    bounds: tuple[int, int]
    """The least and the most speakers."""
    directions: Callable[[Floats], Floats] = unit
    """From sums of those embeddings to the unit vectors that are compared."""


def initial_clusters(
    model: Model,
    config: Config,
    features: Features,
    speech: Mask,
    bounds: tuple[int, int],
    job: Job,
) -> InitialClusters:
    windows, threads = np.flatnonzero(run_means(speech, WINDOW)), job.threads
    logits = run_means(features.vad_logits, WINDOW // STEP)
    clear = clear_windows(logits[windows], config.vad.clear_logit)
    embedded = job.cache.get("windows")
    if embedded is None or not np.array_equal(embedded.windows, windows):
        embedded = embed_windows(
            model.embedder, config.embedding, features.fbank, windows, clear, threads
        )
        job.cache["windows"] = embedded
    pauses = _pauses(logits[:, 0])
    means = mean_fbank(features.fbank, np.concatenate([windows, pauses.ravel()]), threads)
    spectra, quiet = np.split(to_spectra(means), [len(windows)])
    background = quiet.reshape(*pauses.shape, SPECTRUM).mean(axis=1)
    vectors, whitening = whitened(spectra, embedded.vectors, clear, background, config.clustering)
    spoken = Speech(vectors, embedded.weights, np.diff(windows, prepend=-2) > 1)
    labels, share = initial_labels(spoken, config, bounds[0], threads), whitening.network_share
    directions = partial(normalised, cohort=model.cohort.embeddings, config=config.embedding)
    return InitialClusters(
        windows, spoken, logits[windows, 1], labels, share, embedded.vectors, bounds, directions
    )


def initial_labels(speech: Speech, config: Config, least: int, threads: int) -> Ints:
    count = min(3 + round(np.sqrt(len(speech.vectors) * WINDOW / FRAME_RATE)), MOST_CLUSTERS)
    labels = _by_ward(speech, max(count, least + 2), config.clustering.segment_windows, threads)
    return resegment(speech, labels, config.resegmentation, least, threads)


def clear_windows(logits: Floats, clear_logit: float) -> Mask:
    """Where one person surely speaks."""
    speech, overlap = logits.T
    # Music or a crowd can pass for a second speaker throughout, and must leave something clear.
    clear: Mask = (overlap < max(quantile(overlap, 0.75), 0)) & (speech > clear_logit)
    return clear if clear.sum() >= 10 else np.ones_like(clear)


def _pauses(speech_logits: Floats) -> Ints:
    """Groups of windows without speech, spread over the recording."""
    quiet = np.flatnonzero(speech_logits < 0)
    groups = quiet[: len(quiet) // _PAUSE_WINDOWS * _PAUSE_WINDOWS].reshape(-1, _PAUSE_WINDOWS)
    stretch = max(_PAUSE_EVERY_WINDOWS, len(speech_logits) // _MOST_PAUSES)
    return groups[np.unique(groups[:, 0] // stretch, return_index=True)[1]]


def _by_ward(speech: Speech, clusters: int, usual_length: int, threads: int) -> Ints:
    """Ward's method on segments of about a second, which never span a pause."""
    count = len(speech.vectors)
    length = min(max(count // clusters, 1), max(usual_length, isqrt(count) // _SEGMENTS_PER_ROOT))
    run, starts = np.cumsum(speech.after_pause) - 1, np.flatnonzero(speech.after_pause)
    lengths = np.bincount(run)
    parts = -(-lengths // length)
    within = (np.arange(count) - starts[run]) * parts[run] // lengths[run]
    segments: Ints = (np.cumsum(parts) - parts)[run] + within
    if segments[-1] == 0:
        return segments
    sizes = np.bincount(segments, speech.weights).astype(np.float32)
    bounds = edges(segments, -1)
    firsts, ends = bounds[:-1], bounds[1:]
    means = np.zeros((len(sizes), speech.vectors.shape[1]), np.float32)
    for offset in range(length):  # a window of every segment at a time, so nothing large is copied
        at = np.minimum(firsts + offset, count - 1)
        shares = speech.weights[at] * (firsts + offset < ends) / sizes
        means += shares[:, None] * speech.vectors[at]
    tree = Tree(len(sizes), linkage(means, sizes=sizes, jobs=threads))
    return cut(tree, clusters=clusters)[segments]
