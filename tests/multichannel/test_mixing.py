"""Channels and audio tracks that are not the microphones of an array."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from programs import ffmpeg

import pydiar
from pydiar.cli import main
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.multichannel.mixing import ChannelMixer
from pydiar.reporting.clips import read_stretches

EXAMPLES = Path(__file__).parents[2] / "examples"
RATE, LENGTH = 16_000, 38 * 16_000
TURNS = read_rttm(EXAMPLES / "ref.rttm")["monday"]


def example(name):
    samples = open_audio(EXAMPLES / f"{name}.mp3").mono()
    return np.resize(samples, LENGTH) * (0.05 / samples.std())


def during(turns):
    times = np.arange(LENGTH) / RATE
    return np.any([(start <= times) & (times < end) for start, end, _ in turns], axis=0)


def music(seed):
    """Chords and a drum, as loud as the speech."""
    rng, time = np.random.default_rng(seed), np.arange(RATE // 2) / RATE
    roots = 110 * 2 ** (rng.integers(12, size=(LENGTH // len(time), 1)) / 12)
    chords = sum(np.sin(2 * np.pi * roots * k * time) / k for k in (1, 1.5, 2, 2.5, 3, 4, 6, 8))
    samples = chords * np.exp(-2 * time) + rng.standard_normal(chords.shape) * np.exp(-25 * time)
    return samples.ravel() * (0.05 / samples.std())


def echo(samples, milliseconds, decibels):
    response = (
        0.035 * np.random.default_rng(0).standard_normal(4000) * np.exp(-np.arange(4000) / 700)
    )
    response[0] = 1
    size = 2**20
    late = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))
    late = np.roll(late, milliseconds * RATE // 1000)[:LENGTH]
    return late * (samples.std() / late.std() * 10 ** (-decibels / 20))


SPEECH, OTHER, SILENCE = example("monday"), example("wednesday"), np.zeros(LENGTH)
NEAR, FAR = SPEECH * during(TURNS[::2]), SPEECH * during(TURNS[1::2])
MUSIC, MORE = music(0), music(1)
HISS = np.random.default_rng(2).normal(0, 1e-4, LENGTH)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mixed(source, **how):
    if isinstance(source, list):
        source, how = np.column_stack(source), {"rate": RATE}
    return np.concatenate(list(ChannelMixer.of().mono_blocks(open_audio(source, **how))))


def snr_db(output, speech=SPEECH):
    return -10 * np.log10(1 / np.corrcoef(output[: len(speech)], speech)[0, 1] ** 2 - 1 + 1e-9)


def saved(name, *channels):
    soundfile.write(name, np.column_stack(channels), RATE)
    return name


def error(result):
    return pydiar.score({"a": TURNS}, {"a": result.turns}).wr_der


FILM = [MUSIC, MUSIC + MORE / 3, SPEECH, SILENCE, MUSIC / 2, MORE / 2]
SCENES = {
    "5.1": FILM,
    "4.0 with quiet music": [MUSIC / 7, MUSIC / 7 + MORE / 20, SPEECH, MUSIC / 14],
    "7.1 with dialogue in the music": [
        MUSIC + SPEECH / 3,
        MORE + SPEECH / 3,
        *FILM[2:],
        MUSIC,
        MORE,
    ],
    "5.1 with a silent centre": [SPEECH, SPEECH, SILENCE, SILENCE, MUSIC, MORE],
    "2.1": [SPEECH, SPEECH, np.convolve(MUSIC, np.ones(200) / 20, "same")],
    "loud music on one side": [3 * MUSIC, SPEECH],
    "music of opposite polarity": [SPEECH + 2 * MUSIC, SPEECH - 2 * MUSIC],
    "a call beside music": [NEAR + HISS, FAR + HISS[::-1], 2 * MUSIC],
    "a party twice": [NEAR, NEAR, FAR, FAR],
    "a late copy": [np.roll(SPEECH, 1024) + HISS, SPEECH],
}


@pytest.mark.parametrize("scene", SCENES)
def test_the_mix_is_the_speech(scene):
    assert snr_db(mixed(SCENES[scene])) > 15


def test_a_speaker_outside_the_centre_is_kept():
    film = [FAR + MUSIC / 8, MORE / 8, NEAR, SILENCE, MUSIC / 8, MORE / 8]
    assert snr_db(mixed(saved("film.flac", *film))) > 12


def test_a_stated_layout_puts_faint_voices_in_the_background_unless_it_is_only_a_default():
    film = [MUSIC / 9, MORE / 9, SPEECH, SILENCE, OTHER / 5, SILENCE]
    assert snr_db(mixed(saved("film.flac", *film))) > 30
    lapels = [SILENCE, SILENCE, NEAR, FAR / 5, SILENCE, SILENCE]
    assert snr_db(mixed(saved("lapels.flac", *lapels)), NEAR + FAR / 5) > 30


def test_every_use_of_a_film_gets_its_dialogue():
    film, dialogue = saved("a.flac", *FILM), saved("b.flac", SPEECH)
    for preset in "fast", "paper":
        found, clean = (pydiar.diarize(one, preset=preset) for one in (film, dialogue))
        assert error(found) < error(clean) + 0.03
    linked = pydiar.link([film, dialogue], turns={"a": TURNS, "b": TURNS})
    of_film, of_dialogue = (one.speaker_table.embeddings for one in linked.values())
    np.testing.assert_allclose(of_film, of_dialogue, atol=0.01)
    (clip,) = read_stretches(Path(film), [pydiar.Turn(2, 5, "")])
    assert snr_db(clip, SPEECH[2 * RATE : 5 * RATE]) > 30
    assert CliRunner().invoke(main, ["beamform", film, "-o", "one.wav"]).exit_code == 0
    assert snr_db(soundfile.read("one.wav")[0]) > 30


@pytest.mark.parametrize(
    ("milliseconds", "decibels", "both_ways"),
    [(10, 10, False), (40, 3, False), (60, 10, False), (500, 6, False), (150, 10, True)],
)
def test_an_echo_is_no_speaker(milliseconds, decibels, both_ways):
    back = both_ways * echo(NEAR, milliseconds + 70, decibels)
    call = np.column_stack([NEAR + echo(FAR, milliseconds, decibels) + HISS, FAR + back])
    found = pydiar.diarize(call, rate=RATE)
    assert len(found.speakers) == 2
    assert error(found) < 0.03


def with_tracks(name, tracks, options=""):
    inputs = [word for n, one in enumerate(tracks) for word in ("-i", saved(f"{n}.wav", *one))]
    maps = [word for n in range(len(tracks)) for word in ("-map", n)]
    ffmpeg(*inputs, *maps, "-c:a", "pcm_s16le", *options.split(), name)
    return name


@pytest.mark.parametrize(
    ("tracks", "options"),
    [
        ([[NEAR], [FAR, FAR]], "-metadata:s:0 language=eng"),
        ([[SILENCE], [NEAR], [FAR]], ""),
        ([[SPEECH], [NEAR], [FAR]], ""),
        ([[SPEECH], [SPEECH, SPEECH]], "-c:a:1 mp3"),
        ([[MUSIC / 5 + SPEECH / 2] * 2, FILM], ""),
    ],
)
def test_tracks_with_other_speech_are_used_and_the_rest_do_no_harm(tracks, options):
    found = pydiar.diarize(with_tracks("a.mkv", tracks, options))
    assert len(found.speakers) == 2
    assert error(found) < 0.03


DUB = OTHER * during(TURNS)


@pytest.mark.parametrize(
    ("second", "options", "why"),
    [
        (OTHER, "-metadata:s:0 language=eng -metadata:s:1 language=deu", "in 'deu'"),
        (OTHER, "-disposition:0 default -disposition:1 comment", "commentary"),
        (DUB, "", "timed like a dub"),
    ],
)
def test_dubs_and_commentary_are_left_out_with_a_warning(second, options, why):
    film = with_tracks("a.mkv", [[SPEECH], [second]], options)
    with pytest.warns(pydiar.PydiarWarning, match=rf"track 2 \({why}\); --audio-track"):
        assert snr_db(mixed(film)) > 50
    assert snr_db(mixed(film, audio_track=2), second) > 50


def test_people_who_talk_regardless_of_each_other_are_no_dub():
    both = mixed(with_tracks("a.mkv", [[SPEECH], [OTHER]]))
    assert min(snr_db(both, SPEECH), snr_db(both, OTHER)) > -3


def test_one_track_can_be_picked():
    call = with_tracks("a.mkv", [[NEAR], [FAR]])
    printed = CliRunner().invoke(main, ["diarize", call, "--audio-track", "2"]).stdout
    assert float(printed.split()[3]) == pytest.approx(TURNS[1].start, abs=0.3)
    for track, cause in (3, "no audio track 3, only 2"), (0, "from 1"), ("1", "from 1"):
        with pytest.raises(pydiar.InputError, match=cause):
            pydiar.diarize(call, audio_track=track)
