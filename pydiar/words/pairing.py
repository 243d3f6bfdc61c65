"""Finds the recording that a transcript is of."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pydiar.core.timeline import Turn
from pydiar.errors import InputError
from pydiar.io.files import PathLike, explained
from pydiar.io.folders import AUDIO_SUFFIXES, safe_id
from pydiar.results.types import Diarization, Turns, turns_by_recording

_Value = TypeVar("_Value")

_GENERIC = (
    "transcript|transcription|transcribed|whisper|whisperx|asr|words|segments|subs|subtitles"
    "|captions|named|out|output|result"
)
# After a dot: a language, a suffix or a model, but no number, which would make it another part.
_ADDED_TO_A_NAME = re.compile(
    rf"(?:(?:^|[_-])(?:{_GENERIC})|\.(?:[a-z_-]+(?:-v\d|-\d{{3}})?|mp[234]|m4[abv]))\Z",
    re.IGNORECASE,
)


class Pairing:
    """Reads the turns and lists each folder once, however many transcripts are paired."""

    def __init__(self, turns: Turns) -> None:
        self._only = turns if isinstance(turns, Diarization) else None
        self._file = Path(turns).absolute() if isinstance(turns, str | os.PathLike) else None
        if self._file is not None and self._file.is_dir():
            from pydiar.store import Store

            self._recordings: Mapping[str, Iterable[Any]] = (store := Store(self._file))
            self._sources = store.sources()
        else:
            self._recordings = turns_by_recording(turns)
            self._sources = {n: getattr(one, "source", None) for n, one in self._recordings.items()}
        self._by_file_name = _by_name((file, n) for n, file in self._sources.items() if file)
        self._folders: dict[Path, Mapping[str, list[Path]]] = {}

    def paired(self, transcript: Path | None, recording: str | None) -> Diarization:
        """The turns of that `recording`, or of the one that the transcript's path stands for."""
        sources = self._sources
        if recording is None and self._only is not None:
            return self._only
        if recording is None and not sources:
            return Diarization("", ())
        if recording is None:
            recording = self.named_by(transcript)
        elif recording not in sources and safe_id(recording) in sources:
            recording = safe_id(recording)
        if recording not in sources:
            raise _refusal(transcript, f"the turns have no recording {recording!r}", sources)
        one = self._recordings[recording]
        if not isinstance(one, Diarization):
            one = Diarization(recording, tuple(Turn(*turn) for turn in one))
        return replace(one, inputs=(*one.inputs, self._file)) if self._file else one

    def audio_beside(self, transcript: Path) -> list[Path]:
        """The audio and video files in its folder that have its name."""
        if (folder := transcript.parent) not in self._folders:
            with explained(folder, "searched"):
                files = [f for f in folder.iterdir() if f.suffix.lower() in AUDIO_SUFFIXES]
            self._folders[folder] = _by_name(zip(files, files, strict=True))
        return sorted({f for name in _names(transcript) for f in self._folders[folder][name]})

    def named_by(self, transcript: Path | None) -> str:
        sources, file = self._sources, self._file
        if transcript is None:
            if len(sources) > 1:
                raise _refusal(transcript, "the turns are of several recordings", sources)
            return next(iter(sources))
        names, folder = _names(transcript), transcript.parent.resolve()
        for name in names:
            # An id may hold the name of the file's folder, so both ids and files are asked.
            with_folder = safe_id(f"{folder.name}_{name}")
            ids = [name, *self._by_file_name[name], *[with_folder] * (not sources.get(with_folder))]
            if matches := {one: sources[one] for one in sorted(ids) if one in sources}:
                return self._among(matches, transcript, with_folder)
            if any(safe_id(audio.stem) == name for audio in self.audio_beside(transcript)):
                names = [name]  # It is a recording's whole name.
                break
        unnamed = not names[-1]
        if len(sources) == 1 and (unnamed or (file and file.is_file() and _is_named(file, names))):
            return next(iter(sources))
        raise _refusal(
            transcript, f"the turns have no recording {names[-1] or names[0]!r}", sources
        )

    def _among(
        self, namesakes: Mapping[str, Path | None], transcript: Path, with_folder: str
    ) -> str:
        folder = transcript.parent.resolve()
        near = [one for one, path in namesakes.items() if path and path.parent.resolve() == folder]
        if len(near) == 1 and all(namesakes.values()):
            return near[0]
        if with_folder in namesakes and not any(namesakes.values()):
            return with_folder
        if len(namesakes) > 1:
            raise _refusal(transcript, "several recordings have its name", namesakes)
        ((recording, source),) = namesakes.items()
        beside = self.audio_beside(transcript) if source else []
        if source and beside and not any(_is_same_sound(source, other) for other in beside):
            cause = f"it lies beside {beside[0].name}, but {recording} is {source}"
            raise _refusal(transcript, cause, [recording])
        return recording


def _by_name(files: Iterable[tuple[Path, _Value]]) -> defaultdict[str, list[_Value]]:
    """Each value under its file's name, with the suffix and without."""
    found = defaultdict(list)
    for file, value in files:
        for name in {safe_id(file.stem), safe_id(file.name)}:
            found[name].append(value)
    return found


def _names(transcript: Path) -> list[str]:
    """What its recording may be called, the longest first: monday.wav.en, monday.wav, monday."""
    names = [safe_id(transcript.stem)]
    while (shorter := _ADDED_TO_A_NAME.sub("", names[-1])) != names[-1]:
        names.append(shorter)
    return names


def _is_named(audio: Path, names: list[str]) -> bool:
    return safe_id(audio.stem) in names or safe_id(audio.name) in names


def _is_same_sound(one: Path, other: Path) -> bool:
    from pydiar.io.tracks import sound_of

    try:
        return sound_of(one).digest == sound_of(other).digest
    except InputError:
        return False


def _refusal(transcript: PathLike | None, cause: str, recordings: Collection[str]) -> InputError:
    some = ", ".join(islice(recordings, 5)) + ", ..." * (len(recordings) > 5)
    return InputError(
        f"{transcript or 'the transcript'}: {cause}; say with --recording which it is of ({some})"
    )
