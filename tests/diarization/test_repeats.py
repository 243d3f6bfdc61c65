import numpy as np
import pytest
from spoken import PEOPLE, RATE, conversation, example, lines

import pydiar
from pydiar.core.timeline import FRAME_RATE, HOP
from pydiar.diarization.repeats import first_occurrences, with_repeats
from pydiar.features.frontend import BuiltinExtractor
from pydiar.models.model import load_model
from pydiar.vad.binarize import Binarizer

CONFIG = load_model().configs["fast"]
LEAST = CONFIG.clustering.repeat_correlation


def origins_in(samples):
    """`first_occurrences`, and where there is speech."""
    features = BuiltinExtractor(CONFIG.features, load_model().vad)([samples.astype(np.float32)])
    speech = Binarizer(CONFIG.vad)(features)
    return first_occurrences(features.fbank, speech, LEAST), speech


@pytest.mark.parametrize("gap", [0, HOP // 2, 9371])
@pytest.mark.parametrize(("gain", "noise"), [(1, 0), (0.3, 1e-4)])
def test_a_repeat_points_to_its_first_occurrence(gap, gain, noise):
    message, other = lines("cori")[0], lines("john")[0]
    first = np.r_[message, other]
    first = np.pad(first, (0, -len(first) % HOP + gap))
    samples = np.r_[first, gain * message]
    origins, speech = origins_in(
        samples + noise * np.random.default_rng(0).normal(size=len(samples))
    )
    lags, again = np.arange(len(origins)) - origins, np.arange(len(origins)) > len(first) / HOP
    assert not lags[: (len(first) - gap) // HOP - FRAME_RATE].any()
    assert np.mean(abs(lags[speech & again] - len(first) / HOP) < 1) > 0.85


def test_a_loop_points_to_its_first_round():
    clip = example("monday")[: 10 * RATE + 77]
    origins, speech = origins_in(np.tile(clip, 6))
    assert np.mean(origins[speech] <= len(clip) / HOP + FRAME_RATE) > 0.95
    np.testing.assert_array_equal(origins[origins], origins)


def test_different_words_in_the_same_voices_are_no_repeat():
    everything = np.concatenate([line for person in PEOPLE for line in lines(person)])
    assert origins_in(everything)[0] is None


def test_a_word_that_comes_twice_is_no_repeat():
    word = lines("lj")[0][RATE : RATE + RATE // 2]
    assert origins_in(np.r_[lines("lj")[1], word, lines("lj")[2], word])[0] is None


def test_looped_music_behind_speech_makes_no_repeat():
    speech, time = example("wednesday"), np.arange(RATE // 2) / RATE
    bar = np.concatenate([np.sin(2 * np.pi * hz * time) * np.exp(-4 * time) for hz in (220, 330)])
    assert origins_in(speech + speech.std() * np.resize(bar, len(speech)))[0] is None


@pytest.mark.parametrize("frames", [0, 1, 96, 97, 130, 2000])
@pytest.mark.parametrize("levels", [1, 256])
def test_a_steady_or_random_sound_of_any_length_has_none(frames, levels):
    fbank = np.random.default_rng(0).integers(levels, size=(frames, 64), dtype=np.uint8)
    assert first_occurrences(fbank, np.ones(frames, bool), LEAST) is None


def test_a_repeat_takes_the_labels_of_its_first_occurrence():
    labels = np.array([[0, -1, 1, -1, -1, -1, -1], [-1, -1, 0, -1, -1, -1, -1]])
    origins, speech = np.array([0, 1, 2, 3, 0, 1, 2]), np.array([1, 0, 1, 0, 1, 1, 1], bool)
    expected = [[0, -1, 1, -1, 0, 1, 1], [-1, -1, 0, -1, -1, 0, 0]]
    assert with_repeats(labels, origins, speech).tolist() == expected


def test_a_hold_message_is_one_speaker():
    call = [(person, lines(person)[turn]) for turn in range(4) for person in ("lj", "john")]
    samples, truth = conversation([*call[:4], *[("cori", lines("cori")[0])] * 8, *call[4:]], 0.5857)
    result = pydiar.diarize(samples, rate=RATE, jobs=1)
    assert len(result.speakers) == 3
    assert pydiar.score({"audio": truth}, result).wr_der < 0.03


def test_a_looped_clip_keeps_its_speakers_and_gains_no_evidence():
    clip = example("monday")[:-33]
    once, looped = (pydiar.diarize(np.tile(clip, n), rate=RATE, jobs=1) for n in (1, 6))
    assert len(looped.speakers) == len(once.speakers) == 2
    step = len(clip) / RATE
    truth = [(a + n * step, b + n * step, who) for n in range(6) for a, b, who in once]
    assert pydiar.score({"audio": truth}, looped).wr_der < 0.03
    assert looped.speaker_table.seconds == pytest.approx(once.speaker_table.seconds, rel=0.2)
