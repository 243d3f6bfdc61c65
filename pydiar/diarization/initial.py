"""Cuts a recording into more clusters than it has speakers."""

from math import isqrt
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, edges, quantile, run_means, runs_at
from pydiar.clustering.hierarchy import linkage
from pydiar.clustering.tree import Tree, cut
from pydiar.core.config import Config
from pydiar.core.timeline import FRAME_RATE, STEP, WINDOW
from pydiar.diarization.resegmentation import Speech, resegment
from pydiar.diarization.whitening import whiten, with_embeddings
from pydiar.embedding.windows import WindowEmbeddings, in_parts, mean_fbank
from pydiar.features.base import Features
from pydiar.features.fbank import BANDS
from pydiar.features.mfcc import cosine_transform
from pydiar.models.model import Model
from pydiar.models.stats import channel

MOST_CLUSTERS = 120

_PAUSE_WINDOWS, _PAUSE_EVERY_WINDOWS, _MOST_PAUSES = 4, 40, 200
_SEGMENTS_PER_ROOT = 14
"""Ward's method takes quadratic time, so past 25 minutes segments grow with the length's root."""

_to_spectra = cosine_transform(BANDS, BANDS - 1)


class InitialClusters(NamedTuple):
    windows: Ints
    """Which of the recording's windows hold speech."""
    speech: Speech
    overlap_logits: Floats
    labels: Ints
    unsteadiness: float
    """Of the background, from 0 to 1. The more it changes, the less the vectors' distance says."""
    embeddings: WindowEmbeddings


def initial_clusters(
    model: Model, config: Config, features: Features, speech: Mask, least: int, threads: int = 1
) -> InitialClusters:
    windows, fbank = np.flatnonzero(run_means(speech, WINDOW)), features.fbank
    logits = run_means(features.vad_logits, WINDOW // STEP)
    clear = _clear(logits[windows], config.vad.clear_logit)
    pauses, shift = _pauses(logits[:, 0]), channel(features.mfcc[np.flatnonzero(speech)[::4]])
    every = np.concatenate([windows, pauses.ravel()])
    means = mean_fbank(fbank, every, threads)

    def vectors_of(some: Ints) -> Floats:
        mfcc = runs_at(features.mfcc, every[some], WINDOW)
        projections = model.jfa.projections(mfcc, shift, WINDOW)
        return np.hstack([projections @ model.jfa.frame_axes, _to_spectra(means[some])])

    embeddings = WindowEmbeddings(
        model.embedder, config.embedding, fbank, windows, means[: len(windows)], clear, threads
    )
    vectors, quiet = np.split(in_parts(vectors_of, np.arange(len(every)), threads), [len(windows)])
    background = quiet.reshape(*pauses.shape, vectors.shape[1]).mean(axis=1)
    unsteadiness = whiten(vectors, clear, background, config.clustering)
    if unsteadiness:
        share = config.clustering.network_share * unsteadiness
        vectors = with_embeddings(vectors, embeddings.of_all(), clear, share)
    spoken = Speech(vectors, embeddings.weights, np.diff(windows, prepend=-2) > 1)
    count = min(3 + round(np.sqrt(len(windows) * WINDOW / FRAME_RATE)), MOST_CLUSTERS)
    labels = _by_ward(spoken, max(count, least + 2), config.clustering.segment_windows, threads)
    labels = resegment(spoken, labels, config.resegmentation, least, threads)
    return InitialClusters(windows, spoken, logits[windows, 1], labels, unsteadiness, embeddings)


def _clear(logits: Floats, clear_logit: float) -> Mask:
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
