import os
import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from programs import ffmpeg, posix_only
from signals import RATE, lag, sweep

from pydiar.errors import InputError, PydiarWarning
from pydiar.io.audio import open_audio


def read(path):
    return open_audio(path).mono()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("audio") / "original.wav"
    soundfile.write(path, sweep(6), RATE)
    return path


@pytest.mark.parametrize(
    ("suffix", "subtype", "rate"),
    [
        *[("wav", kind, RATE) for kind in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT")],
        ("wav", "DOUBLE", 44_100),
        ("wav", "ULAW", 8_000),
        ("wav", "IMA_ADPCM", RATE),
        ("rf64", "PCM_24", 192_000),
        ("flac", "PCM_16", RATE),
        ("flac", "PCM_24", 48_000),
        ("aiff", "PCM_16", 22_050),
        ("nist", "PCM_16", RATE),
        ("nist", "ULAW", 8_000),
    ],
)
def test_uncompressed_formats_give_the_same_samples(tmp_path, suffix, subtype, rate):
    path = tmp_path / f"a.{suffix}"
    soundfile.write(path, sweep(2, rate), rate, subtype)
    samples = read(path)
    assert samples.dtype == np.float32
    assert 0 <= len(samples) - 2 * RATE <= (1024 if "ADPCM" in subtype else 0)
    assert np.std(samples[: 2 * RATE] - sweep(2)) < 0.02


@pytest.mark.parametrize("suffix", ["ogg", "opus", "mp3", "m4a", "mkv", "webm"])
def test_compressed_formats_keep_their_times(tmp_path, original, suffix):
    path = tmp_path / f"a.{suffix}"
    ffmpeg("-i", original, "-ar", 48_000, "-ac", 2, "-t", 3, path)
    audio = open_audio(path)
    assert audio.channels == next(audio.blocks()).shape[1] == 2
    assert len(audio.mono()) == pytest.approx(3 * RATE, abs=800)
    assert abs(lag(audio.mono(), sweep(6), 2)) < 0.01


def test_eight_planar_channels_stay_apart(tmp_path):
    truth = np.outer(sweep(1), np.arange(1, 9) / 8)
    soundfile.write(tmp_path / "a.wav", truth, RATE)
    ffmpeg("-i", tmp_path / "a.wav", tmp_path / "a.wv")
    samples = np.concatenate(list(open_audio(tmp_path / "a.wv").blocks()))
    np.testing.assert_allclose(samples, truth, atol=1e-4)


def test_vbr_mp3_without_a_xing_header_is_read_whole(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 3 * RATE)
    for name, parts in {"a": [noise, 0 * noise], "b": [0 * noise, noise]}.items():
        soundfile.write(tmp_path / "a.wav", np.concatenate(parts), RATE)
        ffmpeg("-i", tmp_path / "a.wav", "-q:a", 2, "-write_xing", 0, tmp_path / f"{name}.mp3")
        assert len(read(tmp_path / f"{name}.mp3")) / RATE == pytest.approx(6.1, abs=0.1)


@pytest.mark.parametrize("second", [(), ("-ar", 44_100, "-ac", 2)])
def test_joined_mp3s_are_read_whole(tmp_path, original, second):
    ffmpeg("-i", original, "-t", 3, tmp_path / "a.mp3")
    ffmpeg(
        "-i", original, "-ss", 3, *second, "-metadata", "title=" + "x" * 9000, tmp_path / "b.mp3"
    )
    path = tmp_path / "joined.mp3"
    path.write_bytes((tmp_path / "a.mp3").read_bytes() + (tmp_path / "b.mp3").read_bytes())
    assert 0 <= lag(read(path), sweep(6), 5) < 0.25
    assert {block.shape[1] for block in open_audio(path).blocks()} == {open_audio(path).channels}


@pytest.mark.parametrize("length", [0, 1000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_wav_with_a_wrong_length_is_read_whole(tmp_path, original, length):
    data = bytearray(original.read_bytes())
    struct.pack_into("<I", data, data.index(b"data") + 4, length)
    (tmp_path / "a.wav").write_bytes(data)
    np.testing.assert_array_equal(read(tmp_path / "a.wav"), read(original))


def test_tags_need_not_be_utf8(tmp_path, original):
    path = tmp_path / "a.aiff"
    ffmpeg("-i", original, "-metadata", "title=reunion", path)
    path.write_bytes(path.read_bytes().replace(b"reunion", b"r\xe9union"))
    np.testing.assert_array_equal(read(path), read(original))


def test_chunks_after_the_audio_are_not_audio(tmp_path, original):
    (tmp_path / "a.wav").write_bytes(original.read_bytes() + b"LIST\4\0\0\0INFO")
    np.testing.assert_array_equal(read(tmp_path / "a.wav"), read(original))


def test_flac_written_to_a_pipe_is_read_whole(tmp_path, original):
    ffmpeg("-i", original, "-seekable", 0, tmp_path / "a.flac")
    np.testing.assert_array_equal(read(tmp_path / "a.flac"), read(original))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_late_audio_is_on_the_videos_clock(tmp_path, original, suffix):
    path = tmp_path / f"a.{suffix}"
    video = "-f", "lavfi", "-i", "color=s=32x32:r=5:d=10"
    ffmpeg(*video, "-itsoffset", 2, "-i", original, "-c:v", "mpeg4", "-c:a", "aac", path)
    assert lag(read(path), sweep(6), 3) == pytest.approx(2, abs=0.01)


def test_unreadable_files_are_named_with_the_cause(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=s=32x32:r=5:d=1", tmp_path / "mute.mp4")
    for name in "text.wav", "text.mp3", "text.flac":
        (tmp_path / name).write_text("Minutes of the meeting\n" * 50)
    (tmp_path / "stub.wav").write_bytes(b"RIFF\0\0\0\0WAVEfmt ")
    (tmp_path / "empty.wav").touch()
    (tmp_path / "folder.wav").mkdir()
    causes = {
        "mute.mp4": "no audio track",
        "text.wav": "audio",
        "text.mp3": "audio",
        "text.flac": "audio",
        "stub.wav": "audio",
        "empty.wav": "zero bytes",
        "folder.wav": "a folder",
        "missing.wav": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read(tmp_path / name)


@pytest.mark.parametrize("filler", ["zeros", "noise"])
@pytest.mark.parametrize("suffix", ["flac", "mp3", "m4a", "aac", "opus"])
def test_damage_keeps_later_times_and_is_reported(tmp_path, original, suffix, filler):
    path = tmp_path / f"a.{suffix}"
    ffmpeg("-i", original, path)
    late = lag(read(path), sweep(6), 5)
    data = bytearray(path.read_bytes())
    size, start = len(data) // 15, len(data) // 2
    data[start : start + size] = (bytes if filler == "zeros" else np.random.default_rng(1).bytes)(
        size
    )
    path.write_bytes(data)
    with pytest.warns(PydiarWarning, match=rf"a.{suffix}: .*lost from [1-4]\.\d\d to"):
        samples = read(path)
    assert lag(samples, sweep(6), 5.3) == pytest.approx(late, abs=0.1 if suffix == "aac" else 0.04)


def test_damage_late_in_a_flac_file_repeats_nothing(tmp_path):
    path = tmp_path / "a.flac"
    soundfile.write(path, sweep(40), RATE)
    whole, data = read(path), bytearray(path.read_bytes())
    data[len(data) * 3 // 4] ^= 0xFF
    path.write_bytes(data)
    with pytest.warns(PydiarWarning, match="lost from"):
        samples = read(path)
    assert 0 < np.count_nonzero(samples != whole) <= 8192


@pytest.mark.parametrize("subtype", ["PCM_S8", "PCM_16", "PCM_24"])
@pytest.mark.parametrize("channels", [1, 2, 4, 6, 8])
def test_flac_is_exact(tmp_path, subtype, channels):
    path = tmp_path / "a.flac"
    soundfile.write(path, np.outer(sweep(17), np.linspace(1, -0.5, channels)), RATE, subtype)
    samples = np.concatenate(list(open_audio(path).blocks()))
    np.testing.assert_array_equal(samples, soundfile.read(path, always_2d=True)[0])


def test_no_flipped_bits_in_a_flac_file_go_unreported(tmp_path):
    path, rng = tmp_path / "a.flac", np.random.default_rng(0)
    soundfile.write(path, rng.normal(0, 0.1, 3 * RATE), RATE)
    whole, data = read(path), np.fromfile(path, np.uint8)
    for _ in range(30):
        damaged = data.copy()
        damaged[rng.integers(100, len(data) * 3 // 4)] ^= rng.integers(1, 256, dtype="B")
        damaged.tofile(path)
        with pytest.warns(PydiarWarning, match="lost from"):
            samples = read(path)
        assert ((samples == whole) | (samples == 0)).all()


@pytest.mark.parametrize("seconds", [2, 4096 * 8 / RATE])
def test_a_tag_after_flac_is_no_damage(tmp_path, seconds):
    path = tmp_path / "a.flac"
    soundfile.write(path, sweep(seconds), RATE)
    whole = read(path)
    path.write_bytes(path.read_bytes() + b"TAGMinutes".ljust(128, b"\0"))
    np.testing.assert_array_equal(read(path), whole)


def test_flac_that_ends_on_a_whole_frame_too_soon_is_reported(tmp_path):
    path = tmp_path / "a.flac"
    soundfile.write(path, sweep(20), RATE)
    whole, data = read(path), bytearray(path.read_bytes())
    struct.pack_into(">I", data, 22, 30 * RATE)
    path.write_bytes(data)
    with pytest.warns(PydiarWarning, match="lost from 20.00 to 30.00 s"):
        np.testing.assert_array_equal(read(path), whole)


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        *[(suffix, "") for suffix in ("wav", "flac", "aiff", "mp3", "opus")],
        ("wav", "-rf64 always"),
        ("m4a", "-movflags faststart"),
        ("mkv", "-f lavfi -i color=s=32x32:r=5:d=6 -c:v mpeg4 -c:a aac"),
    ],
)
def test_a_file_cut_short_gives_its_start_and_a_warning(tmp_path, original, suffix, options):
    path = tmp_path / f"a.{suffix}"
    ffmpeg("-i", original, *options.split(), path)
    late = lag(read(path), sweep(6), 1)
    os.truncate(path, path.stat().st_size * 2 // 3)
    with pytest.warns(PydiarWarning, match=r"lost from [2-4]\.\d\d (to 6\.\d\d s|s on)"):
        samples = read(path)
    assert lag(samples, sweep(6), 1) == late


def test_a_codecs_delay_is_no_damage(tmp_path, original):
    ffmpeg("-i", original, tmp_path / "a.wma")
    assert abs(lag(read(tmp_path / "a.wma"), sweep(6), 1)) < 0.1


@pytest.mark.parametrize("coding", ["pcm", "ulaw"])
def test_shortened_sphere_that_cannot_be_decoded_says_how_to_convert(tmp_path, coding):
    coding += ",embedded-shorten-v2.00"
    fields = "channel_count -i 1", "sample_count -i 8000", "sample_rate -i 8000"
    lines = "NIST_1A", "   1024", *fields, f"sample_coding -s{len(coding)} {coding}", "end_head\n"
    (tmp_path / "a.sph").write_bytes("\n".join(lines).encode().ljust(4096))
    with pytest.raises(InputError, match="sph2pipe"):
        read(tmp_path / "a.sph")


@pytest.mark.parametrize(
    ("gains", "level"), [((1, 1), 1), ((1, -1), 1), ((0, 1), 0.5), ((1, 0), 0.5)]
)
def test_stereo_mixes_to_the_mono_signal(gains, level):
    samples = open_audio(np.outer(sweep(1), gains) + 0.3, RATE).mono()
    np.testing.assert_allclose(samples - samples.mean(), level * sweep(1), atol=2e-3)


@pytest.mark.parametrize("equal_s", [0, 7, 14])
def test_channels_that_are_equal_at_first_are_resampled_like_any(equal_s):
    def both(rate):
        left = sweep(14, rate)
        return np.column_stack(
            [left, left * np.exp(-np.maximum(np.arange(len(left)) / rate - equal_s, 0))]
        )

    samples = np.concatenate(list(open_audio(both(48_000), 48_000).blocks()))
    assert samples.shape == (14 * RATE, 2)
    found, expected = (x.reshape(28, -1, 2).std(axis=1) for x in (samples, both(RATE)))
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_one_party_per_channel_keeps_both():
    left, right = np.r_[sweep(1), np.zeros(RATE)], np.r_[np.zeros(RATE), sweep(1)]
    np.testing.assert_allclose(open_audio([left, right], RATE).mono(), (left + right) / 2)


def test_samples_of_any_type_and_layout_agree():
    truth = sweep(20)
    integers = np.round(truth * 32768).astype(np.int16)
    for samples in truth.astype(float), integers, integers.tolist(), truth[None], truth[:, None]:
        audio = open_audio(samples, RATE)
        np.testing.assert_allclose(audio.mono(), truth, atol=1e-4)
        np.testing.assert_array_equal(np.concatenate(list(audio.blocks()))[:, 0], audio.mono())


def test_no_samples_give_no_blocks(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.empty(0), 8000)
    assert not list(open_audio(tmp_path / "a.wav").blocks())
    for shape in (0,), (0, 2), (2, 0):
        assert not list(open_audio(np.empty(shape), 8000).mono_blocks())


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e30])
def test_samples_that_are_not_finite_are_refused(tmp_path, value):
    samples = np.r_[sweep(1), value]
    soundfile.write(tmp_path / "a.wav", samples, RATE, "FLOAT")
    for audio in open_audio(samples, RATE), open_audio(tmp_path / "a.wav"):
        with pytest.raises(InputError, match="NaN, infinite"):
            audio.mono()


def test_half_precision_samples_are_checked_too():
    assert len(open_audio(np.full(RATE, 3e4, np.float16), RATE).mono()) == RATE
    with pytest.raises(InputError, match="infinite"):
        open_audio(np.full(RATE, np.inf, np.float16), RATE).mono()


@pytest.mark.parametrize(
    ("source", "rate", "cause"),
    [
        (np.zeros(9), None, "rate=16000"),
        ("a.wav", RATE, "states its own"),
        (np.zeros(9), 16, "16 Hz"),
        (np.zeros(9), np.nan, "nan Hz"),
        (np.zeros((99, 65)), RATE, "65 channels"),
        (np.zeros((2, 2, 2)), RATE, "dimensions"),
        (np.zeros(9, complex), RATE, "real numbers"),
        (np.broadcast_to(0.0, 101 * 3600 * RATE), RATE, "100 hours"),
    ],
)
def test_bad_samples_and_limits(source, rate, cause):
    with pytest.raises(InputError, match=cause):
        open_audio(source, rate)


@posix_only
def test_odd_names_are_only_names(tmp_path, original, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for suffix in "aiff", "flac":
        for name in f"12:30 réunion.{suffix}", f"-a%03d.{suffix}":
            soundfile.write(name, sweep(1), RATE)
            assert len(read(name)) == RATE


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_plain_files_need_neither_pyav_nor_the_resampler(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    soundfile.write(path, sweep(6), RATE)
    code = (
        "import sys; from pydiar.io.audio import open_audio; open_audio(sys.argv[1]).mono(); "
        "assert not {'av', 'soxr', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True, cwd=tmp_path)
