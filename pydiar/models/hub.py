"""Finds a model's file: on this machine, in the hub's cache, or else on the hub."""

import hashlib
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydiar.errors import InputError, PydiarError
from pydiar.io.files import PathLike, explained
from pydiar.models.onnx import extra


class HubFile(NamedTuple):
    repository: str
    name: str | None = None
    """By default, the repository's only ONNX file."""
    revision: str | None = None
    sha256: str | None = None


SEGMENTATION = HubFile(
    "onnx-community/pyannote-segmentation-3.0",
    "onnx/model.onnx",
    "733a93b6473d019a773298e08cefa686894b1854",
    "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
)
EMBEDDER = HubFile(
    "csukuangfj/speaker-embedding-models",
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
)


def source_of(given: PathLike) -> Path | HubFile:
    """A file, a folder with one ONNX file, or the hub's OWNER/NAME or OWNER/NAME/FILE.onnx."""
    path = Path(given).expanduser()
    if path.is_dir():
        return path.absolute() / _only_model(path, _models_in(path))
    if path.exists():
        return path.absolute()
    named = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?<!\.onnx)(?:/(.+\.onnx))?", str(given))
    if named is None or not (isinstance(given, str) and is_hub_name(named[1])):
        raise InputError(f"{given}: is no file or folder, nor a hub name such as OWNER/NAME")
    return HubFile(named[1], named[2])


def is_hub_name(given: PathLike) -> bool:
    """Whether it is like OWNER/NAME. A mistyped path must not be sent to the hub."""
    named = isinstance(given, str) and re.fullmatch(r"(\w[\w.-]*)/\w[\w.-]*", given)
    return bool(named and not Path(named[1]).exists())


def fetch(source: Path | HubFile) -> Path:
    """Asks the hub only for what the cache lacks."""
    if isinstance(source, Path):
        return source
    try:
        path = _cached(source) or _downloaded(source)
    except PydiarError:
        raise
    except Exception as error:  # the hub's own, its HTTP library's and the disk's
        raise PydiarError(
            f"{source.repository}: cannot be downloaded ({' '.join(str(error).split()):.300}).\n"
            "Check the name and the connection, or copy the Hugging Face cache from a machine that"
            " has it. A speaker model on this machine can be given with --embedder."
        ) from None
    if source.sha256 not in (None, digest(path)):
        raise PydiarError(f"{path.resolve()}: is damaged; delete it, and it is downloaded again")
    return path


def digest(path: Path) -> str:
    with explained(path, "read"):
        return _digest(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _digest(path: Path, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cached(source: HubFile) -> Path | None:
    hub = extra("huggingface_hub")
    name = source.name or _cached_name(source.repository)
    found = name and hub.try_to_load_from_cache(source.repository, name, revision=source.revision)
    return Path(found) if isinstance(found, str) and found else None


def _cached_name(repository: str) -> str | None:
    try:
        folder = extra("huggingface_hub").snapshot_download(repository, local_files_only=True)
    except FileNotFoundError:
        return None
    names = _models_in(Path(folder))
    return names[0] if len(names) == 1 else None


def _downloaded(source: HubFile) -> Path:
    hub = extra("huggingface_hub")
    name = source.name or _only_model(
        source.repository,
        [name for name in hub.list_repo_files(source.repository) if name.endswith(".onnx")],
    )
    return Path(hub.hf_hub_download(source.repository, name, revision=source.revision))


def _models_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.onnx"))


def _only_model(place: PathLike, names: list[str]) -> str:
    if not names:
        raise InputError(f"{place}: holds no .onnx file")
    if len(names) > 1:
        raise InputError(f"{place}: holds several models; name one, such as {place}/{names[0]}")
    return names[0]
