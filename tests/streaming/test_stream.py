import gc
import json
import tracemalloc
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soxr

import pydiar
from pydiar import InputError, Stream
from pydiar.core.live_config import LiveConfig
from pydiar.core.timeline import joined
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.models.model import FORMAT1_SHIPPED, SHIPPED, load_model

EXAMPLES = Path(__file__).parents[2] / "examples"
REFERENCE = read_rttm(EXAMPLES / "ref.rttm")


@pytest.fixture(scope="module")
def talk():
    """Three people."""
    return open_audio(EXAMPLES / "wednesday.mp3").mono()


def fed(stream, samples, size=1600):
    pieces = (samples[start : start + size] for start in range(0, len(samples), size))
    return [turn for piece in pieces for turn in stream.feed(piece)] + stream.close()


def error(turns):
    return pydiar.score({"a": REFERENCE["wednesday"]}, {"a": turns}).wr_der


def store_of(folder, **options):
    """With lj and john, under those names."""
    turns = {"monday": REFERENCE["monday"]}
    linked = pydiar.link(EXAMPLES / "monday.mp3", store=folder, turns=turns, jobs=1, **options)
    for person, name in zip(linked.people, ("lj", "john"), strict=True):
        pydiar.Store(folder).people.name(person, name)
    return folder


def label_at(turns, time):
    return next(turn.speaker for turn in turns if turn.end > time)


@pytest.mark.parametrize(("latency", "most"), [(0.5, 0.3), (2, 0.15), (60, 0.15)])
def test_three_people_are_told_apart(talk, latency, most):
    turns = fed(Stream(latency=latency), talk)
    assert error(turns) < most
    assert turns == sorted(turns) and turns[0].speaker == "S1"
    assert all(0 <= start < end <= len(talk) / 16000 for start, end, _ in turns)


@pytest.mark.parametrize(("rate", "latency"), [(16000, 2), (4000, 0.5), (44100, 0.77)])
def test_pieces_change_nothing_and_nothing_waits_past_the_latency(talk, rate, latency):
    samples = soxr.resample(talk[: 22 * 16000], 16000, rate)
    cuts = np.sort(np.random.default_rng(0).integers(0, len(samples), 2000))
    stream, turns = Stream(rate, latency), []
    for start, end in pairwise([0, 1, 1, *cuts, len(samples)]):
        turns += (new := stream.feed(samples[start:end]))
        assert all(turn.start + latency >= start / rate for turn in new)
    turns += (rest := stream.close())
    assert all(turn.start + latency >= 22 for turn in rest)
    assert sum(turn.duration for turn in turns) > (15 if rate > 4000 else 1)
    assert turns == fed(Stream(rate, latency), samples, len(samples))


def test_integers_channels_and_a_reused_buffer_give_the_same(talk):
    whole = (talk[: 20 * 16000] * 2**15).astype(np.int16)
    expected = fed(Stream(), whole / 2**15)
    assert expected == fed(Stream(), whole) == fed(Stream(), whole.tolist())
    assert expected == fed(Stream(), np.column_stack([whole, -whole]))
    stream, buffer, turns = Stream(), np.empty(1600, np.float32), []
    for piece in whole.reshape(-1, 1600):
        buffer[:] = piece / 2**15
        turns += stream.feed(buffer)
    assert turns + stream.close() == expected


@pytest.mark.parametrize("length", [0, 1, 159, 161, 2560, 9000, 32000, 32001, 100_000])
@pytest.mark.parametrize("rate", [16000, 8000])
def test_any_length_of_speech_or_silence(talk, length, rate):
    assert fed(Stream(rate), np.zeros(length)) == []
    assert all(turn.end <= length / rate for turn in fed(Stream(rate), talk[16000:][:length]))


def test_a_quiet_start_and_a_long_pause_add_no_speech(talk):
    noise = np.random.default_rng(0).normal(0, 1e-3, 30 * 16000)
    turns = fed(Stream(), np.concatenate([noise, talk[:150_000], noise, talk[464_000:585_000]]))
    assert all(29.5 < start < end < 40 or start > 69 for start, end, _ in turns)
    assert label_at(turns, 35) == label_at(turns, 75)


def test_the_most_speakers_hold(talk):
    assert {turn.speaker for turn in fed(Stream(speakers=1), talk)} == {"S1"}
    assert {turn.speaker for turn in fed(Stream(speakers=2), talk)} == {"S1", "S2"}


