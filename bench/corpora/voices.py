"""The speech that simulated sets are made of, from either of two layouts.

LibriSpeech's is speaker/chapter/*.flac. A chapter is a session: its utterances are joined, and
every pause is cut to 0.2 s, so that any stretch counts as speech. Prepared voices are
speaker/session.*, where that has been done.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy.ndimage import maximum_filter1d

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import HOP
from pydiar.core.timeline import SAMPLE_RATE as RATE
from pydiar.errors import InputError
from pydiar.io.folders import AUDIO_SUFFIXES


@dataclass(frozen=True)
class Session:
    path: Path
    files: tuple[Path, ...]

    def read(self) -> Floats:
        if not self.path.is_dir():
            return read_audio(self.path)
        return np.concatenate([without_pauses(read_audio(file)) for file in self.files])


@dataclass(frozen=True)
class Voice:
    name: str
    sessions: tuple[Session, ...]

    def samples(self) -> int:
        """By the files' headers, so before any pauses are cut."""
        return sum(soundfile.info(file).frames for one in self.sessions for file in one.files)

    def longest_session(self) -> Session:
        return max(self.sessions, key=lambda one: sum(file.stat().st_size for file in one.files))


def find_voices(folders: Iterable[Path]) -> list[Voice]:
    """The speakers in folders such as LibriSpeech/dev-clean, sorted by name."""
    voices: dict[str, Voice] = {}
    for folder in folders:
        found = [Voice(one.name, own) for one in _visible(folder) if (own := _sessions(one))]
        if not found:
            raise InputError(
                f"{folder}: holds neither speaker/chapter/*.flac nor speaker/session.*;"
                " of LibriSpeech, name a part such as LibriSpeech/dev-clean"
            )
        for voice in found:
            if voices.setdefault(voice.name, voice) is not voice:
                raise InputError(f"{folder}: the speaker {voice.name} is in two folders")
    return [voices[name] for name in sorted(voices)]


def _sessions(speaker: Path) -> tuple[Session, ...]:
    return tuple(Session(path, files) for path in _visible(speaker) if (files := audio_files(path)))


def audio_files(path: Path) -> tuple[Path, ...]:
    """Those directly in a folder. A file stands for itself."""
    files = _visible(path) if path.is_dir() else [path]
    return tuple(file for file in files if file.suffix.lower() in AUDIO_SUFFIXES)


def _visible(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*"))


def read_audio(path: Path) -> Floats:
    try:
        audio, rate = soundfile.read(path, dtype="float32")
    except soundfile.SoundFileError as error:
        raise InputError(f"{path}: cannot be read ({error})") from None
    if rate != RATE or audio.ndim != 1 or not audio.any():
        raise InputError(f"{path}: must be mono at 16 kHz, and not silent")
    return np.asarray(audio)


def without_pauses(audio: Floats) -> Floats:
    """What lies within 0.1 s of a loud frame."""
    frames = audio[: len(audio) // HOP * HOP].reshape(-1, HOP)
    level = 10 * np.log10(frames.var(axis=1) + 1e-10)
    floor, peak = np.percentile(level, [3, 95])
    loud = level > max(peak - 30, min(floor + 10, peak - 15))
    return np.asarray(frames[maximum_filter1d(loud, 21)].ravel())


def prepare(voice: Voice, out: Path, most_seconds: float, opus: bool) -> None:
    """Writes out/speaker/session.flac or .opus. The sessions share `most_seconds` equally."""
    if (folder := out / voice.name).exists():
        raise InputError(f"{folder}: exists; remove it to prepare it again")
    folder.mkdir(parents=True)
    for session in voice.sessions:
        name = session.path.name if session.path.is_dir() else session.path.stem
        audio = session.read()[: int(most_seconds / len(voice.sessions) * RATE)]
        if opus:
            _write_opus(folder / f"{name}.opus", audio)
        else:
            soundfile.write(folder / f"{name}.flac", audio, RATE)


def _write_opus(path: Path, audio: Floats) -> None:
    coding = {"format": "OGG", "subtype": "OPUS", "compression_level": 0.928}  # about 24 kbit/s
    with soundfile.SoundFile(path, "w", RATE, 1, **coding) as file:
        for start in range(0, len(audio), RATE):
            file.write(audio[start : start + RATE])
