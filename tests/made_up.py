"""Diarizations of people who are only directions in a space, so no test needs a model."""

import sqlite3
from contextlib import closing

import numpy as np

from pydiar import Diarization, Turn
from pydiar.core.speakers import SpeakerTable

WIDTH = 128


def voice(person):
    """A sum of people, such as (1, 2), sounds like each of them."""
    if isinstance(person, tuple):
        return sum(map(voice, person)) / np.sqrt(len(person))
    return np.random.default_rng([1, person]).normal(size=WIDTH)


def meeting(name, cast, *, at_once=False, noise=0.4, space="made-up", seconds=60):
    """Each of the cast speaks for `seconds`, in turn or all together."""
    rng = np.random.default_rng([2, *name.encode()])
    speakers = tuple(f"speaker{index}" for index in range(len(cast)))
    step = 1.0 if at_once else float(seconds)
    turns = tuple(Turn(i * step, i * step + seconds, who) for i, who in enumerate(speakers))
    vectors = [voice(person) + noise * rng.normal(size=WIDTH) for person in cast]
    table = SpeakerTable(
        speakers, np.array(vectors, np.float32), np.full(len(cast), float(seconds)), space
    )
    return Diarization(name, turns, float(seconds * len(cast)), speaker_table=table)


def season(episodes, people, cast=4):
    rng = np.random.default_rng(3)
    return [
        meeting(f"e{index:05}", rng.choice(people, cast, replace=False).tolist())
        for index in range(episodes)
    ]


def contents(store):
    """Every row that a correction may change."""
    tables = "people", "recordings", "clusters", "voiceprints", "apart"
    with closing(sqlite3.connect(store.folder / "store.sqlite")) as db:
        return {name: db.execute(f"SELECT * FROM {name} ORDER BY 1").fetchall() for name in tables}


def speakers(archive):
    return {name: [turn.speaker for turn in one] for name, one in archive.items()}


def turns(archive):
    return {name: one.turns for name, one in archive.items()}


def said(start, text):
    """A segment in which each word takes a second, a tenth of which is a pause."""
    times = enumerate(text.split())
    words = [{"word": w, "start": start + n, "end": round(start + n + 0.9, 3)} for n, w in times]
    return {"start": start, "end": words[-1]["end"], "text": text, "words": words}
