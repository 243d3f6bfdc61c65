"""What users bring, end to end: each test runs through the Python API and through the command.

tests/io has the finer points of each format.
"""

import json
import os
import shutil
import struct
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from programs import ffmpeg

import pydiar
from pydiar.cli import main
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm

EXAMPLES = Path(__file__).parents[2] / "examples"
RATE = 16_000
SECONDS = 38
VIDEO = f"-f lavfi -i color=s=32x32:r=1:d={SECONDS}"


class Said(NamedTuple):
    result: dict
    warnings: str
    errors: str


class Api:
    def link(self, *inputs, output="all.rttm"):
        def work():
            archive = pydiar.link(inputs)
            archive.write(output, "rttm")
            return read_rttm(output), "\n".join(archive.failures.values())

        return self._run(work)

    def score(self, reference, hypothesis, uem=None):
        return self._run(lambda: (pydiar.score(reference, hypothesis, uem=uem).to_dict(), ""))

    def _run(self, work):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", pydiar.PydiarWarning)
            try:
                result, errors = work()
            except pydiar.InputError as error:
                result, errors = {}, str(error)
        return Said(result, "\n".join(str(one.message) for one in caught), errors)


class Command:
    def link(self, *inputs, output="all.rttm"):
        _, *messages = self._run("link", *inputs, "-o", output, "--format", "rttm")
        return Said(read_rttm("all.rttm") if Path("all.rttm").exists() else {}, *messages)

    def score(self, reference, hypothesis, uem=None):
        options = ("--uem", uem) if uem else ()
        printed, *messages = self._run("score", reference, hypothesis, "--json", *options)
        return Said(json.loads(printed or "{}"), *messages)

    def _run(self, *words):
        run = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        lines = run.stderr.splitlines()
        warned, failed = (
            "\n".join(line for line in lines if line.startswith(kind))
            for kind in ("Warning", "Error")
        )
        assert run.exit_code == (1 if failed else 0)
        return run.stdout, warned, failed


@pytest.fixture(params=[Api(), Command()], ids=["api", "command"])
def user(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.param


@pytest.fixture(scope="module")
def samples():
    """Two people, who change about every 10 s."""
    return open_audio(EXAMPLES / "monday.mp3").mono()[: SECONDS * RATE]


@pytest.fixture(scope="module")
def original(tmp_path_factory, samples):
    return saved(samples, tmp_path_factory.mktemp("original") / "a.wav", "PCM_16")


@pytest.fixture(scope="module")
def clean(original):
    turns = pydiar.diarize(original)
    assert len(turns.speakers) == 2
    return turns.turns


@pytest.fixture(scope="module")
def converted(original, tmp_path_factory):
    """Makes each file once for both kinds of user, and copies it to the working folder."""
    made = {}

    def convert(name, options=""):
        if (name, options) not in made:
            made[name, options] = tmp_path_factory.mktemp("converted") / name
            words = [original if word == "AUDIO" else word for word in options.split()]
            ffmpeg(*(() if original in words else ("-i", original)), *words, made[name, options])
        return Path(shutil.copy(made[name, options], name))

    return convert


def saved(samples, path="a.wav", subtype="FLOAT"):
    soundfile.write(path, samples, RATE, subtype)
    return path


def people(turns):
    return {turn.speaker for turn in turns}


def assert_like(said, truth, warning=None, regions=None):
    assert not said.errors
    assert warning in said.warnings if warning else not said.warnings
    assert len(people(said.result["a"])) == len({speaker for *_, speaker in truth})
    assert pydiar.score({"a": truth}, said.result, uem=regions and {"a": regions}).wr_der < 0.03


def later(turns, seconds):
    return [(start + seconds, end + seconds, speaker) for start, end, speaker in turns]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", "-c:a pcm_u8"),
        ("a.wav", "-c:a pcm_s32le"),
        ("a.wav", "-c:a pcm_f32le -ar 44100"),
        ("a.wav", "-c:a pcm_mulaw -ar 8000"),
        ("a.wav", "-c:a pcm_s24le -ar 192000 -rf64 always"),
        ("a.flac", "-ar 48000"),
        ("a.aiff", "-ar 22050"),
        ("a.ogg", ""),
        ("a.opus", "-compression_level 0"),
        ("a.mp3", "-b:a 64k"),
        ("a.mp3", ""),
        ("a.m4a", "-aac_coder fast"),
        ("a.mp4", f"{VIDEO} -c:v mpeg4 -aac_coder fast"),
        ("a.mkv", f"{VIDEO} -c:v mpeg4"),
        ("a.webm", "-compression_level 0"),
        ("a.mp3", "-q:a 2 -write_xing 0"),
    ],
)
def test_any_format(user, converted, clean, name, options):
    assert_like(user.link(converted(name, options)), clean)


