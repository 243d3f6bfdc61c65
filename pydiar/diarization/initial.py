"""Cuts a recording into more clusters than it has speakers."""

from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, quantile, run_means, runs_at
from pydiar.core.timeline import FRAME_RATE
from pydiar.diarization.counting import over_cluster
from pydiar.diarization.resegmentation import Speech, refine
from pydiar.diarization.whitening import whiten, with_voices
from pydiar.embedding.windows import ROW, Voices, in_parts, mean_bands, weights_of
from pydiar.features.fbank import BANDS
from pydiar.features.frontend import Heard
from pydiar.features.mfcc import cosine_transform
from pydiar.models.convnet import STEP
from pydiar.models.model import Model
from pydiar.models.stats import channel
from pydiar.vad.binarize import CLEAR_ODDS

MOST_CLUSTERS = 120

_PAUSE_ROWS, _PAUSE_EVERY_ROWS, _MOST_PAUSES = 4, 40, 200
_VOICE_SHARE = 0.5
_HEARD_SHARE, _LEAST_HEARD, _MOST_HEARD = 0.35, 24, 160
"""Of each cluster's rows, for its voice."""

_to_spectra = cosine_transform(BANDS, BANDS - 1)


class Draft(NamedTuple):
    rows: Ints
    """Which of the recording's rows hold speech."""
    speech: Speech
    overlap_odds: Floats
    labels: Ints
    unsteadiness: float
    """Of the background, from 0 to 1. The more it changes, the less the points' distance says."""
    voices: Voices

    def cluster_voices(self) -> Floats:
        """A vector for each cluster, from its clean rows if it has any."""
        groups, most, usual = [], [], len(self.labels) / (self.labels.max() + 1)
        for label in range(self.labels.max() + 1):
            own = np.flatnonzero(self.labels == label)
            if np.count_nonzero(clean := self.speech.weights[own] == 1):
                own = own[clean]
            groups.append(own)
            most.append(
                min(max(int(_HEARD_SHARE * max(len(own), usual)), _LEAST_HEARD), _MOST_HEARD)
            )
        return self.voices.of_groups(groups, most)


def draft(model: Model, heard: Heard, speech: Mask, least: int, threads: int = 1) -> Draft:
    rows = np.flatnonzero(run_means(speech, ROW))
    odds = run_means(heard.odds, ROW // STEP)
    clean = _clean(odds[rows])
    pauses, shift = _pauses(odds[:, 0]), channel(heard.cepstra[np.flatnonzero(speech)[::4]])
    every = np.concatenate([rows, pauses.ravel()])
    levels = mean_bands(heard.bands, every, threads)

    def points_of(some: Ints) -> Floats:
        projections = model.jfa.rows(runs_at(heard.cepstra, every[some], ROW), shift, ROW)
        return np.hstack([projections @ model.jfa.frame_axes, _to_spectra(levels[some])])

    voices = Voices(model.voice, heard.bands, rows, levels[: len(rows)], clean, threads)
    points, quiet = np.split(in_parts(points_of, np.arange(len(every)), threads), [len(rows)])
    unsteadiness = whiten(points, clean, quiet.reshape(*pauses.shape, points.shape[1]).mean(axis=1))
    if unsteadiness:
        points = with_voices(points, voices.of_all(), clean, _VOICE_SHARE * unsteadiness)
    spoken = Speech(points, weights_of(clean), np.diff(rows, prepend=-2) > 1)
    clusters = min(3 + round(np.sqrt(len(rows) * ROW / FRAME_RATE)), MOST_CLUSTERS)
    labels = over_cluster(spoken, max(clusters, least + 2), threads)
    labels = refine(spoken, labels, least, threads)
    return Draft(rows, spoken, odds[rows, 1], labels, unsteadiness, voices)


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
