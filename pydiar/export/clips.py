"""`clips`: a folder of clean audio for each person."""

import warnings
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from math import inf
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from pydiar._utils.chunking import stretches
from pydiar._utils.progress import Progress
from pydiar.core.clip_config import ClipConfig
from pydiar.core.timeline import FRAME_RATE, Turn, to_frame
from pydiar.errors import InputError, SkippedInput
from pydiar.execution.runner import collect, each_finished
from pydiar.export.cutting import cut, solo_stretches
from pydiar.export.dataset import Clip, plain_names, write_manifests
from pydiar.io.audio import open_audio, side_by_side
from pydiar.io.files import PathLike
from pydiar.io.folders import track_files
from pydiar.io.output import whole_folder
from pydiar.io.sound import write_sound
from pydiar.models.model import load_model
from pydiar.multichannel.mixing import ChannelMixer
from pydiar.store import Store, digests, identities, recipes, records
from pydiar.store.database import reading
from pydiar.store.terms import terms
from pydiar.transcripts.subtitles import Cue
from pydiar.transcripts.text import join

_SHORTEST_SECONDS = 0.1
_MOST_TERMS_OF_A_WORD = 2
_SLACK_SECONDS = 0.4
"""Of a segment without word times, that may lie on the other side of a clip's edge."""


class Clips(NamedTuple):
    """What `clips` wrote."""

    clips: list[Clip]
    """In the order of their files."""
    failures: dict[str, str]
    """Why each recording that is missing could not be read."""


class _Task(NamedTuple):
    path: Path
    audio_track: int | None
    turns: Sequence[Turn]
    prefixes: Mapping[str, str]
    """By person, how the path of each of their clips starts."""


def clips(
    store: PathLike,
    output: PathLike,
    *,
    person: str | Iterable[str] | None = None,
    min_seconds: float = 2.0,
    max_seconds: float = 15.0,
    min_confidence: float | None = None,
    jobs: int | None = None,
    progress: Progress = False,
) -> Clips:
    """Writes a folder per person of clips that hold their voice alone, cut in pauses.

    Beside those come `metadata.csv` for Hugging Face's `audiofolder` and `cuts.jsonl` for Lhotse.
    A recording whose audio is gone stops no other: a warning names it.

    Args:
        store: A `Store`, or its folder.
        output: A new or empty folder, or one of earlier clips, which are all replaced.
        person: An id or a name, or several. By default, everyone who is not forgotten.
        min_seconds: The least length of a clip.
        max_seconds: The greatest.
        min_confidence: The probability that a cluster is its person's, below which it is left out.
            By default 0.5.
        jobs: The most threads or processes to use.
        progress: Whether to show a bar, or a function to call with (done, total).

    Returns:
        The clips, and the failures.

    Raises:
        InputError: A person is unknown or forgotten, the lengths or the confidence are impossible,
            no clip fits them, or the output cannot be written. An earlier output stays then.
    """
    config, opened = load_model().configs["fast"].clips, Store(store)
    least = config.least_confidence if min_confidence is None else min_confidence
    if not _SHORTEST_SECONDS <= min_seconds < max_seconds < inf:
        raise InputError(
            f"clips cannot last from {min_seconds} to {max_seconds} s; the least must be"
            f" {_SHORTEST_SECONDS} or more, and below the most"
        )
    if not 0 <= least <= 1:
        raise InputError(f"the confidence must be from 0 to 1, not {least}")
    with whole_folder(output, "clips") as folder:
        tasks, failures = _planned(opened.folder, person, least)
        work = partial(_write_clips, folder, min_seconds, max_seconds, config)
        audio = (task.path for task in tasks.values())
        done, failed = collect(
            each_finished(work, tasks, audio=audio, jobs=jobs, progress=progress)
        )
        failures = dict(sorted((failures | failed).items()))
        found = sorted(clip for name, own in done.items() for clip in _with_text(own, opened, name))
        if not found or (failures and any(Path(output).glob("[!.]*"))):
            cause = "; ".join(failures.values()) or (
                f"nobody asked for speaks alone for {min_seconds:g} to {max_seconds:g} s between"
                f" two pauses, with a confidence of {least:g} or more"
            )
            raise InputError(f"{output}: is left as it was: {cause:.1000}")
        for name in failed:  # Its clips up to the failure are in no manifest.
            for prefix in tasks[name].prefixes.values():
                for file in folder.glob(f"{prefix}{'[0-9]' * 9}.wav"):
                    file.unlink()
        write_manifests(folder, found, Path(output).resolve())
    for failure in failures.values():
        warnings.warn(failure, SkippedInput, stacklevel=2)
    return Clips(found, failures)


