"""A file's bytes are as good as its path, and no file but the given one is opened."""

import gzip
import io
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from programs import ffmpeg
from signals import RATE, sweep

import pydiar
from pydiar.cli import main
from pydiar.errors import InputError
from pydiar.io import containers
from pydiar.io.audio import open_audio

EXAMPLES = Path(__file__).parents[2] / "examples"
MONDAY = EXAMPLES / "monday.mp3"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Upload:
    """Can be read once, a little at a time."""

    def __init__(self, data):
        self._file = io.BytesIO(data)

    def read(self, size):
        return self._file.read(min(size, 999))


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg", "aiff"])
@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, io.BytesIO, Upload])
def test_bytes_give_the_samples_of_the_path(suffix, kind):
    soundfile.write(path := Path(f"a.{suffix}"), np.outer(sweep(1), [1, 0.5]), RATE)
    audio = open_audio(kind(path.read_bytes()))
    np.testing.assert_array_equal(*(np.vstack([*a.blocks()]) for a in (audio, open_audio(path))))


def test_an_open_file_is_read_whole_and_left_as_it_was():
    Path("a.gz").write_bytes(gzip.compress(MONDAY.read_bytes()))
    for file in MONDAY.open("rb"), io.BytesIO(MONDAY.read_bytes()), gzip.open("a.gz"):  # noqa: SIM115
        with file:
            file.read(9)
            np.testing.assert_array_equal(open_audio(file).mono(), open_audio(MONDAY).mono())
            assert file.tell() == 9


def test_what_is_not_a_files_bytes_is_refused(monkeypatch):
    monkeypatch.setattr("pydiar.io.sources.MAX_BYTES_IN_MEMORY", 999)
    with MONDAY.open() as text:
        causes = {"as text": text, "zero bytes": b"", "cannot be read as audio": b"hello " * 99}
        for cause, source in {**causes, "limit": Upload(bytes(5000))}.items():
            with pytest.raises(InputError, match=cause):
                pydiar.diarize(source)
    with pytest.raises(InputError, match="closed"):
        pydiar.diarize(text)
    with pytest.raises(InputError, match="frombuffer"):
        pydiar.diarize(bytearray(9000), rate=RATE)


def test_diarize_and_link_take_bytes_and_open_files():
    data, expected = MONDAY.read_bytes(), pydiar.diarize(MONDAY)
    assert pydiar.diarize(data).turns == expected.turns
    assert pydiar.link(data, turns=expected)["monday"].duration == expected.duration
    with MONDAY.open("rb") as file, pytest.warns(pydiar.PydiarWarning, match="given bytes"):
        archive = pydiar.link([data, file, b"not audio", io.BytesIO(data)])
    assert (list(archive), list(archive.failures)) == (["audio", "audio_3", "monday"], ["audio_2"])
    assert (archive["audio"].source, archive["monday"].source) == (None, MONDAY)


def test_a_store_takes_bytes_once():
    data = MONDAY.read_bytes()
    assert list(pydiar.link(data, store="index")) == ["audio"]
    assert not pydiar.link(io.BytesIO(data), store="index", only_new=True)
    assert pydiar.Store("index").people.find(Upload(data))


@pytest.mark.parametrize(
    ("words", "output"),
    [
        ("diarize - -o out.rttm", "out.rttm"),
        ("link - --store index -o out.rttm", "out.rttm"),
        ("beamform - -o out.wav", "out.wav"),
        ("plot timeline - -o out.png", "out.png"),
        ("tune - --reference ref.rttm --streams mfcc,fdlp -o out.toml", "out.toml"),
        ("people enroll Ada - --store index", "index/store.sqlite"),
    ],
)
def test_commands_read_standard_input(words, output):
    lines = (EXAMPLES / "ref.rttm").read_text().splitlines(keepends=True)
    Path("ref.rttm").write_text("".join(line for line in lines if "monday" in line))
    result = CliRunner().invoke(main, words.split(), MONDAY.read_bytes(), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    assert Path(output).stat().st_size


HLS = "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:1,\n{}\n"
DASH = """<?xml version="1.0"?>
<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"
type="static" mediaPresentationDuration="PT1S"><Period><AdaptationSet mimeType="audio/mp4">
<Representation id="0" bandwidth="9"><BaseURL>{}</BaseURL></Representation>
</AdaptationSet></Period></MPD>"""
LISTS = {
    "concat.mp4": "ffconcat version 1.0\nfile private.mp3\n",
    "live.m3u8": HLS,
    "whole.m3u8": HLS + "#EXT-X-ENDLIST\n",
    "dash.mpd": DASH,
    "list.mp3": "[playlist]\nFile1={}\n",
}


@pytest.mark.parametrize("name", LISTS)
def test_a_list_of_other_files_is_refused(name):
    private = Path(shutil.copy(MONDAY, "private.mp3")).absolute()
    Path(name).write_text(LISTS[name].format(private))
    for source in name, Path(name).read_bytes():
        with pytest.raises(InputError, match="playlist"):
            open_audio(source).mono()


def test_a_format_that_is_not_known_for_a_list_cannot_open_a_file_either(monkeypatch):
    monkeypatch.setattr(containers, "_formats", lambda: "concat,mp3")
    shutil.copy(MONDAY, "private.mp3")
    Path("a.mp4").write_text(LISTS["concat.mp4"])
    with pytest.raises(InputError):
        open_audio("a.mp4").mono()


def test_a_movie_whose_sound_is_in_another_file_is_refused():
    ffmpeg("-i", MONDAY, "-t", 1, "-c:a", "pcm_s16le", "private.mov")
    data = bytearray(Path("private.mov").read_bytes())
    # A QuickTime alias record: fixed fields, then the absolute path.
    fields = bytes(10) + b"\1/".ljust(28, b"\0") + bytes(12) + b"\x0bprivate.mov".ljust(64, b"\0")
    fields += bytes(16) + struct.pack(">HH", 1, 1) + bytes(16)
    fields += struct.pack(">HH", 2, 12) + b"/private.mov" + b"\xff\xff\0\0"
    at = data.index(b"url ", data.index(b"dref")) - 4
    data[at : at + 12] = struct.pack(">I4sI", 12 + len(fields), b"alis", 0) + fields
    for box in b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref":
        size = data.rindex(box, 0, at) - 4
        struct.pack_into(">I", data, size, int.from_bytes(data[size : size + 4]) + len(fields))
    Path("a.mov").write_bytes(data)
    with pytest.raises(InputError, match=r"a\.mov"):
        open_audio("a.mov").mono()


@pytest.mark.parametrize("name", ["concat:a.mp3|a.mp3", "file:a.mp3", "cache:a.mp3", "%d.mp3"])
def test_a_name_is_never_a_protocol_or_a_pattern(name):
    for other in "a.mp3", "1.mp3":
        shutil.copy(MONDAY, other)
    with pytest.raises(InputError, match="cannot be read"):
        open_audio(name)


def test_flac_under_another_suffix():
    soundfile.write("a.flac", sweep(1), RATE)
    for name in "a.mp3", "a.wav", "a":
        assert len(open_audio(shutil.copy("a.flac", name)).mono()) == RATE
