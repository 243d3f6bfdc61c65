"""SpeakerTable from audio for a store: of a clip, and of stored turns again."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from os import PathLike as OsPath
from pathlib import Path
from sqlite3 import Connection

from pydiar.core.speakers import SpeakerTable
from pydiar.errors import InputError, PydiarError
from pydiar.execution.runner import Outcome, collect
from pydiar.io.audio import AudioSource, open_audio
from pydiar.pipelines.options import Settings
from pydiar.pipelines.pipeline import Task
from pydiar.pipelines.presets import build, summarize
from pydiar.results.display import counted
from pydiar.results.types import Diarization
from pydiar.store import centroids, digests, embeddings, records
from pydiar.store.database import reading, writing


def embed_clip(
    settings: Settings, clip: AudioSource, rate: float | None
) -> tuple[Diarization, SpeakerTable]:
    audio = open_audio(clip, rate)
    source = Path(clip).absolute() if isinstance(clip, str | OsPath) else audio
    one = summarize(replace(settings, audio_track=None), "clip", Task(source))
    if one.speaker_table is None or not one.turns:
        raise InputError(f"{audio.name}: holds no speech")
    return one, one.speaker_table


def retake(db: Connection, settings: Settings, recording: int) -> None:
    """After its turns changed. Without its audio or its model, the old embeddings stay."""
    embeddings.translate_format1(db, pipeline := build(settings))
    if embeddings.fits(db, pipeline.embedder.space_id) and (
        path := digests.audio_of(db, recording)
    ):
        one = records.load_turns(db, recording)
        if table := summarize(settings, one.recording, Task(path, turns=one.turns)).speaker_table:
            embeddings.save(db, recording, table)


def recompute(
    folder: Path,
    summaries: Callable[[Mapping[str, Task]], Iterator[Outcome[Diarization]]],
    without_missing: bool,
) -> None:
    """Replaces every embedding in one transaction, once all the new ones are at hand."""
    tasks, missing = {}, []
    with reading(folder) as db:
        before = _contents(db)
        for recording in before:
            one = records.load_turns(db, recording)
            if path := digests.audio_of(db, recording):
                tasks[str(recording)] = Task(path, turns=one.turns)
            elif one.turns:
                missing.append(str(one.source or one.recording))
    if missing and not without_missing:
        raise InputError(
            f"the audio of {counted(len(missing), 'recording')} is gone or changed"
            f" ({', '.join(missing):.300}); link moved files again so that the store finds them,"
            " or recompute with --without-missing, which keeps their turns but no embeddings"
        )
    done, failures = collect(summaries(tasks))
    if failures:
        raise InputError(f"nothing was recomputed: {'; '.join(failures.values()):.1000}")
    with writing(folder) as db:
        if _contents(db) != before:
            raise PydiarError(f"{folder}: changed while it was recomputed; run this again")
        db.execute("DELETE FROM voiceprints")
        db.execute("DELETE FROM pools")
        for key, one in done.items():
            if one.speaker_table and one.turns:
                embeddings.save(db, int(key), one.speaker_table)
        centroids.rebuild(db, [person for (person,) in db.execute("SELECT id FROM people")])


def _contents(db: Connection) -> dict[int, tuple[str, bytes]]:
    rows = db.execute("SELECT id, digest, turns FROM recordings")
    return {recording: (digest, turns) for recording, digest, turns in rows}
