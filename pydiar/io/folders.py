"""From the files and folders that a user names to recordings with ids."""

import os
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydiar.errors import InputError, PydiarWarning
from pydiar.io.files import PathLike, explained
from pydiar.io.rttm import one_word

VIDEO_SUFFIXES = frozenset(
    {
        *(".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"),
        *(".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv"),
    }
)
AUDIO_SUFFIXES = VIDEO_SUFFIXES | {
    *(".aac", ".ac3", ".aif", ".aifc", ".aiff", ".amr", ".ape", ".au", ".bwf", ".caf"),
    *(".flac", ".m4a", ".m4b", ".mka", ".mp2", ".mp3", ".mpga", ".nist", ".oga", ".ogg"),
    *(".opus", ".rf64", ".sph", ".spx", ".w64", ".wav", ".wave", ".weba", ".wma", ".wv"),
}
_ZOOM_TRACKS = "Audio Record"  # Zoom saves the tracks here, and their mix in the folder above.


def find_recordings(inputs: PathLike | Iterable[PathLike], tracks: bool = False) -> dict[str, Path]:
    """Absolute paths by id, sorted by id. Folders are searched to any depth for audio and video.

    An id is the file's name without its suffix. Where two would be the same, the suffix and
    then the folders above tell them apart. The order of the inputs changes nothing.
    With `tracks`, each folder that holds audio is one recording.
    """
    recordings: set[Path] = set()  # A file that is named twice is one recording.
    for given in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        if not isinstance(given, str | os.PathLike) or not os.fspath(given):
            raise InputError(f"expected the path of a file or folder, not {given!r:.60}")
        path = Path(given)
        if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where this says no.
            recordings.add(path.parent.resolve() / path.name)
        elif found := [file for file in files_under(path) if _is_audio(file.name)]:
            recordings.update(map(_meeting_of, found) if tracks else found)
        else:
            raise InputError(f"{given}: holds no audio or video files")
    return dict(sorted(_with_ids(sorted(recordings))))


def track_files(recording: Path) -> list[Path]:
    """The audio of a folder that is one recording. A file stands for itself."""
    if not os.path.isdir(recording):  # noqa: PTH112
        return [recording]
    with explained(recording, "read"):
        for folder in filter(Path.is_dir, (recording / _ZOOM_TRACKS, recording)):
            if files := [f for f in folder.iterdir() if _is_audio(f.name) and not f.is_dir()]:
                return sorted(files)
    raise InputError(f"{recording}: holds no audio or video files")


def files_under(top: Path) -> Iterator[Path]:
    """To any depth, but for hidden ones."""

    def unreadable(error: OSError) -> None:
        message = f"{error.filename}: cannot be searched ({error.strerror})"
        warnings.warn(message, PydiarWarning, stacklevel=2)

    seen = set()
    for folder, folders, files in os.walk(top, onerror=unreadable, followlinks=True):
        real = Path(folder).resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        for name in files:
            if not name.startswith("."):
                yield real / name


def _is_audio(name: str) -> bool:
    return not name.startswith(".") and Path(name).suffix.lower() in AUDIO_SUFFIXES


def _meeting_of(track: Path) -> Path:
    return track.parent.parent if track.parent.name == _ZOOM_TRACKS else track.parent


def _with_ids(paths: list[Path]) -> Iterator[tuple[str, Path]]:
    namesakes: defaultdict[str, list[Path]] = defaultdict(list)
    for path in paths:
        namesakes[safe_id(_stem(path))].append(path)
    taken = {name for name, group in namesakes.items() if len(group) == 1}
    for stem, group in namesakes.items():
        if len(group) == 1:
            yield stem, group[0]
            continue
        for base, path in zip(_told_apart(group), group, strict=True):
            name, number = base, 1
            while name in taken:
                number += 1
                name = f"{base}_{number}"
            taken.add(name)
            yield name, path


def _told_apart(group: list[Path]) -> list[str]:
    """Names for files of one stem, with as few of the folders above them as will do."""
    neighbours = Counter(path.parent for path in group)
    parts = [folder.parts[1:] for folder in neighbours]
    depth = 0
    while depth < max(map(len, parts)) and len({_last(p, depth) for p in parts}) < len(parts):
        depth += 1
    names = []
    for path in group:
        suffix = [path.suffix[1:]] if neighbours[path.parent] > 1 else []
        names.append(
            safe_id("_".join([*_last(path.parent.parts[1:], depth), _stem(path), *suffix]))
        )
    return names


def _stem(path: Path) -> str:
    return path.name if os.path.isdir(path) else path.stem  # noqa: PTH112


def _last(parts: tuple[str, ...], count: int) -> tuple[str, ...]:
    return parts[max(len(parts) - count, 0) :]


def safe_id(name: str) -> str:
    return one_word(unicodedata.normalize("NFC", name))  # macOS spells accents the other way.
