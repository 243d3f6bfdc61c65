"""Finds the recording that a transcript is of."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydiar.core.timeline import Turn
from pydiar.errors import InputError
from pydiar.io.files import PathLike, explained
from pydiar.io.folders import AUDIO_SUFFIXES, safe_id
from pydiar.results.types import Diarization, Turns, turns_by_recording

_GENERIC = (
    "transcript|transcription|transcribed|whisper|whisperx|asr|words|segments|subs|subtitles"
    "|captions|named|out|output|result"
)
# After a dot: a language, a suffix or a model, but no number, which would make it another part.
_ADDED_TO_A_NAME = re.compile(
    rf"(?:(?:^|[_-])(?:{_GENERIC})|\.(?:[a-z_-]+(?:-v\d|-\d{{3}})?|mp[234]|m4[abv]))\Z",
    re.IGNORECASE,
)


def paired(transcript: Path | None, turns: Turns, recording: str | None) -> Diarization:
    """The turns of that `recording`, or of the one that the transcript's path stands for."""
    if isinstance(turns, Diarization) and recording is None:
        return turns
    file = Path(turns).absolute() if isinstance(turns, str | os.PathLike) else None
    if file is not None and file.is_dir():
        from pydiar.store import Store

        recordings: Mapping[str, Iterable[Any]] = (store := Store(file))
        sources = store.sources()
    else:
        recordings = turns_by_recording(turns)
        sources = {name: getattr(one, "source", None) for name, one in recordings.items()}
    if recording is None and not sources:
        return Diarization("", ())
    if recording is None:
        recording = _named_by(transcript, sources, file)
    elif recording not in sources and safe_id(recording) in sources:
        recording = safe_id(recording)
    if recording not in sources:
        raise _refusal(transcript, f"the turns have no recording {recording!r}", [*sources])
    one = recordings[recording]
    if not isinstance(one, Diarization):
        one = Diarization(recording, tuple(Turn(*turn) for turn in one))
    return replace(one, inputs=(*one.inputs, file)) if file else one


def audio_beside(transcript: Path) -> list[Path]:
    """The audio and video files in its folder that have its name."""
    names = _names(transcript)
    with explained(transcript.parent, "searched"):
        files = [f for f in transcript.parent.iterdir() if f.suffix.lower() in AUDIO_SUFFIXES]
    return sorted(file for file in files if _is_named(file, names))


def _names(transcript: Path) -> list[str]:
    """What its recording may be called, the longest first: monday.wav.en, monday.wav, monday."""
    names = [safe_id(transcript.stem)]
    while (shorter := _ADDED_TO_A_NAME.sub("", names[-1])) != names[-1]:
        names.append(shorter)
    return names


def _is_named(audio: Path, names: list[str]) -> bool:
    return safe_id(audio.stem) in names or safe_id(audio.name) in names


def _named_by(
    transcript: Path | None, sources: Mapping[str, Path | None], file: Path | None
) -> str:
    if transcript is None:
        if len(sources) > 1:
            raise _refusal(transcript, "the turns are of several recordings", [*sources])
        return next(iter(sources))
    names, folder = _names(transcript), transcript.parent.resolve()
    for name in names:
        # An id may hold the name of the file's folder, so both ids and files are asked.
        ids = name, safe_id(f"{folder.name}_{name}")
        matches = {
            one: source
            for one, source in sources.items()
            if (source and _is_named(source, [name])) or one in ids[: 1 if source else 2]
        }
        if matches:
            return _among(matches, transcript, ids[1])
        if any(safe_id(audio.stem) == name for audio in audio_beside(transcript)):
            names = [name]  # It is a recording's whole name.
            break
    unnamed = not names[-1]
    if len(sources) == 1 and (unnamed or (file and file.is_file() and _is_named(file, names))):
        return next(iter(sources))
    raise _refusal(transcript, f"the turns have no recording {names[-1] or names[0]!r}", [*sources])


def _among(namesakes: Mapping[str, Path | None], transcript: Path, with_folder: str) -> str:
    folder = transcript.parent.resolve()
    near = [one for one, path in namesakes.items() if path and path.parent.resolve() == folder]
    if len(near) == 1 and all(namesakes.values()):
        return near[0]
    if with_folder in namesakes and not any(namesakes.values()):
        return with_folder
    if len(namesakes) > 1:
        raise _refusal(transcript, "several recordings have its name", [*namesakes])
    ((recording, source),) = namesakes.items()
    beside = audio_beside(transcript) if source else []
    if source and beside and not any(_is_same_sound(source, other) for other in beside):
        cause = f"it lies beside {beside[0].name}, but {recording} is {source}"
        raise _refusal(transcript, cause, [recording])
    return recording


def _is_same_sound(one: Path, other: Path) -> bool:
    from pydiar.io.tracks import sound_of

    try:
        return sound_of(one).digest == sound_of(other).digest
    except InputError:
        return False


def _refusal(transcript: PathLike | None, cause: str, recordings: list[str]) -> InputError:
    some = ", ".join(recordings[:5]) + ", ..." * (len(recordings) > 5)
    return InputError(
        f"{transcript or 'the transcript'}: {cause}; say with --recording which it is of ({some})"
    )
