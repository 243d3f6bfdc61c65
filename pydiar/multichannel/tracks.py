"""Diarizes channels that each have talkers of their own, as in a call or a track per person.

Each track's own speech is cut out, and so is what the mix has beyond that. Joined end to end, it
is diarized by voice and regrouped by track. Back at their times, the tracks overlap by themselves.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, runs_at, stacked
from pydiar.core.job import Job
from pydiar.core.timeline import STEP, runs
from pydiar.diarization.base import Diarizer
from pydiar.features.base import Features
from pydiar.models.jfa import Jfa
from pydiar.multichannel.reclustering import PLACE_NATS, Observed, by_row, regroup, renamed

_LEAST_ROWS = 6
_LEAST_ADVANTAGE_DB, _LEAST_RISE_DB = 6.0, 4.0
_LEAST_ODDS_SHARE = 0.7
_TYPICAL = 0.7  # a quantile above the pauses in speech
_SOME_SHARE, _IN_PAUSES = 0.1, 0.9
"""One who hardly ever talks alone stands out only while the others draw breath."""
_MOST_NATS = 25.0
_SHORTEST_REST_ROWS = 10
_PAUSE_ROWS = 3


def typical_advantages(
    talking: Mask, levels: Floats, advantages: Floats, speech_odds: Floats
) -> Floats:
    """For each track, how far its talkers stand out, or zero if they are not really its own.

    Music beside a voice, or a fault in one microphone of an array, makes a channel the louder too.
    So at least two tracks must each be louder for their own talkers than for the others', and
    about as clearly speech as the best.
    """
    typical, rises, odds = np.zeros((3, len(talking)))
    for track in np.flatnonzero(talking.sum(axis=1) >= _LEAST_ROWS):
        own = talking[track]
        alone = np.count_nonzero(talking.sum(axis=0)[own] == 1) >= _SOME_SHARE * own.sum()
        typical[track] = np.quantile(advantages[track, own], _TYPICAL if alone else _IN_PAUSES)
        odds[track] = np.median(speech_odds[track, own])
        rises[track] = np.inf  # one who never stops leaves nothing to compare with
        if len(others := levels[track, talking.any(axis=0) & ~own]) >= _LEAST_ROWS:
            rises[track] = np.quantile(levels[track, own], _TYPICAL) - np.quantile(others, _TYPICAL)
    stands_out = typical >= _LEAST_ADVANTAGE_DB
    sure = stands_out & (rises >= _LEAST_RISE_DB) & (odds >= _LEAST_ODDS_SHARE * odds.max())
    return typical * stands_out if sure.sum() >= 2 else np.zeros(len(talking))


def with_the_rest(talking: Mask, speech: Mask, keep_all: bool) -> Mask:
    """Adds a row for the mix, which talks where there is `speech` that no track owns.

    A short stretch beside a track's speech is a pause or an edge: that track's, with `keep_all`.
    """
    talking = np.vstack([talking, speech & ~talking.any(axis=0)])
    for start, end in runs(talking[-1]):
        beside = talking[:-1, max(start - 1, 0) : end + 1].any(axis=1)
        if end - start < _SHORTEST_REST_ROWS and beside.any():
            talking[-1, start:end], talking[beside.argmax(), start:end] = False, keep_all
    return talking


def diarize_tracks(
    jfa: Jfa,
    diarizer: Diarizer,
    tracks: Sequence[Features],
    talking: Mask,
    advantage: float,
    speakers: tuple[int, int] | None,
) -> Ints:
    """Tracks x 2 x rows of labels: who leads on each track, and who else speaks on it.

    The last track is the mix. The clearer the tracks' `advantage`, the more they count.
    """
    kept = talking.copy()
    for shift in range(1, _PAUSE_ROWS + 1):
        kept[:, shift:] |= talking[:, :-shift]
    joined = concatenated(map(_at_steps, tracks, map(np.flatnonzero, kept)))
    speech = talking[kept]
    voices, seconds = (
        by_row(layer)[speech]
        for layer in diarizer(joined, speech.repeat(STEP), Job(speakers=speakers))[0]
    )
    places, times = np.nonzero(talking)
    observed = Observed(times, voices, places, joined.vad_logits[speech, 0] > 0)
    alike = np.eye(len(tracks))
    alike[-1, :-1] = alike[:-1, -1] = 0.5
    cepstra = runs_at(joined.mfcc, np.flatnonzero(speech), STEP)
    # Several people on one side of a call are common; on one track of many they are rare.
    one_track = PLACE_NATS * (1.25 if np.count_nonzero(talking[:-1].any(axis=1)) == 2 else 1.6)
    nats = one_track, float(np.clip(advantage, PLACE_NATS, _MOST_NATS))
    leading = regroup(jfa, cepstra, observed, alike, nats, speakers)

    # A second voice on a track is bleed, unless it is one of that track's own talkers.
    second = renamed(seconds, observed, leading)
    rows = np.zeros((len(tracks), leading.max() + 1))
    np.add.at(rows, (places, leading), 1)
    labels = np.full((len(tracks), 2, talking.shape[1]), -1, np.int16)
    labels[places, 0, times] = leading
    labels[places, 1, times] = np.where(rows.argmax(axis=0)[second] == places, second, -1)
    return labels


def concatenated(parts: Iterable[Features]) -> Features:
    mfcc, logits, fbank = stacked((one.mfcc, one.vad_logits, one.fbank) for one in parts)
    return Features(0, mfcc, logits, fbank)


def _at_steps(track: Features, steps: Ints) -> Features:
    mfcc, fbank = (runs_at(frames, steps, STEP) for frames in (track.mfcc, track.fbank))
    return Features(0, mfcc, track.vad_logits[steps], fbank)
