"""Voiceprints from audio for a store: of a clip, and of stored turns again."""

from collections.abc import Callable, Iterator, Mapping
from os import PathLike as OsPath
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from pydiar.core.speakers import Voiceprints
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.errors import InputError, PydiarError
from pydiar.execution.runner import Outcome, collect
from pydiar.io.audio import AudioSource, open_audio
from pydiar.pipelines.options import Settings
from pydiar.pipelines.pipeline import Task, summarize
from pydiar.results.display import counted
from pydiar.results.types import Diarization
from pydiar.store import centroids, digests, embeddings, records
from pydiar.store.database import reading, writing


def hear_clip(
    settings: Settings, clip: AudioSource, rate: float | None
) -> tuple[Diarization, Voiceprints]:
    audio = open_audio(clip, rate)
    source = Path(clip).absolute() if isinstance(clip, str | OsPath) else audio
    one = summarize(settings, "clip", Task(source))
    if one.voiceprints is None or not one.turns:
        raise InputError(f"{audio.name}: holds no speech")
    return one, one.voiceprints


def model_fits(db: Connection, settings: Settings) -> bool:
    return embeddings.fits(db, no_voiceprints(settings))


def no_voiceprints(settings: Settings) -> Voiceprints:
    """Shows which space these settings' voiceprints lie in, before any real work."""
    silence = open_audio(np.zeros(SAMPLE_RATE // 10), SAMPLE_RATE)
    prints = summarize(settings, "silence", Task(silence, turns=())).voiceprints
    assert prints is not None
    return prints


def retake(db: Connection, settings: Settings, recording: int) -> None:
    """After its turns changed. Without its audio or its model, the old voiceprints stay."""
    if model_fits(db, settings) and (path := digests.audio_of(db, recording)):
        one = records.load_turns(db, recording)
        if prints := summarize(settings, one.recording, Task(path, turns=one.turns)).voiceprints:
            embeddings.save(db, recording, prints)


def recompute(
    folder: Path,
    summaries: Callable[[Mapping[str, Task]], Iterator[Outcome[Diarization]]],
    without_missing: bool,
) -> None:
    """Replaces every voiceprint in one transaction, once all the new ones are at hand."""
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
            " or recompute with --without-missing, which keeps their turns but no voiceprints"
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
            if one.voiceprints and one.turns:
                embeddings.save(db, int(key), one.voiceprints)
        centroids.rebuild(db, [person for (person,) in db.execute("SELECT id FROM people")])


def _contents(db: Connection) -> dict[int, tuple[str, bytes]]:
    rows = db.execute("SELECT id, digest, turns FROM recordings")
    return {recording: (digest, turns) for recording, digest, turns in rows}
