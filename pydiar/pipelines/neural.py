"""The preset's two networks, each loaded once in a process."""

from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from pydiar.embedding.onnx import Embedder
from pydiar.io.files import PathLike
from pydiar.models.hub import EMBEDDER, SEGMENTATION, HubFile, digest, fetch, source_of
from pydiar.models.onnx import Session, provider_named

_loading = Lock()


class Choice(NamedTuple):
    """Names the networks, so that a worker on another machine can fetch its own copies."""

    embedder: Path | HubFile
    provider: str


class Networks(NamedTuple):
    segmentation: Session
    embedder: Embedder
    space: str


def choose(embedder: PathLike | None, provider: str | None) -> Choice:
    """Downloads and tries the networks now, so that any trouble is told once and early."""
    choice = Choice(EMBEDDER if embedder is None else source_of(embedder), provider_named(provider))
    load_networks(choice)
    return choice


def load_networks(choice: Choice) -> Networks:
    with _loading:  # or each of a run's threads would load its own
        path = fetch(choice.embedder)
        return _load(path, digest(path), choice.provider)


@lru_cache(maxsize=2)
def _load(path: Path, sha256: str, provider: str) -> Networks:
    embedder = Embedder(path, provider)
    return Networks(Session(fetch(SEGMENTATION), provider), embedder, f"onnx:{sha256[:16]}")
