"""Adds harder sets to a folder that make_meetings.py wrote.

    python -m bench.derived_sets CORPORA MUSIC_FOLDER [--seed N]

clean   the first 20 shows
phone   those through a telephone line
music   those with jingles, and music 10 dB under the speech that changes every 30 s
bed     the same with one piece of music, looped, for each show
calls   one-minute calls of two dev voices, each with a room and a handset of its own
lively  the turns of 20 meetings, spoken by people whose pitch, effort and seat vary by turn
chats   the same for the two main speakers of each, by telephone, with a handset each
talks   a speaker for 20 to 60 min, whose speech repeats, and up to four questions from others
single  one dev voice alone, for 20 s to 4 min
noise   the music, and the part of each noise recording that training leaves out
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE as RATE
from pydiar.core.timeline import Turn, to_mask
from pydiar.io.rttm import read_rttm, rttm_lines
from recipe import acoustics, sounds
from recipe.material import HELD_OUT, excerpt, pick, read
from recipe.pitch import Take

SHARED = Path(__file__).resolve().parents[2] / "shared"
Recordings = Iterator[tuple[str, Floats, list[Turn]]]


def shows(corpora: Path) -> Recordings:
    for name, turns in list(read_rttm(corpora / "shows/ref.rttm").items())[:20]:
        yield name, read(corpora / f"shows/audio/{name}.flac"), turns


def with_music(corpora: Path, music: list[Path], pieces: int, rng: Generator) -> Recordings:
    songs = [read(path) for path in music]
    for name, audio, turns in shows(corpora):
        level = audio[to_mask(turns, len(audio) // 160).repeat(160)].std()
        bed = np.concatenate([excerpt(pick(songs, rng), 30 * RATE, rng) for _ in range(pieces)])
        opening, closing = (level * excerpt(pick(songs, rng), 8 * RATE, rng) for _ in range(2))
        show = audio + acoustics.gain(-10) * level * np.resize(bed, len(audio))
        later = [Turn(start + 8, end + 8, speaker) for start, end, speaker in turns]
        yield name, np.concatenate([opening, show, closing]), later


def take_of(voice: Path, seconds: int) -> Floats:
    longest = max(voice.iterdir(), key=lambda path: path.stat().st_size)
    return acoustics.unit(soundfile.read(longest, seconds * RATE, dtype="float32")[0])


def calls(voices: list[Path], rng: Generator) -> Recordings:
    for index in range(40):
        parties = [voices[i] for i in rng.choice(len(voices), 2, replace=False)]
        unsaid = [take_of(party, 60) for party in parties]
        tracks, turns, at = np.zeros((2, 70 * RATE), np.float32), [], 1.0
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
        heard = [turn._replace(end=min(turn.end, 60)) for turn in turns if turn.duration]
        yield f"call_{index:02}", acoustics.telephone(line), heard


def restless(turns: list[Turn], room: acoustics.Room, samples: int, rng: Generator) -> Floats:
    """One person's turns. Their voice and their place drift, and jump a little at every turn."""
    take = Take.of(take_of(SHARED / "voices/dev" / turns[0].speaker, 180))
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


def lively(corpora: Path, by_telephone: bool, rng: Generator) -> Recordings:
    seconds = 180
    for name, turns in list(read_rttm(corpora / "meet56ch/ref.rttm").items())[:20]:
        talk: Counter[str] = Counter()
        for turn in (turns := [turn for turn in turns if turn.end < seconds]):
            talk[turn.speaker] += turn.duration
        cast = [who for who, said in talk.most_common(2 if by_telephone else None) if said > 5]
        audio, room = np.zeros(seconds * RATE, np.float32), acoustics.Room.random(rng)
        for who in cast:
            if by_telephone:
                room = acoustics.Room(0.3, rng.uniform(10, 25))
            track = restless([turn for turn in turns if turn.speaker == who], room, len(audio), rng)
            handset = acoustics.microphone(rng, 2 if by_telephone else 0.5)
            audio += acoustics.convolved(track, handset)[128:][: len(audio)]
        audio = acoustics.unit(audio)
        audio += acoustics.gain(-rng.uniform(18, 35)) * sounds.background(len(audio), rng)
        audio = acoustics.telephone(audio) if by_telephone else audio
        yield name, audio, [turn for turn in turns if turn.speaker in cast]


def talks(voices: list[Path], rng: Generator) -> Recordings:
    for index in range(10):
        speaker, *askers = rng.choice(voices, 1 + index % 5, replace=False)
        said = np.concatenate([read(take) for take in sorted(speaker.iterdir())])
        audio, turns, at = np.resize(said, rng.integers(20, 60) * 60 * RATE), [], 0
        for start, asker in zip(range(200, 1200, 250), askers, strict=False):
            question = take_of(asker, rng.integers(8, 40))
            audio[start * RATE :][: len(question)] = question
            end = start + len(question) / RATE
            turns += Turn(at, start, speaker.name), Turn(start, end, asker.name)
            at = end
        yield f"talk_{index}", audio, [*turns, Turn(at, len(audio) / RATE, speaker.name)]


def singles(voices: list[Path]) -> Recordings:
    for index, voice in enumerate(voices):
        audio = take_of(voice, (20, 45, 120, 240)[index % 4])
        yield voice.name, audio, [Turn(0, len(audio) / RATE, voice.name)]


def noises(music: list[Path]) -> Recordings:
    for path in sorted((SHARED / "noise").iterdir()):
        audio = read(path)
        yield path.stem, audio[int((1 - HELD_OUT) * len(audio)) :], []
    for path in music:
        yield path.stem, read(path), []


def write(folder: Path, recordings: Recordings) -> None:
    (folder / "audio").mkdir(parents=True, exist_ok=True)
    reference = {}
    for name, audio, turns in recordings:
        reference[name] = turns
        soundfile.write(folder / f"audio/{name}.flac", 0.7 * audio / abs(audio).max(), RATE)
    (folder / "ref.rttm").write_text("".join(rttm_lines(reference)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("music", type=Path, help="16 kHz mono music that the model never heard")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, music = np.random.default_rng(args.seed), sorted(args.music.iterdir())
    voices = sorted((SHARED / "voices/dev").iterdir())
    phoned = ((name, acoustics.telephone(audio), t) for name, audio, t in shows(args.corpora))
    write(args.corpora / "phone", phoned)
    write(args.corpora / "music", with_music(args.corpora, music, 8, rng))
    write(args.corpora / "calls", calls(voices, rng))
    write(args.corpora / "single", singles(voices))
    write(args.corpora / "noise", noises(music))
    write(args.corpora / "bed", with_music(args.corpora, music, 1, rng))
    write(args.corpora / "lively", lively(args.corpora, False, rng))
    write(args.corpora / "chats", lively(args.corpora, True, rng))
    write(args.corpora / "talks", talks(voices, rng))
    write(args.corpora / "clean", shows(args.corpora))
