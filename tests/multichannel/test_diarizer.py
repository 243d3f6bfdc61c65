"""The default preset on several channels, with real voices in simple made-up scenes."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import pydiar
from pydiar.core.job import Job
from pydiar.io.audio import open_audio
from pydiar.pipelines.presets import build, settle

RATE = 16000
TURNS = [(0.5, 6, 0), (5, 11, 1), (11.5, 17, 0), (15, 22, 1), (22.5, 29, 0), (24, 26, 1)]
TURNS += [(start + 30, end + 30, 1 - who) for start, end, who in TURNS]
TRUTH = {"audio": [(start, end, str(who)) for start, end, who in TURNS]}


def spoken(speech):
    """Samples x 2, from each speaker's supply of speech."""
    tracks = np.zeros((60 * RATE, 2), np.float32)
    for start, end, who in TURNS:
        span = slice(int(start * RATE), int(end * RATE))
        tracks[span, who] = 0.05 * speech[who][span] / speech[who].std()
    return tracks


@pytest.fixture(scope="module")
def speech(shared):
    folders = sorted((shared / "voices" / "dev").iterdir())[:2]
    longest = (max(folder.iterdir(), key=lambda path: path.stat().st_size) for folder in folders)
    return [np.resize(soundfile.read(path, 120 * RATE)[0], 120 * RATE) for path in longest]


@pytest.fixture(scope="module")
def two(speech):
    return spoken(speech)


@pytest.fixture(scope="module")
def twins(speech):
    """One voice in both roles, which only position can tell apart."""
    return spoken([speech[0], speech[0][60 * RATE :]])


def noisy(audio):
    return audio + np.random.default_rng(0).normal(0, 3e-4, audio.shape)


def at(voice, delays):
    return np.stack([np.roll(voice, delay) for delay in delays], axis=1)


def diarized(audio, **options):
    found = pydiar.diarize(audio, rate=RATE, jobs=1, **options)
    return found, pydiar.score(TRUTH, {"audio": found.turns}).wr_der


@pytest.mark.parametrize("delays", [[0, 6], [0, 200], [0, 5, -3, 2]])
def test_delays_find_the_overlap(two, delays):
    audio = noisy(at(two[:, 0], delays) + at(two[:, 1], -np.array(delays)))
    found, error = diarized(audio)
    assert len(found.speakers) == 2
    assert error < 0.04  # a tenth of the speech is overlap


def test_people_who_change_seats_keep_their_names(two):
    seated = np.vstack([two[: 30 * RATE], two[30 * RATE :, ::-1]])
    audio = noisy(at(seated[:, 0], [0, 5, -3]) + at(seated[:, 1], [0, -4, 6]))
    found, error = diarized(audio)
    assert len(found.speakers) == 2
    assert error < 0.06


def test_people_in_one_location_are_told_apart_by_voice(two):
    audio = noisy(at(two.sum(axis=1), [0, 5, -3]))
    assert diarized(audio)[1] < diarized(audio[:, 0])[1] + 0.03 < 0.28


@pytest.mark.parametrize("crosstalk", [0, 0.03, 0.25])
def test_a_channel_each_at_unequal_gains(two, crosstalk):
    found, error = diarized(noisy(two + crosstalk * np.roll(two[:, ::-1], 60, axis=0)) * [1, 0.1])
    assert len(found.speakers) == 2
    assert error < 0.04
    assert sum(turn.duration for turn in found.leading_turns) < 60


def test_a_call_tells_equal_voices_apart_and_honours_a_count(twins):
    assert len(diarized(twins.sum(axis=1))[0].speakers) == 1
    assert diarized(twins)[1] < 0.04
    assert [len(diarized(twins, speakers=n)[0].speakers) for n in (1, 3)] == [1, 3]


def test_given_speech_is_covered_and_not_exceeded(two):
    found, _ = diarized(noisy(two), speech={"audio": [(0.03, 14.37, ""), (31.11, 59.9, "")]})
    covered = pydiar.core.timeline.runs(pydiar.core.timeline.to_mask(found, 6000))
    assert covered.tolist() == [[3, 1437], [3111, 5990]]


def test_a_folder_of_tracks_with_a_silent_one_and_their_mix(two, tmp_path):
    (folder := tmp_path / "audio").mkdir()
    tracks = noisy(two @ [[1, 0.1, 0.1, 1], [0.1, 1, 0.1, 1]])
    for index, track in enumerate(tracks.T):
        soundfile.write(folder / f"{index}.wav", track[: len(track) - index * 3000], RATE)
    assert pydiar.score(TRUTH, pydiar.diarize(folder, tracks=True)).wr_der < 0.04


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (2, 0)])
def test_copies_give_the_result_of_mono(two, gains):
    mono = noisy(two.sum(axis=1))
    assert diarized(np.outer(mono, gains))[0].turns == diarized(mono)[0].turns


@pytest.mark.parametrize("side", [(1, 0), (1, 0.5)])
def test_a_sound_to_one_side_of_a_monologue_is_no_speaker(speech, shared, side):
    voice = 0.05 * speech[0][: 60 * RATE] / speech[0].std()
    sound = np.resize(soundfile.read(shared / "noise" / "helicopter.opus")[0], len(voice))
    sound *= 0.02 / sound.std() * (np.arange(len(voice)) // (7 * RATE) % 2)
    audio = open_audio(noisy(voice[:, None] + at(sound, [0, 9]) * side), RATE)

    def one_voice(features, speech, job):
        return np.where([speech, np.zeros_like(speech)], 0, -1), features

    pipeline = build(settle())
    diarizer, features = replace(pipeline.diarizer, mono=one_voice), pipeline.frontend(audio)
    assert diarizer(features, pipeline.vad(features), Job())[0].max() == 0


@pytest.mark.parametrize("seconds", [0.005, 0.1, 0.7, 3])
@pytest.mark.parametrize("speakers", [None, 12])
def test_very_short_clips(two, seconds, speakers):
    clip = noisy(two[5 * RATE :][: int(seconds * RATE)])
    found = pydiar.diarize(clip, rate=RATE, speech={"a": [(0, 9, "")]}, speakers=speakers)
    assert max((turn.end for turn in found), default=0) == int(seconds * 100) / 100
    if speakers:
        assert len(found.speakers) == min(speakers, int(seconds * 100))


@pytest.mark.parametrize(
    "streams", [{"mfcc": 1, "tdoa": 2}, ["mfcc", "tdoa", "modulation", "fdlp"]]
)
def test_the_paper_preset_uses_delays(twins, streams):
    audio = noisy(at(twins[:, 0], [0, 5, -3]) + at(twins[:, 1], [0, -4, 6]))
    options = {"preset": "paper", "speakers": 2, "streams": streams}
    assert diarized(audio, **options)[1] < 0.25 < diarized(audio[:, 0], **options)[1]


@pytest.mark.parametrize("fault", ["ends", "crackles"])
@pytest.mark.parametrize("channel", range(3))
def test_a_faulty_microphone_is_no_track(two, fault, channel):
    audio, rng = (
        noisy(at(two[:, 0], [0, 5, -3]) + at(two[:, 1], [0, -4, 6])),
        np.random.default_rng(1),
    )
    alone = diarized(audio[:, 0])[1]
    if fault == "ends":
        audio[20 * RATE :, channel] = 0
    else:
        audio[:, channel] += rng.normal(0, 0.5, len(audio)) * (rng.random(240) < 0.2).repeat(4000)
    assert diarized(audio)[1] < alone + 0.02