def _planned(
    store: Path, person: str | Iterable[str] | None, confidence: float
) -> tuple[dict[str, _Task], dict[str, str]]:
    with reading(store) as db:
        people = _people(db, [person] if isinstance(person, str) else [*(person or ())])
        recordings = records.chosen(db, ())
        folders, stems = plain_names(people.values()), plain_names(recordings)
        tasks, failures = {}, {}
        for name, number in recordings.items():
            # A doubtful cluster stays another voice than its person's sure ones.
            shown = {
                cluster.label: people[cluster.person]
                for cluster in records.clusters(db, number)
                if cluster.person in people and cluster.confidence >= confidence
            }
            if not shown:
                continue
            turns = [
                Turn(a, b, shown.get(own, own)) for a, b, own in records.load_turns(db, number)
            ]
            prefixes = {who: f"{folders[who]}/{stems[name]}_" for who in shown.values()}
            track = recipes.stored(db, number).get("audio_track")
            try:
                tasks[name] = _Task(digests.require_audio(db, number), track, turns, prefixes)
            except InputError as error:
                failures[name] = str(error)
    return tasks, failures


def _people(db: Connection, asked: Sequence[str]) -> dict[int, str]:
    wanted = {identities.require_remembered(db, person) for person in asked}
    rows = db.execute("SELECT id, name FROM people WHERE NOT forgotten")
    return {n: identities.shown(n, name) for n, name in rows if n in wanted or not asked}


def _write_clips(
    folder: Path, least: float, most: float, config: ClipConfig, recording: str, task: _Task
) -> list[Clip]:
    mixer = ChannelMixer.of()
    files = (open_audio(file, audio_track=task.audio_track) for file in track_files(task.path))
    tracks = [
        one for file in map(mixer.without_dubs, files) for one in file.tracks.values() or [file]
    ]
    rate = max(track.own_rate for track in tracks)
    audio = side_by_side(str(task.path), [track.mixed() for track in tracks], rate)
    features = mixer.extractor(audio.mono_blocks(), True, 1)
    solo = solo_stretches(task.turns, features.vad_logits[:, 1], features.frames, config)
    solo = [stretch for stretch in solo if stretch.speaker in task.prefixes]
    spans = [(round(start * rate), round(end * rate)) for start, end, _ in solo]
    found = []
    for samples, stretch in zip(stretches(audio.mono_blocks(rate), spans), solo, strict=True):
        first, person = to_frame(stretch.start), stretch.speaker
        for start, end in cut(samples, rate, least, most, config):
            name = f"{task.prefixes[person]}{(first + start) * 1000 // FRAME_RATE:09}.wav"
            own = samples[start * rate // FRAME_RATE : end * rate // FRAME_RATE]
            (folder / name).parent.mkdir(exist_ok=True)
            write_sound(folder / name, [own], rate=rate, output="clips")
            times = (first + start) / FRAME_RATE, (first + end) / FRAME_RATE
            found.append(Clip(name, person, recording, *times, "", rate, len(own)))
    return found


def _with_text(found: Sequence[Clip], store: Store, recording: str) -> Iterable[Clip]:
    """A clip that cuts through a segment without word times has no known text."""
    words = sorted(store.transcript(recording).words, key=_middle)
    middles = [*map(_middle, words)]
    for clip in found:
        first, last = (bisect_left(middles, time) for time in (clip.start, clip.end))
        is_cut = any(
            min(edge - word.start, word.end - edge) > _SLACK_SECONDS
            for word in words[max(first - 1, 0) : last + 1]
            if len(terms(word.text).split()) > _MOST_TERMS_OF_A_WORD
            for edge in (clip.start, clip.end)
        )
        text = join((word.text for word in words[first:last]), words=True)
        yield clip if is_cut else clip._replace(text=text)


def _middle(word: Cue) -> float:
    return (word.start + word.end) / 2
