"""Cuts a recording into more clusters than it has speakers."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from pydiar.activity import CLEAR_ODDS
from pydiar.arrays import Floats, Ints, Mask, moving_means, quantile, run_means, runs_at, stacked
from pydiar.diarization.counting import over_cluster
from pydiar.diarization.refine import Speech, refine
from pydiar.diarization.space import whiten, with_voices
from pydiar.features.bands import BANDS
from pydiar.features.mfcc import cosine_transform
from pydiar.features.packed import NOTCH
from pydiar.hearing import Heard
from pydiar.linking.stats import channel
from pydiar.model import Model
from pydiar.network import STEP
from pydiar.threads import map_slices
from pydiar.timeline import FRAME_RATE
from pydiar.voice import spread, voice_rows

ROW = 2 * STEP
"""Frames for each row."""
MOST_CLUSTERS = 120

_UNSURE_WEIGHT = 0.02
_PAUSE_ROWS, _PAUSE_EVERY_ROWS, _MOST_PAUSES = 4, 40, 200
_CHANNEL_ROWS = 10
"""The mean of so many rows on either side stands for the channel, and for any music."""
_VOICE_SHARE = 0.5
_HEARD_SHARE, _LEAST_HEARD, _MOST_HEARD, _PIECE_ROWS = 0.35, 24, 160, 8
"""Of each cluster's rows, for its voice."""
_ROWS_AT_ONCE = 1536

_to_spectra = cosine_transform(BANDS, BANDS - 1)


class Draft(NamedTuple):
    rows: Ints
    """Which of the recording's rows hold speech."""
    speech: Speech
    overlap_odds: Floats
    labels: Ints
    unsteadiness: float
    """Of the background, from 0 to 1. The more it changes, the less the points' distance says."""
    listen: Callable[[Ints], Floats]
    """The voice network's vector for each of some rows of speech."""

    def voices(self) -> Floats:
        """A vector for each cluster: from a sample, unless the network has heard it all."""
        samples, usual = [], len(self.labels) / (self.labels.max() + 1)
        for label in range(self.labels.max() + 1):
            own = np.flatnonzero(self.labels == label)
            if np.count_nonzero(clean := self.speech.weights[own] == 1):
                own = own[clean]
            most = min(max(int(_HEARD_SHARE * max(len(own), usual)), _LEAST_HEARD), _MOST_HEARD)
            samples.append(own if self.unsteadiness else spread(own, most, _PIECE_ROWS))
        firsts = np.cumsum([0, *map(len, samples[:-1])])
        return np.add.reduceat(self.listen(np.concatenate(samples)), firsts)


def draft(model: Model, heard: Heard, speech: Mask, least: int, threads: int = 1) -> Draft:
    rows = np.flatnonzero(run_means(speech, ROW))
    odds = run_means(heard.odds, ROW // STEP)
    clean = _clean(odds[rows])
    weights = np.where(clean, np.float32(1), np.float32(_UNSURE_WEIGHT))

    def in_parts(compute: Callable[[Ints], Floats], items: Ints) -> Floats:
        parts = map_slices(lambda part: [compute(items[part])], len(items), _ROWS_AT_ONCE, threads)
        return stacked(parts)[0]

    def levels_of(some: Ints) -> Floats:
        return run_means(runs_at(heard.bands, some, ROW), ROW) * NOTCH

    def points_of(some: Ints) -> Floats:
        projections = model.jfa.rows(runs_at(heard.cepstra, every[some], ROW), shift, ROW)
        return np.hstack([projections @ model.jfa.frame_axes, _to_spectra(levels[some])])

    def voices_of(some: Ints) -> Floats:
        return voice_rows(model.voice, heard.bands, rows[some], ROW, means[some])

    pauses, shift = _pauses(odds[:, 0]), channel(heard.cepstra[np.flatnonzero(speech)[::4]])
    every = np.concatenate([rows, pauses.ravel()])
    levels = in_parts(levels_of, every)
    means = moving_means(levels[: len(rows)], weights, _CHANNEL_ROWS)
    points, quiet = np.split(in_parts(points_of, np.arange(len(every))), [len(rows)])
    unsteadiness = whiten(points, clean, quiet.reshape(*pauses.shape, points.shape[1]).mean(axis=1))
    listen: Callable[[Ints], Floats] = partial(in_parts, voices_of)
    if unsteadiness:
        voices = listen(np.arange(len(rows)))
        points = with_voices(points, voices, clean, _VOICE_SHARE * unsteadiness)
        listen = voices.__getitem__

    spoken = Speech(points, weights, np.diff(rows, prepend=-2) > 1)
    clusters = min(3 + round(np.sqrt(len(rows) * ROW / FRAME_RATE)), MOST_CLUSTERS)
    labels = over_cluster(spoken, max(clusters, least + 2), threads)
    labels = refine(spoken, labels, least, threads)
    return Draft(rows, spoken, odds[rows, 1], labels, unsteadiness, listen)


def _clean(odds: Floats) -> Mask:
    """Where one person surely speaks."""
    speech_odds, overlap_odds = odds.T
    # Music or a crowd can pass for a second voice throughout, and must leave something clean.
    one_voice = overlap_odds < max(quantile(overlap_odds, 0.75), 0)
    clean: Mask = one_voice & (speech_odds > CLEAR_ODDS)
    return clean if clean.sum() >= 10 else np.ones_like(clean)


def _pauses(speech_odds: Floats) -> Ints:
    """Groups of rows without speech, spread over the recording."""
    quiet = np.flatnonzero(speech_odds < 0)
    groups = quiet[: len(quiet) // _PAUSE_ROWS * _PAUSE_ROWS].reshape(-1, _PAUSE_ROWS)
    stretch = max(_PAUSE_EVERY_ROWS, len(speech_odds) // _MOST_PAUSES)
    return groups[np.unique(groups[:, 0] // stretch, return_index=True)[1]]