def test_memory_stops_growing(talk, tmp_path):
    model = load_model()
    small = replace(model.configs["fast"], live=LiveConfig(memory_seconds=20))
    replace(model, configs={**model.configs, "fast": small}).save(tmp_path / "model.npz")
    # Each speaker has some memory of their own, so their number is bounded too.
    stream, sizes = Stream(latency=12, speakers=3, model=tmp_path / "model.npz"), []
    tracemalloc.start()
    try:
        for _ in range(10):
            last = stream.feed(talk)
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert max(sizes[7:]) - max(sizes[:7]) < 200_000  # One round's windows take twice that.
    assert len({turn.speaker for turn in last}) == 3


@pytest.mark.parametrize("model", [SHIPPED, FORMAT1_SHIPPED])
def test_known_people_come_out_under_their_names(talk, tmp_path, model):
    store = store_of(tmp_path / "store", model=model)
    before = (store / "store.sqlite").read_bytes()
    stream = Stream(store=store)
    turns = fed(stream, talk)
    assert [label_at(turns, time) for time in (7, 17, 27, 44)] == ["S1", "lj", "john", "john"]
    latest = {event.speaker: event for event in stream.events}
    for time, speaker, person, _ in latest.values():
        assert not person or all(turn.end <= time for turn in turns if turn.speaker == speaker)
    assert {event.person for event in latest.values()} >= {"lj", "john"}
    assert (store / "store.sqlite").read_bytes() == before


def test_the_offline_result_is_that_of_diarize_and_joins_a_store(talk, tmp_path):
    store = store_of(tmp_path / "store")
    stream = Stream(store=pydiar.Store(store), keep_audio=True)
    stream.feed(talk[:5000])
    with pytest.raises(InputError, match="still open"):
        stream.diarization()
    fed(stream, talk[5000:])
    result = stream.diarization("wednesday")
    assert result.turns == pydiar.diarize(talk, rate=16000, jobs=1).turns
    assert {"lj", "john"} < set(pydiar.link(result, store=store)["wednesday"].speakers)
    with pytest.raises(InputError, match="keep_audio"):
        Stream().diarization()


def test_the_neural_preset(talk, tiny, tmp_path):
    stream = Stream(store=store_of(tmp_path / "store", embedder=tiny), keep_audio=True)
    turns = fed(stream, talk)
    speech = joined(turn._replace(speaker="") for turn in turns)
    assert sum(turn.duration for turn in speech) > 40
    assert turns == fed(Stream(store=tmp_path / "store"), talk, 50_001)
    assert stream.diarization().speaker_table.embeddings.shape[1] == 16
    for length in 0, 100, 1500, 3000, 40_000:
        assert all(t.end <= length / 16000 for t in fed(Stream(embedder=tiny), talk[:length]))
    assert fed(Stream(latency=30, embedder=tiny), talk)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"latency": 0.4}, "latency"),
        ({"latency": float("nan")}, "latency"),
        ({"latency": "2"}, "latency"),
        ({"rate": 100}, "rate"),
        ({"rate": None}, "rate"),
        ({"preset": "paper"}, "fast or the neural"),
        ({"embedder": lambda samples: samples[:4]}, "fast or the neural"),
        ({"store": EXAMPLES}, "not a store"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Stream(**options)


def test_a_bad_piece_is_refused_and_loses_nothing(talk):
    stream = Stream()
    turns = stream.feed(talk[:50_000])
    for bad in b"\0\0", np.full(9, np.nan), np.zeros((1, 1600)), np.zeros((9, 2)), None:
        with pytest.raises(InputError, match="samples"):
            stream.feed(bad)
    assert turns + fed(stream, talk[50_000:200_000]) == fed(Stream(), talk[:200_000])
    assert stream.close() == []
    with pytest.raises(InputError, match="closed"):
        stream.feed(talk)


def test_a_model_file_without_the_section_has_the_defaults(tmp_path):
    load_model().save(tmp_path / "new.npz")
    with np.load(tmp_path / "new.npz") as file:
        arrays = dict(file)
    metadata = json.loads(str(arrays["metadata"]))
    for config in metadata["configs"].values():
        del config["live"]
    np.savez(tmp_path / "old.npz", **arrays | {"metadata": np.array(json.dumps(metadata))})
    assert load_model(tmp_path / "old.npz").configs["fast"].live == LiveConfig()


def test_the_shipped_model_has_the_tuned_numbers():
    """Its file stores them too, and would silently override a change to the defaults."""
    assert all(config.live == LiveConfig() for config in load_model().configs.values())
