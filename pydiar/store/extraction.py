"""Embeddings from audio for a store: of a clip, and of stored turns again."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from pydiar._utils.arrays import unit
from pydiar.errors import InputError, PydiarError
from pydiar.execution.runner import Outcome, collect
from pydiar.io.identity import Sound
from pydiar.io.tracks import sound_of
from pydiar.pipelines.options import Settings
from pydiar.pipelines.pipeline import Pipeline, Task
from pydiar.pipelines.presets import summarize
from pydiar.results.display import counted
from pydiar.results.types import Diarization
from pydiar.store import centroids, digests, embeddings, recipes, records, settings
from pydiar.store.database import reading, writing

Summaries = Callable[[Settings, Mapping[str, Task]], Iterator[Outcome[Diarization]]]

_PADDING_S = 0.25
"""By how much two containers may differ on the length of one sound."""
_SAME_AUDIO_COSINE = 0.9999
"""Between embeddings of the same turns. Other speech of the same voice stays well below."""


def retake(db: Connection, pipeline: Pipeline, recording: int) -> None:
    """After its turns changed. Without its audio or its model, the old embeddings stay."""
    fits = embeddings.fits(db, pipeline.embedder.space_id)
    if fits and (path := digests.audio_of(db, recording)):
        turns = records.load_turns(db, recording).turns
        table = summarize(
            _as_stored(db, pipeline, recording), "", Task(path, turns=turns)
        ).speaker_table
        if table:
            embeddings.save(db, recording, table)


def recompute(folder: Path, pipeline: Pipeline, work: Summaries, without_missing: bool) -> None:
    """Replaces every embedding in one transaction, once all the new ones are at hand."""
    tasks: defaultdict[int | None, dict[str, Task]] = defaultdict(dict)
    missing = []
    with reading(folder) as db:
        before = _contents(db)
        for recording in before:
            one = records.load_turns(db, recording)
            if path := digests.audio_of(db, recording):
                track = _as_stored(db, pipeline, recording).audio_track
                tasks[track][str(recording)] = Task(path, turns=one.turns)
            elif records.embedded_clusters(db, recording):
                missing.append(str(one.source or one.recording))
    if missing and not without_missing:
        raise InputError(
            f"the audio of {counted(len(missing), 'recording')} is gone or changed"
            f" ({', '.join(missing):.300}), so nothing was recomputed, and the store keeps working"
            " under its own model; link moved files again so that the store finds them, or"
            " recompute with --without-missing, which keeps their turns but no embeddings"
        )
    described = settings.copied_into(folder, pipeline)
    done, failures = collect(
        outcome
        for track, some in tasks.items()
        for outcome in work(replace(pipeline.settings, audio_track=track), some)
    )
    if failures:
        raise InputError(f"nothing was recomputed: {'; '.join(failures.values()):.1000}")
    with writing(folder) as db:
        if _contents(db) != before:
            raise PydiarError(f"{folder}: changed while it was recomputed; run this again")
        db.execute("DELETE FROM voiceprints")
        db.execute("DELETE FROM pools")
        settings.remember(db, pipeline, described)
        for key, one in done.items():
            if one.speaker_table and one.turns:
                embeddings.save(db, int(key), one.speaker_table)
            if one.sound:
                digests.upgrade(db, before[int(key)][0], one.sound)
        centroids.rebuild(db, [person for (person,) in db.execute("SELECT id FROM people")])


def upgrade_lookalikes(folder: Path, pipeline: Pipeline, one: Diarization, sound: Sound) -> None:
    """Finds the sound of the recordings of format 1 that are as long as this one, and may be it.

    One whose file has changed since is this one if its turns give its embeddings here too.
    """
    found, length = {}, one.duration or 0
    with reading(folder) as db:
        rows = db.execute(
            "SELECT id, digest, name, path FROM recordings"
            " WHERE whole_file AND duration BETWEEN ? AND ? AND +state != 'sample'",
            (length - _PADDING_S, length + _PADDING_S),
        )
        for recording, digest, name, stored in rows.fetchall():
            is_namesake = name == one.recording or stored == (
                one.source and os.fsencode(one.source)
            )
            with suppress(InputError):
                if path := digests.audio_of(db, recording):
                    found[digest] = sound_of(path)
                elif is_namesake and one.source and _is_in(db, pipeline, recording, one.source):
                    found[digest] = sound
    if found:
        with writing(folder) as db:
            for digest, its_sound in found.items():
                digests.upgrade(db, digest, its_sound)


def _is_in(db: Connection, pipeline: Pipeline, recording: int, path: Path) -> bool:
    (one,) = records.load(db, [recording])
    if (old := one.speaker_table) is None or not settings.fits(db, pipeline):
        return False
    new = summarize(pipeline.settings, "", Task(path, turns=one.turns)).speaker_table
    assert new is not None
    new = new.take([new.speakers.index(label) for label in old.speakers])
    # Speaker factors depend on nothing but the turns' frames, so they come out the same.
    pair = (
        (old.jfa.factors, new.jfa.factors)
        if old.jfa and new.jfa
        else (old.embeddings, new.embeddings)
    )
    same = np.vecdot(*map(unit, pair)) > _SAME_AUDIO_COSINE
    return bool(same @ old.seconds > old.seconds.sum() / 2)


def _as_stored(db: Connection, pipeline: Pipeline, recording: int) -> Settings:
    return replace(pipeline.settings, audio_track=recipes.stored(db, recording).get("audio_track"))


def _contents(db: Connection) -> dict[int, tuple[str, bytes]]:
    rows = db.execute("SELECT id, digest, turns FROM recordings")
    return {recording: (digest, turns) for recording, digest, turns in rows}
