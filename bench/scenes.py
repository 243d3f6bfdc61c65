"""Small multichannel sets in which position helps, misleads or says nothing.

Each scene becomes OUT/SCENE/{audio, ref.rttm}, from the material of `python -m bench.corpora`.
`ring` also gets its geometry, in delays.json.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pyroomacoustics as pra
import soundfile
from corpora import rooms
from corpora.acting import Actor, cast, perform
from corpora.speaking import draw
from corpora.turn_taking import pick_excerpt, read_patterns
from corpora.voices import audio_files, find_voices, read_audio
from scipy import signal

from pydiar.core.timeline import SAMPLE_RATE as RATE
from pydiar.io.rttm import rttm_lines
from pydiar.results.display import talk_times

SECONDS, RECORDINGS, VOICES = 240, 4, 14


def around(angles, reach, height=0.0):
    """Points relative to the middle of the table."""
    return np.stack(np.broadcast_arrays(reach * np.cos(angles), reach * np.sin(angles), height), -1)


RING = around(np.arange(8) * np.pi / 4, 0.1)


def seats(count, rng):
    angles = 2 * np.pi * (rng.permutation(count) + rng.uniform(0, 0.6, count)) / count
    return around(angles + rng.uniform(0, 7), rng.uniform(0.7, 1.4, count), 0.4)


def in_room(voices, positions, microphones, rng):
    size = rng.uniform([4.5, 4, 2.5], [8, 6, 3.2])
    rt60_s = rng.uniform(0.3, 0.6)
    table = np.append(size[:2] / 2 + rng.uniform(-0.3, 0.3, 2), 0.8)
    sources = [*(table + positions), size * rng.uniform(0.1, 0.25, 3)]
    responses = rooms.shoebox(size, rt60_s, sources, table + microphones)
    return rooms.record(voices, responses, rooms.microphone_response(rng), rng.uniform(15, 28), rng)


def in_parts(voice, parts):
    """The voice as `parts` signals, each of which holds one stretch of the recording."""
    return [voice * (np.arange(len(voice)) * parts // len(voice) == part) for part in range(parts)]


def ring(voices, rng):
    """Eight microphones, and everyone stays put."""
    positions = seats(len(voices), rng)
    metres = np.linalg.norm(positions[:, None] - RING, axis=2)
    return in_room(voices, positions, RING, rng), metres / pra.constants.get("c") * RATE


def swap(voices, rng):
    """Halfway through, everyone takes another's seat."""
    positions = seats(len(voices), rng)
    halves = [half for voice in voices for half in in_parts(voice, 2)]
    positions = np.stack([positions, np.roll(positions, 1, axis=0)], axis=1).reshape(-1, 3)
    return in_room(halves, positions, RING, rng), None


def walk(voices, rng):
    """The one who talks most goes once round the table, in twelve stops."""
    path = around(np.arange(12) * np.pi / 6 + rng.uniform(0, 7), 1.5, 0.8)
    positions = np.vstack([seats(len(voices) - 1, rng), path])
    return in_room([*voices[:-1], *in_parts(voices[-1], 12)], positions, RING, rng), None


def behind(voices, rng):
    """The two who talk most share a direction."""
    positions = seats(len(voices), rng)
    positions[-2:] = np.outer([0.9, 1.5], positions[-1] / np.linalg.norm(positions[-1]))
    return in_room(voices, positions, RING, rng), None


def spaced(voices, rng):
    """Two microphones, 20 cm to 1 m apart."""
    microphones = around(np.array([0, np.pi]), rng.uniform(0.1, 0.5))
    return in_room(voices, seats(len(voices), rng), microphones, rng), None


def tracks(voices, rng):
    """A lapel microphone each, at unequal gains. Each has crosstalk from the others."""
    positions = seats(len(voices), rng)
    audio = in_room(voices, positions, positions * 0.93 - [0, 0, 0.17], rng)
    return audio * 10 ** rng.uniform(-0.6, 0, len(voices)), None


def telephone(voices, rng):
    band = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")
    sides = np.stack([sum(voices[:-1]), voices[-1]], axis=1)
    sides = sides + 10 ** rng.uniform(-2, -1.3) * np.roll(sides[:, ::-1], 1600, axis=0)  # echo
    sides = signal.sosfilt(band, sides + 0.02 * rng.standard_normal(sides.shape), axis=0)
    sides *= 10 ** rng.uniform(-0.5, 0, 2)
    return sides / np.abs(sides).max() * 0.9, None


def panned(voices, rng):
    """A studio mix, with the voices spread from left to right and a stereo reverberation."""
    angles = np.pi / 4 + rng.permutation(np.linspace(-1, 1, len(voices))) * rng.uniform(0.15, 0.6)
    audio = np.stack(voices, axis=1) @ around(angles, 1)[:, :2]
    tails = 0.006 * rng.standard_normal((4000, 2)) * np.exp(-np.arange(4000) / 800)[:, None]
    audio += signal.oaconvolve(sum(voices)[:, None], tails, axes=0)[: len(audio)]
    return with_hiss(audio, rng), None


