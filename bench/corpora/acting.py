"""Casts voices as the speakers of an excerpt, and has them speak its turns."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import signal

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import FRAME_RATE, HOP, Turn
from pydiar.core.timeline import SAMPLE_RATE as RATE
from pydiar.errors import InputError
from pydiar.results.display import talk_times

from .voices import Voice


class Actor:
    """One person's unused speech, by session."""

    def __init__(self, voice: Voice) -> None:
        self.name = voice.name
        self.sessions = [audio / audio.std() for audio in (one.read() for one in voice.sessions)]

    @property
    def seconds_left(self) -> float:
        return sum(map(len, self.sessions)) / RATE

    def next_session(self) -> None:
        """So that a person's meetings differ in their source too."""
        self.sessions = self.sessions[1:] + self.sessions[:1]

    def say(self, seconds: float) -> Floats:
        """About that much speech, ending in the nearest dip in energy. Empty once all is used."""
        while self.sessions and len(self.sessions[0]) < RATE // 2:
            self.sessions.pop(0)
        if not self.sessions:
            return np.zeros(0, np.float32)
        source, wanted = self.sessions[0], int(seconds * FRAME_RATE)
        last = min(wanted + 12, len(source) // HOP - 1)
        ends = range(max(min(wanted, last) - 12, 10) * HOP, last * HOP + 1, HOP)
        end = min(ends, key=lambda end: np.square(source[end - HOP : end + HOP]).sum())
        self.sessions[0] = source[end:]
        return np.asarray(source[:end] * signal.windows.tukey(end, HOP / end).astype(np.float32))


def cast(excerpt: list[Turn], actors: Sequence[Actor], rng: Generator) -> dict[str, Actor]:
    """Favours those with most speech left, who also get the longest roles. Shortest role first."""
    talk = talk_times(excerpt)
    if len(talk) > len(actors):
        raise InputError(f"an excerpt has {len(talk)} speakers, but there are {len(actors)} voices")
    weights = np.array([actor.seconds_left + 1e-3 for actor in actors]) ** 3
    drawn = [actors[i] for i in rng.choice(len(actors), len(talk), False, weights / weights.sum())]
    drawn.sort(key=lambda actor: actor.seconds_left)
    return dict(zip(sorted(talk, key=talk.__getitem__), drawn, strict=True))


def perform(
    excerpt: list[Turn], roles: dict[str, Actor], samples: int, rng: Generator
) -> tuple[list[Floats], list[Turn]]:
    """One dry track for each role, and the turns as they were spoken."""
    tracks: list[Floats] = []
    spoken = []
    for role, actor in roles.items():
        actor.next_session()
        track, level, at = np.zeros(samples, np.float32), rng.uniform(-3, 3), 0
        for turn in (turn for turn in excerpt if turn.speaker == role):
            start = at = max(int(turn.start * RATE), at)
            gain = 10 ** ((level + rng.normal(0, 1.5)) / 20)
            while (left := turn.end - at / RATE) > 0.2 and len(speech := actor.say(left)):
                track[at : at + len(speech)] = gain * speech
                at += len(speech)
            if at > start:
                spoken.append(Turn(start / RATE, at / RATE, actor.name))
        tracks.append(track)
    if not spoken:
        raise InputError("the voices have too little speech for this set")
    return tracks, sorted(spoken)