def test_sphere(user, samples, clean):
    assert_like(user.link(saved(samples, "a.nist", "PCM_16")), clean)


def test_mp3s_joined_with_cat(user, converted, clean):
    parts = (
        converted("a.mp3", "-t 10 -b:a 64k").read_bytes(),
        converted("a.mp3", "-ss 10 -b:a 64k").read_bytes(),
    )
    Path("a.mp3").write_bytes(b"".join(parts))
    assert_like(user.link("a.mp3"), clean)


@pytest.mark.parametrize("length", [0, 1000])
def test_a_wav_with_a_wrong_length(user, original, clean, length):
    data = bytearray(original.read_bytes())
    struct.pack_into("<I", data, data.index(b"data") + 4, length)
    Path("a.wav").write_bytes(data)
    assert_like(user.link("a.wav"), clean)


def test_a_video_whose_sound_starts_late(user, converted, clean):
    video = converted("a.mkv", f"{VIDEO} -itsoffset 3 -i AUDIO -c:v mpeg4 -c:a flac")
    assert_like(user.link(video), later(clean, 3))


def test_files_without_audio(user, converted):
    converted("mute.mp4", f"{VIDEO} -an -c:v mpeg4")
    Path("text.wav").write_text("Minutes of the meeting\n" * 50)
    Path("empty.wav").touch()
    for name, cause in {
        "mute.mp4": "has no audio track",
        "text.wav": "cannot be read as audio",
        "empty.wav": "zero bytes",
        "missing.wav": "No such file",
    }.items():
        assert cause in user.link(name).errors.partition(f"{name}: ")[2]


