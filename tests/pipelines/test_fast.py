"""The default preset on whole recordings, as users bring them."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import pydiar
from pydiar.io.audio import open_audio

EXAMPLES = Path(__file__).parents[2] / "examples"
RATE = 16_000


@pytest.fixture(scope="module")
def samples():
    return open_audio(EXAMPLES / "monday.mp3").mono()


@pytest.fixture(scope="module")
def clean(samples):
    return pydiar.diarize(samples, rate=RATE)


def voice(shared, name, seconds):
    take = max((shared / "voices/dev" / name).iterdir(), key=lambda path: path.stat().st_size)
    return soundfile.read(take, int(seconds * RATE), dtype="float32")[0]


def test_each_person_has_one_id_in_every_example():
    archive = pydiar.link(EXAMPLES)
    assert pydiar.score(EXAMPLES / "ref.rttm", archive).ar_der < 0.03
    assert all(0.9 < sure <= 1 for one in archive.values() for sure in one.confidence.values())


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_jobs_change_nothing(preset):
    one, many = (pydiar.link(EXAMPLES, jobs=jobs, preset=preset) for jobs in (1, 3))
    assert [d.turns for d in one.values()] == [d.turns for d in many.values()]


def test_threads_on_one_long_recording_change_nothing(samples):
    long = np.tile(samples, 400 * RATE // len(samples))
    assert pydiar.diarize(long, rate=RATE, jobs=1).turns == pydiar.diarize(long, rate=RATE).turns


CHANGES = {
    "quiet": lambda x: (1e-4 * x, RATE),
    "clipped": lambda x: (np.clip(4 * x / abs(x).max(), -1, 1), RATE),
    "offset": lambda x: (x + 0.3, RATE),
    "8 kHz": lambda x: (soxr.resample(x, RATE, 8000), 8000),
    "44.1 kHz": lambda x: (soxr.resample(x, RATE, 44100), 44100),
    "digital silence": lambda x: (np.pad(x, (0, 300 * RATE)), RATE),
    "equal channels": lambda x: (np.stack([x, x], 1), RATE),
    "a silent channel": lambda x: (np.stack([0 * x, x], 1), RATE),
    "opposite polarity": lambda x: (np.stack([x, -x], 1), RATE),
}


@pytest.mark.parametrize("change", CHANGES)
def test_as_for_the_clean_file(samples, clean, change):
    audio, rate = CHANGES[change](samples)
    changed = pydiar.diarize(audio, rate=rate)
    assert len(changed.speakers) == len(clean.speakers) > 1
    assert pydiar.score(clean, changed).wr_der < 0.03


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize("seconds", [0, 0.005, 0.1, 0.33, 1, 2.5, 5])
def test_a_short_clip_has_at_most_one_speaker(samples, preset, seconds):
    result = pydiar.diarize(samples[RATE : int((1 + seconds) * RATE)], rate=RATE, preset=preset)
    assert len(result.speakers) == 1 if seconds >= 1 else len(result.speakers) <= 1
    assert all(0 <= turn.start < turn.end <= seconds for turn in result)
    assert np.isfinite(result.speaker_table.embeddings).all()


@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_noise_have_no_turns(level):
    noise = level * np.random.default_rng(0).standard_normal(20 * RATE)
    result = pydiar.diarize(noise, rate=RATE)
    assert not result.turns
    assert pydiar.link([result, result]).people == ()


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize(("seconds", "count"), [(30, 1), (30, 5), (30, 14), (3, 4), (1, 9)])
def test_an_exact_count_is_honoured(samples, preset, seconds, count):
    clip, options = samples[RATE : (1 + seconds) * RATE], {"speakers": count, "preset": preset}
    result = pydiar.diarize(clip, rate=RATE, **options)
    assert len(result.speakers) == count
    assert len(pydiar.link(result, **options).people) == count


def test_a_range_binds_only_where_it_must(samples, clean):
    assert pydiar.diarize(samples, rate=RATE, speakers=(1, 8)).turns == clean.turns
    assert len(pydiar.diarize(samples, rate=RATE, speakers=(5, 8)).speakers) == 5


def test_given_speech_is_what_comes_out(samples):
    result = pydiar.diarize(samples, rate=RATE, speech={"a": [(2.03, 9.51, "x")]}, speakers=1)
    assert result.recording == "a"
    assert result.turns == ((2.03, 9.51, "S1"),)


def test_given_speech_may_be_digital_silence():
    result = pydiar.diarize(np.zeros(9 * RATE), rate=RATE, speech={"a": [(0, 20, "x")]})
    assert result.turns == ((0, 9, "S1"),)


def test_another_tools_turns_are_kept_and_linked():
    archive = pydiar.link(EXAMPLES, turns=EXAMPLES / "ref.rttm")
    assert pydiar.score(EXAMPLES / "ref.rttm", archive, collar=0).ar_der == pytest.approx(0)


def test_two_who_talk_at_once_are_never_one_person(samples, tmp_path):
    soundfile.write(tmp_path / "twice.wav", np.tile(samples, 2), RATE)
    half = len(samples) / RATE
    for overlap, people in (0, 1), (1, 2):
        turns = {"twice": [(0, half + overlap, "a"), (half, 2 * half, "b")]}
        assert len(pydiar.link(tmp_path, turns=turns, people=1).people) == people


def test_a_bad_file_stops_no_other(tmp_path):
    (tmp_path / "notes.wav").write_text("not audio")
    with pytest.warns(pydiar.PydiarWarning, match="notes.wav"):
        archive = pydiar.link([tmp_path, EXAMPLES / "monday.mp3"])
    assert (list(archive), list(archive.failures)) == (["monday"], ["notes"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speakers": 0}, "speakers must be"),
        ({"speakers": (3, 2)}, "speakers must be"),
        ({"preset": "best"}, "preset must be"),
        ({"threshold": 3}, "probability"),
        ({"threshold": 0.5, "people": 2}, "not both"),
        ({"distance": "manhattan"}, "distance must be"),
        ({"speech": {"sunday": [(0, 1, "a")]}}, "no turns for monday"),
        ({"turns": {"monday": [(2, 1, "a")]}}, "cannot run from"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(pydiar.InputError, match=message):
        pydiar.link(EXAMPLES / "monday.mp3", **options)


@pytest.mark.parametrize(("name", "seconds"), [("ls1088", 30), ("ls1272", 200)])
def test_one_real_voice_is_one_speaker(shared, name, seconds):
    assert pydiar.diarize(voice(shared, name, seconds), rate=RATE).speakers == ("S1",)


def test_overlap_has_two_speakers_and_the_exclusive_view_one(shared):
    first, second = (voice(shared, name, 25) for name in ("ls1088", "ls1272"))
    mix = np.pad(first / first.std(), (0, 20 * RATE)) + np.pad(
        second / second.std(), (20 * RATE, 0)
    )
    result = pydiar.diarize(mix, rate=RATE)
    assert pydiar.score({"audio": [(0, 25, "a"), (20, 45, "b")]}, result).wr_der < 0.05
    alone = result.exclusive.turns
    assert all(a.end <= b.start for a, b in pairwise(alone))


def test_twenty_voices_are_not_capped_at_ten(shared):
    names = sorted(path.name for path in (shared / "voices/dev").iterdir())[:20]
    result = pydiar.diarize(np.concatenate([voice(shared, n, 20) for n in names]), rate=RATE)
    assert 18 <= len(result.speakers) <= 22


def test_real_meetings(shared):
    real = shared / "real"
    score = pydiar.score(real / "ref.rttm", pydiar.link(real / "audio"), uem=real / "all.uem")
    assert score.wr_der < 0.289  # senko's and two points


def test_a_collection_of_strangers_stays_apart(shared):
    names = sorted(path.name for path in (shared / "voices/dev").iterdir())
    clips = [pydiar.diarize(voice(shared, name, 20), rate=RATE, speakers=1) for name in names]
    assert len(pydiar.link(clips).people) >= 0.95 * len(names)
