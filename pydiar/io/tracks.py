"""Several files as one recording, with a file for each microphone or person."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydiar.io.audio import Audio, open_audio, side_by_side
from pydiar.io.identity import Sound, together
from pydiar.io.sources import File, files_of


def open_recording(source: File | Audio, audio_track: int | None = None) -> Audio:
    """A file, or a folder of tracks."""
    if isinstance(source, Audio):
        return source
    return open_tracks(files_of(source), audio_track)


def open_tracks(files: Sequence[File], audio_track: int | None = None) -> Audio:
    """Several files give a channel each."""
    parts = [open_audio(file, audio_track=audio_track) for file in files]
    if len(parts) == 1:
        return parts[0]
    whole = side_by_side(str(Path(str(files[0])).parent), [part.mixed() for part in parts])
    return replace(whole, sound=lambda: together([part.sound() for part in parts if part.sound]))


def sound_of(source: File) -> Sound:
    """The identity of a file, or of a folder of tracks."""
    sound = open_recording(source).sound
    assert sound is not None
    return sound()
