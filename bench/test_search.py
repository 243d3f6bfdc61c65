"""Searching 1,000 hours of made-up words, whose frequencies follow Zipf's law. Run with -s."""

import time
from functools import partial

import numpy as np
import pytest
from sizes import scaled

import pydiar

VOCABULARY, SENTENCE_WORDS, SENTENCE_SECONDS, TURN_SECONDS = 50_000, 15, 6, 18
QUERIES = {
    "a rare word": {"words": "w20000"},
    "the 500th word": {"words": "w500"},
    "the 500th word by the host": {"words": "w500", "person": "Ada"},
    "the 50th word by a guest": {"words": "w50", "person": "P2"},
    "two common words": {"words": "w20 w30"},
    "all by a guest": {"person": "P2"},
    "the 50th word": {"words": "w50"},
    "the commonest word, 100 hits": {"words": "w1", "limit": 100},
    "the commonest word by a guest": {"words": "w1", "person": "P2"},
    "all by the host, 100 hits": {"person": "Ada", "limit": 100},
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Each recording is an hour of the host and two guests."""
    made, rng = pydiar.Store(tmp_path_factory.mktemp("words")), np.random.default_rng(0)
    names, host = [f"r{number:04}" for number in range(scaled(1000))], rng.normal(size=256)
    starts = range(0, 3600, TURN_SECONDS)
    turns = [(at, at + TURN_SECONDS, "abc"[at // TURN_SECONDS % 3]) for at in starts]
    voices = ({"a": host, "b": rng.normal(size=256), "c": rng.normal(size=256)} for _ in names)
    embedded = partial(pydiar.with_embeddings, model="made-up")
    pydiar.link([embedded(n, turns, v) for n, v in zip(names, voices, strict=True)], store=made)
    made.people.name("P1", "Ada")
    weights = 1 / np.arange(1, VOCABULARY + 1)
    for name in names:
        size = 3600 // SENTENCE_SECONDS, SENTENCE_WORDS
        ranks = 1 + rng.choice(VOCABULARY, size, p=weights / weights.sum())
        texts = (" ".join(f"w{rank}" for rank in own) + "." for own in ranks.tolist())
        segments = [
            {"start": n * SENTENCE_SECONDS, "end": (n + 1) * SENTENCE_SECONDS, "text": text}
            for n, text in enumerate(texts)
        ]
        pydiar.attribute(segments, made, recording=name, keep=True)
    print(f"\n{(made.folder / 'store.sqlite').stat().st_size / 1e6:.0f} MB")
    return made


@pytest.mark.benchmark(group="search, in CPU time", timer=time.process_time, min_rounds=3)
@pytest.mark.parametrize("query", QUERIES)
def test_search(benchmark, store, query):
    print(f"\n{query}: {len(benchmark(store.search, **QUERIES[query])):,} hits")
