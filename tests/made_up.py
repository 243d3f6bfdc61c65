"""Diarizations of people who are only directions in a space, so no test needs a model."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np

from pydiar import Diarization, Turn
from pydiar._utils.arrays import unit
from pydiar.core.calibration import fidelity
from pydiar.core.speakers import SpeakerTable
from pydiar.diarization.initial import SPECTRUM, InitialClusters
from pydiar.diarization.resegmentation import Speech
from pydiar.diarization.whitening import POWER
from pydiar.models.model import FORMAT1_SHIPPED, load_model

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


def calibrations():
    """Each one that is shipped, by name."""
    models = {"shipped": load_model(), "format1": load_model(FORMAT1_SHIPPED)}
    return {
        f"{name} {preset}": model.configs[preset].linking.calibration
        for name, model in models.items()
        for preset in ("fast", "neural")
    }


def drawn(calibration, people, seconds, *, shared=0.0, each=1, seed=0):
    """Speakers as the calibration describes them, `each` to a recording.

    They have `shared` of their power in common, as people do on one channel.
    """
    rng, people = np.random.default_rng(seed), np.asarray(people)
    seconds = np.broadcast_to(seconds, people.shape).astype(float)
    common, *own = unit(rng.standard_normal((people.max() + 2, WIDTH)))
    truth = fidelity(calibration.evidence(seconds))[:, None]
    noise = unit(rng.standard_normal((len(people), WIDTH)))
    voices = truth * np.array(own)[people] + np.sqrt(1 - truth**2) * noise
    vectors = (np.sqrt(shared) * common + np.sqrt(1 - shared) * voices).astype(np.float32)
    names = tuple(f"S{number % each + 1}" for number in range(len(people)))
    sizes = np.bincount(np.arange(len(people)) // each).tolist()
    return SpeakerTable(names, vectors, seconds, "made-up", calibration, sizes=sizes)


def recordings_of(table):
    """Diarizations in which the table's speakers talk in turn."""
    for number in range(len(table.sizes)):
        own = replace(table.take(np.flatnonzero(table.recordings == number)), sizes=None)
        edges = [0.0, *own.seconds.cumsum().tolist()]
        turns = tuple(map(Turn, edges, edges[1:], own.speakers))
        yield Diarization(f"r{number:04}", turns, edges[-1], speaker_table=own)


def initial_clusters(labels, cast):
    """A recording's windows with these labels. `cast` has the person behind each label."""
    rng, people, width = np.random.default_rng(0), np.asarray(cast)[labels], SPECTRUM + WIDTH
    voices = unit(rng.standard_normal((people.max() + 1, width)))
    vectors = 0.6 * voices[people] + 0.8 * unit(rng.standard_normal((len(labels), width)))
    vectors = (np.sqrt(POWER) * vectors).astype(np.float32)
    speech = Speech(vectors, np.ones(len(labels), np.float32), np.diff(people, prepend=-1) != 0)
    windows, overlap = np.arange(len(labels)), np.full(len(labels), -9.0)
    share, embeddings = WIDTH / width, vectors[:, SPECTRUM:]
    return InitialClusters(windows, speech, overlap, labels, share, embeddings, (1, 99))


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