def test_a_damaged_packet(user, converted, clean):
    data = bytearray(converted("a.flac").read_bytes())
    data[len(data) // 4 : len(data) // 4 + 500] = bytes(500)
    Path("a.flac").write_bytes(data)
    assert_like(user.link("a.flac"), clean, "lost from", [(0, 7), (12, SECONDS)])


def test_a_file_cut_short(user, original, clean):
    os.truncate(shutil.copy(original, "a.wav"), 2 * 35 * RATE)
    assert_like(user.link("a.wav"), clean, "lost from 35.00", [(0, 34)])


def test_sphere_with_shorten_compression(user):
    coding = "sample_coding -s26 pcm,embedded-shorten-v2.00"
    lines = "NIST_1A", "   1024", "channel_count -i 1", "sample_rate -i 8000", coding, "end_head\n"
    Path("a.sph").write_bytes("\n".join(lines).encode().ljust(4096))
    assert "sph2pipe" in user.link("a.sph").errors


CHANGES = {
    "equal channels": lambda x: np.stack([x, x], 1),
    "a silent channel": lambda x: np.stack([0 * x, x], 1),
    "opposite polarity": lambda x: np.stack([x, -x], 1),
    "quiet": lambda x: 1e-4 * x,
    "clipped": lambda x: np.clip(4 * x / abs(x).max(), -1, 1),
    "offset": lambda x: x + 0.3,
    "digital silence": lambda x: np.pad(x, (0, 120 * RATE)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_as_for_the_clean_file(user, samples, clean, change):
    assert_like(user.link(saved(CHANGES[change](samples))), clean)


def test_one_party_per_channel(user, samples):
    """They talk at once for a while, in which only the channels can tell who says what."""
    left, right = samples[: 20 * RATE].reshape(2, -1)
    call = np.column_stack([np.pad(left, (0, 6 * RATE)), np.pad(right, (6 * RATE, 0))])
    assert_like(user.link(saved(call)), [(0.6, 9.6, "left"), (6.2, 15.7, "right")])


def test_two_parties_who_both_talk_throughout(user, samples):
    call = samples[: 20 * RATE].reshape(2, -1).T
    assert_like(user.link(saved(call)), [(0.6, 9.6, "left"), (0.2, 9.7, "right")])


@pytest.mark.parametrize(("seconds", "level"), [(0, 0), (10, 0), (10, 0.1)])
def test_no_samples_silence_and_noise(user, seconds, level):
    noise = level * np.random.default_rng(0).standard_normal(seconds * RATE)
    assert user.link(saved(noise)) == ({}, "", "")


@pytest.mark.parametrize("seconds", [0.1, 1, 5])
def test_a_short_clip(user, samples, seconds):
    said = user.link(saved(samples[RATE : int((1 + seconds) * RATE)]))
    turns = said.result.get("a", [])
    assert not said.errors
    assert len(people(turns)) in ({1} if seconds >= 1 else {0, 1})
    assert all(0 <= turn.start < turn.end <= seconds for turn in turns)


@pytest.mark.parametrize("seconds", [30, 3600])
def test_one_person(user, shared, seconds):
    """Their 17 minutes are repeated. bench/test_pipeline.py has ten hours in one file."""
    takes = sorted((shared / "voices/dev/ls1088").iterdir())
    voice = np.concatenate(
        [soundfile.read(take, seconds * RATE, dtype="int16")[0] for take in takes]
    )
    said = user.link(saved(np.resize(voice, seconds * RATE), subtype="PCM_16"))
    assert len(people(said.result["a"])) == 1


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_samples_that_are_not_finite(user, samples, value):
    assert "NaN, infinite" in user.link(saved(np.r_[samples[:RATE], value])).errors


def test_names_and_folders(user, samples):
    audio = "ré union.1.wav", "a/talk.wav", "b/talk.wav", "call.wav", "call.flac", "LOUD.WAV"
    for name in *audio, "notes.txt", "cover.jpg", "._call.wav":
        (path := Path("in", name)).parent.mkdir(parents=True, exist_ok=True)
        saved(samples[: 3 * RATE], path, "PCM_16") if name in audio else path.write_text("other")
    said = user.link("in")
    assert set(said.result) == {"ré_union.1", "a_talk", "b_talk", "call_wav", "call_flac", "LOUD"}
    assert said[1:] == ("", "")


def test_one_bad_file_among_many(user, samples):
    for number in range(8):
        saved(samples[: 2 * RATE], f"{number}.wav")
    Path("4.wav").write_text("not audio")
    said = user.link(".")
    assert set(said.result) == set("0123567")
    assert "4.wav" in said.errors


@pytest.mark.parametrize(
    ("output", "cause"), [("a.wav", "also an input"), ("no/all.rttm", "cannot be written")]
)
def test_an_output_that_is_an_input_or_cannot_be_written(user, samples, output, cause):
    before = Path(saved(samples[:RATE])).read_bytes()
    assert cause in user.link("a.wav", output=output).errors
    assert Path("a.wav").read_bytes() == before


REFERENCE = (
    "SPEAKER é.1 1 0 10 <NA> <NA> NA <NA> <NA>\nSPEAKER é.1 1 10 5.5 <NA> <NA> Zoë <NA> <NA>\n"
)


def written(name, text):
    Path(name).write_bytes(text.encode())
    return name


@pytest.mark.parametrize(
    "text",
    [
        REFERENCE.replace(" <NA>\n", "\n"),
        REFERENCE.replace(" <NA> <NA>\n", "\n").replace(" ", "\t"),
        "\ufeff" + REFERENCE.replace("\n", "\r\n\r\n").replace(" 1 ", " 0 "),
        ";; checked\nSPKR-INFO é.1 1 <NA> <NA> <NA> unknown NA <NA>\n" + REFERENCE,
        "\n".join(reversed(REFERENCE.splitlines())),
    ],
)
def test_rttm_as_people_save_it(user, text):
    said = user.score(written("ref", text), written("hyp", REFERENCE))
    assert said[1:] == ("", "")
    assert (said.result["scored_seconds"], said.result["ar_der"]) == (14.5, 0)


def test_names_in_rttm_are_kept(user, original):
    shutil.copy(original, "é.1.wav")
    linked = user.link("é.1.wav")
    assert list(linked.result) == ["é.1"]
    assert user.score(written("ref", REFERENCE), "all.rttm").result["confusion"] < 0.03


@pytest.mark.parametrize("duration", ["-5.5", "5,5", "five"])
def test_a_bad_number_in_rttm(user, duration):
    reference = written("ref", REFERENCE.replace("5.5", duration))
    assert "ref, line 2: the duration" in user.score(reference, reference).errors


def test_recording_ids_that_differ(user):
    reference, other = written("ref", REFERENCE), written("hyp", REFERENCE.replace("é.1", "extra"))
    said = user.score(reference, other, uem=written("uem", "é.1 1 0 20\nunused 1 0 20\n"))
    assert said.result["miss"] == 1
    assert "extra" in said.warnings
    assert "unused" in said.warnings


def test_a_reference_with_no_scored_speech(user):
    reference = written("ref", REFERENCE)
    said = user.score(reference, reference, uem=written("uem", "é.1 1 30 40\n"))
    assert (said.result["scored_seconds"], said.result["wr_der"]) == (0, 0)
