"""Other kinds of talk. These may use a voice's speech more than once.

calls     40 one-minute calls of two voices, each with a room and a handset of its own
lively    the turns of 20 of `meet56ch`, by people whose pitch, effort and seat vary by turn
chats     the same for the two main speakers of each, by telephone, with a handset each
talks     a speaker for 20 to 60 min, whose speech repeats, and up to four questions from others
single    each voice alone, for 20 s to 4 min
visits    each voice alone on up to six occasions of 5 to 60 s, each in a room and mood of its own
callers   the same by telephone
chapters  14 voices, each alone in up to 16 short files cut from a few sittings
alike     40 talks of 20 s to 3 min, by two to six voices of like pitch and tone on one microphone
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE as RATE
from pydiar.core.timeline import Turn
from pydiar.errors import InputError
from pydiar.results.display import talk_times
from recipe import acoustics, codecs, sounds
from recipe.pitch import Take, periods

from .sets import Recording, Recordings, first_turns
from .voices import Voice


def speech_of(voice: Voice, seconds: int) -> Floats:
    return acoustics.unit(voice.longest_session().read()[: seconds * RATE])


def draw(voices: Sequence[Voice], count: int, rng: Generator) -> list[Voice]:
    if count > len(voices):
        raise InputError(f"this set needs at least {count} voices, and there are {len(voices)}")
    return [voices[index] for index in rng.choice(len(voices), count, replace=False)]


def calls(voices: Sequence[Voice], rng: Generator) -> Recordings:
    for index in range(40):
        parties = draw(voices, 2, rng)
        unsaid = [speech_of(party, 60) for party in parties]
        tracks, at = np.zeros((2, 70 * RATE), np.float32), 1.0
        turns: list[Turn] = []
        while at < 55:
            side = len(turns) % 2
            length = int(np.clip(rng.lognormal(1.1 - 0.5 * side, 0.7), 0.4, 9) * RATE)
            words, unsaid[side] = np.split(unsaid[side], [length])
            sounds.add_at(tracks[side], words, int(at * RATE))
            turns.append(Turn(at, at + len(words) / RATE, parties[side].name))
            at = turns[-1].end + rng.exponential(1.2) - 0.1
        line = acoustics.gain(-35) * sounds.hiss(60 * RATE, rng)
        for track in tracks:
            room = acoustics.Room(0.3, rng.uniform(10, 25)).response(rng)
            path = acoustics.convolved(room, acoustics.microphone(rng, 2))
            line += acoustics.gain(rng.normal(0, 3)) * acoustics.convolved(track, path)[: len(line)]
        kept = [turn._replace(end=min(turn.end, 60)) for turn in turns if turn.duration]
        yield Recording(f"call_{index:02}", acoustics.telephone(line), kept)


def restless(
    voice: Voice, turns: list[Turn], room: acoustics.Room, samples: int, rng: Generator
) -> Floats:
    """One person's turns. Their voice and their position drift, and jump a little at every turn."""
    take = Take.of(speech_of(voice, 180))
    seats = np.array([room.response(rng) for _ in range(3)])
    track, drift, pulse = np.zeros(samples, np.float32), rng.standard_normal(3), 0
    for turn in turns:
        length, drift = int(turn.duration * RATE), 0.8 * drift + 0.6 * rng.standard_normal(3)
        if take.pulses[pulse] + length + RATE > take.pulses[-1]:
            pulse = 0
        words = take.repitched(pulse, length + RATE // 10, np.exp(0.08 * drift[0]), 1)[:length]
        pulse = np.searchsorted(take.pulses, take.pulses[pulse] + length)
        effort = acoustics.gain(2.5 * drift[0]) * acoustics.microphone(rng, 1.2)
        path = acoustics.convolved(np.r_[1, 0.5 * drift[1:]] @ seats, effort)[128:]
        path *= np.linalg.norm(effort) / np.linalg.norm(path)
        sounds.add_at(track, acoustics.convolved(words, path), int(turn.start * RATE))
    return track


def lively(
    meetings: Path, voices: Sequence[Voice], by_telephone: bool, rng: Generator
) -> Recordings:
    seconds, by_name = 180, {voice.name: voice for voice in voices}
    for name, whole in first_turns(meetings, 20).items():
        turns = [turn for turn in whole if turn.end < seconds]
        cast = [who for who, said in talk_times(turns).items() if said > 5]
        cast = cast[:2] if by_telephone else cast
        if missing := set(cast) - by_name.keys():
            raise InputError(f"{meetings}: was built from other voices, such as {min(missing)}")
        audio, room = np.zeros(seconds * RATE, np.float32), acoustics.Room.random(rng)
        for who in cast:
            if by_telephone:
                room = acoustics.Room(0.3, rng.uniform(10, 25))
            own = [turn for turn in turns if turn.speaker == who]
            track = restless(by_name[who], own, room, len(audio), rng)
            handset = acoustics.microphone(rng, 2 if by_telephone else 0.5)
            audio += acoustics.convolved(track, handset)[128:][: len(audio)]
        audio = acoustics.unit(audio)
        audio += acoustics.gain(-rng.uniform(18, 35)) * sounds.background(len(audio), rng)
        audio = acoustics.telephone(audio) if by_telephone else audio
        yield Recording(name, audio, [turn for turn in turns if turn.speaker in cast])


def talks(voices: Sequence[Voice], rng: Generator) -> Recordings:
    for index in range(10):
        speaker, *askers = draw(voices, 1 + index % 5, rng)
        said = np.concatenate([acoustics.unit(session.read()) for session in speaker.sessions])
        audio, at = np.resize(said, rng.integers(20, 60) * 60 * RATE), 0.0
        turns: list[Turn] = []
        for start, asker in zip(range(200, 1200, 250), askers, strict=False):
            question = speech_of(asker, int(rng.integers(8, 40)))
            audio[start * RATE :][: len(question)] = question
            end = start + len(question) / RATE
            turns += Turn(at, start, speaker.name), Turn(start, end, asker.name)
            at = end
        yield Recording(f"talk_{index}", audio, [*turns, Turn(at, len(audio) / RATE, speaker.name)])


def single(voices: Sequence[Voice]) -> Recordings:
    for index, voice in enumerate(voices):
        audio = speech_of(voice, (20, 45, 120, 240)[index % 4])
        yield Recording(voice.name, audio, [Turn(0, len(audio) / RATE, voice.name)])


def chapters(voices: Sequence[Voice], rng: Generator) -> Recordings:
    """Files of one sitting are far more alike than files of different days."""
    for voice in draw(voices, min(len(voices), 14), rng):
        length = int(rng.uniform(12, 35) * RATE)
        days = (session.read() for session in voice.sessions)
        parts = [
            day[at : at + length] for day in days for at in range(0, len(day) - length, length)
        ]
        for number in sorted(rng.permutation(len(parts))[:16]):
            turns = [Turn(0, length / RATE, voice.name)]
            yield Recording(f"{voice.name}_{number:03}", parts[number], turns)


def visits(voices: Sequence[Voice], by_telephone: bool, rng: Generator) -> Recordings:
    occasions = []
    for voice in voices:
        unsaid = [acoustics.unit(session.read()) for session in voice.sessions]
        for visit in range(rng.integers(1, 7)):
            length, day = int(acoustics.log_uniform(rng, 5, 60) * RATE), visit % len(unsaid)
            speech, unsaid[day] = np.split(unsaid[day], [length])
            if len(speech) > 3 * RATE:
                occasions.append((voice.name, speech))
    for number, index in enumerate(rng.permutation(len(occasions))):
        who, speech = occasions[index]
        speech = Take.of(speech).repitched(0, len(speech), *rng.lognormal(0, [0.05, 0.15]))
        room = acoustics.Room(rng.uniform(0.15, 0.5), rng.uniform(3, 25)).response(rng)
        path = acoustics.convolved(room, acoustics.microphone(rng, 3))
        audio = acoustics.unit(acoustics.convolved(speech, path)[: len(speech)])
        audio += acoustics.gain(-rng.uniform(15, 45)) * sounds.background(len(audio), rng)
        if by_telephone:
            audio = acoustics.telephone(audio)
        elif rng.random() < 0.3:
            audio = codecs.coded(audio, codecs.WIDEBAND, rng)
        yield Recording(f"visit_{number:03}", audio, [Turn(0, len(audio) / RATE, who)])


def alike(voices: Sequence[Voice], rng: Generator) -> Recordings:
    """Elsewhere each voice brings its own microphone, which tells it apart too easily."""
    speech = {voice.name: speech_of(voice, 150) for voice in voices}
    by_pitch = sorted(
        voices, key=lambda voice: np.median(periods(speech[voice.name][: 30 * RATE])[0])
    )
    for index in range(40):
        count, seconds, usual_turn = (
            (2, 180, 4),
            (2, 90, 2),
            (3, 120, 5),
            (rng.integers(3, 7), 24, 3),
        )[index % 4]
        first = rng.integers(max(len(by_pitch) - 8, 0) + 1)
        cast = [voice.name for voice in draw(by_pitch[first : first + 8], count, rng)]
        unsaid = [_with_tone_of(speech[who], speech[cast[0]]) for who in cast]
        audio, turns, at, side = np.zeros((seconds + 10) * RATE, np.float32), [], 0.5, 0
        while at < seconds and len(unsaid[side]) > RATE:
            length = int(np.clip(usual_turn * rng.lognormal(0, 0.6), 0.6, 9) * RATE)
            words, unsaid[side] = np.split(unsaid[side], [length])
            sounds.add_at(audio, acoustics.gain(rng.normal(0, 2)) * words, int(at * RATE))
            turns.append(Turn(at, at + len(words) / RATE, cast[side]))
            at, side = turns[-1].end + rng.exponential(0.5), (side + 1) % count
        room = acoustics.Room(0.3, rng.uniform(8, 25)).response(rng)
        audio = acoustics.unit(acoustics.convolved(audio, room)[: int(at * RATE)])
        audio += acoustics.gain(-rng.uniform(20, 35)) * sounds.background(len(audio), rng)
        yield Recording(
            f"alike_{index:02}", acoustics.telephone(audio) if index // 4 % 2 else audio, turns
        )


def _with_tone_of(speech: Floats, other: Floats) -> Floats:
    """With its long-term spectrum, over bands of some 500 Hz."""
    own, wanted = (
        ndimage.gaussian_filter1d(np.log(signal.welch(x, nperseg=256)[1] + 1e-9), 3)
        for x in (speech, other)
    )
    gains = np.exp(np.clip((wanted - own) / 2, -2.5, 2.5))
    return acoustics.unit(
        signal.oaconvolve(speech, signal.firwin2(255, np.linspace(0, 1, len(gains)), gains), "same")
    )
