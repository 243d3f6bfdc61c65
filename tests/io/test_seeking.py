import warnings
from contextlib import closing

import numpy as np
import pytest
import soundfile
from programs import ffmpeg

from pydiar.io.seeking import Seeker
from pydiar.io.tracks import open_recording

RATE = 16000
PICTURE = "-f lavfi -i color=size=16x16:rate=5:duration=42"
FORMS = {
    "a.wav": "-i {} -ar 44100 -c:a pcm_s24le",
    "a.flac": "-i {}",
    "a.mp3": "-i {} -ar 44100 -ac 2",
    "bare.mp3": "-i {} -q:a 4 -write_xing 0",
    "a.m4a": "-i {}",
    "a.aac": "-i {}",
    "a.opus": "-i {}",
    "a.ogg": "-i {}",
    "late.mkv": f"{PICTURE} -itsoffset 2 -i {{}} -c:a flac",
    "two.mka": "-i {0} -i {0} -map 0 -map 1 -c:a flac",
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A rising tone, so that no two stretches are alike."""
    time, path = np.arange(40 * RATE) / RATE, tmp_path_factory.mktemp("seeking") / "tone.wav"
    soundfile.write(path, 0.3 * np.sin(2 * np.pi * (60 + time) * time), RATE)
    return path


def check(path, seeks):
    with warnings.catch_warnings(action="ignore"):
        whole = open_recording(path).mono()
        with closing(Seeker(path, None, len(whole) / RATE)) as seeker:
            assert seeker.seeks == seeks
            for first in 30 * RATE + 123, 31 * RATE + 123, 0, 17 * RATE, len(whole) - RATE // 2:
                expected = np.pad(whole, (0, RATE))[first : first + RATE]
                error = seeker.read(first, RATE) - expected
                assert error.std() < 0.3 * whole.std(), first


@pytest.mark.parametrize("name", FORMS)
def test_seeking_gives_what_decoding_from_the_start_does(original, tmp_path, name):
    ffmpeg(*FORMS[name].format(original).split(), tmp_path / name)
    check(tmp_path / name, seeks=True)


def test_a_folder_of_tracks(original, tmp_path):
    ffmpeg("-i", original, tmp_path / "ann.wav")
    ffmpeg("-i", original, "-t", 20, "-af", "volume=0.5", tmp_path / "bob.flac")
    check(tmp_path, seeks=True)


def test_files_whose_timestamps_mislead_are_decoded_from_the_start(original, tmp_path):
    ffmpeg("-i", original, mp3 := tmp_path / "damaged.mp3")
    data = mp3.read_bytes()
    mp3.write_bytes(data[:20_000] + bytes(12_000) + data[32_000:])
    check(mp3, seeks=False)
    ffmpeg("-i", original, ogg := tmp_path / "chained.ogg")
    ogg.write_bytes(2 * ogg.read_bytes())
    check(ogg, seeks=False)
