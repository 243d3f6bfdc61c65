"""Telephone lines and music, on the first 20 of `shows`. Use music that training left out.

clean     those shows as they are
phone     through a telephone line
notes     their first 100 s, as Opus at 10 or 12 kbit/s
music     with jingles, and music 10 dB under the speech that changes every 30 s
bed       the same with one piece of music, looped, for each show
noise     no speech: the music, and the part of each noise recording that training leaves out
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import HOP, Turn, to_mask
from pydiar.core.timeline import SAMPLE_RATE as RATE
from recipe import acoustics, codecs
from recipe.material import HELD_OUT, excerpt

from .sets import Recording, Recordings, first_turns
from .voices import read_audio

JINGLE_S, NOTE_S = 8, 100
_VOICE_NOTE = (("libopus", "opus", 16_000, (10_000, 12_000)),)


def clean(shows: Path) -> Recordings:
    for name, turns in first_turns(shows, 20).items():
        yield Recording(name, acoustics.unit(read_audio(shows / f"audio/{name}.flac")), turns)


def phone(shows: Path) -> Recordings:
    for show in clean(shows):
        yield show._replace(audio=acoustics.telephone(show.audio))


def notes(shows: Path, rng: Generator) -> Recordings:
    for name, audio, turns, _ in clean(shows):
        turns = [turn._replace(end=min(turn.end, NOTE_S)) for turn in turns if turn.start < NOTE_S]
        yield Recording(name, codecs.coded(audio[: NOTE_S * RATE], _VOICE_NOTE, rng), turns)


def with_music(shows: Path, music: Sequence[Path], pieces: int, rng: Generator) -> Recordings:
    def piece(seconds: int) -> Floats:
        song = acoustics.unit(read_audio(music[int(rng.integers(len(music)))]))
        return excerpt(song, seconds * RATE, rng)

    for name, audio, turns, _ in clean(shows):
        level = audio[to_mask(turns, len(audio) // HOP).repeat(HOP)].std()
        bed = np.resize(np.concatenate([piece(30) for _ in range(pieces)]), len(audio))
        show = audio + acoustics.gain(-10) * level * bed
        whole = np.concatenate([level * piece(JINGLE_S), show, level * piece(JINGLE_S)])
        later = [Turn(start + JINGLE_S, end + JINGLE_S, who) for start, end, who in turns]
        yield Recording(name, whole, later)


def noise(noises: Sequence[Path], music: Sequence[Path]) -> Recordings:
    for path in noises:
        audio = read_audio(path)
        yield Recording(f"noise_{path.stem}", audio[int((1 - HELD_OUT) * len(audio)) :], [])
    for path in music:
        yield Recording(f"music_{path.stem}", read_audio(path), [])