def loudspeaker(voices, rng):
    """A call without headphones: the far end returns in the near microphone, 40 to 500 ms late."""
    response = 0.05 * rng.standard_normal(4000) * np.exp(-np.arange(4000) / 800)
    response[0] = 1
    response = np.pad(response / np.linalg.norm(response), (rng.integers(640, 8000), 0))
    near, far = sum(voices[:-1]), voices[-1]
    echo = 10 ** rng.uniform(-0.6, -0.15) * signal.oaconvolve(far, response)[: len(far)]
    return with_hiss(np.stack([near + echo, far], axis=1), rng), None


def effects(voices, rng, sounds):
    """Voices in the middle, while other sounds come and go on either side."""
    audio = np.repeat(sum(voices)[:, None], 2, axis=1)
    for at in range(0, len(audio) - 10 * RATE, 20 * RATE):
        sound = read_audio(rng.choice(sounds))[: 10 * RATE]
        gains = around(rng.uniform(0, np.pi / 2), rng.uniform(0.1, 0.4) / sound.std())[:2]
        audio[at : at + len(sound)] += np.outer(sound, gains)
    return with_hiss(audio, rng), None


def film(voices, rng, sounds):
    """5.1, with the dialogue in the centre and other sounds, about as loud, around it."""
    audio = np.zeros((len(voices[0]), 6))
    audio[:, 2] = sum(voices)
    for at in range(0, len(audio), 10 * RATE):
        sound = np.resize(read_audio(rng.choice(sounds)), 10 * RATE)
        gains = rng.uniform(0.2, 1, 6) * [1, 1, 0.05, 0, 0.5, 0.5] / sound.std()
        audio[at : at + len(sound)] += np.outer(sound, gains)
    return with_hiss(audio, rng), None


def with_hiss(audio, rng):
    audio = audio + 0.01 * rng.standard_normal(audio.shape)
    return audio / np.abs(audio).max() * 0.9


WITH_SOUNDS = effects, film
SCENES = {
    **{s.__name__: s for s in (ring, swap, walk, behind, spaced, tracks, panned, *WITH_SOUNDS)},
    "call": telephone,  # a party per channel
    "conference": telephone,  # all but one on the first channel
    "loudspeaker": loudspeaker,
}


def write_audio(audio, path, scene, rng):
    if scene != "tracks":
        soundfile.write(path.with_suffix(".flac"), audio, RATE, "PCM_16")
        return
    path.mkdir(exist_ok=True)
    for index, track in enumerate(audio.T):
        length = len(track) + index * rng.integers(RATE)
        soundfile.write(path / f"{index}.flac", np.pad(track, (0, length - len(track))), RATE)


def build(scene, out, voices, patterns, sounds, seed):
    rng, actors = np.random.default_rng([seed, *scene.encode()]), [*map(Actor, voices)]
    make, reference, geometry = SCENES[scene], {}, {}
    (out / "audio").mkdir(parents=True, exist_ok=True)
    for index in range(RECORDINGS):
        name = f"{scene}_{index:03d}"
        excerpt = pick_excerpt(patterns, SECONDS, rng)
        if scene == "call":
            talk = talk_times(excerpt)
            excerpt = [turn for turn in excerpt if turn.speaker in sorted(talk, key=talk.get)[-2:]]
        roles = cast(excerpt, actors, rng)
        dry, reference[name] = perform(excerpt, roles, SECONDS * RATE, rng)
        audio, arrivals = make(dry, rng, sounds) if make in WITH_SOUNDS else make(dry, rng)
        write_audio(audio, out / "audio" / name, scene, rng)
        if arrivals is not None:
            people = [actor.name for actor in roles.values()]
            geometry[name] = dict(zip(people, arrivals.tolist(), strict=True))
    (out / "ref.rttm").write_text("".join(rttm_lines(reference)), "utf-8")
    if geometry:
        (out / "delays.json").write_text(json.dumps(geometry))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=", ".join(SCENES))
    parser.add_argument("--voices", type=Path, nargs="+", required=True, metavar="FOLDER")
    parser.add_argument("--ami", type=Path, required=True, help="RTTM turns of meetings")
    parser.add_argument("--noise", type=Path, required=True, help="a folder, mono at 16 kHz")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    voices = draw(find_voices(args.voices), VOICES, np.random.default_rng(args.seed))
    patterns, sounds = read_patterns(args.ami), audio_files(args.noise)
    for scene in args.scenes or SCENES:
        build(scene, args.out / scene, voices, patterns, sounds, args.seed)


if __name__ == "__main__":
    main()
