"""Diarizes channels with speakers of their own, as in a call or a track per person.

Each track's own speech is cut out, and so is what the mix has beyond that. Joined end to end, it
is diarized and reclustered by track. Back at their times, the tracks overlap by themselves.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, runs_at, stacked
from pydiar.core.job import Job
from pydiar.core.multichannel_config import MultichannelConfig, TrackConfig
from pydiar.core.timeline import STEP, runs
from pydiar.diarization.base import Diarizer
from pydiar.features.base import Features
from pydiar.models.jfa import Jfa
from pydiar.multichannel.reclustering import Observed, by_step, recluster, renamed


def typical_advantages(
    talking: Mask, levels: Floats, advantages: Floats, speech_logits: Floats, config: TrackConfig
) -> Floats:
    """For each track, how far its speakers stand out, or zero if they are not its own.

    Music beside speech, or a fault in one microphone of an array, makes a channel the louder too.
    So at least two tracks must each be louder for their own speech than for the others', and
    about as clearly speech as the best.
    """
    typical, rises, logits = np.zeros((3, len(talking)))
    for track in np.flatnonzero(talking.sum(axis=1) >= config.least_steps):
        own = talking[track]
        solo = (
            np.count_nonzero(talking.sum(axis=0)[own] == 1) >= config.least_solo_share * own.sum()
        )
        share = config.typical_quantile if solo else config.overlapped_quantile
        typical[track] = np.quantile(advantages[track, own], share)
        logits[track] = np.median(speech_logits[track, own])
        rises[track] = np.inf  # one who never stops leaves nothing to compare with
        if len(others := levels[track, talking.any(axis=0) & ~own]) >= config.least_steps:
            share = config.typical_quantile
            rises[track] = np.quantile(levels[track, own], share) - np.quantile(others, share)
    stands_out = typical >= config.least_advantage_db
    clear = logits >= config.least_logit_share * logits.max()
    sure = stands_out & clear & (rises >= config.least_rise_db)
    return typical * stands_out if sure.sum() >= 2 else np.zeros(len(talking))


def with_the_rest(talking: Mask, speech: Mask, keep_all: bool, config: TrackConfig) -> Mask:
    """Adds a track for the mix, which talks where there is `speech` that no track owns.

    A short stretch beside a track's speech is a pause or an edge: that track's, with `keep_all`.
    """
    talking = np.vstack([talking, speech & ~talking.any(axis=0)])
    for start, end in runs(talking[-1]):
        beside = talking[:-1, max(start - 1, 0) : end + 1].any(axis=1)
        if end - start < config.shortest_rest_steps and beside.any():
            talking[-1, start:end], talking[beside.argmax(), start:end] = False, keep_all
    return talking


def diarize_tracks(
    jfa: Jfa,
    config: MultichannelConfig,
    diarizer: Diarizer,
    tracks: Sequence[Features],
    talking: Mask,
    advantage: float,
    speakers: tuple[int, int] | None,
) -> Ints:
    """Tracks x 2 x steps of labels: who leads on each track, and who else speaks on it.

    The last track is the mix. The clearer the tracks' `advantage`, the more they count.
    """
    kept = talking.copy()
    for shift in range(1, config.tracks.pause_steps + 1):
        kept[:, shift:] |= talking[:, :-shift]
    joined = concatenated(map(_at_steps, tracks, map(np.flatnonzero, kept)))
    speech = talking[kept]
    clusters, seconds = (
        by_step(found)[speech]
        for found in diarizer(joined, speech.repeat(STEP), Job(speakers=speakers))[0]
    )
    locations, times = np.nonzero(talking)
    observed = Observed(times, clusters, locations, joined.vad_logits[speech, 0] > 0)
    similarity = np.eye(len(tracks))
    similarity[-1, :-1] = similarity[:-1, -1] = 0.5
    mfcc = runs_at(joined.mfcc, np.flatnonzero(speech), STEP)
    of_two, of_more = config.tracks.shared_track_nats
    one_track = of_two if np.count_nonzero(talking[:-1].any(axis=1)) == 2 else of_more
    least, most = config.reclustering.location_nats, config.tracks.most_nats
    nats = one_track, float(np.clip(advantage, least, most))
    leading = recluster(jfa, config.reclustering, mfcc, observed, similarity, nats, speakers)

    # A second speaker on a track is crosstalk, unless they are its own and no other track talks.
    second = renamed(seconds, observed, leading)
    steps = np.zeros((len(tracks), leading.max() + 1))
    np.add.at(steps, (locations, leading), 1)
    is_own = (steps.argmax(axis=0)[second] == locations) & (talking.sum(axis=0)[times] == 1)
    labels = np.full((len(tracks), 2, talking.shape[1]), -1, np.int16)
    labels[locations, 0, times] = leading
    labels[locations, 1, times] = np.where(is_own, second, -1)
    return labels


def concatenated(parts: Iterable[Features]) -> Features:
    mfcc, logits, fbank = stacked((one.mfcc, one.vad_logits, one.fbank) for one in parts)
    return Features(0, mfcc, logits, fbank)


def _at_steps(track: Features, steps: Ints) -> Features:
    mfcc, fbank = (runs_at(frames, steps, STEP) for frames in (track.mfcc, track.fbank))
    return Features(0, mfcc, track.vad_logits[steps], fbank)
