"""The store's speed, size and accuracy. Run with -s to see the figures that are not times."""

import shutil
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from sizes import scaled

import pydiar
from pydiar.core.timeline import HOP, SAMPLE_RATE, to_mask
from pydiar.io.rttm import read_rttm, read_uem


@pytest.fixture(scope="module")
def meetings(corpora):
    return corpora / "meet56ch"


@pytest.fixture(scope="module")
def diarized(meetings):
    return list(pydiar.diarize_all(meetings / "audio", jobs=1).values())


def test_one_at_a_time_against_all_at_once(meetings, diarized, tmp_path):
    def error(result):
        uem = read_uem(meetings / "all.uem")
        return pydiar.score(meetings / "ref.rttm", result, uem=uem).ar_der

    together, apart = error(pydiar.link(diarized)), []
    for name, order in ("forwards", diarized), ("backwards", diarized[::-1]):
        for one in order:
            pydiar.link(one, store=tmp_path / name, only_new=True)
        apart.append(error(pydiar.Store(tmp_path / name)))
    clusters = sum(len(one.speakers) for one in diarized)
    size = (tmp_path / "forwards" / "store.sqlite").stat().st_size / clusters
    print(f"\narDER {together:.2%} at once, {apart[0]:.2%} and {apart[1]:.2%} one at a time")
    print(f"{size:.0f} bytes per cluster")


def solo_clips(path, turns, seconds=10):
    """Each speaker's first seconds of talking alone."""
    samples = soundfile.read(path, dtype="float32")[0]
    frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    for name in sorted({turn.speaker for turn in turns}):
        own = to_mask([turn for turn in turns if turn.speaker == name], len(frames))
        own &= ~to_mask([turn for turn in turns if turn.speaker != name], len(frames))
        if len(clip := frames[own].ravel()) >= seconds * SAMPLE_RATE:
            yield name, clip[: seconds * SAMPLE_RATE]


def identities(store, truth):
    """For each id, the true speaker who talks most under it."""
    shared = defaultdict(Counter)
    for name, one in store.archive().items():
        for start, end, person in one:
            for turn in truth[name]:
                shared[person][turn.speaker] += max(min(end, turn.end) - max(start, turn.start), 0)
    return {person: seconds.most_common(1)[0][0] for person, seconds in shared.items()}


@pytest.mark.parametrize("source", ["a new recording", "a stored recording"])
def test_find(meetings, diarized, tmp_path, source):
    """Each clip is tried as a known voice, and as a stranger's once that voice is forgotten."""
    truth, outcomes = read_rttm(meetings / "ref.rttm"), Counter()
    for fold in range(6):
        held, store = diarized[fold::6], pydiar.Store(tmp_path / str(fold))
        left_out = held if source == "a new recording" else ()
        pydiar.link([one for one in diarized if one not in left_out], store=store)
        who = identities(store, truth)
        for one in held:
            for name, clip in solo_clips(one.source, truth[one.recording]):
                if name in who.values():
                    found = store.people.find(clip, rate=SAMPLE_RATE)[0].id
                    outcomes["known", found and who[found] == name] += 1
                others = pydiar.Store(shutil.copytree(store, tmp_path / "less", dirs_exist_ok=True))
                for person in (person for person in who if who[person] == name):
                    others.people.forget(person)
                outcomes["stranger", not others.people.find(clip, rate=SAMPLE_RATE)[0].id] += 1
    for kind in "known", "stranger":
        trials = sum(count for (of, _), count in outcomes.items() if of == kind)
        print(f"\nFrom {source}, {kind}: {outcomes[kind, True] / trials:.1%} right of {trials}")
    print(f"{outcomes['known', None]} known voices were called unknown")


@pytest.fixture(scope="module")
def first(meetings):
    return min((meetings / "audio").iterdir())


@pytest.fixture(scope="module")
def large(first, tmp_path_factory):
    """100,000 clusters of 50,000 people, in the shipped model's space."""
    folder, rng = tmp_path_factory.mktemp("large"), np.random.default_rng(0)
    like = pydiar.diarize(first).speaker_table
    people = rng.normal(size=(10 * scaled(5000), like.embeddings.shape[1])).astype(np.float32)
    speakers = tuple("abcdefghij")
    turns = tuple(pydiar.Turn(60.0 * n, 60.0 * n + 60, name) for n, name in enumerate(speakers))
    recordings = []
    for index, cast in enumerate(np.tile(people, (2, 1)).reshape(-1, 10, people.shape[1])):
        embeddings = cast + 0.3 * rng.normal(size=cast.shape).astype(np.float32)
        table = replace(
            like, speakers=speakers, embeddings=embeddings, seconds=np.full(10, 60.0), jfa=None
        )
        recordings.append(pydiar.Diarization(f"r{index}", turns, 600, speaker_table=table))
    pydiar.link(recordings, store=folder, only_new=True)
    return folder


@pytest.mark.benchmark(group="adding 5 minutes")
@pytest.mark.parametrize("clusters", [0, 100_000])
def test_adding_one(benchmark, request, first, tmp_path, clusters):
    store = pydiar.Store(request.getfixturevalue("large") if clusters else tmp_path)

    def add():
        return pydiar.link(first, store=store, only_new=True, jobs=1)

    add()
    assert len(benchmark.pedantic(add, setup=lambda: store.remove(first.stem), rounds=5)) == 1


@pytest.mark.benchmark(group="all of meet56ch")
@pytest.mark.parametrize("run", ["first", "again"])
def test_rerun(benchmark, meetings, tmp_path_factory, run):
    store = tmp_path_factory.getbasetemp() / "rerun"
    options = {"store": store, "jobs": 1}
    if run == "again" and not store.exists():
        pydiar.link(meetings / "audio", **options)
    benchmark.pedantic(pydiar.link, [meetings / "audio"], options)
